/* The program's environment: a few variables of mapbox's own, and the box's putenv lines. */
#include "core/config/compile/internal.h"

#include "base/text.h"

#include <stdlib.h>

static const char *value_of(const struct mb_env_line *line)
{
    return line->value != NULL ? line->value : getenv(line->name);
}

const char *mb_box_search(const struct mb_maker *maker)
{
    const char *search = maker->places->search;
    MB_EACH(line, &maker->box->environment)
        if (mb_equal(line->name, "PATH") && value_of(line) != NULL)
            search = value_of(line);
    return search;
}

static void set(struct mb_maker *maker, const char *name, const char *value)
{
    if (value == NULL)
        return;
    const char *entry = mb_format(maker->arena, "%s=%s", name, value);
    MB_EACH(old, &maker->grant->environment) {
        if (strncmp(*old, entry, strlen(name) + 1) == 0) {
            *old = entry;
            return;
        }
    }
    MB_PUSH(maker->arena, &maker->grant->environment, entry);
}

/* The caller's PWD may be stale, or lead through links that the box would hide. */
static const char *shown_directory(struct mb_maker *maker, const char *path)
{
    if (path[0] != '/' || mb_follow_path(maker, path) != maker->cwd)
        return maker->command->cwd;
    mb_trail_show(maker);
    return path;
}

void mb_grant_environment(struct mb_maker *maker)
{
    set(maker, "PATH", maker->places->search);
    set(maker, "HOME", maker->home);
    set(maker, "TMPDIR", maker->scratch);
    MB_EACH(line, &maker->box->environment) {
        const char *value = value_of(line);
        if (value != NULL && line->value == NULL && mb_equal(line->name, "PWD"))
            value = shown_directory(maker, value);
        set(maker, line->name, value);
    }
    set(maker, "DISPLAY", maker->grant->display.name);
    MB_PUSH(maker->arena, &maker->grant->environment, NULL);
}
