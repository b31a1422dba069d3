// The simd_ and quad_ functions, as the opaque functions of ir/opaque.h.
#include "frontend/msl/library.h"
#include "ir/opaque.h"

typedef enum { GROUP_EXCHANGE, GROUP_COMBINE, GROUP_ALL, GROUP_ANY, GROUP_BALLOT, GROUP_IS_FIRST } GroupKind;

typedef struct {
    const char *name; // after its prefix
    GroupKind kind;
    uint32_t arguments;
    uint32_t variant; // a SubgroupExchange or a SpvGroupOperation
    Operation if_unsigned, if_signed, if_float;
} GroupFunction;

static const GroupFunction functions[] = {
    {"broadcast_first", GROUP_EXCHANGE, 1, EXCHANGE_FIRST},
    {"broadcast", GROUP_EXCHANGE, 2, EXCHANGE_INDEX},
    {"shuffle", GROUP_EXCHANGE, 2, EXCHANGE_INDEX},
    {"shuffle_xor", GROUP_EXCHANGE, 2, EXCHANGE_XOR},
    {"shuffle_up", GROUP_EXCHANGE, 2, EXCHANGE_UP},
    {"shuffle_down", GROUP_EXCHANGE, 2, EXCHANGE_DOWN},
    {"shuffle_rotate_down", GROUP_EXCHANGE, 2, EXCHANGE_ROTATE},
    {"sum", GROUP_COMBINE, 1, SpvGroupOperationReduce, OP_ADD, OP_ADD, OP_FADD},
    {"prefix_inclusive_sum", GROUP_COMBINE, 1, SpvGroupOperationInclusiveScan, OP_ADD, OP_ADD, OP_FADD},
    {"prefix_exclusive_sum", GROUP_COMBINE, 1, SpvGroupOperationExclusiveScan, OP_ADD, OP_ADD, OP_FADD},
    {"product", GROUP_COMBINE, 1, SpvGroupOperationReduce, OP_MUL, OP_MUL, OP_FMUL},
    {"prefix_inclusive_product", GROUP_COMBINE, 1, SpvGroupOperationInclusiveScan, OP_MUL, OP_MUL, OP_FMUL},
    {"prefix_exclusive_product", GROUP_COMBINE, 1, SpvGroupOperationExclusiveScan, OP_MUL, OP_MUL, OP_FMUL},
    {"min", GROUP_COMBINE, 1, SpvGroupOperationReduce, OP_UMIN, OP_SMIN, OP_FMIN},
    {"max", GROUP_COMBINE, 1, SpvGroupOperationReduce, OP_UMAX, OP_SMAX, OP_FMAX},
    {"and", GROUP_COMBINE, 1, SpvGroupOperationReduce, OP_AND, OP_AND, OPERATION_COUNT},
    {"or", GROUP_COMBINE, 1, SpvGroupOperationReduce, OP_OR, OP_OR, OPERATION_COUNT},
    {"xor", GROUP_COMBINE, 1, SpvGroupOperationReduce, OP_XOR, OP_XOR, OPERATION_COUNT},
    {"all", GROUP_ALL, 1},
    {"any", GROUP_ANY, 1},
    {"ballot", GROUP_BALLOT, 1},
    {"is_first", GROUP_IS_FIRST, 0},
};

static IrValue scalar_argument(Msl *msl, const LibraryCall *call, uint32_t index, Scalar scalar) {
    return msl_convert(msl, &call->arguments[index], msl_numeric_type(scalar, 1), "argument").lanes[0];
}

static Value call_by_lane(Msl *msl, const GroupFunction *function, const LibraryCall *call, bool in_quad) {
    const Type *type = call->arguments[0].type;
    Operation operation = msl_scalar_is_float(type->scalar)    ? function->if_float
                          : msl_scalar_is_signed(type->scalar) ? function->if_signed
                                                               : function->if_unsigned;
    if (!msl_is_numeric(type) || type->scalar == MSL_BOOL || msl_lane_width(type) == 64 || operation == OPERATION_COUNT)
        msl_unsupported(msl, "%s of such a type", call->name);
    Value operand = msl_load(msl, &call->arguments[0]), result = {operand.type};
    IrValue selector = call->count > 1 ? scalar_argument(msl, call, 1, MSL_USHORT) : 0;
    for (uint32_t i = 0; i < type->count; i++)
        result.lanes[i] = function->kind == GROUP_EXCHANGE
                              ? ir_subgroup_exchange(msl->ir, function->variant, in_quad, operand.lanes[i], selector)
                              : ir_subgroup_combine(msl->ir, operation, function->variant, in_quad, operand.lanes[i]);
    return result;
}

static Value call_function(Msl *msl, const GroupFunction *function, const LibraryCall *call, bool in_quad) {
    if (call->count != function->arguments)
        msl_unsupported(msl, "%s with these arguments", call->name);
    const Type *truth = msl_numeric_type(MSL_BOOL, 1);
    if (function->kind == GROUP_IS_FIRST)
        return msl_value(truth, ir_subgroup_is_first(msl->ir, in_quad));
    if (function->kind == GROUP_EXCHANGE || function->kind == GROUP_COMBINE)
        return call_by_lane(msl, function, call, in_quad);
    IrValue condition = scalar_argument(msl, call, 0, MSL_BOOL);
    if (function->kind == GROUP_BALLOT)
        return msl_value(msl_library_type_named(msl, in_quad ? "quad_vote" : "simd_vote"),
                         ir_subgroup_ballot(msl->ir, in_quad, condition));
    return msl_value(truth, ir_subgroup_vote(msl->ir, function->kind == GROUP_ALL, in_quad, condition));
}

bool msl_library_subgroup(Msl *msl, const LibraryCall *call, Value *result) {
    size_t prefix = strlen("simd_");
    bool in_quad = !strncmp(call->name, "quad_", prefix);
    if (!in_quad && strncmp(call->name, "simd_", prefix) != 0)
        return false;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (!strcmp(functions[i].name, call->name + prefix)) {
            *result = call_function(msl, &functions[i], call, in_quad);
            return true;
        }
    }
    return false;
}
