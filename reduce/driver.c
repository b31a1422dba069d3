// A candidate meets the cheapest check first: it must lower the measure, be new, pass the validator, bring no new
// hazard, and only then pass the test. The validator comes before the test because translators hang or die on invalid
// modules, and that costs far more than validation.
#include "reduce/driver.h"

#include "reduce/hazards.h"
#include "reduce/passes.h"
#include "reduce/variants.h"
#include "spirv/tools.h"

#include <xxhash.h>

// Large cuts, which repeat until none applies before any of the next kind is tried.
static const Step coarse_steps[] = {
    {pass_remove_debug, HALVING, CHANGE_CUT},      {pass_remove_entry_points, SINGLY, CHANGE_CUT},
    {pass_remove_unused, HALVING, CHANGE_CUT},     {pass_remove_effects, HALVING, CHANGE_CUT},
    {pass_skip_loops, HALVING, CHANGE_CUT},        {pass_fold_branches, HALVING, CHANGE_CUT, 2},
    {pass_run_loops_once, HALVING, CHANGE_CUT},    {pass_merge_blocks, HALVING, CHANGE_CUT},
    {pass_forward_stores, HALVING, CHANGE_CUT},    {pass_remove_values, HALVING, CHANGE_CUT},
    {pass_inline_calls, SINGLY, CHANGE_CUT},       {pass_remove_options, HALVING, CHANGE_CUT},
    {pass_lower_msl_version, SINGLY, CHANGE_FORM}, {pass_remove_members, HALVING, CHANGE_CUT},
};

static const Step fine_steps[] = {
    {pass_forward_operands, HALVING, CHANGE_CUT, 3},
    {pass_remove_values, SINGLY, CHANGE_CUT, FILL_EDGE + 1},
    {pass_remove_effects, SINGLY, CHANGE_CUT, FILL_ONE + 1},
    {pass_return_early, SINGLY, CHANGE_CUT},
    {pass_skip_arms, SINGLY, CHANGE_CUT},
    {pass_bypass_blocks, SINGLY, CHANGE_CUT},
    {pass_remove_parameters, HALVING, CHANGE_CUT},
    {pass_remove_results, SINGLY, CHANGE_CUT},
    {pass_join_chains, HALVING, CHANGE_CUT},
    {pass_unwrap_types, SINGLY, CHANGE_CUT},
    {pass_unwrap_members, SINGLY, CHANGE_CUT},
    {pass_trim_operands, HALVING, CHANGE_CUT},
    {pass_simplify_operands, SINGLY, CHANGE_CUT, FILL_ONE + 1},
    {pass_plain_scalars, SINGLY, CHANGE_CUT},
    {pass_plain_scalars, SINGLY, CHANGE_FORM, 2},
    {pass_merge_declarations, SINGLY, CHANGE_ROUTE},
    {pass_reuse_values, SINGLY, CHANGE_ROUTE},
    {pass_reuse_operands, SINGLY, CHANGE_ROUTE},
    {pass_make_compute, SINGLY, CHANGE_CUT},
    {pass_make_vertex, SINGLY, CHANGE_FORM},
    {pass_simplify_sampled, SINGLY, CHANGE_FORM, 2},
    {pass_plain_memory_model, SINGLY, CHANGE_FORM},
    {pass_remove_metadata, SINGLY, CHANGE_ROUTE},
    {pass_shrink_literals, SINGLY, CHANGE_FORM},
    {pass_shrink_constants, SINGLY, CHANGE_CUT},
    {pass_change_shapes, HALVING, CHANGE_CUT, 2},
    {pass_change_shapes, HALVING, CHANGE_FORM, 2 * (VARIANT_SHAPES - 1)},
    {pass_change_atomics, HALVING, CHANGE_CUT, 2},
    {pass_change_atomics, HALVING, CHANGE_FORM, 2 * (VARIANT_INTEGER_ATOMICS - 1)},
    {pass_move_to_buffers, SINGLY, CHANGE_ROUTE, 2},
    {pass_shorten_names, SINGLY, CHANGE_FORM},
    {pass_change_spirv_version, SINGLY, CHANGE_FORM},
};

enum { REMEMBERED = 1 << 12 };

static bool driver_is_interrupted(const Driver *driver) {
    return driver->test->interrupted && *driver->test->interrupted;
}

static uint64_t hash_module(Arena *arena, const SpirvModule *module) {
    Words words = spirv_write(arena, module);
    words.items[3] = 0; // the id bound says nothing of the content
    return XXH3_64bits(words.items, words.count * sizeof *words.items);
}

static FaultKey latest_key(Driver *driver) {
    const ReduceTest *test = driver->test;
    return test->key ? fault_key_copy(&driver->lasting, test->key(test->context)) : (FaultKey){0};
}

static bool is_fit_and_fails(Driver *driver, const SpirvModule *candidate) {
    const ReduceTest *test = driver->test;
    if (driver->best.standard ? !spirv_has_standard_layout(candidate) : !spirv_validate(candidate, NULL))
        return false;
    if (hazards_find(&driver->scratch, candidate) & ~driver->best.hazards)
        return false;
    driver->tests++;
    return test->interesting(candidate, test->context);
}

static bool offer(Driver *driver, const SpirvModule *candidate, Change change, bool must_shrink) {
    Arena *arena = &driver->scratch;
    Best *best = &driver->best;
    if (driver_is_interrupted(driver))
        return false;
    Measure measure = measure_module(candidate);
    if (must_shrink && !measure_is_less(&measure, &best->measure, driver->ordinary))
        return false;
    uint64_t hash = hash_module(arena, candidate);
    if (!must_shrink && hash == hash_module(arena, best->module))
        return false;
    Memo *memo = &driver->memos[hash % REMEMBERED];
    if (memo->hash != hash)
        *memo = is_fit_and_fails(driver, candidate) ? (Memo){hash, true, latest_key(driver)} : (Memo){hash};
    if (!memo->fails ||
        !key_change_allowed(best->key, memo->key, change < driver->latitude ? change : driver->latitude))
        return false;
    arena_reset(&driver->kept);
    *best = (Best){spirv_clone(&driver->kept, candidate), memo->key, measure, hazards_find(arena, candidate),
                   best->standard || spirv_has_standard_layout(candidate)};
    if (driver->test->progress)
        driver->test->progress(best->module, driver->tests, driver->test->context);
    return true;
}

bool driver_offer(Driver *driver, Cut *cut, Change change, bool must_shrink) {
    return cut_finish(cut) && offer(driver, cut->module, change, must_shrink);
}

Cut driver_run_pass(Arena *arena, const SpirvModule *module, Pass *pass, uint32_t argument, uint32_t first,
                    uint32_t end) {
    Cut cut = cut_start(arena, module);
    cut.argument = argument;
    cut.first = first;
    cut.end = end;
    pass(&cut);
    return cut;
}

Cut driver_cut(Driver *driver, Pass *pass, uint32_t argument, uint32_t first, uint32_t end) {
    arena_reset(&driver->scratch);
    return driver_run_pass(&driver->scratch, driver->best.module, pass, argument, first, end);
}

// Sites are taken from the last, so that uses go before what they use.
static bool run_step(Driver *driver, const Step *step, uint32_t argument) {
    bool progress = false;
    uint32_t sites = driver_cut(driver, step->pass, argument, 0, 0).sites;
    for (uint32_t chunk = step->grain == HALVING ? sites : 1; sites && !driver_is_interrupted(driver);) {
        for (uint32_t end = sites; end && !driver_is_interrupted(driver);) {
            uint32_t first = end > chunk ? end - chunk : 0;
            Cut cut = driver_cut(driver, step->pass, argument, first, end);
            cut.keep_unused = driver->keep_unused;
            if (driver_offer(driver, &cut, step->change, true)) {
                progress = true;
                sites = driver_cut(driver, step->pass, argument, 0, 0).sites;
            }
            end = first < sites ? first : sites;
        }
        if (chunk == 1)
            break;
        chunk = ((chunk < sites ? chunk : sites) + 1) / 2;
    }
    return progress;
}

static bool driver_run_steps(Driver *driver, const Step *steps, uint32_t count) {
    bool progress = false;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t argument = 0; argument == 0 || argument < steps[i].arguments; argument++)
            progress |= run_step(driver, &steps[i], argument);
    return progress;
}

// For faults that need something to be computed or declared, and nothing to be done with it.
static bool run_steps_keeping_values(Driver *driver) {
    driver->keep_unused = true;
    bool progress = driver_run_steps(driver, coarse_steps, COUNT_OF(coarse_steps));
    driver->keep_unused = false;
    return progress;
}

// Workgroup memory takes fewer declarations than a buffer. It comes last, because it hides what the module does.
static bool run_last_step(Driver *driver) {
    return !driver->ordinary && !driver->test->keeps_buffers &&
           run_step(driver, &(Step){pass_move_to_workgroup, SINGLY}, 0);
}

bool driver_descend(Driver *driver) {
    bool progress = false;
    while (driver_run_steps(driver, coarse_steps, COUNT_OF(coarse_steps)) ||
           driver_run_steps(driver, fine_steps, COUNT_OF(fine_steps)) || run_steps_keeping_values(driver) ||
           run_last_step(driver))
        progress = true;
    return progress;
}

void driver_start(Driver *driver, const SpirvModule *module, const ReduceTest *test, bool ordinary) {
    *driver = (Driver){test, ordinary};
    driver->memos = arena_array(&driver->lasting, Memo, REMEMBERED);
    driver->best = (Best){module, latest_key(driver), measure_module(module), hazards_find(&driver->scratch, module),
                          spirv_has_standard_layout(module)};
}

// Even these steps are tested: a fault may hang on an order, a binding or an id.
SpirvModule *driver_finish(Driver *driver, Arena *arena) {
    static const struct {
        Pass *pass;
        uint32_t first, end;
    } steps[] = {{pass_order_declarations, 0, 1},
                 {pass_number_bindings, 0, 2},
                 {pass_number_bindings, 0, 1},
                 {pass_number_bindings, 1, 2}};
    for (uint32_t i = 0; i < COUNT_OF(steps); i++) {
        Cut cut = driver_cut(driver, steps[i].pass, 0, steps[i].first, steps[i].end);
        driver_offer(driver, &cut, CHANGE_NONE, false);
    }
    SpirvModule *renumbered = spirv_clone(&driver->scratch, driver->best.module);
    spirv_number_by_mention(renumbered);
    renumbered->generator = 0;
    offer(driver, renumbered, CHANGE_NONE, false);
    SpirvModule *result = spirv_clone(arena, driver->best.module);
    arena_free(&driver->lasting);
    arena_free(&driver->kept);
    arena_free(&driver->scratch);
    return result;
}
