#include "cli/run/shorthands.h"

#include "base/quote.h"
#include "base/text.h"

#include <unistd.h>

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

static bool consists_of(const char *text, const char *bytes)
{
    return text[strspn(text, bytes)] == '\0';
}

/* Unlike mb_quote_for_box, it also keeps a leading ~ from meaning the home. */
static const char *literal(struct mb_arena *arena, const char *text)
{
    return mb_arena_format(arena, "%s%s", text[0] == '~' ? "\\" : "",
                           mb_quote_for_box(arena, text));
}

static int add_path(struct mb_arena *arena, struct mb_shorthand given, const char *rights,
                    struct mb_cli_options *options, struct mb_err *err)
{
    if ((mb_equal(given.value, "~") || mb_starts_with(given.value, "~/")) &&
        access("~", F_OK) < 0) {
        (void)mb_fail(err, MB_NOWHERE, "--%s takes its path literally, and there is no ./~",
                      given.name);
        return mb_hint(err, "let the shell expand it: --%s ~/NAME, with no = and no quotes",
                       given.name);
    }
    const char *rule =
        mb_arena_format(arena, "path allow %s %s", rights, literal(arena, given.value));
    MB_PUSH(arena, &options->rules, rule);
    MB_PUSH(arena, &options->exec_rules, rule);
    return 0;
}

static const char *hide_rule(struct mb_arena *arena, const char *pattern)
{
    const char *rule = strchr(pattern, '/') != NULL || mb_equal(pattern, "~")
                           ? "path deny stat "
                           : "path deny stat $_PROJECT_DIR/**/";
    while (*pattern != '\0') {
        size_t plain = strcspn(pattern, "*?["), wild = strspn(pattern + plain, "*?[");
        rule = mb_arena_format(arena, "%s%s%.*s", rule,
                               mb_quote_for_box(arena, mb_arena_copy_bytes(arena, pattern, plain)),
                               (int)wild, pattern + plain);
        pattern += plain + wild;
    }
    return rule;
}

static int add_host(struct mb_arena *arena, const char *value, struct mb_cli_options *options,
                    struct mb_err *err)
{
    if (!consists_of(value, NAME_BYTES ".-*:,/[]") || strstr(value, "://") != NULL) {
        (void)mb_fail(err, MB_NOWHERE, "--net needs HOST or HOST:PORTS, not \"%.200s\"", value);
        return mb_hint(err, "write example.com, example.com:8080 or [2001:db8::1]:443");
    }
    const char *colon = strrchr(value, ':');
    /* In [::1] the last colon is the address's own; in host:[80-89] it is not. */
    bool has_ports = colon != NULL && colon[strcspn(colon, "[]")] != ']';
    MB_PUSH(arena, &options->rules,
            mb_arena_format(arena, "connect allow tcp %s%s", value, has_ports ? "" : ":80,443"));
    MB_PUSH(arena, &options->rules, MB_NET_FILES_RULE);
    return 0;
}

static int add_variable(struct mb_arena *arena, const char *value, struct mb_cli_options *options,
                        struct mb_err *err)
{
    size_t length = strcspn(value, "=");
    const char *name = mb_arena_copy_bytes(arena, value, length);
    if (length == 0 || !consists_of(name, NAME_BYTES "*?[]!-"))
        return mb_fail(err, MB_NOWHERE, "--env needs NAME or NAME=VALUE, and \"%.200s\" is no name",
                       name);
    MB_PUSH(arena, &options->rules,
            value[length] == '\0'
                ? mb_arena_format(arena, "putenv %s", name)
                : mb_arena_format(arena, "putenv %s=%s", name, literal(arena, value + length + 1)));
    return 0;
}

int mb_shorthand_apply(struct mb_arena *arena, struct mb_shorthand shorthand,
                       struct mb_cli_options *options, struct mb_err *err)
{
    const char *name = shorthand.name;
    if (shorthand.value[0] == '\0')
        return mb_fail(err, MB_NOWHERE, "the value of --%s is empty", name);
    if (mb_equal(name, "ro"))
        return add_path(arena, shorthand, "read", options, err);
    if (mb_equal(name, "rw"))
        return add_path(arena, shorthand, "read,write", options, err);
    if (mb_equal(name, "net"))
        return add_host(arena, shorthand.value, options, err);
    if (mb_equal(name, "env"))
        return add_variable(arena, shorthand.value, options, err);
    if (!mb_equal(name, "hide"))
        return mb_fail(err, MB_NOWHERE, "there is no option --%.200s", name);
    MB_PUSH(arena, &options->rules, hide_rule(arena, shorthand.value));
    return 0;
}

/* The text that a box's word stands for; NULL if it is several words, or has a wildcard, a macro
 * or an escape that mb_quote_for_box would not have written. */
static const char *text_of(struct mb_arena *arena, const char *word)
{
    char *text = mb_arena_copy(arena, word), *out = text;
    for (const char *in = word; *in != '\0'; *out++ = *in++)
        in += in[0] == '\\' && in[1] != '\0';
    *out = '\0';
    return mb_equal(literal(arena, text), word) ? text : NULL;
}

const char *mb_shortest_option(struct mb_arena *arena, const char *rule, bool may_exec)
{
    const struct {
        const char *start, *option;
    } forms[] = {
        {may_exec ? "path allow read,exec " : "path allow read ", "--ro"},
        {may_exec ? "path allow read,write,exec " : "path allow read,write ", "--rw"},
        {"connect allow tcp ", "--net"},
        {"putenv ", "--env"},
    };
    for (size_t i = 0; i < MB_COUNT(forms); i++) {
        if (!mb_starts_with(rule, forms[i].start))
            continue;
        const char *word = rule + strlen(forms[i].start);
        bool is_host =
            mb_equal(forms[i].option, "--net") && consists_of(word, NAME_BYTES ".-*:,[]");
        const char *value = is_host ? word : strchr(word, '~') ? NULL : text_of(arena, word);
        if (value != NULL)
            return mb_arena_format(arena, "%s %s", forms[i].option,
                                   mb_quote_for_shell(arena, value));
    }
    return mb_arena_format(arena, "--rule %s", mb_quote_for_shell(arena, rule));
}
