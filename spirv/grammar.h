// What SPIRV-Headers' grammar says of each opcode. The tables are generated at build time.
#pragma once

#include "spirv/module.h"

// "OpAtomicSMax"; "an unknown opcode" for one that the grammar lacks.
const char *spirv_opcode_name(SpvOp opcode);
// The name of a value of an operand kind, as in ("BuiltIn", 28) or ("GLSL.std.450", 4); "unknown" if it has none.
const char *spirv_enumerant_name(const char *kind, uint32_t value);
bool spirv_has_type(SpvOp opcode);
bool spirv_has_id(SpvOp opcode);
bool spirv_is_terminator(SpvOp opcode);

// Calls `visit` on each operand that is an id, in order; the result type and the result id are not among them.
void spirv_visit_ids(const SpirvModule *module, SpirvInstruction *instruction,
                     void (*visit)(uint32_t *id, void *context), void *context);
