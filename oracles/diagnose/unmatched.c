// Both programs run symbolically once more, with a log of each instruction's term. Terms are hash-consed, so the first
// that only the MSL makes, and on which an open obligation rests, is where they part. Its counterpart is the most
// similar one that only the SPIR-V makes.
#include "oracles/diagnose/unmatched.h"

#include "oracles/diagnose/expression.h"
#include "oracles/symbolic/claim.h"

enum { MOST_OPERANDS = 32 };

typedef struct {
    Execution run;
    ExecutionLog log;
    uint32_t *makers; // by term: the position in the log of the first instruction that gave it, plus 1
} Party;

typedef struct {
    bool is_coarse;
    Arena arena;
    Terms terms;
    Party sides[2];
    bool *matters; // by term: an obligation rests on it
    Call *calls;   // by term
} Parting;

// Either may be NULL. The terms are what to show of them, or 0.
typedef struct {
    const Executed *at[2];
    Term terms[2];
} Pair;

static const IrInstruction *instruction_of(const Party *side, const Executed *entry) {
    return &side->run.program->instructions.items[entry->instruction];
}

static const Executed *maker(const Party *side, Term term) {
    return side->makers[term] ? &side->log.items[side->makers[term] - 1] : NULL;
}

static bool gives_value(const IrInstruction *it) {
    return it->kind < IR_REQUIRE;
}

// Whether the instruction computes its term, and does not merely pass it on.
static bool computes(const IrInstruction *it) {
    return gives_value(it) && it->kind != IR_GET && it->kind != IR_POISON_IF;
}

static void find_makers(Parting *it, Party *side) {
    side->makers = arena_array(&it->arena, uint32_t, it->terms.nodes.count);
    for (uint32_t i = 0; i < side->log.count; i++) {
        const Executed *entry = &side->log.items[i];
        if (!side->makers[entry->value] && gives_value(instruction_of(side, entry)))
            side->makers[entry->value] = i + 1;
        if (entry->call) {
            Call call = {&side->run.program->opaques.items[instruction_of(side, entry)->index], entry->call};
            it->calls[entry->call] = it->calls[expression_subject(&it->terms, entry->value)] = call;
        }
    }
}

static void mark_what_matters(Parting *it) {
    const Words *roots = &it->sides[SIDE_MSL].run.obligations;
    it->matters = arena_array(&it->arena, bool, it->terms.nodes.count);
    for (uint32_t i = 0; i < roots->count; i++)
        it->matters[roots->items[i]] = true;
    for (Term term = it->terms.nodes.count; term-- > 1;)
        for (uint32_t i = 0; it->matters[term] && i < 3; i++)
            it->matters[term_node(&it->terms, term)->parts[i]] = true;
}

static bool is_unmatched(const Parting *it, Side side, const Executed *entry) {
    Term subject = expression_subject(&it->terms, entry->value);
    return computes(instruction_of(&it->sides[side], entry)) && it->matters[subject] &&
           !it->sides[!side].makers[entry->value] && !term_is(&it->terms, subject, TERM_CONSTANT);
}

static uint32_t similarity(const Terms *terms, Term a, Term b) {
    Term ours[MOST_OPERANDS], theirs[MOST_OPERANDS];
    uint32_t count = expression_operands(terms, a, ours, MOST_OPERANDS);
    uint32_t other_count = expression_operands(terms, b, theirs, MOST_OPERANDS);
    const Node *x = term_node(terms, expression_subject(terms, a)), *y = term_node(terms, expression_subject(terms, b));
    uint32_t score = (x->width == y->width) + (x->kind == y->kind) + (x->kind == y->kind && x->bits == y->bits);
    for (uint32_t i = 0; i < count; i++) {
        bool is_shared = false;
        for (uint32_t j = 0; j < other_count; j++)
            is_shared |= ours[i] == theirs[j];
        score += !is_shared ? 0 : term_is(terms, ours[i], TERM_CONSTANT) ? 1 : 8;
    }
    return score;
}

// Where the other program has no operation to spare, the counterpart is the operand that it uses as it is.
static const Executed *find_counterpart(const Parting *it, Side side, Term term) {
    const Party *party = &it->sides[side];
    const Executed *best = NULL;
    uint32_t best_score = 0;
    Term operands[MOST_OPERANDS];
    for (const Executed *entry = party->log.items; entry < vector_end(&party->log); entry++) {
        uint32_t score = is_unmatched(it, side, entry) ? 1 + similarity(&it->terms, term, entry->value) : 0;
        best = score > best_score ? entry : best;
        best_score = score > best_score ? score : best_score;
    }
    for (uint32_t i = expression_operands(&it->terms, term, operands, MOST_OPERANDS); !best && i-- > 0;)
        best = maker(party, operands[i]);
    return best;
}

static bool pair_values(const Parting *it, Side side, Pair *pair) {
    const ExecutionLog *log = &it->sides[side].log;
    for (const Executed *entry = log->items; entry < vector_end(log); entry++) {
        if (!is_unmatched(it, side, entry))
            continue;
        const Executed *other = pair->at[!side] = find_counterpart(it, !side, entry->value);
        pair->at[side] = entry;
        pair->terms[side] = entry->value;
        pair->terms[!side] = other ? other->value : 0;
        return true;
    }
    return false;
}

static bool is_output(const IrProgram *program, const IrInstruction *it) {
    for (uint32_t i = 0; it->kind == IR_SET && i < program->outputs.count; i++)
        if (program->outputs.items[i].slot == it->index)
            return true;
    return false;
}

// The next entry that others could observe, or NULL.
static const Executed *next_effect(const Party *side, uint32_t *position) {
    const IrProgram *program = side->run.program;
    while (*position < side->log.count) {
        const Executed *entry = &side->log.items[(*position)++];
        const IrInstruction *it = instruction_of(side, entry);
        if (it->kind == IR_ATOMIC || it->kind == IR_BARRIER || is_output(program, it) ||
            (it->kind == IR_STORE && program->instructions.items[it->operands[0]].object < FIRST_LOCAL) ||
            (it->kind == IR_OPAQUE && program->opaques.items[it->index].convergent))
            return entry;
    }
    return NULL;
}

static bool is_same_effect(const Parting *it, const Executed *ours, const Executed *theirs) {
    const IrInstruction *a = instruction_of(&it->sides[SIDE_SPIRV], ours);
    const IrInstruction *b = instruction_of(&it->sides[SIDE_MSL], theirs);
    return a->kind == b->kind && a->detail == b->detail && ours->guard == theirs->guard &&
           ours->value == theirs->value && ours->address == theirs->address && ours->call == theirs->call &&
           (a->kind != IR_BARRIER || a->index == b->index);
}

// Both compute the same values, so they must differ in what they do with them.
static bool pair_effects(const Parting *it, Pair *pair) {
    uint32_t positions[2] = {0};
    const Executed *first_barriers[2] = {0};
    do {
        for (Side side = SIDE_SPIRV; side <= SIDE_MSL; side++) {
            const Executed *entry = pair->at[side] = next_effect(&it->sides[side], &positions[side]);
            IrKind kind = entry ? instruction_of(&it->sides[side], entry)->kind : IR_NOTHING;
            pair->terms[side] = kind == IR_OPAQUE ? entry->call : kind == IR_STORE || kind == IR_SET ? entry->value : 0;
            first_barriers[side] = kind == IR_BARRIER && !first_barriers[side] ? entry : first_barriers[side];
        }
    } while (pair->at[0] && pair->at[1] && is_same_effect(it, pair->at[0], pair->at[1]));
    if (!pair->at[0] && !pair->at[1] && it->sides[SIDE_MSL].run.waits.count)
        memcpy(pair->at, first_barriers, sizeof first_barriers);
    return pair->at[0] || pair->at[1];
}

static const char *describe_side(Arena *arena, const Parting *it, const Pair *pair, Side side) {
    const Party *party = &it->sides[side];
    if (!pair->at[side])
        return "nothing";
    IrKind kind = instruction_of(party, pair->at[side])->kind;
    if (!pair->terms[side])
        return kind == IR_ATOMIC ? "an atomic" : "a barrier";
    return arena_format(arena, "%s`%s`",
                        kind == IR_STORE ? "a store of "
                        : kind == IR_SET ? "an output of "
                                         : "",
                        expression_text(arena, &it->terms, party->run.program->world, it->calls, pair->terms[side]));
}

// False if the SPIR-V does not run to its end.
static bool run_both(Parting *it, const IrProgram *spirv, const IrProgram *msl, Bounds bounds) {
    Party *ours = &it->sides[SIDE_SPIRV], *theirs = &it->sides[SIDE_MSL];
    arena_reset(&it->arena);
    terms_begin(&it->terms, &it->arena);
    it->terms.is_frugal = it->terms.is_coarse = it->is_coarse;
    *ours = (Party){{&it->terms, spirv, bounds, .ignores_guards = it->is_coarse, .log = &ours->log}};
    execute_program(&ours->run);
    if (ours->run.stopped || !ours->run.exit)
        return false;
    bounds.work *= 3;
    *theirs = (Party){{&it->terms, msl, bounds, &ours->run, .ignores_guards = it->is_coarse, .log = &theirs->log}};
    execute_program(&theirs->run);
    if (!theirs->run.stopped)
        claim_close(&ours->run, &theirs->run);
    return true;
}

static bool find_pair(Parting *it, Pair *pair) {
    it->calls = arena_array(&it->arena, Call, it->terms.nodes.count);
    find_makers(it, &it->sides[SIDE_SPIRV]);
    find_makers(it, &it->sides[SIDE_MSL]);
    mark_what_matters(it);
    if (it->sides[SIDE_MSL].run.stopped) // its obligations are not known
        memset(it->matters, true, it->terms.nodes.count);
    return pair_values(it, SIDE_MSL, pair) || pair_values(it, SIDE_SPIRV, pair) || pair_effects(it, pair);
}

void unmatched_report(Diagnostics *diagnostics, const IrProgram *spirv, const IrProgram *msl, uint64_t work,
                      bool is_coarse) {
    OracleResult *result = diagnostics->result;
    Parting it = {is_coarse};
    Pair pair = {0};
    const Party *ours = &it.sides[SIDE_SPIRV], *theirs = &it.sides[SIDE_MSL];
    if (!run_both(&it, spirv, msl, (Bounds){3, 64, work / 4}) && !run_both(&it, spirv, msl, (Bounds){1, 2, work})) {
        if (ours->log.count)
            result->instruction = instruction_of(ours, &vector_last(&ours->log))->place;
    } else if (find_pair(&it, &pair)) {
        Arena *arena = diagnostics->arena;
        result->instruction = pair.at[SIDE_SPIRV] ? instruction_of(ours, pair.at[SIDE_SPIRV])->place : 0;
        result->line = pair.at[SIDE_MSL] ? instruction_of(theirs, pair.at[SIDE_MSL])->place : 0;
        result->message = arena_format(arena, "%s; they first part where the SPIR-V has %s and the MSL%s has %s",
                                       result->message, describe_side(arena, &it, &pair, SIDE_SPIRV),
                                       result->line ? arena_format(arena, ", on line %u,", result->line) : "",
                                       describe_side(arena, &it, &pair, SIDE_MSL));
    }
    arena_free(&it.arena);
}
