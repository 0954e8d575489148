#include "core/config/parse/claim.h"

#include "base/text.h"

#include <strings.h>

/* Lists of what may stand around the parts of a claim. Each has single bytes, then longer marks. */
struct marks {
    const char *bytes;
    const char *longer[8];
};

/* A no-break space in UTF-8 and in Latin-1, a narrow one, a zero-width one, a byte-order mark. */
#define SPACES "\xc2\xa0", "\xa0", "\xe2\x80\xaf", "\xe2\x80\x8b", "\xef\xbb\xbf"
static const struct marks emphasis = {" \t\f\v*_`", {SPACES}};
static const struct marks opening = {" \t\f\v*_`#-+>/;%|:(\"0123456789.)",
                                     {SPACES, "<!--", "\xe2\x80\xa2"}};
static const struct marks closing = {" \t\f\v*_`/|.;,)\"\x1a", {SPACES, "-->"}};
static const struct marks hyphens = {" -_", {"\xe2\x80\x90", "\xe2\x80\x91", "\xe2\x80\x93"}};

/* A line that claims something. */
struct line {
    struct mb_loc at; /* of the type */
    const char *name; /* NULL if it names no program */
    bool lacks_colon;
};

static const char *skip(const char *cursor, const struct marks *marks)
{
    for (const char *before = NULL; cursor != before;) {
        before = cursor;
        cursor += strspn(cursor, marks->bytes);
        for (const char *const *mark = marks->longer; *mark != NULL; mark++)
            cursor += mb_starts_with(cursor, *mark) ? strlen(*mark) : 0;
    }
    return cursor;
}

static bool is_call(const char *cursor)
{
    size_t length = mb_source_name_length(cursor);
    return length > 0 && cursor[length] == '(';
}

/* What follows "MAP-Type:", or NULL if the line is about something else. */
static const char *after_key(const char *text, bool *lacks_colon)
{
    const char *map = skip(text, &opening);
    if (strncasecmp(map, "map", 3) != 0)
        return NULL;
    const char *type = skip(map + 3, &hyphens);
    if (strncasecmp(type, "type", 4) != 0)
        return NULL;
    const char *colon = skip(type + 4, &emphasis);
    *lacks_colon = *colon != ':';
    const char *rest = skip(colon + (*colon == ':' || *colon == '='), &emphasis);
    if (*lacks_colon)
        return is_call(rest) ? rest : NULL;
    /* "Map type: satellite" is prose. */
    return map[3] == '-' || strchr(rest, '(') != NULL ? rest : NULL;
}

static bool read_line(struct mb_arena *arena, struct mb_loc at, enum mb_claim_form form,
                      struct line *line)
{
    *line = (struct line){0};
    const char *rest = after_key(at.text, &line->lacks_colon);
    if (rest == NULL) {
        rest = skip(at.text, &emphasis);
        line->lacks_colon = false;
        if (form != MB_CLAIM_ALONE || *rest == '\0' || *rest == '#')
            return false;
    }
    size_t length = strcspn(rest, ":(#");
    if (rest[length] == ':') {
        line->name = mb_arena_copy_bytes(arena, rest, length);
        rest = skip(rest + length + 1, &emphasis);
    }
    line->at = mb_loc_of(at, rest);
    return true;
}

/* Higher for a line that is more plainly meant for the program; 0 if it is meant for another. */
static int rank_of(const struct line *line, const struct mb_claim *claim)
{
    if (line->name == NULL)
        return 1;
    for (size_t i = 0; i < MB_COUNT(claim->names); i++) {
        const char *name = claim->names[i] + strspn(claim->names[i], "_");
        size_t length = strlen(name);
        if (strncasecmp(line->name, name, length) == 0 &&
            *skip(line->name + length, &emphasis) == '\0')
            return 1 + (int)(MB_COUNT(claim->names) - i);
    }
    return 0;
}

/* `*in_block` says that a comment in the manner of C is open. */
static bool is_comment(const char *text, bool *in_block)
{
    static const char *const leaders[] = {"#", "//", "--", ";", "%", "<?php"};
    text = mb_source_skip_blanks(text);
    if (*in_block || mb_starts_with(text, "/*")) {
        *in_block = strstr(text, "*/") == NULL;
        return true;
    }
    for (size_t i = 0; i < MB_COUNT(leaders); i++)
        if (mb_starts_with(text, leaders[i]))
            return true;
    return *text == '\0';
}

static int read_type(struct mb_arena *arena, const struct line *line, struct mb_type *type,
                     struct mb_err *err)
{
    const char *start = line->at.text + line->at.column - 1, *end;
    if (line->lacks_colon)
        return mb_fail(err, line->at, "expected ':' after MAP-Type");
    if (*start == '\0')
        return mb_fail(err, line->at, "the type must be on the same line as 'MAP-Type:'");
    if (mb_type_skip(start) - start > MB_CLAIM_BYTES_MAX)
        return mb_fail(err, line->at, "a provider's claim may have at most %d bytes",
                       MB_CLAIM_BYTES_MAX);
    MB_TRY(mb_type_parse(arena, line->at, MB_AS_LABEL, type, &end, err));
    for (const char *c = start; c < end; c++)
        if (((unsigned char)*c < ' ' && *c != '\t') || *c == '\x7f')
            return mb_fail(err, mb_loc_of(line->at, c), "the claim holds a control character");
    end = skip(end, &closing);
    if (*end != '\0' && *end != '#')
        return mb_fail(err, mb_loc_of(line->at, end), "unexpected text after the MAP-type");
    return 0;
}

static int search(struct mb_arena *arena, struct mb_source source, enum mb_claim_form form,
                  struct mb_claim *claim, struct mb_err *err)
{
    struct line line, best = {0}, rival = {0}, stray = {0};
    int best_rank = 0;
    bool in_block = false, in_code = false;
    while (mb_source_next(&source)) {
        in_code = form == MB_CLAIM_IN_SCRIPT && (in_code || !is_comment(source.at.text, &in_block));
        if (!read_line(arena, source.at, form, &line))
            continue;
        int rank = in_code ? 0 : rank_of(&line, claim);
        if (rank == 0 && stray.at.text == NULL) {
            stray = line;
            stray.name = in_code ? NULL : line.name;
        } else if (rank > best_rank) {
            best = line;
            best_rank = rank;
            rival = (struct line){0};
        } else if (rank > 0 && rank == best_rank && rival.at.text == NULL) {
            const char *one = best.at.text + best.at.column - 1;
            const char *other = line.at.text + line.at.column - 1;
            size_t length = (size_t)(mb_type_skip(other) - other);
            if (strncmp(one, other, length) != 0 || one[length] == '(')
                rival = line;
        }
    }
    if (best_rank == 0 && stray.at.text != NULL)
        claim->remark = mb_arena_format(
            arena, "the claim at %s:%d is %s%.80s", stray.at.file, stray.at.line,
            stray.name ? "for " : "below the opening comments", stray.name ? stray.name : "");
    if (best_rank == 0)
        return 0;
    MB_TRY(read_type(arena, &best, &claim->type, err));
    if (rival.at.text == NULL)
        return 1;
    mb_fail(err, rival.at, "line %d makes a different claim for the same program", best.at.line);
    return mb_hint(err, "keep one, or name each program: MAP-Type: NAME: TYPE");
}

int mb_claim_parse(struct mb_arena *arena, struct mb_text text, enum mb_claim_form form,
                   struct mb_claim *claim, struct mb_err *err)
{
    /* An archive may follow a script's text. */
    if (form == MB_CLAIM_IN_SCRIPT)
        text.length = strnlen(text.bytes, text.length);
    else if (text.length <= MB_FILE_BYTES_MAX)
        text = mb_source_to_utf8(arena, text);

    struct mb_source source;
    int result = mb_source_open(arena, text, &source, err);
    if (result < 0 && form == MB_CLAIM_IN_PROSE) {
        claim->remark = mb_arena_format(arena, "%s was not read: %s", text.file, err->what);
        return 0;
    }
    if (result == 0)
        result = search(arena, source, form, claim, err);
    if (result == 0 && form == MB_CLAIM_ALONE && claim->remark == NULL)
        claim->remark = mb_arena_format(arena, "%s holds no claim", text.file);
    if (result < 0)
        err->status = MB_EXIT_REFUSED;
    return result;
}
