// The rules are those of [Vulkan, Sampling Operations]. Where a request is undefined in either API, or the
// two may differ, the result may be anything.
#include "oracles/interpret/sampling.h"

#include "ir/opaque.h"
#include "oracles/interpret/format.h"
#include "oracles/interpret/interval.h"
#include "oracles/interpret/opaque.h"

// The least that Vulkan requires of subTexelPrecisionBits and mipmapPrecisionBits, maxSamplerLodBias, and the limits on
// texel offsets [Vulkan, Required Limits].
static const double position_error = 1.0 / 16, level_error = 1.0 / 16, certain_bias = 2;
enum { LEAST_OFFSET = -8, GREATEST_OFFSET = 7 };
enum { LAST_LEVEL = 15, MOST_CANDIDATES = 64, FACES = 6 };

SamplerState sampling_decode(uint64_t bits) {
    return (SamplerState){(bits & 3) % ADDRESS_MODE_COUNT, bits >> 2 & 7, bits >> 5 & LAST_LEVEL, bits >> 9 & 1};
}

uint64_t sampling_encode(SamplerState state) {
    return state.address | state.compare << 2 | state.least_level << 5 | (uint32_t)state.has_one_level << 9;
}

uint32_t sampling_greatest_level(SamplerState state) {
    return state.has_one_level ? state.least_level : LAST_LEVEL;
}

bool sampling_is_depth(const IrProgram *program, uint32_t object) {
    const ImageType *image = &program->world->objects.items[object].image;
    return !image->storage && image->scalar == SHAPE_FLOAT && image->dim != SpvDimBuffer && image->dim != SpvDim3D &&
           (image->depth || program->compared_images >> object % 64 & 1);
}

// Metal's 1D textures have one level.
bool sampling_has_levels(const ImageType *image) {
    return !image->storage && !image->multisampled && image->dim >= SpvDim2D && image->dim <= SpvDimCube;
}

uint32_t sampling_most_levels(const Invocation *invocation, Place image) {
    const ImageType *type = &invocation->program->world->objects.items[image.object].image;
    if (!sampling_has_levels(type))
        return 1;
    uint32_t sides = 0;
    for (Property axis = PROPERTY_WIDTH; axis <= (type->dim == SpvDim3D ? PROPERTY_Z : PROPERTY_HEIGHT); axis++)
        sides |= invocation_property(invocation, image, axis);
    return 32 - __builtin_clz(sides);
}

// One lane of one request.
typedef struct {
    const Invocation *invocation;
    const Value *arguments;
    Place image;
    const WorldObject *object;
    uint32_t axes;            // of a position within a face or a layer
    uint32_t size[3], levels; // along z: the depth, or all layers and faces
    SamplerState sampler;
    Interval position[3]; // normalized
    uint32_t plane;       // the layer and face
    uint32_t lane;        // of the texel
    // What the candidates so far give.
    uint32_t candidates;
    Value found;
    uint64_t first; // the input of the first
} Request;

static Interval float_argument(const Request *request, uint32_t index) {
    return interval_of(request->arguments[index], 32, interval_precision(request->invocation->program, 32));
}

static uint32_t level_size(const Request *request, uint32_t axis, uint32_t level) {
    uint32_t size =
        axis < 2 || request->object->image.dim == SpvDim3D ? request->size[axis] >> level : request->size[axis];
    return size ? size : 1;
}

static bool begin_request(Request *request, Value handle) {
    const Invocation *invocation = request->invocation;
    const World *world = invocation->program->world;
    if (handle.inexact || handle.object >= world->objects.count)
        return false;
    request->image = (Place){handle.object, handle.element};
    request->object = &world->objects.items[handle.object];
    const ImageType *image = &request->object->image;
    if (request->object->kind != OBJECT_IMAGE || image->storage || image->multisampled || image->width == 64 ||
        image->dim > SpvDimCube)
        return false;
    request->axes = image->dim == SpvDim1D ? 1 : image->dim == SpvDim3D ? 3 : 2;
    for (Property axis = PROPERTY_WIDTH; axis <= PROPERTY_Z; axis++)
        request->size[axis] = invocation_property(invocation, request->image, axis);
    request->size[2] *= invocation_property(invocation, request->image, PROPERTY_FACES);
    request->levels = invocation_property(invocation, request->image, PROPERTY_LEVELS);
    return request->levels <= sampling_most_levels(invocation, request->image);
}

// ---- Texels

// A candidate that has no value yet is given that of the first, so that it does not matter which a device takes.
static Value read_lane(Request *request, const uint32_t at[3], uint32_t level) {
    const ImageType *image = &request->object->image;
    uint32_t channels = invocation_property(request->invocation, request->image, PROPERTY_CHANNELS);
    bool is_float = image->scalar == SHAPE_FLOAT;
    if (request->lane >= channels)
        return (Value){request->lane < 3 ? 0 : is_float ? bits_from_float(1, 32) : 1};
    uint64_t index = at[0] + (uint64_t)at[1] * TEXEL_PITCH + ((uint64_t)at[2] << TEXEL_Z_SHIFT) +
                     ((uint64_t)level << TEXEL_SAMPLE_SHIFT);
    InputKey key = {INPUT_MEMORY, 32, request->image.object, request->image.element,
                    .offset = (index * channels + request->lane) * 4};
    Inputs *inputs = request->invocation->inputs;
    const Input *input =
        inputs_get(inputs, key, is_float ? USE_FLOAT : USE_INTEGER, request->candidates ? request->first : 0);
    request->first = request->candidates ? request->first : input->value;
    Value value = format_initial(request->invocation->program->world, key.index, key.offset, (uint32_t)input->value);
    value.origin = inputs_origin(inputs, input);
    return value;
}

// The reference may or may not be clamped to [0, 1] first, which shows only against a depth at an end.
static Value compare_depth(const Request *request, double depth) {
    Interval reference = float_argument(request, SAMPLE_REFERENCE);
    reference = interval_hull(reference, interval_clamp(reference, 0, 1));
    uint32_t outcomes = (reference.low < depth ? COMPARE_LESS : 0) | (reference.high > depth ? COMPARE_GREATER : 0) |
                        (reference.low <= depth && depth <= reference.high ? COMPARE_EQUAL : 0);
    uint32_t passing = outcomes & request->sampler.compare;
    Value value = {0};
    interval_assign(&value, outcomes ? interval_between(passing == outcomes, passing != 0) : reference, 32);
    return value;
}

static void add_candidate(Request *request, const uint32_t at[3], uint32_t level) {
    Value value = read_lane(request, at, level);
    uint32_t origin = value.origin;
    double x = bits_to_float(value.bits, 32);
    if (sampling_is_depth(request->invocation->program, request->image.object)) {
        // The other lanes of a depth image are not the same in the two APIs.
        if (request->lane || value.inexact || !(x == 0 || (x >= interval_format(32).least && x <= 1)))
            value = (Value){.inexact = true};
        else if (request->sampler.compare)
            value = compare_depth(request, x);
    } else if (request->sampler.compare) {
        value = (Value){.inexact = true};
    } else if (request->object->image.scalar == SHAPE_FLOAT && value.bits) { // a sampler need not keep every pattern
        interval_assign(&value, interval_of(value, 32, interval_format(32)), 32);
    }
    if (!request->candidates++) {
        request->found = value;
        request->found.origin = origin;
        return;
    }
    Range all = value_range(request->found);
    if (request->object->image.scalar == SHAPE_FLOAT)
        all = all.form ? range_as(all, range_of_floats(0, 0, 32).form) : all;
    value_assign_range(&request->found, range_hull(all, value_range(value)));
}

// [Vulkan, Wrapping Operation]
static uint32_t wrap(AddressMode address, int64_t i, int64_t size) {
    if (address == ADDRESS_CLAMP_TO_EDGE)
        return (uint32_t)(i < 0 ? 0 : i < size ? i : size - 1);
    int64_t period = address == ADDRESS_REPEAT ? size : 2 * size, within = (i % period + period) % period;
    return (uint32_t)(within < size ? within : period - 1 - within);
}

// The texels that hold the position, once it is moved by `shift` texels and by the request's offset.
static bool add_level(Request *request, uint32_t level, const double shift[3]) {
    bool is_cube = request->object->image.dim == SpvDimCube;
    int64_t first[3] = {0}, count[3] = {1, 1, 1};
    for (uint32_t axis = 0; axis < request->axes; axis++) {
        Value offset = request->arguments[SAMPLE_OFFSET + axis];
        int64_t moved = bits_signed(offset.bits, 32);
        Interval x = request->position[axis];
        double size = level_size(request, axis, level);
        // Hardware keeps a position in fixed point, or as a float.
        double error = position_error + interval_greatest(x) * size * 0x1p-21;
        double low = floor(x.low * size + shift[axis] - error), high = floor(x.high * size + shift[axis] + error);
        if (offset.inexact || moved < LEAST_OFFSET || moved > GREATEST_OFFSET || !(high - low < MOST_CANDIDATES) ||
            fabs(low) > 0x1p15)
            return false;
        // Past the edge of a face, a gather goes on in the next one.
        if (is_cube && shift[axis] != 0 && (low < 0 || high >= size))
            return false;
        first[axis] = (int64_t)low + moved;
        count[axis] = (int64_t)(high - low) + 1;
    }
    int64_t total = count[0] * count[1] * count[2];
    if (request->candidates + total > MOST_CANDIDATES)
        return false;
    for (int64_t i = 0; i < total; i++) {
        int64_t steps[] = {i % count[0], i / count[0] % count[1], i / count[0] / count[1]};
        uint32_t at[3] = {0, 0, request->plane};
        for (uint32_t axis = 0; axis < request->axes; axis++)
            at[axis] = wrap(is_cube ? ADDRESS_CLAMP_TO_EDGE : request->sampler.address, first[axis] + steps[axis],
                            level_size(request, axis, level));
        add_candidate(request, at, level);
    }
    return true;
}

// ---- Positions

// A direction's (s, t, r) on a face: which axis gives each, and its sign [Vulkan, Cube Map Face Selection].
static const struct {
    uint8_t axis;
    int8_t sign;
} face_axes[FACES][3] = {
    {{2, -1}, {1, -1}, {0, 1}}, {{2, 1}, {1, -1}, {0, -1}}, {{0, 1}, {2, 1}, {1, 1}},
    {{0, 1}, {2, -1}, {1, -1}}, {{0, 1}, {1, -1}, {2, 1}},  {{0, -1}, {1, -1}, {2, -1}},
};

static void turn_to_face(uint32_t face, const Interval direction[3], Interval turned[3]) {
    for (uint32_t i = 0; i < 3; i++) {
        Interval x = direction[face_axes[face][i].axis];
        turned[i] = face_axes[face][i].sign < 0 ? interval_negate(x) : x;
    }
}

// Moves the position and its gradients onto the face that it points at. False if devices may differ on the face.
static bool choose_face(Request *request, Interval gradients[2][3]) {
    static const double margin = 1 + 0x1p-7;
    Precision precision = interval_format(32);
    for (uint32_t face = 0; face < FACES; face++) {
        Interval at[3], slope[3];
        turn_to_face(face, request->position, at);
        if (!(at[2].low > margin * interval_greatest(at[0]) && at[2].low > margin * interval_greatest(at[1])))
            continue;
        Interval side = interval_add(precision, at[2], at[2]);
        for (uint32_t axis = 0; axis < 2; axis++)
            request->position[axis] =
                interval_add(precision, interval_divide(precision, at[axis], side), interval_point(0.5));
        // [Vulkan, Cube Map Derivative Transformation]
        for (uint32_t along = 0; along < 2; along++) {
            turn_to_face(face, gradients[along], slope);
            for (uint32_t axis = 0; axis < 2; axis++) {
                Interval drift = interval_multiply(precision, interval_divide(precision, at[axis], at[2]), slope[2]);
                gradients[along][axis] =
                    interval_divide(precision, interval_subtract(precision, slope[axis], drift), side);
            }
        }
        request->plane = request->plane * FACES + face;
        return true;
    }
    return false;
}

// ---- Levels

// The length of a gradient may be approximated by anything from its largest component to sqrt(2) times the sum of them
// [Vulkan, Scale Factor Operation].
static Interval level_of_gradients(const Request *request, Interval gradients[2][3]) {
    double least = 0, greatest = 0;
    for (uint32_t along = 0; along < 2; along++) {
        double sum = 0;
        for (uint32_t axis = 0; axis < request->axes; axis++) {
            Interval x = interval_absolute(gradients[along][axis]);
            if (!interval_is_bounded(x))
                return interval_between(-INFINITY, INFINITY);
            least = fmax(least, x.low * request->size[axis]);
            sum += x.high * request->size[axis];
        }
        greatest = fmax(greatest, M_SQRT2 * sum);
    }
    return interval_between(log2(least), log2(greatest));
}

// [Vulkan, LOD Operation]
static Interval level_of_detail(const Request *request, uint32_t form, Interval gradients[2][3]) {
    Interval level =
        form & SAMPLE_HAS_LEVEL ? float_argument(request, SAMPLE_LEVEL) : level_of_gradients(request, gradients);
    Interval bias = float_argument(request, SAMPLE_BIAS);
    bias = interval_hull(bias, interval_clamp(bias, -certain_bias, certain_bias));
    return interval_between(level.low + bias.low - level_error, level.high + bias.high + level_error);
}

// [Vulkan, Image Level(s) Selection]
static bool add_levels(Request *request, uint32_t form, Interval gradients[2][3]) {
    Interval level = level_of_detail(request, form, gradients), least = interval_point(request->sampler.least_level);
    double greatest = sampling_greatest_level(request->sampler);
    if (form & SAMPLE_HAS_LEAST_LEVEL) {
        Interval asked = float_argument(request, SAMPLE_LEAST_LEVEL);
        if (!(asked.high <= greatest))
            return false;
        least = interval_greater(least, interval_between(asked.low - level_error, asked.high + level_error));
    }
    level = interval_least(interval_greater(level, least), interval_point(greatest));
    level = interval_nearest(interval_clamp(level, 0, request->levels - 1));
    if (!interval_is_bounded(level))
        return false;
    for (uint32_t i = (uint32_t)level.low; i <= (uint32_t)level.high; i++)
        if (!add_level(request, i, (double[3]){0}))
            return false;
    return true;
}

// The four texels that a linear filter would take, from (i0, j1) round to (i0, j0) [Vulkan, Texel Gathering].
static bool add_gathered(Request *request, uint32_t corner) {
    Value component = request->arguments[SAMPLE_COMPONENT];
    request->lane = (uint32_t)component.bits;
    // It reads the base level, but whether a sampler's least level moves that is not settled.
    return !component.inexact && component.bits < 4 && (!request->sampler.least_level || request->levels == 1) &&
           add_level(request, 0, (double[3]){corner == 1 || corner == 2 ? 0.5 : -0.5, corner < 2 ? 0.5 : -0.5});
}

// ---- Requests

static bool read_sampler(Request *request, uint32_t form, bool has_open_level) {
    const World *world = request->invocation->program->world;
    Value handle = request->arguments[SAMPLE_SAMPLER];
    const WorldObject *object = handle.object < world->objects.count ? &world->objects.items[handle.object] : NULL;
    if (handle.inexact || !object || (object->kind != OBJECT_SAMPLER && !object->image.combined))
        return false;
    bool compares = form & SAMPLE_HAS_REFERENCE;
    InputKey key = {INPUT_SAMPLER, 32, handle.object, handle.element};
    uint64_t asked = (compares ? SAMPLER_COMPARES : 0) | (has_open_level ? SAMPLER_HAS_OPEN_LEVEL : 0);
    request->sampler = sampling_decode(inputs_get(request->invocation->inputs, key, USE_INTEGER, asked)->value);
    return compares == (request->sampler.compare != 0);
}

static bool sample(Request *request, const Value given[2][3]) {
    const Value *arguments = request->arguments;
    const ImageType *image = &request->object->image;
    uint32_t form = (uint32_t)arguments[SAMPLE_FORM].bits, kind = form >> SAMPLE_KIND_SHIFT;
    bool is_implicit = kind != SAMPLING_GATHER && !(form & (SAMPLE_HAS_LEVEL | SAMPLE_HAS_GRADIENTS));
    Interval gradients[2][3];
    for (uint32_t axis = 0; axis < 3; axis++) {
        request->position[axis] = float_argument(request, SAMPLE_COORDINATE + axis);
        for (uint32_t along = 0; along < 2; along++)
            gradients[along][axis] = !is_implicit ? float_argument(request, SAMPLE_GRADIENT + 3 * along + axis)
                                     : given      ? interval_of(given[along][axis], 32, interval_format(32))
                                                  : interval_unbounded();
    }
    // Vulkan clamps a layer that is out of range, and Metal does not say.
    Value layer = arguments[SAMPLE_LAYER];
    request->plane = (uint32_t)layer.bits;
    if (kind > SAMPLING_GATHER || layer.inexact ||
        layer.bits >= invocation_property(request->invocation, request->image, PROPERTY_Z) ||
        !read_sampler(request, form, is_implicit && !given) ||
        (image->dim == SpvDimCube && !choose_face(request, gradients)))
        return false;
    return kind == SAMPLING_GATHER ? add_gathered(request, request->lane) : add_levels(request, form, gradients);
}

static bool fetch(Request *request) {
    const Value *at = request->arguments + FETCH_TEXEL, *level = request->arguments + FETCH_LEVEL;
    if (level->inexact || level->bits >= request->levels)
        return false;
    for (uint32_t axis = 0; axis < 3; axis++)
        if (at[axis].inexact || at[axis].bits >= level_size(request, axis, level->bits))
            return false;
    add_candidate(request, (uint32_t[]){at[0].bits, at[1].bits, at[2].bits}, level->bits);
    return true;
}

Value sampling_compute(const Invocation *invocation, const IrInstruction *it, const Value *arguments,
                       const Value gradients[2][3]) {
    const IrOpaque *opaque = &invocation->program->opaques.items[it->index];
    Value result = opaque_unknown(opaque, it->width, arguments);
    Request request = {invocation, arguments, .lane = opaque->lane};
    if (result.poison || !begin_request(&request, arguments[SAMPLE_IMAGE]) ||
        !(opaque->meaning == OPAQUE_FETCH ? fetch(&request) : sample(&request, gradients)))
        return result;
    bool is_float = request.object->image.scalar == SHAPE_FLOAT;
    if (it->width == 32)
        return request.found;
    return value_compute(invocation->program, is_float ? OP_FCONVERT : OP_ZEXT, 32, it->width, &request.found);
}
