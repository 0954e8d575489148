/* The numbers and records of WASI preview 1. Padding is named, so that an initialiser zeroes it
 * and no byte of the host's stack reaches the module. */
#ifndef MB_BYTECODE_WASM_HOST_ABI_H
#define MB_BYTECODE_WASM_HOST_ABI_H

#include <stdint.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "records are copied as they are");

/* The one error that Linux has no number for. */
enum { MB_ENOTCAPABLE = 4096 };

/* WASI's number for 0 or -errno. */
uint16_t mb_wasi_errno(int result);

enum wasi_right {
    WASI_MAY_DATASYNC = 1 << 0,
    WASI_MAY_READ = 1 << 1,
    WASI_MAY_SEEK = 1 << 2,
    WASI_MAY_SET_FLAGS = 1 << 3,
    WASI_MAY_SYNC = 1 << 4,
    WASI_MAY_TELL = 1 << 5,
    WASI_MAY_WRITE = 1 << 6,
    WASI_MAY_ADVISE = 1 << 7,
    WASI_MAY_ALLOCATE = 1 << 8,
    WASI_MAY_MAKE_DIRECTORY = 1 << 9,
    WASI_MAY_MAKE_FILE = 1 << 10,
    WASI_MAY_LINK_FROM = 1 << 11,
    WASI_MAY_LINK_TO = 1 << 12,
    WASI_MAY_OPEN = 1 << 13,
    WASI_MAY_LIST = 1 << 14,
    WASI_MAY_READ_LINK = 1 << 15,
    WASI_MAY_RENAME_FROM = 1 << 16,
    WASI_MAY_RENAME_TO = 1 << 17,
    WASI_MAY_STAT_PATH = 1 << 18,
    WASI_MAY_RESIZE_PATH = 1 << 19,
    WASI_MAY_DATE_PATH = 1 << 20,
    WASI_MAY_STAT = 1 << 21,
    WASI_MAY_RESIZE = 1 << 22,
    WASI_MAY_DATE = 1 << 23,
    WASI_MAY_SYMLINK = 1 << 24,
    WASI_MAY_REMOVE_DIRECTORY = 1 << 25,
    WASI_MAY_UNLINK = 1 << 26,
    WASI_MAY_POLL = 1 << 27,
    WASI_MAY_SHUT_DOWN = 1 << 28,
    WASI_MAY_ACCEPT = 1 << 29,
    WASI_ALL_RIGHTS = (1 << 30) - 1,
    WASI_READING_RIGHTS = WASI_MAY_READ | WASI_MAY_LIST,
    WASI_WRITING_RIGHTS = WASI_MAY_WRITE | WASI_MAY_ALLOCATE | WASI_MAY_RESIZE,
    /* Those that treat a file as a row of bytes, which a directory is not. */
    WASI_CONTENT_RIGHTS =
        WASI_WRITING_RIGHTS | WASI_MAY_READ | WASI_MAY_SEEK | WASI_MAY_TELL | WASI_MAY_ADVISE,
};

enum wasi_filetype {
    WASI_UNKNOWN,
    WASI_BLOCK_DEVICE,
    WASI_CHARACTER_DEVICE,
    WASI_DIRECTORY,
    WASI_REGULAR_FILE,
    WASI_DATAGRAM_SOCKET,
    WASI_STREAM_SOCKET,
    WASI_SYMBOLIC_LINK,
};

enum { WASI_FOLLOW = 1 };
enum { WASI_O_CREAT = 1, WASI_O_DIRECTORY = 2, WASI_O_EXCL = 4, WASI_O_TRUNC = 8 };
enum { WASI_APPEND = 1, WASI_DSYNC = 2, WASI_NONBLOCK = 4, WASI_RSYNC = 8, WASI_SYNC = 16 };
enum { WASI_TIME_GIVEN = 1, WASI_TIME_NOW = 2 }; /* of access; two bits up, of modification */
enum { WASI_REALTIME, WASI_MONOTONIC, WASI_PROCESS_TIME, WASI_THREAD_TIME };
enum { WASI_ON_CLOCK, WASI_ON_READ, WASI_ON_WRITE };
enum { WASI_ABSOLUTE_TIME = 1, WASI_HUNG_UP = 1, WASI_TRUNCATED = 1 };

struct wasi_prestat {
    uint32_t tag, name_length;
};

struct wasi_fdstat {
    uint8_t filetype, padding;
    uint16_t flags;
    uint32_t more_padding;
    uint64_t rights, inherited_rights;
};

struct wasi_filestat {
    uint64_t device, inode;
    uint8_t filetype, padding[7];
    uint64_t links, size, accessed, modified, changed;
};

/* The name follows it, with no NUL. */
struct wasi_dirent {
    uint64_t next, inode;
    uint32_t name_length;
    uint8_t filetype, padding[3];
};

struct wasi_subscription {
    uint64_t userdata;
    uint8_t type, padding[7];
    uint32_t subject, more_padding; /* a clock or a descriptor */
    uint64_t timeout, precision;
    uint16_t flags, last_padding[3];
};

struct wasi_event {
    uint64_t userdata;
    uint16_t error;
    uint8_t type, padding[5];
    uint64_t bytes;
    uint16_t flags, more_padding[3];
};

_Static_assert(sizeof(struct wasi_fdstat) == 24 && sizeof(struct wasi_filestat) == 64 &&
                   sizeof(struct wasi_dirent) == 24 && sizeof(struct wasi_subscription) == 48 &&
                   sizeof(struct wasi_event) == 32,
               "the sizes that preview 1 gives");

#endif
