// Shows that a proof is about something.
#include "oracles/refine/case.h"

enum { REACHING_RUNS = 24, LONG_RUNS = 4 };

static bool is_within_bounds(const Case *it, const Machine *machine) {
    for (uint32_t block = 0; block < it->spirv_program->blocks.count; block++)
        if (machine->most_rounds[block] > it->spirv.allowed_rounds[block])
            return false;
    return true;
}

// The atomics that a bound may have hidden, as flags; returns how many.
static uint32_t find_suspects(Case *it, bool *suspect) {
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
static Answer can_hold(Case *it, Term goal) {
    if (!goal)
        return SOLVER_NO;
    if (!case_can_use_solver(it))
        return SOLVER_GAVE_UP;
    Words facts = claim_defined(&it->spirv);
    if (it->small_images)
        claim_small_images(&it->terms, &facts);
    Solver *solver = solver_open(&it->terms, false);
    Answer answer = case_ask(it, solver, &facts, &(Words){&goal, 1}, 0.4);
    // Terms do not know that workgroup memory starts undefined; a concrete run does.
    if (answer == SOLVER_YES && goal == TERM_TRUE) {
        Inputs inputs = {it->scratch, solver_choose, solver};
        Machine machine = {it->spirv_program, it->scratch, &inputs, it->search.fuel, .lenient = true};
        machine_run(&machine);
        answer = machine.ending == ENDED_UNINITIALISED ? SOLVER_NO : answer;
    }
    solver_close(solver);
    return answer;
}

Attempt reach_check(Case *it) {
    const IrProgram *program = it->spirv_program;
    bool *suspect = arena_array(it->scratch, bool, program->atomics.count), defined = false;
    uint32_t suspects = find_suspects(it, suspect);
    for (uint32_t run = 0; run < REACHING_RUNS && (!defined || suspects) && !it->small_images; run++) {
        const Machine *machine = search_defined_run(&it->search, true, false);
        if (!machine || !is_within_bounds(it, machine))
            continue;
        defined = true;
        for (uint32_t i = 0; i < machine->steps.count; i++) {
            const IrAtomic *atomic = machine->steps.items[i].atomic;
            if (atomic && suspect[atomic - program->atomics.items]) {
                suspect[atomic - program->atomics.items] = false;
                suspects--;
            }
        }
    }
    Answer answer = defined ? SOLVER_YES : can_hold(it, TERM_TRUE);
    it->doubt = answer == SOLVER_GAVE_UP      ? "no input was found that makes the module defined"
                : it->spirv.cut == TERM_FALSE ? "no input makes the module defined"
                                              : "no input makes the module defined and ends its loops within the bound";
    for (uint32_t i = 0; answer == SOLVER_YES && i < program->atomics.count; i++) {
        if (suspect[i] && (answer = can_hold(it, it->spirv.reached[i])) != SOLVER_YES)
            it->doubt = "an atomic cannot be reached within the bound on loops";
    }
    if (answer == SOLVER_YES)
        return FOUND_PROOF;
    return answer == SOLVER_NO && it->spirv.cut != TERM_FALSE ? FOUND_BOUND_TOO_LOW : FOUND_NOTHING;
}

bool reach_is_ever_defined(Case *it, uint64_t work) {
    uint64_t fuel = it->search.fuel;
    bool is_defined = false;
    for (uint32_t run = 0; run < REACHING_RUNS + LONG_RUNS && !is_defined; run++) {
        it->search.fuel = run < REACHING_RUNS ? fuel : fuel + work / LONG_RUNS;
        is_defined = search_defined_run(&it->search, true, false);
    }
    it->search.fuel = fuel;
    return is_defined;
}
