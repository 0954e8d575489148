#include "core/config/parse/item.h"

#include "base/path.h"
#include "base/text.h"
#include "core/policy/glob.h"

char *mb_marked_put(char *out, char byte)
{
    if (byte == '\\' || byte == '*' || byte == '?' || byte == '[' || byte == '$' || byte == ',' ||
        byte == '~')
        *out++ = '\\';
    *out++ = byte;
    return out;
}

char *mb_marked_from_text(struct mb_arena *arena, const char *text, size_t length)
{
    size_t size = length + 1;
    for (size_t i = 0; i < length; i++) {
        char pair[2];
        size += mb_marked_put(pair, text[i]) == pair + 2;
    }
    char *marked = mb_arena_alloc(arena, size, 1), *out = marked;
    for (size_t i = 0; i < length; i++)
        out = mb_marked_put(out, text[i]);
    return marked;
}

char *mb_marked_to_text(struct mb_arena *arena, const char *marked, size_t length)
{
    char *text = mb_arena_alloc(arena, length + 1, 1), *out = text;
    for (size_t i = 0; i < length; i++) {
        i += marked[i] == '\\' && i + 1 < length;
        *out++ = marked[i];
    }
    return text;
}

const char *mb_marked_find(const char *marked, const char *set)
{
    for (; *marked != '\0'; marked++) {
        if (marked[0] == '\\' && marked[1] != '\0')
            marked++;
        else if (strchr(set, *marked) != NULL)
            break;
    }
    return marked;
}

bool mb_marked_has_wildcard(const char *marked)
{
    return *mb_marked_find(marked, "*?[") != '\0';
}

bool mb_path_has_dot_dot(const char *path)
{
    struct mb_part part;
    while (mb_path_next(&path, &part))
        if (mb_part_is(part, ".."))
            return true;
    return false;
}

int mb_item_expand_tilde(struct mb_arena *arena, const char **marked, const char *home,
                         struct mb_loc at, struct mb_err *err)
{
    if (!mb_equal(*marked, "~") && !mb_starts_with(*marked, "~/"))
        return 0;
    if (home == NULL) {
        mb_fail(err, at, "'~' stands for the home directory, and there is none");
        return mb_hint(err, "set HOME, or write the path in full");
    }
    *marked =
        mb_arena_format(arena, "%s%s", mb_marked_from_text(arena, home, strlen(home)), *marked + 1);
    return 0;
}

static bool ends_in_dots(const char *path)
{
    struct mb_part part, last = {"", 0};
    while (mb_path_next(&path, &part))
        last = part;
    return mb_part_is(last, ".") || mb_part_is(last, "..");
}

static bool is_from_meta_value(struct mb_item item)
{
    return item.origin == MB_PLACE || item.origin == MB_ARGUMENT;
}

bool mb_item_append(struct mb_arena *arena, struct mb_item *head, struct mb_item tail)
{
    if (tail.text[0] == '\0')
        return true;
    if (head->text[0] == '\0') {
        *head = tail;
        return true;
    }
    if (tail.origin == MB_ARGUMENT && mb_path_has_dot_dot(tail.text))
        return false;
    if (is_from_meta_value(tail) && !is_from_meta_value(*head)) {
        size_t directories = (size_t)(mb_path_base(head->text) - head->text);
        head->typed = (uint32_t)strlen(mb_marked_to_text(arena, head->text, directories));
        head->origin = tail.origin;
    } else if (tail.origin == MB_ARGUMENT) {
        head->origin = MB_ARGUMENT;
    }
    head->given |= tail.given;
    head->quoted_star |= tail.quoted_star;

    size_t front = strlen(head->text), back = strlen(tail.text);
    char *text = mb_arena_alloc(arena, front + back + 1, 1);
    memcpy(mempcpy(text, head->text, front), tail.text, back);
    head->text = text;
    return !is_from_meta_value(*head) || !ends_in_dots(text);
}

static bool sets_are_closed(struct mb_part part)
{
    bool open = false;
    for (size_t i = 0; i < part.length; i++) {
        if (part.name[i] == '\\')
            i++;
        else if (part.name[i] == '[' || part.name[i] == ']')
            open = part.name[i] == '[';
    }
    return !open;
}

static int clean_pattern(struct mb_arena *arena, const char *rest, struct mb_loc at,
                         const char **pattern, struct mb_err *err)
{
    char *clean = mb_arena_alloc(arena, strlen(rest) + 1, 1), *out = clean;
    struct mb_part part;
    int count = 0;
    while (mb_path_next(&rest, &part)) {
        if (mb_part_is(part, "."))
            continue;
        if (mb_part_is(part, ".."))
            return mb_fail(err, at, "'..' cannot follow a wildcard");
        if (!sets_are_closed(part)) {
            mb_fail(err, at, "a '[' in this pattern has no ']'");
            return mb_hint(err, "write \\[ for the bracket itself");
        }
        if (++count > MB_GLOB_PARTS_MAX)
            return mb_fail(err, at, "a pattern may have at most %d components", MB_GLOB_PARTS_MAX);
        if (count > 1)
            *out++ = '/';
        out = mempcpy(out, part.name, part.length);
    }
    *pattern = clean;
    return 0;
}

int mb_item_name(struct mb_arena *arena, struct mb_item item, struct mb_name *name,
                 struct mb_err *err)
{
    *name = (struct mb_name){item.text, NULL, item.typed, item.origin};
    const char *end = mb_marked_find(item.text, "*?[");
    if (*end != '\0') {
        while (end > item.text && end[-1] != '/')
            end--;
        MB_TRY(clean_pattern(arena, end, *item.at, &name->pattern, err));
        while (end > item.text + 1 && end[-1] == '/')
            end--;
    }
    if (name->pattern != NULL || strchr(item.text, '\\') != NULL)
        name->path = mb_marked_to_text(arena, item.text, (size_t)(end - item.text));
    size_t length = strlen(name->path);
    if (name->typed > length)
        name->typed = (uint32_t)length;
    if (length == 0) {
        name->path = ".";
        name->typed = is_from_meta_value(item);
    }
    if (length >= PATH_MAX && item.origin == MB_WRITTEN)
        return mb_fail(err, *item.at, "a path may have at most %d bytes", PATH_MAX - 1);
    return 0;
}

char *mb_path_normalise(struct mb_arena *arena, const char *path)
{
    char *clean = mb_arena_alloc(arena, strlen(path) + 2, 1), *out = clean;
    struct mb_part part;
    while (mb_path_next(&path, &part)) {
        if (mb_part_is(part, "..")) {
            while (out > clean && *--out != '/')
                continue;
        } else if (!mb_part_is(part, ".")) {
            *out++ = '/';
            out = mempcpy(out, part.name, part.length);
        }
    }
    if (out == clean)
        *out++ = '/';
    *out = '\0';
    return clean;
}
