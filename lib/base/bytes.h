/* A run of bytes on the heap that grows, for what comes and goes. Zero is the empty one. */
#ifndef MB_BASE_BYTES_H
#define MB_BASE_BYTES_H

#include <stddef.h>

struct mb_bytes {
    char *data; /* NULL while it is empty; otherwise a NUL follows the last byte */
    size_t size, capacity;
};

void mb_bytes_add(struct mb_bytes *bytes, const void *more, size_t size);
/* Adds all that is left to read from `fd`. Returns 0, -EFBIG past `most` bytes, or -errno. */
int mb_bytes_read(struct mb_bytes *bytes, int fd, size_t most);
/* Takes away the first `size` bytes. */
void mb_bytes_drop(struct mb_bytes *bytes, size_t size);
void mb_bytes_free(struct mb_bytes *bytes);
/* Declares an empty one that is freed at the end of its scope. */
#define MB_SCOPED_BYTES(name) __attribute__((cleanup(mb_bytes_free))) struct mb_bytes name = {0}

/* Never NULL. */
static inline const char *mb_bytes_text(const struct mb_bytes *bytes)
{
    return bytes->data != NULL ? bytes->data : "";
}

#endif
