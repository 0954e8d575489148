/* Any bytes as an ELF file that may carry a claim in a note. */
#include "core/config/lookup/internal.h"
#include "file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MB_SCOPED_ARENA(arena);
    struct mb_text text = {0};
    int fd = file_holding(data, size);
    /* A claim is a part of the file, and never other memory of the reader's. */
    if (mb_claim_read_note(&arena, fd, &text))
        require(memmem(data, size, text.bytes, text.length) != NULL);
    close(fd);
    return 0;
}
