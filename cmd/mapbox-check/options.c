#include "options.h"
#include "grants.h"

#include "base/text.h"
#include "cli/args/option.h"
#include "service/job/limits.h"

#include <fcntl.h>
#include <sched.h>
#include <unistd.h>

#define USAGE "usage: mapbox check [OPTION]... CHECKS SUBMISSION..."
enum { PARALLEL_MAX = 256 };
enum { JSON = 256, CSV, JUNIT, GRADESCOPE, ENGINE, WASM, LIMIT, GRANT };

void print_help(void)
{
    puts(USAGE
         "\n\n"
         "Grades each SUBMISSION (a directory, a zip or tar archive, or a source file) by\n"
         "the checks, in boxes and on copies. A checks file looks like:\n\n"
         "  checks:\n"
         "    compiles:\n"
         "      steps:\n"
         "        - exists: hello.c\n"
         "        - run: gcc hello.c\n"
         "    greets:\n"
         "      needs: [compiles]\n"
         "      points: 4\n"
         "      steps:\n"
         "        - {run: ./a.out, stdin: World, stdout: 'hello, World'}\n\n"
         "Options:\n"
         "      --json               print the results as JSON\n"
         "      --csv                print a row for each submission, for a spreadsheet\n"
         "      --junit              print JUnit XML, for a CI system\n"
         "      --gradescope         print the results.json of a Gradescope autograder\n"
         "      --engine auto|view|notify|trace  as for mapbox run\n"
         "      --wasm direct|rust   as for mapbox run\n"
         "  -j, --jobs N             checks at one time; by default, one for each processor\n"
         "      --limit NAME=VALUE   where the checks set none, such as time=2s; repeatable\n"
         "      --rule LINE          add one line to each command's box; repeatable\n"
         "      --ro PATH, --rw PATH, --hide PATTERN, --net HOST[:PORTS], --env NAME[=VALUE]\n"
         "                           shorthands for such lines, as for mapbox run\n\n"
         "The status is 0 if every check passed, 1 if not, and 125 for an error.\n"
         "See mapbox-check(1).");
}

static int fail_usage(struct mb_err *err, const char *what, const char *word)
{
    mb_fail(err, MB_NOWHERE, "%s%s", what, word);
    return mb_hint(err, USAGE);
}

static int apply(struct mb_arena *arena, int key, const char *value, struct options *options,
                 struct mb_err *err)
{
    if (key == LIMIT)
        return mb_limit_lower(arena, value, &options->limits, err);
    if (key == ENGINE)
        return mb_engine_parse("the engine", value, &options->runner.engine, err) < 0
                   ? mb_hint(err, USAGE)
                   : 0;
    if (key == WASM)
        return mb_wasm_compiler_parse("--wasm", value, &options->runner.wasm, err);
    if (key == 'j') {
        int number = mb_text_decimal(value, strlen(value));
        if (number < 1 || number > PARALLEL_MAX)
            return mb_fail(err, MB_NOWHERE, "-j takes a number from 1 to %d, not \"%s\"",
                           PARALLEL_MAX, value);
        options->parallel = (unsigned)number;
    }
    options->help = options->help || key == MB_OPTION_HELP;
    if (key >= JSON && key <= GRADESCOPE) {
        enum output output = (enum output)(AS_JSON + key - JSON);
        if (options->output != FOR_PEOPLE && options->output != output)
            return fail_usage(err, "give only one of --json, --csv, --junit and --gradescope", "");
        options->output = output;
    }
    return 0;
}

static unsigned processors(void)
{
    cpu_set_t usable;
    int count = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    return count < PARALLEL_MAX ? (unsigned)count : PARALLEL_MAX;
}

int read_options(struct mb_arena *arena, const char *const *words, struct options *options,
                 struct mb_err *err)
{
    static const struct mb_option table[] = {{JSON, 0, "json"},
                                             {CSV, 0, "csv"},
                                             {JUNIT, 0, "junit"},
                                             {GRADESCOPE, 0, "gradescope"},
                                             {ENGINE, 0, "engine", "ENGINE"},
                                             {WASM, 0, "wasm", "COMPILER"},
                                             {'j', 'j', "jobs", "N"},
                                             {LIMIT, 0, "limit", "NAME=VALUE"},
                                             {GRANT, 0, "rule", "LINE"},
                                             {GRANT, 0, "ro", "PATH"},
                                             {GRANT, 0, "rw", "PATH"},
                                             {GRANT, 0, "hide", "PATTERN"},
                                             {GRANT, 0, "net", "HOST[:PORTS]"},
                                             {GRANT, 0, "env", "NAME[=VALUE]"},
                                             {0}};
    struct mb_option_reader reader = {table, words, .abbreviations = true};
    options->parallel = processors();
    /* Options end at the checks, so that a directory's name among `*` is never taken for one. */
    for (int key; (key = mb_option_next(&reader)) != MB_OPTION_END;) {
        if (key < 0 && key != MB_OPTION_HELP)
            return fail_usage(
                err, key == MB_OPTION_MISSING_VALUE ? "no value follows " : "there is no option ",
                reader.word);
        MB_TRY(key == GRANT
                   ? add_grant(arena, reader.option->name, reader.value, &options->runner, err)
                   : apply(arena, key, reader.value, options, err));
    }
    grant_active_venv(arena, &options->runner);
    words = reader.words;
    if (options->help)
        return 0;
    if (words[0] == NULL || words[1] == NULL)
        return fail_usage(err, "expected a checks file and a submission", "");
    options->checks = *words++;
    while (words[options->count] != NULL)
        options->count++;
    options->submissions = mb_arena_alloc(arena, options->count, sizeof *options->submissions);
    for (size_t i = 0; i < options->count; i++) {
        const char *path = words[i];
        if (path[0] == '-' && faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) < 0)
            return fail_usage(err, "options go before the checks file: ", path);
        options->submissions[i] = (struct mb_submission){AT_FDCWD, path};
    }
    if (options->output == AS_GRADESCOPE && options->count > 1)
        return fail_usage(err, "--gradescope takes one submission", "");
    return 0;
}
