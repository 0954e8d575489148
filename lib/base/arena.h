/* Memory with one owner: everything in an arena lives until the arena is freed.
 *
 * Allocation never fails. Every input has a stated size limit, so running out of memory is not the
 * input's fault; the process aborts, which also ends any program that it confines. */
#ifndef MB_BASE_ARENA_H
#define MB_BASE_ARENA_H

#include "base/error.h"

#include <stddef.h>

struct mb_arena {
    struct mb_block *blocks;
    char *next;
    size_t room;
};

void mb_arena_free(struct mb_arena *arena);
/* Declares an empty arena that is freed at the end of its scope. */
#define MB_SCOPED_ARENA(name) __attribute__((cleanup(mb_arena_free))) struct mb_arena name = {0}

/* Zeroed, and aligned for pointers and 64-bit numbers. */
__attribute__((returns_nonnull)) void *mb_arena_alloc(struct mb_arena *arena, size_t count,
                                                      size_t size);
#define MB_NEW(arena, type) ((type *)mb_arena_alloc(arena, 1, sizeof(type)))

char *mb_arena_copy(struct mb_arena *arena, const char *text);
/* Copies exactly `length` bytes and adds a NUL. */
char *mb_arena_copy_bytes(struct mb_arena *arena, const char *text, size_t length);
MB_PRINTF(2, 3) char *mb_arena_format(struct mb_arena *arena, const char *format, ...);

/* A list that grows in an arena; zero is the empty list. Growing moves the items. */
#define MB_LIST(type)           \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
typedef MB_LIST(const char *) mb_strings;

#define MB_PUSH(arena, list, ...)                                                                  \
    do {                                                                                           \
        (list)->items = mb_arena_make_room(arena, (list)->items, (list)->count, &(list)->capacity, \
                                           sizeof(__typeof__(*(list)->items)));                    \
        (list)->items[(list)->count] = (__VA_ARGS__);                                              \
        (list)->count++;                                                                           \
    } while (0)

/* Declares `item` as a pointer to each item in turn. */
#define MB_EACH(item, list)                                  \
    for (__typeof__ (&*(list)->items)(item) = (list)->items; \
         (item) != NULL && (item) < (list)->items + (list)->count; (item)++)

#define MB_COUNT(array) (sizeof(array) / sizeof((array)[0]))

__attribute__((returns_nonnull)) void *mb_arena_make_room(struct mb_arena *arena, void *items,
                                                          size_t count, size_t *capacity,
                                                          size_t size);

/* Zeroed memory for what comes and goes while a program runs; release it with free(). */
__attribute__((returns_nonnull)) void *mb_heap_alloc(size_t count, size_t size);

#endif
