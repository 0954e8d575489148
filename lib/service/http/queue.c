/* The queue of tasks, and each task's socket to its worker.
 *
 * Most tasks are brief and CPU-bound, so only a few "young" ones, started within the last second,
 * run at once. Older ones do not count towards that limit, so an endless loop or an idle terminal
 * cannot hold up the queue. */
#include "service/http/frontend.h"

#include "base/clock.h"
#include "base/fd.h"

#include <string.h>
#include <sys/socket.h>

enum {
    YOUTH_NS = MB_SECOND,
    HELD_BYTES_MAX = 256 << 20, /* for all clients together */
    SMALL_BYTES = 65536, /* that any connection may hold, so large ones cannot crowd it out */
    /* What a client leaves unread: each byte of output may be sent three times, and escaped. */
    UNREAD_BYTES_MAX = 8 << 20,
    UNREAD_FOR_EACH_BYTE = 32,
};

struct mb_http_frontend mb_http_frontend;
const struct mb_http_refusal mb_http_worker_lost = {503, "the request was cut short; try it again"};

struct load {
    long waiting, working, young, interactive;
    long from_address;
    size_t bytes, bytes_from_address;
};

static struct load load_now(const char *address)
{
    struct load load = {0};
    int64_t now = mb_now();
    for (const struct mb_http_client *one = mb_http_frontend.clients; one != NULL;
         one = one->next) {
        const struct mb_http_task *task = &one->task;
        bool working = task->state == MB_WORKING;
        load.waiting += task->state == MB_WAITING;
        load.working += working;
        load.young += working && now - task->began < YOUTH_NS;
        load.interactive += working && task->interactive;
        size_t bytes = (one->phase == MB_READING ? one->promised : one->body.size) +
                       task->out.size + task->in.bytes.size + one->answer.size;
        if (one->websocket != NULL)
            bytes += wslay_event_get_queued_msg_length(one->websocket);
        load.bytes += bytes;
        if (address != NULL && strcmp(one->address, address) == 0) {
            load.from_address += task->state != MB_NO_TASK || one->answer.size > SMALL_BYTES;
            load.bytes_from_address += bytes;
        }
    }
    return load;
}

static bool may_start(const struct load *load, bool interactive)
{
    long running = mb_http_frontend.site->running;
    return load->working < running && load->young < mb_http_frontend.site->young &&
           (!interactive || load->interactive < running - running / 4);
}

struct mb_http_refusal mb_http_room_for(const struct mb_http_client *client, size_t bytes,
                                        size_t more)
{
    const struct mb_http_site *site = mb_http_frontend.site;
    if (bytes + more <= SMALL_BYTES)
        return (struct mb_http_refusal){0};
    struct load load = load_now(client->address);
    /* A client address may use the same share of the memory as of the queue. */
    uint64_t share =
        (uint64_t)HELD_BYTES_MAX * (uint64_t)site->per_client / (uint64_t)(site->queue + 1);
    if (load.bytes + more > HELD_BYTES_MAX)
        return (struct mb_http_refusal){503, "the server is busy with other large requests"};
    if (load.bytes_from_address + more > share && load.bytes_from_address > bytes)
        return (struct mb_http_refusal){429,
                                        "too many large requests from this address are under way"};
    return (struct mb_http_refusal){0};
}

struct mb_http_refusal mb_http_task_admit(const struct mb_http_client *client, size_t bytes)
{
    const struct mb_http_site *site = mb_http_frontend.site;
    struct load load = load_now(client->address);
    if (mb_http_frontend.stopping)
        return (struct mb_http_refusal){503, "the server is stopping"};
    if (load.from_address >= site->per_client)
        return (struct mb_http_refusal){429, "too many requests from this address are under way"};
    if (load.waiting >= site->queue && !may_start(&load, client->websocket != NULL))
        return (struct mb_http_refusal){503, "the server is busy, and its queue is full"};
    return mb_http_room_for(client, 0, bytes);
}

void mb_http_set_deadline(struct mb_http_client *client, int seconds)
{
    client->deadline = mb_now() + seconds * (int64_t)MB_SECOND;
}

static void lose_worker(struct mb_http_client *client)
{
    if (client->task.state == MB_WORKING)
        close(client->task.worker_socket);
    client->task.state = MB_WORKER_GONE;
    mb_http_set_deadline(client, MB_ANSWER_SECONDS);
}

static int new_worker_socket(void)
{
    int ends[2];
    MB_TRY(mb_checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends)));
    MB_OWNED_FD ours = ends[0];
    MB_OWNED_FD theirs = ends[1];
    MB_TRY(mb_fd_send(mb_http_frontend.control, theirs));
    return mb_fd_give(&ours);
}

static void start(struct mb_http_client *client)
{
    struct mb_http_task *task = &client->task;
    if ((task->worker_socket = new_worker_socket()) < 0) {
        lose_worker(client);
        return;
    }
    task->state = MB_WORKING;
    task->began = mb_now();
    mb_http_task_flush(task);
}

void mb_http_run_queue(void)
{
    struct load load = load_now(NULL);
    for (struct mb_http_client *one = mb_http_frontend.clients; one != NULL; one = one->next) {
        if (one->task.state != MB_WAITING || !may_start(&load, one->task.interactive))
            continue;
        start(one);
        load.working++;
        load.young++;
        load.interactive += one->task.interactive;
    }
}

void mb_http_task_begin(struct mb_http_client *client, bool interactive)
{
    struct mb_http_client **place = &mb_http_frontend.clients;
    while (*place != NULL) {
        if (*place == client)
            *place = client->next;
        else
            place = &(*place)->next;
    }
    *place = client;
    client->next = NULL;
    client->task.state = MB_WAITING;
    client->task.interactive = interactive;
    mb_http_run_queue();
}

void mb_http_task_flush(struct mb_http_task *task)
{
    if (task->state != MB_WORKING || task->out.size == 0)
        return;
    int sent = mb_checked(send(task->worker_socket, task->out.data + task->sent,
                               task->out.size - task->sent, MSG_NOSIGNAL));
    task->sent += sent > 0 ? (size_t)sent : 0;
    if (task->sent < task->out.size && (sent >= 0 || sent == -EAGAIN))
        return;
    mb_bytes_free(&task->out);
    task->sent = 0;
}

void mb_http_task_end(struct mb_http_task *task)
{
    if (task->state == MB_WORKING)
        close(task->worker_socket);
    mb_bytes_free(&task->out);
    mb_bytes_free(&task->in.bytes);
    *task = (struct mb_http_task){0};
}

void mb_http_task_abandon(struct mb_http_client *client)
{
    mb_http_task_end(&client->task);
    lose_worker(client);
}

int mb_http_reply_status(struct mb_frame *reply)
{
    uint16_t status = 500;
    if (reply->size >= sizeof status) {
        memcpy(&status, reply->bytes, sizeof status);
        reply->bytes += sizeof status;
        reply->size -= sizeof status;
    }
    return status;
}

void mb_http_task_receive(struct mb_http_client *client)
{
    struct mb_http_task *task = &client->task;
    uint64_t most = UNREAD_BYTES_MAX + UNREAD_FOR_EACH_BYTE * mb_http_frontend.site->output_size;
    int got;
    do
        got = mb_http_frames_receive(&task->in, task->worker_socket);
    while (got > 0 && (!task->interactive || task->in.bytes.size - task->in.taken <= most));
    if (got != -EAGAIN)
        lose_worker(client);
}
