/* Following a name as the kernel would for the program, one judged step at a time. */
#ifndef MB_CORE_MONITOR_PATH_PATH_WALK_H
#define MB_CORE_MONITOR_PATH_PATH_WALK_H

#include "core/monitor/syscall_req.h"

enum mb_how {
    MB_FOLLOW = 1,     /* a final link */
    MB_TO_WRITE = 2,   /* as opposed to reading or looking, for a rename line that cares */
    MB_MAY_MISS = 4,   /* a missing last component is no error */
    MB_ENTRY_ONLY = 8, /* the name itself is meant, even with a final slash */
    MB_EMPTY_OK = 16,  /* an empty path means the directory argument itself */
};

struct mb_found {
    struct mb_spot spot;
    unsigned held; /* what an inherited descriptor on this file came with */
    bool slash;    /* the name ended in a slash */
    bool dots;     /* its last component was ".", ".." or the root */
    bool climbed;  /* by ".." */
    bool nameless; /* it was reached through a descriptor, and `spot.path` does not lead to it */
    bool by_link;  /* the way led through one of /proc's links to an open file */
};

static inline void mb_found_drop(struct mb_found *found)
{
    mb_spot_drop(&found->spot);
}
#define MB_SCOPED_FOUND(name)                                     \
    __attribute__((cleanup(mb_found_drop))) struct mb_found name; \
    (name).spot.fd = -1, (name).spot.verdict.excepted = 0

static inline bool mb_exists(const struct mb_found *found)
{
    return found->spot.fd >= 0;
}

/* All of these return 0 or -errno. A file that the box hides gives -ENOENT. */

int mb_resolve(const struct mb_stop *stop, int directory, const char *path, unsigned how,
               struct mb_found *found);
/* The same under another policy, and so for looking only: the task must not be given the result. */
int mb_resolve_under(const struct mb_stop *stop, const struct mb_policy *policy, int directory,
                     const char *path, unsigned how, struct mb_found *found);
/* mb_resolve for a name that the program itself gave, which is a deed to be witnessed. */
int mb_resolve_given(const struct mb_stop *stop, int directory, const char *path, unsigned how,
                     struct mb_found *found);
/* The file that a call names by its arguments d and p, or h. Follows a final link unless the
 * call's flags or `how` say otherwise. */
int mb_resolve_args(const struct mb_stop *stop, unsigned how, struct mb_found *found);
/* The name in the arguments d and p, or D and P if `second`, exactly as `how` says. */
int mb_resolve_pair(const struct mb_stop *stop, bool second, unsigned how, struct mb_found *found);

/* ---- identify.c ---- */

/* What an open file is to the program. Takes over `fd`, which may be -errno. */
int mb_identify(const struct mb_stop *stop, int fd, struct mb_found *found);
/* The same for the task's descriptor `number`, or its current directory for AT_FDCWD. */
int mb_identify_number(const struct mb_stop *stop, int number, struct mb_found *found);
/* The program's name for that directory. `*deleted` says that the name no longer leads there. */
int mb_directory_name(const struct mb_stop *stop, int number, char path[PATH_MAX], bool *deleted);
/* An O_PATH descriptor that the task may have, or -errno. The kernel resolves names from a
 * directory unwatched, so under a view that is the view's own. */
int mb_found_as_shown(const struct mb_stop *stop, struct mb_found *found);
/* Probes `spot->path`, and goes on to the file that stands in for it, if one does. */
int mb_probe_through(const struct mb_ground *ground, struct mb_spot *spot, unsigned use);
/* If `path` lies within a process's own directory in /proc, that process's id; else -1. */
pid_t mb_process_of(const char *path);
/* Does it lie in the directory of a process outside the task's box, or name the channel? */
bool mb_hidden_in_proc(const struct mb_stop *stop, const char *path);
/* What /proc/self or /proc/thread-self says to the task. False for any other name. */
bool mb_self_link(const struct mb_task *task, struct mb_part name, char *text, size_t size);

/* ---- permit.c ---- */

/* Notes a loss if the real file exists, and lacks `rights` only as a dot file of the home. */
void mb_note_dot_file(const struct mb_stop *stop, const struct mb_found *found, unsigned rights);
/* Does the box, or an inherited descriptor, give these rights on the file? */
int mb_permit(const struct mb_stop *stop, const struct mb_found *found, unsigned rights);
/* May the name be made, replaced or removed? `kind` is what it is to become, or MB_MISSING. */
int mb_permit_entry(const struct mb_stop *stop, const struct mb_found *found, enum mb_kind kind);
/* The same for the name `to`, which is to be given to the file `from`. */
int mb_permit_arrival(const struct mb_stop *stop, const struct mb_found *from,
                      const struct mb_found *to);
/* Opens the directory in which the name is to be made, and takes on the task's umask. */
int mb_prepare_entry(const struct mb_stop *stop, const struct mb_found *found, enum mb_kind kind);
void mb_adopt_umask(const struct mb_stop *stop);
/* Passes on a call's result, after showing a changed name in the view if it succeeded. */
int mb_changed(const struct mb_stop *stop, const struct mb_found *found, int result);

#endif
