/* `connect` and `accept`. A word is cut at its own colons, commas and slashes before its macros
 * are expanded, so a parameter is always one host or one port. */
#include "base/text.h"
#include "core/config/parse/endpoint.h"
#include "core/config/parse/internal.h"
#include "core/config/parse/word.h"

#include <strings.h>

static const char DEFAULT_PORT[] = "default=";

static struct mb_item slice(struct mb_reader *reader, struct mb_item item, const char *start,
                            const char *end)
{
    item.text = mb_arena_copy_bytes(reader->arena, start, (size_t)(end - start));
    return item;
}

static struct mb_item after(struct mb_item item, const char *mark)
{
    item.text = mark + 1;
    return item;
}

static int expand_list(struct mb_reader *reader, struct mb_item list, mb_items *atoms)
{
    if (list.given) {
        MB_PUSH(reader->arena, atoms, list);
        return 0;
    }
    mb_items pieces = mb_word_split_commas(reader->arena, list), values = {0};
    if (pieces.count == 0) {
        mb_fail(reader->err, *list.at, "expected both hosts and ports");
        return mb_hint(reader->err, "write HOSTS:PORTS, with * for any");
    }
    MB_EACH(piece, &pieces)
        MB_TRY(mb_macro_expand_word(reader, *piece, &values));
    MB_EACH(value, &values) {
        mb_items parts =
            value->given ? (mb_items){value, 1, 1} : mb_word_split_commas(reader->arena, *value);
        MB_EACH(part, &parts)
            MB_PUSH(reader->arena, atoms, *part);
    }
    return 0;
}

/* These two return 0 for a value that is dropped: one from the program's arguments that is not
 * exactly one host, or one port. */
static int read_host(struct mb_reader *reader, struct mb_item item, struct mb_host *host)
{
    const char *text = mb_reader_plain(reader, item);
    bool good = mb_host_parse(reader->arena, text, host);
    if (item.origin == MB_ARGUMENT)
        return good && mb_host_is_single(host);
    return good ? 1 : mb_host_error(text, *item.at, reader->err);
}

static int read_ports(struct mb_reader *reader, struct mb_item item, struct mb_ports *ports)
{
    const char *text = mb_reader_plain(reader, item);
    bool good = mb_ports_parse(text, ports);
    if (item.origin == MB_ARGUMENT)
        return good && mb_ports_is_single(*ports);
    return good ? 1 : mb_ports_error(text, *item.at, reader->err);
}

static int add_host(struct mb_reader *reader, struct mb_net_rule rule, struct mb_item host,
                    mb_items ports)
{
    int host_kept = read_host(reader, host, &rule.host);
    MB_TRY(host_kept);
    MB_EACH(port, &ports) {
        MB_TRY(mb_macro_spend(reader, strlen(port->text) + sizeof rule, *rule.at));
        int port_kept = read_ports(reader, *port, &rule.ports);
        MB_TRY(port_kept);
        if (host_kept && port_kept)
            MB_PUSH(reader->arena, &reader->box->network, rule);
    }
    return 0;
}

static int add_pairs(struct mb_reader *reader, struct mb_net_rule rule, struct mb_item host_list,
                     struct mb_item port_list)
{
    bool by_default =
        !port_list.given && strncasecmp(port_list.text, DEFAULT_PORT, strlen(DEFAULT_PORT)) == 0;
    port_list.text += by_default ? strlen(DEFAULT_PORT) : 0;
    mb_items hosts = {0}, ports = {0};
    MB_TRY(expand_list(reader, host_list, &hosts));
    MB_TRY(expand_list(reader, port_list, &ports));
    MB_EACH(port, &ports)
        MB_TRY(read_ports(reader, *port, &rule.ports));
    MB_EACH(host, &hosts) {
        const char *colon = by_default ? mb_port_colon(host->text) : NULL;
        if (colon == NULL) {
            MB_TRY(add_host(reader, rule, *host, ports));
            continue;
        }
        struct mb_item own = after(*host, colon);
        MB_TRY(add_host(reader, rule, slice(reader, *host, host->text, colon),
                        (mb_items){&own, 1, 1}));
    }
    return 0;
}

/* The first colon outside brackets, or the terminator. */
static const char *next_colon(const char *text)
{
    for (bool inside = false; *text != '\0' && (inside || *text != ':'); text++)
        inside = *text == '[' || (inside && *text != ']');
    return text;
}

static int no_port(struct mb_reader *reader, struct mb_item item)
{
    mb_fail(reader->err, *item.at, "'%.200s' is not HOSTS:PORTS", mb_reader_plain(reader, item));
    return mb_hint(reader->err, "write example.com:443, example.com:* or [2001:db8::1]:443");
}

/* Figure 3 of the paper joins pairs with slashes: 128.111.*.*:80/128.32.*.*:8080. */
static int add_written(struct mb_reader *reader, struct mb_net_rule rule, struct mb_item word)
{
    for (const char *start = word.text;;) {
        const char *colon = next_colon(start);
        if (*colon == '\0')
            return no_port(reader, word);
        const char *limit = next_colon(colon + 1);
        const char *end = *limit == '\0' ? limit : colon + strcspn(colon, "/,");
        if (end > limit)
            return no_port(reader, word);
        MB_TRY(add_pairs(reader, rule, slice(reader, word, start, colon),
                         slice(reader, word, colon + 1, end)));
        if (*end == '\0')
            return 0;
        start = end + 1;
    }
}

static int add_word(struct mb_reader *reader, struct mb_net_rule rule, struct mb_item word)
{
    if (*next_colon(word.text) != '\0')
        return add_written(reader, rule, word);
    mb_items values = {0};
    MB_TRY(mb_macro_expand_word(reader, word, &values));
    MB_EACH(value, &values) {
        const char *colon = mb_port_colon(value->text);
        if (!value->given)
            MB_TRY(add_written(reader, rule, *value));
        else if (colon != NULL)
            MB_TRY(add_pairs(reader, rule, slice(reader, *value, value->text, colon),
                             after(*value, colon)));
        else if (value->origin != MB_ARGUMENT)
            return no_port(reader, *value);
    }
    return 0;
}

enum target { TCP, UDP, BOTH, UNIX, DISPLAY, CLIPBOARD };

static int read_endpoints(struct mb_reader *reader, enum mb_direction direction, bool allow,
                          int target)
{
    static const unsigned protocols[] = {[TCP] = MB_TCP, [UDP] = MB_UDP, [BOTH] = MB_TCP | MB_UDP};
    do {
        struct mb_item word;
        MB_TRY(mb_reader_next_joined(reader, "HOSTS:PORTS", &word));
        struct mb_net_rule rule = {allow, direction, protocols[target], .at = word.at};
        MB_TRY(add_word(reader, rule, word));
    } while (mb_reader_has_words(reader));
    return 0;
}

int mb_read_connect(struct mb_reader *reader)
{
    static const char *const targets[] = {"tcp", "udp", "*", "unix", "display", "clipboard", NULL};
    int allow = mb_reader_next_verdict(reader);
    MB_TRY(allow);
    int target = mb_reader_next_keyword(reader, "protocol", targets);
    MB_TRY(target);
    if (target < UNIX)
        return read_endpoints(reader, MB_CONNECT, allow, target);
    if (target == UNIX)
        return mb_read_sockets(reader, allow);

    bool *denied = target == DISPLAY ? &reader->display_denied : &reader->clipboard_denied;
    const struct mb_loc **line =
        target == DISPLAY ? &reader->box->display : &reader->box->clipboard;
    *denied = *denied || !allow;
    *line = *denied ? NULL : reader->words.items[0].at;
    return 0;
}

int mb_read_accept(struct mb_reader *reader)
{
    static const char *const targets[] = {"tcp", "udp", "*", NULL};
    int allow = mb_reader_next_verdict(reader);
    MB_TRY(allow);
    int target = mb_reader_next_keyword(reader, "protocol", targets);
    MB_TRY(target);
    return read_endpoints(reader, MB_ACCEPT, allow, target);
}
