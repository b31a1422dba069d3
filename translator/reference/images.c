// Images as Metal textures: their types, their coordinates, and plain reads, writes and queries.
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"

const SpirvInstruction *image_handle_type(Lowering *lowering, uint32_t type) {
    const SpirvInstruction *definition = lowering_definition(lowering, type);
    if (definition->opcode == SpvOpTypePointer && OPERAND(definition, storage_class) == SpvStorageClassUniformConstant)
        definition = lowering_definition(lowering, OPERAND(definition, pointee));
    if (spirv_is_array_type(definition->opcode))
        definition = lowering_definition(lowering, OPERAND(definition, element_type));
    return definition->opcode >= SpvOpTypeImage && definition->opcode <= SpvOpTypeSampledImage ? definition : NULL;
}

const SpirvInstruction *image_type(Lowering *lowering, uint32_t type) {
    const SpirvInstruction *handle = image_handle_type(lowering, type);
    if (!handle || handle->opcode == SpvOpTypeSampler)
        return NULL;
    return handle->opcode == SpvOpTypeImage ? handle : lowering_definition(lowering, OPERAND(handle, image_type));
}

// Whether a handle is that of the instruction's first operand, or lies within it.
static bool passes_handle(SpvOp opcode) {
    return spirv_is_access_chain(opcode) || opcode == SpvOpLoad || opcode == SpvOpImage ||
           opcode == SpvOpSampledImage || opcode == SpvOpCopyObject;
}

// The entity of the variable or the parameter that an image comes from.
static Entity *image_source(Lowering *lowering, uint32_t id) {
    while (passes_handle(lowering_definition(lowering, id)->opcode))
        id = lowering_definition(lowering, id)->operands[0];
    return &lowering->entities[id];
}

bool image_is_depth(Lowering *lowering, uint32_t id) {
    return image_source(lowering, id)->is_depth;
}

// Passes the mark from parameters to arguments, or the other way. Returns whether any is new.
static bool spread_depths(Lowering *lowering, bool to_callers) {
    const SpirvInstructions *instructions = &lowering->module->instructions;
    bool spread = false;
    SPIRV_FOR_EACH (i, call, instructions, SpvOpFunctionCall) {
        uint32_t position = lowering->index.positions[OPERAND(call, function)];
        for (uint32_t k = 1; k < call->count; k++) {
            position++;
            const SpirvInstruction *parameter = spirv_seek(instructions, SpvOpFunctionParameter, &position);
            if (!parameter || !image_type(lowering, parameter->type))
                continue;
            Entity *ends[] = {&lowering->entities[parameter->id], image_source(lowering, call->operands[k])};
            spread |= ends[!to_callers]->is_depth && !ends[to_callers]->is_depth;
            ends[to_callers]->is_depth |= ends[!to_callers]->is_depth;
        }
    }
    return spread;
}

// Only a depth texture can be compared with. A colour texture serves for all else, whatever its format.
void image_find_depths(Lowering *lowering) {
    const SpirvInstructions *instructions = &lowering->module->instructions;
    bool any = false;
    for (uint32_t i = lowering->index.body; i < instructions->count; i++)
        if (sampling_compares(instructions->items[i]->opcode))
            any = image_source(lowering, instructions->items[i]->operands[0])->is_depth = true;
    for (int to_callers = 1; any && to_callers >= 0; to_callers--)
        while (spread_depths(lowering, to_callers))
            continue;
}

Numeric image_element(Lowering *lowering, uint32_t image) {
    return type_numeric(lowering, OPERAND(lowering_definition(lowering, image), sampled_type));
}

bool image_is_storage(const SpirvInstruction *image) {
    return spirv_is_storage_image(image);
}

bool image_has_faces(const Lowering *lowering, const SpirvInstruction *image) {
    return OPERAND(image, dim) == SpvDimCube && OPERAND(image, arrayed) &&
           lowering->target->resources.emulates_cube_arrays;
}

SpvDim image_texture_dim(Lowering *lowering, const SpirvInstruction *image) {
    SpvDim dim = OPERAND(image, dim);
    if ((dim == SpvDimBuffer && !options_get(lowering->options, OPTION_TEXTURE_BUFFER_NATIVE)) ||
        (dim == SpvDim1D && options_get(lowering->options, OPTION_TEXTURE_1D_AS_2D)) || dim == SpvDimSubpassData ||
        image_has_faces(lowering, image))
        return SpvDim2D;
    return dim;
}

bool image_is_fetched(Lowering *lowering, const SpirvInstruction *image) {
    return image && OPERAND(image, dim) == SpvDimSubpassData && lowering->target->stage.fetches_attachments;
}

static bool has_layers(const Lowering *lowering, const SpirvInstruction *image) {
    const TargetStage *stage = &lowering->target->stage;
    return OPERAND(image, dim) == SpvDimSubpassData
               ? stage->views.value != VIEWS_NONE || stage->layers_attachments.value
               : OPERAND(image, arrayed);
}

static void check_texture(Lowering *lowering, const SpirvInstruction *image, Numeric element, bool is_depth) {
    SpvDim dim = image_texture_dim(lowering, image);
    bool arrayed = has_layers(lowering, image);
    if (arrayed && (dim == SpvDim3D || OPERAND(image, dim) == SpvDimBuffer))
        lowering_decline(lowering, "Metal has no arrays of 3D textures or of texel buffers");
    if (is_depth && ((dim != SpvDim2D && dim != SpvDimCube) || element.kind != LANE_FLOAT))
        lowering_decline(lowering, "Metal compares only with 2D and cube textures of floats");
    if (arrayed && dim == SpvDimCube && lowering->target->ios)
        lowering_require(lowering, 20000, "cube arrays on iOS");
    if (arrayed && OPERAND(image, ms))
        lowering_require_each(lowering, 20000, 20300, "multisampled arrays");
    if (dim == SpvDimBuffer)
        lowering_require(lowering, 20100, "texture_buffer");
    if (element.width == 64 && element.kind != LANE_UNSIGNED)
        lowering_decline(lowering, "Metal has no 64-bit textures but those of ulong");
    if (element.width == 64)
        lowering_require(lowering, 30100, "64-bit textures");
}

const char *image_texture_name(Lowering *lowering, uint32_t image, Numeric element, bool is_depth) {
    static const char *const shapes[] = {
        [SpvDim1D] = "1d", [SpvDim2D] = "2d", [SpvDim3D] = "3d", [SpvDimCube] = "cube", [SpvDimBuffer] = "_buffer"};
    const SpirvInstruction *type = lowering_definition(lowering, image);
    if (image_is_fetched(lowering, type))
        return numeric_name(lowering, (Numeric){element.kind, element.width, 4});
    SpvDim dim = image_texture_dim(lowering, type);
    if (dim >= COUNT_OF(shapes) || !shapes[dim])
        lowering_decline(lowering, "the reference translator lacks %s images", spirv_enumerant_name("Dim", dim));
    check_texture(lowering, type, element, is_depth);
    bool is_writable = image_is_storage(type) && !OPERAND(type, ms);
    bool is_coherent = is_writable && lowering->is_coherent && lowering->version >= 30200;
    return lowering_format(lowering, "%s%s%s%s<%s%s%s>", is_depth ? "depth" : "texture", shapes[dim],
                           OPERAND(type, ms) ? "_ms" : "", has_layers(lowering, type) ? "_array" : "",
                           numeric_name(lowering, element), is_writable ? ", access::read_write" : "",
                           is_coherent ? ", memory_coherence_device" : "");
}

const char *image_handle(Lowering *lowering, uint32_t id, Part part) {
    const SpirvInstruction *origin = lowering_definition(lowering, id);
    const char *index = NULL;
    while (origin->opcode != SpvOpVariable && origin->opcode != SpvOpFunctionParameter) {
        if (!passes_handle(origin->opcode))
            lowering_decline(lowering, "the reference translator lacks images from %s",
                             spirv_opcode_name(origin->opcode));
        if (spirv_is_access_chain(origin->opcode) && HAS_OPERAND(origin, indexes))
            index = value_of(lowering, OPERAND(origin, indexes));
        bool is_sampler = part == PART_COMPANION && origin->opcode == SpvOpSampledImage;
        part = is_sampler ? PART_ITSELF : part;
        origin = lowering_definition(lowering, origin->operands[is_sampler]);
    }
    if (!image_handle_type(lowering, origin->type))
        lowering_decline(lowering, "the reference translator lacks images in other variables than descriptors");
    const char *name = interface_use(lowering, origin->id, part);
    if (!index)
        return name;
    if (lowering_definition(lowering, spirv_pointee(lowering->module, origin->id))->opcode == SpvOpTypeRuntimeArray)
        return lowering_format(lowering, "%s[%s].at", name, index);
    bool is_backing = interface_kind(lowering, (Need){origin->id, part}) == SLOT_BACKING;
    return lowering_format(lowering, is_backing ? "%s.at[%s]" : "%s[%s]", name, index);
}

static const char *unsigned_lane(Lowering *lowering, uint32_t id, uint32_t lane) {
    Numeric numeric = value_numeric(lowering, id);
    numeric.lanes = 1;
    return numeric_convert(lowering, value_lane(lowering, id, lane), numeric, (Numeric){LANE_UNSIGNED, 32, 1});
}

static const char *moved_lane(Lowering *lowering, uint32_t coordinate, uint32_t offset, uint32_t lane) {
    const char *text = unsigned_lane(lowering, coordinate, lane);
    return offset ? lowering_format(lowering, "(%s + %s)", text, unsigned_lane(lowering, offset, lane)) : text;
}

// Without texture_buffer, a texel buffer is folded into the rows of a 2D texture.
static void fold_texel_buffer(Lowering *lowering, Texel *texel) {
    uint32_t fixed = options_get(lowering->options, OPTION_TEXEL_BUFFER_WIDTH);
    const char *width =
        fixed ? lowering_format(lowering, "%uu", fixed) : lowering_format(lowering, "%s.get_width()", texel->texture);
    texel->y = lowering_format(lowering, "%s / %s", texel->x, width);
    texel->x = lowering_format(lowering, "%s %% %s", texel->x, width);
}

Texel image_texel(Lowering *lowering, uint32_t image, uint32_t coordinate, uint32_t offset, bool linear) {
    const SpirvInstruction *type = image_type(lowering, lowering_definition(lowering, image)->type);
    SpvDim dim = OPERAND(type, dim);
    bool arrayed = OPERAND(type, arrayed);
    Texel texel = {.image = type->id,
                   .is_depth = image_is_depth(lowering, image),
                   .texture = image_handle(lowering, image, PART_ITSELF)};
    uint32_t lane = 0;
    texel.x = moved_lane(lowering, coordinate, offset, lane++);
    if (dim != SpvDim1D && dim != SpvDimBuffer)
        texel.y = moved_lane(lowering, coordinate, offset, lane++);
    if (dim == SpvDim3D) {
        texel.z = moved_lane(lowering, coordinate, offset, lane);
    } else if (dim == SpvDimCube && !image_has_faces(lowering, type)) {
        texel.face = unsigned_lane(lowering, coordinate, lane);
        if (arrayed) {
            texel.layer = lowering_format(lowering, "%s / 6u", texel.face);
            texel.face = lowering_format(lowering, "%s %% 6u", texel.face);
        }
    } else if (arrayed) {
        texel.layer = unsigned_lane(lowering, coordinate, lane);
    }
    if (dim == SpvDimSubpassData) {
        texel.x = lowering_format(lowering, "%s.x + %s", extra_use(lowering, EXTRA_PIXEL), texel.x);
        texel.y = lowering_format(lowering, "%s.y + %s", extra_use(lowering, EXTRA_PIXEL), texel.y);
        texel.layer = has_layers(lowering, type) ? extra_use(lowering, EXTRA_LAYER) : NULL;
    } else if (!linear && image_texture_dim(lowering, type) != dim) {
        if (dim == SpvDimBuffer)
            fold_texel_buffer(lowering, &texel);
        else if (dim == SpvDim1D)
            texel.y = "0u";
    }
    return texel;
}

const char *texel_position(Lowering *lowering, const Texel *texel) {
    Text text = {lowering->arena};
    if (texel->z)
        text_format(&text, "uint3(%s, %s, %s)", texel->x, texel->y, texel->z);
    else if (texel->y)
        text_format(&text, "uint2(%s, %s)", texel->x, texel->y);
    else
        text_append(&text, texel->x);
    if (texel->face)
        text_format(&text, ", %s", texel->face);
    if (texel->layer)
        text_format(&text, ", %s", texel->layer);
    return text_string(&text);
}

void texel_fence(Lowering *lowering, const Texel *texel) {
    line_add(lowering, "%s.fence();", texel->texture);
}

ImageOperands image_operands(Lowering *lowering, const SpirvInstruction *instruction, uint32_t mask_position) {
    ImageOperands operands = {0};
    uint32_t scope;
    // In the order of their bits, which is that of their ids. The other bits take no id, and change no value.
    const struct {
        uint32_t bit;
        uint32_t *id;
    } fields[] = {
        {SpvImageOperandsBiasMask, &operands.bias},
        {SpvImageOperandsLodMask, &operands.level},
        {SpvImageOperandsGradMask, &operands.gradient[0]},
        {SpvImageOperandsGradMask, &operands.gradient[1]},
        {SpvImageOperandsConstOffsetMask, &operands.offset},
        {SpvImageOperandsOffsetMask, &operands.offset},
        {SpvImageOperandsConstOffsetsMask, &operands.offsets},
        {SpvImageOperandsSampleMask, &operands.sample},
        {SpvImageOperandsMinLodMask, &operands.least_level},
        {SpvImageOperandsMakeTexelAvailableMask, &scope},
        {SpvImageOperandsMakeTexelVisibleMask, &scope},
        {SpvImageOperandsOffsetsMask, &operands.offsets},
    };
    uint32_t mask = instruction->count > mask_position ? instruction->operands[mask_position] : 0;
    uint32_t next = mask_position + 1;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (mask & fields[i].bit && next < instruction->count)
            *fields[i].id = instruction->operands[next++];
    uint32_t image = image_type(lowering, lowering_definition(lowering, instruction->operands[0])->type)->id;
    LaneKind kind = image_element(lowering, image).kind;
    if ((mask & SpvImageOperandsSignExtendMask && kind != LANE_SIGNED) ||
        (mask & SpvImageOperandsZeroExtendMask && kind != LANE_UNSIGNED))
        lowering_decline(lowering, "the reference translator lacks texels that are extended against their type");
    return operands;
}

// The sample or the level of detail, as a last argument.
static const char *level_argument(Lowering *lowering, const ImageOperands *operands, const Texel *texel) {
    const SpirvInstruction *image = lowering_definition(lowering, texel->image);
    uint32_t level = OPERAND(image, ms) ? operands->sample : operands->level;
    if (level && !texel->y && !literal_is_zero(lowering, level))
        lowering_decline(lowering, "Metal has no levels of detail in 1D textures");
    return level && texel->y ? lowering_format(lowering, ", %s", unsigned_lane(lowering, level, 0)) : "";
}

// [Vulkan, Conversion to RGBA]
const char *image_whole_texel(Lowering *lowering, const char *given, bool is_depth) {
    return is_depth ? lowering_format(lowering, "float4(%s, 0.0f, 0.0f, 1.0f)", given) : given;
}

static const char *texel_value(Lowering *lowering, const SpirvInstruction *instruction, const SpirvInstruction *type) {
    if (image_is_fetched(lowering, type)) {
        if (OPERAND(type, ms))
            lowering_decline(lowering, "Metal fetches only the fragment's own sample from an attachment");
        return image_handle(lowering, OPERAND(instruction, image), PART_ITSELF);
    }
    ImageOperands operands = image_operands(lowering, instruction, 2);
    Texel texel =
        image_texel(lowering, OPERAND(instruction, image), OPERAND(instruction, coordinate), operands.offset, false);
    if (image_is_storage(type) && !OPERAND(type, ms))
        texel_fence(lowering, &texel);
    const char *read = lowering_format(lowering, "%s.read(%s%s)", texel.texture, texel_position(lowering, &texel),
                                       level_argument(lowering, &operands, &texel));
    read = image_whole_texel(lowering, read, texel.is_depth);
    bool has_view = instruction->opcode == SpvOpImageFetch && OPERAND(type, dim) != SpvDimBuffer;
    return has_view ? sampling_swizzle(lowering, OPERAND(instruction, image), read) : read;
}

static void read_texel(Lowering *lowering, const SpirvInstruction *instruction) {
    static const char *const swizzles[] = {".x", ".xy", ".xyz", ""};
    const SpirvInstruction *type = image_type(lowering, spirv_type_of(lowering->module, OPERAND(instruction, image)));
    Numeric result = type_numeric(lowering, instruction->type);
    Numeric element = image_element(lowering, type->id);
    element.lanes = result.lanes;
    const char *read =
        lowering_format(lowering, "%s%s", texel_value(lowering, instruction, type), swizzles[(result.lanes - 1) % 4]);
    line_define(lowering, numeric_convert(lowering, read, element, result));
}

static void write_texel(Lowering *lowering, const SpirvInstruction *instruction) {
    ImageOperands operands = image_operands(lowering, instruction, 3);
    Texel texel =
        image_texel(lowering, OPERAND(instruction, image), OPERAND(instruction, coordinate), operands.offset, false);
    if (OPERAND(lowering_definition(lowering, texel.image), ms))
        lowering_decline(lowering, "Metal cannot write to multisampled textures");
    const char *level = level_argument(lowering, &operands, &texel);
    Numeric given = value_numeric(lowering, OPERAND(instruction, texel));
    Numeric element = image_element(lowering, texel.image);
    Numeric lanes = {element.kind, element.width, given.lanes};
    const char *value = numeric_convert(lowering, value_of(lowering, OPERAND(instruction, texel)), given, lanes);
    for (uint32_t lane = given.lanes; given.lanes > 1 && lane < 4; lane++)
        value = lowering_format(lowering, "%s, 0", value);
    element.lanes = 4;
    value = numeric_convert(lowering, value, lanes, element);
    bool guarded = line_open_guard(lowering);
    line_add(lowering, "%s.write(%s, %s%s);", texel.texture, value, texel_position(lowering, &texel), level);
    if (guarded)
        line_close(lowering, "");
}

static void query_size(Lowering *lowering, const SpirvInstruction *instruction) {
    const SpirvInstruction *type =
        image_type(lowering, lowering_definition(lowering, OPERAND(instruction, image))->type);
    const char *texture = image_handle(lowering, OPERAND(instruction, image), PART_ITSELF);
    SpvDim dim = OPERAND(type, dim);
    bool is_linear = dim == SpvDim1D || dim == SpvDimBuffer;
    if (dim == SpvDimBuffer && image_texture_dim(lowering, type) != dim)
        lowering_decline(lowering, "Metal cannot tell the length of a texel buffer that is bound as a 2D texture");
    const char *level = "";
    if (instruction->count > 1 && image_texture_dim(lowering, type) != SpvDim1D)
        level = unsigned_lane(lowering, OPERAND(instruction, level_of_detail), 0);
    else if (instruction->count > 1 && !literal_is_zero(lowering, OPERAND(instruction, level_of_detail)))
        lowering_decline(lowering, "Metal has no levels of detail in 1D textures");
    Text text = {lowering->arena};
    text_format(&text, "%s(%s.get_width(%s)", type_name(lowering, instruction->type), texture, level);
    if (!is_linear)
        text_format(&text, ", %s.get_height(%s)", texture, level);
    if (dim == SpvDim3D)
        text_format(&text, ", %s.get_depth(%s)", texture, level);
    if (OPERAND(type, arrayed))
        text_format(&text, ", %s.get_array_size()%s", texture, image_has_faces(lowering, type) ? " / 6u" : "");
    text_append(&text, ")");
    line_define(lowering, text_string(&text));
}

static void query_count(Lowering *lowering, const SpirvInstruction *instruction, const char *member) {
    line_define(lowering, lowering_format(lowering, "%s(%s.%s())", type_name(lowering, instruction->type),
                                          image_handle(lowering, OPERAND(instruction, image), PART_ITSELF), member));
}

bool image_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    switch (instruction->opcode) {
    // An image is spelled out where it is used.
    case SpvOpLoad:
    case SpvOpSampledImage:
    case SpvOpImage: return image_handle_type(lowering, instruction->type);
    case SpvOpImageQueryLevels: query_count(lowering, instruction, "get_num_mip_levels"); return true;
    case SpvOpImageQuerySamples: query_count(lowering, instruction, "get_num_samples"); return true;
    case SpvOpImageRead:
    case SpvOpImageFetch: read_texel(lowering, instruction); return true;
    case SpvOpImageWrite: write_texel(lowering, instruction); return true;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod: query_size(lowering, instruction); return true;
    default: return false;
    }
}
