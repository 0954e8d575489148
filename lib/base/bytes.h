/* A run of bytes on the heap that grows, for what comes and goes. Zero is the empty one. */
#ifndef MB_BASE_BYTES_H
#define MB_BASE_BYTES_H

#include <stddef.h>
#include <stdint.h>

struct mb_bytes {
    char *data;            /* NULL while it has no memory; otherwise a NUL follows the last byte */
    size_t size, capacity; /* both counted from `data` */
    size_t consumed;       /* how far into its allocation `data` points */
};

void mb_bytes_add(struct mb_bytes *bytes, const void *more, size_t size);
/* Returns the address of the new bytes. */
uint8_t *mb_bytes_add_zeros(struct mb_bytes *bytes, size_t size);
/* Space for `size` more bytes. Write there, and then commit as many as were written. */
uint8_t *mb_bytes_room(struct mb_bytes *bytes, size_t size);
void mb_bytes_commit(struct mb_bytes *bytes, size_t size);
/* Adds all that is left to read from `fd`. Returns 0, -EFBIG past `most` bytes, or -errno. */
int mb_bytes_read(struct mb_bytes *bytes, int fd, size_t most);
/* Takes away the first `size` bytes, in constant time. Keeps a few megabytes for reuse. */
void mb_bytes_consume(struct mb_bytes *bytes, size_t size);
/* The same, but frees the memory if no byte is left. */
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
