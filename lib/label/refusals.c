/* Refusals that say what to type next. */
#include "base/text.h"
#include "label/config.h"

/* `text` as one word of a mapcap. */
static const char *as_word(struct mb_arena *arena, const char *text)
{
    size_t length = strlen(text);
    char *word = mb_alloc(arena, length + 1, 4), *out = word;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = (unsigned char)text[i];
        size_t character = mb_utf8_length(text + i, length - i);
        if (character > 1) {
            out = mempcpy(out, text + i, character);
            i += character - 1;
        } else if (byte < ' ' || byte > '~') {
            out += snprintf(out, sizeof "\\x00", "\\x%02x", byte);
        } else {
            if (strchr(" \"'#*,?[\\", byte) != NULL)
                *out++ = '\\';
            *out++ = (char)byte;
        }
    }
    return word;
}

static int advise_line(const struct mb_mapcap *mapcap, const char *purpose, const char *line,
                       struct mb_err *err)
{
    if (mapcap->exists && !mb_starts_with(mapcap->path, "/dev/")) {
        mb_hint(err, "%s, add this line to %s:", purpose, mapcap->path);
    } else if (mapcap->exists) {
        mb_hint(err, "%s, put this line in the mapcap:", purpose);
    } else {
        mb_hint(err, "%s, create ~/.mapcap with these two lines:", purpose);
        mb_hint(err, "    include defaults");
    }
    return mb_hint(err, "    %s", line);
}

int mb_refuse_unlabelled(const struct mb_config *config, const struct mb_mapcap *mapcap,
                         const struct mb_command *command, const char *remark, struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const char *type = command->argv[1] != NULL ? "reader(%a)" : "filter()";
    const char *name = as_word(&arena, mb_label_name(&arena, config->places, command));
    mb_refuse(err, MB_NOWHERE, "%s has no label, so nothing says what it may do%s%s",
              command->argv[0], remark != NULL ? "; " : "", remark != NULL ? remark : "");
    mb_hint(err, "give it a MAP-type from mapbox-classes(7), such as: mapbox run --type '%s' %s%s",
            type, as_word(&arena, command->argv[0]), command->argv[1] != NULL ? " ..." : "");
    return advise_line(mapcap, "to label it for good",
                       mb_format(&arena, "program %s %s", name, type), err);
}

static bool trusts_own(const struct mb_mapcap *mapcap)
{
    MB_EACH(line, &mapcap->lines)
        if ((*line)->kind == MB_MAPCAP_TRUST)
            return true;
    return false;
}

int mb_refuse_unaccepted(const struct mb_config *config, const struct mb_mapcap *mapcap,
                         const struct mb_command *command, const struct mb_label *label,
                         struct mb_err *err)
{
    MB_SCOPED_ARENA(arena);
    const struct mb_type *type = &label->type;
    if (type->shipped != NULL) {
        mb_refuse(err, type->at, "no entry of %s accepts %s",
                  mapcap->exists ? mapcap->path : "the default mapcap", type->text);
        advise_line(mapcap, label->is_claim ? "to accept it from any provider" : "to accept it",
                    mb_format(&arena, "%s %s.box", type->text, type->name), err);
        if (!label->is_claim || !trusts_own(mapcap))
            return -err->cause;
        return mb_hint(err, "or, for this program alone: program %s %s",
                       as_word(&arena, mb_label_name(&arena, config->places, command)), type->text);
    }
    const char *meant = mb_class_guess(type->name);
    if (meant != NULL && !label->is_claim) {
        mb_fail(err, type->at, "unknown class '%s'", type->name);
        return mb_hint(err, "did you mean '%s'?", meant);
    }
    mb_refuse(err, type->at, "unknown class '%.80s': no mapcap entry accepts it", type->name);
    if (meant != NULL)
        return mb_hint(err, "did its provider mean '%s'?", meant);
    mb_hint(err, "mapbox-classes(7) lists the classes");
    return advise_line(
        mapcap, "for a class of your own with its own box",
        mb_format(&arena, "%s%s ~/%s.box", type->text, type->bare ? "()" : "", type->name), err);
}
