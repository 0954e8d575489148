/* The commands of mapbox-world. */
#ifndef MAPBOX_WORLD_COMMANDS_H
#define MAPBOX_WORLD_COMMANDS_H

#include "cli/args/command.h"

mb_command_main run_main, compare_main, try_main, world_main;

#endif
