/* A provider's `MAP-Type:` line, found in text that a stranger wrote for people to read. */
#ifndef MB_CORE_CONFIG_PARSE_CLAIM_H
#define MB_CORE_CONFIG_PARSE_CLAIM_H

#include "core/config/parse/maptype.h"
#include "core/config/parse/source.h"

/* Short enough for a refusal to print the whole of the line that would accept it. */
enum { MB_CLAIM_BYTES_MAX = 800 };

/* Either marks a fetched program: the first line of its .maptype file, or an attribute. */
#define MB_FETCHED_LINE "# Downloaded by mapbox fetch. This line keeps %h private.\n"
#define MB_FETCHED_ATTRIBUTE "user.mapbox.fetched"

enum mb_claim_form {
    MB_CLAIM_IN_SCRIPT, /* only the opening comments count */
    MB_CLAIM_IN_PROSE,  /* any line may be a claim */
    MB_CLAIM_ALONE,     /* the text is there for nothing else, so `MAP-Type:` may be left out */
};

struct mb_claim {
    const char *names[2]; /* given: what the program is called, the better name first */
    struct mb_type type;
    const char *remark; /* why something that looks like a claim does not count; else untouched */
};

/* 1 if `text` holds a claim for the program, 0 if not, and a refusal if that claim is faulty.
 * The time is linear in the text, which may be UTF-8, UTF-16 or UTF-32. */
int mb_claim_parse(struct mb_arena *arena, struct mb_text text, enum mb_claim_form form,
                   struct mb_claim *claim, struct mb_err *err);

#endif
