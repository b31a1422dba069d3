#include "target/range.h"

typedef struct {
    uint32_t shift, width;
    bool is_float;
} Field;

// The field that holds that bit.
static Field field_at(uint32_t form, uint32_t bit) {
    if (form & RANGE_FLOAT)
        return (Field){0, 32, true};
    if (form & (bit < 16 ? RANGE_LOW_HALF : RANGE_HIGH_HALF))
        return (Field){bit & 16, 16, true};
    return (Field){bit & 24, 8, false};
}

static uint32_t field_mask(Field field) {
    return (uint32_t)((1ULL << field.width) - 1) << field.shift;
}

static uint32_t sign_bit(Field field) {
    return field.is_float ? 1U << (field.shift + field.width - 1) : 0;
}

// A number that is ordered as the field's values are.
static uint32_t rank(Field field, uint32_t word) {
    return (word & sign_bit(field) ? ~word : word | sign_bit(field)) & field_mask(field);
}

static void set_field(Range *range, Field field, uint32_t low, uint32_t high) {
    uint32_t mask = field_mask(field);
    range->low = (range->low & ~mask) | (low & mask);
    range->high = (range->high & ~mask) | (high & mask);
}

// The bytes below the first one in which the two differ may hold anything.
Range range_of_integers(uint32_t least, uint32_t greatest) {
    uint32_t loose = least == greatest ? 0 : (1U << ((31 - __builtin_clz(least ^ greatest)) & 24)) - 1;
    return (Range){least & ~loose, greatest | loose, RANGE_BYTES};
}

static void split_into_bytes(Range *range, Field field) {
    uint32_t low = range->low & field_mask(field), high = range->high & field_mask(field);
    Range bytes = (low ^ high) & sign_bit(field) ? (Range){0, UINT32_MAX}
                  : low < high                   ? range_of_integers(low, high)
                                                 : range_of_integers(high, low);
    set_field(range, field, bytes.low, bytes.high);
}

static void join_into_float(Range *range, Field field) {
    uint32_t sign = sign_bit(field);
    if ((range->low ^ range->high) & sign)
        set_field(range, field, UINT32_MAX, ~sign);
    else if (range->low & sign)
        set_field(range, field, range->high, range->low);
}

Range range_as(Range range, uint32_t form) {
    if (!range.form)
        range = (Range){0, UINT32_MAX, RANGE_BYTES};
    if (range.form == form || range.low == range.high)
        return (Range){range.low, range.high, form};
    for (uint32_t bit = 0; bit < 32; bit += 16) {
        Field field = field_at(range.form, bit);
        if (field.is_float && field.shift == bit && field.width != field_at(form, bit).width)
            split_into_bytes(&range, field);
    }
    for (uint32_t bit = 0; bit < 32; bit += 16) {
        Field field = field_at(form, bit);
        if (field.is_float && field.shift == bit && field.width != field_at(range.form, bit).width)
            join_into_float(&range, field);
    }
    range.form = form;
    return range;
}

static bool disjoint_as(Range a, Range b, uint32_t form) {
    a = range_as(a, form);
    b = range_as(b, form);
    for (uint32_t bit = 0; bit < 32; bit += field_at(form, bit).width) {
        Field field = field_at(form, bit);
        if (rank(field, a.high) < rank(field, b.low) || rank(field, b.high) < rank(field, a.low))
            return true;
    }
    return false;
}

bool range_disjoint(Range a, Range b) {
    return a.form && b.form && (disjoint_as(a, b, a.form) || (a.form != b.form && disjoint_as(a, b, b.form)));
}

bool range_holds(Range range, uint32_t bits) {
    return !range_disjoint(range, range_exact(bits));
}

Range range_hull(Range a, Range b) {
    if (!a.form || !b.form)
        return (Range){0};
    uint32_t form = (a.form | b.form) & RANGE_FLOAT ? RANGE_BYTES | RANGE_FLOAT : a.form | b.form;
    a = range_as(a, form);
    b = range_as(b, form);
    for (uint32_t bit = 0; bit < 32; bit += field_at(form, bit).width) {
        Field field = field_at(form, bit);
        set_field(&a, field, rank(field, a.low) < rank(field, b.low) ? a.low : b.low,
                  rank(field, a.high) > rank(field, b.high) ? a.high : b.high);
    }
    return a;
}

// The bits of a form for the halves that lie within those bytes.
static uint32_t halves_within(uint32_t first, uint32_t count) {
    return (first == 0 && count >= 2 ? RANGE_LOW_HALF : 0) | (first <= 2 && first + count >= 4 ? RANGE_HIGH_HALF : 0);
}

Range range_extract(Range range, uint32_t first, uint32_t count) {
    if (count >= 4 && !first)
        return range;
    uint32_t halves = first % 2 ? 0 : range.form & halves_within(first, count);
    uint32_t mask = field_mask((Field){0, count * 8});
    range = range_as(range, RANGE_BYTES | halves);
    return (Range){range.low >> first * 8 & mask, range.high >> first * 8 & mask, RANGE_BYTES | halves >> first / 2};
}

Range range_insert(Range base, Range part, uint32_t first, uint32_t count) {
    if (count >= 4 && !first)
        return part;
    uint32_t kept = base.form & (halves_within(0, first) | halves_within(first + count, 4));
    uint32_t halves = first % 2 ? 0 : part.form & halves_within(0, count);
    base = range_as(base, RANGE_BYTES | kept);
    part = range_as(part, RANGE_BYTES | halves);
    set_field(&base, (Field){first * 8, count * 8}, part.low << first * 8, part.high << first * 8);
    base.form |= halves << first / 2;
    return base;
}
