// Lowers expressions, from left to right but for assignments.
#include "frontend/msl/lower/internal.h"

Value lower_rvalue(Lowering *lowering, const Expression *node) {
    Value value = lower_expression(lowering, node);
    return value.address ? lower_load(lowering, &value) : value;
}

IrValue lower_scalar(Lowering *lowering, const Expression *node) {
    return lower_rvalue(lowering, node).lanes[0];
}

static Value zero_lanes(Lowering *lowering, const Type *type) {
    if (type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER)
        msl_unsupported(lowering->msl, "a null texture or sampler");
    Value value = {msl_unpacked_type(type)};
    for (uint32_t i = 0; i < msl_lane_count(type); i++)
        value.lanes[i] = ir_constant(lowering->ir, msl_lane_width(type), 0);
    return value;
}

// Writes an initializer into the place, or zero for NULL.
static void fill(Lowering *lowering, const Value *place, const Expression *node) {
    const Type *type = place->type;
    if (!msl_is_aggregate(type) || (node && node->kind != EXPRESSION_AGGREGATE && node->kind != EXPRESSION_ZERO)) {
        Value value = node ? lower_rvalue(lowering, node) : zero_lanes(lowering, type);
        lower_store(lowering, place, &value);
        return;
    }
    msl_descend(lowering->msl);
    for (uint32_t i = 0; i < (type->kind == TYPE_STRUCT ? type->record->fields.count : type->count); i++) {
        Value part = lower_part(lowering, place, i);
        fill(lowering, &part, node && i < node->count ? node->items[i] : NULL);
    }
    msl_ascend(lowering->msl);
}

static Value aggregate(Lowering *lowering, const Expression *node) {
    if (!msl_is_aggregate(node->type))
        return zero_lanes(lowering, node->type);
    Value value = lower_local(lowering, node->type);
    fill(lowering, &value, node);
    return value;
}

static Value lanes(Lowering *lowering, const Expression *node) {
    Value result = {node->type};
    for (uint32_t i = 0, next = 0; i < node->count; i++) {
        Value item = lower_rvalue(lowering, node->items[i]);
        for (uint32_t lane = 0; lane < item.type->count; lane++)
            result.lanes[next++] = item.lanes[lane];
    }
    return result;
}

static Value diagonal(Lowering *lowering, const Expression *node) {
    Value result = zero_lanes(lowering, node->type);
    IrValue lane = lower_scalar(lowering, node->left);
    for (uint32_t i = 0; i < node->type->count && i < node->type->rows; i++)
        result.lanes[i * node->type->rows + i] = lane;
    return result;
}

static Value logical(Lowering *lowering, const Expression *node) {
    IrBuilder *ir = lowering->ir;
    IrValue first = lower_scalar(lowering, node->left);
    bool is_or = node->operation == TOKEN_LOGICAL_OR;
    uint64_t known;
    if (ir_is_constant(ir, first, &known))
        return lower_value(node->type, known == is_or ? first : lower_scalar(lowering, node->right));
    IrValue result = ir_variable(ir, 1);
    IrBlock rest = ir_block(ir), join = ir_block(ir);
    ir_store(ir, result, first);
    ir_branch(ir, first, is_or ? join : rest, is_or ? rest : join);
    ir_enter(ir, rest);
    ir_store(ir, result, lower_scalar(lowering, node->right));
    ir_jump(ir, join);
    ir_enter(ir, join);
    return lower_value(node->type, ir_load(ir, result, 1, false));
}

// Always by value.
static Value conditional(Lowering *lowering, const Expression *node) {
    IrBuilder *ir = lowering->ir;
    IrValue test = lower_scalar(lowering, node->left);
    const Expression *arms[2] = {node->right, node->third};
    uint64_t known;
    if (ir_is_constant(ir, test, &known)) {
        Value value = lower_rvalue(lowering, arms[!known]);
        return arms[!known]->is_lvalue && value.address ? lower_copy(lowering, node->type, &value) : value;
    }
    Value result = node->type->kind == TYPE_VOID ? lower_void() : lower_local(lowering, node->type);
    IrBlock starts[2] = {ir_block(ir), ir_block(ir)}, join = ir_block(ir);
    ir_branch(ir, test, starts[0], starts[1]);
    for (uint32_t i = 0; i < 2; i++) {
        ir_enter(ir, starts[i]);
        Value value = lower_rvalue(lowering, arms[i]);
        if (result.address)
            lower_store(lowering, &result, &value);
        ir_jump(ir, join);
    }
    ir_enter(ir, join);
    return lower_load(lowering, &result);
}

// The right side comes first: C++17 [expr.ass], and clang in every version.
static Value assignment(Lowering *lowering, const Expression *node) {
    Value operands[2];
    operands[1] = lower_rvalue(lowering, node->right);
    Value place = lower_expression(lowering, node->left);
    lowering->msl->at = node->at;
    ir_locate(lowering->ir, node->at->line);
    if (!place.address)
        msl_unsupported(lowering->msl, "a write to a constant or to a descriptor");
    if (node->kind == EXPRESSION_UPDATE) {
        const Value *outer = lowering->updated;
        operands[0] = lower_load(lowering, &place);
        lowering->updated = operands;
        operands[1] = lower_rvalue(lowering, node->third);
        lowering->updated = outer;
    }
    lower_store(lowering, &place, &operands[1]);
    return node->kind == EXPRESSION_UPDATE && !node->is_lvalue ? operands[0] : place;
}

// A node that only transforms `left`.
static Value transform(Lowering *lowering, const Expression *node) {
    Value left = lower_expression(lowering, node->left);
    lowering->msl->at = node->at;
    switch (node->kind) {
    case EXPRESSION_FIELD: return lower_field(lowering, &left, node->index);
    case EXPRESSION_SWIZZLE: return lower_swizzle(lowering, &left, node->lanes, node->type->count);
    case EXPRESSION_ADDRESS: return lower_address(lowering, &left, node->type);
    case EXPRESSION_COLUMNS:
        left = lower_materialize(lowering, &left);
        left.type = node->type;
        return left;
    default: break;
    }
    if (node->type->kind == TYPE_VOID && node->kind == EXPRESSION_CONVERT)
        return lower_void();
    if (left.address)
        left = lower_load(lowering, &left);
    switch (node->kind) {
    case EXPRESSION_DEREFERENCE: return lower_dereference(&left);
    case EXPRESSION_TEMPORARY:
        return left.address && !node->left->is_lvalue ? left : lower_copy(lowering, node->type, &left);
    case EXPRESSION_CONVERT: return lower_convert(lowering, &left, node->type);
    case EXPRESSION_BITCAST: return lower_bitcast(lowering, left, node->type);
    case EXPRESSION_UNARY: return lower_unary(lowering, node, &left);
    default: return left;
    }
}

// A node that combines `left` and `right`.
static Value combine(Lowering *lowering, const Expression *node) {
    Value left = (node->kind == EXPRESSION_ELEMENT ? lower_expression : lower_rvalue)(lowering, node->left);
    Value right = lower_rvalue(lowering, node->right);
    lowering->msl->at = node->at;
    switch (node->kind) {
    case EXPRESSION_ELEMENT: return lower_element(lowering, &left, &right);
    case EXPRESSION_ADVANCE: return lower_advance(lowering, &left, &right, node->operation == TOKEN_MINUS);
    case EXPRESSION_MATRIX_PRODUCT: return lower_matrix_product(lowering, node->type, &left, &right);
    default: return lower_binary(lowering, node, &left, &right);
    }
}

static Value unset(Lowering *lowering, const Type *type) {
    Value local = lower_local(lowering, type);
    return lower_load(lowering, &local);
}

static Value dispatch(Lowering *lowering, const Expression *node) {
    switch (node->kind) {
    case EXPRESSION_ZERO:
    case EXPRESSION_AGGREGATE: return aggregate(lowering, node);
    case EXPRESSION_UNSET: return unset(lowering, node->type);
    case EXPRESSION_IS_DEFINED: return lower_value(node->type, lowering->variables[node->variable->number].lanes[1]);
    case EXPRESSION_SELF: return *lowering->self;
    case EXPRESSION_UPDATE_OPERAND: return lowering->updated[node->index];
    case EXPRESSION_DIAGONAL: return diagonal(lowering, node);
    case EXPRESSION_LANES: return lanes(lowering, node);
    case EXPRESSION_LOGICAL: return logical(lowering, node);
    case EXPRESSION_CONDITIONAL: return conditional(lowering, node);
    case EXPRESSION_COMMA: lower_expression(lowering, node->left); return lower_expression(lowering, node->right);
    case EXPRESSION_ASSIGN:
    case EXPRESSION_UPDATE: return assignment(lowering, node);
    case EXPRESSION_CALL:
    case EXPRESSION_CONSTRUCT: return lower_call(lowering, node);
    case EXPRESSION_LIBRARY: return lower_library_call(lowering, node);
    case EXPRESSION_LIST: msl_unsupported(lowering->msl, "a braced list that has no type");
    default: return node->right ? combine(lowering, node) : transform(lowering, node);
    }
}

Value lower_expression(Lowering *lowering, const Expression *node) {
    msl_step(lowering->msl);
    if (node->kind == EXPRESSION_CONSTANT)
        return lower_value(node->type, ir_constant(lowering->ir, msl_lane_width(node->type), node->bits));
    if (node->kind == EXPRESSION_VARIABLE) {
        if (!lowering->variables[node->variable->number].type)
            msl_unsupported(lowering->msl, "a variable that is used before it is set up");
        return lowering->variables[node->variable->number];
    }
    msl_descend(lowering->msl);
    Value value = dispatch(lowering, node);
    msl_ascend(lowering->msl);
    return value;
}
