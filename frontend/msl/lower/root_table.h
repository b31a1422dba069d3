// Reads through a root table, and workgroup memory as one array of bytes: see frontend/infer/root_table.h.
#pragma once

#include "frontend/msl/lower/internal.h"

// Whether addresses in there are offsets in a table or in the array, and not yet pointers.
bool lower_is_offset(const Origin *origin);
// Ends the judgement if they are.
void lower_require_pointer(Lowering *lowering, const Value *value);
// The integer for a pointer into the root table.
IrValue lower_root_address(Lowering *lowering, const Value *pointer);
// Where an integer has become a pointer: if it is an address that came from the root table, makes it point there.
void lower_resolve_address(Lowering *lowering, Value *pointer);
// Reads from the root table or a descriptor set.
Value lower_load_table(Lowering *lowering, const Value *place);

// The threadgroup array that is bound to SLOT_WORKGROUP_BYTES, and a byte of it.
Value lower_workgroup_bytes(Lowering *lowering, const Declaration *declaration);
Value lower_workgroup_byte(Lowering *lowering, const Value *array, IrValue index);
