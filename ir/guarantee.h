// What an access, a barrier or a float operation promises beyond its value. The SPIR-V's instructions say what is
// asked for and the MSL's what is given; oracles/refine/guarantees.c compares them.
#pragma once

#include "ir/builder.h"

enum {
    GUARANTEE_VOLATILE = 1 << 0,
    GUARANTEE_COHERENT = 1 << 1,
    GUARANTEE_RASTER_ORDER = 1 << 2,
    GUARANTEE_NO_CONTRACTION = 1 << 3,
    GUARANTEE_ROUNDING = 1 << 4, // a conversion that does not round to nearest
    // The memory scope of a barrier or an atomic, or that at which a plain access is available or visible. The second
    // comes with the first.
    GUARANTEE_WORKGROUP_SCOPE = 1 << 5,
    GUARANTEE_DEVICE_SCOPE = 1 << 6,
    GUARANTEE_TEXTURE_FENCE = 1 << 7, // of a program: a read sees the invocation's earlier write
    GUARANTEE_ROUNDING_MODE = 1 << 8, // of a program: its arithmetic rounds toward zero

    // These qualify the others.
    ACCESS_NON_PRIVATE = 1 << 9,      // SPIR-V: synchronization orders it, though it is not coherent
    ACCESS_UNSURE = 1 << 10,          // SPIR-V: through a variable pointer, so it may ask for less than it says
    ACCESS_ORDERS_IF_EQUAL = 1 << 11, // SPIR-V: a compare-exchange that is relaxed when it fails
    ACCESS_BY_TEXTURE = 1 << 12,      // MSL: not through the buffer behind the texture
    OPERATION_IN_LIBRARY = 1 << 13,   // MSL: part of a library function or a matrix product
    DISCARD_DEMOTES = 1 << 14,        // SPIR-V: the fragment goes on as a helper invocation
    MODEL_HAS_PRIVATE = 1 << 15,      // of a SPIR-V program: it has the Vulkan memory model
    OPERATION_IS_SAFE = 1 << 24,      // MSL: in the safe math mode, which fuses only within a statement
    MODEL_IS_RELAXED = 1 << 24,       // of a SPIR-V program: a float in it has RelaxedPrecision
    STEP_MAKES_AVAILABLE = 1 << 27,   // SPIR-V: a barrier or an atomic, for the non-private stores before it
    STEP_MAKES_VISIBLE = 1 << 28,     // likewise, for the loads after it
};

// The bits of what is built next. It returns those that held before.
uint32_t ir_guarantee(IrBuilder *builder, uint32_t guarantees);
// Adds to them, and returns the same.
uint32_t ir_guarantee_also(IrBuilder *builder, uint32_t guarantees);
// The next load or store is undefined unless its address is a multiple of this many bytes.
void ir_align(IrBuilder *builder, uint32_t bytes);
// For an address that no access has as its own: the proof is bounded unless its offset and strides are such multiples.
void ir_assume_aligned(IrBuilder *builder, IrValue pointer, uint32_t bytes);
// Accesses from a beginning to the next end get GUARANTEE_RASTER_ORDER.
void ir_critical_section(IrBuilder *builder, bool begins);
// Makes the invocation's earlier writes to the texture visible to it.
void ir_texture_fence(IrBuilder *builder, IrValue image);

// What the MSL's declarations of one object give. Each array is indexed by whether the access is by texture.
typedef struct {
    uint32_t given[2];
    uint32_t line[2]; // 0 if there is no such declaration
    bool is_table;    // its descriptors lie in a buffer, where they take no attributes
} IrDeclared;

// What holds for a program as a whole.
typedef struct {
    uint32_t asked;             // SPIR-V: the bits of all its instructions, and its own
    uint32_t version;           // MSL: as 30200
    uint32_t waived;            // MSL: what an option gives up
    const IrDeclared *declared; // MSL: by object
    bool zeroes_workgroup;      // SPIR-V: its first stores stand for initializers, which any invocation may carry out
} IrPromises;

IrPromises *ir_promises(IrBuilder *builder);
