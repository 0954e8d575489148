/* mapbox-cgi: what a web server runs. A query string can arrive as arguments, so it takes none. */
#include "cgi/cgi.h"

static int serve(struct mb_arena *arena, const char *const *words, struct mb_err *err)
{
    (void)words;
    return mb_cgi_answer(arena, err);
}

int main(int argc, char **argv)
{
    (void)argc;
    return mb_program_main(argv, serve);
}
