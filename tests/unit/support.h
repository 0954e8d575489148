/* What the unit tests share: cmocka, an arena, seeded randomness, and rules as short text. */
#ifndef TESTS_UNIT_SUPPORT_H
#define TESTS_UNIT_SUPPORT_H

#include "core/config/parse/read_box.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* It lasts until the test program ends. */
extern struct mb_arena test_arena;

/* A number below `bound`, from a sequence that is the same on every run. */
unsigned random_below(unsigned bound);
#define RANDOM_OF(array) ((array)[random_below(MB_COUNT(array))])

/* Words parted by single spaces, with a final NULL. */
const char *const *split_words(const char *line);
/* A file of the checkout. */
struct mb_text source_file(const char *name);

/* "PATH" or "PATH|PATTERN". */
const char *show_name(struct mb_name name);
/* Each line as "+rw:NAME" or "-x:NAME", parted by spaces. Those of common.box are left out. */
const char *show_paths(const struct mb_box *box);
/* All that a user would see. */
const char *show_error(const struct mb_err *err);

void check_contains(const char *text, const char *part, const char *file, int line);
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

/* Fails the test with the error's own words unless `result` is 0 or more. */
void check_worked(int result, const struct mb_err *err, const char *file, int line);
#define assert_worked(result, err) check_worked(result, err, __FILE__, __LINE__)

#endif
