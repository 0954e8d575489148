/* One line on a terminal, rewritten as the grading goes on. */
#ifndef MAPBOX_CHECK_PROGRESS_H
#define MAPBOX_CHECK_PROGRESS_H

#include "service/grade/grade.h"

/* Each writes only if standard error is a terminal on which mapbox is in the foreground. */
void show_progress(const struct mb_progress *progress);
void clear_progress(void);

#endif
