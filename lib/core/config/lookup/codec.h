/* A box as bytes. Each function writes its value to the codec's message or, if the codec is
 * `reading`, fills the zeroed value in from it; so the two directions cannot disagree.
 *
 * The message is a stranger's. A read that fails a check sets `failed`, after which numbers read as
 * their least value and lists as empty, and the caller must discard all that it has read. */
#ifndef MB_CORE_CONFIG_LOOKUP_CODEC_H
#define MB_CORE_CONFIG_LOOKUP_CODEC_H

#include "base/bytes.h"
#include "core/config/lookup/label.h"

struct mb_codec {
    struct mb_bytes *message;
    struct mb_arena *arena; /* for what is read */
    bool reading, failed;
    size_t offset;
    const struct mb_loc *last_place; /* a line with many values sends its text once */
};

void mb_codec_flag(struct mb_codec *codec, bool *flag);
/* The text is never NULL. */
void mb_codec_text(struct mb_codec *codec, const char **text);
void mb_codec_command(struct mb_codec *codec, struct mb_command *command);
void mb_codec_selected_box(struct mb_codec *codec, struct mb_selected_box *selected);

#endif
