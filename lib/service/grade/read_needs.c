/* Which checks need which, and an order that respects that. */
#include "service/grade/reader.h"

#include "core/config/parse/source.h"

enum visit { UNSEEN, OPEN, PLACED };

struct sorting {
    struct mb_suite_reader *reader;
    const struct mb_yaml *checks;
    enum visit *visits;
    size_t *next; /* for an open check, the need that is being followed */
};

static int find_need(const struct sorting *sorting, const struct mb_yaml *need, size_t *index)
{
    struct mb_err *err = sorting->reader->err;
    struct mb_guess guess = {0};
    MB_TRY(mb_yaml_text(need, &guess.word, err));
    const struct mb_yaml *found = mb_yaml_member(sorting->checks, guess.word);
    if (found != NULL) {
        *index = (size_t)(found - sorting->checks->members.items);
        return 0;
    }
    MB_EACH(check, &sorting->checks->members)
        mb_guess_offer(&guess, check->key->text);
    int result = mb_fail(err, need->at, "there is no check '%.80s'", guess.word);
    return guess.best != NULL ? mb_hint(err, "did you mean '%s'?", guess.best) : result;
}

static int fail_cycle(const struct sorting *sorting, size_t start, struct mb_loc at)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_check *checks = sorting->reader->suite->checks.items;
    const char *chain = checks[start].name;
    size_t index = start;
    do {
        index = sorting->next[index];
        chain = mb_arena_format(&arena, "%.800s needs %.80s", chain, checks[index].name);
    } while (index != start);
    return mb_fail(sorting->reader->err, at, "the needs form a cycle: %s", chain);
}

static int place(const struct sorting *sorting, size_t index)
{
    struct mb_suite_reader *reader = sorting->reader;
    struct mb_check *checks = reader->suite->checks.items;
    const struct mb_yaml *needs = mb_yaml_member(&sorting->checks->members.items[index], "needs");
    if (sorting->visits[index] == PLACED)
        return 0;
    sorting->visits[index] = OPEN;
    bool several = needs != NULL && needs->kind == MB_SEQUENCE;
    for (size_t i = 0; needs != NULL && i < (several ? needs->members.count : 1); i++) {
        const struct mb_yaml *need = several ? &needs->members.items[i] : needs;
        size_t other = 0;
        MB_TRY(find_need(sorting, need, &other));
        MB_EACH(earlier, &checks[index].needs)
            if (*earlier == other)
                return mb_fail(reader->err, need->at, "'%.80s' is needed twice", need->text);
        sorting->next[index] = other;
        if (sorting->visits[other] == OPEN)
            return fail_cycle(sorting, index, need->at);
        MB_TRY(place(sorting, other));
        checks[other].is_needed = true;
        MB_PUSH(reader->arena, &checks[index].needs, other);
    }
    sorting->visits[index] = PLACED;
    MB_PUSH(reader->arena, &reader->suite->order, index);
    return 0;
}

int mb_grade_read_needs(struct mb_suite_reader *reader, const struct mb_yaml *checks)
{
    size_t count = checks->members.count;
    struct sorting sorting = {reader, checks,
                              mb_arena_alloc(reader->arena, count, sizeof(enum visit)),
                              mb_arena_alloc(reader->arena, count, sizeof(size_t))};
    for (size_t i = 0; i < count; i++)
        MB_TRY(place(&sorting, i));
    return 0;
}
