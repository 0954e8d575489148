#include "core/vfs/image.h"

#include "base/error.h"
#include "base/fd.h"
#include "core/syscalls/arch.h"

#include <fcntl.h>
#include <string.h>

enum { SEGMENTS_MAX = 64 };

static void read_script(char *line, struct mb_image *image)
{
    line[strcspn(line, "\n")] = '\0';
    for (size_t end = strlen(line); end > 0 && strchr(" \t", line[end - 1]) != NULL; end--)
        line[end - 1] = '\0';
    line += strspn(line, " \t");
    size_t length = strcspn(line, " \t");
    if (length == 0)
        return;
    image->kind = MB_IMAGE_SCRIPT;
    snprintf(image->interpreter, sizeof image->interpreter, "%.*s", (int)length, line);
    line += length;
    snprintf(image->argument, sizeof image->argument, "%s", line + strspn(line, " \t"));
}

static void read_elf(int fd, const Elf64_Ehdr *header, struct mb_image *image)
{
    bool native = header->e_ident[EI_CLASS] == ELFCLASS64 && header->e_machine == MB_ELF_MACHINE;
    image->kind = native ? MB_IMAGE_NATIVE : MB_IMAGE_FOREIGN;
    Elf64_Phdr segments[SEGMENTS_MAX];
    ssize_t size = native ? pread(fd, segments, sizeof segments, (off_t)header->e_phoff) : 0;
    for (int i = 0; i < header->e_phnum && (i + 1) * (ssize_t)sizeof *segments <= size; i++) {
        if (segments[i].p_type != PT_INTERP || segments[i].p_filesz >= PATH_MAX)
            continue;
        ssize_t length =
            pread(fd, image->interpreter, segments[i].p_filesz, (off_t)segments[i].p_offset);
        image->interpreter[length > 0 ? length : 0] = '\0';
        return;
    }
}

int mb_image_read(int path_fd, struct mb_image *image)
{
    union {
        Elf64_Ehdr elf;
        char bytes[MB_SCRIPT_LINE_MAX];
    } start = {.bytes = {0}};
    image->kind = MB_IMAGE_OTHER;
    image->interpreter[0] = image->argument[0] = '\0';

    MB_OWNED_FD fd = mb_fd_reopen(path_fd, O_RDONLY);
    MB_TRY(fd);
    MB_TRY(mb_checked(read(fd, start.bytes, sizeof start.bytes - 1)));
    image->is_module = memcmp(start.bytes, "\0asm", 4) == 0;
    if (memcmp(start.bytes, "#!", 2) == 0)
        read_script(start.bytes + 2, image);
    else if (memcmp(start.bytes, ELFMAG, SELFMAG) == 0)
        read_elf(fd, &start.elf, image);
    return 0;
}

bool mb_image_checks_leaks(int path_fd)
{
    static const char *const marks[] = {"libasan.so", "liblsan.so", "__asan_init", "__lsan_init"};
    /* The dynamic symbols and the names of libraries come near the start of a program's file. */
    static char start[256 * 1024];
    MB_OWNED_FD fd = mb_fd_reopen(path_fd, O_RDONLY | O_NONBLOCK);
    ssize_t size = fd < 0 ? -1 : read(fd, start, sizeof start);
    if (size < SELFMAG || memcmp(start, ELFMAG, SELFMAG) != 0)
        return false;
    for (size_t i = 0; i < MB_COUNT(marks); i++)
        if (memmem(start, (size_t)size, marks[i], strlen(marks[i])) != NULL)
            return true;
    return false;
}
