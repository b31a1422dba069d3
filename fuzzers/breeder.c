// Between an engine's byte strings and the typed mutator. The mutator takes only valid modules, so each corpus entry is
// validated once, before its first use; that also keeps a rare invalid mutant from having offspring.
#include "fuzzers/breeder.h"

#include "fuzzers/board.h"
#include "spirv/tools.h"

enum { CROSSOVER_PERCENT = 15, FEWEST_GENERATED = 40, MOST_GENERATED = 160 };

// While the corpus is young a generated module is far likelier to be new than a mutant, so their share starts high.
static uint32_t generate_percent(uint64_t bred) {
    enum { LASTING = 12, EARLY = 60, HALVED_AFTER = 3000 };
    return LASTING + EARLY * HALVED_AFTER / (HALVED_AFTER + bred);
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

static SpirvModule *read_valid(Breeder *breeder, Bytes input) {
    SpirvModule *module = input.size ? spirv_read(&breeder->arena, input.data, input.size, NULL) : NULL;
    if (!module)
        return NULL;
    uint64_t hash = board_hash(input.data, input.size);
    if (hash == breeder->latest || hash == breeder->parent)
        return module;
    _Atomic uint64_t *entry = find_validated(breeder->validated, hash);
    if (*entry == hash)
        return module;
    if (!spirv_validate(module, NULL) || !spirv_entry_point(module, NULL, NULL))
        return NULL;
    *entry = hash;
    return module;
}

void breeder_trust(Breeder *breeder, Bytes mutant) {
    breeder->latest = board_hash(mutant.data, mutant.size);
}

static Bytes write_result(Breeder *breeder, const SpirvModule *module, size_t max_size) {
    Words words = spirv_write(&breeder->arena, module);
    Bytes result = {(const char *)words.items, words.count * sizeof *words.items};
    if (result.size > max_size)
        return (Bytes){0};
    breeder->latest = board_hash(result.data, result.size);
    return result;
}

Bytes breeder_breed(Breeder *breeder, Bytes parent, Bytes donor, uint32_t mutations, size_t max_size, uint64_t seed) {
    arena_reset(&breeder->arena);
    Random random = {seed};
    MutateSettings settings = {.max_words = max_size / sizeof(uint32_t), .fixed = breeder->fixed};
    SpirvModule *module =
        random_percent(&random, generate_percent(breeder->bred++)) ? NULL : read_valid(breeder, parent);
    breeder->generated = !module;
    if (!module) {
        uint32_t instructions = FEWEST_GENERATED + random_below(&random, MOST_GENERATED - FEWEST_GENERATED);
        module = mutate_generate(&breeder->arena, random_next(&random), instructions, &settings);
        return module ? write_result(breeder, module, max_size) : (Bytes){0};
    }
    breeder->parent = board_hash(parent.data, parent.size);
    for (uint32_t i = 0; i < mutations; i++) {
        const SpirvModule *other = random_percent(&random, CROSSOVER_PERCENT) ? read_valid(breeder, donor) : NULL;
        if (other ? !mutate_crossover(module, other, &random, &settings) : !mutate_module(module, &random, &settings))
            return (Bytes){0};
    }
    return write_result(breeder, module, max_size);
}

uint32_t breeder_trim_steps(Breeder *breeder, Bytes input) {
    arena_reset(&breeder->arena);
    const SpirvModule *module = read_valid(breeder, input);
    return module ? mutate_trim_steps(module) : 0;
}

Bytes breeder_trim(Breeder *breeder, Bytes input, uint32_t step) {
    arena_reset(&breeder->arena);
    SpirvModule *module = read_valid(breeder, input);
    return module && mutate_trim(module, step) ? write_result(breeder, module, input.size) : (Bytes){0};
}
