// Calls of the library, by the family of their row; and barriers, fences, discards and subgroup functions.
#include "frontend/msl/lower/internal.h"
#include "frontend/msl/lower/object.h"
#include "ir/varying.h"

#include "frontend/msl/lower/records.h"
#include "ir/group.h"

enum { ALL_MEMORY = MEMORY_BUFFER | MEMORY_WORKGROUP | MEMORY_IMAGE };

Operation lower_operation(const MetalFunction *function, Scalar scalar) {
    return msl_scalar_is_float(scalar)    ? function->if_float
           : msl_scalar_is_signed(scalar) ? function->if_signed
                                          : function->if_unsigned;
}

uint32_t lower_enumerator(Lowering *lowering, const Value *value) {
    uint64_t bits;
    if (!ir_is_constant(lowering->ir, value->lanes[0], &bits))
        msl_unsupported(lowering->msl, "a %s that is not a constant", value->type->name);
    return bits;
}

static void barrier(Lowering *lowering, BarrierWait wait, uint32_t covers, uint32_t scope) {
    uint32_t outer = ir_guarantee(lowering->ir, (scope >= SCOPE_THREADGROUP ? GUARANTEE_WORKGROUP_SCOPE : 0) |
                                                    (scope == SCOPE_DEVICE ? GUARANTEE_DEVICE_SCOPE : 0));
    ir_barrier(lowering->ir, wait, covers);
    ir_guarantee(lowering->ir, outer);
}

static void fence(Lowering *lowering, const Value *arguments, uint32_t count) {
    uint32_t covers = lower_enumerator(lowering, &arguments[0]) & ALL_MEMORY;
    bool orders = lower_enumerator(lowering, &arguments[1]) != 0;
    uint32_t scope = count < 3 ? SCOPE_DEVICE : lower_enumerator(lowering, &arguments[2]);
    uint32_t reach = scope == SCOPE_DEVICE ? REACHES_ALL : scope == SCOPE_THREADGROUP ? REACHES_WORKGROUP : 0;
    if (covers && orders && scope != SCOPE_THREAD)
        barrier(lowering, WAIT_NONE, covers | reach, scope);
}

static void discard(Lowering *lowering, const Expression *node) {
    const Statement *statement = lowering->statement;
    ir_discard(lowering->ir, lowering->discarded != 0);
    if (lowering->discarded)
        ir_store(lowering->ir, lowering->discarded, ir_constant(lowering->ir, 1, 1));
    else if (lower_is_inlining(lowering) || statement->value != node || !statement->next ||
             statement->next->kind != STATEMENT_RETURN)
        lowering->follows_discard = true;
}

// One lane of the result.
static IrValue compute(Lowering *lowering, const Expression *node, const Value *arguments, uint32_t lane) {
    IrBuilder *ir = lowering->ir;
    const MetalFunction *function = node->library;
    uint32_t half = node->type->count / 2;
    switch (function->family) {
    case FAMILY_DERIVATIVE: return ir_derivative(ir, function->meaning, false, arguments[0].lanes[lane]);
    case FAMILY_OPTION: return half ? arguments[lane / half].lanes[lane % half] : arguments[0].lanes[0];
    case FAMILY_IS_HELPER:
        return ir_binary(ir, OP_OR,
                         lowering->discarded ? ir_load(ir, lowering->discarded, 1, false) : ir_constant(ir, 1, 0),
                         ir_built_in(ir, SpvBuiltInHelperInvocation, 0));
    case FAMILY_SAMPLE_POSITION: return ir_sample_position(ir, arguments[0].lanes[0], lane);
    case FAMILY_EXCHANGE:
        return ir_subgroup_exchange(ir, function->meaning, node->in_quad, arguments[0].lanes[lane],
                                    node->count > 1 ? arguments[1].lanes[0] : 0);
    case FAMILY_COMBINE:
        return ir_subgroup_combine(ir, lower_operation(function, node->type->scalar), function->meaning, node->in_quad,
                                   arguments[0].lanes[lane]);
    case FAMILY_VOTE: return ir_subgroup_vote(ir, function->meaning, node->in_quad, arguments[0].lanes[0]);
    case FAMILY_BALLOT:
        return ir_subgroup_ballot(ir, node->in_quad, node->count ? arguments[0].lanes[0] : ir_constant(ir, 1, 1));
    default: return ir_subgroup_is_first(ir, node->in_quad);
    }
}

Value lower_library_call(Lowering *lowering, const Expression *node) {
    if (node->library->family == FAMILY_STAGE)
        return lower_stage_call(lowering, node);
    if (node->library->family >= FAMILY_RAY_BEGIN)
        return lower_object_call(lowering, node);
    if (node->left)
        return lower_access(lowering, node);
    Value *arguments = arena_take(lowering->arena, node->count * sizeof *arguments), result = {node->type};
    for (uint32_t i = 0; i < node->count; i++)
        arguments[i] = (node->items[i]->is_lvalue ? lower_expression : lower_rvalue)(lowering, node->items[i]);
    lowering->msl->at = node->at;
    ir_locate(lowering->ir, node->at->line);
    switch (node->library->family) {
    case FAMILY_MATH:
    case FAMILY_MATRIX: return lower_math(lowering, node, arguments);
    case FAMILY_BARRIER:
        barrier(lowering, node->library->meaning,
                (lower_enumerator(lowering, &arguments[0]) & ALL_MEMORY) | REACHES_ALL,
                node->library->meaning == WAIT_WORKGROUP ? SCOPE_THREADGROUP : SCOPE_SIMDGROUP);
        break;
    case FAMILY_FENCE: fence(lowering, arguments, node->count); break;
    case FAMILY_DISCARD: discard(lowering, node); break;
    default:
        for (uint32_t lane = 0; lane < msl_lane_count(node->type); lane++)
            result.lanes[lane] = compute(lowering, node, arguments, lane);
    }
    return result;
}
