// Specializes the constants for which the MSL has macros, on both sides.
#pragma once

#include "oracles/oracle.h"

// The request with another value for each such constant that is an integer or a bool: a copy of the module with that
// default, and the MSL with that macro defined.
OracleRequest macros_vary(Arena *arena, const OracleRequest *request, const Target *complete);
