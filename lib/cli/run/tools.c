#include "cli/run/tools.h"

#include "base/fd.h"
#include "base/system_dirs.h"
#include "base/text.h"

#include <fcntl.h>
#include <stdlib.h>

/* Denies all that `directory` holds, but for the ways to the `operands`; and so on down those. */
static void deny_contents(struct mb_run_spec *spec, const char *directory,
                          const mb_strings *operands)
{
    static const struct mb_loc at = {"(rmdir: what a directory holds)"};
    MB_LIST(struct mb_path_line) ways = {0};
    mb_strings names = {0};
    MB_OWNED_FD fd = open(directory, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || mb_dir_names(spec->arena, fd, &names) < 0)
        return;
    MB_EACH(name, &names) {
        const char *path = mb_path_join(spec->arena, directory, *name);
        bool leads = false;
        MB_EACH(operand, operands)
            leads = leads || mb_path_beneath(*operand, path) != NULL;
        if (!leads)
            continue;
        MB_PUSH(spec->arena, &ways, (struct mb_path_line){{path}, &at});
        deny_contents(spec, path, operands);
    }
    /* A directory above a deny cannot be removed, so one that will be empty gets none. */
    if (ways.count < names.count)
        MB_PUSH(spec->arena, &spec->selected.box.paths,
                (struct mb_path_line){
                    {directory, "*"}, &at, MB_READ | MB_WRITE, false, ways.items, ways.count});
}

/* The right to remove a directory is the right to write its whole tree. */
static void narrow_rmdir(struct mb_run_spec *spec)
{
    char real[PATH_MAX];
    mb_strings operands = {0}, trees = {0};
    for (const char *const *word = spec->command.argv + 1; *word != NULL; word++)
        if (realpath(*word, real) != NULL)
            MB_PUSH(spec->arena, &operands, mb_arena_copy(spec->arena, real));
    MB_EACH(line, &spec->selected.box.paths)
        if (line->allow && line->name.origin == MB_ARGUMENT &&
            realpath(line->name.path, real) != NULL)
            MB_PUSH(spec->arena, &trees, mb_arena_copy(spec->arena, real));
    if (trees.count > 0)
        mb_text_sort(trees.items, trees.count);
    MB_EACH(tree, &trees)
        if ((tree == trees.items || !mb_equal(*tree, tree[-1])) && !mb_system_directory(*tree) &&
            !mb_path_is_root(*tree))
            deny_contents(spec, *tree, &operands);
}

/* A compiler runs the assembler and the linker that it finds under -B. The usage has granted
 * reading there. */
static void allow_prefixes(struct mb_run_spec *spec)
{
    for (const char *const *word = spec->command.argv + 1; *word != NULL; word++) {
        const char *prefix = NULL;
        if (mb_equal(*word, "-B") || mb_equal(*word, "--prefix"))
            prefix = word[1];
        else if (mb_starts_with(*word, "-B"))
            prefix = *word + strlen("-B");
        else if (mb_starts_with(*word, "--prefix="))
            prefix = *word + strlen("--prefix=");
        if (prefix == NULL)
            continue;
        /* A prefix such as bin/arm- stands for its directory. */
        bool partial = mb_ends_with(prefix, "-");
        struct stat wanted, found;
        if (stat(partial ? mb_path_parent(spec->arena, prefix) : prefix, &wanted) < 0)
            continue;
        MB_EACH(line, &spec->selected.box.paths)
            if (line->allow && line->name.origin == MB_ARGUMENT && line->rights == MB_READ &&
                stat(line->name.path, &found) == 0 && mb_same_file(&found, &wanted))
                line->rights |= MB_EXEC;
    }
}

void mb_tools_amend(struct mb_run_spec *spec)
{
    static const char *const compilers[] = {"gcc", "cc",    "c89",     "c99", "g++",
                                            "c++", "clang", "clang++", "tcc", "cpp"};
    const char *program = mb_path_base(spec->command.argv[0]);
    if (!spec->selected.box.traits.declared)
        return;
    if (mb_equal(program, "rmdir"))
        narrow_rmdir(spec);
    /* It makes no temporary files, and with -P an archive's members may go anywhere. */
    spec->keeps_scratch = mb_equal(program, "tar");
    for (size_t i = 0; i < MB_COUNT(compilers); i++)
        if (mb_equal(program, compilers[i]) && spec->selected.may_exec)
            allow_prefixes(spec);
}
