/* The shorthands that --save remembers for a root. They lie in the state directory, which no box
 * can write. The file is FIRST_LINE, and then one line of NAME VALUE for each. */
#include "cli/workspace/internal.h"

#include "base/quote.h"

#define FIRST_LINE "mapbox-workspace 1\n"

static bool names_path(struct mb_shorthand shorthand)
{
    return mb_equal(shorthand.name, "ro") || mb_equal(shorthand.name, "rw");
}

static const char *store(const struct mb_workspace *workspace)
{
    return mb_path_join(workspace->arena, workspace->spec->dirs.state_home, "workspaces");
}

/* Sets `*text` to the file's, or to that of an empty one. */
static int read_saved(const struct mb_workspace *workspace, const char **path, char **text,
                      struct mb_err *err)
{
    MB_TRY(mb_workspace_reserve(workspace, store(workspace), path, err));
    *text = access(*path, F_OK) < 0 && errno == ENOENT ? mb_arena_copy(workspace->arena, FIRST_LINE)
                                                       : mb_workspace_read(workspace->arena, *path);
    if (*text != NULL && mb_starts_with(*text, FIRST_LINE))
        return 0;
    (void)mb_fail(err, MB_NOWHERE, "%s is not a file of saved options that this mapbox can read",
                  *path);
    return mb_hint(err, "to forget them: rm %s", mb_quote_for_shell(workspace->arena, *path));
}

static int apply(struct mb_workspace *workspace, struct mb_shorthand saved, struct mb_err *err)
{
    if (names_path(saved)) {
        const char *real = mb_workspace_resolve(workspace, saved.value, NULL);
        if (real == NULL || !mb_equal(real, saved.value))
            return mb_refuse(err, MB_NOWHERE, "the saved --%s %s now leads through a symbolic link",
                             saved.name, saved.value);
    }
    return mb_shorthand_apply(workspace->arena, saved, &workspace->request.options, err);
}

/* A run in `outer` could have made this root with `git init`, to get at what is hidden there. */
static int keep_hidden(struct mb_workspace *workspace, const char *outer, struct mb_err *err)
{
    struct mb_arena *arena = workspace->arena;
    struct mb_workspace around = *workspace;
    const char *path;
    char *text, *top = mb_arena_copy(arena, outer);
    around.root = outer;
    MB_TRY(read_saved(&around, &path, &text, err));
    /* --hide has no way to quote a wildcard, and ? matches each of them. */
    for (char *wild = top; (wild = strpbrk(wild, "*[")) != NULL;)
        *wild = '?';
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        if (!mb_equal(strsep(&line, " "), "hide") || line == NULL || line[0] == '\0')
            continue;
        bool is_name = strchr(line, '/') == NULL && !mb_equal(line, "~");
        const char *pattern = is_name ? mb_arena_format(arena, "%s/**/%s", top, line) : line;
        MB_TRY(apply(workspace, (struct mb_shorthand){"hide", pattern}, err));
    }
    return 0;
}

int mb_workspace_saved_load(struct mb_workspace *workspace, struct mb_err *err)
{
    struct mb_cli_options *options = &workspace->request.options;
    const char *path;
    char *text;
    if (access(store(workspace), F_OK) < 0 && errno == ENOENT)
        return 0;
    MB_TRY(read_saved(workspace, &path, &text, err));
    /* What was typed goes last, so that its --env wins. */
    mb_strings typed = options->rules;
    options->rules = (mb_strings){0};
    options->exec_rules.capacity = options->exec_rules.count;
    text += strlen(FIRST_LINE);
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        const char *name = strsep(&line, " ");
        if (name[0] != '\0' &&
            apply(workspace, (struct mb_shorthand){name, line ? line : ""}, err) < 0)
            return mb_hint(err, "it is a line of %s, which you can edit or remove", path);
    }
    MB_EACH(outer, &workspace->outer_roots)
        MB_TRY(keep_hidden(workspace, *outer, err));
    MB_EACH(rule, &typed)
        MB_PUSH(workspace->arena, &options->rules, *rule);
    return 0;
}

/* The value as it must be for a run in any directory; NULL if there is none. */
static const char *lasting_value(const struct mb_workspace *workspace, struct mb_shorthand given)
{
    const char *cwd = workspace->spec->command.cwd, *value = given.value;
    if (names_path(given))
        return mb_workspace_resolve(workspace, mb_path_join(workspace->arena, cwd, value), NULL);
    if (!mb_equal(given.name, "hide") || strchr(value, '/') == NULL || value[0] == '/' ||
        mb_starts_with(value, "~/"))
        return value;
    /* In the stored pattern, a wildcard in the directory's own name would match other names. */
    return strpbrk(cwd, "*?[") == NULL ? mb_path_join(workspace->arena, cwd, value) : NULL;
}

int mb_workspace_saved_add(const struct mb_workspace *workspace, mb_shorthands shorthands,
                           struct mb_err *err)
{
    struct mb_arena *arena = workspace->arena;
    const char *path;
    char *text;
    MB_TRY(read_saved(workspace, &path, &text, err));
    if (!mb_ends_with(text, "\n"))
        text = mb_arena_format(arena, "%s\n", text);
    MB_EACH(given, &shorthands) {
        const char *value = lasting_value(workspace, *given);
        if (value == NULL || strchr(value, '\n') != NULL)
            return mb_fail(err, MB_NOWHERE, "--%s %s cannot be saved as one line with a full path",
                           given->name, given->value);
        const char *line = mb_arena_format(arena, "\n%s %s\n", given->name, value);
        char *old = strstr(text, line);
        if (old != NULL)
            memmove(old, old + strlen(line) - 1, strlen(old) - strlen(line) + 2);
        text = mb_arena_format(arena, "%s%s", text, line + 1);
    }
    const char *directory = mb_workspace_resolve(workspace, store(workspace), NULL);
    MB_TRY(mb_workspace_write(arena, directory ? directory : store(workspace), mb_path_base(path),
                              text, err));
    mb_say(stderr, "the options for %s are saved in %s", workspace->root, path);
    return 0;
}
