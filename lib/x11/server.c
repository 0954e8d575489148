#include "x11/server.h"

#include "base/arena.h"

const char *const mb_x_extension_names[MB_X_FAMILY_COUNT] = {
    [MB_X_BIG_REQUESTS] = "BIG-REQUESTS",
    [MB_X_DOUBLE_BUFFER] = "DOUBLE-BUFFER",
    [MB_X_GENERIC_EVENTS] = "Generic Event Extension",
    [MB_X_RANDR] = "RANDR",
    [MB_X_RENDER] = "RENDER",
    [MB_X_SHAPE] = "SHAPE",
    [MB_X_XC_MISC] = "XC-MISC",
    [MB_X_XFIXES] = "XFIXES",
    [MB_X_XINERAMA] = "XINERAMA",
    [MB_X_XINPUT] = "XInputExtension",
    [MB_X_XKB] = "XKEYBOARD",
};

const struct mb_x_known_atom mb_x_known_atoms[] = {
    {"RESOURCE_MANAGER", MB_X_SETTING},
    {"SCREEN_RESOURCES", MB_X_SETTING},
    {"WM_ICON_SIZE", MB_X_SETTING},
    {"_GTK_WORKAREAS", MB_X_SETTING},
    {"_ICC_PROFILE", MB_X_SETTING},
    {"_NET_CURRENT_DESKTOP", MB_X_SETTING},
    {"_NET_DESKTOP_GEOMETRY", MB_X_SETTING},
    {"_NET_DESKTOP_VIEWPORT", MB_X_SETTING},
    {"_NET_NUMBER_OF_DESKTOPS", MB_X_SETTING},
    {"_NET_SUPPORTED", MB_X_SETTING},
    {"_NET_WORKAREA", MB_X_SETTING},
    {"_XKB_RULES_NAMES", MB_X_SETTING},

    {"CUT_BUFFER0", MB_X_CUT_BUFFER},
    {"CLIPBOARD", MB_X_CLIPBOARD},
    {"PRIMARY", MB_X_CLIPBOARD},
    {"SECONDARY", MB_X_CLIPBOARD},
    {"DELETE", MB_X_EDIT},
    {"INSERT_PROPERTY", MB_X_EDIT},
    {"INSERT_SELECTION", MB_X_EDIT},
    {"MULTIPLE", MB_X_EDIT},

    {"WM_CHANGE_STATE", MB_X_WM_MESSAGE},
    {"_GTK_SHOW_WINDOW_MENU", MB_X_WM_MESSAGE},
    {"_NET_CLOSE_WINDOW", MB_X_WM_MESSAGE},
    {"_NET_MOVERESIZE_WINDOW", MB_X_WM_MESSAGE},
    {"_NET_REQUEST_FRAME_EXTENTS", MB_X_WM_MESSAGE},
    {"_NET_WM_DESKTOP", MB_X_WM_MESSAGE},
    {"_NET_WM_FULLSCREEN_MONITORS", MB_X_WM_MESSAGE},
    {"_NET_WM_MOVERESIZE", MB_X_WM_MESSAGE},
    {"_NET_WM_STATE", MB_X_WM_MESSAGE},

    {"_NET_ACTIVE_WINDOW", MB_X_WM_ACTIVATE},
    {"_NET_SUPPORTING_WM_CHECK", MB_X_WM_CHECK},
    {"_NET_WM_NAME", MB_X_WM_NAME},
    {"_NET_WM_PID", MB_X_WM_PID},
    {"WM_PROTOCOLS", MB_X_WM_PROTOCOLS},
    {"_NET_WM_PING", MB_X_WM_PING},
    {"WM_TAKE_FOCUS", MB_X_WM_TAKE_FOCUS},
};
const size_t mb_x_known_atom_count = MB_COUNT(mb_x_known_atoms);
_Static_assert(MB_COUNT(mb_x_known_atoms) <= MB_X_KNOWN_ATOMS_MAX, "each needs a place");

static size_t index_of(const uint32_t *values, size_t count, uint32_t wanted)
{
    size_t i = 0;
    while (i < count && values[i] != wanted)
        i++;
    return i;
}

bool mb_x_is_root(const struct mb_x_server *server, uint32_t window)
{
    return index_of(server->roots, server->screen_count, window) < server->screen_count;
}

bool mb_x_is_default_colormap(const struct mb_x_server *server, uint32_t colormap)
{
    return index_of(server->colormaps, server->screen_count, colormap) < server->screen_count;
}

enum mb_x_role mb_x_role_of(const struct mb_x_server *server, uint32_t atom)
{
    size_t i = index_of(server->atoms, mb_x_known_atom_count, atom);
    return i < mb_x_known_atom_count ? mb_x_known_atoms[i].role : MB_X_PLAIN;
}
