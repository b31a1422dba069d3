// The builder's state, shared by the files that implement builder.h.
#pragma once

#include "ir/program.h"

enum { CONSTANT_CACHE = 128 };
// The detail of an IR_NOTHING that marks a critical section.
enum { SECTION_BEGINS = 1, SECTION_ENDS };

struct IrBuilder {
    Diagnostics *diagnostics;
    const World *world;
    IrProgram *program;
    IrBlock current; // IR_NONE between blocks
    uint32_t place;
    uint32_t guarantees, alignment;
    IrValue is_helper;     // a variable, where helpers run on
    const Shape **layouts; // for each object, its layout here if that is not the SPIR-V's; NULL if there is no such
    IrValue constants[CONSTANT_CACHE]; // recent ones, by hash
};

static inline const IrInstruction *ir_at(const IrBuilder *builder, IrValue value) {
    return &builder->program->instructions.items[value];
}

IrValue ir_emit(IrBuilder *builder, IrInstruction instruction);
IrValue ir_pointer_constant(IrBuilder *builder, uint32_t object, uint64_t offset);
IrValue ir_displace(IrBuilder *builder, IrValue pointer, IrValue bytes);
// 32 bits wide; ir_has() is whether it is not zero.
IrValue ir_property(IrBuilder *builder, IrValue pointer, Property property);
IrValue ir_has(IrBuilder *builder, IrValue pointer, Property property);
// Where the SPIR-V has what an access of that width through the pointer meets. For a bool it may change the width.
IrValue ir_cell(IrBuilder *builder, IrValue pointer, uint32_t *width);
// Loads and stores through it.
IrValue ir_load_cell(IrBuilder *builder, IrValue pointer, uint32_t width, bool is_float);
void ir_store_cell(IrBuilder *builder, IrValue pointer, IrValue value);
uint32_t ir_add_slots(IrBuilder *builder, uint32_t count);
// A front end's mistake must not become a verdict: unless the condition holds, this ends as `unknown`.
void ir_expect(IrBuilder *builder, bool condition, const char *what);
// ir_atomic(), by an invocation that is no helper.
IrValue ir_perform_atomic(IrBuilder *builder, const IrAtomic *atomic, IrValue *exchanged);

// helper.c, where the world has helpers run on: the start of the program, its stores and atomics, and each return.
void ir_helper_begin(IrBuilder *builder);
void ir_helper_store(IrBuilder *builder, IrValue pointer, IrValue value);
IrValue ir_helper_atomic(IrBuilder *builder, const IrAtomic *atomic, IrValue *exchanged);
void ir_helper_end(IrBuilder *builder);
