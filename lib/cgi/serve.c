/* One request, from the server's variables to the script's end or a page that says no. */
#include "cgi/internal.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

static void answer(int fd, const char *status)
{
    const char *method = getenv("REQUEST_METHOD");
    bool has_body = method == NULL || !mb_equal(method, "HEAD");
    dprintf(fd, "Status: %s\r\nContent-Type: text/plain\r\nCache-Control: no-store\r\n\r\n%s%s",
            status, has_body ? status : "", has_body ? "\n" : "");
}

static const char FORBIDDEN[] = "403 Forbidden", BROKEN[] = "500 Internal Server Error";

int mb_cgi_decline(const struct mb_err *err)
{
    answer(STDOUT_FILENO, err->status == MB_EXIT_REFUSED ? FORBIDDEN : BROKEN);
    return -err->cause;
}

static int read_settings(struct mb_request *request, struct mb_err *err)
{
    const char *engine = getenv("MAPBOX_ENGINE");
    enum mb_engine named = MB_ENGINE_AUTO;
    if (engine != NULL && engine[0] != '\0')
        MB_TRY(mb_engine_parse("MAPBOX_ENGINE", engine, &named, err));
    if (named != MB_ENGINE_AUTO)
        request->engine = named;

    /* The current directory is the script's, where it could write a mapcap of its own. */
    const char *mapcap = request->mapcap != NULL ? request->mapcap : getenv("MAPBOX_MAPCAP");
    if (mapcap != NULL && mapcap[0] != '\0' && mapcap[0] != '/')
        return mb_fail(err, MB_NOWHERE, "under CGI a mapcap needs its absolute path, not %s",
                       mapcap);
    return 0;
}

static int refuse_link(const char *script, const char *real, struct mb_err *err)
{
    return mb_refuse(err, MB_NOWHERE, "%s leads through a symbolic link to %s", script, real);
}

static int enter_directory(struct mb_arena *arena, const char *script, struct mb_err *err)
{
    char real[PATH_MAX];
    if (realpath(script, real) != NULL && !mb_equal(real, script))
        return refuse_link(script, real, err);
    MB_OWNED_FD directory = mb_open_path(AT_FDCWD, mb_path_parent(arena, script));
    int result = directory < 0 ? directory : mb_checked(fchdir(directory));
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot enter the directory of %s", script);
    return 0;
}

/* A program may read its interpreter, so a script could read a neighbour's by naming that as one.
 */
static int check_interpreters(const struct mb_run_spec *spec, struct mb_err *err)
{
    const struct mb_policy *policy = spec->grant.policy;
    const char *script = spec->command.real;
    for (const struct mb_node *node = policy->root; node != NULL; node = mb_node_next(node)) {
        for (const struct mb_rule *rule = node->rules; rule != NULL; rule = rule->next) {
            char path[PATH_MAX] = "";
            if (rule->at != &mb_own_program ||
                (mb_node_path(node, path) && mb_equal(path, spec->start.real)))
                continue;
            (void)mb_refuse(err, MB_NOWHERE,
                            "%s needs the interpreter %s, which is outside its box", script, path);
            return mb_hint(err,
                           "to let every box read it, add a path line to /etc/mapbox/site.box");
        }
    }
    return 0;
}

static int prepare(struct mb_arena *arena, struct mb_request *request, struct mb_run_spec *spec,
                   struct mb_err *err)
{
    const char *script;
    MB_TRY(read_settings(request, err));
    MB_TRY(mb_cgi_find_script(arena, request->argv[0], &script, err));
    MB_TRY(enter_directory(arena, script, err));

    mb_strings argv = {0};
    MB_PUSH(arena, &argv, script);
    for (size_t i = 1; request->argv[0] != NULL && request->argv[i] != NULL; i++)
        MB_PUSH(arena, &argv, request->argv[i]);
    MB_PUSH(arena, &argv, NULL);
    request->argv = argv.items;
    request->options.cgi = true;
    MB_TRY(mb_run_spec_make(arena, request, spec, err));
    /* Another request's script may have made the link since it was looked for. */
    if (!mb_equal(spec->command.real, script))
        return refuse_link(script, spec->command.real, err);
    MB_TRY(mb_run_make_own_state(spec, err));
    MB_TRY(check_interpreters(spec, err));
    mb_cgi_pass_variables(arena, &spec->grant.environment);
    return 0;
}

static struct mb_limits default_limits(void)
{
    const uint64_t second = MB_SECOND, mebibyte = 1 << 20;
    struct mb_limits limits = {0};
    mb_add_limit(&limits, MB_LIMIT_TIME, 60 * second);
    mb_add_limit(&limits, MB_LIMIT_CPU, 30 * second);
    mb_add_limit(&limits, MB_LIMIT_MEMORY, 512 * mebibyte);
    mb_add_limit(&limits, MB_LIMIT_PROCESSES, 128);
    mb_add_limit(&limits, MB_LIMIT_DISK, 256 * mebibyte);
    mb_add_limit(&limits, MB_LIMIT_OUTPUT, 256 * mebibyte);
    return limits;
}

int mb_cgi_serve(struct mb_arena *arena, struct mb_request *request, struct mb_run_spec *spec,
                 struct mb_result *result, struct mb_err *err)
{
    request->default_limits = default_limits();
    if (prepare(arena, request, spec, err) < 0)
        return mb_cgi_decline(err);
    /* A run lets go of standard output before it knows that the script has started. */
    MB_OWNED_FD client = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int failure = mb_run(spec, stderr, result, err);
    if (failure == 0 && result->limited)
        mb_limit_say(stderr, spec, result);
    if (failure < 0 || (result->limited && !result->printed))
        answer(client, BROKEN);
    return failure;
}
