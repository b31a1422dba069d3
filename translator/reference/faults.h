// A named fault is up to three edits: of the module before it is translated, of an atomic's plan, and of a function's
// finished lines. The translator itself knows of none of them.
#pragma once

#include "translator/reference/lowering.h"
#include "translator/reference/reference.h"

struct Fault {
    ReferenceFault description;
    // Called on each instruction of a copy of the module, from the last to the first.
    void (*edit_module)(SpirvModule *module, uint32_t position);
    void (*edit_atomic)(Lowering *lowering, Atomic *atomic);
    void (*edit_line)(Lowering *lowering, Line *line);
};

// NULL past the last.
const Fault *fault_at(uint32_t index);
