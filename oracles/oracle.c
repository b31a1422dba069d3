// Runs the two front ends and hands their programs to the prover.
#include "oracles/oracle.h"

#include "frontend/infer/infer.h"
#include "frontend/infer/records.h"
#include "frontend/msl/msl.h"
#include "frontend/spirv/lower.h"
#include "ir/pipeline.h"
#include "ir/promote.h"
#include "oracles/decide.h"
#include "oracles/diagnose/witness.h"
#include "oracles/helpers.h"
#include "oracles/macros.h"
#include "oracles/refine/interface.h"
#include "oracles/refine/records.h"
#include "oracles/specialize.h"

typedef struct {
    Diagnostics *diagnostics;
    const OracleRequest *request;
    HelperProof helpers;
    WorldCells promoted;
    bool widens_offsets;
    const Target *target;
    World world;
    SpirvShader *shader;
    MslProgram *unit;
    DeclaredInterface declared;
    const IrProgram *spirv, *msl;
} Programs;

static void describe_spirv(Programs *programs) {
    const OracleRequest *request = programs->request;
    programs->target = request->target;
    const SpirvModule *module = specialize_module(programs->diagnostics, request->module, request->target);
    programs->shader = spirv_describe(programs->diagnostics, module, request->entry, &programs->world);
    specialize_world(module, request->target, &programs->world);
    programs->world.promoted = programs->promoted;
    programs->world.widens_offsets = programs->widens_offsets;
    programs->world.runs_helpers = programs->helpers.is_needed;
    programs->world.demotes_to_helper = programs->helpers.demotes;
}

// Where no pipeline can have the module with these options, the reason; otherwise NULL.
static const char *find_clash(const World *world, const Target *target) {
    if (pipeline_precedes_rasterization(world) &&
        target_masks_output(&target->stage, (TargetOutput){true, SpvBuiltInPosition}) &&
        !target->tessellation.captures_output.value)
        return "a masked position where the outputs are not captured, so that Metal needs one";
    if (world->declares_layer && world->stage == SpvExecutionModelVertex && target->stage.views.value == VIEWS_LAYERED)
        return "an output Layer with multiview, which Vulkan forbids";
    return NULL;
}

static void read_msl(Programs *programs) {
    const char *clash = find_clash(&programs->world, programs->target);
    if (clash)
        diagnostics_stop(programs->diagnostics, VERDICT_UNSUPPORTED, "%s", clash);
    programs->unit = msl_read(programs->diagnostics, programs->request->msl, &programs->world, programs->target,
                              &programs->declared);
}

static void lay_out_records(Programs *programs, const DeclaredInterface *declared) {
    programs->target = infer_records(programs->diagnostics, &programs->world, programs->target, declared);
    world_apply_records(&programs->world, &programs->target->tessellation);
}

static void infer(Programs *programs) {
    lay_out_records(programs, &programs->declared);
    programs->target = infer_target(programs->diagnostics, &programs->world, programs->target, &programs->declared);
}

static void lower_spirv(Programs *programs) {
    lay_out_records(programs, NULL); // unless inference has
    programs->spirv = spirv_lower(programs->shader, programs->target);
}

static void lower_msl(Programs *programs) {
    programs->msl = msl_lower(programs->unit, programs->target);
}

static void require_checked_msl(Programs *programs) {
    msl_require_checked(programs->unit);
}

// False if the step has given the result.
static bool run(void (*step)(Programs *), Programs *programs) {
    if (setjmp(programs->diagnostics->jump))
        return false;
    step(programs);
    return true;
}

static void require_vetted(Programs *programs) {
    spirv_require_vetted(programs->diagnostics, programs->request->module);
}

static bool describe(Programs *programs) {
    if (run(describe_spirv, programs))
        return true;
    run(require_vetted, programs);
    return false;
}

// False if a front end has given the result. A module that Vulkan forbids comes first, since no translator is at fault
// on it; then what stops the MSL, which may be ill-formed though the module is not understood.
static bool lower(Programs *programs) {
    OracleResult *result = programs->diagnostics->result;
    if (!describe(programs))
        return false;
    bool has_msl = programs->request->msl, is_read = !has_msl || (run(read_msl, programs) && run(infer, programs));
    OracleResult reading = *result;
    if (!run(lower_spirv, programs) && result->verdict == VERDICT_INVALID) {
        *result = (OracleResult){VERDICT_INVALID, .message = result->message};
        return false;
    }
    if (!is_read)
        *result = reading;
    return is_read && (!has_msl || run(lower_msl, programs)) && programs->spirv;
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
    result->why =
        "The specifications forbid this or leave it open, though it is widely relied on. It is a finding only "
        "under --strict.";
    result->line = note->line;
}

static void report_mismatch(Arena *arena, const SpirvModule *module, const Mismatch *mismatch, OracleResult *result) {
    *result = (OracleResult){VERDICT_DIVERGENT,
                             fault_class_word(FAULT_INTERFACE),
                             fault_key_make(arena, FAULT_INTERFACE, mismatch->event, mismatch->construct),
                             mismatch->message,
                             mismatch->why,
                             mismatch->expected,
                             mismatch->actual,
                             .line = mismatch->line,
                             .notes = result->notes,
                             .step = result->step,
                             .effort = result->effort};
    for (uint32_t i = 0; i < module->instructions.count && !result->instruction; i++) {
        const SpirvInstruction *it = module->instructions.items[i];
        if (mismatch->variable ? it->id == mismatch->variable : it->opcode == SpvOpEntryPoint)
            result->instruction = i + 1;
    }
}

// Declarations come after values, so that a mismatch that many modules share hides no wrong value.
static void compare_interfaces(const Programs *programs, OracleResult *result) {
    Arena *arena = programs->diagnostics->arena;
    Mismatch mismatch =
        interface_compare(programs->diagnostics, programs->spirv, programs->target, &programs->declared);
    Mismatch of_records = records_compare(programs->diagnostics, &programs->world, &programs->declared);
    if (of_records.event || !mismatch.message)
        mismatch = of_records;
    if (mismatch.event)
        report_mismatch(arena, programs->request->module, &mismatch, result);
    else if (mismatch.message && verdict_is_proof(result->verdict))
        withdraw(result, mismatch.message);
}

static void bound_proof(const Diagnostics *diagnostics, OracleResult *result) {
    enum { MOST_NAMED = 4 };
    Text text = {diagnostics->arena};
    text_append(&text, result->message);
    for (uint32_t i = 0; i < diagnostics->limits.count && i <= MOST_NAMED; i++)
        text_format(&text, "%s %s", i ? ";" : ", except for",
                    i < MOST_NAMED ? diagnostics->limits.items[i] : "and more");
    result->verdict = VERDICT_BOUNDED;
    result->message = text_string(&text);
}

static bool decide(Programs *programs);

// Where several invocations run, or an order is lost, a promoted access counts as the atomic that it is not.
static bool may_rest_on_promotion(const OracleResult *result) {
    FaultClass category = result->key.category;
    return result->witness &&
           (result->witness->group || category == FAULT_SYNCHRONIZATION || category == FAULT_LOST_ATOMICITY);
}

// Only a cell that is declared atomic is sure to have no plain access, by whatever index.
static bool is_promotion_sure(const Programs *first, const OracleResult *result) {
    bool casts = false;
    for (const Note *note = result->notes.items; note < vector_end(&result->notes); note++)
        casts |= !strcmp(note->name, "atomic-pointer-cast");
    Arena *arena = first->diagnostics->arena;
    return promote_sees_all(arena, first->spirv, casts) && promote_sees_all(arena, first->msl, casts);
}

// See ir/promote.h. False if the programs as they are must be judged instead. If the wrong accesses may have been
// promoted, only a proof stands. Any other result is left in `unconfirmed`, and a fault counts if both have it.
static bool decide_promoted(const Programs *first, const OracleResult **unconfirmed) {
    Diagnostics *diagnostics = first->diagnostics;
    WorldCells cells =
        first->promoted.count ? (WorldCells){0} : promote_find(diagnostics->arena, first->spirv, first->msl);
    OracleResult result;
    Diagnostics own = {diagnostics->arena, &result};
    if (!cells.count || !decide(&(Programs){&own, first->request, first->helpers, cells, first->widens_offsets}) ||
        may_rest_on_promotion(&result))
        return false;
    if (!verdict_is_proof(result.verdict) && !is_promotion_sure(first, &result)) {
        *unconfirmed = arena_copy(own.arena, &result, sizeof result);
        return false;
    }
    *diagnostics->result = result;
    diagnostics->limits = own.limits;
    return true;
}

// See ir_advance_widely(). False unless that gives a proof.
static bool prove_widened(const Programs *first) {
    Diagnostics *diagnostics = first->diagnostics;
    bool has_offsets = false;
    for (const Binding *it = first->target->bindings.items; it < vector_end(&first->target->bindings); it++)
        has_offsets |= it->kind == SLOT_ROOT_TABLE;
    OracleResult result;
    Diagnostics own = {diagnostics->arena, &result};
    if (!has_offsets || first->widens_offsets || first->promoted.count ||
        !decide(&(Programs){&own, first->request, first->helpers, .widens_offsets = true}) ||
        !verdict_is_proof(result.verdict))
        return false;
    *diagnostics->result = result;
    diagnostics->limits = own.limits;
    return true;
}

// False if a front end has given the result.
static bool decide(Programs *programs) {
    Diagnostics *diagnostics = programs->diagnostics;
    OracleResult *result = diagnostics->result;
    *result = (OracleResult){VERDICT_UNKNOWN};
    if (!lower(programs))
        return false;
    const OracleResult *promoted = NULL;
    if (prove_widened(programs) || decide_promoted(programs, &promoted))
        return true;
    decide_verdict(diagnostics, programs->request, programs->spirv, programs->msl);
    const char *doubt = programs->target->guess ? programs->target->guess : programs->world.doubt;
    if (!doubt && result->verdict == VERDICT_DIVERGENT && promoted &&
        !(promoted->verdict == VERDICT_DIVERGENT && fault_key_equal(result->key, promoted->key)))
        doubt = "it is not known which of the SPIR-V's plain accesses the MSL has made atomic";
    if (result->verdict == VERDICT_DIVERGENT && doubt)
        withdraw(result, doubt);
    if (result->verdict != VERDICT_DIVERGENT)
        compare_interfaces(programs, result);
    return !verdict_is_proof(result->verdict) || run(require_checked_msl, programs);
}

static bool holds_for_other_macros(Arena *arena, const Programs *first) {
    OracleRequest instances[MOST_MACRO_INSTANCES];
    uint32_t count = macros_generalise(arena, first->request, &first->world, first->target, instances);
    for (uint32_t i = 0; i < count; i++) {
        OracleResult result;
        Diagnostics diagnostics = {arena, &result};
        if (!decide(&(Programs){&diagnostics, &instances[i]}) || result.verdict != VERDICT_EQUIVALENT ||
            diagnostics.limits.count)
            return false;
    }
    return count;
}

static OracleResult decide_without_kills(const Programs *first, HelperProof plan, Kills kills) {
    Arena *arena = first->diagnostics->arena;
    OracleRequest request = *first->request;
    request.module = helpers_without_kills(arena, request.module, first->spirv, kills);
    OracleResult result;
    decide(&(Programs){&(Diagnostics){arena, &result}, &request, plan});
    return result;
}

// A witness may not rest on what the MSL does after a kill, so the attempts that keep some can only give proofs.
static OracleResult decide_for_demoted(const Programs *first, HelperProof plan) {
    Arena *arena = first->diagnostics->arena;
    OracleResult result = decide_without_kills(first, plan, KILLS_ALL);
    bool is_proof = verdict_is_proof(result.verdict), is_partial = helpers_kills_after_help(arena, first->spirv);
    if (result.verdict == VERDICT_DIVERGENT || (is_proof && !is_partial) || !helpers_has_kill(first->request->module))
        return result;
    OracleResult whole = decide_without_kills(first, plan, is_proof ? KILLS_BEFORE_HELP : KILLS_NONE);
    whole.effort = result.effort += whole.effort;
    if (verdict_is_proof(whole.verdict))
        return whole;
    diagnostics_limit(first->diagnostics, "what a helper invocation computes for its neighbours if it is killed later");
    return result;
}

// A second proof, in which helper invocations run on. It may also find the witness that the first could not.
static void decide_for_helpers(Programs *first) {
    Diagnostics *diagnostics = first->diagnostics;
    OracleResult *result = diagnostics->result;
    bool is_proof = verdict_is_proof(result->verdict);
    HelperProof plan = helpers_plan_proof(first->spirv, first->msl);
    if (!plan.is_needed || (!is_proof && result->verdict != VERDICT_UNKNOWN))
        return;
    OracleResult second =
        plan.demotes ? decide_for_demoted(first, plan) : decide_without_kills(first, plan, KILLS_NONE);
    second.effort += result->effort;
    if (second.verdict == VERDICT_DIVERGENT || (is_proof && !verdict_is_proof(second.verdict)))
        *result = second;
    else if (result->verdict == VERDICT_EQUIVALENT && second.verdict == VERDICT_BOUNDED)
        diagnostics_limit(diagnostics, "what helper invocations compute past the bound on loops");
}

static bool uses_workgroup_memory(const World *world) {
    for (const WorldObject *it = world->objects.items; it < vector_end(&world->objects); it++)
        if (it->kind == OBJECT_WORKGROUP && it->used)
            return true;
    return false;
}

// Zero is one of the values that undefined memory may have, so MSL that refines the module with its workgroup memory
// zeroed refines the module. A difference from that shows nothing. True if it is proved.
static bool prove_with_zeroed_memory(Arena *arena, const Programs *first, OracleResult *result) {
    if (result->verdict != VERDICT_UNKNOWN || first->request->quick || first->target->safety.zeroes_workgroup_memory ||
        !first->spirv || !first->msl || first->msl->barriers <= first->spirv->barriers ||
        !uses_workgroup_memory(&first->world))
        return false;
    OracleRequest request = *first->request;
    Target *target = arena_copy(arena, request.target, sizeof *target);
    target->safety.zeroes_workgroup_memory = true;
    request.target = target;
    OracleResult zeroed = {0};
    oracle_judge(arena, &request, &zeroed);
    if (verdict_is_proof(zeroed.verdict))
        *result = zeroed;
    return verdict_is_proof(zeroed.verdict);
}

void oracle_judge(Arena *arena, const OracleRequest *request, OracleResult *result) {
    Diagnostics diagnostics = {arena, result};
    Programs programs = {&diagnostics, request};
    if (!decide(&programs) || prove_with_zeroed_memory(arena, &programs, result))
        return;
    decide_for_helpers(&programs);
    bool is_unbounded = result->verdict == VERDICT_EQUIVALENT && !diagnostics.limits.count;
    if (verdict_is_proof(result->verdict) && programs.target->macro_constants.count &&
        (!is_unbounded || !holds_for_other_macros(arena, &programs)))
        diagnostics_limit(&diagnostics, "other values of the specialization constants that are macros");
    if (verdict_is_proof(result->verdict) && diagnostics.limits.count)
        bound_proof(&diagnostics, result);
    if (request->strict && result->notes.count && verdict_is_proof(result->verdict))
        enforce_notes(arena, result);
}

void oracle_vet(Arena *arena, const OracleRequest *request, OracleResult *result) {
    OracleResult own = {VERDICT_UNKNOWN};
    Programs programs = {&(Diagnostics){arena, &own}, request};
    if (describe(&programs))
        run(lower_spirv, &programs);
    if (own.verdict == VERDICT_INVALID)
        *result = (OracleResult){VERDICT_INVALID, .message = own.message};
}

const Target *oracle_complete_target(Arena *arena, const OracleRequest *request, const DeclaredInterface *otherwise,
                                     Error *error) {
    OracleResult result = {0};
    Programs programs = {&(Diagnostics){arena, &result}, request};
    bool is_described = describe(&programs);
    if (is_described && !run(read_msl, &programs))
        programs.declared = *otherwise;
    if (is_described && run(infer, &programs))
        return programs.target;
    error_set(error, "the MSL's arguments cannot be bound: %s", result.message);
    return NULL;
}

const Witness *oracle_sample(Arena *arena, const OracleRequest *request, uint64_t seed, Error *error) {
    OracleResult result = {0};
    Diagnostics diagnostics = {arena, &result};
    Programs programs = {&diagnostics, request};
    if (!lower(&programs)) {
        error_set(error, "%s: %s", verdict_word(result.verdict), result.message);
        return NULL;
    }
    Search search;
    search_begin(&search, arena, programs.spirv, programs.msl, decide_fuel(programs.spirv) * 16, seed);
    const Witness *witness = witness_sample(&search, arena);
    search_end(&search);
    if (!witness)
        error_set(error, "no input was found on which one invocation alone is defined and ends");
    return witness;
}
