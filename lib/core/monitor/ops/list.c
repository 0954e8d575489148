/* getdents64(2) on a directory in which the box hides or adds names.
 *
 * Such a listing is ordered by a hash of each name, and the descriptor's offset is the next hash to
 * give out. A reader thus keeps its place while names come and go. A listing that fits in one
 * buffer has no place to keep, and goes out in the kernel's own order, as it would unconfined. */
#include "core/monitor/ops/operations.h"
#include "core/monitor/path/args.h"
#include "core/monitor/path/permit.h"
#include "core/monitor/trace/notify.h"

#include "base/text.h"

#include <fcntl.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/syscall.h>

enum { BUFFER_MAX = 65536, FIRST_KEY = 2, KEY_END = 0x7fff0000 };

struct entry {
    const char *name;
    ino_t inode;
    off_t key;
    unsigned char type;
    unsigned rank; /* its place in the kernel's listing, from 1; 0 if it is not there */
};

struct listing {
    struct mb_arena arena;
    MB_LIST(struct entry) entries;
    const struct mb_syscall_req *req; /* these three while it is being made */
    const struct mb_vnode *directory;
    bool readable;   /* by a rule: any box can list a temporary directory, but not its real files */
    uint64_t domain; /* with `status`, the cache's key */
    struct stat status;
};

/* Is the kernel's own listing the right one? */
static bool needs_no_filtering(const struct mb_lookup *lookup)
{
    const struct mb_vnode *vnode = &lookup->vnode;
    const struct mb_node *node = vnode->verdict.node;
    if (!S_ISDIR(vnode->status.st_mode))
        return true;
    if (lookup->nameless)
        return vnode->status.st_nlink == 0 || lookup->inherited & MB_READ;
    if (mb_proc_pid_of(vnode->path) >= 0 && mb_ends_with(vnode->path, "/fd"))
        return false;
    if (vnode->private_dir != NULL && vnode->private_dir != node)
        return vnode->verdict.denied_below == 0;
    if (node != NULL && node->marks & (MB_PRIVATE_DIR | MB_PROCESSES))
        return false;
    return vnode->verdict.rights & MB_READ && !vnode->verdict.special_below &&
           !(vnode->verdict.denied_below & vnode->verdict.rights);
}

static off_t key_of(const char *name)
{
    if (mb_equal(name, ".") || mb_equal(name, ".."))
        return (off_t)strlen(name) - 1;
    return FIRST_KEY + mb_text_hash(0, name, strlen(name)) % (KEY_END - FIRST_KEY);
}

static int add_name(void *context, const char *name)
{
    struct listing *listing = context;
    MB_SCOPED_VNODE(vnode);
    snprintf(vnode.path, sizeof vnode.path, "%s", listing->directory->path);
    if (!mb_path_push(vnode.path, (struct mb_part){name, strlen(name)}) ||
        mb_identify_hidden_in_proc(listing->req, vnode.path) ||
        mb_vfs_lookup_redirected(listing->req->task->domain->vfs, &vnode, MB_READ) < 0)
        return 0;
    /* Without read access to the directory, a name that may only be stat'ed is not listed. */
    if (!listing->readable && vnode.verdict.rights == MB_STAT && !vnode.verdict.traversable)
        return 0;
    MB_PUSH(&listing->arena, &listing->entries,
            (struct entry){mb_arena_copy(&listing->arena, name), vnode.status.st_ino, key_of(name),
                           IFTODT(vnode.status.st_mode)});
    return 0;
}

static int by_key(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : strcmp(a->name, b->name);
}

/* The last listing is kept, since a reader comes back for each bufferful. */
static const struct listing *listing_for(const struct mb_syscall_req *req,
                                         const struct mb_vnode *directory, off_t offset)
{
    static struct listing cached;
    if (offset > 0 && cached.domain == req->task->domain->serial &&
        mb_same_file(&cached.status, &directory->status))
        return &cached;
    mb_arena_free(&cached.arena);
    const struct mb_vfs *vfs = req->task->domain->vfs;
    cached =
        (struct listing){.req = req,
                         .directory = directory,
                         .readable = mb_vfs_decide(vfs, NULL, directory->path).rights & MB_READ,
                         .domain = req->task->domain->serial,
                         .status = directory->status};
    MB_PUSH(&cached.arena, &cached.entries,
            (struct entry){".", directory->status.st_ino, 0, DT_DIR});
    MB_PUSH(&cached.arena, &cached.entries,
            (struct entry){"..", directory->status.st_ino, 1, DT_DIR});
    (void)mb_vnode_names(vfs, directory, add_name, &cached);
    qsort(cached.entries.items, cached.entries.count, sizeof(struct entry), by_key);
    return &cached;
}

static size_t record_size(const struct entry *entry)
{
    size_t head = offsetof(struct dirent64, d_name);
    return (head + strlen(entry->name) + sizeof(ino_t)) & ~(sizeof(ino_t) - 1);
}

static void put_record(char *place, const struct entry *entry, off_t next)
{
    const size_t head = offsetof(struct dirent64, d_name);
    struct dirent64 record = {entry->inode, next, (unsigned short)record_size(entry), entry->type};
    memcpy(place, &record, head);
    memcpy(place + head, entry->name, strlen(entry->name) + 1);
}

/* The offset cannot point between two names with the same hash, so those go out together or not at
 * all. Returns the size, or -EINVAL. */
static int fill_buffer(const struct listing *listing, off_t *offset, char *buffer, size_t room)
{
    size_t used = 0, whole = 0;
    const struct entry *end = listing->entries.items + listing->entries.count;
    MB_EACH(entry, &listing->entries) {
        const struct entry *next = entry + 1;
        if (entry->key < *offset || (next < end && by_key(entry, next) == 0))
            continue;
        size_t size = record_size(entry);
        if (used + size > room)
            return whole > 0 ? (int)whole : -EINVAL;
        put_record(buffer + used, entry, entry->key + 1);
        used += size;
        if (next == end || next->key != entry->key) {
            whole = used;
            *offset = entry->key + 1;
        }
    }
    return (int)whole;
}

static int by_rank(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return a->rank != b->rank ? (a->rank > b->rank) - (a->rank < b->rank) : by_key(a, b);
}

/* `entries` are in the order of their keys. */
static void rank_entries(const struct mb_vnode *directory, struct entry *entries, size_t count)
{
    DIR *real = opendir(mb_fd_name(directory->fd).path);
    if (real == NULL)
        return;
    unsigned rank = 0;
    for (const struct dirent *name; (name = readdir(real)) != NULL;) {
        const struct entry wanted = {name->d_name, .key = key_of(name->d_name)};
        struct entry *entry = bsearch(&wanted, entries, count, sizeof wanted, by_key);
        if (entry != NULL)
            entry->rank = ++rank;
    }
    closedir(real);
}

/* Gives all of a listing in the kernel's order. For seekdir(3), an offset above KEY_END counts the
 * names to pass over. Returns the size, or -EINVAL if that does not fit. */
static int fill_whole(const struct listing *listing, const struct mb_vnode *directory, off_t offset,
                      char *buffer, size_t room)
{
    MB_SCOPED_ARENA(arena);
    MB_LIST(struct entry) once = {0};
    size_t size = 0;
    MB_EACH(entry, &listing->entries) {
        if (entry > listing->entries.items && by_key(entry - 1, entry) == 0)
            continue;
        if ((size += record_size(entry)) > room)
            return -EINVAL;
        MB_PUSH(&arena, &once, *entry);
    }
    if (once.count == 0)
        return 0;
    rank_entries(directory, once.items, once.count);
    qsort(once.items, once.count, sizeof(struct entry), by_rank);
    size = 0;
    for (size_t i = offset > KEY_END ? (size_t)(offset - KEY_END) : 0; i < once.count; i++) {
        put_record(buffer + size, &once.items[i],
                   KEY_END + (i + 1 < once.count ? (off_t)i + 1 : 0));
        size += record_size(&once.items[i]);
    }
    return (int)size;
}

static int read_listing(const struct mb_syscall_req *req, int fd, const struct mb_vnode *directory,
                        char *buffer, size_t room)
{
    off_t offset = lseek(fd, 0, SEEK_CUR);
    if (offset < 0)
        return mb_checked(-1);
    if (offset == KEY_END)
        return 0;
    const struct listing *listing = listing_for(req, directory, offset);
    int size = -EINVAL;
    if (offset > KEY_END || (offset == 0 && listing->readable))
        size = fill_whole(listing, directory, offset, buffer, room);
    if (size >= 0)
        offset = KEY_END;
    else if (offset < KEY_END)
        size = fill_buffer(listing, &offset, buffer, room);
    return lseek(fd, offset, SEEK_SET) < 0 ? mb_checked(-1) : size;
}

/* The older getdents(2), which LeakSanitizer calls, has records of the same size, with the type in
 * their last byte and not before the name. */
static void move_types_last(char *buffer, size_t size)
{
    const size_t type_at = offsetof(struct dirent64, d_type);
    unsigned short length;
    for (char *record = buffer; record < buffer + size; record += length) {
        memcpy(&length, record + offsetof(struct dirent64, d_reclen), sizeof length);
        char type = record[type_at];
        memmove(record + type_at, record + type_at + 1, length - type_at - 1);
        record[length - 1] = type;
    }
}

/* Where pidfd_getfd(2) is refused, an untraced task cannot lend its descriptor. So the directory is
 * opened again, and the new descriptor replaces the task's, which thus shares its offset. */
static int reopen_for_untraced(const struct mb_syscall_req *req, int number)
{
    MB_SCOPED_LOOKUP(lookup);
    MB_TRY(mb_identify_number(req, number, &lookup));
    if (!S_ISDIR(lookup.vnode.status.st_mode))
        return -ENOTDIR;
    if (!mb_may_open_unread(&lookup.vnode.verdict, MB_DIRECTORY))
        MB_TRY(mb_permit(req, &lookup, MB_READ));
    MB_OWNED_FD fd = mb_fd_reopen(lookup.vnode.fd, O_RDONLY | O_DIRECTORY);
    MB_TRY(fd);
    off_t offset = mb_task_fd_info(req->monitor, req->task->tid, number, "pos:", 10);
    if (lseek(fd, offset, SEEK_SET) < 0)
        return -EBADF;
    MB_TRY(mb_notify_replace_fd(req, fd, number));
    return mb_fd_give(&fd);
}

long mb_op_list(struct mb_syscall_req *req)
{
    MB_SCOPED_LOOKUP(lookup);
    /* Another thread could dup2(2) a different directory onto the number after this check. So only
     * a task with a descriptor table of its own may have the kernel make the call. */
    if (!req->task->shares_files) {
        MB_TRY(mb_args_resolve(req, 0, &lookup));
        if (needs_no_filtering(&lookup))
            return MB_LET_PASS;
    }
    MB_OWNED_FD fd = mb_task_get_fd(req, (int)mb_syscall_arg(req, ARG_FD));
    if (fd == -EOPNOTSUPP && req->task->untraced)
        fd = reopen_for_untraced(req, (int)mb_syscall_arg(req, ARG_FD));
    MB_TRY(fd);
    MB_TRY(mb_identify(req, mb_checked(fcntl(fd, F_DUPFD_CLOEXEC, 0)), &lookup));

    /* Without its name there is no telling what a directory hides. */
    if (lookup.nameless && !needs_no_filtering(&lookup))
        return -EACCES;
    unsigned asked = (unsigned)mb_syscall_arg(req, ARG_SIZE);
    size_t room = asked < BUFFER_MAX ? asked : BUFFER_MAX;
    char *buffer = mb_heap_alloc(room + 1, 1);
    int size = needs_no_filtering(&lookup) ? mb_checked(getdents64(fd, buffer, room))
                                           : read_listing(req, fd, &lookup.vnode, buffer, room);
    if (size > 0 && req->regs.nr != SYS_getdents64)
        move_types_last(buffer, (size_t)size);
    if (size > 0 && mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), buffer, (size_t)size) < 0)
        size = -EFAULT;
    free(buffer);
    return size;
}
