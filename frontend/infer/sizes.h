// The struct in which some translators take the size of each buffer that ends in a runtime array.
#pragma once

#include "frontend/infer/declared.h"

// Whether the resource is that struct, by what the adapter has stated or else by its type. In the latter case it puts
// the order of the sizes in the target.
bool sizes_recognize_list(Arena *arena, Target *target, const World *world, const DeclaredResource *resource);
