#include "x11/buffer.h"

#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

/* A buffer that one large message has stretched beyond this gives its memory back. */
enum { KEPT_BYTES = 4 << 20 };

uint8_t *mb_buffer_room(struct mb_buffer *buffer, size_t size)
{
    if (buffer->memory != NULL && buffer->capacity - buffer->end >= size)
        return buffer->memory + buffer->end;
    size_t used = mb_buffer_size(buffer);
    uint8_t *memory = buffer->memory;
    if (memory == NULL || buffer->capacity < 2 * used + size) {
        buffer->capacity = 2 * (used + size) + 1;
        memory = mb_heap(buffer->capacity, 1);
    }
    if (buffer->memory != NULL)
        memmove(memory, mb_buffer_head(buffer), used);
    if (memory != buffer->memory)
        free(buffer->memory);
    *buffer = (struct mb_buffer){memory, 0, used, buffer->capacity};
    return memory + used;
}

uint8_t *mb_buffer_add(struct mb_buffer *buffer, const void *bytes, size_t size)
{
    uint8_t *place = mb_buffer_room(buffer, size);
    buffer->end += size;
    return bytes != NULL ? memcpy(place, bytes, size) : memset(place, 0, size);
}

void mb_buffer_drop(struct mb_buffer *buffer, size_t size)
{
    buffer->start += size;
    if (buffer->start < buffer->end)
        return;
    buffer->start = buffer->end = 0;
    if (buffer->capacity > KEPT_BYTES)
        mb_buffer_free(buffer);
}

void mb_buffer_free(struct mb_buffer *buffer)
{
    free(buffer->memory);
    *buffer = (struct mb_buffer){0};
}
