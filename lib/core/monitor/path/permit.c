#include "core/monitor/path/permit.h"

#include "core/monitor/audit.h"
#include "core/monitor/losses/loss.h"

void mb_permit_note_dot_file(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                             unsigned rights)
{
    const struct mb_vnode *vnode = &lookup->vnode;
    const struct mb_verdict *verdict = &vnode->verdict;
    if (!(rights & verdict->excepted & ~verdict->rights & ~verdict->denied) ||
        vnode->private_dir != NULL)
        return;
    MB_OWNED_FD real = mb_vfs_open_real(req->task->domain->vfs, vnode->path);
    if (real >= 0)
        mb_loss_note(req, MB_LOSS_DOT_FILE, vnode->path, MB_READ | (rights & MB_USE));
}

int mb_permit(const struct mb_syscall_req *req, const struct mb_lookup *lookup, unsigned rights)
{
    bool allowed = mb_may_use(&lookup->vnode.verdict, lookup->inherited, rights);
    if (!allowed && !lookup->nameless)
        mb_permit_note_dot_file(req, lookup, rights);
    /* An editor whose save fails may still exit with 0, so the refusal counts as a loss. */
    const struct mb_node *node = lookup->vnode.verdict.node;
    if (!allowed && rights & MB_WRITE && node != NULL && node->marks & MB_UNWRITTEN)
        mb_loss_note(req, MB_LOSS_REFUSED, lookup->vnode.path, MB_READ | MB_WRITE);
    return mb_audit_file(req, lookup, rights, false, allowed ? 0 : -EACCES);
}

/* A symbolic link under a protected name would send a later reader of that name to another file. */
static bool may_be_link(const struct mb_verdict *verdict)
{
    return !verdict->immovable && !verdict->in_denied_pattern &&
           (verdict->node == NULL || !(verdict->node->marks & MB_REDIRECT_TARGET));
}

static int permit_entry(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                        enum mb_kind kind, enum mb_entry needed)
{
    struct mb_verdict verdict = lookup->vnode.verdict;
    mb_decide_kind(&verdict, kind);
    bool allowed = !lookup->nameless && verdict.entry >= needed &&
                   (kind != MB_SYMLINK || may_be_link(&verdict));
    return mb_audit_file(req, lookup, req->intent | MB_WRITE, true, allowed ? 0 : -EACCES);
}

int mb_permit_entry(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                    enum mb_kind kind)
{
    return permit_entry(req, lookup, kind, kind == MB_SYMLINK ? MB_ENTRY_LINK : MB_ENTRY_SINGLE);
}

int mb_permit_arrival(const struct mb_syscall_req *req, const struct mb_lookup *from,
                      const struct mb_lookup *to)
{
    enum mb_kind kind = mb_vfs_kind_of(from->vnode.status.st_mode);
    /* Where the program can make no link, one that it finds is the user's, and may be renamed. */
    if (from->vnode.verdict.entry == MB_ENTRY_SINGLE)
        return permit_entry(req, to, kind, MB_ENTRY_SINGLE);
    return mb_permit_entry(req, to, kind);
}

void mb_permit_adopt_umask(const struct mb_syscall_req *req)
{
    long long mask = mb_task_status(req->monitor, req->task->tid, "Umask", 8);
    umask(mask >= 0 ? (mode_t)mask : S_IRWXG | S_IRWXO);
}

int mb_permit_prepare_entry(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                            enum mb_kind kind)
{
    if (mb_lookup_exists(lookup))
        return -EEXIST;
    if (lookup->slash && kind != MB_DIRECTORY)
        return -ENOENT;
    MB_TRY(mb_permit_entry(req, lookup, kind));
    int directory = mb_vnode_directory(req->task->domain->vfs, &lookup->vnode, true);
    if (kind != MB_SYMLINK)
        mb_permit_adopt_umask(req);
    return directory;
}

/* With no view and no trap, the kernel looks a name up among the real files, under a Landlock
 * ruleset that was made before this one existed. Will the kernel find the name, and let it be read?
 */
static bool landlock_finds(const struct mb_domain *domain, const struct mb_lookup *lookup)
{
    char parent[PATH_MAX];
    snprintf(parent, sizeof parent, "%s", lookup->vnode.path);
    if (lookup->vnode.private_dir != NULL)
        return mb_path_beneath(parent, MB_OWN_SCRATCH) != NULL;
    mb_path_pop(parent);
    return lookup->vnode.verdict.entry == MB_ENTRY_FREE &&
           mb_decide(domain->vfs->policy, parent).rights & MB_READ;
}

int mb_permit_note_change(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                          int result)
{
    struct mb_view *view = mb_syscall_view(req);
    const struct mb_node *node = lookup->vnode.verdict.node;
    struct mb_domain *domain = req->task->domain;
    if (result >= 0 && view == NULL && !(domain->traps & MB_TRAP_STAT) &&
        !landlock_finds(domain, lookup))
        mb_domain_tighten(req->monitor, domain);
    if (result < 0 || view == NULL)
        return result;
    if (node != NULL && node->marks & MB_REDIRECT_TARGET)
        mb_view_refresh(view);
    else
        mb_view_update(view, lookup->vnode.path);
    return result;
}
