// What a worker writes in the shared state and in the campaign's folder.
#include "fuzzers/engines/recorder.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "spirv/tools.h"

#include <stdio.h>
#include <unistd.h>

enum {
    SAMPLE_PERIOD = 200, // executions for each that goes to the sample folder
    PATIENCE = 32,       // failing modules of familiar shapes, after which any will do
    DEATH_LESSONS = 3,   // the steering hears of a death this often, since it costs many executions
    OWN_DEATH_LIMIT = 64 // inputs kept by a worker
};

void recorder_enter(const Recorder *recorder, Phase phase) {
    atomic_store_explicit(&recorder->worker->phase, phase, memory_order_release);
    atomic_store_explicit(&recorder->worker->turn, recorder->worker->turn + 1, memory_order_release);
}

void recorder_begin(const Recorder *recorder, Phase phase, const void *data, size_t size) {
    WorkerState *worker = recorder->worker;
    worker->input_size = size <= INPUT_LIMIT ? size : 0;
    memcpy(worker->input, data, worker->input_size);
    recorder_enter(recorder, phase);
}

static bool store(const Recorder *recorder, const char *path, const void *data, size_t size) {
    Error error;
    bool stored = file_write(path, data, size, &error);
    if (!stored)
        shared_fail(recorder->shared, &error);
    return stored;
}

// False if the file was there already.
static bool store_input(const Recorder *recorder, Arena *arena, const char *folder, const char *part) {
    const WorkerState *worker = recorder->worker;
    const char *path = shared_path(arena, folder, part, shared_hash(worker->input, worker->input_size));
    return !file_exists(path) && store(recorder, path, worker->input, worker->input_size);
}

static void count_message(WorkerState *worker, Verdict verdict, const char *message) {
    size_t length = strcspn(message, "\n");
    uint64_t hash = shared_hash(message, length) + verdict;
    // The first entries take, for each verdict, the messages that find no room.
    WorkerMessage *entry = NULL;
    for (uint64_t i = 0; i < 16 && !entry; i++) {
        WorkerMessage *candidate =
            &worker->messages[VERDICT_COUNT + (hash + i) % (WORKER_MESSAGE_LIMIT - VERDICT_COUNT)];
        if (!candidate->count || candidate->hash == hash)
            entry = candidate;
    }
    if (!entry) {
        entry = &worker->messages[verdict];
        message = OTHER_MESSAGES;
        length = strlen(message);
    }
    if (!entry->count) {
        entry->hash = hash;
        entry->verdict = verdict;
        snprintf(entry->text, sizeof entry->text, "%.*s", (int)length, message);
        atomic_thread_fence(memory_order_release);
    }
    entry->count++;
}

void recorder_count(const Recorder *recorder, const SpirvModule *module, const Options *options,
                    const OracleResult *result) {
    Tally *tally = &recorder->worker->tally;
    if (module)
        grid_count(tally->grid, module, options_get(options, OPTION_VERSION), result);
    if (verdict_exit_status(result->verdict) > 1 && result->message)
        count_message(recorder->worker, result->verdict, result->message);
    tally->verdicts[result->verdict]++;
    tally->solver_runs += result->step == STEP_SOLVER;
    tally->executions++;
}

// Counters are many and most show nothing new, so they are compared a block at a time.
typedef uint64_t Lane __attribute__((vector_size(16), aligned(1), may_alias));
typedef Lane Block[4];

static bool shows_nothing_new(const uint8_t *seen, const uint8_t *counters) {
    const Lane *known = (const Lane *)seen, *lanes = (const Lane *)counters;
    Lane any = {0};
    for (size_t i = 0; i < sizeof(Block) / sizeof(Lane); i++)
        any |= lanes[i] & ~known[i];
    return !(any[0] | any[1]);
}

// Adds to `seen` what the counters show, and returns how many showed something new. With `sieve` the others are
// cleared.
static uint32_t merge(uint8_t *seen, uint8_t *counters, size_t count, bool sieve) {
    uint32_t added = 0;
    for (size_t base = 0; base < count; base += sizeof(Block)) {
        if (count - base >= sizeof(Block) && shows_nothing_new(seen + base, counters + base)) {
            if (sieve)
                memset(counters + base, 0, sizeof(Block));
            continue;
        }
        for (size_t i = base; i < base + sizeof(Block) && i < count; i++) {
            bool fresh = counters[i] && !__atomic_exchange_n(&seen[i], UINT8_MAX, __ATOMIC_RELAXED);
            added += fresh;
            counters[i] = sieve ? fresh : counters[i];
        }
    }
    return added;
}

// Likewise for the guiding features, whose counters it sets if they are new.
static uint32_t merge_features(uint8_t *seen, uint8_t *counters, const FeatureSet *features) {
    uint32_t added = 0;
    for (const uint32_t *it = features->items; it < features->items + features->count; it++)
        if (*it < FEATURE_COUNT && !seen[*it] && !__atomic_exchange_n(&seen[*it], UINT8_MAX, __ATOMIC_RELAXED))
            added += counters[*it] = 1;
    return added;
}

static size_t edges_followed(const Coverage *coverage) {
    return coverage->edge_count < EDGE_LIMIT ? coverage->edge_count : EDGE_LIMIT;
}

// The first edge from `start` on that has run and is not in `seen`, or the number of edges.
static size_t next_lacking(const uint8_t *seen, const Coverage *coverage, size_t start) {
    size_t count = edges_followed(coverage), i = start;
    while (i < count && !(coverage->edges[i] && !seen[i]))
        i += count - i >= sizeof(Block) && i % sizeof(Block) == 0 && shows_nothing_new(seen + i, coverage->edges + i)
                 ? sizeof(Block)
                 : 1;
    return i;
}

bool recorder_sees_new_edge(const Recorder *recorder, const Coverage *coverage) {
    return next_lacking(recorder->shared->edges_reached, coverage, 0) < edges_followed(coverage);
}

bool recorder_cover(const Recorder *recorder, Arena *arena, const Coverage *coverage, const FeatureSet *shown, bool fit,
                    bool sieve) {
    SharedState *shared = recorder->shared;
    const WorkerState *worker = recorder->worker;
    size_t edge_count = edges_followed(coverage);
    uint32_t edges = merge(shared->edges_reached, coverage->edges, edge_count, false);
    bool adds = fit && merge(shared->edges_kept, coverage->edges, edge_count, sieve);
    uint32_t features = fit ? merge_features(shared->features_kept, coverage->features, shown) : 0;
    if (edges)
        shared->edges += edges;
    if (features)
        shared->features += features;
    if (*shared->sample_folder && edges)
        store_input(recorder, arena, shared->sample_folder, SAMPLE_NEW_EDGES);
    if (*shared->sample_folder && worker->tally.executions % SAMPLE_PERIOD == 0)
        store_input(recorder, arena, shared->sample_folder, SAMPLE_PERIODIC);
    if (!fit)
        return false;
    adds |= features != 0;
    Inherited *inherited = shared_inherited(shared, shared_hash(worker->input, worker->input_size), false);
    if (inherited)
        *(adds ? &inherited->useful : &inherited->redundant) = true;
    else if (adds && store_input(recorder, arena, shared->folder, CORPUS_FOLDER))
        shared->corpus++;
    return adds;
}

Words recorder_take_edges(const Recorder *recorder, Arena *arena, const Coverage *coverage) {
    const uint8_t *kept = recorder->shared->edges_kept;
    size_t count = edges_followed(coverage);
    Words lacking = {0};
    for (size_t i = 0; (i = next_lacking(kept, coverage, i)) < count; i++)
        vector_push(arena, &lacking, (uint32_t)i);
    if (count)
        memset(coverage->edges, 0, coverage->edge_count);
    return lacking;
}

bool recorder_is_repeat(const Recorder *recorder, uint64_t key) {
    Fault *fault = shared_fault(recorder->shared, key);
    return fault && (fault->met >= FRESH_MODULES || ++fault->met > FRESH_MODULES);
}

// Different faults can share a key, so the modules offered for it should differ: in where their atomics are, or with
// none, in their stage and capabilities.
static uint64_t variant_bit(const SpirvModule *module, const Options *options) {
    uint64_t shape = options_get(options, OPTION_VERSION) >= 30100, declared = 0;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        if (spirv_is_atomic(instruction->opcode))
            shape |= 2ULL << grid_place(module, OPERAND(instruction, pointer));
        else if (instruction->opcode == SpvOpCapability || instruction->opcode == SpvOpEntryPoint)
            declared += random_mix(instruction->opcode << 16 ^ instruction->operands[0]);
    }
    return 1ULL << random_mix(shape > 1 ? shape : declared) % 64;
}

Fault *recorder_claim(const Recorder *recorder, uint64_t key, const SpirvModule *module, const Options *options) {
    Fault *fault = shared_fault(recorder->shared, key);
    if (!fault || fault->state != FAULT_VACANT)
        return NULL;
    uint64_t bit = variant_bit(module, options);
    if ((atomic_fetch_or(&fault->variants, bit) & bit) && fault->filed && ++fault->passed < PATIENCE)
        return NULL;
    FaultState vacant = FAULT_VACANT;
    if (!atomic_compare_exchange_strong(&fault->state, &vacant, FAULT_WRITING))
        return NULL;
    recorder->worker->claim = key;
    return fault;
}

void recorder_offer(const Recorder *recorder, Fault *fault, SpirvModule *module, const Options *options) {
    options_to_module(module, options);
    Words words = spirv_write(module->arena, module);
    const char *path;
    uint64_t file = fault->hash;
    while (file_exists(path = shared_path(module->arena, recorder->shared->folder, PENDING_FOLDER, file)))
        file++;
    fault->file = file;
    fault->is_inherited = false;
    fault->passed = 0;
    fault->offered = clock_seconds();
    bool stored = store(recorder, path, words.items, words.count * sizeof *words.items);
    recorder->worker->claim = 0;
    fault->state = stored ? FAULT_WAITING : FAULT_VACANT;
}

void recorder_withdraw(const Recorder *recorder) {
    uint64_t claim = recorder->worker->claim;
    recorder->worker->claim = 0;
    if (claim)
        shared_fault(recorder->shared, claim)->state = FAULT_VACANT;
}

static void record_own_death(const Recorder *recorder, Arena *arena, Phase phase, uint64_t death) {
    static const char *const names[] = {
        [PHASE_MUTATOR] = "mutator", [PHASE_VALIDATOR] = "validator", [PHASE_ORACLE] = "oracle"};
    WorkerState *worker = recorder->worker;
    const char *message = arena_format(arena, "mslfuzz crashed or hung in its %s", names[phase]);
    recorder_count(recorder, NULL, NULL, &(OracleResult){VERDICT_UNKNOWN, .message = message});
    const char *folder = arena_format(arena, "%s/" OWN_DEATHS_FOLDER "/%s", recorder->shared->folder, names[phase]);
    worker->tally.own_deaths++;
    Strings kept = {0};
    if (file_make_folder(folder, NULL) && file_list(arena, folder, false, &kept, NULL) && kept.count < OWN_DEATH_LIMIT)
        store(recorder, shared_path(arena, folder, ".", death), worker->input, worker->input_size);
}

static void record_death(const Recorder *recorder, Arena *arena, Phase phase, uint64_t death) {
    WorkerState *worker = recorder->worker;
    if (phase == PHASE_MUTATOR || phase == PHASE_VALIDATOR) {
        record_own_death(recorder, arena, phase, death);
        return;
    }
    // Neither the translator nor the oracle has to survive an invalid module.
    recorder_enter(recorder, PHASE_VALIDATOR);
    Error error;
    Options options = {0};
    SpirvModule *module = spirv_read(arena, worker->input, worker->input_size, &error);
    worker->tally.validated++;
    if (!module || !spirv_validate(module, &error) || !options_from_module(module, &options, &error)) {
        recorder_count(recorder, NULL, NULL, &(OracleResult){VERDICT_INVALID, .message = error.message});
    } else if (phase == PHASE_ORACLE) {
        record_own_death(recorder, arena, phase, death);
    } else {
        options_merge(&options, &recorder->fixed);
        recorder_count(recorder, module, &options, &(OracleResult){VERDICT_CRASH});
        bool is_mutant = worker->origin.input == shared_hash(worker->input, worker->input_size);
        for (uint32_t left = recorder_is_repeat(recorder, death) && is_mutant ? DEATH_LESSONS : 0; left; left--)
            steering_learn(&recorder->shared->steering, &worker->origin, true);
        Fault *fault = recorder_claim(recorder, death, module, &options);
        if (fault)
            recorder_offer(recorder, fault, module, &options);
    }
}

void recorder_take_over(const Recorder *recorder, Arena *arena) {
    WorkerState *worker = recorder->worker;
    Phase phase = worker->phase;
    uint64_t death = atomic_exchange(&worker->death, 0);
    recorder_enter(recorder, PHASE_ENGINE);
    worker->process = getpid();
    recorder_withdraw(recorder);
    if (phase == PHASE_ENGINE)
        return;
    worker->deaths++;
    record_death(recorder, arena, phase, death ? death : 1);
    recorder_enter(recorder, PHASE_ENGINE);
}
