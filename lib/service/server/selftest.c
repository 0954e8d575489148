/* The start-up self-test: one job, run before any client's, to prove that a box can be made. */
#include "service/server/start.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"

/* Prints y or n for each path. Each byte goes in octal, so no name means anything to the shell. */
static const char *question_about(struct mb_arena *arena, const mb_strings *paths)
{
    MB_SCOPED_BYTES(script);
    MB_EACH(path, paths) {
        const char *octal = "";
        for (const char *byte = *path; *byte != '\0'; byte++)
            octal = mb_arena_format(arena, "%s\\%03o", octal, (unsigned char)*byte);
        const char *line =
            mb_arena_format(arena, "[ -e \"$(printf '%s')\" ] && printf y || printf n\n", octal);
        mb_bytes_add(&script, line, strlen(line));
    }
    return mb_arena_copy(arena, mb_bytes_text(&script));
}

static int judge(struct mb_arena *arena, const struct mb_server_store *store,
                 const mb_strings *paths, const struct mb_job_record *record,
                 struct mb_server_settings *settings, struct mb_err *err)
{
    if (record->code != 0 || record->out.size != paths->count)
        return mb_fail(err, MB_NOWHERE, "a first command failed in its box, with status %d: %.*s",
                       record->code, (int)strcspn(mb_bytes_text(&record->err), "\n"),
                       mb_bytes_text(&record->err));
    if (record->out.data[0] != 'n') {
        (void)mb_fail(err, MB_NOWHERE,
                      "every box can read %s, so no sandbox there would be private", store->path);
        return mb_hint(err, "give a --data outside the system's directories, such as in /var/lib");
    }
    settings->secrets = (mb_strings){0};
    for (size_t i = 1; i < paths->count; i++)
        if (record->out.data[i] != 'n' && mb_path_beneath(store->path, paths->items[i]) == NULL)
            MB_PUSH(arena, &settings->secrets, paths->items[i]);
    return 0;
}

int mb_server_selftest(struct mb_arena *arena, const struct mb_server_store *store,
                       struct mb_server_settings *settings, struct mb_err *err)
{
    mb_strings paths = {0};
    struct mb_id id;
    MB_SCOPED_JOB(job);
    MB_PUSH(arena, &paths, mb_path_join(arena, store->path, "format"));
    MB_EACH(secret, &settings->secrets)
        MB_PUSH(arena, &paths, *secret);
    MB_OWNED_FD home = mb_server_store_make(store, MB_WORK, &id);
    if (home < 0)
        return mb_fail_errno(err, MB_NOWHERE, -home, "cannot write in %s", store->path);
    struct mb_job_spec spec = {&settings->runner,
                               mb_server_store_path(arena, store, MB_WORK, id.text),
                               question_about(arena, &paths)};
    int result = mb_job_start(&spec, &job, err);
    while (result == 0 && mb_job_next(job, -1) != MB_JOB_ENDED)
        continue;
    mb_server_store_discard(store, MB_WORK, id.text);
    return result < 0 ? result : judge(arena, store, &paths, mb_job_record(job), settings, err);
}
