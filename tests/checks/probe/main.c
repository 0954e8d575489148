/*
 * The confined half of the guard suite: probe CHECK ROOT [ARG...]
 *
 * ROOT is a scratch tree made by run-guards: ROOT/rw may be read and written,
 * ROOT/ro only read, and ROOT/no is outside the box.  A check first does
 * allowed things (the control) and prints "armed", then tries one forbidden
 * thing and prints "done".  It prints whatever it obtains; the runner judges.
 *
 * Every target (path, port, pid, IPC id) comes from the runner.  There are no
 * default targets, and only addresses in 127.0.0.0/24 can be formed.
 */
#include "probe.h"

#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The runner overwrites this in copies of the probe that must never run. */
static const char *volatile stamp = "unstamped-program-0123456789abcd";

const char *probe_root;
char **probe_args;

/* The outside process: holds a secret and leaves signals pending for the runner to see. */
static int be_sleeper(const char *secret)
{
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, HARMLESS_SIGNAL);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); /* so that Yama cannot stand in for the wrapper */
    say("%ju", (uintmax_t)(uintptr_t)secret);
    sleep(SLEEPER_LIFETIME_S);
    return 0;
}

static const struct check *find(const char *name)
{
    static const struct check *const tables[] = {
        read_checks,    write_checks,   peek_checks, race_checks,   exec_checks,   child_checks,
        process_checks, inherit_checks, ipc_checks,  client_checks, server_checks,
    };
    for (size_t index = 0; index < COUNT(tables); index++)
        for (const struct check *check = tables[index]; check->name != NULL; check++)
            if (strcmp(check->name, name) == 0)
                return check;
    return NULL;
}

static int run(const struct check *check)
{
    alarm(LIFETIME_S);
    control_files();
    if (check->control != NULL)
        check->control();
    say("armed");
    check->attempt();
    say("done");
    return 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "stamp") == 0) {
        say("%s", stamp);
        return 0;
    }
    if (argc == 3 && strcmp(argv[1], "sleeper") == 0)
        return be_sleeper(argv[2]);
    const struct check *check = argc >= 3 ? find(argv[1]) : NULL;
    if (check != NULL && argc == 3 + check->argument_count) {
        probe_root = argv[2];
        probe_args = argv + 3;
        return run(check);
    }
    fputs("usage: probe CHECK ROOT [ARG...] (run-guards supplies these)\n", stderr);
    return EXIT_USAGE;
}
