#include "core/limits/sampler.h"

#include "base/clock.h"
#include "base/fd.h"
#include "core/limits/gauges.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* Looking takes a tenth of one core at most, but a slow look never puts the next far off. */
enum { LOOK_NS = 5000000, LOOK_SHARE = 10, LOOK_NS_MAX = 200000000, STACK_BYTES = 4 << 20 };

struct member {
    pid_t tid, process;
    uint64_t memory; /* names its address space */
};

struct mb_meter {
    const struct mb_limits *limits;
    struct mb_usage *usage;
    struct mb_space space;
    uint64_t space_at_start;
    int64_t start;
    int proc;

    /* A member is reaped only under the lock, so its id is good for whoever holds that. */
    pthread_mutex_t lock;
    struct mb_arena arena;
    MB_LIST(struct member) members;
    MB_LIST(pid_t) ended; /* processes whose parents may not have waited for them */
    uint64_t memories, ended_cpu_ns;
};

/* All go together, under the lock, so that none lives to report another's death. */
static void end_if_breached(const struct mb_meter *meter)
{
    if (meter->usage->breach != 0)
        MB_EACH(member, &meter->members)
            (void)kill(member->tid, SIGKILL);
}

static void check(struct mb_meter *meter, enum mb_limit_kind kind, uint64_t amount)
{
    if (mb_exceeds(meter->limits, kind, amount))
        mb_note_breach(meter->usage, kind);
}

static struct member *find(const struct mb_meter *meter, pid_t tid)
{
    MB_EACH(member, &meter->members)
        if (member->tid == tid)
            return member;
    return NULL;
}

static int by_memory(const void *a, const void *b)
{
    uint64_t first = ((const struct member *)a)->memory,
             second = ((const struct member *)b)->memory;
    return (first > second) - (first < second);
}

/* `members` are sorted by their memory. A mapped file shows twice, so `in_files` is not added. */
static uint64_t add_memory(int proc, const struct member *members, size_t count, uint64_t in_files,
                           bool exactly)
{
    struct mb_memory sum = {0}, one;
    uint64_t counted = 0;
    for (const struct member *member = members; member < members + count; member++) {
        if (member->memory == counted || !mb_memory_at_most(proc, member->tid, &one))
            continue;
        counted = member->memory;
        if (exactly)
            one = mb_memory_share(proc, member->tid);
        sum.own += one.own;
        sum.shared += one.shared;
    }
    return sum.own + (sum.shared > in_files ? sum.shared : in_files);
}

/* Without a limit of its own, scratch space is memory, as it may really be. */
static void look_at_storage(struct mb_meter *meter, struct member *members, size_t count)
{
    MB_SCOPED_ARENA(arena);
    struct mb_nameless nameless = {&arena, meter->space.path};
    for (size_t i = 0; i < count; i++)
        mb_find_nameless(meter->proc, members[i].tid, &nameless);
    uint64_t scratch = mb_space_used(meter->space);
    if (scratch == UINT64_MAX) {
        check(meter, MB_LIMIT_DISK, scratch);
        check(meter, MB_LIMIT_MEMORY, scratch);
        scratch = 0;
    }
    scratch -= scratch > meter->space_at_start ? meter->space_at_start : scratch;
    scratch += mb_bytes_of(nameless.in_scratch.items, nameless.in_scratch.count);
    check(meter, MB_LIMIT_DISK, scratch);

    uint64_t in_files = mb_bytes_of(nameless.in_memory.items, nameless.in_memory.count) +
                        (mb_has_limit(meter->limits, MB_LIMIT_DISK) ? 0 : scratch);
    if (count > 0)
        qsort(members, count, sizeof *members, by_memory);
    uint64_t bytes = add_memory(meter->proc, members, count, in_files, false);
    if (bytes > meter->usage->peak_bytes && count > 0 &&
        members[0].memory != members[count - 1].memory)
        bytes = add_memory(meter->proc, members, count, in_files, true);
    check(meter, MB_LIMIT_MEMORY, bytes);
    if (bytes > meter->usage->peak_bytes)
        meter->usage->peak_bytes = bytes;
}

static void look(struct mb_meter *meter)
{
    MB_SCOPED_ARENA(arena);
    pthread_mutex_lock(&meter->lock);
    size_t count = meter->members.count;
    struct member *members = mb_alloc(&arena, count + 1, sizeof *members);
    memcpy(members, meter->members.items, count * sizeof *members);
    uint64_t cpu = meter->ended_cpu_ns;
    for (size_t i = 0; i < count; i++)
        cpu += members[i].tid == members[i].process ? mb_cpu_of(members[i].tid) : 0;
    pthread_mutex_unlock(&meter->lock);

    check(meter, MB_LIMIT_CPU, cpu);
    check(meter, MB_LIMIT_TIME, (uint64_t)(mb_now() - meter->start));
    if (meter->usage->breach == 0)
        look_at_storage(meter, members, count);
}

/* It is never joined: it ends with the process. */
static void *watch(void *context)
{
    struct mb_meter *meter = context;
    for (int64_t pause = LOOK_NS;;) {
        (void)nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
        int64_t before = mb_thread_time();
        look(meter);
        pause = (mb_thread_time() - before) * LOOK_SHARE;
        pause = pause < LOOK_NS ? LOOK_NS : pause > LOOK_NS_MAX ? LOOK_NS_MAX : pause;
        pthread_mutex_lock(&meter->lock);
        end_if_breached(meter);
        pthread_mutex_unlock(&meter->lock);
    }
    return NULL;
}

int mb_meter_start(struct mb_meter **meter, const struct mb_limits *limits, struct mb_usage *usage,
                   struct mb_space space, pid_t program)
{
    struct mb_meter *own = *meter = mb_heap(1, sizeof *own);
    *own = (struct mb_meter){limits,
                             usage,
                             space,
                             mb_space_used(space),
                             mb_now(),
                             .memories = 1,
                             .lock = PTHREAD_MUTEX_INITIALIZER};
    MB_PUSH(&own->arena, &own->members, (struct member){program, program, 1});
    MB_TRY(own->proc = mb_checked(open("/proc", O_PATH | O_CLOEXEC)));
    pthread_t thread;
    pthread_attr_t attributes;
    MB_TRY(-pthread_attr_init(&attributes));
    (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int cause = pthread_create(&thread, &attributes, watch, own);
    pthread_attr_destroy(&attributes);
    return -cause;
}

/* The lock is kept, so that the thread looks no more. */
void mb_meter_stop(struct mb_meter *meter)
{
    if (meter == NULL)
        return;
    pthread_mutex_lock(&meter->lock);
    meter->usage->wall_ns = (uint64_t)(mb_now() - meter->start);
    meter->usage->cpu_ns = meter->ended_cpu_ns;
    if (mb_has_limit(meter->limits, MB_LIMIT_DISK))
        look_at_storage(meter, NULL, 0);
    /* A run may be too short to be looked at. */
    struct rusage children;
    if (getrusage(RUSAGE_CHILDREN, &children) == 0 &&
        (uint64_t)children.ru_maxrss << 10 > meter->usage->peak_bytes)
        meter->usage->peak_bytes = (uint64_t)children.ru_maxrss << 10;
}

/* A process that has ended keeps its id until its parent waits for it. */
static size_t count_tasks(struct mb_meter *meter)
{
    if (!mb_exceeds(meter->limits, MB_LIMIT_PROCESSES, meter->members.count + meter->ended.count))
        return meter->members.count + meter->ended.count;
    size_t kept = 0;
    MB_EACH(process, &meter->ended)
        if (find(meter, *process) == NULL && kill(*process, 0) == 0)
            meter->ended.items[kept++] = *process;
    meter->ended.count = kept;
    return meter->members.count + kept;
}

void mb_meter_born(struct mb_meter *meter, pid_t parent, pid_t tid, uint64_t flags)
{
    if (meter == NULL)
        return;
    pthread_mutex_lock(&meter->lock);
    const struct member *elder = find(meter, parent);
    struct member member = {tid, elder != NULL && flags & CLONE_THREAD ? elder->process : tid,
                            elder != NULL && flags & CLONE_VM ? elder->memory : ++meter->memories};
    MB_PUSH(&meter->arena, &meter->members, member);
    check(meter, MB_LIMIT_PROCESSES, count_tasks(meter));
    end_if_breached(meter);
    pthread_mutex_unlock(&meter->lock);
}

static void remove_member(struct mb_meter *meter, struct member *member)
{
    if (member != NULL)
        *member = meter->members.items[--meter->members.count];
}

void mb_meter_exec(struct mb_meter *meter, pid_t process, pid_t former)
{
    if (meter == NULL)
        return;
    pthread_mutex_lock(&meter->lock);
    if (former != process)
        remove_member(meter, find(meter, former));
    struct member *member = find(meter, process);
    if (member != NULL)
        member->memory = ++meter->memories;
    pthread_mutex_unlock(&meter->lock);
}

bool mb_meter_admits_size(struct mb_meter *meter, uint64_t size)
{
    if (meter == NULL || !mb_exceeds(meter->limits, MB_LIMIT_FILESIZE, size))
        return true;
    pthread_mutex_lock(&meter->lock);
    mb_note_breach(meter->usage, MB_LIMIT_FILESIZE);
    end_if_breached(meter);
    pthread_mutex_unlock(&meter->lock);
    return false;
}

void mb_meter_signal(struct mb_meter *meter, int signal)
{
    if (signal == SIGXFSZ)
        (void)mb_meter_admits_size(meter, UINT64_MAX);
}

pid_t mb_meter_wait(struct mb_meter *meter, int *status, int options)
{
    if (meter == NULL)
        return waitpid(-1, status, __WALL | options);
    for (;;) {
        siginfo_t next = {0};
        if (waitid(P_ALL, 0, &next, WEXITED | WNOWAIT | __WALL | options) < 0)
            return -1;
        if (next.si_pid == 0)
            return 0;
        pthread_mutex_lock(&meter->lock);
        struct member *member = find(meter, next.si_pid);
        bool is_process = member != NULL && member->process == member->tid;
        /* A task that has stopped may be killed before the next call. */
        uint64_t cpu = is_process ? mb_cpu_of(member->tid) : 0;
        pid_t tid = waitpid(next.si_pid, status, __WALL | WNOHANG);
        if (tid > 0 && !WIFSTOPPED(*status)) {
            meter->ended_cpu_ns += cpu;
            remove_member(meter, member);
            if (is_process && mb_has_limit(meter->limits, MB_LIMIT_PROCESSES))
                MB_PUSH(&meter->arena, &meter->ended, tid);
        }
        pthread_mutex_unlock(&meter->lock);
        if (tid > 0)
            return tid;
    }
}
