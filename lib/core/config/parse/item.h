/* One value on its way from a MAP-type or a macro to a rule.
 *
 * Its text is *marked*: a backslash makes the next byte literal, so one string can hold both a
 * box's wildcards and an argument's plain asterisk. A slash is never marked. */
#ifndef MB_CORE_CONFIG_PARSE_ITEM_H
#define MB_CORE_CONFIG_PARSE_ITEM_H

#include "core/config/parse/box.h"

struct mb_item {
    const char *text;        /* marked */
    const struct mb_loc *at; /* where it was written */
    uint32_t typed;          /* as in mb_name; it counts unmarked bytes */
    enum mb_origin origin;
    bool given;       /* it holds a parameter's value: one value, never a list, maybe relative */
    bool quoted_star; /* it holds a `*` that only quotes made literal */
};
typedef MB_LIST(struct mb_item) mb_items;

/* Appends `byte` as a literal, in one or two bytes, and returns the new end. */
char *mb_marked_put(char *out, char byte);
char *mb_marked_from_text(struct mb_arena *arena, const char *text, size_t length);
char *mb_marked_to_text(struct mb_arena *arena, const char *marked, size_t length);

/* The first unmarked byte that is in `set`, or the terminator. */
const char *mb_marked_find(const char *marked, const char *set);
bool mb_marked_has_wildcard(const char *marked);
bool mb_path_has_dot_dot(const char *path);

/* Replaces a leading "~" or "~/" with `home`, and fails if that is needed and NULL. */
int mb_item_expand_tilde(struct mb_arena *arena, const char **marked, const char *home,
                         struct mb_loc at, struct mb_err *err);

/* Appends `tail` to `*head`. False if the result would name more than the user meant, and so is
 * dropped: an argument that climbs out of a written prefix, or a derived "." or "..". */
bool mb_item_append(struct mb_arena *arena, struct mb_item *head, struct mb_item tail);

/* Splits a non-empty item into its literal directory and its pattern. */
int mb_item_name(struct mb_arena *arena, struct mb_item item, struct mb_name *name,
                 struct mb_err *err);

/* The absolute `path` with "", "." and ".." taken out, as text alone. Marks are kept. */
char *mb_path_normalise(struct mb_arena *arena, const char *path);

#endif
