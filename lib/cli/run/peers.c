#include "cli/run/peers.h"

#include "base/quote.h"
#include "base/text.h"

/* The program chose the name, so it must not be able to slip a wildcard or a list into the advice.
 */
static bool is_one_host(const char *host)
{
    static const char bytes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._";
    return host[0] != '-' && host[strspn(host, bytes)] == '\0';
}

/* A resolver that is refused a name tries it again with each search domain added. */
static bool is_retry(const struct mb_losses *losses, const struct mb_refused_peer *peer)
{
    for (const struct mb_refused_peer *first = losses->peers; first < peer; first++)
        if (mb_starts_with(peer->host, first->host) && peer->host[strlen(first->host)] == '.')
            return true;
    return false;
}

void mb_peers_say_refused(const struct mb_run_spec *spec, const struct mb_result *result, FILE *log)
{
    struct mb_arena *arena = spec->arena;
    const struct mb_losses *losses = result->losses;
    const char *options = "";
    if (result->program_status == 0 || result->limited || spec->request->on_audit_event != NULL)
        return;
    for (unsigned i = 0; i < losses->peer_count; i++) {
        const struct mb_refused_peer *peer = &losses->peers[i];
        bool is_v6 = peer->port != 0 && strchr(peer->host, ':') != NULL;
        if (!is_v6 && (!is_one_host(peer->host) || is_retry(losses, peer)))
            continue;
        const char *word = mb_arena_format(arena, is_v6 ? "[%s]" : "%s", peer->host);
        if (peer->port != 0)
            word = mb_arena_format(arena, "%s:%u", word, peer->port);
        options = mb_arena_format(arena, "%s --net %s", options, mb_quote_for_shell(arena, word));
    }
    if (options[0] != '\0')
        mb_say(log, "%s was refused a connection; to allow it:%s",
               mb_path_base(spec->command.argv[0]), options);
}
