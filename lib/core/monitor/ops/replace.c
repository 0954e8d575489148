#include "core/monitor/ops/replace.h"

#include "base/bytes.h"
#include "base/text.h"
#include "core/monitor/audit.h"
#include "core/monitor/path/permit.h"

#include <fcntl.h>

enum { TEXT_BYTES_MAX = 1024 * 1024 };

static bool is_real_file(const struct mb_lookup *lookup)
{
    return mb_lookup_exists(lookup) && S_ISREG(lookup->vnode.status.st_mode) &&
           lookup->vnode.private_dir == NULL;
}

bool mb_replace_applies(const struct mb_syscall_req *req, const struct mb_lookup *from,
                        const struct mb_lookup *to)
{
    const char *source = from->vnode.path, *target = to->vnode.path;
    MB_EACH(path, &req->task->domain->grant->replaceable)
        if (mb_equal(*path, target))
            return is_real_file(from) && is_real_file(to) &&
                   mb_path_base(source) - source == mb_path_base(target) - target &&
                   strncmp(source, target, (size_t)(mb_path_base(target) - target)) == 0;
    return false;
}

static bool read_text(const struct mb_lookup *lookup, struct mb_bytes *text)
{
    MB_OWNED_FD fd = mb_fd_reopen(lookup->vnode.fd, O_RDONLY | O_NONBLOCK);
    return fd >= 0 && mb_bytes_read(text, fd, TEXT_BYTES_MAX) == 0 &&
           strlen(mb_bytes_text(text)) == text->size;
}

/* The program may still hold a descriptor or a hard link to its own file, and change it after the
 * check. So the checked text goes into a new file, under a name that the program cannot open. */
static int install(int directory, const char *draft, const struct mb_lookup *to,
                   const struct mb_bytes *text)
{
    MB_OWNED_FD fd =
        mb_checked(openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0));
    MB_TRY(fd);
    int result = mb_fd_write_all(fd, mb_bytes_text(text), text->size);
    if (result == 0)
        result = mb_checked(
            fchmodat(AT_FDCWD, mb_fd_name(fd).path, to->vnode.status.st_mode & ACCESSPERMS, 0));
    if (result == 0)
        result =
            mb_checked(renameat2(directory, draft, directory, mb_path_base(to->vnode.path), 0));
    if (result < 0)
        (void)unlinkat(directory, draft, 0);
    return result;
}

int mb_replace(const struct mb_syscall_req *req, const struct mb_lookup *from,
               const struct mb_lookup *to)
{
    const struct mb_domain *domain = req->task->domain;
    MB_SCOPED_BYTES(before);
    MB_SCOPED_BYTES(after);
    MB_TRY(mb_permit(req, from, MB_READ));
    if (!read_text(to, &before) || !read_text(from, &after) ||
        !domain->grant->accepts_replacement(mb_bytes_text(&before), mb_bytes_text(&after)))
        return mb_audit_file(req, to, MB_WRITE, true, -EACCES);
    MB_OWNED_FD directory = mb_vnode_directory(domain->vfs, &to->vnode, false);
    MB_TRY(directory);
    char draft[NAME_MAX + 1];
    snprintf(draft, sizeof draft, "%s" MB_DRAFT_ENDING, mb_path_base(to->vnode.path));
    (void)unlinkat(directory, draft, 0);
    MB_TRY(install(directory, draft, to, &after));
    (void)unlinkat(directory, mb_path_base(from->vnode.path), 0);
    return mb_permit_note_change(req, from, mb_permit_note_change(req, to, 0));
}
