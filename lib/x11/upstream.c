#include "x11/upstream.h"

#include "base/fd.h"
#include "protocol/display.h"
#include "x11/rules.h"

#include <X11/Xauth.h>
#include <limits.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xcb/xcb.h>

static uint32_t take_atom(xcb_connection_t *connection, xcb_intern_atom_cookie_t question)
{
    xcb_intern_atom_reply_t *reply = xcb_intern_atom_reply(connection, question, NULL);
    uint32_t atom = reply != NULL ? reply->atom : XCB_NONE;
    free(reply);
    return atom;
}

static xcb_intern_atom_cookie_t ask_for_atom(xcb_connection_t *connection, const char *name)
{
    return xcb_intern_atom(connection, false, strlen(name), name);
}

/* Some events go to every client, and would pile up. */
static void drop_events(xcb_connection_t *connection)
{
    for (void *event; (event = xcb_poll_for_queued_event(connection)) != NULL;)
        free(event);
}

static uint32_t intern(const struct mb_x_server *server, const char *name)
{
    drop_events(server->connection);
    return take_atom(server->connection, ask_for_atom(server->connection, name));
}

static uint32_t keyboard_holder(const struct mb_x_server *server)
{
    xcb_connection_t *connection = server->connection;
    drop_events(connection);
    xcb_query_pointer_cookie_t where = xcb_query_pointer(connection, server->roots[0]);
    xcb_get_input_focus_reply_t *focus =
        xcb_get_input_focus_reply(connection, xcb_get_input_focus(connection), NULL);
    xcb_query_pointer_reply_t *pointer = xcb_query_pointer_reply(connection, where, NULL);
    uint32_t holder = server->own_base; /* unknown, so not the group's */
    if (focus != NULL && pointer != NULL) {
        if (focus->focus != XCB_INPUT_FOCUS_POINTER_ROOT && !mb_x_is_root(server, focus->focus))
            holder = focus->focus;
        else if (pointer->same_screen)
            holder = pointer->child;
    }
    free(focus);
    free(pointer);
    return holder;
}

static bool learn_facts(struct mb_x_server *server)
{
    xcb_connection_t *connection = server->connection;
    const xcb_setup_t *setup = xcb_get_setup(connection);
    server->id_mask = setup->resource_id_mask;
    server->own_base = setup->resource_id_base;
    for (xcb_screen_iterator_t screen = xcb_setup_roots_iterator(setup);
         screen.rem > 0 && server->screen_count < MB_X_SCREENS_MAX; xcb_screen_next(&screen)) {
        server->roots[server->screen_count] = screen.data->root;
        server->colormaps[server->screen_count++] = screen.data->default_colormap;
    }

    /* Send every request before waiting for any reply, to pay for one round trip to a remote
     * server. */
    xcb_intern_atom_cookie_t atoms[MB_X_KNOWN_ATOMS_MAX];
    xcb_query_extension_cookie_t families[MB_X_FAMILY_COUNT];
    for (size_t i = 0; i < mb_x_known_atom_count; i++)
        atoms[i] = ask_for_atom(connection, mb_x_known_atoms[i].name);
    for (size_t i = MB_X_CORE + 1; i < MB_X_FAMILY_COUNT; i++)
        families[i] = xcb_query_extension(connection, strlen(mb_x_extension_names[i]),
                                          mb_x_extension_names[i]);
    server->words_max = xcb_get_maximum_request_length(connection);
    bool known = true;
    for (size_t i = 0; i < mb_x_known_atom_count; i++)
        known = (server->atoms[i] = take_atom(connection, atoms[i])) != XCB_NONE && known;
    for (size_t i = MB_X_CORE + 1; i < MB_X_FAMILY_COUNT; i++) {
        xcb_query_extension_reply_t *reply =
            xcb_query_extension_reply(connection, families[i], NULL);
        if (reply != NULL && reply->present) {
            server->families[i].opcode = reply->major_opcode;
            server->families[i].first_event = reply->first_event;
        }
        free(reply);
    }
    return known && server->screen_count > 0;
}

/* Xauthority lists a local server under the host name, and a remote one under its address. */
static void find_cookie(struct mb_x_upstream *upstream, int display)
{
    const struct sockaddr_in *four = (const struct sockaddr_in *)&upstream->address;
    const struct in6_addr *six = &((const struct sockaddr_in6 *)&upstream->address)->sin6_addr;
    char host[HOST_NAME_MAX + 1] = "", number[16];
    (void)gethostname(host, sizeof host - 1);
    unsigned short family = FamilyLocal, size = strlen(host);
    const void *address = host;
    if (four->sin_family == AF_INET && four->sin_addr.s_addr != htonl(INADDR_LOOPBACK)) {
        family = XCB_FAMILY_INTERNET;
        address = &four->sin_addr;
        size = sizeof four->sin_addr;
    } else if (four->sin_family == AF_INET6 && !IN6_IS_ADDR_LOOPBACK(six)) {
        family = XCB_FAMILY_INTERNET_6;
        address = six;
        size = sizeof *six;
    }
    snprintf(number, sizeof number, "%d", display);
    Xauth *found = XauGetAuthByAddr(family, size, address, strlen(number), number,
                                    strlen(MB_X_COOKIE_NAME), MB_X_COOKIE_NAME);
    if (found == NULL)
        return;
    if (found->data_length <= sizeof upstream->server.cookie)
        memcpy(upstream->server.cookie, found->data,
               upstream->server.cookie_size = found->data_length);
    XauDisposeAuth(found);
}

int mb_x_upstream_fd(const struct mb_x_server *server)
{
    return xcb_get_file_descriptor(server->connection);
}

bool mb_x_upstream_open(struct mb_x_upstream *upstream)
{
    struct mb_display_name name;
    if (!mb_display_name_read(getenv("DISPLAY"), &name))
        return false;
    *upstream =
        (struct mb_x_upstream){.server = {.intern = intern, .keyboard_holder = keyboard_holder},
                               .address_size = sizeof upstream->address};
    struct mb_x_server *server = &upstream->server;
    server->connection = xcb_connect(NULL, NULL);
    if (xcb_connection_has_error(server->connection) || !learn_facts(server) ||
        getpeername(mb_x_upstream_fd(server), (struct sockaddr *)&upstream->address,
                    &upstream->address_size) < 0) {
        xcb_disconnect(server->connection);
        return false;
    }
    find_cookie(upstream, name.number);
    return true;
}

int mb_x_upstream_dial(const struct mb_x_upstream *upstream)
{
    int family = upstream->address.ss_family;
    MB_OWNED_FD fd = mb_checked(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    if (fd < 0)
        return fd;
    if (family != AF_UNIX)
        (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    int result = mb_checked(
        connect(fd, (const struct sockaddr *)&upstream->address, upstream->address_size));
    return result < 0 ? result : mb_fd_give(&fd);
}
