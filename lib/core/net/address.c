/* Addresses, between the kernel's forms and the rules'. */
#include "core/net/rules.h"

#include <arpa/inet.h>
#include <stddef.h>
#include <string.h>

enum { V4_AT = 12 };
static const uint8_t v4_prefix[V4_AT] = {[10] = 0xff, [11] = 0xff};

struct block {
    uint8_t bytes[16];
    int bits;
};

static bool in_block(const uint8_t *bytes, const struct block *block)
{
    int whole = block->bits / 8, part = block->bits % 8;
    return memcmp(bytes, block->bytes, (size_t)whole) == 0 &&
           (part == 0 || (bytes[whole] ^ block->bytes[whole]) >> (8 - part) == 0);
}

bool mb_address_is_v4(const struct mb_address *address)
{
    return memcmp(address->bytes, v4_prefix, V4_AT) == 0;
}

bool mb_address_is_local(const struct mb_address *address)
{
    static const struct block v4[] = {
        {{0}, 8},         {{10}, 8},       {{100, 64}, 10},  {{127}, 8},
        {{169, 254}, 16}, {{172, 16}, 12}, {{192, 168}, 16}, {{224}, 3},
    };
    static const struct block v6[] = {{{0}, 96}, {{0xfc}, 7}, {{0xfe, 0x80}, 9}, {{0xff}, 8}};
    static const struct block translated = {{0, 0x64, 0xff, 0x9b}, 96};
    bool four = mb_address_is_v4(address) || in_block(address->bytes, &translated);
    for (size_t i = 0; i < (four ? MB_COUNT(v4) : MB_COUNT(v6)); i++)
        if (four ? in_block(address->bytes + V4_AT, &v4[i]) : in_block(address->bytes, &v6[i]))
            return true;
    return false;
}

bool mb_address_is_loopback(const struct mb_address *address)
{
    return mb_address_is_v4(address) ? address->bytes[V4_AT] == IN_LOOPBACKNET
                                     : memcmp(address, &in6addr_loopback, sizeof *address) == 0;
}

bool mb_address_is_wildcard(const struct mb_address *address)
{
    size_t start = mb_address_is_v4(address) ? V4_AT : 0;
    return memcmp(address->bytes + start, &in6addr_any, sizeof *address - start) == 0;
}

bool mb_endpoint_read(const struct sockaddr_storage *raw, socklen_t size, struct mb_endpoint *out)
{
    struct sockaddr_in four;
    struct sockaddr_in6 six;
    if (raw->ss_family == AF_INET && size >= sizeof four) {
        memcpy(&four, raw, sizeof four);
        memcpy(out->address.bytes, v4_prefix, V4_AT);
        memcpy(out->address.bytes + V4_AT, &four.sin_addr, sizeof four.sin_addr);
        out->port = ntohs(four.sin_port);
        return true;
    }
    if (raw->ss_family != AF_INET6 || size < offsetof(struct sockaddr_in6, sin6_scope_id))
        return false;
    memcpy(&six, raw, sizeof six);
    memcpy(out->address.bytes, &six.sin6_addr, sizeof six.sin6_addr);
    out->port = ntohs(six.sin6_port);
    return true;
}

void mb_address_settle_destination(struct sockaddr_storage *raw)
{
    static const uint8_t zeros[16], loopback[] = {127, 0, 0, 1};
    uint8_t *bytes = (uint8_t *)raw, *four = bytes + offsetof(struct sockaddr_in, sin_addr);
    if (raw->ss_family == AF_INET6) {
        uint8_t *six = bytes + offsetof(struct sockaddr_in6, sin6_addr);
        if (memcmp(six, zeros, sizeof zeros) == 0)
            six[sizeof zeros - 1] = 1;
        four = memcmp(six, v4_prefix, V4_AT) == 0 ? six + V4_AT : NULL;
    } else if (raw->ss_family != AF_INET) {
        return;
    }
    if (four != NULL && memcmp(four, zeros, sizeof loopback) == 0)
        memcpy(four, loopback, sizeof loopback);
}

struct mb_address_text mb_address_text(const struct mb_address *address)
{
    struct mb_address_text out = {""};
    bool four = mb_address_is_v4(address);
    (void)inet_ntop(four ? AF_INET : AF_INET6, address->bytes + (four ? V4_AT : 0), out.text,
                    sizeof out.text);
    return out;
}
