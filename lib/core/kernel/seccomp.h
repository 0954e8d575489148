/* The seccomp filter. It is generated from the table of calls when mapbox is built, with every
 * family stopping, and is cut down to a plan at each start. */
#ifndef MB_CORE_KERNEL_SECCOMP_H
#define MB_CORE_KERNEL_SECCOMP_H

#include <linux/filter.h>

/* The channel's number in the generated code. No descriptor can have it. */
enum { MB_NO_CHANNEL = 0x7fffc4a7 };

struct mb_filter {
    unsigned short length;
    struct sock_filter code[BPF_MAXINSNS];
};

/* The filter that stops the families `stops`, and hides the descriptor `channel`. */
void mb_filter_make(struct mb_filter *filter, unsigned stops, int channel);

/* Binds the calling thread and all that it starts. Returns 0 or -errno. */
int mb_filter_install(struct mb_filter *filter);

#endif
