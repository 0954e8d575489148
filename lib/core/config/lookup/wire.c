/* Each message is its size and then its bytes. A question holds a command and its parent's box. An
 * answer holds a flag, and then the child's box or the reason why it has none. */
#include "core/config/lookup/wire.h"

#include "base/fd.h"
#include "core/config/lookup/codec.h"

#include <string.h>
#include <sys/socket.h>

/* Room for the largest box that arguments can make: execve(2) takes 6 MiB of them at most. */
enum { MESSAGE_BYTES_MAX = 256 << 20, PIECE_BYTES = 1 << 20 };

static int send_all(int socket, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        int count = mb_checked(TEMP_FAILURE_RETRY(
            send(socket, (const char *)bytes + done, size - done, MSG_NOSIGNAL)));
        MB_TRY(count);
        done += (size_t)count;
    }
    return 0;
}

static int receive_all(int socket, struct mb_bytes *bytes, size_t size)
{
    while (bytes->size < size) {
        size_t piece = size - bytes->size < PIECE_BYTES ? size - bytes->size : PIECE_BYTES;
        int count =
            mb_checked(TEMP_FAILURE_RETRY(recv(socket, mb_bytes_room(bytes, piece), piece, 0)));
        if (count <= 0)
            return count < 0 ? count : -EPIPE;
        mb_bytes_commit(bytes, (size_t)count);
    }
    return 0;
}

/* Starts a message, with room for its size. */
static struct mb_codec start_writing(struct mb_bytes *message)
{
    (void)mb_bytes_add_zeros(message, sizeof(size_t));
    return (struct mb_codec){message};
}

static int send_message(int socket, struct mb_bytes *message)
{
    if (message->size > MESSAGE_BYTES_MAX)
        return -EMSGSIZE;
    memcpy(message->data, &message->size, sizeof message->size);
    return send_all(socket, message->data, message->size);
}

static int receive_message(int socket, struct mb_codec *codec)
{
    size_t size;
    MB_TRY(receive_all(socket, codec->message, sizeof size));
    memcpy(&size, codec->message->data, sizeof size);
    codec->reading = true;
    codec->offset = sizeof size;
    return size > MESSAGE_BYTES_MAX ? -EMSGSIZE : receive_all(socket, codec->message, size);
}

static bool read_whole(const struct mb_codec *codec)
{
    return !codec->failed && codec->offset == codec->message->size;
}

/* An answer that is left half read would be taken for the next child's. */
static int give_up(int socket, int cause, struct mb_err *err)
{
    (void)shutdown(socket, SHUT_RDWR);
    return mb_fail_errno(err, MB_NOWHERE, cause, "the process that chooses boxes gave no answer");
}

int mb_wire_select_child(struct mb_arena *arena, int socket, const struct mb_command *command,
                         const struct mb_selected_box *parent, struct mb_selected_box *selected,
                         struct mb_err *err)
{
    MB_SCOPED_BYTES(question);
    MB_SCOPED_BYTES(answer);
    struct mb_codec out = start_writing(&question), in = {&answer, arena};
    *selected = (struct mb_selected_box){0};
    mb_codec_command(&out, (struct mb_command *)command);
    mb_codec_selected_box(&out, (struct mb_selected_box *)parent);
    int result = send_message(socket, &question);
    if (result < 0 || (result = receive_message(socket, &in)) < 0)
        return give_up(socket, -result, err);

    bool chosen = false;
    const char *reason = NULL;
    struct mb_selected_box received = {0};
    mb_codec_flag(&in, &chosen);
    if (chosen)
        mb_codec_selected_box(&in, &received);
    else
        mb_codec_text(&in, &reason);
    if (!read_whole(&in))
        return give_up(socket, EBADMSG, err);
    if (!chosen)
        return mb_refuse(err, MB_NOWHERE, "%s", reason);
    *selected = received;
    selected->cwd = command->cwd != NULL ? mb_arena_copy(arena, command->cwd) : NULL;
    return 0;
}

static int answer_one(int socket, struct mb_config *config)
{
    static struct mb_err err;
    MB_SCOPED_ARENA(arena);
    MB_SCOPED_BYTES(question);
    MB_SCOPED_BYTES(answer);
    struct mb_codec in = {&question, &arena}, out = start_writing(&answer);
    struct mb_command command = {0};
    struct mb_selected_box parent = {0}, selected;
    MB_TRY(receive_message(socket, &in));
    mb_codec_command(&in, &command);
    mb_codec_selected_box(&in, &parent);
    if (!read_whole(&in))
        return -EBADMSG;

    bool chosen = mb_box_select_child(&arena, config, &command, &parent, &selected, &err) == 0;
    mb_codec_flag(&out, &chosen);
    if (chosen)
        mb_codec_selected_box(&out, &selected);
    else
        mb_codec_text(&out, &(const char *){err.what});
    return send_message(socket, &answer);
}

void mb_wire_serve_boxes(int socket, struct mb_config *config)
{
    while (answer_one(socket, config) == 0)
        continue;
}
