// The typed mutator. Given a module that is valid for Vulkan, every call leaves one that is valid too, without asking
// the validator, and adds no undefined behaviour of its own. Results depend only on the arguments.
#pragma once

#include "fuzzers/mutate/areas.h"
#include "translator/options.h"

// Zeroed, it holds the defaults.
typedef struct {
    // The size of the binary, in words, that no result exceeds; 0 for no limit.
    uint32_t max_words;
    // Above this many instructions a module mostly shrinks, and at half as many again it stops growing; 0 for the
    // default. A larger input is still mutated.
    uint32_t target_instructions;
    // What the user fixed. These are stored in every result; the other options are varied and stored with them.
    Options fixed;
    Dialect dialect; // whose options are varied
    MutateScope scope;
} MutateSettings;

// Applies one mutation in place, allocating in the module's arena. False if none was found that fits the size limit:
// the module must then be thrown away.
bool mutate_module(SpirvModule *module, Random *random, const MutateSettings *settings);

// Copies a piece of `donor`'s code, with what it needs, into `module`. False as for mutate_module().
bool mutate_crossover(SpirvModule *module, const SpirvModule *donor, Random *random, const MutateSettings *settings);

// A module of about `instructions` instructions, from one area of the scope, with its options stored in it. One with no
// atomics is half as large again, since its types take more declaring.
SpirvModule *mutate_generate(Arena *arena, uint64_t seed, uint32_t instructions, const MutateSettings *settings);

// Whether the module belongs to the scope, so that its mutants are of interest.
bool mutate_suits(const SpirvModule *module, const MutateScope *scope);

// Trimming, as AFL++ does it: steps are numbered from 0, and each removes one statement with what only it needed.
// After a step that is kept, the same number names the next statement; after one that is not, go on to the next number.
uint32_t mutate_trim_steps(const SpirvModule *module);
// Applies one step in place. False if there is no such step.
bool mutate_trim(SpirvModule *module, uint32_t step);
