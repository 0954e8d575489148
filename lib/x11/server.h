/* What the filter knows of the real X server. */
#ifndef MB_X11_SERVER_H
#define MB_X11_SERVER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The extensions that are understood. No other is shown. */
enum mb_x_family {
    MB_X_CORE,
    MB_X_BIG_REQUESTS,
    MB_X_DOUBLE_BUFFER,
    MB_X_GENERIC_EVENTS,
    MB_X_RANDR,
    MB_X_RENDER,
    MB_X_SHAPE,
    MB_X_XC_MISC,
    MB_X_XFIXES,
    MB_X_XINERAMA,
    MB_X_XINPUT,
    MB_X_XKB,
    MB_X_FAMILY_COUNT
};
/* As on the wire; NULL for the core protocol. */
extern const char *const mb_x_extension_names[MB_X_FAMILY_COUNT];

/* What an atom's name means to the filter. */
enum mb_x_role {
    MB_X_PLAIN,
    MB_X_SETTING,     /* a property of the root that anyone may read */
    MB_X_CUT_BUFFER,  /* one that is part of the clipboard */
    MB_X_CLIPBOARD,   /* a selection that is */
    MB_X_EDIT,        /* a target that has a selection's owner change its document */
    MB_X_WM_MESSAGE,  /* asks the window manager for something about one window */
    MB_X_WM_ACTIVATE, /* asks it for the focus */
    MB_X_WM_CHECK,    /* names the window that shows that it is running */
    MB_X_WM_NAME,
    MB_X_WM_PID,
    MB_X_WM_PROTOCOLS,
    MB_X_WM_PING,
    MB_X_WM_TAKE_FOCUS,
};

struct mb_x_known_atom {
    const char *name;
    enum mb_x_role role;
};
extern const struct mb_x_known_atom mb_x_known_atoms[];
extern const size_t mb_x_known_atom_count;

enum { MB_X_SCREENS_MAX = 16, MB_X_KNOWN_ATOMS_MAX = 64 };

struct mb_x_server {
    size_t screen_count;
    uint32_t roots[MB_X_SCREENS_MAX], colormaps[MB_X_SCREENS_MAX];
    uint32_t id_mask;   /* the bits of a resource's id that its client chooses */
    uint32_t own_base;  /* the other bits, for the filter's own connection */
    uint32_t words_max; /* of a big request */
    struct {
        uint8_t opcode, first_event; /* 0 if there is none */
    } families[MB_X_FAMILY_COUNT];
    uint32_t atoms[MB_X_KNOWN_ATOMS_MAX]; /* for each of mb_x_known_atoms */

    char cookie[256];
    size_t cookie_size;
    int64_t now; /* in seconds, from any start */

    /* These two ask over the filter's own connection. The first gives 0 on failure. */
    uint32_t (*intern)(const struct mb_x_server *server, const char *name);
    /* The window that would get a key now; 0 if none but a root would. */
    uint32_t (*keyboard_holder)(const struct mb_x_server *server);
    void *connection;
};

#define MB_X_COOKIE_NAME "MIT-MAGIC-COOKIE-1"

bool mb_x_is_root(const struct mb_x_server *server, uint32_t window);
bool mb_x_is_default_colormap(const struct mb_x_server *server, uint32_t colormap);
enum mb_x_role mb_x_role_of(const struct mb_x_server *server, uint32_t atom);

#endif
