#include "base/text.h"

#include <limits.h>
#include <stdlib.h>

int mb_text_decimal(const char *text, size_t length)
{
    if (length == 0 || (length > 1 && text[0] == '0'))
        return -1;
    long long value = 0;
    for (size_t i = 0; i < length; i++) {
        if (text[i] < '0' || text[i] > '9')
            return -1;
        value = value * 10 + (text[i] - '0');
        if (value > INT_MAX)
            return -1;
    }
    return (int)value;
}

uint32_t mb_text_hash(uint32_t seed, const void *bytes, size_t length)
{
    uint32_t hash = seed ^ 2166136261U;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 16777619U;
    return hash;
}

/* Returns the character's length and stores its code point; 0 if the bytes are not UTF-8. */
static size_t decode(const char *text, size_t length, uint32_t *point)
{
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (length == 0)
        return 0;
    unsigned char first = (unsigned char)text[0];
    *point = first;
    if (first < 0x80)
        return 1;
    size_t size = first >= 0xf0 ? 4 : first >= 0xe0 ? 3 : 2;
    if (first < 0xc0 || first > 0xf4 || size > length)
        return 0;
    *point = first & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        *point = *point << 6 | (text[i] & 0x3fU);
    }
    bool surrogate = *point >= 0xd800 && *point <= 0xdfff;
    return *point < least[size] || *point > 0x10ffff || surrogate ? 0 : size;
}

size_t mb_utf8_length(const char *text, size_t length)
{
    uint32_t point;
    return decode(text, length, &point);
}

size_t mb_text_visible_length(const char *text, size_t length)
{
    /* U+200C and U+200D are left out, since Persian words and emoji are spelt with them. */
    static const uint32_t invisible[][2] = {
        {0x00, 0x1f},     /* C0 controls */
        {0x7f, 0xa0},     /* DEL, C1 controls, no-break space */
        {0x2000, 0x200b}, /* spaces of other widths, and of none */
        {0x200e, 0x200f}, /* direction marks */
        {0x2028, 0x202f}, /* line separators, direction overrides, narrow no-break space */
        {0x205f, 0x206f}, /* word joiner, direction isolates */
        {0x3000, 0x3000}, /* ideographic space */
        {0xfeff, 0xfeff}, /* byte-order mark */
    };
    uint32_t point = 0;
    size_t size = decode(text, length, &point);
    for (size_t i = 0; i < sizeof invisible / sizeof *invisible; i++)
        if (point >= invisible[i][0] && point <= invisible[i][1])
            return 0;
    return size;
}

size_t mb_text_put_escaped(FILE *out, const char *text, size_t length)
{
    size_t width = 0;
    for (size_t i = 0; i < length;) {
        size_t size = mb_text_visible_length(text + i, length - i);
        if (size > 0) {
            fwrite(text + i, 1, size, out);
            i += size;
            width += 1;
        } else if (text[i] == '\n' || text[i] == '\t') {
            fputs(text[i++] == '\n' ? "\\n" : "\\t", out);
            width += 2;
        } else {
            fprintf(out, "\\x%02x", (unsigned char)text[i++]);
            width += 4;
        }
    }
    return width;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void mb_text_sort(const char **strings, size_t count)
{
    if (count > 0)
        qsort((void *)strings, count, sizeof *strings, compare_strings);
}
