/* mapbox-inspect: the commands that describe boxes, programs and this machine. */
#include "commands.h"

#include "bytecode/driver/driver.h"
#include "cli/workspace/workspace.h"

int main(int argc, char **argv)
{
    (void)argc;
    static const struct mb_subcommand commands[] = {{"explain", explain_main}, {"why", why_main},
                                                    {"learn", learn_main},     {"lint", lint_main},
                                                    {"classes", classes_main}, {"init", init_main},
                                                    {"doctor", doctor_main},   {0}};
    mb_run_use_driver(&mb_bytecode_driver);
    mb_run_use_workspaces(&mb_workspace_driver);
    return mb_helper_main(argv, commands);
}
