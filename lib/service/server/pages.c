/* The editor's files, the list of languages, and the health check. */
#include "service/server/start.h"

#include "base/dirs.h"
#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "service/http/messages.h"
#include "service/yaml/document.h"

#include <fcntl.h>

enum { PAGE_BYTES_MAX = 16 << 20 };
#define JSON "application/json"

static void add_page(struct mb_arena *arena, struct mb_http_site *site, struct mb_http_page page)
{
    page.bytes = mb_arena_copy_bytes(arena, page.bytes, page.size);
    MB_PUSH(arena, &site->pages, page);
}

static void add_text(struct mb_arena *arena, struct mb_http_site *site, const char *path,
                     const char *type, const char *text)
{
    add_page(arena, site, (struct mb_http_page){path, type, text, strlen(text)});
}

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {{".html", "text/html; charset=utf-8"},
                                           {".css", "text/css; charset=utf-8"},
                                           {".js", "text/javascript; charset=utf-8"},
                                           {".svg", "image/svg+xml"},
                                           {".txt", "text/plain; charset=utf-8"}};
    for (size_t i = 0; i < MB_COUNT(types); i++)
        if (mb_ends_with(name, types[i][0]))
            return types[i][1];
    return NULL;
}

struct loading {
    struct mb_arena *arena;
    struct mb_http_site *site;
    int directory;
};

static int load_file(void *context, const struct dirent *entry)
{
    const struct loading *loading = context;
    MB_SCOPED_BYTES(content);
    const char *name = entry->d_name, *type = type_of(name);
    if (type == NULL)
        return 0;
    MB_OWNED_FD file = mb_checked(openat(loading->directory, name, O_RDONLY | O_CLOEXEC));
    MB_TRY(file);
    MB_TRY(mb_bytes_read(&content, file, PAGE_BYTES_MAX));
    const char *path =
        mb_arena_format(loading->arena, "/%s", mb_equal(name, "index.html") ? "" : name);
    add_page(loading->arena, loading->site,
             (struct mb_http_page){path, type, mb_bytes_text(&content), content.size});
    return 0;
}

static bool is_installed(struct mb_arena *arena, const char *program)
{
    const char *path = mb_search_path(arena, MB_JOB_PATH, "/", program);
    return path != NULL && access(path, X_OK) == 0;
}

static int add_language(struct mb_arena *arena, const struct mb_yaml *node, json_t *installed,
                        struct mb_err *err)
{
    enum { REQUIRED = 3, TEXTS = 5 };
    static const char *const keys[] = {"name", "file", "cmd", "mode", "template", "needs", NULL};
    mb_strings needs = {0};
    MB_TRY(mb_yaml_expect_keys(node, keys, err));
    json_auto_t *language = json_pack("{s:s}", "id", node->key->text);
    for (size_t i = 0; i < TEXTS; i++) {
        const char *text = "";
        if (mb_yaml_member(node, keys[i]) != NULL)
            MB_TRY(mb_yaml_text(mb_yaml_member(node, keys[i]), &text, err));
        else if (i < REQUIRED)
            return mb_fail(err, node->key->at, "this language has no %s", keys[i]);
        json_object_set_new(language, keys[i], json_string(text));
    }
    if (mb_yaml_member(node, "needs") != NULL)
        MB_TRY(mb_yaml_texts(arena, mb_yaml_member(node, "needs"), &needs, err));
    MB_EACH(program, &needs)
        if (!is_installed(arena, *program))
            return 0;
    json_array_append(installed, language);
    return 0;
}

static int load_languages(struct mb_arena *arena, struct mb_server_settings *settings,
                          struct mb_err *err)
{
    const char *path = settings->languages != NULL
                           ? settings->languages
                           : mb_path_join(arena, settings->runner.share, "languages.yaml");
    const struct mb_yaml *root;
    MB_SCOPED_BYTES(text);
    json_auto_t *installed = json_array();
    MB_TRY(mb_yaml_read(arena, path, &root, err));
    MB_TRY(mb_yaml_expect_keys(root, (const char *const[]){"languages", NULL}, err));
    const struct mb_yaml *all = mb_yaml_member(root, "languages");
    if (all == NULL)
        return mb_fail(err, root->at, "expected the key languages");
    MB_TRY(mb_yaml_expect(all, MB_MAPPING, err));
    MB_EACH(node, &all->members)
        MB_TRY(add_language(arena, node, installed, err));
    mb_http_add_json(&text, json_pack("{s:O}", "languages", installed));
    add_page(arena, &settings->site,
             (struct mb_http_page){"/languages", JSON, text.data, text.size, true});
    return 0;
}

int mb_server_load_pages(struct mb_arena *arena, struct mb_server_settings *settings,
                         struct mb_err *err)
{
    const char *path = mb_path_join(arena, settings->runner.share, "editor");
    MB_OWNED_FD editor = open(path, O_PATH | O_CLOEXEC);
    int result = editor < 0 ? 0
                            : mb_dir_list(editor, load_file,
                                          &(struct loading){arena, &settings->site, editor});
    if (result < 0)
        return mb_fail_errno(err, MB_NOWHERE, -result, "cannot read the editor in %s", path);
    /* The first page of a path is the one served. */
    add_text(arena, &settings->site, "/", type_of(".txt"),
             "This mapbox was built without its editor, which needs libjs-codemirror and "
             "node-xterm.\n");
    add_text(arena, &settings->site, "/healthz", JSON, "{\"status\":\"ok\"}");
    return load_languages(arena, settings, err);
}
