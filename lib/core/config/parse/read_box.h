/* The box language: from text and parameters to a struct mb_box. */
#ifndef MB_CORE_CONFIG_PARSE_READ_BOX_H
#define MB_CORE_CONFIG_PARSE_READ_BOX_H

#include "core/config/parse/item.h"
#include "core/config/parse/source.h"

enum {
    MB_MACROS_MAX = 1024,
    /* What expansion may produce, beyond a share for each value of a parameter. A value counts
     * as its length and MB_VALUE_COST. */
    MB_EXPANSION_BYTES_MAX = 8 * 1024 * 1024,
    MB_VALUE_COST = 64,
};

struct mb_param {
    const char *name; /* the class's name for it, or else the box's; may be NULL */
    mb_items values;
};
typedef MB_LIST(struct mb_param) mb_params;

struct mb_box_input {
    MB_LIST(struct mb_text) texts; /* read in order: common.box, site.box, the box */
    mb_strings rules;              /* --rule lines, read last */
    mb_strings limits;             /* the values of --limit */
    mb_params params;              /* bound in order by `params`, which names the nameless */
    const char *class_name;        /* NULL under --box, where the counts must agree */
    const char *home;              /* for `~` and $HOME; may be NULL */

    /* Fetches the file that the `include` line at `at` names. */
    int (*include)(void *context, const char *name, struct mb_loc at, struct mb_text *text,
                   struct mb_err *err);
    void *context;
};

int mb_read_box(struct mb_arena *arena, const struct mb_box_input *input, struct mb_box *box,
                struct mb_err *err);

#endif
