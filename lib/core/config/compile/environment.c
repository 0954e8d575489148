/* The program's environment: a few variables of mapbox's own, and the box's putenv lines. */
#include "core/config/compile/internal.h"

#include "base/text.h"

#include <stdlib.h>

static const char *value_of(const struct mb_env_line *line)
{
    return line->value != NULL ? line->value : getenv(line->name);
}

const char *mb_grant_search_path(const struct mb_compiler *compiler)
{
    const char *search = compiler->dirs->search;
    MB_EACH(line, &compiler->box->environment)
        if (mb_equal(line->name, "PATH") && value_of(line) != NULL)
            search = value_of(line);
    return search;
}

static void set(struct mb_compiler *compiler, const char *name, const char *value)
{
    if (value == NULL)
        return;
    const char *entry = mb_arena_format(compiler->arena, "%s=%s", name, value);
    MB_EACH(old, &compiler->grant->environment) {
        if (strncmp(*old, entry, strlen(name) + 1) == 0) {
            *old = entry;
            return;
        }
    }
    MB_PUSH(compiler->arena, &compiler->grant->environment, entry);
}

/* The caller's PWD may be stale, or lead through links that the box would hide. */
static const char *shown_directory(struct mb_compiler *compiler, const char *path)
{
    if (path[0] != '/' || mb_link_chain_follow_path(compiler, path) != compiler->cwd)
        return compiler->command->cwd;
    mb_link_chain_show(compiler);
    return path;
}

void mb_grant_environment(struct mb_compiler *compiler)
{
    set(compiler, "PATH", compiler->dirs->search);
    set(compiler, "HOME", compiler->home);
    set(compiler, "TMPDIR", compiler->scratch);
    MB_EACH(line, &compiler->box->environment) {
        const char *value = value_of(line);
        if (value != NULL && line->value == NULL && mb_equal(line->name, "PWD"))
            value = shown_directory(compiler, value);
        set(compiler, line->name, value);
    }
    set(compiler, "DISPLAY", compiler->grant->display.name);
    MB_PUSH(compiler->arena, &compiler->grant->environment, NULL);
}
