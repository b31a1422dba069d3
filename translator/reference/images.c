// Images as Metal textures: their types, their coordinates, and plain reads, writes and queries.
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"

const SpirvInstruction *image_type(Lowering *lowering, uint32_t type) {
    const SpirvInstruction *definition = lowering_definition(lowering, type);
    if (definition->opcode == SpvOpTypePointer && OPERAND(definition, storage_class) == SpvStorageClassUniformConstant)
        definition = lowering_definition(lowering, OPERAND(definition, pointee));
    if (spirv_is_array_type(definition->opcode))
        definition = lowering_definition(lowering, OPERAND(definition, element_type));
    if (definition->opcode == SpvOpTypeSampledImage)
        definition = lowering_definition(lowering, OPERAND(definition, image_type));
    return definition->opcode == SpvOpTypeImage ? definition : NULL;
}

Numeric image_element(Lowering *lowering, uint32_t image) {
    return type_numeric(lowering, OPERAND(lowering_definition(lowering, image), sampled_type));
}

bool image_is_storage(const SpirvInstruction *image) {
    return OPERAND(image, sampled) == 2;
}

// The dimensions of the Metal texture that stands for an image.
static SpvDim texture_dim(Lowering *lowering, const SpirvInstruction *image) {
    SpvDim dim = OPERAND(image, dim);
    if ((dim == SpvDimBuffer && !options_get(lowering->options, OPTION_TEXTURE_BUFFER_NATIVE)) ||
        (dim == SpvDim1D && options_get(lowering->options, OPTION_TEXTURE_1D_AS_2D)))
        return SpvDim2D;
    return dim;
}

const char *image_texture_name(Lowering *lowering, uint32_t image, Numeric element) {
    static const char *const shapes[] = {
        [SpvDim1D] = "1d", [SpvDim2D] = "2d", [SpvDim3D] = "3d", [SpvDimCube] = "cube", [SpvDimBuffer] = "_buffer"};
    const SpirvInstruction *type = lowering_definition(lowering, image);
    SpvDim dim = texture_dim(lowering, type);
    bool arrayed = OPERAND(type, arrayed);
    if (dim >= COUNT_OF(shapes) || !shapes[dim])
        lowering_decline(lowering, "the reference translator lacks %s images", spirv_enumerant_name("Dim", dim));
    if (OPERAND(type, ms) || OPERAND(type, depth) == 1)
        lowering_decline(lowering, "the reference translator lacks multisampled and depth images");
    if (arrayed && (dim == SpvDim3D || OPERAND(type, dim) == SpvDimBuffer))
        lowering_decline(lowering, "Metal has no arrays of 3D textures or of texel buffers");
    if (dim == SpvDimBuffer)
        lowering_require(lowering, 20100, "texture_buffer");
    if (element.width == 64)
        lowering_require(lowering, 30100, "64-bit textures");
    bool is_coherent = image_is_storage(type) && lowering->is_coherent && lowering->version >= 30200;
    return lowering_format(lowering, "texture%s%s<%s%s%s>", shapes[dim], arrayed ? "_array" : "",
                           numeric_name(lowering, element), image_is_storage(type) ? ", access::read_write" : "",
                           is_coherent ? ", memory_coherence_device" : "");
}

const char *image_handle(Lowering *lowering, uint32_t id, bool backing) {
    const SpirvInstruction *origin = spirv_origin(lowering->module, id);
    const char *index = NULL;
    while (origin->opcode != SpvOpVariable && origin->opcode != SpvOpFunctionParameter) {
        bool is_chain = spirv_is_access_chain(origin->opcode);
        if (!is_chain && origin->opcode != SpvOpLoad && origin->opcode != SpvOpImage)
            lowering_decline(lowering, "the reference translator lacks images from %s",
                             spirv_opcode_name(origin->opcode));
        if (is_chain && HAS_OPERAND(origin, indexes))
            index = value_of(lowering, OPERAND(origin, indexes));
        origin = spirv_origin(lowering->module, origin->operands[0]);
    }
    const char *name = interface_use(lowering, origin->id, backing);
    if (!index)
        return name;
    if (lowering_definition(lowering, spirv_pointee(lowering->module, origin->id))->opcode == SpvOpTypeRuntimeArray)
        return lowering_format(lowering, "%s[%s].at", name, index);
    return lowering_format(lowering, backing ? "%s.at[%s]" : "%s[%s]", name, index);
}

static const char *coordinate_lane(Lowering *lowering, uint32_t coordinate, uint32_t lane) {
    Numeric numeric = value_numeric(lowering, coordinate);
    Place whole = place_of_value(lowering, coordinate);
    const char *text = numeric.lanes > 1 ? place_part(lowering, whole, lane).text : whole.text;
    numeric.lanes = 1;
    return numeric_convert(lowering, text, numeric, (Numeric){LANE_UNSIGNED, 32, 1});
}

// Without texture_buffer, a texel buffer is folded into the rows of a 2D texture.
static void fold_texel_buffer(Lowering *lowering, Texel *texel) {
    uint32_t fixed = options_get(lowering->options, OPTION_TEXEL_BUFFER_WIDTH);
    const char *width =
        fixed ? lowering_format(lowering, "%uu", fixed) : lowering_format(lowering, "%s.get_width()", texel->texture);
    texel->y = lowering_format(lowering, "%s / %s", texel->x, width);
    texel->x = lowering_format(lowering, "%s %% %s", texel->x, width);
}

Texel image_texel(Lowering *lowering, uint32_t image, uint32_t coordinate, bool linear) {
    const SpirvInstruction *type = image_type(lowering, lowering_definition(lowering, image)->type);
    SpvDim dim = OPERAND(type, dim);
    bool arrayed = OPERAND(type, arrayed);
    Texel texel = {.image = type->id, .texture = image_handle(lowering, image, false)};
    uint32_t lane = 0;
    texel.x = coordinate_lane(lowering, coordinate, lane++);
    if (dim != SpvDim1D && dim != SpvDimBuffer)
        texel.y = coordinate_lane(lowering, coordinate, lane++);
    if (dim == SpvDim3D) {
        texel.z = coordinate_lane(lowering, coordinate, lane);
    } else if (dim == SpvDimCube) {
        texel.face = coordinate_lane(lowering, coordinate, lane);
        if (arrayed) {
            texel.layer = lowering_format(lowering, "%s / 6u", texel.face);
            texel.face = lowering_format(lowering, "%s %% 6u", texel.face);
        }
    } else if (arrayed) {
        texel.layer = coordinate_lane(lowering, coordinate, lane);
    }
    if (!linear && texture_dim(lowering, type) != dim) {
        if (dim == SpvDimBuffer)
            fold_texel_buffer(lowering, &texel);
        else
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

// The level of detail among the image operands that start at `first`, as a last argument.
static const char *level_argument(Lowering *lowering, const SpirvInstruction *instruction, uint32_t first,
                                  const Texel *texel) {
    const uint32_t harmless = SpvImageOperandsSignExtendMask | SpvImageOperandsZeroExtendMask |
                              SpvImageOperandsMakeTexelAvailableMask | SpvImageOperandsMakeTexelVisibleMask |
                              SpvImageOperandsNonPrivateTexelMask | SpvImageOperandsVolatileTexelMask;
    uint32_t mask = instruction->count > first ? instruction->operands[first] & ~harmless : 0;
    if (!mask)
        return "";
    if (mask != SpvImageOperandsLodMask)
        lowering_decline(lowering, "the reference translator lacks image operands other than Lod");
    uint32_t level = instruction->operands[first + 1];
    if (texel->y)
        return lowering_format(lowering, ", %s", value_as(lowering, level, LANE_UNSIGNED));
    const SpirvInstruction *constant = spirv_origin(lowering->module, level);
    if (constant->opcode != SpvOpConstant || OPERAND(constant, value) != 0)
        lowering_decline(lowering, "Metal has no levels of detail in 1D textures");
    return "";
}

static void read_texel(Lowering *lowering, const SpirvInstruction *instruction) {
    static const char *const swizzles[] = {".x", ".xy", ".xyz", ""};
    Texel texel = image_texel(lowering, OPERAND(instruction, image), OPERAND(instruction, coordinate), false);
    const char *level = level_argument(lowering, instruction, 2, &texel);
    Numeric result = type_numeric(lowering, instruction->type);
    Numeric element = image_element(lowering, texel.image);
    element.lanes = result.lanes;
    if (image_is_storage(lowering_definition(lowering, texel.image)))
        texel_fence(lowering, &texel);
    const char *read = lowering_format(lowering, "%s.read(%s%s)%s", texel.texture, texel_position(lowering, &texel),
                                       level, swizzles[(result.lanes - 1) % 4]);
    line_define(lowering, numeric_convert(lowering, read, element, result));
}

static void write_texel(Lowering *lowering, const SpirvInstruction *instruction) {
    Texel texel = image_texel(lowering, OPERAND(instruction, image), OPERAND(instruction, coordinate), false);
    const char *level = level_argument(lowering, instruction, 3, &texel);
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
    const char *texture = image_handle(lowering, OPERAND(instruction, image), false);
    SpvDim dim = OPERAND(type, dim);
    bool is_linear = dim == SpvDim1D || dim == SpvDimBuffer;
    if (dim == SpvDimBuffer && texture_dim(lowering, type) != dim)
        lowering_decline(lowering, "Metal cannot tell the length of a texel buffer that is bound as a 2D texture");
    const char *level = instruction->count > 1 && texture_dim(lowering, type) != SpvDim1D
                            ? value_as(lowering, OPERAND(instruction, level_of_detail), LANE_UNSIGNED)
                            : "";
    Text text = {lowering->arena};
    text_format(&text, "%s(%s.get_width(%s)", type_name(lowering, instruction->type), texture, level);
    if (!is_linear)
        text_format(&text, ", %s.get_height(%s)", texture, level);
    if (dim == SpvDim3D)
        text_format(&text, ", %s.get_depth(%s)", texture, level);
    if (OPERAND(type, arrayed))
        text_format(&text, ", %s.get_array_size()", texture);
    text_append(&text, ")");
    line_define(lowering, text_string(&text));
}

bool image_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    switch (instruction->opcode) {
    // An image is spelled out where it is used.
    case SpvOpLoad:
    case SpvOpImage: return image_type(lowering, instruction->type);
    case SpvOpImageRead:
    case SpvOpImageFetch: read_texel(lowering, instruction); return true;
    case SpvOpImageWrite: write_texel(lowering, instruction); return true;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod: query_size(lowering, instruction); return true;
    default: return false;
    }
}
