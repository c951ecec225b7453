#include "proto/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

size_t printable_length(const char *text)
{
    /* The smallest code point of each length; for one and two bytes, the first past controls. */
    static const uint32_t least[] = { 0, 0x20, 0xa0, 0x800, 0x10000 };
    const unsigned char *byte = (const unsigned char *)text;
    size_t length = byte[0] < 0x80 ? 1 : byte[0] < 0xe0 ? 2 : byte[0] < 0xf0 ? 3 : 4;
    uint32_t point = length == 1 ? byte[0] : byte[0] & (0x7fU >> length);

    if ((byte[0] >= 0x7f && byte[0] < 0xc2) || byte[0] > 0xf4)
        return 0;
    for (size_t i = 1; i < length; i++) {
        if ((byte[i] & 0xc0) != 0x80)
            return 0;
        point = point << 6 | (byte[i] & 0x3f);
    }
    if (point < least[length] || point > 0x10ffff || (point >= 0xd800 && point < 0xe000))
        return 0;
    return length;
}

int error_set(struct error *error, int status, const char *format, ...)
{
    char message[sizeof error->message] = "";
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    for (char *at = message; *at;) {
        size_t length = printable_length(at);

        if (length)
            at += length;
        else
            *at++ = '?';
    }
    memcpy(error->message, message, sizeof message);
    return error->status = status;
}
