/* mapbox-context: keeps one of libmapbox's contexts. Only mapbox starts it (protocol/contexts.h).
 */
#include "base/fd.h"
#include "protocol/contexts.h"
#include "world/contexts.h"

int main(int argc, char **argv)
{
    static struct mb_arena arena;
    struct stat input;
    if (argc < 2 || fstat(MB_CONTEXT_SOCKET_FD, &input) < 0 || !S_ISSOCK(input.st_mode)) {
        mb_say(stderr, "mapbox-context is a part of mapbox run; see libmapbox(3)");
        return MB_EXIT_ERROR;
    }
    mb_plug_standard_descriptors();
    mb_strings writable = {0};
    for (int i = 2; i < argc; i++)
        MB_PUSH(&arena, &writable, argv[i]);
    const char *state_home = argv[1][0] != '\0' ? argv[1] : NULL;
    return mb_context_serve(&arena, state_home, &writable) < 0 ? MB_EXIT_ERROR : 0;
}
