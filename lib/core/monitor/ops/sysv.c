/* System V shared memory, semaphores and message queues. The monitor makes each object with
 * IPC_PRIVATE and keeps the keys itself, so a key never finds an outsider's object. Other calls
 * pass only with an id that the same box made. Ids are in registers, where no thread can change
 * them. */
#include "core/monitor/sysv.h"

#include "core/monitor/audit.h"
#include "core/monitor/ops/operations.h"

#include <string.h>
#include <sys/msg.h>
#include <sys/sem.h>
#include <sys/shm.h>
#include <sys/syscall.h>

/* What the kernel keeps for a semaphore, for a message's header, and for the text of a queue that
 * is full at the default size. */
enum { SEMAPHORE_BYTES = 64, MESSAGE_BYTES = 64, QUEUE_BYTES = 16384 };

union status {
    struct ipc_perm permissions; /* the first member of the next three */
    struct shmid_ds segment;
    struct semid_ds semaphores;
    struct msqid_ds queue;
    struct shm_info segment_totals;
    struct seminfo semaphore_totals;
    struct msginfo queue_totals;
};

/* ipcs(1) asks for the totals, and then for each object by its index. */
static const struct {
    size_t status_size, totals_size;
    int totals, by_index, any_by_index;
} kinds[] = {
    [MB_SYSV_SHM] = {sizeof(struct shmid_ds), sizeof(struct shm_info), SHM_INFO, SHM_STAT,
                     SHM_STAT_ANY},
    [MB_SYSV_SEM] = {sizeof(struct semid_ds), sizeof(struct seminfo), SEM_INFO, SEM_STAT,
                     SEM_STAT_ANY},
    [MB_SYSV_MSG] = {sizeof(struct msqid_ds), sizeof(struct msginfo), MSG_INFO, MSG_STAT,
                     MSG_STAT_ANY},
};

#define EACH_OBJECT(name, sysv)                                \
    for (struct mb_sysv_object * (name) = &(sysv)->objects[0]; \
         (name) < (sysv)->objects + MB_SYSV_MAX; (name)++)

static enum mb_sysv_kind kind_of(const struct mb_syscall_req *req)
{
    switch (req->regs.nr) {
    case SYS_shmget:
    case SYS_shmat:
    case SYS_shmctl:
        return MB_SYSV_SHM;
    case SYS_semget:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_semctl:
        return MB_SYSV_SEM;
    default:
        return MB_SYSV_MSG;
    }
}

static int control(enum mb_sysv_kind kind, int id, int command, union status *status)
{
    if (kind == MB_SYSV_SEM)
        return mb_checked(syscall(SYS_semctl, id, 0, command, status));
    return mb_checked(syscall(kind == MB_SYSV_SHM ? SYS_shmctl : SYS_msgctl, id, command, status));
}

void mb_sysv_remove_all(struct mb_sysv *sysv)
{
    if (sysv == NULL || sysv->in_namespace)
        return;
    EACH_OBJECT(object, sysv)
    {
        if (object->kind != MB_SYSV_NONE && !object->removed)
            (void)control(object->kind, object->id, IPC_RMID, NULL);
        object->kind = MB_SYSV_NONE;
    }
}

/* A removed segment ends unseen, with its last mapping, and its id may then go to an outsider. */
static bool is_gone(const struct mb_sysv_object *object, union status *status)
{
    int result = control(object->kind, object->id, IPC_STAT, status);
    if (result < 0)
        return result == -EINVAL || result == -EIDRM;
    return object->removed && (object->kind != MB_SYSV_SHM || status->segment.shm_cpid != getpid());
}

/* The sampling thread's copy of the objects. */
static struct mb_sysv gauged;
static pthread_mutex_t gauged_lock = PTHREAD_MUTEX_INITIALIZER;

/* A removed segment counts too: after MADV_DONTNEED its pages are in no process's resident set. */
static uint64_t gauge_bytes(void)
{
    uint64_t bytes = 0;
    pthread_mutex_lock(&gauged_lock);
    EACH_OBJECT(object, &gauged)
    {
        /* A queue whose mode hides its status counts as full. */
        union status status = {.queue.msg_qnum = QUEUE_BYTES};
        if (object->kind == MB_SYSV_NONE || is_gone(object, &status))
            continue;
        bytes += object->kind == MB_SYSV_SHM ? object->size
                 : object->kind == MB_SYSV_SEM
                     ? object->size * SEMAPHORE_BYTES
                     : QUEUE_BYTES + status.queue.msg_qnum * MESSAGE_BYTES;
    }
    pthread_mutex_unlock(&gauged_lock);
    return bytes;
}

/* Frees the slots of objects that are gone, and tells the sampler of the others. */
static void take_stock(const struct mb_monitor_settings *settings)
{
    EACH_OBJECT(object, settings->sysv)
    {
        if (object->kind != MB_SYSV_NONE && is_gone(object, &(union status){0}))
            object->kind = MB_SYSV_NONE;
    }
    pthread_mutex_lock(&gauged_lock);
    gauged = *settings->sysv;
    pthread_mutex_unlock(&gauged_lock);
    mb_sampler_count_ipc(settings->sampler, gauge_bytes);
}

int mb_ipc_permit(const struct mb_syscall_req *req)
{
    if (req->task->domain->grant->features & mb_feature_bit(MB_FEATURE_IPC))
        return 0;
    return mb_audit_name(req, MB_ACT_CALL, req->row->name, NULL, -ENOSYS);
}

static bool is_own(const struct mb_syscall_req *req, const struct mb_sysv_object *object)
{
    return object->kind == kind_of(req) && object->owner == req->task->domain->serial;
}

static struct mb_sysv_object *find_by_id(const struct mb_syscall_req *req)
{
    EACH_OBJECT(object, req->monitor->settings->sysv)
    if (is_own(req, object) && object->id == (int)mb_syscall_arg(req, ARG_IPC_ID) &&
        !(object->removed && is_gone(object, &(union status){0})))
        return object;
    return NULL;
}

static int get_existing(const struct mb_sysv_object *object, uint64_t size, int flags)
{
    if (flags & IPC_CREAT && flags & IPC_EXCL)
        return -EEXIST;
    if (size > object->size)
        return -EINVAL;
    mode_t wanted = (mode_t)(flags | flags << 3 | flags << 6) & S_IRWXU;
    return wanted & ~object->mode ? -EACCES : object->id;
}

/* Returns the new object's id, or -errno. */
static int create(enum mb_sysv_kind kind, uint64_t size, int flags)
{
    /* The sampler adds sizes up, and the sum must not wrap. */
    const uint64_t size_max = UINT64_MAX / 2 / MB_SYSV_MAX;
    int mode = flags & S_IRWXU;
    if (kind == MB_SYSV_MSG)
        return mb_checked(msgget(IPC_PRIVATE, mode));
    if (kind == MB_SYSV_SEM)
        return mb_checked(semget(IPC_PRIVATE, (int)size, mode));
    if (size > size_max)
        return -EINVAL;
    return mb_checked(shmget(IPC_PRIVATE, size, mode | (flags & (SHM_NORESERVE | SHM_HUGETLB))));
}

long mb_op_sysv_get(struct mb_syscall_req *req)
{
    MB_TRY(mb_ipc_permit(req));
    const struct mb_monitor_settings *settings = req->monitor->settings;
    enum mb_sysv_kind kind = kind_of(req);
    key_t key = (key_t)mb_syscall_arg(req, ARG_IPC_KEY);
    int flags = mb_syscall_flags(req);
    uint64_t size = mb_syscall_arg(req, ARG_SIZE);
    size = kind == MB_SYSV_SEM ? (unsigned)size : size;

    take_stock(settings);
    struct mb_sysv_object *slot = NULL;
    EACH_OBJECT(object, settings->sysv)
    {
        if (key != IPC_PRIVATE && is_own(req, object) && object->key == key)
            return get_existing(object, size, flags);
        if (slot == NULL && object->kind == MB_SYSV_NONE)
            slot = object;
    }
    if (key != IPC_PRIVATE && !(flags & IPC_CREAT))
        return -ENOENT;
    if (slot == NULL)
        return -ENOSPC;
    int id = create(kind, size, flags);
    MB_TRY(id);
    *slot = (struct mb_sysv_object){kind,
                                    id,
                                    key,
                                    (mode_t)flags & ACCESSPERMS,
                                    req->task->process,
                                    .size = size,
                                    .owner = req->task->domain->serial};
    take_stock(settings);
    return id;
}

long mb_op_sysv_use(struct mb_syscall_req *req)
{
    MB_TRY(mb_ipc_permit(req));
    return find_by_id(req) != NULL ? MB_LET_PASS : -EINVAL;
}

static int give_status(const struct mb_syscall_req *req, const struct mb_sysv_object *object)
{
    union status status = {0};
    MB_TRY(control(object->kind, object->id, IPC_STAT, &status));
    status.permissions.__key = object->key;
    status.permissions.mode |= object->mode;
    if (object->kind == MB_SYSV_SHM)
        status.segment.shm_cpid = object->creator;
    return mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), &status,
                         kinds[object->kind].status_size);
}

/* Another owner, or more than the owner's bits, would open the object to other users. */
static int set_status(const struct mb_syscall_req *req, struct mb_sysv_object *object)
{
    union status status = {0};
    MB_TRY(mb_task_read(req, mb_syscall_arg(req, ARG_BUFFER), &status,
                        kinds[object->kind].status_size));
    if (status.permissions.uid != geteuid())
        return -EPERM;
    mode_t mode = status.permissions.mode & ACCESSPERMS;
    status.permissions.mode &= S_IRWXU;
    MB_TRY(control(object->kind, object->id, IPC_SET, &status));
    object->mode = mode;
    return 0;
}

/* Returns the highest index in use. The kernel's totals would count outsiders' objects. */
static long give_totals(const struct mb_syscall_req *req, enum mb_sysv_kind kind)
{
    const struct mb_sysv *sysv = req->monitor->settings->sysv;
    union status totals;
    memset(&totals, 0, sizeof totals);
    int highest = 0, count = 0;
    uint64_t size = 0, page = (uint64_t)getpagesize();
    for (int i = 0; i < MB_SYSV_MAX; i++) {
        if (!is_own(req, &sysv->objects[i]))
            continue;
        highest = i;
        count++;
        size +=
            kind == MB_SYSV_SHM ? (sysv->objects[i].size + page - 1) / page : sysv->objects[i].size;
    }
    if (kind == MB_SYSV_SHM)
        totals.segment_totals = (struct shm_info){.used_ids = count, .shm_tot = size};
    else if (kind == MB_SYSV_SEM)
        totals.semaphore_totals = (struct seminfo){.semusz = count, .semaem = (int)size};
    else
        totals.queue_totals = (struct msginfo){.msgpool = count};
    MB_TRY(mb_task_write(req, mb_syscall_arg(req, ARG_BUFFER), &totals, kinds[kind].totals_size));
    return highest;
}

static long give_status_by_index(const struct mb_syscall_req *req)
{
    const struct mb_sysv_object *objects = req->monitor->settings->sysv->objects;
    unsigned index = (unsigned)mb_syscall_arg(req, ARG_IPC_ID);
    if (index >= MB_SYSV_MAX || !is_own(req, &objects[index]) ||
        is_gone(&objects[index], &(union status){0}))
        return -EINVAL;
    MB_TRY(give_status(req, &objects[index]));
    return objects[index].id;
}

static bool may_pass(enum mb_sysv_kind kind, int command)
{
    if (kind == MB_SYSV_SEM)
        return command >= GETPID && command <= SETALL;
    return kind == MB_SYSV_SHM && (command == SHM_LOCK || command == SHM_UNLOCK);
}

long mb_op_sysv_control(struct mb_syscall_req *req)
{
    MB_TRY(mb_ipc_permit(req));
    enum mb_sysv_kind kind = kind_of(req);
    int command = (int)mb_syscall_arg(req, ARG_COMMAND);
    if (command == IPC_INFO) /* the kernel's limits */
        return MB_LET_PASS;
    if (command == kinds[kind].totals)
        return give_totals(req, kind);
    if (command == kinds[kind].by_index || command == kinds[kind].any_by_index)
        return give_status_by_index(req);
    struct mb_sysv_object *object = find_by_id(req);
    if (object == NULL)
        return -EINVAL;
    if (command == IPC_STAT)
        return give_status(req, object);
    if (command == IPC_SET)
        return set_status(req, object);
    if (command != IPC_RMID)
        return may_pass(kind, command) ? MB_LET_PASS : -EINVAL;
    MB_TRY(control(kind, object->id, IPC_RMID, NULL));
    object->key = IPC_PRIVATE;
    object->removed = true;
    take_stock(req->monitor->settings);
    return 0;
}
