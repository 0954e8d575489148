#include "core/config/lookup/codec.h"

#include "core/config/lookup/wire.h"

#include <string.h>

/* A field that is left out below would vanish from children's boxes. Add it, and then the size. */
_Static_assert(sizeof(struct mb_box) == 384 && sizeof(struct mb_selected_box) == 512 &&
                   sizeof(struct mb_path_line) == 56 && sizeof(struct mb_env_line) == 24 &&
                   sizeof(struct mb_net_rule) == 80 && _Alignof(struct mb_traits) == 1,
               "the codec must carry every field of a box");

enum { PERMISSION_BITS = 0777 };

static void require(struct mb_codec *codec, bool holds)
{
    codec->failed |= codec->reading && !holds;
}

static size_t unread(const struct mb_codec *codec)
{
    return codec->failed ? 0 : codec->message->size - codec->offset;
}

static void raw(struct mb_codec *codec, void *value, size_t size)
{
    if (!codec->reading) {
        mb_bytes_add(codec->message, value, size);
        return;
    }
    require(codec, size <= unread(codec));
    if (codec->failed)
        return;
    memcpy(value, codec->message->data + codec->offset, size);
    codec->offset += size;
}

static uint32_t number(struct mb_codec *codec, uint32_t value, uint32_t least, uint32_t most)
{
    raw(codec, &value, sizeof value);
    require(codec, value >= least && value <= most);
    return codec->failed ? least : value;
}

/* What is being written may be constant, and is never assigned to. */
#define STORE(codec, field, value)                              \
    do {                                                        \
        __typeof__(field) stored_ = (__typeof__(field))(value); \
        if ((codec)->reading)                                   \
            (field) = stored_;                                  \
    } while (0)
#define NUMBER(codec, field, least, most) STORE(codec, field, number(codec, field, least, most))

/* Each item takes four bytes at least, which bounds what a false count can make us allocate. */
static size_t count_of(struct mb_codec *codec, size_t count)
{
    return number(codec, (uint32_t)count, 0, (uint32_t)(unread(codec) / sizeof(uint32_t)));
}

#define LIST(codec, list, carry)                                                \
    do {                                                                        \
        size_t count_ = count_of(codec, (list)->count);                         \
        for (size_t i_ = 0; i_ < count_ && !(codec)->failed; i_++) {            \
            if ((codec)->reading)                                               \
                MB_PUSH((codec)->arena, list, (__typeof__(*(list)->items)){0}); \
            carry(codec, &(list)->items[i_]);                                   \
        }                                                                       \
    } while (0)

void mb_codec_flag(struct mb_codec *codec, bool *flag)
{
    NUMBER(codec, *flag, 0, 1);
}

/* Writes `truth`, or reads one. */
static bool whether(struct mb_codec *codec, bool truth)
{
    return number(codec, truth, 0, 1);
}

void mb_codec_text(struct mb_codec *codec, const char **text)
{
    uint32_t length = *text != NULL ? (uint32_t)strlen(*text) : 0;
    length = number(codec, length, 0, (uint32_t)unread(codec));
    if (!codec->reading) {
        mb_bytes_add(codec->message, *text, length);
        return;
    }
    char *copy = mb_arena_alloc(codec->arena, length + 1, 1);
    raw(codec, copy, length);
    require(codec, strlen(copy) == length);
    *text = copy;
}

static void optional_text(struct mb_codec *codec, const char **text)
{
    if (whether(codec, *text != NULL))
        mb_codec_text(codec, text);
}

static void place(struct mb_codec *codec, struct mb_loc *at)
{
    optional_text(codec, &at->file);
    optional_text(codec, &at->text);
    NUMBER(codec, at->line, 0, INT32_MAX);
    NUMBER(codec, at->column, 0, INT32_MAX);
}

/* The place of a line of a box, which is never NULL. */
static void line_place(struct mb_codec *codec, const struct mb_loc **at)
{
    const struct mb_loc *last = codec->last_place;
    struct mb_loc *own = *at != NULL ? (struct mb_loc *)*at : MB_NEW(codec->arena, struct mb_loc);
    bool same_line = !codec->reading && last != NULL && last->file == own->file &&
                     last->text == own->text && last->line == own->line;
    if (!whether(codec, same_line)) {
        place(codec, own);
    } else if (last != NULL) {
        if (codec->reading)
            *own = *last;
        NUMBER(codec, own->column, 0, INT32_MAX);
    }
    require(codec, own->file != NULL);
    codec->last_place = own;
    STORE(codec, *at, own);
}

static void optional_place(struct mb_codec *codec, const struct mb_loc **at)
{
    if (whether(codec, *at != NULL))
        line_place(codec, at);
}

static void name(struct mb_codec *codec, struct mb_name *name)
{
    mb_codec_text(codec, &name->path);
    require(codec, name->path[0] != '\0');
    optional_text(codec, &name->pattern);
    NUMBER(codec, name->typed, 0, UINT32_MAX);
    NUMBER(codec, name->origin, MB_WRITTEN, MB_SCRATCH);
}

static void optional_name(struct mb_codec *codec, const struct mb_name **given)
{
    if (!whether(codec, *given != NULL))
        return;
    STORE(codec, *given, codec->reading ? MB_NEW(codec->arena, struct mb_name) : NULL);
    name(codec, (struct mb_name *)*given);
}

static void plain_path_line(struct mb_codec *codec, struct mb_path_line *line)
{
    name(codec, &line->name);
    line_place(codec, &line->at);
    NUMBER(codec, line->rights, 0, MB_ALL_RIGHTS);
    mb_codec_flag(codec, &line->allow);
}

static void path_line(struct mb_codec *codec, struct mb_path_line *line)
{
    MB_LIST(struct mb_path_line) except = {(struct mb_path_line *)line->except, line->except_count};
    plain_path_line(codec, line);
    LIST(codec, &except, plain_path_line);
    STORE(codec, line->except, except.items);
    STORE(codec, line->except_count, except.count);
}

static void rename_line(struct mb_codec *codec, struct mb_rename_line *line)
{
    name(codec, &line->from);
    name(codec, &line->to);
    line_place(codec, &line->at);
    NUMBER(codec, line->modes, 0, MB_READ | MB_WRITE);
}

static void unix_line(struct mb_codec *codec, struct mb_unix_line *line)
{
    name(codec, &line->name);
    line_place(codec, &line->at);
    mb_codec_flag(codec, &line->allow);
}

static void env_line(struct mb_codec *codec, struct mb_env_line *line)
{
    mb_codec_text(codec, &line->name);
    optional_text(codec, &line->value);
    line_place(codec, &line->at);
}

static void limit_line(struct mb_codec *codec, struct mb_limit_line *line)
{
    NUMBER(codec, line->kind, 0, MB_LIMIT_COUNT - 1);
    raw(codec, &line->value, sizeof line->value);
    line_place(codec, &line->at);
}

static void net_rule(struct mb_codec *codec, struct mb_net_rule *rule)
{
    struct mb_host *host = &rule->host;
    mb_codec_flag(codec, &rule->allow);
    NUMBER(codec, rule->direction, MB_CONNECT, MB_ACCEPT);
    NUMBER(codec, rule->protocols, MB_TCP, MB_TCP | MB_UDP);
    NUMBER(codec, host->kind, MB_HOST_ANY, MB_HOST_DOMAIN);
    raw(codec, &host->address, sizeof host->address);
    raw(codec, &host->mask, sizeof host->mask);
    optional_text(codec, &host->name);
    require(codec, host->name != NULL || host->kind < MB_HOST_NAME);
    raw(codec, &rule->ports, sizeof rule->ports);
    line_place(codec, &rule->at);
}

static void companion(struct mb_codec *codec, struct mb_loc *line)
{
    place(codec, line);
    require(codec, line->file != NULL && line->text != NULL && strchr(line->text, '%') != NULL);
}

static void box(struct mb_codec *codec, struct mb_box *box)
{
    for (size_t i = 0; i < sizeof box->traits; i++)
        mb_codec_flag(codec, (bool *)((char *)&box->traits + i));
    LIST(codec, &box->paths, path_line);
    LIST(codec, &box->renames, rename_line);
    LIST(codec, &box->sockets, unix_line);
    LIST(codec, &box->environment, env_line);
    LIST(codec, &box->limits, limit_line);
    LIST(codec, &box->network, net_rule);
    LIST(codec, &box->companions, companion);
    optional_place(codec, &box->display);
    optional_place(codec, &box->clipboard);
    for (enum mb_feature feature = 0; feature < MB_FEATURE_COUNT; feature++) {
        optional_place(codec, &box->features.allow[feature]);
        optional_place(codec, &box->features.deny[feature]);
    }
    optional_place(codec, &box->childbox);
    LIST(codec, &box->child_classes, mb_codec_text);
    mb_codec_flag(codec, &box->needs_labels);
    LIST(codec, &box->maptypes, place);
    optional_name(codec, &box->mapfile);
    LIST(codec, &box->keepbox_paths, name);
    mb_codec_flag(codec, &box->tolerates_metadata);
    mb_codec_flag(codec, &box->sets_umask);
    NUMBER(codec, box->umask, 0, PERMISSION_BITS);
    optional_name(codec, &box->home);
}

static void item(struct mb_codec *codec, struct mb_item *item)
{
    mb_codec_text(codec, &item->text);
    optional_place(codec, &item->at);
    NUMBER(codec, item->typed, 0, UINT32_MAX);
    NUMBER(codec, item->origin, MB_WRITTEN, MB_SCRATCH);
    mb_codec_flag(codec, &item->given);
    mb_codec_flag(codec, &item->quoted_star);
}

static void param(struct mb_codec *codec, struct mb_param *param)
{
    optional_text(codec, &param->name);
    LIST(codec, &param->values, item);
}

void mb_codec_selected_box(struct mb_codec *codec, struct mb_selected_box *selected)
{
    bool unlabelled = whether(codec, mb_is_unlabelled(selected));
    box(codec, &selected->box);
    optional_text(codec, &selected->type);
    place(codec, &selected->labelled);
    place(codec, &selected->accepted);
    optional_text(codec, &selected->box_file);
    optional_text(codec, &selected->own_state);
    optional_text(codec, &selected->class_name);
    LIST(codec, &selected->params, param);
    optional_text(codec, &selected->cwd);
    optional_text(codec, &selected->mapfile);
    mb_codec_flag(codec, &selected->may_exec);
    if (codec->reading && unlabelled && selected->box.childbox != NULL)
        selected->labelled = *selected->box.childbox;
}

void mb_codec_command(struct mb_codec *codec, struct mb_command *command)
{
    mb_strings words = {(const char **)command->argv};
    while (!codec->reading && command->argv[words.count] != NULL)
        words.count++;
    LIST(codec, &words, mb_codec_text);
    require(codec, words.count > 0);
    if (codec->reading) {
        MB_PUSH(codec->arena, &words, NULL);
        command->argv = words.items;
    }
    mb_codec_text(codec, &command->found);
    mb_codec_text(codec, &command->real);
    optional_text(codec, &command->cwd);
}
