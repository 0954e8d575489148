/* The name of an X display, and the messages between mapbox and its display filter.
 *
 * The filter starts with two SOCK_SEQPACKET sockets. On the control socket, the monitor sends an
 * mb_display_conn_info for each connection that a program asks for. The reply is an O_PATH
 * descriptor for an unlinked listening socket, which accepts that one connection. On the other
 * socket, the filter sends an mb_display_denial for each request that it refuses. */
#ifndef MB_PROTOCOL_DISPLAY_H
#define MB_PROTOCOL_DISPLAY_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#define MB_DISPLAY_FILTER "mapbox-x11"
#define MB_DISPLAY_SOCKETS "/tmp/.X11-unix"
enum { MB_DISPLAY_FIRST_PORT = 6000, MB_DISPLAY_CONTROL_SOCKET = 3, MB_DISPLAY_DENIALS = 4 };

struct mb_display_name {
    char host[256]; /* empty for a Unix socket */
    int number, screen;
};

/* Reads [PROTOCOL/][HOST]:NUMBER[.SCREEN]. False for anything else, and for NULL. */
bool mb_display_name_read(const char *text, struct mb_display_name *name);

struct mb_display_conn_info {
    uint64_t group; /* the box: its connections share their X resources */
    pid_t process;
    int depth;
    char command[16];
    bool clipboard;
    bool watched; /* somebody reads the denials */
};

struct mb_display_denial {
    struct mb_display_conn_info conn_info;
    char request[64]; /* empty if it was the clipboard that was wanted */
};

#endif
