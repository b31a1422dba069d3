#include "oracles/interpret/machine.h"

#include "base/random.h"
#include "oracles/refine/follow.h"

// What made a value poison.
enum { POISON_UNSET = 1, POISON_RANGE = 2 };
enum { MOST_STEPS = 1 << 14 };

static void machine_end(Machine *machine, Ending ending, uint32_t place, uint32_t culprit) {
    if (machine->ending != ENDED_NOT_YET)
        return;
    // Nothing but a write can show what a discarded fragment does.
    machine->ending = machine->discarded && ending != ENDED_WRITING_AFTER_DISCARD ? ENDED_WELL : ending;
    machine->ending_place = place;
    machine->culprit = culprit;
}

static Value operand(const Machine *machine, IrValue value) {
    const IrInstruction *it = &machine->program->instructions.items[value];
    if (it->kind == IR_CONSTANT)
        return (Value){it->bits, it->object};
    return it->kind == IR_POISON ? (Value){.poison = POISON_UNSET} : machine->values[value];
}

static bool is_defined(Machine *machine, Value value, uint32_t place) {
    if (value.poison)
        machine_end(machine, value.poison & POISON_RANGE ? ENDED_OUT_OF_RANGE : ENDED_UNINITIALISED, place,
                    value.origin);
    return !value.poison;
}

// Whether the run can take its course from the value.
static bool can_steer(Machine *machine, Value value, uint32_t place) {
    if (value.inexact && !machine->lenient)
        machine_end(machine, ENDED_IN_DOUBT, place, value.origin);
    return is_defined(machine, value, place) && machine->ending == ENDED_NOT_YET;
}

// Makes the result depend on an operand. Of several origins, that of the largest operand is the likeliest to matter.
static void depend(Value *result, Value on, uint64_t *largest) {
    bool first_poison = on.poison && !result->poison;
    if (first_poison || (!result->poison && on.origin && on.bits >= *largest)) {
        result->origin = on.origin;
        *largest = on.bits;
    }
    result->poison |= on.poison;
    result->inexact |= on.inexact;
}

static Value compute(const Machine *machine, const IrInstruction *it) {
    Value result = {0};
    uint64_t bits[3] = {0}, largest = 0;
    for (uint32_t i = 0; i < 3 && it->operands[i]; i++) {
        Value in = operand(machine, it->operands[i]);
        bits[i] = in.bits;
        depend(&result, in, &largest);
    }
    uint32_t from = machine->program->instructions.items[it->operands[0]].width;
    result.inexact |= !operation_evaluate(it->detail, from, it->width, bits, &result.bits);
    return result;
}

static Value compute_opaque(const Machine *machine, const IrInstruction *it) {
    const IrOpaque *opaque = &machine->program->opaques.items[it->index];
    Value result = {.inexact = true};
    uint64_t hash = opaque->function, largest = 0;
    for (uint32_t i = 0; i < opaque->count; i++) {
        Value in = operand(machine, opaque->arguments[i]);
        hash = random_mix(hash + in.bits) + in.object;
        depend(&result, in, &largest);
    }
    result.bits = random_mix(hash) & 3 & bits_mask(it->width); // small, so that it may serve as an index
    return result;
}

uint32_t machine_property(Inputs *inputs, const World *world, uint32_t object, uint32_t element, Property property) {
    PropertyRange range = property_range(world, object, property);
    if (!range.mask)
        return range.least;
    InputKey key = {INPUT_PROPERTY, 32, object, element, range.from};
    return range.least + ((uint32_t)inputs_get(inputs, key, USE_INTEGER, 0)->value & range.mask);
}

static bool in_bounds(Machine *machine, Value pointer, uint32_t size) {
    const World *world = machine->program->world;
    ObjectKind kind = world->objects.items[pointer.object].kind;
    if (pointer.bits % (size < 4 ? size : 4))
        return false;
    if (kind == OBJECT_DEVICE_MEMORY || kind == OBJECT_IMAGE)
        return true;
    uint64_t bytes = machine_property(machine->inputs, world, pointer.object, pointer.element, PROPERTY_BYTES);
    if (machine->program->side == SIDE_MSL)
        return pointer.bits < (bytes + BUFFER_GRANULE - 1) / BUFFER_GRANULE * BUFFER_GRANULE;
    return pointer.bits < bytes && pointer.bits + size <= bytes;
}

static bool resolve(Machine *machine, const IrInstruction *it, Value pointer, uint32_t width, Access *access) {
    if (width < 8 || pointer.object >= FIRST_LOCAL)
        machine_end(machine, ENDED_IN_DOUBT, it->place, 0);
    else if (!in_bounds(machine, pointer, width / 8))
        machine_end(machine, ENDED_OUT_OF_RANGE, it->place, pointer.origin);
    if (machine->ending != ENDED_NOT_YET)
        return false;
    Place named = {pointer.object, pointer.element, pointer.bits};
    *access = (Access){named, named, width / 8};
    Storage storage = property_storage(machine->program->world, pointer.object);
    if (storage.mask) {
        InputKey key = {INPUT_PLACEMENT, 64, pointer.object, pointer.element};
        uint64_t start = inputs_get(machine->inputs, key, USE_INTEGER, 0)->value & storage.mask;
        access->stored = (Place){storage.object, 0, start + pointer.bits};
    }
    return true;
}

static Value *local_field(Machine *machine, const IrInstruction *it, Value pointer, uint32_t width) {
    uint32_t slot = ir_field_slot(&machine->program->locals.items[pointer.object - FIRST_LOCAL], pointer.bits, width);
    if (slot != IR_NONE)
        return &machine->slots[slot];
    machine_end(machine, ENDED_IN_DOUBT, it->place, 0);
    return NULL;
}

static Value load(Machine *machine, IrValue index, const IrInstruction *it) {
    Value pointer = operand(machine, it->operands[0]);
    Access access;
    if (!can_steer(machine, pointer, it->place))
        return pointer;
    if (pointer.object >= FIRST_LOCAL) {
        const Value *field = local_field(machine, it, pointer, it->width);
        return field ? *field : pointer;
    }
    if (!resolve(machine, it, pointer, it->width, &access))
        return pointer;
    Memory *memory = &machine->memory;
    Value value = memory_load(memory, &access, it->is_float, PLAIN_READ);
    if (!it->is_dead)
        vector_push(machine->arena, &memory->reads,
                    (Read){access, value.bits, index, machine->steps.count, memory->writes.count});
    return value;
}

static void store(Machine *machine, IrValue index, const IrInstruction *it) {
    Value pointer = operand(machine, it->operands[0]), value = operand(machine, it->operands[1]);
    uint32_t width = machine->program->instructions.items[it->operands[1]].width;
    Access access;
    if (!can_steer(machine, pointer, it->place))
        return;
    if (pointer.object >= FIRST_LOCAL) {
        Value *field = local_field(machine, it, pointer, width);
        if (field)
            *field = value;
    } else if (machine->discarded) {
        machine_end(machine, ENDED_WRITING_AFTER_DISCARD, it->place, 0);
    } else if (is_defined(machine, value, it->place) && resolve(machine, it, pointer, width, &access)) {
        memory_store(&machine->memory, &access, value, index, PLAIN_WRITE);
        const Write *write = &vector_last(&machine->memory.writes);
        machine->disturbances += write->before != write->after || width > 32;
    }
}

Value step_effect(const Step *step, Value seen) {
    bool fails = step->atomic->kind == ATOMIC_COMPARE_EXCHANGE && seen.bits != step->comparator.bits;
    Value left = step->atomic->kind == ATOMIC_LOAD || fails ? seen : step->value;
    if (step->atomic->kind >= ATOMIC_COMPARE_EXCHANGE)
        left.inexact |= seen.inexact | step->comparator.inexact;
    left.inexact |= !ir_atomic_effect(step->atomic, seen.bits, step->value.bits, step->comparator.bits, &left.bits);
    return left;
}

static bool is_alone(const World *world) {
    return world->local_size[0] * world->local_size[1] * world->local_size[2] <= 1;
}

// Inputs are indexed as the prover counts steps.
static uint32_t counted_steps(const Machine *machine) {
    return machine->steps.count - machine->missed_steps;
}

// Lets another invocation write the cell first, if the inputs say so.
static void meet_interference(Machine *machine, Step *step) {
    Memory *memory = &machine->memory;
    bool is_float = step->atomic->is_float;
    Value current = memory_load(memory, &step->access, is_float, 0);
    InputKey key = {INPUT_INTERFERENCE, step->atomic->width, .element = counted_steps(machine)};
    const Input *other = inputs_get(machine->inputs, key, is_float ? USE_FLOAT : USE_INTEGER, current.bits);
    // A workgroup variable that this invocation has not set is defined only if another one has.
    bool needs_setting =
        current.poison && step->atomic->kind != ATOMIC_STORE && (machine->lenient || !is_alone(memory->world));
    if (other->active || needs_setting) {
        memory_interfere(memory, &step->access, other->active ? other->value : current.bits, 0);
        step->interfered = true;
        machine->disturbances++;
    }
}

static bool fails_spuriously(Machine *machine, const Step *step) {
    if (!step->atomic->weak || step->atomic->kind != ATOMIC_COMPARE_EXCHANGE ||
        machine->failures >= MOST_SPURIOUS_FAILURES ||
        memory_load(&machine->memory, &step->access, false, 0).bits != step->comparator.bits)
        return false;
    InputKey key = {INPUT_SPURIOUS, 1, .element = counted_steps(machine), .detail = machine->failures};
    return inputs_get(machine->inputs, key, USE_INTEGER, 0)->value;
}

static void finish_step(Machine *machine, Step *step, uint32_t covers) {
    step->writes = machine->memory.writes.count;
    step->after_spurious = machine->failures > 0;
    step->failed_at = machine->failed_at;
    machine->failures = step->missed ? machine->failures : 0;
    machine->missed_steps += step->missed;
    if (machine->follower) {
        follower_finish_step(machine, step);
    } else {
        step->changes = machine->changes ? machine->changes[step->instruction] : covers;
        Passage passage = {machine->steps.count, step->changes, step->changes, step->changes | covers};
        if (passage.acquires)
            memory_pass(&machine->memory, passage);
    }
    vector_push(machine->arena, &machine->steps, *step);
    if (machine->steps.count >= MOST_STEPS)
        machine_end(machine, ENDED_OUT_OF_FUEL, machine_place(machine, step->instruction), 0);
}

static Value fail_spuriously(Machine *machine, Step *step) {
    machine->failures++;
    machine->disturbances++;
    machine->last_spurious = step->instruction;
    machine->failed_at = step->access.stored;
    machine->exchanged = false;
    if (step->interfered) { // the follower must meet that write too
        step->missed = true;
        step->seen = step->left = step->comparator;
        finish_step(machine, step, 0);
    }
    return step->comparator;
}

static Value atomic(Machine *machine, IrValue index, const IrInstruction *it) {
    Step step = {index, &machine->program->atomics.items[it->index], .value = operand(machine, it->operands[1]),
                 .comparator = operand(machine, it->operands[2])};
    Value pointer = operand(machine, it->operands[0]);
    if (machine->discarded && step.atomic->kind != ATOMIC_LOAD)
        machine_end(machine, ENDED_WRITING_AFTER_DISCARD, it->place, 0);
    if (!can_steer(machine, pointer, it->place) || !is_defined(machine, step.value, it->place) ||
        !can_steer(machine, step.comparator, it->place) || !resolve(machine, it, pointer, it->width, &step.access))
        return pointer;
    if (machine->discarded)
        return memory_load(&machine->memory, &step.access, it->is_float, 0);
    if (machine->follower)
        follower_match_atomic(machine, &step);
    if (!machine->follower || follower_waits_alone(machine, &step))
        meet_interference(machine, &step);
    if (!machine->follower && fails_spuriously(machine, &step))
        return fail_spuriously(machine, &step);
    step.seen = memory_load(&machine->memory, &step.access, it->is_float, 0);
    if (step.atomic->kind != ATOMIC_STORE && !is_defined(machine, step.seen, it->place))
        return step.seen;
    if (step.atomic->kind == ATOMIC_COMPARE_EXCHANGE && !can_steer(machine, step.seen, it->place))
        return step.seen;
    step.left = step_effect(&step, step.seen);
    machine->exchanged = step.seen.bits == step.comparator.bits;
    machine->disturbances += step.left.bits != step.seen.bits;
    if (step.atomic->kind != ATOMIC_LOAD)
        memory_store(&machine->memory, &step.access, step.left, index, 0);
    finish_step(machine, &step, step.atomic->covers);
    return step.seen;
}

static void barrier(Machine *machine, IrValue index, const IrInstruction *it) {
    Step step = {index, .wait = it->detail, .covers = it->index};
    if (machine->discarded)
        return;
    if (machine->follower)
        follower_match_barrier(machine, &step);
    finish_step(machine, &step, step.covers);
}

static Value read_input(Machine *machine, const IrInstruction *it) {
    InputKey key = {it->detail, it->width, it->index, (uint32_t)it->bits};
    const Input *input = inputs_get(machine->inputs, key, it->is_float ? USE_FLOAT : USE_INTEGER, 0);
    return (Value){input->value, .origin = inputs_origin(machine->inputs, input)};
}

static Value evaluate(Machine *machine, IrValue index, const IrInstruction *it) {
    Value a = operand(machine, it->operands[0]), result = {0};
    uint64_t largest = 0;
    switch (it->kind) {
    case IR_INPUT: return read_input(machine, it);
    case IR_OPAQUE: return compute_opaque(machine, it);
    case IR_LOAD: return load(machine, index, it);
    case IR_ATOMIC: return atomic(machine, index, it);
    case IR_EXCHANGED: return (Value){machine->exchanged, .origin = a.origin};
    case IR_SELECT:
        result = operand(machine, it->operands[a.bits ? 1 : 2]);
        largest = result.origin ? UINT64_MAX : 0;
        break;
    case IR_POISON_IF:
        result = operand(machine, it->operands[1]);
        a.poison |= a.bits && !a.poison && (!a.inexact || machine->lenient) ? POISON_RANGE : 0;
        largest = UINT64_MAX;
        break;
    case IR_OBJECT: result = (Value){0, it->object, (uint32_t)a.bits}; break;
    case IR_OFFSET:
        result = a;
        a = operand(machine, it->operands[1]);
        result.bits += a.bits;
        largest = result.object ? 0 : UINT64_MAX;
        break;
    default: // IR_PROPERTY
        result.bits = machine_property(machine->inputs, machine->program->world, a.object, a.element, it->detail);
        largest = UINT64_MAX;
        break;
    }
    depend(&result, a, &largest);
    return result;
}

static void clear(Value *slots, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        slots[i] = (Value){.poison = POISON_UNSET};
}

static void execute(Machine *machine, IrValue index, const IrInstruction *it) {
    Value result;
    switch (it->kind) {
    case IR_CONSTANT:
    case IR_POISON:
    case IR_NOTHING: return;
    case IR_SET: machine->slots[it->index] = operand(machine, it->operands[0]); return;
    case IR_STORE: store(machine, index, it); return;
    case IR_BARRIER: barrier(machine, index, it); return;
    case IR_CLEAR: {
        const IrLocal *local = &machine->program->locals.items[it->index];
        clear(machine->slots + local->first_slot, local->count);
        return;
    }
    case IR_REQUIRE:
        result = operand(machine, it->operands[0]);
        if (can_steer(machine, result, it->place) && !result.bits)
            machine_end(machine, ENDED_UNDEFINED, it->place, result.origin);
        return;
    case IR_DISCARD:
        machine->discarded = true;
        if (!it->detail)
            machine_end(machine, ENDED_WELL, it->place, 0);
        return;
    case IR_GET: result = machine->slots[it->index]; break;
    case IR_PURE: result = compute(machine, it); break;
    default: result = evaluate(machine, index, it); break;
    }
    machine->values[index] = result;
    if (it->slot != IR_NONE)
        machine->slots[it->slot] = result;
}

// Brent's cycle detection over the states at back edges.
typedef struct {
    uint32_t edges;
    IrBlock header;
    uint64_t disturbances;
    uint32_t steps;
    Value *slots;
} Landmark;

static bool same_slots(const Value *a, const Value *b, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (a[i].bits != b[i].bits || a[i].object != b[i].object || a[i].element != b[i].element ||
            a[i].poison != b[i].poison || a[i].inexact != b[i].inexact)
            return false;
    return true;
}

static bool repeats(Machine *machine, Landmark *landmark, IrBlock header) {
    enum { FIRST_LANDMARK = 8 };
    uint64_t disturbances = machine->disturbances + machine->memory.changes;
    uint32_t count = machine->program->slots;
    if (landmark->slots && landmark->header == header && landmark->disturbances == disturbances &&
        same_slots(landmark->slots, machine->slots, count)) {
        machine->is_deaf = landmark->steps == machine->steps.count;
        return true;
    }
    landmark->edges++;
    if (landmark->edges >= FIRST_LANDMARK && (landmark->edges & (landmark->edges - 1)) == 0)
        *landmark = (Landmark){landmark->edges, header, disturbances, machine->steps.count,
                               arena_copy(machine->arena, machine->slots, count * sizeof(Value))};
    return false;
}

void machine_run(Machine *machine) {
    const IrProgram *program = machine->program;
    const IrBasicBlock *blocks = program->blocks.items, *block = blocks;
    machine->memory = (Memory){machine->arena, program->world, machine->inputs};
    machine->values = arena_array(machine->arena, Value, program->instructions.count);
    machine->slots = arena_array(machine->arena, Value, program->slots);
    machine->most_rounds = arena_array(machine->arena, uint32_t, program->blocks.count);
    uint32_t *rounds = arena_array(machine->arena, uint32_t, program->blocks.count), steering = 0;
    clear(machine->slots, program->slots);
    Landmark landmark = {0};
    while (machine->ending == ENDED_NOT_YET) {
        for (IrValue i = block->first; i < block->end && machine->ending == ENDED_NOT_YET; i++)
            execute(machine, i, &program->instructions.items[i]);
        machine->spent += block->end - block->first + 1;
        if (!ir_successors(block)) {
            machine_end(machine, block->ending == END_RETURN ? ENDED_WELL : ENDED_UNDEFINED, block->place, steering);
            break;
        }
        Value condition = block->ending == END_BRANCH ? operand(machine, block->condition) : (Value){1};
        if (!can_steer(machine, condition, block->place))
            break;
        steering = condition.origin ? condition.origin : steering;
        IrBlock target = block->targets[!condition.bits];
        rounds[target] = blocks[target].rank <= block->rank ? rounds[target] + 1 : 0;
        if (rounds[target] > machine->most_rounds[target])
            machine->most_rounds[target] = rounds[target];
        if (rounds[target] && repeats(machine, &landmark, target))
            machine_end(machine, ENDED_IN_A_CYCLE, block->place, steering);
        else if (machine->spent > machine->fuel)
            machine_end(machine, ENDED_OUT_OF_FUEL, block->place, steering);
        block = &blocks[target];
    }
}
