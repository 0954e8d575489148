/* Uploads, as multipart/form-data (RFC 7578). */
#include "service/http/requests.h"

#include "base/text.h"
#include "service/http/web.h"

#include <strings.h>

enum { BOUNDARY_BYTES_MAX = 200, HEADER_BYTES_MAX = 4096 };

/* Takes one value, quoted or not. Returns what follows it, or NULL if its quote is not closed. */
static const char *take_value(const char *text, char *value)
{
    if (*text != '"') {
        size_t length = strcspn(text, "; \t");
        *(char *)mempcpy(value, text, length) = '\0';
        return text + length;
    }
    for (text++; *text != '"'; text++) {
        if (*text == '\0')
            return NULL;
        text += text[0] == '\\' && (text[1] == '"' || text[1] == '\\');
        *value++ = *text;
    }
    *value = '\0';
    return text + 1;
}

/* Finds `name` in "TYPE; a=b; c=d". `value` has as much room as `header`. 1, 0 or -EINVAL. */
static int find_parameter(const char *header, const char *name, char *value)
{
    for (const char *rest = header; (rest = strchr(rest, ';')) != NULL;) {
        const char *key = rest + 1 + strspn(rest + 1, " \t");
        size_t length = strcspn(key, "=;");
        rest = key + length;
        if (*rest != '=')
            continue;
        if ((rest = take_value(rest + 1, value)) == NULL)
            return -EINVAL;
        if (length == strlen(name) && strncasecmp(key, name, length) == 0)
            return 1;
    }
    return 0;
}

static int malformed(struct mb_err *err, const char *why)
{
    return mb_fail(err, MB_NOWHERE, "the multipart body %s", why);
}

/* Reads a part's headers and the empty line after them. `name` stays empty for a plain field. */
static int read_headers(const char **cursor, const char *end, char name[HEADER_BYTES_MAX],
                        struct mb_err *err)
{
    static const char disposition[] = "content-disposition:";
    for (name[0] = '\0';;) {
        char line[HEADER_BYTES_MAX];
        const char *start = *cursor, *stop = memmem(start, (size_t)(end - start), "\r\n", 2);
        if (stop == NULL)
            return malformed(err, "has a part whose headers do not end");
        size_t length = (size_t)(stop - start);
        *cursor = stop + 2;
        if (length == 0)
            return 0;
        if (length >= sizeof line || memchr(start, '\0', length) != NULL)
            return malformed(err, "has a header that is too long, or holds a NUL");
        *(char *)mempcpy(line, start, length) = '\0';
        if (strncasecmp(line, disposition, strlen(disposition)) != 0)
            continue;
        int found = find_parameter(line, "filename", name);
        if (found < 0)
            return malformed(err, "has a quote that is not closed");
        if (found == 0 && find_parameter(line, "filename*", name) != 0)
            return malformed(err, "uses filename*; give filename, in UTF-8");
        if (found == 0)
            name[0] = '\0';
    }
}

static int read_parts(const char *cursor, const char *end, const char *delimiter,
                      struct mb_bytes *frames, struct mb_err *err)
{
    int files = 0;
    while (end - cursor < 2 || memcmp(cursor, "--", 2) != 0) {
        char name[HEADER_BYTES_MAX];
        const char *stop = memmem(cursor, (size_t)(end - cursor), delimiter, strlen(delimiter));
        cursor += strspn(cursor, " \t");
        if (stop == NULL)
            return malformed(err, "ends before its last boundary");
        if (cursor == stop || strncmp(cursor, "\r\n", 2) != 0)
            return malformed(err, "has no new line after a boundary");
        cursor += 2;
        /* Without content, the empty line may share the delimiter's line end. */
        MB_TRY(read_headers(&cursor, stop + 2, name, err));
        if (name[0] != '\0' && ++files > MB_UPLOAD_FILES_MAX) {
            (void)mb_fail(err, MB_NOWHERE, "an upload has at most %d files", MB_UPLOAD_FILES_MAX);
            return -E2BIG;
        }
        if (name[0] != '\0') {
            mb_http_frame_add(frames, MB_FRAME_NAME, name, strlen(name));
            mb_http_frame_add(frames, MB_FRAME_CONTENT, cursor,
                              cursor < stop ? (size_t)(stop - cursor) : 0);
        }
        cursor = stop + strlen(delimiter);
    }
    mb_http_frame_add(frames, MB_FRAME_UPLOAD, NULL, 0);
    return files > 0 ? 0 : malformed(err, "has no part with a filename");
}

int mb_http_parse_upload(const char *type, const struct mb_bytes *body, struct mb_bytes *frames,
                         struct mb_err *err)
{
    static const char wanted[] = "multipart/form-data";
    char delimiter[HEADER_BYTES_MAX + 4] = "\r\n--", *boundary = delimiter + 4;
    if (strncasecmp(type, wanted, strlen(wanted)) != 0 || strlen(type) >= HEADER_BYTES_MAX ||
        find_parameter(type, "boundary", boundary) != 1 || boundary[0] == '\0' ||
        strlen(boundary) > BOUNDARY_BYTES_MAX)
        return mb_fail(err, MB_NOWHERE, "an upload is %s, with a boundary", wanted);
    const char *start = mb_bytes_text(body), *end = start + body->size;
    if (mb_starts_with(start, delimiter + 2))
        return read_parts(start + strlen(delimiter + 2), end, delimiter, frames, err);
    const char *first = memmem(start, body->size, delimiter, strlen(delimiter));
    if (first == NULL)
        return malformed(err, "lacks its boundary");
    return read_parts(first + strlen(delimiter), end, delimiter, frames, err);
}
