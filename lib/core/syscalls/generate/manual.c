/* Prints mapbox-syscalls(7) from the table of system calls. */
#include "core/syscalls/syscalls.h"

#include <err.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

static const char introduction[] =
    ".\\\" Generated from lib/core/syscalls/table.c by the build target update-syscalls-manual.\n"
    ".Dd December 31, 2026\n.Dt MAPBOX-SYSCALLS 7\n.Os\n"
    ".Sh NAME\n.Nm mapbox-syscalls\n.Nd what becomes of each system call in a box\n"
    ".Sh DESCRIPTION\n"
    "A\n.Xr seccomp 2\nfilter sorts every system call that a confined program makes.\n"
    "The outcomes are:\n.Bl -tag -width Ds\n"
    ".It passes\nThe kernel makes the call.\n"
    ".It trapped\nThe call goes to the monitor, the mapbox process that checks it against the "
    "box.\n"
    ".It trapped as needed\n"
    "The call passes if the kernel can enforce this box by itself, and is trapped if not.\n"
    ".It an error's name\nThe call fails with that error in every box.\n"
    ".It ignored\nThe call returns 0 and does nothing.\n.El\n.Pp\n"
    "A call that this page does not list fails with\n.Er ENOSYS ,\n"
    "as on a kernel that lacks it.\n"
    "For example,\n.Ql mapbox run --audit -t 'filter()' dmesg -S\nfails, and names\n.Sy syslog\n"
    "as a call that no box allows.\n";

/* strerrorname_np needs glibc 2.32. */
static const char *error_name(int error)
{
#define NAMED(number)   \
    {                   \
        number, #number \
    }
    static const struct {
        int number;
        const char *name;
    } errors[] = {NAMED(EBADF),  NAMED(EINVAL),     NAMED(ENOSYS),
                  NAMED(ENOTTY), NAMED(EOPNOTSUPP), NAMED(EPERM)};
    for (size_t i = 0; i < sizeof errors / sizeof *errors; i++)
        if (errors[i].number == error)
            return errors[i].name;
    errx(1, "error %d has no name here", error);
}

static const char *outcome_of(const struct mb_syscall_row *row)
{
    if (row->route == MB_PASS)
        return "passes";
    if (row->route == MB_REFUSE || row->op == MB_OP_ANSWER)
        return row->error != 0 ? error_name(row->error) : "ignored";
    return mb_syscall_is_trapped(row, 0) ? "trapped" : "trapped as needed";
}

/* Appends the different outcomes of the call `name` to `text`. */
static void list_outcomes(const char *name, char *text, size_t size)
{
    for (size_t i = 0; i < mb_syscall_count; i++) {
        const struct mb_syscall_row *row = &mb_syscall_table[i];
        bool wanted = strcmp(row->name, name) == 0;
        for (const struct mb_syscall_row *earlier = mb_syscall_table; wanted && earlier < row;
             earlier++)
            wanted = strcmp(earlier->name, name) != 0 ||
                     strcmp(outcome_of(earlier), outcome_of(row)) != 0;
        size_t used = strlen(text);
        if (wanted)
            snprintf(text + used, size - used, "%s%s", used > 0 ? ", " : "", outcome_of(row));
    }
}

/* The first name in alphabetical order after `name`, or NULL. */
static const char *name_after(const char *name)
{
    const char *next = NULL;
    for (size_t i = 0; i < mb_syscall_count; i++) {
        const char *other = mb_syscall_table[i].name;
        if (strcmp(other, name) > 0 && (next == NULL || strcmp(other, next) < 0))
            next = other;
    }
    return next;
}

static void print_calls(bool passing)
{
    for (const char *name = ""; (name = name_after(name)) != NULL;) {
        char outcomes[128] = "";
        list_outcomes(name, outcomes, sizeof outcomes);
        if ((strcmp(outcomes, "passes") == 0) != passing)
            continue;
        if (passing)
            printf("%s\n", name);
        else
            printf(".It Sy %s\n%s\n", name, outcomes);
    }
}

int main(void)
{
    printf("%s.Ss Calls that are checked or refused\n"
           "Where a call has several outcomes, its arguments choose among them.\n"
           ".Bl -tag -width sched_rr_get_interval -compact\n",
           introduction);
    print_calls(false);
    printf(".El\n.Ss Calls that pass\n");
    print_calls(true);
    printf(".Sh SEE ALSO\n.Xr mapbox 1 ,\n.Xr syscalls 2 ,\n.Xr mapbox-security 7\n");
    return fclose(stdout) != 0;
}
