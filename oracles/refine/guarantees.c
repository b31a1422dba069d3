// A proof says that one invocation computes the same. These checks say whether the MSL also keeps what only another
// invocation, or an optimizing compiler, could show. They run after the proof, so they never hide a wrong value.
#include "oracles/refine/guarantees.h"

enum { MOST_WORK = 1 << 24, MOST_QUERIES = 16 };

void losses_add(Losses *it, Loss loss) {
    if (!it->loss.guarantee)
        it->loss = loss;
}

void losses_limit(Losses *it, const char *what) {
    for (uint32_t i = 0; i < it->limits.count; i++)
        if (strcmp(it->limits.items[i], what) == 0)
            return;
    vector_push(it->arena, &it->limits, arena_string(it->arena, what, strlen(what)));
}

void losses_lack(Losses *it, const char *guarantee) {
    losses_limit(it, arena_format(it->terms->arena, "%s, which MSL %u.%u cannot express", guarantee,
                                  it->version / 10000, it->version / 100 % 100));
}

void losses_doubt(Losses *it, const char *doubt) {
    it->doubt = it->doubt ? it->doubt : doubt;
}

bool losses_go_on(Losses *it, uint64_t work) {
    it->work += work;
    if (it->work > MOST_WORK)
        losses_doubt(it, "the shader has too many accesses to compare their guarantees");
    return it->work <= MOST_WORK && !it->loss.guarantee;
}

bool losses_can_happen(Losses *it, const Words *facts, Term condition, const char *doubt) {
    if (condition == TERM_FALSE || condition == TERM_TRUE)
        return condition == TERM_TRUE;
    Answer answer = SOLVER_GAVE_UP;
    if (it->queries++ < MOST_QUERIES && prover_can_use_solver(it->prover)) {
        Words defined = facts ? *facts : claim_defined(&it->prover->spirv);
        Solver *solver = solver_open(it->terms, false);
        answer = prover_ask(it->prover, solver, &defined, &(Words){&condition, 1, 1}, 0.2);
        solver_close(solver);
    }
    if (answer == SOLVER_NO || (answer == SOLVER_YES && !it->is_summary))
        return answer == SOLVER_YES;
    it->needs_rounds |= answer == SOLVER_YES;
    losses_doubt(it, doubt);
    return false;
}

static bool has_loop(const IrProgram *program) {
    for (IrBlock block = 0; block < program->blocks.count; block++)
        if (program->blocks.items[block].loop == block)
            return true;
    return false;
}

bool guarantees_compare(Prover *it) {
    // In this order, the first loss names the fault.
    static void (*const checks[])(Losses *) = {
        guarantees_compare_alignment,      guarantees_compare_waits,    guarantees_compare_demotion,
        guarantees_compare_texture_fences, guarantees_compare_floats,   guarantees_compare_qualifiers,
        guarantees_compare_volatile,       guarantees_compare_ordering, guarantees_compare_availability,
    };
    Losses *losses = it->losses = arena_new(it->diagnostics->arena, Losses);
    *losses = (Losses){it,
                       it->diagnostics->arena,
                       &it->terms,
                       it->spirv_program->world,
                       &it->spirv.uses,
                       &it->msl.uses,
                       it->spirv_program->promises.asked,
                       it->msl_program->promises.version,
                       it->spirv.induction && has_loop(it->spirv_program)};
    for (size_t i = 0; i < COUNT_OF(checks) && !losses->loss.guarantee; i++)
        checks[i](losses);
    if (losses->loss.guarantee || !losses->doubt)
        return true;
    if (losses->needs_rounds && it->spirv.induction && unrolled_try(it, it->spirv.bounds.work) == FOUND_PROOF)
        return conditions_hold(it);
    it->reason = losses->doubt;
    return false;
}

void guarantees_report(const Prover *it) {
    const Losses *losses = it->losses;
    const Loss *loss = &losses->loss;
    OracleResult *result = it->diagnostics->result;
    if (loss->guarantee) {
        result->verdict = VERDICT_DIVERGENT;
        result->kind = fault_class_word(FAULT_LOST_GUARANTEE);
        result->key = fault_key_make(losses->arena, FAULT_LOST_GUARANTEE, loss->guarantee, loss->construct);
        result->message = loss->message;
        result->why = loss->why;
        result->expected = loss->expected;
        result->actual = loss->actual;
        result->instruction = loss->instruction;
        result->line = loss->line;
        result->interleaving = loss->interleaving;
        return;
    }
    for (uint32_t i = 0; i < losses->limits.count; i++)
        diagnostics_limit(it->diagnostics, losses->limits.items[i]);
}
