#include "service/grade/unicode.h"

#include "base/bytes.h"

#include <ctype.h>
#include <stdlib.h>
#include <uniname.h>
#include <uninorm.h>
#include <unistr.h>

struct mb_span mb_grade_composed(struct mb_arena *arena, struct mb_span text)
{
    MB_SCOPED_BYTES(composed);
    for (size_t done = 0; done < text.size;) {
        const uint8_t *rest = (const uint8_t *)text.data + done;
        const uint8_t *invalid = u8_check(rest, text.size - done);
        size_t valid = invalid != NULL ? (size_t)(invalid - rest) : text.size - done, size = 0;
        if (valid == 0) {
            mb_bytes_add(&composed, rest, 1);
            done++;
            continue;
        }
        uint8_t *piece = u8_normalize(UNINORM_NFC, rest, valid, NULL, &size);
        if (piece == NULL)
            abort();
        mb_bytes_add(&composed, piece, size);
        free(piece);
        done += valid;
    }
    return (struct mb_span){mb_arena_copy_bytes(arena, mb_bytes_text(&composed), composed.size),
                            composed.size};
}

static bool is_plain(struct mb_span text, size_t place)
{
    return place < text.size && text.data[place] > ' ' && text.data[place] <= '~';
}

static const char *name_at(struct mb_arena *arena, struct mb_span text, size_t place)
{
    static const char *const blanks[] = {
        ['\t'] = "a tab", ['\n'] = "a newline", ['\r'] = "a carriage return", [' '] = "a space"};
    char name[UNINAME_MAX];
    ucs4_t character;
    if (place >= text.size)
        return "nothing more";
    if (is_plain(text, place))
        return mb_arena_format(arena, "\"%c\"", text.data[place]);
    if (u8_mbtoucr(&character, (const uint8_t *)text.data + place, text.size - place) < 0)
        return mb_arena_format(arena, "the byte 0x%02x, which is not UTF-8",
                               (uint8_t)text.data[place]);
    if (character < MB_COUNT(blanks) && blanks[character] != NULL)
        return blanks[character];
    return mb_arena_format(arena, "U+%04X (%s)", character,
                           unicode_character_name(character, name) != NULL ? name : "no name");
}

/* Reports escape a control character, so it shows. */
static bool is_subtle(struct mb_span text, size_t place)
{
    if (place >= text.size)
        return false;
    uint8_t byte = (uint8_t)text.data[place];
    return byte >= 0x80 || isspace(byte);
}

const char *mb_grade_subtle_difference(struct mb_arena *arena, struct mb_span expected,
                                       struct mb_span actual, size_t place)
{
    if (!is_subtle(expected, place) && !is_subtle(actual, place))
        return NULL;
    return mb_arena_format(arena, "expected %s, and got %s", name_at(arena, expected, place),
                           name_at(arena, actual, place));
}
