// The instructions of a symbolic run that can carry a guarantee (ir/guarantee.h), in the order in which they ran.
#pragma once

#include "ir/program.h"
#include "oracles/symbolic/state.h"

// The object of a pointer that may point into several.
#define SEVERAL_OBJECTS IR_NONE

typedef struct {
    const IrInstruction *instruction; // an access to shared memory, a barrier, a texture fence or a float operation
    IrBlock loop;                     // the innermost around it, or IR_NONE
    Term guard;
    Term count;      // of the steps before it
    uint32_t object; // of an access or a texture fence
    union {
        struct {
            Term region, offset;
        };
        struct {
            Term result, operands[2];
        };
    };
} Use;

typedef Vector(Use) Uses;
typedef struct Execution Execution;

// Whether an effect or a branch can depend on the result. Unlike `is_dead`, this follows it through variables: MSL may
// keep all of a texel in one, where the SPIR-V has computed only the lanes that it uses.
bool uses_result_matters(Execution *msl, const IrInstruction *it);
// Call it just before the instruction runs.
void uses_record(Execution *execution, const State *state, const IrInstruction *it, const Symbol in[3]);
