// The table of MSL's attributes.
#pragma once

#include "frontend/msl/library/library.h"
#include "target/treatment.h"

// Where in an entry point's signature an attribute is modelled.
enum {
    PLACE_KERNEL_INPUT = 1,
    PLACE_VERTEX_INPUT = 2,
    PLACE_FRAGMENT_INPUT = 4,
    PLACE_VERTEX_OUTPUT = 8,
    PLACE_FRAGMENT_OUTPUT = 16,
    PLACE_FUNCTION = 32,
    PLACE_INPUTS = PLACE_KERNEL_INPUT | PLACE_VERTEX_INPUT | PLACE_FRAGMENT_INPUT,
    PLACE_OUTPUTS = PLACE_VERTEX_OUTPUT | PLACE_FRAGMENT_OUTPUT,
    PLACE_ANY = PLACE_INPUTS | PLACE_OUTPUTS | PLACE_FUNCTION,
};

typedef struct {
    MetalBuiltIn as; // its name; `lanes` is 0 unless it names a built-in
    Treatment treatment;
    uint32_t places;
    bool is_numbered;       // its argument is a constant expression
    uint32_t most;          // that number's limit, or 0
    uint32_t interpolation; // the INTERPOLATION_ bits of ir/world.h
    uint32_t widths;        // of a built-in's scalar, summed; 0 for ushort or uint, or else float or bool
    bool is_whole;          // a built-in that must have all its lanes
    Availability since;
    const char *reason; // why it is meaningless
} MetalAttribute;

// The row for one of those places, or for any place or none if they are 0. NULL if there is no such row.
const MetalAttribute *metal_attribute(const char *name, uint32_t places);
// NULL past the last.
const MetalAttribute *metal_attribute_at(uint32_t index);
