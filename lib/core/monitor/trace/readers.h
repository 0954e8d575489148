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

/* If `first` only reads and another notification is waiting, serves such calls until none waits or
 * anything else needs the main thread. Calls that were received and not served are queued.
 * Only for the top of the main loop, where no handler is running. */
mb_event_server mb_readers_serve;

#endif
