// Runs the two front ends and hands their programs to the prover.
#include "oracles/oracle.h"

#include "frontend/msl/lower.h"
#include "frontend/spirv/lower.h"
#include "oracles/decide.h"
#include "oracles/refine/search.h"

typedef struct {
    World world;
    SpirvShader *shader;
    const IrProgram *spirv, *msl;
} Programs;

static bool lower_spirv(Diagnostics *diagnostics, Programs *programs) {
    if (setjmp(diagnostics->jump))
        return false;
    programs->spirv = spirv_lower(programs->shader);
    return true;
}

static bool lower_msl(Diagnostics *diagnostics, const OracleRequest *request, Programs *programs) {
    if (setjmp(diagnostics->jump))
        return false;
    programs->world.arena = diagnostics->arena;
    programs->shader = spirv_describe(diagnostics, request->module, request->entry, &programs->world);
    programs->world.row_alignment =
        options_get(request->options ? request->options : &(Options){0}, OPTION_R32UI_ALIGNMENT);
    if (request->msl)
        programs->msl = msl_lower(diagnostics, request, &programs->world);
    return true;
}

// False if a front end has given the result.
static bool lower(Diagnostics *diagnostics, const OracleRequest *request, Programs *programs) {
    if (lower_msl(diagnostics, request, programs))
        return lower_spirv(diagnostics, programs);
    // No translator is at fault on a module that Vulkan forbids, though the validator let it through.
    OracleResult rejection = *diagnostics->result;
    if (rejection.verdict == VERDICT_ILL_FORMED && !lower_spirv(diagnostics, programs))
        *diagnostics->result = diagnostics->result->verdict == VERDICT_INVALID
                                   ? (OracleResult){VERDICT_INVALID, .message = diagnostics->result->message}
                                   : rejection;
    return false;
}

static void withdraw(OracleResult *result, const char *doubt) {
    *result = (OracleResult){VERDICT_UNKNOWN, .message = doubt, .notes = result->notes, .step = result->step};
}

static void enforce_notes(Arena *arena, OracleResult *result) {
    const Note *note = &result->notes.items[0];
    result->verdict = VERDICT_DIVERGENT;
    result->kind = "strict";
    result->key = fault_key_make(arena, FAULT_STRICT, note->name, "");
    result->message = note->message;
    result->why = "This is wrong by the letter of the specifications, though widely relied on. It is a finding only "
                  "under --strict.";
    result->line = note->line;
}

void oracle_judge(Arena *arena, const OracleRequest *request, OracleResult *result) {
    *result = (OracleResult){VERDICT_UNKNOWN};
    Diagnostics diagnostics = {arena, result};
    Programs programs = {0};
    if (!lower(&diagnostics, request, &programs))
        return;
    decide_verdict(&diagnostics, request, programs.spirv, programs.msl);
    if (result->verdict == VERDICT_DIVERGENT && programs.world.doubt)
        withdraw(result, programs.world.doubt);
    else if (request->strict && result->notes.count && verdict_exit_status(result->verdict) == 0)
        enforce_notes(arena, result);
}

const Witness *oracle_sample(Arena *arena, const OracleRequest *request, uint64_t seed, Error *error) {
    OracleResult result = {0};
    Diagnostics diagnostics = {arena, &result};
    Programs programs = {0};
    if (!lower(&diagnostics, request, &programs)) {
        error_set(error, "%s: %s", verdict_word(result.verdict), result.message);
        return NULL;
    }
    Search search;
    search_begin(&search, arena, programs.spirv, programs.msl, decide_fuel(programs.spirv) * 16, seed);
    const Witness *witness = search_sample(&search, arena);
    search_end(&search);
    if (!witness)
        error_set(error, "no input was found on which one invocation alone is defined and ends");
    return witness;
}
