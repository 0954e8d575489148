#include "core/monitor/audit.h"
#include "core/monitor/losses/freeze.h"

#include "base/text.h"
#include "core/monitor/losses/refusals.h"
#include "core/monitor/losses/unhidden.h"

#include <fcntl.h>

static bool is_wanted(const struct mb_monitor_settings *settings, bool allowed)
{
    return settings->on_audit_event != NULL && (!allowed || settings->audit_all);
}

struct mb_audit_actor mb_audit_actor_of(const struct mb_syscall_req *req)
{
    return (struct mb_audit_actor){req->monitor->settings, req->task->process,
                                   req->task->domain->depth};
}

/* The threads of the DNS proxy call this too. */
static void note_refused_peer(struct mb_losses *losses, const char *host, unsigned port)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    unsigned i = 0;
    while (i < losses->peer_count &&
           (losses->peers[i].port != port || !mb_equal(losses->peers[i].host, host)))
        i++;
    if (i == losses->peer_count && i < MB_REFUSED_PEERS_MAX) {
        snprintf(losses->peers[i].host, sizeof losses->peers[i].host, "%.255s", host);
        losses->peers[i].port = port;
        losses->peer_count++;
    }
    pthread_mutex_unlock(&lock);
}

void mb_audit_emit(struct mb_audit_actor actor, struct mb_audit_event *event)
{
    if (!event->allowed && event->act == MB_ACT_LOOK_UP)
        note_refused_peer(actor.settings->losses, event->target, 0);
    if (!event->allowed && event->act == MB_ACT_CONNECT && event->protocol == MB_TCP &&
        event->reason[0] == '\0')
        note_refused_peer(actor.settings->losses,
                          event->target[0] != '\0' ? event->target
                                                   : mb_address_text(&event->peer.address).text,
                          event->peer.port);
    if (!is_wanted(actor.settings, event->allowed))
        return;
    char path[32], name[sizeof event->command + 1];
    snprintf(path, sizeof path, "/proc/%d/comm", actor.process);
    int length = mb_read_start(AT_FDCWD, path, name, sizeof name);
    snprintf(event->command, sizeof event->command, "%.*s", length > 0 ? length - 1 : 0, name);
    event->process = actor.process;
    event->depth = actor.depth;
    actor.settings->on_audit_event(actor.settings->context, event);
}

static void cite_rule(struct mb_audit_event *event, const struct mb_loc *at)
{
    int length = snprintf(event->reason, sizeof event->reason, "denied by %.200s", at->file);
    if (at->line > 0)
        snprintf(event->reason + length, sizeof event->reason - (size_t)length, ":%d", at->line);
}

static void explain_denial(const struct mb_domain *domain, struct mb_audit_event *event)
{
    const char *obstacle = "";
    if (event->private_file)
        obstacle = "a private file can run only where the box has no homedir and may exec";
    else if (!(event->rights & ~mb_vfs_decide(domain->vfs, NULL, event->target).rights) &&
             event->name[0] == '\0')
        obstacle = "the file can be written, but its name cannot be removed or made a link";
    else if (mb_proc_pid_of(event->target) >= 0)
        obstacle = "a process's files in /proc can only be read";
    snprintf(event->reason, sizeof event->reason, "%s", obstacle);
    for (; domain != NULL; domain = domain->outer) {
        for (unsigned right = MB_READ; right <= MB_STAT; right <<= 1) {
            const struct mb_rule *rule =
                event->rights & right
                    ? mb_deciding_rule(domain->grant->policy, event->target, right)
                    : NULL;
            if (rule != NULL && !rule->allow)
                cite_rule(event, rule->at);
        }
    }
}

static void describe_file(const struct mb_syscall_req *req, struct mb_audit_event *event,
                          const struct mb_lookup *lookup, unsigned rights)
{
    event->act = MB_ACT_FILE;
    event->rights = rights;
    event->kind =
        mb_lookup_exists(lookup) ? mb_vfs_kind_of(lookup->vnode.status.st_mode) : MB_MISSING;
    event->private_file = lookup->vnode.private_dir != NULL;
    snprintf(event->target, sizeof event->target, "%s", lookup->vnode.path);
    if (!event->allowed)
        explain_denial(req->task->domain, event);
}

int mb_audit_file(const struct mb_syscall_req *req, const struct mb_lookup *lookup, unsigned rights,
                  bool entry, int result)
{
    /* An allowed use of an inherited descriptor needs no rule, so `learn` must not see it. */
    if (is_wanted(req->monitor->settings, result >= 0) && lookup->vnode.path[0] == '/' &&
        (result < 0 || !(lookup->nameless || (lookup->by_link && lookup->inherited != 0)))) {
        struct mb_audit_event event = {.allowed = result >= 0, .entry = entry};
        describe_file(req, &event, lookup, rights);
        mb_audit_emit(mb_audit_actor_of(req), &event);
    }
    return mb_refusal_note_verdict(req, lookup, rights, result);
}

int mb_audit_peer(const struct mb_syscall_req *req, enum mb_act act, unsigned protocol,
                  struct mb_endpoint peer, int result)
{
    if (result >= 0)
        MB_TRY(mb_freeze_permit_connect(req));
    if (result >= 0 && !is_wanted(req->monitor->settings, true))
        return result;
    struct mb_audit_event event = {act, result >= 0, .protocol = protocol, .peer = peer};
    const struct mb_net_rule *rule =
        mb_net_deciding_rule(&req->task->domain->grant->network,
                             act == MB_ACT_CONNECT ? MB_CONNECT : MB_ACCEPT, protocol, peer);
    if (result < 0 && rule != NULL && !rule->allow)
        cite_rule(&event, rule->at);
    if (act == MB_ACT_CONNECT)
        mb_dns_cache_name(req->task->domain->grant->network.dns_cache, &peer.address, event.target,
                          sizeof event.target);
    mb_audit_emit(mb_audit_actor_of(req), &event);
    return result;
}

int mb_audit_name(const struct mb_syscall_req *req, enum mb_act act, const char *target,
                  const char *reason, int result)
{
    if (!is_wanted(req->monitor->settings, result >= 0))
        return result;
    struct mb_audit_event event = {act, result >= 0};
    snprintf(event.target, sizeof event.target, "%s", target);
    snprintf(event.reason, sizeof event.reason, "%s", reason != NULL ? reason : "");
    mb_audit_emit(mb_audit_actor_of(req), &event);
    return result;
}

/* A box must show the links in a name, as well as allow the file that they lead to. */
static void audit_links(const struct mb_syscall_req *req, int directory, const char *path,
                        const struct mb_lookup *lookup)
{
    char name[PATH_MAX];
    mb_unhidden_absolute_name(req, directory, path, name);
    if (mb_equal(name, lookup->vnode.path))
        return;
    struct mb_part part;
    for (const char *rest = path; mb_path_next(&rest, &part);) {
        MB_SCOPED_LOOKUP(link);
        snprintf(name, sizeof name, "%.*s", (int)(part.name + part.length - path), path);
        if (mb_path_walk(req, directory, name, 0, &link) == 0 && mb_lookup_exists(&link) &&
            S_ISLNK(link.vnode.status.st_mode))
            (void)mb_audit_file(req, &link, MB_STAT, false, 0);
    }
}

int mb_audit_walk(const struct mb_syscall_req *req, int directory, const char *path, unsigned how,
                  const struct mb_lookup *lookup, int result)
{
    if (result == 0 && is_wanted(req->monitor->settings, true))
        audit_links(req, directory, path, lookup);
    if (result == 0 && req->intent == MB_STAT && mb_lookup_exists(lookup))
        return mb_audit_file(req, lookup, MB_STAT, false, result);
    /* The first current directory opens without a right, so mb_permit is never asked about it. */
    if (result == 0 && req->intent == MB_READ && mb_lookup_exists(lookup) &&
        lookup->vnode.verdict.openable && lookup->vnode.verdict.rights & MB_READ)
        return mb_audit_file(req, lookup, MB_READ, false, result);
    if (result != -ENOENT || !is_wanted(req->monitor->settings, false))
        return result;
    MB_SCOPED_LOOKUP(real);
    if (mb_unhidden_walk(req, directory, path, how, &real) < 0)
        return result;

    struct mb_audit_event event = {.entry = how & MB_ENTRY_ONLY || !mb_lookup_exists(&real)};
    mb_unhidden_absolute_name(req, directory, path, event.name);
    describe_file(req, &event, &real, req->intent);
    if (req->row->op == MB_OP_CONNECT)
        event.act = MB_ACT_UNIX;
    mb_audit_emit(mb_audit_actor_of(req), &event);
    return result;
}
