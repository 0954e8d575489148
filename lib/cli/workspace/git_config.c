#include "cli/workspace/git_config.h"

#include "base/bytes.h"
#include "base/text.h"

#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-"

/* Each entry holds a copy of its section's name, so a long one would multiply the file's size. */
enum { SECTION_BYTES_MAX = 1024, ENTRIES_MAX = 50000 };

/* The next byte, with CRLF as one newline. The end of the text reads as a newline too. */
static char take(const char **cursor)
{
    if (**cursor == '\0')
        return '\n';
    *cursor += mb_starts_with(*cursor, "\r\n");
    return *(*cursor)++;
}

static void take_lower(const char **cursor, const char *allowed, struct mb_bytes *out)
{
    for (; **cursor != '\0' && strchr(allowed, **cursor) != NULL; ++*cursor) {
        char c = (char)(**cursor >= 'A' && **cursor <= 'Z' ? **cursor - 'A' + 'a' : **cursor);
        mb_bytes_add(out, &c, 1);
    }
}

/* What follows a "[". */
static const char *take_section(struct mb_arena *arena, const char **cursor)
{
    MB_SCOPED_BYTES(name);
    take_lower(cursor, NAME_BYTES ".", &name);
    size_t blanks = strspn(*cursor, " \t");
    if (name.size > 0 && blanks > 0 && (*cursor)[blanks] == '"') {
        *cursor += blanks + 1;
        mb_bytes_add(&name, ".", 1);
        for (char c; (c = take(cursor)) != '"';) {
            if (c == '\\')
                c = take(cursor);
            if (c == '\n')
                return NULL;
            mb_bytes_add(&name, &c, 1);
        }
    }
    bool valid = take(cursor) == ']' && name.size > 0 && name.size <= SECTION_BYTES_MAX;
    return valid ? mb_arena_copy(arena, mb_bytes_text(&name)) : NULL;
}

/* What follows an "=". */
static const char *take_value(struct mb_arena *arena, const char **cursor)
{
    static const char escapes[] = "tbn\\\"", meanings[] = "\t\b\n\\\"";
    MB_SCOPED_BYTES(value);
    bool quoted = false, comment = false;
    size_t kept = 0; /* the length without trailing blanks */
    for (char c; (c = take(cursor)) != '\n';) {
        comment = comment || (!quoted && (c == '#' || c == ';'));
        bool blank = !quoted && strchr(" \t\r", c) != NULL;
        if (comment || (blank && value.size == 0))
            continue;
        if (c == '"') {
            quoted = !quoted;
        } else if (c != '\\') {
            mb_bytes_add(&value, &c, 1);
        } else if ((c = take(cursor)) != '\n') {
            const char *escape = strchr(escapes, c);
            if (escape == NULL)
                return NULL;
            mb_bytes_add(&value, &meanings[escape - escapes], 1);
        }
        kept = blank ? kept : value.size;
    }
    return quoted ? NULL : mb_arena_copy_bytes(arena, mb_bytes_text(&value), kept);
}

static bool take_entry(struct mb_arena *arena, const char **cursor, const char *section,
                       struct mb_git_entry *entry)
{
    MB_SCOPED_BYTES(name);
    take_lower(cursor, NAME_BYTES, &name);
    if (section == NULL || mb_bytes_text(&name)[0] < 'a')
        return false;
    entry->key = mb_arena_format(arena, "%s.%s", section, mb_bytes_text(&name));
    *cursor += strspn(*cursor, " \t");
    char next = take(cursor);
    entry->value = next == '=' ? take_value(arena, cursor) : NULL;
    return next == '\n' || entry->value != NULL;
}

bool mb_git_config_parse(struct mb_arena *arena, const char *text, mb_git_entries *entries)
{
    const char *section = NULL;
    text += mb_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    while (*(text += strspn(text, " \t\r\n")) != '\0') {
        struct mb_git_entry entry;
        if (*text == '#' || *text == ';') {
            text += strcspn(text, "\n");
        } else if (*text == '[') {
            text++;
            if ((section = take_section(arena, &text)) == NULL)
                return false;
        } else if (entries->count < ENTRIES_MAX && take_entry(arena, &text, section, &entry)) {
            MB_PUSH(arena, entries, entry);
        } else {
            return false;
        }
    }
    return true;
}

static const char *quote(struct mb_arena *arena, const char *text, size_t length)
{
    char *quoted = mb_arena_alloc(arena, length + 2, 2), *out = quoted;
    *out++ = '"';
    for (size_t i = 0; i < length; i++) {
        if (strchr("\\\"\n", text[i]) != NULL)
            *out++ = '\\';
        *out++ = (char)(text[i] == '\n' ? 'n' : text[i]);
    }
    *out = '"';
    return quoted;
}

const char *mb_git_config_format(struct mb_arena *arena, struct mb_git_entry entry)
{
    const char *first = strchr(entry.key, '.'), *last = strrchr(entry.key, '.');
    return mb_arena_format(arena, "[%.*s%s%s]\n\t%s%s%s\n", (int)(first - entry.key), entry.key,
                           last > first ? " " : "",
                           last > first ? quote(arena, first + 1, (size_t)(last - first - 1)) : "",
                           last + 1, entry.value != NULL ? " = " : "",
                           entry.value ? quote(arena, entry.value, strlen(entry.value)) : "");
}

/* A dash before the host would be an option to ssh, and TRANSPORT::ADDRESS starts
 * git-remote-TRANSPORT, of which `ext` runs its address as a command. */
static bool is_plain_address(const char *value)
{
    return strstr(value, "://-") == NULL && strchr(value, '\n') == NULL &&
           !mb_starts_with(value + strspn(value, NAME_BYTES "+."), "::") &&
           !mb_starts_with(value, "ext:");
}

bool mb_git_entry_is_routine(struct mb_git_entry entry)
{
    static const struct {
        const char *section, *name;
        bool is_address;
    } routine[] = {
        {"remote.", ".url", true},    {"remote.", ".pushurl", true},
        {"remote.", ".fetch"},        {"remote.", ".push"},
        {"branch.", ".remote", true}, {"branch.", ".pushremote", true},
        {"branch.", ".merge"},        {"branch.", ".rebase"},
        {"branch.", ".description"},  {"user.", ".name"},
        {"user.", ".email"},          {"user.", ".signingkey"},
        {"user.", ".useconfigonly"},  {"submodule.", ".url", true},
        {"submodule.", ".active"},
    };
    /* git passes names and refspecs to its own subcommands, where a leading dash makes an option:
     * `git fetch --all` runs the command in a remote that is named --upload-pack=COMMAND. */
    if (strchr(entry.key, '.')[1] == '-' ||
        (entry.value != NULL && entry.value[0] == '-' && !mb_ends_with(entry.key, ".description")))
        return false;
    for (size_t i = 0; i < MB_COUNT(routine); i++)
        if (mb_starts_with(entry.key, routine[i].section) &&
            mb_ends_with(entry.key, routine[i].name))
            return !routine[i].is_address || (entry.value && is_plain_address(entry.value));
    return false;
}

static const struct mb_git_entry *next_guarded(const mb_git_entries *entries, size_t *index)
{
    while (*index < entries->count && mb_git_entry_is_routine(entries->items[*index]))
        ++*index;
    return *index < entries->count ? &entries->items[(*index)++] : NULL;
}

bool mb_git_config_accepts(const char *before, const char *after)
{
    MB_SCOPED_ARENA(arena);
    mb_git_entries old = {0}, new = {0};
    if (!mb_git_config_parse(&arena, before, &old) || !mb_git_config_parse(&arena, after, &new))
        return false;
    for (size_t i = 0, n = 0;;) {
        const struct mb_git_entry *a = next_guarded(&old, &i), *b = next_guarded(&new, &n);
        if (a == NULL || b == NULL)
            return a == b;
        if (!mb_equal(a->key, b->key) ||
            (a->value && b->value ? !mb_equal(a->value, b->value) : a->value != b->value))
            return false;
    }
}

bool mb_git_entry_is_include(struct mb_git_entry entry)
{
    return entry.value != NULL &&
           (mb_equal(entry.key, "include.path") ||
            (mb_starts_with(entry.key, "includeif.") && mb_ends_with(entry.key, ".path")));
}
