// The invocations of a run, and their stage inputs and outputs.
#pragma once

#include "oracles/native/setup.h"

// Adds the scalars of a variable, if it is a stage input or output.
bool ports_add(Arena *arena, Setup *setup, const SpirvInstruction *variable, Error *error);
// Settles how many invocations run, and the strides of the two buffers.
bool ports_plan(Setup *setup, Error *error);
// Writes what the two buffers hold before a run.
void ports_fill(Setup *setup);

// The bits that an invocation gets for a lane of a BuiltIn or a Location.
uint64_t ports_input(const Setup *setup, uint32_t invocation, bool is_built_in, uint32_t index, uint32_t lane);
bool ports_is_helper(const Setup *setup, uint32_t invocation);
// The number of the port; the count of ports if there is none.
uint32_t ports_find(const PortBuffer *buffer, bool is_built_in, uint32_t index, uint32_t lane);
// A word of the buffer of outputs: "component 1 of the output at location 0".
const char *ports_describe_output(Arena *arena, const Setup *setup, uint32_t word);

typedef struct {
    uint32_t x, y, width, height;
} Coverage;

// The pixels of the quad that a draw must cover. False if no rectangle will do.
bool ports_coverage(const Setup *setup, Coverage *coverage, Error *error);
