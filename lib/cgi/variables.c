/* What a script is told of the request. */
#include "cgi/internal.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

/* Section 4.1 of RFC 3875. HTTPS is the variable that 4.1.18 names after the scheme. */
static const char *const standard[] = {
    "AUTH_TYPE",    "CONTENT_LENGTH",  "CONTENT_TYPE",    "GATEWAY_INTERFACE", "HTTPS",
    "PATH_INFO",    "PATH_TRANSLATED", "QUERY_STRING",    "REMOTE_ADDR",       "REMOTE_HOST",
    "REMOTE_IDENT", "REMOTE_USER",     "REQUEST_METHOD",  "SCRIPT_NAME",       "SERVER_NAME",
    "SERVER_PORT",  "SERVER_PROTOCOL", "SERVER_SOFTWARE",
};

static bool passes(const char *name)
{
    for (size_t i = 0; i < MB_COUNT(standard); i++)
        if (mb_equal(name, standard[i]))
            return true;
    /* A client sets HTTP_PROXY with a Proxy header, and libraries take it for their proxy. */
    return mb_starts_with(name, "HTTP_") && !mb_equal(name, "HTTP_PROXY") &&
           name[strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")] == '\0';
}

void mb_cgi_pass_variables(struct mb_arena *arena, mb_strings *environment)
{
    size_t own = --environment->count;
    for (char **entry = environ; *entry != NULL; entry++) {
        size_t length = strcspn(*entry, "=");
        bool wanted = (*entry)[length] == '=' && passes(mb_arena_copy_bytes(arena, *entry, length));
        for (size_t i = 0; wanted && i < own; i++)
            wanted = strncmp(environment->items[i], *entry, length + 1) != 0;
        if (wanted)
            MB_PUSH(arena, environment, *entry);
    }
    MB_PUSH(arena, environment, NULL);
}

/* Section 4.4: a query with no "=" is split at "+" and decoded. Servers may add backslashes. */
bool mb_cgi_opens_query(struct mb_arena *arena, const char *word)
{
    const char *query = getenv("QUERY_STRING");
    if (query == NULL || strchr(query, '=') != NULL)
        return false;
    query += strspn(query, "+");
    char *first = mb_arena_copy_bytes(arena, query, strcspn(query, "+")), *out = first;
    for (const char *in = first; *in != '\0'; in++) {
        char byte = *in;
        if (byte == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2])) {
            byte = (char)strtol((char[]){in[1], in[2], '\0'}, NULL, 16);
            in += 2;
        }
        if (byte != '\\')
            *out++ = byte;
    }
    *out = '\0';
    for (; *word != '\0'; word++)
        if (*word != '\\' && *word != *first++)
            return false;
    return *first == '\0';
}
