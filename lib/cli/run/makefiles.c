#include "cli/run/makefiles.h"

#include "base/fd.h"
#include "base/text.h"
#include "core/monitor/loss.h"

#include <fcntl.h>
#include <stdlib.h>

enum { SEARCHED_BYTES = 1 << 20, WORDS_MAX = 200, MAKEFILES_MAX = 64 };

static const char *find_home(const struct mb_run_spec *spec, const char *directory, char *text)
{
    static const char *const spellings[] = {"$(HOME)", "${HOME}", "$$HOME", " ~/",
                                            "\t~/",    "=~/",     ">~/"};
    (void)spec, (void)directory;
    for (char *line; (line = strsep(&text, "\n")) != NULL;)
        for (size_t i = 0; line[strspn(line, " \t")] != '#' && i < MB_COUNT(spellings); i++)
            if (strstr(line, spellings[i]) != NULL)
                return "names the home directory";
    return NULL;
}

/* The view's user namespace maps one group, so chown(2) to any other fails with EINVAL. */
static const char *find_owners(const struct mb_run_spec *spec, const char *directory, char *text)
{
    (void)spec, (void)directory;
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        const char *letters = NULL; /* the options with which the line's program sets a group */
        for (char *word; (word = strsep(&line, " \t@;&|()=")) != NULL;) {
            if (mb_equal(word, "cp") || mb_equal(word, "CP") || mb_equal(word, "rsync"))
                letters = "ap";
            else if (mb_equal(word, "install") || mb_equal(word, "INSTALL"))
                letters = "g";
            else if (mb_equal(word, "chgrp") || mb_equal(word, "chown") ||
                     (letters != NULL && word[0] == '-' && strpbrk(word, letters) != NULL))
                return "may copy or set a file's group";
        }
    }
    return NULL;
}

/* The makefiles still to be searched, each with the directory in which make will read it. */
struct makefile {
    const char *directory, *path;
};
struct queue {
    struct mb_arena *arena;
    MB_LIST(struct makefile) files;
    int words; /* how many have been looked up as names */
};

static void add_file(struct queue *queue, const char *directory, const char *name)
{
    const char *path = mb_path_join(queue->arena, directory, name);
    struct stat status;
    MB_EACH(file, &queue->files)
        if (mb_equal(file->path, path))
            return;
    if (queue->files.count < MAKEFILES_MAX && stat(path, &status) == 0 && S_ISREG(status.st_mode))
        MB_PUSH(queue->arena, &queue->files, (struct makefile){directory, path});
}

static bool is_script(const char *path)
{
    char start[sizeof "#!"];
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) &&
           mb_read_start(AT_FDCWD, path, start, sizeof start) > 0 && mb_equal(start, "#!");
}

static void add_directory(struct queue *queue, const char *directory)
{
    static const char *const usual[] = {"GNUmakefile", "makefile", "Makefile"};
    for (size_t i = 0; i < MB_COUNT(usual); i++)
        add_file(queue, directory, usual[i]);
}

/* Adds each shell script of the line, such as ./gen.sh. */
static void add_scripts(struct queue *queue, const char *directory, const char *line)
{
    for (size_t length; *line != '\0'; line += length + (line[length] != '\0')) {
        length = strcspn(line, " \t@=;&|()`");
        bool run = length > 2 && mb_starts_with(line, "./");
        if (queue->words >= WORDS_MAX ||
            !(run || (length > 3 && memcmp(line + length - 3, ".sh", 3) == 0)))
            continue;
        queue->words++;
        /* A variable before it is taken for the directory. */
        const char *name = mb_arena_copy_bytes(queue->arena, line, length);
        name += strspn(name, "/");
        if (!run || is_script(mb_path_join(queue->arena, directory, name)))
            add_file(queue, directory, name);
    }
}

/* Adds the makefiles and scripts that `text` includes or runs, where it spells out their names. */
static void add_named(struct queue *queue, const char *directory, char *text)
{
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        const char *start = line + strspn(line, " -s");
        bool includes = mb_starts_with(start, "include ");
        if (*start != '#')
            add_scripts(queue, directory, line);
        if (!includes && !strstr(line, "MAKE") && !strstr(line, "make") && !strstr(line, "DIRS"))
            continue;
        for (char *word; queue->words < WORDS_MAX && (word = strsep(&line, " \t=;&()")) != NULL;) {
            word += word[0] == '/'; /* after a variable, which is taken for the directory */
            if (word[0] == '\0' || strchr("-$/", word[0]) != NULL)
                continue;
            queue->words++;
            if (includes)
                add_file(queue, directory, word);
            else
                add_directory(queue, mb_path_join(queue->arena, directory, word));
        }
    }
}

static const char *search(const struct mb_run_spec *spec, struct queue *queue, struct makefile file,
                          mb_makefile_finder *find)
{
    const char *remark = NULL;
    struct stat status;
    MB_OWNED_FD fd = open(file.path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) < 0)
        return NULL;
    size_t size = status.st_size < SEARCHED_BYTES ? (size_t)status.st_size : SEARCHED_BYTES;
    char *text = mb_heap_alloc(2, size + 1), *copy = text + size + 1;
    if (read(fd, text, size) > 0) {
        add_named(queue, file.directory, memcpy(copy, text, size));
        remark = find(spec, file.directory, text);
    }
    free(text);
    return remark ? mb_arena_format(spec->arena, "%s %s", file.path, remark) : NULL;
}

bool mb_is_build(const struct mb_run_spec *spec)
{
    const struct mb_box *box = &spec->selected.box;
    return box->traits.view && box->home != NULL && spec->command.cwd != NULL;
}

const char *mb_build_directory(const struct mb_run_spec *spec)
{
    return mb_path_join(spec->arena, spec->command.cwd, spec->selected.box.home->path);
}

const char *mb_makefile_search(const struct mb_run_spec *spec, mb_makefile_finder *find)
{
    const struct mb_box *box = &spec->selected.box;
    const char *directory = mb_build_directory(spec);
    struct queue queue = {spec->arena};
    add_directory(&queue, directory);
    MB_EACH(line, &box->paths)
        if (line->allow && line->name.origin == MB_ARGUMENT)
            add_file(&queue, directory, line->name.path);
    const char *why = NULL;
    for (size_t i = 0; i < queue.files.count && why == NULL; i++)
        why = search(spec, &queue, queue.files.items[i], find);
    return why;
}

static const char *names_home(const struct mb_run_spec *spec)
{
    /* make expands PREFIX=~/x and 'PREFIX=$(HOME)/x' itself, if the shell did not. */
    for (const char *const *word = spec->command.argv + 1; *word != NULL; word++)
        if (find_home(spec, NULL, mb_arena_copy(spec->arena, *word)) != NULL)
            return "an argument names the home directory";
    return mb_makefile_search(spec, find_home);
}

void mb_makefile_pass_home(struct mb_run_spec *spec)
{
    static const struct mb_loc at = {"the makefile"};
    struct mb_box *box = &spec->selected.box;
    if (!mb_is_build(spec) || spec->dirs.home == NULL || names_home(spec) == NULL)
        return;
    MB_EACH(line, &box->environment)
        if (mb_equal(line->name, "HOME"))
            return;
    MB_PUSH(spec->arena, &box->environment, (struct mb_env_line){"HOME", spec->dirs.home, &at});
}

const char *mb_makefile_needs_monitor(const struct mb_run_spec *spec)
{
    if (!mb_is_build(spec))
        return NULL;
    for (const char *const *word = spec->command.argv + 1; *word != NULL; word++)
        if (mb_equal(*word, "install") || mb_equal(*word, "uninstall"))
            return "an installation is likely to be refused a file, which the monitor can name";
    const char *why = names_home(spec);
    if (why == NULL && mb_loss_has_second_group())
        why = mb_makefile_search(spec, find_owners);
    return why;
}
