// The values of ids: checked operands, results, and constants of every kind.
#include "frontend/spirv/shader.h"
#include "spirv/grammar.h"
#include "spirv/newer.h"

SpirvValue *shader_new_value(SpirvShader *shader, SpirvType *type) {
    if (type->scalars == TOO_MANY_SCALARS) {
        bool is_composite = is_array(type) || type->kind == SpvOpTypeStruct;
        shader_unsupported(shader, is_composite ? "a composite value that is unsized, opaque or very large"
                                                : spirv_opcode_name(type->kind));
    }
    shader_spend(shader, type->scalars + 1);
    SpirvValue *value = arena_alloc(shader->arena, sizeof *value + type->scalars * sizeof *value->at);
    value->type = type;
    value->access = ACCESS_UNTRACED;
    return value;
}

SpirvValue *shader_result(SpirvShader *shader, const SpirvInstruction *instruction) {
    return shader->result = shader_new_value(shader, shader_type(shader, instruction->type));
}

SpirvValue *shader_result_lanes(SpirvShader *shader, const SpirvInstruction *instruction, SpvOp scalar,
                                uint32_t lanes) {
    SpirvValue *result = shader_result(shader, instruction);
    shader_expect(shader, instruction,
                  has_lanes_of(result->type, scalar) && (!lanes || result->type->scalars == lanes));
    return result;
}

SpirvValue *shader_operand(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index) {
    return shader_value(shader, shader_word(shader, instruction, index));
}

const IrValue *shader_operand_of(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index,
                                 const SpirvType *type) {
    const SpirvValue *value = shader_operand(shader, instruction, index);
    shader_expect(shader, instruction, value->type == type);
    shader_untrace(shader, value);
    return value->at;
}

SpirvValue *shader_lanes(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index, SpvOp scalar,
                         uint32_t lanes, uint32_t width) {
    SpirvValue *value = shader_operand(shader, instruction, index);
    const SpirvType *type = value->type;
    shader_expect(shader, instruction,
                  has_lanes_of(type, scalar) && (!lanes || type->scalars == lanes) && (!width || type->width == width));
    return value;
}

uint32_t shader_literal(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index) {
    uint64_t bits;
    if (!ir_is_constant(shader->builder, shader_lanes(shader, instruction, index, SpvOpTypeInt, 1, 0)->at[0], &bits))
        shader_unsupported(shader, arena_format(shader->arena, "%s with an operand that should be constant",
                                                spirv_opcode_name(instruction->opcode)));
    return bits > UINT32_MAX ? UINT32_MAX : bits;
}

IrMatrix shader_matrix(const SpirvValue *value) {
    const SpirvType *type = value->type;
    IrMatrix matrix = {.columns = type->kind == SpvOpTypeMatrix ? type->count : 1};
    matrix.rows = type->scalars / matrix.columns;
    memcpy(matrix.at, value->at, type->scalars * sizeof *value->at);
    return matrix;
}

static SpirvValue *filled(SpirvShader *shader, SpirvType *type, bool with_zero) {
    SpirvValue *value = shader_new_value(shader, type);
    const uint32_t *widths = shader_widths(shader, type);
    for (uint32_t i = 0; i < type->scalars; i++)
        value->at[i] = with_zero ? ir_constant(shader->builder, widths[i], 0) : ir_poison(shader->builder, widths[i]);
    return value;
}

SpirvValue *shader_poison(SpirvShader *shader, SpirvType *type) {
    return filled(shader, type, false);
}

// ---- Constants

enum { MOST_INVOCATIONS = 1024 };

static bool is_replicated(SpvOp opcode) {
    return opcode == SPIRV_OP_CONSTANT_REPLICATE || opcode == SPIRV_OP_SPEC_CONSTANT_REPLICATE;
}

bool shader_is_constant(SpvOp opcode) {
    return is_replicated(opcode) || opcode == SpvOpUndef ||
           (opcode >= SpvOpConstantTrue && opcode <= SpvOpSpecConstantOp);
}

uint64_t shader_constant_bits(SpirvShader *shader, const SpirvInstruction *constant) {
    const SpirvType *type = shader_type(shader, constant->type);
    if (constant->opcode != SpvOpConstant && constant->opcode != SpvOpSpecConstant) {
        shader_expect(shader, constant, type->kind == SpvOpTypeBool);
        return constant->opcode == SpvOpConstantTrue || constant->opcode == SpvOpSpecConstantTrue;
    }
    shader_expect(shader, constant, type->kind == SpvOpTypeInt || type->kind == SpvOpTypeFloat);
    uint64_t high = type->width == 64 ? shader_word(shader, constant, 1) : 0;
    return (high << 32 | shader_word(shader, constant, 0)) & bits_mask(type->width);
}

// Defining a macro makes another text, which oracles/macros.c judges.
static void keep_default(SpirvShader *shader, const WorldConstant *constant) {
    if (!constant->has_macro && !constant->fixed)
        diagnostics_limit(shader->diagnostics,
                          arena_format(shader->arena, "other values of specialization constant %u", constant->spec_id));
}

// No workgroup is empty, and no Metal device has one of more than 1024 invocations.
void shader_bound_constants(SpirvShader *shader) {
    IrBuilder *builder = shader->builder;
    const World *world = shader->world;
    for (const WorldConstant *it = world->constants.items; it < vector_end(&world->constants); it++)
        if (it->is_length)
            keep_default(shader, it);
    for (uint32_t axis = 0; axis < 3; axis++) {
        int32_t spec_id = world->local_size_spec_id[axis];
        const WorldConstant *constant = spec_id < 0 ? NULL : world_constant(world, spec_id);
        if (!constant || !constant->free || world->local_size[axis] > MOST_INVOCATIONS)
            continue;
        IrValue last = ir_binary(builder, OP_SUB, ir_built_in(builder, SpvBuiltInWorkgroupSize, axis),
                                 ir_constant(builder, 32, 1));
        ir_require(builder, ir_binary(builder, OP_ULT, last, ir_constant(builder, 32, MOST_INVOCATIONS)));
    }
}

static SpirvValue *scalar_constant(SpirvShader *shader, const SpirvInstruction *constant) {
    uint64_t bits = shader_constant_bits(shader, constant);
    SpirvValue *value = shader_result(shader, constant);
    value->at[0] = ir_constant(shader->builder, value->type->width, bits);
    const Marks *marks = shader_marks(shader, constant->id);
    if (constant->opcode < SpvOpSpecConstantTrue || !is_marked(marks, MARK_SPEC_ID))
        return value;
    const WorldConstant *input = world_constant(shader->world, marks->literal[MARK_SPEC_ID]);
    if (input && input->free) {
        shader_expect(shader, constant, input->width == value->type->width);
        IrValue given = ir_is_specialized(shader->builder, input);
        value->at[0] = ir_select(shader->builder, given, ir_specialization(shader->builder, input), value->at[0]);
    } else if (input) {
        keep_default(shader, input);
    }
    return value;
}

// A composite or an operation on constants is the instruction that would compute it in a function.
static SpirvValue *computed_constant(SpirvShader *shader, const SpirvInstruction *constant) {
    SpirvInstruction inner = *constant;
    inner.opcode = is_replicated(constant->opcode) ? SPIRV_OP_CONSTRUCT_REPLICATE : SpvOpCompositeConstruct;
    if (constant->opcode == SpvOpSpecConstantOp) {
        inner.opcode = shader_word(shader, constant, 0);
        inner.operands++;
        inner.count--;
    }
    if (!shader_lower_composite(shader, &inner) && !shader_lower_arithmetic(shader, &inner))
        shader_unsupported(shader,
                           arena_format(shader->arena, "OpSpecConstantOp of %s", spirv_opcode_name(inner.opcode)));
    return shader->result;
}

static SpirvValue *lower_constant(SpirvShader *shader, const SpirvInstruction *constant) {
    switch (constant->opcode) {
    case SpvOpUndef:
    case SpvOpConstantNull:
        return filled(shader, shader_type(shader, constant->type), constant->opcode == SpvOpConstantNull);
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpSpecConstantOp: return computed_constant(shader, constant);
    case SpvOpConstantSampler: shader_forbidden(shader, "OpConstantSampler");
    default: return (is_replicated(constant->opcode) ? computed_constant : scalar_constant)(shader, constant);
    }
}

SpirvValue *shader_value(SpirvShader *shader, uint32_t id) {
    const SpirvInstruction *definition = shader_definition(shader, id);
    if (shader->values[id])
        return shader->values[id];
    if (!shader_is_constant(definition->opcode))
        diagnostics_stop(shader->diagnostics, VERDICT_INVALID, "an id is used where it has no value");
    SpirvValue *pending = shader->result;
    shader_descend(shader);
    shader->values[id] = lower_constant(shader, definition);
    shader->depth--;
    shader->result = pending;
    return shader->values[id];
}

void shader_blame_constants(SpirvShader *shader, uint32_t id, const char *trouble) {
    bool *matters = arena_array(shader->arena, bool, shader->module->definitions.count);
    matters[shader_definition(shader, id)->id] = true;
    const char *list = NULL;
    for (uint32_t position = shader->first_function; position-- > 0;) {
        const SpirvInstruction *it = shader->module->instructions.items[position];
        if (!shader_is_constant(it->opcode) || !matters[it->id])
            continue;
        SPIRV_FOR_EACH_ID (operand, shader->module, it)
            matters[shader_definition(shader, *operand)->id] = true;
        const Marks *marks = shader_marks(shader, it->id);
        if (!is_marked(marks, MARK_SPEC_ID))
            continue;
        const char *name = marks->name ? arena_format(shader->arena, "`%s`, ", marks->name) : "";
        list = arena_format(shader->arena, "%u (%snow %llu)%s%s", marks->literal[MARK_SPEC_ID], name,
                            (unsigned long long)shader_constant_bits(shader, it), list ? ", " : "", list ? list : "");
    }
    if (list)
        diagnostics_stop(shader->diagnostics, VERDICT_UNSUPPORTED,
                         "%s until it is specialized; give --spec-constant ID=VALUE for %s", trouble, list);
}

uint64_t shader_default_value(SpirvShader *shader, uint32_t id) {
    const SpirvInstruction *definition = shader_definition(shader, id);
    const SpirvType *type = shader_type(shader, definition->type);
    shader_expect(shader, definition, type->kind == SpvOpTypeInt);
    if (definition->opcode == SpvOpConstant || definition->opcode == SpvOpSpecConstant)
        return shader_constant_bits(shader, definition);
    // The builder folds constants, so a program that is thrown away does the arithmetic.
    if (!shader->defaults) {
        World *world = arena_new(shader->arena, World);
        *world = (World){.arena = shader->arena, .stage = shader->world->stage};
        SpirvShader *defaults = shader->defaults = arena_copy(shader->arena, shader, sizeof *shader);
        defaults->world = world;
        defaults->builder = ir_begin(shader->diagnostics, world, SIDE_SPIRV);
        defaults->values = arena_array(shader->arena, SpirvValue *, shader->module->definitions.count);
        defaults->defaults = defaults;
    }
    uint64_t bits;
    if (!ir_is_constant(shader->defaults->builder, shader_value(shader->defaults, id)->at[0], &bits)) {
        shader_blame_constants(shader, id, "a size is undefined");
        shader_unsupported(shader, "a size that is undefined");
    }
    return bits;
}
