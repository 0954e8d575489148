/* A Java program, whose instructions the agent in lib/bytecode/java counts. */
#include "bytecode/driver/internal.h"

#include "base/path.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

#define MIB (UINT64_C(1) << 20)
#define SPARE_HEAP (24 * MIB) /* for the JDK's own objects, and the compiler's */
#define FOOTPRINT (160 * MIB) /* the JVM outside its heap: classes, compiled code and stacks */
#define LARGEST_HEAP (MIB << 18)

static const struct mb_loc agent_rule = {"(built in: the agent that counts instructions)"};
static const struct mb_loc runtime_rule = {"(built in: the files of this Java runtime)"};

/* Any other option might run code before the agent, or give the program a way round it. One that
 * ends in '*' stands for all that begin so. The first list's options take the next word too. */
static const char *const with_value[] = {
    "-cp", "-classpath", "--class-path", "-p", "--module-path", "--source", NULL,
};
static const char *const harmless[] = {
    "--class-path=*",
    "--module-path=*",
    "--source=*",
    "--enable-preview",
    "-ea*",
    "-da*",
    "-enableassertions*",
    "-disableassertions*",
    "-server",
    "-verbose*",
    "-version",
    "--version",
    "-showversion",
    "-Xms*",
    "-Xmx*",
    "-Xss*",
    "-Xint",
    "-Xbatch",
    "-XX:TieredStopAtLevel=*",
    "-Djava.awt.headless=*",
    "-Djava.io.tmpdir=*",
    "-Djava.util.*",
    NULL,
};
static const char *const jdk_properties[] = {"-Djava.*", "-Djdk.*", "-Dsun.*", "-Dcom.sun.*", NULL};
/* After one of these, as after a class or a source file, the words are the program's. */
static const char *const last_options[] = {"-m", "--module", "--module=*", NULL};
static const char *const heap_sizes[] = {"-Xms*", "-Xmx*", NULL};
static const char *const option_variables[] = {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS",
                                               "_JAVA_OPTIONS", NULL};

static bool is_among(const char *word, const char *const *patterns)
{
    for (; *patterns != NULL; patterns++) {
        size_t length = strcspn(*patterns, "*");
        if (strncmp(word, *patterns, length + ((*patterns)[length] == '\0')) == 0)
            return true;
    }
    return false;
}

/* The number of words in the JVM's option at `word`, or 0 if its options have ended. */
static size_t option_length(const char *const *word)
{
    if (*word == NULL || is_among(*word, last_options) || ((*word)[0] != '-' && (*word)[0] != '@'))
        return 0;
    return is_among(*word, with_value) && word[1] != NULL && word[1][0] != '@' ? 2 : 1;
}

static int check_options(const char *const *word, struct mb_err *err)
{
    for (size_t length; (length = option_length(word)) > 0; word += length) {
        if (length == 1 && !mb_equal(*word, "-jar") && !is_among(*word, harmless) &&
            (!mb_starts_with(*word, "-D") || is_among(*word, jdk_properties))) {
            (void)mb_fail(err, MB_NOWHERE, "java's instructions cannot be counted with %s", *word);
            return mb_hint(err, "leave that out, or limit its cpu time instead");
        }
    }
    return 0;
}

static const char *agent_path(const struct mb_run_spec *spec)
{
    return mb_path_join(spec->arena, mb_helpers_directory(spec->arena, &spec->dirs),
                        "mapbox-meter.jar");
}

/* The old generation alone must hold all that the limit allows, since that may be one array. */
static uint64_t young_heap(uint64_t limit)
{
    uint64_t quarter = limit / 4;
    return quarter < 8 * MIB ? 8 * MIB : quarter > 128 * MIB ? 128 * MIB : quarter;
}

/* The bytes that the last -Xmx asks for, or 0. */
static uint64_t heap_asked(const char *const *word)
{
    static const char units[] = "kmgt";
    uint64_t bytes = 0;
    for (size_t length; (length = option_length(word)) > 0; word += length) {
        if (!mb_starts_with(*word, "-Xmx"))
            continue;
        char *end;
        bytes = strtoull(*word + strlen("-Xmx"), &end, 10);
        const char *unit = *end == '\0' ? NULL : strchr(units, tolower((unsigned char)*end));
        int shift = unit == NULL ? 0 : 10 * (int)(unit - units + 1);
        bytes = bytes > UINT64_MAX >> shift ? UINT64_MAX : bytes << shift;
    }
    return bytes;
}

/* The line that limits instructions, or NULL. */
static const struct mb_limit_line *instruction_line(const struct mb_box *box)
{
    MB_EACH(line, &box->limits)
        if (line->kind == MB_LIMIT_INSTRUCTIONS)
            return line;
    return NULL;
}

/* A link could lead anywhere, so only what really lies at `path` is granted. */
static void grant_unless_link(struct mb_run_spec *spec, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real) == NULL || !mb_equal(real, path))
        return;
    struct mb_path_line readable = {{.path = path}, &runtime_rule, MB_READ, true};
    MB_PUSH(spec->arena, &spec->selected.box.paths, readable);
}

static bool holds(struct mb_arena *arena, const char *directory, const char *name)
{
    return access(mb_path_join(arena, directory, name), F_OK) == 0;
}

/* Every box can read /usr. A JDK elsewhere cannot start without its own files. */
static void grant_runtime(struct mb_run_spec *spec)
{
    struct mb_arena *arena = spec->arena;
    const char *bin = mb_path_parent(arena, spec->command.real), *home = mb_path_parent(arena, bin);
    if (mb_path_beneath(home, "/usr") != NULL || !mb_equal(mb_path_base(bin), "bin") ||
        !holds(arena, home, "lib/modules") || !holds(arena, home, "lib/libjava.so"))
        return;
    /* Not all of conf: a stranger's files can make any directory look like a runtime, and a real
     * one keeps passwords in conf/management. */
    static const char *const parts[] = {
        "lib",
        "release",
        "conf/security",
        "conf/accessibility.properties",
        "conf/jaxp.properties",
        "conf/logging.properties",
        "conf/net.properties",
        "conf/sound.properties",
        "conf/swing.properties",
    };
    for (size_t i = 0; i < MB_COUNT(parts); i++)
        grant_unless_link(spec, mb_path_join(arena, home, parts[i]));
    /* conda's is PREFIX/lib/jvm, and is linked against the libraries in PREFIX/lib. */
    const char *above = mb_path_parent(arena, home);
    if (mb_equal(mb_path_base(home), "jvm") && mb_equal(mb_path_base(above), "lib") &&
        holds(arena, above, "../conda-meta"))
        grant_unless_link(spec, above);
}

static int choose(struct mb_run_spec *spec, struct mb_err *err)
{
    struct mb_box *box = &spec->selected.box;
    const struct mb_limit_line *line = instruction_line(box);
    if (!mb_equal(mb_path_base(spec->command.real), "java"))
        return 0;
    grant_runtime(spec);
    if (line == NULL)
        return 0;
    const char *agent = agent_path(spec);
    if (access(agent, R_OK) < 0) {
        (void)mb_fail(err, *line->at, "cannot count java's instructions without %s", agent);
        return mb_hint(err, "install JDK 17, 21 or 25 and libasm-java, and build mapbox again");
    }
    if (strpbrk(agent, "=:") != NULL)
        return mb_fail(err, MB_NOWHERE, "java cannot load %s, whose path has = or :", agent);
    MB_TRY(check_options(spec->command.argv + 1, err));
    MB_EACH(variable, &box->environment)
        if (is_among(variable->name, option_variables))
            return mb_fail(err, *variable->at, "java's instructions cannot be counted with %s",
                           variable->name);

    struct mb_path_line readable = {{.path = agent}, &agent_rule, MB_READ, true};
    MB_PUSH(spec->arena, &box->paths, readable);
    return 1;
}

static int begin(struct mb_run_spec *spec, const struct mb_limits *limits, int ledger,
                 struct mb_err *err)
{
    struct mb_arena *arena = spec->arena;
    uint64_t memory = INT64_MAX, instructions = limits->most[MB_LIMIT_INSTRUCTIONS];
    const char *const *word = spec->command.argv + 1;
    bool sets_heap = false;
    mb_strings argv = {0};
    (void)err;
    MB_PUSH(arena, &argv, spec->command.argv[0]);
    /* Rewriting can take a method past the size at which the JVM stops compiling. */
    MB_PUSH(arena, &argv, "-XX:-DontCompileHugeMethods");
    /* It also makes frames larger, and a recursion that fitted the usual 1M must still fit. */
    MB_PUSH(arena, &argv, "-Xss8m");
    MB_PUSH(arena, &argv, "-XX:+DisableAttachMechanism");
    MB_PUSH(arena, &argv, "-XX:-UsePerfData");
    MB_PUSH(arena, &argv, "-XX:+UseSerialGC");
    MB_PUSH(arena, &argv, "-Djava.security.manager=disallow");
    if (mb_has_limit(limits, MB_LIMIT_MEMORY) && limits->most[MB_LIMIT_MEMORY] <= LARGEST_HEAP) {
        memory = limits->most[MB_LIMIT_MEMORY];
        uint64_t young = young_heap(memory);
        spec->memory_allowance = young + SPARE_HEAP + FOOTPRINT;
        /* The smaller heap holds. Given sizes from both, the JVM would complain or not start. */
        uint64_t heap = memory + young + SPARE_HEAP, asked = heap_asked(word);
        sets_heap = asked == 0 || asked > heap;
        if (sets_heap) {
            MB_PUSH(arena, &argv, mb_arena_format(arena, "-Xmn%" PRIu64 "m", young / MIB));
            MB_PUSH(arena, &argv, mb_arena_format(arena, "-Xmx%" PRIu64 "m", heap / MIB));
        }
    }
    MB_PUSH(arena, &argv,
            mb_arena_format(arena, "-javaagent:%s=%d,%" PRIu64 ",%" PRIu64, agent_path(spec),
                            ledger, memory, instructions < INT64_MAX ? instructions : INT64_MAX));
    for (size_t length; (length = option_length(word)) > 0; word += length)
        for (size_t i = 0; i < length && !(sets_heap && is_among(*word, heap_sizes)); i++)
            MB_PUSH(arena, &argv, word[i]);
    for (; *word != NULL; word++)
        MB_PUSH(arena, &argv, *word);
    MB_PUSH(arena, &argv, NULL);
    spec->start.argv = argv.items;
    return 0;
}

const struct mb_kind_of_code mb_java = {choose, begin};
