/* A user's first mapcap. */
#include "inspect/doctor/doctor.h"

#include "base/fd.h"

#include <fcntl.h>
#include <string.h>

static const char first_mapcap[] =
    "# Which programs mapbox runs, and in which boxes. See mapcap(5).\n"
    "# After a change, check this file with: mapbox lint ~/.mapcap\n"
    "\n"
    "# What holds when this file does not exist: your own types and labels get their class's\n"
    "# box, and a provider may claim only the files that you name and its own directory.\n"
    "include defaults\n"
    "\n"
    "# A label says what a program needs. `mapbox classes` lists the classes, and\n"
    "# `mapbox learn -- PROGRAM ARGS` writes the line for a program that you trust.\n"
    "# %a stands for the arguments that are not options, and %a1 for the first argument.\n"
    "#\n"
    "#program ~/bin/count-words reader(%a)\n"
    "#program ~/bin/make-thumbnail transformer(%a1,%a2)\n"
    "\n"
    "# An entry accepts a type, even when a provider claims it, and names its box. The first\n"
    "# entry that matches is used, so one that is to replace a default goes above the include.\n"
    "#\n"
    "#reader(/srv/doc) reader.box\n"
    "#netclient(*.example.com,443,%c) netclient.box\n";

int mb_mapcap_create(const char *path, struct mb_err *err)
{
    const mode_t mode = S_IRUSR | S_IWUSR | S_IRGRP | S_IROTH;
    MB_OWNED_FD fd = mb_checked(open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
    if (fd == -EEXIST) {
        (void)mb_fail(err, MB_NOWHERE, "%s already exists, and is left as it is", path);
        return mb_hint(err, "to start afresh, move it away first");
    }
    if (fd < 0)
        return mb_fail_errno(err, MB_NOWHERE, -fd, "cannot create %s", path);
    int written = mb_checked(write(fd, first_mapcap, strlen(first_mapcap)));
    if (written == (int)strlen(first_mapcap))
        return 0;
    /* Part of the file would be a mapcap that accepts nothing. */
    (void)unlink(path);
    return mb_fail_errno(err, MB_NOWHERE, written < 0 ? -written : ENOSPC, "cannot write %s", path);
}
