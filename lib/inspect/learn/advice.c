/* A result, as things to copy. */
#include "inspect/learn/learn.h"

#include "base/compat.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/run/shorthands.h"
#include "inspect/learn/candidates.h"
#include "inspect/learn/literal.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { CLASS_STEM_MAX = 32 };

static void print_line(FILE *out, const char *line)
{
    fprintf(out, "    %s\n", line);
}

static void print_option(struct mb_arena *arena, FILE *out, const char *option, const char *value)
{
    fprintf(out, " %s %s", option, mb_quote_for_shell(arena, value));
}

static void print_command(const struct mb_run_spec *spec, const struct mb_learn_result *result,
                          FILE *out)
{
    struct mb_arena *arena = spec->arena;
    mb_say(out, "to run it confined:");
    fputs("    mapbox run", out);
    if (spec->request->mapcap != NULL)
        print_option(arena, out, "--mapcap", spec->request->mapcap);
    if (result->accepted) {
        print_option(arena, out, "--type", result->type);
    } else {
        print_option(arena, out, "--box", result->box_file);
        MB_EACH(argument, &result->arguments)
            print_option(arena, out, "--param", *argument);
    }
    bool has_net = false;
    MB_EACH(rule, &result->rules) {
        const char *option = mb_shortest_option(arena, *rule, result->may_exec);
        has_net = has_net || mb_starts_with(option, "--net ");
        if (!has_net || !mb_equal(*rule, MB_NET_FILES_RULE))
            fprintf(out, " %s", option);
    }
    fputs(" --", out);
    for (const char *const *word = spec->command.argv; *word != NULL; word++)
        fprintf(out, " %s", mb_quote_for_shell(arena, *word));
    fputc('\n', out);
}

/* A bare name labels only what PATH leads to. */
static const char *program_name(const struct mb_run_spec *spec)
{
    const char *found = spec->command.found, *base = mb_path_base(found);
    const char *on_path = mb_search_path(spec->arena, spec->dirs.search, NULL, base);
    if (on_path != NULL && mb_equal(on_path, found))
        return base;
    return strstr(found, "/.") || strstr(found, "//") ? spec->command.real : found;
}

/* An entry gives its box to every program of a matching type, a provider's claim included. So one
 * program's rules go under a class that no other has, and that no provider can guess. */
static const char *own_class(const struct mb_run_spec *spec)
{
    const char *base = mb_path_base(spec->command.found);
    char *name = mb_arena_format(spec->arena, "%s%.*s-%08" PRIx32,
                                 isalpha((unsigned char)*base) ? "" : "own-", CLASS_STEM_MAX, base,
                                 mb_random_suffix());
    for (char *letter = name; *letter != '\0'; letter++)
        *letter = isalnum((unsigned char)*letter) ? (char)tolower((unsigned char)*letter) : '-';
    return name;
}

static void print_box(const struct mb_run_spec *spec, const struct mb_learn_result *result,
                      const char *file, FILE *out)
{
    struct mb_arena *arena = spec->arena;
    const char *base = result->box_file;
    if (mb_path_beneath(base, spec->dirs.share) != NULL)
        base = mb_path_base(base);
    mb_say(out, "to label it for good, create %s with these lines:", file);
    print_line(out, mb_arena_format(arena, "include %s", mb_learn_type_word(arena, base)));
    MB_EACH(rule, &result->rules)
        print_line(out, *rule);
}

/* The first label and the first entry win, and a new mapcap replaces the defaults. */
static void open_mapcap(const struct mb_run_spec *spec, const char *lead, FILE *out)
{
    const struct mb_dirs *dirs = &spec->dirs;
    const char *usual = dirs->home ? mb_path_join(spec->arena, dirs->home, ".mapcap") : "";
    if (dirs->mapcap != NULL || access(usual, F_OK) == 0) {
        mb_say(out, "%s put this at the top of %s:", lead,
               dirs->mapcap != NULL ? dirs->mapcap : "~/.mapcap");
        return;
    }
    mb_say(out, "%s create ~/.mapcap with these lines:", lead);
    print_line(out, "include defaults");
}

static void print_label(const struct mb_run_spec *spec, const struct mb_learn_result *result,
                        FILE *out)
{
    struct mb_arena *arena = spec->arena;
    const char *type = result->type;
    if (result->accepted && result->rules.count == 0) {
        open_mapcap(spec, "to label it for good,", out);
    } else {
        const char *name = own_class(spec), *file = mb_arena_format(arena, "~/.%s.box", name);
        type = mb_learn_type_text(arena, name, &result->arguments);
        print_box(spec, result, file, out);
        open_mapcap(spec, "and", out);
        print_line(out, mb_arena_format(arena, "%s %s", type, file));
    }
    print_line(out, mb_arena_format(arena, "program %s %s",
                                    mb_learn_type_word(arena, program_name(spec)), type));
}

void mb_learn_print_result(const struct mb_run_spec *spec, const struct mb_learn_result *result,
                           FILE *out)
{
    size_t rules = result->rules.count;
    mb_say(out, "%s fits %s%s", spec->command.argv[0], result->type,
           rules == 0   ? ""
           : rules == 1 ? ", with one more rule"
                        : mb_arena_format(spec->arena, ", with %zu more rules", rules));
    print_command(spec, result, out);
    print_label(spec, result, out);
    if (result->optional.count > 0)
        mb_say(out, "it also used what most programs do without; add this only if it is missed:");
    MB_EACH(rule, &result->optional)
        print_line(out, *rule);
}
