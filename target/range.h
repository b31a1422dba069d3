// The bit patterns that devices may give for a word whose value is not exact. The word is one float, or each of its
// halves is a 16-bit float or two bytes, and each such field lies between its bits in `low` and those in `high`.
// Floats are ordered by value, with -0 just below +0.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    RANGE_ANY = 0, // nothing is known, whatever `low` and `high` hold
    RANGE_BYTES = 1,
    RANGE_LOW_HALF = 2,
    RANGE_HIGH_HALF = 4,
    RANGE_FLOAT = 8,
};

typedef struct {
    uint32_t low, high;
    uint8_t form; // RANGE_ANY; or RANGE_BYTES, with a bit for each field that is a float
} Range;

static inline Range range_exact(uint32_t bits) {
    return (Range){bits, bits, RANGE_BYTES};
}

static inline bool range_is_exact(Range range) {
    return range.form && range.low == range.high;
}

// Between two floats of 16 or 32 bits.
static inline Range range_of_floats(uint32_t low, uint32_t high, uint32_t width) {
    return (Range){low, high, RANGE_BYTES | (width == 16 ? RANGE_LOW_HALF : RANGE_FLOAT)};
}

Range range_of_integers(uint32_t least, uint32_t greatest);
// A range of that form that holds all that this one does. As bytes, its ends also bound the word as an integer.
Range range_as(Range range, uint32_t form);

bool range_holds(Range range, uint32_t bits);
// Whether no word lies in both.
bool range_disjoint(Range a, Range b);
Range range_hull(Range a, Range b);

// `count` bytes from the `first`, moved to the low end of a word that is otherwise zero; and the reverse.
Range range_extract(Range range, uint32_t first, uint32_t count);
Range range_insert(Range base, Range part, uint32_t first, uint32_t count);
