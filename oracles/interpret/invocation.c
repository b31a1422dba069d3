#include "oracles/interpret/invocation.h"

#include "base/random.h"
#include "oracles/interpret/member.h"
#include "oracles/interpret/opaque.h"

void invocation_end(Invocation *invocation, Ending ending, uint32_t place, uint32_t culprit) {
    if (invocation->ending != ENDED_NOT_YET)
        return;
    // Nothing but a write can show what a discarded fragment does.
    invocation->ending = invocation->discarded && ending != ENDED_WRITING_AFTER_DISCARD ? ENDED_WELL : ending;
    invocation->ending_place = place;
    invocation->culprit = culprit;
}

static Value operand(const Invocation *invocation, IrValue value) {
    const IrInstruction *it = &invocation->program->instructions.items[value];
    if (it->kind == IR_CONSTANT && it->is_float) // rounded, and so perhaps one of its neighbours
        return (Value){it->bits, .inexact = true,
                       .range = it->width < 64 ? range_of_floats(it->bits - 1, it->bits + 1, it->width) : (Range){0}};
    if (it->kind == IR_CONSTANT)
        return (Value){it->bits, it->object};
    return it->kind == IR_POISON ? (Value){.poison = POISON_UNSET} : invocation->values[value];
}

Value invocation_operand(const Invocation *invocation, IrValue value) {
    return operand(invocation, value);
}

static bool is_defined(Invocation *invocation, Value value, uint32_t place) {
    if (value.poison)
        invocation_end(invocation, value.poison & POISON_RANGE ? ENDED_OUT_OF_RANGE : ENDED_UNINITIALISED, place,
                       value.origin);
    return !value.poison;
}

// Whether the run can take its course from the value.
static bool can_steer(Invocation *invocation, Value value, uint32_t place) {
    if (value.inexact && !invocation->lenient)
        invocation_end(invocation, ENDED_UNMODELLED, place, value.origin);
    invocation->steers_by_undefined |= value.poison != 0;
    return is_defined(invocation, value, place) && invocation->ending == ENDED_NOT_YET;
}

static Value compute(Invocation *invocation, const IrInstruction *it) {
    Value in[3];
    for (uint32_t i = 0; i < 3 && it->operands[i]; i++)
        in[i] = operand(invocation, it->operands[i]);
    uint32_t from = invocation->program->instructions.items[it->operands[0]].width;
    Value result = value_compute(invocation->program, it->detail, from, it->width, in);
    invocation->has_undefined_condition |= result.poison && (from == 1 || it->width == 1);
    return result;
}

static Value compute_opaque(const Invocation *invocation, const IrInstruction *it) {
    const IrOpaque *opaque = &invocation->program->opaques.items[it->index];
    if (invocation->member && opaque->group.kind == GROUP_HELPER)
        return (Value){0};
    Value in[IR_MOST_OPAQUE_ARGUMENTS];
    for (uint32_t i = 0; i < opaque->count; i++)
        in[i] = operand(invocation, opaque->arguments[i]);
    return opaque_compute(invocation, it, in);
}

uint32_t invocation_property(const Invocation *invocation, Place place, Property property) {
    PropertyRange range = property_range(invocation->program->world, place.object, property);
    if (!range.mask)
        return range.least;
    InputKey key = {INPUT_PROPERTY, 32, place.object, place.element, range.from};
    uint32_t value = range.least + ((uint32_t)inputs_get(invocation->inputs, key, USE_INTEGER, 0)->value & range.mask);
    // [VUID-VkDescriptorBufferInfo-range-00341]: no buffer is bound with a range of 0. A proof covers that too.
    return property == PROPERTY_BYTES && !value ? 4 : value;
}

uint32_t invocation_workgroup_size(const Invocation *invocation, uint32_t lane) {
    const World *world = invocation->program->world;
    uint32_t id = (uint32_t)world->local_size_spec_id[lane];
    const Input *given = inputs_find(invocation->inputs, (InputKey){INPUT_SPECIALIZED, 1, id});
    const Input *size = inputs_find(invocation->inputs, (InputKey){INPUT_SPECIALIZATION, 32, id});
    return given && given->value && size ? (uint32_t)size->value : world->local_size[lane];
}

// Of a buffer's bytes, those up to the end of the last element that OpArrayLength counts. An index past that one is out
// of range, even if the part of the element that is accessed lies in the buffer.
static uint64_t counted_bytes(const WorldObject *object, uint64_t bytes) {
    const Shape *block =
        object->kind == OBJECT_BUFFER && object->variables.count == 1 ? object->variables.items[0].shape : NULL;
    const Shape *array = shape_runtime_array(block);
    if (!array || !array->stride)
        return bytes;
    uint64_t start = block->members[block->count - 1].offset;
    return bytes > start ? bytes - (bytes - start) % array->stride : bytes;
}

static bool in_bounds(Invocation *invocation, Value pointer, uint32_t size) {
    ObjectKind kind = invocation->program->world->objects.items[pointer.object].kind;
    if (pointer.bits % (size < 4 ? size : 4))
        return false;
    // Nothing lies at the null pointer, or where an index from it leads.
    if (kind == OBJECT_DEVICE_MEMORY)
        return invocation->program->side == SIDE_MSL || pointer.bits >> 32;
    if (kind == OBJECT_IMAGE || (kind == OBJECT_BUFFER && invocation->has_room))
        return true;
    uint64_t bytes = invocation_property(invocation, (Place){pointer.object, pointer.element}, PROPERTY_BYTES);
    if (invocation->program->side == SIDE_MSL && !(kind == OBJECT_BUFFER && invocation->program->world->checks_buffers))
        return pointer.bits < (bytes + BUFFER_GRANULE - 1) / BUFFER_GRANULE * BUFFER_GRANULE;
    if (invocation->program->side == SIDE_SPIRV)
        bytes = counted_bytes(&invocation->program->world->objects.items[pointer.object], bytes);
    return pointer.bits < bytes && pointer.bits + size <= bytes;
}

static bool resolve(Invocation *invocation, const IrInstruction *it, Value pointer, uint32_t width, Access *access) {
    if (width < 8 || pointer.object >= FIRST_LOCAL)
        invocation_end(invocation, ENDED_UNMODELLED, it->place, 0);
    else if (!in_bounds(invocation, pointer, width / 8))
        invocation_end(invocation, ENDED_OUT_OF_RANGE, it->place, pointer.origin);
    if (invocation->ending != ENDED_NOT_YET)
        return false;
    Place named = {pointer.object, pointer.element, pointer.bits};
    *access = (Access){named, named, width / 8};
    Storage storage = property_storage(invocation->program->world, pointer.object);
    if (storage.mask) {
        InputKey key = {INPUT_PLACEMENT, 64, pointer.object, pointer.element};
        uint64_t start = inputs_get(invocation->inputs, key, USE_INTEGER, 0)->value & storage.mask;
        access->stored = (Place){storage.object, 0, start + pointer.bits};
    }
    return true;
}

static Value *use_slot(Invocation *invocation, const IrInstruction *it, uint32_t slot) {
    if (invocation->slot_uses)
        vector_push(invocation->arena, invocation->slot_uses,
                    (SlotUse){(IrValue)(it - invocation->program->instructions.items), slot});
    return &invocation->slots[slot];
}

static Value *local_field(Invocation *invocation, const IrInstruction *it, Value pointer, uint32_t width) {
    const IrLocal *local = &invocation->program->locals.items[pointer.object - FIRST_LOCAL];
    uint32_t slot = ir_field_slot(local, pointer.bits, width);
    if (slot != IR_NONE)
        return use_slot(invocation, it, slot);
    if (local->size && pointer.bits >= local->size)
        invocation_end(invocation, ENDED_OUT_OF_RANGE, it->place, pointer.origin);
    else
        invocation_end(invocation, ENDED_UNMODELLED, it->place, 0);
    return NULL;
}

static void set_result(Invocation *invocation, IrValue index, const IrInstruction *it, Value result) {
    invocation->values[index] = result;
    if (it->slot != IR_NONE)
        invocation->slots[it->slot] = result;
}

// A load, a store or an atomic. True if it is to shared memory, and so is left pending.
static bool prepare_access(Invocation *invocation, IrValue index, const IrInstruction *it) {
    Action *action = &invocation->action;
    Value pointer = operand(invocation, it->operands[0]), value = operand(invocation, it->operands[1]);
    uint32_t width = it->kind == IR_STORE ? invocation_instruction(invocation, it->operands[1])->width : it->width;
    if (it->kind != IR_ATOMIC && pointer.object >= FIRST_LOCAL) {
        Value *field = can_steer(invocation, pointer, it->place) ? local_field(invocation, it, pointer, width) : NULL;
        if (field && it->kind == IR_STORE)
            *field = value;
        else if (field)
            set_result(invocation, index, it, *field);
        return false;
    }
    const IrAtomic *atomic = it->kind == IR_ATOMIC ? &invocation->program->atomics.items[it->index] : NULL;
    *action = (Action){it->kind,
                       index,
                       atomic,
                       .value = value,
                       .comparator = operand(invocation, it->operands[2]),
                       .covers = atomic ? atomic->covers : 0};
    if (invocation->discarded && (it->kind == IR_STORE || (atomic && atomic->kind != ATOMIC_LOAD)))
        invocation_end(invocation, ENDED_WRITING_AFTER_DISCARD, it->place, 0);
    if (invocation->discarded) // no other invocation can synchronize with it
        *action = (Action){IR_LOAD, index};
    return can_steer(invocation, pointer, it->place) && is_defined(invocation, value, it->place) &&
           can_steer(invocation, action->comparator, it->place) &&
           resolve(invocation, it, pointer, width, &action->access);
}

Value action_effect(const Action *action, Value seen) {
    bool fails = action->atomic->kind == ATOMIC_COMPARE_EXCHANGE && seen.bits != action->comparator.bits;
    Value left = action->atomic->kind == ATOMIC_LOAD || fails ? seen : action->value;
    if (action->atomic->kind >= ATOMIC_COMPARE_EXCHANGE)
        left.inexact |= seen.inexact | action->comparator.inexact;
    left.inexact |=
        !ir_atomic_effect(action->atomic, seen.bits, action->value.bits, action->comparator.bits, &left.bits);
    // Others' updates may come in any order, and each is rounded.
    if (action->atomic->kind >= ATOMIC_COMPARE_EXCHANGE)
        left.range = (Range){0};
    return left;
}

static void perform_atomic(Invocation *invocation, Memory *memory, const IrInstruction *it, uint32_t plain) {
    Action *action = &invocation->action;
    AtomicKind kind = action->atomic->kind;
    action->seen = memory_load(memory, &action->access, it->is_float, plain);
    // An exchange may give a cell its first value, and its result is then undefined. Where the SPIR-V runs alone,
    // another invocation has done that.
    bool overwrites = kind == ATOMIC_STORE ||
                      (kind == ATOMIC_EXCHANGE && (invocation->program->side == SIDE_MSL || invocation->local_id));
    if ((!overwrites && !is_defined(invocation, action->seen, it->place)) ||
        (kind == ATOMIC_COMPARE_EXCHANGE && !can_steer(invocation, action->seen, it->place)))
        return;
    action->left = action_effect(action, action->seen);
    invocation->exchanged = action->seen.bits == action->comparator.bits;
    if (kind != ATOMIC_LOAD)
        memory_store(memory, &action->access, action->left, action->instruction, plain);
    set_result(invocation, action->instruction, it, action->seen);
}

bool invocation_is_private(const Invocation *invocation, const IrInstruction *it) {
    return invocation->program->promises.asked & MODEL_HAS_PRIVATE &&
           !(it->guarantees & (ACCESS_NON_PRIVATE | GUARANTEE_COHERENT | GUARANTEE_VOLATILE));
}

void invocation_give(Invocation *invocation, Value result) {
    IrValue index = invocation->action.instruction;
    set_result(invocation, index, invocation_instruction(invocation, index), result);
    invocation->progress++;
}

void invocation_perform(Invocation *invocation, Memory *memory) {
    const Action *action = &invocation->action;
    const IrInstruction *it = invocation_instruction(invocation, action->instruction);
    bool is_private = invocation_is_private(invocation, it);
    bool reads = action->kind == IR_LOAD || (action->atomic && action->atomic->kind == ATOMIC_LOAD);
    uint32_t plain = (reads ? PLAIN_READ : PLAIN_WRITE) | (is_private ? PLAIN_PRIVATE : 0);
    if (action->kind == IR_LOAD)
        set_result(invocation, action->instruction, it,
                   memory_read(memory, &action->access, action->instruction, it, plain));
    else if (action->kind == IR_STORE)
        memory_store(memory, &action->access, action->value, action->instruction, plain);
    else if (action->kind == IR_ATOMIC)
        perform_atomic(invocation, memory, it, action->atomic->was_plain ? plain : 0);
    invocation->steps += action->kind == IR_ATOMIC || action->kind == IR_BARRIER;
    invocation->progress += invocation->has_peers || invocation->memory_changes != memory->changes;
    invocation->memory_changes = memory->changes;
}

void invocation_fail_spuriously(Invocation *invocation) {
    Action *action = &invocation->action;
    action->seen = action->left = action->comparator;
    invocation->exchanged = false;
    invocation_give(invocation, action->seen);
}

static Value read_input(Invocation *invocation, const IrInstruction *it) {
    Value own;
    if (invocation->member && member_input(invocation, it, &own))
        return own;
    InputKey key = {it->detail, it->width, it->index, (uint32_t)it->bits};
    const Input *input = inputs_get(invocation->inputs, key, it->is_float ? USE_FLOAT : USE_INTEGER, 0);
    uint32_t built_in = key.kind == INPUT_BUILT_IN ? key.index : SpvBuiltInMax;
    bool is_lane = built_in == SpvBuiltInSubgroupLocalInvocationId, is_id = built_in == SpvBuiltInLocalInvocationId;
    invocation->reads_identity |= !it->is_dead && (is_lane || is_id || built_in == SpvBuiltInSubgroupId);
    // The inputs do not tie lanes to ids, so another invocation merely has another lane.
    if (invocation->local_id && (is_id || is_lane))
        return (Value){is_id ? invocation->local_id[key.element % 3] : !input->value};
    return (Value){input->value, .origin = inputs_origin(invocation->inputs, input)};
}

static Value evaluate(Invocation *invocation, const IrInstruction *it) {
    Value a = operand(invocation, it->operands[0]), result = {0};
    uint64_t largest = 0;
    switch (it->kind) {
    case IR_INPUT: return read_input(invocation, it);
    case IR_EXCHANGED: return (Value){invocation->exchanged, .origin = a.origin};
    case IR_SELECT:
        return value_select(a, operand(invocation, it->operands[1]), operand(invocation, it->operands[2]), it->width);
    case IR_POISON_IF:
        result = operand(invocation, it->operands[1]);
        a.poison |= a.bits && !a.poison && (!a.inexact || invocation->lenient) ? POISON_RANGE : 0;
        largest = UINT64_MAX;
        break;
    case IR_OBJECT: result = (Value){0, it->object, (uint32_t)a.bits}; break;
    case IR_OFFSET:
        result = a;
        a = operand(invocation, it->operands[1]);
        result.bits += a.bits;
        largest = result.object ? 0 : UINT64_MAX;
        break;
    default: // IR_PROPERTY
        result.bits = invocation_property(invocation, (Place){a.object, a.element}, it->detail);
        largest = UINT64_MAX;
        break;
    }
    value_depend(&result, a, &largest);
    return result;
}

static void clear(Value *slots, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        slots[i] = (Value){.poison = POISON_UNSET};
}

// True if it takes other members too, and so is left pending.
static bool prepare_opaque(Invocation *invocation, IrValue index, const IrInstruction *it) {
    const IrOpaque *opaque = &invocation->program->opaques.items[it->index];
    if (!invocation->member || !opaque->convergent) {
        set_result(invocation, index, it, compute_opaque(invocation, it));
        return false;
    }
    invocation->action = (Action){IR_OPAQUE, index, .value = operand(invocation, opaque->arguments[0]),
                                  .comparator = operand(invocation, opaque->count > 1 ? opaque->arguments[1] : 0)};
    return true;
}

// True if it leaves an action pending.
static bool execute(Invocation *invocation, IrValue index, const IrInstruction *it) {
    switch (it->kind) {
    case IR_CONSTANT:
    case IR_POISON:
    case IR_NOTHING: break;
    case IR_LOAD:
    case IR_STORE:
    case IR_ATOMIC: return prepare_access(invocation, index, it);
    case IR_OPAQUE: return prepare_opaque(invocation, index, it);
    case IR_BARRIER:
        invocation->action = (Action){IR_BARRIER, index, .wait = it->detail, .covers = it->index};
        return !invocation->discarded;
    case IR_SET: *use_slot(invocation, it, it->index) = operand(invocation, it->operands[0]); break;
    case IR_CLEAR: {
        const IrLocal *local = &invocation->program->locals.items[it->index];
        clear(invocation->slots + local->first_slot, local->count);
        break;
    }
    case IR_TEXTURE_FENCE: break;
    case IR_REQUIRE:
    case IR_CHOOSE: {
        Value condition = operand(invocation, it->operands[0]);
        if (!can_steer(invocation, condition, it->place) || condition.bits)
            break;
        // After a choice only a run alone can still show a fault.
        invocation->has_chosen = it->kind == IR_CHOOSE && it->detail && !invocation->has_peers &&
                                 !invocation->local_id && !invocation->member;
        if (!invocation->has_chosen)
            invocation_end(invocation, ENDED_UNDEFINED, it->place, condition.origin);
        break;
    }
    case IR_DISCARD:
        invocation->discard_place = invocation->discarded ? invocation->discard_place : it->place;
        invocation->discarded = true;
        if (!it->detail)
            invocation_end(invocation, ENDED_WELL, it->place, 0);
        break;
    case IR_GET: set_result(invocation, index, it, *use_slot(invocation, it, it->index)); break;
    case IR_PURE: set_result(invocation, index, it, compute(invocation, it)); break;
    default: set_result(invocation, index, it, evaluate(invocation, it)); break;
    }
    return false;
}

static bool same_slots(const Value *a, const Value *b, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (a[i].bits != b[i].bits || a[i].object != b[i].object || a[i].element != b[i].element ||
            a[i].poison != b[i].poison || a[i].inexact != b[i].inexact ||
            (a[i].inexact && (a[i].range.low != b[i].range.low || a[i].range.high != b[i].range.high)))
            return false;
    return true;
}

static bool repeats(Invocation *invocation, IrBlock header) {
    enum { FIRST_SNAPSHOT = 8 };
    Snapshot *snapshot = &invocation->snapshot;
    uint32_t count = invocation->program->slots;
    if (snapshot->slots && snapshot->header == header && snapshot->progress == invocation->progress &&
        same_slots(snapshot->slots, invocation->slots, count)) {
        invocation->spins_locally = snapshot->steps == invocation->steps;
        return true;
    }
    snapshot->edges++;
    if (snapshot->edges >= FIRST_SNAPSHOT && (snapshot->edges & (snapshot->edges - 1)) == 0)
        *snapshot = (Snapshot){snapshot->edges, invocation->steps, header, invocation->progress,
                               arena_copy(invocation->arena, invocation->slots, count * sizeof(Value))};
    return false;
}

static void leave_block(Invocation *invocation) {
    const IrBasicBlock *blocks = invocation->program->blocks.items, *block = invocation->block;
    invocation->spent += block->end - block->first + 1;
    if (!ir_successors(block))
        invocation_end(invocation, block->ending == END_RETURN ? ENDED_WELL : ENDED_UNDEFINED, block->place,
                       invocation->steering);
    Value condition = block->ending == END_BRANCH ? operand(invocation, block->condition) : (Value){1};
    if (!can_steer(invocation, condition, block->place))
        return;
    invocation->steering = condition.origin ? condition.origin : invocation->steering;
    IrBlock target = block->targets[!condition.bits];
    if (invocation->member && block->ending == END_BRANCH)
        invocation->path = random_mix(invocation->path + target + 1);
    uint32_t rounds = invocation->rounds[target] =
        blocks[target].rank <= block->rank ? invocation->rounds[target] + 1 : 0;
    if (rounds > invocation->most_rounds[target])
        invocation->most_rounds[target] = rounds;
    if (rounds && repeats(invocation, target))
        invocation_end(invocation, ENDED_IN_A_CYCLE, block->place, invocation->steering);
    else if (invocation->spent > invocation->fuel)
        invocation_end(invocation, ENDED_OUT_OF_FUEL, block->place, invocation->steering);
    invocation->block = &blocks[target];
    invocation->position = invocation->block->first;
}

void invocation_begin(Invocation *invocation) {
    const IrProgram *program = invocation->program;
    invocation->values = arena_array(invocation->arena, Value, program->instructions.count);
    invocation->slots = arena_array(invocation->arena, Value, program->slots);
    invocation->rounds = arena_array(invocation->arena, uint32_t, program->blocks.count);
    invocation->most_rounds = arena_array(invocation->arena, uint32_t, program->blocks.count);
    invocation->block = program->blocks.items;
    invocation->position = invocation->block->first;
    clear(invocation->slots, program->slots);
}

const Action *invocation_next(Invocation *invocation) {
    const IrInstruction *instructions = invocation->program->instructions.items;
    while (invocation->ending == ENDED_NOT_YET) {
        for (IrValue i = invocation->position, end = invocation->block->end;
             i < end && invocation->ending == ENDED_NOT_YET; i++) {
            if (execute(invocation, i, &instructions[i])) {
                invocation->position = i + 1;
                return &invocation->action;
            }
        }
        leave_block(invocation);
        if (invocation->member && invocation->ending == ENDED_NOT_YET) {
            invocation->action.kind = IR_NOTHING;
            return &invocation->action;
        }
    }
    return NULL;
}
