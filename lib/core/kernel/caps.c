#include "core/kernel/caps.h"

#include "base/error.h"
#include "base/fd.h"

#include <sys/prctl.h>
#include <sys/syscall.h>

/* libcap-ng reads /proc to learn the permitted set, which takes 30 microseconds against 2 for
 * capget(2). A view calls this twice for each name that changes, so this file makes the calls
 * itself. */
int mb_caps_use(uint64_t caps)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    MB_TRY(mb_checked(syscall(SYS_capget, &header, sets)));
    for (int i = 0; i < _LINUX_CAPABILITY_U32S_3; i++)
        sets[i].effective = sets[i].permitted & (uint32_t)(caps >> 32 * i);
    return mb_checked(syscall(SYS_capset, &header, sets));
}

int mb_caps_keep_only(uint64_t caps)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
        {.permitted = (uint32_t)caps}, {.permitted = (uint32_t)(caps >> 32)}};
    return mb_checked(syscall(SYS_capset, &header, sets));
}

int mb_caps_keep_across_exec(void)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    MB_TRY(mb_checked(syscall(SYS_capget, &header, sets)));
    for (int i = 0; i < _LINUX_CAPABILITY_U32S_3; i++)
        sets[i].inheritable = sets[i].permitted;
    MB_TRY(mb_checked(syscall(SYS_capset, &header, sets)));
    /* The kernel refuses those that are not permitted. */
    for (unsigned long cap = 0; cap <= CAP_LAST_CAP; cap++)
        (void)prctl(PR_CAP_AMBIENT, (long)PR_CAP_AMBIENT_RAISE, cap, 0L, 0L);
    return 0;
}

int mb_caps_drop(void)
{
    /* Most users cannot empty the bounding set; no_new_privs makes it harmless. */
    MB_TRY(mb_caps_use(MB_CAP_ALL));
    for (unsigned long cap = 0; prctl(PR_CAPBSET_DROP, cap, 0L, 0L, 0L) == 0; cap++)
        continue;
    MB_TRY(mb_caps_keep_only(0));
    return mb_checked(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L));
}
