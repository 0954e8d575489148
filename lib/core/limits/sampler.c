#include "core/limits/sampler.h"

#include "base/clock.h"
#include "base/fd.h"
#include "core/limits/census.h"
#include "core/limits/descendants.h"
#include "core/limits/gauges.h"
#include "core/limits/spikes.h"
#include "protocol/contexts.h"
#include "protocol/wasm_module.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

/* A sample is taken every LOOK_NS, or less often so that sampling uses at most a tenth of one core;
 * but at least every LOOK_NS_MAX. */
enum { LOOK_NS = 5000000, LOOK_SHARE = 10, LOOK_NS_MAX = 200000000, STACK_BYTES = 4 << 20 };

struct mb_sampler {
    const struct mb_limits *limits;
    struct mb_resource_usage *usage;
    struct mb_space space;
    uint64_t space_at_start;
    int64_t start;
    int proc;
    const struct mb_counter_page *page;

    /* A pid can be reused once its task is reaped. Tasks are reaped only under this lock, so its
     * holder can safely kill(2) a member or read its /proc entry. */
    pthread_mutex_t lock;
    struct mb_arena arena;
    MB_LIST(struct mb_member) members;
    MB_LIST(pid_t) ended; /* processes whose parents may not have waited for them */
    mb_residents residents;
    _Atomic uint64_t sampled_peak; /* of the whole tree */
    uint64_t spike_peak;           /* of any one process */
    uint64_t memories, ended_cpu_ns, ended_tasks;
    pid_t program;
    atomic_bool scans; /* some tasks are untraced, and so not among the members */
    struct mb_census census;
    uint64_t (*_Atomic gauge_ipc)(void);

    const struct mb_context_usage *_Atomic contexts;
    int contexts_fd; /* -1 until the first context is made */
};

static const struct mb_context_usage no_contexts;
static const struct mb_counter_page no_page;

/* Kills every task under the lock, so that no parent lives to print that its child was killed. */
static void end_if_breached(const struct mb_sampler *sampler)
{
    if (sampler->usage->breach == 0)
        return;
    if (sampler->scans && getpid() == 1)
        mb_descendants_kill(sampler->proc);
    MB_EACH(member, &sampler->members)
        (void)kill(member->tid, SIGKILL);
}

static void check(struct mb_sampler *sampler, enum mb_limit_kind kind, uint64_t amount)
{
    if (mb_exceeds(sampler->limits, kind, amount))
        mb_note_breach(sampler->usage, kind);
}

static struct mb_member *find(const struct mb_sampler *sampler, pid_t tid)
{
    MB_EACH(member, &sampler->members)
        if (member->tid == tid)
            return member;
    return NULL;
}

static int by_memory(const void *a, const void *b)
{
    uint64_t first = ((const struct mb_member *)a)->memory,
             second = ((const struct mb_member *)b)->memory;
    return (first > second) - (first < second);
}

/* `members` are sorted by their memory. A mapped file shows twice, so `in_files` is not added. */
static uint64_t add_memory(int proc, const struct mb_member *members, size_t count,
                           uint64_t in_files, bool exactly)
{
    struct mb_memory sum = {0}, one;
    uint64_t counted = 0;
    for (const struct mb_member *member = members; member < members + count; member++) {
        if (member->memory == counted || !mb_gauge_memory_at_most(proc, member->tid, &one))
            continue;
        counted = member->memory;
        if (exactly)
            one = mb_gauge_memory_share(proc, member->tid);
        sum.own += one.own;
        sum.shared += one.shared;
    }
    return sum.own + (sum.shared > in_files ? sum.shared : in_files);
}

/* Scratch space may be a tmpfs, so it counts as memory unless there is a disk limit. */
static void look_at_storage(struct mb_sampler *sampler, struct mb_member *members, size_t count)
{
    MB_SCOPED_ARENA(arena);
    struct mb_unlinked_files nameless = {&arena, sampler->space.path};
    for (size_t i = 0; i < count; i++)
        mb_gauge_find_unlinked(sampler->proc, members[i].tid, &nameless);
    uint64_t scratch = mb_gauge_space_used(sampler->space);
    if (scratch == UINT64_MAX) {
        check(sampler, MB_LIMIT_DISK, scratch);
        check(sampler, MB_LIMIT_MEMORY, scratch);
        scratch = 0;
    }
    scratch -= scratch > sampler->space_at_start ? sampler->space_at_start : scratch;
    scratch += mb_gauge_bytes(nameless.in_scratch.items, nameless.in_scratch.count);
    check(sampler, MB_LIMIT_DISK, scratch + sampler->contexts->disk_bytes);

    uint64_t in_files = mb_gauge_bytes(nameless.in_memory.items, nameless.in_memory.count) +
                        (sampler->gauge_ipc != NULL ? sampler->gauge_ipc() : 0) +
                        (mb_has_limit(sampler->limits, MB_LIMIT_DISK) ? 0 : scratch);
    if (count > 0)
        qsort(members, count, sizeof *members, by_memory);
    uint64_t helpers = sampler->contexts->memory_bytes;
    uint64_t bytes = helpers + add_memory(sampler->proc, members, count, in_files, false);
    if (bytes > sampler->sampled_peak && count > 0 &&
        members[0].memory != members[count - 1].memory)
        bytes = helpers + add_memory(sampler->proc, members, count, in_files, true);
    check(sampler, MB_LIMIT_MEMORY, bytes);
    if (bytes > sampler->sampled_peak)
        sampler->sampled_peak = bytes;
}

/* Under the lock. */
static void look_for_spike(struct mb_sampler *sampler, struct mb_resident now)
{
    uint64_t bytes = mb_spikes_note(&sampler->arena, &sampler->residents, now);
    check(sampler, MB_LIMIT_MEMORY, bytes);
    if (bytes > sampler->spike_peak)
        sampler->spike_peak = bytes;
}

static void look_for_spikes(struct mb_sampler *sampler, const struct mb_member *members,
                            size_t count)
{
    for (const struct mb_member *member = members; member < members + count; member++) {
        if (member->tid != member->process)
            continue;
        pthread_mutex_lock(&sampler->lock);
        struct mb_resident now = mb_gauge_resident(sampler->proc, member->process);
        if (now.peak > 0)
            look_for_spike(sampler, now);
        pthread_mutex_unlock(&sampler->lock);
    }
}

/* `spent`, less the time that went on compiling modules. The page is written from inside the box,
 * so there is a bound on what it can excuse. */
static uint64_t less_compiling(uint64_t spent, uint64_t compiling)
{
    const uint64_t most = (uint64_t)MB_EXCUSED_SECONDS_MAX * MB_SECOND;
    uint64_t excused = compiling < most ? compiling : most;
    return spent > excused ? spent - excused : 0;
}

/* The times were taken before this reads the page, so they hold no compiling that it misses. */
static void check_times(struct mb_sampler *sampler, uint64_t cpu, uint64_t wall)
{
    const struct mb_counter_page *page = sampler->page;
    bool busy = page->compiling > 0;
    if (page->ends_run)
        mb_note_breach(sampler->usage, page->state == MB_COUNTER_OUT_OF_MEMORY
                                           ? MB_LIMIT_MEMORY
                                           : MB_LIMIT_INSTRUCTIONS);
    check(sampler, MB_LIMIT_CPU, less_compiling(cpu, busy ? UINT64_MAX : page->compile_cpu_ns));
    check(sampler, MB_LIMIT_TIME, less_compiling(wall, busy ? UINT64_MAX : page->compile_wall_ns));
}

static void look(struct mb_sampler *sampler)
{
    MB_SCOPED_ARENA(arena);
    pthread_mutex_lock(&sampler->lock);
    size_t count = sampler->members.count;
    struct mb_member *members = mb_arena_alloc(&arena, count + 1, sizeof *members);
    memcpy(members, sampler->members.items, count * sizeof *members);
    uint64_t cpu = sampler->ended_cpu_ns + sampler->contexts->cpu_ns;
    for (size_t i = 0; i < count; i++)
        cpu += members[i].tid == members[i].process ? mb_gauge_cpu(members[i].tid) : 0;
    uint64_t ended_tasks = sampler->ended_tasks;
    pthread_mutex_unlock(&sampler->lock);

    if (sampler->scans) {
        int64_t began = mb_now();
        members = mb_census_take(&sampler->census, &arena, sampler->proc, &count);
        if (mb_has_limit(sampler->limits, MB_LIMIT_CPU))
            mb_census_charge_unseen(&sampler->census, sampler->proc, began, count + ended_tasks);
        cpu = sampler->census.seen_cpu_ns > cpu ? sampler->census.seen_cpu_ns : cpu;
        cpu += sampler->census.unseen_cpu_ns;
        cpu = sampler->census.cpu_ns > cpu ? sampler->census.cpu_ns : cpu;
        check(sampler, MB_LIMIT_PROCESSES, count);
    }
    check_times(sampler, cpu, (uint64_t)(mb_now() - sampler->start));
    if (sampler->usage->breach != 0)
        return;
    look_for_spikes(sampler, members, count);
    look_at_storage(sampler, members, count);
}

/* It is never joined: it ends with the process. */
static void *watch(void *context)
{
    struct mb_sampler *sampler = context;
    for (int64_t pause = LOOK_NS;;) {
        (void)nanosleep(&(struct timespec){.tv_nsec = pause}, NULL);
        int64_t before = mb_thread_time();
        look(sampler);
        pause = (mb_thread_time() - before) * LOOK_SHARE;
        pause = pause < LOOK_NS ? LOOK_NS : pause > LOOK_NS_MAX ? LOOK_NS_MAX : pause;
        pthread_mutex_lock(&sampler->lock);
        end_if_breached(sampler);
        pthread_mutex_unlock(&sampler->lock);
    }
    return NULL;
}

int mb_sampler_start(struct mb_sampler **sampler, const struct mb_limits *limits,
                     struct mb_resource_usage *usage, struct mb_space space, pid_t program,
                     const struct mb_counter_page *page)
{
    struct mb_sampler *own = *sampler = mb_heap_alloc(1, sizeof *own);
    *own = (struct mb_sampler){limits,
                               usage,
                               space,
                               mb_gauge_space_used(space),
                               mb_now(),
                               .page = page != NULL ? page : &no_page,
                               .memories = 1,
                               .program = program,
                               .contexts = &no_contexts,
                               .contexts_fd = -1,
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    MB_PUSH(&own->arena, &own->members, (struct mb_member){program, program, 1});
    MB_TRY(own->proc = mb_checked(open("/proc", O_PATH | O_CLOEXEC)));
    pthread_t thread;
    pthread_attr_t attributes;
    MB_TRY(-pthread_attr_init(&attributes));
    (void)pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int cause = pthread_create(&thread, &attributes, watch, own);
    pthread_attr_destroy(&attributes);
    return -cause;
}

int mb_sampler_context_usage(struct mb_sampler *sampler)
{
    if (sampler->contexts_fd >= 0)
        return sampler->contexts_fd;
    struct mb_context_usage *usage;
    MB_OWNED_FD fd = mb_checked(memfd_create("contexts", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    MB_TRY(fd);
    MB_TRY(mb_checked(ftruncate(fd, sizeof *usage)));
    /* Or a helper could cut the file short, and reading it would raise SIGBUS here. */
    MB_TRY(mb_checked(fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK)));
    usage = mmap(NULL, sizeof *usage, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (usage == MAP_FAILED)
        return mb_checked(-1);
    usage->wants_disk = mb_has_limit(sampler->limits, MB_LIMIT_DISK);
    sampler->contexts = usage;
    return sampler->contexts_fd = mb_fd_give(&fd);
}

void mb_sampler_count_ipc(struct mb_sampler *sampler, uint64_t (*gauge)(void))
{
    if (sampler == NULL)
        return;
    sampler->gauge_ipc = gauge;
    uint64_t bytes = gauge();
    pthread_mutex_lock(&sampler->lock);
    check(sampler, MB_LIMIT_MEMORY, bytes);
    end_if_breached(sampler);
    pthread_mutex_unlock(&sampler->lock);
}

/* The lock is never released, which stops the sampling thread. */
void mb_sampler_stop(struct mb_sampler *sampler)
{
    if (sampler == NULL)
        return;
    pthread_mutex_lock(&sampler->lock);
    sampler->usage->wall_ns = (uint64_t)(mb_now() - sampler->start);
    sampler->usage->cpu_ns = sampler->ended_cpu_ns + sampler->contexts->cpu_ns;
    if (sampler->scans && mb_census_final_cpu(&sampler->census) > sampler->usage->cpu_ns)
        sampler->usage->cpu_ns = mb_census_final_cpu(&sampler->census);
    struct mb_resource_usage *usage = sampler->usage;
    usage->wall_ns = less_compiling(usage->wall_ns, sampler->page->compile_wall_ns);
    usage->cpu_ns = less_compiling(usage->cpu_ns, sampler->page->compile_cpu_ns);
    if (mb_has_limit(sampler->limits, MB_LIMIT_DISK))
        look_at_storage(sampler, NULL, 0);
    sampler->usage->peak_bytes =
        sampler->sampled_peak > sampler->spike_peak ? sampler->sampled_peak : sampler->spike_peak;
}

/* A process that has ended keeps its id until its parent waits for it. */
static size_t count_tasks(struct mb_sampler *sampler)
{
    if (!mb_exceeds(sampler->limits, MB_LIMIT_PROCESSES,
                    sampler->members.count + sampler->ended.count))
        return sampler->members.count + sampler->ended.count;
    size_t kept = 0;
    MB_EACH(process, &sampler->ended)
        if (find(sampler, *process) == NULL && kill(*process, 0) == 0)
            sampler->ended.items[kept++] = *process;
    sampler->ended.count = kept;
    return sampler->members.count + kept;
}

void mb_sampler_born(struct mb_sampler *sampler, pid_t parent, pid_t tid, uint64_t flags)
{
    if (sampler == NULL)
        return;
    pthread_mutex_lock(&sampler->lock);
    const struct mb_member *elder = find(sampler, parent);
    struct mb_member member = {tid, elder != NULL && flags & CLONE_THREAD ? elder->process : tid,
                               elder != NULL && flags & CLONE_VM ? elder->memory
                                                                 : ++sampler->memories};
    MB_PUSH(&sampler->arena, &sampler->members, member);
    check(sampler, MB_LIMIT_PROCESSES, count_tasks(sampler));
    end_if_breached(sampler);
    pthread_mutex_unlock(&sampler->lock);
}

static void remove_member(struct mb_sampler *sampler, struct mb_member *member)
{
    if (member != NULL)
        *member = sampler->members.items[--sampler->members.count];
}

void mb_sampler_exec(struct mb_sampler *sampler, pid_t process, pid_t former)
{
    if (sampler == NULL)
        return;
    pthread_mutex_lock(&sampler->lock);
    if (former != process)
        remove_member(sampler, find(sampler, former));
    struct mb_member *member = find(sampler, process);
    if (member != NULL)
        member->memory = ++sampler->memories;
    mb_spikes_forget(&sampler->residents, process);
    look_for_spike(sampler, mb_gauge_resident(sampler->proc, process));
    pthread_mutex_unlock(&sampler->lock);
}

int mb_sampler_expect_untraced(struct mb_sampler *sampler, pid_t tid)
{
    if (sampler == NULL)
        return 0;
    sampler->scans = true;
    return mb_has_limit(sampler->limits, MB_LIMIT_PROCESSES)
               ? mb_census_bound_forks(tid, sampler->limits->most[MB_LIMIT_PROCESSES])
               : 0;
}

/* The program stays a member: the monitor is its parent, and reaps it. */
void mb_sampler_detached(struct mb_sampler *sampler, pid_t tid)
{
    if (sampler == NULL || tid == sampler->program)
        return;
    pthread_mutex_lock(&sampler->lock);
    remove_member(sampler, find(sampler, tid));
    pthread_mutex_unlock(&sampler->lock);
}

bool mb_sampler_admits_size(struct mb_sampler *sampler, uint64_t size)
{
    if (sampler == NULL || !mb_exceeds(sampler->limits, MB_LIMIT_FILESIZE, size))
        return true;
    pthread_mutex_lock(&sampler->lock);
    mb_note_breach(sampler->usage, MB_LIMIT_FILESIZE);
    end_if_breached(sampler);
    pthread_mutex_unlock(&sampler->lock);
    return false;
}

void mb_sampler_signal(struct mb_sampler *sampler, int signal)
{
    if (signal == SIGXFSZ)
        (void)mb_sampler_admits_size(sampler, UINT64_MAX);
}

pid_t mb_sampler_wait(struct mb_sampler *sampler, int *status, int options)
{
    if (sampler == NULL)
        return waitpid(-1, status, __WALL | options);
    for (;;) {
        siginfo_t next = {0};
        if (waitid(P_ALL, 0, &next, WEXITED | WNOWAIT | __WALL | options) < 0)
            return -1;
        if (next.si_pid == 0)
            return 0;
        pthread_mutex_lock(&sampler->lock);
        struct mb_member *member = find(sampler, next.si_pid);
        bool is_process = member != NULL && member->process == member->tid;
        /* A task that has stopped may be killed before the next call. */
        uint64_t cpu = is_process ? mb_gauge_cpu(member->tid) : 0;
        bool has_ended = is_process && next.si_code != CLD_TRAPPED && next.si_code != CLD_STOPPED;
        struct mb_resident last =
            has_ended ? mb_gauge_resident(sampler->proc, member->tid) : (struct mb_resident){0};
        struct rusage used = {0};
        pid_t tid = wait4(next.si_pid, status, __WALL | WNOHANG, &used);
        if (tid > 0 && !WIFSTOPPED(*status)) {
            last.peak = (uint64_t)used.ru_maxrss << 10;
            if (has_ended)
                look_for_spike(sampler, last);
            mb_spikes_forget(&sampler->residents, tid);
            sampler->ended_cpu_ns += cpu;
            sampler->ended_tasks += member != NULL;
            remove_member(sampler, member);
            if (is_process && mb_has_limit(sampler->limits, MB_LIMIT_PROCESSES))
                MB_PUSH(&sampler->arena, &sampler->ended, tid);
        }
        pthread_mutex_unlock(&sampler->lock);
        if (tid > 0)
            return tid;
    }
}
