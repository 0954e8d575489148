/* The X11 filter (protocol/display.h) reports the requests that it denies, for --audit. */
#ifndef MB_CORE_MONITOR_DISPLAY_RELAY_H
#define MB_CORE_MONITOR_DISPLAY_RELAY_H

#include "core/monitor/audit_event.h"

/* Reads those reports from the socket `denials` until the filter exits. */
void mb_display_relay(int denials,
                      void (*on_audit_event)(void *context, const struct mb_audit_event *event),
                      void *context);

#endif
