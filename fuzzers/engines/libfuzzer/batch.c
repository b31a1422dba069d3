#include "fuzzers/engines/libfuzzer/batch.h"

enum {
    LINE_STEPS = 5,      // as many mutations as libFuzzer stacks
    STEP_EFFORT = 2000,  // a line pays a step for this much of the oracle's effort, so that dear ones get no more time
    BATCHES_A_LIFE = 8,  // a death loses the batch in hand, so batches are small where deaths are frequent
    ATTEMPTS = 8,        // at a mutant of each line
    OFFERED_DONORS = 50, // percent of mutations
};

static void hold(Held *held, Bytes bytes) {
    arena_reset(&held->arena);
    held->bytes = (Bytes){arena_copy(&held->arena, bytes.data, bytes.size), bytes.size};
}

void batch_offer(Batch *batch, Bytes parent) {
    hold(&batch->parents[batch->offered++ % BATCH_LIMIT], parent);
}

static Bytes any_parent(Batch *batch) {
    return batch->parents[random_below(&batch->random, batch->offered < BATCH_LIMIT ? batch->offered : BATCH_LIMIT)]
        .bytes;
}

static void start_line(Batch *batch, Line *line) {
    Parent seed = rare_seeds_pick(&batch->harness->recorder.shared->rare_seeds, &batch->arena, &batch->random);
    line->is_trusted = seed.is_trusted;
    line->fails = seed.fails;
    line->steps_left = LINE_STEPS;
    if (seed.module.size) {
        hold(&line->held, seed.module);
        return;
    }
    if (batch->offered - batch->taken > BATCH_LIMIT)
        batch->taken = batch->offered - BATCH_LIMIT;
    hold(&line->held,
         batch->taken < batch->offered ? batch->parents[batch->taken++ % BATCH_LIMIT].bytes : any_parent(batch));
}

// False if none was made, or the steering skipped it.
static bool add_mutant(Batch *batch, Line *line, size_t max_size) {
    if (!line->steps_left)
        start_line(batch, line);
    line->steps_left--;
    Bytes parent = line->held.bytes;
    Bytes donor = random_percent(&batch->random, OFFERED_DONORS) ? any_parent(batch) : (Bytes){0};
    recorder_begin(&batch->harness->recorder, PHASE_MUTATOR, parent.data, parent.size);
    Bytes mutant = mutator_mutate(batch->mutator, (Parent){parent, line->fails, line->is_trusted}, donor, 1, max_size,
                                  random_next(&batch->random));
    if (!mutant.size)
        return false;
    const Origin *origin = batch->mutator->origin;
    Trial trial = {{arena_copy(&batch->arena, mutant.data, mutant.size), mutant.size},
                   arena_copy(&batch->arena, origin, origin_size(origin))};
    batch->mutants[batch->count++] = (Mutant){trial, line};
    return true;
}

static void fill(Batch *batch, size_t max_size) {
    const Recorder *recorder = &batch->harness->recorder;
    uint64_t executions = recorder->worker->tally.executions;
    uint64_t wanted = 1 + executions / (recorder->worker->deaths + 1) / BATCHES_A_LIFE;
    arena_reset(&batch->arena);
    batch->count = batch->next = 0;
    batch->mutator->made = executions; // which outlasts this process
    for (uint32_t i = 0; i < wanted && i < BATCH_LIMIT; i++)
        for (uint32_t attempt = 0; attempt < ATTEMPTS && !add_mutant(batch, &batch->lines[i], max_size);)
            attempt++;
    recorder_take_edges(recorder, &batch->arena, batch->coverage); // any that belong to no input
    for (Mutant *mutant = batch->mutants; mutant < batch->mutants + batch->count; mutant++) {
        harness_translate(batch->harness, &batch->arena, &mutant->trial);
        mutant->edges = recorder_take_edges(recorder, &batch->arena, batch->coverage);
    }
    recorder_enter(recorder, PHASE_ENGINE);
}

static bool judge(Batch *batch, Mutant *mutant) {
    for (uint32_t i = 0; i < mutant->edges.count; i++)
        batch->coverage->edges[mutant->edges.items[i]] = 1;
    Execution execution = harness_judge(batch->harness, &mutant->trial, batch->coverage, SHOW_NEWS);
    uint64_t steps = execution.effort / STEP_EFFORT;
    mutant->line->steps_left -= steps < mutant->line->steps_left ? steps : mutant->line->steps_left;
    // The mutants of a module that fails would mostly fail in the same way.
    if (execution.fit) {
        hold(&mutant->line->held, mutant->trial.input);
        mutant->line->is_trusted = true;
        mutant->line->fails = false;
    }
    return execution.is_new;
}

Bytes batch_run(Batch *batch, size_t max_size) {
    if (batch->next == batch->count)
        fill(batch, max_size);
    while (batch->next < batch->count) {
        Mutant *mutant = &batch->mutants[batch->next++];
        if (judge(batch, mutant))
            return mutant->trial.input;
    }
    return (Bytes){0};
}
