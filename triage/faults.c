// The faults of a module: in each entry point, with each translator, and behind one another.
#include "triage/filing.h"

// A module may hold one fault in dozens of places. After this many with one key, the rest are not reduced.
enum { TRIES_FOR_A_KEY = 3 };

Filed findings_add(Findings *findings, const SpirvModule *module, const Finding **finding, Error *error) {
    if (!filing_is_fit(module, error))
        return FILED_INVALID;
    Arena arena = {0};
    Filed filed = FILED_PASSES;
    for (uint32_t i = 0; filed == FILED_PASSES && i < module->instructions.count; i++) {
        if (module->instructions.items[i]->opcode != SpvOpEntryPoint)
            continue;
        Failure failure = {reduce_to_entry_point(&arena, module, module->instructions.items[i]), module};
        if (!filing_judge_with_any(findings, &arena, &failure))
            continue;
        filed = filing_file(findings, &arena, &failure, finding, error);
        if (filed <= FILED_REPEAT && !filing_file_cause(findings, &arena, &failure, error))
            filed = FILED_ERROR;
    }
    arena_free(&arena);
    return filed;
}

static Filed weightier(Filed a, Filed b) {
    if (a == FILED_ERROR || b == FILED_ERROR)
        return FILED_ERROR;
    return a < b ? a : b;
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
    for (uint32_t round = 0; whole.module && filed != FILED_ERROR && !filing_is_interrupted(findings); round++) {
        Arena *arena = &arenas[round % 2]; // the other holds the module
        arena_reset(arena);
        if (!filing_judge(findings, arena, &whole, round ? EFFORT_BRIEF : EFFORT_FULL)) {
            // The oracle knows of more that Vulkan forbids than the validator does.
            if (round == 0 && whole.fault.verdict == VERDICT_INVALID) {
                error_set(error, "%s", whole.fault.message);
                filed = FILED_INVALID;
            } else if (round == 0 && whole.fault.verdict == VERDICT_DECLINED) {
                filed = FILED_DECLINED;
            } else if (round == 0 && filing_is_undecided(&whole.fault)) {
                filed = FILED_UNDECIDED;
            }
            break;
        }
        Failure part = whole;
        uint32_t culprit = find_culprit(findings, arena, &part);
        // What the module as a whole shows is filed too, whatever its parts show.
        Failure *failures[] = {&part, round == 0 && !fault_is_same(&part.fault, &whole.fault) ? &whole : NULL};
        for (uint32_t i = 0; i < COUNT_OF(failures) && failures[i] && filed != FILED_ERROR; i++) {
            if (strings_count(keys, failures[i]->fault.key.text) == TRIES_FOR_A_KEY)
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
