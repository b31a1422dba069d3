#include "ir/promote.h"

#include "ir/program.h"

// The offset of the same scalar in the first element of each array around it.
static uint64_t in_first_elements(const Shape *shape, uint64_t offset) {
    uint64_t start = 0;
    while (shape->kind == SHAPE_STRUCT ? shape->count : shape->kind == SHAPE_ARRAY && shape->stride) {
        if (shape->kind == SHAPE_ARRAY) {
            offset %= shape->stride;
            shape = shape->element;
            continue;
        }
        const ShapeMember *member = shape->members;
        for (const ShapeMember *other = member; other < shape->members + shape->count; other++)
            if (other->offset <= offset && (other->offset > member->offset || member->offset > offset))
                member = other;
        start += member->offset;
        offset -= member->offset;
        shape = member->shape;
    }
    return start + offset;
}

// By slot: the value that it is set to, if there is just one such place; otherwise 0 or IR_NONE.
static const IrValue *find_only_values(Arena *arena, const IrProgram *program) {
    IrValue *values = arena_array(arena, IrValue, program->slots);
    for (const IrInstruction *it = program->instructions.items; it < vector_end(&program->instructions); it++)
        if (it->kind == IR_SET)
            values[it->index] = values[it->index] ? IR_NONE : it->operands[0];
    return values;
}

// The pointer that this one is made from, or 0. `only_values` may be NULL.
static IrValue base_of(const IrProgram *program, const IrValue *only_values, IrValue pointer) {
    const IrInstruction *it = &program->instructions.items[pointer];
    if (it->kind == IR_OFFSET || it->kind == IR_POISON_IF)
        return it->operands[it->kind == IR_POISON_IF];
    return it->kind == IR_GET && only_values && only_values[it->index] < pointer ? only_values[it->index] : 0;
}

// Its object is 0 unless the pointer is known to be into a buffer or a Workgroup variable.
static WorldCell cell_of(const IrProgram *program, const IrValue *only_values, IrValue pointer) {
    const IrInstruction *instructions = program->instructions.items, *it = &instructions[pointer];
    WorldCell cell = {0};
    for (; (pointer = base_of(program, only_values, pointer)); it = &instructions[pointer])
        if (it->kind == IR_OFFSET && instructions[it->operands[1]].kind == IR_CONSTANT)
            cell.offset += instructions[it->operands[1]].bits;
    const WorldObject *object = it->object < FIRST_LOCAL ? &program->world->objects.items[it->object] : NULL;
    if (!object || (object->kind != OBJECT_BUFFER && object->kind != OBJECT_WORKGROUP) || object->is_stage_buffer)
        return (WorldCell){0};
    cell.object = it->object;
    cell.offset =
        in_first_elements(object->variables.items[0].shape, cell.offset + (it->kind == IR_CONSTANT ? it->bits : 0));
    return cell;
}

static bool holds(const WorldCells *cells, WorldCell cell) {
    for (const WorldCell *it = cells->items; it < vector_end(cells); it++)
        if (it->object == cell.object && it->offset == cell.offset)
            return true;
    return false;
}

static WorldCells accessed_cells(Arena *arena, const IrProgram *program, bool atomically) {
    enum { MOST_CELLS = 256 };
    WorldCells cells = {0};
    // The SPIR-V's are promoted while it is built, when it is not yet known what else sets a slot.
    const IrValue *only_values = program->side == SIDE_MSL ? find_only_values(arena, program) : NULL;
    for (const IrInstruction *it = program->instructions.items; it < vector_end(&program->instructions); it++) {
        if (atomically ? it->kind != IR_ATOMIC : it->kind != IR_LOAD && it->kind != IR_STORE)
            continue;
        WorldCell cell = cell_of(program, only_values, it->operands[0]);
        if (cell.object && cells.count < MOST_CELLS && !holds(&cells, cell))
            vector_push(arena, &cells, cell);
    }
    return cells;
}

// A translator may leave out the others.
static uint32_t count_live_loads_and_stores(const IrProgram *program) {
    uint32_t count = ir_count_atomics(program, ATOMIC_STORE);
    for (const IrInstruction *it = program->instructions.items; it < vector_end(&program->instructions); it++)
        count += it->kind == IR_ATOMIC && program->atomics.items[it->index].kind == ATOMIC_LOAD && !it->is_dead;
    return count;
}

WorldCells promote_find(Arena *arena, const IrProgram *spirv, const IrProgram *msl) {
    WorldCells found = {0};
    if (ir_count_atomics(msl, ATOMIC_LOAD) + ir_count_atomics(msl, ATOMIC_STORE) <= count_live_loads_and_stores(spirv))
        return found;
    WorldCells ours = accessed_cells(arena, spirv, false), plain = accessed_cells(arena, msl, false),
               atomic = accessed_cells(arena, msl, true);
    for (const WorldCell *cell = ours.items; cell < vector_end(&ours); cell++)
        if (holds(&atomic, *cell) && !holds(&plain, *cell))
            vector_push(arena, &found, *cell);
    return found;
}

bool promote_sees_all(Arena *arena, const IrProgram *program, bool needs_offsets) {
    const IrValue *only_values = program->side == SIDE_MSL ? find_only_values(arena, program) : NULL;
    const IrInstruction *instructions = program->instructions.items;
    for (const IrInstruction *it = instructions; it < vector_end(&program->instructions); it++) {
        if (it->kind != IR_LOAD && it->kind != IR_STORE)
            continue;
        IrValue root = it->operands[0];
        bool is_computed = false;
        for (IrValue base; (base = base_of(program, only_values, root)); root = base)
            is_computed |= instructions[root].kind == IR_OFFSET &&
                           instructions[instructions[root].operands[1]].kind != IR_CONSTANT;
        uint32_t object = instructions[root].object;
        if (!object || (needs_offsets && is_computed && object < FIRST_LOCAL))
            return false;
    }
    return true;
}

bool promote_covers(const IrProgram *program, IrValue pointer) {
    const WorldCells *promoted = &program->world->promoted;
    return promoted->count && program->side == SIDE_SPIRV && holds(promoted, cell_of(program, NULL, pointer));
}
