#include "service/check50/boxes.h"

#include "base/clock.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "service/grade/programs.h"

#include <errno.h>
#include <stdlib.h>

#define MIB (UINT64_C(1) << 20)

/* The session keeps the check's timeout. The wall clock only ends what escapes that. */
enum { WALL_TIMES_TIMEOUT = 10, WALL_MARGIN_SECONDS = 60 };

static struct mb_limits limits_for(double timeout, uint64_t memory)
{
    uint64_t most = (uint64_t)(timeout * MB_SECOND);
    return (struct mb_limits){
        1U << MB_LIMIT_TIME | 1U << MB_LIMIT_CPU | 1U << MB_LIMIT_MEMORY | 1U << MB_LIMIT_OUTPUT,
        {[MB_LIMIT_TIME] = WALL_TIMES_TIMEOUT * most + WALL_MARGIN_SECONDS * MB_SECOND,
         [MB_LIMIT_CPU] = 2 * most + MB_SECOND,
         [MB_LIMIT_MEMORY] = memory,
         [MB_LIMIT_OUTPUT] = 8 * MIB}};
}

static struct mb_limits command_limits(const struct mb_check50_session *session)
{
    struct mb_limits given = mb_limits_over(&session->suite->limits, &session->grader->limits);
    struct mb_limits usual =
        limits_for(session->timeout, mb_job_default_limits()->most[MB_LIMIT_MEMORY]);
    return mb_limits_over(&given, &usual);
}

static void allow_reading(struct mb_arena *arena, struct mb_job_spec *spec, const char *path)
{
    MB_PUSH(arena, &spec->rules,
            mb_arena_format(arena, "path allow read %s", mb_quote_for_box(arena, path)));
}

/* Where the Python package is. */
static int find_library(const struct mb_check50_session *session, char library[PATH_MAX])
{
    MB_SCOPED_ARENA(arena);
    const char *path = mb_path_join(&arena, session->grader->runner->share, "python");
    if (realpath(path, library) == NULL)
        return mb_fail_errno(session->err, MB_NOWHERE, errno, "cannot find %s", path);
    return 0;
}

int mb_check50_start_checks(const struct mb_check50_session *session, int socket, int handover,
                            struct mb_job **job)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_check50_problem *problem = session->suite->data;
    char library[PATH_MAX];
    MB_TRY(find_library(session, library));
    /* Without -I, Python would import from the home, which is the student's. */
    struct mb_job_spec spec = {
        session->grader->runner,
        session->home,
        "exec python3 -I -B -c 'import os, sys; "
        "sys.path.insert(0, os.environ.pop(\"MAPBOX_PYTHON\")); "
        "from check50._main import main; main()'",
        limits_for(session->timeout, 1024 * MIB),
        .io_mode = MB_GIVEN,
        .streams = {socket, handover, -1},
    };
    /* Of a command's limits, only those on the home that both share bind the checks too. */
    struct mb_limits shared = command_limits(session);
    shared.set &= 1U << MB_LIMIT_DISK | 1U << MB_LIMIT_FILESIZE;
    spec.limits = mb_limits_over(&shared, &spec.limits);
    allow_reading(&arena, &spec, library);
    MB_EACH(path, &problem->readable)
        allow_reading(&arena, &spec, *path);
    MB_PUSH(&arena, &spec.variables, mb_arena_format(&arena, "MAPBOX_PYTHON=%s", library));
    return mb_job_start(&spec, job, session->err);
}

int mb_check50_start_command(const struct mb_check50_session *session, const char *line, int input,
                             struct mb_job **job)
{
    MB_SCOPED_ARENA(arena);
    struct mb_job_spec spec = {session->grader->runner,
                               session->home,
                               line,
                               command_limits(session),
                               .io_mode = input < 0 ? MB_SILENT_TERMINAL : MB_GIVEN,
                               .streams = {input, -1, -1}};
    const char *venv = spec.runner->venv;
    /* A deny would take the home or the venv along. No rule shows the rest of such a directory. */
    MB_EACH(path, &session->suite->secret_paths)
        if (mb_path_beneath(session->home, *path) == NULL &&
            (venv == NULL || mb_path_beneath(venv, *path) == NULL))
            MB_PUSH(&arena, &spec.hidden, *path);
    MB_EACH(path, &session->grader->hidden)
        MB_PUSH(&arena, &spec.hidden, *path);
    MB_TRY(mb_grade_require_programs(session->check_run, &spec));
    return mb_job_start(&spec, job, session->err);
}
