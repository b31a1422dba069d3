// Inputs that reveal faults: sign boundaries, distinct cells, non-square images, padded rows.
#pragma once

#include "base/random.h"
#include "oracles/interpret/inputs.h"

typedef enum { STYLE_DISTINCT, STYLE_SIGNS, STYLE_TINY, STYLE_MIXED, STYLE_COUNT, STYLE_WIDE } Style;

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
} Draw;

// The high word of every device address that is drawn.
enum { ADDRESS_HIGH_WORD = 0x1000 };

// Other invocations write only during so many steps, so that retry loops end.
enum { MOST_INTERFERED_STEPS = 24 };

// An InputChooser whose context is a Draw.
void draw_input(void *context, Input *input, uint64_t current);
// A small value for an input that made a run undefined.
void draw_again(Draw *draw, Input *input);
// A placement that overlaps no other.
uint64_t draw_apart(InputKey key);
