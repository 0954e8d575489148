#include "core/config/parse/feature.h"

#include "core/config/parse/internal.h"
#include "core/config/parse/word.h"

const char *const mb_feature_names[MB_FEATURE_COUNT + 1] = {[MB_FEATURE_CONTEXT] = "context",
                                                            [MB_FEATURE_DEBUG] = "debug",
                                                            [MB_FEATURE_IPC] = "ipc",
                                                            [MB_FEATURE_LOOPBACK] = "loopback",
                                                            [MB_FEATURE_PTY] = "pty"};

unsigned mb_features_granted(const struct mb_feature_lines *lines, unsigned by_default)
{
    unsigned granted = 0;
    for (enum mb_feature feature = 0; feature < MB_FEATURE_COUNT; feature++)
        if (lines->deny[feature] == NULL &&
            (lines->allow[feature] != NULL || by_default & mb_feature_bit(feature)))
            granted |= mb_feature_bit(feature);
    return granted;
}

int mb_read_feature(struct mb_reader *reader)
{
    int allow = mb_reader_next_verdict(reader);
    MB_TRY(allow);
    const struct mb_loc **lines = allow ? reader->box->features.allow : reader->box->features.deny;
    struct mb_item word;
    MB_TRY(mb_reader_next_joined(reader, "a feature", &word));
    mb_items names = mb_word_split_commas(reader->arena, word);
    MB_EACH(name, &names) {
        int feature = mb_source_keyword(mb_reader_plain(reader, *name), mb_feature_names, "feature",
                                        *name->at, reader->err);
        MB_TRY(feature);
        if (allow || lines[feature] == NULL)
            lines[feature] = name->at;
    }
    return names.count > 0 ? 0 : mb_reader_missing(reader, "a feature");
}
