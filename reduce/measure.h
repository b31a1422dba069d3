// How far a module is from the end of its reduction. Every step lowers the measure, so a reduction ends.
#pragma once

#include "spirv/module.h"

typedef struct {
    uint32_t size;       // instructions
    uint64_t rarity;     // how far its atomics, memory, stage and options are from the most ordinary
    uint64_t complexity; // how much its functions do, beyond storing values
    uint32_t body;       // instructions in functions
    uint64_t detail;     // the weight of its operands, literals and names
} Measure;

Measure measure_module(const SpirvModule *module);
// Compares the fields in order; with `ordinary`, the sum of rarity and complexity comes first.
bool measure_is_less(const Measure *a, const Measure *b, bool ordinary);
