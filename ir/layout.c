// Workgroup memory has no layout that an application can see, so the MSL may choose its own. This maps the MSL's
// addresses onto the SPIR-V's cells: index by index where the way to a scalar is known, so that both sides come to the
// same terms, and otherwise by arithmetic on the offset.
#include "ir/building.h"

// `index` times `stride` bytes.
typedef struct {
    IrValue index;
    uint64_t stride;
} Step;

// A pointer, taken apart.
typedef struct {
    uint64_t offset;
    Vector(Step) steps;
    Words poison; // the conditions under which it is
} Address;

static bool same_layout(const Shape *a, const Shape *b) {
    if (a->kind <= SHAPE_POINTER)
        return a->size == b->size;
    if (a->kind != SHAPE_STRUCT)
        return a->stride == b->stride && same_layout(a->element, b->element);
    for (uint32_t i = 0; i < a->count; i++)
        if (a->members[i].offset != b->members[i].offset || !same_layout(a->members[i].shape, b->members[i].shape))
            return false;
    return true;
}

static const Shape *cells_of(const IrBuilder *builder, uint32_t object) {
    return builder->world->objects.items[object].variables.items[0].shape;
}

IrValue ir_workgroup_variable(IrBuilder *builder, uint32_t object, const Shape *declared) {
    Arena *arena = builder->diagnostics->arena;
    const Shape *own = shape_lay_out(arena, cells_of(builder, object), declared);
    ir_expect(builder, own != NULL, "a threadgroup variable of another shape");
    if (!same_layout(own, cells_of(builder, object))) {
        if (!builder->layouts)
            builder->layouts = arena_array(arena, const Shape *, builder->world->objects.count);
        builder->layouts[object] = own;
    }
    return ir_object(builder, object, 0);
}

// A pointer whose object is known is made of nothing but displacements and conditions.
static Address take_apart(IrBuilder *builder, IrValue pointer) {
    Arena *arena = builder->diagnostics->arena;
    Address address = {0};
    const IrInstruction *it = ir_at(builder, pointer);
    for (; it->kind == IR_OFFSET || it->kind == IR_POISON_IF;
         it = ir_at(builder, it->operands[it->kind == IR_POISON_IF])) {
        uint64_t bits;
        const IrInstruction *bytes = ir_at(builder, it->operands[1]);
        if (it->kind == IR_POISON_IF)
            vector_push(arena, &address.poison, it->operands[0]);
        else if (ir_is_constant(builder, it->operands[1], &bits))
            address.offset += bits;
        else if (bytes->kind == IR_PURE && bytes->detail == OP_MUL &&
                 ir_is_constant(builder, bytes->operands[1], &bits))
            vector_push(arena, &address.steps, (Step){bytes->operands[0], bits});
        else
            vector_push(arena, &address.steps, (Step){it->operands[1], 1});
    }
    address.offset += it->bits;
    return address;
}

// A power of two of which the index is seen to be a multiple.
static uint64_t known_factor(const IrBuilder *builder, IrValue index) {
    const IrInstruction *it = ir_at(builder, index);
    while (it->kind == IR_PURE && (it->detail == OP_ZEXT || it->detail == OP_SEXT))
        it = ir_at(builder, it->operands[0]);
    uint64_t bits;
    if (it->kind != IR_PURE || (it->detail != OP_MUL && it->detail != OP_SHL) ||
        !ir_is_constant(builder, it->operands[1], &bits))
        return 1;
    return it->detail == OP_MUL ? bits & -bits : 1ULL << (bits & 31);
}

void ir_assume_aligned(IrBuilder *builder, IrValue pointer, uint32_t bytes) {
    Address address = take_apart(builder, pointer);
    uint64_t low_bits = address.offset;
    for (uint32_t i = 0; i < address.steps.count; i++)
        low_bits |= address.steps.items[i].stride * known_factor(builder, address.steps.items[i].index);
    if (low_bits & (bytes - 1))
        diagnostics_limit(builder->diagnostics, "the alignment of a vector at an offset that may not suit its type");
}

// Follows the address into one element of a sequence.
static IrValue enter_element(IrBuilder *builder, IrValue cell, Address *address, const Shape *own, const Shape *cells) {
    cell = ir_displace(builder, cell, ir_constant(builder, 64, address->offset / own->stride * cells->stride));
    address->offset %= own->stride;
    for (uint32_t i = address->steps.count; i-- > 0;) {
        Step step = address->steps.items[i];
        if (step.stride != own->stride)
            continue;
        IrValue stride = ir_constant(builder, 64, cells->stride);
        cell = ir_displace(builder, cell, ir_binary(builder, OP_MUL, step.index, stride));
        address->steps.items[i] = address->steps.items[--address->steps.count];
    }
    return cell;
}

// No value unless the access is seen to meet one whole scalar.
static IrValue follow_indices(IrBuilder *builder, IrValue pointer, uint32_t object, uint32_t *width) {
    Address address = take_apart(builder, pointer);
    for (uint32_t i = 0; i < address.poison.count; i++)
        if (ir_at(builder, address.poison.items[i])->kind == IR_CONSTANT) // out of range in any layout
            return pointer;
    const Shape *own = builder->layouts[object], *cells = cells_of(builder, object);
    IrValue cell = ir_object(builder, object, 0);
    while (own->kind > SHAPE_POINTER && own->count) {
        if (own->kind != SHAPE_STRUCT) {
            if (address.offset / own->stride >= own->count)
                break;
            cell = enter_element(builder, cell, &address, own, cells);
            own = own->element;
            cells = cells->element;
            continue;
        }
        uint32_t member = own->count - 1;
        while (member && own->members[member].offset > address.offset)
            member--;
        cell = ir_offset(builder, cell, cells->members[member].offset);
        address.offset -= own->members[member].offset;
        own = own->members[member].shape;
        cells = cells->members[member].shape;
    }
    if (own->kind > SHAPE_POINTER || address.offset || address.steps.count || *width != own->size * 8)
        return 0;
    for (uint32_t i = address.poison.count; i-- > 0;)
        cell = ir_poison_if(builder, address.poison.items[i], cell);
    *width = cells->size * 8;
    return cell;
}

static IrValue with_word(IrBuilder *builder, Operation operation, IrValue value, uint32_t word) {
    return ir_binary(builder, operation, value, ir_constant(builder, 32, word));
}

// The offset among the cells. If the access does not lie within a scalar that has the same size on both sides, nothing
// is known of the result, so that it leads to no proof and to no witness.
static IrValue compute_offset(IrBuilder *builder, IrValue offset, uint32_t size, const Shape *own, const Shape *cells) {
    if (own->kind > SHAPE_POINTER && own->kind != SHAPE_STRUCT) {
        IrValue index = with_word(builder, OP_UDIV, offset, own->stride);
        IrValue rest = ir_binary(builder, OP_SUB, offset, with_word(builder, OP_MUL, index, own->stride));
        IrValue inner = compute_offset(builder, rest, size, own->element, cells->element);
        IrValue sum = ir_binary(builder, OP_ADD, with_word(builder, OP_MUL, index, cells->stride), inner);
        return ir_select(builder, with_word(builder, OP_ULT, index, own->count), sum,
                         ir_opaque(builder, "padding", 0, 32, &offset, 1));
    }
    IrValue result = ir_opaque(builder, "padding", 0, 32, &offset, 1);
    if (own->kind != SHAPE_STRUCT)
        return own->size != cells->size || size > own->size
                   ? result
                   : ir_select(builder, with_word(builder, OP_ULT, offset, own->size - size + 1), offset, result);
    for (uint32_t i = 0; i < own->count; i++) {
        IrValue rest = with_word(builder, OP_SUB, offset, own->members[i].offset);
        IrValue inner = compute_offset(builder, rest, size, own->members[i].shape, cells->members[i].shape);
        result = ir_select(builder, with_word(builder, OP_ULT, rest, own->members[i].shape->size),
                           with_word(builder, OP_ADD, inner, cells->members[i].offset), result);
    }
    return result;
}

IrValue ir_cell(IrBuilder *builder, IrValue pointer, uint32_t *width) {
    uint32_t known = ir_at(builder, pointer)->object;
    if (!builder->layouts || known >= FIRST_LOCAL || (known && !builder->layouts[known]))
        return pointer;
    IrValue cell = known ? follow_indices(builder, pointer, known, width) : 0;
    if (cell)
        return cell;
    IrValue offset = ir_convert(builder, OP_ZEXT, pointer, 32), shift = ir_constant(builder, 32, 0);
    for (uint32_t object = 1; object < builder->world->objects.count; object++) {
        if (!builder->layouts[object] || (known && object != known))
            continue;
        IrValue moved =
            compute_offset(builder, offset, *width / 8, builder->layouts[object], cells_of(builder, object));
        IrValue is_it = with_word(builder, OP_EQ, ir_property(builder, pointer, PROPERTY_WORKGROUP), object);
        shift = ir_select(builder, is_it, ir_binary(builder, OP_SUB, moved, offset), shift);
    }
    return ir_displace(builder, pointer, ir_convert(builder, OP_SEXT, shift, 64));
}

// Between a bool's cell and the MSL's scalar for it. Where bits would be lost, it is no bool, and so poison.
static IrValue resize_bool(IrBuilder *builder, IrValue value, uint32_t width) {
    uint32_t from = ir_width(builder, value);
    if (width >= from)
        return width == from ? value : ir_convert(builder, OP_ZEXT, value, width);
    IrValue is_true = ir_unary(builder, OP_NOT, ir_binary(builder, OP_EQ, value, ir_constant(builder, from, 0)));
    return ir_poison_if(builder, ir_binary(builder, OP_ULT, ir_constant(builder, from, 1), value),
                        ir_convert(builder, OP_ZEXT, is_true, width));
}

// An address that was moved to another layout says nothing of how the program's own is aligned.
static uint32_t alignment_at(IrBuilder *builder, IrValue cell, IrValue pointer) {
    if (cell != pointer && builder->alignment)
        ir_assume_aligned(builder, pointer, builder->alignment);
    return cell == pointer ? builder->alignment : 0;
}

IrValue ir_load_cell(IrBuilder *builder, IrValue pointer, uint32_t width, bool is_float) {
    uint32_t stored = width;
    IrValue cell = ir_cell(builder, pointer, &stored);
    IrValue value = ir_emit(builder, (IrInstruction){IR_LOAD, .width = stored, .is_float = is_float, .operands = {cell},
                                                     .alignment = alignment_at(builder, cell, pointer)});
    return resize_bool(builder, value, width);
}

void ir_store_cell(IrBuilder *builder, IrValue pointer, IrValue value) {
    uint32_t stored = ir_width(builder, value);
    IrValue cell = ir_cell(builder, pointer, &stored);
    ir_emit(builder, (IrInstruction){IR_STORE, .operands = {cell, resize_bool(builder, value, stored)},
                                     .alignment = alignment_at(builder, cell, pointer)});
}
