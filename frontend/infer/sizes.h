// The struct in which some translators take the size of each buffer that ends in a runtime array.
#pragma once

#include "frontend/infer/declared.h"
#include "target/verdict.h"

// Whether the resource is that struct, by what the adapter has stated or else by its type. In the latter case it puts
// the order of the sizes in the target.
bool sizes_recognize_list(Arena *arena, Target *target, const World *world, const DeclaredResource *resource);
// Whether the user has said that it is a SLOT_SIZE_TABLE. If so, the target is told whose sizes it holds.
bool sizes_read_table(Diagnostics *diagnostics, Target *target, const World *world, const DeclaredResource *resource);
// Takes a resource that matches nothing for such a table, of the storage buffers in use, in their order. Returns
// that guess in words, or NULL if the resource cannot be one.
const char *sizes_guess_table(Arena *arena, Target *target, const World *world, const DeclaredResource *resource);
