/* Finding a .cs50.yml, and the values in it. */
#include "service/check50/internal.h"

#include "base/path.h"

#include <strings.h>

static bool is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

const char *mb_check50_config_in(struct mb_arena *arena, const char *directory)
{
    static const char *const names[] = {".cs50.yml", ".cs50.yaml"};
    for (size_t i = 0; i < MB_COUNT(names); i++) {
        const char *path = mb_path_join(arena, directory, names[i]);
        if (is_regular(path))
            return path;
    }
    return NULL;
}

const struct mb_yaml *mb_check50_setting(const struct mb_yaml *settings, const char *key)
{
    const struct mb_yaml *node =
        settings->kind == MB_MAPPING ? mb_yaml_member(settings, key) : NULL;
    return node != NULL && !node->is_null ? node : NULL;
}

const char *mb_check50_file_of(const struct mb_yaml *settings)
{
    const struct mb_yaml *checks = mb_check50_setting(settings, "checks");
    if (checks != NULL && checks->kind != MB_SCALAR)
        return NULL;
    return checks == NULL || strcasecmp(checks->text, "true") == 0 ? "__init__.py" : checks->text;
}
