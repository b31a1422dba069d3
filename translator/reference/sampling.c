// Sampling, gathers and queries of the level of detail: section 6.12 of the MSL specification.
#include "translator/reference/lowering.h"

typedef struct {
    SpvOp opcode;
    const char *member;
    bool projects, compares, gathers;
} SamplingForm;

static const SamplingForm forms[] = {
    {SpvOpImageSampleImplicitLod, "sample"},
    {SpvOpImageSampleExplicitLod, "sample"},
    {SpvOpImageSampleDrefImplicitLod, "sample_compare", .compares = true},
    {SpvOpImageSampleDrefExplicitLod, "sample_compare", .compares = true},
    {SpvOpImageSampleProjImplicitLod, "sample", .projects = true},
    {SpvOpImageSampleProjExplicitLod, "sample", .projects = true},
    {SpvOpImageSampleProjDrefImplicitLod, "sample_compare", .projects = true, .compares = true},
    {SpvOpImageSampleProjDrefExplicitLod, "sample_compare", .projects = true, .compares = true},
    {SpvOpImageGather, "gather", .gathers = true},
    {SpvOpImageDrefGather, "gather_compare", .compares = true, .gathers = true},
    {SpvOpImageQueryLod},
};

typedef struct {
    Lowering *lowering;
    const SpirvInstruction *instruction;
    const SamplingForm *form;
    const SpirvInstruction *image;
    SpvDim dim;    // of the texture
    uint32_t axes; // of the image
    const char *texture;
    bool is_depth;
} Sampling;

static const SamplingForm *form_of(SpvOp opcode) {
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        if (forms[i].opcode == opcode)
            return &forms[i];
    return NULL;
}

bool sampling_compares(SpvOp opcode) {
    return form_of(opcode) && form_of(opcode)->compares;
}

static const char *wide_lane(Lowering *lowering, Place value, uint32_t lane, LaneKind kind) {
    Numeric given = type_numeric(lowering, value.type);
    const char *text = given.lanes > 1 ? place_part(lowering, value, lane).text : value.text;
    given.lanes = 1;
    Numeric narrow = {kind, given.width, 1};
    return numeric_convert(lowering, numeric_convert(lowering, text, given, narrow), narrow, (Numeric){kind, 32, 1});
}

static const char *float_lane(Lowering *lowering, uint32_t id, uint32_t lane) {
    return wide_lane(lowering, place_of_value(lowering, id), lane, LANE_FLOAT);
}

// A vector with a lane for each axis of the texture. A 1D image in a 2D texture gets `row` as its second.
static const char *axis_vector(const Sampling *it, Place value, LaneKind kind, const char *row) {
    Lowering *lowering = it->lowering;
    Text lanes = {lowering->arena};
    for (uint32_t i = 0; i < it->axes; i++)
        list_append(&lanes, wide_lane(lowering, value, i, kind));
    bool has_row = it->axes == 1 && it->dim == SpvDim2D;
    if (has_row)
        list_append(&lanes, row);
    return lowering_format(lowering, "%s(%s)", numeric_name(lowering, (Numeric){kind, 32, it->axes + has_row}),
                           text_string(&lanes));
}

static const char *projected(const Sampling *it, const char *value) {
    if (!it->form->projects)
        return value;
    return lowering_format(it->lowering, "%s / %s", value,
                           float_lane(it->lowering, it->instruction->operands[1], it->axes));
}

// [Vulkan, Cube Map Face Selection]: the coordinates within the face, and its number.
static const char cube_face[] =
    "static inline float3 _cube_face(float3 at) {\n"
    "    float3 size = abs(at);\n"
    "    float4 x = float4(at.x >= 0.0f ? -at.z : at.z, -at.y, size.x, at.x >= 0.0f ? 0.0f : 1.0f);\n"
    "    float4 y = float4(at.x, at.y >= 0.0f ? at.z : -at.z, size.y, at.y >= 0.0f ? 2.0f : 3.0f);\n"
    "    float4 z = float4(at.z >= 0.0f ? at.x : -at.x, -at.y, size.z, at.z >= 0.0f ? 4.0f : 5.0f);\n"
    "    float4 major = size.x >= size.y && size.x >= size.z ? x : size.y >= size.x && size.y >= size.z ? y : z;\n"
    "    return float3(0.5f * (major.xy / major.z + 1.0f), major.w);\n"
    "}";

// The sampler, the coordinate and the layer, of a cube array that is bound as an array of its faces.
static Text face_arguments(const Sampling *it) {
    Lowering *lowering = it->lowering;
    const uint32_t *operands = it->instruction->operands;
    lowering_declare(lowering, cube_face);
    const char *face = name_fresh(lowering, "face");
    line_add(lowering, "float3 %s = _cube_face(%s);", face,
             axis_vector(it, place_of_value(lowering, operands[1]), LANE_FLOAT, NULL));
    Text arguments = {lowering->arena};
    text_format(&arguments, "%1$s, %2$s.xy, uint(%2$s.z) + uint(rint(%3$s)) * 6u",
                image_handle(lowering, operands[0], PART_COMPANION), face, float_lane(lowering, operands[1], 3));
    return arguments;
}

// The sampler and the coordinate.
static Text first_arguments(const Sampling *it) {
    Lowering *lowering = it->lowering;
    const uint32_t *operands = it->instruction->operands;
    Text arguments = {lowering->arena};
    list_append(&arguments, image_handle(lowering, operands[0], PART_COMPANION));
    if (it->axes == 1 && it->dim == SpvDim2D)
        text_format(&arguments, ", float2(%s, 0.5f)", projected(it, float_lane(lowering, operands[1], 0)));
    else
        list_append(&arguments,
                    projected(it, axis_vector(it, place_of_value(lowering, operands[1]), LANE_FLOAT, NULL)));
    return arguments;
}

// Apple's GPUs want each gradient of a cube projected on the face, though not scaled, and in the lanes that they read.
static const char cube_gradient[] =
    "static inline float3 _on_face(float3 at, float3 step) {\n"
    "    bool is_x = abs(at.x) >= max(abs(at.y), abs(at.z)), is_y = abs(at.y) >= abs(at.z);\n"
    "    at = is_x ? at.yzx : is_y ? at.xzy : at;\n"
    "    step = is_x ? step.yzx : is_y ? step.xzy : step;\n"
    "    float2 moved = step.xy - at.xy / at.z * step.z;\n"
    "    return is_x ? moved.xxy : moved.xyx;\n"
    "}";

static void add_gradient(const Sampling *it, const char *steps[2], Text *arguments) {
    Lowering *lowering = it->lowering;
    if (image_has_faces(lowering, it->image))
        option_refuse(lowering, OPTION_EMULATE_CUBE_ARRAY);
    for (uint32_t i = 0; i < 2 && it->dim == SpvDimCube && lowering->target->stage.adjusts_cube_gradient.value; i++) {
        lowering_declare(lowering, cube_gradient);
        Place direction = place_of_value(lowering, it->instruction->operands[1]);
        steps[i] =
            lowering_format(lowering, "_on_face(%s, %s)", axis_vector(it, direction, LANE_FLOAT, NULL), steps[i]);
    }
    text_format(arguments, ", gradient%s(%s, %s)",
                it->dim == SpvDimCube ? "cube"
                : it->dim == SpvDim3D ? "3d"
                                      : "2d",
                steps[0], steps[1]);
}

// A step of 2^(level - 1/2) texels along each axis selects that level.
static void add_level_as_gradient(const Sampling *it, uint32_t level, Text *arguments) {
    Lowering *lowering = it->lowering;
    const char *size = lowering_format(
        lowering, it->dim == SpvDimCube ? "float3(%s.get_width())" : "float2(%1$s.get_width(), %1$s.get_height())",
        it->texture);
    const char *step = lowering_format(lowering, "exp2(%s - 0.5f) / %s", float_lane(lowering, level, 0), size);
    add_gradient(it, (const char *[]){step, step}, arguments);
}

static void add_level(const Sampling *it, const ImageOperands *operands, Text *arguments) {
    Lowering *lowering = it->lowering;
    bool is_biased = operands->bias && !literal_is_zero(lowering, operands->bias);
    bool chooses = is_biased || operands->gradient[0] || operands->least_level ||
                   (operands->level && !literal_is_zero(lowering, operands->level));
    // Even with one level, the level of detail chooses between the filters.
    if (chooses && (it->dim == SpvDim1D || it->form->gathers))
        lowering_decline(lowering, "Metal has no levels of detail in 1D textures or in gathers");
    if (it->dim == SpvDim1D || it->form->gathers)
        return;
    bool as_gradient = operands->level && it->form->compares && OPERAND(it->image, arrayed) &&
                       lowering->target->stage.level_as_gradient.value;
    if ((chooses || as_gradient) && it->form->compares)
        lowering_require_each(lowering, 20300, 10000, "comparison at a chosen level of detail");
    if (is_biased)
        text_format(arguments, ", bias(%s)", float_lane(lowering, operands->bias, 0));
    if (as_gradient)
        add_level_as_gradient(it, operands->level, arguments);
    else if (operands->level)
        text_format(arguments, ", level(%s)", float_lane(lowering, operands->level, 0));
    if (operands->gradient[0]) {
        const char *steps[2];
        for (uint32_t i = 0; i < 2; i++)
            steps[i] = axis_vector(it, place_of_value(lowering, operands->gradient[i]), LANE_FLOAT, "0.0f");
        add_gradient(it, steps, arguments);
    }
    if (operands->least_level) {
        lowering_require(lowering, 20200, "min_lod_clamp");
        text_format(arguments, ", min_lod_clamp(%s)", float_lane(lowering, operands->least_level, 0));
    }
}

// [Vulkan, Component Swizzle]: a byte of the mapping is a VkComponentSwizzle, so no view leads to `otherwise`.
static const char *swizzled(Lowering *lowering, uint32_t image, uint32_t component, const char *const choices[4],
                            const char *otherwise) {
    lowering_declare(lowering,
                     "template <typename T>\n"
                     "static inline T _swizzled(uint mapping, uint shift, T own, T r, T g, T b, T a, T otherwise) {\n"
                     "    uint s = mapping >> shift & 255u;\n"
                     "    if (mapping == 0u) return own;\n"
                     "    return s == 0u ? own : s == 1u ? T(0) : s == 2u ? T(1)\n"
                     "         : s == 3u ? r : s == 4u ? g : s == 5u ? b : s == 6u ? a : otherwise;\n"
                     "}");
    return lowering_format(lowering, "_swizzled(%s, %uu, %s, %s, %s, %s, %s, %s)",
                           image_handle(lowering, image, PART_SWIZZLE), 8 * component, choices[component], choices[0],
                           choices[1], choices[2], choices[3], otherwise);
}

// A local with four lanes of the image's element.
static const char *keep_texel(Lowering *lowering, uint32_t image, const char *texel) {
    Numeric lanes = image_element(lowering, image_type(lowering, spirv_type_of(lowering->module, image))->id);
    lanes.lanes = 4;
    const char *local = name_fresh(lowering, "texel");
    line_add(lowering, "%s %s = %s;", numeric_name(lowering, lanes), local, texel);
    return local;
}

const char *sampling_swizzle(Lowering *lowering, uint32_t image, const char *texel) {
    if (!lowering->target->resources.swizzles_samples.value)
        return texel;
    const char *given = keep_texel(lowering, image, texel), *mapped = keep_texel(lowering, image, given), *lanes[4];
    for (uint32_t i = 0; i < 4; i++)
        lanes[i] = lowering_format(lowering, "%s.%c", given, "xyzw"[i]);
    for (uint32_t i = 0; i < 4; i++)
        line_add(lowering, "%s.%c = %s;", mapped, "xyzw"[i], swizzled(lowering, image, i, lanes, lanes[3]));
    return mapped;
}

// `call` lacks only the component and its closing parenthesis.
static const char *gather_component(const Sampling *it, const char *call, uint32_t component) {
    if (!it->is_depth)
        return lowering_format(it->lowering, "%s, component::%c)", call, "xyzw"[component]);
    // [Vulkan, Conversion to RGBA]
    return !component ? lowering_format(it->lowering, "%s)", call) : component == 3 ? "float4(1.0f)" : "float4(0.0f)";
}

static const char *gather(const Sampling *it, const char *call) {
    Lowering *lowering = it->lowering;
    const uint32_t *ids = it->instruction->operands;
    uint32_t component = it->form->compares ? 0 : literal_value(lowering, ids[2]) % 4;
    if (!lowering->target->resources.swizzles_samples.value)
        return gather_component(it, call, component);
    const char *choices[4];
    for (uint32_t i = 0; i < 4; i++)
        choices[i] = keep_texel(lowering, ids[0], gather_component(it, call, i));
    return swizzled(lowering, ids[0], component, choices, choices[component]);
}

// The value, with the arguments up to the offset given. `offset` is NULL if there is none.
static const char *finish_call(const Sampling *it, const char *arguments, const Place *offset) {
    Lowering *lowering = it->lowering;
    Text call = {lowering->arena};
    text_format(&call, "%s.%s(%s", it->texture, it->form->member, arguments);
    if (offset)
        list_append(&call, axis_vector(it, *offset, LANE_SIGNED, "0"));
    else if (it->form->gathers && it->dim == SpvDim2D)
        list_append(&call, "int2(0)");
    if (it->form->gathers)
        return gather(it, text_string(&call));
    text_append(&call, ")");
    const char *texel = image_whole_texel(lowering, text_string(&call), it->is_depth);
    return lowering_format(lowering, "%s%s", sampling_swizzle(lowering, it->instruction->operands[0], texel),
                           it->form->compares ? ".x" : "");
}

// [Vulkan, Texel Gathering]: each offset gives the texel at (i0, j0), which is the last of a gather.
static const char *gather_each(const Sampling *it, const char *arguments, uint32_t offsets) {
    Lowering *lowering = it->lowering;
    Place array = place_of_value(lowering, offsets);
    Text lanes = {lowering->arena};
    for (uint32_t i = 0; i < 4; i++) {
        Place offset = place_part(lowering, array, i);
        list_append(&lanes, lowering_format(lowering, "%s.w", finish_call(it, arguments, &offset)));
    }
    return text_string(&lanes);
}

static const char *sample(const Sampling *it) {
    Lowering *lowering = it->lowering;
    const uint32_t *ids = it->instruction->operands;
    ImageOperands operands = image_operands(lowering, it->instruction, it->form->compares || it->form->gathers ? 3 : 2);
    bool has_faces = image_has_faces(lowering, it->image);
    Text arguments = has_faces ? face_arguments(it) : first_arguments(it);
    if (OPERAND(it->image, arrayed) && !has_faces)
        text_format(&arguments, ", uint(rint(%s))", float_lane(lowering, ids[1], it->axes));
    if (it->form->compares)
        list_append(&arguments, projected(it, float_lane(lowering, ids[2], 0)));
    add_level(it, &operands, &arguments);
    if (operands.offsets)
        return gather_each(it, text_string(&arguments), operands.offsets);
    if (operands.offset && it->dim == SpvDim1D && !literal_is_zero(lowering, operands.offset))
        lowering_decline(lowering, "Metal has no offsets in 1D textures");
    if (!operands.offset || it->dim == SpvDim1D)
        return finish_call(it, text_string(&arguments), NULL);
    Place offset = place_of_value(lowering, operands.offset);
    return finish_call(it, text_string(&arguments), &offset);
}

static const char *query_level(const Sampling *it) {
    Lowering *lowering = it->lowering;
    lowering_require_each(lowering, 20200, 20300, "queries of the level of detail");
    if (it->dim == SpvDim1D)
        lowering_decline(lowering, "Metal has no levels of detail in 1D textures");
    if (image_has_faces(lowering, it->image))
        option_refuse(lowering, OPTION_EMULATE_CUBE_ARRAY);
    Text arguments = first_arguments(it);
    return lowering_format(lowering, "%1$s.calculate_clamped_lod(%2$s), %1$s.calculate_unclamped_lod(%2$s)",
                           it->texture, text_string(&arguments));
}

bool sampling_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    Sampling it = {lowering, instruction, form_of(instruction->opcode)};
    if (!it.form)
        return false;
    uint32_t handle = instruction->operands[0];
    it.image = image_type(lowering, lowering_definition(lowering, handle)->type);
    it.dim = image_texture_dim(lowering, it.image);
    it.axes = OPERAND(it.image, dim) == SpvDim1D ? 1 : OPERAND(it.image, dim) == SpvDim2D ? 2 : 3;
    it.texture = image_handle(lowering, handle, PART_ITSELF);
    it.is_depth = image_is_depth(lowering, handle);
    line_define(lowering, lowering_format(lowering, "%s(%s)", type_name(lowering, instruction->type),
                                          it.form->member ? sample(&it) : query_level(&it)));
    return true;
}
