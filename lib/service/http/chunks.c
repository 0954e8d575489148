/* A body with Transfer-Encoding: chunked. */
#include "service/http/framing.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { SIZE_DIGITS_MAX = 16 };

static const struct mb_http_refusal none = {0};
static const struct mb_http_refusal too_much_ignored = {
    431, "the chunks' extensions and trailers are larger than 16 KiB"};

static struct mb_http_refusal read_size(struct mb_http_chunks *chunks, const char *line,
                                        size_t length, uint64_t room)
{
    size_t digits = strspn(line, "0123456789abcdefABCDEF");
    if (digits == 0 || digits > SIZE_DIGITS_MAX ||
        (digits < length && line[digits + strspn(line + digits, " \t")] != ';'))
        return (struct mb_http_refusal){400, "a chunk does not start with its size in hexadecimal"};
    chunks->ignored += length - digits;
    chunks->left = strtoull(line, NULL, 16);
    chunks->next = chunks->left > 0 ? MB_CHUNK_DATA : MB_TRAILERS;
    return chunks->left > room ? (struct mb_http_refusal){413, "the body is too large"} : none;
}

/* `length` counts a CR, and not the LF that follows. */
static struct mb_http_refusal read_line(struct mb_http_chunks *chunks, const char *line,
                                        size_t length, uint64_t room)
{
    if (length == 0 || line[--length] != '\r')
        return (struct mb_http_refusal){400, "a line of the chunked body does not end with CRLF"};
    if (chunks->next == MB_CHUNK_END) {
        chunks->next = MB_CHUNK_SIZE;
        return length > 0 ? (struct mb_http_refusal){400, "a chunk is longer than its size"} : none;
    }
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)line[i]) && line[i] != '\t')
            return (struct mb_http_refusal){400, "a line between chunks holds a control character"};
    if (chunks->next == MB_CHUNK_SIZE)
        return read_size(chunks, line, length, room);
    chunks->ignored += length;
    chunks->next = length > 0 ? MB_TRAILERS : MB_CHUNKS_DONE;
    return none;
}

struct mb_http_refusal mb_http_chunks_take(struct mb_http_chunks *chunks, struct mb_bytes *in,
                                           struct mb_bytes *body, uint64_t most)
{
    while (in->size > 0 && chunks->next != MB_CHUNKS_DONE) {
        if (chunks->next == MB_CHUNK_DATA) {
            size_t size = in->size < chunks->left ? in->size : (size_t)chunks->left;
            mb_bytes_add(body, in->data, size);
            mb_bytes_drop(in, size);
            chunks->left -= size;
            chunks->next = chunks->left > 0 ? MB_CHUNK_DATA : MB_CHUNK_END;
            continue;
        }
        const char *end = memchr(in->data, '\n', in->size);
        if (end == NULL)
            return in->size > MB_HEAD_BYTES_MAX + SIZE_DIGITS_MAX + 1 ? too_much_ignored : none;
        size_t length = (size_t)(end - in->data);
        struct mb_http_refusal refusal = read_line(chunks, in->data, length, most - body->size);
        if (refusal.status != 0)
            return refusal;
        if (chunks->ignored > MB_HEAD_BYTES_MAX)
            return too_much_ignored;
        mb_bytes_drop(in, length + 1);
    }
    return none;
}
