/* mapbox-cgi: what a web server runs. A query string can arrive as arguments, so it takes none. */
#include "base/fd.h"
#include "bytecode/driver/driver.h"
#include "cgi/cgi.h"

int main(void)
{
    static struct mb_err err;
    MB_SCOPED_ARENA(arena);
    mb_plug_standard_descriptors();
    struct mb_request request = {.argv = (const char *const[]){NULL}, .metering = &mb_metering};
    struct mb_run_spec spec;
    struct mb_result result;
    if (mb_cgi_serve(&arena, &request, &spec, &result, &err) == 0)
        mb_run_exit_as(result.status);
    mb_err_print(&err, stderr);
    return (int)err.status;
}
