/* One `path` or `rename` line at a time. */
#include "core/config/compile/internal.h"

#include "base/system_dirs.h"
#include "base/text.h"

#include <unistd.h>

/* mb_system_directory leaves out /dev/shm, which a meta-value may not grant either. */
static bool is_system_place(const char *path)
{
    return mb_path_is_root(path) || mb_system_directory(path) ||
           mb_path_beneath(path, "/dev") != NULL;
}

/* Why a meta-value may not grant writing to `path`; NULL if it may. */
static const char *place_hazard(const struct mb_compiler *compiler, const char *path)
{
    const char *const homes[] = {compiler->real_home, compiler->dirs->home};
    for (size_t i = 0; i < MB_COUNT(homes); i++)
        if (homes[i] != NULL && mb_path_beneath(homes[i], path) != NULL)
            return "it is your home directory, or above it";
    return is_system_place(path) ? "it is a system directory, or in one" : NULL;
}

/* Did a third party make the typed link, or one that it leads through? Anyone can in /tmp, and
 * fs.protected_symlinks does not apply to a link that the monitor follows. */
static bool has_foreign_link(const struct mb_compiler *compiler)
{
    bool reached = false;
    MB_EACH(followed, &compiler->chain.links) {
        struct stat status;
        reached = reached || followed->link == compiler->chain.named_link;
        if (reached && (lstat(mb_node_name(compiler->arena, followed->link), &status) < 0 ||
                        (status.st_uid != geteuid() && status.st_uid != 0)))
            return true;
    }
    return false;
}

/* Beneath such a directory lies all that the user owns. */
static bool is_above_home(const struct mb_compiler *compiler, const char *directory)
{
    const char *home = compiler->real_home;
    return mb_path_is_root(directory) ||
           (home != NULL && mb_path_beneath(home, directory) != NULL && !mb_equal(home, directory));
}

/* A link in a download must not open a whole tree outside it, with its .git and the like. */
static bool is_beside_link(const struct mb_compiler *compiler, const char *path)
{
    const struct mb_node *directory = compiler->chain.named_link->parent;
    return mb_path_beneath(path, mb_node_name(compiler->arena, directory)) != NULL;
}

/* Whoever supplied the current directory may have planted the link that the user typed. So it is
 * written through only to what they could have supplied as well, and not to .git or its like. */
static bool may_write_through(const struct mb_compiler *compiler)
{
    char path[PATH_MAX];
    struct stat status;
    const char *cwd = compiler->command->cwd;
    if (!compiler->chain.typed_link || cwd == NULL || !mb_node_path(compiler->chain.end, path) ||
        is_above_home(compiler, cwd) || has_foreign_link(compiler))
        return false;
    const char *rest = mb_path_beneath(path, cwd);
    return rest != NULL && rest[0] != '\0' && strstr(rest, "/.") == NULL &&
           !mb_dot_files_include(compiler, path) && place_hazard(compiler, path) == NULL &&
           lstat(path, &status) == 0 && status.st_uid == geteuid() &&
           (S_ISREG(status.st_mode) || (S_ISDIR(status.st_mode) && is_beside_link(compiler, path)));
}

/* Outputs such as split's x[a-z][a-z] lie in the home, but take in neither it nor a dot file. */
static bool is_stem_in_home(const struct mb_compiler *compiler, const struct mb_name *name,
                            const char *path)
{
    return name->origin == MB_ARGUMENT && name->pattern != NULL &&
           strchr(name->pattern, '/') == NULL && strchr("*?[\\.", name->pattern[0]) == NULL &&
           compiler->real_home != NULL && mb_equal(path, compiler->real_home) &&
           !is_system_place(path);
}

static bool has_dot_name(const char *path)
{
    for (struct mb_part part; mb_path_next(&path, &part);)
        if (part.name[0] == '.' && !mb_part_is(part, ".") && !mb_part_is(part, ".."))
            return true;
    return false;
}

/* With `dir -> ~/.ssh`, `mv a dir` would write among the home's dot files, though none was typed.
 */
static bool is_led_to_dot_file(struct mb_compiler *compiler, const struct mb_name *name,
                               const char *path)
{
    if (name->origin != MB_ARGUMENT || !mb_dot_files_include(compiler, path) ||
        has_dot_name(name->path))
        return false;
    MB_EACH(followed, &compiler->chain.links)
        if (!mb_dot_files_include(compiler, mb_node_name(compiler->arena, followed->link)))
            return true;
    return false;
}

/* Why the name may not grant writing to the end of the link chain; NULL if it may. */
static const char *write_hazard(struct mb_compiler *compiler, const struct mb_name *name)
{
    char path[PATH_MAX];
    (void)mb_node_path(compiler->chain.end, path);
    if (compiler->chain.doubtful || is_led_to_dot_file(compiler, name, path))
        return mb_arena_format(
            compiler->arena,
            "it leads through a symbolic link to %s; if you mean that, type that name", path);
    if (name->origin == MB_WRITTEN || is_stem_in_home(compiler, name, path))
        return NULL;
    return place_hazard(compiler, path);
}

static void drop_write(struct mb_compiler *compiler, const struct mb_name *name,
                       struct mb_node *end, const char *hazard)
{
    /* A plain device, say, can be written all the same. */
    if (mb_decide_node(compiler->policy, end).rights & MB_WRITE)
        return;
    if (compiler->chain.typed_link)
        end->marks |= MB_UNWRITTEN;
    MB_PUSH(compiler->arena, &compiler->unwritten, end);
    MB_PUSH(
        compiler->arena, &compiler->grant->dropped,
        mb_arena_format(compiler->arena, "writing to %s was not granted: %s", name->path, hazard));
}

/* To allow /proc/self/fd/N is to pass that descriptor on. */
static void allow_in_process(struct mb_compiler *compiler)
{
    const char *rest = compiler->chain.in_process;
    int fd = mb_starts_with(rest, "fd/") ? mb_text_decimal(rest + 3, strlen(rest + 3)) : -1;
    if (fd >= 0 && compiler->outer == NULL &&
        (!compiler->chain.doubtful || compiler->chain.typed_link))
        mb_inherited_add(compiler->arena, &compiler->grant->inherited, fd);
    mb_link_chain_show(compiler);
}

/* An output that is a link can be removed, renamed or replaced, wherever it leads. Returns whether
 * that is all that the program needs. */
static bool grant_link(struct mb_compiler *compiler, const struct mb_name *name,
                       struct mb_rule rule)
{
    struct mb_node *link = compiler->chain.named_link;
    if (link == NULL || name->origin != MB_ARGUMENT || !(rule.rights & MB_WRITE) ||
        rule.pattern != NULL)
        return false;
    bool nofollow = compiler->box->traits.nofollow;
    const char *hazard = place_hazard(compiler, mb_node_name(compiler->arena, link));
    if (hazard == NULL) {
        mb_policy_add(compiler->policy, link, rule);
        MB_PUSH(compiler->arena, &compiler->outputs, (struct mb_output){link, true});
    } else if (nofollow) {
        drop_write(compiler, name, link, hazard);
    }
    MB_EACH(followed, &compiler->chain.links) {
        mb_policy_mark(followed->link, MB_SHOWN_LINK);
        if (followed->link == link)
            break;
    }
    MB_EACH(directory, &compiler->chain.left)
        mb_policy_mark(*directory, MB_TRAVERSABLE);
    return nofollow;
}

void mb_grant_path(struct mb_compiler *compiler, const struct mb_path_line *line)
{
    const struct mb_name *name = &line->name;
    struct mb_rule rule = {NULL, name->pattern, line->at, (uint8_t)line->rights, line->allow};
    if (name->origin == MB_SCRATCH) {
        compiler->policy->scratch_exec |= line->allow && line->rights & MB_EXEC;
        return;
    }
    if (!line->allow) {
        mb_grant_deny(compiler, line);
        return;
    }
    struct mb_node *node = mb_link_chain_follow(compiler, name);
    if (grant_link(compiler, name, rule))
        return;
    if (node != NULL && compiler->chain.in_process != NULL) {
        allow_in_process(compiler);
        return;
    }
    mb_link_chain_show(compiler);
    if (node == NULL)
        return;
    if (rule.rights & MB_WRITE && may_write_through(compiler))
        compiler->chain.doubtful = false;
    const char *hazard = rule.rights & MB_WRITE ? write_hazard(compiler, name) : NULL;
    if (hazard != NULL) {
        drop_write(compiler, name, node, hazard);
        rule.rights &= ~MB_WRITE;
    }
    if (compiler->chain.doubtful)
        rule.rights &= compiler->chain.typed_link ? MB_READ | MB_STAT : 0;
    if (rule.rights == 0)
        return;
    mb_dot_files_spare(compiler, name, node, rule);
    /* `cp -b` lists the directory for NAME.~N~, and without that tries NAME.~1~ for ever. */
    if (rule.rights & MB_WRITE && name->origin == MB_ARGUMENT && rule.pattern != NULL &&
        strchr(rule.pattern, '/') == NULL && node->kind == MB_DIRECTORY)
        mb_policy_mark(node, MB_OPENABLE);
    if (rule.rights & MB_WRITE && rule.pattern == NULL)
        MB_PUSH(compiler->arena, &compiler->outputs,
                (struct mb_output){node, name->origin == MB_ARGUMENT});
}

struct mb_node *mb_grant_built_in(struct mb_compiler *compiler, const char *path, unsigned rights,
                                  const struct mb_loc *why)
{
    struct mb_node *node = mb_link_chain_follow_path(compiler, path);
    mb_link_chain_show(compiler);
    if (node == NULL || compiler->chain.in_process != NULL)
        return NULL;
    if (rights & ~mb_decide_node(compiler->policy, node).rights)
        mb_policy_add(compiler->policy, node,
                      (struct mb_rule){.at = why, .rights = (uint8_t)rights, .allow = true});
    return node;
}

int mb_grant_rename(struct mb_compiler *compiler, const struct mb_rename_line *line,
                    struct mb_err *err)
{
    unsigned modes = line->modes != 0 ? line->modes : MB_READ | MB_WRITE;
    struct mb_node *from = mb_link_chain_follow(compiler, &line->from);
    if (from == NULL || from->parent == NULL || compiler->chain.in_process != NULL)
        return mb_fail(err, *line->at, "%s cannot be renamed", line->from.path);
    if (from->redirect != NULL)
        return mb_fail(err, *line->at, "%s is renamed twice", line->from.path);
    mb_link_chain_show(compiler);

    unsigned rights = line->modes != 0 ? line->modes : MB_READ;
    mb_grant_path(compiler, &(struct mb_path_line){line->to, line->at, rights, true});
    struct mb_node *to = line->to.origin != MB_SCRATCH ? compiler->chain.end : NULL;
    if (to == NULL || to == from || compiler->chain.in_process != NULL)
        return mb_fail(err, *line->at, "%s cannot stand in for %s", line->to.path, line->from.path);
    mb_policy_mark(to, MB_REDIRECT_TARGET);
    mb_policy_redirect(
        compiler->policy, from,
        (struct mb_redirect){mb_node_name(compiler->arena, to), NULL, line->at, modes});
    /* The real file can still be opened for writing, and must not be read that way. */
    if (modes == MB_READ)
        mb_policy_add(compiler->policy, from, (struct mb_rule){.at = line->at, .rights = MB_READ});
    return 0;
}
