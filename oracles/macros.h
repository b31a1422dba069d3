// Each value of a specialization constant that is a macro makes another MSL text. These requests stand for them all.
#pragma once

#include "ir/world.h"
#include "oracles/oracle.h"

enum { MOST_MACRO_INSTANCES = 2 };

// Makes the requests that must all be proved, and returns their number: 0 if no request can stand for every value.
uint32_t macros_generalise(Arena *arena, const OracleRequest *request, const World *world, const Target *complete,
                           OracleRequest instances[MOST_MACRO_INSTANCES]);
