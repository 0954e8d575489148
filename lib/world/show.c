/* A world's changes, for a person and for a program. */
#include "world/changes.h"

#include "base/path.h"
#include "base/text.h"
#include "output/json.h"
#include "output/print.h"

const char *mb_change_word(const struct mb_change *change)
{
    static const char *const words[] = {"unchanged", "added", "modified", "removed"};
    return words[change->kind];
}

static const char *type_of(mode_t mode)
{
    if (mode == 0)
        return NULL;
    return S_ISDIR(mode)   ? "directory"
           : S_ISLNK(mode) ? "link"
           : S_ISREG(mode) ? "file"
                           : "special";
}

void mb_changes_print(const mb_changes *changes, const char *prefix, FILE *out)
{
    MB_EACH(change, changes) {
        mode_t own = change->own.st_mode, real = change->real.st_mode;
        if (change->kind == MB_UNCHANGED)
            continue;
        fputs(prefix, out);
        mb_print(out,
                 change->kind == MB_ADDED     ? MB_GOOD
                 : change->kind == MB_REMOVED ? MB_BAD
                                              : MB_DOUBTFUL,
                 "%-9s", mb_change_word(change));
        mb_text_put_escaped(out, change->path, strlen(change->path));
        fputs(S_ISDIR(own != 0 ? own : real) ? "/" : "", out);
        if (change->kind == MB_MODIFIED && !mb_same_type(own, real))
            fprintf(out, "  (a %s, which was a %s)", type_of(own), type_of(real));
        else if (change->kind == MB_MODIFIED && own != real)
            fprintf(out, "  (mode %o, which was %o)", own & ALLPERMS, real & ALLPERMS);
        else if (S_ISLNK(own))
            fputs("  (a link)", out);
        if (change->effect != NULL)
            mb_print(out, MB_DOUBTFUL, "  (%s)", change->effect);
        if (change->conflict)
            mb_print(out, MB_BAD, "  (conflict: %s)",
                     change->unseen ? "the program could not see the real one"
                                    : "the real one has changed");
        fputc('\n', out);
    }
}

static json_t *file_json(const struct stat *status, int path_fd)
{
    MB_OWNED_FD fd = path_fd;
    char target[PATH_MAX];
    if (status->st_mode == 0)
        return json_null();
    bool is_link = S_ISLNK(status->st_mode) && mb_read_link(fd, "", target, sizeof target) == 0;
    return json_pack("{s:s, s:o, s:I, s:o}", "type", type_of(status->st_mode), "mode",
                     json_sprintf("%04o", status->st_mode & ALLPERMS), "size",
                     (json_int_t)(S_ISREG(status->st_mode) ? status->st_size : 0), "target",
                     mb_json_text(is_link ? target : NULL));
}

int mb_changes_print_json(const struct mb_world *world, const mb_changes *changes, FILE *out,
                          struct mb_err *err)
{
    json_t *list = json_array();
    MB_EACH(change, changes)
        if (change->kind != MB_UNCHANGED)
            json_array_append_new(
                list,
                json_pack("{s:o, s:s, s:b, s:o, s:o}", "path", mb_json_text(change->path), "change",
                          mb_change_word(change), "conflict", change->conflict, "real",
                          file_json(&change->real, mb_open_path_under(world->real, change->path)),
                          "world",
                          file_json(&change->own, mb_world_open_upper(world, change->path))));
    return mb_json_print(
        json_pack("{s:o, s:o}", "world", mb_json_text(world->name), "changes", list), out, err);
}
