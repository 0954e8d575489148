/* Text as people save it: lines, blanks, keywords, and the word that a near miss meant. */
#ifndef MB_CORE_CONFIG_PARSE_SOURCE_H
#define MB_CORE_CONFIG_PARSE_SOURCE_H

#include "base/arena.h"

#include <stdbool.h>

enum {
    MB_FILE_BYTES_MAX = 1024 * 1024,
    MB_INCLUDE_DEPTH_MAX = 16,
    MB_INCLUDES_MAX = 256, /* files that one box, or one mapcap, includes in all */
};

/* The bytes of a file, which need no terminator. */
struct mb_text {
    const char *file; /* a path, or an option such as "--rule" */
    const char *bytes;
    size_t length;
};

struct mb_source {
    struct mb_loc at; /* the current line; its column is 0 */
    char *rest;
};

/* Converts text that starts with the byte-order mark of UTF-16 or UTF-32. Other text, and text
 * that iconv(3) cannot convert, is returned as it is, for mb_source_open to judge. */
struct mb_text mb_source_to_utf8(struct mb_arena *arena, struct mb_text text);

/* Copies `text`, less a byte-order mark. Fails if it is too long, UTF-16 or binary. */
int mb_source_open(struct mb_arena *arena, struct mb_text text, struct mb_source *source,
                   struct mb_err *err);
/* Moves to the next line, whether the last ended in LF, CRLF or CR. False at the end. */
bool mb_source_next(struct mb_source *source);

/* The place of `cursor`, which points into `line.text`. */
struct mb_loc mb_loc_of(struct mb_loc line, const char *cursor);
const struct mb_loc *mb_loc_keep(struct mb_arena *arena, struct mb_loc at);
/* Was this typed on the command line, as opposed to saved in a file? */
bool mb_loc_is_option(struct mb_loc at);

static inline bool mb_is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\f' || c == '\v';
}

static inline bool mb_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline bool mb_is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

const char *mb_source_skip_blanks(const char *cursor);
/* The length of the name (a letter or `_`, then those or digits) at `cursor`. */
size_t mb_source_name_length(const char *cursor);
char *mb_source_lower(struct mb_arena *arena, const char *text, size_t length);

/* Takes the character at `*cursor` into `out` and returns its length. It refuses what would be
 * misread unseen: a no-break or zero-width space outside quotes, and a saved file's bytes that
 * are not UTF-8. */
int mb_source_take_character(struct mb_loc line, const char **cursor, bool quoted, char *out,
                             struct mb_err *err);
/* Takes the backslash at `*cursor` and what it protects: \xNN or one byte. Returns that byte. */
int mb_source_take_escape(struct mb_loc line, const char **cursor, struct mb_err *err);
/* Fails if a value opens with a single or a typographic quote. */
int mb_source_check_opening(struct mb_loc line, const char *cursor, struct mb_err *err);

/* Keeps the closest of the candidates that it is offered. */
struct mb_guess {
    const char *word;
    const char *best; /* NULL while none is close */
    size_t distance;
};
void mb_guess_offer(struct mb_guess *guess, const char *candidate);

/* The index of `word`, in any case, among `keywords`, which end with NULL. If it is none of them
 * the error calls it an unknown `what`, and suggests or lists them. */
int mb_source_keyword(const char *word, const char *const *keywords, const char *what,
                      struct mb_loc at, struct mb_err *err);

#endif
