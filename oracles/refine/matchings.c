// The search through the ways to pair the SPIR-V's steps with the MSL's.
#include "oracles/refine/follower.h"

// The matching that gets furthest is blamed. But where the MSL is short of barriers, one that finds a barrier missing
// goes first: that barrier may be needless, and the others then pair the rest one off.
static bool is_better_suspect(const Comparison *best, const Machine *spirv, const Difference *difference) {
    if (best->spirv.memory.guessed != spirv->memory.guessed) // a race that is let pass must stay in view
        return spirv->memory.guessed;
    bool at_barrier = difference->kind == DIFFERS_IN_BARRIER;
    if (at_barrier != (best->difference.kind == DIFFERS_IN_BARRIER) &&
        machine_count_barriers(&best->msl, 0) < machine_count_barriers(spirv, 0))
        return at_barrier;
    return difference->event > best->difference.event;
}

// False if every matching has been tried.
static bool choose_next_matching(const Follower *follower) {
    follower->choices->count = follower->open;
    if (follower->open)
        vector_last(follower->choices)++;
    return follower->open;
}

void follow_compare(Arena *arena, const IrProgram *spirv, const IrProgram *msl, Inputs *inputs, uint64_t fuel,
                    uint8_t *changes, Comparison *comparison) {
    *comparison = (Comparison){.msl = {msl, arena, inputs, fuel * 4, .changes = changes}};
    machine_run(&comparison->msl);
    comparison->spent = comparison->msl.spent;
    Words choices = {0};
    bool has_extras = msl->barriers > spirv->barriers;
    for (uint32_t attempt = 0; attempt < MOST_MATCHINGS; attempt++) {
        Follower follower = {&comparison->msl, attempt ? NULL : changes, has_extras, .matched = IR_NONE,
                             .choices = &choices};
        Machine machine = {spirv, arena, inputs, fuel, &follower};
        bool had_differed = follower_run(&machine);
        comparison->spent += machine.spent;
        // A witness must be an input on which the SPIR-V is defined, ends and has no race.
        // Another matching may avoid the race, but only by pairing steps that merely look alike.
        bool races = machine.memory.racy && !is_following(&follower);
        if (machine.ending != ENDED_WELL || races)
            follower.difference.kind = DIFFERS_MAYBE;
        bool settles = races || follower.difference.kind == DIFFERS_NOT ||
                       (follower.difference.kind == DIFFERS_MAYBE && !had_differed);
        if (!attempt || settles || is_better_suspect(comparison, &machine, &follower.difference)) {
            comparison->spirv = machine;
            comparison->difference = follower.difference;
        }
        // A loop can make more barriers of fewer in the text.
        if (!settles && !has_extras && comparison->msl.ending == ENDED_WELL &&
            machine_count_barriers(&comparison->msl, 0) > machine_count_barriers(&machine, 0)) {
            has_extras = true;
            choices.count = 0;
            continue;
        }
        if (settles || !choose_next_matching(&follower))
            return;
    }
    comparison->difference.kind = DIFFERS_MAYBE;
}

// A barrier that covers none of the shader's memory may stand for a fence that is no step at all. And the two sides
// need not have joined the same barriers, so one may be missing though the counts agree.
static uint32_t most_lacking(uint32_t ours, const Machine *msl) {
    for (const Step *step = msl->steps.items; ours && step < vector_end(&msl->steps); step++)
        ours -= !step->atomic && step->covers & ALL_CLASSES;
    return ours + 1;
}

// For runs with as many barriers each.
static bool covers_each_barrier(const Machine *spirv, const Machine *msl) {
    uint32_t theirs = 0;
    for (const Step *ours = spirv->steps.items; ours < vector_end(&spirv->steps); ours++) {
        if (ours->atomic)
            continue;
        while (msl->steps.items[theirs].atomic)
            theirs++;
        if (!follow_covers_barrier(msl, theirs++, ours))
            return false;
    }
    return true;
}

bool follow_conceding(Arena *arena, Comparison *comparison, Readings *readings) {
    const Machine *spirv = &comparison->spirv, *msl = &comparison->msl;
    uint32_t ours = machine_count_barriers(spirv, 0), theirs = machine_count_barriers(msl, 0);
    if (!ours)
        return true;
    uint32_t lacking = most_lacking(ours, msl);
    Words choices = {0};
    for (uint32_t attempt = 0; attempt < MOST_MATCHINGS; attempt++) {
        Reading reading = {.is_paired = arena_array(arena, bool, msl->steps.count)};
        Follower follower = {msl,
                             .has_extras = theirs > ours,
                             .matched = IR_NONE,
                             .choices = &choices,
                             .reading = &reading,
                             .lacking = lacking,
                             .treatments = arena_array(arena, Treatment, spirv->program->instructions.count)};
        reading.spirv = (Machine){spirv->program, arena, spirv->inputs, spirv->fuel, &follower};
        follower_run(&reading.spirv);
        comparison->spent += reading.spirv.spent;
        reading.is_whole = reading.spirv.ending == ENDED_WELL && is_following(&follower);
        if (follower.difference.kind <= DIFFERS_MAYBE)
            vector_push(arena, readings, reading);
        if (!choose_next_matching(&follower))
            return true;
    }
    return ours == theirs && covers_each_barrier(spirv, msl);
}
