/* What the parts of the box parser share. Nothing outside lib/core/config/parse includes this. */
#ifndef MB_CORE_CONFIG_PARSE_INTERNAL_H
#define MB_CORE_CONFIG_PARSE_INTERNAL_H

#include "core/config/parse/read_box.h"

struct mb_macro {
    const char *name;
    mb_items values;
    bool is_param;
};

struct mb_reader {
    struct mb_arena *arena;
    struct mb_err *err;
    const struct mb_box_input *input;
    struct mb_box *box;

    MB_LIST(struct mb_macro) macros;
    size_t budget; /* what is left for expansion */
    int depth, includes;
    const struct mb_loc *params_at;
    bool display_denied, clipboard_denied;

    /* The command that is being read. */
    mb_items words;
    size_t taken;
    struct mb_loc end; /* just after its last word */
    const char *usage;
};

/* reader.c: taking the words of a command. `what` names the word that is missing. */
bool mb_reader_has_words(const struct mb_reader *reader);
int mb_reader_missing(struct mb_reader *reader, const char *what);
int mb_reader_next_word(struct mb_reader *reader, const char *what, struct mb_item *word);
/* The next word, with the following ones for as long as commas join them. */
int mb_reader_next_joined(struct mb_reader *reader, const char *what, struct mb_item *word);
/* The index of the next word among `keywords`. */
int mb_reader_next_keyword(struct mb_reader *reader, const char *what, const char *const *keywords);
/* 1 for allow, 0 for deny. */
int mb_reader_next_verdict(struct mb_reader *reader);
/* The next word as unmarked text; it must expand to exactly one value. */
int mb_reader_next_single(struct mb_reader *reader, const char *what, struct mb_item *value);
/* All the other words, not expanded, without the commas that people put between paths. */
mb_items mb_reader_rest_of_list(struct mb_reader *reader);
const char *mb_reader_plain(const struct mb_reader *reader, struct mb_item item);

/* macros.c */
int mb_macro_spend(struct mb_reader *reader, size_t bytes, struct mb_loc at);
int mb_macro_set(struct mb_reader *reader, struct mb_macro macro, struct mb_loc at);
/* Adds one value for each choice among the values of the word's macros: none if one is empty. */
int mb_macro_expand_word(struct mb_reader *reader, struct mb_item word, mb_items *values);
/* The word as one unmarked string, with `separator` between the values of each macro. */
int mb_macro_expand_joined(struct mb_reader *reader, struct mb_item word, char separator,
                           const char **text);

/* read_macros.c */
int mb_read_define(struct mb_reader *reader);
int mb_read_params(struct mb_reader *reader);

/* feature.c */
int mb_read_feature(struct mb_reader *reader);

/* read_files.c */
int mb_read_path(struct mb_reader *reader);
int mb_read_rename(struct mb_reader *reader);
int mb_read_sockets(struct mb_reader *reader, bool allow);
int mb_read_mapfile(struct mb_reader *reader);
int mb_read_keepbox(struct mb_reader *reader);
int mb_read_companion(struct mb_reader *reader);

/* read_network.c */
int mb_read_connect(struct mb_reader *reader);
int mb_read_accept(struct mb_reader *reader);

/* read_process.c */
int mb_read_putenv(struct mb_reader *reader);
int mb_read_tolerate(struct mb_reader *reader);
int mb_read_umask(struct mb_reader *reader);
int mb_read_limit(struct mb_reader *reader);
int mb_read_childbox(struct mb_reader *reader);

#endif
