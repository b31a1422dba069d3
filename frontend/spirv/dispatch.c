// An option that changes what a shader means is carried out here, so that the MSL is held to it.
#include "frontend/spirv/dispatch.h"

#include "ir/group.h"

static IrValue word(IrBuilder *builder, uint32_t bits) {
    return ir_constant(builder, 32, bits);
}

static IrValue workgroup_invocations(IrBuilder *builder) {
    IrValue sizes[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        sizes[axis] = ir_built_in(builder, SpvBuiltInWorkgroupSize, axis);
    return ir_fold(builder, OP_MUL, sizes, 3);
}

// Leaves out the sizes of Metal's groups that the target rules out.
static void bound_subgroup(SpirvShader *shader) {
    IrBuilder *builder = shader->builder;
    const TargetDispatch *dispatch = &shader->dispatch;
    uint32_t most = dispatch->subgroups == SUBGROUPS_QUADS ? QUAD_SIZE : dispatch->subgroup_size.value;
    if (dispatch->has_narrow_subgroups && dispatch->subgroup_size.value > 32)
        shader_unsupported(shader, "a fixed subgroup size above 32, which no GPU of that platform has");
    if (!most && dispatch->has_narrow_subgroups)
        most = 32;
    if (dispatch->subgroups == SUBGROUPS_QUADS)
        diagnostics_assume(shader->diagnostics, "a GPU without SIMD-group functions has SIMD-groups of four threads");
    if (most)
        ir_require(builder, ir_unary(builder, OP_NOT,
                                     ir_binary(builder, OP_ULT, word(builder, most),
                                               ir_built_in(builder, SpvBuiltInSubgroupSize, 0))));
}

bool shader_has_quad_subgroups(SpirvShader *shader) {
    bound_subgroup(shader);
    return shader->dispatch.subgroups == SUBGROUPS_QUADS;
}

static IrValue single_subgroup_input(IrBuilder *builder, SpvBuiltIn built_in) {
    switch (built_in) {
    case SpvBuiltInSubgroupSize: return word(builder, 1);
    case SpvBuiltInSubgroupId: return ir_built_in(builder, SpvBuiltInLocalInvocationIndex, 0);
    case SpvBuiltInNumSubgroups: return workgroup_invocations(builder);
    default: return word(builder, 0);
    }
}

static IrValue subgroup_input(SpirvShader *shader, SpvBuiltIn built_in) {
    TargetNumber size = shader->dispatch.subgroup_size;
    if (shader->dispatch.subgroups == SUBGROUPS_SINGLE)
        return single_subgroup_input(shader->builder, built_in);
    bound_subgroup(shader);
    if (built_in != SpvBuiltInSubgroupSize || !size.value)
        return ir_built_in(shader->builder, built_in, 0);
    if (size.basis == BASIS_GUESSED)
        shader_doubt(shader, "the size of a subgroup was only guessed; give it with --msl-fixed-subgroup-size");
    return word(shader->builder, size.value);
}

// [Vulkan, vkCmdDispatchBase]: WorkgroupId counts from the base, and GlobalInvocationId follows from it.
IrValue shader_built_in(SpirvShader *shader, SpvBuiltIn built_in, uint32_t lane) {
    IrBuilder *builder = shader->builder;
    if (built_in == SpvBuiltInSubgroupSize || built_in == SpvBuiltInSubgroupLocalInvocationId ||
        built_in == SpvBuiltInSubgroupId || built_in == SpvBuiltInNumSubgroups)
        return subgroup_input(shader, built_in);
    IrValue value = ir_built_in(builder, built_in, lane);
    if (!shader->dispatch.has_base || shader->world->stage != SpvExecutionModelGLCompute ||
        (built_in != SpvBuiltInWorkgroupId && built_in != SpvBuiltInGlobalInvocationId))
        return value;
    IrValue base = ir_built_in(builder, BUILT_IN_DISPATCH_BASE, lane);
    if (built_in == SpvBuiltInGlobalInvocationId)
        base = ir_binary(builder, OP_MUL, base, ir_built_in(builder, SpvBuiltInWorkgroupSize, lane));
    return ir_binary(builder, OP_ADD, value, base);
}

// ---- Memory that starts as zero

static bool holds_only_numbers(SpirvShader *shader, const SpirvType *type) {
    shader_spend(shader, 1);
    for (uint32_t i = 0; type->members && i < type->count; i++)
        if (!holds_only_numbers(shader, type->members[i]))
            return false;
    return type->members || type->scalar || (is_array(type) && holds_only_numbers(shader, type->element));
}

static void store_zero(SpirvShader *shader, const SpirvValue *pointer) {
    SpirvValue *zero = shader_new_value(shader, shader_type(shader, pointer->type->pointee));
    const uint32_t *widths = shader_widths(shader, zero->type);
    for (uint32_t i = 0; i < zero->type->scalars; i++)
        zero->at[i] = ir_constant(shader->builder, widths[i], 0);
    shader_store(shader, pointer, zero->at);
}

void shader_zero_variable(SpirvShader *shader, const SpirvValue *pointer) {
    SpvStorageClass storage = pointer->type->storage;
    if (shader->dispatch.zeroes_variables &&
        (storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate) &&
        holds_only_numbers(shader, shader_type(shader, pointer->type->pointee)))
        store_zero(shader, pointer);
}

// The invocations take the whole words in turn.
static void zero_words(IrBuilder *builder, IrValue start, uint32_t size) {
    IrValue position = ir_variable(builder, 32);
    IrBlock head = ir_block(builder), body = ir_block(builder), exit = ir_block(builder);
    ir_store(builder, position, ir_built_in(builder, SpvBuiltInLocalInvocationIndex, 0));
    ir_loop_exit(builder, head, exit);
    ir_jump(builder, head);
    ir_enter(builder, head);
    IrValue index = ir_load(builder, position, 32, false);
    IrValue offset = ir_binary(builder, OP_MUL, ir_constant(builder, 64, 4), ir_convert(builder, OP_ZEXT, index, 64));
    ir_branch(builder, ir_binary(builder, OP_ULT, offset, ir_constant(builder, 64, (uint64_t)size / 4 * 4)), body,
              exit);
    ir_enter(builder, body);
    ir_store(builder, ir_advance(builder, start, index, false, 4), word(builder, 0));
    ir_store(builder, position, ir_binary(builder, OP_ADD, index, workgroup_invocations(builder)));
    ir_jump(builder, head);
    ir_enter(builder, exit);
}

// What is built between these two is done by one invocation, while the others wait.
static IrBlock begin_first_invocation(IrBuilder *builder) {
    IrBlock first = ir_block(builder), rest = ir_block(builder);
    IrValue index = ir_built_in(builder, SpvBuiltInLocalInvocationIndex, 0);
    ir_branch(builder, ir_binary(builder, OP_EQ, index, word(builder, 0)), first, rest);
    ir_enter(builder, first);
    return rest;
}

static void end_first_invocation(IrBuilder *builder, IrBlock rest) {
    ir_jump(builder, rest);
    ir_enter(builder, rest);
    ir_barrier(builder, WAIT_WORKGROUP, MEMORY_WORKGROUP);
}

// No one invocation shows that all of the memory is zero, so they share the work as translators have them do. Where
// the MSL shares it out in another way, only runs of the whole workgroup can tell the two apart.
static void zero_workgroup_variable(SpirvShader *shader, const SpirvValue *pointer) {
    IrBuilder *builder = shader->builder;
    bool is_composite = !shader_type(shader, pointer->type->pointee)->scalar;
    uint32_t size = pointer->shape->size;
    ir_promises(builder)->zeroes_workgroup = true;
    if (is_composite)
        zero_words(builder, pointer->at[0], size);
    IrBlock rest = begin_first_invocation(builder);
    if (!is_composite)
        store_zero(shader, pointer);
    for (uint32_t offset = size / 4 * 4; is_composite && offset < size; offset++)
        ir_store(builder, ir_offset(builder, pointer->at[0], offset), ir_constant(builder, 8, 0));
    end_first_invocation(builder, rest);
}

// Where the translator was asked to zero all of it, the first invocation does so.
static void zero_workgroup_memory(SpirvShader *shader) {
    IrBlock rest = 0;
    for (uint32_t position = 0; position < shader->first_function; position++) {
        const SpirvInstruction *it = shader->module->instructions.items[position];
        if (it->opcode != SpvOpVariable || OPERAND(it, storage_class) != SpvStorageClassWorkgroup ||
            !shader_uses(shader, it->id))
            continue;
        ir_locate(shader->builder, position + 1);
        rest = rest ? rest : begin_first_invocation(shader->builder);
        store_zero(shader, shader->values[it->id]);
    }
    if (rest)
        end_first_invocation(shader->builder, rest);
}

void shader_initialize_workgroup(SpirvShader *shader) {
    if (shader->safety.zeroes_workgroup_memory) {
        zero_workgroup_memory(shader);
        return;
    }
    for (uint32_t position = 0; position < shader->first_function; position++) {
        const SpirvInstruction *it = shader->module->instructions.items[position];
        if (it->opcode != SpvOpVariable || it->count < 2 || OPERAND(it, storage_class) != SpvStorageClassWorkgroup ||
            !shader_uses(shader, it->id))
            continue;
        shader->subject = it->id;
        if (shader_definition(shader, OPERAND(it, initializer))->opcode != SpvOpConstantNull) // VUID 04734
            shader_forbidden(shader, "another initializer of Workgroup memory than OpConstantNull");
        ir_locate(shader->builder, position + 1);
        zero_workgroup_variable(shader, shader->values[it->id]);
    }
}

// ---- Floats

// With a NaN the result may be either.
static void lower_relaxed_comparison(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpirvInstruction ordered = *instruction;
    ordered.opcode--;
    shader_lower_arithmetic(shader, &ordered);
    SpirvValue *result = shader->result;
    const IrValue *a = shader_operand(shader, instruction, 0)->at, *b = shader_operand(shader, instruction, 1)->at;
    for (uint32_t i = 0; i < result->type->scalars; i++)
        result->at[i] = ir_poison_if(shader->builder, ir_is_unordered(shader->builder, a[i], b[i]), result->at[i]);
}

// The sums of a product with a vector run from the last term to the first.
static void lower_chained_product(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *a = shader_operand(shader, instruction, 0), *b = shader_operand(shader, instruction, 1);
    SpirvValue *result = shader_result(shader, instruction);
    uint32_t width = result->type->width;
    shader_expect(shader, instruction,
                  a->type->scalar == SpvOpTypeFloat && b->type->scalar == SpvOpTypeFloat && a->type->width == width &&
                      b->type->width == width);
    IrMatrix left = shader_matrix(a), right = shader_matrix(b);
    if (instruction->opcode == SpvOpVectorTimesMatrix)
        left = ir_transpose(&left);
    shader_expect(shader, instruction,
                  left.columns == right.rows && result->type->scalars == left.rows * right.columns);
    for (uint32_t i = 0; i < result->type->scalars; i++) {
        IrValue sum = ir_constant(shader->builder, width, 0);
        for (uint32_t step = 0; step < right.rows; step++) {
            uint32_t k = instruction->opcode == SpvOpMatrixTimesMatrix ? step : right.rows - 1 - step;
            IrValue factors[] = {left.at[k * left.rows + i % left.rows], right.at[i / left.rows * right.rows + k]};
            bool swaps = instruction->opcode != SpvOpMatrixTimesVector;
            sum = ir_ternary(shader->builder, OP_FMA, factors[swaps], factors[!swaps], sum);
        }
        result->at[i] = sum;
    }
}

bool shader_lower_promised_float(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpFUnordEqual:
    case SpvOpFUnordLessThan:
    case SpvOpFUnordGreaterThan:
    case SpvOpFUnordLessThanEqual:
    case SpvOpFUnordGreaterThanEqual:
        if (shader->dispatch.disregards_nans)
            lower_relaxed_comparison(shader, instruction);
        return shader->dispatch.disregards_nans;
    case SpvOpVectorTimesMatrix:
    case SpvOpMatrixTimesVector:
    case SpvOpMatrixTimesMatrix:
        if (!shader->dispatch.chains_products ||
            !(shader_result_guarantees(shader, instruction) & GUARANTEE_NO_CONTRACTION))
            return false;
        lower_chained_product(shader, instruction);
        return true;
    default: return false;
    }
}
