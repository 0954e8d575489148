/* Rules of a box that can never apply. */
#include "inspect/lint/lint.h"

#include "base/text.h"
#include "core/config/parse/endpoint.h"
#include "core/policy/policy.h"

#include <unistd.h>

static void report_overridden(struct mb_lint *lint, const struct mb_loc *at,
                              const struct mb_loc *deny)
{
    mb_lint_warn(lint, MB_FAULT_DEAD, *at, "this allows nothing: the deny at %s wins, in any order",
                 mb_lint_place(lint, *deny));
}

static void check_allow(struct mb_lint *lint, const struct mb_policy *denies,
                        const struct mb_path_line *line, const char *path)
{
    struct mb_verdict verdict = mb_decide(denies, path);
    if (line->rights & (~verdict.denied | verdict.spared_below))
        return;
    const struct mb_rule *deny = mb_deciding_rule(denies, path, line->rights);
    if (deny == NULL)
        return;
    /* Taking one name out of what common.box gives is no slip. */
    if (!mb_ends_with(line->at->file, "/common.box"))
        report_overridden(lint, line->at, deny->at);
    else if (mb_equal(path, "/usr") && line->rights & MB_READ)
        mb_lint_warn(lint, MB_FAULT_DEAD, *deny->at,
                     "this also denies the system's libraries, so hardly any program can start; "
                     "what no rule allows is denied anyway");
}

/* Every program has some right here that no line of its box gives. */
static bool overlaps_built_in(const char *path)
{
    static const char *const dirs[] = {"/tmp",       "/dev",       "/proc",           "/etc/passwd",
                                       "/etc/group", "/etc/hosts", "/etc/resolv.conf"};
    for (size_t i = 0; i < MB_COUNT(dirs); i++)
        if (mb_path_beneath(path, dirs[i]) != NULL || mb_path_beneath(dirs[i], path) != NULL)
            return true;
    return false;
}

static void check_deny(struct mb_lint *lint, const struct mb_policy *allows,
                       const struct mb_path_line *line, const char *path)
{
    struct mb_verdict verdict = mb_decide(allows, path);
    unsigned taken = line->rights & MB_STAT ? MB_ALL_RIGHTS : line->rights;
    if (!((verdict.rights | verdict.allowed_below) & taken) && !overlaps_built_in(path))
        mb_lint_warn(lint, MB_FAULT_DEAD, *line->at,
                     "this takes nothing away: no rule allows it on %s", path);
}

/* `allows` is NULL if parameters or renames may allow more than the box spells out. */
static void check_exception(struct mb_lint *lint, const struct mb_policy *allows,
                            const struct mb_policy *denies, const struct mb_path_line *exception)
{
    if (exception->name.path[0] != '/' || exception->name.origin != MB_WRITTEN)
        return;
    const char *path = mb_lint_resolve(lint->arena, exception->name.path);
    struct mb_verdict denied = mb_decide(denies, path);
    if (!denied.spared && !denied.denied_below &&
        !(exception->name.pattern != NULL && denied.spared_below)) {
        mb_lint_warn(lint, MB_FAULT_DEAD, *exception->at,
                     "this excepts nothing: its line does not deny it, or it leads through a "
                     "symbolic link, which an exception does not follow");
    } else if (allows != NULL && !overlaps_built_in(path)) {
        struct mb_verdict allowed = mb_decide(allows, path);
        if (!allowed.rights && !allowed.allowed_below)
            mb_lint_warn(lint, MB_FAULT_DEAD, *exception->at,
                         "an exception allows nothing by itself, and no rule allows %s", path);
    }
}

/* Linux takes "e" with a separate accent, as macOS saves it, for another name than the usual one.
 */
static void check_accents(struct mb_lint *lint, const struct mb_path_line *line, const char *path)
{
    for (const unsigned char *c = (const unsigned char *)path; *c != '\0'; c++) {
        bool combines = c[0] == 0xcc || (c[0] == 0xcd && c[1] < 0xb0);
        const char *name = (const char *)c;
        if (combines &&
            access(mb_arena_copy_bytes(lint->arena, path, (size_t)(strchrnul(name, '/') - path)),
                   F_OK) < 0) {
            mb_lint_warn(lint, MB_FAULT_DEAD, *line->at,
                         "no such file: an accent here is a separate character, as macOS saves it, "
                         "which does not match the usual spelling");
            return;
        }
    }
}

static void check_paths(struct mb_lint *lint, const struct mb_box *box)
{
    const struct mb_policy *allows = mb_lint_sketch(lint->arena, box, true, false);
    const struct mb_policy *denies = mb_lint_sketch(lint->arena, box, false, true);
    bool open_ended = box->renames.count > 0, runs = false;
    MB_EACH(line, &box->paths) {
        open_ended = open_ended || (line->allow && line->name.origin != MB_WRITTEN);
        runs = runs || (line->allow && line->rights & MB_EXEC);
    }
    MB_EACH(line, &box->paths) {
        if (line->name.path[0] != '/' || line->name.origin != MB_WRITTEN)
            continue;
        const char *path = mb_lint_resolve(lint->arena, line->name.path);
        check_accents(lint, line, path);
        /* The names of one line share its exceptions. */
        bool first = line == box->paths.items || line[-1].except != line->except;
        for (size_t i = 0; first && i < line->except_count; i++)
            check_exception(lint, open_ended ? NULL : allows, denies, &line->except[i]);
        if (line->allow)
            check_allow(lint, denies, line, path);
        else if (!open_ended)
            check_deny(lint, allows, line, path);
    }
    if (box->childbox != NULL && !runs)
        mb_lint_warn(lint, MB_FAULT_DEAD, *box->childbox,
                     "there can be no child: no path line allows exec");
}

static bool overrides(const struct mb_net_rule *deny, const struct mb_net_rule *allow)
{
    return allow->allow && !deny->allow && deny->direction == allow->direction &&
           !(allow->protocols & ~deny->protocols) && mb_host_covers(&deny->host, &allow->host) &&
           mb_ports_cover(deny->ports, allow->ports);
}

void mb_lint_dead_rules(struct mb_lint *lint, const struct mb_box *box)
{
    check_paths(lint, box);
    MB_EACH(deny, &box->network)
        for (size_t i = 0; !deny->allow && i < box->network.count; i++)
            if (overrides(deny, &box->network.items[i]))
                report_overridden(lint, box->network.items[i].at, deny->at);
    if (box->clipboard != NULL && box->display == NULL)
        mb_lint_warn(lint, MB_FAULT_DEAD, *box->clipboard,
                     "the clipboard is of no use without: connect allow display");
}
