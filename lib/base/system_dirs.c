#include "base/system_dirs.h"

#include "base/arena.h"
#include "base/path.h"
#include "base/text.h"

bool mb_system_file(const char *path)
{
    static const char *const trees[] = {"/usr",     "/etc",       "/bin",        "/sbin", "/lib",
                                        "/lib32",   "/lib64",     "/libx32",     "/boot", "/dev",
                                        "/proc",    "/sys",       "/opt",        "/nix",  "/snap",
                                        "/var/lib", "/var/cache", "/run/systemd"};
    for (size_t i = 0; i < MB_COUNT(trees); i++)
        if (mb_path_beneath(path, trees[i]) != NULL)
            return mb_path_beneath(path, "/dev/shm") == NULL;
    return false;
}
