// A search for inputs on which floats differ. A wrong term may lie behind a branch, be multiplied by zero or vanish in
// a clamp, so inputs that get further than any before are kept and varied, as a coverage-guided fuzzer does.
#include "oracles/refine/search.h"

#include <math.h>

enum { FRESH_PERCENT = 35, RECENT = 4 };

// What a run can be the first to do at an instruction.
enum { SEEN_FALSE = 1, SEEN_TRUE = 2, SEEN_BOUNDED = 4, SEEN_DIFFERENT = 8, SEEN_BOUNDED_AND_DIFFERENT = 16 };

typedef struct {
    const Inputs *inputs;
    Mixture mixture;
    Words deciders; // the origins of its conditions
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

static void keep_parent(Guide *guide, const Invocation *run, const Draw *draw) {
    Arena *arena = guide->search->arena;
    Parent parent = {run->inputs, draw->mixture};
    for (uint32_t i = 0; i < run->program->instructions.count; i++)
        if (run->values[i].origin && invocation_instruction(run, i)->width == 1)
            vector_push(arena, &parent.deciders, run->values[i].origin);
    vector_push(arena, &guide->parents, parent);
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
    draw->changed_origin = parent->deciders.count && random_percent(random, 50)
                               ? parent->deciders.items[random_below(random, parent->deciders.count)]
                               : 1 + random_below(random, parent->inputs->entries.count);
    if (random_percent(random, 40))
        draw->mixture = parent->mixture;
    return draw;
}

bool search_guided(Search *search, uint32_t count, uint64_t fuel) {
    if (!count || search->found || !(has_floats(search->spirv) || has_floats(search->msl)))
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
