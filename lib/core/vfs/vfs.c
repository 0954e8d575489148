#include "core/vfs/vfs.h"

#include "base/text.h"
#include "base/tree.h"
#include "core/vfs/absent.h"

#include <fcntl.h>

enum mb_kind mb_kind_of(mode_t mode)
{
    if (S_ISDIR(mode))
        return MB_DIRECTORY;
    if (S_ISLNK(mode))
        return MB_SYMLINK;
    return S_ISREG(mode) ? MB_REGULAR : MB_SPECIAL;
}

bool mb_hidden_name(struct mb_part name)
{
    size_t front = name.length - MB_TOKEN_LENGTH;
    if (name.length <= MB_TOKEN_LENGTH || name.name[0] != '.' ||
        strspn(name.name + front, "0123456789abcdef") < MB_TOKEN_LENGTH)
        return false;
    struct mb_part prefix = {name.name, front};
    return mb_part_is(prefix, MB_HIDDEN_PREFIX) || mb_part_is(prefix, MB_SCRATCH_PREFIX);
}

static bool passes_hidden_name(const char *path)
{
    if (strstr(path, "/" MB_HIDDEN_PREFIX) == NULL)
        return false;
    for (struct mb_part part; mb_path_next(&path, &part);)
        if (mb_hidden_name(part))
            return true;
    return false;
}

int mb_pin_real(const struct mb_ground *ground, const char *path)
{
    if (ground->simulated && mb_path_beneath(path, "/proc") == NULL)
        return mb_pin_under(ground->simulated_root, path);
    const char *rest = ground->anchor >= 0 ? mb_path_beneath(path, ground->anchor_path) : NULL;
    return rest != NULL ? mb_pin_under(ground->anchor, rest) : mb_pin_under(ground->root, path);
}

/* `path` with the hidden directory put in after its first `length` bytes. */
static bool sibling_path(const struct mb_ground *ground, const char *path, size_t length,
                         char real[PATH_MAX])
{
    const char *rest = mb_equal(path, "/") ? "" : path + length;
    return snprintf(real, PATH_MAX, "%.*s/%s%s", (int)length, path, ground->hidden, rest) <
           PATH_MAX;
}

/* A temporary directory is made when it is first looked at. */
static int pin_scratch(const struct mb_ground *ground, const char *path, bool top)
{
    int fd = ground->scratch >= 0 ? mb_pin_under(ground->scratch, path) : -ENOENT;
    if (fd != -ENOENT || !top || ground->scratch < 0)
        return fd;
    mode_t mask = umask(0);
    (void)mb_make_directories(ground->scratch, path + 1, S_ISVTX | ACCESSPERMS);
    umask(mask);
    return mb_pin_under(ground->scratch, path);
}

static int pin_private(const struct mb_ground *ground, const struct mb_node *layer, size_t length,
                       const char *path)
{
    char real[PATH_MAX];
    if (!(layer->marks & MB_SIBLINGS))
        return pin_scratch(ground, path, path[length] == '\0');
    return sibling_path(ground, path, length, real) ? mb_pin_real(ground, real) : -ENAMETOOLONG;
}

/* The node of the same path, in what may be another policy. */
static const struct mb_node *twin(const struct mb_policy *policy, const struct mb_node *node)
{
    if (node->parent == NULL)
        return policy->root;
    const struct mb_node *parent = twin(policy, node->parent);
    return parent ? mb_policy_find(policy, parent, (struct mb_part){node->name, strlen(node->name)})
                  : NULL;
}

struct mb_verdict mb_ground_decide(const struct mb_ground *ground, const struct mb_node *layer,
                                   const char *path)
{
    const struct mb_node *own = layer != NULL ? twin(ground->policy, layer) : NULL;
    struct mb_verdict verdict = own != NULL && own->marks & MB_LAYERED
                                    ? mb_decide_private(ground->policy, own, path)
                                    : mb_decide(ground->policy, path);
    if (ground->outer == NULL)
        return verdict;
    struct mb_verdict ceiling = mb_ground_decide(ground->outer, layer, path);
    if (ground->own_exec && ceiling.rights & MB_READ)
        ceiling.rights |= MB_EXEC & ~ceiling.denied;
    return mb_cut_down(&verdict, &ceiling);
}

/* Does the name that ends `length` bytes into `path`, in a layered directory, mean a real file? */
static bool is_real(const struct mb_ground *ground, const struct mb_node *node, const char *path,
                    size_t length)
{
    /* A private directory on the way to an output would swallow that output. */
    if (node != NULL &&
        (node->stand_in != NULL || node->special_below ||
         node->marks & (MB_LAYERED | MB_PROCESSES) || node->allowed_below & MB_WRITE ||
         (node->kind == MB_DIRECTORY && node->marks & MB_WAY)))
        return true;
    char name[PATH_MAX];
    memcpy(name, path, length);
    name[length] = '\0';
    struct mb_verdict verdict = mb_ground_decide(ground, NULL, name);
    if (verdict.entry != MB_ENTRY_FIXED)
        return true;
    if (verdict.rights == 0 && !verdict.way && !verdict.link)
        return false;
    struct stat status;
    MB_OWNED_FD fd = mb_pin_real(ground, name);
    return fd >= 0 && fstat(fd, &status) == 0 && mb_visible(&verdict, mb_kind_of(status.st_mode));
}

static void find_layer(const struct mb_ground *ground, struct mb_spot *spot)
{
    /* A child finds its parent's files where the parent does, and adds only siblings of its own. */
    if (ground->outer != NULL)
        find_layer(ground->outer, spot);
    const struct mb_node *node = spot->layer == NULL ? ground->policy->root : NULL;
    const char *rest = spot->path;
    for (struct mb_part name; node != NULL && mb_path_next(&rest, &name);) {
        const struct mb_node *child = mb_policy_find(ground->policy, node, name);
        if (node->marks & MB_LAYERED && (ground->outer == NULL || !(node->marks & MB_TEMPORARY)) &&
            !is_real(ground, child, spot->path, (size_t)(rest - spot->path))) {
            spot->layer = node;
            spot->layer_length = (size_t)(name.name - 1 - spot->path);
            return;
        }
        node = child;
    }
}

static bool has_real_rights(const struct mb_ground *ground, const char *path)
{
    while (ground->outer != NULL)
        ground = ground->outer;
    return mb_decide(ground->policy, path).rights != 0;
}

/* Fills in all of a spot that its name alone settles. */
static void judge(const struct mb_ground *ground, struct mb_spot *spot)
{
    spot->layer = NULL;
    spot->verdict = mb_ground_decide(ground, NULL, spot->path);
    if (spot->verdict.layered)
        find_layer(ground, spot);
    const struct mb_node *own = spot->verdict.node;
    if (spot->layer != NULL) {
        spot->verdict = mb_ground_decide(ground, spot->layer, spot->path);
    } else if (own != NULL && own->marks & MB_TEMPORARY && spot->verdict.way) {
        if (!(own->marks & MB_SIBLINGS) && !has_real_rights(ground, spot->path) &&
            ground->scratch >= 0) {
            spot->layer = own;
            spot->layer_length = strlen(spot->path);
        }
        spot->verdict.rights |= (MB_READ | MB_STAT) & ~spot->verdict.denied;
    }
    if (passes_hidden_name(spot->path))
        spot->verdict = (struct mb_verdict){0};
}

int mb_probe(const struct mb_ground *ground, struct mb_spot *spot)
{
    mb_fd_drop(&spot->fd);
    judge(ground, spot);
    MB_OWNED_FD fd = spot->layer != NULL
                         ? pin_private(ground, spot->layer, spot->layer_length, spot->path)
                         : mb_pin_or_imply(ground, spot);
    MB_TRY(fd);
    MB_TRY(mb_checked(fstat(fd, &spot->status)));
    enum mb_kind kind = mb_kind_of(spot->status.st_mode);
    mb_decide_kind(&spot->verdict, kind);
    if (!mb_visible(&spot->verdict, kind))
        return -ENOENT;
    spot->fd = mb_fd_give(&fd);
    return 0;
}

/* Opens `path`, a directory in or of `layer`, whose own path is the first `length` bytes. */
static int open_in_layer(const struct mb_ground *ground, const struct mb_node *layer, size_t length,
                         const char *path, bool making)
{
    int fd = pin_private(ground, layer, length, path);
    if (fd != -ENOENT || !making || strlen(path) > (length > 0 ? length : 1))
        return fd;
    if (!(layer->marks & MB_SIBLINGS))
        return -EROFS;
    MB_TRY(ground->make_hidden(ground->context, path));
    return pin_private(ground, layer, length, path);
}

int mb_spot_directory(const struct mb_ground *ground, const struct mb_spot *spot, bool making)
{
    char parent[PATH_MAX];
    memcpy(parent, spot->path, strlen(spot->path) + 1);
    mb_path_pop(parent);
    if (spot->layer == NULL)
        return making ? mb_pin_or_make(ground, parent) : mb_pin_real(ground, parent);
    return open_in_layer(ground, spot->layer, spot->layer_length, parent, making);
}

int mb_layer_open(const struct mb_ground *ground, const struct mb_spot *directory, bool making)
{
    size_t length = mb_equal(directory->path, "/") ? 0 : strlen(directory->path);
    return open_in_layer(ground, directory->verdict.node, length, directory->path, making);
}

bool mb_spot_real_path(const struct mb_ground *ground, const struct mb_spot *spot,
                       char real[PATH_MAX])
{
    if (spot->layer == NULL)
        return mb_path_splice(real, spot->path, "");
    if (spot->layer->marks & MB_SIBLINGS)
        return sibling_path(ground, spot->path, spot->layer_length, real);
    return ground->scratch_path != NULL && mb_path_splice(real, ground->scratch_path, spot->path);
}

bool mb_unalias(const struct mb_ground *ground, char *path)
{
    if (strstr(path, "/" MB_HIDDEN_PREFIX) == NULL)
        return false;
    const char *rest = ground->scratch_path ? mb_path_beneath(path, ground->scratch_path) : NULL;
    if (rest != NULL)
        return mb_path_splice(path, "/", rest);
    rest = path;
    for (struct mb_part part; mb_path_next(&rest, &part);) {
        if (!mb_part_is(part, ground->hidden))
            continue;
        char *cut = path + (part.name - 1 - path);
        memmove(cut, rest, strlen(rest) + 1);
        if (path[0] == '\0')
            memcpy(path, "/", sizeof "/");
        return true;
    }
    return false;
}
