/* The caller's variables that a workspace gets. */
#include "cli/workspace/internal.h"

char *mb_without_url_credentials(struct mb_arena *arena, const char *text)
{
    char *copy = mb_arena_copy(arena, text);
    for (char *host = copy; (host = strstr(host, "://")) != NULL;) {
        host += strlen("://");
        /* Up to the last @ of this URL, since a password may hold an unescaped @ or slash. One that
         * follows a slash starts a name in the path, such as an npm scope, unless a password
         * has begun: a colon with no port after it. */
        const char *colon = host + strcspn(host, ":/[");
        bool in_password = *colon == ':' && colon[1 + strspn(colon + 1, "0123456789")] != '/';
        const char *next = strstr(host, "://"), *at = NULL;
        for (const char *c = host; c != next && *c != '\0' && strchr(" \t\n", *c) == NULL; c++)
            at = *c == '@' && (c == host || c[-1] != '/' || (in_password && !at)) ? c : at;
        if (at != NULL)
            memmove(host, at + 1, strlen(at + 1) + 1);
    }
    return copy;
}

char *mb_without_proxy_credentials(struct mb_arena *arena, const char *value)
{
    const char *at = strstr(value, "://") == NULL ? strrchr(value, '@') : NULL;
    return mb_without_url_credentials(arena, at != NULL ? at + 1 : value);
}

void mb_workspace_variables_pass(struct mb_workspace *workspace)
{
    for (char **entry = environ; entry != NULL && *entry != NULL; entry++) {
        size_t length = strcspn(*entry, "=");
        const char *name = mb_arena_copy_bytes(workspace->arena, *entry, length);
        if ((*entry)[length] != '=' || !mb_workspace_list_allows(workspace, "variable", name))
            continue;
        const char *value = *entry + length + 1;
        const char *clean = strcasestr(name, "proxy") != NULL
                                ? mb_without_proxy_credentials(workspace->arena, value)
                                : mb_without_url_credentials(workspace->arena, value);
        mb_workspace_add_variable(workspace, name, mb_equal(clean, value) ? NULL : clean);
    }
}
