/* What network rules mean, and addresses in the kernel's forms. Only numbers are looked up. */
#include "core/config/parse/endpoint.h"
#include "core/net/rules.h"
#include "support.h"

#include <arpa/inet.h>
#include <string.h>

static struct mb_address address(const char *text)
{
    struct mb_address out;
    const char *six = strchr(text, ':') ? text : mb_arena_format(&test_arena, "::ffff:%s", text);
    assert_int_equal(inet_pton(AF_INET6, six, out.bytes), 1);
    return out;
}

/* Each rule is four words: + or - and then c or a, the protocols (t, u or *), hosts and ports. */
static struct mb_network network(const char *text)
{
    static mb_net_rules lists[64];
    static size_t used;
    assert_true(used < MB_COUNT(lists));
    mb_net_rules *rules = &lists[used++];
    for (const char *const *word = split_words(text); text[0] != '\0' && *word; word += 4) {
        struct mb_net_rule rule = {word[0][0] == '+', word[0][1] == 'c' ? MB_CONNECT : MB_ACCEPT,
                                   (word[1][0] != 'u' ? MB_TCP : 0U) |
                                       (word[1][0] != 't' ? MB_UDP : 0U)};
        assert_true(mb_host_parse(&test_arena, word[2], &rule.host));
        assert_true(mb_ports_parse(word[3], &rule.ports));
        MB_PUSH(&test_arena, rules, rule);
    }
    return (struct mb_network){rules};
}

static bool reaches(const struct mb_network *box, const char *host, uint16_t port)
{
    return mb_net_allows(box, MB_CONNECT, MB_TCP, (struct mb_endpoint){address(host), port});
}

static void a_rule_takes_just_its_hosts_and_ports(void **state)
{
    (void)state;
    static const struct {
        const char *rule, *host, *other_host;
        uint16_t port, other_port;
    } rows[] = {
        {"+c t 192.0.2.1 80", "192.0.2.1", "192.0.2.2", 80, 81},
        {"+c t 192.0.*.* [80-90]", "192.0.255.255", "192.1.0.0", 90, 91},
        {"+c t 192.0.2.0/25 [80-90]", "192.0.2.127", "192.0.2.128", 80, 79},
        {"+c t 0.0.0.0/0 NON_SYSTEM_PORT", "192.0.2.1", "::192.0.2.1", 1024, 1023},
        {"+c t [2001:db8::]/32 6000/0xfff0", "2001:db8:ffff::1", "2001:db9::", 6015, 6016},
        {"+c t [::1] 65535", "::1", "127.0.0.1", 65535, 65534},
    };
    for (size_t i = 0; i < MB_COUNT(rows); i++) {
        struct mb_network box = network(rows[i].rule);
        struct mb_endpoint peer = {address(rows[i].host), rows[i].port};
        assert_true(reaches(&box, rows[i].host, rows[i].port));
        assert_false(reaches(&box, rows[i].other_host, rows[i].port));
        assert_false(reaches(&box, rows[i].host, rows[i].other_port));
        assert_false(mb_net_allows(&box, MB_CONNECT, MB_UDP, peer));
        assert_false(mb_net_allows(&box, MB_ACCEPT, MB_TCP, peer));
    }
}

static void deny_wins_in_any_order(void **state)
{
    (void)state;
    struct mb_network boxes[] = {network("-c * 192.0.2.1 80 +c t * *"),
                                 network("+c t * * -c * 192.0.2.1 80")};
    struct mb_endpoint peer = {address("192.0.2.1"), 80};
    for (size_t i = 0; i < MB_COUNT(boxes); i++) {
        assert_false(reaches(&boxes[i], "192.0.2.1", 80));
        assert_true(reaches(&boxes[i], "192.0.2.1", 81));
        assert_ptr_equal(mb_net_deciding_rule(&boxes[i], MB_CONNECT, MB_TCP, peer),
                         &boxes[i].rules->items[i]);
        assert_null(mb_net_deciding_rule(&boxes[i], MB_ACCEPT, MB_TCP, peer));
    }
}

static void a_child_has_what_every_box_above_it_has(void **state)
{
    (void)state;
    struct mb_network top = network("+c t * [80-82] +a t * 1 +a t * 2");
    struct mb_network middle = network("+c t 192.0.2.1 * +c t *.a.test * +a t * *");
    struct mb_network child = network("+c t * [82-83] +a t * [2-3]");
    middle.outer = &top;
    child.outer = &middle;
    for (uint16_t port = 0; port < 100; port++) {
        assert_int_equal(reaches(&child, "192.0.2.1", port), port == 82);
        assert_int_equal(mb_net_serves(&child, MB_TCP, port), port == 2);
    }
    assert_false(reaches(&child, "192.0.2.2", 82));
    assert_true(mb_net_resolves(&child, "www.a.test"));
    assert_false(mb_net_resolves(&child, "www.b.test"));
}

static void a_port_is_served_unless_everyone_is_denied(void **state)
{
    (void)state;
    struct mb_network box = network("+a t * [80-82] -a t 192.0.2.1 81 -a * * 82 +c t * 83");
    for (uint16_t port = 79; port < 85; port++) {
        assert_int_equal(mb_net_serves(&box, MB_TCP, port), port == 80 || port == 81);
        assert_false(mb_net_serves(&box, MB_UDP, port));
    }
}

static void only_allowed_names_resolve(void **state)
{
    (void)state;
    static const struct {
        const char *rules, *name;
        bool resolves;
    } rows[] = {
        {"", "a.test", false},
        {"+c t a.test 80", "a.test", true},
        {"+c t a.test 80", "www.a.test", false},
        {"+c t *.a.test 80", "x.y.a.test", true},
        {"+c t *.a.test 80", "a.test", false},
        {"+c t *.a.test 80", ".a.test", false},
        {"+c t *.a.test 80", "xxa.test", false},
        {"+c t *.a.test 80", "x.a.test.b.test", false},
        {"+c t 0.0.0.0/0 *", "a.test", false},
        {"+c t * 80", "a.test", true},
        {"+a t * 80", "a.test", false},
        {"+a t a.test 80", "a.test", true},
        {"+c t * * -c t a.test *", "a.test", false},
        {"+c t * * -c t a.test 80", "a.test", true},
        {"+c * * * -c t a.test *", "a.test", true},
    };
    for (size_t i = 0; i < MB_COUNT(rows); i++) {
        struct mb_network box = network(rows[i].rules);
        if (mb_net_resolves(&box, rows[i].name) != rows[i].resolves)
            fail_msg("%s under \"%s\"", rows[i].name, rows[i].rules);
    }
}

static void a_domain_allows_no_local_address_but_denies_one(void **state)
{
    (void)state;
    const struct mb_net_rule *rules =
        network("+c t *.a.test * -c t *.a.test * +c t x.a.test *").rules->items;
    struct mb_address far = address("192.0.2.1"), near = address("10.0.0.1");
    for (size_t i = 0; i < 3; i++) {
        assert_true(mb_net_rule_takes_name(&rules[i], "x.a.test", &far));
        assert_false(mb_net_rule_takes_name(&rules[i], "x.b.test", &far));
        assert_int_equal(mb_net_rule_takes_name(&rules[i], "x.a.test", &near), i != 0);
    }
}

static void a_name_means_the_addresses_in_the_dns_cache(void **state)
{
    (void)state;
    struct mb_network box = network("+c t a.test 80");
    struct mb_answers answers;
    /* The resolver answers for this "name" by itself. */
    box.rules->items[0].host.name = "192.0.2.1";
    assert_false(reaches(&box, "192.0.2.1", 80));
    static struct mb_dns_cache *dns_cache; /* a book is never freed */
    box.dns_cache = dns_cache = mb_dns_cache_new();
    assert_int_equal(mb_dns_cache_look_up(dns_cache, "192.0.2.2", &answers), 0);
    assert_false(reaches(&box, "192.0.2.1", 80));
    assert_int_equal(mb_dns_cache_look_up(dns_cache, "192.0.2.1", &answers), 0);
    assert_true(reaches(&box, "192.0.2.1", 80));
    assert_false(reaches(&box, "192.0.2.2", 80));
}

static void needs_follow_the_rules(void **state)
{
    (void)state;
    static const struct {
        const char *rules;
        struct mb_net_needs needs;
    } rows[] = {
        {"-c * * *", {0}},
        {"+c t 192.0.2.1 80", {.any = true}},
        {"+a t * 80", {.any = true}},
        {"+c t * 80", {.any = true, .names = true}},
        {"+c u *.a.test 80", {.any = true, .datagrams = true, .names = true}},
        {"+a u 192.0.2.1 80", {.any = true, .datagrams = true}},
        {"+a t 192.0.2.1 80", {.any = true, .picks_peers = true}},
        {"+a t * 80 -a t 192.0.2.1 80", {.any = true, .picks_peers = true}},
    };
    for (size_t i = 0; i < MB_COUNT(rows); i++) {
        struct mb_net_needs needs = mb_net_needs(network(rows[i].rules).rules);
        assert_memory_equal(&needs, &rows[i].needs, sizeof needs);
    }
}

static void local_addresses_end_where_their_blocks_do(void **state)
{
    (void)state;
    const char *const *local = split_words(
        "0.0.0.0 0.255.255.255 10.0.0.0 10.255.255.255 100.64.0.0 100.127.255.255 127.0.0.1 "
        "169.254.0.0 169.254.255.255 172.16.0.0 172.31.255.255 192.168.0.0 192.168.255.255 "
        "224.0.0.0 255.255.255.255 :: ::1 fc00:: fdff::1 fe80::1 feff::1 ff02::1 "
        "64:ff9b::10.0.0.1");
    const char *const *far = split_words(
        "1.0.0.0 9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 126.255.255.255 128.0.0.0 "
        "169.253.255.255 169.255.0.0 172.15.255.255 172.32.0.0 192.167.255.255 192.169.0.0 "
        "223.255.255.255 2001:db8::1 fbff::1 fe7f::1 64:ff9b::192.0.2.1");
    for (; *local != NULL; local++)
        if (!mb_address_is_local((struct mb_address[]){address(*local)}))
            fail_msg("%s is local", *local);
    for (; *far != NULL; far++)
        if (mb_address_is_local((struct mb_address[]){address(*far)}))
            fail_msg("%s is not local", *far);
}

/* Returns the least size that the kernel takes. */
static socklen_t make_raw(const char *text, struct sockaddr_storage *raw)
{
    struct sockaddr_in four = {AF_INET, htons(258)};
    struct sockaddr_in6 six = {AF_INET6, htons(258)};
    *raw = (struct sockaddr_storage){0};
    if (inet_pton(AF_INET, text, &four.sin_addr) == 1) {
        memcpy(raw, &four, sizeof four);
        return sizeof four;
    }
    assert_int_equal(inet_pton(AF_INET6, text, &six.sin6_addr), 1);
    memcpy(raw, &six, sizeof six);
    return offsetof(struct sockaddr_in6, sin6_scope_id);
}

static void destinations_are_settled_and_read_whole(void **state)
{
    (void)state;
    static const char *const rows[][2] = {
        {"192.0.2.1", "192.0.2.1"},
        {"0.0.0.0", "127.0.0.1"},
        {"0.0.0.1", "0.0.0.1"},
        {"::", "::1"},
        {"::ffff:192.0.2.1", "192.0.2.1"},
        {"::ffff:0.0.0.0", "127.0.0.1"},
        {"2001:db8::", "2001:db8::"},
    };
    for (size_t i = 0; i < MB_COUNT(rows); i++) {
        struct sockaddr_storage raw;
        struct mb_endpoint found;
        socklen_t size = make_raw(rows[i][0], &raw);
        mb_address_settle_destination(&raw);
        assert_false(mb_endpoint_read(&raw, size - 1, &found));
        assert_true(mb_endpoint_read(&raw, size, &found));
        struct mb_address_text shown = mb_address_text(&found.address);
        assert_string_equal(shown.text, rows[i][1]);
        assert_int_equal(found.port, 258);
        assert_int_equal(mb_address_is_v4(&found.address), strchr(rows[i][1], ':') == NULL);
        raw.ss_family = AF_UNIX;
        assert_false(mb_endpoint_read(&raw, sizeof raw, &found));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_takes_just_its_hosts_and_ports),
        cmocka_unit_test(deny_wins_in_any_order),
        cmocka_unit_test(a_child_has_what_every_box_above_it_has),
        cmocka_unit_test(a_port_is_served_unless_everyone_is_denied),
        cmocka_unit_test(only_allowed_names_resolve),
        cmocka_unit_test(a_domain_allows_no_local_address_but_denies_one),
        cmocka_unit_test(a_name_means_the_addresses_in_the_dns_cache),
        cmocka_unit_test(needs_follow_the_rules),
        cmocka_unit_test(local_addresses_end_where_their_blocks_do),
        cmocka_unit_test(destinations_are_settled_and_read_whole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
