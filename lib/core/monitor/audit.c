#include "core/monitor/audit.h"

#include "base/text.h"
#include "core/monitor/losses/refusals.h"
#include "core/monitor/losses/unhidden.h"

#include <fcntl.h>

static bool is_wanted(const struct mb_charge *charge, bool allowed)
{
    return charge->witness != NULL && (!allowed || charge->witness_all);
}

struct mb_doer mb_doer_of(const struct mb_stop *stop)
{
    return (struct mb_doer){stop->monitor->charge, stop->task->process, stop->task->cell->depth};
}

void mb_witness(struct mb_doer doer, struct mb_deed *deed)
{
    if (!is_wanted(doer.charge, deed->allowed))
        return;
    char path[32], name[sizeof deed->command + 1];
    snprintf(path, sizeof path, "/proc/%d/comm", doer.process);
    int length = mb_read_start(AT_FDCWD, path, name, sizeof name);
    snprintf(deed->command, sizeof deed->command, "%.*s", length > 0 ? length - 1 : 0, name);
    deed->process = doer.process;
    deed->depth = doer.depth;
    doer.charge->witness(doer.charge->context, deed);
}

static void blame(struct mb_deed *deed, const struct mb_loc *at)
{
    int length = snprintf(deed->reason, sizeof deed->reason, "denied by %.200s", at->file);
    if (at->line > 0)
        snprintf(deed->reason + length, sizeof deed->reason - (size_t)length, ":%d", at->line);
}

static void find_obstacle(const struct mb_cell *cell, struct mb_deed *deed)
{
    const char *obstacle = "";
    if (deed->private_file)
        obstacle = "a private file can run only where the box has no homedir and may exec";
    else if (!(deed->rights & ~mb_ground_decide(cell->ground, NULL, deed->target).rights) &&
             deed->name[0] == '\0')
        obstacle = "the file can be written, but its name cannot be removed or made a link";
    else if (mb_process_of(deed->target) >= 0)
        obstacle = "a process's files in /proc can only be read";
    snprintf(deed->reason, sizeof deed->reason, "%s", obstacle);
    for (; cell != NULL; cell = cell->outer) {
        for (unsigned right = MB_READ; right <= MB_STAT; right <<= 1) {
            const struct mb_rule *rule =
                deed->rights & right ? mb_deciding_rule(cell->grant->policy, deed->target, right)
                                     : NULL;
            if (rule != NULL && !rule->allow)
                blame(deed, rule->at);
        }
    }
}

static void describe_file(const struct mb_stop *stop, struct mb_deed *deed,
                          const struct mb_found *found, unsigned rights)
{
    deed->act = MB_ACT_FILE;
    deed->rights = rights;
    deed->kind = mb_exists(found) ? mb_kind_of(found->spot.status.st_mode) : MB_MISSING;
    deed->private_file = found->spot.layer != NULL;
    snprintf(deed->target, sizeof deed->target, "%s", found->spot.path);
    if (!deed->allowed)
        find_obstacle(stop->task->cell, deed);
}

int mb_witness_file(const struct mb_stop *stop, const struct mb_found *found, unsigned rights,
                    bool entry, int result)
{
    /* What came as a descriptor needs no rule. */
    if (is_wanted(stop->monitor->charge, result >= 0) && found->spot.path[0] == '/' &&
        (result < 0 || !(found->nameless || (found->by_link && found->held != 0)))) {
        struct mb_deed deed = {.allowed = result >= 0, .entry = entry};
        describe_file(stop, &deed, found, rights);
        mb_witness(mb_doer_of(stop), &deed);
    }
    return mb_note_verdict(stop, found, rights, result);
}

int mb_witness_peer(const struct mb_stop *stop, enum mb_act act, unsigned protocol,
                    struct mb_endpoint peer, int result)
{
    if (result >= 0)
        MB_TRY(mb_may_connect(stop));
    if (!is_wanted(stop->monitor->charge, result >= 0))
        return result;
    struct mb_deed deed = {act, result >= 0, .protocol = protocol, .peer = peer};
    const struct mb_net_rule *rule =
        mb_net_deciding_rule(&stop->task->cell->grant->network,
                             act == MB_ACT_CONNECT ? MB_CONNECT : MB_ACCEPT, protocol, peer);
    if (result < 0 && rule != NULL && !rule->allow)
        blame(&deed, rule->at);
    if (act == MB_ACT_CONNECT)
        mb_book_name(stop->task->cell->grant->network.book, &peer.address, deed.target,
                     sizeof deed.target);
    mb_witness(mb_doer_of(stop), &deed);
    return result;
}

int mb_witness_name(const struct mb_stop *stop, enum mb_act act, const char *target,
                    const char *reason, int result)
{
    if (!is_wanted(stop->monitor->charge, result >= 0))
        return result;
    struct mb_deed deed = {act, result >= 0};
    snprintf(deed.target, sizeof deed.target, "%s", target);
    snprintf(deed.reason, sizeof deed.reason, "%s", reason != NULL ? reason : "");
    mb_witness(mb_doer_of(stop), &deed);
    return result;
}

/* A box must show the links in a name, as well as allow the file that they lead to. */
static void witness_links(const struct mb_stop *stop, int directory, const char *path,
                          const struct mb_found *found)
{
    char name[PATH_MAX];
    mb_absolute_name(stop, directory, path, name);
    if (mb_equal(name, found->spot.path))
        return;
    struct mb_part part;
    for (const char *rest = path; mb_path_next(&rest, &part);) {
        MB_SCOPED_FOUND(hop);
        snprintf(name, sizeof name, "%.*s", (int)(part.name + part.length - path), path);
        if (mb_resolve(stop, directory, name, 0, &hop) == 0 && mb_exists(&hop) &&
            S_ISLNK(hop.spot.status.st_mode))
            (void)mb_witness_file(stop, &hop, MB_STAT, false, 0);
    }
}

int mb_witness_search(const struct mb_stop *stop, int directory, const char *path, unsigned how,
                      const struct mb_found *found, int result)
{
    if (result == 0 && is_wanted(stop->monitor->charge, true))
        witness_links(stop, directory, path, found);
    if (result == 0 && stop->intent == MB_STAT && mb_exists(found))
        return mb_witness_file(stop, found, MB_STAT, false, result);
    /* The first current directory opens without a right, so mb_permit is never asked about it. */
    if (result == 0 && stop->intent == MB_READ && mb_exists(found) && found->spot.verdict.opens &&
        found->spot.verdict.rights & MB_READ)
        return mb_witness_file(stop, found, MB_READ, false, result);
    if (result != -ENOENT || !is_wanted(stop->monitor->charge, false))
        return result;
    MB_SCOPED_FOUND(real);
    if (mb_resolve_real(stop, directory, path, how, &real) < 0)
        return result;

    struct mb_deed deed = {.entry = how & MB_ENTRY_ONLY || !mb_exists(&real)};
    mb_absolute_name(stop, directory, path, deed.name);
    describe_file(stop, &deed, &real, stop->intent);
    if (stop->row->op == MB_OP_CONNECT)
        deed.act = MB_ACT_UNIX;
    mb_witness(mb_doer_of(stop), &deed);
    return result;
}
