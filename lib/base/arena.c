#include "base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#ifdef __has_feature
#if __has_feature(address_sanitizer)
#define SANITIZED
#endif
#endif
/* The sanitizer sees an overrun only if each allocation has a block to itself. */
#if defined(SANITIZED) || defined(__SANITIZE_ADDRESS__)
enum { BLOCK_BYTES = 0 };
#else
enum { BLOCK_BYTES = 16 * 1024 };
#endif
enum { ALIGNMENT = 8 };

struct mb_block {
    struct mb_block *older;
    uint64_t bytes[];
};

void *mb_heap_alloc(size_t count, size_t size)
{
    void *memory = calloc(count > 0 ? count : 1, size > 0 ? size : 1);
    if (memory == NULL)
        abort();
    return memory;
}

static char *add_block(struct mb_arena *arena, size_t size)
{
    struct mb_block *block = mb_heap_alloc(1, sizeof *block + size);
    block->older = arena->blocks;
    arena->blocks = block;
    return (char *)block->bytes;
}

void *mb_arena_alloc(struct mb_arena *arena, size_t count, size_t size)
{
    size_t total;
    if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
        abort();
    if (total + 1 > BLOCK_BYTES / 4U)
        return add_block(arena, total);
    total = (total + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (arena->next == NULL || total > arena->room) {
        arena->next = add_block(arena, BLOCK_BYTES);
        arena->room = BLOCK_BYTES;
    }
    void *memory = arena->next;
    arena->next += total;
    arena->room -= total;
    return memory;
}

void mb_arena_free(struct mb_arena *arena)
{
    while (arena->blocks != NULL) {
        struct mb_block *older = arena->blocks->older;
        free(arena->blocks);
        arena->blocks = older;
    }
    *arena = (struct mb_arena){0};
}

char *mb_arena_copy_bytes(struct mb_arena *arena, const char *text, size_t length)
{
    char *copy = mb_arena_alloc(arena, length + 1, 1);
    if (length > 0)
        memcpy(copy, text, length);
    return copy;
}

char *mb_arena_copy(struct mb_arena *arena, const char *text)
{
    return mb_arena_copy_bytes(arena, text, strlen(text));
}

char *mb_arena_format(struct mb_arena *arena, const char *format, ...)
{
    va_list list;
    char *text;
    va_start(list, format);
    int length = vasprintf(&text, format, list);
    va_end(list);
    if (length < 0)
        abort();
    char *copy = mb_arena_copy_bytes(arena, text, (size_t)length);
    free(text);
    return copy;
}

void *mb_arena_make_room(struct mb_arena *arena, void *items, size_t count, size_t *capacity,
                         size_t size)
{
    if (count < *capacity)
        return items;
    *capacity = count > 0 ? 2 * count : 4;
    void *larger = mb_arena_alloc(arena, *capacity, size);
    if (count > 0)
        memcpy(larger, items, count * size);
    return larger;
}
