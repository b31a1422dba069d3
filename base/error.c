#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

bool error_set(Error *error, const char *format, ...) {
    if (!error)
        return false;
    Error fresh = {.unsupported = false}; // an argument may be the old message
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, arguments);
    va_end(arguments);
    *error = fresh;
    return false;
}

bool error_prefix(Error *error, const char *context) {
    if (!error)
        return false;
    bool unsupported = error->unsupported;
    error_set(error, "%s: %s", context, error->message);
    error->unsupported = unsupported;
    return false;
}
