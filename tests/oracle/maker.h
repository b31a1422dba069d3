// Random programs, built straight in the IR.
#pragma once

#include "ir/builder.h"

typedef struct {
    uint64_t seed;
    uint32_t damage; // the choice, counted from 1, that is made differently; or 0
    bool is_loopy;   // many loops, of many shapes, that run long
} Recipe;

World maker_world(Arena *arena);
const IrProgram *maker_program(Diagnostics *diagnostics, World *world, Side side, Recipe recipe);
