/* The languages of compilers.yaml, and which of them some files are in. */
#ifndef MB_SERVICE_PROGRAM_LANGUAGE_H
#define MB_SERVICE_PROGRAM_LANGUAGE_H

#include "base/arena.h"

/* compilers.yaml explains the members. Those that it leaves out are empty. */
struct mb_language {
    const char *code, *name, *shebang, *marker, *build, *run;
    mb_strings endings, shared, needs;
};
typedef MB_LIST(struct mb_language) mb_languages;

/* `share` is mapbox's data directory. */
int mb_languages_read(struct mb_arena *arena, const char *share, mb_languages *languages,
                      struct mb_err *err);
/* NULL if there is none. */
const struct mb_language *mb_language_named(const mb_languages *languages, const char *code);

/* Below, `files` are paths from `directory`. A failure is the fault of whoever wrote them. */

/* The language of more of the files than any other. */
int mb_language_of(const mb_languages *languages, int directory, const mb_strings *files,
                   const struct mb_language **language, struct mb_err *err);
/* Those with its endings; or all, if none has. */
mb_strings mb_language_sources(struct mb_arena *arena, const struct mb_language *language,
                               const mb_strings *files);
/* The one among a program's source files at which it starts. */
int mb_language_entry_point(const struct mb_language *language, int directory,
                            const mb_strings *files, const char **entry, struct mb_err *err);

#endif
