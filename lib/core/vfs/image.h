/* What the kernel makes of a file that it is asked to run. */
#ifndef MB_CORE_VFS_IMAGE_H
#define MB_CORE_VFS_IMAGE_H

#include <limits.h>
#include <stdbool.h>

enum { MB_SCRIPT_LINE_MAX = 256, MB_SCRIPT_DEPTH_MAX = 5 };

enum mb_image_kind { MB_IMAGE_OTHER, MB_IMAGE_SCRIPT, MB_IMAGE_NATIVE, MB_IMAGE_FOREIGN };

struct mb_image {
    enum mb_image_kind kind;
    bool is_module;                    /* of WebAssembly; its kind is MB_IMAGE_OTHER */
    char interpreter[PATH_MAX];        /* after #!, or an ELF file's loader; may be empty */
    char argument[MB_SCRIPT_LINE_MAX]; /* the rest of the #! line */
};

/* Reads the start of the regular file of an O_PATH descriptor. Returns 0 or -errno. */
int mb_image_read(int path_fd, struct mb_image *image);
/* Is that file a program that is built with LeakSanitizer? Not thread-safe. */
bool mb_image_checks_leaks(int path_fd);

#endif
