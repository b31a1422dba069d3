// Image instructions: texel pointers, reads, writes, fetches, queries and sampling.
#include "frontend/spirv/safety.h"
#include "frontend/spirv/stage.h"
#include "frontend/spirv/view.h"
#include "spirv/grammar.h"

static const SpirvValue *image_operand(SpirvShader *shader, const SpirvInstruction *instruction, SpvOp kind) {
    const SpirvValue *image = shader_operand(shader, instruction, 0);
    shader_expect(shader, instruction, image->type->kind == kind);
    shader->subject = instruction->operands[0];
    return image;
}

// The axes of a position within one layer. A cube is addressed by a direction, or by a texel and a face.
static uint32_t axes_of(const ImageType *image) {
    return image->dim == SpvDim1D || image->dim == SpvDimBuffer ? 1
           : image->dim == SpvDim3D || image->dim == SpvDimCube ? 3
                                                                : 2;
}

// ---- Formats

static ShapeKind format_scalar(SpvImageFormat format) {
    if (format == SpvImageFormatR64i || (format >= SpvImageFormatRgba32i && format <= SpvImageFormatR8i))
        return SHAPE_INT;
    return format >= SpvImageFormatRgba32ui ? SHAPE_UINT : SHAPE_FLOAT;
}

// As many as its name has of R, G, B and A.
static uint32_t format_channels(SpvImageFormat format) {
    uint32_t channels = 0;
    for (const char *letter = spirv_enumerant_name("ImageFormat", format); *letter; letter++)
        channels += strchr("RGBAgba", *letter) != NULL;
    return channels;
}

// [Vulkan, Image Format and Type Matching]
static void check_format(SpirvShader *shader, const ImageType *image) {
    bool is_wide = image->format == SpvImageFormatR64i || image->format == SpvImageFormatR64ui;
    if (image->format != SpvImageFormatUnknown &&
        (format_scalar(image->format) != image->scalar || is_wide != (image->width == 64)))
        shader_forbidden(shader, "an access to an image whose sampled type contradicts its format");
}

// ---- Operands

// The first `count` lanes of an operand, made 32 bits wide.
static void read_lanes(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index, SpvOp scalar,
                       uint32_t count, IrValue *lanes) {
    const SpirvValue *value = shader_lanes(shader, instruction, index, scalar, 0, 0);
    const SpirvType *type = value->type;
    shader_expect(shader, instruction, count <= type->scalars);
    if (type->width == 64)
        shader_unsupported(shader, "64-bit image coordinates");
    Operation widening = scalar == SpvOpTypeFloat ? OP_FCONVERT : type->is_signed ? OP_SEXT : OP_ZEXT;
    for (uint32_t i = 0; i < count; i++)
        lanes[i] = type->width == 32 ? value->at[i] : ir_convert(shader->builder, widening, value->at[i], 32);
}

typedef struct {
    IrSampling sampling; // a fetch's level is an integer
    IrValue sample;
    uint32_t offsets; // the operand that holds four of them, or 0
} ImageOperands;

// Reads the optional operands, whose mask is at `index`.
static void read_operands(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index,
                          const ImageType *image, SpvOp level_scalar, ImageOperands *operands) {
    IrSampling *sampling = &operands->sampling;
    uint32_t axes = axes_of(image);
    uint32_t mask = index < instruction->count ? instruction->operands[index] : 0;
    for (index++; mask; mask &= mask - 1) {
        uint32_t bit = mask & -mask;
        switch (bit) {
        case SpvImageOperandsBiasMask:
            read_lanes(shader, instruction, index++, SpvOpTypeFloat, 1, &sampling->bias);
            break;
        case SpvImageOperandsLodMask:
            read_lanes(shader, instruction, index++, level_scalar, 1, &sampling->level);
            break;
        case SpvImageOperandsGradMask:
            read_lanes(shader, instruction, index++, SpvOpTypeFloat, axes, sampling->gradient[0]);
            read_lanes(shader, instruction, index++, SpvOpTypeFloat, axes, sampling->gradient[1]);
            break;
        case SpvImageOperandsConstOffsetMask:
        case SpvImageOperandsOffsetMask:
            read_lanes(shader, instruction, index++, SpvOpTypeInt, axes, sampling->offset);
            break;
        case SpvImageOperandsConstOffsetsMask: operands->offsets = index++; break;
        case SpvImageOperandsSampleMask:
            read_lanes(shader, instruction, index++, SpvOpTypeInt, 1, &operands->sample);
            break;
        case SpvImageOperandsMinLodMask:
            read_lanes(shader, instruction, index++, SpvOpTypeFloat, 1, &sampling->least_level);
            break;
        case SpvImageOperandsMakeTexelAvailableMask:
        case SpvImageOperandsMakeTexelVisibleMask:
            ir_guarantee_also(shader->builder, shader_availability_guarantees(shader, instruction, index++));
            break;
        case SpvImageOperandsNonPrivateTexelMask: ir_guarantee_also(shader->builder, ACCESS_NON_PRIVATE); break;
        case SpvImageOperandsVolatileTexelMask: ir_guarantee_also(shader->builder, GUARANTEE_VOLATILE); break;
        case SpvImageOperandsNontemporalMask: break;
        case SpvImageOperandsSignExtendMask:
        case SpvImageOperandsZeroExtendMask:
            if (image->scalar != (bit == SpvImageOperandsSignExtendMask ? SHAPE_INT : SHAPE_UINT))
                shader_unsupported(shader, "SignExtend or ZeroExtend that overrides an image's sampled type");
            break;
        default:
            shader_unsupported(shader, arena_format(shader->arena, "the image operand %s",
                                                    spirv_enumerant_name("ImageOperands", bit)));
        }
    }
    check_format(shader, image);
}

// The texel that operand 1 names.
static IrTexel read_texel(SpirvShader *shader, const SpirvInstruction *instruction, const ImageType *image,
                          const ImageOperands *operands) {
    IrBuilder *builder = shader->builder;
    uint32_t axes = axes_of(image);
    bool has_layer = image->arrayed && axes < 3;
    IrValue lanes[3] = {0};
    read_lanes(shader, instruction, 1, SpvOpTypeInt, axes + has_layer, lanes);
    for (uint32_t axis = 0; axis < axes; axis++) {
        IrValue offset = operands->sampling.offset[axis];
        if (image->dim == SpvDimSubpassData)
            offset = ir_convert(builder, OP_F_TO_U, shader_fragment_position(shader, axis), 32);
        if (offset)
            lanes[axis] = ir_binary(builder, OP_ADD, lanes[axis], offset);
    }
    if (image->dim == SpvDimSubpassData)
        lanes[2] = shader_attachment_layer(shader);
    IrValue sample = image->multisampled ? operands->sample : 0;
    return axes == 1 ? (IrTexel){lanes[0], 0, lanes[1], sample} : (IrTexel){lanes[0], lanes[1], lanes[2], sample};
}

static SpvOp texel_scalar(const ImageType *image) {
    return image->scalar == SHAPE_FLOAT ? SpvOpTypeFloat : SpvOpTypeInt;
}

// ---- Texels

static void lower_texel_pointer(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *handle = shader_pointer(shader, instruction, 0);
    const SpirvType *type = shader_type(shader, handle->type->pointee);
    shader_expect(shader, instruction, type->kind == SpvOpTypeImage);
    const ImageType *image = &type->image;
    SpvImageFormat format = image->format;
    if (!image->storage || image->dim == SpvDimSubpassData)
        shader_forbidden(shader, "a texel pointer into an image that is not a storage image");
    if (format != SpvImageFormatR32i && format != SpvImageFormatR32ui && format != SpvImageFormatR32f &&
        format != SpvImageFormatR64i && format != SpvImageFormatR64ui)
        shader_forbidden(shader, "a texel pointer into an image whose format has no atomics");
    check_format(shader, image);
    ImageOperands operands = {0};
    read_lanes(shader, instruction, 2, SpvOpTypeInt, 1, &operands.sample);
    IrTexel texel = read_texel(shader, instruction, image, &operands);
    const SpirvValue *loaded = handle->target == TARGET_HANDLE ? handle : shader_load(shader, handle);
    SpirvValue *result = shader_result(shader, instruction);
    shader_expect(shader, instruction,
                  result->type->kind == SpvOpTypePointer && result->type->storage == SpvStorageClassImage &&
                      result->type->pointee == type->element->id);
    result->target = TARGET_TEXEL;
    result->access = loaded->access;
    result->at[0] = ir_texel_pointer(shader->builder, loaded->at[0], texel);
}

static void lower_read(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *handle = image_operand(shader, instruction, SpvOpTypeImage);
    const ImageType *image = &handle->type->image;
    shader_check_access(shader, handle, ACCESS_NO_READ, "a read of");
    ImageOperands operands = {0};
    read_operands(shader, instruction, 2, image, SpvOpTypeInt, &operands);
    if (image->storage && operands.sampling.level)
        shader_unsupported(shader, "mip levels of storage images");
    if (image->dim == SpvDimSubpassData && image->arrayed)
        shader_forbidden(shader, "an arrayed input attachment");
    SpirvValue *result = shader_result_lanes(shader, instruction, texel_scalar(image), 0);
    shader_expect(shader, instruction, result->type->width == image->width);
    if (image->dim == SpvDimSubpassData && shader->world->pipeline.fetches_attachments) {
        shader_fetch_attachment(shader, handle, operands.sample, result);
        return;
    }
    IrValue lanes[4];
    ir_guarantee_also(shader->builder, image->storage ? shader_access_guarantees(shader, handle) : 0);
    safety_read_texel(shader, image, handle->at[0], read_texel(shader, instruction, image, &operands),
                      operands.sampling.level, lanes);
    view_map_texel(shader, image, handle->at[0], lanes);
    memcpy(result->at, lanes, result->type->scalars * sizeof *lanes);
}

static void lower_write(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *handle = image_operand(shader, instruction, SpvOpTypeImage);
    const ImageType *image = &handle->type->image;
    shader_check_access(shader, handle, ACCESS_NO_WRITE, "a write to");
    shader_expect(shader, instruction, image->storage);
    ImageOperands operands = {0};
    read_operands(shader, instruction, 3, image, SpvOpTypeInt, &operands);
    if (operands.sampling.level)
        shader_unsupported(shader, "mip levels of storage images");
    const SpirvValue *value = shader_lanes(shader, instruction, 2, texel_scalar(image), 0, image->width);
    uint32_t given = value->type->scalars;
    if (given < 4 && image->format == SpvImageFormatUnknown)
        shader_doubt(shader, "a write gives fewer than four lanes to an image whose format is not declared");
    else if (given < 4 && given < format_channels(image->format))
        shader_forbidden(shader, "a write of fewer lanes than the image's format has");
    // The format lacks the lanes that are not given, so any value will do for them.
    IrValue lanes[4];
    for (uint32_t i = 0; i < 4; i++)
        lanes[i] = value->at[i < given ? i : given - 1];
    ir_guarantee_also(shader->builder, shader_access_guarantees(shader, handle));
    ir_image_write(shader->builder, handle->at[0], read_texel(shader, instruction, image, &operands), lanes);
}

// ---- Queries

static void give_extents(SpirvShader *shader, const SpirvInstruction *instruction, const IrValue *extents,
                         uint32_t count) {
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeInt, count);
    for (uint32_t i = 0; i < count; i++)
        result->at[i] = ir_convert(shader->builder, OP_ZEXT, extents[i], result->type->width);
}

static void lower_size(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    const SpirvValue *handle = image_operand(shader, instruction, SpvOpTypeImage);
    const ImageType *image = &handle->type->image;
    IrValue level = 0, outside = ir_constant(builder, 1, 0);
    if (instruction->opcode == SpvOpImageQuerySizeLod) {
        read_lanes(shader, instruction, 1, SpvOpTypeInt, 1, &level);
        uint64_t bits;
        if (!ir_is_constant(builder, level, &bits) || bits) {
            IrValue levels = ir_image_extent(builder, handle->at[0], EXTENT_LEVELS);
            outside = ir_unary(builder, OP_NOT, ir_binary(builder, OP_ULT, level, levels));
        }
    }
    IrValue extents[4];
    uint32_t count = image->dim == SpvDimCube ? 2 : axes_of(image);
    for (uint32_t axis = 0; axis < count; axis++) {
        IrValue extent = ir_level_extent(builder, ir_image_extent(builder, handle->at[0], axis), level);
        extents[axis] = ir_poison_if(builder, outside, extent);
    }
    if (image->arrayed)
        extents[count++] = ir_image_extent(builder, handle->at[0], EXTENT_Z);
    give_extents(shader, instruction, extents, count);
}

static void lower_count(SpirvShader *shader, const SpirvInstruction *instruction, ImageExtent extent) {
    IrValue count = ir_image_extent(shader->builder, image_operand(shader, instruction, SpvOpTypeImage)->at[0], extent);
    give_extents(shader, instruction, &count, 1);
}

// ---- Sampling

// Vulkan lets a tie between two layers go either way, so it goes the way that the MSL can be seen to round.
static IrValue nearest_layer(SpirvShader *shader, IrValue coordinate) {
    IrValue whole = shader->world->keeps_integer_layers ? ir_integer_layer(shader->builder, coordinate) : 0;
    if (whole)
        return whole;
    IrMatrix argument = {1, 1, {coordinate}}, rounded;
    ir_math(shader->builder, shader->world->rounds_to_even ? GLSLstd450RoundEven : GLSLstd450Round, &argument,
            &rounded);
    return ir_convert(shader->builder, OP_F_TO_U, rounded.at[0], 32);
}

static void read_position(SpirvShader *shader, const SpirvInstruction *instruction, const ImageType *image,
                          IrSampling *sampling) {
    SpvOp opcode = instruction->opcode;
    bool projects = opcode >= SpvOpImageSampleProjImplicitLod && opcode <= SpvOpImageSampleProjDrefExplicitLod;
    bool has_layer = image->arrayed && opcode != SpvOpImageQueryLod;
    uint32_t axes = axes_of(image);
    IrValue lanes[4];
    read_lanes(shader, instruction, 1, SpvOpTypeFloat, axes + (projects || has_layer), lanes);
    for (uint32_t axis = 0; axis < axes; axis++)
        sampling->coordinate[axis] =
            projects ? ir_binary(shader->builder, OP_FDIV, lanes[axis], lanes[axes]) : lanes[axis];
    if (projects && sampling->reference)
        sampling->reference = ir_binary(shader->builder, OP_FDIV, sampling->reference, lanes[axes]);
    if (has_layer)
        sampling->layer = nearest_layer(shader, lanes[axes]);
}

static bool compares_depth(SpvOp opcode) {
    return opcode == SpvOpImageSampleDrefImplicitLod || opcode == SpvOpImageSampleDrefExplicitLod ||
           opcode == SpvOpImageSampleProjDrefImplicitLod || opcode == SpvOpImageSampleProjDrefExplicitLod ||
           opcode == SpvOpImageDrefGather;
}

// [SPIR-V, ConstOffsets]: each lane is the texel at (i0, j0) of its own offset, which a gather gives last.
static void gather_each(SpirvShader *shader, const SpirvInstruction *instruction, const ImageType *image,
                        ImageOperands *operands, SpirvValue *result) {
    const SpirvValue *offsets = shader_operand(shader, instruction, operands->offsets);
    const SpirvType *pair = offsets->type->element;
    shader_expect(shader, instruction,
                  offsets->type->kind == SpvOpTypeArray && offsets->type->count == 4 && pair->scalars == 2 &&
                      pair->scalar == SpvOpTypeInt && pair->width == 32);
    for (uint32_t lane = 0; lane < result->type->scalars; lane++) {
        memcpy(operands->sampling.offset, offsets->at + 2 * lane, 2 * sizeof *offsets->at);
        result->at[lane] = view_sample(shader, image, &operands->sampling, 3, result->type->width);
    }
}

static void lower_sample(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpvOp opcode = instruction->opcode;
    const SpirvValue *handles = image_operand(shader, instruction, SpvOpTypeSampledImage);
    const ImageType *image = &handles->type->image;
    ImageOperands operands = {{.image = handles->at[0], .sampler = handles->at[1]}};
    IrSampling *sampling = &operands.sampling;
    uint32_t index = 2;
    if (compares_depth(opcode))
        read_lanes(shader, instruction, index++, SpvOpTypeFloat, 1, &sampling->reference);
    if (opcode == SpvOpImageGather)
        read_lanes(shader, instruction, index++, SpvOpTypeInt, 1, &sampling->component);
    if (opcode == SpvOpImageGather || opcode == SpvOpImageDrefGather)
        sampling->kind = SAMPLING_GATHER;
    read_position(shader, instruction, image, sampling);
    read_operands(shader, instruction, index, image, SpvOpTypeFloat, &operands);
    shader_work_around_gradients(shader, image, sampling);
    bool queries = opcode == SpvOpImageQueryLod;
    SpirvValue *result = shader_result_lanes(shader, instruction, queries ? SpvOpTypeFloat : texel_scalar(image), 0);
    if (operands.offsets) {
        gather_each(shader, instruction, image, &operands, result);
        return;
    }
    for (uint32_t lane = 0; lane < result->type->scalars; lane++) {
        if (queries)
            sampling->kind = lane ? SAMPLING_UNCLAMPED_LEVEL : SAMPLING_CLAMPED_LEVEL;
        result->at[lane] = view_sample(shader, image, sampling, queries ? 0 : lane, result->type->width);
    }
}

// OpSampledImage and OpImage.
static void lower_pairing(SpirvShader *shader, const SpirvInstruction *instruction, bool pairs) {
    const SpirvValue *source = image_operand(shader, instruction, pairs ? SpvOpTypeImage : SpvOpTypeSampledImage);
    SpirvValue *result = shader_result(shader, instruction);
    shader_expect(shader, instruction, result->type->kind == (pairs ? SpvOpTypeSampledImage : SpvOpTypeImage));
    result->access = source->access;
    result->at[0] = source->at[0];
    if (result->type->image.depth)
        view_note_depth(shader, result->at[0]);
    if (pairs) {
        const SpirvValue *sampler = shader_operand(shader, instruction, 1);
        shader_expect(shader, instruction, sampler->type->kind == SpvOpTypeSampler);
        result->at[1] = sampler->at[0];
    }
}

bool shader_lower_image(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpImageTexelPointer: lower_texel_pointer(shader, instruction); return true;
    case SpvOpImageRead:
    case SpvOpImageFetch: lower_read(shader, instruction); return true;
    case SpvOpImageWrite: lower_write(shader, instruction); return true;
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod: lower_size(shader, instruction); return true;
    case SpvOpImageQueryLevels: lower_count(shader, instruction, EXTENT_LEVELS); return true;
    case SpvOpImageQuerySamples: lower_count(shader, instruction, EXTENT_SAMPLES); return true;
    case SpvOpSampledImage: lower_pairing(shader, instruction, true); return true;
    case SpvOpImage: lower_pairing(shader, instruction, false); return true;
    case SpvOpImageGather:
    case SpvOpImageDrefGather:
    case SpvOpImageQueryLod: lower_sample(shader, instruction); return true;
    default:
        if (instruction->opcode < SpvOpImageSampleImplicitLod ||
            instruction->opcode > SpvOpImageSampleProjDrefExplicitLod)
            return false;
        lower_sample(shader, instruction);
        return true;
    }
}
