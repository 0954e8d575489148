#include "core/config/parse/endpoint.h"

#include "base/path.h"
#include "base/text.h"
#include "core/config/parse/source.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <strings.h>

enum { HOST_BYTES_MAX = 253, LABEL_BYTES_MAX = 63, V4_OFFSET = 12, FIRST_USER_PORT = 1024 };

static bool parse_v4(const char *text, struct mb_host *host)
{
    host->address = (struct mb_address){{[10] = 0xff, [11] = 0xff}};
    for (int i = V4_OFFSET; i < 16; i++) {
        size_t length = strcspn(text, ".");
        int octet = mb_text_decimal(text, length);
        if (length == 1 && *text == '*')
            host->mask.bytes[i] = 0;
        else if (octet >= 0 && octet <= UINT8_MAX)
            host->address.bytes[i] = (uint8_t)octet;
        else
            return false;
        if ((text[length] == '\0') != (i == 15))
            return false;
        text += length + 1;
    }
    return true;
}

/* `text` is changed. A prefix length may stand inside or outside the brackets. */
static bool parse_addresses(char *text, struct mb_host *host)
{
    char *close = strchr(text, ']');
    if (text[0] == '[' && close != NULL && (close[1] == '\0' || close[1] == '/')) {
        memmove(close, close + 1, strlen(close));
        text++;
    }
    bool v6 = strchr(text, ':') != NULL;
    int bits = 128;
    char *slash = strchr(text, '/');
    if (slash != NULL) {
        *slash = '\0';
        bits = mb_text_decimal(slash + 1, strlen(slash + 1));
        if (bits < 0 || bits > (v6 ? 128 : 32))
            return false;
        bits += v6 ? 0 : 8 * V4_OFFSET;
    }
    *host = (struct mb_host){.kind = MB_HOST_ADDRESSES};
    for (int i = 0; i < bits; i++)
        host->mask.bytes[i / 8] |= (uint8_t)(0x80 >> i % 8);
    if (v6 ? inet_pton(AF_INET6, text, host->address.bytes) != 1 : !parse_v4(text, host))
        return false;
    for (int i = 0; i < 16; i++)
        host->address.bytes[i] &= host->mask.bytes[i];
    return true;
}

/* The last label may not be a number, or the resolver would read "127.1" as an address. */
static bool is_host_name(const char *name)
{
    for (;;) {
        size_t length = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-_");
        if (length == 0 || length > LABEL_BYTES_MAX || name[0] == '-')
            return false;
        if (name[length] == '\0')
            return strspn(name, "0123456789") < length && !mb_starts_with(name, "0x");
        if (name[length] != '.')
            return false;
        name += length + 1;
    }
}

bool mb_host_parse(struct mb_arena *arena, const char *text, struct mb_host *host)
{
    size_t length = strlen(text);
    if (length == 0 || length > HOST_BYTES_MAX)
        return false;
    if (mb_equal(text, "*")) {
        *host = (struct mb_host){.kind = MB_HOST_ANY};
        return true;
    }
    if (parse_addresses(mb_arena_copy(arena, text), host))
        return true;
    const char *name = mb_source_lower(arena, text, length - (text[length - 1] == '.'));
    bool domain = mb_starts_with(name, "*.");
    *host = (struct mb_host){.kind = domain ? MB_HOST_DOMAIN : MB_HOST_NAME,
                             .name = domain ? name + 2 : name};
    return is_host_name(host->name);
}

static bool take_port(const char **cursor, uint16_t *port)
{
    if (!mb_is_digit(**cursor))
        return false;
    char *end;
    unsigned long value = strtoul(*cursor, &end, mb_starts_with(*cursor, "0x") ? 16 : 10);
    *cursor = mb_source_skip_blanks(end);
    *port = (uint16_t)value;
    return value <= UINT16_MAX;
}

bool mb_ports_parse(const char *text, struct mb_ports *ports)
{
    *ports = (struct mb_ports){.high = UINT16_MAX};
    if (mb_equal(text, "*"))
        return true;
    if (strcasecmp(text, "NON_SYSTEM_PORT") == 0) {
        ports->low = FIRST_USER_PORT;
        return true;
    }
    bool bracket = *text == '[';
    text = mb_source_skip_blanks(text + bracket);
    if (!take_port(&text, &ports->low))
        return false;
    ports->high = ports->low;
    char joint = *text;
    if (joint == '-' || joint == '/') {
        text = mb_source_skip_blanks(text + 1);
        if (!take_port(&text, joint == '-' ? &ports->high : &ports->mask))
            return false;
    }
    if (joint == '/') {
        ports->low = ports->bits = ports->low & ports->mask;
        ports->high = (uint16_t)(ports->bits | ~ports->mask);
    }
    return ports->low <= ports->high && mb_equal(text, bracket ? "]" : "");
}

int mb_host_error(const char *text, struct mb_loc at, struct mb_err *err)
{
    mb_fail(err, at, "'%.300s' is not a host", text);
    return mb_hint(err, "write a name, *.example.com, 192.0.2.1, 192.0.*.*, 192.0.2.0/24, "
                        "[2001:db8::1] or *");
}

int mb_ports_error(const char *text, struct mb_loc at, struct mb_err *err)
{
    mb_fail(err, at, "'%.80s' is not a port", text);
    return mb_hint(err, "write a number up to 65535, [LOW-HIGH], PORT/MASK, NON_SYSTEM_PORT or *");
}

bool mb_host_is_single(const struct mb_host *host)
{
    if (host->kind != MB_HOST_ADDRESSES)
        return host->kind == MB_HOST_NAME;
    for (int i = 0; i < 16; i++)
        if (host->mask.bytes[i] != UINT8_MAX)
            return false;
    return true;
}

bool mb_ports_is_single(struct mb_ports ports)
{
    return ports.low == ports.high;
}

static bool addresses_cover(const struct mb_host *outer, const struct mb_host *inner)
{
    for (int i = 0; i < 16; i++) {
        uint8_t mask = outer->mask.bytes[i];
        if ((inner->mask.bytes[i] & mask) != mask ||
            (inner->address.bytes[i] & mask) != outer->address.bytes[i])
            return false;
    }
    return true;
}

static bool is_beneath_domain(const char *name, const char *domain)
{
    size_t length = strlen(name), tail = strlen(domain);
    return length > tail && name[length - tail - 1] == '.' && mb_ends_with(name, domain);
}

bool mb_host_covers(const struct mb_host *outer, const struct mb_host *inner)
{
    if (outer->kind == MB_HOST_ANY)
        return true;
    if (outer->kind == MB_HOST_ADDRESSES)
        return inner->kind == MB_HOST_ADDRESSES && addresses_cover(outer, inner);
    if (inner->name == NULL)
        return false;
    if (outer->kind == inner->kind && mb_equal(outer->name, inner->name))
        return true;
    return outer->kind == MB_HOST_DOMAIN && is_beneath_domain(inner->name, outer->name);
}

bool mb_ports_cover(struct mb_ports outer, struct mb_ports inner)
{
    /* Every bit from the highest in which the ends differ can vary, unless the mask fixes it. */
    unsigned varying = 0;
    while (varying < (unsigned)(inner.low ^ inner.high))
        varying = varying << 1 | 1;
    varying &= ~(unsigned)inner.mask;
    return outer.low <= inner.low && inner.high <= outer.high && (outer.mask & varying) == 0 &&
           (inner.low & outer.mask) == outer.bits;
}

const char *mb_port_colon(const char *text)
{
    const char *colon = strrchr(text, ':');
    if (colon == NULL || colon == strchr(text, ':'))
        return colon;
    const char *close = memrchr(text, ']', (size_t)(colon - text));
    return close != NULL && strchr(close, ':') == colon ? colon : NULL;
}

static const char *scheme_port(const char *scheme)
{
    static const char *const ports[][2] = {
        {"http", "80"},   {"https", "443"}, {"ws", "80"},     {"wss", "443"},     {"ftp", "21"},
        {"ftps", "990"},  {"ssh", "22"},    {"sftp", "22"},   {"scp", "22"},      {"telnet", "23"},
        {"smtp", "25"},   {"smtps", "465"}, {"gopher", "70"}, {"pop3", "110"},    {"pop3s", "995"},
        {"imap", "143"},  {"imaps", "993"}, {"ldap", "389"},  {"ldaps", "636"},   {"rtsp", "554"},
        {"rsync", "873"}, {"git", "9418"},  {"dict", "2628"}, {"gemini", "1965"}, {"mqtt", "1883"},
    };
    for (size_t i = 0; i < MB_COUNT(ports); i++)
        if (mb_equal(ports[i][0], scheme))
            return ports[i][1];
    return NULL;
}

bool mb_url_parse(struct mb_arena *arena, const char *text, struct mb_url *url)
{
    size_t scheme = mb_source_name_length(text);
    if (scheme == 0 || !mb_starts_with(text + scheme, "://"))
        return false;
    const char *start = text + scheme + 3, *path = start + strcspn(start, "/?#");
    const char *user_end = memrchr(start, '@', (size_t)(path - start));
    start = user_end != NULL ? user_end + 1 : start;

    const char *authority = mb_source_lower(arena, start, (size_t)(path - start));
    const char *colon = mb_port_colon(authority);
    url->host =
        colon ? mb_arena_copy_bytes(arena, authority, (size_t)(colon - authority)) : authority;
    url->port = colon && colon[1] ? colon + 1 : scheme_port(mb_source_lower(arena, text, scheme));
    url->file = mb_path_base(mb_arena_copy_bytes(arena, path, strcspn(path, "?#")));
    return url->host[0] != '\0';
}
