// Evaluates integral constant expressions over the typed tree: C++14 [expr.const].
#include "frontend/msl/sema/internal.h"

#include "ir/operation.h"

static Constness evaluate(Sema *sema, const Expression *node, uint32_t lane, int64_t *value);

// As a value of that type, extended to 64 bits.
static int64_t wrap(const Type *type, uint64_t bits) {
    uint32_t width = msl_lane_width(type);
    return msl_scalar_is_signed(type->scalar) ? bits_signed(bits, width) : (int64_t)(bits & bits_mask(width));
}

static Constness variable_lane(Sema *sema, const Declaration *variable, uint32_t lane, int64_t *value) {
    if (!variable->initializer)
        return NEVER_CONSTANT; // a parameter or a function constant, at best
    if (variable->type->kind == TYPE_REFERENCE)
        return MAY_BE_CONSTANT;
    return variable->qualifiers & (QUALIFIER_CONST | SPACE_CONSTANT)
               ? evaluate(sema, variable->initializer, lane, value)
               : NEVER_CONSTANT;
}

static Constness binary(Sema *sema, const Expression *node, uint32_t lane, int64_t *value) {
    int64_t a = 0, b = 0;
    Constness left = evaluate(sema, node->left, lane, &a);
    Constness right = left == NEVER_CONSTANT ? left : evaluate(sema, node->right, lane, &b);
    if (left != IS_CONSTANT || right != IS_CONSTANT)
        return left > right ? left : right;
    const Type *type = node->left->type;
    if (node->operation == TOKEN_SHIFT_LEFT || node->operation == TOKEN_SHIFT_RIGHT)
        b &= msl_lane_width(type) - 1;
    // The arithmetic is signed, which serves for any value below 2^63.
    bool is_exact = msl_scalar_is_signed(type->scalar) || (a >= 0 && b >= 0);
    return is_exact && msl_apply_operator(node->operation, a, b, value) ? IS_CONSTANT : MAY_BE_CONSTANT;
}

static Constness lane_of_items(Sema *sema, const Expression *node, uint32_t lane, int64_t *value) {
    const Expression **item = node->items;
    for (; lane >= msl_lane_count((*item)->type); item++)
        lane -= msl_lane_count((*item)->type);
    return evaluate(sema, *item, lane, value);
}

// Where a constant is needed, a function constant that stands for a macro is not defined.
static Constness is_defined(Sema *sema, const Declaration *variable) {
    if (!msl_is_free_macro(sema->msl, msl_find_attribute(&variable->attributes, "function_constant")->number))
        return NEVER_CONSTANT;
    sema->macro_reads++;
    return IS_CONSTANT;
}

// One value of a free macro stands for all only while it is passed on as it is.
static bool keeps_value(const Expression *node) {
    switch (node->kind) {
    case EXPRESSION_BINARY:
    case EXPRESSION_UNARY:
    case EXPRESSION_LOGICAL: return false;
    case EXPRESSION_CONVERT: return msl_lane_width(node->type) >= 32;
    case EXPRESSION_CONDITIONAL: {
        const Expression *condition = node->left;
        while (condition->kind == EXPRESSION_CONVERT)
            condition = condition->left;
        return condition->kind == EXPRESSION_IS_DEFINED;
    }
    default: return true;
    }
}

static Constness evaluate_node(Sema *sema, const Expression *node, uint32_t lane, int64_t *value) {
    const Expression *left = node->left;
    Constness constness;
    switch (node->kind) {
    case EXPRESSION_CONSTANT: *value = (int64_t)node->bits; return IS_CONSTANT;
    case EXPRESSION_ZERO: *value = 0; return IS_CONSTANT;
    case EXPRESSION_IS_DEFINED: *value = 0; return is_defined(sema, node->variable);
    case EXPRESSION_VARIABLE: return variable_lane(sema, node->variable, lane, value);
    case EXPRESSION_LOAD: return evaluate(sema, left, lane, value);
    case EXPRESSION_SWIZZLE: return evaluate(sema, left, node->lanes[lane], value);
    case EXPRESSION_LANES: return lane_of_items(sema, node, lane, value);
    case EXPRESSION_BINARY: return binary(sema, node, lane, value);
    case EXPRESSION_DEREFERENCE:
    case EXPRESSION_FIELD: return evaluate(sema, left, 0, value);
    case EXPRESSION_ELEMENT:
        constness = evaluate(sema, node->right, 0, value);
        if (constness != IS_CONSTANT || (left->type->kind == TYPE_VECTOR && (uint64_t)*value >= left->type->count))
            return constness == NEVER_CONSTANT ? constness : MAY_BE_CONSTANT;
        return evaluate(sema, left, left->type->kind == TYPE_VECTOR ? *value : 0, value);
    case EXPRESSION_CONVERT:
        constness = evaluate(sema, left, msl_lane_count(left->type) > 1 ? lane : 0, value);
        *value = node->type->scalar == MSL_BOOL ? *value != 0 : *value;
        return constness;
    case EXPRESSION_UNARY:
        constness = evaluate(sema, left, lane, value);
        if (node->operation != TOKEN_PLUS)
            *value = (int64_t)(~(uint64_t)*value + (node->operation == TOKEN_MINUS));
        return constness;
    case EXPRESSION_LOGICAL:
        constness = evaluate(sema, left, 0, value);
        return constness != IS_CONSTANT || *value == (node->operation == TOKEN_LOGICAL_OR)
                   ? constness
                   : evaluate(sema, node->right, 0, value);
    case EXPRESSION_CONDITIONAL:
        constness = evaluate(sema, left, 0, value);
        return constness != IS_CONSTANT ? constness : evaluate(sema, *value ? node->right : node->third, lane, value);
    default: return MAY_BE_CONSTANT;
    }
}

// Of any other type than an integer's, it can tell only that a value is never constant.
static Constness evaluate(Sema *sema, const Expression *node, uint32_t lane, int64_t *value) {
    const Type *type = node->type;
    msl_descend(sema->msl);
    uint32_t macro_reads = sema->macro_reads;
    Constness constness = evaluate_node(sema, node, lane, value);
    msl_ascend(sema->msl);
    if (constness == IS_CONSTANT && macro_reads != sema->macro_reads && !keeps_value(node))
        constness = MAY_BE_CONSTANT;
    if (constness != IS_CONSTANT || !msl_is_integral(type->kind == TYPE_VECTOR ? type->element : type)) {
        *value = 0;
        return constness == NEVER_CONSTANT ? constness : MAY_BE_CONSTANT;
    }
    *value = wrap(type, *value);
    return IS_CONSTANT;
}

Constness sema_evaluate(Sema *sema, const Expression *expression, int64_t *value) {
    *value = 0;
    return evaluate(sema, expression, 0, value);
}

bool sema_scalar_holds(Scalar scalar, Scalar from, int64_t value) {
    uint32_t width = msl_scalar_width(scalar) - msl_scalar_is_signed(scalar);
    if (value < 0)
        return msl_scalar_is_signed(from) ? msl_scalar_is_signed(scalar) && !(~(uint64_t)value >> width) : width == 64;
    return width == 64 || !((uint64_t)value >> width);
}

int64_t sema_constant_expression(Sema *sema, const Syntax *syntax) {
    const Expression *expression = sema_expression(sema, syntax);
    sema->msl->at = syntax->at;
    return sema_constant_value(sema, expression);
}

int64_t sema_constant_value(Sema *sema, const Expression *expression) {
    Msl *msl = sema->msl;
    const Type *type = expression->type;
    int64_t value;
    if (!msl_is_integral(type) && !(type->kind == TYPE_STRUCT && type->record->conversions))
        msl_reject(msl, "constant-expression", msl_type_class(type), "an integer is needed here, not %s",
                   msl_type_text(msl, type));
    Constness constness = sema_evaluate(sema, expression, &value);
    if (constness == NEVER_CONSTANT && msl_is_integral(type))
        msl_reject(msl, "constant-expression", "not constant",
                   "a constant is needed here, and this depends on a variable or a function constant");
    if (constness != IS_CONSTANT)
        msl_unsupported(msl, "an expression that may not be constant, where a constant is needed");
    return value;
}
