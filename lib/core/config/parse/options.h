/* How a label spells options, in %[...] and after `when`, and how they are guessed from the
 * arguments of a program that has no usage. command_line.h serves those that have one.
 *
 * A *spelling* is one or more of these, joined by `|`:
 *   --name  alone or as --name=VALUE
 *   -name   alone; a single letter may have its value attached
 *   +x      as -x, and also in a bundle such as -vxf
 *   ^x      as +x, and also in a first argument that has no dash, as tar and ar allow
 *   name=   an argument that starts so, as dd's do; its value is the rest
 *   @       an argument of the form @VALUE or NAME=@VALUE
 *
 * A *condition* is a spelling; or `!` and a spelling, for none of those; or a digit and `+`, for at
 * least that many operands; or `=` and a subcommand, such as =req|=x509. */
#ifndef MB_CORE_CONFIG_PARSE_OPTIONS_H
#define MB_CORE_CONFIG_PARSE_OPTIONS_H

#include "base/path.h"
#include "core/config/parse/word.h"

/* True of any condition. */
bool mb_spelling_is_valid(const char *condition);
/* Whether a valid condition is a spelling, and so can have values. */
bool mb_condition_is_spelling(const char *condition);

/* N for the condition "N+", and -1 for any other. */
int mb_condition_count(const char *condition);
/* Takes the next of the choices that `|` joins in `*rest`. False if there are no more. */
bool mb_spelling_next(const char **rest, struct mb_part *choice);
/* Takes the conditions that follow `when`. */
int mb_lexer_take_conditions(struct mb_lexer *lexer, mb_strings *conditions);

/* In these, `argv` starts with the program's name and ends with NULL; options end at "--". */
bool mb_option_is_given(const char *condition, const char *const *argv);
/* A bundle gives a value, the next argument, only if it ends in the letter and the option is given
 * in no plainer way. */
mb_strings mb_option_values(struct mb_arena *arena, const char *spelling, const char *const *argv);
/* The arguments that are not options, "-" among them. An option's value looks like one. */
mb_strings mb_options_operands(struct mb_arena *arena, const char *const *argv);

#endif
