/* Refusals that say what to type next. */
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "core/config/lookup/internal.h"
#include "core/config/parse/endpoint.h"

#include <unistd.h>

/* Advice that is cut short cannot be pasted. */
enum { COMMAND_BYTES_MAX = MB_MESSAGE_MAX / 2 };

static int advise_line(const struct mb_mapcap *mapcap, const char *purpose, const char *line,
                       struct mb_err *err)
{
    if (mapcap->exists && !mb_starts_with(mapcap->path, "/dev/")) {
        mb_hint(err, "%s, add this line to %s:", purpose, mapcap->path);
    } else if (mapcap->exists) {
        mb_hint(err, "%s, put this line in the mapcap:", purpose);
    } else {
        mb_hint(err, "%s, create ~/.mapcap with these two lines:", purpose);
        mb_hint(err, "    include defaults");
    }
    return mb_hint(err, "    %s", line);
}

/* A guess from the arguments alone. It never grants writing to a file that is there now, unless an
 * option calls that the output. */
static const char *likely_type(struct mb_arena *arena, const char *const *argv)
{
    bool reads = false, fetches = false, has_output = false, ends_in_new_name = false;
    for (const char *const *word = argv + 1; *word != NULL; word++) {
        struct mb_url url;
        bool exists = access(*word, F_OK) == 0;
        ends_in_new_name = reads && !exists && (*word)[0] != '-' && strpbrk(*word, "./") != NULL;
        reads = reads || exists;
        fetches = fetches || mb_url_parse(arena, *word, &url);
        has_output = has_output || mb_starts_with(*word, "--output=") ||
                     (word[1] != NULL && (mb_equal(*word, "-o") || mb_equal(*word, "--output")));
    }
    if (fetches)
        return has_output ? "netclient(%H,%P,%o)" : "netclient(%H,%P)";
    if (has_output || ends_in_new_name)
        return has_output ? "transformer(%a,%o)" : "transformer(%a,%l)";
    return reads ? "reader(%a)" : "filter()";
}

/* Is it a build tool, or a script of the project in the current directory? */
static bool suits_workspace(struct mb_arena *arena, const struct mb_command *command)
{
    static const char *const tools[] = {
        "ant",   "autogen.sh", "autoreconf", "bazel", "bundle", "cabal", "composer", "configure",
        "ctest", "dotnet",     "gradlew",    "just",  "mix",    "mvnw",  "nox",      "poetry",
        "rake",  "sbt",        "scons",      "stack", "tox",    "uv",    "zig"};
    static const char *const project_files[] = {".git",       "Makefile",     "CMakeLists.txt",
                                                "Cargo.toml", "package.json", "pyproject.toml",
                                                "go.mod",     "pom.xml",      "meson.build"};
    for (size_t i = 0; i < MB_COUNT(tools); i++)
        if (mb_equal(mb_path_base(command->argv[0]), tools[i]))
            return true;
    bool is_here = command->cwd != NULL && mb_path_beneath(command->real, command->cwd) != NULL;
    for (size_t i = 0; is_here && i < MB_COUNT(project_files); i++)
        if (access(mb_path_join(arena, command->cwd, project_files[i]), F_OK) == 0)
            return true;
    return false;
}

static const char *as_typed(struct mb_arena *arena, const char *const *argv)
{
    const char *program = mb_quote_for_shell(arena, argv[0]), *line = program;
    for (argv++; *argv != NULL && strlen(line) <= COMMAND_BYTES_MAX; argv++)
        line = mb_arena_format(arena, "%s %s", line, mb_quote_for_shell(arena, *argv));
    return strlen(line) <= COMMAND_BYTES_MAX ? line : mb_arena_format(arena, "%s ...", program);
}

static const char *label_line(struct mb_arena *arena, const struct mb_config *config,
                              const struct mb_command *command, const char *type)
{
    const char *name = mb_location_label_name(arena, config->dirs, command);
    return mb_arena_format(arena, "program %s %s", mb_quote_for_box(arena, name), type);
}

int mb_refuse_unlabelled(const struct mb_config *config, const struct mb_mapcap *mapcap,
                         const struct mb_command *command, const char *remark, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const char *type = likely_type(&arena, command->argv), *typed = as_typed(&arena, command->argv);
    const char *advice =
        mb_arena_format(&arena, "try a likely type: mapbox run --type '%s' %s", type, typed);
    if (suits_workspace(&arena, command)) {
        type = "workspace(%g)";
        advice = mb_arena_format(&arena, "to confine it to this project: mapbox dev -- %s", typed);
    }
    mb_refuse(err, MB_NOWHERE, "%s has no label%s%s; %s", command->argv[0],
              remark != NULL ? "; " : "", remark != NULL ? remark : "", advice);
    mb_hint(err, "if you trust it, have its type worked out: mapbox learn -- %s", typed);
    return advise_line(mapcap, "to label it for good", label_line(&arena, config, command, type),
                       err);
}

int mb_refuse_undeclared(const struct mb_command *command, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const char *typed = as_typed(&arena, command->argv);
    mb_hint(err, "if you meant it, try a likely type: mapbox run --type '%s' %s",
            likely_type(&arena, command->argv), typed);
    return mb_hint(err, "if you trust it, have its type worked out: mapbox learn -- %s", typed);
}

static bool trusts_own(const struct mb_mapcap *mapcap)
{
    MB_EACH(line, &mapcap->lines)
        if ((*line)->kind == MB_MAPCAP_TRUST)
            return true;
    return false;
}

int mb_refuse_unaccepted(const struct mb_config *config, const struct mb_mapcap *mapcap,
                         const struct mb_command *command, const struct mb_label *label,
                         struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_type *type = &label->type;
    if (type->shipped != NULL) {
        mb_refuse(err, type->at, "no entry of %s accepts %s",
                  mapcap->exists ? mapcap->path : "the default mapcap", type->text);
        advise_line(mapcap, label->is_claim ? "to accept it from any provider" : "to accept it",
                    mb_arena_format(&arena, "%s %s.box", type->text, type->name), err);
        if (!label->is_claim || !trusts_own(mapcap))
            return -err->cause;
        return mb_hint(err, "or, for this program alone: %s",
                       label_line(&arena, config, command, type->text));
    }
    const char *meant = mb_class_guess(type->name);
    if (meant != NULL && !label->is_claim) {
        mb_fail(err, type->at, "unknown class '%s'", type->name);
        return mb_hint(err, "did you mean '%s'?", meant);
    }
    mb_refuse(err, type->at, "unknown class '%.80s': no mapcap entry accepts it", type->name);
    if (meant != NULL)
        return mb_hint(err, "did its provider mean '%s'?", meant);
    mb_hint(err, "mapbox classes lists the classes");
    return advise_line(
        mapcap, "for a class of your own with its own box",
        mb_arena_format(&arena, "%s%s ~/%s.box", type->text, type->bare ? "()" : "", type->name),
        err);
}
