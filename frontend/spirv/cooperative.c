// The instructions of SPV_KHR_cooperative_matrix, on the model of ir/cooperative.h. Whatever tells which elements an
// invocation holds is unsupported.
#include "ir/cooperative.h"

#include "frontend/spirv/objects.h"
#include "spirv/grammar.h"
#include "spirv/newer.h"

enum { COLUMN_MAJOR = 1 }; // of the enumeration Cooperative Matrix Layout

void shader_read_cooperative_type(SpirvShader *shader, const SpirvInstruction *definition, SpirvType *type) {
    type->element = shader_type(shader, shader_word(shader, definition, 0));
    uint64_t sizes[3]; // the scope, the rows and the columns
    for (uint32_t i = 0; i < COUNT_OF(sizes); i++) {
        if (shader_definition(shader, shader_word(shader, definition, i + 1))->opcode != SpvOpConstant)
            shader_unsupported(shader, "a cooperative matrix whose size or scope is specialized");
        sizes[i] = shader_default_value(shader, definition->operands[i + 1]);
    }
    if (sizes[0] != SpvScopeSubgroup || type->element->kind != SpvOpTypeFloat ||
        sizes[1] - 1 >= MOST_COOPERATIVE_SIDE || sizes[2] - 1 >= MOST_COOPERATIVE_SIDE)
        shader_unsupported(shader, "a cooperative matrix of integers, of a workgroup, or of more than 16 a side");
    type->kind = SpvOpTypeArray;
    type->cooperative_columns = sizes[2];
    type->count = type->scalars = sizes[1] * sizes[2];
    type->depth = 1;
}

static uint32_t rows_of(const SpirvType *type) {
    return type->count / type->cooperative_columns;
}

static const SpirvValue *matrix_operand(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index) {
    const SpirvValue *value = shader_operand(shader, instruction, index);
    shader_expect(shader, instruction, value->type->cooperative_columns);
    return value;
}

// The layout, the stride and the memory operands start at `first`.
static IrCooperativeLayout begin_access(SpirvShader *shader, const SpirvInstruction *instruction, const SpirvType *type,
                                        uint32_t first) {
    const SpirvValue *pointer = shader_pointer(shader, instruction, 0);
    bool stores = instruction->opcode == SPIRV_OP_COOPERATIVE_MATRIX_STORE;
    const SpirvType *pointee = shader_type(shader, pointer->type->pointee);
    uint32_t order = shader_literal(shader, instruction, first);
    shader_expect(shader, instruction,
                  type->cooperative_columns && pointer->target == TARGET_MEMORY && pointee->scalar);
    if (order > COLUMN_MAJOR || instruction->count == first + 1)
        shader_unsupported(shader, "a cooperative matrix in a layout other than by rows or by columns");
    shader_check_access(shader, pointer, stores ? ACCESS_NO_WRITE : ACCESS_NO_READ,
                        stores ? "a store to" : "a load from");
    IrValue stride = shader_lanes(shader, instruction, first + 1, SpvOpTypeInt, 1, 0)->at[0];
    shader_memory_operands(shader, instruction, first + 2, pointer);
    ir_align(shader->builder, 0); // an alignment is that of the first element only
    return (IrCooperativeLayout){pointer->at[0], ir_convert(shader->builder, OP_ZEXT, stride, 64),
                                 pointee->scalars * pointee->width / 8, type->element->width / 8,
                                 order == COLUMN_MAJOR};
}

static void lower_load(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpirvValue *result = shader_result(shader, instruction);
    IrCooperativeLayout layout = begin_access(shader, instruction, result->type, 1);
    for (uint32_t i = 0, columns = result->type->cooperative_columns; i < result->type->count; i++)
        result->at[i] =
            ir_load(shader->builder, ir_cooperative_address(shader->builder, &layout, i / columns, i % columns),
                    result->type->element->width, true);
}

static void lower_store(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *matrix = matrix_operand(shader, instruction, 1);
    IrCooperativeLayout layout = begin_access(shader, instruction, matrix->type, 2);
    for (uint32_t i = 0, columns = matrix->type->cooperative_columns; i < matrix->type->count; i++)
        ir_store(shader->builder, ir_cooperative_address(shader->builder, &layout, i / columns, i % columns),
                 matrix->at[i]);
}

static void lower_product(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *left = matrix_operand(shader, instruction, 0), *right = matrix_operand(shader, instruction, 1);
    const SpirvValue *addend = matrix_operand(shader, instruction, 2);
    SpirvValue *result = shader_result(shader, instruction);
    IrCooperativeProduct product = {left->at,
                                    right->at,
                                    addend->at,
                                    rows_of(left->type),
                                    left->type->cooperative_columns,
                                    right->type->cooperative_columns};
    if (result->type != addend->type)
        shader_unsupported(shader, "a cooperative product of another type than its addend");
    shader_expect(shader, instruction,
                  rows_of(right->type) == product.inner && rows_of(addend->type) == product.rows &&
                      addend->type->cooperative_columns == product.columns);
    for (uint32_t i = 0; i < result->type->count; i++)
        result->at[i] = ir_cooperative_element(shader->builder, &product, i / product.columns, i % product.columns);
}

// Whether the indices from that operand on lead into a matrix. Those of an access chain are ids.
static bool enters_matrix(SpirvShader *shader, const SpirvInstruction *instruction, const SpirvType *type,
                          uint32_t first) {
    for (uint32_t i = first; i < instruction->count && type; i++) {
        if (type->cooperative_columns)
            return true;
        uint32_t member = type->members && spirv_is_access_chain(instruction->opcode)
                              ? shader_literal(shader, instruction, i)
                              : instruction->operands[i];
        type = !type->members ? type->element : member < type->count ? type->members[member] : NULL;
    }
    return false;
}

// Whether the instruction needs more of a matrix than to move it whole.
static bool looks_inside(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
        return enters_matrix(shader, instruction,
                             shader_type(shader, shader_pointer(shader, instruction, 0)->type->pointee),
                             instruction->opcode == SpvOpPtrAccessChain ? 2 : 1);
    case SpvOpCompositeExtract:
        return enters_matrix(shader, instruction, shader_operand(shader, instruction, 0)->type, 1);
    case SpvOpCompositeInsert: return enters_matrix(shader, instruction, shader_type(shader, instruction->type), 2);
    case SpvOpLoad:
    case SpvOpSelect:
    case SpvOpCopyObject:
    case SpvOpCompositeConstruct: return false;
    default: return instruction->type && shader_type(shader, instruction->type)->cooperative_columns;
    }
}

bool shader_lower_cooperative(SpirvShader *shader, const SpirvInstruction *instruction) {
    if (!shader->has_cooperative_matrices)
        return false;
    if (instruction->opcode == SPIRV_OP_COOPERATIVE_MATRIX_LOAD)
        lower_load(shader, instruction);
    else if (instruction->opcode == SPIRV_OP_COOPERATIVE_MATRIX_STORE)
        lower_store(shader, instruction);
    else if (instruction->opcode == SPIRV_OP_COOPERATIVE_MATRIX_MUL_ADD)
        lower_product(shader, instruction);
    else if (looks_inside(shader, instruction))
        shader_unsupported(
            shader, arena_format(shader->arena, "%s on a cooperative matrix", spirv_opcode_name(instruction->opcode)));
    else
        return false;
    return true;
}
