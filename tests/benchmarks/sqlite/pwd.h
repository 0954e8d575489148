/* What SQLite expects of Unix and WASI lacks. The benchmark's database is in memory, and uses none.
 */
#pragma once

enum { F_RDLCK, F_WRLCK, F_UNLCK, F_GETLK = 5, F_SETLK };

struct passwd {
    char *pw_dir;
};

static inline int absent(void)
{
    return 0;
}
#define getpwuid(user) ((struct passwd *)0)
#define getuid absent
#define geteuid absent
#define fchmod absent
#define fchown absent
#define chmod(path, mode) absent()
