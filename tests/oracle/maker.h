// Random programs, built straight in the IR.
#pragma once

#include "ir/builder.h"

// As translators rewrite a loop, with its meaning kept.
typedef enum { RESHAPE_NONE, RESHAPE_WITH_FLAG, RESHAPE_TO_TEST_LAST } Reshaping;

typedef struct {
    uint64_t seed;
    uint32_t damage;     // the choice, counted from 1, that is made differently; or 0
    bool is_loopy;       // many loops, of many shapes, that run long
    Reshaping reshaping; // of those loops
} Recipe;

World maker_world(Arena *arena);
const IrProgram *maker_program(Diagnostics *diagnostics, World *world, Side side, Recipe recipe);
