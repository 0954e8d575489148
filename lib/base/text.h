/* Strings: small predicates, and printing bytes that came from a stranger. */
#ifndef MB_BASE_TEXT_H
#define MB_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static inline bool mb_equal(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline bool mb_starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool mb_ends_with(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

/* The value of `length` plain decimal digits with no leading zero; -1 otherwise or past INT_MAX. */
int mb_text_decimal(const char *text, size_t length);

void mb_text_sort(const char **strings, size_t count);

/* FNV-1a, continued from `seed`. */
uint32_t mb_text_hash(uint32_t seed, const void *bytes, size_t length);

/* The length of the valid UTF-8 character at the start of `text`, or 0 if there is none. */
size_t mb_utf8_length(const char *text, size_t length);

/* The same, but also 0 for a character that a reader cannot see for what it is: a control, a space
 * other than the plain one, or a mark that reorders the text around it. */
size_t mb_text_visible_length(const char *text, size_t length);

/* Does `text` start with a typographic opening quote, as a word processor types for " or '? */
static inline bool mb_text_opens_curly_quote(const char *text)
{
    /* U+201C and U+2018, as bytes because Frama-C reads no universal character names. */
    return mb_starts_with(text, "\xe2\x80\x9c") || mb_starts_with(text, "\xe2\x80\x98");
}

/* Writes `text` with invisible characters and invalid UTF-8 as \n, \t or \xNN.
 * Returns the number of characters written. */
size_t mb_text_put_escaped(FILE *out, const char *text, size_t length);

#endif
