// The pragmas on float arithmetic. One holds to the end of its compound statement or of the text, or until the next.
#pragma once

#include "frontend/msl/parse/token.h"

typedef struct {
    uint32_t position; // of the first token after it, in the preprocessor's output
    FloatMode mode;
} FloatPragma;

typedef Vector(FloatPragma) FloatPragmas;

// Whether the words after `#pragma` set a mode, and which.
bool msl_read_float_pragma(const Token *begin, const Token *end, FloatMode *mode);
// Gives each token the mode that holds there.
void msl_apply_float_pragmas(Msl *msl, const FloatPragmas *pragmas, Tokens *tokens);
