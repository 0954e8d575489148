/* Capabilities. Each function acts on the calling thread, and returns 0 or -errno. */
#ifndef MB_CORE_KERNEL_CAPS_H
#define MB_CORE_KERNEL_CAPS_H

#include <linux/capability.h>
#include <stdint.h>

#define MB_CAP_MOUNT (1ULL << CAP_SYS_ADMIN)
#define MB_CAP_LIST (1ULL << CAP_DAC_READ_SEARCH)
#define MB_CAP_ALL UINT64_MAX

/* Of the capabilities that the thread keeps, puts just these in force. */
int mb_caps_use(uint64_t caps);

/* Keeps, out of force, only what a view's mounts need. */
int mb_caps_keep_for_view(void);

/* Lets the next program have the capabilities that the thread keeps, even if it is not root. */
int mb_caps_keep_across_exec(void);

/* Gives up every capability, and every way of gaining one. */
int mb_caps_drop(void);

#endif
