/* iconv(3) would load modules at run time, which the monitor must not do. */
#include "core/config/parse/unicode.h"

#include <stdint.h>

enum {
    BYTE_ORDER_MARK = 0xfeff,
    REPLACEMENT = 0xfffd,
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATE_BITS = 0x3ff,
    LAST_CHARACTER = 0x10ffff,
};

struct encoding {
    size_t width;
    bool big_endian;
};

static uint32_t unit_at(const char *bytes, struct encoding encoding)
{
    uint32_t unit = 0;
    for (size_t i = 0; i < encoding.width; i++)
        unit = unit << 8 | (unsigned char)bytes[encoding.big_endian ? i : encoding.width - 1 - i];
    return unit;
}

/* Without a mark, two characters of Latin-1 tell. */
static bool starts_as(struct mb_text text, struct encoding encoding)
{
    if (text.length < 2 * encoding.width)
        return false;
    uint32_t first = unit_at(text.bytes, encoding);
    uint32_t second = unit_at(text.bytes + encoding.width, encoding);
    return first == BYTE_ORDER_MARK || (first > 0 && first <= 0xff && second > 0 && second <= 0xff);
}

static char *put_utf8(char *out, uint32_t character)
{
    static const unsigned char leads[] = {0x00, 0xc0, 0xe0, 0xf0};
    int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *out++ = (char)(leads[more] | character >> 6 * more);
    while (more-- > 0)
        *out++ = (char)(0x80 | (character >> 6 * more & 0x3f));
    return out;
}

static struct mb_text convert(struct mb_arena *arena, struct mb_text text, struct encoding encoding)
{
    char *bytes = mb_arena_alloc(arena, text.length, 2), *out = bytes;
    size_t width = encoding.width;
    for (size_t i = 0; i + width <= text.length; i += width) {
        uint32_t unit = unit_at(text.bytes + i, encoding);
        uint32_t next =
            i + 2 * width <= text.length ? unit_at(text.bytes + i + width, encoding) : 0;
        if ((unit & ~SURROGATE_BITS) == HIGH_SURROGATE &&
            (next & ~SURROGATE_BITS) == LOW_SURROGATE) {
            unit = 0x10000 + ((unit & SURROGATE_BITS) << 10 | (next & SURROGATE_BITS));
            i += width;
        }
        out = put_utf8(out, unit <= LAST_CHARACTER ? unit : REPLACEMENT);
    }
    return (struct mb_text){text.file, bytes, (size_t)(out - bytes)};
}

struct mb_text mb_as_utf8(struct mb_arena *arena, struct mb_text text)
{
    static const struct encoding encodings[] = {{4, false}, {4, true}, {2, false}, {2, true}};
    for (size_t i = 0; i < MB_COUNT(encodings); i++)
        if (starts_as(text, encodings[i]))
            return convert(arena, text, encodings[i]);
    return text;
}
