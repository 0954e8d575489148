/* The pipes and terminals between a job and its caller. */
#include "service/job/internal.h"

#include "base/fd.h"

#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>

/* The kernel drops the rest of a line that is longer than 4095 bytes. */
enum { LINE_BYTES = 4000 };

static int open_pipe(struct mb_job_io *io, int stream)
{
    int ends[2];
    MB_TRY(mb_checked(pipe2(ends, O_CLOEXEC)));
    io->child_ends[stream] = ends[stream != STDIN_FILENO];
    io->parent_ends[stream] = ends[stream == STDIN_FILENO];
    return mb_checked(fcntl(io->parent_ends[stream], F_SETFL, O_NONBLOCK));
}

static int set_modes(int terminal, enum mb_job_io_mode io_mode)
{
    struct termios modes;
    MB_TRY(mb_checked(tcgetattr(terminal, &modes)));
    modes.c_iflag = (modes.c_iflag | IUTF8) & ~(tcflag_t)IXON;
    modes.c_cc[VSUSP] = _POSIX_VDISABLE; /* there is no shell to go back to */
    if (io_mode == MB_SILENT_TERMINAL)
        modes.c_lflag &= ~(tcflag_t)ECHO;
    if (io_mode == MB_DIALOGUE) {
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

static int open_terminal(struct mb_job_io *io, enum mb_job_io_mode io_mode)
{
    const int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    char name[64];
    int master = io->parent_ends[STDIN_FILENO] = mb_checked(posix_openpt(flags | O_NONBLOCK));
    MB_TRY(master);
    MB_TRY(mb_checked(unlockpt(master)));
    MB_TRY(-ptsname_r(master, name, sizeof name));
    MB_TRY(io->terminal = mb_checked(open(name, flags)));
    MB_TRY(set_modes(io->terminal, io_mode));
    MB_TRY(mb_checked(ioctl(master, TIOCSWINSZ, &(struct winsize){24, 80})));
    MB_TRY(copy_to(&io->parent_ends[STDOUT_FILENO], master));
    MB_TRY(copy_to(&io->child_ends[STDIN_FILENO], io->terminal));
    MB_TRY(copy_to(&io->child_ends[STDOUT_FILENO], io->terminal));
    return io_mode != MB_DIALOGUE ? copy_to(&io->child_ends[STDERR_FILENO], io->terminal)
                                  : open_pipe(io, STDERR_FILENO);
}

int mb_job_io_open(const struct mb_job_spec *spec, struct mb_job_io *io)
{
    bool on_terminal = spec->io_mode != MB_PIPES && spec->io_mode != MB_GIVEN;
    *io = (struct mb_job_io){{-1, -1, -1}, {-1, -1, -1}, -1};
    for (int stream = 0; stream < 3 && !on_terminal; stream++)
        MB_TRY(spec->io_mode == MB_GIVEN && spec->streams[stream] >= 0
                   ? copy_to(&io->child_ends[stream], spec->streams[stream])
                   : open_pipe(io, stream));
    if (on_terminal)
        MB_TRY(open_terminal(io, spec->io_mode));
    return mb_checked(fstat(io->child_ends[STDIN_FILENO], &io->input));
}

void mb_job_io_close_child_ends(struct mb_job_io *io)
{
    for (int stream = 0; stream < 3; stream++)
        mb_fd_drop(&io->child_ends[stream]);
}

void mb_job_io_close(struct mb_job_io *io)
{
    mb_job_io_close_child_ends(io);
    for (int stream = 0; stream < 3; stream++)
        mb_fd_drop(&io->parent_ends[stream]);
    mb_fd_drop(&io->terminal);
}

void mb_job_dialogue_encode(int terminal, const char *bytes, size_t size, struct mb_bytes *queue)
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

bool mb_job_input_unread(const struct mb_job_io *io)
{
    int count = 0;
    /* Unlike FIONREAD, poll waits for what is still on its way through the terminal. */
    if (io->terminal >= 0)
        return poll(&(struct pollfd){io->terminal, POLLIN}, 1, 0) != 0;
    return ioctl(io->parent_ends[STDIN_FILENO], FIONREAD, &count) < 0 || count > 0;
}
