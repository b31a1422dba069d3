// MSL that declares no descriptors, as KosmicKrisp (Mesa 26.1) writes it. One argument, the root table, holds the push
// constants and the address of each descriptor set, and a set holds the descriptors of its bindings in their order.
// Workgroup variables lie one after another in a single array of bytes.
#pragma once

#include "frontend/infer/declared.h"

// Offsets in the root table.
enum { ROOT_BASE_GROUP = 8, ROOT_PUSH_CONSTANTS = 544, ROOT_SETS = 800, ROOT_SET_COUNT = 32 };
// Offsets in a buffer's descriptor, which starts with its address. An image's starts with its texture.
enum { ROOT_BUFFER_SIZE = 8, ROOT_BUFFER_ZERO = 12, ROOT_BUFFER_STRIDE = 16 };

// Where an object's descriptors lie in their set, or where its bytes lie in the array.
typedef struct {
    uint32_t object;
    uint32_t offset, size;
    uint32_t stride;    // of descriptors
    const Shape *shape; // of a Workgroup variable, as it lies there
} Placed;

typedef Vector(Placed) Placing;

// For a layout of the set that has just the bindings that the module declares, none of them dynamic. It ends before an
// object whose size the module does not tell.
Placing root_table_place_set(Arena *arena, const World *world, uint32_t set);
// The Workgroup variables in use, each scalar aligned only to its own size.
Placing root_table_place_workgroup(Arena *arena, const World *world);

// How the resource is known to be a root table; BASIS_DEFAULT if it is none.
Basis root_table_recognize(const Target *target, const DeclaredInterface *declared, const DeclaredResource *resource);
// What else holds for a pipeline that has one.
void root_table_describe(Target *target);
// Whether a threadgroup variable is an array of just as many bytes as the Workgroup variables take.
bool root_table_holds_workgroup(Arena *arena, const World *world, const DeclaredResource *resource);
