/* What a box may do with a file. */
#ifndef MB_CORE_POLICY_RIGHTS_H
#define MB_CORE_POLICY_RIGHTS_H

enum mb_right {
    MB_READ = 1,
    MB_WRITE = 2,
    MB_EXEC = 4,
    MB_STAT = 8,
    MB_USE = MB_READ | MB_WRITE | MB_EXEC,
    MB_ALL_RIGHTS = MB_USE | MB_STAT,
};

#endif
