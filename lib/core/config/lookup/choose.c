/* From a label to an entry, from the entry to a box, and from the box's text to its rules. */
#include "base/path.h"
#include "base/text.h"
#include "core/config/lookup/apply_usage.h"
#include "core/config/lookup/complete.h"
#include "core/config/lookup/internal.h"
#include "core/config/parse/match.h"

#include <errno.h>
#include <strings.h>
#include <sys/stat.h>

struct chooser {
    struct mb_arena *arena;
    struct mb_config *config;
    const struct mb_command *command;
    const struct mb_cli_options *options;
    struct mb_selected_box *selected;
    struct mb_err *err;
    struct mb_facts facts;
};

static enum mb_presence look(const struct mb_facts *facts, const char *name)
{
    char path[2 * PATH_MAX];
    struct stat status;
    bool relative = name[0] != '/' && facts->cwd != NULL;
    int length = snprintf(path, sizeof path, "%s%s%s", relative ? facts->cwd : "",
                          relative ? "/" : "", name);
    if (name[0] == '\0' || length >= PATH_MAX || lstat(path, &status) < 0)
        return MB_ABSENT;
    if (S_ISDIR(status.st_mode))
        return MB_IS_DIRECTORY;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode) ? MB_IS_DIRECTORY_LINK : MB_IS_FILE;
}

static struct chooser start(struct mb_arena *arena, struct mb_config *config,
                            const struct mb_command *command, const struct mb_cli_options *options,
                            struct mb_selected_box *selected, struct mb_err *err)
{
    *selected =
        (struct mb_selected_box){.cwd = command->cwd ? mb_arena_copy(arena, command->cwd) : NULL};
    struct mb_facts facts = {options->cgi ? NULL : command->argv, command->cwd, config->dirs->home,
                             .look = look};
    return (struct chooser){arena, config, command, options, selected, err, facts};
}

static int absolute(struct chooser *c, const char *name, struct mb_loc at, const char **path)
{
    *path = name;
    /* The current directory is the script's, where it could write a box of its own. */
    if (name[0] != '/' && c->options->cgi) {
        if (strchr(name, '/') != NULL)
            return mb_fail(c->err, at, "under CGI a box needs its absolute path, not %s", name);
        *path = mb_path_join(c->arena, c->config->boxes, name);
        return 0;
    }
    if (name[0] != '/' && c->command->cwd == NULL)
        return mb_fail(c->err, at, "cannot find %s: the current directory was deleted", name);
    *path = mb_path_join(c->arena, c->command->cwd, name);
    return 0;
}

/* Reads `path`; if that is absent and `name` is bare, the shipped box of that name. */
static int read_named_box(struct chooser *c, const char *name, const char *path, unsigned flags,
                          struct mb_loc at, struct mb_text *text)
{
    struct mb_file *file;
    struct stat status;
    int result = mb_config_read_file(c->config, path, flags, at, &file, c->err);
    const char *shipped = mb_path_join(c->arena, c->config->boxes, name);
    if (result == -ENOENT && strchr(name, '/') == NULL && stat(shipped, &status) == 0)
        result = mb_config_read_file(c->config, shipped, 0, at, &file, c->err);
    *text = file->text;
    return result;
}

static int include_box(void *context, const char *name, struct mb_loc at, struct mb_text *text,
                       struct mb_err *err)
{
    struct chooser *c = context;
    const char *path = mb_config_beside(c->arena, at.file, name);
    (void)err; /* it is c->err */
    if (mb_loc_is_option(at))
        MB_TRY(absolute(c, name, at, &path));
    return read_named_box(c, name, path, 0, at, text);
}

static int read_mapfile(struct chooser *c)
{
    const struct mb_mapcap *mapcap;
    MB_TRY(absolute(c, c->selected->box.mapfile->path, MB_NOWHERE, &c->selected->mapfile));
    MB_TRY(mb_mapcap_load(c->config, c->selected->mapfile, 0, &mapcap, c->err));
    for (size_t n = 0; n < mapcap->lines.count; n++)
        if (mapcap->lines.items[n]->kind != MB_MAPCAP_PROGRAM)
            return mb_fail(c->err, mapcap->lines.items[n]->at,
                           "a shell's mapfile holds only program lines");
    return 0;
}

static int refuse_workspace(const struct chooser *c)
{
    (void)mb_refuse(c->err, MB_NOWHERE, "%s needs a workspace, which only mapbox run or dev makes",
                    c->command->found);
    c->err->cause = MB_NEEDS_WORKSPACE;
    return -MB_NEEDS_WORKSPACE;
}

static int open_workspace(const struct chooser *c)
{
    const struct mb_selected_box *selected = c->selected;
    if (selected->class_name == NULL || !mb_equal(selected->class_name, "workspace"))
        return 0;
    const struct mb_workspace_hooks *hooks = c->options->workspace;
    if (hooks == NULL)
        return refuse_workspace(c);
    return hooks->open_root(hooks->context, &selected->params.items[0].values, c->err);
}

static int build_box(struct chooser *c, struct mb_text text)
{
    MB_TRY(open_workspace(c));
    struct mb_config *config = c->config;
    struct mb_selected_box *selected = c->selected;
    struct mb_box_input input = {.rules = c->options->rules,
                                 .limits = c->options->limits,
                                 .params = selected->params,
                                 .class_name = selected->class_name,
                                 .home = config->dirs->home,
                                 .include = include_box,
                                 .context = c};
    struct mb_file *common, *site;
    MB_TRY(mb_config_read_file(config, mb_path_join(c->arena, config->boxes, "common.box"), 0,
                               MB_NOWHERE, &common, c->err));
    MB_TRY(mb_config_read_file(config, mb_path_join(c->arena, config->dirs->site, "site.box"),
                               MB_MAY_BE_ABSENT, MB_NOWHERE, &site, c->err));
    MB_PUSH(c->arena, &input.texts, common->text);
    if (site->error == 0)
        MB_PUSH(c->arena, &input.texts, site->text);
    MB_PUSH(c->arena, &input.texts, text);

    selected->box_file = text.file;
    MB_TRY(mb_read_box(c->arena, &input, &selected->box, c->err));
    mb_box_complete(c->arena, c->options, selected);
    if (c->options->exact)
        selected->box.tolerates_metadata = false;
    if (c->facts.parsed != NULL)
        MB_TRY(mb_usage_apply(c->arena, &c->facts, c->options, selected, c->err));
    return selected->box.mapfile != NULL ? read_mapfile(c) : 0;
}

static int build_box_at(struct chooser *c, const char *path, struct mb_loc at)
{
    struct mb_file *file;
    MB_TRY(mb_config_read_file(c->config, path, 0, at, &file, c->err));
    return build_box(c, file->text);
}

static const char *shipped_box(const struct chooser *c, const char *class_name)
{
    return mb_arena_format(c->arena, "%s/%s.box", c->config->boxes, class_name);
}

static int add_param(struct chooser *c, const char *name, const struct mb_argument *argument)
{
    if (c->facts.own == NULL && mb_argument_uses(argument, MB_META_OWN)) {
        bool is_state;
        c->facts.own = mb_location_own_directory(c->arena, c->config->dirs, c->command,
                                                 c->options->cgi, &is_state);
        c->selected->own_state = is_state ? c->facts.own : NULL;
    }
    if (c->facts.root == NULL && mb_argument_uses(argument, MB_META_ROOT)) {
        const struct mb_workspace_hooks *hooks = c->options->workspace;
        if (hooks == NULL)
            return refuse_workspace(c);
        MB_TRY(hooks->find_root(hooks->context, &c->facts.root, c->err));
    }
    struct mb_param param = {name};
    MB_TRY(mb_argument_expand(c->arena, argument, &c->facts, &param.values, c->err));
    MB_PUSH(c->arena, &c->selected->params, param);
    return 0;
}

static int choose_by_box(struct chooser *c)
{
    const struct mb_loc option = {"--box"};
    for (size_t n = 0; n < c->options->params.count; n++) {
        const char *const *text = &c->options->params.items[n];
        struct mb_argument argument;
        MB_TRY(mb_argument_parse(c->arena, (struct mb_loc){"--param", *text}, &argument, c->err));
        MB_TRY(add_param(c, NULL, &argument));
    }
    const char *path;
    struct mb_text text;
    c->selected->labelled = c->selected->accepted = option;
    MB_TRY(absolute(c, c->options->box, option, &path));
    MB_TRY(read_named_box(c, c->options->box, path, MB_MAY_BE_STREAM, option, &text));
    return build_box(c, text);
}

/* The first entry that matches, or else the `trust own` line if that applies. */
static int find_acceptance(struct chooser *c, const struct mb_mapcap *mapcap,
                           const struct mb_label *label, const struct mb_mapcap_line **accepted)
{
    for (size_t n = 0; n < mapcap->lines.count; n++) {
        const struct mb_mapcap_line *const *each = &mapcap->lines.items[n];
        const struct mb_mapcap_line *line = *each;
        if (line->kind == MB_MAPCAP_TRUST && !label->is_claim && label->type.shipped != NULL)
            *accepted = *accepted != NULL ? *accepted : line;
        if (line->kind != MB_MAPCAP_ENTRY || !mb_equal(line->name, label->type.name))
            continue;
        MB_SCOPED_ARENA(scratch);
        struct mb_type entry;
        MB_TRY(mb_mapcap_type(&scratch, line, &entry, c->err));
        int matches = mb_type_matches(&entry, &label->type, &c->facts, c->err);
        MB_TRY(matches);
        if (matches) {
            *accepted = line;
            return 0;
        }
    }
    return 0;
}

static int check_claim(struct chooser *c, const struct mb_type *claim)
{
    MB_TRY(mb_claim_check(claim, &c->facts, c->err));
    for (size_t i = 0; i < c->selected->params.count; i++) {
        enum mb_parameter_kind kind = mb_type_kind(claim, i);
        MB_EACH(item, &c->selected->params.items[i].values)
            if (kind == MB_KIND_PATH || kind == MB_KIND_UNKNOWN)
                MB_TRY(mb_claim_distrust_links(c->arena, &c->facts, item, c->err));
    }
    return 0;
}

static int choose_by_label(struct chooser *c, const struct mb_label *label)
{
    const struct mb_type *type = &label->type;
    c->selected->type = type->text;
    c->selected->class_name = type->name;
    c->selected->labelled = type->at;
    c->facts.parsed = label->parsed;
    for (size_t i = 0; i < type->arguments.count; i++)
        MB_TRY(add_param(c, type->shipped != NULL ? type->shipped->params[i].name : NULL,
                         &type->arguments.items[i]));
    if (label->is_claim)
        MB_TRY(check_claim(c, type));

    const struct mb_mapcap_line *line = NULL;
    const struct mb_mapcap *mapcap;
    MB_TRY(mb_mapcap_of_user(c->config, &mapcap, c->err));
    MB_TRY(find_acceptance(c, mapcap, label, &line));
    if (line == NULL)
        return mb_refuse_unaccepted(c->config, mapcap, c->command, label, c->err);
    c->selected->accepted = line->at;
    if (line->kind == MB_MAPCAP_TRUST)
        return build_box_at(c, shipped_box(c, type->name), line->at);
    int result = build_box_at(c, mb_mapcap_entry_box(c->arena, c->config, line), line->at);
    if (result == -ENOENT && c->selected->box_file == NULL && strchr(line->file, '/') == NULL)
        mb_hint(c->err, "a bare name is a shipped box; one beside the mapcap is ./%s", line->file);
    return result;
}

int mb_box_select(struct mb_arena *arena, struct mb_config *config,
                  const struct mb_command *command, const struct mb_cli_options *options,
                  struct mb_selected_box *selected, struct mb_err *err)
{
    struct chooser c = start(arena, config, command, options, selected, err);
    if (options->box != NULL && options->type != NULL)
        return mb_fail(err, MB_NOWHERE, "give --type or --box, not both");
    if (options->box != NULL)
        return choose_by_box(&c);
    if (options->params.count > 0)
        return mb_fail(err, MB_NOWHERE, "--param needs --box; a MAP-type has its own arguments");

    struct mb_label label = {0};
    if (options->type != NULL) {
        struct mb_loc at = {"--type", options->type};
        MB_TRY(mb_type_parse(arena, at, MB_AS_LABEL, &label.type, NULL, err));
        return choose_by_label(&c, &label);
    }
    int labelled = mb_label_find(arena, config, command, NULL, options->cgi, &label, err);
    MB_TRY(labelled);
    if (labelled && label.parsed != NULL)
        MB_TRY(mb_usage_read_lists(arena, options, &label.parsed, err));
    if (labelled)
        return choose_by_label(&c, &label);
    const struct mb_mapcap *mapcap;
    MB_TRY(mb_mapcap_of_user(config, &mapcap, err));
    return mb_refuse_unlabelled(config, mapcap, command, label.remark, err);
}

int mb_box_select_claim(struct mb_arena *arena, struct mb_config *config,
                        const struct mb_command *command, const struct mb_type *claim,
                        struct mb_selected_box *selected, struct mb_err *err)
{
    const struct mb_cli_options none = {0};
    struct chooser c = start(arena, config, command, &none, selected, err);
    return choose_by_label(&c, &(struct mb_label){*claim, .is_claim = true});
}

static int admits_child(struct chooser *c, const struct mb_box *parent, const struct mb_type *type)
{
    int admitted = parent->needs_labels && parent->maptypes.count == 0;
    for (size_t i = 0; admitted == 0 && i < parent->maptypes.count; i++)
        admitted = mb_maptype_admits(parent->maptypes.items[i], type, &c->facts, c->err);
    for (size_t n = 0; n < parent->child_classes.count; n++)
        admitted = admitted != 0 ? admitted : mb_equal(parent->child_classes.items[n], type->name);
    if (admitted != 0)
        return admitted;
    return mb_refuse(c->err, *parent->childbox, "%s is labelled %s, which may not be a child here",
                     c->command->found, type->text);
}

static bool inherits(const struct mb_selected_box *parent, const char *from, const char *to)
{
    if (from == NULL)
        return false;
    bool is_editor = parent->class_name != NULL && mb_equal(parent->class_name, "editor");
    if (strcasecmp(from, "files") == 0 && (mb_equal(to, "infiles") || mb_equal(to, "outfiles")))
        return is_editor;
    return strcasecmp(from, to) == 0;
}

/* The child may start in another directory, so relative names are made absolute. */
static void inherit_param(struct chooser *c, const struct mb_selected_box *parent,
                          struct mb_class_param wanted)
{
    struct mb_param param = {wanted.name};
    for (size_t n = 0; n < parent->params.count; n++) {
        const struct mb_param *own = &parent->params.items[n];
        for (size_t i = 0; inherits(parent, own->name, wanted.name) && i < own->values.count; i++) {
            struct mb_item item = own->values.items[i];
            if (wanted.kind == MB_KIND_PATH && item.text[0] != '/') {
                if (parent->cwd == NULL)
                    continue;
                size_t length = strlen(parent->cwd);
                item.text =
                    mb_arena_format(c->arena, "%s/%s",
                                    mb_marked_from_text(c->arena, parent->cwd, length), item.text);
                item.typed += item.origin != MB_WRITTEN ? (uint32_t)length + 1 : 0;
            }
            MB_PUSH(c->arena, &param.values, item);
        }
    }
    MB_PUSH(c->arena, &c->selected->params, param);
}

static int choose_unlabelled_child(struct chooser *c, const struct mb_selected_box *parent)
{
    const struct mb_box *box = &parent->box;
    struct mb_selected_box *selected = c->selected;
    size_t listed = box->child_classes.count;
    const struct mb_class *last =
        listed > 0 ? mb_class_find(box->child_classes.items[listed - 1]) : NULL;
    if (last == NULL)
        return mb_refuse(c->err, *box->childbox, "%s has no label", c->command->found);
    selected->type = last->usage;
    selected->class_name = last->name;
    selected->labelled = selected->accepted = *box->childbox;
    for (size_t i = 0; i < last->count; i++)
        inherit_param(c, parent, last->params[i]);
    MB_TRY(build_box_at(c, shipped_box(c, last->name), *box->childbox));

    selected->box.childbox = box->childbox;
    selected->box.child_classes = box->child_classes;
    selected->box.keepbox_paths = box->keepbox_paths;
    for (size_t n = 0; n < box->paths.count; n++) {
        const struct mb_path_line *line = &box->paths.items[n];
        struct mb_path_line runnable = *line;
        runnable.rights &= MB_READ | MB_EXEC;
        if (line->allow && (line->rights & MB_EXEC) && line->name.path[0] == '/')
            MB_PUSH(c->arena, &selected->box.paths, runnable);
    }
    return 0;
}

int mb_box_select_child(struct mb_arena *arena, struct mb_config *config,
                        const struct mb_command *command, const struct mb_selected_box *parent,
                        struct mb_selected_box *selected, struct mb_err *err)
{
    const struct mb_cli_options none = {0};
    struct chooser c = start(arena, config, command, &none, selected, err);
    struct mb_label label;
    int labelled = mb_label_find(arena, config, command, parent->mapfile, false, &label, err);
    MB_TRY(labelled);
    if (!labelled)
        return choose_unlabelled_child(&c, parent);
    MB_TRY(admits_child(&c, &parent->box, &label.type));
    return choose_by_label(&c, &label);
}
