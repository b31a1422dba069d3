// Inputs on which lighting and other float code is well conditioned: sums seldom cancel, clamps seldom saturate, and
// coordinates mostly lie in their images. Each draw has its own mixture, so that between them they take every branch.
#include "ir/operation.h"
#include "ir/property.h"
#include "oracles/interpret/draw.h"
#include "oracles/interpret/sampling.h"

#include <math.h>

// Floats are multiples of 1 / STEPS before they are scaled, which a half holds exactly.
enum { STEPS = 256, LEVELS = 4 };
enum { WORDS_SMALL, WORDS_RANDOM, WORDS_HALVES, WORDS_FLOATS };

static const uint16_t sizes[][3] = {{11, 9, 8}, {11, 9, 8}, {37, 29, 5}, {61, 47, 3}, {16, 8, 4}, {509, 251, 3}};

static void choose_mixture(Draw *draw) {
    static const uint8_t negatives[] = {0, 0, 15, 30, 50}, specials[] = {0, 0, 5, 25}, tinies[] = {0, 20, 50, 85};
    static const int8_t powers[][2] = {{0, 0}, {0, 0}, {0, 0}, {0, 1}, {-1, 2}, {-3, 0}, {0, 4}, {-6, 6}};
    static const uint8_t words[] = {WORDS_SMALL, WORDS_RANDOM, WORDS_HALVES, WORDS_HALVES, WORDS_FLOATS};
    static const uint8_t largest[] = {2, 4, 4, 8, 16, 64};
    static const uint8_t defaults[] = {100, 90, 50};
    static const uint16_t pixels[] = {8, 8, 32, 256, 1024};
    Random *random = &draw->random;
    const int8_t *power = random_pick(random, powers);
    Mixture *it = &draw->mixture;
    *it = (Mixture){true, .least_power = power[0], .greatest_power = power[1]};
    it->negative = random_pick(random, negatives);
    it->special = random_pick(random, specials);
    it->tiny = random_pick(random, tinies);
    it->words = random_pick(random, words);
    it->largest = random_pick(random, largest);
    it->sizes = random_below(random, COUNT_OF(sizes));
    it->pixels = random_pick(random, pixels);
    it->defaults = random_pick(random, defaults);
    it->spreads = random_percent(random, 40);
}

static double fraction(Draw *draw) {
    enum { LEAST = STEPS / 16 };
    return (LEAST + random_below(&draw->random, STEPS - LEAST)) / (double)STEPS;
}

static uint32_t constant(Draw *draw) {
    const Words *numbers = draw->numbers;
    return numbers && numbers->count ? numbers->items[random_below(&draw->random, numbers->count)] : 0;
}

// Flags are kept as floats, and thresholds lie at the program's constants.
static double special(Draw *draw) {
    static const double factors[] = {1, 0.5, 0.875, 1.125, 2};
    double x = bits_to_float(constant(draw), 32);
    if (!(fabs(x) > 0x1p-14 && fabs(x) < 0x1p14) || random_percent(&draw->random, 40))
        return random_below(&draw->random, 2);
    return x * random_pick(&draw->random, factors);
}

static uint64_t real(Draw *draw, uint32_t width) {
    const Mixture *mixture = &draw->mixture;
    if (random_percent(&draw->random, mixture->special))
        return bits_from_float(special(draw), width);
    int power =
        mixture->least_power + (int)random_below(&draw->random, mixture->greatest_power - mixture->least_power + 1);
    double x = ldexp(fraction(draw), power);
    return bits_from_float(random_percent(&draw->random, mixture->negative) ? -x : x, width);
}

static uint64_t halves(Draw *draw) {
    uint64_t low = real(draw, 16);
    return real(draw, 16) << 16 | low;
}

// A count, a size, a stride or a mode.
static uint64_t parameter(Draw *draw) {
    uint32_t near = constant(draw);
    if (random_percent(&draw->random, draw->mixture.tiny))
        return random_below(&draw->random, 2);
    if (near <= 1024 && random_percent(&draw->random, 15))
        return near;
    return 1 + random_below(&draw->random, draw->mixture.largest);
}

// Words of data may be indices, or may be unpacked into bytes, halves or floats.
static uint64_t word(Draw *draw) {
    switch (draw->mixture.words) {
    case WORDS_RANDOM: return random_next(&draw->random);
    case WORDS_HALVES: return halves(draw) ^ (random_next(&draw->random) & 0x03ff03ff);
    case WORDS_FLOATS: return real(draw, 32);
    default: return parameter(draw);
    }
}

static bool draw_property(Draw *draw, const WorldObject *object, Input *input) {
    Property property = input->key.detail;
    if (property == PROPERTY_LEVELS)
        input->value = sampling_has_levels(&object->image) ? LEVELS - 1 : 0;
    else if (property == PROPERTY_BYTES)
        input->value = draw->large ? 1 << 24 : 1 << 16;
    else if (property <= PROPERTY_Z && !draw->large)
        input->value = sizes[draw->mixture.sizes][property] - 1;
    else
        return false;
    return true;
}

static bool draw_built_in(Draw *draw, Input *input) {
    InputKey key = input->key;
    uint32_t side =
        draw->world && key.index == SpvBuiltInLocalInvocationId ? draw->world->local_size[key.element % 3] : 0;
    if (key.index == SpvBuiltInFragCoord && key.element < 2)
        input->value = bits_from_float(random_below(&draw->random, draw->mixture.pixels) + 0.5, 32);
    else if (input->use == USE_FLOAT) // depths, and positions within a point or a triangle
        input->value = bits_from_float(fraction(draw), 32);
    else if (side > 1 && draw->mixture.spreads)
        input->value = random_below(&draw->random, side);
    else if (random_percent(&draw->random, draw->mixture.tiny))
        input->value = key.width == 1;
    else
        input->value = random_below(&draw->random, key.index == SpvBuiltInWorkgroupId ? 2 : 6);
    return true;
}

// A shader's other constants mostly have defaults that go together, but the width of its workgroup is left at 1 for the
// application to set.
static bool draw_specialization(Draw *draw, Input *input) {
    static const uint8_t widths[] = {4, 16, 32, 32, 64};
    bool is_width = draw->world && draw->world->local_size_spec_id[0] == (int32_t)input->key.index;
    if (input->key.kind == INPUT_SPECIALIZED)
        input->value = random_percent(&draw->random, is_width ? 75 : 100 - draw->mixture.defaults);
    else if (is_width)
        input->value = random_pick(&draw->random, widths);
    return is_width || input->key.kind == INPUT_SPECIALIZED;
}

bool draw_for_shading(Draw *draw, Input *input) {
    if (!draw->mixture.is_chosen)
        choose_mixture(draw);
    InputKey key = input->key;
    bool has_object = key.kind == INPUT_PROPERTY || key.kind == INPUT_MEMORY;
    const WorldObject *object = has_object && draw->world ? &draw->world->objects.items[key.index] : NULL;
    if (key.kind == INPUT_PROPERTY)
        return object && draw_property(draw, object, input);
    if (key.kind == INPUT_BUILT_IN)
        return draw_built_in(draw, input);
    if ((key.kind == INPUT_SPECIALIZED || key.kind == INPUT_SPECIALIZATION) && draw_specialization(draw, input))
        return true;
    if (key.kind != INPUT_MEMORY && key.kind != INPUT_LOCATION && key.kind != INPUT_SPECIALIZATION)
        return false;
    bool is_texel = object && object->kind == OBJECT_IMAGE;
    bool is_data = is_texel || (object && object->kind != OBJECT_PUSH_CONSTANTS && !object->uniform);
    // Most texels are colours or depths.
    if (input->use == USE_FLOAT && is_texel && !random_percent(&draw->random, draw->mixture.negative))
        input->value = bits_from_float(fraction(draw), key.width);
    else if (input->use == USE_FLOAT)
        input->value = real(draw, key.width);
    else if (input->use == USE_HALVES)
        input->value = halves(draw);
    else if (input->use == USE_INTEGER && key.width > 1)
        input->value = is_data ? word(draw) : parameter(draw);
    else
        return false;
    return true;
}

// Samplers are told apart by their address modes, their least levels and their comparisons.
uint64_t draw_sampler(Draw *draw, uint64_t asked) {
    static const uint8_t comparisons[] = {COMPARE_LESS, COMPARE_GREATER, COMPARE_LESS | COMPARE_EQUAL,
                                          COMPARE_GREATER | COMPARE_EQUAL};
    Random *random = &draw->random;
    SamplerState state = {random_below(random, ADDRESS_MODE_COUNT)};
    state.compare = asked & SAMPLER_COMPARES ? random_pick(random, comparisons) : 0;
    state.least_level = random_percent(random, 25);
    state.has_one_level = asked & SAMPLER_HAS_OPEN_LEVEL && !draw->has_quad;
    return sampling_encode(state);
}
