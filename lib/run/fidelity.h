/* Whether a program could tell the view from the real files. */
#ifndef MB_RUN_FIDELITY_H
#define MB_RUN_FIDELITY_H

#include "run/run.h"

/* How the view would change what the program does, as a sentence; NULL if it would not. */
const char *mb_view_shows(const struct mb_prospect *prospect);

/* Is there a sign that the program uses libmapbox's contexts, which only the view can give? */
bool mb_wants_contexts(const struct mb_prospect *prospect);

#endif
