/* Any bytes as a mapcap, whose lines are then tried on a program and on some types. */
#include "core/config/parse/mapcap.h"
#include "core/config/parse/match.h"
#include "fuzz.h"

static void try_entry(struct mb_arena *arena, const struct mb_type *entry)
{
    static const char *const types[] = {"reader({/a/*,~/b,%a})", "browser(%h,*.a.org,[1-9])",
                                        "mailer(,,[::1]:25)", "shell(,,reader(/a))"};
    struct mb_facts facts = fixed_facts();
    for (size_t i = 0; i < MB_COUNT(types); i++) {
        struct mb_err err;
        struct mb_type type;
        struct mb_loc at = {"claim", types[i]};
        require(mb_type_parse(arena, at, MB_AS_LABEL, &type, NULL, &err) == 0);
        int matches = mb_type_matches(entry, &type, &facts, &err);
        require(failed(matches, &err) || matches == 0 || strcmp(entry->name, type.name) == 0);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    MB_SCOPED_ARENA(arena);
    struct mb_err err;
    mb_mapcap_lines lines = {0};
    struct mb_text text = {"mapcap", (const char *)data, size};
    failed(mb_mapcap_parse(&arena, text, "/home/u", &lines, &err), &err);

    struct mb_program program = {"gzip", {"/usr/bin/gzip"}, fixed_facts().argv};
    MB_EACH(line, &lines) {
        struct mb_type type;
        require(!mb_mapcap_labels(line, &program) || line->kind == MB_MAPCAP_PROGRAM);
        if (line->kind != MB_MAPCAP_ENTRY && line->kind != MB_MAPCAP_PROGRAM)
            continue;
        if (!failed(mb_mapcap_type(&arena, line, &type, &err), &err) &&
            line->kind == MB_MAPCAP_ENTRY)
            try_entry(&arena, &type);
    }
    return 0;
}
