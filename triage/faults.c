// The faults of a module: in each entry point, with each translator, and behind one another.
#include "triage/filing.h"

// A module may hold one fault in dozens of places. After this many with one key, the rest are not reduced,
// unless one of them may be what fails a gate.
enum { TRIES_FOR_A_KEY = 3 };

static Filed weightier(Filed a, Filed b) {
    if (a == FILED_ERROR || b == FILED_ERROR)
        return FILED_ERROR;
    return a < b ? a : b;
}

// What becomes of a module with that verdict, which is no finding.
static Filed unfiled(Findings *findings, Arena *arena, const Failure *failure, Error *error) {
    Verdict verdict = failure->fault.verdict;
    if (verdict_is_proof(verdict))
        return FILED_PASSES;
    error_set(error, "%s", failure->fault.message);
    if (verdict == VERDICT_INVALID) // the oracle knows of more that Vulkan forbids than the validator does
        return FILED_INVALID;
    if (gate_has_lost_proof(findings, arena, failure->module))
        return FILED_UNPROVED;
    return verdict == VERDICT_DECLINED ? FILED_DECLINED : FILED_UNDECIDED;
}

Filed findings_add(Findings *findings, const SpirvModule *module, const Finding **finding, Error *error) {
    if (!filing_is_fit(module, error))
        return FILED_INVALID;
    Arena arena = {0};
    Filed filed = FILED_PASSES;
    for (uint32_t i = 0; filed > FILED_REPEAT && filed != FILED_ERROR && i < module->instructions.count; i++) {
        if (module->instructions.items[i]->opcode != SpvOpEntryPoint)
            continue;
        Failure failure = {reduce_to_entry_point(&arena, module, module->instructions.items[i]), module};
        if (!filing_judge_with_any(findings, &arena, &failure)) {
            filed = weightier(filed, unfiled(findings, &arena, &failure, error));
            continue;
        }
        filed = weightier(filed, filing_file(findings, &arena, &failure, finding, error));
        if (filed <= FILED_REPEAT && !filing_file_cause(findings, &arena, &failure, error))
            filed = FILED_ERROR;
    }
    arena_free(&arena);
    return filed;
}

// How many of the module's first atomics it takes to fail, given that it fails with all. `failure` gets that part.
static uint32_t find_culprit(Findings *findings, Arena *arena, Failure *failure) {
    const SpirvModule *whole = failure->module;
    uint32_t low = 0, high = 0;
    for (uint32_t position = 0; position < whole->instructions.count; position++)
        high += spirv_is_atomic(whole->instructions.items[position]->opcode);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        Failure part = {reduce_without_atomics(arena, whole, middle, UINT32_MAX), failure->original, failure->build};
        if (part.module && filing_judge(findings, arena, &part, EFFORT_NO_SOLVER)) {
            *failure = part;
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return high;
}

// The oracle reports one fault at a time. So this takes out, again and again, the first atomic with which the module
// fails, and files the part up to that atomic.
static Filed file_every_fault(Findings *findings, Failure whole, Error *error) {
    Arena keys_arena = {0}, arenas[2] = {{0}, {0}};
    Strings keys = {0};
    Filed filed = FILED_PASSES;
    const Finding *finding;
    bool is_gated = findings->settings.known || findings->baseline;
    for (uint32_t round = 0;
         whole.module && filed != FILED_ERROR && !findings->unknown && !filing_is_interrupted(findings); round++) {
        Arena *arena = &arenas[round % 2]; // the other holds the module
        arena_reset(arena);
        if (!filing_judge(findings, arena, &whole, round ? EFFORT_BRIEF : EFFORT_FULL)) {
            filed = round ? filed : unfiled(findings, arena, &whole, error);
            break;
        }
        Failure part = whole;
        uint32_t culprit = find_culprit(findings, arena, &part);
        // What the module as a whole shows is filed too, whatever its parts show.
        Failure *failures[] = {&part, round == 0 && !fault_is_same(&part.fault, &whole.fault) ? &whole : NULL};
        for (uint32_t i = 0; i < COUNT_OF(failures) && failures[i] && filed != FILED_ERROR; i++) {
            if (!is_gated && strings_count(keys, failures[i]->fault.key.text) == TRIES_FOR_A_KEY)
                continue;
            vector_push(&keys_arena, &keys, arena_format(&keys_arena, "%s", failures[i]->fault.key.text));
            filed = weightier(filed, filing_file(findings, arena, failures[i], &finding, error));
        }
        whole = (Failure){culprit ? reduce_without_atomics(arena, whole.module, culprit - 1, culprit) : NULL,
                          whole.original, whole.build};
    }
    arena_free(&keys_arena);
    arena_free(&arenas[0]);
    arena_free(&arenas[1]);
    return filed;
}

Filed findings_add_all(Findings *findings, const SpirvModule *module, SpirvInstructions entries, Error *error) {
    if (!filing_is_fit(module, error))
        return FILED_INVALID;
    Arena arena = {0};
    Filed filed = FILED_PASSES;
    for (uint32_t i = 0; i < entries.count; i++) {
        const SpirvModule *single = reduce_to_entry_point(&arena, module, entries.items[i]);
        for (uint32_t build = 0; filed != FILED_ERROR && build < findings->builds.count; build++)
            filed = weightier(filed, file_every_fault(findings, (Failure){single, module, build}, error));
    }
    arena_free(&arena);
    return filed;
}

const char *findings_first_unknown(Findings *findings, const SpirvModule *module, SpirvInstructions entries) {
    findings->unknown = NULL;
    Filed filed = findings_add_all(findings, module, entries, &(Error){0});
    const char *unknown = findings->unknown;
    return unknown || (filed == FILED_REPEAT && !filing_is_interrupted(findings)) ? unknown : "it could not be reduced";
}
