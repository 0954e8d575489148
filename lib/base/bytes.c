#include "base/bytes.h"

#include "base/fd.h"

#include <stdlib.h>
#include <string.h>

/* mb_bytes_consume frees an emptied allocation that is larger than this. */
enum { KEPT_BYTES = 4 << 20 };

static char *allocation(const struct mb_bytes *bytes)
{
    return bytes->consumed > 0 ? bytes->data - bytes->consumed : bytes->data;
}

uint8_t *mb_bytes_room(struct mb_bytes *bytes, size_t size)
{
    if (size < bytes->capacity - bytes->size)
        return (uint8_t *)bytes->data + bytes->size;
    char *memory = allocation(bytes);
    size_t capacity = bytes->consumed + bytes->capacity;
    if (bytes->consumed > 0)
        memmove(memory, bytes->data, bytes->size);
    size_t wanted = bytes->size + size + 1 + bytes->size / 2 + 64;
    if (memory == NULL || capacity < wanted) {
        capacity = wanted;
        memory = realloc(memory, capacity);
        if (memory == NULL)
            abort();
    }
    *bytes = (struct mb_bytes){memory, bytes->size, capacity, 0};
    memory[bytes->size] = '\0';
    return (uint8_t *)memory + bytes->size;
}

void mb_bytes_commit(struct mb_bytes *bytes, size_t size)
{
    bytes->size += size;
    bytes->data[bytes->size] = '\0';
}

void mb_bytes_add(struct mb_bytes *bytes, const void *more, size_t size)
{
    if (size == 0)
        return;
    memcpy(mb_bytes_room(bytes, size), more, size);
    mb_bytes_commit(bytes, size);
}

uint8_t *mb_bytes_add_zeros(struct mb_bytes *bytes, size_t size)
{
    uint8_t *zeros = memset(mb_bytes_room(bytes, size), 0, size);
    mb_bytes_commit(bytes, size);
    return zeros;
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

void mb_bytes_consume(struct mb_bytes *bytes, size_t size)
{
    size_t whole = bytes->consumed + bytes->capacity;
    if (size < bytes->size) {
        *bytes = (struct mb_bytes){bytes->data + size, bytes->size - size, bytes->capacity - size,
                                   bytes->consumed + size};
    } else if (whole > KEPT_BYTES) {
        mb_bytes_free(bytes);
    } else if (bytes->data != NULL) {
        *bytes = (struct mb_bytes){allocation(bytes), 0, whole, 0};
        bytes->data[0] = '\0';
    }
}

void mb_bytes_drop(struct mb_bytes *bytes, size_t size)
{
    if (size < bytes->size)
        mb_bytes_consume(bytes, size);
    else
        mb_bytes_free(bytes);
}

void mb_bytes_free(struct mb_bytes *bytes)
{
    free(allocation(bytes));
    *bytes = (struct mb_bytes){0};
}
