// The driver: which passes run, in what order, and on how many sites at once.
//
// A candidate meets the cheapest check first: it must lower the measure, be new, pass the validator, bring no new
// hazard, and only then pass the test. The validator comes before the test because translators hang or die on invalid
// modules, and that costs far more than validation.
#include "reduce/reduce.h"

#include "reduce/hazards.h"
#include "reduce/measure.h"
#include "reduce/passes.h"
#include "reduce/variants.h"
#include "spirv/tools.h"

#include <xxhash.h>

typedef enum {
    SINGLY,  // its sites get in each other's way
    HALVING, // all sites at once, then halves, quarters and so on
} Grain;

typedef struct {
    Pass *pass;
    Grain grain;
    uint32_t arguments; // it runs with each from 0 up to this; with 0 alone if this is 0
} Step;

// Large cuts, which repeat until none applies before any of the next kind is tried.
static const Step coarse_steps[] = {
    {pass_remove_debug, HALVING},   {pass_remove_entry_points, SINGLY}, {pass_remove_unused, HALVING},
    {pass_remove_effects, HALVING}, {pass_skip_loops, HALVING},         {pass_fold_branches, HALVING, 2},
    {pass_run_loops_once, HALVING}, {pass_merge_blocks, HALVING},       {pass_forward_stores, HALVING},
    {pass_remove_values, HALVING},  {pass_inline_calls, SINGLY},        {pass_remove_options, HALVING},
    {pass_remove_members, HALVING},
};

static const Step fine_steps[] = {
    {pass_forward_operands, HALVING, 3},
    {pass_remove_values, SINGLY, FILL_EDGE + 1},
    {pass_remove_effects, SINGLY, FILL_ONE + 1},
    {pass_return_early, SINGLY},
    {pass_skip_arms, SINGLY},
    {pass_bypass_blocks, SINGLY},
    {pass_remove_parameters, HALVING},
    {pass_remove_results, SINGLY},
    {pass_join_chains, HALVING},
    {pass_unwrap_types, SINGLY},
    {pass_unwrap_members, SINGLY},
    {pass_trim_operands, HALVING},
    {pass_simplify_operands, SINGLY, FILL_ONE + 1},
    {pass_plain_scalars, SINGLY, 2},
    {pass_merge_declarations, SINGLY},
    {pass_reuse_values, SINGLY},
    {pass_reuse_operands, SINGLY},
    {pass_make_compute, SINGLY},
    {pass_plain_memory_model, SINGLY},
    {pass_remove_metadata, SINGLY},
    {pass_shrink_literals, SINGLY},
    {pass_shrink_constants, SINGLY},
    {pass_change_shapes, HALVING, 2 * (VARIANT_SHAPES - 1)},
    {pass_change_atomics, HALVING, 2 * (VARIANT_INTEGER_ATOMICS - 1)},
    {pass_move_to_buffers, SINGLY},
    {pass_shorten_names, SINGLY},
    {pass_change_spirv_version, SINGLY},
    {pass_lower_msl_version, SINGLY},
};

enum { REMEMBERED = 1 << 12 };

typedef struct {
    const ReduceTest *test;
    bool ordinary;
    bool keep_unused;    // as in Cut
    Arena kept, scratch; // the best module's, and the candidate's
    const SpirvModule *best;
    Measure measure;
    uint32_t hazards;
    bool standard; // the best module does without the scalar block layout, so every later one must
    uint32_t tests;
    uint64_t *rejected; // hashes of candidates; a newer one takes an older one's place
} Reducer;

static bool is_interrupted(const Reducer *reducer) {
    return reducer->test->interrupted && *reducer->test->interrupted;
}

static uint64_t hash_module(Arena *arena, const SpirvModule *module) {
    Words words = spirv_write(arena, module);
    words.items[3] = 0; // the id bound says nothing of the content
    return XXH3_64bits(words.items, words.count * sizeof *words.items);
}

// Makes a candidate in the scratch arena the best, if it passes every check.
static bool offer(Reducer *reducer, const SpirvModule *candidate, bool must_shrink) {
    Arena *arena = &reducer->scratch;
    Measure measure = measure_module(arena, candidate);
    if (is_interrupted(reducer) || (must_shrink && !measure_is_less(&measure, &reducer->measure, reducer->ordinary)))
        return false;
    uint64_t hash = hash_module(arena, candidate), *memory = &reducer->rejected[hash % REMEMBERED];
    if (*memory == hash || (!must_shrink && hash == hash_module(arena, reducer->best)))
        return false;
    *memory = hash;
    if (reducer->standard ? !spirv_has_standard_layout(candidate) : !spirv_validate(candidate, NULL))
        return false;
    uint32_t hazards = hazards_find(arena, candidate);
    if (hazards & ~reducer->hazards)
        return false;
    reducer->tests++;
    if (!reducer->test->interesting(candidate, reducer->test->context))
        return false;
    arena_reset(&reducer->kept);
    reducer->best = spirv_clone(&reducer->kept, candidate);
    reducer->measure = measure;
    reducer->hazards = hazards;
    reducer->standard = reducer->standard || spirv_has_standard_layout(candidate);
    if (reducer->test->progress)
        reducer->test->progress(reducer->best, reducer->tests, reducer->test->context);
    return true;
}

static Cut run_pass(Arena *arena, const SpirvModule *module, Pass *pass, uint32_t argument, uint32_t first,
                    uint32_t end) {
    Cut cut = cut_start(arena, module);
    cut.argument = argument;
    cut.first = first;
    cut.end = end;
    pass(&cut);
    return cut;
}

static Cut cut_best(Reducer *reducer, Pass *pass, uint32_t argument, uint32_t first, uint32_t end) {
    arena_reset(&reducer->scratch);
    return run_pass(&reducer->scratch, reducer->best, pass, argument, first, end);
}

// Sites are taken from the last, so that uses go before what they use.
static bool run_step(Reducer *reducer, const Step *step, uint32_t argument) {
    bool progress = false;
    uint32_t sites = cut_best(reducer, step->pass, argument, 0, 0).sites;
    for (uint32_t chunk = step->grain == HALVING ? sites : 1; sites && !is_interrupted(reducer);) {
        for (uint32_t end = sites; end && !is_interrupted(reducer);) {
            uint32_t first = end > chunk ? end - chunk : 0;
            Cut cut = cut_best(reducer, step->pass, argument, first, end);
            cut.keep_unused = reducer->keep_unused;
            if (cut_finish(&cut) && offer(reducer, cut.module, true)) {
                progress = true;
                sites = cut_best(reducer, step->pass, argument, 0, 0).sites;
            }
            end = first < sites ? first : sites;
        }
        if (chunk == 1)
            break;
        chunk = ((chunk < sites ? chunk : sites) + 1) / 2;
    }
    return progress;
}

static bool run_steps(Reducer *reducer, const Step *steps, uint32_t count) {
    bool progress = false;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t argument = 0; argument == 0 || argument < steps[i].arguments; argument++)
            progress |= run_step(reducer, &steps[i], argument);
    return progress;
}

// For faults that need something to be computed or declared, and nothing to be done with it.
static bool run_steps_keeping_values(Reducer *reducer) {
    reducer->keep_unused = true;
    bool progress = run_steps(reducer, coarse_steps, COUNT_OF(coarse_steps));
    reducer->keep_unused = false;
    return progress;
}

// Workgroup memory takes fewer declarations than a buffer. It comes last, because it hides what the module does.
static bool run_last_step(Reducer *reducer) {
    return !reducer->ordinary && !reducer->test->keeps_buffers &&
           run_step(reducer, &(Step){pass_move_to_workgroup, SINGLY}, 0);
}

// Even these are tested: a fault may hang on an order, a binding or an id.
static void make_canonical(Reducer *reducer) {
    static const struct {
        Pass *pass;
        uint32_t first, end;
    } steps[] = {{pass_order_declarations, 0, 1},
                 {pass_number_bindings, 0, 2},
                 {pass_number_bindings, 0, 1},
                 {pass_number_bindings, 1, 2}};
    for (uint32_t i = 0; i < COUNT_OF(steps); i++) {
        Cut cut = cut_best(reducer, steps[i].pass, 0, steps[i].first, steps[i].end);
        if (cut_finish(&cut))
            offer(reducer, cut.module, false);
    }
    SpirvModule *renumbered = spirv_clone(&reducer->scratch, reducer->best);
    reduce_number_ids(renumbered);
    renumbered->generator = 0;
    offer(reducer, renumbered, false);
}

static SpirvModule *reduce(Arena *arena, const SpirvModule *module, const ReduceTest *test, bool ordinary) {
    Arena memory = {0};
    Reducer reducer = {test, ordinary, .best = module, .rejected = arena_array(&memory, uint64_t, REMEMBERED)};
    reducer.measure = measure_module(&reducer.scratch, module);
    reducer.hazards = hazards_find(&reducer.scratch, module);
    reducer.standard = spirv_has_standard_layout(module);
    do {
        while (run_steps(&reducer, coarse_steps, COUNT_OF(coarse_steps)))
            continue;
    } while (run_steps(&reducer, fine_steps, COUNT_OF(fine_steps)) || run_steps_keeping_values(&reducer) ||
             run_last_step(&reducer));
    make_canonical(&reducer);
    SpirvModule *result = spirv_clone(arena, reducer.best);
    arena_free(&reducer.kept);
    arena_free(&reducer.scratch);
    arena_free(&memory);
    return result;
}

SpirvModule *reduce_module(Arena *arena, const SpirvModule *module, const ReduceTest *test) {
    return reduce(arena, module, test, false);
}

SpirvModule *reduce_generalise(Arena *arena, const SpirvModule *module, const ReduceTest *test) {
    return reduce(arena, module, test, true);
}

bool reduce_is_options(const SpirvInstruction *instruction) {
    return instruction->opcode == SpvOpSourceExtension &&
           !strncmp(spirv_string(instruction, 0), "mslfuzz:", strlen("mslfuzz:"));
}

uint32_t reduce_size(const SpirvModule *module) {
    uint32_t size = 0;
    for (uint32_t position = 0; position < module->instructions.count; position++)
        size += !reduce_is_options(module->instructions.items[position]);
    return size;
}

SpirvModule *reduce_to_entry_point(Arena *arena, const SpirvModule *module, const SpirvInstruction *entry) {
    uint32_t earlier = 0;
    for (uint32_t position = 0; module->instructions.items[position] != entry; position++)
        earlier += module->instructions.items[position]->opcode == SpvOpEntryPoint;
    Cut before = run_pass(arena, module, pass_remove_entry_points, 0, 0, earlier);
    cut_finish(&before);
    Cut after = run_pass(arena, before.module, pass_remove_entry_points, 0, 1, UINT32_MAX);
    cut_finish(&after);
    return after.module;
}

SpirvModule *reduce_without_atomics(Arena *arena, const SpirvModule *module, uint32_t first, uint32_t end) {
    Cut cut = run_pass(arena, module, pass_remove_atomics, 0, first, end);
    return cut.sites > first && cut_finish(&cut) ? cut.module : NULL;
}
