// A stage's inputs and outputs. Each variable is a local of the entry point, of the module's own type. Metal's structs
// hold only scalars and vectors, so the variable is filled from the one, or emptied into the other, leaf by leaf.
#pragma once

#include "translator/reference/lowering.h"

enum {
    MARK_FLAT = 1,
    MARK_LINEAR = 2,
    MARK_CENTROID = 4,
    MARK_SAMPLE = 8,
    MARK_INVARIANT = 16,
    MARK_SECOND_SOURCE = 32
};

// A scalar or a vector within a stage variable.
typedef struct {
    Place place;
    uint32_t variable;
    bool is_built_in;
    uint32_t index;     // the Location or the BuiltIn
    uint32_t component; // in an array that is a built-in, the element
    uint32_t marks;     // its own and those of all that holds it
    TargetOutput whole; // where its variable starts, or its member of a block
    bool is_used;       // by the entry point's functions
} Leaf;

typedef Vector(Leaf) Leaves;

// A member of the struct of inputs or of outputs. The leaves at one attribute or attachment share it.
typedef struct {
    const char *name;
    const char *attributes;
    Numeric numeric;
    uint32_t elements;   // 0 unless it is an array
    const char *wrapper; // the interpolation, if it is an interpolant
} Port;

typedef Vector(Port) Ports;

// stage.c

// Adds the leaves of a variable, which `place` stands for.
void leaves_add(Lowering *lowering, uint32_t variable, Place place, Leaves *leaves);
// Those of the entry point's inputs or outputs.
Leaves leaves_of_entry(Lowering *lowering, SpvStorageClass storage);
// `locnL` or `locnL_C`, which is also the name by which Metal links stages.
const char *leaf_link_name(Lowering *lowering, uint32_t location, uint32_t component);
// The name of the port that starts there.
const char *port_name(Lowering *lowering, bool is_output, uint32_t location, uint32_t component);
// Adds a port, or widens the one with its name.
void port_add(Lowering *lowering, Ports *ports, Port port);
// The lanes of a port that has been widened in full, from `first` on.
const char *port_lanes(Lowering *lowering, const Ports *ports, const char *name, uint32_t first, uint32_t count);
void ports_declare(Lowering *lowering, const Ports *ports, const char *name);
