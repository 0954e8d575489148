/* The permissive box of a learning run, and warnings about what that run may have missed. */
#include "inspect/learn/learn.h"

#include <sys/wait.h>

int mb_learn_prepare(struct mb_arena *arena, struct mb_request *request, struct mb_run_spec *spec,
                     struct mb_access_log *access_log, struct mb_err *err)
{
    /* Little of the caller's environment is added, so that the run is like a confined one. */
    static const char *const everything[] = {"path allow read,write,exec /",
                                             "connect allow * *:*",
                                             "accept allow * *:*",
                                             "connect allow unix /",
                                             "putenv HOME DISPLAY XAUTHORITY",
                                             "putenv TMPDIR=/tmp"};
    mb_strings rules = {0};
    for (size_t i = 0; i < MB_COUNT(everything); i++)
        MB_PUSH(arena, &rules, everything[i]);
    MB_EACH(rule, &request->options.rules)
        MB_PUSH(arena, &rules, *rule);
    request->options = (struct mb_cli_options){.box = "/dev/null", .rules = rules};
    mb_learn_log_start(arena, &spec->grant.launch, access_log);
    request->on_audit_event = mb_learn_log_event;
    request->audit_context = access_log;
    request->audit_all = true;
    MB_TRY(mb_run_spec_make(arena, request, spec, err));
    return mb_learn_check(spec, err);
}

void mb_learn_print_doubts(const struct mb_run_spec *spec, const struct mb_access_log *access_log,
                           int status, FILE *out)
{
    const char *name = spec->command.argv[0];
    if (WIFSIGNALED(status))
        mb_say(out, "a signal ended %s; what follows covers what it did until then", name);
    else if (status != 0)
        mb_say(out, "%s ended with status %d; if it failed, a good run may need more than this",
               name, WEXITSTATUS(status));
    MB_EACH(refusal, &access_log->refused)
        mb_say(out, "it was not allowed to %s, and will not be when confined", *refusal);
    if (access_log->overflowed)
        mb_say(out, "it used more than %d files or %d peers; the rest are not covered", MB_USES_MAX,
               MB_PEERS_MAX);
}
