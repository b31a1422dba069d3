// A group operation that is wrong, or that other invocations take part in; and a barrier that not all reach.
#include "oracles/diagnose/group.h"
#include "target/interleaving.h"

enum { MOST_COLUMNS = 4 };

static const IrInstruction *instruction_of(const GroupRun *run, const Meeting *meeting) {
    return &run->program->instructions.items[meeting->instruction];
}

static GroupOperation operation_of(const GroupRun *run, const Meeting *meeting) {
    return run->program->opaques.items[instruction_of(run, meeting)->index].group;
}

static bool is_same_operation(GroupOperation a, GroupOperation b) {
    return a.kind == b.kind && a.variant == b.variant && a.scan == b.scan && a.cluster == b.cluster;
}

// The first lane in both whose two values differ, or IR_NONE.
static uint32_t differing_lane(const Meeting *a, const Meeting *b, const Value *ours, const Value *theirs) {
    for (uint32_t lane = 0; lane < a->lanes && lane < b->lanes; lane++)
        if ((a->active & b->active) >> lane & 1 && !ours[lane].poison &&
            (theirs[lane].poison || value_differs(ours[lane], theirs[lane])))
            return lane;
    return IR_NONE;
}

static bool has_same_operands(const Meeting *ours, const Meeting *theirs) {
    return differing_lane(ours, theirs, ours->operands, theirs->operands) == IR_NONE &&
           differing_lane(ours, theirs, ours->selectors, theirs->selectors) == IR_NONE;
}

static bool is_twin(const GroupRuns *runs, const Meeting *ours, const Meeting *theirs) {
    return ours->first == theirs->first && ours->active == theirs->active &&
           is_same_operation(operation_of(&runs->spirv, ours), operation_of(&runs->msl, theirs)) &&
           has_same_operands(ours, theirs);
}

static bool has_twin(const GroupRuns *runs, const Meeting *meeting, bool is_spirv) {
    const GroupRun *other = is_spirv ? &runs->msl : &runs->spirv;
    for (const Meeting *it = other->meetings.items; it < vector_end(&other->meetings); it++)
        if (is_twin(runs, is_spirv ? meeting : it, is_spirv ? it : meeting))
            return true;
    return false;
}

// The SPIR-V's operation that the MSL's is likeliest to stand for, among those that have no twin. NULL if there is
// none.
static const Meeting *find_intended(const GroupRuns *runs, const Meeting *theirs) {
    const Meeting *found = NULL;
    uint32_t best = 0;
    for (const Meeting *ours = runs->spirv.meetings.items; ours < vector_end(&runs->spirv.meetings); ours++) {
        if (ours->first != theirs->first || !(ours->active & theirs->active))
            continue;
        uint32_t likeness = 1 + has_same_operands(ours, theirs) +
                            is_same_operation(operation_of(&runs->spirv, ours), operation_of(&runs->msl, theirs));
        if (likeness > best && !has_twin(runs, ours, true)) {
            found = ours;
            best = likeness;
        }
    }
    return found;
}

static const char *construct_of(GroupOperation operation) {
    return operation.kind == GROUP_NONE         ? "sampling"
           : operation.kind == GROUP_DERIVATIVE ? "derivative"
           : operation.cluster                  ? "quad"
                                                : "subgroup";
}

static const char *value_words(Arena *arena, const GroupRun *run, const Meeting *meeting, const Value *value) {
    GroupOperation operation = operation_of(run, meeting);
    uint32_t width = instruction_of(run, meeting)->width;
    bool is_float = operation.kind <= GROUP_DERIVATIVE ||
                    (operation.kind == GROUP_COMBINE && operation_is(operation.variant, TAKES_FLOATS));
    if (value->poison || (value->inexact && !value->range.form))
        return value->poison ? "undefined" : "any value";
    return arena_format(arena, "%s%s", value->inexact ? "about " : "",
                        is_float ? arena_format(arena, "%g", bits_to_float(value->bits, width))
                                 : describe_value(arena, value->bits, width));
}

static void add_row(Arena *arena, Interleaving *table, const char *label, const GroupRun *run, const Meeting *meeting,
                    const Value *values, uint64_t shown) {
    vector_push(arena, &table->cells, label);
    for (uint32_t lane = 0; lane < MOST_LANES; lane++)
        if (shown >> lane & 1)
            vector_push(arena, &table->cells,
                        meeting->active >> lane & 1 ? value_words(arena, run, meeting, &values[lane])
                                                    : "takes no part");
}

// A lane whose result differs, one that takes part in only one program, and then the first ones.
static uint64_t choose_lanes(const Meeting *ours, const Meeting *theirs) {
    uint32_t differing = differing_lane(ours, theirs, ours->results, theirs->results);
    uint64_t apart = ours->active ^ theirs->active, all = ours->active | theirs->active;
    uint64_t shown = (differing == IR_NONE ? 0 : 1ULL << differing) | (apart & -apart);
    for (; all & ~shown && __builtin_popcountll(shown) < MOST_COLUMNS; shown |= all & ~shown & -(all & ~shown))
        ;
    return shown;
}

static Interleaving tabulate(Arena *arena, const GroupRuns *runs, const Meeting *ours, const Meeting *theirs) {
    Interleaving table = {arena_format(arena, "%u take part in the SPIR-V's operation, and %u in that on line %u",
                                       __builtin_popcountll(ours->active), __builtin_popcountll(theirs->active),
                                       instruction_of(&runs->msl, theirs)->place)};
    uint64_t shown = choose_lanes(ours, theirs);
    vector_push(arena, &table.columns, "");
    for (uint32_t lane = 0; lane < MOST_LANES; lane++)
        if (shown >> lane & 1)
            vector_push(arena, &table.columns, interleaving_actor(arena, ours->first + lane, NULL));
    for (uint32_t side = 0; side < 2; side++) {
        const GroupRun *run = side ? &runs->msl : &runs->spirv;
        const Meeting *meeting = side ? theirs : ours;
        GroupKind kind = operation_of(run, meeting).kind;
        if (kind != GROUP_NONE && kind != GROUP_ELECT)
            add_row(arena, &table, side ? "MSL gives" : "SPIR-V gives", run, meeting, meeting->operands, shown);
        add_row(arena, &table, side ? "MSL gets" : "SPIR-V gets", run, meeting, meeting->results, shown);
    }
    return table;
}

static void explain_meeting(Explanation *it, const GroupRuns *runs, const Meeting *ours, const Meeting *theirs) {
    GroupOperation wanted = operation_of(&runs->spirv, ours);
    const char *construct = construct_of(wanted), *noun = wanted.kind == GROUP_NONE ? "sampling at an implicit level"
                                                          : wanted.kind == GROUP_DERIVATIVE
                                                              ? "a derivative"
                                                              : arena_format(it->arena, "a %s operation", construct);
    uint32_t lane = differing_lane(ours, theirs, ours->operands, theirs->operands);
    const char *event = "group-operand", *message = "gets another operand",
               *why = "The MSL works out a different operand in an invocation that takes part.";
    if (!is_same_operation(wanted, operation_of(&runs->msl, theirs))) {
        event = "group-operation";
        message = "is replaced by another";
        why = "The MSL calls a function that does something else with the values of the invocations.";
    } else if (ours->active != theirs->active) {
        event = "convergence";
        message = "runs with other invocations";
        why = "Its result depends on which invocations reach it together, and in the MSL it lies on another path.";
    } else if (lane != IR_NONE && member_is_helper(&runs->spirv.invocations[ours->first + lane])) {
        event = "helper-operand";
        message = "gets a wrong value from a helper invocation";
        why = "A helper invocation, or a demoted one, writes nothing, but its neighbours still take values from it.";
    }
    explain_classify(it, FAULT_WRONG_VALUE, event, construct, arena_format(it->arena, "%s %s", noun, message), why);
    it->instruction = instruction_of(&runs->spirv, ours)->place;
    it->line = instruction_of(&runs->msl, theirs)->place;
    it->interleaving = tabulate(it->arena, runs, ours, theirs);
}

static void explain_parting(Explanation *it, const GroupRun *msl) {
    explain_classify(it, FAULT_SYNCHRONIZATION, "divergent-barrier", "barrier",
                     "the MSL waits at a barrier that only some invocations reach",
                     "In Metal such a barrier is undefined, and the threads that wait at it may hang.");
    it->line = msl->program->instructions.items[msl->parting.barrier].place;
    it->expected = "all invocations reach each barrier together, and end";
    it->actual = arena_format(it->arena, "invocation %u waits at one without invocation %u", msl->parting.waiting,
                              msl->parting.absent);
    it->interleaving = interleaving_of_parting(it->arena, it->line, msl->parting.waiting, msl->parting.absent);
}

Explanation explain_group(Arena *arena, const Comparison *comparison) {
    const GroupRuns *runs = comparison->group;
    // The log holds the loads of all invocations, so it cannot show that one is moved.
    Comparison *outcome = arena_copy(arena, comparison, sizeof *comparison);
    outcome->msl.memory.reads.count = 0;
    Explanation it = explain_violation(arena, outcome);
    if (runs->msl.parting.barrier) {
        explain_parting(&it, &runs->msl);
        return it;
    }
    if (runs->shape.is_quad) {
        it.expected = arena_format(arena, "%s, in invocation %u", it.expected, runs->shown);
        it.actual = arena_format(arena, "%s, in invocation %u", it.actual, runs->shown);
    }
    for (const Meeting *theirs = runs->msl.meetings.items; theirs < vector_end(&runs->msl.meetings); theirs++) {
        const Meeting *ours = has_twin(runs, theirs, false) ? NULL : find_intended(runs, theirs);
        if (ours && differing_lane(ours, theirs, ours->results, theirs->results) != IR_NONE) {
            explain_meeting(&it, runs, ours, theirs);
            break;
        }
    }
    return it;
}
