#include "core/config/lookup/apply_usage.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "core/config/parse/endpoint.h"
#include "core/policy/policy.h"

#include <fcntl.h>
#include <stdlib.h>

enum { LIST_BYTES_MAX = 1 << 18 };

static const struct mb_loc typed = {"(the usage: named on the command line)"};

/* The usage's variables go first, so that any putenv line overrides them. */
static void pass_variables(struct mb_arena *arena, const struct mb_facts *facts, struct mb_box *box)
{
    static const struct mb_loc at = {"(the usage: real-home)"};
    __typeof__(box->environment) lines = {0};
    if (facts->parsed->real_home && facts->home != NULL)
        MB_PUSH(arena, &lines, (struct mb_env_line){"HOME", facts->home, &at});
    MB_EACH(line, &facts->parsed->usage->variables)
        MB_PUSH(arena, &lines, *line);
    MB_EACH(line, &box->environment)
        MB_PUSH(arena, &lines, *line);
    box->environment = lines;
}

/* These classes may write every file in their parameters, so a label cannot list an input. */
static void grant_inputs(struct mb_arena *arena, const struct mb_command_line *parsed,
                         struct mb_selected_box *selected)
{
    bool workspace = mb_equal(selected->class_name, "workspace");
    if (!workspace && !mb_equal(selected->class_name, "netclient") &&
        !mb_equal(selected->class_name, "editor"))
        return;
    MB_EACH(word, &parsed->words) {
        size_t length = strlen(word->text);
        if (word->role != MB_ROLE_READ || (word->option == NULL && !workspace) || length == 0 ||
            length >= PATH_MAX)
            continue;
        struct mb_name name = {word->text, NULL, (uint32_t)length, MB_ARGUMENT};
        MB_PUSH(arena, &selected->box.paths,
                (struct mb_path_line){name, word->option != NULL ? word->option->at : &typed,
                                      MB_READ, true});
    }
}

/* A workspace reaches the host of each URL that was typed, on that URL's port alone. */
static void grant_urls(struct mb_arena *arena, const struct mb_command_line *parsed,
                       struct mb_selected_box *selected)
{
    if (!mb_equal(selected->class_name, "workspace"))
        return;
    MB_EACH(word, &parsed->words) {
        struct mb_url url;
        struct mb_net_rule rule = {true, MB_CONNECT, MB_TCP, .at = &typed};
        if (word->role == MB_ROLE_URL && mb_url_parse(arena, word->text, &url) &&
            url.port != NULL && mb_host_parse(arena, url.host, &rule.host) &&
            mb_host_is_single(&rule.host) && mb_ports_parse(url.port, &rule.ports) &&
            mb_ports_is_single(rule.ports))
            MB_PUSH(arena, &selected->box.network, rule);
    }
}

static struct mb_name written_name(const char *path)
{
    return (struct mb_name){path, NULL, (uint32_t)strlen(path), MB_WRITTEN};
}

/* The real home as HOME would fail the program's own writes there. So its settings are renamed,
 * read-only, into a temporary one. */
static void grant_settings(struct mb_arena *arena, const struct mb_facts *facts, struct mb_box *box)
{
    if (facts->home == NULL || box->home != NULL)
        return;
    MB_EACH(name, &facts->parsed->usage->settings) {
        const char *path = mb_path_join(arena, facts->home, name->text);
        if (access(path, R_OK) == 0)
            MB_PUSH(arena, &box->renames,
                    (struct mb_rename_line){
                        .from = written_name(mb_path_join(arena, MB_OWN_SCRATCH, name->text)),
                        .to = written_name(path),
                        .at = name});
    }
}

/* Grants the usage's `inherited` files in `start` and above it. Whoever supplied a directory could
 * have made one of them a link to a secret, so a name that realpath(3) changes is passed over. */
static void inherit_from(struct mb_arena *arena, const struct mb_usage *usage, const char *start,
                         struct mb_box *box)
{
    char directory[PATH_MAX], real[PATH_MAX];
    for (bool more = realpath(start, directory) != NULL; more; mb_path_pop(directory)) {
        more = !mb_path_is_root(directory);
        MB_EACH(name, &usage->inherited) {
            const char *path = mb_path_join(arena, directory, name->text);
            struct stat status;
            if (lstat(path, &status) == 0 && S_ISREG(status.st_mode) &&
                realpath(path, real) != NULL && mb_equal(path, real))
                MB_PUSH(arena, &box->paths,
                        (struct mb_path_line){written_name(path), name, MB_READ, true});
        }
    }
}

static void grant_inherited(struct mb_arena *arena, const struct mb_command_line *parsed,
                            struct mb_box *box)
{
    if (parsed->usage->inherited.count == 0)
        return;
    inherit_from(arena, parsed->usage, ".", box);
    MB_EACH(word, &parsed->words) {
        struct stat status;
        if (word->role == MB_ROLE_READ && stat(word->text, &status) == 0 && S_ISDIR(status.st_mode))
            inherit_from(arena, parsed->usage, word->text, box);
    }
}

/* %c and %d never grant writing to the home. A program that found out halfway would already have
 * replaced its output, or would take its files for read-only. */
static int check_cwd(struct mb_arena *arena, const struct mb_facts *facts, const struct mb_box *box,
                     struct mb_err *err)
{
    char home[PATH_MAX], place[PATH_MAX];
    if (facts->home == NULL || realpath(facts->home, home) == NULL)
        return 0;
    MB_EACH(line, &box->paths) {
        if (!line->allow || !(line->rights & MB_WRITE) || line->name.origin != MB_PLACE ||
            realpath(line->name.path, place) == NULL || mb_path_beneath(home, place) == NULL)
            continue;
        const char *rule =
            mb_arena_format(arena, "path allow read,write %s", mb_quote_for_box(arena, place));
        mb_refuse(err, MB_NOWHERE,
                  "%s needs to write files in %s that no argument names, and that is your home "
                  "directory, or above it",
                  facts->argv[0], place);
        return mb_hint(err,
                       "name the files, or start in a subdirectory; to allow all of it, dot files "
                       "included: --rule %s",
                       mb_quote_for_shell(arena, rule));
    }
    return 0;
}

int mb_usage_apply(struct mb_arena *arena, const struct mb_facts *facts,
                   const struct mb_cli_options *options, struct mb_selected_box *selected,
                   struct mb_err *err)
{
    selected->box.traits = facts->parsed->traits;
    pass_variables(arena, facts, &selected->box);
    grant_inputs(arena, facts->parsed, selected);
    grant_urls(arena, facts->parsed, selected);
    grant_inherited(arena, facts->parsed, &selected->box);
    grant_settings(arena, facts, &selected->box);
    /* A --rule may grant the very files that are needed. */
    return facts->parsed->writes_cwd && options->rules.count == 0
               ? check_cwd(arena, facts, &selected->box, err)
               : 0;
}

/* False if the list cannot be read ahead of the program. One that is missing is for it to report.
 */
static bool add_listed(struct mb_arena *arena, const char *name, struct mb_command_line *line)
{
    struct stat status;
    if (mb_equal(name, "-") || strstr(name, "://") != NULL)
        return false;
    if (stat(name, &status) < 0)
        return true;
    if (!S_ISREG(status.st_mode) || status.st_size > LIST_BYTES_MAX)
        return false;
    size_t size = (size_t)status.st_size + 1;
    char *text = mb_arena_alloc(arena, size, 1);
    (void)mb_read_start(AT_FDCWD, name, text, size);
    for (const char *url; (url = strsep(&text, "\r\n")) != NULL;)
        if (*(url += strspn(url, " \t")) != '\0')
            MB_PUSH(arena, &line->words, (struct mb_parsed_word){url, NULL, MB_ROLE_URL});
    return true;
}

int mb_usage_read_lists(struct mb_arena *arena, const struct mb_cli_options *options,
                        const struct mb_command_line **parsed, struct mb_err *err)
{
    struct mb_command_line *line = MB_NEW(arena, struct mb_command_line);
    *line = **parsed;
    line->words = (__typeof__(line->words)){0};
    MB_EACH(word, &(*parsed)->words) {
        struct mb_parsed_word copy = *word;
        if (word->role == MB_ROLE_URL_LIST) {
            /* A client that is refused its hosts would try again for minutes. */
            if (!add_listed(arena, word->text, line) && options->rules.count == 0) {
                mb_refuse(err, MB_NOWHERE, "cannot tell which hosts the list %.200s names",
                          word->text);
                return mb_hint(err, "put the URLs in an ordinary file of at most %d KiB",
                               LIST_BYTES_MAX >> 10);
            }
            copy.role = mb_equal(word->text, "-") ? MB_ROLE_TEXT : MB_ROLE_READ;
        }
        MB_PUSH(arena, &line->words, copy);
    }
    *parsed = line;
    return 0;
}
