#include "service/check50/session.h"

#include "base/clock.h"
#include "base/fd.h"
#include "base/text.h"
#include "output/json.h"
#include "service/check50/boxes.h"
#include "service/grade/results.h"

#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/timerfd.h>

enum {
    CHECKS = 0, /* the slot of the checks' process */
    COMMANDS_MAX = 10000,
    REQUEST_BYTES_MAX = 64 * 1024 * 1024,
    TICK = 20 * MB_MILLISECOND,
};
enum source { STOP, SOCKET, TIMER };

/* A job that the session holds. */
struct slot {
    json_int_t number;
    json_t *entry;    /* in the script */
    size_t delivered; /* bytes of its output */
    bool connected, blocked, asleep, ended;
    bool told_blocked; /* the checks know it */
    int64_t cpu;       /* at the last tick */
    double spent;      /* seconds on its own clock */
};

struct running {
    const struct mb_check50_session *session;
    int socket, handover, timer, sources;
    struct mb_job *jobs[MB_JOBS_TOGETHER_MAX];
    struct slot slots[MB_JOBS_TOGETHER_MAX];
    json_int_t started;
    struct mb_bytes incoming, outgoing;
    int64_t ticked;
    double spent;
    /* The job about which a request awaits its answer, or CHECKS; and that request's terms. */
    size_t awaited;
    double since, patience;
    bool until_end;
    json_t *result;
};

static void watch_socket(const struct running *running, int operation)
{
    uint32_t events = running->outgoing.size > 0 ? EPOLLOUT : EPOLLIN;
    (void)epoll_ctl(running->sources, operation, running->socket,
                    &(struct epoll_event){events, {.u32 = SOCKET}});
}

static void flush(struct running *running)
{
    int sent = mb_checked(send(running->socket, running->outgoing.data, running->outgoing.size,
                               MSG_DONTWAIT | MSG_NOSIGNAL));
    if (sent != -EAGAIN && sent != -EINTR)
        mb_bytes_drop(&running->outgoing, sent < 0 ? SIZE_MAX : (size_t)sent);
    watch_socket(running, EPOLL_CTL_MOD);
}

static int add_piece(const char *piece, size_t size, void *bytes)
{
    mb_bytes_add(bytes, piece, size);
    return 0;
}

/* Takes `message`. */
static void tell(struct running *running, json_t *message, struct mb_span bytes)
{
    json_object_set_new(message, "size", json_integer((json_int_t)bytes.size));
    (void)json_dump_callback(message, add_piece, &running->outgoing, JSON_COMPACT);
    json_decref(message);
    mb_bytes_add(&running->outgoing, "\n", 1);
    if (bytes.size > 0)
        mb_bytes_add(&running->outgoing, bytes.data, bytes.size);
    flush(running);
}

/* Ends the slot's job, if it has one. Fails if that never had a box. */
static int release(struct running *running, size_t index)
{
    MB_SCOPED_JOB(job);
    json_t *entry = running->slots[index].entry;
    job = running->jobs[index];
    running->jobs[index] = NULL;
    running->slots[index] = (struct slot){0};
    if (job == NULL)
        return 0;
    mb_job_kill(job);
    while (mb_job_next(job, -1) != MB_JOB_ENDED)
        continue;
    if (entry != NULL)
        mb_grade_script_add_usage(entry, mb_job_record(job));
    return mb_job_fault(job, running->session->err);
}

/* Checks often leave a command waiting for input. If no slot is free, the oldest of those goes. */
static size_t slot_to_take(const struct running *running)
{
    const struct slot *slots = running->slots;
    size_t oldest = MB_JOBS_TOGETHER_MAX - 1;
    for (size_t i = oldest; i > CHECKS; i--)
        if (!slots[i].connected &&
            (slots[oldest].connected || slots[i].number < slots[oldest].number))
            oldest = i;
    return oldest;
}

static int open_pair(int type, int *ours, int *theirs)
{
    int ends[2];
    MB_TRY(mb_checked(socketpair(AF_UNIX, type | SOCK_CLOEXEC, 0, ends)));
    *ours = ends[0];
    *theirs = ends[1];
    return 0;
}

/* Gives the checks one end of a new socket, and returns the other. */
static int hand_over_socket(const struct running *running)
{
    MB_OWNED_FD for_checks = -1;
    MB_OWNED_FD for_command = -1;
    MB_TRY(open_pair(SOCK_STREAM, &for_checks, &for_command));
    MB_TRY(mb_fd_send(running->handover, for_checks));
    return mb_fd_give(&for_command);
}

static int refuse_request(const struct running *running)
{
    return mb_fail(running->session->err, MB_NOWHERE,
                   "the checks' process sent what the grader cannot take");
}

static int start(struct running *running, bool connected, const json_t *request)
{
    const struct mb_check50_session *session = running->session;
    const char *line = json_string_value(json_object_get(request, "line"));
    const char *command = json_string_value(json_object_get(request, "command"));
    if (line == NULL || command == NULL)
        return refuse_request(running);
    if (session->check_run == NULL)
        return mb_fail(session->err, MB_NOWHERE, "the checks run '%.80s' outside any check",
                       command);
    if (running->started == COMMANDS_MAX)
        return mb_fail(session->err, MB_NOWHERE, "the check exceeds the limit of %d commands",
                       COMMANDS_MAX);
    size_t index = slot_to_take(running);
    MB_TRY(release(running, index));
    MB_OWNED_FD input = connected ? hand_over_socket(running) : -1;
    if (connected && input < 0)
        return mb_fail_errno(session->err, MB_NOWHERE, -input, "cannot connect to a command");
    MB_TRY(mb_check50_start_command(session, line, input, &running->jobs[index]));
    json_t *script = session->check_run->script;
    mb_grade_script_add(script, "run", mb_json_text(command), "run", mb_json_text(command));
    running->slots[index] =
        (struct slot){++running->started, json_array_get(script, json_array_size(script) - 1),
                      .connected = connected};
    tell(running, json_pack("{sI}", "job", running->started), (struct mb_span){0});
    return 0;
}

static int act_on_job(struct running *running, const char *verb, const json_t *request)
{
    json_int_t number = json_integer_value(json_object_get(request, "job"));
    const json_t *text = json_object_get(request, "text");
    size_t index = MB_JOBS_TOGETHER_MAX - 1;
    while (index > CHECKS &&
           (running->jobs[index] == NULL || running->slots[index].number != number))
        index--;
    if (index == CHECKS)
        return mb_fail(running->session->err, MB_NOWHERE,
                       "the check exceeds the limit of %d commands at one time",
                       MB_JOBS_TOGETHER_MAX - 1);
    struct mb_job *job = running->jobs[index];
    struct slot *slot = &running->slots[index];
    if (mb_equal(verb, "wait") || mb_equal(verb, "kill")) {
        running->awaited = index;
        running->since = slot->spent;
        running->patience = json_number_value(json_object_get(request, "seconds"));
        running->until_end = mb_equal(verb, "kill");
        if (running->until_end)
            mb_job_kill(job);
        return 0;
    }
    if (mb_equal(verb, "send") && json_is_string(text))
        mb_job_send_input(job, json_string_value(text), json_string_length(text));
    else if (mb_equal(verb, "end"))
        mb_job_end_input(job);
    else
        return refuse_request(running);
    slot->blocked = slot->told_blocked = slot->asleep = false;
    tell(running, json_object(), (struct mb_span){0});
    return 0;
}

static int serve(struct running *running, json_t *request)
{
    const char *verb = json_string_value(json_object_get(request, "do"));
    if (verb == NULL || running->awaited != CHECKS)
        return refuse_request(running);
    if (!mb_equal(verb, "finish"))
        return json_object_get(request, "job") == NULL
                   ? start(running, mb_equal(verb, "connect"), request)
                   : act_on_job(running, verb, request);
    running->result = json_incref(request);
    return 0;
}

static int listen_to_checks(struct running *running)
{
    struct mb_bytes *incoming = &running->incoming;
    enum { PIECE = 65536 };
    int got =
        mb_checked(recv(running->socket, mb_bytes_room(incoming, PIECE), PIECE, MSG_DONTWAIT));
    if (got == -EAGAIN || got == -EINTR)
        return 0;
    if (got <= 0) { /* its end will tell why */
        watch_socket(running, EPOLL_CTL_DEL);
        return 0;
    }
    mb_bytes_commit(incoming, (size_t)got);
    if (incoming->size > REQUEST_BYTES_MAX)
        return refuse_request(running);
    if (incoming->data[incoming->size - 1] != '\n')
        return 0;
    json_auto_t *request = json_loadb(incoming->data, incoming->size, JSON_ALLOW_NUL, NULL);
    mb_bytes_drop(incoming, SIZE_MAX);
    return serve(running, request);
}

/* A job's clock follows its cpu time while it wants a processor, and the wall while it sleeps. So
 * other load on the machine makes no timeout pass. The session's is that of its busiest job. */
static void tick(struct running *running)
{
    uint64_t expirations;
    int64_t now = mb_now(), wall = now - running->ticked, busiest = -1;
    if (read(running->timer, &expirations, sizeof expirations) < 0)
        return;
    running->ticked = now;
    /* If this process was kept waiting too, nothing tells what the jobs did meanwhile. */
    int64_t slept = wall < 2 * TICK ? wall : 2 * TICK;
    for (size_t i = 0; i < MB_JOBS_TOGETHER_MAX; i++) {
        struct slot *slot = &running->slots[i];
        if (running->jobs[i] == NULL || slot->ended || (i == CHECKS && running->awaited != CHECKS))
            continue;
        struct mb_job_activity activity = mb_job_activity(running->jobs[i]);
        int64_t used = activity.cpu > slot->cpu ? activity.cpu - slot->cpu : 0;
        used = used < wall ? used : wall;
        slot->cpu = activity.cpu;
        slot->asleep = !activity.runnable;
        slot->spent += (double)(slot->asleep ? slept : used) / MB_SECOND;
        busiest = activity.runnable && used > busiest ? used : busiest;
    }
    running->spent += (double)(busiest < 0 ? slept : busiest) / MB_SECOND;
}

static int attend_sources(struct running *running)
{
    struct epoll_event ready;
    if (epoll_wait(running->sources, &ready, 1, 0) != 1)
        return 0;
    if (ready.data.u32 == STOP)
        return mb_fail_errno(running->session->err, MB_NOWHERE, ECANCELED,
                             "the check did not finish");
    if (ready.data.u32 == TIMER)
        tick(running);
    else if (running->outgoing.size > 0)
        flush(running);
    else
        return listen_to_checks(running);
    return 0;
}

/* Answers the request that waits, if its time has come. */
static int answer_wait(struct running *running)
{
    struct slot *slot = &running->slots[running->awaited];
    const struct mb_job_record *record = mb_job_record(running->jobs[running->awaited]);
    struct mb_span fresh = {mb_bytes_text(&record->out) + slot->delivered,
                            record->out.size - slot->delivered};
    double spent = slot->spent - running->since;
    bool rests =
        slot->blocked != slot->told_blocked || (fresh.size > 0 && (slot->blocked || slot->asleep));
    if (!slot->ended && (running->until_end || (!rests && spent < running->patience)))
        return 0;
    const char *state = slot->ended     ? "ended"
                        : slot->blocked ? "blocked"
                        : slot->asleep  ? "asleep"
                                        : "busy";
    json_t *answer = json_pack("{sssf}", "state", state, "spent", spent);
    if (slot->ended)
        json_object_update_new(answer, json_pack("{sisiss?}", "code", record->code, "signal",
                                                 record->signal, "limit", record->limit));
    tell(running, answer, fresh);
    slot->delivered = record->out.size;
    slot->told_blocked = slot->blocked;
    if (slot->ended)
        MB_TRY(release(running, running->awaited));
    running->awaited = CHECKS;
    return 0;
}

static int explain_early_end(const struct running *running)
{
    const struct mb_job_record *record = mb_job_record(running->jobs[CHECKS]);
    struct mb_err *err = running->session->err;
    MB_TRY(mb_job_fault(running->jobs[CHECKS], err));
    if (record->limit != NULL)
        return mb_fail(err, MB_NOWHERE, "the checks' process was ended at its %s limit",
                       record->limit);
    const char *said = mb_bytes_text(&record->err);
    const char *last = record->err.size > 1 ? memrchr(said, '\n', record->err.size - 1) : NULL;
    last = last != NULL ? last + 1 : said;
    return mb_fail(err, MB_NOWHERE, "the checks' process, python3, ended with status %d%s%.*s",
                   record->code, *last != '\0' ? ": " : "", (int)strcspn(last, "\n"), last);
}

static int follow_event(struct running *running)
{
    struct mb_job *live[MB_JOBS_TOGETHER_MAX];
    size_t which;
    for (size_t i = 0; i < MB_JOBS_TOGETHER_MAX; i++)
        live[i] = running->slots[i].ended ? NULL : running->jobs[i];
    switch (mb_job_next_among(live, MB_JOBS_TOGETHER_MAX, running->sources, &which)) {
    case MB_JOB_WATCHED:
        return attend_sources(running);
    case MB_JOB_BLOCKED:
        running->slots[which].blocked = true;
        return 0;
    case MB_JOB_ENDED:
        running->slots[which].ended = true;
        return 0;
    default:
        running->slots[which].asleep = false;
        return 0;
    }
}

static int converse(struct running *running)
{
    while (running->result == NULL && running->spent < running->session->timeout) {
        if (running->slots[CHECKS].ended) {
            if (recv(running->socket, &(char){0}, 1, MSG_PEEK | MSG_DONTWAIT) != 1)
                return explain_early_end(running);
            MB_TRY(listen_to_checks(running));
            continue;
        }
        MB_TRY(follow_event(running));
        if (running->awaited != CHECKS)
            MB_TRY(answer_wait(running));
    }
    return 0;
}

static int open_sources(struct running *running, int *theirs, int *their_handover)
{
    const struct timespec period = {0, TICK};
    MB_TRY(open_pair(SOCK_STREAM, &running->socket, theirs));
    MB_TRY(open_pair(SOCK_SEQPACKET, &running->handover, their_handover));
    MB_TRY(running->sources = mb_checked(epoll_create1(EPOLL_CLOEXEC)));
    MB_TRY(running->timer =
               mb_checked(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK)));
    MB_TRY(
        mb_checked(timerfd_settime(running->timer, 0, &(struct itimerspec){period, period}, NULL)));
    MB_TRY(mb_checked(epoll_ctl(running->sources, EPOLL_CTL_ADD, running->timer,
                                &(struct epoll_event){EPOLLIN, {.u32 = TIMER}})));
    if (running->session->stop >= 0)
        MB_TRY(mb_checked(epoll_ctl(running->sources, EPOLL_CTL_ADD, running->session->stop,
                                    &(struct epoll_event){EPOLLIN, {.u32 = STOP}})));
    watch_socket(running, EPOLL_CTL_ADD);
    running->ticked = mb_now();
    return 0;
}

static int begin(struct running *running, json_t *order, struct mb_span state)
{
    const struct mb_check50_problem *problem = running->session->suite->data;
    MB_OWNED_FD theirs = -1;
    MB_OWNED_FD their_handover = -1;
    int result = open_sources(running, &theirs, &their_handover);
    if (result < 0)
        return mb_fail_errno(running->session->err, MB_NOWHERE, -result, "cannot start the checks");
    MB_TRY(
        mb_check50_start_checks(running->session, theirs, their_handover, &running->jobs[CHECKS]));
    json_t *others = json_object();
    MB_EACH(other, &problem->others)
        json_object_set_new(others, other->directory, mb_json_text(other->file));
    json_object_update_new(order, json_pack("{sososo}", "problem", mb_json_text(problem->directory),
                                            "file", mb_json_text(problem->file), "others", others));
    tell(running, json_incref(order), state);
    return 0;
}

int mb_check50_session_run(const struct mb_check50_session *session, json_t *order,
                           struct mb_span state, json_t **result)
{
    struct running running = {session, -1, -1, -1, -1};
    int outcome = begin(&running, order, state);
    json_decref(order);
    if (outcome == 0)
        outcome = converse(&running);
    for (size_t i = 0; i < MB_JOBS_TOGETHER_MAX; i++) {
        int fault = release(&running, i);
        outcome = fault < 0 ? fault : outcome;
    }
    mb_fd_drop(&running.socket);
    mb_fd_drop(&running.handover);
    mb_fd_drop(&running.timer);
    mb_fd_drop(&running.sources);
    mb_bytes_free(&running.incoming);
    mb_bytes_free(&running.outgoing);
    *result = running.result;
    return outcome;
}
