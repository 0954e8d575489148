#include "protocol/display.h"

#include "base/text.h"

bool mb_display_name_read(const char *text, struct mb_display_name *name)
{
    const char *colon = text != NULL ? strrchr(text, ':') : NULL;
    if (colon == NULL || text[0] == '/')
        return false;
    size_t digits = strcspn(colon + 1, ".");
    const char *dot = colon + 1 + digits;
    name->number = mb_text_decimal(colon + 1, digits);
    name->screen = *dot != '\0' ? mb_text_decimal(dot + 1, strlen(dot + 1)) : 0;

    const char *slash = memchr(text, '/', (size_t)(colon - text));
    const char *host = slash != NULL ? slash + 1 : text;
    size_t length = (size_t)(colon - host);
    if (mb_starts_with(text, "unix/") || mb_starts_with(text, "unix:")) {
        length = 0;
    } else if (length == 0 && slash != NULL) {
        host = "localhost";
        length = strlen(host);
    } else if (length > 2 && host[0] == '[' && host[length - 1] == ']') {
        host++;
        length -= 2;
    }
    if (length >= sizeof name->host)
        return false;
    memcpy(name->host, host, length);
    name->host[length] = '\0';
    return name->number >= 0 && name->number <= UINT16_MAX - MB_DISPLAY_FIRST_PORT &&
           name->screen >= 0;
}
