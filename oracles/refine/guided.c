// A search for inputs on which a difference reaches an outcome. A wrong term may lie behind a branch, be multiplied by
// zero or vanish in a clamp, so inputs that get further than any before are kept and varied, as a coverage-guided
// fuzzer does. The operands of comparisons suggest new values for the inputs that they come from.
#include "oracles/refine/search.h"

#include <math.h>

enum { FRESH_PERCENT = 35, RECENT = 4, DECIDER_PICKS = 6, MOST_DECIDERS = 1024 };

// What a run can be the first to do at an instruction.
enum { SEEN_FALSE = 1, SEEN_TRUE = 2, SEEN_BOUNDED = 4, SEEN_DIFFERENT = 8, SEEN_BOUNDED_AND_DIFFERENT = 16 };
enum { SEEN_BOTH = SEEN_FALSE | SEEN_TRUE };

// An input from which one operand of a comparison came.
typedef struct {
    IrValue comparison;
    uint32_t origin;
    double own, other; // the operands
} Decider;

typedef struct {
    const Inputs *inputs;
    Mixture mixture;
    Vector(Decider) deciders;
} Parent;

typedef struct {
    Search *search;
    uint8_t *seen; // by instruction of the MSL
    double nearest;
    Vector(Parent) parents;
} Guide;

static bool has_floats(const IrProgram *program) {
    for (const IrInstruction *it = program->instructions.items; it < vector_end(&program->instructions); it++)
        if ((it->kind == IR_PURE && operation_is(it->detail, FLOATS)) ||
            (it->kind == IR_OPAQUE && program->opaques.items[it->index].meaning))
            return true;
    return false;
}

// The values of a run, as a set that may have false members.
typedef struct {
    uint8_t *bits;
    uint64_t mask;
} ValueSet;

static ValueSet gather_values(const Invocation *run) {
    uint32_t count = run->program->instructions.count;
    ValueSet set = {.mask = bits_mask(40 - __builtin_clz(count) < 27 ? 40 - __builtin_clz(count) : 27)};
    set.bits = arena_array(run->arena, uint8_t, set.mask / 8 + 1);
    for (uint32_t i = 0; i < count; i++) {
        uint64_t at = random_mix(run->values[i].bits) & set.mask;
        set.bits[at / 8] |= 1 << at % 8;
    }
    return set;
}

static bool has_value(ValueSet set, uint64_t bits) {
    uint64_t at = random_mix(bits) & set.mask;
    return set.bits[at / 8] >> at % 8 & 1;
}

// How far apart two floats are, in widths of their ranges. At 1 they are disjoint.
static double separation(Value a, Value b) {
    Range x = value_range(a), y = value_range(b);
    if (!x.form || !y.form || !((x.form | y.form) & RANGE_FLOAT))
        return 0;
    double width =
        bits_to_float(x.high, 32) - bits_to_float(x.low, 32) + bits_to_float(y.high, 32) - bits_to_float(y.low, 32);
    return width > 0 ? 2 * fabs(bits_to_float(a.bits, 32) - bits_to_float(b.bits, 32)) / width : 0;
}

static double greatest_separation(const Trace *spirv, const Trace *msl) {
    double greatest = 0;
    const IrProgram *program = spirv->self.program;
    for (const IrOutput *ours = program->outputs.items; ours < vector_end(&program->outputs); ours++) {
        const IrOutput *theirs = ir_find_output(msl->self.program, ours->is_built_in, ours->index, ours->lane);
        if (theirs)
            greatest = fmax(greatest, separation(spirv->self.slots[ours->slot], msl->self.slots[theirs->slot]));
    }
    for (const Cell *ours = spirv->memory.cells.items; ours < vector_end(&spirv->memory.cells); ours++) {
        const Cell *theirs = ours->last_write ? memory_find(&msl->memory, ours->access.stored) : NULL;
        if (theirs)
            greatest = fmax(greatest, separation(cell_value(ours), cell_value(theirs)));
    }
    return greatest;
}

// Each instruction counts with its last value. One that the SPIR-V's run has nowhere shows how far a difference spread.
static bool gets_further(Guide *guide, const Comparison *runs) {
    const Invocation *msl = &runs->msl.self;
    ValueSet expected = gather_values(&runs->spirv.self);
    bool is_new = false;
    for (uint32_t i = 0; i < msl->program->instructions.count; i++) {
        Value value = msl->values[i];
        if (!value.origin || value.object)
            continue;
        bool is_bounded = value_range(value).form, is_different = !has_value(expected, value.bits);
        uint8_t seen = (is_bounded ? SEEN_BOUNDED : 0) | (is_different ? SEEN_DIFFERENT : 0) |
                       (is_bounded && is_different ? SEEN_BOUNDED_AND_DIFFERENT : 0);
        if (!value.inexact && invocation_instruction(msl, i)->width == 1)
            seen |= value.bits ? SEEN_TRUE : SEEN_FALSE;
        is_new |= (seen & ~guide->seen[i]) != 0;
        guide->seen[i] |= seen;
    }
    double apart = greatest_separation(&runs->spirv, &runs->msl);
    is_new |= apart > guide->nearest;
    guide->nearest = fmax(guide->nearest, apart);
    return is_new;
}

static double number(uint64_t bits, uint32_t width, bool is_float) {
    return is_float ? bits_to_float(bits, width) : (double)bits_signed(bits, width);
}

static void keep_parent(Guide *guide, const Invocation *run, const Draw *draw) {
    Arena *arena = guide->search->arena;
    Parent parent = {run->inputs, draw->mixture};
    for (uint32_t i = 0; i < run->program->instructions.count && parent.deciders.count < MOST_DECIDERS; i++) {
        const IrInstruction *it = invocation_instruction(run, i);
        if (!run->values[i].origin || it->width != 1 || it->kind != IR_PURE || operation_operands(it->detail) != 2)
            continue;
        uint32_t width = invocation_instruction(run, it->operands[0])->width;
        Value operands[] = {invocation_operand(run, it->operands[0]), invocation_operand(run, it->operands[1])};
        bool is_float = operation_is(it->detail, TAKES_FLOATS);
        for (uint32_t side = 0; side < 2 && width > 1; side++)
            if (operands[side].origin)
                vector_push(arena, &parent.deciders,
                            (Decider){i, operands[side].origin, number(operands[side].bits, width, is_float),
                                      number(operands[!side].bits, width, is_float)});
    }
    vector_push(arena, &guide->parents, parent);
}

// One whose comparison has only ever gone one way, if that is soon found.
static const Decider *pick_decider(const Guide *guide, const Parent *parent) {
    const Decider *decider = NULL;
    for (uint32_t i = 0; i < DECIDER_PICKS && (!decider || !(~guide->seen[decider->comparison] & SEEN_BOTH)); i++)
        decider = &parent->deciders.items[random_below(&guide->search->random, parent->deciders.count)];
    return decider;
}

// A value that may turn the comparison, if its operand is the input itself, or that plus or times something. NULL if
// there is none.
static const uint64_t *suggest_value(Search *search, const Input *input, const Decider *decider) {
    static const double factors[] = {2, 4, 16, 32, 256};
    Random *random = &search->random;
    bool is_float = input->use == USE_FLOAT;
    if ((!is_float && input->use != USE_INTEGER) || input->key.kind > INPUT_MEMORY)
        return NULL;
    double old = number(input->value, input->key.width, is_float);
    double step = is_float ? fmax(fabs(decider->other), 0.25) / 8 : 1;
    double goal = decider->other + step * ((int)random_below(random, 3) - 1);
    const double values[] = {goal, old + goal - decider->own, old - goal + decider->own, old * goal / decider->own,
                             (old == 0 ? 1 : old) * random_pick(random, factors)};
    double x = random_pick(random, values);
    if (!(fabs(x) <= 0x1p31))
        return NULL;
    uint64_t bits =
        is_float ? bits_from_float(x, input->key.width) : (uint64_t)llround(x) & bits_mask(input->key.width);
    return arena_copy(search->arena, &bits, sizeof bits);
}

static Draw *next_draw(Guide *guide) {
    static const uint16_t changes[] = {0, 20, 60, 150, 400};
    Search *search = guide->search;
    Random *random = &search->random;
    Draw *draw = arena_new(search->arena, Draw);
    *draw = (Draw){
        {random_next(random)}, STYLE_SHADING, &search->numbers, .addresses = true, .world = search->spirv->world};
    uint32_t count = guide->parents.count;
    if (!count || random_percent(random, FRESH_PERCENT))
        return draw;
    uint32_t age = random_below(random, count > RECENT && random_percent(random, 60) ? RECENT : count);
    const Parent *parent = &guide->parents.items[count - 1 - age];
    draw->parent = parent->inputs;
    draw->changes = random_pick(random, changes);
    const Decider *decider = parent->deciders.count && random_percent(random, 65) ? pick_decider(guide, parent) : NULL;
    draw->changed_origin = decider ? decider->origin : 1 + random_below(random, parent->inputs->entries.count);
    if (decider && random_percent(random, 75)) {
        draw->changed_value = suggest_value(search, &parent->inputs->entries.items[decider->origin - 1], decider);
        draw->changes /= 8;
    }
    if (random_percent(random, 40))
        draw->mixture = parent->mixture;
    return draw;
}

bool search_guided(Search *search, uint32_t count, uint64_t fuel) {
    if (!count || search->found || !(search->is_wide || has_floats(search->spirv) || has_floats(search->msl)))
        return search->found;
    Guide guide = {search, arena_array(search->arena, uint8_t, search->msl->instructions.count)};
    for (uint64_t start = search->spent; count && !search->found && search->spent - start < fuel; count--) {
        Draw *draw = next_draw(&guide);
        const Trace *trace = search_run_draw(search, draw, false);
        if (!trace)
            continue;
        search_keep(search, search_compare(search, trace->self.inputs, false));
        if (!search->found && search->latest->spirv.self.values && gets_further(&guide, search->latest))
            keep_parent(&guide, &search->latest->msl.self, draw);
    }
    return search->found;
}
