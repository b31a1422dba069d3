// A format's name says all that is needed: "Rgba16f", "Rg8Snorm", "Rgb10A2".
#include "oracles/native/formats.h"

#include "spirv/grammar.h"

#include <math.h>
#include <stdlib.h>

uint32_t format_lanes(SpvImageFormat format) {
    const char *name = spirv_enumerant_name("ImageFormat", format);
    if (format == SpvImageFormatUnknown || format == SpvImageFormatR11fG11fB10f || strncmp(name, "Rgb", 3) == 0)
        return 4;
    return strncmp(name, "Rg", 2) == 0 ? 2 : 1;
}

// To a float with an exponent of five bits, and a fraction of that many.
static float round_float(float value, int fraction) {
    int exponent;
    frexpf(value, &exponent);
    int unit = (exponent < -13 ? -13 : exponent) - 1 - fraction;
    float rounded = ldexpf(rintf(ldexpf(value, -unit)), unit);
    return fabsf(rounded) >= 0x1p16F ? copysignf(INFINITY, value) : rounded;
}

// Vulkan, "Floating-Point Format Conversions" and "Conversion From Floating-Point to Normalized Fixed-Point".
static float narrow(SpvImageFormat format, uint32_t lane, float value) {
    if (format == SpvImageFormatR11fG11fB10f)
        return lane == 3 ? 1 : round_float(value < 0 ? 0 : value, lane == 2 ? 5 : 6);
    const char *name = spirv_enumerant_name("ImageFormat", format);
    char *kind;
    int bits = (int)strtol(name + strcspn(name, "123456789"), &kind, 10);
    if (format == SpvImageFormatUnknown || *kind == 'f')
        return bits == 16 ? round_float(value, 10) : value;
    bool is_signed = *kind == 'S';
    double steps = ldexp(1, (*kind == 'A' && lane == 3 ? 2 : bits) - is_signed) - 1;
    double clamped = isnan(value) ? 0 : fmin(fmax(value, is_signed ? -1 : 0), 1);
    return (float)((double)lrint(clamped * steps) / steps);
}

void formats_narrow(const Setup *setup, uint8_t *memory) {
    for (const Region *region = setup->regions.items; region < vector_end(&setup->regions); region++) {
        const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
        for (uint32_t word = 0; descriptor->scalar == TEXEL_FLOAT && word < region->size / sizeof(float); word++) {
            size_t offset = region->offset + word * sizeof(float);
            if (memcmp(memory + offset, setup->memory + offset, sizeof(float)) == 0)
                continue;
            float value;
            memcpy(&value, memory + offset, sizeof value);
            value = narrow(descriptor->format, word % descriptor->lanes, value);
            memcpy(memory + offset, &value, sizeof value);
        }
    }
}
