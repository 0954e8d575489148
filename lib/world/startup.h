/* Files that other programs run or obey, unconfined, once they are committed. */
#ifndef MB_WORLD_STARTUP_H
#define MB_WORLD_STARTUP_H

#include "world/changes.h"

/* The shells' start-up files, relative to the home, with a final NULL. */
extern const char *const mb_shell_files[];

/* What a change does later, such as "runs at login"; NULL if nothing is known, or if the world is
 * not one that `mapbox try` made. */
const char *mb_change_effect(const struct mb_world *world, const struct mb_change *change);
/* Is it a new file that grants access or starts at login, which a commit must name? */
bool mb_change_needs_naming(const struct mb_world *world, const struct mb_change *change);

/* Notes where the home's own links take those names: ~/.ssh may be a link to ~/dotfiles/ssh. */
void mb_startup_follow_links(struct mb_world *world);

#endif
