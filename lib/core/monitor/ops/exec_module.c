/* The task runs mapbox-wasi in the module's place, much as binfmt_misc would have it. That stays in
 * the task's box, so all that the task gains is a copy of mapbox-wasi and the counter page. */
#include "core/monitor/ops/exec_module.h"

#include "base/bytes.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>

enum { ARGUMENTS_MAX = 1 << 20 };
enum { HOST, MODULE, PAGE, GIVEN_COUNT };
_Static_assert(sizeof((struct mb_exec *)NULL)->given == GIVEN_COUNT * sizeof(int), "one for each");

/* Neither a view nor Landlock hinders running a file in memory, so no box needs a rule for
 * mapbox's own files. It is sealed, since every task gets the same one. */
static int host_in_memory(int host)
{
    static int kept = -1;
    if (kept >= 0 || host < 0)
        return kept >= 0 ? kept : host;
    MB_OWNED_FD copy = mb_checked(memfd_create("mapbox-wasi", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    MB_TRY(copy);
    off_t offset = 0;
    for (int sent = 1; sent > 0;)
        MB_TRY(sent = mb_checked(sendfile(copy, host, &offset, INT_MAX / 2)));
    MB_TRY(mb_checked(fcntl(copy, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW)));
    return kept = mb_fd_give(&copy);
}

/* Adds the pointers of the task's argv, and a NULL. */
static int add_own_arguments(const struct mb_syscall_req *req, struct mb_bytes *pointers)
{
    uint64_t slot = mb_syscall_arg(req, ARG_ARGV), pointer = 0;
    for (size_t count = 0; count < ARGUMENTS_MAX; count++, slot += sizeof pointer) {
        if (slot != 0)
            MB_TRY(mb_task_read(req, slot, &pointer, sizeof pointer));
        mb_bytes_add(pointers, &pointer, sizeof pointer);
        if (pointer == 0)
            return 0;
    }
    return -E2BIG;
}

/* Writes an argv in new memory of the task: `words`, and then its own. Returns the address, at
 * which lie an empty string and, one pointer later, the array. */
static long place_arguments(struct mb_syscall_req *req, const mb_strings *words)
{
    MB_SCOPED_BYTES(block);
    (void)mb_bytes_add_zeros(&block, (1 + words->count) * sizeof(uint64_t));
    MB_TRY(add_own_arguments(req, &block));
    size_t text = block.size;
    MB_EACH(word, words)
        mb_bytes_add(&block, *word, strlen(*word) + 1);
    long address = mb_inject(req, MB_CALL(mmap, 0, block.size, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS, UINT64_MAX));
    if (address < 0)
        return address;
    for (size_t i = 0; i < words->count; text += strlen(words->items[i++]) + 1)
        memcpy(block.data + (1 + i) * sizeof(uint64_t), &(uint64_t){(uint64_t)address + text},
               sizeof(uint64_t));
    MB_TRY(mb_task_write(req, (uint64_t)address, block.data, block.size));
    return address;
}

/* Gives the task `own`, of which only the last may be -1. Returns as place_arguments does. */
static long hand_over(struct mb_syscall_req *req, const int *own)
{
    struct mb_exec *exec = req->task->exec;
    MB_SCOPED_ARENA(arena);
    mb_strings words = {0};
    MB_PUSH(&arena, &words, "mapbox-wasi");
    for (int i = HOST; i < GIVEN_COUNT; i++) {
        int number = -1;
        if (own[i] >= 0) {
            MB_TRY(number = mb_task_give_fd(req, own[i], i == HOST));
            exec->given[exec->given_count++] = number;
        }
        if (i != HOST)
            MB_PUSH(&arena, &words, mb_arena_format(&arena, "%d", number));
    }
    MB_EACH(word, &req->monitor->settings->modules->words)
        MB_PUSH(&arena, &words, *word);
    return place_arguments(req, &words);
}

void mb_exec_module_undo(struct mb_syscall_req *req)
{
    struct mb_exec *exec = req->task->exec;
    while (exec->given_count > 0)
        (void)mb_inject(req, MB_CALL(close, (uint64_t)exec->given[--exec->given_count]));
}

int mb_exec_module_prepare(struct mb_syscall_req *req, const struct mb_lookup *module,
                           struct mb_injected *call)
{
    struct mb_exec *exec = req->task->exec;
    const struct mb_module_host *modules = req->monitor->settings->modules;
    if (modules->words.count == 0)
        return -ENOEXEC;
    /* As for a script, whose interpreter must read it. */
    MB_TRY(mb_permit(req, module, MB_READ));
    if (modules->must_be_executable)
        MB_TRY(mb_checked(access(mb_fd_name(module->vnode.fd).path, X_OK)));
    int host = host_in_memory(modules->program);
    MB_TRY(host);
    MB_TRY(mb_checked(fstat(host, &exec->image)));
    MB_OWNED_FD file = mb_fd_reopen(module->vnode.fd, O_RDONLY);
    MB_TRY(file);
    long address =
        hand_over(req, (const int[]){host, file, modules->page != NULL ? modules->page_fd : -1});
    if (address < 0) {
        mb_exec_module_undo(req);
        return (int)address;
    }
    *call = *MB_CALL(execveat, (uint64_t)exec->given[HOST], (uint64_t)address,
                     (uint64_t)address + sizeof(uint64_t), mb_syscall_arg(req, ARG_ENVP),
                     AT_EMPTY_PATH);
    return 0;
}
