#include "core/monitor/losses/refusals.h"
#include "core/monitor/losses/loss.h"

#include "base/text.h"
#include "core/monitor/losses/freeze.h"
#include "core/monitor/losses/probes.h"
#include "core/monitor/losses/shadow.h"
#include "core/monitor/losses/unhidden.h"

#include <fcntl.h>

static bool tracks_losses(const struct mb_syscall_req *req)
{
    const struct mb_domain *domain = req->task->domain;
    const struct mb_traits *traits = &domain->selected->box.traits;
    /* ln(1) looks at what its link will point to, and does as well without. A program with no usage
     * may be asking which of its arguments its label has given it. */
    if (req->intent == MB_STAT && (traits->nofollow || !traits->declared))
        return false;
    return req->monitor->settings->notes_losses && domain->outer == NULL &&
           !domain->vfs->simulated && req->intent != MB_EXEC && req->row->op != MB_OP_CONNECT;
}

/* Would the user be refused unconfined as well? */
static bool fails_unconfined(const struct mb_syscall_req *req, const struct mb_lookup *real)
{
    if (req->intent == MB_STAT)
        return false;
    bool opens = mb_lookup_exists(real) && req->row->op == MB_OP_OPEN;
    if (opens)
        return access(mb_fd_name(real->vnode.fd).path, req->intent & MB_READ ? R_OK : W_OK) < 0;
    if (mb_lookup_exists(real))
        return false;
    MB_OWNED_FD directory = mb_vnode_directory(req->task->domain->vfs, &real->vnode, false);
    return directory < 0 || faccessat(directory, ".", W_OK, 0) < 0;
}

/* What a deny rule refuses is intended, and so no loss. A dot file that a grant left out is
 * reported as MB_LOSS_DOT_FILE instead. */
static bool is_denied(const struct mb_syscall_req *req, const char *path)
{
    unsigned rights = req->intent == MB_STAT ? MB_STAT | MB_READ : req->intent;
    struct mb_verdict verdict = mb_vfs_decide(req->task->domain->vfs, NULL, path);
    return (verdict.denied | verdict.excepted) & rights;
}

/* A program that looked at a hidden file, and now makes it anew, needs to write it as well. */
static void add_write_to_loss(const struct mb_syscall_req *req, const char *path)
{
    struct mb_losses *losses = req->monitor->settings->losses;
    for (unsigned i = 0; i < losses->count; i++)
        if (losses->items[i].cause == MB_LOSS_REFUSED && mb_equal(losses->items[i].path, path))
            losses->items[i].rights |= MB_WRITE;
}

/* A recipe may do without a new file, such as a cache, but not without changing an old one. */
static bool changes_users_file(const struct mb_syscall_req *req, const struct mb_lookup *real)
{
    return mb_lookup_exists(real) && mb_probe_is_recipe_write(req, real->vnode.path) &&
           !mb_probe_is_routine(req, real->vnode.path);
}

static bool is_shown_link(const struct mb_syscall_req *req, int directory, const char *path)
{
    MB_SCOPED_LOOKUP(link);
    return mb_path_walk(req, directory, path, 0, &link) == 0 &&
           S_ISLNK(link.vnode.status.st_mode) && !mb_probe_is_system_path(link.vnode.path);
}

void mb_refusal_note_walk(const struct mb_syscall_req *req, int directory, const char *path,
                          unsigned how, const struct mb_lookup *lookup, int result)
{
    /* A new private file can take the name of a hidden one. What is written there is rescued, but
     * whoever also reads it finds it empty. */
    bool shadows = result == 0 && !mb_lookup_exists(lookup) && lookup->vnode.private_dir != NULL;
    if ((result != -ENOENT && !shadows) || path[0] == '\0' || !tracks_losses(req))
        return;
    /* Programs look at "-" before they take it for a standard stream. */
    if (req->intent == MB_STAT && mb_equal(path, "-"))
        return;
    if (shadows) {
        add_write_to_loss(req, lookup->vnode.path);
        if (!(req->intent & MB_READ) || mb_syscall_flags(req) & (O_TRUNC | O_EXCL))
            return;
    }
    const struct mb_monitor_settings *settings = req->monitor->settings;
    /* Most of a build's misses are of names in its own directory, where nothing is hidden. */
    bool granted = lookup->vnode.verdict.rights & MB_READ && !lookup->vnode.verdict.in_private_dir;
    bool named = mb_probe_is_on_command_line(settings, path) ||
                 ((shadows || !granted) && mb_probe_is_recipe_file(req, path));
    if (!named && !granted && mb_probe_is_recipe_search(req, path) && !is_denied(req, path))
        mb_shadow_note_search(req, path);
    bool needed = named || (!mb_probe_is_system_path(path) && mb_probe_is_labelled_tool(req));
    if (!needed && !mb_probe_is_recipe_write(req, path))
        return;
    MB_SCOPED_LOOKUP(real);
    if (mb_unhidden_walk(req, directory, path, how, &real) < 0 ||
        (shadows && !mb_lookup_exists(&real)) || mb_proc_pid_of(real.vnode.path) >= 0 ||
        strstr(real.vnode.path, "/" MB_STORAGE_PREFIX) != NULL || is_denied(req, real.vnode.path) ||
        fails_unconfined(req, &real))
        return;
    /* nss-systemd reaches /run from a descriptor of /, by a name that does not show it. */
    if (needed && (mb_probe_is_routine(req, path) || mb_probe_is_system_path(real.vnode.path)) &&
        !named && !is_shown_link(req, directory, path))
        return;
    needed = needed || changes_users_file(req, &real);
    /* Report the name that was tried, not the resolved one: a rule for it also shows the links in
     * it. */
    char name[PATH_MAX];
    mb_unhidden_absolute_name(req, directory, path, name);
    mb_loss_note(req, needed ? MB_LOSS_REFUSED : MB_LOSS_IF_FAILED,
                 name[0] != '\0' ? name : real.vnode.path, req->intent);
    if (needed && req->intent & (MB_READ | MB_STAT) && mb_lookup_exists(&real))
        mb_freeze_start(req);
}

/* The file may be written, but only a rule for its parent lets a recipe remove a granted directory,
 * or a tool put a link under a name that a pattern grants, as `ln --backup=numbered` does. */
static void note_refused_name(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                              unsigned rights)
{
    const struct mb_verdict *verdict = &lookup->vnode.verdict;
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", lookup->vnode.path);
    mb_path_pop(parent);
    if (mb_probe_is_labelled_tool(req)) {
        if (req->row->op == MB_OP_RENAME && verdict->entry == MB_ENTRY_SINGLE)
            mb_loss_note(req, MB_LOSS_IF_FAILED, parent, rights);
    } else if (req->row->op == MB_OP_REMOVE && verdict->entry == MB_ENTRY_FIXED &&
               changes_users_file(req, lookup)) {
        mb_loss_note(req, MB_LOSS_REFUSED, parent, rights);
    }
}

static void note_denial(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                        unsigned rights)
{
    const struct mb_vnode *vnode = &lookup->vnode;
    unsigned lacking = rights & ~vnode->verdict.rights;
    if (tracks_losses(req) && lacking == 0 && !vnode->verdict.immovable)
        note_refused_name(req, lookup, rights);
    if (!tracks_losses(req) || lookup->nameless || vnode->private_dir != NULL || lacking == 0 ||
        lacking & (vnode->verdict.denied | vnode->verdict.excepted) ||
        fails_unconfined(req, lookup))
        return;
    /* Programs open the directories around their files, to flush them or to come back. */
    bool around =
        mb_lookup_exists(lookup) && S_ISDIR(vnode->status.st_mode) && req->row->op == MB_OP_OPEN;
    if ((!mb_probe_is_labelled_tool(req) || around || mb_probe_is_routine(req, vnode->path)) &&
        !mb_probe_is_on_command_line(req->monitor->settings, vnode->path) &&
        (around || !changes_users_file(req, lookup))) {
        if (!around && mb_probe_is_recipe_write(req, vnode->path))
            mb_loss_note(req, MB_LOSS_IF_FAILED, vnode->path, rights);
        return;
    }
    /* Many try O_RDWR first, and O_RDONLY if that fails. */
    bool may_do_without = mb_lookup_exists(lookup) && lacking == MB_WRITE &&
                          (req->intent & MB_READ || mb_syscall_has_arg(req, ARG_FD));
    mb_loss_note(req, may_do_without ? MB_LOSS_IF_FAILED : MB_LOSS_REFUSED, vnode->path, rights);
    if (lacking & MB_READ && mb_lookup_exists(lookup))
        mb_freeze_start(req);
}

int mb_refusal_note_verdict(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                            unsigned rights, int result)
{
    if (result < 0) {
        note_denial(req, lookup, rights);
        return result;
    }
    const struct stat *status = &lookup->vnode.status;
    enum mb_op op = req->row->op;
    if (!(rights & MB_WRITE) || lookup->vnode.private_dir != NULL ||
        (op == MB_OP_OPEN && mb_lookup_exists(lookup) &&
         (!S_ISREG(status->st_mode) || lookup->inherited != 0)))
        return result;
    /* A compiler that could not write through a link removes its failed output, which is the link.
     */
    if (op == MB_OP_REMOVE && mb_lookup_exists(lookup) && S_ISLNK(status->st_mode) &&
        req->monitor->settings->losses->fails && !req->task->domain->selected->box.traits.nofollow)
        return -EPERM;
    /* A linker that fails removes the output that it has not yet written. */
    if (op == MB_OP_REMOVE && mb_lookup_exists(lookup) && S_ISREG(status->st_mode) &&
        status->st_size == 0)
        return result;
    req->monitor->settings->losses->updates |=
        op == MB_OP_OPEN && rights & MB_READ && !(mb_syscall_flags(req) & (O_TRUNC | O_EXCL));
    return mb_freeze_permit_change(req);
}
