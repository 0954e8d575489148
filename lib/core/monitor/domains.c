/* Child boxes: choosing one when a process execs, and moving the process into it.
 *
 * A child keeps its parent's view and Landlock ruleset, which allow more than its own box. So every
 * file call that it makes is trapped, and judged by its own policy and by each one above it. The
 * parent's calls are not affected. */
#include "core/monitor/domains.h"

#include "base/text.h"
#include "core/config/lookup/wire.h"
#include "core/config/parse/limit.h"
#include "core/monitor/audit.h"

#include <fcntl.h>
#include <stdlib.h>

enum { DEPTH_MAX = MB_CHAIN_MAX - 1, ARGUMENTS_MAX = 1 << 20, ARGUMENT_BYTES_MAX = 128 * 1024 };

struct child_domain {
    struct mb_domain domain;
    struct mb_arena arena;
    struct mb_command command;
    struct mb_selected_box selected;
    struct mb_grant grant;
    struct mb_vfs vfs;
};

/* A leftover storage directory would make the parent's rmdir(2) fail with ENOTEMPTY. */
static void remove_empty_storage(const struct mb_vfs *vfs)
{
    for (const struct mb_node *node = vfs->policy->root; node; node = mb_node_next(node)) {
        char path[PATH_MAX];
        if (!(node->marks & MB_PRIVATE_TEMPS) || !mb_node_path(node, path))
            continue;
        MB_OWNED_FD directory = mb_vfs_open_real(vfs, path);
        (void)unlinkat(directory, vfs->storage_name, AT_REMOVEDIR);
    }
}

static void destroy_child(struct mb_domain *domain)
{
    struct child_domain *child = (struct child_domain *)domain;
    if (domain->vfs != NULL)
        remove_empty_storage(domain->vfs);
    mb_fd_drop(&domain->fd_socket.near);
    mb_fd_drop(&domain->fd_socket.far);
    mb_arena_free(&child->arena);
    free(child);
}

static bool keeps_box(const struct mb_syscall_req *req, const struct mb_lookup *program)
{
    const struct mb_domain *domain = req->task->domain;
    const struct mb_box *box = &domain->selected->box;
    if (box->childbox == NULL)
        return true;
    /* A launcher script that execs the real program in place is no child. */
    if (req->task->process == domain->first && !box->needs_labels &&
        !mb_is_unlabelled(domain->selected))
        return true;
    MB_EACH(helper, &box->keepbox_paths) {
        char path[PATH_MAX];
        const char *base = helper->path[0] == '/' ? "" : domain->selected->cwd;
        MB_SCOPED_LOOKUP(lookup);
        if (base != NULL && snprintf(path, sizeof path, "%s/%s", base, helper->path) < PATH_MAX &&
            mb_path_walk(req, AT_FDCWD, path, MB_FOLLOW, &lookup) == 0 &&
            mb_same_file(&lookup.vnode.status, &program->vnode.status))
            return true;
    }
    return false;
}

static int read_command(const struct mb_syscall_req *req, const char *path,
                        const struct mb_lookup *program, struct child_domain *child)
{
    struct mb_arena *arena = &child->arena;
    char cwd[PATH_MAX];
    bool deleted;
    if (mb_identify_directory(req, AT_FDCWD, cwd, &deleted) == 0 && !deleted)
        child->command.cwd = mb_arena_copy(arena, cwd);
    child->command.found = child->command.real = mb_arena_copy(arena, program->vnode.path);
    if (!program->by_link &&
        (path[0] == '/' || (child->command.cwd && !mb_syscall_has_arg(req, ARG_DIRFD))))
        child->command.found =
            path[0] == '/' ? mb_arena_copy(arena, path) : mb_path_join(arena, cwd, path);

    mb_strings words = {0};
    char *word = mb_heap_alloc(ARGUMENT_BYTES_MAX, 1);
    int result = 0;
    size_t total = 0;
    for (uint64_t slot = mb_syscall_arg(req, ARG_ARGV), text; slot != 0; slot += sizeof text) {
        if ((result = mb_task_read(req, slot, &text, sizeof text)) < 0 || text == 0 ||
            (result = mb_task_read_text(req, text, word, ARGUMENT_BYTES_MAX)) < 0)
            break;
        if ((total += strlen(word) + sizeof text) > 8 * (size_t)ARGUMENTS_MAX) {
            result = -E2BIG;
            break;
        }
        MB_PUSH(arena, &words, mb_arena_copy(arena, word));
    }
    free(word);
    if (words.count == 0)
        MB_PUSH(arena, &words, child->command.found);
    MB_PUSH(arena, &words, NULL);
    child->command.argv = words.items;
    return result == -ENAMETOOLONG ? -E2BIG : result;
}

static int build_child_policy(const struct mb_syscall_req *req, struct child_domain *child)
{
    static struct mb_err err;
    const struct mb_monitor_settings *settings = req->monitor->settings;
    struct mb_domain *domain = &child->domain;
    const struct mb_domain *outer = domain->outer;
    int result = mb_wire_select_child(&child->arena, settings->chooser, &child->command,
                                      outer->selected, &child->selected, &err);
    MB_EACH(line, &child->selected.box.limits)
        if (result == 0 && !mb_exceeds(settings->limits, line->kind, line->value + 1))
            result = mb_fail(&err, MB_NOWHERE, "its %s limit is lower than the whole run's",
                             mb_limit_name(line->kind));
    if (result == 0)
        result = mb_grant_child(&child->arena, settings->dirs, &child->command,
                                &child->selected.box, outer->grant, &child->grant, &err);
    if (result < 0)
        return mb_audit_name(req, MB_ACT_CHILD, child->command.found, err.what, -EACCES);
    child->vfs = *outer->vfs;
    child->vfs.policy = child->grant.policy;
    child->vfs.outer = outer->vfs;
    child->vfs.own_exec = outer->selected->box.needs_labels;
    child->vfs.pty_access = (struct mb_pty_access){
        outer->vfs->pty_access.ptys, child->grant.features & mb_feature_bit(MB_FEATURE_PTY),
        domain->serial, &child->grant.inherited};
    domain->selected = &child->selected;
    domain->grant = &child->grant;
    domain->vfs = &child->vfs;
    domain->traps = outer->traps | MB_TRAP_FILES | MB_TRAP_ACCEPT |
                    (mb_net_needs(&child->selected.box.network).datagrams ? MB_TRAP_SEND : 0);
    domain->launched = 1;
    return 0;
}

int mb_domain_choose(const struct mb_syscall_req *req, const char *path,
                     const struct mb_lookup *program, struct mb_domain **next)
{
    struct mb_domain *outer = req->task->domain;
    *next = NULL;
    if (keeps_box(req, program))
        return 0;
    if (outer->depth == DEPTH_MAX || program->nameless)
        return -EACCES;
    struct child_domain *child = mb_heap_alloc(1, sizeof *child);
    child->domain = (struct mb_domain){.refcount = 1,
                                       .destroy = destroy_child,
                                       .outer = mb_domain_hold(outer),
                                       .depth = outer->depth + 1,
                                       .serial = ++req->monitor->domains_made,
                                       .fd_socket = {-1, -1, outer->fd_socket.number}};
    int result = read_command(req, path, program, child);
    if (result == 0)
        result = build_child_policy(req, child);
    /* One unlabelled program after another gets the same box again, so chains do not deepen. */
    if (result == 0 && !(mb_is_unlabelled(&child->selected) && mb_is_unlabelled(outer->selected)))
        *next = &child->domain;
    else
        mb_domain_release(&child->domain);
    return result;
}

struct fd_scan {
    struct child_domain *child;
    int directory;
};

static int note_inherited_fd(void *context, const struct dirent *entry)
{
    const struct fd_scan *fd_scan = context;
    struct stat link;
    struct mb_inherited_fd inherited = {mb_text_decimal(entry->d_name, strlen(entry->d_name))};
    if (fstatat(fd_scan->directory, entry->d_name, &link, AT_SYMLINK_NOFOLLOW) < 0 ||
        fstatat(fd_scan->directory, entry->d_name, &inherited.status, 0) < 0)
        return 0;
    inherited.rights = mb_descriptor_rights(link.st_mode & S_IRUSR, link.st_mode & S_IWUSR);
    MB_PUSH(&fd_scan->child->arena, &fd_scan->child->grant.inherited, inherited);
    return 0;
}

int mb_domain_enter(struct mb_monitor *monitor, struct mb_task *task, struct mb_domain *domain)
{
    char name[32];
    snprintf(name, sizeof name, "%d/fd", task->tid);
    MB_OWNED_FD directory = mb_checked(openat(monitor->proc, name, O_PATH | O_CLOEXEC));
    MB_TRY(directory);
    MB_TRY(mb_dir_list(directory, note_inherited_fd,
                       &(struct fd_scan){(struct child_domain *)domain, directory}));
    domain->first = task->process;
    task->next_domain = mb_domain_hold(domain);
    task->filter_pending = true;
    return 0;
}
