#include "oracles/refine/search.h"

#include "oracles/diagnose/describe.h"
#include "oracles/interpret/draw.h"

enum { MOST_MENDINGS = 12, MOST_NUMBERS = 64, POLISHING_TRIALS = 64, MOST_SHRINKING_RUNS = 2000, SAMPLE_TRIALS = 24 };

static void gather_numbers(Search *search, const IrProgram *program) {
    for (uint32_t i = 0, count = 0; i < program->instructions.count && count < MOST_NUMBERS; i++) {
        const IrInstruction *it = &program->instructions.items[i];
        if (it->kind == IR_CONSTANT && it->width == 32 && it->bits > 2) {
            vector_push(search->arena, &search->numbers, (uint32_t)it->bits);
            count++;
        }
    }
}

void search_begin(Search *search, Arena *arena, const IrProgram *spirv, const IrProgram *msl, uint64_t fuel,
                  uint64_t seed) {
    *search = (Search){arena, spirv, msl, fuel, {seed}};
    gather_numbers(search, spirv);
    if (msl)
        search->changes = arena_array(arena, uint8_t, msl->instructions.count);
}

void search_end(Search *search) {
    arena_free(&search->runs);
}

// The first draws are the plainest, so that a witness needs other invocations or a spurious failure only if it must.
static Inputs *next_inputs(Search *search, bool alone) {
    uint32_t round = search->drawn++;
    Draw *draw = arena_new(search->arena, Draw);
    *draw = (Draw){{random_next(&search->random)},
                   round % STYLE_COUNT,
                   &search->numbers,
                   .large = round % 5 == 4,
                   .others = !alone && round >= 6 && round % 3 == 1,
                   .spurious = !alone && round >= 6 && (round % 6 == 0 || round % 8 == 2),
                   .aliased = !alone && round >= 5 && round % 2 == 1,
                   .addresses = round % 7 != 3};
    if (search->is_wide) {
        Random *random = &search->random;
        draw->style = random_percent(random, 50) ? STYLE_WIDE : random_below(random, STYLE_COUNT);
        draw->others = !alone && random_percent(random, 50);
        draw->drawn = random_below(random, 31);
    }
    Inputs *inputs = arena_new(search->arena, Inputs);
    *inputs = (Inputs){search->arena, draw_input, draw, MOST_INTERFERED_STEPS};
    return inputs;
}

// Changes what the run blames for its ending; false if there is nothing left to try.
static bool mend(Inputs *inputs, const Machine *machine, uint32_t attempt) {
    Draw *draw = inputs->context;
    if (machine->culprit && (draw->large || attempt != MOST_MENDINGS / 2)) {
        draw_again(draw, &inputs->entries.items[machine->culprit - 1]);
        return true;
    }
    if (draw->large)
        return false;
    draw->large = true;
    for (uint32_t i = 0; i < inputs->entries.count; i++)
        if (inputs->entries.items[i].key.kind == INPUT_PROPERTY)
            draw_input(draw, &inputs->entries.items[i], 0);
    return true;
}

const Machine *search_defined_run(Search *search, bool lenient, bool alone) {
    Inputs *inputs = next_inputs(search, alone);
    for (uint32_t attempt = 0; attempt < MOST_MENDINGS; attempt++) {
        arena_reset(&search->runs);
        Machine *machine = arena_new(&search->runs, Machine);
        *machine = (Machine){search->spirv, &search->runs, inputs, search->fuel, .lenient = lenient};
        machine_run(machine);
        search->spent += machine->spent;
        if (machine->ending == ENDED_WELL)
            return machine;
        if (!mend(inputs, machine, attempt))
            break;
    }
    return NULL;
}

static bool compare(Search *search, Inputs *inputs, Comparison *comparison, Blame *blame) {
    arena_reset(&search->runs);
    follow_compare(&search->runs, search->spirv, search->msl, inputs, search->fuel, search->changes, comparison);
    bool is_blamed = blame_difference(&search->runs, comparison, &search->placings, blame);
    search->spent += comparison->spent;
    return is_blamed;
}

static bool shows_alone(const Comparison *comparison) {
    DifferenceKind kind = comparison->difference.kind;
    return kind >= DIFFERS_IN_OUTPUT || comparison->msl.ending != ENDED_WELL || follow_ends_differently(comparison);
}

// The fewer, the easier it is to see the fault for oneself.
static uint32_t flaws(const Comparison *comparison, const Blame *blame) {
    const Machine *msl = &comparison->msl;
    return blame->is_faint * 8U + (msl->memory.uses_others || comparison->spirv.memory.uses_others) * 2U +
           (msl->last_spurious != 0) * 2U + !shows_alone(comparison);
}

// Keeps the inputs if they are the first witness, or a plainer one of the same fault.
static void consider(Search *search, Inputs *inputs) {
    Comparison comparison;
    Blame blame;
    if (!compare(search, inputs, &comparison, &blame)) {
        // Interference that races with a plain access spoils an input; it may still tell without it.
        bool calmed = false;
        for (uint32_t i = 0; comparison.spirv.memory.racy && i < inputs->entries.count; i++) {
            Input *input = &inputs->entries.items[i];
            if (input->active && random_percent(&search->random, 60)) {
                input->active = false;
                calmed = true;
            }
        }
        if (calmed && comparison.difference.kind == DIFFERS_MAYBE)
            consider(search, inputs);
        return;
    }
    uint32_t count = flaws(&comparison, &blame);
    if (search->found && (count >= search->flaws || (search->flaws < 8 && !fault_key_equal(blame.key, search->key))))
        return;
    search->found = true;
    search->inputs = *inputs;
    search->key = fault_key_copy(search->arena, blame.key);
    search->flaws = count;
}

static void try_next(Search *search) {
    const Machine *machine = search_defined_run(search, false, false);
    if (machine)
        consider(search, machine->inputs);
}

bool search_trials(Search *search, uint32_t count) {
    for (; count && (!search->found || search->flaws >= 8); count--)
        try_next(search);
    return search->found;
}

bool search_widely(Search *search, uint64_t fuel) {
    enum { LEAST_TRIAL_FUEL = 1000 };
    gather_numbers(search, search->msl);
    search->is_wide = true;
    for (search->spent = 0; !search->found && search->spent < fuel; search->spent += LEAST_TRIAL_FUEL)
        try_next(search);
    return search->found;
}

static void plainest_input(void *context, Input *input, uint64_t current) {
    Draw draw = {.style = STYLE_TINY, .numbers = context, .addresses = true};
    draw_input(&draw, input, current);
}

bool search_replay(Search *search, InputChooser *choose, void *context) {
    // The first run teaches the MSL where memory may change, and each later one may get further.
    for (uint32_t run = 0; run < (search->spirv->synchronizes ? 3 : 1) && !search->found; run++) {
        Inputs inputs = {search->arena, choose, context};
        consider(search, &inputs);
    }
    search->inputs.choose = plainest_input; // the source may not last
    search->inputs.context = &search->numbers;
    return search->found;
}

// Changes one input, and keeps the change if the same fault shows at least as plainly.
static bool try_input(Search *search, uint32_t position, uint64_t value, bool active) {
    Input *input = &search->inputs.entries.items[position], old = *input;
    input->value = value & bits_mask(input->key.width);
    input->active = active;
    if (input->value == old.value && active == old.active)
        return true;
    Comparison comparison;
    Blame blame;
    if (compare(search, &search->inputs, &comparison, &blame) && fault_key_equal(blame.key, search->key) &&
        flaws(&comparison, &blame) <= search->flaws) {
        search->flaws = flaws(&comparison, &blame);
        return true;
    }
    search->inputs.entries.items[position] = old;
    return false;
}

static void shrink_input(Search *search, uint32_t position) {
    static const uint64_t numbers[] = {0, 1, 2, 3, UINT64_MAX, 4, 7, 8, 0x80000000};
    static const uint64_t sizes[] = {0, 1, 2, 3, 4, 7, 15, 63, 255, 1023, 4095, 65535};
    Input input = search->inputs.entries.items[position];
    bool is_optional = input.key.kind == INPUT_CHANGE || input.key.kind == INPUT_INTERFERENCE;
    if (is_optional && try_input(search, position, input.value, false))
        return;
    if (input.key.kind == INPUT_PLACEMENT) {
        if (!try_input(search, position, draw_apart(input.key), false))
            try_input(search, position, 0, false);
    } else if (input.use == USE_WIDE_HIGH) {
        if (!try_input(search, position, ADDRESS_HIGH_WORD, input.active))
            try_input(search, position, 0, input.active);
    } else if (input.key.kind == INPUT_PROPERTY) {
        bool bytes = input.key.detail == PROPERTY_BYTES;
        for (uint32_t i = 0; i < COUNT_OF(sizes); i++)
            if (try_input(search, position, bytes && i ? (sizes[i - 1] + 1) * BUFFER_GRANULE : sizes[i], false))
                break;
    } else {
        for (uint32_t i = 0; i < COUNT_OF(numbers); i++) {
            bool is_real = input.use == USE_FLOAT;
            uint64_t value = is_real ? bits_from_float((double)(int64_t)numbers[i], input.key.width) : numbers[i];
            if (try_input(search, position, value, input.active))
                break;
        }
    }
}

// Values first, since small indices allow small sizes.
static void shrink(Search *search) {
    uint32_t runs = 0, most_runs = search->fuel > 1 << 18 ? MOST_SHRINKING_RUNS / 16 : MOST_SHRINKING_RUNS;
    for (uint32_t pass = 0; pass < 3; pass++)
        for (uint32_t i = 0; i < search->inputs.entries.count && runs < most_runs; i++)
            if ((search->inputs.entries.items[i].key.kind == INPUT_PROPERTY) == (pass == 2)) {
                shrink_input(search, i);
                runs += 4;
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

void search_report(Search *search, Diagnostics *diagnostics, bool quick) {
    for (uint32_t trial = 0; !quick && trial < POLISHING_TRIALS && search->flaws && search->flaws < 8; trial++)
        try_next(search);
    if (!quick)
        shrink(search);
    // One last run, from only the inputs that it asks for: those are the witness.
    Inputs used = {search->arena, copy_input, &search->inputs, search->inputs.first_calm_step};
    Comparison comparison;
    Blame blame;
    OracleResult *result = diagnostics->result;
    if (!compare(search, &used, &comparison, &blame)) {
        result->verdict = VERDICT_UNKNOWN;
        result->message = "a witness did not survive its replay";
        return;
    }
    result->verdict = VERDICT_DIVERGENT;
    result->kind = blame.kind;
    result->key = fault_key_copy(diagnostics->arena, blame.key);
    result->message = keep(diagnostics, blame.message);
    result->why = keep(diagnostics, blame.why);
    result->expected = keep(diagnostics, blame.expected);
    result->actual = keep(diagnostics, blame.actual);
    result->instruction = blame.instruction;
    result->line = blame.line;
    if (blame.assumes)
        diagnostics_assume(diagnostics, blame.assumes);
    if (quick)
        return;
    Witness *witness = describe_witness(diagnostics->arena, &comparison.spirv, &comparison.msl);
    witness->needs_others |= !shows_alone(&comparison);
    result->witness = witness;
}

static bool has_plausible_addresses(const Machine *machine) {
    for (uint32_t i = 0; i < machine->memory.cells.count; i++) {
        Place place = machine->memory.cells.items[i].access.named;
        if (place.object == 0 && place.offset >> 32 != ADDRESS_HIGH_WORD)
            return false;
    }
    return true;
}

const Witness *search_sample(Search *search, Arena *arena) {
    search->drawn = random_below(&search->random, 1000);
    for (uint32_t trial = 0; trial < SAMPLE_TRIALS; trial++) {
        const Machine *spirv = search_defined_run(search, false, true);
        if (!spirv || spirv->memory.uses_others || !has_plausible_addresses(spirv))
            continue;
        if (!search->msl)
            return describe_witness(arena, spirv, NULL);
        Machine msl = {search->msl, &search->runs, spirv->inputs, search->fuel * 4};
        machine_run(&msl);
        if (msl.ending == ENDED_WELL && !msl.memory.uses_others)
            return describe_witness(arena, spirv, &msl);
    }
    return NULL;
}
