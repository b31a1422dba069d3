// Locals, pointers, and accesses to memory.
#include "ir/building.h"
#include "ir/descriptor.h"
#include "ir/padding.h"
#include "ir/promote.h"

// No array is larger, which keeps offsets from wrapping.
static const uint64_t most_array_bytes = 1U << 31;
static const uint32_t most_descriptors = 1 << 20;

IrValue ir_local(IrBuilder *builder, const IrField *fields, uint32_t count) {
    IrProgram *program = builder->program;
    Arena *arena = builder->diagnostics->arena;
    IrLocal local = {ir_add_slots(builder, count), count, arena_copy(arena, fields, count * sizeof *fields)};
    vector_push(arena, &program->locals, local);
    ir_emit(builder, (IrInstruction){IR_CLEAR, .index = program->locals.count - 1});
    return ir_pointer_constant(builder, FIRST_LOCAL + program->locals.count - 1, 0);
}

IrValue ir_sized_local(IrBuilder *builder, const IrField *fields, uint32_t count, uint32_t size) {
    IrValue pointer = ir_local(builder, fields, count);
    vector_last(&builder->program->locals).size = size;
    return pointer;
}

IrValue ir_variable(IrBuilder *builder, uint32_t width) {
    return ir_local(builder, &(IrField){0, width}, 1);
}

static IrValue poison_unless_below(IrBuilder *builder, IrValue index, uint64_t count, IrValue value) {
    uint32_t width = ir_width(builder, index);
    if (count > bits_mask(width))
        return value;
    IrValue inside = ir_binary(builder, OP_ULT, index, ir_constant(builder, width, count));
    return ir_poison_if(builder, ir_unary(builder, OP_NOT, inside), value);
}

IrValue ir_object(IrBuilder *builder, uint32_t object, IrValue element) {
    ir_expect(builder, object < builder->world->objects.count, "an object that the world lacks");
    uint64_t bits;
    if (!element || (ir_is_constant(builder, element, &bits) && bits == 0))
        return ir_pointer_constant(builder, object, 0);
    IrValue narrow = ir_convert(builder, OP_ZEXT, element, 32);
    IrValue pointer = ir_emit(builder, (IrInstruction){IR_OBJECT, .width = 64, .operands = {narrow}, .object = object});
    uint32_t elements = builder->world->objects.items[object].elements;
    return poison_unless_below(builder, element, elements ? elements : most_descriptors, pointer);
}

static const IrInstruction *pointer_at(IrBuilder *builder, IrValue pointer) {
    ir_expect(builder, ir_width(builder, pointer) == 64, "a pointer that is not 64 bits wide");
    return ir_at(builder, pointer);
}

IrValue ir_displace(IrBuilder *builder, IrValue pointer, IrValue bytes) {
    const IrInstruction *base = pointer_at(builder, pointer);
    uint64_t bits;
    if (ir_is_constant(builder, bytes, &bits) && (bits == 0 || base->kind == IR_CONSTANT))
        return bits ? ir_pointer_constant(builder, base->object, base->bits + bits) : pointer;
    return ir_emit(builder,
                   (IrInstruction){IR_OFFSET, .width = 64, .operands = {pointer, bytes}, .object = base->object});
}

IrValue ir_offset(IrBuilder *builder, IrValue pointer, uint32_t bytes) {
    return bytes ? ir_displace(builder, pointer, ir_constant(builder, 64, bytes)) : pointer;
}

static IrValue stride_along(IrBuilder *builder, IrValue pointer, IrValue wide_index, uint32_t stride) {
    return ir_displace(builder, pointer, ir_binary(builder, OP_MUL, wide_index, ir_constant(builder, 64, stride)));
}

IrValue ir_element(IrBuilder *builder, IrValue pointer, IrValue index, uint32_t stride, uint32_t count) {
    // Any index that is in range survives the cut to 32 bits, so its width and sign leave no trace in the offset.
    IrValue wide = ir_convert(builder, OP_ZEXT, ir_convert(builder, OP_ZEXT, index, 32), 64);
    uint64_t limit = count ? count : most_array_bytes / (stride ? stride : 1);
    return poison_unless_below(builder, index, limit, stride_along(builder, pointer, wide, stride));
}

IrValue ir_advance(IrBuilder *builder, IrValue pointer, IrValue index, bool is_signed, uint32_t stride) {
    IrValue wide = ir_convert(builder, OP_ZEXT, index, 64);
    // In an image's backing buffer a negative index is out of range under either extension.
    if (is_signed)
        wide = ir_select(builder, ir_has(builder, pointer, PROPERTY_IS_IMAGE), wide,
                         ir_convert(builder, OP_SEXT, index, 64));
    return stride_along(builder, pointer, wide, stride);
}

uint32_t ir_known_object(IrBuilder *builder, IrValue pointer) {
    uint32_t object = pointer_at(builder, pointer)->object;
    return object < builder->world->objects.count ? object : 0;
}

IrValue ir_property(IrBuilder *builder, IrValue pointer, Property property) {
    uint32_t object = pointer_at(builder, pointer)->object;
    if (object) {
        PropertyRange range = property_range(builder->world, object, property);
        if (!range.mask)
            return ir_constant(builder, 32, range.least);
    }
    return ir_emit(builder, (IrInstruction){IR_PROPERTY, property, 32, .operands = {pointer}});
}

IrValue ir_has(IrBuilder *builder, IrValue pointer, Property property) {
    return ir_binary(builder, OP_ULT, ir_constant(builder, 32, 0), ir_property(builder, pointer, property));
}

IrValue ir_same_address(IrBuilder *builder, IrValue a, IrValue b) {
    IrValue same_object =
        ir_binary(builder, OP_EQ, ir_property(builder, a, PROPERTY_OBJECT), ir_property(builder, b, PROPERTY_OBJECT));
    IrValue is_known =
        ir_binary(builder, OP_OR, ir_has(builder, a, PROPERTY_IS_ALONE), ir_has(builder, b, PROPERTY_IS_ALONE));
    return ir_select(builder, is_known, ir_binary(builder, OP_AND, same_object, ir_binary(builder, OP_EQ, a, b)),
                     ir_opaque(builder, "same address", 0, 1, (IrValue[]){a, b}, 2));
}

IrValue ir_buffer_size(IrBuilder *builder, IrValue pointer) {
    return ir_property(builder, pointer, PROPERTY_BYTES);
}

// The slot that a constant pointer into a local names, or IR_NONE.
static uint32_t known_slot(IrBuilder *builder, IrValue pointer, uint32_t width) {
    const IrInstruction *it = pointer_at(builder, pointer);
    if (it->kind != IR_CONSTANT || it->object < FIRST_LOCAL)
        return IR_NONE;
    return ir_field_slot(&builder->program->locals.items[it->object - FIRST_LOCAL], it->bits, width);
}

static bool is_promoted(const IrBuilder *builder, IrValue pointer, uint32_t width) {
    return width >= 32 && promote_covers(builder->program, pointer);
}

IrValue ir_load(IrBuilder *builder, IrValue pointer, uint32_t width, bool is_float) {
    uint32_t slot = known_slot(builder, pointer, width);
    if (is_promoted(builder, pointer, width))
        return ir_perform_atomic(
            builder, &(IrAtomic){ATOMIC_LOAD, .width = width, is_float, .pointer = pointer, .was_plain = true}, NULL);
    IrValue value = slot != IR_NONE ? ir_emit(builder, (IrInstruction){IR_GET, .width = width, .index = slot})
                                    : ir_load_cell(builder, pointer, width, is_float);
    builder->alignment = 0;
    return value;
}

// Whether the access meets only padding of a buffer. An array index that is checked moves from one element's padding
// to another's, so it counts as 0.
static bool meets_only_padding(const IrBuilder *builder, IrValue pointer, uint32_t size) {
    const IrInstruction *it = ir_at(builder, pointer);
    if (!it->object || it->object >= FIRST_LOCAL || builder->world->objects.items[it->object].kind != OBJECT_BUFFER)
        return false;
    const WorldObject *object = &builder->world->objects.items[it->object];
    uint64_t offset = 0, bits;
    for (bool checked = false; it->kind == IR_OFFSET || it->kind == IR_POISON_IF;) {
        if (it->kind == IR_OFFSET && ir_is_constant(builder, it->operands[1], &bits))
            offset += bits;
        else if (it->kind == IR_OFFSET && !checked)
            return false;
        checked = it->kind == IR_POISON_IF;
        it = ir_at(builder, it->operands[checked]);
    }
    return padding_covers(object, offset + it->bits, size);
}

void ir_store(IrBuilder *builder, IrValue pointer, IrValue value) {
    ir_expect(builder, ir_width(builder, value), "a store of no value");
    uint32_t slot = known_slot(builder, pointer, ir_width(builder, value));
    if (slot != IR_NONE)
        ir_emit(builder, (IrInstruction){IR_SET, .operands = {value}, .index = slot});
    else if (builder->program->side == SIDE_MSL && meets_only_padding(builder, pointer, ir_width(builder, value) / 8))
        diagnostics_note(builder->diagnostics, "padding-written", builder->place, "a buffer's padding is written");
    else if (is_promoted(builder, pointer, ir_width(builder, value)))
        ir_atomic(
            builder,
            &(IrAtomic){ATOMIC_STORE, .width = ir_width(builder, value), .pointer = pointer, value, .was_plain = true},
            NULL);
    else
        (builder->is_helper ? ir_helper_store : ir_store_cell)(builder, pointer, value);
    builder->alignment = 0;
}

IrValue ir_atomic(IrBuilder *builder, const IrAtomic *atomic, IrValue *exchanged) {
    return (builder->is_helper ? ir_helper_atomic : ir_perform_atomic)(builder, atomic, exchanged);
}

IrValue ir_perform_atomic(IrBuilder *builder, const IrAtomic *atomic, IrValue *exchanged) {
    IrProgram *program = builder->program;
    bool compares = atomic->kind == ATOMIC_COMPARE_EXCHANGE;
    IrValue value = atomic->kind == ATOMIC_LOAD ? 0 : atomic->value, comparator = compares ? atomic->comparator : 0;
    pointer_at(builder, atomic->pointer);
    if (atomic->width != 32 && atomic->width != 64)
        diagnostics_stop(builder->diagnostics, VERDICT_UNSUPPORTED, "an atomic on a %u-bit value", atomic->width);
    ir_expect(builder, atomic->kind == ATOMIC_LOAD || ir_width(builder, value) == atomic->width, "an atomic's operand");
    ir_expect(builder, !compares || ir_width(builder, comparator) == atomic->width, "an atomic's comparator");
    uint32_t stored = atomic->width;
    IrValue pointer = ir_cell(builder, atomic->pointer, &stored);
    if (stored != atomic->width)
        diagnostics_stop(builder->diagnostics, VERDICT_UNSUPPORTED, "an atomic on a Workgroup bool");
    vector_push(builder->diagnostics->arena, &program->atomics, *atomic);
    program->synchronizes |= atomic->covers != 0;
    IrValue old = ir_emit(builder, (IrInstruction){IR_ATOMIC, .width = atomic->width, .is_float = atomic->is_float,
                                                   .operands = {pointer, value, comparator},
                                                   .index = program->atomics.count - 1});
    if (exchanged)
        *exchanged = ir_emit(builder, (IrInstruction){IR_EXCHANGED, .width = 1, .operands = {old}});
    return old;
}

void ir_barrier(IrBuilder *builder, BarrierWait wait, uint32_t covers) {
    builder->program->has_narrow_barrier |= wait != WAIT_WORKGROUP;
    // The SPIR-V asks nothing of a translator for a class of memory that it does not use.
    uint32_t used = 0;
    for (uint32_t i = 0; covers && i < builder->world->objects.count; i++)
        if (!i || builder->world->objects.items[i].used)
            used |= world_memory_class(&builder->world->objects.items[i]);
    uint32_t reach = covers & used & ~MEMORY_WORKGROUP ? REACHES_ALL : covers & used ? REACHES_WORKGROUP : 0;
    covers &= used | reach;
    if (wait != WAIT_NONE || covers) {
        builder->program->synchronizes = true;
        IrValue barrier = ir_emit(builder, (IrInstruction){IR_BARRIER, wait, .index = covers});
        IrInstruction *it = &builder->program->instructions.items[barrier];
        it->scoped[0] = it->guarantees & GUARANTEE_WORKGROUP_SCOPE ? covers & used : 0;
        it->scoped[1] = it->guarantees & GUARANTEE_DEVICE_SCOPE ? covers & used : 0;
    }
}
