/* `mapbox learn`: from a watched run to the least MAP-type that covers it. */
#ifndef MB_LEARN_LEARN_H
#define MB_LEARN_LEARN_H

#include "learn/journal.h"
#include "run/run.h"

struct mb_lesson {
    const char *class_name;
    mb_strings arguments; /* one for each of the class's parameters, as written */
    const char *type;
    mb_strings rules;    /* box lines that it needs besides */
    mb_strings optional; /* box lines for what it used, but will probably do without */
    const char *box_file;
    bool accepted; /* by the user's mapcap; if not, `box_file` is the class's shipped box */
};

/* Gives `request` a box that allows whatever a box can, and `journal` as its witness. The rules
 * that it has already stay. `prospect` is the one that will be made from it. */
void mb_learn_watch(struct mb_arena *arena, struct mb_request *request,
                    const struct mb_prospect *prospect, struct mb_journal *journal);

/* After the run: finds the type, and checks it with the policy that a confined run would get.
 * `given` are the user's own rules, which become the first of the lesson's. */
int mb_learn(const struct mb_prospect *prospect, struct mb_journal *journal, mb_strings given,
             struct mb_lesson *lesson, struct mb_err *err);

/* Writes what to type and what to save. Each line to be copied starts with four spaces. */
void mb_lesson_print(const struct mb_prospect *prospect, const struct mb_lesson *lesson, FILE *out);

#endif
