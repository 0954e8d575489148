/* boxes/workspace.list: the allow-lists, which are data so that they can be read and reviewed. */
#include "cli/workspace/internal.h"

#include <fnmatch.h>

int mb_workspace_list_read(struct mb_workspace *workspace, struct mb_err *err)
{
    struct mb_arena *arena = workspace->arena;
    const char *path = mb_path_join(arena, workspace->spec->dirs.share, "boxes/workspace.list");
    char *text = mb_workspace_read(arena, path);
    if (text == NULL)
        return mb_fail(err, MB_NOWHERE, "cannot read %s", path);
    for (char *line; (line = strsep(&text, "\n")) != NULL;) {
        mb_strings words = {0};
        for (char *word; (word = strsep(&line, " \t\r")) != NULL && word[0] != '#';)
            if (word[0] != '\0')
                MB_PUSH(arena, &words, word);
        if (words.count > 1)
            MB_PUSH(arena, &workspace->list, words);
    }
    return 0;
}

mb_strings mb_workspace_list_words(const struct mb_workspace *workspace, const char *keyword)
{
    mb_strings words = {0};
    MB_EACH(line, &workspace->list)
        for (size_t i = 1; i < line->count && mb_equal(line->items[0], keyword); i++)
            MB_PUSH(workspace->arena, &words, line->items[i]);
    return words;
}

static bool matches(const struct mb_workspace *workspace, const char *keyword, const char *name,
                    int flags)
{
    MB_EACH(line, &workspace->list)
        for (size_t i = 1; i < line->count && mb_equal(line->items[0], keyword); i++)
            if (fnmatch(line->items[i], name, flags) == 0)
                return true;
    return false;
}

bool mb_workspace_list_allows(const struct mb_workspace *workspace, const char *keyword,
                              const char *name)
{
    return matches(workspace, keyword, name, mb_equal(keyword, "variable") ? 0 : FNM_CASEFOLD) &&
           !matches(workspace, "secret", name, FNM_CASEFOLD);
}
