// Runs the two front ends and hands their programs to the prover.
#include "oracles/oracle.h"

#include "oracles/decide.h"
#include "oracles/msl/lower.h"
#include "oracles/run/search.h"
#include "oracles/spirv/lower.h"

typedef struct {
    World world;
    SpirvShader *shader;
    const IrProgram *spirv, *msl;
} Programs;

static bool lower_spirv(Court *court, Programs *programs) {
    if (setjmp(court->jump))
        return false;
    programs->spirv = spirv_lower(programs->shader);
    return true;
}

static bool lower_msl(Court *court, const OracleRequest *request, Programs *programs) {
    if (setjmp(court->jump))
        return false;
    programs->world.arena = court->arena;
    programs->shader = spirv_describe(court, request->module, request->entry, &programs->world);
    programs->world.row_alignment =
        options_get(request->options ? request->options : &(Options){0}, OPTION_R32UI_ALIGNMENT);
    if (request->msl)
        programs->msl = msl_lower(court, request, &programs->world);
    return true;
}

// False if a front end has given the ruling.
static bool lower(Court *court, const OracleRequest *request, Programs *programs) {
    if (lower_msl(court, request, programs))
        return lower_spirv(court, programs);
    // No translator is at fault on a module that Vulkan forbids, though the validator let it through.
    Ruling rejection = *court->ruling;
    if (rejection.verdict == VERDICT_ILL_FORMED && !lower_spirv(court, programs))
        *court->ruling = court->ruling->verdict == VERDICT_INVALID
                             ? (Ruling){VERDICT_INVALID, .message = court->ruling->message}
                             : rejection;
    return false;
}

static void withdraw(Ruling *ruling, const char *doubt) {
    *ruling = (Ruling){VERDICT_UNKNOWN, .message = doubt, .notes = ruling->notes, .step = ruling->step};
}

static void enforce_notes(Arena *arena, Ruling *ruling) {
    const Note *note = &ruling->notes.items[0];
    ruling->verdict = VERDICT_DIVERGENT;
    ruling->kind = "strict";
    ruling->key = arena_format(arena, "strict/%s", note->name);
    ruling->message = note->message;
    ruling->why = "This is wrong by the letter of the specifications, though widely relied on. It is a finding only "
                  "under --strict.";
    ruling->line = note->line;
}

void oracle_judge(Arena *arena, const OracleRequest *request, Ruling *ruling) {
    *ruling = (Ruling){VERDICT_UNKNOWN};
    Court court = {arena, ruling};
    Programs programs = {0};
    if (!lower(&court, request, &programs))
        return;
    decide_verdict(&court, request, programs.spirv, programs.msl);
    if (ruling->verdict == VERDICT_DIVERGENT && programs.world.doubt)
        withdraw(ruling, programs.world.doubt);
    else if (request->strict && ruling->notes.count && verdict_exit_status(ruling->verdict) == 0)
        enforce_notes(arena, ruling);
}

const Witness *oracle_sample(Arena *arena, const OracleRequest *request, uint64_t seed, Error *error) {
    Ruling ruling = {0};
    Court court = {arena, &ruling};
    Programs programs = {0};
    if (!lower(&court, request, &programs)) {
        error_set(error, "%s: %s", verdict_word(ruling.verdict), ruling.message);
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
