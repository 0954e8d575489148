/* Checking a request's resources against its row's shape. */
#include "x11/rules.h"

#include <string.h>

enum mb_x_verdict mb_x_ignore(struct mb_x_request *request)
{
    (void)request;
    return MB_X_IGNORE;
}

static bool fits(const struct mb_x_request *request, size_t index, char letter)
{
    const struct mb_x_connection *conn = request->conn;
    const struct mb_x_server *server = conn->group->server;
    uint32_t id = mb_x_word(request, index);
    switch (letter) {
    case '-':
        return true;
    case 'o':
        return mb_x_owns(conn, id);
    case 'z':
        return id == XCB_NONE || mb_x_owns(conn, id);
    case 'r':
        return mb_x_is_root(server, id) || mb_x_owns(conn, id);
    case 'c':
        return id == XCB_NONE || mb_x_is_default_colormap(server, id) || mb_x_owns(conn, id);
    case 's':
        return id == XCB_NONE || mb_x_may_read_picture(conn, id);
    case 'w':
        if (!mb_x_owns(conn, id) && !mb_x_may_see(conn, id)) {
            mb_x_report_denial(request);
            mb_x_set_word(request, index, server->roots[0]);
        }
        return true;
    default:
        return false;
    }
}

/* A bit that has no letter may be a resource of some later version. */
static enum mb_x_verdict check_values(const struct mb_x_request *request, size_t at,
                                      const char *letters)
{
    uint32_t mask = mb_x_word(request, at++);
    if (request->words != at + (size_t)__builtin_popcount(mask))
        return MB_X_MALFORMED;
    for (; mask != 0; mask >>= 1, letters++)
        if (*letters == '\0' || (mask & 1 && !fits(request, at++, *letters)))
            return MB_X_REFUSE;
    return MB_X_PASS;
}

static enum mb_x_verdict check_shape(const struct mb_x_request *request, const char *shape)
{
    size_t fixed = strcspn(shape, "{*");
    if (request->words < fixed + (shape[fixed] == '{'))
        return MB_X_MALFORMED;
    for (size_t i = 0; i < fixed; i++)
        if (!fits(request, i, shape[i]))
            return MB_X_REFUSE;
    if (shape[fixed] == '{')
        return check_values(request, fixed, shape + fixed + 1);
    const char *cycle = shape + fixed + 1;
    for (size_t i = fixed; shape[fixed] == '*' && i < request->words; i++)
        if (!fits(request, i, cycle[(i - fixed) % strlen(cycle)]))
            return MB_X_REFUSE;
    return MB_X_PASS;
}

enum mb_x_verdict mb_x_judge(struct mb_x_request *request)
{
    const struct mb_x_row *row = request->awaited.row;
    enum mb_x_verdict verdict = MB_X_REFUSE;
    if (row != NULL && row->shape != NULL)
        verdict = check_shape(request, row->shape);
    if (verdict == MB_X_PASS && row->rule != NULL)
        verdict = row->rule(request);
    if (verdict != MB_X_PASS && verdict != MB_X_IGNORE)
        mb_x_report_verdict(request, verdict);
    return verdict;
}
