/* Serving notified calls that only read on several threads, so that a parallel build does not queue
 * behind one.
 *
 * One rule makes it safe: the reader threads run only while the main thread is inside
 * mb_readers_serve, and that serves nothing else. Tasks, domains and the view therefore do not
 * change under a reader, and no task is reaped. What a reader may write is its own task's entry,
 * and the list of losses, which has a lock. */
#ifndef MB_CORE_MONITOR_TRACE_READERS_H
#define MB_CORE_MONITOR_TRACE_READERS_H

#include "core/monitor/internal.h"

#include <poll.h>

enum { MB_READER_SOURCES_MAX = 8 };

/* If `first` only reads and another notification is waiting, serves such calls until none waits or
 * anything else needs the main thread; otherwise returns false. `sources` are the main loop's, with
 * the listener last. Calls that were received and not served go to mb_events_push.
 *
 * Only for the top of the main loop, with no event queued. */
bool mb_readers_serve(struct mb_monitor *monitor, const struct mb_event *first,
                      const struct pollfd *sources, size_t count);

/* In events.c. Queues an event for the main loop. */
void mb_events_push(struct mb_monitor *monitor, const struct mb_event *event);

#endif
