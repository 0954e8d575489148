#include "base/path.h"

#include "base/path_spec.h"
#include "base/text.h"

bool mb_path_next(const char **rest, struct mb_part *part)
{
    const char *start = *rest;
    /*@ loop invariant valid_read_string(start);
        loop invariant past_slashes(start) == past_slashes(*rest);
        loop assigns start; */
    while (*start == '/')
        start++;
    //@ assert past_slashes(start) == start || past_slashes(start) == past_slashes(start + 1);
    *rest = strchrnul(start, '/');
    *part = (struct mb_part){start, (size_t)(*rest - start)};
    return part->length > 0;
}

bool mb_part_is(struct mb_part part, const char *name)
{
    return strlen(name) == part.length && memcmp(part.name, name, part.length) == 0;
}

const char *mb_path_beneath(const char *path, const char *tree)
{
    if (mb_path_is_root(tree))
        return mb_path_is_root(path) ? "" : path;
    size_t length = strlen(tree);
    if (strncmp(path, tree, length) != 0 || (path[length] != '/' && path[length] != '\0'))
        return NULL;
    return path + length;
}

const char *mb_path_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

bool mb_path_push(char path[PATH_MAX], struct mb_part part)
{
    size_t length = path[1] == '\0' ? 0 : strlen(path);
    if (length + 1 + part.length >= PATH_MAX)
        return false;
    path[length++] = '/';
    memcpy(path + length, part.name, part.length);
    path[length + part.length] = '\0';
    return true;
}

void mb_path_pop(char *path)
{
    char *slash = strrchr(path, '/');
    if (slash != NULL)
        slash[slash == path] = '\0';
}

bool mb_path_splice(char out[PATH_MAX], const char *head, const char *tail)
{
    size_t front = mb_equal(head, "/") && tail[0] != '\0' ? 0 : strlen(head);
    size_t back = front > 0 && mb_equal(tail, "/") ? 0 : strlen(tail);
    if (front + back >= PATH_MAX)
        return false;
    /* The tail first, since it may lie in `out`. */
    memmove(out + front, tail, back);
    memmove(out, head, front);
    out[front + back] = '\0';
    return true;
}

char *mb_path_join(struct mb_arena *arena, const char *directory, const char *name)
{
    if (name[0] == '/')
        return mb_arena_copy(arena, name);
    return mb_arena_format(arena, "%s%s%s", directory, mb_ends_with(directory, "/") ? "" : "/",
                           name);
}

char *mb_path_parent(struct mb_arena *arena, const char *path)
{
    char *parent = mb_arena_copy(arena, path);
    mb_path_pop(parent);
    return parent;
}
