#include "protocol/engine.h"

#include "base/text.h"

static const char *const names[] = {"auto", "view", "notify", "trace"};

const char *mb_engine_name(enum mb_engine engine)
{
    return names[engine];
}

int mb_engine_parse(const char *source, const char *word, enum mb_engine *engine,
                    struct mb_err *err)
{
    for (*engine = MB_ENGINE_AUTO; *engine <= MB_ENGINE_TRACE; ++*engine)
        if (mb_equal(word, names[*engine]))
            return 0;
    *engine = MB_ENGINE_AUTO;
    return mb_fail(err, MB_NOWHERE, "%s is auto, view, notify or trace, not \"%s\"", source, word);
}
