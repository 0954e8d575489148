#include "service/grade/notes.h"

#include "base/fd.h"
#include "base/text.h"
#include "output/json.h"
#include "service/grade/results.h"

#include <fcntl.h>
#include <string.h>

enum { NAMES_SHOWN = 6, NAME_BYTES = 60 };

static void add_note(struct mb_arena *arena, json_t *script, const char *note)
{
    const json_t *entry = json_array_get(script, json_array_size(script) - 1);
    const char *earlier = json_string_value(json_object_get(entry, "note"));
    mb_grade_script_annotate(
        script, "note",
        mb_json_text(earlier != NULL ? mb_arena_format(arena, "%s; %s", earlier, note) : note));
}

static bool is_secret(const struct mb_suite *suite, const struct stat *status)
{
    MB_EACH(secret, &suite->secret_files)
        if (mb_same_file(secret, status))
            return true;
    return false;
}

void mb_grade_note_files(const struct mb_check_run *check_run, int base, const char *path)
{
    MB_SCOPED_ARENA(arena);
    MB_OWNED_FD directory = openat(base, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    mb_strings names = {0};
    const char *note = "the submission has";
    size_t count = 0;
    if (directory < 0 || mb_dir_names(&arena, directory, &names) < 0)
        return;
    MB_EACH(name, &names) {
        struct stat status;
        if (**name == '.' || fstatat(directory, *name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
            is_secret(check_run->suite, &status) || ++count > NAMES_SHOWN)
            continue;
        struct mb_span whole = {*name, strlen(*name)};
        note = mb_arena_format(&arena, "%s%s %s%s", note, count > 1 ? "," : "",
                               mb_grade_excerpt(&arena, whole, 0, NAME_BYTES).data,
                               S_ISDIR(status.st_mode) ? "/" : "");
    }
    if (count > NAMES_SHOWN)
        note = mb_arena_format(&arena, "%s and %zu more", note, count - NAMES_SHOWN);
    add_note(&arena, check_run->script, count > 0 ? note : "the submission has no files");
}

static void note_marks(json_t *script, const char *what, struct mb_span text)
{
    MB_SCOPED_ARENA(arena);
    if (text.size == 0 || memchr(text.data, '\0', text.size) != NULL)
        return;
    bool mark = text.size >= 3 && memcmp(text.data, "\xef\xbb\xbf", 3) == 0;
    bool crlf = memmem(text.data, text.size, "\r\n", 2) != NULL;
    if (mark || crlf)
        add_note(&arena, script,
                 mb_arena_format(&arena, "the checks' %s has %s%s%s", what,
                                 mark ? "a byte-order mark" : "", mark && crlf ? " and " : "",
                                 crlf ? "CRLF line ends" : ""));
}

/* Their compilers take both marks, unless the kernel reads a #! line first. */
static bool is_tolerant_source(const struct mb_step *step)
{
    static const char *const endings[] = {".c", ".cc", ".cpp", ".h", ".hpp", ".js", ".py"};
    for (size_t i = 0; i < MB_COUNT(endings) && !step->executable; i++)
        if (mb_ends_with(step->path, endings[i]))
            return true;
    return false;
}

void mb_grade_note_input(const struct mb_check_run *check_run, const struct mb_run_step *run)
{
    note_marks(check_run->script, "input", run->bulk);
    MB_EACH(step, &check_run->suite->checks.items[check_run->check].steps) {
        if (&step->run == run)
            return;
        if (step->kind == MB_STEP_COPY && !is_tolerant_source(step))
            note_marks(check_run->script, step->path, step->content.text);
    }
}
