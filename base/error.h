// Why a call failed, in words for the user. Library code fills one in and returns; it never prints or exits.
#pragma once

#include <stdbool.h>

typedef struct {
    char message[1024];
    bool unsupported; // the input may be right, and is beyond what mslfuzz knows
} Error;

// Both return false, so that a failing function can end with `return error_set(...)`. `error` may be NULL.
bool error_set(Error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Puts "CONTEXT: " before the message, and keeps the rest.
bool error_prefix(Error *error, const char *context);
