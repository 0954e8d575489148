#include "progress.h"

#include "base/text.h"

#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

static bool is_watched(void)
{
    const char *kind = getenv("TERM");
    return tcgetpgrp(STDERR_FILENO) == getpgrp() && (kind == NULL || !mb_equal(kind, "dumb"));
}

void show_progress(const struct mb_progress *progress)
{
    MB_SCOPED_ARENA(arena);
    struct winsize size = {0};
    if (!is_watched())
        return;
    const char *line =
        mb_arena_format(&arena, "%zu of %zu checks", progress->checks_done, progress->checks);
    if (progress->submissions > 1)
        line = mb_arena_format(&arena, "%s, %zu of %zu submissions", line,
                               progress->submissions_done, progress->submissions);
    /* A line that wrapped could not be rewritten. */
    (void)ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
    fprintf(stderr, "\r%.*s\033[K", size.ws_col - 1, line);
}

void clear_progress(void)
{
    if (is_watched())
        fputs("\r\033[K", stderr);
}
