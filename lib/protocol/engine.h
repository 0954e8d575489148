/* The words of --engine, which mapbox's programs also pass to each other. */
#ifndef MB_PROTOCOL_ENGINE_H
#define MB_PROTOCOL_ENGINE_H

#include "base/error.h"

enum mb_engine {
    MB_ENGINE_AUTO,   /* the first of the others that can enforce the box here */
    MB_ENGINE_VIEW,   /* namespaces hide what is not granted */
    MB_ENGINE_NOTIFY, /* no namespaces; trapped calls arrive as seccomp notifications */
    MB_ENGINE_TRACE,  /* no namespaces; trapped calls arrive as ptrace stops */
};

const char *mb_engine_name(enum mb_engine engine);

/* `source` says where `word` came from, such as "--engine", for the error message. */
int mb_engine_parse(const char *source, const char *word, enum mb_engine *engine,
                    struct mb_err *err);

#endif
