/* Any bytes as each kind of request to the service. */
#include "fuzz.h"
#include "service/http/framing.h"
#include "service/http/requests.h"

#include <string.h>

/* What is accepted is whole frames, and what is not has a reason. */
static void judge(int result, struct mb_frames *frames, const struct mb_err *err)
{
    struct mb_frame frame;
    while (mb_http_frames_take(frames, &frame))
        require(frame.kind < MB_FRAME_EVENT);
    require(frames->taken == frames->bytes.size);
    require(result < 0 ? err->what[0] != '\0' : frames->taken > 0);
    mb_bytes_free(&frames->bytes);
    frames->taken = 0;
}

static void read_head(const struct mb_bytes *in)
{
    struct mb_http_head head = {0};
    size_t size = mb_http_head_size(in, 0);
    if (size > 0 && mb_http_head_parse(in->data, size, &head).status == 0)
        require(head.path[0] == '/' && !(head.chunked && (head.length > 0 || head.persistent)));
    mb_http_head_free(&head);
}

/* Did it end well, when it came `step` bytes at a time? */
static bool read_chunks(const struct mb_bytes *all, size_t step, struct mb_bytes *body)
{
    enum { MOST = 1000 };
    struct mb_http_chunks chunks = {0};
    MB_SCOPED_BYTES(in);
    for (size_t i = 0; i < all->size; i += step) {
        mb_bytes_add(&in, all->data + i, step);
        if (mb_http_chunks_take(&chunks, &in, body, MOST).status != 0)
            return false;
        require(body->size <= MOST);
    }
    return chunks.next == MB_CHUNKS_DONE;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct mb_err err;
    struct mb_frames frames = {0};
    struct mb_bytes *out = &frames.bytes;
    json_auto_t *request = NULL;
    MB_SCOPED_BYTES(body);
    mb_bytes_add(&body, data, size);
    read_head(&body);
    MB_SCOPED_BYTES(at_once);
    MB_SCOPED_BYTES(by_bytes);
    require(read_chunks(&body, size, &at_once) == read_chunks(&body, 1, &by_bytes));
    require(at_once.size == by_bytes.size &&
            memcmp(mb_bytes_text(&at_once), mb_bytes_text(&by_bytes), at_once.size) == 0);
    judge(mb_http_parse_upload("multipart/form-data; boundary=b", &body, out, &err), &frames, &err);
    if (mb_http_parse_object(&body, &request, &err) < 0)
        return 0;
    const char *event = json_string_value(json_object_get(request, "event"));
    judge(mb_http_parse_run(request, false, out, &err), &frames, &err);
    judge(mb_http_parse_run(request, true, out, &err), &frames, &err);
    judge(mb_http_parse_check(request, out, &err), &frames, &err);
    judge(mb_http_parse_event(event != NULL ? event : "stdin", request, out, &err), &frames, &err);
    return 0;
}
