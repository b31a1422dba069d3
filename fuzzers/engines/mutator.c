// Between an engine's byte strings and the typed mutator. The mutator takes only valid modules, so each corpus entry is
// validated once, before its first use; that also keeps a rare invalid mutant from having mutants.
#include "fuzzers/engines/mutator.h"

#include "fuzzers/engines/shared_state.h"
#include "spirv/tools.h"

enum { CROSSOVER_PERCENT = 15, FEWEST_GENERATED = 40, MOST_GENERATED = 160 };

// While the corpus is young a generated module is far likelier to be new than a mutant, so their share starts high.
// In a wide scope it stays high, since a mutant makes the translator print little that its parent did not.
static uint32_t generate_percent(const MutateScope *scope, uint64_t made) {
    enum { LASTING = 12, LASTING_WIDE = 55, FIRST = 72, HALVED_AFTER = 3000 };
    uint32_t lasting = scope->is_wide ? LASTING_WIDE : LASTING;
    return lasting + (FIRST - lasting) * HALVED_AFTER / (HALVED_AFTER + made);
}

// The entry that holds the hash, or else the one to put it in.
static _Atomic uint64_t *find_validated(Validated *validated, uint64_t hash) {
    enum { PROBES = 8 };
    for (uint64_t i = 0; i < PROBES; i++) {
        _Atomic uint64_t *entry = &validated->hashes[(hash + i) % COUNT_OF(validated->hashes)];
        if (!*entry || *entry == hash)
            return entry;
    }
    return &validated->hashes[hash % COUNT_OF(validated->hashes)];
}

static SpirvModule *read_valid(Mutator *mutator, Bytes input, bool is_trusted) {
    SpirvModule *module = input.size ? spirv_read(&mutator->arena, input.data, input.size, NULL) : NULL;
    if (!module || is_trusted)
        return module;
    uint64_t hash = shared_hash(input.data, input.size);
    if (hash == mutator->latest || hash == mutator->parent)
        return module;
    _Atomic uint64_t *entry = find_validated(mutator->validated, hash);
    if (*entry == hash)
        return module;
    if (!spirv_validate(module, NULL) || !spirv_entry_point(module, NULL, NULL)) {
        if (mutator->rare_seeds)
            rare_seeds_forget(mutator->rare_seeds, input);
        return NULL;
    }
    *entry = hash;
    return module;
}

static Bytes write_result(Mutator *mutator, const SpirvModule *module, size_t max_size) {
    Words words = spirv_write(&mutator->arena, module);
    Bytes result = {(const char *)words.items, words.count * sizeof *words.items};
    if (result.size > max_size)
        return (Bytes){0};
    mutator->latest = shared_hash(result.data, result.size);
    return result;
}

// The mutant's bytes, unless the steering skips it.
static Bytes deliver(Mutator *mutator, const SpirvModule *module, size_t max_size, Random *random) {
    Origin *origin = mutator->origin;
    if (!origin)
        return write_result(mutator, module, max_size);
    features_clear(&mutator->after);
    features_of_module(&mutator->after, module);
    origin->input = 0;
    origin_describe(origin, &mutator->after, &mutator->before);
    if (mutator->steering && steering_skips(mutator->steering, origin, random)) {
        ++*mutator->skipped;
        return (Bytes){0};
    }
    Bytes result = write_result(mutator, module, max_size);
    origin->input = result.size ? mutator->latest : 0;
    return result;
}

static void note_parent(Mutator *mutator, const SpirvModule *parent, bool fails) {
    if (!mutator->origin)
        return;
    mutator->origin->from_fault = parent && fails;
    features_clear(&mutator->before);
    if (parent && mutator->steering)
        features_of_module(&mutator->before, parent);
}

Bytes mutator_mutate(Mutator *mutator, Parent parent, Bytes donor, uint32_t mutations, size_t max_size, uint64_t seed) {
    arena_reset(&mutator->arena);
    Random random = {seed};
    MutateSettings settings = {.max_words = max_size / sizeof(uint32_t),
                               .fixed = mutator->fixed,
                               .dialect = mutator->dialect,
                               .scope = mutator->scope};
    SpirvModule *module = random_percent(&random, generate_percent(&mutator->scope, mutator->made++))
                              ? NULL
                              : read_valid(mutator, parent.module, parent.is_trusted);
    if (module && !mutate_suits(module, &mutator->scope))
        module = NULL;
    note_parent(mutator, module, parent.fails);
    if (!module) {
        uint32_t instructions = FEWEST_GENERATED + random_below(&random, MOST_GENERATED - FEWEST_GENERATED);
        module = mutate_generate(&mutator->arena, random_next(&random), instructions, &settings);
        return module ? deliver(mutator, module, max_size, &random) : (Bytes){0};
    }
    mutator->parent = parent.is_trusted ? 0 : shared_hash(parent.module.data, parent.module.size);
    for (uint32_t i = 0; i < mutations; i++) {
        const SpirvModule *other =
            random_percent(&random, CROSSOVER_PERCENT) ? read_valid(mutator, donor, false) : NULL;
        if (other ? !mutate_crossover(module, other, &random, &settings) : !mutate_module(module, &random, &settings))
            return (Bytes){0};
    }
    return deliver(mutator, module, max_size, &random);
}

uint32_t mutator_trim_steps(Mutator *mutator, Bytes input) {
    arena_reset(&mutator->arena);
    const SpirvModule *module = read_valid(mutator, input, false);
    return module ? mutate_trim_steps(module) : 0;
}

Bytes mutator_trim(Mutator *mutator, Bytes input, uint32_t step) {
    arena_reset(&mutator->arena);
    SpirvModule *module = read_valid(mutator, input, false);
    return module && mutate_trim(module, step) ? write_result(mutator, module, input.size) : (Bytes){0};
}
