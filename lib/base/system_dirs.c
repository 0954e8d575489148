#include "base/system_dirs.h"

#include "base/arena.h"
#include "base/path.h"
#include "base/text.h"

static bool is_beneath_any(const char *path, const char *const *trees)
{
    while (*trees != NULL && mb_path_beneath(path, *trees) == NULL)
        trees++;
    return *trees != NULL;
}

static bool is_in_base_system(const char *path)
{
    static const char *const trees[] = {"/usr",   "/etc",   "/bin",    "/sbin",    "/lib",
                                        "/lib32", "/lib64", "/libx32", "/libexec", "/boot",
                                        "/dev",   "/proc",  "/sys",    NULL};
    /* Everyone may write in /dev/shm. */
    return is_beneath_any(path, trees) && mb_path_beneath(path, "/dev/shm") == NULL;
}

bool mb_system_directory(const char *path)
{
    return is_in_base_system(path) || mb_equal(path, "/var") || mb_equal(path, "/opt");
}

bool mb_system_file(const char *path)
{
    static const char *const add_ons[] = {"/opt",       "/nix",         "/snap", "/var/lib",
                                          "/var/cache", "/run/systemd", NULL};
    return is_in_base_system(path) || is_beneath_any(path, add_ons);
}
