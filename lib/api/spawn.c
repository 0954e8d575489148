#include "api/mapbox.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static size_t count(const char *const words[])
{
    size_t length = 0;
    while (words != NULL && words[length] != NULL)
        length++;
    return length;
}

/* The mapbox that was installed, or built, with this library; failing that, the one on PATH. */
static const char *find_mapbox(char path[PATH_MAX])
{
    static const char *const ways[] = {"../bin/mapbox", "../mapbox"};
    char library[PATH_MAX];
    Dl_info found;
    if (dladdr(ways, &found) == 0 || realpath(found.dli_fname, library) == NULL)
        return "mapbox";
    int directory = (int)(strrchr(library, '/') - library);
    for (size_t i = 0; i < sizeof ways / sizeof *ways; i++)
        if (snprintf(path, PATH_MAX, "%.*s/%s", directory, library, ways[i]) < PATH_MAX &&
            access(path, X_OK) == 0)
            return path;
    return "mapbox";
}

pid_t mapbox_spawn(const char *const options[], const char *const argv[],
                   const posix_spawn_file_actions_t *actions)
{
    size_t before = count(options), after = count(argv), used = 0;
    if (after == 0) {
        errno = EINVAL;
        return -1;
    }
    const char **words = calloc(before + after + 4, sizeof *words);
    if (words == NULL)
        return -1;
    words[used++] = "mapbox";
    words[used++] = "run";
    for (size_t i = 0; i < before; i++)
        words[used++] = options[i];
    words[used++] = "--";
    for (size_t i = 0; i < after; i++)
        words[used++] = argv[i];

    char path[PATH_MAX];
    pid_t child;
    int cause =
        posix_spawnp(&child, find_mapbox(path), actions, NULL, (char *const *)words, environ);
    free((void *)words);
    errno = cause != 0 ? cause : errno;
    return cause != 0 ? -1 : child;
}
