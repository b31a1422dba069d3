// Facts about an object that a program can ask for through a pointer, and where the object's memory lies.
#pragma once

#include "ir/world.h"

typedef enum {
    PROPERTY_WIDTH, // the first five are ImageExtent's
    PROPERTY_HEIGHT,
    PROPERTY_Z,
    PROPERTY_SAMPLES,
    PROPERTY_LEVELS,
    PROPERTY_BYTES,      // of a buffer
    PROPERTY_FOLD_WIDTH, // 0 unless the image is a folded texel buffer
    PROPERTY_FACES,      // 6 for a cube, else 1
    PROPERTY_IS_IMAGE,
    PROPERTY_HAS_ROWS,       // a backed image whose rows are padded to the row alignment
    PROPERTY_CHANNELS,       // 4 where the format is not known
    PROPERTY_IS_EXACT,       // a texel reads back as it was written
    PROPERTY_LANE_SIZE,      // bytes
    PROPERTY_WORKGROUP,      // the number of a Workgroup variable's object, else 0
    PROPERTY_SWIZZLE,        // an image view's component mapping
    PROPERTY_DYNAMIC_OFFSET, // of a buffer
    PROPERTY_OBJECT,         // its number
    PROPERTY_IS_ALONE,       // it is no array of descriptors, and overlaps nothing
} Property;

// A property's value is `least + (input & mask)`, so that every input gives one within device limits.
typedef struct {
    uint32_t least;
    uint32_t mask; // 0 for a constant
    Property from; // whose input it is: a cube's height is its width
} PropertyRange;

PropertyRange property_range(const World *world, uint32_t object, Property property);

// Aliased descriptors share the memory of the first of their sort, each at the offset `input & mask`.
typedef struct {
    uint32_t object;
    uint64_t mask; // 0 for an object that has its memory to itself
} Storage;

Storage property_storage(const World *world, uint32_t object);

// A texel's index is x + y * TEXEL_PITCH + (z << TEXEL_Z_SHIFT) + (sample << TEXEL_SAMPLE_SHIFT). In an image that has
// rows it is x + (z * height + y) * padded width, in 32 bits.
enum { TEXEL_PITCH = 1 << 15, TEXEL_Z_SHIFT = 30, TEXEL_SAMPLE_SHIFT = 44 };
// A given row alignment is `4 << (input & ROW_ALIGNMENT_MASK)` bytes.
enum { ROW_ALIGNMENT_MASK = 7 };
// MSL may load a whole vector for one lane of it, so it may reach up to the next multiple of this past a buffer's end.
enum { BUFFER_GRANULE = 16 };
