/* Any bytes as a file to be run: its #! line, or its ELF header and loader. */
#include "core/vfs/image.h"
#include "file.h"

#include <elf.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct mb_image image;
    memset(&image, 'x', sizeof image);
    int fd = file_holding(data, size);
    require(mb_image_read(fd, &image) == 0);
    close(fd);

    size_t length = strnlen(image.interpreter, sizeof image.interpreter);
    require(length < sizeof image.interpreter);
    require(strnlen(image.argument, sizeof image.argument) < sizeof image.argument);
    require(length == 0 || memmem(data, size, image.interpreter, length) != NULL);

    bool is_elf = size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0;
    require(is_elf == (image.kind == MB_IMAGE_NATIVE || image.kind == MB_IMAGE_FOREIGN));
    if (image.kind == MB_IMAGE_SCRIPT) {
        require(memcmp(data, "#!", 2) == 0 && length > 0);
        require(strpbrk(image.interpreter, " \t\n") == NULL);
        require(strchr(image.argument, '\n') == NULL);
    } else {
        require(image.argument[0] == '\0' && (length == 0 || image.kind == MB_IMAGE_NATIVE));
    }
    return 0;
}
