/* Which programs, libraries and Python packages a shell command names. */
#include "service/grade/programs.h"

#include "base/path.h"
#include "service/job/shell.h"

#include <ctype.h>

/* Each list has a space on both sides of every word. */
static const char keywords[] = " if then elif else do while until time ! { ";
static const char builtins[] =
    " : [ } fi done for select bg break builtin cd continue declare dirs disown echo exit export "
    "false fg getopts jobs kill let local mapfile popd printf pushd pwd read readarray readonly "
    "return set shift shopt test times trap true typeset ulimit umask unalias unset wait ";
/* After one of these, a name may mean something else, or be used only if it is found. */
static const char obscuring[] =
    " . [[ alias case command coproc enable eval function hash source type which ";
/* These run the command that follows them. */
static const char wrappers[] = " env exec nice nohup setsid timeout valgrind ";
static const char compilers[] = " cc gcc clang c++ g++ clang++ ";
/* Any other module that is missing may be one that the submission should have supplied. */
static const char packages[] =
    " PIL black bs4 coverage cs50 cv2 django emoji flake8 flask flask_session fpdf hypothesis "
    "inflect jinja2 lxml matplotlib mypy networkx nltk nose2 numpy pandas pip pycodestyle "
    "pydocstyle "
    "pyfiglet pyflakes pygame pylint pytest qrcode requests ruff scipy seaborn sklearn sqlalchemy "
    "sympy tabulate tensorflow tkinter torch validators werkzeug yaml ";

enum { SHELLS_DEEP_MAX = 4 };

struct reading {
    struct mb_arena *arena;
    struct mb_named_programs found;
    int depth;
};

static bool is_listed(struct mb_arena *arena, const char *list, const char *word)
{
    return strchr(word, ' ') == NULL && strstr(list, mb_arena_format(arena, " %s ", word)) != NULL;
}

static void add_package(struct mb_arena *arena, const char *name, mb_strings *modules)
{
    const char *top = mb_arena_copy_bytes(arena, name, strcspn(name, " .,;\t\r\n"));
    if (is_listed(arena, packages, top))
        MB_PUSH(arena, modules, top);
}

void mb_grade_add_imports(struct mb_arena *arena, const char *source, mb_strings *modules)
{
    for (const char *start = source; *start != '\0';) {
        const char *end = start + strcspn(start, ";\n");
        if (mb_starts_with(start, "from "))
            add_package(arena, start + strlen("from "), modules);
        const char *name = mb_starts_with(start, "import ") ? start + strlen("import") : end;
        for (; name < end; name += 1 + strcspn(name + 1, ",;\n"))
            add_package(arena, name + 1 + strspn(name + 1, " "), modules);
        start = *end == ';' ? end + 1 + strspn(end + 1, " ") : end + (*end != '\0');
    }
}

static bool is_assignment(const char *word)
{
    return word[strcspn(word, "=/")] == '=';
}

static bool is_the_machines(const char *program)
{
    static const char *const trees[] = {"/usr", "/bin", "/sbin", "/opt"};
    for (size_t i = 0; i < MB_COUNT(trees) && program[0] == '/'; i++)
        if (mb_path_beneath(program, trees[i]) != NULL)
            return true;
    /* A module in the home may be named without a slash. */
    return strchr(program, '/') == NULL && program[0] != '\0' && !mb_ends_with(program, ".wasm");
}

static void add_libraries(struct reading *reading, const char *compiler,
                          const struct mb_shell_token *first, const struct mb_shell_token *end)
{
    /* With any of these, the submission may be meant to supply a library. */
    for (const struct mb_shell_token *word = first; word < end; word++)
        if (strstr(word->text, "-L") != NULL || strpbrk(word->text, "$`@") != NULL)
            return;
    for (const struct mb_shell_token *word = first; word < end; word++) {
        if (!mb_starts_with(word->text, "-l"))
            continue;
        const char *name = word->text[2] != '\0' || word + 1 == end ? word->text + 2 : word[1].text;
        MB_PUSH(reading->arena, &reading->found.libraries,
                (struct mb_named_library){compiler, name});
    }
}

static void read_command(struct reading *reading, const char *command);

static void read_arguments(struct reading *reading, const char *program,
                           const struct mb_shell_token *word, const struct mb_shell_token *end)
{
    const char *name = mb_path_base(program);
    bool is_python = mb_starts_with(name, "python") && strchr(name, '-') == NULL;
    if (is_python && reading->found.python == NULL)
        reading->found.python = program;
    if (is_listed(reading->arena, compilers, name))
        add_libraries(reading, program, word, end);
    for (; word + 1 < end && word->text[0] == '-' && word[1].kind == MB_SHELL_WORD; word++) {
        if (is_python && mb_equal(word->text, "-m"))
            add_package(reading->arena, word[1].text, &reading->found.modules);
        else if (is_python && mb_equal(word->text, "-c"))
            mb_grade_add_imports(reading->arena, word[1].text, &reading->found.modules);
        else if (mb_equal(word->text, "-c") && is_listed(reading->arena, " sh bash ", name))
            read_command(reading, word[1].text);
    }
}

/* The words of one simple command. False if nothing after it can be known. */
static bool read_words(struct reading *reading, const mb_shell_tokens *words, bool is_optional)
{
    struct mb_arena *arena = reading->arena;
    const char *wrapper = "";
    MB_EACH(word, words)
        if (mb_starts_with(word->text, "PATH=") || mb_starts_with(word->text, "PATH+=") ||
            (mb_equal(word->text, "-x") && word > words->items &&
             is_listed(arena, " [ test ! ", word[-1].text)))
            return false;
    MB_EACH(word, words) {
        const char *text = word->text;
        if (is_assignment(text) || is_listed(arena, keywords, text) ||
            (mb_equal(wrapper, "timeout") && isdigit((unsigned char)text[0])) ||
            (mb_equal(wrapper, "valgrind") && text[0] == '-'))
            continue;
        if (is_listed(arena, obscuring, text))
            return false;
        if (is_optional || word->kind != MB_SHELL_WORD || text[0] == '-' ||
            is_listed(arena, builtins, text) || !is_the_machines(text))
            break;
        if (!mb_equal(text, "exec"))
            MB_PUSH(arena, &reading->found.programs, text);
        wrapper = mb_path_base(text);
        if (!is_listed(arena, wrappers, wrapper)) {
            read_arguments(reading, text, word + 1, words->items + words->count);
            break;
        }
    }
    return true;
}

/* Takes the words up to the next operator, without redirections. */
static mb_shell_tokens take_words(struct mb_arena *arena, const struct mb_shell_token **next,
                                  const struct mb_shell_token *end)
{
    mb_shell_tokens words = {0};
    for (bool is_target = false; *next < end; ++*next) {
        if ((*next)->kind == MB_SHELL_OPERATOR || (*next)->kind == MB_SHELL_UNREAD)
            break;
        if (!is_target && (*next)->kind != MB_SHELL_REDIRECTION)
            MB_PUSH(arena, &words, **next);
        is_target = (*next)->kind == MB_SHELL_REDIRECTION;
    }
    return words;
}

/* As in `clang a.c || gcc a.c`, where either program will do. */
static bool has_alternative(struct mb_arena *arena, const mb_shell_tokens *words,
                            const struct mb_shell_token *next, const struct mb_shell_token *end)
{
    if (next == end || !mb_shell_is_operator(next++, "||"))
        return false;
    mb_shell_tokens other = take_words(arena, &next, end);
    return words->count > 1 && other.count > 1 &&
           mb_equal(words->items[words->count - 1].text, other.items[other.count - 1].text);
}

static void read_command(struct reading *reading, const char *command)
{
    mb_shell_tokens tokens = mb_shell_split(reading->arena, command);
    if (tokens.count == 0 || reading->depth == SHELLS_DEEP_MAX)
        return;
    reading->depth++;
    const struct mb_shell_token *end = tokens.items + tokens.count;
    bool is_alternative = false;
    for (const struct mb_shell_token *next = tokens.items; next < end; next++) {
        mb_shell_tokens words = take_words(reading->arena, &next, end);
        /* A function, an array or arithmetic. */
        if (next < end && mb_shell_is_operator(next, "(") &&
            (words.count > 0 || (next + 1 < end && mb_shell_is_operator(next + 1, "("))))
            break;
        bool has_other = has_alternative(reading->arena, &words, next, end);
        if (!read_words(reading, &words, has_other || is_alternative) || next == end)
            break;
        is_alternative = has_other;
        if (mb_starts_with(next->text, "<<"))
            mb_grade_add_imports(reading->arena, next->text, &reading->found.modules);
    }
    reading->depth--;
}

struct mb_named_programs mb_grade_programs_named(struct mb_arena *arena, const char *command)
{
    struct reading reading = {arena};
    read_command(&reading, command);
    if (strstr(command, "LIBRARY_PATH") != NULL)
        reading.found.libraries.count = 0;
    return reading.found;
}
