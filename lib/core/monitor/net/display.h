/* The monitor's side of the display filter (protocol/display.h). */
#ifndef MB_CORE_MONITOR_NET_DISPLAY_H
#define MB_CORE_MONITOR_NET_DISPLAY_H

#include "core/monitor/audit_event.h"

struct mb_syscall_req;

/* A door for one connection by this task, or -errno. Its box, and each above it, must have a
 * display; the same goes for the clipboard. */
int mb_display_listener(const struct mb_syscall_req *req);

/* Passes the filter's denials to a witness until the filter has ended. */
void mb_display_relay(int denials,
                      void (*on_audit_event)(void *context, const struct mb_audit_event *event),
                      void *context);

#endif
