#include "oracles/interpret/format.h"

#include "oracles/interpret/interval.h"

typedef enum { LANE_FLOAT, LANE_UNSIGNED_FLOAT, LANE_UNORM, LANE_SNORM, LANE_INT, LANE_UINT } LaneKind;

typedef struct {
    LaneKind kind;
    uint32_t bits;
} Lane;

static uint32_t lane_bits(SpvImageFormat format, uint32_t lane) {
    switch (format) {
    case SpvImageFormatR11fG11fB10f: return lane < 2 ? 11 : 10;
    case SpvImageFormatRgb10A2:
    case SpvImageFormatRgb10a2ui: return lane < 3 ? 10 : 2;
#define SIZES(suffix)                \
    case SpvImageFormatRgba##suffix: \
    case SpvImageFormatRg##suffix:   \
    case SpvImageFormatR##suffix:
        SIZES(8) SIZES(8Snorm) SIZES(8i) SIZES(8ui) return 8;
        SIZES(16) SIZES(16Snorm) SIZES(16i) SIZES(16ui) SIZES(16f) return 16;
    default: return 32; // also where the module leaves the format to the application, and so to the witness
    }
}

static LaneKind lane_kind(const ImageType *image) {
    switch (image->format) {
    case SpvImageFormatR11fG11fB10f: return LANE_UNSIGNED_FLOAT;
    case SpvImageFormatRgb10A2: SIZES(8) SIZES(16) return LANE_UNORM; SIZES(8Snorm) SIZES(16Snorm) return LANE_SNORM;
#undef SIZES
    default: return image->scalar == SHAPE_FLOAT ? LANE_FLOAT : image->scalar == SHAPE_INT ? LANE_INT : LANE_UINT;
    }
}

static Lane lane_of(const ImageType *image, uint32_t lane) {
    return (Lane){lane_kind(image), lane_bits(image->format, lane)};
}

static uint32_t cut_integer(Lane lane, uint64_t bits) {
    return (uint32_t)(lane.kind == LANE_INT ? (uint64_t)bits_signed(bits, lane.bits) : bits & bits_mask(lane.bits));
}

static double normalized_scale(Lane lane) {
    return (double)bits_mask(lane.bits - (lane.kind == LANE_SNORM));
}

// The floats of 10, 11 and 16 bits all have 5 bits of exponent.
static Precision float_precision(Lane lane) {
    Precision precision = interval_format(lane.bits == 32 ? 32 : 16);
    if (lane.kind == LANE_UNSIGNED_FLOAT)
        precision = (Precision){lane.bits - 5, precision.least, 0x1p15};
    return precision;
}

// Only the ends of the scale, and zero, are sure to read back exactly [Vulkan, Fixed-Point Data Conversions].
static Interval read_normalized(Lane lane, double low, double high) {
    double scale = normalized_scale(lane);
    bool is_exact = low == high && fabs(low) == scale;
    return interval_clamp(interval_within(interval_format(32), low / scale, high / scale, is_exact ? 0 : 2, 0), -1, 1);
}

Value format_initial(const World *world, uint32_t object, uint64_t offset, uint32_t bits) {
    const ImageType *image = &world->objects.items[object].image;
    Value value = {bits};
    // [Vulkan, Conversion to RGBA]: a depth format has one lane.
    bool is_depth = world->objects.items[object].is_depth && !image->storage && image->scalar == SHAPE_FLOAT &&
                    image->format == SpvImageFormatUnknown;
    if (is_depth && world->objects.items[object].kind == OBJECT_IMAGE && offset / 4 % 4)
        return (Value){offset / 4 % 4 == 3 ? bits_from_float(1, 32) : 0};
    if (lane_bits(image->format, 0) == 32)
        return value;
    Lane lane = lane_of(image, offset / 4 % property_range(world, object, PROPERTY_CHANNELS).least);
    double x = isnan(bits_to_float(bits, 32)) ? 0 : bits_to_float(bits, 32);
    if (lane.kind >= LANE_INT)
        return (Value){cut_integer(lane, bits)};
    if (lane.kind <= LANE_UNSIGNED_FLOAT) {
        Precision precision = float_precision(lane);
        x = fmin(fmax(x, lane.kind == LANE_FLOAT ? -precision.greatest : 0), precision.greatest);
        return (Value){bits_from_float(interval_round(precision, interval_point(x), 0).high, 32)};
    }
    // Numbers beyond the scale are folded into it, so that texels that were drawn apart stay apart.
    x = fabs(x) > 1 ? 1 / x : x;
    double whole = round((lane.kind == LANE_UNORM ? fabs(x) : x) * normalized_scale(lane));
    if (whole == 0)
        return (Value){0};
    value.bits = bits_from_float(whole / normalized_scale(lane), 32);
    interval_assign(&value, read_normalized(lane, whole, whole), 32);
    return value;
}

void format_write(const ImageType *image, uint32_t index, Value value, uint32_t width, Value *result) {
    Lane lane = lane_of(image, index);
    if (lane.bits == 32 && width >= 32) {
        result->bits = value.bits;
        result->inexact = value.inexact;
        result->range = value.range;
    } else if (lane.kind >= LANE_INT) {
        // Vulkan leaves an integer that does not fit undefined, and Metal saturates it.
        uint32_t wide = cut_integer((Lane){lane.kind, width}, value.bits);
        if (!value.inexact && cut_integer(lane, wide) == wide)
            value_assign_integers(result, wide, wide, 32);
    } else if (lane.kind <= LANE_UNSIGNED_FLOAT) {
        Interval x = interval_of(value, width, interval_format(width));
        x = lane.kind == LANE_FLOAT ? x : interval_greater(x, interval_point(0));
        interval_assign(result, interval_round(float_precision(lane), x, 0), 32);
    } else {
        // Either of the two nearest integers may be stored.
        Interval x = interval_of(value, width, interval_format(width));
        x = interval_clamp(x, lane.kind == LANE_SNORM ? -1 : 0, 1);
        double scale = normalized_scale(lane);
        if (interval_is_bounded(x))
            interval_assign(result, read_normalized(lane, floor(x.low * scale), ceil(x.high * scale)), 32);
    }
}
