/* The settings that are generated in a workspace's HOME, from the allowed keys of the user's own.
 */
#include "cli/workspace/internal.h"

#include "base/bytes.h"
#include "cli/workspace/git_config.h"

#include <fnmatch.h>
#include <stdlib.h>

#define HEADING "# mapbox writes this file anew for each run, from your own settings.\n"

enum { INCLUDE_DEPTH_MAX = 10, GIT_FILES_MAX = 256 };

static void append(struct mb_bytes *out, const char *text)
{
    mb_bytes_add(out, text, strlen(text));
}

/* The file that `variable` names, with `name` beneath it if given; or else `fallback`. */
static const char *place(const struct mb_workspace *workspace, const char *variable,
                         const char *name, const char *fallback)
{
    const char *value = getenv(variable);
    if (value == NULL || value[0] != '/')
        return mb_workspace_path(workspace, "/", fallback);
    return name != NULL ? mb_path_join(workspace->arena, value, name) : value;
}

static const char *in_config_home(const struct mb_workspace *workspace, const char *name)
{
    return mb_path_join(workspace->arena, place(workspace, "XDG_CONFIG_HOME", NULL, "~/.config"),
                        name);
}

static char *read_source(const struct mb_workspace *workspace, const char *path)
{
    return mb_workspace_read(workspace->arena, mb_workspace_trusted_path(workspace, path));
}

/* With nothing to write, a file that the box has made for itself is left alone. */
static int install(const struct mb_workspace *workspace, const char *name, const char *body,
                   struct mb_err *err)
{
    struct mb_arena *arena = workspace->arena;
    const char *text = mb_arena_format(arena, HEADING "%s", body);
    const char *old = read_source(workspace, mb_path_join(arena, workspace->home, name));
    if ((old != NULL && mb_equal(old, text)) ||
        (body[0] == '\0' && (old == NULL || !mb_starts_with(old, HEADING))))
        return 0;
    return mb_workspace_write(arena, workspace->home, name, text, err);
}

/* Of includeIf's conditions only gitdir is known here, which is the one that picks an identity. */
static bool include_applies(const struct mb_workspace *workspace, const char *key, const char *file)
{
    struct mb_arena *arena = workspace->arena;
    bool folds = mb_starts_with(key, "includeif.gitdir/i:");
    if (!folds && !mb_starts_with(key, "includeif.gitdir:"))
        return mb_equal(key, "include.path");
    const char *start = strchr(key, ':') + 1;
    const char *pattern = mb_arena_copy_bytes(arena, start, (size_t)(strrchr(key, '.') - start));
    pattern = mb_starts_with(pattern, "./")
                  ? mb_path_join(arena, mb_path_parent(arena, file), pattern + 2)
                  : mb_workspace_path(workspace, "*", pattern);
    pattern = mb_arena_format(arena, "%s%s", pattern, mb_ends_with(pattern, "/") ? "*" : "");
    const char *owner = workspace->git_directory != NULL
                            ? workspace->git_directory
                            : mb_path_join(arena, workspace->root, ".git");
    return fnmatch(pattern, owner, folds ? FNM_CASEFOLD : 0) == 0;
}

/* Adds the entries of `file` and of what it includes. With `entries` NULL, only notes the files. */
static void read_git(struct mb_workspace *workspace, const char *file, int depth,
                     mb_git_entries *entries)
{
    struct mb_arena *arena = workspace->arena;
    mb_git_entries own = {0};
    if (depth > INCLUDE_DEPTH_MAX || workspace->git_files.count == GIT_FILES_MAX)
        return;
    MB_PUSH(arena, &workspace->git_files, file);
    const char *text = read_source(workspace, file);
    (void)mb_git_config_parse(arena, text != NULL ? text : "", &own);
    MB_EACH(entry, &own) {
        if (mb_equal(entry->key, "core.hookspath") && entry->value && entry->value[0] != '\0')
            MB_PUSH(arena, &workspace->hook_paths, entry->value);
        if (mb_git_entry_is_include(*entry))
            read_git(workspace,
                     mb_workspace_path(workspace, mb_path_parent(arena, file), entry->value),
                     depth + 1, include_applies(workspace, entry->key, file) ? entries : NULL);
        else if (entries != NULL)
            MB_PUSH(arena, entries, *entry);
    }
}

static int write_git(struct mb_workspace *workspace, struct mb_err *err)
{
    struct mb_arena *arena = workspace->arena;
    mb_git_entries entries = {0};
    read_git(workspace, place(workspace, "GIT_CONFIG_SYSTEM", NULL, "/etc/gitconfig"), 0, &entries);
    if (getenv("GIT_CONFIG_GLOBAL") == NULL)
        read_git(workspace, in_config_home(workspace, "git/config"), 0, &entries);
    read_git(workspace, place(workspace, "GIT_CONFIG_GLOBAL", NULL, "~/.gitconfig"), 0, &entries);
    /* git stops if it can see this file but not read it, as under `tolerate metadata`. */
    mb_workspace_add_variable(workspace, "GIT_CONFIG_NOSYSTEM", "1");

    MB_SCOPED_BYTES(out);
    const char *ignore = in_config_home(workspace, "git/ignore");
    MB_EACH(entry, &entries) {
        const char *value = entry->value;
        if (mb_equal(entry->key, "core.excludesfile") && value != NULL)
            ignore = mb_workspace_path(workspace, workspace->root, value);
        /* An alias that starts with ! is a shell script, which may hold anything. */
        if (!mb_workspace_list_allows(workspace, "git", entry->key) ||
            (mb_starts_with(entry->key, "alias.") && value != NULL && value[0] == '!'))
            continue;
        entry->value = value != NULL ? mb_without_url_credentials(arena, value) : NULL;
        append(&out, mb_git_config_format(arena, *entry));
    }
    MB_TRY(install(workspace, ".config/git/config", mb_bytes_text(&out), err));
    /* Unless this exists, `git config --global` writes to the generated file, and is undone. */
    if (out.size > 0 && !mb_workspace_has(arena, workspace->home, ".gitconfig"))
        MB_TRY(mb_workspace_write(arena, workspace->home, ".gitconfig", "", err));
    const char *patterns = read_source(workspace, ignore);
    patterns += patterns != NULL && mb_starts_with(patterns, "\xef\xbb\xbf") ? 3 : 0;
    return install(workspace, ".config/git/ignore", patterns != NULL ? patterns : "", err);
}

/* `length` bytes of a key or a section, without blanks, quotes or the [] of an npm list. */
static char *plain_name(struct mb_arena *arena, const char *tool, const char *text, size_t length)
{
    char *name = mb_arena_alloc(arena, length + 1, 1), *out = name;
    for (size_t i = 0; i < length; i++)
        if (strchr(" \t\r\"'[]", text[i]) == NULL)
            *out++ = (char)(text[i] == '_' && mb_equal(tool, "pip") ? '-' : text[i]);
    return name;
}

/* The length of the entry at `line`, with the lines that continue it: for pip those that are
 * indented, and for cargo the rest of an array or of a long string. */
static size_t entry_length(const char *tool, const char *line)
{
    const char *end = line + strcspn(line, "\n");
    while (mb_equal(tool, "pip") && *end != '\0' && strspn(end + 1, " \t") > strspn(line, " \t"))
        end += 1 + strcspn(end + 1, "\n");
    if (!mb_equal(tool, "cargo"))
        return (size_t)(end - line);
    int depth = 0;
    for (end = line; *end != '\0' && (*end != '\n' || depth > 0); end += *end != '\0') {
        depth += (*end == '[') - (*end == ']');
        if (*end == '#')
            end += strcspn(end, "\n") - 1;
        if (*end != '"' && *end != '\'')
            continue;
        const char *opening = end;
        size_t width = end[1] == *end && end[2] == *end ? 3 : 1;
        for (end += width; *end != '\0' && strncmp(end, opening, width) != 0; end++)
            end += *opening == '"' && *end == '\\' && end[1] != '\0';
        end += *end != '\0' ? width - 1 : 0;
    }
    return (size_t)(end - line);
}

/* The other tools' files are all lines of KEY = VALUE, some under [SECTION] headings. */
static void filter(const struct mb_workspace *workspace, const char *tool, const char *text,
                   struct mb_bytes *out)
{
    struct mb_arena *arena = workspace->arena;
    const char *section = "", *heading = "";
    for (size_t length; *text != '\0'; text += length + (text[length] != '\0')) {
        const char *start = text + strspn(text, " \t\r");
        length = strcspn(text, "\n");
        if (strchr("#;\n", *start) != NULL)
            continue;
        if (*start == '[') {
            size_t size = strcspn(start, "]\n");
            heading = mb_arena_format(arena, "%.*s]\n", (int)size, start);
            section = mb_arena_format(arena, "%s.", plain_name(arena, tool, start, size));
            continue;
        }
        length = entry_length(tool, text);
        size_t size = strcspn(start, mb_equal(tool, "pip") ? "=:\n" : "=\n");
        const char *key =
            mb_arena_format(arena, "%s%s", section, plain_name(arena, tool, start, size));
        if (!mb_workspace_list_allows(workspace, tool, key))
            continue;
        append(out, heading);
        const char *entry = mb_arena_copy_bytes(arena, text, length);
        if (strcasestr(key, "proxy") != NULL) {
            const char *value = entry + strcspn(entry, "=:");
            value += strspn(value, "=: \t\r\n\"'");
            entry = mb_arena_format(arena, "%.*s%s", (int)(value - entry), entry,
                                    mb_without_proxy_credentials(arena, value));
        }
        append(out, mb_without_url_credentials(arena, entry));
        append(out, "\n");
        heading = "";
    }
}

/* The source is the first of the two files that exists. */
static int write_tool(const struct mb_workspace *workspace, const char *tool, const char *name,
                      const char *source, const char *older, struct mb_err *err)
{
    MB_SCOPED_BYTES(out);
    const char *text = read_source(workspace, source);
    if (text == NULL && older != NULL)
        text = read_source(workspace, older);
    filter(workspace, tool, text != NULL ? text : "", &out);
    return install(workspace, name, mb_bytes_text(&out), err);
}

int mb_workspace_settings_write(struct mb_workspace *workspace, struct mb_err *err)
{
    const struct {
        const char *tool, *name, *source, *older;
    } files[] = {
        {"npm", ".npmrc", place(workspace, "NPM_CONFIG_USERCONFIG", NULL, "~/.npmrc")},
        {"pip", ".pip/pip.conf", mb_workspace_path(workspace, "/", "~/.pip/pip.conf")},
        {"pip", ".config/pip/pip.conf",
         place(workspace, "PIP_CONFIG_FILE", NULL, in_config_home(workspace, "pip/pip.conf")),
         "/etc/pip.conf"},
        {"cargo", ".cargo/config.toml",
         place(workspace, "CARGO_HOME", "config.toml", "~/.cargo/config.toml"),
         place(workspace, "CARGO_HOME", "config", "~/.cargo/config")},
        {"go", ".config/go/env",
         place(workspace, "GOENV", NULL, in_config_home(workspace, "go/env"))},
    };
    for (size_t i = 0; i < MB_COUNT(files); i++)
        MB_TRY(write_tool(workspace, files[i].tool, files[i].name, files[i].source, files[i].older,
                          err));
    return write_git(workspace, err);
}
