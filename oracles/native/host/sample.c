// The MSL specification leaves the choice of texels to the hardware, whose rules are those of Vulkan's chapter
// "Sampling": MoltenVK could not work otherwise.
#include "oracles/native/host/sample.h"

#include "target/witness.h"

#include <math.h>

enum { FACES = 6 };

// A place in an image, from 0 to 1 along each axis, and how it changes from one pixel to the next.
typedef struct {
    uint32_t axes, layer;
    double at[3], slopes[2][3];
} Footprint;

static unsigned bits_of(float value) {
    unsigned bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static double clamp(double value, double least, double greatest) {
    return fmin(fmax(value, least), greatest);
}

// "Cube Map Face Selection" and "Cube Map Derivative Transformation".
static void project(const StandinSampling *sampling, Footprint *footprint) {
    static const struct {
        int axis[2], sign[2];
    } faces[FACES] = {{{2, 1}, {-1, -1}}, {{2, 1}, {1, -1}}, {{0, 2}, {1, 1}},
                      {{0, 2}, {1, -1}},  {{0, 1}, {1, -1}}, {{0, 1}, {-1, -1}}};
    const float *direction = sampling->coordinate;
    uint32_t major = 0;
    for (uint32_t axis = 1; axis < 3; axis++)
        major = fabsf(direction[axis]) >= fabsf(direction[major]) ? axis : major;
    uint32_t face = 2 * major + (direction[major] < 0);
    double distance = fabsf(direction[major]), outwards = direction[major] < 0 ? -1 : 1;
    footprint->axes = 2;
    footprint->layer = footprint->layer * FACES + face;
    for (uint32_t axis = 0; axis < 2; axis++) {
        int from = faces[face].axis[axis];
        double sign = faces[face].sign[axis], across = sign * direction[from];
        footprint->at[axis] = across / distance / 2 + 0.5;
        for (uint32_t pixel = 0; pixel < 2; pixel++) {
            const float *slope = sampling->gradients[pixel];
            footprint->slopes[pixel][axis] =
                (distance * sign * slope[from] - across * outwards * slope[major]) / (2 * distance * distance);
        }
    }
}

static Footprint find_footprint(const StandinSampling *sampling) {
    uint32_t layers = sampling->image->extent[2] / (sampling->is_cube ? FACES : 1);
    Footprint footprint = {sampling->axes, sampling->layer < layers ? sampling->layer : layers - 1};
    for (uint32_t axis = 0; axis < sampling->axes; axis++) {
        footprint.at[axis] = sampling->coordinate[axis];
        footprint.slopes[0][axis] = sampling->gradients[0][axis];
        footprint.slopes[1][axis] = sampling->gradients[1][axis];
    }
    if (sampling->is_cube)
        project(sampling, &footprint);
    return footprint;
}

// "Scale Factor Operation" and "LOD Operation", before any clamp.
static double level_of_detail(const StandinSampling *sampling, const Footprint *footprint) {
    if (sampling->detail != STANDIN_GRADIENTS)
        return sampling->level + sampling->bias;
    double scale = 0;
    for (uint32_t pixel = 0; pixel < 2; pixel++) {
        double length = 0;
        for (uint32_t axis = 0; axis < footprint->axes; axis++)
            length = hypot(length, footprint->slopes[pixel][axis] * sampling->image->extent[axis]);
        scale = fmax(scale, length);
    }
    return log2(scale) + sampling->bias;
}

// "Wrapping Operation".
static uint32_t wrap(double index, uint32_t size, AddressMode mode) {
    double period = mode == ADDRESS_REPEAT ? size : 2.0 * size;
    if (mode != ADDRESS_CLAMP_TO_EDGE)
        index -= period * floor(index / period);
    if (mode == ADDRESS_MIRRORED_REPEAT && index >= size)
        index = period - 1 - index;
    return (uint32_t)clamp(index, 0, size - 1);
}

// One lane of the texel that lies `shift` texels from the footprint.
static unsigned fetch(const StandinSampling *sampling, const Footprint *footprint, const StandinImage *level,
                      const double shift[3], uint32_t lane) {
    const WitnessSampler *sampler = sampling->state;
    size_t texel[3] = {0, 0, footprint->layer};
    for (uint32_t axis = 0; axis < footprint->axes; axis++)
        texel[axis] = wrap(floor(footprint->at[axis] * level->extent[axis] + shift[axis]) + sampling->offset[axis],
                           level->extent[axis], sampling->is_cube ? ADDRESS_CLAMP_TO_EDGE : sampler->address);
    const unsigned *words =
        level->words + ((texel[2] * level->extent[1] + texel[1]) * level->pitch + texel[0]) * level->lanes;
    if (!sampling->compares)
        return lane < level->lanes ? words[lane] : lane < 3 ? 0 : level->one;
    float depth;
    memcpy(&depth, words, sizeof depth);
    uint32_t outcome = sampling->reference < depth   ? COMPARE_LESS
                       : sampling->reference > depth ? COMPARE_GREATER
                                                     : COMPARE_EQUAL;
    return sampler->compare & outcome ? STANDIN_FLOAT_ONE : 0;
}

void sample_texture(const StandinSampling *sampling, unsigned result[4]) {
    static const double corners[4][3] = {{-0.5, 0.5}, {0.5, 0.5}, {0.5, -0.5}, {-0.5, -0.5}}, centre[3] = {0};
    const WitnessSampler *sampler = sampling->state;
    Footprint footprint = find_footprint(sampling);
    double detail = level_of_detail(sampling, &footprint);
    double clamped = clamp(detail, fmaxf((float)sampler->least_level, sampling->least_level), sampler->greatest_level);
    uint32_t level = (uint32_t)ceil(clamp(clamped, 0, sampling->image->levels - 1) + 0.5) - 1;
    for (uint32_t lane = 0; lane < 4; lane++) {
        if (sampling->query == STANDIN_SAMPLE)
            result[lane] = fetch(sampling, &footprint, sampling->image + level, centre, lane);
        else if (sampling->query == STANDIN_GATHER)
            result[lane] = fetch(sampling, &footprint, sampling->image, corners[lane], sampling->component);
        else
            result[lane] = bits_of(sampling->query == STANDIN_CLAMPED_LOD ? (float)level : (float)detail);
    }
}
