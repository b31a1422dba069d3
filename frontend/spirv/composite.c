// The instructions that only move scalars: building, taking apart, shuffling, selecting and copying.
#include "frontend/spirv/safety.h"
#include "frontend/spirv/shader.h"
#include "spirv/newer.h"

static void copy_scalars(IrValue *to, const IrValue *from, const SpirvType *type) {
    memcpy(to, from, type->scalars * sizeof *to);
}

static void lower_replication(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpirvValue *result = shader_result(shader, instruction);
    const SpirvType *type = result->type;
    shader_expect(shader, instruction, type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        const SpirvType *part = type->members ? type->members[i] : type->element;
        copy_scalars(result->at + (size_t)i * part->scalars, shader_operand_of(shader, instruction, 0, part), part);
    }
}

static void lower_construct(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpirvValue *result = shader_result(shader, instruction);
    const SpirvType *type = result->type;
    bool is_vector = type->kind == SpvOpTypeVector;
    shader_expect(shader, instruction, is_vector || type->count == instruction->count);
    uint32_t filled = 0;
    for (uint32_t i = 0; i < instruction->count; i++) {
        const SpirvType *part = is_vector ? shader_lanes(shader, instruction, i, type->scalar, 0, type->width)->type
                                : type->members ? type->members[i]
                                                : type->element;
        shader_expect(shader, instruction, filled + part->scalars <= type->scalars);
        copy_scalars(result->at + filled, shader_operand_of(shader, instruction, i, part), part);
        filled += part->scalars;
    }
    shader_expect(shader, instruction, filled == type->scalars);
}

// Follows the literal indices from that operand on, and returns the position of the part's first scalar.
static uint32_t find_part(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t operand,
                          const SpirvType **type) {
    uint32_t first = 0;
    for (; operand < instruction->count; operand++) {
        const SpirvType *whole = *type;
        uint32_t index = instruction->operands[operand];
        shader_expect(shader, instruction, index < whole->count);
        first += whole->members ? whole->first_scalar[index] : index * whole->element->scalars;
        *type = whole->members ? whole->members[index] : whole->element;
    }
    return first;
}

static void lower_extract(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *whole = shader_operand(shader, instruction, 0);
    shader_untrace(shader, whole);
    const SpirvType *part = whole->type;
    uint32_t first = find_part(shader, instruction, 1, &part);
    shader_expect(shader, instruction, part->id == instruction->type);
    copy_scalars(shader_result(shader, instruction)->at, whole->at + first, part);
}

static void lower_insert(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpirvValue *result = shader_result(shader, instruction);
    const SpirvType *part = result->type;
    copy_scalars(result->at, shader_operand_of(shader, instruction, 1, part), part);
    uint32_t first = find_part(shader, instruction, 2, &part);
    copy_scalars(result->at + first, shader_operand_of(shader, instruction, 0, part), part);
}

static void lower_shuffle(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpirvValue *result = shader_result(shader, instruction);
    const SpirvType *type = result->type;
    shader_expect(shader, instruction, type->kind == SpvOpTypeVector && instruction->count == 2 + type->count);
    const SpirvValue *a = shader_lanes(shader, instruction, 0, type->scalar, 0, type->width);
    const SpirvValue *b = shader_lanes(shader, instruction, 1, type->scalar, 0, type->width);
    uint32_t split = a->type->scalars;
    for (uint32_t i = 0; i < type->count; i++) {
        uint32_t lane = instruction->operands[2 + i];
        shader_expect(shader, instruction, lane == UINT32_MAX || lane < split + b->type->scalars);
        result->at[i] = lane == UINT32_MAX ? ir_poison(shader->builder, type->width)
                        : lane < split     ? a->at[lane]
                                           : b->at[lane - split];
    }
}

static void lower_dynamic(SpirvShader *shader, const SpirvInstruction *instruction, bool inserts) {
    IrBuilder *builder = shader->builder;
    const SpirvValue *vector = shader_operand(shader, instruction, 0);
    const SpirvType *type = vector->type;
    shader_expect(shader, instruction, type->kind == SpvOpTypeVector);
    SpirvValue *result = shader_result(shader, instruction);
    shader_expect(shader, instruction, result->type == (inserts ? type : type->element));
    IrValue index = shader_lanes(shader, instruction, 1 + inserts, SpvOpTypeInt, 1, 0)->at[0];
    uint32_t width = ir_width(builder, index);
    safety_require_lane(shader, ir_binary(builder, OP_ULT, index, ir_constant(builder, width, type->count)));
    IrValue inserted = inserts ? *shader_operand_of(shader, instruction, 1, type->element) : 0;
    for (uint32_t i = 0; i < type->count; i++) {
        IrValue chosen = ir_binary(builder, OP_EQ, index, ir_constant(builder, width, i));
        if (inserts)
            result->at[i] = ir_select(builder, chosen, inserted, vector->at[i]);
        else
            result->at[0] = i ? ir_select(builder, chosen, vector->at[i], result->at[0]) : vector->at[0];
    }
}

static void lower_select(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpirvValue *result = shader_result(shader, instruction);
    const SpirvValue *condition = shader_lanes(shader, instruction, 0, SpvOpTypeBool, 0, 0);
    bool by_lane = condition->type->scalars > 1;
    shader_expect(shader, instruction, !by_lane || condition->type->scalars == result->type->scalars);
    const IrValue *yes = shader_operand_of(shader, instruction, 1, result->type);
    const IrValue *no = shader_operand_of(shader, instruction, 2, result->type);
    for (uint32_t i = 0; i < result->type->scalars; i++)
        result->at[i] = ir_select(shader->builder, condition->at[by_lane ? i : 0], yes[i], no[i]);
}

static void lower_copy_logical(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *source = shader_operand(shader, instruction, 0);
    SpirvValue *result = shader_result(shader, instruction);
    shader_untrace(shader, source);
    uint32_t scalars = result->type->scalars;
    shader_expect(shader, instruction,
                  scalars == source->type->scalars &&
                      !memcmp(shader_widths(shader, result->type), shader_widths(shader, source->type),
                              scalars * sizeof(uint32_t)));
    copy_scalars(result->at, source->at, result->type);
}

bool shader_lower_composite(SpirvShader *shader, const SpirvInstruction *instruction) {
    if (instruction->opcode == SPIRV_OP_CONSTRUCT_REPLICATE ||
        (instruction->opcode == SpvOpCompositeConstruct &&
         shader_type(shader, instruction->type)->cooperative_columns)) {
        lower_replication(shader, instruction);
        return true;
    }
    switch (instruction->opcode) {
    case SpvOpCompositeConstruct: lower_construct(shader, instruction); return true;
    case SpvOpCompositeExtract: lower_extract(shader, instruction); return true;
    case SpvOpCompositeInsert: lower_insert(shader, instruction); return true;
    case SpvOpVectorShuffle: lower_shuffle(shader, instruction); return true;
    case SpvOpVectorExtractDynamic: lower_dynamic(shader, instruction, false); return true;
    case SpvOpVectorInsertDynamic: lower_dynamic(shader, instruction, true); return true;
    case SpvOpSelect: lower_select(shader, instruction); return true;
    case SpvOpCopyLogical: lower_copy_logical(shader, instruction); return true;
    case SpvOpCopyObject:
    case SpvOpExpectKHR:
        shader->result = shader_operand(shader, instruction, 0);
        shader_expect(shader, instruction, shader->result->type->id == instruction->type);
        return true;
    default: return false;
    }
}
