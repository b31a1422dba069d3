// Inputs that reveal faults: sign boundaries, distinct cells, non-square images, padded rows.
#pragma once

#include "base/random.h"
#include "ir/world.h"
#include "oracles/interpret/inputs.h"

typedef enum { STYLE_DISTINCT, STYLE_SIGNS, STYLE_TINY, STYLE_MIXED, STYLE_COUNT, STYLE_WIDE, STYLE_SHADING } Style;

// STYLE_SHADING is for float arithmetic and sampling: numbers of moderate size, no two alike, and images with levels.
// This is what the inputs of one such draw have in common. The first draw_input() chooses it.
typedef struct {
    bool is_chosen;
    uint8_t negative, special, tiny;    // percentages: of floats; of those that are 0, 1 or a constant's; of integers
    int8_t least_power, greatest_power; // of two, by which floats are scaled
    uint8_t words;                      // what an integer in a storage buffer looks like
    uint8_t largest;                    // of other integers
    uint8_t sizes;
    uint8_t defaults; // the percentage of specialization constants that keep theirs
    uint16_t pixels;  // how far from the origin a fragment may lie
    bool spreads;     // the invocation may be any of its workgroup, and not only one of the first
} Mixture;

typedef struct {
    Random random;
    Style style;
    const Words *numbers; // the program's own constants
    bool large;           // images and buffers
    bool others;          // other invocations write
    bool spurious;        // weak compare-exchanges fail
    bool aliased;         // Aliased descriptors overlap
    bool addresses;       // 64-bit integers in memory look like device addresses
    uint32_t drawn;
    // For STYLE_SHADING.
    const World *world;
    bool has_quad; // implicit levels are known
    Mixture mixture;
    // If there is a parent, it has the same inputs, but for so many in a thousand and the one of that origin.
    const Inputs *parent;
    uint32_t changes, changed_origin;
    const uint64_t *changed_value; // of that one; if NULL, it is drawn anew
} Draw;

// The high word of every device address that is drawn.
enum { ADDRESS_HIGH_WORD = 0x1000 };

// Other invocations write only during so many steps, so that retry loops end.
enum { MOST_INTERFERED_STEPS = 24 };

// An InputChooser whose context is a Draw.
void draw_input(void *context, Input *input, uint64_t current);
// A small value for an input that made a run undefined.
void draw_again(Draw *draw, Input *input);
// shading.c. False if the input is drawn as in any other style.
bool draw_for_shading(Draw *draw, Input *input);
uint64_t draw_sampler(Draw *draw, uint64_t asked);
// A placement that overlaps no other.
uint64_t draw_apart(InputKey key);
