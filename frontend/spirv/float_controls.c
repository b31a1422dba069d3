#include "frontend/spirv/float_controls.h"

#include "spirv/newer.h"

// Of FP Fast Math Mode. IS_GIVEN is our own.
enum {
    ALLOWS_CONTRACTION = 0x10000,
    ALLOWS_REASSOCIATION = 0x20000,
    FAST_MATH = SpvFPFastMathModeNotNaNMask | SpvFPFastMathModeNotInfMask | SpvFPFastMathModeNSZMask |
                SpvFPFastMathModeAllowRecipMask | ALLOWS_REASSOCIATION,
    IS_GIVEN = 1 << 30,
};

static void give_flags(SpirvShader *shader, uint32_t id, uint32_t flags) {
    if (!shader->fast_math)
        shader->fast_math = arena_array(shader->arena, uint32_t, shader->module->definitions.count);
    shader->fast_math[shader_definition(shader, id)->id] = flags | IS_GIVEN;
}

void shader_read_fast_math(SpirvShader *shader) {
    for (uint32_t position = 0; position < shader->first_function; position++) {
        const SpirvInstruction *it = shader->module->instructions.items[position];
        if (it->opcode == SpvOpDecorate && shader_word(shader, it, 1) == SpvDecorationFPFastMathMode) {
            give_flags(shader, it->operands[0], shader_word(shader, it, 2));
        } else if (it->opcode == SpvOpExecutionModeId && shader_word(shader, it, 1) == SPIRV_MODE_FAST_MATH_DEFAULT &&
                   it->operands[0] == OPERAND(shader->entry, entry_point)) {
            give_flags(shader, shader_word(shader, it, 2), shader_default_value(shader, shader_word(shader, it, 3)));
            shader->fast_math[0] = IS_GIVEN; // a type that has no default then has no flags
        }
    }
}

bool shader_is_exact(SpirvShader *shader, const SpirvInstruction *instruction) {
    if (!shader->fast_math)
        return false;
    const SpirvType *type = shader_type(shader, instruction->type);
    while (type->scalar && type->element)
        type = type->element;
    uint32_t flags = shader->fast_math[instruction->id];
    if (!flags && type->kind == SpvOpTypeFloat)
        flags = shader->fast_math[type->id] | shader->fast_math[0];
    if (flags && ~flags & FAST_MATH) // it is up to the options of Metal's compiler
        diagnostics_limit(shader->diagnostics, "FPFastMathMode without all its flags, which MSL cannot express");
    return flags && !(flags & ALLOWS_CONTRACTION);
}

bool shader_lower_fma(SpirvShader *shader, const SpirvInstruction *instruction) {
    if (instruction->opcode != SPIRV_OP_FMA)
        return false;
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeFloat, 0);
    const IrValue *operands[3];
    for (uint32_t i = 0; i < 3; i++)
        operands[i] = shader_operand_of(shader, instruction, i, result->type);
    for (uint32_t lane = 0; lane < result->type->scalars; lane++)
        result->at[lane] = ir_ternary(shader->builder, OP_FMA, operands[0][lane], operands[1][lane], operands[2][lane]);
    return true;
}
