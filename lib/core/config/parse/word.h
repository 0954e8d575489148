/* The words of a box or a .mapcap: quotes, backslashes, `~` and macro references. */
#ifndef MB_CORE_CONFIG_PARSE_WORD_H
#define MB_CORE_CONFIG_PARSE_WORD_H

#include "core/config/parse/item.h"

struct mb_lexer {
    struct mb_arena *arena;
    struct mb_err *err;
    const char *home;
    bool macros; /* $NAME becomes an unmarked ${NAME}; otherwise `$` is ordinary */
    struct mb_loc line;
    const char *cursor;
};

/* Skips blanks. Is the rest of the line empty, or a comment? */
bool mb_lexer_done(struct mb_lexer *lexer);
/* Is the rest of the line the one or two backslashes that continue it? */
bool mb_lexer_continues(const struct mb_lexer *lexer);

/* Takes the word at the cursor, which is not at a blank. */
int mb_lexer_take_word(struct mb_lexer *lexer, struct mb_item *word);

/* The same at the next word, which must be there; the error says that `what` was expected. */
int mb_lexer_expect_word(struct mb_lexer *lexer, const char *what, struct mb_item *word);
/* Takes the next word if it is `keyword`, in any case. */
bool mb_lexer_take_keyword(struct mb_lexer *lexer, const char *keyword);
struct mb_loc mb_lexer_loc(const struct mb_lexer *lexer);

/* Does `name` match one of the marked patterns that `list` joins with commas? */
bool mb_word_list_has(const char *list, const char *name);

/* Splits a word at its unmarked commas, leaving out empty pieces. */
mb_items mb_word_split_commas(struct mb_arena *arena, struct mb_item word);

#endif
