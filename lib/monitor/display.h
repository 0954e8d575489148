/* The monitor's side of the display filter (net/display.h). */
#ifndef MB_MONITOR_DISPLAY_H
#define MB_MONITOR_DISPLAY_H

#include "monitor/deed.h"

struct mb_stop;

/* A door for one connection by this task, or -errno. Its box, and each above it, must have a
 * display; the same goes for the clipboard. */
int mb_display_door(const struct mb_stop *stop);

/* Passes the filter's denials to a witness until the filter has ended. */
void mb_display_relay(int denials, void (*witness)(void *context, const struct mb_deed *deed),
                      void *context);

#endif
