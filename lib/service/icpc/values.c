/* The kinds of value that a package's files hold. */
#include "service/icpc/reader.h"

#include "base/fd.h"
#include "base/path.h"
#include "core/config/parse/source.h"
#include "service/grade/tokens.h"

#include <fcntl.h>
#include <string.h>

int mb_icpc_read_yaml(struct mb_package_reader *reader, const char *path, const char *const *keys,
                      const struct mb_yaml **root)
{
    struct stat status;
    *root = NULL;
    if (lstat(path, &status) < 0 && errno == ENOENT)
        return 0;
    MB_TRY(mb_yaml_read(reader->arena, path, root, reader->err));
    if ((*root)->is_null) {
        *root = NULL;
        return 0;
    }
    return keys != NULL ? mb_yaml_expect_keys(*root, keys, reader->err)
                        : mb_yaml_expect(*root, MB_MAPPING, reader->err);
}

const struct mb_yaml *mb_icpc_member(const struct mb_yaml *mapping, const char *key)
{
    const struct mb_yaml *member = mapping != NULL ? mb_yaml_member(mapping, key) : NULL;
    return member != NULL && !member->is_null ? member : NULL;
}

int mb_icpc_read_words(struct mb_package_reader *reader, const struct mb_yaml *node,
                       mb_strings *words)
{
    mb_strings texts = {0};
    if (node == NULL)
        return 0;
    MB_TRY(mb_yaml_texts(reader->arena, node, &texts, reader->err));
    *words = (mb_strings){0};
    MB_EACH(text, &texts) {
        const char *whole = mb_constants_expand(reader->arena, &reader->package->constants, *text);
        if (node->kind == MB_SEQUENCE)
            MB_PUSH(reader->arena, words, whole);
        else
            mb_grade_split_words(reader->arena, whole, words);
    }
    return 0;
}

int mb_icpc_read_number(const struct mb_yaml *node, double *number, struct mb_err *err)
{
    const char *text;
    if (node == NULL)
        return 0;
    MB_TRY(mb_yaml_text(node, &text, err));
    if (!mb_grade_parse_number((struct mb_span){text, strlen(text)}, number))
        return mb_fail(err, node->at, "'%.80s' is not a number", text);
    return 0;
}

int mb_icpc_read_choice(const struct mb_yaml *node, const char *const *words, int absent,
                        struct mb_err *err)
{
    const char *text;
    if (node == NULL)
        return absent;
    MB_TRY(mb_yaml_text(node, &text, err));
    return mb_source_keyword(text, words, "value", node->at, err);
}

int mb_icpc_read_boolean(const struct mb_yaml *node, bool *value, struct mb_err *err)
{
    static const char *const words[] = {"false", "true", "no", "yes", NULL};
    int index = mb_icpc_read_choice(node, words, *value, err);
    MB_TRY(index);
    *value = index % 2 == 1;
    return 0;
}

int mb_icpc_refuse(struct mb_loc at, const char *feature, struct mb_err *err)
{
    return mb_fail(err, at, "mapbox does not support %s", feature);
}

const char *mb_icpc_find(struct mb_arena *arena, const struct mb_package *package, const char *name)
{
    const char *path = mb_path_join(arena, package->path, name);
    struct stat status;
    return lstat(path, &status) == 0 || (errno != ENOENT && errno != ENOTDIR) ? path : NULL;
}

int mb_icpc_list(struct mb_arena *arena, const char *path, mb_strings *names, struct mb_err *err)
{
    mb_strings all = {0};
    MB_OWNED_FD directory = mb_checked(open(path, O_PATH | O_DIRECTORY | O_CLOEXEC));
    int result = directory < 0 ? directory : mb_dir_names(arena, directory, &all);
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot list %s", path);
    MB_EACH(name, &all)
        if (**name != '.')
            MB_PUSH(arena, names, *name);
    return 0;
}

bool mb_icpc_is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
