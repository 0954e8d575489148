/* Notes for a failing entry, the last of its script, on causes that the entry does not show. */
#ifndef MB_SERVICE_GRADE_NOTES_H
#define MB_SERVICE_GRADE_NOTES_H

#include "service/grade/check_run.h"

/* For a file that is missing: what the directory at `base` and `path` holds instead. */
void mb_grade_note_files(const struct mb_check_run *check_run, int base, const char *path);

/* For a command that failed: a byte-order mark or CRLF in what the checks gave it. */
void mb_grade_note_input(const struct mb_check_run *check_run, const struct mb_run_step *run);

#endif
