#include "support.h"

#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

struct mb_arena test_arena;

unsigned random_below(unsigned bound)
{
    static uint64_t state = 2000;
    state = state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (unsigned)(state >> 33) % bound;
}

const char *const *split_words(const char *line)
{
    mb_strings words = {0};
    char *rest = mb_arena_copy(&test_arena, line);
    while (rest != NULL)
        MB_PUSH(&test_arena, &words, strsep(&rest, " "));
    MB_PUSH(&test_arena, &words, NULL);
    return words.items;
}

struct mb_text source_file(const char *name)
{
    enum { ROOM = 64 * 1024 };
    char *bytes = mb_arena_alloc(&test_arena, ROOM, 1);
    const char *path = mb_arena_format(&test_arena, "%s/%s", SOURCE_DIR, name);
    int length = mb_read_start(AT_FDCWD, path, bytes, ROOM);
    assert_in_range(length, 1, ROOM - 2);
    return (struct mb_text){name, bytes, (size_t)length};
}

const char *show_name(struct mb_name name)
{
    return name.pattern ? mb_arena_format(&test_arena, "%s|%s", name.path, name.pattern)
                        : name.path;
}

const char *show_paths(const struct mb_box *box)
{
    const char *all = "";
    for (size_t i = 0; i < box->paths.count; i++) {
        const struct mb_path_line *line = &box->paths.items[i];
        /* These two classes' files in /etc depend on the distribution, as common.box does. */
        bool public = (mb_ends_with(line->at->file, "/reader.box") ||
                       mb_ends_with(line->at->file, "/transformer.box")) &&
                      mb_starts_with(line->name.path, "/etc/");
        if (!public && !mb_ends_with(line->at->file, "common.box"))
            all = mb_arena_format(&test_arena, "%s%s%c%s%s%s%s:%s", all, *all ? " " : "",
                                  line->allow ? '+' : '-', line->rights & MB_READ ? "r" : "",
                                  line->rights & MB_WRITE ? "w" : "",
                                  line->rights & MB_EXEC ? "x" : "",
                                  line->rights & MB_STAT ? "s" : "", show_name(line->name));
    }
    return all;
}

const char *show_error(const struct mb_err *err)
{
    char *text = NULL;
    size_t length = 0;
    FILE *out = open_memstream(&text, &length);
    assert_non_null(out);
    mb_err_print(err, out);
    fclose(out);
    const char *copy = mb_arena_copy_bytes(&test_arena, text, length);
    free(text);
    return copy;
}

void check_contains(const char *text, const char *part, const char *file, int line)
{
    if (strstr(text, part) == NULL)
        fail_msg("%s:%d: \"%s\" is not in \"%s\"", file, line, part, text);
}

void check_worked(int result, const struct mb_err *err, const char *file, int line)
{
    if (result < 0)
        fail_msg("%s:%d: %s", file, line, show_error(err));
}
