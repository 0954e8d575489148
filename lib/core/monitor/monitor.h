/* The monitor: a tracer that takes each call that the filter stops, and performs it if the box
 * allows it. It copies every argument once, and acts only on descriptors that it has judged. */
#ifndef MB_CORE_MONITOR_MONITOR_H
#define MB_CORE_MONITOR_MONITOR_H

#include "core/config/compile/grant.h"
#include "core/kernel/view.h"
#include "core/limits/sampler.h"
#include "core/monitor/audit_event.h"
#include "core/monitor/loss.h"
#include "core/monitor/sysv.h"
#include "core/vfs/vfs.h"

#include <mqueue.h>
#include <sys/types.h>

/* A socket pair on which descriptors pass between the monitor and the processes of one box. */
struct mb_fd_socket {
    int near, far; /* both ends, as the monitor holds them; -1 if the plan needs none */
    int number;    /* of the far end in the program, or MB_NO_FD_SOCKET */
};

enum mb_stat_kind {
    MB_STATS_OTHER,
    MB_STATS_OPEN,
    MB_STATS_STAT,
    MB_STATS_LIST,
    MB_STATS_CHANGE,
    MB_STATS_META,
    MB_STATS_EXEC,
    MB_STATS_COUNT
};

/* What the monitor and the launcher process, which stands in the caller's job, tell each
 * other. */
struct mb_notice {
    enum {
        MB_NOTICE_SIGNAL = 1, /* the launcher got `signal` from the process `sender` */
        MB_NOTICE_TERMINAL,   /* it got `signal` from the kernel */
        MB_NOTICE_STOPPED,    /* the program was stopped by `signal` */
        MB_NOTICE_CONTINUED,
        MB_NOTICE_DEBUG_REFUSED,
        MB_NOTICE_LEAKS_UNCHECKED, /* a sanitized program has started with leak checking off */
    } kind;
    int signal;
    pid_t sender;
};

/* How a WebAssembly module runs; see protocol/wasm_module.h. */
struct mb_module_host {
    mb_strings words; /* mapbox-wasi's arguments after PAGE; none if no program may start it */
    int program;      /* a descriptor of mapbox-wasi, or -errno */
    bool must_be_executable;
    const struct mb_counter_page *page; /* NULL unless the run's instructions are counted */
    int page_fd;
};

struct mb_monitor_settings {
    const struct mb_dirs *dirs;
    int chooser; /* a socket to the box chooser (core/config/lookup/wire.h); -1 with no childbox */
    const struct mb_selected_box *selected;
    const struct mb_grant *grant;
    const struct mb_vfs *vfs;
    struct mb_view *view; /* NULL if there is none */
    unsigned traps;       /* enum mb_family */
    bool landlock_sends;  /* see struct mb_plan */
    struct mb_fd_socket fd_socket;
    int listener_socket; /* on which the program's seccomp listener will come; -1 under ptrace alone
                          */
    pid_t program;       /* a child of the caller, attached with mb_monitor_attach */
    pid_t group;         /* the process group that it starts in */
    int launcher;        /* a socket for notices; when it closes, the whole tree is killed */
    uint64_t *stats;     /* counts the stops, by enum mb_stat_kind */
    const struct mb_limits *limits;
    struct mb_sampler *sampler; /* may be NULL */
    struct mb_sysv *sysv;       /* NULL without `feature allow ipc` */
    const struct mb_module_host *modules;
    struct mb_losses *losses;
    struct mb_moved *moved;
    bool notes_losses;
    const char *const *argv;
    bool attended; /* an editor at a terminal, which must be able to save whatever it has missed */

    /* Opens /dev/tty in the caller's session, which the monitor has left. Returns it or -errno. */
    int (*open_terminal)(void *context, int flags);
    /* These make an unlinked POSIX message queue, and reopen one. Each returns it or -errno. */
    int (*make_mqueue)(void *context, const struct mq_attr *attributes);
    int (*reopen_mqueue)(void *context, int fd, int flags);
    /* May the program make a context? Returns 0, which it does only with a view, or -errno. */
    int (*check_context)(void *context);
    /* Starts the helper of a context (protocol/contexts.h). Returns a socket to it, or -errno. */
    int (*start_context)(void *context);
    /* If set, is told of each denial, and with `audit_all` of the rest too, from any thread. */
    void (*on_audit_event)(void *context, const struct mb_audit_event *event);
    bool audit_all;
    void *context;
};

/* Can a monitor take a descriptor from a task without the task's help? */
bool mb_monitor_takes_descriptors(void);

/* Starts to trace a child that has not yet run its program. Returns 0 or -errno. */
int mb_monitor_attach(pid_t program);

/* Serves the tree until the program ends, then kills the rest. Every signal must be blocked.
 * Returns the program's wait status, or -errno if the monitor could not start. */
int mb_monitor_run(const struct mb_monitor_settings *settings);

#endif
