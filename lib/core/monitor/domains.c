/* Child boxes: choosing one when a process execs, and moving the process into it.
 *
 * A child's walls are its parent's, so every file call that it makes stops, and is judged by its
 * own policy and by each one above it. The parent goes on at full speed. */
#include "core/monitor/domains.h"

#include "base/text.h"
#include "core/config/parse/limit.h"
#include "core/monitor/audit.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>

enum { DEPTH_MAX = 256, ARGUMENTS_MAX = 1 << 20, ARGUMENT_BYTES_MAX = 128 * 1024 };

struct child_cell {
    struct mb_cell cell;
    struct mb_arena arena;
    struct mb_command command;
    struct mb_choice choice;
    struct mb_grant grant;
    struct mb_ground ground;
};

struct mb_cell *mb_cell_hold(struct mb_cell *cell)
{
    cell->holders++;
    return cell;
}

/* Its parent must not trip over the hidden directories that it no longer needs. */
static void remove_empty_layers(const struct mb_ground *ground)
{
    for (const struct mb_node *node = ground->policy->root; node; node = mb_node_next(node)) {
        char path[PATH_MAX];
        if (!(node->marks & MB_SIBLINGS) || !mb_node_path(node, path))
            continue;
        MB_OWNED_FD directory = mb_pin_real(ground, path);
        (void)unlinkat(directory, ground->hidden, AT_REMOVEDIR);
    }
}

void mb_cell_release(struct mb_cell *cell)
{
    while (cell != NULL && --cell->holders == 0 && cell->outer != NULL) {
        struct child_cell *child = (struct child_cell *)cell;
        cell = cell->outer;
        if (child->cell.ground != NULL)
            remove_empty_layers(child->cell.ground);
        mb_fd_drop(&child->cell.channel.near);
        mb_fd_drop(&child->cell.channel.far);
        mb_arena_free(&child->arena);
        free(child);
    }
}

static bool is_unlabelled(const struct mb_choice *choice)
{
    return choice->box.childbox != NULL && choice->labelled.text == choice->box.childbox->text;
}

static bool keeps_box(const struct mb_stop *stop, const struct mb_found *program)
{
    const struct mb_cell *cell = stop->task->cell;
    const struct mb_box *box = &cell->choice->box;
    if (box->childbox == NULL)
        return true;
    /* A launcher script that execs the real program in place is no child. */
    if (stop->task->process == cell->first && !box->needs_labels && !is_unlabelled(cell->choice))
        return true;
    MB_EACH(keeper, &box->keepers) {
        char path[PATH_MAX];
        const char *base = keeper->path[0] == '/' ? "" : cell->choice->cwd;
        MB_SCOPED_FOUND(found);
        if (base != NULL && snprintf(path, sizeof path, "%s/%s", base, keeper->path) < PATH_MAX &&
            mb_resolve(stop, AT_FDCWD, path, MB_FOLLOW, &found) == 0 &&
            mb_same_file(&found.spot.status, &program->spot.status))
            return true;
    }
    return false;
}

static int read_command(const struct mb_stop *stop, const char *path,
                        const struct mb_found *program, struct child_cell *child)
{
    struct mb_arena *arena = &child->arena;
    char cwd[PATH_MAX];
    bool deleted;
    if (mb_directory_name(stop, AT_FDCWD, cwd, &deleted) == 0 && !deleted)
        child->command.cwd = mb_copy(arena, cwd);
    child->command.found = child->command.real = mb_copy(arena, program->spot.path);
    if (!program->by_link && (path[0] == '/' || (child->command.cwd && !mb_has_arg(stop, 'd'))))
        child->command.found =
            path[0] == '/' ? mb_copy(arena, path) : mb_path_join(arena, cwd, path);

    mb_strings words = {0};
    char *word = mb_heap(ARGUMENT_BYTES_MAX, 1);
    int result = 0;
    size_t total = 0;
    for (uint64_t slot = mb_arg(stop, 'a'), text; slot != 0; slot += sizeof text) {
        if ((result = mb_peek(stop, slot, &text, sizeof text)) < 0 || text == 0 ||
            (result = mb_peek_text(stop, text, word, ARGUMENT_BYTES_MAX)) < 0)
            break;
        if ((total += strlen(word) + sizeof text) > 8 * (size_t)ARGUMENTS_MAX) {
            result = -E2BIG;
            break;
        }
        MB_PUSH(arena, &words, mb_copy(arena, word));
    }
    free(word);
    if (words.count == 0)
        MB_PUSH(arena, &words, child->command.found);
    MB_PUSH(arena, &words, NULL);
    child->command.argv = words.items;
    return result == -ENAMETOOLONG ? -E2BIG : result;
}

static int furnish(const struct mb_stop *stop, struct child_cell *child)
{
    static struct mb_err err;
    const struct mb_charge *charge = stop->monitor->charge;
    struct mb_cell *cell = &child->cell;
    const struct mb_cell *outer = cell->outer;
    int result = mb_choose_child(&child->arena, charge->config, &child->command, outer->choice,
                                 &child->choice, &err);
    MB_EACH(line, &child->choice.box.limits)
        if (result == 0 && !mb_exceeds(charge->limits, line->kind, line->value + 1))
            result = mb_fail(&err, MB_NOWHERE, "its %s limit is lower than the whole run's",
                             mb_limit_name(line->kind));
    if (result == 0)
        result = mb_grant_child(&child->arena, charge->places, &child->command, &child->choice.box,
                                outer->grant, &child->grant, &err);
    if (result < 0)
        return mb_witness_name(stop, MB_ACT_CHILD, child->command.found, err.what, -EACCES);
    child->ground = *outer->ground;
    child->ground.policy = child->grant.policy;
    child->ground.outer = outer->ground;
    child->ground.own_exec = outer->choice->box.needs_labels;
    cell->choice = &child->choice;
    cell->grant = &child->grant;
    cell->ground = &child->ground;
    cell->stops = outer->stops | MB_STOP_FILES | MB_STOP_ACCEPT |
                  (mb_net_needs(&child->choice.box.network).datagrams ? MB_STOP_SEND : 0);
    cell->launched = 1;
    return 0;
}

int mb_cell_choose(const struct mb_stop *stop, const char *path, const struct mb_found *program,
                   struct mb_cell **next)
{
    struct mb_cell *outer = stop->task->cell;
    *next = NULL;
    if (keeps_box(stop, program))
        return 0;
    if (outer->depth == DEPTH_MAX || program->nameless)
        return -EACCES;
    struct child_cell *child = mb_heap(1, sizeof *child);
    child->cell = (struct mb_cell){.holders = 1,
                                   .outer = mb_cell_hold(outer),
                                   .depth = outer->depth + 1,
                                   .serial = ++stop->monitor->cells_made,
                                   .channel = {-1, -1, outer->channel.number}};
    int result = read_command(stop, path, program, child);
    if (result == 0)
        result = furnish(stop, child);
    /* One unlabelled program after another gets the same box again, so chains do not deepen. */
    if (result == 0 && !(is_unlabelled(&child->choice) && is_unlabelled(outer->choice)))
        *next = &child->cell;
    else
        mb_cell_release(&child->cell);
    return result;
}

struct inventory {
    struct child_cell *child;
    int directory;
};

static int note_descriptor(void *context, const struct dirent *entry)
{
    const struct inventory *inventory = context;
    struct stat link;
    struct mb_held held = {mb_decimal(entry->d_name, strlen(entry->d_name)), MB_STAT};
    if (fstatat(inventory->directory, entry->d_name, &link, AT_SYMLINK_NOFOLLOW) < 0 ||
        fstatat(inventory->directory, entry->d_name, &held.status, 0) < 0)
        return 0;
    held.rights |= (link.st_mode & S_IRUSR ? MB_READ : 0) | (link.st_mode & S_IWUSR ? MB_WRITE : 0);
    MB_PUSH(&inventory->child->arena, &inventory->child->grant.held, held);
    return 0;
}

int mb_cell_enter(struct mb_monitor *monitor, struct mb_task *task, struct mb_cell *cell)
{
    char name[32];
    snprintf(name, sizeof name, "%d/fd", task->tid);
    MB_OWNED_FD directory = mb_checked(openat(monitor->proc, name, O_PATH | O_CLOEXEC));
    MB_TRY(directory);
    MB_TRY(mb_list(directory, note_descriptor,
                   &(struct inventory){(struct child_cell *)cell, directory}));
    cell->first = task->process;
    task->next_cell = mb_cell_hold(cell);
    task->owes = true;
    return 0;
}

/* Each box has its own channel, or a child could take what is on its way to its parent. */
static int change_channel(struct mb_stop *stop, struct mb_channel *channel,
                          const mb_held_list *held)
{
    int ends[2];
    struct rlimit files;
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends)));
    channel->near = ends[0];
    channel->far = ends[1];
    MB_TRY(mb_checked(prlimit(stop->task->tid, RLIMIT_NOFILE, NULL, &files)));
    /* Under a hard limit that the program has lowered, it can only have a lower number. */
    if (files.rlim_max <= (rlim_t)channel->number) {
        channel->number = mb_unheld_number(held, (int)files.rlim_max - 1);
        if (channel->number <= STDERR_FILENO)
            return -EMFILE;
    }
    MB_TRY(mb_checked(prlimit(stop->task->tid, RLIMIT_NOFILE,
                              &(struct rlimit){files.rlim_max, files.rlim_max}, NULL)));
    int spare = mb_hand_over(stop, channel->far, true);
    MB_TRY(spare);
    MB_TRY(mb_inject(stop, MB_CALL(close, (uint64_t)stop->task->cell->channel.number)));
    if (spare != channel->number) {
        MB_TRY(mb_inject(stop, MB_CALL(dup3, (uint64_t)spare, (uint64_t)channel->number, 0)));
        MB_TRY(mb_inject(stop, MB_CALL(close, (uint64_t)spare)));
    }
    return mb_checked(prlimit(stop->task->tid, RLIMIT_NOFILE, &files, NULL));
}

static int pay(struct mb_stop *stop)
{
    struct mb_task *task = stop->task;
    struct mb_cell *cell = task->next_cell;
    bool renumbered = false;
    if (cell != NULL) {
        MB_TRY(change_channel(stop, &cell->channel, &cell->grant->held));
        if (cell->choice->box.sets_umask)
            MB_TRY(mb_inject(stop, MB_CALL(umask, cell->choice->box.umask)));
        renumbered = cell->channel.number != task->cell->channel.number;
        mb_cell_release(task->cell);
        task->cell = cell;
        task->next_cell = NULL;
    }
    if (task->stops != task->cell->stops || renumbered) {
        struct mb_filter *filter = mb_heap(1, sizeof *filter);
        mb_filter_make(filter, task->cell->stops, task->cell->channel.number);
        long result = mb_install_filter(stop, filter, 0);
        free(filter);
        MB_TRY(result);
        task->stops = task->cell->stops;
    }
    return 0;
}

void mb_cell_settle(struct mb_monitor *monitor, struct mb_task *task)
{
    struct mb_stop stop = {.monitor = monitor, .task = task};
    task->owes = false;
    if (!mb_regs_get(task->tid, &stop.regs) || pay(&stop) < 0)
        (void)kill(task->tid, SIGKILL);
    else
        mb_finish(&stop, stop.spent ? MB_AGAIN : MB_LET_PASS);
}

void mb_cell_tighten(struct mb_monitor *monitor, struct mb_cell *cell)
{
    cell->stops |= MB_STOP_FILES;
    for (struct mb_task *task = NULL; (task = mb_task_next(monitor, task)) != NULL;) {
        if (task->cell != cell)
            continue;
        task->owes = true;
        (void)ptrace(PTRACE_INTERRUPT, task->tid, NULL, NULL);
    }
}
