/* The table of requests, and the rules that its rows name. */
#ifndef MB_X11_RULES_H
#define MB_X11_RULES_H

#include "x11/connection.h"

#include <xcb/xproto.h>

enum mb_x_verdict {
    MB_X_REFUSE, /* the server gets a request that does nothing; a reply is made up, of zeros */
    MB_X_IGNORE, /* the same, but it is not worth telling */
    MB_X_NO_CLIPBOARD, /* the same, and is told as a want of the clipboard */
    MB_X_PASS,         /* perhaps changed */
    MB_X_MALFORMED,    /* the connection is closed */
};

/* What is kept from a request until its reply. */
struct mb_x_awaited {
    const struct mb_x_row *row; /* NULL: an unknown request, which gets an error */
    uint16_t sequence;
    uint8_t opcode, data; /* as the client sent them */
    bool refused;
    uint8_t status;      /* the second byte of a made-up reply */
    bool special;        /* for the row's censor */
    uint32_t sync_round; /* its round, if it is the filter's own; else 0 */
};

struct mb_x_request {
    struct mb_x_connection *conn;
    uint8_t data;  /* the second byte */
    uint8_t *body; /* what follows the length */
    size_t words;  /* of the body; at least as many as the row's shape has */
    struct mb_x_awaited awaited;
    uint8_t spare[96]; /* for a body that must grow */
};

struct mb_x_reply {
    struct mb_x_connection *conn;
    uint8_t *bytes;
    size_t size; /* may be made smaller */
    bool special;
};

typedef enum mb_x_verdict mb_x_rule(struct mb_x_request *request);
typedef void mb_x_censor(struct mb_x_reply *reply);

struct mb_x_row {
    const char *name; /* ends in ? if there is a reply; NULL if there is no such request */
    /* A letter for each word of the body, as far as any matters:
     *   -  no resource, or one that the rule judges
     *   o  one of the group's own                     z  the same, or none
     *   r  one of its own, or a root                  c  its own colormap, a default one, or none
     *   s  a picture that it may read, or none
     *   w  a window to look at; a root is put in the place of one that it may not see
     *   {  a mask, followed by a value for each bit; the remaining letters are for the bits
     *   *  the remaining letters repeat to the end
     * NULL refuses the request. */
    const char *shape;
    mb_x_rule *rule;     /* if any, has the last word */
    mb_x_censor *censor; /* if any, edits the server's reply */
};

struct mb_x_table {
    const struct mb_x_row *rows;
    size_t count;
};
extern const struct mb_x_table mb_x_tables[MB_X_FAMILY_COUNT];

static inline uint32_t mb_x_word(const struct mb_x_request *request, size_t index)
{
    return mb_x_get32(request->conn, request->body + 4 * index);
}

static inline void mb_x_set_word(const struct mb_x_request *request, size_t index, uint32_t value)
{
    mb_x_put32(request->conn, request->body + 4 * index, value);
}

/* denials.c */

/* Passes the name of a refused request to the connection's `deny`. */
void mb_x_report_verdict(const struct mb_x_request *request, enum mb_x_verdict verdict);
/* The same, for a request that passes only in part. */
void mb_x_report_denial(const struct mb_x_request *request);

/* judge.c */
/* Applies the row in `request->awaited`, and tells of a refusal. */
enum mb_x_verdict mb_x_judge(struct mb_x_request *request);
mb_x_rule mb_x_ignore;

/* extensions.c */
mb_x_rule mb_x_query_extension, mb_x_enable_big_requests;
mb_x_censor mb_x_list_extensions, mb_x_free_ids;

/* windows.c */
mb_x_rule mb_x_create_window, mb_x_change_window, mb_x_destroy_window, mb_x_reparent_window,
    mb_x_configure_window;
mb_x_censor mb_x_query_tree, mb_x_translate_coordinates;

/* pictures.c */
mb_x_rule mb_x_get_image, mb_x_create_picture, mb_x_free_picture, mb_x_glyphs8, mb_x_glyphs16,
    mb_x_glyphs32;
mb_x_censor mb_x_image;
bool mb_x_may_read_picture(const struct mb_x_connection *conn, uint32_t picture);

/* properties.c */
mb_x_rule mb_x_change_property, mb_x_get_property, mb_x_list_properties;
mb_x_censor mb_x_property, mb_x_properties;
bool mb_x_may_read_property(const struct mb_x_connection *conn, uint32_t window, uint32_t property);

/* selections.c */
mb_x_rule mb_x_own_selection, mb_x_convert_selection, mb_x_get_selection_owner,
    mb_x_watch_selection;
/* Changes a group's own atom for a selection, at `at`, back to the usual one. */
void mb_x_restore_selection(const struct mb_x_connection *conn, uint8_t *at);
void mb_x_begin_transfer(const struct mb_x_connection *conn, uint32_t window, uint32_t property);
/* Has that window asked for the clipboard in that property, or in any if it is 0? */
bool mb_x_in_transfer(const struct mb_x_connection *conn, uint32_t window, uint32_t property);

/* messages.c */
mb_x_rule mb_x_send_event;

/* input.c */
mb_x_rule mb_x_grab_pointer, mb_x_grab_button, mb_x_grab_keyboard, mb_x_grab_key, mb_x_set_focus,
    mb_x_set_device_focus, mb_x_warp_pointer, mb_x_grab_device, mb_x_select_device_events;
mb_x_censor mb_x_focus;
/* The user, or the window manager, has turned to the group. */
void mb_x_note_use(const struct mb_x_connection *conn);
void mb_x_note_invitation(const struct mb_x_connection *conn);

/* settings.c */
mb_x_rule mb_x_fail, mb_x_keep_property, mb_x_keep_device_property, mb_x_client_flags;

/* state.c */
mb_x_censor mb_x_pointer, mb_x_device_pointer, mb_x_devices, mb_x_keyboard_state;
/* Each takes out of an event the modifiers and buttons that went down elsewhere. */
void mb_x_censor_pointer_event(const struct mb_x_connection *conn, uint8_t *event, bool is_motion);
void mb_x_censor_device_event(const struct mb_x_connection *conn, uint8_t *event, size_t size,
                              bool is_motion);
void mb_x_censor_device_change(const struct mb_x_connection *conn, uint8_t *event, size_t size);

/* events.c */
/* Edits an event, and says whether the client gets it. */
bool mb_x_admit_event(struct mb_x_connection *conn, uint8_t *event, size_t size);

#endif
