#include "names.h"

#include "base/path.h"
#include "base/text.h"
#include "service/job/home.h"

#include <errno.h>
#include <stdlib.h>
#include <uniconv.h>
#include <uninorm.h>
#include <unistr.h>

/* A zip's names are in code page 437 unless a flag says UTF-8, but macOS and Info-ZIP write UTF-8
 * without the flag. macOS also decomposes accents. Other bytes in a tar stay as they are. */
static char *decode(struct mb_arena *arena, const char *stored, bool in_zip)
{
    const uint8_t *bytes = (const uint8_t *)stored;
    size_t size = strlen(stored) + 1;
    bool is_utf8 = u8_check(bytes, size) == NULL;
    if (!is_utf8 && !in_zip)
        return mb_arena_copy(arena, stored);
    uint8_t *decoded = is_utf8 ? u8_normalize(UNINORM_NFC, bytes, size, NULL, &size)
                               : u8_strconv_from_encoding(stored, "CP437", iconveh_error);
    char *name = decoded != NULL ? mb_arena_copy(arena, (const char *)decoded) : NULL;
    free(decoded);
    return name;
}

static bool is_desktop_file(struct mb_part part)
{
    return mb_part_is(part, "__MACOSX") || mb_part_is(part, ".DS_Store") ||
           mb_part_is(part, "Thumbs.db") || mb_part_is(part, "desktop.ini") ||
           mb_starts_with(part.name, "._");
}

int clean_name(struct mb_arena *arena, const char *stored, bool in_zip, const char **name,
               struct mb_err *err)
{
    if (stored == NULL)
        return mb_fail(err, MB_NOWHERE, "a name in it is not in the encoding that it claims");
    char *decoded = decode(arena, stored, in_zip);
    if (decoded == NULL)
        return mb_fail_errno(err, MB_NOWHERE, ENOTSUP, "cannot convert the name %.200s", stored);
    /* As Windows PowerShell writes them. */
    for (char *c = decoded; in_zip && (c = strchr(c, '\\')) != NULL;)
        *c = '/';
    char *clean = mb_arena_alloc(arena, strlen(decoded) + 1, 1), *end = clean;
    const char *rest = decoded;
    int depth = 0;
    *name = "";
    for (struct mb_part part; mb_path_next(&rest, &part);) {
        if (mb_part_is(part, ".."))
            return mb_fail(err, MB_NOWHERE, "%.200s leads out of the archive", decoded);
        if (is_desktop_file(part))
            return 0;
        if (mb_part_is(part, "."))
            continue;
        if (depth++ > MB_HOME_DEPTH_MAX)
            return mb_fail(err, MB_NOWHERE, "%.200s lies more than %d directories deep", decoded,
                           MB_HOME_DEPTH_MAX);
        end = mempcpy(end, part.name, part.length + (part.name[part.length] == '/'));
    }
    *name = clean;
    return 0;
}
