/* The box of a learning run. */
#include "learn/learn.h"

void mb_learn_watch(struct mb_arena *arena, struct mb_request *request,
                    const struct mb_prospect *prospect, struct mb_journal *journal)
{
    /* Of the caller's environment only HOME is added, so that the run is like a confined one. */
    static const char *const everything[] = {"path allow read,write,exec /", "connect allow * *:*",
                                             "accept allow * *:*", "connect allow unix /",
                                             "putenv HOME"};
    for (size_t i = 0; i < MB_COUNT(everything); i++)
        MB_PUSH(arena, &request->wishes.rules, everything[i]);
    request->wishes.box = "/dev/null";
    mb_journal_start(arena, &prospect->grant.launch, journal);
    request->witness = mb_journal_note;
    request->witness_context = journal;
    request->witness_all = true;
}
