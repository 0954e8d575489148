/* Where stat(2) is not trapped and there is no view, nothing redirects MB_OWN_SCRATCH. */
#ifndef MB_CORE_LAUNCH_REAL_SCRATCH_H
#define MB_CORE_LAUNCH_REAL_SCRATCH_H

#include "core/launch/run.h"
#include "core/vfs/vfs.h"

/* Makes that directory, and gives the program its real path instead: in variables such as TMPDIR,
 * and as the home in its /etc/passwd. */
void mb_name_real_scratch(struct mb_run_spec *spec, const struct mb_vfs *vfs);

#endif
