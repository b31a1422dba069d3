// Which results an effect or a branch can depend on. Unlike `is_dead`, this follows them through variables.
#pragma once

#include "ir/program.h"

// By instruction. It adds its cost to `work`.
const bool *ir_find_mattering(Arena *arena, const IrProgram *program, uint64_t *work);
