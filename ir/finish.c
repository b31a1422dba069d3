// What the executors need to know of a finished program: an order of its blocks, its loops, which values outlive
// their blocks, and which barriers act as one.
#include "ir/building.h"

enum { MOST_LOOP_DEPTH = 64 };

typedef struct {
    IrBuilder *builder;
    IrProgram *program;
    Arena *arena;
    Words order;         // reachable blocks in reverse postorder
    Words *predecessors; // reachable ones
} Graph;

static void order_blocks(Graph *graph) {
    IrBasicBlock *blocks = graph->program->blocks.items;
    uint32_t count = graph->program->blocks.count, depth = 0, finished = 0;
    uint8_t *visited = arena_array(graph->arena, uint8_t, count); // 1 plus the number of successors followed
    uint32_t *stack = arena_array(graph->arena, uint32_t, count), *order = arena_array(graph->arena, uint32_t, count);
    stack[depth++] = 0;
    visited[0] = 1;
    while (depth) {
        IrBlock block = stack[depth - 1];
        uint32_t successors = ir_successors(&blocks[block]);
        if (visited[block] > successors) {
            order[count - ++finished] = block;
            depth--;
            continue;
        }
        // The first target is followed last, which puts it first in the order.
        IrBlock target = blocks[block].targets[successors - visited[block]++];
        vector_push(graph->arena, &graph->predecessors[target], block);
        if (!visited[target]) {
            visited[target] = 1;
            stack[depth++] = target;
        }
    }
    graph->order = (Words){order + count - finished, finished, finished};
    for (uint32_t rank = 0; rank < finished; rank++)
        blocks[graph->order.items[rank]].rank = rank;
}

// Claims for the header every block that reaches one of its back edges. Inner loops are already known.
static void find_loop(Graph *graph, IrBlock header, Words *work) {
    IrBasicBlock *blocks = graph->program->blocks.items;
    const Words *entries = &graph->predecessors[header];
    for (uint32_t i = 0; i < entries->count; i++)
        if (blocks[entries->items[i]].rank >= blocks[header].rank)
            vector_push(graph->arena, work, entries->items[i]);
    if (work->count)
        blocks[header].loop = header;
    while (work->count) {
        IrBlock block = work->items[--work->count];
        ir_expect(graph->builder, blocks[block].rank >= blocks[header].rank, "a loop with two entries");
        if (blocks[block].loop == IR_NONE) {
            blocks[block].loop = header;
        } else {
            for (block = blocks[block].loop; blocks[block].outer != IR_NONE;)
                block = blocks[block].outer;
            if (block == header)
                continue;
            blocks[block].outer = header;
        }
        for (uint32_t i = 0; i < graph->predecessors[block].count; i++)
            vector_push(graph->arena, work, graph->predecessors[block].items[i]);
    }
}

static uint32_t loop_depth(const IrBasicBlock *blocks, IrBlock header) {
    uint32_t depth = 0;
    for (; header != IR_NONE; header = blocks[header].outer)
        depth++;
    return depth;
}

// A block is nested as the first that leads to it is, unless it is an exit.
static void find_ways_out(Graph *graph) {
    IrBasicBlock *blocks = graph->program->blocks.items;
    uint32_t *nesting = arena_array(graph->arena, uint32_t, graph->program->blocks.count);
    for (uint32_t rank = 0; rank < graph->order.count; rank++) {
        IrBlock index = graph->order.items[rank];
        IrBasicBlock *block = &blocks[index];
        block->inside = IR_NONE;
        if (rank) {
            IrBlock from = block->rejoins != IR_NONE ? block->rejoins : graph->predecessors[index].items[0];
            bool enters = blocks[from].loop == from && !block->ends_loop;
            block->inside = enters ? from : blocks[from].inside;
            nesting[index] = nesting[from] + enters;
        }
        block->leaving = nesting[index] + (block->loop == index) - loop_depth(blocks, block->loop);
    }
}

static void find_loops(Graph *graph) {
    IrProgram *program = graph->program;
    IrBasicBlock *blocks = program->blocks.items;
    Words work = {0};
    for (uint32_t rank = graph->order.count; rank-- > 0;)
        find_loop(graph, graph->order.items[rank], &work);
    for (uint32_t rank = 0; rank < graph->order.count; rank++) {
        IrBlock block = graph->order.items[rank], around = blocks[block].loop;
        if (around == block) {
            if (loop_depth(blocks, block) > MOST_LOOP_DEPTH)
                diagnostics_stop(graph->builder->diagnostics, VERDICT_UNKNOWN, "loops nest more than %d deep",
                                 MOST_LOOP_DEPTH);
            vector_push(graph->arena, &blocks[block].body, block);
            around = blocks[block].outer;
        }
        Words *body = around == IR_NONE ? &program->body : &blocks[around].body;
        vector_push(graph->arena, body, block);
    }
}

static void note_pointer(IrProgram *program, uint32_t index) {
    const IrLocal *local = &program->locals.items[index];
    uint32_t *until = program->read_until + local->first_slot;
    if (local->count && until[0] != IR_NONE)
        memset(until, 0xff, local->count * sizeof *until);
}

static void note_use(Graph *graph, const IrBasicBlock *block, IrValue value, bool is_live) {
    IrInstruction *it = &graph->program->instructions.items[value];
    if (!value)
        return;
    if (it->kind <= IR_POISON) {
        if (it->object >= FIRST_LOCAL)
            note_pointer(graph->program, it->object - FIRST_LOCAL);
        return;
    }
    it->is_used = true;
    it->is_dead &= !is_live;
    if (it->slot == IR_NONE && (value < block->first || value >= block->end))
        it->slot = ir_add_slots(graph->builder, 1);
}

// A definition dominates its uses, so one pass against the order sees every use first.
static void find_uses(Graph *graph) {
    IrProgram *program = graph->program;
    IrInstruction *instructions = program->instructions.items;
    for (uint32_t i = 0; i < program->instructions.count; i++)
        instructions[i].is_dead = true;
    program->read_until = arena_array(graph->arena, uint32_t, program->first_value_slot);
    for (const IrOutput *output = program->outputs.items; output < vector_end(&program->outputs); output++)
        program->read_until[output->slot] = IR_NONE;
    for (uint32_t rank = graph->order.count; rank-- > 0;) {
        const IrBasicBlock *block = &program->blocks.items[graph->order.items[rank]];
        note_use(graph, block, block->condition, true);
        for (uint32_t i = block->end; i-- > block->first;) {
            IrInstruction *it = &instructions[i];
            // A dead load stays, since it may be out of range.
            bool is_needed = !it->is_dead || it->kind >= IR_REQUIRE;
            if (!is_needed && !it->is_used && it->kind > IR_POISON && it->kind != IR_LOAD) {
                program->drops_condition |= it->kind == IR_PURE && it->width == 1;
                it->kind = IR_NOTHING;
                continue;
            }
            if (it->kind == IR_GET && !program->read_until[it->index])
                program->read_until[it->index] = rank + 1;
            const IrOpaque *opaque = it->kind == IR_OPAQUE ? &program->opaques.items[it->index] : NULL;
            for (uint32_t k = 0; k < (opaque ? opaque->count : 3); k++) {
                note_use(graph, block, opaque ? opaque->arguments[k] : it->operands[k], is_needed);
            }
        }
    }
}

static bool separates_barriers(const IrProgram *program, const IrInstruction *it) {
    if (it->kind != IR_LOAD && it->kind != IR_STORE)
        return it->kind == IR_ATOMIC || it->kind == IR_DISCARD;
    uint32_t object = program->instructions.items[it->operands[0]].object;
    if (object >= FIRST_LOCAL || (it->kind == IR_LOAD && it->is_dead))
        return false;
    return world_memory_class(&program->world->objects.items[object]) != 0;
}

// Barriers with no access between them act as one, and translators print them as one.
static void join_barriers(Graph *graph) {
    IrProgram *program = graph->program;
    IrInstruction **open = arena_array(graph->arena, IrInstruction *, program->blocks.count);
    for (uint32_t rank = 0; rank < graph->order.count; rank++) {
        IrBlock index = graph->order.items[rank];
        const IrBasicBlock *block = &program->blocks.items[index];
        IrInstruction *last = open[index];
        for (uint32_t i = block->first; i < block->end; i++) {
            IrInstruction *it = &program->instructions.items[i];
            program->memory_barriers += it->kind == IR_BARRIER && it->index && !(last && last->index);
            if (it->kind == IR_BARRIER && last) {
                last->index |= it->index;
                last->guarantees |= it->guarantees & (STEP_MAKES_AVAILABLE | STEP_MAKES_VISIBLE);
                last->scoped[0] |= it->scoped[0];
                last->scoped[1] |= it->scoped[1];
                last->detail = it->detail > last->detail ? it->detail : last->detail;
                last->is_joined = true;
                it->kind = IR_NOTHING;
            } else if (it->kind == IR_BARRIER) {
                last = it;
                program->barriers++;
            } else if (separates_barriers(program, it)) {
                last = NULL;
            }
        }
        if (block->ending == END_JUMP && graph->predecessors[block->targets[0]].count == 1)
            open[block->targets[0]] = last;
    }
}

// Each path begins and ends its critical section once (SPV_EXT_fragment_shader_interlock), so what lies between the
// two in the order of the blocks is inside.
static void mark_critical_section(Graph *graph) {
    IrProgram *program = graph->program;
    bool is_inside = false;
    for (uint32_t rank = 0; rank < graph->order.count; rank++) {
        const IrBasicBlock *block = &program->blocks.items[graph->order.items[rank]];
        for (uint32_t i = block->first; i < block->end; i++) {
            IrInstruction *it = &program->instructions.items[i];
            if (it->kind == IR_NOTHING)
                is_inside = it->detail == SECTION_BEGINS;
            else if (is_inside && (it->kind == IR_LOAD || it->kind == IR_STORE || it->kind == IR_ATOMIC))
                it->guarantees |= GUARANTEE_RASTER_ORDER;
        }
    }
}

const IrProgram *ir_finish(IrBuilder *builder) {
    IrProgram *program = builder->program;
    Arena *arena = builder->diagnostics->arena;
    Graph graph = {builder, program, arena, .predecessors = arena_array(arena, Words, program->blocks.count)};
    order_blocks(&graph);
    find_loops(&graph);
    find_ways_out(&graph);
    program->first_value_slot = program->slots;
    if (program->promises.asked & GUARANTEE_RASTER_ORDER)
        mark_critical_section(&graph);
    find_uses(&graph);
    if (program->synchronizes)
        join_barriers(&graph);
    return program;
}
