// The instructions of SPV_KHR_ray_query. A query's variable holds its state (ir/ray.h).
#include "ir/ray.h"

#include "frontend/spirv/objects.h"

static const struct {
    SpvOp opcode;
    RayFact fact;
} questions[] = {
    {SpvOpRayQueryGetRayTMinKHR, RAY_LEAST_DISTANCE},
    {SpvOpRayQueryGetWorldRayOriginKHR, RAY_WORLD_ORIGIN},
    {SpvOpRayQueryGetWorldRayDirectionKHR, RAY_WORLD_DIRECTION},
    {SpvOpRayQueryGetIntersectionCandidateAABBOpaqueKHR, RAY_BOX_IS_NOT_OPAQUE},
    {SpvOpRayQueryGetIntersectionTypeKHR, RAY_KIND},
    {SpvOpRayQueryGetIntersectionTKHR, RAY_DISTANCE},
    {SpvOpRayQueryGetIntersectionInstanceCustomIndexKHR, RAY_CUSTOM_INDEX},
    {SpvOpRayQueryGetIntersectionInstanceIdKHR, RAY_INSTANCE},
    {SpvOpRayQueryGetIntersectionGeometryIndexKHR, RAY_GEOMETRY},
    {SpvOpRayQueryGetIntersectionPrimitiveIndexKHR, RAY_PRIMITIVE},
    {SpvOpRayQueryGetIntersectionBarycentricsKHR, RAY_BARYCENTRICS},
    {SpvOpRayQueryGetIntersectionFrontFaceKHR, RAY_FACES_FRONT},
    {SpvOpRayQueryGetIntersectionObjectRayOriginKHR, RAY_OBJECT_ORIGIN},
    {SpvOpRayQueryGetIntersectionObjectRayDirectionKHR, RAY_OBJECT_DIRECTION},
    {SpvOpRayQueryGetIntersectionObjectToWorldKHR, RAY_OBJECT_TO_WORLD},
    {SpvOpRayQueryGetIntersectionWorldToObjectKHR, RAY_WORLD_TO_OBJECT},
};

// The flags that give each setting its values 1 and 2. A query has no closest-hit shader to skip.
static const uint32_t flags_of[RAY_SETTING_COUNT][2] = {
    [RAY_FORCED_OPACITY] = {SpvRayFlagsOpaqueKHRMask, SpvRayFlagsNoOpaqueKHRMask},
    [RAY_ACCEPTS_ANY] = {SpvRayFlagsTerminateOnFirstHitKHRMask},
    [RAY_CULLED_FACES] = {SpvRayFlagsCullFrontFacingTrianglesKHRMask, SpvRayFlagsCullBackFacingTrianglesKHRMask},
    [RAY_CULLED_OPACITY] = {SpvRayFlagsCullOpaqueKHRMask, SpvRayFlagsCullNoOpaqueKHRMask},
    [RAY_CULLED_GEOMETRY] = {SpvRayFlagsSkipTrianglesKHRMask, SpvRayFlagsSkipAABBsKHRMask},
};

static const SpirvValue *query_of(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *pointer = shader_pointer(shader, instruction, 0);
    shader_expect(shader, instruction, shader_type(shader, pointer->type->pointee)->kind == SpvOpTypeRayQueryKHR);
    return pointer;
}

static IrValue has_flag(IrBuilder *builder, IrValue flags, uint32_t flag) {
    IrValue bit = ir_binary(builder, OP_AND, flags, ir_constant(builder, 32, flag));
    return ir_unary(builder, OP_NOT, ir_binary(builder, OP_EQ, bit, ir_constant(builder, 32, 0)));
}

// The two flags of a setting must not come together. They are tested in the order of their bits.
static IrValue setting_from(IrBuilder *builder, IrValue flags, RaySetting setting) {
    const uint32_t *own = flags_of[setting];
    IrValue value = ir_constant(builder, 32, 0), given[2];
    for (uint32_t step = 0; step < 2; step++) {
        uint32_t which = step ^ (own[0] > own[1]);
        given[step] = has_flag(builder, flags, own[which]);
        value = ir_select(builder, given[step], ir_constant(builder, 32, which + 1), value);
    }
    ir_require(builder, ir_unary(builder, OP_NOT, ir_binary(builder, OP_AND, given[0], given[1])));
    return value;
}

static void lower_initialize(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *structure = shader_operand(shader, instruction, 1);
    shader_expect(shader, instruction, structure->type->kind == SpvOpTypeAccelerationStructureKHR);
    IrValue flags = shader_lanes(shader, instruction, 2, SpvOpTypeInt, 1, 32)->at[0];
    IrRay ray = {structure->at[0], shader_lanes(shader, instruction, 3, SpvOpTypeInt, 1, 32)->at[0],
                 .least_distance = shader_lanes(shader, instruction, 5, SpvOpTypeFloat, 1, 32)->at[0],
                 .most_distance = shader_lanes(shader, instruction, 7, SpvOpTypeFloat, 1, 32)->at[0]};
    memcpy(ray.origin, shader_lanes(shader, instruction, 4, SpvOpTypeFloat, 3, 32)->at, sizeof ray.origin);
    memcpy(ray.direction, shader_lanes(shader, instruction, 6, SpvOpTypeFloat, 3, 32)->at, sizeof ray.direction);
    for (RaySetting setting = 0; setting < RAY_SETTING_COUNT; setting++)
        ray.settings[setting] = setting_from(shader->builder, flags, setting);
    shader_store(shader, query_of(shader, instruction), &(IrValue){ir_ray_begin(shader->builder, &ray)});
}

static void lower_step(SpirvShader *shader, const SpirvInstruction *instruction, RayStep step) {
    const SpirvValue *query = query_of(shader, instruction);
    IrValue state = shader_load(shader, query)->at[0];
    IrValue distance = step == RAY_GENERATE ? shader_lanes(shader, instruction, 1, SpvOpTypeFloat, 1, 32)->at[0] : 0;
    if (step == RAY_PROCEED)
        shader_result_lanes(shader, instruction, SpvOpTypeBool, 1)->at[0] =
            ir_ray_fact(shader->builder, state, RAY_GOES_ON, false, 0, 1);
    shader_store(shader, query, &(IrValue){ir_ray_step(shader->builder, state, step, distance)});
}

static void lower_question(SpirvShader *shader, const SpirvInstruction *instruction, RayFact fact) {
    IrBuilder *builder = shader->builder;
    IrValue state = shader_load(shader, query_of(shader, instruction))->at[0];
    bool is_committed = fact >= RAY_KIND && shader_literal(shader, instruction, 1);
    SpirvValue *result = shader_result(shader, instruction);
    uint32_t width = result->type->width;
    shader_expect(shader, instruction, result->type->scalar && (width == 32 || width == 1));
    for (uint32_t lane = 0; lane < result->type->scalars; lane++)
        result->at[lane] = ir_ray_fact(builder, state, fact, is_committed, lane, width);
    if (fact == RAY_BOX_IS_NOT_OPAQUE)
        result->at[0] = ir_unary(builder, OP_NOT, result->at[0]);
    if (fact == RAY_KIND && !is_committed) // a candidate is always something, and counts from 0
        result->at[0] = ir_binary(builder, OP_SUB, result->at[0], ir_constant(builder, width, 1));
}

// An acceleration structure is bound as a buffer is, and its handle is that buffer's address.
static bool lower_handle(SpirvShader *shader, const SpirvInstruction *load) {
    const SpirvType *type = shader_type(shader, load->type);
    if (is_array(type) && type->element->kind == SpvOpTypeAccelerationStructureKHR)
        shader_unsupported(shader, "a whole array of acceleration structures as a value");
    if (type->kind != SpvOpTypeAccelerationStructureKHR)
        return false;
    const SpirvValue *pointer = shader_pointer(shader, load, 0);
    if (pointer->type->storage != SpvStorageClassUniformConstant)
        return false;
    shader_result(shader, load)->at[0] = pointer->at[0];
    return true;
}

bool shader_lower_ray_query(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpLoad: return lower_handle(shader, instruction);
    case SpvOpRayQueryInitializeKHR: lower_initialize(shader, instruction); return true;
    case SpvOpRayQueryProceedKHR: lower_step(shader, instruction, RAY_PROCEED); return true;
    case SpvOpRayQueryTerminateKHR: lower_step(shader, instruction, RAY_TERMINATE); return true;
    case SpvOpRayQueryConfirmIntersectionKHR: lower_step(shader, instruction, RAY_CONFIRM); return true;
    case SpvOpRayQueryGenerateIntersectionKHR: lower_step(shader, instruction, RAY_GENERATE); return true;
    default: break;
    }
    for (size_t i = 0; instruction->opcode >= SpvOpTypeRayQueryKHR && i < COUNT_OF(questions); i++) {
        if (questions[i].opcode == instruction->opcode) {
            lower_question(shader, instruction, questions[i].fact);
            return true;
        }
    }
    return false;
}
