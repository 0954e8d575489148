#include "inspect/learn/literal.h"

#include "base/quote.h"

#include <string.h>

const char *mb_learn_type_word(struct mb_arena *arena, const char *name)
{
    const char *rest = mb_quote_for_box(arena, name);
    char *word = mb_arena_alloc(arena, strlen(rest) + 1, 2), *out = word;
    while (*rest != '\0') {
        if (*rest == '\\')
            *out++ = *rest++;
        else if (strchr("%(){}~=", *rest) != NULL)
            *out++ = '\\';
        *out++ = *rest++;
    }
    return word;
}
