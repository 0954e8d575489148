/* Copying what names users and groups. A user namespace maps only the user's own two ids, so in it
 * chown(2) to a second group and setxattr(2) of an access list that names anybody else both fail
 * with EINVAL. A child that stays outside the namespace makes those calls. */
#ifndef MB_WORLD_IDS_H
#define MB_WORLD_IDS_H

/* Forks the child; call it before entering the namespace. While there is none, the calling process
 * makes the calls itself. */
void mb_ids_start(void);
void mb_ids_stop(void);

/* Each takes two O_PATH descriptors, and returns 0 or -errno. */
int mb_ids_copy_access_lists(int from, int to);
/* Does nothing if the user is not in the group. */
int mb_ids_copy_group(int from, int to);

#endif
