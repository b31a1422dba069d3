// Shows that a proof is about something.
#include "oracles/refine/prover.h"

enum { REACHING_RUNS = 24, LONG_RUNS = 4, RUNS_FOR_AN_INVOCATION = 8 };

// A thread that stands for no invocation runs none of the module, and so shows nothing about it.
static const Trace *defined_run(Prover *it) {
    IrValue is_surplus = it->spirv_program->is_surplus;
    for (uint32_t run = 0; run < RUNS_FOR_AN_INVOCATION; run++) {
        const Trace *trace = search_defined_run(&it->search, true, false);
        if (!trace || !is_surplus || !trace->self.values[is_surplus].bits)
            return trace;
    }
    return NULL;
}

static bool is_within_bounds(const Prover *it, const Trace *trace) {
    for (uint32_t block = 0; block < it->spirv_program->blocks.count; block++)
        if (trace->self.most_rounds[block] > it->spirv.allowed_rounds[block])
            return false;
    return true;
}

// The atomics that a bound may have hidden, as flags; returns how many.
static uint32_t find_suspects(Prover *it, bool *suspect) {
    const IrProgram *program = it->spirv_program;
    uint32_t count = 0;
    for (uint32_t b = 0; (it->spirv.cut != TERM_FALSE || it->small_images) && b < program->blocks.count; b++) {
        const IrBasicBlock *block = &program->blocks.items[b];
        for (IrValue i = block->first; block->rank != IR_NONE && i < block->end; i++) {
            const IrInstruction *instruction = &program->instructions.items[i];
            if (instruction->kind == IR_ATOMIC && (it->small_images || !it->spirv.before_any_cut[instruction->index])) {
                suspect[instruction->index] = true;
                count++;
            }
        }
    }
    return count;
}

// Whether some input within the bounds makes the SPIR-V defined and the goal true.
static Answer can_hold(Prover *it, Term goal) {
    if (!goal)
        return SOLVER_NO;
    if (!prover_can_use_solver(it))
        return SOLVER_GAVE_UP;
    Words facts = claim_defined(&it->spirv);
    if (it->small_images)
        claim_small_images(&it->terms, &facts);
    Solver *solver = solver_open(&it->terms, false);
    Answer answer = prover_ask(it, solver, &facts, &(Words){&goal, 1}, 0.4);
    // Terms do not know that workgroup memory starts undefined; a concrete run does.
    if (answer == SOLVER_YES && goal == TERM_TRUE) {
        Inputs inputs = {it->scratch, solver_choose, solver};
        Trace trace = {{it->spirv_program, it->scratch, &inputs, it->search.fuel, .lenient = true}};
        trace_run(&trace);
        answer = trace.self.ending == ENDED_UNINITIALISED ? SOLVER_NO : answer;
    }
    solver_close(solver);
    return answer;
}

Attempt reach_check(Prover *it) {
    const IrProgram *program = it->spirv_program;
    bool *suspect = arena_array(it->scratch, bool, program->atomics.count), defined = false;
    uint32_t suspects = find_suspects(it, suspect);
    for (uint32_t run = 0; run < REACHING_RUNS && (!defined || suspects) && !it->small_images; run++) {
        const Trace *trace = defined_run(it);
        if (!trace || !is_within_bounds(it, trace))
            continue;
        defined = true;
        for (uint32_t i = 0; i < trace->steps.count; i++) {
            const IrAtomic *atomic = trace->steps.items[i].action.atomic;
            if (atomic && suspect[atomic - program->atomics.items]) {
                suspect[atomic - program->atomics.items] = false;
                suspects--;
            }
        }
    }
    Answer answer = defined ? SOLVER_YES : program->is_surplus ? SOLVER_GAVE_UP : can_hold(it, TERM_TRUE);
    it->reason = answer == SOLVER_GAVE_UP ? "no input was found that makes the module defined"
                 : it->spirv.cut == TERM_FALSE
                     ? "no input makes the module defined"
                     : "no input makes the module defined and ends its loops within the bound";
    for (uint32_t i = 0; answer == SOLVER_YES && i < program->atomics.count; i++) {
        if (suspect[i] && (answer = can_hold(it, it->spirv.reached[i])) != SOLVER_YES)
            it->reason = "an atomic cannot be reached within the bound on loops";
    }
    if (answer == SOLVER_YES)
        return FOUND_PROOF;
    return answer == SOLVER_NO && it->spirv.cut != TERM_FALSE ? FOUND_BOUND_TOO_LOW : FOUND_NOTHING;
}

bool reach_is_ever_defined(Prover *it, uint64_t work) {
    uint64_t fuel = it->search.fuel;
    bool is_defined = false;
    for (uint32_t run = 0; run < REACHING_RUNS + LONG_RUNS && !is_defined; run++) {
        it->search.fuel = run < REACHING_RUNS ? fuel : fuel + work / LONG_RUNS;
        is_defined = defined_run(it);
    }
    it->search.fuel = fuel;
    return is_defined;
}
