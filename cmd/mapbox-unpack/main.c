/* mapbox-unpack BYTES: unpacks the archive on standard input into the current directory.
 *
 * mapbox check runs it as a job, whose box and limits contain any fault of libarchive's. The status
 * is 1 if the archive is to blame, and 125 if the machine is. One line of output says why. */
#include "names.h"

#include "base/text.h"
#include "service/job/home.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>
#include <unistd.h>

enum { BAD_ARCHIVE = 1, BLOCK_BYTES = 65536 };

struct unpacking {
    struct archive *in, *out;
    uint64_t most, room;
    struct mb_err err;
};

static int fail_with(struct unpacking *unpacking, struct archive *archive, const char *name)
{
    const char *why = archive_error_string(archive);
    int cause = archive_errno(archive);
    mb_fail(&unpacking->err, MB_NOWHERE, "%.200s%s%s", name, name[0] != '\0' ? ": " : "",
            why != NULL ? why : "it is damaged");
    return archive == unpacking->out && (cause == ENOSPC || cause == EDQUOT) ? -ENOSPC : -EINVAL;
}

static int take_room(struct unpacking *unpacking, uint64_t bytes, const char *name)
{
    if (bytes > unpacking->room)
        return mb_fail(&unpacking->err, MB_NOWHERE,
                       "with %.200s, the files exceed the disk limit of %" PRIu64 " bytes", name,
                       unpacking->most);
    unpacking->room -= bytes;
    return 0;
}

/* libarchive writes no more than the size in a header, but a zip need not give one. */
static int copy_data(struct unpacking *unpacking, bool counted, const char *name)
{
    static char block[BLOCK_BYTES];
    for (la_ssize_t size; (size = archive_read_data(unpacking->in, block, sizeof block)) != 0;) {
        if (size < 0)
            return fail_with(unpacking, unpacking->in, name);
        MB_TRY(take_room(unpacking, counted ? 0 : (uint64_t)size, name));
        if (archive_write_data(unpacking->out, block, (size_t)size) != size)
            return fail_with(unpacking, unpacking->out, name);
    }
    return 0;
}

static int unpack_entry(struct unpacking *unpacking, struct archive_entry *entry)
{
    MB_SCOPED_ARENA(arena);
    bool in_zip = (archive_format(unpacking->in) & ARCHIVE_FORMAT_BASE_MASK) == ARCHIVE_FORMAT_ZIP;
    const char *name, *original = archive_entry_hardlink(entry);
    MB_TRY(clean_name(&arena, archive_entry_pathname(entry), in_zip, &name, &unpacking->err));
    if (original != NULL)
        MB_TRY(clean_name(&arena, original, in_zip, &original, &unpacking->err));
    mode_t type = mb_ends_with(name, "/") ? AE_IFDIR : archive_entry_filetype(entry);
    if (name[0] == '\0' ||
        (original == NULL && type != AE_IFREG && type != AE_IFDIR && type != AE_IFLNK))
        return 0;
    if (archive_entry_is_encrypted(entry))
        return mb_fail(&unpacking->err, MB_NOWHERE, "%.200s needs a password", name);
    MB_TRY(take_room(unpacking, MB_HOME_NAME_BYTES, name));
    bool counted = archive_entry_size_is_set(entry);
    MB_TRY(take_room(unpacking, counted ? (uint64_t)archive_entry_size(entry) : 0, name));
    archive_entry_copy_pathname(entry, name);
    if (original != NULL)
        archive_entry_copy_hardlink(entry, original);
    archive_entry_set_mode(
        entry, type | (type == AE_IFDIR ? 0755 : 0644 | (archive_entry_perm(entry) & 0111)));
    if (archive_write_header(unpacking->out, entry) < ARCHIVE_WARN)
        return fail_with(unpacking, unpacking->out, name);
    if (type == AE_IFREG)
        MB_TRY(copy_data(unpacking, counted, name));
    return archive_write_finish_entry(unpacking->out) < ARCHIVE_WARN
               ? fail_with(unpacking, unpacking->out, name)
               : 0;
}

static int unpack(struct unpacking *unpacking)
{
    static int (*const supported[])(struct archive *) = {
        archive_read_support_format_tar,   archive_read_support_format_zip,
        archive_read_support_format_7zip,  archive_read_support_filter_gzip,
        archive_read_support_filter_bzip2, archive_read_support_filter_xz,
        archive_read_support_filter_zstd};
    struct archive_entry *entry;
    for (size_t i = 0; i < MB_COUNT(supported); i++)
        (void)supported[i](unpacking->in);
    (void)archive_write_disk_set_options(unpacking->out, ARCHIVE_EXTRACT_TIME |
                                                             ARCHIVE_EXTRACT_SECURE_SYMLINKS |
                                                             ARCHIVE_EXTRACT_SECURE_NODOTDOT);
    if (archive_read_open_fd(unpacking->in, STDIN_FILENO, BLOCK_BYTES) != ARCHIVE_OK)
        return fail_with(unpacking, unpacking->in, "");
    for (int status; (status = archive_read_next_header(unpacking->in, &entry)) != ARCHIVE_EOF;) {
        if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
            return fail_with(unpacking, unpacking->in, "");
        MB_TRY(unpack_entry(unpacking, entry));
    }
    return 0;
}

int main(int argc, char **argv)
{
    /* libarchive gives names in the locale's encoding. */
    if (argc != 2 || setlocale(LC_CTYPE, "C.UTF-8") == NULL) {
        puts(argc != 2 ? "usage: mapbox-unpack BYTES <ARCHIVE" : "the locale C.UTF-8 is missing");
        return MB_EXIT_ERROR;
    }
    uint64_t most = strtoull(argv[1], NULL, 10);
    struct unpacking unpacking = {archive_read_new(), archive_write_disk_new(), most, most};
    int result = unpack(&unpacking);
    archive_read_free(unpacking.in);
    archive_write_free(unpacking.out);
    if (result == 0)
        return 0;
    printf("%s", unpacking.err.what);
    return result == -EINVAL ? BAD_ARCHIVE : MB_EXIT_ERROR;
}
