// How far a module is from the end of its reduction. Every step lowers the measure, so a reduction ends.
#pragma once

#include "spirv/module.h"

typedef struct {
    uint32_t size;        // instructions
    uint64_t peculiarity; // how far its atomics, memory, stage and options are from the most ordinary
    uint32_t body;        // instructions in functions
    uint64_t detail;      // the weight of its operands, literals and names
} Measure;

Measure measure_module(Arena *arena, const SpirvModule *module);
// Compares the fields in order; with `ordinary`, peculiarity comes before size.
bool measure_is_less(const Measure *a, const Measure *b, bool ordinary);
