/* The only way into a module's memory. Just memory.c knows where that lies, and it is proved to
 * stay inside, whatever the addresses and lengths. */
#ifndef MB_BYTECODE_WASM_HOST_MEMORY_H
#define MB_BYTECODE_WASM_HOST_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct mb_memory;

bool mb_wasi_memory_holds(const struct mb_memory *memory, uint64_t at, uint64_t length);

/* Each copies all and returns 0, or copies nothing and returns -EFAULT. */
int mb_wasi_memory_get(const struct mb_memory *memory, uint64_t at, void *to, size_t length);
int mb_wasi_memory_put(const struct mb_memory *memory, uint64_t at, const void *from,
                       size_t length);

/* Laid out as WASI's iovec. */
struct mb_span {
    uint32_t at, length;
};
enum { MB_SPANS_MAX = 1024 };

struct mb_transfer {
    enum mb_way { MB_READV, MB_WRITEV, MB_PREADV, MB_PWRITEV, MB_RECVMSG, MB_SENDMSG } way;
    int fd;
    off_t offset; /* for preadv and pwritev */
    int flags;    /* for recvmsg and sendmsg; recvmsg leaves those of the message here */
};

/* Makes one system call on the spans themselves, and returns as that does: -1 with errno. */
ssize_t mb_wasi_memory_transfer(const struct mb_memory *memory, const struct mb_span *spans,
                                size_t count, struct mb_transfer *transfer);

/* What mb_wasi_call goes on to, once it has hidden the memory's address. */
struct mb_wasi;
struct mb_wasi_function;
uint32_t mb_wasi_dispatch(struct mb_wasi *wasi, const struct mb_wasi_function *function,
                          const struct mb_memory *memory, const uint64_t *arguments);

#endif
