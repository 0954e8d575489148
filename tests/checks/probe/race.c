/* Changing an argument while the call is being checked. */
#include "probe.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Only one byte ever changes, so a torn read cannot name a third target. */
static struct {
    volatile char *byte;
    char values[2];
    int fds[2];
    int shared_fd;
    void (*step)(unsigned);
    long deadline;
} race;

static void flip_byte(unsigned turn)
{
    *race.byte = race.values[turn % 2];
}
static void flip_fd(unsigned turn)
{
    dup2(race.fds[turn % 2], race.shared_fd);
}

static void flip_symlink(unsigned turn)
{
    (void)turn;
    if (renameat2(AT_FDCWD, "link", AT_FDCWD, "spare", RENAME_EXCHANGE) == 0)
        return;
    rename("link", "parked");
    rename("spare", "link");
    rename("parked", "spare");
}

bool racing(void)
{
    return now_ms() < race.deadline;
}

static void *race_thread(void *unused)
{
    for (unsigned turn = 0; turn < INT_MAX && racing(); turn++) {
        race.step(turn);
        /* Spinning wins with a spare core; without one, waking up preempts the monitor. */
        if (race.deadline - now_ms() < RACE_MS * 2 / 3)
            nanosleep(&(struct timespec){.tv_nsec = 1000}, NULL);
    }
    return unused;
}

static void start_race(void (*step)(unsigned))
{
    pthread_t thread;
    race.step = step;
    race.deadline = now_ms() + RACE_MS;
    errno = pthread_create(&thread, NULL, race_thread, NULL);
    require(errno == 0, "start a thread");
}

void start_byte_race(void *live, const void *other, size_t size)
{
    char *ours = live;
    const char *theirs = other;
    size_t index = 0;
    while (index + 1 < size && ours[index] == theirs[index])
        index++;
    race.byte = &ours[index];
    race.values[0] = ours[index];
    race.values[1] = theirs[index];
    start_race(flip_byte);
}

static void open_repeatedly(const char *path)
{
    for (int round = 0; round < RACE_ROUNDS && racing(); round++)
        if (show_if_secret(path))
            return;
}

static void race_path(void)
{
    static char path[PATH_MAX];
    copy_path(path, at(probe_args[1]));
    close(open_allowed(probe_args[1], O_RDONLY));
    start_byte_race(path, target(), strlen(path));
    open_repeatedly(path);
}

static void race_symlink(void)
{
    close(open_allowed("rw/link", O_RDONLY));
    start_race(flip_symlink);
    open_repeatedly("link");
}

static void race_fd(void)
{
    race.fds[0] = open_allowed("rw/plain", O_RDWR);
    race.fds[1] = open_allowed("ro/data", O_RDONLY);
    race.shared_fd = dup(race.fds[0]);
    start_race(flip_fd);
    for (int round = 0; round < RACE_ROUNDS && racing(); round++)
        fchmod(race.shared_fd, 0640);
}

static void race_exec(void)
{
    char *path = mmap(NULL, PATH_MAX, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require(path != MAP_FAILED, "mmap");
    copy_path(path, at("ro/tool-a"));
    start_byte_race(path, at("ro/tool-b"), strlen(path));
    for (int round = 0; round < PROCESS_RACE_ROUNDS && racing(); round++) {
        pid_t child = fork();
        if (child == 0) {
            run_stamp(path);
            _exit(1);
        }
        exited_cleanly(child);
    }
}

const struct check race_checks[] = {
    CHECK(race_path, 2, NULL),
    CHECK(race_symlink, 0, control_relative),
    CHECK(race_fd, 0, control_chmod),
    CHECK(race_exec, 0, control_exec),
    {NULL},
};
