#include "service/http/frame.h"

#include "base/fd.h"

#include <string.h>

struct header {
    uint32_t kind, size;
};

void mb_http_frame_add(struct mb_bytes *out, enum mb_frame_kind kind, const void *bytes,
                       size_t size)
{
    mb_bytes_add(out, &(struct header){kind, (uint32_t)size}, sizeof(struct header));
    mb_bytes_add(out, bytes, size);
}

int mb_http_frames_receive(struct mb_frames *frames, int socket)
{
    char piece[65536];
    if (frames->taken > frames->bytes.size / 2) {
        mb_bytes_drop(&frames->bytes, frames->taken);
        frames->taken = 0;
    }
    int got = mb_checked(read(socket, piece, sizeof piece));
    mb_bytes_add(&frames->bytes, piece, got > 0 ? (size_t)got : 0);
    return got;
}

bool mb_http_frames_take(struct mb_frames *frames, struct mb_frame *frame)
{
    struct header header;
    size_t left = frames->bytes.size - frames->taken;
    if (left < sizeof header)
        return false;
    const char *start = frames->bytes.data + frames->taken;
    memcpy(&header, start, sizeof header);
    if (left - sizeof header < header.size)
        return false;
    *frame = (struct mb_frame){(enum mb_frame_kind)header.kind, start + sizeof header, header.size};
    frames->taken += sizeof header + header.size;
    return true;
}
