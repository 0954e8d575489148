/* Starting programs. The monitor cannot exec for a task, so it judges twice: at the call, to give
 * an honest program its answer, and again once the kernel has loaded something, before that runs.
 */
#include "core/monitor/domains.h"

#include "base/text.h"
#include "core/monitor/losses/shadow.h"
#include "core/vfs/image.h"

#include <fcntl.h>
#include <stdlib.h>

static bool is_launch(const struct mb_stop *stop, const struct mb_found *found)
{
    const struct mb_cell *cell = stop->task->cell;
    const struct mb_launch *launch = &cell->grant->launch;
    return stop->task->process == cell->first && cell->launched < launch->count &&
           mb_same_file(&found->spot.status, &launch->files[cell->launched]);
}

/* What a launch excuses is the box's own rules, never those of the box above it. */
static bool within_ceiling(const struct mb_ground *ground, const struct mb_found *found)
{
    return ground->outer == NULL ||
           (!found->nameless &&
            mb_ground_decide(ground->outer, found->spot.layer, found->spot.path).rights &
                (ground->own_exec ? MB_READ : MB_EXEC));
}

static int permit_running(const struct mb_stop *stop, const struct mb_found *found, bool launching)
{
    if (!S_ISREG(found->spot.status.st_mode))
        return S_ISLNK(found->spot.status.st_mode) ? -ELOOP : -EACCES;
    if (launching && !(found->spot.verdict.denied & MB_EXEC) &&
        within_ceiling(stop->task->cell->ground, found))
        return 0;
    return mb_permit(stop, found, MB_EXEC);
}

static bool kernel_finds(const struct mb_stop *stop, int directory, const char *path,
                         const struct mb_found *found)
{
    if (mb_view_of(stop) != NULL || found->by_link || path[0] == '\0')
        return true;
    char whole[PATH_MAX + sizeof(struct mb_task_link)];
    snprintf(whole, sizeof whole, "%s/%s",
             path[0] == '/' ? "" : mb_task_link(stop->task, directory).path, path);
    struct stat status;
    return fstatat(stop->monitor->proc, whole, &status, 0) == 0 &&
           mb_same_file(&status, &found->spot.status);
}

/* Follows `file` through its #! lines to the image that is to run. */
static int judge_chain(const struct mb_stop *stop, const struct mb_found *file,
                       struct mb_exec *exec)
{
    MB_SCOPED_FOUND(next);
    for (int depth = 0; depth <= MB_SCRIPT_DEPTH_MAX; depth++, file = &next) {
        struct mb_image image;
        MB_TRY(permit_running(stop, file, exec->launching));
        /* The kernel would hide a process from the monitor if the user cannot read its file. */
        MB_TRY(mb_image_read(file->spot.fd, &image));
        exec->image = file->spot.status;
        if (image.kind == MB_IMAGE_FOREIGN)
            return -ENOEXEC;
        if (image.interpreter[0] == '\0')
            return 0;
        MB_TRY(mb_resolve_given(stop, AT_FDCWD, image.interpreter, MB_FOLLOW, &next));
        /* The kernel would look for a private interpreter among the real files. */
        if (!kernel_finds(stop, AT_FDCWD, image.interpreter, &next))
            return -ENOENT;
        if (image.kind != MB_IMAGE_SCRIPT)
            return mb_permit(stop, &next, MB_READ);
    }
    return -ELOOP;
}

/* A private file, or one that stands in for another, goes by its real path. */
static long run_real_path(struct mb_stop *stop, const struct mb_found *found)
{
    char real[PATH_MAX];
    if (!mb_spot_real_path(stop->task->cell->ground, &found->spot, real))
        return -ENAMETOOLONG;
    uint64_t address = MB_REG_SP(&stop->regs) - MB_RED_ZONE - strlen(real) - 1;
    MB_TRY(mb_poke(stop, address, real, strlen(real) + 1));
    struct mb_regs regs = stop->regs;
    *mb_reg_arg(&regs, mb_has_arg(stop, 'd') ? 1 : 0) = address;
    if (!mb_regs_set(stop->task->tid, &regs))
        return -ESRCH;
    stop->task->exec->rewritten = true;
    stop->task->exec->regs = stop->regs;
    mb_resume(stop->monitor, stop->task, PTRACE_SYSCALL, 0);
    return MB_RESUMED;
}

long mb_do_exec(struct mb_stop *stop)
{
    char path[PATH_MAX];
    int flags = mb_flags(stop), directory = (int)mb_arg_or(stop, 'd', (uint64_t)AT_FDCWD);
    unsigned how =
        (flags & AT_SYMLINK_NOFOLLOW ? 0 : MB_FOLLOW) | (flags & AT_EMPTY_PATH ? MB_EMPTY_OK : 0);
    MB_SCOPED_FOUND(found);
    MB_TRY(mb_peek_text(stop, mb_arg(stop, 'p'), path, sizeof path));
    MB_TRY(mb_resolve_given(stop, directory, path, how, &found));
    struct mb_exec exec = {.launching = is_launch(stop, &found)};
    MB_TRY(judge_chain(stop, &found, &exec));

    if (!exec.launching) {
        MB_TRY(mb_refuse_shadowed(stop, path, &found));
        MB_TRY(mb_cell_choose(stop, path, &found, &exec.cell));
    }
    mb_task_drop_exec(stop->task);
    stop->task->exec = mb_heap(1, sizeof exec);
    *stop->task->exec = exec;
    return kernel_finds(stop, directory, path, &found) ? MB_LET_PASS : run_real_path(stop, &found);
}

void mb_exec_failed(struct mb_monitor *monitor, struct mb_task *task)
{
    struct mb_regs regs;
    if (task->exec != NULL && task->exec->rewritten && mb_regs_get(task->tid, &regs)) {
        MB_REG_RESULT(&task->exec->regs) = MB_REG_RESULT(&regs);
        (void)mb_regs_set(task->tid, &task->exec->regs);
        task->exec->rewritten = false;
    }
    mb_resume(monitor, task, PTRACE_CONT, 0);
}

/* The kernel opens a program's loader by itself. Only a view of its own box limits which. */
static bool maps_only_readable(const struct mb_stop *stop, const struct stat *image)
{
    char name[32], text[4 * PATH_MAX];
    snprintf(name, sizeof name, "%d/maps", stop->task->tid);
    MB_OWNED_FD fd = mb_checked(openat(stop->monitor->proc, name, O_RDONLY | O_CLOEXEC));
    size_t size = 0;
    for (ssize_t got = 1; got > 0; size += (size_t)got)
        if ((got = read(fd, text + size, sizeof text - 1 - size)) < 0)
            return false;
    if (size == sizeof text - 1)
        return false;
    text[size] = '\0';

    const char *last = "";
    for (char *rest = text, *line; (line = strsep(&rest, "\n")) != NULL;) {
        const char *path = strchr(line, '/');
        if (path == NULL || mb_equal(path, last))
            continue;
        last = path;
        const char *inode = path;
        while (inode > line && inode[-1] == ' ')
            inode--;
        while (inode > line && inode[-1] != ' ')
            inode--;
        MB_SCOPED_FOUND(found);
        if (strtoull(inode, NULL, 10) != image->st_ino &&
            (mb_resolve(stop, AT_FDCWD, path, 0, &found) < 0 ||
             !(found.spot.verdict.rights & (MB_READ | MB_EXEC))))
            return false;
    }
    return true;
}

static bool may_run_on(const struct mb_stop *stop)
{
    char name[32];
    struct stat image;
    snprintf(name, sizeof name, "%d/exe", stop->task->tid);
    MB_OWNED_FD fd = mb_checked(openat(stop->monitor->proc, name, O_PATH | O_CLOEXEC));
    if (fd < 0 || fstat(fd, &image) < 0)
        return false;
    const struct mb_exec *exec = stop->task->exec;
    if (exec == NULL || !mb_same_file(&exec->image, &image)) {
        /* A child's box was chosen for the file that was named. */
        MB_SCOPED_FOUND(found);
        if (stop->task->cell->choice->box.childbox != NULL ||
            mb_identify(stop, mb_fd_give(&fd), &found) < 0 || mb_permit(stop, &found, MB_EXEC) < 0)
            return false;
    }
    return (stop->monitor->charge->view != NULL && stop->task->cell->outer == NULL &&
            stop->monitor->contexts == NULL) ||
           maps_only_readable(stop, &image);
}

void mb_exec_done(struct mb_monitor *monitor, struct mb_task *task)
{
    bool allowed = may_run_on(&(struct mb_stop){.monitor = monitor, .task = task});
    const struct mb_exec *exec = task->exec;
    struct mb_cell *cell = task->cell;
    if (task->process == cell->first)
        cell->launched = exec != NULL && exec->launching ? cell->launched + 1 : INT_MAX;
    if (allowed && exec != NULL && exec->cell != NULL)
        allowed = mb_cell_enter(monitor, task, exec->cell) == 0;
    mb_task_drop_exec(task);
    if (allowed)
        mb_resume(monitor, task, PTRACE_CONT, 0);
    else
        (void)kill(task->tid, SIGKILL);
}
