/* How much a whole run may use. */
#ifndef MB_CORE_POLICY_LIMITS_H
#define MB_CORE_POLICY_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

enum mb_limit_kind {
    MB_LIMIT_TIME, /* nanoseconds, as is the next */
    MB_LIMIT_CPU,
    MB_LIMIT_MEMORY, /* bytes, as are filesize, disk, output and stack */
    MB_LIMIT_PROCESSES,
    MB_LIMIT_FILES,
    MB_LIMIT_FILESIZE,
    MB_LIMIT_DISK,
    MB_LIMIT_OUTPUT,
    MB_LIMIT_INSTRUCTIONS,
    MB_LIMIT_STACK,
    MB_LIMIT_COUNT
};

/* Zero is no limit at all. */
struct mb_limits {
    unsigned set; /* a bit for each kind */
    uint64_t most[MB_LIMIT_COUNT];
};

static inline bool mb_has_limit(const struct mb_limits *limits, enum mb_limit_kind kind)
{
    return limits->set >> kind & 1;
}

static inline bool mb_exceeds(const struct mb_limits *limits, enum mb_limit_kind kind,
                              uint64_t amount)
{
    return mb_has_limit(limits, kind) && amount > limits->most[kind];
}

/* Of two limits of one kind, the lower holds. */
static inline void mb_add_limit(struct mb_limits *limits, enum mb_limit_kind kind, uint64_t most)
{
    if (!mb_exceeds(limits, kind, most))
        limits->most[kind] = most;
    limits->set |= 1U << kind;
}

/* `limits`, and then each of `fallback` whose kind it lacks. */
static inline struct mb_limits mb_limits_over(const struct mb_limits *limits,
                                              const struct mb_limits *fallback)
{
    struct mb_limits both = *limits;
    for (enum mb_limit_kind kind = 0; kind < MB_LIMIT_COUNT; kind++)
        if (mb_has_limit(fallback, kind) && !mb_has_limit(limits, kind))
            mb_add_limit(&both, kind, fallback->most[kind]);
    return both;
}

#endif
