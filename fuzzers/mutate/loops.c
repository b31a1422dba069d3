// Operators that add loops: a counted one around code that is there, and the retry loop of a compare-exchange.
#include "fuzzers/mutate/operators.h"

#include "fuzzers/mutate/span.h"

enum { BACK_EDGE_VALUE = 2 }; // in the phis of a new header, whose first pair is for the way in

typedef enum { PART_HEADER, PART_BODY, PART_CONTINUE, PART_COUNT } Part;

// A span is dealt out over the loop's three parts, and the exit test follows one of them.
typedef struct {
    Span span;
    uint32_t ends[PART_COUNT]; // the position at which each part ends
    Part tested;
    bool single; // one block is all three parts
    SpirvInstruction *header;
    SpirvInstruction *continue_target;
    SpirvInstruction *merge;
    Numeric numeric; // of the counter
    uint32_t bound;
    uint32_t variable;     // that holds the counter, or 0
    SpirvInstruction *phi; // that holds it otherwise
    uint32_t swapped;      // one of two phis that trade values in each round, or 0
} Loop;

// Often just before a statement, which parts it from its operands.
static uint32_t pick_cut(Mutation *mutation, uint32_t first, uint32_t end) {
    uint32_t cut = mutation_pick(mutation, &mutation->analysis.effects);
    if (cut < first || cut > end)
        cut = first + mutation_below(mutation, end - first + 1);
    return mutation->analysis.points[cut].open ? cut : first;
}

// What is made after the test no longer dominates the code after the loop, and gets there by a phi in the header.
static bool plan(Mutation *mutation, Loop *loop) {
    Span span = loop->span;
    loop->single = mutation_percent(mutation, 15);
    loop->tested = loop->single                     ? PART_CONTINUE
                   : mutation_percent(mutation, 35) ? PART_HEADER
                                                    : mutation_below(mutation, PART_COUNT);
    loop->ends[PART_HEADER] = mutation_percent(mutation, 25) ? pick_cut(mutation, span.first, span.end) : span.first;
    loop->ends[PART_BODY] =
        mutation_percent(mutation, 40) ? pick_cut(mutation, loop->ends[PART_HEADER], span.end) : span.end;
    loop->ends[PART_CONTINUE] = span.end;
    for (uint32_t position = loop->ends[loop->tested]; position < span.end; position++)
        if (span_leaks(mutation, span, position) &&
            !span_can_carry(mutation, analysis_at(&mutation->analysis, position)->id))
            return false;
    return true;
}

static uint32_t read_counter(Site *site, const Loop *loop) {
    return loop->variable ? site_load(site, loop->variable) : loop->phi->id;
}

static uint32_t test(Site *site, const Loop *loop, uint32_t counter) {
    return site_emit(site, loop->numeric.kind == NUMERIC_INT ? SpvOpSLessThan : SpvOpULessThan,
                     mutation_type(site->mutation, NUMERIC_SCALAR(NUMERIC_BOOL)), SPIRV_WORDS(counter, loop->bound));
}

static void emit_loop_merge(Site *site, const SpirvInstruction *merge, const SpirvInstruction *continue_target) {
    site_emit(site, SpvOpLoopMerge, 0, SPIRV_WORDS(merge->id, continue_target->id, SpvLoopControlMaskNone));
}

// `if (!stay) break;`
static void emit_break(Site *site, uint32_t stay, uint32_t merge) {
    SpirvInstruction *leave = span_new_label(site->mutation);
    SpirvInstruction *rest = span_new_label(site->mutation);
    if (mutation_percent(site->mutation, 40)) {
        site_emit(site, SpvOpBranchConditional, 0, SPIRV_WORDS(stay, rest->id, merge));
    } else {
        site_emit(site, SpvOpSelectionMerge, 0, SPIRV_WORDS(rest->id, SpvSelectionControlMaskNone));
        site_emit(site, SpvOpBranchConditional, 0, SPIRV_WORDS(stay, rest->id, leave->id));
        site_insert(site, leave);
        site_emit(site, SpvOpBranch, 0, SPIRV_WORDS(merge));
    }
    site_insert(site, rest);
}

static void open_loop(Site *site, Loop *loop) {
    Mutation *mutation = site->mutation;
    uint32_t type = mutation_type(mutation, loop->numeric);
    uint32_t zero = mutation_constant(mutation, loop->numeric, 0);
    uint32_t before = site_region(site)->flow->label;
    if (mutation_uses(mutation, FEATURE(LOCAL), 70)) {
        loop->variable = mutation_new_local(mutation, site->position, type, 0);
        site_store(site, loop->variable, zero);
    }
    uint32_t first = mutation_uses(mutation, FEATURE(JUMP), 50) ? site_varying(site, loop->numeric) : 0;
    span_fall_into(site, loop->header);
    if (first) {
        uint32_t last = loop->continue_target->id;
        loop->swapped = site_emit(site, SpvOpPhi, type, SPIRV_WORDS(first, before, first, last));
        uint32_t other = site_emit(site, SpvOpPhi, type, SPIRV_WORDS(zero, before, loop->swapped, last));
        spirv_definition(mutation->module, loop->swapped)->operands[BACK_EDGE_VALUE] = other;
    }
    if (!loop->variable) {
        uint32_t phi = site_emit(site, SpvOpPhi, type, SPIRV_WORDS(zero, before, zero, loop->continue_target->id));
        loop->phi = spirv_definition(mutation->module, phi);
    }
    for (uint32_t position = loop->ends[loop->tested]; position < loop->span.end; position++) {
        const SpirvInstruction *value = analysis_at(&mutation->analysis, position);
        if (!span_leaks(mutation, loop->span, position))
            continue;
        uint32_t initial = mutation_any_constant_of(mutation, value->type);
        uint32_t phi =
            site_emit(site, SpvOpPhi, value->type, SPIRV_WORDS(initial, before, value->id, loop->continue_target->id));
        span_replace_outside(mutation, loop->span, value->id, phi);
    }
}

static void divide_loop(Site *site, const Loop *loop) {
    const Analysis *analysis = &site->mutation->analysis;
    SpirvInstruction *body = span_new_label(site->mutation);
    site->before = analysis_at(analysis, loop->ends[PART_HEADER]);
    uint32_t stay = loop->tested == PART_HEADER ? test(site, loop, read_counter(site, loop)) : 0;
    emit_loop_merge(site, loop->merge, loop->continue_target);
    if (stay) {
        site_emit(site, SpvOpBranchConditional, 0, SPIRV_WORDS(stay, body->id, loop->merge->id));
        site_insert(site, body);
    } else {
        span_fall_into(site, body);
    }
    site->before = analysis_at(analysis, loop->ends[PART_BODY]);
    if (loop->tested == PART_BODY)
        emit_break(site, test(site, loop, read_counter(site, loop)), loop->merge->id);
    span_fall_into(site, loop->continue_target);
}

static void close_loop(Site *site, const Loop *loop) {
    Mutation *mutation = site->mutation;
    site->before = analysis_at(&mutation->analysis, loop->span.end);
    uint32_t one = mutation_constant(mutation, loop->numeric, 1);
    uint32_t next =
        site_emit(site, SpvOpIAdd, mutation_type(mutation, loop->numeric), SPIRV_WORDS(read_counter(site, loop), one));
    if (loop->variable)
        site_store(site, loop->variable, next);
    else
        loop->phi->operands[BACK_EDGE_VALUE] = next;
    uint32_t stay = loop->tested == PART_CONTINUE ? test(site, loop, next) : 0;
    if (loop->single)
        emit_loop_merge(site, loop->merge, loop->header);
    if (stay)
        site_emit(site, SpvOpBranchConditional, 0, SPIRV_WORDS(stay, loop->header->id, loop->merge->id));
    else
        site_emit(site, SpvOpBranch, 0, SPIRV_WORDS(loop->header->id));
    site_insert(site, loop->merge);
    span_relabel(site, loop->merge->id);
}

// Loops in loops multiply the oracle's work, so they are rare and never three deep.
static bool may_nest(Mutation *mutation, Span span) {
    Analysis *analysis = &mutation->analysis;
    uint32_t depth = analysis_region(analysis, span.first)->loop_depth;
    for (uint32_t position = span.first; position < span.end; position++) {
        const SpirvInstruction *call = analysis_at(analysis, position);
        if (call->opcode == SpvOpFunctionCall && analysis_has(analysis, OPERAND(call, function), FACT_LOOPS))
            return false;
    }
    return !depth || (depth == 1 && mutation_percent(mutation, 15));
}

bool operator_wrap_in_loop(Mutation *mutation) {
    Loop loop = {.numeric = mutation_any_integer(mutation, 1)};
    if (!span_pick(mutation, &loop.span) || !span_is_loose(mutation, loop.span) || !may_nest(mutation, loop.span) ||
        !plan(mutation, &loop))
        return false;
    Site site = site_at(mutation, loop.span.first);
    uint32_t rounds = 2 + mutation_percent(mutation, 15);
    if (mutation_percent(mutation, 12) && !span_is_convergent(mutation, loop.span))
        loop.bound = site_bounded(&site, loop.numeric, 3);
    if (!loop.bound || spirv_opcode_of(mutation->module, loop.bound) == SpvOpConstant)
        loop.bound = mutation_constant(mutation, loop.numeric, rounds - (loop.tested == PART_BODY));
    loop.header = span_new_label(mutation);
    loop.continue_target = loop.single ? loop.header : span_new_label(mutation);
    loop.merge = span_new_label(mutation);
    open_loop(&site, &loop);
    if (!loop.single)
        divide_loop(&site, &loop);
    close_loop(&site, &loop);
    if (loop.swapped) {
        // What was made in the loop may not dominate the code after it.
        site.values.count = site.wholes.count = site.pointers.count = 0;
        site_observe_here(&site, loop.swapped);
    }
    return true;
}

static uint32_t read_cell(Site *site, uint32_t pointer) {
    Mutation *mutation = site->mutation;
    uint32_t operands[4] = {pointer};
    if (!mutation_uses(mutation, FEATURE(ATOMIC_LOAD), 50))
        return site_load(site, pointer);
    site_order(site, SpvOpAtomicLoad, pointer, operands);
    return site_emit(site, SpvOpAtomicLoad, site_pointee(site, pointer), operands, 3);
}

// Tries to replace `expected` by a function of it. Returns whether that failed, and gives what the cell held.
static uint32_t try_exchange(Site *site, uint32_t pointer, uint32_t expected, uint32_t operand, uint32_t *found) {
    uint32_t operands[6] = {pointer};
    site_order(site, SpvOpAtomicCompareExchange, pointer, operands);
    operands[spirv_place_value(SpvOpAtomicCompareExchange)] = site_combine(site, expected, operand);
    operands[spirv_place_comparator(SpvOpAtomicCompareExchange)] = expected;
    *found = site_emit(site, SpvOpAtomicCompareExchange, site_pointee(site, pointer), operands, 6);
    return site_emit(site, SpvOpINotEqual, mutation_type(site->mutation, NUMERIC_SCALAR(NUMERIC_BOOL)),
                     SPIRV_WORDS(*found, expected));
}

// Each round reads the cell afresh, or takes what the last exchange found.
bool operator_add_exchange_loop(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    // In a helper invocation an exchange never succeeds.
    if (mutation->analysis.stage != SpvExecutionModelGLCompute || mutation_is_broad(mutation) ||
        !span_can_split(mutation, site.position) || site_region(&site)->loop_depth)
        return false;
    uint32_t pointer = site_atomic_pointer(&site);
    Numeric cell = pointer ? numeric_of_type(mutation->module, site_pointee(&site, pointer)) : (Numeric){0};
    if (!numeric_is_integer(cell))
        return false;
    SpirvInstruction *header = span_new_label(mutation);
    SpirvInstruction *continue_target = span_new_label(mutation);
    SpirvInstruction *merge = span_new_label(mutation);
    uint32_t operand = site_value(&site, cell, 0);
    uint32_t first = mutation_percent(mutation, 50) ? read_cell(&site, pointer) : 0;
    uint32_t before = site_region(&site)->flow->label;
    uint32_t found = 0;
    span_fall_into(&site, header);
    uint32_t phi = first ? site_emit(&site, SpvOpPhi, site_pointee(&site, pointer),
                                     SPIRV_WORDS(first, before, first, continue_target->id))
                         : 0;
    emit_loop_merge(&site, merge, continue_target);
    span_fall_into(&site, span_new_label(mutation));
    uint32_t failed = try_exchange(&site, pointer, phi ? phi : read_cell(&site, pointer), operand, &found);
    bool tested_last = mutation_percent(mutation, 40);
    if (!tested_last)
        emit_break(&site, failed, merge->id);
    span_fall_into(&site, continue_target);
    if (tested_last)
        site_emit(&site, SpvOpBranchConditional, 0, SPIRV_WORDS(failed, header->id, merge->id));
    else
        site_emit(&site, SpvOpBranch, 0, SPIRV_WORDS(header->id));
    if (phi)
        spirv_definition(mutation->module, phi)->operands[BACK_EDGE_VALUE] = found;
    site_insert(&site, merge);
    span_relabel(&site, merge->id);
    if (mutation_percent(mutation, 50))
        site_observe_here(&site, found);
    return true;
}
