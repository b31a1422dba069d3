#include "fuzzers/brood.h"

enum {
    LINE_STEPS = 5,      // as many mutations as libFuzzer stacks
    STEP_EFFORT = 2000,  // a line pays a step for this much of the oracle's effort, so that dear ones get no more time
    BROODS_A_LIFE = 8,   // a death loses the brood in hand, so broods are small where deaths are frequent
    OFFERED_DONORS = 50, // percent of mutations
};

static void hold(Held *held, Bytes bytes) {
    arena_reset(&held->arena);
    held->bytes = (Bytes){arena_copy(&held->arena, bytes.data, bytes.size), bytes.size};
}

void brood_offer(Brood *brood, Bytes parent) {
    hold(&brood->parents[brood->offered++ % BROOD_LIMIT], parent);
}

static Bytes any_parent(Brood *brood) {
    return brood->parents[random_below(&brood->random, brood->offered < BROOD_LIMIT ? brood->offered : BROOD_LIMIT)]
        .bytes;
}

static void start_line(Brood *brood, Line *line) {
    Parent lead = leads_pick(&brood->harness->recorder.board->leads, &brood->arena, &brood->random);
    line->is_mutant = false;
    line->from_fault = lead.fails;
    line->steps_left = LINE_STEPS;
    if (lead.module.size) {
        hold(&line->held, lead.module);
        return;
    }
    if (brood->offered - brood->taken > BROOD_LIMIT)
        brood->taken = brood->offered - BROOD_LIMIT;
    hold(&line->held,
         brood->taken < brood->offered ? brood->parents[brood->taken++ % BROOD_LIMIT].bytes : any_parent(brood));
}

static void breed(Brood *brood, Line *line, size_t max_size) {
    if (!line->steps_left)
        start_line(brood, line);
    line->steps_left--;
    Bytes parent = line->held.bytes;
    Bytes donor = random_percent(&brood->random, OFFERED_DONORS) ? any_parent(brood) : (Bytes){0};
    recorder_begin(&brood->harness->recorder, PHASE_MUTATOR, parent.data, parent.size);
    if (line->is_mutant)
        breeder_trust(brood->breeder, parent);
    Bytes mutant = breeder_breed(brood->breeder, parent, donor, 1, max_size, random_next(&brood->random));
    if (!mutant.size)
        return;
    Trial trial = {{arena_copy(&brood->arena, mutant.data, mutant.size), mutant.size},
                   .from_fault = line->from_fault && !brood->breeder->generated};
    brood->chicks[brood->count++] = (Chick){trial, line};
}

static void hatch(Brood *brood, size_t max_size) {
    const Recorder *recorder = &brood->harness->recorder;
    uint64_t executions = recorder->seat->tally.executions;
    uint64_t wanted = 1 + executions / (recorder->seat->deaths + 1) / BROODS_A_LIFE;
    arena_reset(&brood->arena);
    brood->count = brood->next = 0;
    brood->breeder->bred = executions; // which outlasts this process
    for (uint32_t i = 0; i < wanted && i < BROOD_LIMIT; i++)
        breed(brood, &brood->lines[i], max_size);
    recorder_take_edges(recorder, &brood->arena, brood->coverage); // what the last input left
    for (Chick *chick = brood->chicks; chick < brood->chicks + brood->count; chick++) {
        harness_translate(brood->harness, &brood->arena, &chick->trial, false);
        chick->edges = recorder_take_edges(recorder, &brood->arena, brood->coverage);
    }
    recorder_enter(recorder, PHASE_ENGINE);
}

Bytes brood_next(Brood *brood, size_t max_size) {
    if (brood_is_spent(brood))
        hatch(brood, max_size);
    return brood_is_spent(brood) ? (Bytes){0} : brood->chicks[brood->next].trial.input;
}

Execution brood_run(Brood *brood) {
    Chick *chick = &brood->chicks[brood->next++];
    for (uint32_t i = 0; i < chick->edges.count; i++)
        brood->coverage->edges[chick->edges.items[i]] = 1;
    Execution execution = harness_judge(brood->harness, &chick->trial, brood->coverage, SHOW_NEWS);
    uint64_t steps = execution.effort / STEP_EFFORT;
    chick->line->steps_left -= steps < chick->line->steps_left ? steps : chick->line->steps_left;
    // The offspring of a module that fails would mostly fail in the same way.
    if (execution.fit) {
        hold(&chick->line->held, chick->trial.input);
        chick->line->is_mutant = true;
        chick->line->from_fault = false;
    }
    return execution;
}
