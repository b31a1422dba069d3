// Addresses that a program keeps in integers. Each is opaque, so nothing rests on its bits. The only thing that can be
// done with one is to find it again where an integer becomes a pointer: after sums, after being cut in two halves and
// joined, and after passing through variables.
#pragma once

#include "ir/builder.h"

// Zeroed at first, one for a program.
typedef struct {
    Words last_sets; // by slot
    Words sources;   // by instruction: of a read of a slot, the last write that was built before it
    Words followed;  // the reads that were taken to give what that write wrote
} IrAddresses;

typedef struct {
    uint32_t kind; // these two are as given to ir_address()
    IrValue subject;
    IrValue offset; // 64 bits wide
} IrAddress;

// 64 bits wide. What `kind` and `subject` mean is up to the caller.
IrValue ir_address(IrBuilder *builder, uint32_t kind, IrValue subject);
// False if the integer is not seen to be one of those addresses plus an offset.
bool ir_find_address(IrBuilder *builder, IrAddresses *addresses, IrValue integer, IrAddress *found);
// The value modulo a power of two; false if that is not seen to be a constant.
bool ir_find_remainder(IrBuilder *builder, IrAddresses *addresses, IrValue value, uint32_t modulus,
                       uint32_t *remainder);
// The pointer moved by `offset - less`, with the sums and products of 32 bits that make the offset done in 64, as
// indexing does them. Where that is another place, it is poison or outside any object. So the terms are those of an
// access chain, and a proof holds for the offset as it is, but a difference shows nothing.
IrValue ir_advance_widely(IrBuilder *builder, IrAddresses *addresses, IrValue pointer, IrValue offset, uint32_t less);
// The sum of the constants among those terms.
int64_t ir_constant_term(IrBuilder *builder, IrAddresses *addresses, IrValue offset);
// All these follow a variable to its last write so far. Only the finished program tells whether no other write can take
// its place. If this is false, the program means nothing.
bool ir_addresses_hold(Arena *arena, const IrAddresses *addresses, const IrProgram *program);
