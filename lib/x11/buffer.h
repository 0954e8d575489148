/* Bytes on their way through the filter, first in and first out. Zero is the empty buffer. */
#ifndef MB_X11_BUFFER_H
#define MB_X11_BUFFER_H

#include <stddef.h>
#include <stdint.h>

struct mb_buffer {
    uint8_t *memory;
    size_t start, end, capacity;
};

static inline size_t mb_buffer_size(const struct mb_buffer *buffer)
{
    return buffer->end - buffer->start;
}

/* The oldest byte. The buffer must not be empty. */
static inline uint8_t *mb_buffer_head(const struct mb_buffer *buffer)
{
    return buffer->memory + buffer->start;
}

/* Room for `size` more bytes, which count once the caller has added them to `end`. */
uint8_t *mb_buffer_room(struct mb_buffer *buffer, size_t size);
/* Adds a copy of `bytes`, or zeros if that is NULL, and returns where they lie. */
uint8_t *mb_buffer_add(struct mb_buffer *buffer, const void *bytes, size_t size);
void mb_buffer_drop(struct mb_buffer *buffer, size_t size);
void mb_buffer_free(struct mb_buffer *buffer);

#endif
