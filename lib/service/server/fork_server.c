#include "service/server/fork_server.h"

#include "base/clock.h"
#include "base/fd.h"
#include "output/json.h"
#include "service/grade/format.h"
#include "service/http/messages.h"
#include "service/problem/problem.h"

#include <fcntl.h>
#include <fts.h>
#include <nettle/base16.h>
#include <nettle/sha2.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

enum { REVIEW_SECONDS = 60, RETRY_MS = 20, TRIES_MAX = 500, PIECE_BYTES = 32768 };

struct fork_server {
    const struct mb_server_store *store;
    const char *path;
    const struct mb_suite *suite;
    struct mb_grader grader;
    struct mb_id name; /* of the work directory that has its socket, and that it keeps locked */
    int directory, listener;
};

/* A digest of the service's id, and of the names and change times of the problem's files. */
static struct mb_id name_of(const struct fork_server *server)
{
    MB_SCOPED_ARENA(arena);
    MB_LIST(char *) roots = {0};
    struct mb_id name = {""};
    struct sha256_ctx hash;
    uint8_t digest[sizeof name.text / 2];
    MB_PUSH(&arena, &roots, mb_arena_copy(&arena, server->path));
    MB_EACH(path, &server->suite->secret_paths)
        MB_PUSH(&arena, &roots, mb_arena_copy(&arena, *path));
    MB_PUSH(&arena, &roots, NULL);
    sha256_init(&hash);
    sha256_update(&hash, sizeof name.text, (const uint8_t *)server->store->service.text);
    FTS *walk = fts_open(roots.items, FTS_LOGICAL, NULL);
    for (const FTSENT *file; walk != NULL && (file = fts_read(walk)) != NULL;) {
        int64_t changed = file->fts_info == FTS_F ? mb_nanoseconds(file->fts_statp->st_ctim) : 0;
        sha256_update(&hash, strlen(file->fts_path) + 1, (const uint8_t *)file->fts_path);
        sha256_update(&hash, sizeof changed, (const uint8_t *)&changed);
    }
    if (walk != NULL)
        (void)fts_close(walk);
    sha256_digest(&hash, sizeof digest, digest);
    base16_encode_update(name.text, sizeof digest, digest);
    return name;
}

/* The data directory's own path may be too long for a socket's. */
static struct sockaddr_un address_in(int directory)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", mb_fd_name(directory).path);
    return address;
}

/* A worker sends the submission, and gets the report. Closing the connection stops the grading.
 * Returns whether something went wrong that preparing again might mend. */
static bool grade_for(struct fork_server *server, int worker, struct mb_err *err)
{
    MB_SCOPED_BYTES(text);
    json_t *report = NULL;
    (void)poll(&(struct pollfd){worker, POLLIN}, 1, -1);
    MB_OWNED_FD submission = mb_fd_receive(worker);
    if (submission < 0)
        return false;
    server->grader.cancel = worker;
    int result = mb_grade(&server->grader, server->suite, submission, &report, err);
    if (result < 0 && result != -ECANCELED)
        mb_server_log_error(err);
    if (result < 0)
        return result != -ECANCELED;
    bool faulty = json_object_get(report, "error") != NULL;
    mb_http_add_json(&text, report);
    for (size_t sent = 0; sent < text.size && result >= 0; sent += PIECE_BYTES)
        result = mb_fd_write_all(worker, text.data + sent,
                                 text.size - sent < PIECE_BYTES ? text.size - sent : PIECE_BYTES);
    return faulty;
}

static void accept_all(struct fork_server *server, struct mb_err *err)
{
    for (int worker; (worker = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC)) >= 0;) {
        if (fork() == 0) {
            close(server->listener);
            close(server->directory);
            _exit(grade_for(server, worker, err));
        }
        close(worker);
    }
}

/* A format may report a failed preparation as an error in each check, and its cause may have
 * passed. So after any such error the next review ends this server, and the next request starts
 * another. */
static void serve(struct fork_server *server, int work_dir, struct mb_err *err)
{
    int64_t review_at = mb_now() + REVIEW_SECONDS * (int64_t)MB_SECOND;
    for (bool faulty = false;;) {
        struct pollfd sources[] = {{server->listener, POLLIN}, {server->grader.cancel, POLLIN}};
        (void)poll(sources, MB_COUNT(sources), REVIEW_SECONDS * 1000);
        if (sources[1].revents != 0)
            return;
        accept_all(server, err);
        for (int status; waitpid(-1, &status, WNOHANG) > 0;)
            faulty = faulty || status != 0;
        if (mb_now() < review_at)
            continue;
        if (faulty || strcmp(name_of(server).text, server->name.text) != 0)
            return;
        review_at = mb_now() + REVIEW_SECONDS * (int64_t)MB_SECOND;
        (void)futimens(server->directory, NULL); /* or they would be swept */
        (void)futimens(work_dir, NULL);
    }
}

/* Leaves a suite that needs no more preparing. */
static int prepare(struct mb_arena *arena, struct fork_server *server, struct mb_err *err)
{
    const struct mb_suite *read;
    const char *directory = mkdtemp(mb_arena_format(arena, "%s/XXXXXX", server->grader.work_dir));
    if (directory == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot write in %s", server->grader.work_dir);
    MB_TRY(mb_problem_read(arena, &server->grader, server->path, &read, err));
    if (read->format == NULL || read->format->prepare == NULL)
        return mb_fail(err, MB_NOWHERE, "%s changed while it was being read", server->path);
    MB_TRY(read->format->prepare(arena, &server->grader, read, directory, err));
    struct mb_format *format = MB_NEW(arena, struct mb_format);
    struct mb_suite *suite = MB_NEW(arena, struct mb_suite);
    *format = *read->format;
    format->prepare = NULL;
    *suite = *read;
    suite->format = format;
    server->suite = suite;
    mb_http_log("prepared", json_pack("{s:o}", "checks", mb_json_text(server->path)));
    return 0;
}

_Noreturn static void run(const struct mb_server_task *task, struct fork_server *server,
                          struct mb_err *err)
{
    struct mb_id id = {""};
    MB_OWNED_FD work_dir = mb_server_store_make(task->store, MB_WORK, &id);
    server->grader.work_dir = mb_server_store_path(task->arena, task->store, MB_WORK, id.text);
    server->grader.cancel = task->lifeline;
    int result = work_dir >= 0 ? prepare(task->arena, server, err)
                               : mb_fail_errno(err, MB_NOWHERE, -work_dir, "cannot write in %s",
                                               task->store->path);
    if (result == 0)
        serve(server, work_dir, err);
    else if (result != -ECANCELED)
        mb_server_log_error(err);
    mb_server_store_discard(task->store, MB_WORK, server->name.text);
    if (result == 0)
        accept_all(server, err);
    close(server->listener);
    while (wait(NULL) > 0)
        continue;
    if (work_dir >= 0)
        mb_server_store_discard(task->store, MB_WORK, id.text);
    _exit(0);
}

/* The child outlives this request, so it must hold nothing of the request's. */
static int start(const struct mb_server_task *task, struct fork_server *server, int submission,
                 struct mb_err *err)
{
    struct sockaddr_un address = address_in(server->directory);
    MB_OWNED_FD listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    MB_TRY(mb_checked(listener));
    (void)unlink(address.sun_path);
    MB_TRY(mb_checked(bind(listener, (struct sockaddr *)&address, sizeof address)));
    MB_TRY(mb_checked(listen(listener, SOMAXCONN)));
    pid_t child = fork();
    if (child != 0)
        return mb_checked(child);
    close(task->frontend);
    close(task->named);
    close(submission);
    server->listener = listener;
    run(task, server, err);
}

static int connect_in(int directory)
{
    struct sockaddr_un address = address_in(directory);
    MB_OWNED_FD connection = mb_checked(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0));
    MB_TRY(connection);
    MB_TRY(mb_checked(connect(connection, (struct sockaddr *)&address, sizeof address)));
    return mb_fd_give(&connection);
}

/* A connection, or -errno. -ENOENT and -ECONNREFUSED mean that one is just starting or ending. */
static int reach(const struct mb_server_task *task, struct fork_server *server, int submission,
                 struct mb_err *err)
{
    int work = task->store->areas[MB_WORK];
    if (mkdirat(work, server->name.text, S_IRWXU) < 0 && errno != EEXIST)
        return mb_checked(-1);
    MB_OWNED_FD directory =
        mb_checked(openat(work, server->name.text, O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    MB_TRY(server->directory = directory);
    if (flock(directory, LOCK_EX | LOCK_NB) == 0)
        MB_TRY(start(task, server, submission, err));
    else if (errno != EWOULDBLOCK)
        return mb_checked(-1);
    return connect_in(directory);
}

static int await_report(const struct mb_server_task *task, int connection, struct mb_bytes *text)
{
    for (;;) {
        struct pollfd sources[] = {{connection, POLLIN}, {task->frontend, POLLIN}};
        (void)poll(sources, MB_COUNT(sources), -1);
        if (sources[1].revents != 0)
            return -ECANCELED;
        ssize_t got = read(connection, mb_bytes_room(text, PIECE_BYTES), PIECE_BYTES);
        if (got <= 0)
            return 0;
        mb_bytes_commit(text, (size_t)got);
    }
}

int mb_server_grade_prepared(const struct mb_server_task *task, const struct mb_grader *grader,
                             const char *path, const struct mb_suite *suite, int submission,
                             json_t **report, struct mb_err *err)
{
    MB_SCOPED_BYTES(text);
    struct fork_server server = {task->store, path, suite, *grader};
    server.name = name_of(&server);
    MB_OWNED_FD connection = reach(task, &server, submission, err);
    for (int tries = 0; tries < TRIES_MAX && (connection == -ENOENT || connection == -ECONNREFUSED);
         tries++) {
        if (poll(&(struct pollfd){task->frontend, POLLIN}, 1, RETRY_MS) > 0)
            return -ECANCELED;
        connection = reach(task, &server, submission, err);
    }
    int result = connection < 0 ? connection : mb_fd_send(connection, submission);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot prepare %s", path);
    MB_TRY(await_report(task, connection, &text));
    *report = json_loadb(mb_bytes_text(&text), text.size, JSON_ALLOW_NUL, NULL);
    return *report != NULL ? 0 : mb_fail(err, MB_NOWHERE, "grading by %s gave no report", path);
}
