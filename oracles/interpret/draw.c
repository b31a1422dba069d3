#include "oracles/interpret/draw.h"

#include "ir/operation.h"
#include "ir/property.h"

static uint64_t real(Draw *draw, uint32_t width);

static uint64_t integer(Draw *draw, uint32_t width) {
    Random *random = &draw->random;
    // Counts that take a loop far past its bound, and floats that are kept as integers.
    if (draw->style == STYLE_WIDE && random_percent(random, 70))
        return width >= 16 && random_percent(random, 35) ? real(draw, width)
                                                         : random_below(random, 2U << random_below(random, 9));
    uint64_t sign = 1ULL << (width - 1);
    const uint64_t boundaries[] = {0, 1, 2, sign - 1, sign, sign + 1, UINT64_MAX, UINT64_MAX - 1, UINT64_MAX - 6};
    switch (draw->style >= STYLE_MIXED ? random_below(random, STYLE_COUNT + 2) : draw->style) {
    case STYLE_DISTINCT: return 1 + (draw->drawn++ * 5 + random_below(random, 2)) % 31;
    case STYLE_SIGNS: return random_pick(random, boundaries);
    case STYLE_TINY: return random_below(random, 3);
    case STYLE_MIXED: return random_next(random);
    default:
        if (!draw->numbers->count)
            return random_below(random, 16);
        return (uint64_t)draw->numbers->items[random_below(random, draw->numbers->count)] + random_below(random, 3) - 1;
    }
}

// Halves of small numbers, on which sums and products are exact.
static uint64_t real(Draw *draw, uint32_t width) {
    int halves = (int)random_below(&draw->random, draw->style == STYLE_TINY ? 4 : 17);
    return bits_from_float((draw->style == STYLE_SIGNS || draw->style == STYLE_MIXED ? halves - 8 : halves) / 2.0,
                           width);
}

static uint64_t datum(Draw *draw, const Input *input) {
    switch (input->use) {
    case USE_FLOAT: return real(draw, input->key.width);
    case USE_HALVES: return real(draw, 16) << 16 | real(draw, 16);
    case USE_DOUBLE_LOW: return 0;
    case USE_DOUBLE_HIGH: return real(draw, 64) >> 32;
    case USE_WIDE_LOW:
        return draw->addresses ? 256 * random_below(&draw->random, draw->aliased ? 1 : 8) : integer(draw, 32);
    case USE_WIDE_HIGH: return draw->addresses ? ADDRESS_HIGH_WORD : draw->style == STYLE_TINY ? 0 : integer(draw, 32);
    default: return input->key.width == 1 ? random_below(&draw->random, 2) : integer(draw, input->key.width);
    }
}

// Sizes less one: no two alike, and no width a multiple of an alignment.
static uint64_t size(const Draw *draw, Property property) {
    switch (property) {
    case PROPERTY_WIDTH: return draw->large ? 16380 : 10;
    case PROPERTY_HEIGHT: return draw->large ? 2041 : 8;
    case PROPERTY_Z: return draw->large ? 2030 : 7;
    case PROPERTY_SAMPLES: return 3;
    case PROPERTY_BYTES: return draw->large ? 1 << 24 : 1024;
    case PROPERTY_FOLD_WIDTH: return 3;
    case PROPERTY_SWIZZLE: return 0x03060504;
    case PROPERTY_DYNAMIC_OFFSET: return 256;
    default: return 0;
    }
}

uint64_t draw_apart(InputKey key) {
    uint64_t rank = 1 + key.index * 8 + key.element % 8;
    return rank << 56 | rank << 34;
}

static bool inherit(Draw *draw, Input *input) {
    const Input *old = inputs_find(draw->parent, input->key);
    if (!old)
        return false;
    bool is_changed = inputs_origin(draw->parent, old) == draw->changed_origin;
    if (is_changed ? !draw->changed_value : random_below(&draw->random, 1000) < draw->changes)
        return false;
    input->value = is_changed ? *draw->changed_value : old->value;
    return true;
}

void draw_input(void *context, Input *input, uint64_t current) {
    Draw *draw = context;
    Random *random = &draw->random;
    InputKey key = input->key;
    if (key.kind == INPUT_MEMORY && current) { // a texel that devices may take for another
        input->value = current;
        return;
    }
    if ((draw->parent && inherit(draw, input)) || (draw->style == STYLE_SHADING && draw_for_shading(draw, input)))
        return;
    switch (key.kind) {
    case INPUT_SAMPLER: input->value = draw_sampler(draw, current); break;
    case INPUT_PROPERTY: input->value = size(draw, key.detail); break;
    case INPUT_PLACEMENT: input->value = draw->aliased ? 0 : draw_apart(key); break;
    case INPUT_ALIGNMENT: input->value = 2 + random_below(random, 3); break;
    case INPUT_SPURIOUS: input->value = draw->spurious && random_percent(random, 70); break;
    case INPUT_CHANGE:
    case INPUT_INTERFERENCE:
        if (!draw->others || (key.kind == INPUT_CHANGE ? key.detail : key.element) >= MOST_INTERFERED_STEPS)
            break;
        input->value = datum(draw, input) & bits_mask(key.width);
        input->active = input->value != current && random_percent(random, 45);
        break;
    case INPUT_BUILT_IN:
        if (key.index == SpvBuiltInFragCoord)
            input->value = bits_from_float(key.element < 2 ? random_below(random, 8) + 0.5 : 1, 32);
        else
            input->value = input->use == USE_FLOAT ? real(draw, 32)
                                                   : random_below(random, draw->style == STYLE_TINY            ? 1
                                                                          : key.index == SpvBuiltInWorkgroupId ? 2
                                                                                                               : 6);
        break;
    default: input->value = datum(draw, input); break;
    }
}

void draw_again(Draw *draw, Input *input) {
    uint64_t old = input->value;
    if (draw->style == STYLE_SHADING && input->use != USE_INTEGER && draw_for_shading(draw, input))
        return;
    if (input->use == USE_WIDE_LOW)
        input->value = old % 256 ? 0 : random_below(&draw->random, 4);
    else if (input->use == USE_FLOAT)
        input->value = bits_from_float(random_below(&draw->random, 4), input->key.width);
    else
        input->value = old > 6   ? random_below(&draw->random, 7)
                       : old > 1 ? random_below(&draw->random, (uint32_t)old)
                                 : !old;
    input->value &= bits_mask(input->key.width);
}
