/* `mapbox explain`: what a run would allow, and how that would be enforced. */
#ifndef MB_INSPECT_EXPLAIN_EXPLAIN_H
#define MB_INSPECT_EXPLAIN_EXPLAIN_H

#include "core/launch/run.h"
#include "inspect/explain/clauses.h"

enum { MB_MECHANISM_COUNT = 4 };

struct mb_mechanism {
    const char *name; /* for people */
    const char *key;  /* in JSON */
    bool used;
    mb_strings duties;  /* what it enforces */
    const char *reason; /* why it is not used; else NULL */
};

struct mb_explanation {
    const struct mb_run_spec *spec;
    mb_clauses clauses; /* the box's own first, then common.box's, then mapbox's */
    struct mb_plan plan;
    struct mb_mechanism mechanisms[MB_MECHANISM_COUNT];
    const char *debug_obstacle; /* why the debug feature is off although granted; or NULL */
    const char *obstacle;       /* why a run would not start; or NULL */
};

struct mb_explanation mb_explain(const struct mb_run_spec *spec);

/* Fails as mb_run would before it starts anything. */
int mb_explain_obstacle(const struct mb_run_spec *spec, struct mb_err *err);

/* Is this line common.box's or mapbox's own, rather than the box's or the user's? */
bool mb_explain_is_routine(const struct mb_loc *at);

/* Fills in the plan and the mechanisms, after trying whether namespaces work. */
void mb_explain_mechanisms(struct mb_explanation *explanation);

void mb_explanation_print(const struct mb_explanation *explanation, FILE *out);
int mb_explanation_print_json(const struct mb_explanation *explanation, FILE *out,
                              struct mb_err *err);

#endif
