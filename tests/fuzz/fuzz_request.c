/* Any bytes as each kind of request to the service. */
#include "fuzz.h"
#include "service/http/requests.h"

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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct mb_err err;
    struct mb_frames frames = {0};
    struct mb_bytes *out = &frames.bytes;
    json_auto_t *request = NULL;
    MB_SCOPED_BYTES(body);
    mb_bytes_add(&body, data, size);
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
