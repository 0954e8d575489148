/* mapbox-world: the commands that use worlds. */
#include "commands.h"

#include "bytecode/driver/driver.h"
#include "cli/workspace/workspace.h"

int main(int argc, char **argv)
{
    (void)argc;
    static const struct mb_subcommand commands[] = {{"run", run_main},
                                                    {"compare", compare_main},
                                                    {"try", try_main},
                                                    {"world", world_main},
                                                    {0}};
    mb_run_use_driver(&mb_bytecode_driver);
    mb_run_use_workspaces(&mb_workspace_driver);
    return mb_helper_main(argv, commands);
}
