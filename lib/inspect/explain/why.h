/* `mapbox why`: would a run allow one act, and which line says so? */
#ifndef MB_INSPECT_EXPLAIN_WHY_H
#define MB_INSPECT_EXPLAIN_WHY_H

#include "core/launch/run.h"

struct mb_answer {
    bool allowed;
    const char *target;      /* as the box judges it */
    const struct mb_loc *at; /* the deciding line; NULL if no line decides */
    mb_strings notes;
    bool closed;      /* the file's own permissions forbid it, whatever the box says */
    const char *cure; /* a box line that would allow it; NULL if none would */
};

/* `right` is one enum mb_right. The second offers only a cure that it has tried. */
int mb_why_judge_file(const struct mb_run_spec *spec, unsigned right, const char *name,
                      struct mb_answer *answer, struct mb_err *err);
int mb_why_file(const struct mb_run_spec *spec, unsigned right, const char *name,
                struct mb_answer *answer, struct mb_err *err);

/* `target` is [tcp:|udp:]HOST:PORT. To connect, it may also be a URL, a socket's path, "display"
 * or "clipboard"; to accept, a port alone. A name that the box may look up is looked up. */
int mb_why_network(const struct mb_run_spec *spec, enum mb_direction direction, const char *target,
                   struct mb_answer *answer, struct mb_err *err);

/* `may_exec` is that of the selected box. */
void mb_answer_print(const struct mb_answer *answer, const char *act, bool may_exec, FILE *out);

#endif
