#include "service/program/language.h"

#include "base/fd.h"
#include "base/path.h"
#include "base/text.h"
#include "service/job/home.h"
#include "service/yaml/document.h"

#include <strings.h>

enum { SOURCE_BYTES_MAX = 16 * 1024 * 1024 };

static int read_language(struct mb_arena *arena, const struct mb_yaml *node,
                         struct mb_language *language, struct mb_err *err)
{
    static const char *const keys[] = {"name",    "shebang", "marker", "build", "run",
                                       "endings", "shared",  "needs",  NULL};
    const char **texts[] = {&language->name, &language->shebang, &language->marker,
                            &language->build, &language->run};
    mb_strings *lists[] = {&language->endings, &language->shared, &language->needs};
    *language = (struct mb_language){node->key->text, node->key->text, "", "", "", ""};
    MB_TRY(mb_yaml_expect_keys(node, keys, err));
    for (size_t i = 0; keys[i] != NULL; i++) {
        const struct mb_yaml *member = mb_yaml_member(node, keys[i]);
        if (member != NULL)
            MB_TRY(i < MB_COUNT(texts)
                       ? mb_yaml_text(member, texts[i], err)
                       : mb_yaml_texts(arena, member, lists[i - MB_COUNT(texts)], err));
    }
    return 0;
}

int mb_languages_read(struct mb_arena *arena, const char *share, mb_languages *languages,
                      struct mb_err *err)
{
    const struct mb_yaml *root;
    *languages = (mb_languages){0};
    MB_TRY(mb_yaml_read(arena, mb_path_join(arena, share, "compilers.yaml"), &root, err));
    MB_TRY(mb_yaml_expect(root, MB_MAPPING, err));
    MB_EACH(node, &root->members) {
        struct mb_language language;
        MB_TRY(read_language(arena, node, &language, err));
        MB_PUSH(arena, languages, language);
    }
    return 0;
}

const struct mb_language *mb_language_named(const mb_languages *languages, const char *code)
{
    MB_EACH(language, languages)
        if (mb_equal(language->code, code))
            return language;
    return NULL;
}

static bool ends_with_any(const char *file, const mb_strings *endings)
{
    MB_EACH(ending, endings)
        if (mb_ends_with(file, *ending))
            return true;
    return false;
}

static bool has_shebang(int directory, const char *file, const char *word)
{
    char line[256];
    if (mb_read_start(directory, file, line, sizeof line) < 0)
        return false;
    line[strcspn(line, "\n")] = '\0';
    return mb_starts_with(line, "#!") && strstr(line, word) != NULL;
}

mb_strings mb_language_sources(struct mb_arena *arena, const struct mb_language *language,
                               const mb_strings *files)
{
    mb_strings sources = {0};
    MB_EACH(file, files)
        if (ends_with_any(*file, &language->endings) || ends_with_any(*file, &language->shared))
            MB_PUSH(arena, &sources, *file);
    return sources.count > 0 ? sources : *files;
}

int mb_language_of(const mb_languages *languages, int directory, const mb_strings *files,
                   const struct mb_language **language, struct mb_err *err)
{
    const struct mb_language *rival = NULL;
    size_t most = 0;
    *language = NULL;
    MB_EACH(each, languages) {
        size_t own = 0, shared = 0;
        bool claimed = false;
        MB_EACH(file, files) {
            bool is_shared = ends_with_any(*file, &each->shared);
            own += ends_with_any(*file, &each->endings);
            shared += is_shared;
            claimed = claimed || (is_shared && has_shebang(directory, *file, each->shebang));
        }
        /* A #! line breaks the tie with the language that owns the ending. */
        size_t weight = claimed ? 2 * (own + shared) + 1 : 2 * own;
        if (weight > 0 && weight >= most) {
            rival = weight == most ? *language : NULL;
            *language = each;
            most = weight;
        }
    }
    if (*language == NULL)
        return mb_fail(err, MB_NOWHERE, "no file has the ending of a known language, such as .c");
    if (rival != NULL)
        return mb_fail(err, MB_NOWHERE, "there are as many files in %s as in %s", rival->name,
                       (*language)->name);
    return 0;
}

static bool holds_marker(int directory, const char *file, const char *marker)
{
    MB_SCOPED_BYTES(text);
    return marker[0] != '\0' && mb_job_home_read(directory, file, SOURCE_BYTES_MAX, &text) >= 0 &&
           strstr(mb_bytes_text(&text), marker) != NULL;
}

int mb_language_entry_point(const struct mb_language *language, int directory,
                            const mb_strings *files, const char **entry, struct mb_err *err)
{
    size_t found = 0;
    MB_EACH(file, files) {
        const char *name = mb_path_base(*file);
        if (files->count == 1 || strncasecmp(name, "main.", strlen("main.")) == 0 ||
            mb_starts_with(name, "__main__.")) {
            *entry = *file;
            return 0;
        }
        if (holds_marker(directory, *file, language->marker)) {
            *entry = *file;
            found++;
        }
    }
    if (found == 1)
        return 0;
    return mb_fail(err, MB_NOWHERE, "of several files in %s, name the one to start with main%s",
                   language->name, language->endings.count > 0 ? language->endings.items[0] : "");
}
