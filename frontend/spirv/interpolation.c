// InterpolateAtCentroid, InterpolateAtSample and InterpolateAtOffset. Their operand is a pointer into an input, so the
// access chains that lead to it are followed through the input's lanes.
#include "frontend/spirv/stage.h"
#include "ir/varying.h"
#include "spirv/grammar.h"

typedef struct {
    SpirvShader *shader;
    const SpirvInstruction *instruction;
    IrInterpolation how;
    const Entity *input;
    Vector(const SpirvValue *) indices;
} Request;

static const SpirvType *trace(Request *request, uint32_t pointer) {
    SpirvShader *shader = request->shader;
    const SpirvInstruction *it = shader_definition(shader, pointer);
    if (it->opcode == SpvOpVariable && shader_word(shader, it, 0) == SpvStorageClassInput) {
        request->input = shader_entity(shader, pointer);
        return shader_variable_type(shader, it);
    }
    if (it->opcode != SpvOpAccessChain && it->opcode != SpvOpInBoundsAccessChain && it->opcode != SpvOpCopyObject)
        shader_unsupported(shader, "interpolation through a pointer whose input is not known");
    shader_descend(shader);
    const SpirvType *type = trace(request, shader_word(shader, it, 0));
    shader->depth--;
    for (uint32_t i = 1; i < it->count; i++)
        vector_push(shader->arena, &request->indices, shader_lanes(shader, it, i, SpvOpTypeInt, 1, 0));
    return type;
}

static IrValue interpolate_lane(const Request *request, uint32_t position) {
    SpirvShader *shader = request->shader;
    shader_expect(shader, request->instruction, position < request->input->variable.lanes.count);
    const StageLane *lane = &request->input->variable.lanes.items[position];
    if (lane->is_built_in || lane->vertex)
        shader_unsupported(shader, "interpolation of a built-in or of a PerVertexKHR input");
    shader_spend(shader, LAST_SAMPLE + shader->world->varyings.count / 16);
    uint32_t declared = shader->world->varyings.items[lane->varying].interpolation;
    if (declared & INTERPOLATION_FLAT) // it has one value all over the primitive
        return ir_location(shader->builder, lane->index, lane->lane, lane->width, true);
    IrInterpolation how = request->how;
    how.is_linear = declared & INTERPOLATION_LINEAR;
    return ir_interpolate(shader->builder, lane->index, lane->lane, lane->width, true, &how);
}

// The indices from `step` on lead into a part of that type. `position` is that of the wanted lane, were they all 0.
static IrValue follow(const Request *request, uint32_t step, const SpirvType *type, uint32_t position) {
    SpirvShader *shader = request->shader;
    IrBuilder *builder = shader->builder;
    if (step == request->indices.count)
        return interpolate_lane(request, position);
    IrValue index = request->indices.items[step]->at[0];
    uint64_t known;
    bool is_known = ir_is_constant(builder, index, &known) && known < type->count;
    shader_expect(shader, request->instruction, type->members ? is_known : type->element && type->count);
    if (type->members)
        return follow(request, step + 1, type->members[known], position + type->first_scalar[known]);
    const SpirvType *element = type->element;
    IrValue value = follow(request, step + 1, element, position + (is_known ? known : 0) * element->scalars);
    if (is_known)
        return value;
    uint32_t width = ir_width(builder, index);
    for (uint32_t i = 1; i < type->count; i++)
        value = ir_select(builder, ir_binary(builder, OP_EQ, index, ir_constant(builder, width, i)),
                          follow(request, step + 1, element, position + i * element->scalars), value);
    return ir_poison_if(builder, ir_binary(builder, OP_ULT, ir_constant(builder, width, type->count - 1), index),
                        value);
}

// [Vulkan, Limits]: the result is undefined beyond minInterpolationOffset and maxInterpolationOffset, and Metal has no
// point outside the pixel.
static IrValue offset_from_corner(IrBuilder *builder, IrValue offset) {
    if (ir_width(builder, offset) != 32)
        offset = ir_convert(builder, OP_FCONVERT, offset, 32);
    IrValue half = ir_float_like(builder, offset, 0.5);
    IrValue is_outside = ir_binary(builder, OP_FLT, half, ir_unary(builder, OP_FABS, offset));
    return ir_poison_if(builder, is_outside, ir_binary(builder, OP_FADD, offset, half));
}

static IrInterpolation read_point(SpirvShader *shader, const SpirvInstruction *instruction, enum GLSLstd450 function) {
    IrBuilder *builder = shader->builder;
    if (function == GLSLstd450InterpolateAtCentroid)
        return (IrInterpolation){AT_CENTROID};
    if (function == GLSLstd450InterpolateAtSample)
        return (IrInterpolation){AT_SAMPLE, .sample = shader_lanes(shader, instruction, 3, SpvOpTypeInt, 1, 32)->at[0]};
    const SpirvValue *offset = shader_lanes(shader, instruction, 3, SpvOpTypeFloat, 2, 0);
    IrInterpolation how = {AT_OFFSET};
    for (uint32_t axis = 0; axis < 2; axis++)
        how.offset[axis] = offset_from_corner(builder, offset->at[axis]);
    return how;
}

bool shader_lower_interpolation(SpirvShader *shader, const SpirvInstruction *instruction) {
    if (instruction->opcode != SpvOpExtInst)
        return false;
    enum GLSLstd450 function = shader_word(shader, instruction, 1);
    if (function < GLSLstd450InterpolateAtCentroid || function > GLSLstd450InterpolateAtOffset ||
        strcmp(shader_instruction_set(shader, instruction), "GLSL.std.450") != 0)
        return false;
    if (shader->world->stage != SpvExecutionModelFragment)
        shader_forbidden(shader, "interpolation outside fragment shaders");
    Request request = {shader, instruction, read_point(shader, instruction, function)};
    const SpirvType *type = trace(&request, shader_word(shader, instruction, 2));
    shader_expect(shader, instruction, shader_pointer(shader, instruction, 2)->type->pointee == instruction->type);
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeFloat, 0);
    for (uint32_t lane = 0; lane < result->type->scalars; lane++)
        result->at[lane] = follow(&request, 0, type, lane);
    return true;
}
