/* execve(2). The monitor cannot exec for a task, so it checks twice: here, to give an honest
 * program the right errno, and in exec_verify.c, once the kernel has loaded an image. */
#include "core/monitor/audit.h"
#include "core/monitor/domains.h"
#include "core/monitor/ops/debug.h"
#include "core/monitor/ops/exec_module.h"
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/args.h"
#include "core/monitor/path/permit.h"

#include "base/text.h"
#include "core/monitor/losses/shadow.h"
#include "core/vfs/image.h"

#include <fcntl.h>

static bool is_launch(const struct mb_syscall_req *req, const struct mb_lookup *lookup)
{
    const struct mb_domain *domain = req->task->domain;
    const struct mb_launch *launch = &domain->grant->launch;
    return req->task->process == domain->first && domain->launched < launch->count &&
           mb_same_file(&lookup->vnode.status, &launch->files[domain->launched]);
}

/* The program that a box was made for needs no exec rule in that box, but does in the outer one. */
static bool may_launch(const struct mb_vfs *vfs, const struct mb_lookup *lookup)
{
    const struct mb_vnode *vnode = &lookup->vnode;
    unsigned parent_rights = MB_ALL_RIGHTS;
    if (vfs->outer != NULL)
        parent_rights = lookup->nameless
                            ? 0
                            : mb_vfs_decide(vfs->outer, vnode->private_dir, vnode->path).rights;
    return mb_may_launch(&vnode->verdict, parent_rights, vfs->own_exec);
}

/* A file from memfd_create(2) runs where one in the private /tmp would. It has no label, so it can
 * get no child box. */
static bool may_run_memory_file(const struct mb_domain *domain, const struct mb_lookup *lookup)
{
    const struct mb_policy *policy = domain->vfs->policy;
    return lookup->nameless && lookup->inherited == 0 && lookup->vnode.verdict.rights & MB_WRITE &&
           mb_starts_with(lookup->vnode.path, "/memfd:") && policy->scratch_exec &&
           !(mb_decide(policy, "/tmp").denied & MB_EXEC) && domain->outer == NULL &&
           domain->selected->box.childbox == NULL;
}

static int permit_exec(const struct mb_syscall_req *req, const struct mb_lookup *lookup,
                       bool launching)
{
    if (!S_ISREG(lookup->vnode.status.st_mode))
        return S_ISLNK(lookup->vnode.status.st_mode) ? -ELOOP : -EACCES;
    if ((launching && may_launch(req->task->domain->vfs, lookup)) ||
        may_run_memory_file(req->task->domain, lookup))
        return 0;
    return mb_permit(req, lookup, MB_EXEC);
}

bool mb_kernel_resolves_same(const struct mb_syscall_req *req, int directory, const char *path,
                             const struct mb_lookup *lookup)
{
    if (mb_syscall_view(req) != NULL || lookup->by_link || path[0] == '\0')
        return true;
    char whole[PATH_MAX + sizeof(struct mb_task_link)];
    snprintf(whole, sizeof whole, "%s/%s",
             path[0] == '/' ? "" : mb_task_link(req->task, directory).path, path);
    struct stat status;
    return fstatat(req->monitor->proc, whole, &status, 0) == 0 &&
           mb_same_file(&status, &lookup->vnode.status);
}

/* Native code is not counted, and could write to the counter page. So under a limit on
 * instructions it runs only from where the box cannot have put it, or a link to it. */
static bool evades_count(const struct mb_syscall_req *req, const struct mb_lookup *file)
{
    return mb_has_limit(req->monitor->settings->limits, MB_LIMIT_INSTRUCTIONS) &&
           (file->nameless || file->by_writable_link || file->vnode.verdict.rights & MB_WRITE);
}

/* Follows `file` through its #! lines to the image that is to run. */
static int judge_interpreters(const struct mb_syscall_req *req, const struct mb_lookup *file,
                              struct mb_exec *exec, bool *fails_leak_check, bool *is_module)
{
    MB_SCOPED_LOOKUP(next);
    for (int depth = 0; depth <= MB_SCRIPT_DEPTH_MAX; depth++, file = &next) {
        struct mb_image image;
        MB_TRY(permit_exec(req, file, exec->launching));
        /* A process whose file its user cannot read is not dumpable, and the monitor could not read
         * its memory. So a failure to read the file fails the exec. */
        MB_TRY(mb_image_read(file->vnode.fd, &image));
        exec->image = file->vnode.status;
        *is_module = depth == 0 && image.is_module;
        if (!*is_module && !exec->launching && evades_count(req, file))
            return mb_audit_name(req, MB_ACT_CHILD, file->vnode.path,
                                 "its instructions cannot be counted", -EACCES);
        if (image.kind == MB_IMAGE_FOREIGN)
            return -ENOEXEC;
        *fails_leak_check = image.kind == MB_IMAGE_NATIVE &&
                            mb_debug_would_fail_leak_check(req->monitor, &file->vnode);
        if (image.interpreter[0] == '\0')
            return 0;
        MB_TRY(mb_args_resolve_path(req, AT_FDCWD, image.interpreter, MB_FOLLOW, &next));
        /* The kernel would look for a private interpreter among the real files. */
        if (!mb_kernel_resolves_same(req, AT_FDCWD, image.interpreter, &next))
            return -ENOENT;
        if (image.kind != MB_IMAGE_SCRIPT)
            return mb_permit(req, &next, MB_READ);
    }
    return -ELOOP;
}

/* The kernel would not find a private or redirected file under the program's name for it. So this
 * writes the real path below the task's stack, and returns its address or -errno. */
static long place_real_path(struct mb_syscall_req *req, const struct mb_lookup *lookup)
{
    char real[PATH_MAX];
    if (!mb_vnode_real_path(req->task->domain->vfs, &lookup->vnode, real))
        return -ENAMETOOLONG;
    MB_TRY(mb_inject_seize(req));
    uint64_t address = MB_REG_SP(&req->regs) - MB_RED_ZONE - strlen(real) - 1;
    MB_TRY(mb_task_write(req, address, real, strlen(real) + 1));
    return (long)address;
}

static long exec_instead(struct mb_syscall_req *req, const struct mb_injected *call)
{
    MB_TRY(mb_inject_start(req, call));
    req->task->exec->rewritten = true;
    req->task->exec->regs = req->regs;
    return MB_RESUMED;
}

static long exec_module(struct mb_syscall_req *req, const struct mb_lookup *module)
{
    struct mb_injected call;
    MB_TRY(mb_exec_module_prepare(req, module, &call));
    return exec_instead(req, &call);
}

/* Lets the call go on, with a new address for its path and its environment where that is not 0. */
static long exec_with(struct mb_syscall_req *req, long path, long envp)
{
    if (path < 0 || envp < 0)
        return path < 0 ? path : envp;
    if (path == 0 && envp == 0)
        return MB_LET_PASS;
    struct mb_injected call = {req->regs.nr};
    memcpy(call.args, req->args, sizeof call.args);
    if (path != 0)
        call.args[mb_syscall_arg_index(req, ARG_PATH)] = (uint64_t)path;
    if (envp != 0)
        call.args[mb_syscall_arg_index(req, ARG_ENVP)] = (uint64_t)envp;
    return exec_instead(req, &call);
}

/* execve(2) in an untraced thread would end a traced leader with no report to the monitor. */
static bool has_traced_leader(const struct mb_syscall_req *req)
{
    return req->task->untraced && mb_task_find(req->monitor, req->task->process) != NULL;
}

long mb_op_exec(struct mb_syscall_req *req)
{
    if (has_traced_leader(req))
        return -EAGAIN;
    char path[PATH_MAX];
    int flags = mb_syscall_flags(req),
        directory = (int)mb_syscall_arg_or(req, ARG_DIRFD, (uint64_t)AT_FDCWD);
    unsigned how =
        (flags & AT_SYMLINK_NOFOLLOW ? 0 : MB_FOLLOW) | (flags & AT_EMPTY_PATH ? MB_EMPTY_OK : 0);
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_task_read_text(req, mb_syscall_arg(req, ARG_PATH), path, sizeof path));
    MB_TRY(mb_args_resolve_path(req, directory, path, how, &lookup));
    struct mb_exec exec = {.launching = is_launch(req, &lookup)};
    bool fails_leak_check = false, is_module = false;
    MB_TRY(judge_interpreters(req, &lookup, &exec, &fails_leak_check, &is_module));

    if (!exec.launching) {
        MB_TRY(mb_shadow_refuse(req, path, &lookup));
        MB_TRY(mb_domain_choose(req, path, &lookup, &exec.domain));
    }
    mb_task_drop_exec(req->task);
    req->task->exec = mb_heap_alloc(1, sizeof exec);
    *req->task->exec = exec;
    if (is_module)
        return exec_module(req, &lookup);
    bool found = mb_kernel_resolves_same(req, directory, path, &lookup);
    long envp =
        fails_leak_check ? mb_debug_turn_off_leak_check(req, mb_syscall_arg(req, ARG_ENVP)) : 0;
    return exec_with(req, found ? 0 : place_real_path(req, &lookup), envp);
}
