/* Getting started: `mapbox classes`, `mapbox init` and `mapbox doctor`. */
#ifndef MB_INSPECT_DOCTOR_DOCTOR_H
#define MB_INSPECT_DOCTOR_DOCTOR_H

#include "core/config/lookup/label.h"

/* Prints each class, or just `only`, with what its shipped box grants. */
int mb_classes_print(struct mb_arena *arena, const struct mb_dirs *dirs, const char *only,
                     FILE *out, struct mb_err *err);

/* Makes a commented mapcap at `path`, where there must be nothing yet, not even a link. */
int mb_mapcap_create(const char *path, struct mb_err *err);

/* What this machine offers. Each fault says why the thing cannot be had, and is NULL if it can. */
struct mb_checkup {
    const char *kernel, *architecture;
    const char *seccomp_fault, *ptrace_fault, *namespaces_fault;
    const char *memory_fault; /* of process_vm_readv(2) and process_vm_writev(2) */
    const char *notifications_fault, *sync_wake_up_fault;
    bool outer_listener; /* an inherited seccomp filter may have one */
    int landlock;
    const char *engine; /* "view", "notify" or "trace"; NULL if nothing can be confined */
    mb_strings advice;
};

struct mb_checkup mb_checkup_make(struct mb_arena *arena);
void mb_checkup_print(const struct mb_checkup *checkup, FILE *out);
int mb_checkup_print_json(const struct mb_checkup *checkup, FILE *out, struct mb_err *err);

#endif
