/* Running a program in a world. The calling process stays in it for good. */
#ifndef MB_WORLD_ENTER_H
#define MB_WORLD_ENTER_H

#include "cli/run/run.h"
#include "world/changes.h"

/* The world as this process has it mounted. */
struct mb_world_mounts {
    struct mb_world *world;
    const char *cwd; /* NULL if it was deleted */
    mb_strings mounted;
};

/* Mounts the world over its roots. The process must have a mount namespace of its own. */
int mb_world_mounts_begin(struct mb_world_mounts *mounts, struct mb_world *world,
                          struct mb_err *err);

/* Mounts it over these directories too. Returns 1 if that took a new root,
 * and so changed which files the policy's names lead to. */
int mb_world_mounts_extend(struct mb_world_mounts *mounts, const mb_strings *directories,
                           struct mb_err *err);

/* mb_run_spec_make and mb_run, in the world. `changes` becomes all that the world then holds. */
int mb_world_run(struct mb_world *world, struct mb_request *request, struct mb_run_spec *spec,
                 struct mb_result *result, mb_changes *changes, struct mb_err *err);

#endif
