/* The claim in an ELF note. Every size and offset in the file is a stranger's. */
#include "core/config/lookup/internal.h"

#include <elf.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { HEADERS_MAX = 256, NOTES_BYTES_MAX = 16 * 1024 };

static const char OWNER[] = "mapbox", KEY[] = "MAP-Type";

struct reader {
    struct mb_arena *arena;
    int fd;
    struct mb_text *text;
};

static bool read_at(int fd, void *out, size_t size, uint64_t offset)
{
    return offset <= INT64_MAX && pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

static bool opens_with_key(const char *bytes, size_t size)
{
    return size >= strlen(KEY) && strncasecmp(bytes, KEY, strlen(KEY)) == 0;
}

static bool keep(const struct reader *reader, const char *bytes, size_t size)
{
    while (size > 0 && bytes[size - 1] == '\0')
        size--;
    reader->text->bytes = mb_arena_copy_bytes(reader->arena, bytes, size);
    reader->text->length = size;
    return true;
}

static bool search_notes(const struct reader *reader, uint64_t offset, uint64_t size,
                         uint64_t alignment)
{
    char bytes[NOTES_BYTES_MAX];
    size = size < sizeof bytes ? size : sizeof bytes;
    if (!read_at(reader->fd, bytes, size, offset))
        return false;
    /* objcopy --add-section makes a note section of a plain file. */
    if (opens_with_key(bytes, size))
        return keep(reader, bytes, size);

    uint64_t spare = alignment == 8 ? 7 : 3;
    for (uint64_t at = 0; at + sizeof(Elf64_Nhdr) <= size;) {
        Elf64_Nhdr note;
        memcpy(&note, bytes + at, sizeof note);
        uint64_t name = at + sizeof note, body = (name + note.n_namesz + spare) & ~spare;
        if (body + note.n_descsz > size)
            return false;
        if ((note.n_namesz == sizeof OWNER &&
             strncasecmp(bytes + name, OWNER, sizeof OWNER) == 0) ||
            opens_with_key(bytes + body, note.n_descsz))
            return keep(reader, bytes + body, note.n_descsz);
        at = (body + note.n_descsz + spare) & ~spare;
    }
    return false;
}

static bool search_segments(const struct reader *reader, const Elf64_Ehdr *file)
{
    Elf64_Phdr headers[HEADERS_MAX];
    size_t count = file->e_phnum < HEADERS_MAX ? file->e_phnum : HEADERS_MAX;
    if (!read_at(reader->fd, headers, count * sizeof *headers, file->e_phoff))
        return false;
    for (const Elf64_Phdr *header = headers; header < headers + count; header++)
        if (header->p_type == PT_NOTE &&
            search_notes(reader, header->p_offset, header->p_filesz, header->p_align))
            return true;
    return false;
}

/* A note that was added after linking is in no segment. */
static bool search_sections(const struct reader *reader, const Elf64_Ehdr *file)
{
    Elf64_Shdr headers[HEADERS_MAX];
    size_t count = file->e_shnum < HEADERS_MAX ? file->e_shnum : HEADERS_MAX;
    if (!read_at(reader->fd, headers, count * sizeof *headers, file->e_shoff))
        return false;
    for (const Elf64_Shdr *header = headers; header < headers + count; header++)
        if (header->sh_type == SHT_NOTE &&
            search_notes(reader, header->sh_offset, header->sh_size, header->sh_addralign))
            return true;
    return false;
}

bool mb_claim_read_note(struct mb_arena *arena, int fd, struct mb_text *text)
{
    const struct reader reader = {arena, fd, text};
    Elf64_Ehdr file;
    return read_at(fd, &file, sizeof file, 0) && memcmp(file.e_ident, ELFMAG, SELFMAG) == 0 &&
           file.e_ident[EI_CLASS] == ELFCLASS64 &&
           (search_segments(&reader, &file) || search_sections(&reader, &file));
}
