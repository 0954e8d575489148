/* Reading pixels.
 *
 * The core protocol leaves out the parts of a window that others cover. RENDER does not, so a
 * picture of a window can be drawn on but never read. */
#include "x11/rules.h"

#include <string.h>

enum { GLYPHS_AT = 24, GLYPH_HEAD_BYTES = 8, CHANGES_GLYPH_SET = 0xff, CREATE_SOLID_FILL = 33 };

/* GetImage on another client's window is redirected to the root, whose pixels are replaced with
 * black. */
enum mb_x_verdict mb_x_get_image(struct mb_x_request *request)
{
    const struct mb_x_server *server = request->conn->group->server;
    uint32_t drawable = mb_x_word(request, 0);
    if (mb_x_owns(request->conn, drawable))
        return MB_X_PASS;
    mb_x_report_denial(request);
    if (!mb_x_is_root(server, drawable))
        mb_x_set_word(request, 0, server->roots[0]);
    request->awaited.special = true;
    return MB_X_PASS;
}

void mb_x_image(struct mb_x_reply *reply)
{
    if (reply->special)
        memset(reply->bytes + MB_X_EVENT_BYTES, 0, reply->size - MB_X_EVENT_BYTES);
}

bool mb_x_may_read_picture(const struct mb_x_connection *conn, uint32_t picture)
{
    const uint8_t *marks = mb_x_marks(conn, picture);
    return marks != NULL && !(*marks & MB_X_ON_SCREEN);
}

/* Another connection's drawable could become a window before the server has seen this request. */
enum mb_x_verdict mb_x_create_picture(struct mb_x_request *request)
{
    uint8_t *picture = mb_x_marks(request->conn, mb_x_word(request, 0));
    const uint8_t *drawable = mb_x_marks(request->conn, mb_x_word(request, 1));
    if (picture == NULL)
        return MB_X_REFUSE;
    /* If CreatePicture on a root were refused, the later FreePicture would be an X error. So it
     * becomes CreateSolidFill of a transparent colour. */
    if (mb_x_is_root(request->conn->group->server, mb_x_word(request, 1))) {
        mb_x_report_denial(request);
        request->data = CREATE_SOLID_FILL;
        request->words = 3;
        memset(request->body + 4, 0, 8);
    } else if (drawable == NULL || *drawable & MB_X_WINDOW) {
        *picture |= MB_X_ON_SCREEN;
    }
    return MB_X_PASS;
}

enum mb_x_verdict mb_x_free_picture(struct mb_x_request *request)
{
    uint8_t *marks = mb_x_marks(request->conn, mb_x_word(request, 0));
    if (marks != NULL && request->words == 1)
        *marks &= ~MB_X_ON_SCREEN;
    return MB_X_PASS;
}

/* A run of glyphs can change to another set, which would show what text its owner has drawn. */
static enum mb_x_verdict check_glyphs(const struct mb_x_request *request, size_t glyph_bytes)
{
    const size_t size = 4 * request->words;
    for (size_t at = GLYPHS_AT; at + GLYPH_HEAD_BYTES < size;) {
        size_t count = request->body[at];
        at += GLYPH_HEAD_BYTES;
        if (count == CHANGES_GLYPH_SET && !mb_x_owns(request->conn, mb_x_word(request, at / 4)))
            return MB_X_REFUSE;
        at += count == CHANGES_GLYPH_SET ? 4 : mb_x_padded(count * glyph_bytes);
    }
    return MB_X_PASS;
}

enum mb_x_verdict mb_x_glyphs8(struct mb_x_request *request)
{
    return check_glyphs(request, 1);
}

enum mb_x_verdict mb_x_glyphs16(struct mb_x_request *request)
{
    return check_glyphs(request, 2);
}

enum mb_x_verdict mb_x_glyphs32(struct mb_x_request *request)
{
    return check_glyphs(request, 4);
}
