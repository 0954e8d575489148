/* What the parts of the host share: its state, one call, and the module's descriptors. */
#ifndef MB_BYTECODE_WASM_HOST_HOST_H
#define MB_BYTECODE_WASM_HOST_HOST_H

#include "base/bytes.h"
#include "base/error.h"
#include "base/fd.h"
#include "bytecode/wasm/host/abi.h"
#include "bytecode/wasm/host/memory.h"
#include "bytecode/wasm/host/wasi.h"

#include <time.h>

/* Zero is a free number. */
struct mb_descriptor {
    bool used, is_directory;
    int fd;                 /* -1 until an offered directory is first needed */
    const char *offered;    /* the name of an offered directory, or NULL */
    uint64_t dropped;       /* the rights that the module gave up */
    uint64_t not_inherited; /* those that it gave up for whatever is opened through this one */
    struct mb_bytes listing;
};

struct mb_wasi {
    struct mb_wasi_setup setup;
    size_t listed; /* bytes in all listings */
    size_t count;
    struct mb_descriptor descriptors[];
};

struct mb_wasi_call {
    struct mb_wasi *wasi;
    const struct mb_memory *memory;
    const uint64_t *arg;
};

/* Each of these takes the position of an argument, and gives -errno on failure. */

/* Stores the variable `value` where that argument points. */
#define MB_ANSWER(call, position, value) \
    mb_wasi_memory_put((call)->memory, (call)->arg[position], &(value), sizeof(value))

/* To be asked before an effect, so that no call both acts and fails. */
static inline int mb_wasi_room(const struct mb_wasi_call *call, int position, uint64_t length)
{
    return mb_wasi_memory_holds(call->memory, call->arg[position], length) ? 0 : -EFAULT;
}

/* The process's descriptor behind that argument, unless it lacks one of `rights`. */
int mb_wasi_fd(const struct mb_wasi_call *call, int position, uint64_t rights);

/* NULL if the number is free. */
struct mb_descriptor *mb_wasi_descriptor(struct mb_wasi *wasi, uint64_t number);
/* As mb_wasi_fd, for a number that the module gave in some other way. */
int mb_wasi_use(struct mb_wasi *wasi, uint64_t number, uint64_t rights);
/* The lowest free number, or -EMFILE. */
int mb_wasi_free_number(const struct mb_wasi *wasi);
/* Gives `fd` a free number, and the rights that the call's first argument hands down. */
void mb_wasi_adopt(const struct mb_wasi_call *call, int number, int fd);
/* openat, for anything but procfs. Returns a descriptor or -errno. */
int mb_wasi_open(int directory, const char *path, int flags);
void mb_wasi_forget_listing(struct mb_wasi *wasi, struct mb_descriptor *descriptor);

/* Between WASI's values and Linux's. Those that return int give -EINVAL for an unknown one. */
int mb_wasi_clock(uint64_t id);
int mb_wasi_status_flags(uint64_t fdflags);
int mb_wasi_times(const uint64_t arg[3], struct timespec times[2]);
enum wasi_filetype mb_wasi_filetype(mode_t mode);
struct wasi_filestat mb_wasi_filestat(const struct stat *status);

/* Every function of preview 1, as mb_wasi_NAME. Each returns 0 or -errno. */
#define MB_WASI_FUNCTION(name, signature) int mb_wasi_##name(const struct mb_wasi_call *call);
#include "bytecode/wasm/host/functions.h"
#undef MB_WASI_FUNCTION

#endif
