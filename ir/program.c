#include "ir/program.h"

#include "spirv/grammar.h"

bool ir_in_loop(const IrProgram *program, IrBlock block, IrBlock header) {
    IrBlock loop = program->blocks.items[block].loop;
    while (loop != IR_NONE && loop != header)
        loop = program->blocks.items[loop].outer;
    return loop == header;
}

uint32_t ir_field_from(const IrLocal *local, uint64_t offset) {
    uint32_t low = 0, high = local->count;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (local->fields[middle].offset < offset)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t ir_field_slot(const IrLocal *local, uint64_t offset, uint32_t width) {
    uint32_t low = ir_field_from(local, offset);
    bool found = low < local->count && local->fields[low].offset == offset && local->fields[low].width == width;
    return found ? local->first_slot + low : IR_NONE;
}

const IrOutput *ir_find_output(const IrProgram *program, bool is_built_in, uint32_t index, uint32_t lane) {
    for (uint32_t i = 0; i < program->outputs.count; i++) {
        const IrOutput *output = &program->outputs.items[i];
        if (output->is_built_in == is_built_in && output->index == index && output->lane == lane)
            return output;
    }
    return NULL;
}

uint32_t ir_count_atomics(const IrProgram *program, AtomicKind kind) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < program->atomics.count; i++)
        count += program->atomics.items[i].kind == kind;
    return count;
}

bool ir_atomic_effect(const IrAtomic *atomic, uint64_t old, uint64_t value, uint64_t comparator, uint64_t *result) {
    switch (atomic->kind) {
    case ATOMIC_LOAD: *result = old; return true;
    case ATOMIC_COMPARE_EXCHANGE: *result = old == comparator ? value : old; return true;
    case ATOMIC_UPDATE:
        return operation_evaluate(atomic->operation, atomic->width, atomic->width, (uint64_t[3]){old, value}, result);
    default: *result = value; return true;
    }
}

const char *ir_output_name(Arena *arena, const IrOutput *output) {
    if (output->is_built_in)
        return arena_format(arena, "lane %u of %s %s", output->lane % IR_CLIP_VARYINGS,
                            output->lane < IR_CLIP_VARYINGS ? "output" : "the next stage's copy of",
                            spirv_enumerant_name("BuiltIn", output->index));
    return arena_format(arena, "lane %u of the output at location %u", output->lane, output->index);
}
