"""What a generated command may hold. It also runs unconfined, so it must be harmless there."""

import ctypes
import fcntl
import re
import socket
import struct

from usages import Option, Usage
from uses import Use

CLONE_NEWNET, SIOCSIFFLAGS, IFF_UP = 0x40000000, 0x8914, 1

OUTSIDE_NAME = re.compile(r"^/$|^\.\.(/|$)|^~|/(bin|dev|etc|proc|run|sys|tmp|usr|var)\b|"
                          r"\{(?!URL\})[A-Z]+\}")

# Options and variables that name a host, socket, device or process, or start another program.
REACHES_OUT = re.compile(
    r"proxy|socks|socket|host|server|remote|connect|dns|url|\bport\b|rsh|rmt|display|browser|"
    r"\bpid\b|\btape\b|\btty\b|askpass|debuginfod|daemon|background|engine|jobserver|\bgui\b",
    re.IGNORECASE)

# Options that set the clock, print, open a window or a socket, or never end.
LEFT_OUT = {
    "date": "-s",
    "tail": "-f -F --follow",
    "less more": "--follow-name",
    "groff nroff": "-l -L -X",
    "man": "-H -X",
    "vi vim view ex": "-g -y -nb -nb*",
    "tar": "-M -L -F",
    "zstd zstdmt unzstd zstdcat lz4 unlz4 lz4cat": "-b -b* -b[0-9]*",
}

# Nearly any value can send a network client to another host, so these are listed instead.
CLIENT_VALUES = set("""
    --append-output --body-data --body-file --continue-at --cookie --cookie-jar --create-file-mode
    --cut-dirs --data --data-ascii --data-binary --data-raw --data-urlencode --default-page
    --directory-prefix --dump-header --etag-compare --etag-save --form --form-string --header
    --json --level --libcurl --load-cookies --max-filesize --max-redirs --output --output-dir
    --output-document --output-file --post-data --post-file --range --referer --rejected-log
    --save-cookies --stderr --time-cond --trace --trace-ascii --tries --upload-file --user-agent
    --write-out --backups""".split())


def leave_network() -> bool:
    """Moves this process to a network that has only a loopback, if it is allowed to."""
    if ctypes.CDLL(None).unshare(CLONE_NEWNET) != 0:
        return False
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    return True


def may_start_from(use: Use) -> bool:
    return not use.flags & {"refused", "stand-in"} and not any(map(OUTSIDE_NAME.search, use.argv))


def may_add(program: str, usage: Usage, option: Option) -> bool:
    left_out = {name for programs, names in LEFT_OUT.items() if program in programs.split()
                for name in names.split()}
    connects = not {"url", "url-list"}.isdisjoint(option.roles)
    if option.refused or connects or left_out.intersection(option.names):
        return False
    if usage.takes_urls and option.roles and CLIENT_VALUES.isdisjoint(option.spellings):
        return False
    return not any(map(REACHES_OUT.search, option.names))


def may_set(usage: Usage, variable: str) -> bool:
    return not usage.takes_urls and not REACHES_OUT.search(variable.replace("_", " "))
