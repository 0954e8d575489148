/* Taking values from the tree, with an error for any that is not what its reader wants. */
#include "service/yaml/document.h"

#include "base/text.h"
#include "core/config/parse/limit.h"
#include "core/config/parse/source.h"

#include <errno.h>
#include <stdlib.h>

const struct mb_yaml *mb_yaml_member(const struct mb_yaml *mapping, const char *key)
{
    MB_EACH(member, &mapping->members)
        if (member->key != NULL && mb_equal(member->key->text, key))
            return member;
    return NULL;
}

static int fail_kind(const struct mb_yaml *node, enum mb_yaml_kind wanted, struct mb_err *err)
{
    static const char *const names[] = {"a single value", "a list", "keys with values"};
    const char *found = node->is_null ? "nothing" : names[node->kind];
    if (node->key == NULL)
        return mb_fail(err, node->at, "expected %s, and found %s", names[wanted], found);
    mb_fail(err, node->is_null ? node->key->at : node->at, "'%.80s' takes %s, and has %s",
            node->key->text, names[wanted], found);
    if (strstr(node->text, "\xc2\xa0") != NULL)
        return mb_hint(err, "this line holds a no-break space; type a plain one");
    if (wanted == MB_SEQUENCE)
        return mb_hint(err, "start each item with a dash and a space");
    if (wanted == MB_MAPPING)
        return mb_hint(err, "indent each key beneath it, and put a space after each colon");
    if (node->is_null)
        return mb_hint(err, "give it a value or leave the key out; null and ~ need quotes");
    return mb_hint(err, "if this is meant as text, put it in quotes");
}

int mb_yaml_expect(const struct mb_yaml *node, enum mb_yaml_kind kind, struct mb_err *err)
{
    if (node->tag != NULL) {
        mb_fail(err, node->at, "YAML reads '%.80s' as a tag, which means nothing here", node->tag);
        return mb_hint(err, "put text that starts with ! in quotes");
    }
    return node->kind == kind ? 0 : fail_kind(node, kind, err);
}

int mb_yaml_expect_keys(const struct mb_yaml *node, const char *const *keys, struct mb_err *err)
{
    MB_TRY(mb_yaml_expect(node, MB_MAPPING, err));
    MB_EACH(member, &node->members) {
        const struct mb_yaml *key = member->key;
        int index = mb_source_keyword(key->text, keys, "key", key->at, err);
        if (index < 0 && member->is_null && node->at.text != NULL &&
            node->at.text[node->at.column - 1] == '{')
            return mb_hint(err, "between { and }, text that holds a comma needs quotes");
        MB_TRY(index);
        if (!mb_equal(key->text, keys[index])) {
            mb_fail(err, key->at, "unknown key '%s'", key->text);
            return mb_hint(err, "did you mean '%s'?", keys[index]);
        }
    }
    return 0;
}

int mb_yaml_text(const struct mb_yaml *node, const char **text, struct mb_err *err)
{
    *text = node->text;
    MB_TRY(mb_yaml_expect(node, MB_SCALAR, err));
    if (node->is_null)
        return fail_kind(node, MB_SCALAR, err);
    if (strlen(node->text) < node->length)
        return mb_fail(err, node->at, "this text cannot hold a NUL byte");
    return 0;
}

int mb_yaml_texts(struct mb_arena *arena, const struct mb_yaml *node, mb_strings *texts,
                  struct mb_err *err)
{
    bool several = node->kind == MB_SEQUENCE;
    for (size_t i = 0; i < (several ? node->members.count : 1); i++) {
        const char *text;
        MB_TRY(mb_yaml_text(several ? &node->members.items[i] : node, &text, err));
        MB_PUSH(arena, texts, text);
    }
    return 0;
}

int mb_yaml_number(const struct mb_yaml *node, long least, long most, long *number,
                   struct mb_err *err)
{
    const char *text;
    char *end;
    MB_TRY(mb_yaml_text(node, &text, err));
    errno = 0;
    long value = strtol(text, &end, 10);
    if (errno != 0 || end == text || *end != '\0' || value < least || value > most)
        return mb_fail(err, node->at, "'%.80s' is not a whole number from %ld to %ld", text, least,
                       most);
    *number = value;
    return 0;
}

int mb_yaml_limits(const struct mb_yaml *node, struct mb_limits *limits, struct mb_err *err)
{
    MB_TRY(mb_yaml_expect(node, MB_MAPPING, err));
    MB_EACH(member, &node->members) {
        struct mb_limit_line line = {0};
        const char *text;
        MB_TRY(mb_limit_parse_kind(member->key->text, member->key->at, &line, err));
        MB_TRY(mb_yaml_text(member, &text, err));
        MB_TRY(mb_limit_parse_value(text, member->at, &line, err));
        limits->set |= 1U << line.kind;
        limits->most[line.kind] = line.value;
    }
    return 0;
}
