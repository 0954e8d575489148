/* What the fuzzers share: a fixed command, and the promises that hold for any input. */
#ifndef TESTS_FUZZ_FUZZ_H
#define TESTS_FUZZ_FUZZ_H

#include "core/config/parse/expand.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void require(bool promise)
{
    if (!promise)
        abort();
}

static inline enum mb_presence look(const struct mb_facts *facts, const char *name)
{
    (void)facts;
    return strcmp(name, "dir") == 0 ? MB_IS_DIRECTORY : MB_ABSENT;
}

static inline struct mb_facts fixed_facts(void)
{
    static const char *const argv[] = {
        "p", "-vo", "a*[$b\\", "d/x.c", "--in=..", "http://a.org:81/f", "dir", NULL};
    return (struct mb_facts){argv, "/work", "/home/u", "/app", look};
}

/* An error has words, and a caret that is within its line. */
static inline bool failed(int result, const struct mb_err *err)
{
    if (result >= 0)
        return false;
    require(err->what[0] != '\0' && err->at.file != NULL);
    require(err->at.text == NULL || (size_t)err->at.column <= strlen(err->at.text) + 1);
    return true;
}

static inline void check_name(struct mb_name name)
{
    require(name.path[0] != '\0' && name.typed <= strlen(name.path));
    require(name.pattern == NULL ||
            (name.pattern[0] != '\0' && !mb_path_has_dot_dot(name.pattern)));
}

#endif
