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

// Its object is 0 unless the pointer is known to be into a buffer or a Workgroup variable.
static WorldCell cell_of(const IrProgram *program, IrValue pointer) {
    const IrInstruction *instructions = program->instructions.items, *it = &instructions[pointer];
    const WorldObject *object = it->object < FIRST_LOCAL ? &program->world->objects.items[it->object] : NULL;
    if (!object || (object->kind != OBJECT_BUFFER && object->kind != OBJECT_WORKGROUP) || object->is_stage_buffer)
        return (WorldCell){0};
    WorldCell cell = {it->object};
    for (; it->kind == IR_OFFSET || it->kind == IR_POISON_IF;
         it = &instructions[it->operands[it->kind == IR_POISON_IF]])
        if (it->kind == IR_OFFSET && instructions[it->operands[1]].kind == IR_CONSTANT)
            cell.offset += instructions[it->operands[1]].bits;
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
    for (const IrInstruction *it = program->instructions.items; it < vector_end(&program->instructions); it++) {
        if (atomically ? it->kind != IR_ATOMIC : it->kind != IR_LOAD && it->kind != IR_STORE)
            continue;
        WorldCell cell = cell_of(program, it->operands[0]);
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

bool promote_covers(const IrProgram *program, IrValue pointer) {
    const WorldCells *promoted = &program->world->promoted;
    return promoted->count && program->side == SIDE_SPIRV && holds(promoted, cell_of(program, pointer));
}
