// Workgroup memory has no layout that an application can see, so the MSL may choose its own. This maps the MSL's
// addresses onto the SPIR-V's cells, index by index, so that both sides come to the same terms.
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

static _Noreturn void give_up(IrBuilder *builder, const char *what) {
    diagnostics_stop(builder->diagnostics, VERDICT_UNSUPPORTED, "%s a threadgroup variable with a layout of its own",
                     what);
}

void ir_forget_object(IrBuilder *builder, IrValue value) {
    if (ir_has_own_layout(builder, value))
        give_up(builder, "a variable pointer into");
}

static Address take_apart(IrBuilder *builder, IrValue pointer) {
    Arena *arena = builder->diagnostics->arena;
    Address address = {0};
    const IrInstruction *it = ir_at(builder, pointer);
    for (; it->kind != IR_CONSTANT; it = ir_at(builder, it->operands[it->kind == IR_POISON_IF])) {
        uint64_t bits;
        const IrInstruction *bytes = ir_at(builder, it->operands[1]);
        if (it->kind == IR_POISON_IF)
            vector_push(arena, &address.poison, it->operands[0]);
        else if (it->kind != IR_OFFSET)
            give_up(builder, "this kind of pointer into");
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

IrValue ir_cell(IrBuilder *builder, IrValue pointer, uint32_t *width) {
    uint32_t object = ir_at(builder, pointer)->object;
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
        give_up(builder, "an access that meets no one scalar of");
    for (uint32_t i = address.poison.count; i-- > 0;)
        cell = ir_poison_if(builder, address.poison.items[i], cell);
    *width = cells->size * 8;
    return cell;
}
