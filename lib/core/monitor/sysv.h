/* The System V IPC objects that a run has made (`feature allow ipc`). */
#ifndef MB_CORE_MONITOR_SYSV_H
#define MB_CORE_MONITOR_SYSV_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum mb_sysv_kind { MB_SYSV_NONE, MB_SYSV_SHM, MB_SYSV_SEM, MB_SYSV_MSG };
enum { MB_SYSV_MAX = 256 };

struct mb_sysv_object {
    enum mb_sysv_kind kind; /* MB_SYSV_NONE in a free slot */
    int id;
    key_t key;   /* as the program knows it; the kernel's is IPC_PRIVATE */
    mode_t mode; /* likewise; the kernel's has only the owner's bits */
    pid_t creator;
    bool removed;   /* a segment outlives IPC_RMID while it is attached */
    uint64_t size;  /* in bytes or semaphores */
    uint64_t owner; /* the serial number of the box that made it */
};

/* Shared with the launcher, so that either process can clear up if the other is killed. */
struct mb_sysv {
    bool in_namespace; /* the ids are those of an IPC namespace, which ends with the run */
    struct mb_sysv_object objects[MB_SYSV_MAX];
};

/* Takes NULL too. */
void mb_sysv_remove_all(struct mb_sysv *sysv);

#endif
