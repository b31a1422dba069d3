#include "oracles/refine/search.h"

enum { MOST_REPAIRS = 12, MOST_NUMBERS = 64, TRIALS_FOR_EACH_GUIDED = 5, MOST_GROUP_TRIALS = 48 };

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
}

void search_end(Search *search) {
    arena_free(&search->runs[0]);
    arena_free(&search->runs[1]);
}

// The first draws are the plainest, so that a witness needs other invocations or a spurious failure only if it must.
static Draw *next_draw(Search *search, bool alone) {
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
    return draw;
}

// Changes the input that made a run end badly; false if there is nothing left to try.
static bool repair(Inputs *inputs, uint32_t culprit, uint32_t attempt) {
    Draw *draw = inputs->context;
    if (culprit && (draw->large || attempt != MOST_REPAIRS / 2)) {
        draw_again(draw, &inputs->entries.items[culprit - 1]);
        return true;
    }
    if (draw->large)
        return false;
    draw->parent = NULL;
    draw->large = true;
    for (uint32_t i = 0; i < inputs->entries.count; i++)
        if (inputs->entries.items[i].key.kind == INPUT_PROPERTY)
            draw_input(draw, &inputs->entries.items[i], 0);
    return true;
}

// A run clears a value for each instruction, which in a large program costs more than a short path through it.
static uint64_t cost_to_begin(const IrProgram *program) {
    return program->instructions.count / 8;
}

static Arena *fresh_arena(Search *search) {
    Arena *arena = &search->runs[search->spare];
    arena_reset(arena);
    return arena;
}

const Trace *search_defined_run(Search *search, bool lenient, bool alone) {
    return search_run_draw(search, next_draw(search, alone), lenient);
}

// Some shaders have long loops on every input.
static void adjust_fuel(Search *search, Ending ending) {
    enum { MOST_STARVED = 8, MOST_FUEL = 1 << 20 };
    search->starved = search->is_wide && ending == ENDED_OUT_OF_FUEL ? search->starved + 1 : 0;
    if (search->starved == MOST_STARVED && search->fuel * 4 <= MOST_FUEL) {
        search->fuel *= 4;
        search->starved = 0;
    }
}

const Trace *search_run_draw(Search *search, Draw *draw, bool lenient) {
    Inputs *inputs = arena_new(search->arena, Inputs);
    *inputs = (Inputs){search->arena, draw_input, draw, MOST_INTERFERED_STEPS};
    for (uint32_t attempt = 0; attempt < MOST_REPAIRS; attempt++) {
        Arena *arena = fresh_arena(search);
        Trace *trace = arena_new(arena, Trace);
        trace->self = (Invocation){search->spirv, arena, inputs, search->fuel, .lenient = lenient};
        trace_run(trace);
        search->spent += trace->self.spent + cost_to_begin(search->spirv);
        adjust_fuel(search, trace->self.ending);
        if (trace->self.ending == ENDED_WELL)
            return trace;
        if (!repair(inputs, trace->self.culprit, attempt))
            break;
    }
    return NULL;
}

Comparison *search_compare(Search *search, Inputs *inputs, bool may_calm) {
    Arena *arena = fresh_arena(search);
    Comparison *comparison = arena_new(arena, Comparison);
    comparison->msl.self = (Invocation){search->msl, arena, inputs, search->fuel * 4};
    comparison->spirv.self = (Invocation){search->spirv, arena, inputs, search->fuel};
    CheckResult result = comparison_run(comparison, &search->placements);
    search->spent += comparison->spent + cost_to_begin(search->spirv) + cost_to_begin(search->msl);
    search->latest = comparison;
    // Interference that races with a plain access spoils an input; it may still tell without it.
    bool calmed = false;
    may_calm &= result == CHECK_INCONCLUSIVE && (comparison->spirv.memory.racy || comparison->is_too_busy);
    for (Input *input = inputs->entries.items; may_calm && input < vector_end(&inputs->entries); input++) {
        if (input->active && random_percent(&search->random, 60)) {
            input->active = false;
            calmed = true;
        }
    }
    return result == CHECK_FAILS ? comparison : calmed ? search_compare(search, inputs, true) : NULL;
}

void search_keep(Search *search, Comparison *counterexample) {
    if (counterexample) {
        search->found = counterexample;
        search->spare = !search->spare;
    }
}

Comparison *search_next(Search *search) {
    const Trace *trace = search_defined_run(search, false, false);
    return trace ? search_compare(search, trace->self.inputs, true) : NULL;
}

bool search_trials(Search *search, uint32_t count) {
    for (uint32_t i = 0; i < count && !search->found; i++)
        search_keep(search, search_next(search));
    return search->found || search_guided(search, count / TRIALS_FOR_EACH_GUIDED, UINT64_MAX);
}

bool search_widely(Search *search, uint64_t fuel) {
    enum { LEAST_TRIAL_FUEL = 1000 };
    gather_numbers(search, search->msl);
    search_groups(search, MOST_GROUP_TRIALS, fuel);
    search->is_wide = true;
    search_guided(search, (uint32_t)(fuel / LEAST_TRIAL_FUEL), fuel * 2);
    for (search->spent = 0; !search->found && search->spent < fuel; search->spent += LEAST_TRIAL_FUEL)
        search_keep(search, search_next(search));
    return search->found;
}

static void plainest_input(void *context, Input *input, uint64_t current) {
    Draw draw = {.style = STYLE_TINY, .numbers = context, .addresses = true};
    draw_input(&draw, input, current);
}

// Proofs cover addresses near the null pointer too, so a solver's model may have one.
static bool move_addresses_from_null(Inputs *inputs) {
    bool has_moved = false;
    for (Input *input = inputs->entries.items; input < vector_end(&inputs->entries); input++) {
        if (input->use == USE_WIDE_HIGH && !input->value) {
            input->value = ADDRESS_HIGH_WORD;
            has_moved = true;
        }
    }
    return has_moved;
}

bool search_replay(Search *search, InputChooser *choose, void *context) {
    Inputs *inputs = arena_new(search->arena, Inputs);
    *inputs = (Inputs){search->arena, choose, context};
    search_keep(search, search_compare(search, inputs, true));
    inputs->choose = plainest_input; // the source may not last
    inputs->context = &search->numbers;
    if (!search->found && search->latest->spirv.self.ending == ENDED_OUT_OF_RANGE && move_addresses_from_null(inputs))
        search_keep(search, search_compare(search, inputs, true));
    return search->found;
}
