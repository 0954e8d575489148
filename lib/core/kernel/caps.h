/* Capabilities. Each function acts on the calling thread, and returns 0 or -errno. */
#ifndef MB_CORE_KERNEL_CAPS_H
#define MB_CORE_KERNEL_CAPS_H

#include <linux/capability.h>
#include <stdint.h>

#define MB_CAP_MOUNT (1ULL << CAP_SYS_ADMIN)
#define MB_CAP_LIST (1ULL << CAP_DAC_READ_SEARCH)
#define MB_CAP_ALL UINT64_MAX

/* Sets the effective set to those of `caps` that are in the permitted set. */
int mb_caps_use(uint64_t caps);

/* Cuts the permitted set down to `caps`, and empties the effective and inheritable sets. */
int mb_caps_keep_only(uint64_t caps);

/* Lets the next program have the capabilities that the thread keeps, even if it is not root. */
int mb_caps_keep_across_exec(void);

/* Empties every set, and sets no_new_privs so that execve(2) gives nothing back. */
int mb_caps_drop(void);

#endif
