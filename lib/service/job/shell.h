/* The tokens of a shell command, as far as they can be known without running it. */
#ifndef MB_SERVICE_JOB_SHELL_H
#define MB_SERVICE_JOB_SHELL_H

#include "base/arena.h"
#include "base/text.h"
struct mb_shell_token {
    enum {
        MB_SHELL_WORD,        /* without its quotes */
        MB_SHELL_EXPANSION,   /* a word that the shell would expand, such as $x or *.c */
        MB_SHELL_REDIRECTION, /* such as 2>; its target is the next token */
        MB_SHELL_OPERATOR,    /* such as && or a newline */
        MB_SHELL_UNREAD,      /* the rest, from a here-document, a substitution or an open quote */
    } kind;
    const char *text;
};
typedef MB_LIST(struct mb_shell_token) mb_shell_tokens;

/* Leaves out comments. Several newlines together are one. */
mb_shell_tokens mb_shell_split(struct mb_arena *arena, const char *command);

static inline bool mb_shell_is_operator(const struct mb_shell_token *token, const char *text)
{
    return token->kind == MB_SHELL_OPERATOR && mb_equal(token->text, text);
}

#endif
