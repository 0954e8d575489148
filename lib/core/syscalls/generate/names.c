/* Runs when mapbox is built: prints libseccomp's name for each system call, as array elements. */
#include "core/syscalls/syscalls.h"

#include <seccomp.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    for (int nr = 0; nr < MB_SYSCALL_NR_LIMIT; nr++) {
        char *name = seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, nr);
        if (name != NULL)
            printf("[%d] = \"%s\",\n", nr, name);
        free(name);
    }
    return fclose(stdout) != 0;
}
