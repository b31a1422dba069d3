// The side conditions of a proof: what its obligations leave out, and no witness could show.
#include "oracles/refine/interface.h"
#include "oracles/refine/prover.h"

static bool check_side_effects(Prover *it) {
    if (it->msl.spins_after_discard) {
        it->reason = "if a fragment runs on after discard_fragment(), it enters a loop that may never end";
        return false;
    }
    if (it->msl.may_give_up && !it->msl.limited) {
        it->reason = "the MSL may stop retrying a weak compare-exchange that goes on failing spuriously";
        return false;
    }
    return true;
}

// Proofs speak only of the outputs that both programs have. False if the MSL lacks one that it has no reason to.
static bool check_outputs(Prover *it) {
    const IrProgram *spirv = it->spirv_program, *msl = it->msl_program;
    for (const IrOutput *ours = spirv->outputs.items; ours < vector_end(&spirv->outputs); ours++) {
        const IrOutput *theirs = ir_find_output(msl, ours->is_built_in, ours->index, ours->lane);
        if ((theirs && theirs->width == ours->width) ||
            state_get(it->spirv.exit, execute_slot(&it->spirv, ours->slot)).poison == TERM_TRUE)
            continue;
        const char *limit = NULL;
        if (theirs || !interface_may_lack(spirv, msl, ours, &limit)) {
            it->reason = arena_format(it->diagnostics->arena, "the MSL has no counterpart of %s",
                                      ir_output_name(it->scratch, ours));
            return false;
        }
        if (limit)
            diagnostics_limit(it->diagnostics, limit);
    }
    return true;
}

bool conditions_hold(Prover *it) {
    return check_side_effects(it) && check_outputs(it) && guarantees_compare(it);
}
