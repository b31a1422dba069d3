// Symbolic accesses through pointers, which may point into any of several objects.
#include "oracles/symbolic/execute.h"
#include "oracles/symbolic/span.h"

static void collect(Execution *execution, Term region, Term condition, Targets *targets, uint32_t *visits) {
    Terms *terms = execution->terms;
    Node node = *term_node(terms, region);
    if (condition == TERM_FALSE || execution->stopped)
        return;
    if (++*visits > MOST_TARGETS * 64 || targets->count == MOST_TARGETS) {
        execution->stopped = "a pointer may point into too many objects";
    } else if (node.kind != TERM_REGION) {
        Term test =
            node.kind == TERM_DECISION ? term_decision(terms, node.parts[0], TERM_TRUE, TERM_FALSE) : node.parts[0];
        collect(execution, node.parts[1], term_and(terms, condition, test), targets, visits);
        collect(execution, node.parts[2], term_and(terms, condition, term_not(terms, test)), targets, visits);
    } else if (node.bits == CARRIED_OBJECT) {
        execution->stopped = "a loop moves a pointer from one object to another";
    } else {
        // Elements of one array of descriptors are one target.
        Pointee *target = targets->items;
        while (target < vector_end(targets) && target->object != node.bits)
            target++;
        if (target == vector_end(targets))
            targets->items[targets->count++] = (Pointee){TERM_FALSE, (uint32_t)node.bits, node.parts[0]};
        target->element = term_select(terms, condition, node.parts[0], target->element);
        target->condition = term_or(terms, target->condition, condition);
    }
}

static void find_targets(Execution *execution, Symbol pointer, Targets *targets) {
    uint32_t visits = 0;
    targets->count = 0;
    collect(execution, pointer.region, TERM_TRUE, targets, &visits);
    if (!targets->count)
        targets->items[targets->count++] = (Pointee){TERM_TRUE, 0, term_constant(execution->terms, 32, 0)};
}

// The value for whichever target applies, given the value for those before this one.
static Term by_target(Terms *terms, const Pointee *target, Term value, Term so_far) {
    return so_far ? term_select(terms, target->condition, value, so_far) : value;
}

static Term property_of(Execution *execution, const Pointee *target, Property property) {
    Terms *terms = execution->terms;
    PropertyRange range = property_range(execution->program->world, target->object, property);
    Term least = term_constant(terms, 32, range.least);
    if (!range.mask)
        return least;
    Term input =
        term_input(terms, INPUT_PROPERTY, target->object, 32, target->element, term_constant(terms, 32, range.from));
    return term_binary(terms, OP_ADD, term_binary(terms, OP_AND, input, term_constant(terms, 32, range.mask)), least);
}

Term pointer_property(Execution *execution, Symbol pointer, Property property) {
    Targets targets;
    find_targets(execution, pointer, &targets);
    Term result = 0;
    for (const Pointee *target = targets.items; target < vector_end(&targets); target++)
        result = by_target(execution->terms, target, property_of(execution, target, property), result);
    return result;
}

static Term with_constant(Terms *terms, Operation operation, Term a, uint64_t bits) {
    return term_binary(terms, operation, a, term_constant(terms, term_node(terms, a)->width, bits));
}

static Term is_inside(Execution *execution, const Pointee *target, Term offset, uint32_t size) {
    Terms *terms = execution->terms;
    const World *world = execution->program->world;
    Term aligned = with_constant(terms, OP_EQ, with_constant(terms, OP_AND, offset, (size < 4 ? size : 4) - 1), 0);
    ObjectKind kind = world->objects.items[target->object].kind;
    if (kind == OBJECT_DEVICE_MEMORY || kind == OBJECT_IMAGE ||
        term_node(terms, offset)->most < property_range(world, target->object, PROPERTY_BYTES).least)
        return aligned;
    // The SPIR-V is given the MSL's slack too: proofs then cover more inputs than they must, with equal terms.
    Term bytes = with_constant(terms, OP_ADD, property_of(execution, target, PROPERTY_BYTES), BUFFER_GRANULE - 1);
    Term end = term_operation(terms, OP_ZEXT, 64, with_constant(terms, OP_AND, bytes, -(uint64_t)BUFFER_GRANULE), 0, 0);
    return term_and(terms, aligned, term_binary(terms, OP_ULT, offset, end));
}

// MSL that is told a buffer's size may test an index against it, so there the SPIR-V gets no slack. Nor does MSL that
// has promised such tests.
static Term passes_told_size(Execution *execution, const Pointee *target, Term offset, uint32_t size) {
    Terms *terms = execution->terms;
    const World *world = execution->program->world;
    if (!(execution->spirv ? world->checks_buffers : world->binds_an_element) ||
        world->objects.items[target->object].kind != OBJECT_BUFFER)
        return TERM_FALSE;
    Term bytes = term_operation(terms, OP_ZEXT, 64, property_of(execution, target, PROPERTY_BYTES), 0, 0);
    return term_binary(terms, OP_ULT, bytes, with_constant(terms, OP_ADD, offset, size));
}

void pointer_resolve(Execution *execution, const State *state, Symbol pointer, uint32_t width, Targets *targets) {
    Terms *terms = execution->terms;
    execute_fault(execution, state, pointer.poison);
    find_targets(execution, pointer, targets);
    for (Pointee *target = targets->items; target < vector_end(targets); target++) {
        if (target->object >= FIRST_LOCAL)
            continue;
        if (width < 8 && pointer.poison != TERM_TRUE)
            execution->stopped = "a bool is kept in shared memory with no size";
        Term offset = term_restrict(terms, pointer.bits, target->condition), element = target->element;
        Term outside = term_not(terms, is_inside(execution, target, offset, (width + 7) / 8));
        execute_fault(execution, state, term_and(terms, target->condition, outside));
        execute_fault(execution, state,
                      term_and(terms, target->condition, passes_told_size(execution, target, offset, (width + 7) / 8)));
        Storage storage = property_storage(execution->program->world, target->object);
        if (storage.mask) {
            Term start = with_constant(
                terms, OP_AND, term_input(terms, INPUT_PLACEMENT, target->object, 64, element, 0), storage.mask);
            offset = term_binary(terms, OP_ADD, start, offset);
            element = term_constant(terms, 32, 0);
        }
        target->storage = storage.object;
        target->address = term_make(terms, (Node){TERM_PAIR, .parts = {element, offset}});
    }
}

Location pointer_location(Execution *execution, const Targets *targets) {
    Terms *terms = execution->terms;
    Location location = {0};
    for (const Pointee *target = targets->items; target < vector_end(targets); target++) {
        if (target->object >= FIRST_LOCAL)
            continue;
        Node address = *term_node(terms, target->address);
        location.object = by_target(terms, target, term_constant(terms, 32, target->storage), location.object);
        location.element = by_target(terms, target, address.parts[0], location.element);
        location.offset = by_target(terms, target, address.parts[1], location.offset);
    }
    return location;
}

Term pointer_epoch(Execution *execution, const State *state, const Targets *targets) {
    Term epoch = 0;
    for (const Pointee *target = targets->items; target < vector_end(targets); target++) {
        if (target->object >= FIRST_LOCAL)
            continue;
        uint32_t kind = world_memory_class(&execution->program->world->objects.items[target->storage]);
        Term its = state_get(state, SLOT_EPOCHS + (kind ? __builtin_ctz(kind) : 0)).bits;
        epoch = by_target(execution->terms, target, its, epoch);
    }
    return epoch;
}

static Term load_target(Execution *execution, const State *state, const Pointee *target, uint32_t width) {
    Term memory = execute_read(execution, state, SLOT_MEMORIES + target->storage, 0).bits;
    return term_load(execution->terms, memory, target->address, width);
}

Term pointer_load_shared(Execution *execution, const State *state, const Targets *targets, uint32_t width) {
    Term result = 0;
    for (const Pointee *target = targets->items; target < vector_end(targets); target++)
        result = by_target(execution->terms, target, load_target(execution, state, target, width), result);
    return result;
}

void pointer_store_shared(Execution *execution, State *state, const Targets *targets, Term condition, Term value,
                          bool is_atomic) {
    Terms *terms = execution->terms;
    for (const Pointee *target = targets->items; target < vector_end(targets); target++) {
        if (target->object >= FIRST_LOCAL)
            continue;
        uint32_t slot = SLOT_MEMORIES + target->storage;
        Term old = execute_get(execution, state, slot), happens = term_and(terms, condition, target->condition);
        if (state->discarded)
            execute_oblige(execution, term_and(terms, state->guard, happens));
        execute_set(execution, state, slot,
                    term_select(terms, happens, term_store(terms, old, target->address, value, is_atomic), old));
    }
}

// A load passes the value in memory, and gets what it yields. A store passes 0.
static Term note_plain(Execution *execution, const State *state, const Targets *targets, Term loaded) {
    if (!(execution->spirv ? execution->spirv : execution)->program->atomics.count || (execution->spirv && !loaded))
        return loaded;
    Term shared = TERM_FALSE;
    for (const Pointee *target = targets->items; target < vector_end(targets); target++)
        if (target->object < FIRST_LOCAL &&
            world_memory_class(&execution->program->world->objects.items[target->storage]))
            shared = term_or(execution->terms, shared, target->condition);
    if (shared == TERM_FALSE)
        return loaded;
    PlainAccess access = {term_and(execution->terms, state->guard, shared), pointer_location(execution, targets),
                          .loaded = loaded};
    if (execution->spirv)
        return race_load(execution, access.guard, access.location, loaded);
    access.epoch = pointer_epoch(execution, state, targets);
    vector_push(execution->terms->arena, &execution->accesses, access);
    return loaded;
}

// Translators gather an array of buffers in a local array of pointers. If entry N points into element N for every N,
// the entry at a valid offset points into the element with that index, and no choice among the entries is needed.
static void load_from_table(Execution *execution, State *state, const IrLocal *local, Term offset, Symbol *entry) {
    Terms *terms = execution->terms;
    Node product = *term_node(terms, offset);
    if (product.kind != OP_MUL || product.parts[1] != term_constant(terms, 64, 8))
        return;
    for (uint32_t field = 0; field < local->count; field++)
        if (local->fields[field].width != 64 || local->fields[field].offset != 8 * field)
            return;
    Symbol first = execute_read(execution, state, execute_slot(execution, local->first_slot), 64);
    Node region = *term_node(terms, first.region);
    for (uint32_t field = 0; field < local->count; field++) {
        Symbol it = execute_read(execution, state, execute_slot(execution, local->first_slot + field), 64);
        Node its = *term_node(terms, it.region);
        if (it.bits != first.bits || it.poison != first.poison || its.kind != TERM_REGION || its.bits != region.bits ||
            its.parts[0] != term_constant(terms, 32, field))
            return;
    }
    Term element = term_operation(terms, OP_ZEXT, 32, product.parts[0], 0, 0);
    *entry = (Symbol){first.bits, first.poison, execute_element_region(execution, region.bits, element)};
}

// Loads from the local's field at that offset; or, given a value, stores there.
static Symbol access_local(Execution *execution, State *state, const Pointee *target, const IrInstruction *it,
                           Symbol pointer, const Symbol *value) {
    Terms *terms = execution->terms;
    const IrLocal *local = &execution->program->locals.items[target->object - FIRST_LOCAL];
    uint32_t width = value ? term_node(terms, value->bits)->width : it->width, size = (width + 7) / 8;
    Term offset = term_restrict(terms, pointer.bits, target->condition), hit = TERM_FALSE;
    uint64_t known = term_node(terms, offset)->bits;
    Span span = term_is(terms, offset, TERM_CONSTANT) && known <= UINT32_MAX
                    ? (Span){known, known, 1, 1}
                    : span_of_pointer(execution->program, it->operands[0]);
    uint32_t first = ir_field_from(local, span.least),
             end = span.count ? ir_field_from(local, span.most + 1) : local->count;
    uint32_t reached = 0;
    for (uint32_t field = first; field < end; field++)
        reached += local->fields[field].width == width && span_has(&span, local->fields[field].offset);
    // Then only a pointer that is poison can miss.
    bool has_all = span.count && reached == (span.most - span.least) / span.step + 1;
    bool is_dense = !span.count && end > 1 && term_node(terms, offset)->zeros >= __builtin_ctz(size), is_first = true;
    Symbol result = {term_constant(terms, width, 0), TERM_TRUE, execution->device};
    execution->work += end - first;
    for (uint32_t field = first; field < end; field++) {
        is_dense &= local->fields[field].width == width && local->fields[field].offset == field * size;
        Term here = local->fields[field].width == width && span_has(&span, local->fields[field].offset)
                        ? with_constant(terms, OP_EQ, offset, local->fields[field].offset)
                        : TERM_FALSE;
        if (here == TERM_FALSE)
            continue;
        uint32_t slot = execute_slot(execution, local->first_slot + field);
        Symbol old = execute_read(execution, state, slot, width);
        if (value)
            state_set(terms, state, slot, symbol_select(terms, term_and(terms, target->condition, here), *value, old));
        else // since the access hits some field, the first needs no test
            result = is_first ? old : symbol_select(terms, here, old, result);
        is_first = false;
        hit = has_all ? TERM_TRUE : term_or(terms, hit, here);
    }
    if (is_first && pointer.poison == TERM_FALSE && !state->discarded)
        execution->stopped = "a variable is accessed as a type of another size";
    if (is_dense) // the same condition, as an index check has it
        hit = with_constant(terms, OP_ULT, offset, local->count * size);
    if (!value && width == 64 && local->count > 1)
        load_from_table(execution, state, local, offset, &result);
    execute_fault(execution, state, term_and(terms, target->condition, term_not(terms, hit)));
    return result;
}

Symbol pointer_load(Execution *execution, State *state, const IrInstruction *it, Symbol pointer) {
    uint32_t width = it->width;
    Targets targets;
    pointer_resolve(execution, state, pointer, width, &targets);
    Symbol result = {0};
    for (const Pointee *target = targets.items; target < vector_end(&targets); target++) {
        Symbol its = {term_constant(execution->terms, width, 0), TERM_FALSE, execution->device};
        if (target->object >= FIRST_LOCAL)
            its = access_local(execution, state, target, it, pointer, NULL);
        else if (width >= 8)
            its.bits = load_target(execution, state, target, width);
        result = result.bits ? symbol_select(execution->terms, target->condition, its, result) : its;
    }
    result.bits = note_plain(execution, state, &targets, result.bits);
    return result;
}

void pointer_store(Execution *execution, State *state, const IrInstruction *it, Symbol pointer, Symbol value) {
    Terms *terms = execution->terms;
    uint32_t width = term_node(terms, value.bits)->width;
    Targets targets;
    pointer_resolve(execution, state, pointer, width, &targets);
    note_plain(execution, state, &targets, 0);
    for (const Pointee *target = targets.items; target < vector_end(&targets); target++) {
        if (target->object >= FIRST_LOCAL)
            access_local(execution, state, target, it, pointer, &value);
        else
            execute_fault(execution, state, term_and(terms, target->condition, value.poison));
    }
    if (width >= 8)
        pointer_store_shared(execution, state, &targets, TERM_TRUE, value.bits, false);
}
