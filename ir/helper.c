// Helper invocations that run on, for a world that asks for it. [Vulkan, Helper Invocations] A helper computes what any
// invocation does, so that its neighbours can take values from it, but its stores and atomics leave memory alone and
// its fragment is discarded. All that is put here in terms of a flag and branches, so the executors need no more.
#include "ir/building.h"

void ir_helper_begin(IrBuilder *builder) {
    builder->is_helper = ir_variable(builder, 1);
    builder->program->helper_slot = vector_last(&builder->program->locals).first_slot;
    ir_store(builder, builder->is_helper,
             ir_emit(builder, (IrInstruction){IR_INPUT, INPUT_BUILT_IN, 1, .index = SpvBuiltInHelperInvocation}));
}

// Opens a block that only helpers enter, or only the others, and returns the one that follows it.
static IrBlock enter_if(IrBuilder *builder, bool is_helper) {
    IrValue flag = ir_load(builder, builder->is_helper, 1, false);
    IrBlock inside = ir_block(builder), after = ir_block(builder);
    ir_merge(builder, ir_current_block(builder), after);
    ir_branch(builder, flag, is_helper ? inside : after, is_helper ? after : inside);
    ir_enter(builder, inside);
    return after;
}

static void leave(IrBuilder *builder, IrBlock after) {
    ir_jump(builder, after);
    ir_enter(builder, after);
}

void ir_helper_store(IrBuilder *builder, IrValue pointer, IrValue value) {
    uint32_t object = ir_at(builder, pointer)->object;
    if (!object)
        diagnostics_stop(builder->diagnostics, VERDICT_UNSUPPORTED,
                         "a helper invocation's store through a pointer that may be to its own variables");
    IrBlock after = object < FIRST_LOCAL ? enter_if(builder, false) : IR_NONE;
    ir_store_cell(builder, pointer, value);
    if (after != IR_NONE)
        leave(builder, after);
}

// A helper's result is undefined. It is taken as some value, since shaders branch on it, and poison would then excuse
// all that the helper has computed for its neighbours.
IrValue ir_helper_atomic(IrBuilder *builder, const IrAtomic *atomic, IrValue *exchanged) {
    IrValue old = ir_variable(builder, atomic->width), succeeded = ir_variable(builder, 1), own = 0;
    ir_store(builder, old, ir_opaque(builder, "a helper's atomic", 0, atomic->width, &atomic->pointer, 1));
    ir_store(builder, succeeded, ir_constant(builder, 1, 1));
    IrBlock after = enter_if(builder, false);
    ir_store(builder, old, ir_perform_atomic(builder, atomic, exchanged ? &own : NULL));
    if (own)
        ir_store(builder, succeeded, own);
    leave(builder, after);
    if (exchanged)
        *exchanged = ir_load(builder, succeeded, 1, false);
    return ir_load(builder, old, atomic->width, atomic->is_float);
}

void ir_helper_end(IrBuilder *builder) {
    IrBlock after = enter_if(builder, true);
    ir_emit(builder, (IrInstruction){IR_DISCARD});
    leave(builder, after);
}
