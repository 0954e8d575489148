#include "grants.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/run/shorthands.h"
#include "service/job/shell.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

static void add_option(struct mb_arena *arena, const char *name, const char *value,
                       struct mb_job_runner *runner)
{
    MB_PUSH(arena, &runner->options, mb_arena_format(arena, "--%s=%s", name, value));
    if (mb_equal(name, "env") && mb_starts_with(value, "PATH="))
        runner->path = value + strlen("PATH=");
}

/* An empty or relative entry, which is often a slip, would find programs in a submission. */
static const char *absolute_entries(struct mb_arena *arena, const char *path)
{
    const char *kept = "";
    char *rest = mb_arena_copy(arena, path);
    for (const char *entry; (entry = strsep(&rest, ":")) != NULL;)
        if (entry[0] == '/')
            kept = mb_arena_format(arena, "%s%s%s", kept, kept[0] != '\0' ? ":" : "", entry);
    return kept[0] != '\0' ? kept : MB_JOB_PATH;
}

/* A job's mapbox does not get this environment, so values go to it as options. */
static void pass_variables(struct mb_arena *arena, const char *pattern,
                           struct mb_job_runner *runner)
{
    for (char **entry = environ; *entry != NULL; entry++) {
        size_t length = strcspn(*entry, "=");
        const char *name = mb_arena_copy_bytes(arena, *entry, length);
        bool is_name =
            length > 0 &&
            name[strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] ==
                '\0';
        if (!is_name || (*entry)[length] != '=' || fnmatch(pattern, name, 0) != 0)
            continue;
        const char *value = *entry + length + 1;
        if (mb_equal(name, "PATH"))
            value = absolute_entries(arena, value);
        add_option(arena, "env", mb_arena_format(arena, "%s=%s", name, value), runner);
    }
}

static bool is_absolute(const char *word)
{
    return word[0] == '/' || (mb_starts_with(word, "$_") && !mb_starts_with(word, "$_PROJECT_DIR"));
}

/* A job starts in the copy of a submission, where a link could lead a relative path anywhere. */
static int check_rule(const char *rule, const mb_shell_tokens *words, struct mb_err *err)
{
    static const char *const pathless[] = {"putenv", "feature", "limit", "tolerate", "umask"};
    const struct mb_shell_token *word = words->items;
    size_t first_path = 1;
    for (size_t i = 0; i < MB_COUNT(pathless) && words->count > 0; i++)
        if (mb_equal(word->text, pathless[i]))
            first_path = SIZE_MAX;
    if (words->count > 2 && (mb_equal(word->text, "connect") || mb_equal(word->text, "accept")))
        first_path = mb_equal(word[2].text, "unix") ? 3 : SIZE_MAX;
    else if (words->count > 1 && mb_equal(word->text, "path"))
        first_path = mb_equal(word[1].text, "deny") ? SIZE_MAX : 3;
    else if (words->count > 3 && mb_equal(word->text, "rename"))
        first_path = 2;
    for (size_t i = 0; i < words->count; i++) {
        if (i < first_path || is_absolute(word[i].text))
            continue;
        (void)mb_fail(err, (struct mb_loc){"--rule", rule}, "'%.200s' is not an absolute path",
                      word[i].text);
        return mb_hint(err, "write it in full, or use --ro or --rw");
    }
    return 0;
}

static int add_rule(struct mb_arena *arena, const char *rule, struct mb_job_runner *runner,
                    struct mb_err *err)
{
    mb_shell_tokens words = mb_shell_split(arena, rule);
    MB_TRY(check_rule(rule, &words, err));
    add_option(arena, "rule", rule, runner);
    for (size_t i = 1; i < words.count && mb_equal(words.items[0].text, "putenv"); i++) {
        const char *word = words.items[i].text;
        if (mb_starts_with(word, "PATH="))
            runner->path = word + strlen("PATH=");
        else if (strchr(word, '=') == NULL)
            pass_variables(arena, word, runner);
    }
    return 0;
}

int add_grant(struct mb_arena *arena, const char *name, const char *value,
              struct mb_job_runner *runner, struct mb_err *err)
{
    char cwd[PATH_MAX];
    if (mb_equal(name, "rule"))
        return add_rule(arena, value, runner, err);
    MB_TRY(mb_shorthand_apply(arena, (struct mb_shorthand){name, value},
                              &(struct mb_cli_options){0}, err));
    if (mb_equal(name, "ro") || mb_equal(name, "rw")) {
        /* A job starts in the copy of a submission. */
        if (access(value, F_OK) < 0 || getcwd(cwd, sizeof cwd) == NULL)
            return mb_fail_errno(err, MB_NOWHERE, errno, "--%s %s", name, value);
        value = value[0] == '/' ? value : mb_path_join(arena, cwd, value);
    }
    if (mb_equal(name, "env") && strchr(value, '=') == NULL)
        pass_variables(arena, value, runner);
    else
        add_option(arena, name, value, runner);
    return 0;
}

/* The virtual environment from which the caller's shell takes python3, or NULL. */
static const char *active_venv(struct mb_arena *arena)
{
    const char *path = getenv("PATH");
    char *rest = path != NULL ? mb_arena_copy(arena, path) : NULL;
    for (const char *bin; (bin = strsep(&rest, ":")) != NULL;) {
        if (bin[0] != '/' || access(mb_path_join(arena, bin, "python3"), X_OK) < 0)
            continue;
        const char *top = mb_path_parent(arena, bin);
        return access(mb_path_join(arena, top, "pyvenv.cfg"), F_OK) == 0 ? top : NULL;
    }
    return NULL;
}

static void allow(struct mb_arena *arena, const char *rights, const char *path,
                  struct mb_job_runner *runner)
{
    add_option(arena, "rule",
               mb_arena_format(arena, "path allow %s %s", rights, mb_quote_for_box(arena, path)),
               runner);
}

/* Not all of `prefix`, which may be the course's own directory. */
static void allow_running(struct mb_arena *arena, const char *prefix, struct mb_job_runner *runner)
{
    static const char *const parts[] = {"bin", "lib", "lib64"};
    for (size_t i = 0; i < MB_COUNT(parts); i++)
        allow(arena, "read,exec", mb_path_join(arena, prefix, parts[i]), runner);
}

void grant_active_venv(struct mb_arena *arena, struct mb_job_runner *runner)
{
    char settings[4096] = "\n", base[PATH_MAX];
    if (runner->path != NULL || (runner->venv = active_venv(arena)) == NULL)
        return;
    const char *file = mb_path_join(arena, runner->venv, "pyvenv.cfg");
    allow(arena, "read", file, runner);
    allow_running(arena, runner->venv, runner);
    add_option(arena, "env", mb_arena_format(arena, "PATH=%s/bin:" MB_JOB_PATH, runner->venv),
               runner);
    (void)mb_read_start(AT_FDCWD, file, settings + 1, sizeof settings - 1);
    const char *home = strstr(settings, "\nhome = /");
    if (home == NULL)
        return;
    home = strchr(home, '/');
    const char *prefix =
        mb_path_parent(arena, mb_arena_copy_bytes(arena, home, strcspn(home, "\n")));
    if (realpath(prefix, base) != NULL && !mb_path_is_root(base) && !mb_equal(base, "/usr"))
        allow_running(arena, prefix, runner);
}
