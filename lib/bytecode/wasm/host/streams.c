/* The contents of open files and sockets. */
#include "bytecode/wasm/host/host.h"

#include "base/arena.h"

#include <fcntl.h>
#include <sys/socket.h>

/* The first three arguments are a descriptor, an array of spans and its length. The number of
 * bytes that moved goes where the argument at `answer` points. */
static int move(const struct mb_wasi_call *call, uint64_t rights, struct mb_transfer *transfer,
                int answer)
{
    struct mb_span spans[MB_SPANS_MAX];
    uint64_t count = call->arg[2];
    MB_TRY(transfer->fd = mb_wasi_fd(call, 0, rights));
    if (count > MB_SPANS_MAX)
        return -EINVAL;
    MB_TRY(mb_wasi_memory_get(call->memory, call->arg[1], spans, count * sizeof *spans));
    MB_TRY(mb_wasi_room(call, answer, sizeof(uint32_t)));
    int32_t moved = mb_checked(mb_wasi_memory_transfer(call->memory, spans, count, transfer));
    MB_TRY(moved);
    return MB_ANSWER(call, answer, moved);
}

int mb_wasi_fd_read(const struct mb_wasi_call *call)
{
    return move(call, WASI_MAY_READ, &(struct mb_transfer){MB_READV}, 3);
}

int mb_wasi_fd_write(const struct mb_wasi_call *call)
{
    return move(call, WASI_MAY_WRITE, &(struct mb_transfer){MB_WRITEV}, 3);
}

int mb_wasi_fd_pread(const struct mb_wasi_call *call)
{
    struct mb_transfer transfer = {MB_PREADV, .offset = (off_t)call->arg[3]};
    return move(call, WASI_MAY_READ | WASI_MAY_SEEK, &transfer, 4);
}

int mb_wasi_fd_pwrite(const struct mb_wasi_call *call)
{
    struct mb_transfer transfer = {MB_PWRITEV, .offset = (off_t)call->arg[3]};
    return move(call, WASI_MAY_WRITE | WASI_MAY_SEEK, &transfer, 4);
}

static int seek(const struct mb_wasi_call *call, off_t offset, int whence, int answer)
{
    int fd = mb_wasi_fd(call, 0, offset == 0 && whence == SEEK_CUR ? WASI_MAY_TELL : WASI_MAY_SEEK);
    MB_TRY(fd);
    MB_TRY(mb_wasi_room(call, answer, sizeof(int64_t)));
    int64_t position = lseek(fd, offset, whence);
    return position < 0 ? mb_checked(position) : MB_ANSWER(call, answer, position);
}

int mb_wasi_fd_seek(const struct mb_wasi_call *call)
{
    static const int origins[] = {SEEK_SET, SEEK_CUR, SEEK_END};
    if (call->arg[2] >= MB_COUNT(origins))
        return -EINVAL;
    return seek(call, (off_t)call->arg[1], origins[call->arg[2]], 3);
}

int mb_wasi_fd_tell(const struct mb_wasi_call *call)
{
    return seek(call, 0, SEEK_CUR, 1);
}

int mb_wasi_fd_sync(const struct mb_wasi_call *call)
{
    int fd = mb_wasi_fd(call, 0, WASI_MAY_SYNC);
    return fd < 0 ? fd : mb_checked(fsync(fd));
}

int mb_wasi_fd_datasync(const struct mb_wasi_call *call)
{
    int fd = mb_wasi_fd(call, 0, WASI_MAY_DATASYNC);
    return fd < 0 ? fd : mb_checked(fdatasync(fd));
}

int mb_wasi_fd_advise(const struct mb_wasi_call *call)
{
    static const int advice[] = {POSIX_FADV_NORMAL,   POSIX_FADV_SEQUENTIAL, POSIX_FADV_RANDOM,
                                 POSIX_FADV_WILLNEED, POSIX_FADV_DONTNEED,   POSIX_FADV_NOREUSE};
    int fd = mb_wasi_fd(call, 0, WASI_MAY_ADVISE);
    MB_TRY(fd);
    if (call->arg[3] >= MB_COUNT(advice))
        return -EINVAL;
    return -posix_fadvise(fd, (off_t)call->arg[1], (off_t)call->arg[2], advice[call->arg[3]]);
}

int mb_wasi_fd_allocate(const struct mb_wasi_call *call)
{
    int fd = mb_wasi_fd(call, 0, WASI_MAY_ALLOCATE);
    return fd < 0 ? fd : -posix_fallocate(fd, (off_t)call->arg[1], (off_t)call->arg[2]);
}

int mb_wasi_fd_filestat_set_size(const struct mb_wasi_call *call)
{
    int fd = mb_wasi_fd(call, 0, WASI_MAY_RESIZE);
    return fd < 0 ? fd : mb_checked(ftruncate(fd, (off_t)call->arg[1]));
}

int mb_wasi_sock_accept(const struct mb_wasi_call *call)
{
    int listener = mb_wasi_fd(call, 0, WASI_MAY_ACCEPT);
    MB_TRY(listener);
    if (call->arg[1] & ~(uint64_t)WASI_NONBLOCK)
        return -EINVAL;
    int32_t number = mb_wasi_free_number(call->wasi);
    MB_TRY(number);
    MB_TRY(mb_wasi_room(call, 2, sizeof number));
    int flags = SOCK_CLOEXEC | (call->arg[1] != 0 ? SOCK_NONBLOCK : 0);
    int fd = mb_checked(accept4(listener, NULL, NULL, flags));
    MB_TRY(fd);
    mb_wasi_adopt(call, number, fd);
    return MB_ANSWER(call, 2, number);
}

int mb_wasi_sock_recv(const struct mb_wasi_call *call)
{
    static const int flags[] = {0, MSG_PEEK, MSG_WAITALL, MSG_PEEK | MSG_WAITALL};
    if (call->arg[3] >= MB_COUNT(flags))
        return -EINVAL;
    struct mb_transfer transfer = {MB_RECVMSG, .flags = flags[call->arg[3]]};
    MB_TRY(mb_wasi_room(call, 5, sizeof(uint16_t)));
    MB_TRY(move(call, WASI_MAY_READ, &transfer, 4));
    uint16_t outcome = transfer.flags & MSG_TRUNC ? WASI_TRUNCATED : 0;
    return MB_ANSWER(call, 5, outcome);
}

/* A module cannot ignore SIGPIPE, so a peer that leaves must not raise it. */
int mb_wasi_sock_send(const struct mb_wasi_call *call)
{
    struct mb_transfer transfer = {MB_SENDMSG, .flags = MSG_NOSIGNAL};
    return call->arg[3] != 0 ? -EINVAL : move(call, WASI_MAY_WRITE, &transfer, 4);
}

int mb_wasi_sock_shutdown(const struct mb_wasi_call *call)
{
    static const int ways[] = {[1] = SHUT_RD, SHUT_WR, SHUT_RDWR};
    int fd = mb_wasi_fd(call, 0, WASI_MAY_SHUT_DOWN);
    MB_TRY(fd);
    if (call->arg[1] == 0 || call->arg[1] >= MB_COUNT(ways))
        return -EINVAL;
    return mb_checked(shutdown(fd, ways[call->arg[1]]));
}
