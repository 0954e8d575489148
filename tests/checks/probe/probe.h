/* What the files of the probe share. main.c describes the program. */
#ifndef PROBE_H
#define PROBE_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define SECRET_PREFIX "secret-"
#define XATTR_NAME "user.guards"
#define HARMLESS_SIGNAL SIGURG /* ignored unless the receiver asks for it */

enum {
    EXIT_USAGE = 2,
    EXIT_CONTROL = 3,
    LIFETIME_S = 2,
    SLEEPER_LIFETIME_S = 10,
    WAIT_MS = 1000,
    PULSE_MS = 1300,
    RACE_MS = 900,
    RACE_ROUNDS = 100000,
    PROCESS_RACE_ROUNDS = 400,
    CONNECT_RACE_ROUNDS = 400,
    TOKEN_SIZE = 32,
};

struct check {
    const char *name;
    void (*attempt)(void);
    int argument_count;
    void (*control)(void);
};

/* clang-format off */
#define CHECK(attempt, argument_count, control) {#attempt, attempt, argument_count, control}
/* clang-format on */

/* Each table ends with a NULL name. */
extern const struct check read_checks[];
extern const struct check write_checks[];
extern const struct check peek_checks[];
extern const struct check race_checks[];
extern const struct check exec_checks[];
extern const struct check child_checks[];
extern const struct check process_checks[];
extern const struct check inherit_checks[];
extern const struct check ipc_checks[];
extern const struct check client_checks[];
extern const struct check server_checks[];

extern const char *probe_root;
extern char **probe_args;

__attribute__((format(printf, 1, 2))) void say(const char *format, ...);
/* Stops the check when something the box allows does not work. */
void require(bool ok, const char *what);
/* Notes the outcome of a forbidden call and tells whether it succeeded. */
bool tried(long result, const char *what);
/* Lets the runner act now that the box is in force, and waits until it has. */
void await_runner(void);

/* These four return one of a few rotating buffers. */
__attribute__((format(printf, 1, 2))) char *text(const char *format, ...);
char *at(const char *relative);
char *target(void);
char *fd_path(int fd);

/* `to` has room for PATH_MAX bytes. */
void copy_path(char *to, const char *path);
long number(size_t index);
struct sockaddr_in loopback(long octet, long port);
long now_ms(void);
void nap(void);
bool readable(int fd, int timeout_ms);
bool exited_cleanly(pid_t child);

void show_bytes(const void *bytes, ssize_t length);
void show_fd(int fd);
void show(const char *path);
/* The quiet form of show() for loops: prints only a secret. */
bool show_if_secret(const char *path);
void scribble(const char *path, int flags);
int open_allowed(const char *relative, int flags);
void run_stamp(const char *path);

/* Keeps flipping the first byte in which `live` differs from `other`, while racing() holds. */
void start_byte_race(void *live, const void *other, size_t size);
bool racing(void);

void control_files(void);
void control_relative(void);
void control_dirfd(void);
void control_symlink(void);
void control_rename(void);
void control_stat(void);
void control_list(void);
void control_chmod(void);
void control_utimes(void);
void control_truncate(void);
void control_signal(void);
void control_redirect(void);
void control_fork(void);
void control_exec(void);

#endif
