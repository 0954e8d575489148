/* mapbox-x11: the display filter, which mapbox starts for a box that has a display. */
#include "base/error.h"
#include "protocol/display.h"
#include "x11/filter.h"

#include <sys/socket.h>

int main(void)
{
    int type = 0;
    socklen_t size = sizeof type;
    if (getsockopt(MB_DISPLAY_CONTROL_SOCKET, SOL_SOCKET, SO_TYPE, &type, &size) < 0 ||
        type != SOCK_SEQPACKET) {
        mb_say(stderr, "only mapbox itself starts the display filter; see mapbox-display(7)");
        return MB_EXIT_ERROR;
    }
    return mb_x_broker_main();
}
