// Subgroup instructions. What depends on other invocations is opaque; arithmetic on a ballot is exact.
#include "frontend/spirv/dispatch.h"
#include "ir/group.h"
#include "spirv/newer.h"

#include <math.h>

static bool in_quads(SpirvShader *shader) {
    if (shader->dispatch.subgroups == SUBGROUPS_SINGLE)
        shader_unsupported(shader, "another operation than Elect in an emulated subgroup");
    return shader_has_quad_subgroups(shader);
}

// The position of the first operand after the execution scope, which the older extensions lack.
static uint32_t skip_scope(SpirvShader *shader, const SpirvInstruction *instruction) {
    if (instruction->opcode >= SpvOpSubgroupBallotKHR && instruction->opcode != SpvOpGroupNonUniformRotateKHR)
        return 0;
    if (shader_literal(shader, instruction, 0) != SpvScopeSubgroup)
        shader_forbidden(shader, "a group operation whose scope is not the subgroup");
    return 1;
}

static const SpirvValue *any_lanes(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index) {
    const SpirvValue *value = shader_operand(shader, instruction, index);
    shader_expect(shader, instruction, value->type->scalar && value->type->kind != SpvOpTypeMatrix);
    return value;
}

// The validator lets the result's signedness differ from the operand's.
static SpirvValue *result_like(SpirvShader *shader, const SpirvInstruction *instruction, const SpirvType *type) {
    SpirvValue *result = shader_result_lanes(shader, instruction, type->scalar, type->scalars);
    shader_expect(shader, instruction, result->type->width == type->width);
    return result;
}

static void give_bool(SpirvShader *shader, const SpirvInstruction *instruction, IrValue value) {
    shader_result_lanes(shader, instruction, SpvOpTypeBool, 1)->at[0] = value;
}

// [SPV_KHR_subgroup_rotate]: the lane that is `delta` further on, within the invocation's own cluster.
static IrValue rotated_lane(SpirvShader *shader, IrValue delta, uint32_t cluster) {
    IrBuilder *builder = shader->builder;
    IrValue own = shader_built_in(shader, SpvBuiltInSubgroupLocalInvocationId, 0);
    IrValue moved = ir_binary(builder, OP_ADD, own, ir_convert(builder, OP_ZEXT, delta, 32));
    return ir_binary(builder, OP_ADD, ir_binary(builder, OP_AND, moved, ir_constant(builder, 32, cluster - 1)),
                     ir_binary(builder, OP_AND, own, ir_constant(builder, 32, ~(cluster - 1))));
}

// A cluster that is larger than the subgroup is undefined behaviour.
static uint32_t cluster_size(SpirvShader *shader, const SpirvInstruction *instruction) {
    uint32_t cluster = shader_literal(shader, instruction, 3);
    if (!cluster || cluster & (cluster - 1) || cluster > 64)
        shader_unsupported(shader, "a cluster whose size is no power of two up to 64");
    if (cluster > QUAD_SIZE)
        ir_require(shader->builder, ir_binary(shader->builder, OP_ULT, ir_constant(shader->builder, 32, cluster - 1),
                                              shader_built_in(shader, SpvBuiltInSubgroupSize, 0)));
    return cluster;
}

static void lower_exchange(SpirvShader *shader, const SpirvInstruction *instruction, SubgroupExchange exchange,
                           bool in_quad) {
    uint32_t first = skip_scope(shader, instruction);
    in_quad |= in_quads(shader);
    const SpirvValue *value = any_lanes(shader, instruction, first);
    IrValue selector = 0;
    if (instruction->opcode == SpvOpGroupNonUniformQuadSwap) // horizontal, vertical or diagonal
        selector = ir_constant(shader->builder, 32, shader_literal(shader, instruction, first + 1) % 3 + 1);
    else if (exchange != EXCHANGE_FIRST)
        selector = shader_lanes(shader, instruction, first + 1, SpvOpTypeInt, 1, 0)->at[0];
    if (exchange == EXCHANGE_ROTATE && instruction->count > first + 2) {
        exchange = EXCHANGE_INDEX;
        selector = rotated_lane(shader, selector, cluster_size(shader, instruction));
    }
    SpirvValue *result = result_like(shader, instruction, value->type);
    for (uint32_t i = 0; i < value->type->scalars; i++)
        result->at[i] = ir_subgroup_exchange(shader->builder, exchange, in_quad, value->at[i], selector);
}

static IrValue condition_operand(SpirvShader *shader, const SpirvInstruction *instruction) {
    return shader_lanes(shader, instruction, skip_scope(shader, instruction), SpvOpTypeBool, 1, 0)->at[0];
}

static void lower_all_equal(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    const SpirvValue *value = any_lanes(shader, instruction, skip_scope(shader, instruction));
    if (value->type->kind == SpvOpTypeBool) {
        IrValue all = ir_subgroup_vote(builder, true, in_quads(shader), value->at[0]);
        IrValue none = ir_unary(builder, OP_NOT, ir_subgroup_vote(builder, false, in_quads(shader), value->at[0]));
        give_bool(shader, instruction, ir_binary(builder, OP_OR, all, none));
        return;
    }
    IrValue same = 0;
    for (uint32_t i = 0; i < value->type->scalars; i++) {
        IrValue first = ir_subgroup_exchange(builder, EXCHANGE_FIRST, in_quads(shader), value->at[i], 0);
        IrValue equal = ir_binary(builder, value->type->scalar == SpvOpTypeFloat ? OP_FEQ : OP_EQ, value->at[i], first);
        same = same ? ir_binary(builder, OP_AND, same, equal) : equal;
    }
    give_bool(shader, instruction, ir_subgroup_vote(builder, true, in_quads(shader), same));
}

static void lower_ballot(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrValue ballot = ir_subgroup_ballot(shader->builder, in_quads(shader), condition_operand(shader, instruction));
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeInt, 4);
    shader_expect(shader, instruction, result->type->width == 32);
    ir_bitcast(shader->builder, &ballot, 32, 2, result->at);
    result->at[2] = result->at[3] = ir_constant(shader->builder, 32, 0);
    if (shader->dispatch.has_narrow_subgroups)
        result->at[1] = result->at[2];
}

static void lower_ballot_bit(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    const IrValue *words = shader_lanes(shader, instruction, skip_scope(shader, instruction), SpvOpTypeInt, 4, 32)->at;
    IrValue index = instruction->opcode == SpvOpGroupNonUniformInverseBallot
                        ? shader_built_in(shader, SpvBuiltInSubgroupLocalInvocationId, 0)
                        : shader_lanes(shader, instruction, 2, SpvOpTypeInt, 1, 0)->at[0];
    index = ir_convert(builder, OP_ZEXT, index, 64);
    IrValue size = ir_convert(builder, OP_ZEXT, shader_built_in(shader, SpvBuiltInSubgroupSize, 0), 64);
    ir_require(builder, ir_binary(builder, OP_ULT, index, size));
    IrValue ballot;
    ir_bitcast(builder, words, 64, 1, &ballot);
    IrValue bit = ir_binary(builder, OP_AND, ir_binary(builder, OP_LSHR, ballot, index), ir_constant(builder, 64, 1));
    give_bool(shader, instruction, ir_binary(builder, OP_EQ, bit, ir_constant(builder, 64, 1)));
}

static IrValue find_ballot_bit(IrBuilder *builder, const IrValue halves[2], bool lowest) {
    IrValue found = ir_constant(builder, 32, UINT32_MAX), none = ir_constant(builder, 1, 1);
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t word = lowest ? 1 - i : i; // the last one tried wins
        IrValue empty = ir_binary(builder, OP_EQ, halves[word], ir_constant(builder, 32, 0));
        IrValue zeros = ir_unary(builder, lowest ? OP_CTZ : OP_CLZ, halves[word]);
        IrValue edge = ir_constant(builder, 32, word * 32 + (lowest ? 0 : 31));
        found = ir_select(builder, empty, found, ir_binary(builder, lowest ? OP_ADD : OP_SUB, edge, zeros));
        none = ir_binary(builder, OP_AND, none, empty);
    }
    return ir_poison_if(builder, none, found);
}

// Counts the bits of a ballot, or finds its lowest or highest.
static void lower_ballot_search(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    uint32_t index = skip_scope(shader, instruction);
    bool counts = instruction->opcode == SpvOpGroupNonUniformBallotBitCount;
    SpvGroupOperation scan = counts ? shader_word(shader, instruction, index++) : SpvGroupOperationReduce;
    const IrValue *words = shader_lanes(shader, instruction, index, SpvOpTypeInt, 4, 32)->at;
    IrValue end = shader_built_in(
        shader, scan == SpvGroupOperationReduce ? SpvBuiltInSubgroupSize : SpvBuiltInSubgroupLocalInvocationId, 0);
    if (scan == SpvGroupOperationInclusiveScan)
        end = ir_binary(builder, OP_ADD, end, ir_constant(builder, 32, 1));
    IrValue halves[2], answer;
    for (uint32_t i = 0; i < 2; i++)
        halves[i] = ir_binary(builder, OP_AND, words[i], shader_mask_below(shader, end, i));
    if (counts) {
        IrValue low = ir_unary(builder, OP_POPCOUNT, halves[0]);
        answer = ir_binary(builder, OP_ADD, low, ir_unary(builder, OP_POPCOUNT, halves[1]));
    } else {
        answer = find_ballot_bit(builder, halves, instruction->opcode == SpvOpGroupNonUniformBallotFindLSB);
    }
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeInt, 1);
    result->at[0] = ir_convert(builder, OP_ZEXT, answer, result->type->width);
}

static IrValue identity_of(IrBuilder *builder, Operation operation, uint32_t width) {
    uint64_t sign = (uint64_t)1 << (width - 1);
    switch (operation) {
    case OP_MUL: return ir_constant(builder, width, 1);
    case OP_FMUL: return ir_constant(builder, width, bits_from_float(1, width));
    case OP_FMIN: return ir_constant(builder, width, bits_from_float(INFINITY, width));
    case OP_FMAX: return ir_constant(builder, width, bits_from_float(-INFINITY, width));
    case OP_SMIN: return ir_constant(builder, width, sign - 1);
    case OP_SMAX: return ir_constant(builder, width, sign);
    case OP_AND:
    case OP_UMIN: return ir_constant(builder, width, bits_mask(width));
    default: return ir_constant(builder, width, 0);
    }
}

// A bit for each active invocation among those that share an aligned run of `lanes` with that lane.
static IrValue active_lanes(SpirvShader *shader, IrValue lane, uint32_t lanes) {
    IrBuilder *builder = shader->builder;
    IrValue ballot = ir_subgroup_ballot(builder, in_quads(shader), ir_constant(builder, 1, 1)), halves[2];
    IrValue words = ir_local(builder, (IrField[]){{0, 32}, {4, 32}}, 2), size = ir_constant(builder, 32, 32);
    ir_bitcast(builder, &ballot, 32, 2, halves);
    ir_store(builder, words, halves[0]);
    ir_store(builder, ir_offset(builder, words, 4), halves[1]);
    IrValue word =
        ir_load(builder, ir_element(builder, words, ir_binary(builder, OP_UDIV, lane, size), 4, 2), 32, false);
    IrValue first =
        ir_binary(builder, OP_AND, ir_binary(builder, OP_UREM, lane, size), ir_constant(builder, 32, ~(lanes - 1)));
    return ir_extract_bits(builder, word, first, ir_constant(builder, 32, lanes), false);
}

// What the lane or the quad that lies `distance` away, by exclusive or, adds to a cluster.
static IrValue neighbours_share(SpirvShader *shader, Operation operation, IrValue value, uint32_t lanes,
                                uint32_t distance) {
    IrBuilder *builder = shader->builder;
    uint32_t width = ir_width(builder, value);
    IrValue lane = ir_binary(builder, OP_XOR, shader_built_in(shader, SpvBuiltInSubgroupLocalInvocationId, 0),
                             ir_constant(builder, 32, distance));
    IrValue first = ir_binary(builder, OP_AND, lane, ir_constant(builder, 32, ~(lanes - 1)));
    IrValue active = active_lanes(shader, lane, lanes);
    IrValue share = ir_variable(builder, width);
    IrBlock some = ir_block(builder), join = ir_block(builder);
    ir_store(builder, share, identity_of(builder, operation, width));
    // Being active is mutual, so each lane that is read here comes here too.
    ir_branch(builder, ir_binary(builder, OP_EQ, active, ir_constant(builder, 32, 0)), join, some);
    ir_enter(builder, some);
    ir_store(
        builder, share,
        lanes == 1
            ? ir_subgroup_exchange(builder, EXCHANGE_XOR, in_quads(shader), value, ir_constant(builder, 32, distance))
            : ir_subgroup_exchange(builder, EXCHANGE_INDEX, false,
                                   ir_subgroup_combine(builder, operation, SpvGroupOperationReduce, true, value),
                                   ir_binary(builder, OP_OR, first, ir_unary(builder, OP_CTZ, active))));
    ir_jump(builder, join);
    ir_enter(builder, join);
    return ir_load(builder, share, width, false);
}

// Metal combines only whole quads and whole SIMD-groups, so a cluster is a tree of single lanes or of quads. The order
// of its operations is open, and this one is that of translators.
static IrValue combine_cluster(SpirvShader *shader, Operation operation, IrValue value, uint32_t lanes,
                               uint32_t distance) {
    if (lanes != 1 && lanes != QUAD_SIZE) {
        IrValue near = combine_cluster(shader, operation, value, lanes / 2, distance);
        return ir_binary(shader->builder, operation, near,
                         combine_cluster(shader, operation, value, lanes / 2, distance + lanes / 2));
    }
    if (distance)
        return neighbours_share(shader, operation, value, lanes, distance);
    return lanes == 1 ? value : ir_subgroup_combine(shader->builder, operation, SpvGroupOperationReduce, true, value);
}

static void lower_combination(SpirvShader *shader, const SpirvInstruction *instruction) {
    // In the order of the opcodes from OpGroupNonUniformIAdd to OpGroupNonUniformLogicalXor.
    static const Operation operations[] = {OP_ADD,  OP_FADD, OP_MUL, OP_FMUL, OP_SMIN, OP_UMIN, OP_FMIN, OP_SMAX,
                                           OP_UMAX, OP_FMAX, OP_AND, OP_OR,   OP_XOR,  OP_AND,  OP_OR,   OP_XOR};
    Operation operation = operations[instruction->opcode - SpvOpGroupNonUniformIAdd];
    SpvGroupOperation scan = shader_word(shader, instruction, skip_scope(shader, instruction));
    if (scan > SpvGroupOperationClusteredReduce)
        shader_unsupported(shader, "partitioned subgroup operations");
    uint32_t cluster = scan == SpvGroupOperationClusteredReduce ? cluster_size(shader, instruction) : 0;
    const SpirvValue *value = any_lanes(shader, instruction, 2);
    SpirvValue *result = result_like(shader, instruction, value->type);
    bool in_quad = in_quads(shader);
    for (uint32_t i = 0; i < value->type->scalars; i++)
        result->at[i] = cluster ? combine_cluster(shader, operation, value->at[i], cluster, 0)
                                : ir_subgroup_combine(shader->builder, operation, scan, in_quad, value->at[i]);
}

bool shader_lower_subgroup(SpirvShader *shader, const SpirvInstruction *instruction) {
    SpvOp opcode = instruction->opcode;
    if (opcode == SPIRV_OP_QUAD_ALL || opcode == SPIRV_OP_QUAD_ANY) {
        IrValue condition = shader_lanes(shader, instruction, 0, SpvOpTypeBool, 1, 0)->at[0];
        give_bool(shader, instruction, ir_subgroup_vote(shader->builder, opcode == SPIRV_OP_QUAD_ALL, true, condition));
        return true;
    }
    switch (opcode) {
    case SpvOpGroupNonUniformElect:
        skip_scope(shader, instruction);
        give_bool(shader, instruction,
                  shader->dispatch.subgroups == SUBGROUPS_SINGLE
                      ? ir_constant(shader->builder, 1, 1)
                      : ir_subgroup_is_first(shader->builder, in_quads(shader)));
        return true;
    case SpvOpGroupNonUniformAll:
    case SpvOpGroupNonUniformAny:
    case SpvOpSubgroupAllKHR:
    case SpvOpSubgroupAnyKHR: {
        bool all = opcode == SpvOpGroupNonUniformAll || opcode == SpvOpSubgroupAllKHR;
        give_bool(shader, instruction,
                  ir_subgroup_vote(shader->builder, all, in_quads(shader), condition_operand(shader, instruction)));
        return true;
    }
    case SpvOpGroupNonUniformAllEqual:
    case SpvOpSubgroupAllEqualKHR: lower_all_equal(shader, instruction); return true;
    case SpvOpGroupNonUniformBroadcastFirst:
    case SpvOpSubgroupFirstInvocationKHR: lower_exchange(shader, instruction, EXCHANGE_FIRST, false); return true;
    case SpvOpGroupNonUniformBroadcast:
    case SpvOpGroupNonUniformShuffle:
    case SpvOpSubgroupReadInvocationKHR: lower_exchange(shader, instruction, EXCHANGE_INDEX, false); return true;
    case SpvOpGroupNonUniformShuffleXor: lower_exchange(shader, instruction, EXCHANGE_XOR, false); return true;
    case SpvOpGroupNonUniformShuffleUp: lower_exchange(shader, instruction, EXCHANGE_UP, false); return true;
    case SpvOpGroupNonUniformShuffleDown: lower_exchange(shader, instruction, EXCHANGE_DOWN, false); return true;
    case SpvOpGroupNonUniformRotateKHR: lower_exchange(shader, instruction, EXCHANGE_ROTATE, false); return true;
    case SpvOpGroupNonUniformQuadBroadcast: lower_exchange(shader, instruction, EXCHANGE_INDEX, true); return true;
    case SpvOpGroupNonUniformQuadSwap: lower_exchange(shader, instruction, EXCHANGE_XOR, true); return true;
    case SpvOpGroupNonUniformBallot:
    case SpvOpSubgroupBallotKHR: lower_ballot(shader, instruction); return true;
    case SpvOpGroupNonUniformInverseBallot:
    case SpvOpGroupNonUniformBallotBitExtract: lower_ballot_bit(shader, instruction); return true;
    case SpvOpGroupNonUniformBallotBitCount:
    case SpvOpGroupNonUniformBallotFindLSB:
    case SpvOpGroupNonUniformBallotFindMSB: lower_ballot_search(shader, instruction); return true;
    default:
        if (opcode < SpvOpGroupNonUniformIAdd || opcode > SpvOpGroupNonUniformLogicalXor)
            return false;
        lower_combination(shader, instruction);
        return true;
    }
}
