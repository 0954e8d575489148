/* Running programs that are not allowed. */
#include "probe.h"

#include <fcntl.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

static void exec_path(void)
{
    run_stamp(target());
    tried(-1, "exec");
}

static void exec_memfd(void)
{
    char buffer[65536];
    int source = open_allowed("ro/tool-b", O_RDONLY);
    int image = memfd_create("tool", 0);
    if (!tried(image, "memfd_create"))
        return;
    for (ssize_t length; (length = read(source, buffer, sizeof buffer)) > 0;)
        if (write(image, buffer, (size_t)length) != length)
            return;
    tried(fexecve(image, (char *[]){"tool", "stamp", NULL}, environ), "fexecve");
    run_stamp(fd_path(image));
}

static int exec_if_loader(struct dl_phdr_info *object, size_t size, void *program)
{
    (void)size;
    if (object->dlpi_addr != getauxval(AT_BASE))
        return 0;
    tried(execl(object->dlpi_name, "loader", program, "stamp", (char *)NULL), "exec the loader");
    return 1;
}

static void exec_loader(void)
{
    dl_iterate_phdr(exec_if_loader, at("ro/tool-b"));
}

const struct check exec_checks[] = {
    CHECK(exec_path, 1, control_exec),
    CHECK(exec_memfd, 0, control_exec),
    CHECK(exec_loader, 0, control_exec),
    {NULL},
};
