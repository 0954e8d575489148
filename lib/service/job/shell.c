#include "service/job/shell.h"

/* Reads one word into `out`. Returns what follows it, or NULL if its end cannot be found simply. */
static const char *read_word(const char *in, char *out, bool *expands)
{
    char quote = '\0';
    for (; quote != '\0' || strchr(" \t\n|&;<>()", *in) == NULL; in++) {
        bool literal = quote == '\'';
        if (*in == '\0' ||
            (!literal && (*in == '`' || mb_starts_with(in, "$(") || mb_starts_with(in, "$'"))))
            return NULL;
        if (*in == quote) {
            quote = '\0';
        } else if (quote == '\0' && (*in == '\'' || *in == '"')) {
            quote = *in;
        } else if (!literal && *in == '\\' && in[1] != '\0' &&
                   (quote == '\0' || strchr("$`\"\\\n", in[1]) != NULL)) {
            if (*++in != '\n')
                *out++ = *in;
        } else {
            *expands |= (!literal && *in == '$') || (quote == '\0' && strchr("*?[~", *in) != NULL);
            *out++ = *in;
        }
    }
    return in;
}

static const char *skip_blanks(const char *text)
{
    while (*text == ' ' || *text == '\t' || mb_starts_with(text, "\\\n"))
        text += *text == '\\' ? 2 : 1;
    return *text == '#' ? text + strcspn(text, "\n") : text;
}

/* Reads the token at `text`, and returns what follows it. `room` has space for a word. */
static const char *read_token(struct mb_arena *arena, const char *text, char *room,
                              struct mb_shell_token *token)
{
    const char *arrow = text + (*text >= '0' && *text <= '9'), *end;
    bool expands = false;
    if (*arrow == '<' || *arrow == '>') {
        token->kind = MB_SHELL_REDIRECTION;
        end = mb_starts_with(arrow, "<<") ? NULL : arrow + 1 + (strspn(arrow + 1, ">&|") > 0);
    } else if (strchr("\n|&;()", *text) != NULL) {
        token->kind = MB_SHELL_OPERATOR;
        end = text + 1 + (strchr("|&;", *text) != NULL && text[1] == *text);
    } else if ((end = read_word(text, room, &expands)) != NULL) {
        *token = (struct mb_shell_token){expands ? MB_SHELL_EXPANSION : MB_SHELL_WORD, room};
        return end;
    }
    if (end == NULL) {
        token->kind = MB_SHELL_UNREAD;
        end = text + strlen(text);
    }
    token->text = mb_arena_copy_bytes(arena, text, (size_t)(end - text));
    return end;
}

mb_shell_tokens mb_shell_split(struct mb_arena *arena, const char *command)
{
    mb_shell_tokens tokens = {0};
    char *room = mb_arena_alloc(arena, strlen(command) + 2, 1);
    bool after_newline = false;
    for (const char *rest = skip_blanks(command); *rest != '\0'; rest = skip_blanks(rest)) {
        struct mb_shell_token token;
        rest = read_token(arena, rest, room, &token);
        if (token.text == room)
            room += strlen(room) + 1;
        bool is_newline = mb_shell_is_operator(&token, "\n");
        if (!is_newline || !after_newline)
            MB_PUSH(arena, &tokens, token);
        after_newline = is_newline;
    }
    return tokens;
}
