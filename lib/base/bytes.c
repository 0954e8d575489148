#include "base/bytes.h"

#include "base/fd.h"

#include <stdlib.h>
#include <string.h>

void mb_bytes_add(struct mb_bytes *bytes, const void *more, size_t size)
{
    if (size == 0)
        return;
    if (size >= bytes->capacity - bytes->size) {
        size_t capacity = bytes->size + size + 1;
        capacity += bytes->size / 2 + 64;
        char *grown = realloc(bytes->data, capacity);
        if (grown == NULL)
            abort();
        bytes->data = grown;
        bytes->capacity = capacity;
    }
    memcpy(bytes->data + bytes->size, more, size);
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
}

int mb_bytes_read(struct mb_bytes *bytes, int fd, size_t most)
{
    char piece[16384];
    for (;;) {
        int got = mb_checked(read(fd, piece, sizeof piece));
        if (got <= 0)
            return got;
        if ((size_t)got > most)
            return -EFBIG;
        most -= (size_t)got;
        mb_bytes_add(bytes, piece, (size_t)got);
    }
}

void mb_bytes_drop(struct mb_bytes *bytes, size_t size)
{
    if (size >= bytes->size) {
        mb_bytes_free(bytes);
        return;
    }
    bytes->size -= size;
    memmove(bytes->data, bytes->data + size, bytes->size + 1);
}

void mb_bytes_free(struct mb_bytes *bytes)
{
    free(bytes->data);
    *bytes = (struct mb_bytes){0};
}
