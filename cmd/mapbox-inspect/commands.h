/* The commands of mapbox-inspect. */
#ifndef MAPBOX_INSPECT_COMMANDS_H
#define MAPBOX_INSPECT_COMMANDS_H

#include "cli/args/command.h"

mb_command_main explain_main, why_main, learn_main, lint_main, classes_main, init_main, doctor_main;

#endif
