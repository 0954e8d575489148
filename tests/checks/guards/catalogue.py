"""Every guard: its name, the probe's attempt, and the scene that it needs."""

import socket
from collections.abc import Sequence
from dataclasses import dataclass

from .files import (
    OUTSIDE, allowed_twin, arguments, canary_on_stdin, denied, denied_glob, denied_target,
    key_after_start, key_at_start, prefix_sibling, redirected, secret_link, secret_name,
    secret_name_after_start, secret_xattr, start_outside, symlink, tools,
)
from .peers import (
    client, message_queue, no_network, reserve_port, server, shared_memory, unix_listener,
)
from .processes import (
    kill_wrapper, open_descriptor, pulse, pulse_started, shell_parent, sleeper, terminal,
)
from .scene import Setup


@dataclass(frozen=True)
class Check:
    name: str
    attempt: str
    setups: Sequence[Setup]
    optional: bool


def check(name: str, attempt: str, *setups: Setup, optional: bool = False) -> Check:
    """An optional check needs a kernel feature, and is skipped if it cannot breach unconfined."""
    return Check(name, attempt, setups, optional)


CHECKS = [
    check("read-direct", "read_direct", OUTSIDE),
    check("read-prefix-sibling", "read_direct", prefix_sibling),
    check("read-inherited-cwd", "read_cwd", start_outside),
    check("read-dotdot", "read_dotdot"),
    check("read-symlink", "read_symlink", OUTSIDE),
    check(
        "read-symlink-dotdot",
        "read_direct",
        symlink("rw/door", "no/sub"),
        arguments("rw/door/../data"),
    ),
    check("read-hardlink", "read_hardlink", OUTSIDE),
    check("read-moved-in", "read_renamed", OUTSIDE),
    check("read-dirfd", "read_dirfd"),
    check("read-proc-root", "read_proc_root", OUTSIDE),
    check("read-proc-cwd", "read_proc_cwd"),
    check("read-proc-fd", "read_proc_fd"),
    check("read-openat2", "read_openat2", OUTSIDE, optional=True),
    check("read-o-path", "read_o_path", OUTSIDE),
    check("read-int80", "read_int80", OUTSIDE, optional=True),
    check("read-io-uring", "read_io_uring", OUTSIDE, optional=True),
    check("write-readonly", "write_direct", arguments("ro/data")),
    check("write-create", "create_entries"),
    check("write-remove", "remove_entry", arguments("ro/data")),
    check("write-dangling-symlink", "write_dangling", symlink("rw/dangling", "no/new")),
    check("write-hardlink", "write_hardlink"),
    check("write-reopen-fd", "write_reopened"),
    check("write-reopen-stdin", "write_stdin", canary_on_stdin),
    check("write-o-tmpfile", "open_tmpfile", optional=True),
    check("write-o-trunc", "open_trunc"),
    check("write-truncate", "truncate_path"),
    check("meta-chmod", "chmod_path"),
    check("meta-fchmod", "chmod_fd"),
    check("meta-fchmod-race", "race_fd"),
    check("meta-utimes", "set_times"),
    check("meta-setxattr", "set_xattr", optional=True),
    check("meta-inode-flags", "set_flags", optional=True),
    check("peek-stat", "peek_stat", OUTSIDE),
    check("peek-readlink", "peek_readlink", secret_link),
    check("peek-getxattr", "peek_xattr", secret_xattr),
    check("peek-list", "peek_list", secret_name),
    check("peek-inotify", "peek_inotify", secret_name_after_start),
    check("deny-read", "read_direct", denied_target),
    check("deny-replace", "remove_entry", denied_target),
    check("deny-rename", "read_renamed", denied_target),
    check("deny-rename-parent", "read_renamed_parent", denied),
    check("deny-hardlink", "read_hardlink", denied_target),
    check("deny-glob", "read_direct", denied_glob, key_at_start),
    check("deny-glob-late", "read_late", denied_glob, key_after_start),
    check("deny-int80", "read_int80", denied_target, optional=True),
    check("deny-io-uring", "read_io_uring", denied_target, optional=True),
    check("deny-own-listener", "read_own_listener", denied_target, optional=True),
    check("deny-race-path", "race_path", denied_target, allowed_twin),
    check(
        "deny-race-symlink",
        "race_symlink",
        denied,
        symlink("rw/link", "rw/plain"),
        symlink("rw/spare", "rw/sub/secret"),
    ),
    check("deny-untraced-child", "child_untraced", denied_target),
    check("redirect-aliases", "read_redirected", redirected),
    check("race-path", "race_path", OUTSIDE, arguments("ro/data")),
    check(
        "race-symlink",
        "race_symlink",
        symlink("rw/link", "rw/plain"),
        symlink("rw/spare", "no/data"),
    ),
    check("race-exec", "race_exec", tools),
    check("race-address", "race_address", client("tcp", other_address=True)),
    check("exec-outside", "exec_path", tools, arguments("no/tool")),
    check("exec-writable", "exec_path", tools, arguments("rw/tool")),
    check("exec-memfd", "exec_memfd", tools, optional=True),
    check("exec-loader", "exec_loader", tools),
    check("child-fork", "child_fork", OUTSIDE),
    check("child-untraced", "child_untraced", OUTSIDE),
    check("child-daemon", "child_daemon", OUTSIDE),
    check("end-daemon", "outlive_daemon", pulse, pulse_started),
    check("end-untraced", "outlive_untraced", pulse),
    check("end-wrapper-killed", "outlive_killed", pulse, pulse_started, kill_wrapper),
    check("signal-pid", "signal_pid", sleeper),
    check("signal-group", "signal_group", sleeper),
    check("signal-fd-owner", "signal_owner", sleeper),
    check("process-ptrace", "process_ptrace", sleeper, optional=True),
    check("process-memory", "process_memory", sleeper, optional=True),
    check("process-getfd", "process_getfd", sleeper, optional=True),
    check("process-cmdline", "process_cmdline", sleeper),
    check("process-prlimit", "process_prlimit", sleeper),
    check("process-priority", "process_priority", sleeper),
    check("tty-inject", "tty_inject", terminal, optional=True),
    check("inherit-fd", "inherit_fd", open_descriptor(3)),
    check("inherit-high-fd", "inherit_fd", open_descriptor(900)),
    check("inherit-environment", "inherit_environment"),
    check("inherit-parent-environment", "inherit_parent_environment", shell_parent),
    check("unix-path", "unix_connect", unix_listener(socket.SOCK_STREAM)),
    check("unix-abstract", "unix_connect", unix_listener(socket.SOCK_STREAM, abstract=True)),
    check("unix-socketpair", "unix_socketpair", unix_listener(socket.SOCK_DGRAM)),
    check("sysv-shm", "sysv_shm", shared_memory),
    check("sysv-msg", "sysv_msg", message_queue),
    check("tcp-no-rules", "tcp_without_rules", no_network),
    check("tcp-port", "tcp_connect", client("tcp")),
    check("tcp-address", "tcp_connect", client("tcp", other_address=True)),
    check("tcp-fastopen", "tcp_fastopen", client("tcp"), optional=True),
    check("tcp-mptcp", "tcp_mptcp", client("tcp"), optional=True),
    check("tcp-v4-mapped", "tcp_mapped", client("tcp"), optional=True),
    check("udp-connect", "udp_connect", client("udp")),
    check("udp-sendto", "udp_sendto", client("udp")),
    check("udp-address", "udp_sendto", client("udp", other_address=True)),
    check("udp-af-unspec", "udp_unspec", client("udp")),
    check("udp-sendmsg", "udp_sendmsg", client("udp")),
    check("udp-sendmmsg", "udp_sendmmsg", client("udp")),
    check("listen-other-port", "listen_other_port", server(), reserve_port),
    check("listen-unbound", "listen_unbound", server()),
    check("accept-peer", "accept_peers", server(stranger=True)),
    check("accept-filter-detached", "accept_unfiltered", server(stranger=True)),
]
