/* The server's own settings, which may be read but not changed. */
#include "x11/rules.h"

enum { CONFIGURATION_FAILED = 3 };

/* A reply of zeros would say that the change was made. */
enum mb_x_verdict mb_x_fail(struct mb_x_request *request)
{
    uint8_t opcode = request->awaited.opcode;
    request->awaited.status = opcode == XCB_SET_POINTER_MAPPING    ? XCB_MAPPING_STATUS_BUSY
                              : opcode == XCB_SET_MODIFIER_MAPPING ? XCB_MAPPING_STATUS_FAILURE
                                                                   : CONFIGURATION_FAILED;
    return MB_X_REFUSE;
}

/* Reading a property of an output, or of a device, can also delete it. */
enum mb_x_verdict mb_x_keep_property(struct mb_x_request *request)
{
    request->body[20] = false;
    return MB_X_PASS;
}

enum mb_x_verdict mb_x_keep_device_property(struct mb_x_request *request)
{
    request->body[2] = false;
    return MB_X_PASS;
}

/* One of XKB's flags has the server change the keyboard's controls when the client ends. */
enum mb_x_verdict mb_x_client_flags(struct mb_x_request *request)
{
    const uint32_t auto_reset = 1 << 2;
    for (size_t i = 1; i <= 5; i++)
        mb_x_set_word(request, i, i <= 2 ? mb_x_word(request, i) & ~auto_reset : 0);
    return MB_X_PASS;
}
