/* A world's manifest: its roots, and what each real file was when the world first changed it. The
 * file is named `ledger`. Each record ends in a NUL, and has any path last. */
#include "world/world.h"

#include "base/text.h"
#include "world/inventory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>

static bool read_base(const char *text, struct mb_base *base)
{
    uint64_t unsure;
    uint64_t *const fields[] = {&base->mode,     &base->inode,   &base->size,
                                &base->modified, &base->changed, &unsure};
    for (size_t i = 0; i < MB_COUNT(fields); i++) {
        char *end;
        *fields[i] = strtoull(text, &end, 10);
        if (end == text || *end != ' ')
            return false;
        text = end + 1;
    }
    base->unsure = unsure != 0;
    base->path = text;
    return text[0] == '/';
}

static bool read_record(struct mb_world *world, const char *record)
{
    struct mb_base base;
    if (mb_starts_with(record, "root /"))
        MB_PUSH(world->arena, &world->roots, record + strlen("root "));
    else if (mb_starts_with(record, "home /"))
        world->home = record + strlen("home ");
    else if (mb_starts_with(record, "shown /"))
        MB_PUSH(world->arena, &world->shown, record + strlen("shown "));
    else if (mb_starts_with(record, "since "))
        world->since = strtoll(record + strlen("since "), NULL, 10);
    else if (mb_equal(record, "committing"))
        world->committing = true;
    else if (mb_starts_with(record, "base ") && read_base(record + strlen("base "), &base))
        MB_PUSH(world->arena, &world->bases, base);
    else
        return false;
    return true;
}

int mb_manifest_read(struct mb_world *world, struct mb_err *err)
{
    struct stat status;
    MB_OWNED_FD fd = mb_checked(openat(world->directory, "ledger", O_RDONLY | O_CLOEXEC));
    /* A manifest without `upper` is left over from a commit that was killed as it finished. */
    if (fd == -ENOENT || (fstatat(world->directory, "upper", &status, 0) < 0 && errno == ENOENT))
        return 0;
    if (fd < 0 || fstat(fd, &status) < 0)
        return mb_fail_errno(err, MB_NOWHERE, -fd, "cannot read %s/ledger", world->path);
    char *text = mb_arena_alloc(world->arena, (size_t)status.st_size + 1, 1);
    const char *end = text + status.st_size, *record = text;
    if (read(fd, text, (size_t)status.st_size) == status.st_size)
        while (record < end && read_record(world, record))
            record += strlen(record) + 1;
    if (record + sizeof "end" == end && mb_equal(record, "end"))
        return 0;
    (void)mb_fail(err, MB_NOWHERE, "%s/ledger is damaged", world->path);
    return mb_hint(err, "the world's files are in %s/upper, under their own paths", world->path);
}

int mb_manifest_write(const struct mb_world *world, int directory, struct mb_err *err)
{
    char *text = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&text, &size);
    if (out == NULL)
        return mb_fail_errno(err, MB_NOWHERE, errno, "cannot write the ledger");
    if (world->since != 0)
        fprintf(out, "since %" PRId64 "%c", world->since, 0);
    if (world->committing)
        fprintf(out, "committing%c", 0);
    if (world->home != NULL)
        fprintf(out, "home %s%c", world->home, 0);
    MB_EACH(path, &world->shown)
        fprintf(out, "shown %s%c", *path, 0);
    MB_EACH(root, &world->roots)
        fprintf(out, "root %s%c", *root, 0);
    MB_EACH(base, &world->bases)
        fprintf(out, "base %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %" PRIu64 " %d %s%c",
                base->mode, base->inode, base->size, base->modified, base->changed, base->unsure,
                base->path, 0);
    fprintf(out, "end%c", 0);
    int result =
        fclose(out) == 0 ? mb_world_replace_file(directory, "ledger", text, size) : -ENOMEM;
    free(text);
    if (result == 0 && world->since == 0)
        (void)unlinkat(directory, MB_INVENTORY, 0);
    return result < 0
               ? mb_fail_errno(err, MB_NOWHERE, -result, "cannot write %s/ledger", world->path)
               : 0;
}
