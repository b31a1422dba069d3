// Small changes to MSL, of the kinds that a faulty translator makes.
#pragma once

#include "base/arena.h"
#include "base/random.h"

// The MSL with one token replaced or dropped; NULL if it has none that suits. `change` receives what was done.
const char *damage_msl(Arena *arena, const char *msl, Random *random, const char **change);
