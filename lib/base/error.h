/* Errors that say where and why. Libraries fill one in and return -errno; commands print it. */
#ifndef MB_BASE_ERROR_H
#define MB_BASE_ERROR_H

#include <stdio.h>

/* mapbox's own exit statuses. */
enum mb_status {
    MB_EXIT_LEFT_FILES = 123,
    MB_EXIT_LIMIT = 124,
    MB_EXIT_ERROR = 125,
    MB_EXIT_REFUSED = 126,
    MB_EXIT_NOT_FOUND = 127,
};

/* A place in something that a user wrote. The strings are borrowed; zero or NULL means unknown. */
struct mb_loc {
    const char *file; /* a path, or the option that carried the text, such as "--type" */
    const char *text; /* the whole line, without its end */
    int line;
    int column; /* in bytes, from 1 */
};
#define MB_NOWHERE ((struct mb_loc){0})

enum { MB_MESSAGE_MAX = 1024, MB_HINTS_MAX = 4 };

struct mb_err {
    struct mb_loc at;
    enum mb_status status;
    int cause; /* an errno value */
    char what[MB_MESSAGE_MAX];
    char hints[MB_HINTS_MAX][MB_MESSAGE_MAX];
    int hint_count;
};

#define MB_PRINTF(string, first) __attribute__((format(printf, string, first)))

/* Each of these three replaces what `err` held and returns a negative errno value. */

/* Bad input, status 125. Returns -EINVAL. */
MB_PRINTF(3, 4) int mb_fail(struct mb_err *err, struct mb_loc at, const char *format, ...);
/* A failed system call, status 125: the text of `cause` is appended. Returns -cause. */
MB_PRINTF(4, 5)
int mb_fail_errno(struct mb_err *err, struct mb_loc at, int cause, const char *format, ...);
/* A program that may not run, status 126. Returns -EPERM. */
MB_PRINTF(3, 4) int mb_refuse(struct mb_err *err, struct mb_loc at, const char *format, ...);

/* Adds a line of advice to an error that is already filled in, and returns its -errno again. */
MB_PRINTF(2, 3) int mb_hint(struct mb_err *err, const char *format, ...);

/* Prints "mapbox: FILE:LINE:COLUMN: WHAT", the line with a caret, and the hints, all escaped. */
void mb_err_print(const struct mb_err *err, FILE *out);

/* Prints "mapbox: ", the escaped message and a newline. */
MB_PRINTF(2, 3) void mb_say(FILE *out, const char *format, ...);

/* Returns from the calling function if `call` gives a negative errno value. */
#define MB_TRY(call)                 \
    do {                             \
        int mb_tried_ = (int)(call); \
        if (mb_tried_ < 0)           \
            return mb_tried_;        \
    } while (0)

#endif
