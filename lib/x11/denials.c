/* Reporting a refused request by its name. */
#include "x11/rules.h"

#include <stdio.h>
#include <string.h>

void mb_x_report_verdict(const struct mb_x_request *request, enum mb_x_verdict verdict)
{
    const struct mb_x_awaited *awaited = &request->awaited;
    char what[64] = "";
    if (request->conn->deny == NULL)
        return;
    if (awaited->row == NULL)
        snprintf(what, sizeof what, "request %u.%u", awaited->opcode, awaited->data);
    else if (verdict != MB_X_NO_CLIPBOARD)
        snprintf(what, sizeof what, "%s%.*s", verdict == MB_X_MALFORMED ? "a malformed " : "",
                 (int)strcspn(awaited->row->name, "?"), awaited->row->name);
    request->conn->deny(request->conn, what);
}

void mb_x_report_denial(const struct mb_x_request *request)
{
    mb_x_report_verdict(request, MB_X_REFUSE);
}
