#include "oracles/interpret/inputs.h"

#include "base/random.h"
#include "ir/operation.h"
#include "spirv/module.h"

#include <math.h>

enum { LAST_PIXEL = 4095, MOST_SEGMENTS = 64 };

static bool same_key(InputKey a, InputKey b) {
    return a.kind == b.kind && a.width == b.width && a.index == b.index && a.element == b.element &&
           a.detail == b.detail && a.offset == b.offset;
}

static inline __attribute__((always_inline)) uint32_t *bucket(const Inputs *inputs, InputKey key) {
    uint64_t hash = random_mix(key.offset * 31 + key.kind + ((uint64_t)key.index << 32)) + key.element * 0x9e3779b1U +
                    key.detail * 0x85ebca6bU;
    for (;; hash++) {
        uint32_t *slot = &inputs->index.items[hash & (inputs->index.count - 1)];
        if (!*slot || same_key(inputs->entries.items[*slot - 1].key, key))
            return slot;
    }
}

const Input *inputs_find(const Inputs *inputs, InputKey key) {
    uint32_t found = inputs->index.count ? *bucket(inputs, key) : 0;
    return found ? &inputs->entries.items[found - 1] : NULL;
}

// Proofs hold for any float in these, but a witness needs one that a rasterizer can give: the centre of a pixel within
// the least maxFramebufferWidth, a depth or a fraction from 0 to 1, and a positive 1 / w.
static void make_possible(Input *input) {
    InputKey key = input->key;
    if (key.index != SpvBuiltInFragCoord && key.index != SpvBuiltInPointCoord)
        return;
    double x = fabs(bits_to_float(input->value, 32));
    if (key.index == SpvBuiltInFragCoord && key.element < 2)
        x = floor(fmin(x, LAST_PIXEL)) + 0.5;
    else if (key.element < 3)
        x = fmin(x, 1);
    else if (!(x >= 0x1p-16 && x <= 0x1p16))
        x = 1;
    input->value = bits_from_float(x, 32);
}

static bool is_barycentric(InputKey key) {
    return key.kind == INPUT_BUILT_IN && (key.index == SpvBuiltInTessCoord || key.index == SpvBuiltInBaryCoordKHR ||
                                          key.index == SpvBuiltInBaryCoordNoPerspKHR);
}

// The three weights of a point in a triangle add up to 1, and the first two also name a point of a quad. `left` is what
// the lanes before this one leave of that sum.
static void make_barycentric(Input *input, double left) {
    double x = fabs(bits_to_float(input->value, 32));
    x = x <= 1 ? x : isfinite(x) ? fmod(x / 16, 1) : 0;
    x = input->key.element < 2 ? fmin(floor(x * MOST_SEGMENTS) / MOST_SEGMENTS, left) : left;
    input->value = bits_from_float(x, 32);
}

Input *inputs_get(Inputs *inputs, InputKey key, InputUse use, uint64_t current) {
    double left = 1;
    for (InputKey lane = key; is_barycentric(key) && lane.element-- > 0;)
        left -= bits_to_float(inputs_get(inputs, lane, USE_FLOAT, 0)->value, 32);
    if (inputs->entries.count * 2 >= inputs->index.count) {
        uint32_t size = inputs->index.count ? inputs->index.count * 4 : 64;
        inputs->index = (Words){arena_array(inputs->arena, uint32_t, size), size, size};
        for (uint32_t i = 0; i < inputs->entries.count; i++)
            *bucket(inputs, inputs->entries.items[i].key) = i + 1;
    }
    uint32_t *slot = bucket(inputs, key);
    if (!*slot) {
        Input input = {key, use};
        inputs->choose(inputs->context, &input, current);
        input.value &= bits_mask(key.width);
        vector_push(inputs->arena, &inputs->entries, input);
        *slot = inputs->entries.count;
    }
    Input *input = &inputs->entries.items[*slot - 1];
    if (is_barycentric(key)) // whoever has chosen or changed it
        make_barycentric(input, left);
    else if (key.kind == INPUT_BUILT_IN)
        make_possible(input);
    return input;
}
