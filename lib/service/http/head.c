/* A request's first line and its header fields. */
#include "service/http/framing.h"

#include "base/path.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static const char *const field_names[MB_FIELD_COUNT] = {
    [MB_AUTHORIZATION] = "Authorization",
    [MB_CONTENT_LENGTH] = "Content-Length",
    [MB_CONTENT_TYPE] = "Content-Type",
    [MB_HOST] = "Host",
    [MB_ORIGIN] = "Origin",
    [MB_TRANSFER_ENCODING] = "Transfer-Encoding",
    [MB_WEBSOCKET_KEY] = "Sec-WebSocket-Key",
    [MB_WEBSOCKET_VERSION] = "Sec-WebSocket-Version",
    [MB_CONNECTION] = "Connection",
    [MB_EXPECT] = "Expect",
    [MB_UPGRADE] = "Upgrade",
    [MB_WEBSOCKET_PROTOCOL] = "Sec-WebSocket-Protocol",
};
static const char token_characters[] =
    "!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";
static const struct mb_http_refusal none = {0};

static struct mb_http_refusal bad(const char *why)
{
    return (struct mb_http_refusal){400, why};
}

size_t mb_http_head_size(const struct mb_bytes *in, size_t seen)
{
    const char *text = in->data;
    for (size_t i = seen > 0 ? seen : 1; i < in->size; i++)
        if (text[i] == '\n' &&
            (text[i - 1] == '\n' || (i > 1 && text[i - 1] == '\r' && text[i - 2] == '\n')))
            return i + 1;
    return 0;
}

/* In place. False for a bad escape, or one of a NUL. */
static bool decode_escapes(char *text)
{
    char *out = text;
    for (; *text != '\0'; text++, out++) {
        *out = *text;
        if (*text != '%')
            continue;
        if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]) ||
            (*out = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16)) == '\0')
            return false;
        text += 2;
    }
    *out = '\0';
    return true;
}

static struct mb_http_refusal read_target(char *target, struct mb_http_head *head)
{
    char path[PATH_MAX] = "/";
    target[strcspn(target, "?")] = '\0';
    if (strncasecmp(target, "http://", strlen("http://")) == 0)
        target = strchrnul(target + strlen("http://"), '/');
    if (!decode_escapes(target))
        return bad("the path has a bad % escape");
    const char *rest = target;
    for (struct mb_part part; mb_path_next(&rest, &part);) {
        if (mb_part_is(part, ".."))
            mb_path_pop(path);
        else if (!mb_part_is(part, ".") && !mb_path_push(path, part))
            return (struct mb_http_refusal){414, "the path is too long"};
    }
    snprintf(head->path, sizeof head->path, "%.*s", MB_PATH_BYTES - 1, path);
    return none;
}

static struct mb_http_refusal read_first_line(char *line, struct mb_http_head *head, bool *is_old)
{
    size_t length = strspn(line, token_characters);
    char *target = line + length + 1;
    char *version = length > 0 && line[length] == ' ' ? strpbrk(target, " \t") : NULL;
    if (version == NULL || version == target || !mb_starts_with(version, " HTTP/"))
        return bad("the first line is not METHOD PATH HTTP/1.1");
    snprintf(head->method, sizeof head->method, "%.*s", (int)length, line);
    *version++ = '\0';
    *is_old = mb_equal(version, "HTTP/1.0");
    if (!*is_old && !mb_equal(version, "HTTP/1.1"))
        return (struct mb_http_refusal){505, "this server speaks HTTP/1.1 and HTTP/1.0"};
    return read_target(target, head);
}

static struct mb_http_refusal read_field(char *line, struct mb_http_head *head)
{
    size_t length = strspn(line, token_characters);
    if (length == 0 || line[length] != ':')
        return bad("a header is not NAME: VALUE on one line, with no space before the colon");
    line[length] = '\0';
    const char *value = line + length + 1 + strspn(line + length + 1, " \t");
    size_t size = strlen(value);
    while (size > 0 && isblank((unsigned char)value[size - 1]))
        size--;
    for (enum mb_http_field field = 0; field < MB_FIELD_COUNT; field++) {
        if (strcasecmp(line, field_names[field]) != 0)
            continue;
        bool repeated = mb_http_field(head, field) != NULL;
        if (repeated && field < MB_CONNECTION)
            return bad("a header that has one value, such as Host or Content-Length, came twice");
        mb_bytes_add(&head->fields[field], ",", repeated);
        mb_bytes_add(&head->fields[field], value, size);
        head->given |= 1U << field;
    }
    return none;
}

static struct mb_http_refusal find_body(struct mb_http_head *head, bool is_old)
{
    const char *length = mb_http_field(head, MB_CONTENT_LENGTH);
    const char *coding = mb_http_field(head, MB_TRANSFER_ENCODING);
    if (coding != NULL && length != NULL)
        return bad("give Content-Length or Transfer-Encoding, not both");
    if (coding != NULL && is_old)
        return bad("HTTP/1.0 has no Transfer-Encoding");
    if (coding != NULL && strcasecmp(coding, "chunked") != 0)
        return (struct mb_http_refusal){501, "the only Transfer-Encoding is chunked"};
    if (length != NULL && (length[0] == '\0' || length[strspn(length, "0123456789")] != '\0'))
        return bad("Content-Length is not a number");
    head->chunked = coding != NULL;
    head->length = length != NULL ? strtoull(length, NULL, 10) : 0; /* it saturates */
    return none;
}

struct mb_http_refusal mb_http_head_parse(const char *text, size_t size, struct mb_http_head *head)
{
    char copy[MB_HEAD_BYTES_MAX + 1];
    bool is_old = false, has_bare_lf = false;
    if (size > MB_HEAD_BYTES_MAX)
        return (struct mb_http_refusal){431, "the path and the headers are larger than 16 KiB"};
    *(char *)mempcpy(copy, text, size) = '\0';
    for (size_t i = 0; i < size; i++) {
        if (iscntrl((unsigned char)copy[i]) && copy[i] != '\t' && copy[i] != '\n' &&
            !(copy[i] == '\r' && copy[i + 1] == '\n'))
            return bad("the headers hold a control character");
        has_bare_lf = has_bare_lf || (copy[i] == '\n' && (i == 0 || copy[i - 1] != '\r'));
    }
    char *rest = NULL, *line = strtok_r(copy, "\r\n", &rest);
    struct mb_http_refusal refusal = read_first_line(line != NULL ? line : copy, head, &is_old);
    while (refusal.status == 0 && (line = strtok_r(NULL, "\r\n", &rest)) != NULL)
        refusal = read_field(line, head);
    if (refusal.status == 0)
        refusal = find_body(head, is_old);
    /* Proxies differ on a bare LF and on the details of chunks, so nothing may follow either. */
    head->persistent = !has_bare_lf && !head->chunked &&
                       !mb_http_field_lists(head, MB_CONNECTION, "close") &&
                       (!is_old || mb_http_field_lists(head, MB_CONNECTION, "keep-alive"));
    return refusal;
}

void mb_http_head_free(struct mb_http_head *head)
{
    for (enum mb_http_field field = 0; field < MB_FIELD_COUNT; field++)
        mb_bytes_free(&head->fields[field]);
}

const char *mb_http_field(const struct mb_http_head *head, enum mb_http_field field)
{
    return head->given >> field & 1 ? mb_bytes_text(&head->fields[field]) : NULL;
}

bool mb_http_field_lists(const struct mb_http_head *head, enum mb_http_field field,
                         const char *word)
{
    const char *rest = mb_bytes_text(&head->fields[field]);
    while (*(rest += strspn(rest, ", \t")) != '\0') {
        size_t length = strcspn(rest, ", \t");
        if (length == strlen(word) && strncasecmp(rest, word, length) == 0)
            return true;
        rest += length;
    }
    return false;
}
