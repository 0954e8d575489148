#include "cli/run/audit.h"

#include "base/quote.h"
#include "base/text.h"
#include "cli/run/features.h"
#include "cli/run/shorthands.h"
#include "output/json.h"
#include "output/output.h"

#include <errno.h>
#include <search.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DENIALS_MAX = 10000 };

struct audit {
    struct mb_arena *arena;
    const char *path;
    FILE *file; /* NULL: text on stderr */
    void *seen; /* a tsearch tree of "ACT TARGET" */
    size_t count;
    const struct mb_run_spec *spec;
};

/* A denial in words. `rule` is NULL if none would help. */
struct denial {
    const char *act, *target, *rule;
};

static struct denial of_file(struct mb_arena *arena, const struct mb_audit_event *event)
{
    const char *act = "stat", *rights = event->kind == MB_DIRECTORY ? "stat" : "read";
    if (event->rights & MB_READ)
        act = rights = "read";
    if (event->rights & MB_WRITE) {
        act = "write";
        rights = "read,write";
    }
    if (event->rights & MB_EXEC) {
        act = "exec";
        rights = "read,exec";
    }
    /* A rule on the name that was tried also opens the links on its way. */
    const char *name =
        event->name[0] != '\0' && event->kind != MB_SYMLINK ? event->name : event->target;
    return (struct denial){
        act, event->target,
        mb_arena_format(arena, "path allow %s %s", rights, mb_quote_for_box(arena, name))};
}

static struct denial of_peer(struct mb_arena *arena, const struct mb_audit_event *event)
{
    const char *protocol = event->protocol == MB_TCP ? "tcp" : "udp";
    const char *act = event->act == MB_ACT_CONNECT ? "connect" : "accept";
    const char *host =
        mb_arena_format(arena, mb_address_is_v4(&event->peer.address) ? "%s" : "[%s]",
                        mb_address_text(&event->peer.address).text);
    const char *named = event->target[0] != '\0' ? event->target : host;
    if (event->act == MB_ACT_LISTEN) {
        host = "*";
        named = "localhost";
    }
    return (struct denial){
        event->act == MB_ACT_LISTEN ? "listen" : act,
        mb_arena_format(arena, "%s %s:%u", protocol, host, event->peer.port),
        mb_arena_format(arena, "%s allow %s %s:%u", act, protocol, named, event->peer.port)};
}

static struct denial describe(struct mb_arena *arena, const struct mb_audit_event *event)
{
    const char *target = event->target;
    switch (event->act) {
    case MB_ACT_FILE:
        return of_file(arena, event);
    case MB_ACT_UNIX:
        return (struct denial){
            "connect", mb_arena_format(arena, "unix %s", target),
            mb_arena_format(
                arena, "connect allow unix %s",
                mb_quote_for_box(arena, event->name[0] != '\0' ? event->name : target))};
    case MB_ACT_LOOK_UP:
        return (struct denial){"resolve", target,
                               mb_arena_format(arena, "connect allow tcp %s:*", target)};
    case MB_ACT_CHILD:
        return (struct denial){"exec", target};
    case MB_ACT_CALL:
        return (struct denial){"call", target};
    case MB_ACT_DISPLAY:
        return (struct denial){event->reason[0] != '\0' ? "display" : "connect", target,
                               mb_arena_format(arena, "connect allow %s", target)};
    default:
        return of_peer(arena, event);
    }
}

static int compare(const void *a, const void *b)
{
    return strcmp(a, b);
}

static bool is_new(struct audit *audit, const char *key)
{
    if (audit->count > DENIALS_MAX || tfind(key, &audit->seen, compare) != NULL)
        return false;
    if (++audit->count > DENIALS_MAX)
        mb_say(stderr, "the audit ends here, after %d denials", DENIALS_MAX);
    return audit->count <= DENIALS_MAX &&
           tsearch(mb_arena_copy(audit->arena, key), &audit->seen, compare);
}

static void write_json(struct audit *audit, const struct mb_audit_event *event,
                       struct denial denial, const char *reason)
{
    json_t *line = json_pack("{s:i,s:o,s:o,s:o,s:o,s:o}", "pid", (int)event->process, "process",
                             mb_json_text(event->command), "act", mb_json_text(denial.act),
                             "target", mb_json_text(denial.target), "rule",
                             mb_json_text(denial.rule), "reason", mb_json_text(reason));
    if (json_dumpf(line, audit->file, JSON_COMPACT | JSON_ENSURE_ASCII) < 0 ||
        fputc('\n', audit->file) < 0 || fflush(audit->file) != 0) {
        mb_say(stderr, "cannot write to %s: %s; the audit goes on here", audit->path,
               strerror(errno));
        audit->file = NULL;
    }
    json_decref(line);
}

static const char *why_call_is_denied(const char *name)
{
    if (strcmp(name, "ptrace") == 0 || mb_starts_with(name, "process_vm_"))
        return "it needs the debug feature, and a target inside the box; see box(5)";
    return "no box allows this system call";
}

/* Why no rule would help; or NULL, and then `denial` has the one that would. */
static const char *advise(struct mb_arena *arena, const struct mb_run_spec *spec,
                          const struct mb_audit_event *event, struct denial *denial)
{
    enum mb_feature feature = mb_feature_of_event(event, spec->command.argv);
    if (event->reason[0] != '\0' && event->act != MB_ACT_CALL)
        return event->reason;
    if (event->depth > 0 && (event->act != MB_ACT_CALL || feature != MB_FEATURE_COUNT))
        return "a child has only what both its own box and its parent's allow";
    if (feature != MB_FEATURE_COUNT && spec->selected.box.features.deny[feature] != NULL)
        return mb_arena_format(arena, "its box denies the feature %s", mb_feature_names[feature]);
    if (feature != MB_FEATURE_COUNT && !(spec->grant.features & mb_feature_bit(feature))) {
        denial->rule = mb_feature_rule(arena, feature);
        return NULL;
    }
    if (event->act == MB_ACT_FILE && mb_is_memory_file(event->target))
        return MB_MEMORY_FILE_REASON;
    return event->act == MB_ACT_CALL ? why_call_is_denied(event->target) : NULL;
}

static void record_denial(void *context, const struct mb_audit_event *event)
{
    struct audit *audit = context;
    MB_SCOPED_ARENA(arena);
    struct denial denial = describe(&arena, event);
    if (!is_new(audit, mb_arena_format(&arena, "%s %s", denial.act, denial.target)))
        return;
    const char *reason = advise(&arena, audit->spec, event, &denial);
    if (reason != NULL)
        denial.rule = NULL;

    if (audit->file != NULL)
        write_json(audit, event, denial, reason);
    if (audit->file == NULL)
        mb_say(stderr, "denied: %s (pid %d) %s %s; %s", event->command, event->process, denial.act,
               denial.target,
               reason != NULL
                   ? reason
                   : mb_arena_format(
                         &arena, "to allow it: %s",
                         mb_shortest_option(&arena, denial.rule, audit->spec->selected.may_exec)));
}

void mb_audit_choose_engine(struct mb_run_options *options)
{
    if (!options->audit || options->request.engine != MB_ENGINE_VIEW)
        return;
    options->request.engine = MB_ENGINE_AUTO;
    mb_say(stderr, "--audit must see every file call, so the box is enforced without a view");
}

int mb_audit_start(struct mb_arena *arena, struct mb_run_options *options, struct mb_err *err)
{
    if (!options->audit)
        return 0;
    mb_audit_choose_engine(options);
    struct audit *audit = MB_NEW(arena, struct audit);
    *audit = (struct audit){arena, options->audit_file};
    if (audit->path != NULL) {
        MB_TRY(mb_open_output(audit->path, "the audit", &audit->file, err));
        MB_PUSH(arena, &options->request.outputs, audit->path);
    }
    options->request.on_audit_event = record_denial;
    options->request.audit_context = audit;
    return 0;
}

void mb_audit_set_run(const struct mb_run_spec *spec)
{
    if (spec->request->on_audit_event == record_denial)
        ((struct audit *)spec->request->audit_context)->spec = spec;
}

void mb_audit_suggest(const struct mb_run_options *options, int status)
{
    /* A program that was told to stop has not failed, and 123 and 124 explain themselves. */
    bool failed = WIFEXITED(status)
                      ? WEXITSTATUS(status) != 0 && WEXITSTATUS(status) != MB_EXIT_LEFT_FILES &&
                            WEXITSTATUS(status) != MB_EXIT_LIMIT
                      : WTERMSIG(status) == SIGABRT || WTERMSIG(status) == SIGSEGV ||
                            WTERMSIG(status) == SIGSYS;
    /* With a report, a program started mapbox, and whoever is at the terminal has no options. */
    if (failed && !options->audit && options->report == NULL && isatty(STDERR_FILENO))
        mb_say(stderr, "if its box is why %s failed, the option --audit shows what was denied",
               options->request.argv[0]);
}
