/* Where mapbox's own files are, and the user's. */
#ifndef MB_BASE_DIRS_H
#define MB_BASE_DIRS_H

#include "base/arena.h"
#include "base/error.h"

/* Where things are. All paths are absolute. */
struct mb_dirs {
    const char *share;      /* holds the shipped boxes/ and mapcap.d/ */
    const char *site;       /* /etc/mapbox */
    const char *home;       /* NULL if the user has none */
    const char *data_home;  /* $XDG_DATA_HOME/mapbox; NULL if there is none */
    const char *state_home; /* $XDG_STATE_HOME/mapbox; NULL if there is none */
    const char *mapcap;     /* from --mapcap or $MAPBOX_MAPCAP, and so must exist; else NULL */
    const char *search;     /* the caller's PATH */
};

/* Finds where mapbox's files and the user's are. */
int mb_dirs_find(struct mb_arena *arena, const char *mapcap, struct mb_dirs *dirs,
                 struct mb_err *err);

/* Puts the data and the state beneath another user's home, which may be NULL. */
void mb_dirs_move(struct mb_arena *arena, const char *home, struct mb_dirs *dirs);

/* Sets only `share`, which follows from the path of this program. */
int mb_dirs_find_share(struct mb_arena *arena, struct mb_dirs *dirs, struct mb_err *err);

/* The program that a shell would start for `name`: an absolute path, or NULL. A file that cannot be
 * run is the answer only if no other can. */
const char *mb_search_path(struct mb_arena *arena, const char *search, const char *cwd,
                           const char *name);

/* The directory that mapbox is installed under, such as /usr. */
const char *mb_dirs_prefix(struct mb_arena *arena, const struct mb_dirs *dirs);

/* Where mapbox's own helper programs are: libexec/mapbox, beside share/mapbox. */
const char *mb_helpers_directory(struct mb_arena *arena, const struct mb_dirs *dirs);

#endif
