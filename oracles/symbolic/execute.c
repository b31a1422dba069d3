// Values and branches.
#include "oracles/symbolic/execute.h"

#include "base/random.h"
#include "oracles/symbolic/claim.h"
#include "oracles/symbolic/induction.h"

enum { MOST_LISTED_DESCRIPTORS = 16, MOST_BYTES = 300 << 20 };

static Symbol restricted(Execution *execution, Symbol symbol, Term guard) {
    Terms *terms = execution->terms;
    return (Symbol){execution->ignores_guards ? symbol.bits : term_restrict(terms, symbol.bits, guard),
                    term_restrict(terms, symbol.poison, guard), term_restrict(terms, symbol.region, guard)};
}

static Symbol under(Execution *execution, Symbol symbol, Term guard) {
    return guard == TERM_TRUE ? symbol : restricted(execution, symbol, guard);
}

static Symbol plain(const Execution *execution, Term bits) {
    return (Symbol){bits, TERM_FALSE, execution->device};
}

Symbol execute_read(Execution *execution, const State *state, uint32_t slot, uint32_t width) {
    Symbol symbol = state_get(state, slot);
    if (!symbol.bits)
        return (Symbol){term_constant(execution->terms, width, 0), TERM_TRUE, execution->device};
    return under(execution, symbol, state->guard);
}

Term execute_get(Execution *execution, const State *state, uint32_t slot) {
    return term_restrict(execution->terms, state_get(state, slot).bits, state->guard);
}

void execute_set(Execution *execution, State *state, uint32_t slot, Term term) {
    state_set(execution->terms, state, slot, plain(execution, term));
}

void execute_fault(Execution *execution, const State *state, Term cause) {
    if (cause == TERM_FALSE || state->discarded)
        return;
    Fault fault = {term_and(execution->terms, state->guard, cause), cause, execute_unreal(execution)};
    if (fault.condition != TERM_FALSE &&
        (!execution->faults.count || vector_last(&execution->faults).condition != fault.condition))
        vector_push(execution->terms->arena, &execution->faults, fault);
}

void execute_oblige(Execution *execution, Term violation) {
    if (violation != TERM_FALSE)
        vector_push(execution->terms->arena, &execution->obligations, violation);
}

void execute_forbid_stray_stores(Execution *execution, Term paths, Term expected, Term actual) {
    Terms *terms = execution->terms;
    Term writes_more = term_make(terms, (Node){TERM_WRITES_MORE, 1, .parts = {expected, actual}});
    vector_push(terms->arena, &execution->stray_stores, term_and(terms, paths, writes_more));
}

void execute_oblige_equal(Execution *execution, Term paths, Term expected, Term actual) {
    Terms *terms = execution->terms;
    if (term_same(terms, expected, actual, paths))
        return;
    if (term_node(terms, expected)->width) {
        execute_oblige(execution, term_and(terms, paths, term_not(terms, term_binary(terms, OP_EQ, expected, actual))));
        return;
    }
    Term differ = term_make(terms, (Node){TERM_DIFFER, 1, .parts = {expected, actual}});
    execute_oblige(execution, term_and(terms, paths, differ));
    execute_forbid_stray_stores(execution, paths, expected, actual);
}

static Term region(Execution *execution, uint32_t object, Term element) {
    return term_make(execution->terms, (Node){TERM_REGION, .parts = {element}, .bits = object});
}

// Translators gather a short array of descriptors into a local array. Choosing as a load from one does gives both
// sides the same term.
Term execute_element_region(Execution *execution, uint32_t object, Term element) {
    Terms *terms = execution->terms;
    uint32_t elements = execution->program->world->objects.items[object].elements;
    Term result = 0;
    for (uint32_t i = 0; elements <= MOST_LISTED_DESCRIPTORS && i < elements; i++) {
        Term index = term_constant(terms, 32, i), here = term_binary(terms, OP_EQ, element, index);
        if (here != TERM_FALSE)
            result = result ? term_select(terms, here, region(execution, object, index), result)
                            : region(execution, object, index);
    }
    return result ? result : region(execution, object, element);
}

static Symbol operand(Execution *execution, const State *state, IrValue value) {
    const IrInstruction *it = &execution->program->instructions.items[value];
    Symbol *known = &execution->values[value];
    Terms *terms = execution->terms;
    if (it->slot != IR_NONE)
        return execute_read(execution, state, execute_slot(execution, it->slot), it->width);
    if (!known->bits) { // a constant or poison, at its first use
        *known = plain(execution, term_constant(terms, it->width, it->bits));
        known->poison = it->kind == IR_CONSTANT ? TERM_FALSE : TERM_TRUE;
        if (it->object)
            known->region = region(execution, it->object, term_constant(terms, 32, 0));
    }
    return *known;
}

static Symbol apply_opaque(Execution *execution, const State *state, const IrInstruction *it) {
    Terms *terms = execution->terms;
    const IrOpaque *opaque = &execution->program->opaques.items[it->index];
    Term arguments = 0, poison = TERM_FALSE;
    for (uint32_t i = opaque->count; i-- > 0;) {
        Symbol argument = operand(execution, state, opaque->arguments[i]);
        poison = term_or(terms, poison, argument.poison);
        if (argument.region != execution->device)
            arguments = term_make(terms, (Node){TERM_PAIR, .parts = {argument.region, arguments}});
        arguments = term_make(terms, (Node){TERM_PAIR, .parts = {argument.bits, arguments}});
    }
    // Under another path condition, or in another loop, other invocations may take part, which makes it another
    // function. So does being on the way out of a loop, with only those that leave in the same round.
    uint64_t loop = induction_around(execution, execution->block->loop), leaving = loops_way_out(execution);
    uint64_t convergence = (loop << 32 | state->guard) + (leaving ? random_mix(leaving + execution->cut) : 0);
    if (opaque->convergent)
        return convergent_apply(execution, state, it,
                                (Application){random_mix(opaque->function + convergence), arguments, poison});
    uint64_t function = opaque->function & ~(uint64_t)CONVERGENT_FUNCTION;
    return (Symbol){term_make(terms, (Node){TERM_APPLY, it->width, .parts = {arguments}, .bits = function}), poison,
                    execution->device};
}

// Where an instruction makes poison, less where that is a division on which the SPIR-V is undefined: such poison need
// not be followed. Both languages give poison for the remainder of a negative number.
static Term poison_that_matters(Execution *execution, const State *state, const IrInstruction *it, Term cause) {
    Terms *terms = execution->terms;
    const IrInstruction *value = &execution->program->instructions.items[it->operands[1]];
    bool divides = value->kind == IR_PURE && value->detail >= OP_UDIV && value->detail <= OP_SREM;
    if (!execution->spirv || !divides || cause == TERM_FALSE || state->discarded)
        return cause;
    Term undefined = cause;
    const Node *result = term_node(terms, operand(execution, state, it->operands[1]).bits);
    if (value->detail == OP_SREM && (result->kind == OP_SREM || result->kind == OP_UREM)) {
        Term divisor = result->parts[1];
        undefined = term_binary(terms, OP_EQ, divisor, term_constant(terms, term_node(terms, divisor)->width, 0));
    }
    if (undefined == TERM_FALSE || !claim_is_excused(execution, term_and(terms, state->guard, undefined), undefined))
        return cause;
    return undefined == cause ? TERM_FALSE : term_restrict(terms, cause, term_not(terms, undefined));
}

static Symbol evaluate(Execution *execution, State *state, const IrInstruction *it, const Symbol in[3]) {
    Terms *terms = execution->terms;
    Symbol result = plain(execution, 0);
    switch (it->kind) {
    case IR_INPUT:
        return plain(execution,
                     term_input(terms, it->detail, it->index, it->width, term_constant(terms, 32, it->bits), 0));
    case IR_OPAQUE: return apply_opaque(execution, state, it);
    case IR_GET: return execute_read(execution, state, execute_slot(execution, it->index), it->width);
    case IR_LOAD: return pointer_load(execution, state, it, in[0]);
    case IR_ATOMIC: return plain(execution, steps_atomic(execution, state, it, in));
    case IR_EXCHANGED: return plain(execution, execution->exchanged);
    case IR_SELECT:
        result = symbol_select(terms, in[0].bits, in[1], in[2]);
        result.poison = term_or(terms, in[0].poison, result.poison);
        return result;
    case IR_POISON_IF:
        result = in[1];
        result.poison = term_or(terms, poison_that_matters(execution, state, it, in[0].bits), result.poison);
        break;
    case IR_OBJECT:
        result.bits = term_constant(terms, 64, 0);
        result.region = execute_element_region(execution, it->object, in[0].bits);
        break;
    case IR_OFFSET:
        result = (Symbol){term_binary(terms, OP_ADD, in[0].bits, in[1].bits), in[1].poison, in[0].region};
        break;
    case IR_PROPERTY: result.bits = pointer_property(execution, in[0], it->detail); break;
    default: // IR_PURE
        result.bits = term_operation(terms, it->detail, it->width, in[0].bits, in[1].bits, in[2].bits);
        result.poison = term_or(terms, in[1].poison, in[2].poison);
        break;
    }
    result.poison = term_or(terms, in[0].poison, result.poison);
    return result;
}

// Without a block, the paths have ended.
static void join(Execution *execution, State **meeting, State *state, IrBlock block) {
    const IrProgram *program = execution->program;
    if (!*meeting) {
        *meeting = state;
        return;
    }
    // Nothing before the outermost loop around the block can run again.
    for (IrBlock loop = block == IR_NONE ? block : program->blocks.items[block].loop; loop != IR_NONE;
         loop = program->blocks.items[loop].outer)
        block = loop;
    Future future = {execute_slot(execution, 0), execute_slot(execution, program->first_value_slot),
                     program->read_until, block == IR_NONE ? 0 : program->blocks.items[block].rank};
    state_merge(execution->terms, *meeting, state, future);
}

void execute_join(Execution *execution, Edge edge, State *state) {
    join(execution, execute_meeting_point(execution, edge.to, state->discarded, edge.goes_back), state, edge.to);
}

// Only the outcome is merged with that of the paths that ended earlier.
static void leave(Execution *execution, State *state) {
    const IrProgram *program = execution->program;
    if (!execution->exit) {
        execution->exit = state_fork(execution->terms, state, state->guard);
        return;
    }
    State *outcome = state_fork(execution->terms, execution->exit, state->guard);
    uint32_t end = execute_slot(execution, 0);
    for (uint32_t slot = 0; (slot = state_next_difference(state, outcome, slot, end)) < end; slot++)
        state_set(execution->terms, outcome, slot, state_get(state, slot));
    for (const IrOutput *output = program->outputs.items; output < vector_end(&program->outputs); output++) {
        uint32_t slot = execute_slot(execution, output->slot);
        state_set(execution->terms, outcome, slot, state_get(state, slot));
    }
    execution->work += program->outputs.count;
    join(execution, &execution->exit, outcome, IR_NONE);
}

// False if the state's paths end here.
static bool discard(Execution *execution, State *state, bool runs_on) {
    if (state->discarded)
        return runs_on;
    execute_set(execution, state, SLOT_DISCARDED, TERM_TRUE);
    leave(execution, state);
    state->discarded = true;
    return runs_on;
}

static bool execute(Execution *execution, State *state, IrValue index, const IrInstruction *it) {
    Terms *terms = execution->terms;
    Symbol in[3];
    for (uint32_t i = 0; i < 3; i++)
        in[i] = it->operands[i] ? operand(execution, state, it->operands[i]) : plain(execution, 0);
    uses_record(execution, state, it, in);
    switch (it->kind) {
    case IR_TEXTURE_FENCE: break;
    case IR_SET: state_set(terms, state, execute_slot(execution, it->index), in[0]); break;
    case IR_STORE: pointer_store(execution, state, it, in[0], in[1]); break;
    case IR_BARRIER: steps_barrier(execution, state, it); break;
    case IR_DISCARD: return discard(execution, state, it->detail);
    case IR_REQUIRE: execute_fault(execution, state, term_or(terms, in[0].poison, term_not(terms, in[0].bits))); break;
    case IR_CHOOSE: break;
    case IR_CLEAR: {
        const IrLocal *local = &execution->program->locals.items[it->index];
        for (uint32_t i = 0; i < local->count; i++)
            state_set(terms, state, execute_slot(execution, local->first_slot + i), symbol_unset);
        execution->work += local->count / 4;
        break;
    }
    default:
        execution->values[index] = under(execution, evaluate(execution, state, it, in), state->guard);
        if (it->slot != IR_NONE)
            state_set(terms, state, execute_slot(execution, it->slot), execution->values[index]);
        break;
    }
    if (execution->log)
        log_instruction(execution, state, index, in);
    return true;
}

static void follow_edge(Execution *execution, State *state, const IrBasicBlock *from, IrBlock to) {
    Edge edge = {to, execution->program->blocks.items[to].rank <= from->rank};
    if (execution->induction && !state->discarded)
        induction_leave(execution, from->loop, edge, state);
    execute_join(execution, edge, state);
}

// Whether it is outside the loop, or discards: that ends the paths that count, even where the fragment runs on.
static bool leaves_loop(const IrProgram *program, IrBlock index, IrBlock loop) {
    if (!ir_in_loop(program, index, loop))
        return true;
    const IrBasicBlock *blocks = program->blocks.items;
    for (const IrBasicBlock *block = &blocks[index];; block = &blocks[block->targets[0]]) {
        for (IrValue i = block->first; i < block->end; i++)
            if (program->instructions.items[i].kind == IR_DISCARD)
                return true;
        if (block->ending != END_JUMP || blocks[block->targets[0]].rank <= block->rank)
            return false;
    }
}

// Whether every path from the block is undefined, as far as that many blocks show.
static bool ends_unreachable(const IrProgram *program, IrBlock index, uint32_t *blocks_left) {
    const IrBasicBlock *block = &program->blocks.items[index];
    if (!*blocks_left || block->ending == END_RETURN)
        return false;
    --*blocks_left;
    for (uint32_t i = 0; i < ir_successors(block); i++)
        if (!ends_unreachable(program, block->targets[i], blocks_left))
            return false;
    return true;
}

// A kill that the proof for helpers leaves out (oracles/helpers.h) is taken not to happen. The path condition stays as
// it is, like that of the MSL, which runs on. False if the branch leads to no such kill.
static bool passes_kill(Execution *execution, State *state, const IrBasicBlock *block, Term condition) {
    enum { MOST_BLOCKS = 32 };
    const IrProgram *program = execution->program;
    for (uint32_t i = 0; i < 2 && program->side == SIDE_SPIRV && program->world->demotes_to_helper; i++) {
        if (ends_unreachable(program, block->targets[i], &(uint32_t){MOST_BLOCKS})) {
            execute_fault(execution, state, i ? term_not(execution->terms, condition) : condition);
            follow_edge(execution, state, block, block->targets[!i]);
            return true;
        }
    }
    return false;
}

static void branch(Execution *execution, State *state, const IrBasicBlock *block) {
    Terms *terms = execution->terms;
    Symbol condition = operand(execution, state, block->condition);
    execute_fault(execution, state, condition.poison);
    if (passes_kill(execution, state, block, condition.bits))
        return;
    Term yes = term_and(terms, state->guard, condition.bits);
    Term no = term_and(terms, state->guard, term_not(terms, condition.bits));
    if (yes != TERM_FALSE && no != TERM_FALSE) {
        State *other = state_fork(terms, state, no);
        state->guard = yes;
        follow_edge(execution, state, block, block->targets[0]);
        follow_edge(execution, other, block, block->targets[1]);
        return;
    }
    bool taken = no == TERM_FALSE;
    const IrInstruction *test = &execution->program->instructions.items[block->condition];
    bool is_limit = !state->discarded && test->kind == IR_PURE && term_is(terms, condition.bits, TERM_CONSTANT);
    if (is_limit && block->loop != IR_NONE && leaves_loop(execution->program, block->targets[taken], block->loop))
        execution->limit_seen[block->loop] = true;
    follow_edge(execution, state, block, block->targets[!taken]);
}

void execute_block(Execution *execution, State *state, const IrBasicBlock *block) {
    const IrInstruction *instructions = execution->program->instructions.items;
    execution->work += block->end - block->first + 1;
    execution->block = block;
    for (IrValue i = block->first; i < block->end && !execution->stopped; i++) {
        if (instructions[i].kind > IR_POISON && instructions[i].kind != IR_NOTHING &&
            !execute(execution, state, i, &instructions[i]))
            return;
        if (execution->work + (execution->terms->steps - execution->steps_before) > execution->bounds.work ||
            execution->terms->nodes.count > MOST_TERMS || execution->terms->arena->reserved > MOST_BYTES)
            execution->stopped = "the shader is too large to run symbolically";
    }
    bool looks_different =
        execution->should_stop && (execution->obligations.count || execution->work > execution->spirv->work * 8 + 4000);
    if (looks_different) {
        if (execution->should_stop(execution->context))
            execution->stopped = "the programs take different steps";
        execution->should_stop = NULL;
    }
    if (execution->stopped)
        return;
    switch (block->ending) {
    case END_UNREACHABLE: execute_fault(execution, state, TERM_TRUE); break;
    case END_JUMP: follow_edge(execution, state, block, block->targets[0]); break;
    case END_BRANCH: branch(execution, state, block); break;
    case END_RETURN:
        if (!state->discarded)
            leave(execution, state);
        break;
    }
}

void execute_program(Execution *execution) {
    const IrProgram *program = execution->program;
    Terms *terms = execution->terms;
    Arena *arena = terms->arena;
    Term zero = term_constant(terms, 32, 0);
    execution->cut = TERM_FALSE;
    execution->steps_before = terms->steps;
    execution->device = region(execution, 0, zero);
    execution->values = arena_array(arena, Symbol, program->instructions.count);
    execution->pending = arena_array(arena, State *, program->blocks.count * 4);
    execution->limit_seen = arena_array(arena, bool, program->blocks.count);
    execution->exit_hashes = arena_array(arena, uint64_t, program->blocks.count);
    execution->allowed_rounds = arena_array(arena, uint32_t, program->blocks.count);
    memset(execution->allowed_rounds, 0xff, program->blocks.count * sizeof(uint32_t));
    execution->reached = arena_array(arena, Term, program->atomics.count);
    execution->before_any_cut = arena_array(arena, bool, program->atomics.count);

    State *state = state_new(terms, execute_slot(execution, program->slots));
    for (uint32_t slot = 0; slot < SLOT_MEMORIES; slot++)
        execute_set(execution, state, slot, slot == SLOT_DISCARDED ? TERM_FALSE : zero);
    for (uint32_t object = 0; object < program->world->objects.count; object++)
        execute_set(execution, state, SLOT_MEMORIES + object, term_make(terms, (Node){TERM_MEMORY, .bits = object}));
    *execute_meeting_point(execution, 0, false, false) = state;
    if (execution->induction)
        induction_begin_pass(execution);
    loops_run_body(execution, IR_NONE);
}
