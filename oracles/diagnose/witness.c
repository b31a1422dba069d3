#include "oracles/diagnose/witness.h"

#include "oracles/diagnose/group.h"
#include "oracles/interpret/draw.h"
#include "oracles/interpret/sampling.h"
#include "target/interleaving.h"

enum { CLARIFYING_TRIALS = 40, POLISHING_TRIALS = 64, MOST_SHRINKING_RUNS = 2000, SAMPLE_TRIALS = 24 };
enum { SHRINKING_FUEL = 3000000 };
// What makes a fault harder to see for oneself.
enum { COST_UNSEEN = 1, COST_OTHERS = 2, COST_SPURIOUS = 2, COST_FAINT = 8 };

// The plainest counterexample so far is the search's.
typedef struct {
    Search *search;
    Inputs *inputs;
    Explanation explanation;
    uint32_t cost;
} Shrinker;

static bool shows_alone(Comparison *comparison) {
    Check check = comparison->violation.check;
    return check == CHECK_OUTPUTS || check == CHECK_DISCARD || comparison->msl.self.ending != ENDED_WELL ||
           checks_find_final_difference(comparison);
}

// Takes the counterexample if its cost is below the limit, and it shows the same fault or `any_fault` is set.
static bool adopt(Shrinker *shrinker, Comparison *comparison, uint32_t limit, bool any_fault) {
    if (!comparison)
        return false;
    Explanation explanation = explain_violation(comparison->spirv.self.arena, comparison);
    bool uses_others = comparison->msl.memory.uses_others || comparison->spirv.memory.uses_others;
    uint32_t cost = explanation.is_faint * COST_FAINT + uses_others * COST_OTHERS +
                    (comparison->msl.last_spurious != 0) * COST_SPURIOUS + !shows_alone(comparison) * COST_UNSEEN;
    if (cost >= limit || !(any_fault || fault_key_equal(explanation.key, shrinker->explanation.key)))
        return false;
    if (comparison != shrinker->search->found)
        search_keep(shrinker->search, comparison);
    *shrinker = (Shrinker){shrinker->search, comparison->spirv.self.inputs, explanation, cost};
    return true;
}

static bool has_too_many_levels(const Shrinker *shrinker, InputKey key) {
    const Invocation *spirv = &shrinker->search->found->spirv.self;
    Place image = {key.index, key.element};
    if (key.kind != INPUT_PROPERTY || key.detail > PROPERTY_LEVELS)
        return false;
    key.detail = PROPERTY_LEVELS;
    return inputs_find(shrinker->inputs, key) &&
           invocation_property(spirv, image, PROPERTY_LEVELS) > sampling_most_levels(spirv, image);
}

// Changes one input, and keeps the change if the same fault shows at least as plainly.
static bool try_input(Shrinker *shrinker, uint32_t position, uint64_t value, bool active) {
    Input *input = &shrinker->inputs->entries.items[position], old = *input;
    input->value = value & bits_mask(input->key.width);
    input->active = active;
    if ((input->value == old.value && active == old.active) ||
        (!has_too_many_levels(shrinker, old.key) &&
         adopt(shrinker, search_compare(shrinker->search, shrinker->inputs, false), shrinker->cost + 1, false)))
        return true;
    shrinker->inputs->entries.items[position] = old;
    return false;
}

static void shrink_input(Shrinker *shrinker, uint32_t position) {
    static const uint64_t numbers[] = {0, 1, 2, 3, UINT64_MAX, 4, 7, 8, 0x80000000};
    static const uint64_t sizes[] = {0, 1, 2, 3, 4, 7, 15, 63, 255, 1023, 4095, 65535};
    Input input = shrinker->inputs->entries.items[position];
    bool is_optional = input.key.kind == INPUT_CHANGE || input.key.kind == INPUT_INTERFERENCE;
    if (is_optional && try_input(shrinker, position, input.value, false))
        return;
    if (input.key.kind == INPUT_PLACEMENT) {
        if (!try_input(shrinker, position, draw_apart(input.key), false))
            try_input(shrinker, position, 0, false);
    } else if (input.use == USE_WIDE_HIGH) {
        if (!try_input(shrinker, position, ADDRESS_HIGH_WORD, input.active))
            try_input(shrinker, position, 0, input.active);
    } else if (input.key.kind == INPUT_PROPERTY) {
        bool bytes = input.key.detail == PROPERTY_BYTES;
        for (uint32_t i = 0; i < COUNT_OF(sizes); i++)
            if (try_input(shrinker, position, bytes && i ? (sizes[i - 1] + 1) * BUFFER_GRANULE : sizes[i], false))
                break;
    } else {
        for (uint32_t i = 0; i < COUNT_OF(numbers); i++) {
            bool is_real = input.use == USE_FLOAT;
            uint64_t value = is_real ? bits_from_float((double)(int64_t)numbers[i], input.key.width) : numbers[i];
            if (try_input(shrinker, position, value, input.active))
                break;
        }
    }
}

// Values first, since small indices allow small sizes; and levels before the sizes that allow them.
static uint32_t shrinking_pass(InputKey key) {
    return key.kind != INPUT_PROPERTY ? 0 : key.detail == PROPERTY_LEVELS ? 2 : 3;
}

static void shrink(Shrinker *shrinker) {
    Search *search = shrinker->search;
    uint32_t most_runs = search->fuel > 1 << 18 ? MOST_SHRINKING_RUNS / 16 : MOST_SHRINKING_RUNS, runs = 0;
    uint64_t limit = search->spent + SHRINKING_FUEL;
    for (uint32_t pass = 0; pass < 4; pass++) {
        if (pass == 2) { // sizes have their own share, since a device must be able to hold them
            runs = 0;
            limit = search->spent + SHRINKING_FUEL;
        }
        for (uint32_t i = 0; i < shrinker->inputs->entries.count && runs < most_runs && search->spent < limit; i++) {
            if (shrinking_pass(shrinker->inputs->entries.items[i].key) == (pass == 1 ? 0 : pass)) {
                shrink_input(shrinker, i);
                runs += 4;
            }
        }
    }
}

static void copy_input(void *context, Input *input, uint64_t current) {
    const Input *known = inputs_get(context, input->key, input->use, current);
    input->value = known->value;
    input->active = known->active;
}

static const char *keep(Diagnostics *diagnostics, const char *string) {
    return string ? arena_string(diagnostics->arena, string, strlen(string)) : NULL;
}

static const Witness *make_witness(Shrinker *shrinker, Arena *arena) {
    Search *search = shrinker->search;
    for (uint32_t trial = 0; trial < POLISHING_TRIALS && shrinker->cost && shrinker->cost < COST_FAINT; trial++)
        adopt(shrinker, search_next(search), shrinker->cost, false);
    shrink(shrinker);
    // One last run, from only the inputs that it asks for: those are the witness.
    Inputs *used = arena_new(search->arena, Inputs);
    *used = (Inputs){search->arena, copy_input, shrinker->inputs, shrinker->inputs->first_calm_step};
    adopt(shrinker, search_compare(search, used, false), UINT32_MAX, false);
    Witness *witness = describe_witness(arena, &search->found->spirv, &search->found->msl);
    witness->needs_others |= !shows_alone(search->found);
    return witness;
}

// Real execution cannot give one invocation what the others store, but it can run them all.
static void show_whole_workgroup(Shrinker *shrinker, Diagnostics *diagnostics) {
    enum { GROUP_TRIALS = 6, GROUP_FUEL = 1 << 20 };
    Search *search = shrinker->search;
    Comparison *found = group_search_next(search, GROUP_TRIALS, GROUP_FUEL);
    if (!found || !fault_key_equal(explain_group(found->spirv.self.arena, found).key, shrinker->explanation.key))
        return;
    search_keep(search, found);
    diagnostics->result->witness = describe_group(search, diagnostics->arena);
    shrinker->explanation = explain_group(search->found->spirv.self.arena, search->found);
}

void witness_report(Search *search, Diagnostics *diagnostics, bool quick) {
    Shrinker shrinker = {search};
    OracleResult *result = diagnostics->result;
    bool is_group = search->found->group;
    if (is_group) {
        result->witness = quick ? NULL : describe_group(search, diagnostics->arena);
        shrinker.explanation = explain_group(search->found->spirv.self.arena, search->found);
    } else {
        adopt(&shrinker, search->found, UINT32_MAX, true);
    }
    for (uint32_t trial = 0; trial < CLARIFYING_TRIALS && shrinker.cost >= COST_FAINT; trial++)
        adopt(&shrinker, search_next(search), shrinker.cost, true);
    if (!is_group)
        result->witness = quick ? NULL : make_witness(&shrinker, diagnostics->arena);
    // Among several invocations, a promoted access would count as the atomic that it is not.
    if (result->witness && result->witness->needs_workgroup && !search->spirv->world->promoted.count) {
        show_whole_workgroup(&shrinker, diagnostics);
        is_group = search->found->group;
    }
    const Explanation *explanation = &shrinker.explanation;
    result->kind = explanation->kind;
    result->key = fault_key_copy(diagnostics->arena, explanation->key);
    result->message = keep(diagnostics, explanation->message);
    result->why = keep(diagnostics, explanation->why);
    result->expected = keep(diagnostics, explanation->expected);
    result->actual = keep(diagnostics, explanation->actual);
    result->instruction = explanation->instruction;
    result->line = explanation->line;
    if (explanation->assumes)
        diagnostics_assume(diagnostics, explanation->assumes);
    result->interleaving = interleaving_copy(diagnostics->arena, &explanation->interleaving);
    if (!quick && !is_group && result->interleaving.caption) {
        const Witness *scheduled = describe_schedule(search, diagnostics->arena);
        result->witness = scheduled ? scheduled : result->witness;
    }
}

static bool has_plausible_addresses(const Memory *memory) {
    for (const Cell *cell = memory->cells.items; cell < vector_end(&memory->cells); cell++)
        if (cell->access.named.object == 0 && cell->access.named.offset >> 32 != ADDRESS_HIGH_WORD)
            return false;
    return true;
}

const Witness *witness_sample(Search *search, Arena *arena) {
    search->drawn = random_below(&search->random, 1000);
    for (uint32_t trial = 0; trial < SAMPLE_TRIALS; trial++) {
        const Trace *spirv = search_defined_run(search, false, true);
        if (!spirv || spirv->memory.uses_others || !has_plausible_addresses(&spirv->memory))
            continue;
        if (!search->msl)
            return describe_witness(arena, spirv, NULL);
        Trace msl = {{search->msl, spirv->self.arena, spirv->self.inputs, search->fuel * 4}};
        trace_run(&msl);
        if (msl.self.ending == ENDED_WELL && !msl.memory.uses_others)
            return describe_witness(arena, spirv, &msl);
    }
    return NULL;
}
