/* submissions/submissions.yaml, as far as it bears on judging the package's own submissions. Its
 * other keys say which verdicts their authors expect. */
#include "service/icpc/reader.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>

enum { BRACES_MAX = 4 };

static int read_rule(struct mb_package_reader *reader, const struct mb_yaml *node,
                     struct mb_example_rule *rule)
{
    const struct mb_yaml *language = mb_icpc_member(node, "language");
    const struct mb_yaml *entry = mb_icpc_member(node, "entrypoint");
    const struct mb_yaml *timed = mb_icpc_member(node, "use_for_time_limit");
    *rule = (struct mb_example_rule){node->key->text};
    rule->untimed = timed != NULL && strcasecmp(timed->text, "false") == 0;
    if (entry != NULL)
        MB_TRY(mb_yaml_text(entry, &rule->entry, reader->err));
    if (language == NULL)
        return 0;
    rule->language = mb_language_named(&reader->package->languages, language->text);
    if (rule->language != NULL)
        return 0;
    struct mb_language *unknown = MB_NEW(reader->arena, struct mb_language);
    *unknown = (struct mb_language){language->text, language->text, "", "", "", ""};
    rule->language = unknown;
    return 0;
}

int mb_icpc_read_example_rules(struct mb_package_reader *reader)
{
    const char *path = mb_icpc_find(reader->arena, reader->package, "submissions/submissions.yaml");
    const struct mb_yaml *root = NULL;
    if (path != NULL)
        MB_TRY(mb_icpc_read_yaml(reader, path, NULL, &root));
    for (size_t i = 0; root != NULL && i < root->members.count; i++) {
        struct mb_example_rule rule;
        MB_TRY(read_rule(reader, &root->members.items[i], &rule));
        MB_PUSH(reader->arena, &reader->package->example_rules, rule);
    }
    return 0;
}

/* The pattern may have {this,that}, and may match a directory above the name. */
static bool matches(const char *pattern, const char *name, int braces)
{
    MB_SCOPED_ARENA(arena);
    const char *open = strchr(pattern, '{'), *close = open != NULL ? strchr(open, '}') : NULL;
    if (close == NULL || braces == BRACES_MAX)
        return fnmatch(pattern, name, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
    for (const char *choice = open + 1; choice <= close; choice += strcspn(choice, ",}") + 1)
        if (matches(mb_arena_format(&arena, "%.*s%.*s%s", (int)(open - pattern), pattern,
                                    (int)strcspn(choice, ",}"), choice, close + 1),
                    name, braces + 1))
            return true;
    return false;
}

struct mb_example_rule mb_icpc_example_rule(const struct mb_package *package, const char *name)
{
    struct mb_example_rule all = {name};
    MB_EACH(rule, &package->example_rules) {
        if (!matches(rule->pattern, name, 0))
            continue;
        all.entry = rule->entry != NULL ? rule->entry : all.entry;
        all.language = rule->language != NULL ? rule->language : all.language;
        all.untimed |= rule->untimed;
    }
    return all;
}
