/* The pipes and terminals between a job and its caller. */
#include "job/parts.h"

#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>

/* The kernel drops the rest of a line that is longer than 4095 bytes. */
enum { LINE_BYTES = 4000 };

static int open_pipe(struct mb_wires *wires, int stream)
{
    int ends[2];
    MB_TRY(mb_checked(pipe2(ends, O_CLOEXEC)));
    wires->theirs[stream] = ends[stream != STDIN_FILENO];
    wires->ours[stream] = ends[stream == STDIN_FILENO];
    return mb_checked(fcntl(wires->ours[stream], F_SETFL, O_NONBLOCK));
}

static int set_modes(int terminal, enum mb_wiring wiring)
{
    struct termios modes;
    MB_TRY(mb_checked(tcgetattr(terminal, &modes)));
    modes.c_iflag = (modes.c_iflag | IUTF8) & ~(tcflag_t)IXON;
    modes.c_cc[VSUSP] = _POSIX_VDISABLE; /* there is no shell to go back to */
    if (wiring == MB_DIALOGUE) {
        const int edits[] = {VERASE, VKILL, VWERASE, VREPRINT, VDISCARD};
        modes.c_iflag = modes.c_oflag = 0;
        modes.c_lflag = ICANON | IEXTEN;
        for (size_t i = 0; i < MB_COUNT(edits); i++)
            modes.c_cc[edits[i]] = _POSIX_VDISABLE;
    }
    return mb_checked(tcsetattr(terminal, TCSANOW, &modes));
}

static int copy_to(int *copy, int fd)
{
    return *copy = mb_checked(fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

static int open_terminal(struct mb_wires *wires, enum mb_wiring wiring)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    char name[64];
    int master = wires->ours[STDIN_FILENO] = mb_checked(posix_openpt(flags | O_NONBLOCK));
    MB_TRY(master);
    MB_TRY(mb_checked(unlockpt(master)));
    MB_TRY(-ptsname_r(master, name, sizeof name));
    MB_TRY(wires->terminal = mb_checked(open(name, flags)));
    MB_TRY(set_modes(wires->terminal, wiring));
    MB_TRY(mb_checked(ioctl(master, TIOCSWINSZ, &(struct winsize){24, 80})));
    MB_TRY(copy_to(&wires->ours[STDOUT_FILENO], master));
    MB_TRY(copy_to(&wires->theirs[STDIN_FILENO], wires->terminal));
    MB_TRY(copy_to(&wires->theirs[STDOUT_FILENO], wires->terminal));
    return wiring == MB_TERMINAL ? copy_to(&wires->theirs[STDERR_FILENO], wires->terminal)
                                 : open_pipe(wires, STDERR_FILENO);
}

int mb_wires_open(enum mb_wiring wiring, struct mb_wires *wires)
{
    *wires = (struct mb_wires){{-1, -1, -1}, {-1, -1, -1}, -1};
    for (int stream = 0; stream < 3 && wiring == MB_PIPES; stream++)
        MB_TRY(open_pipe(wires, stream));
    if (wiring != MB_PIPES)
        MB_TRY(open_terminal(wires, wiring));
    return mb_checked(fstat(wires->theirs[STDIN_FILENO], &wires->input));
}

void mb_wires_let_go(struct mb_wires *wires)
{
    for (int stream = 0; stream < 3; stream++)
        mb_fd_drop(&wires->theirs[stream]);
}

void mb_wires_close(struct mb_wires *wires)
{
    mb_wires_let_go(wires);
    for (int stream = 0; stream < 3; stream++)
        mb_fd_drop(&wires->ours[stream]);
    mb_fd_drop(&wires->terminal);
}

void mb_dialogue_encode(int terminal, const char *bytes, size_t size, struct mb_bytes *queue)
{
    struct termios modes;
    if (tcgetattr(terminal, &modes) < 0 || !(modes.c_lflag & ICANON)) {
        mb_bytes_add(queue, bytes, size);
        return;
    }
    const cc_t *end = &modes.c_cc[VEOF], *literal = &modes.c_cc[VLNEXT];
    size_t column = 0;
    for (size_t i = 0; i < size; i++) {
        if ((cc_t)bytes[i] == *end || (cc_t)bytes[i] == *literal)
            mb_bytes_add(queue, literal, 1);
        mb_bytes_add(queue, &bytes[i], 1);
        column = bytes[i] == '\n' ? 0 : column + 1;
        /* After some text, the end-of-file character only hands that text over. */
        if (column == LINE_BYTES || (column > 0 && i + 1 == size)) {
            mb_bytes_add(queue, end, 1);
            column = 0;
        }
    }
}

bool mb_input_unread(const struct mb_wires *wires)
{
    int count = 0;
    /* Unlike FIONREAD, poll waits for what is still on its way through the terminal. */
    if (wires->terminal >= 0)
        return poll(&(struct pollfd){wires->terminal, POLLIN}, 1, 0) != 0;
    return ioctl(wires->ours[STDIN_FILENO], FIONREAD, &count) < 0 || count > 0;
}
