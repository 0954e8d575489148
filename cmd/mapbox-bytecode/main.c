/* mapbox-bytecode: `mapbox run` for a WebAssembly module or for java; and `mapbox cgi`, whose
 * script may be a module. */
#include "bytecode/driver/driver.h"
#include "cgi/cgi.h"
#include "cli/run/command.h"

int main(int argc, char **argv)
{
    (void)argc;
    static const struct mb_subcommand commands[] = {
        {"run", mb_run_main}, {"cgi", mb_cgi_main}, {0}};
    mb_run_use_driver(&mb_bytecode_driver);
    return mb_helper_main(argv, commands);
}
