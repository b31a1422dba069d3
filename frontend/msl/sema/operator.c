// The operators on scalars, vectors, matrices and pointers: section 3 of the MSL specification.
#include "frontend/msl/sema/internal.h"

static bool is_comparison(TokenKind operation) {
    return operation >= TOKEN_EQUAL && operation <= TOKEN_GREATER_EQUAL;
}

static bool is_shift(TokenKind operation) {
    return operation == TOKEN_SHIFT_LEFT || operation == TOKEN_SHIFT_RIGHT;
}

static bool is_bitwise(TokenKind operation) {
    return operation >= TOKEN_AMPERSAND && operation <= TOKEN_CARET;
}

static Scalar promoted(Scalar scalar) {
    return scalar < MSL_INT ? MSL_INT : scalar;
}

// The usual arithmetic conversions, which follow the order of `Scalar`.
static Scalar common_scalar(Scalar a, Scalar b) {
    return promoted(a > b ? a : b);
}

static _Noreturn void reject_operands(Msl *msl, TokenKind operation, const Type *left, const Type *right) {
    const char *spelling = msl_kind_spelling(operation);
    if (left->kind == TYPE_VOID || right->kind == TYPE_VOID)
        msl_reject(msl, "void-value", "operand", "an operand of `%s` is void", spelling);
    if (left->kind == TYPE_ENUM || right->kind == TYPE_ENUM || left->kind == TYPE_OPTION || right->kind == TYPE_OPTION)
        msl_unsupported(msl, "`%s` on %s and %s", spelling, msl_type_class(left), msl_type_class(right));
    msl_reject(msl, "operands", arena_format(msl->arena, "%s and %s", msl_type_class(left), msl_type_class(right)),
               "`%s` does not take %s and %s", spelling, msl_type_text(msl, left), msl_type_text(msl, right));
}

static Expression *binary_node(Sema *sema, ExpressionKind kind, TokenKind operation, const Type *type,
                               const Expression *left, const Expression *right) {
    Expression *node = sema_node(sema, kind, type, left);
    node->operation = operation;
    node->right = right;
    return node;
}

static const Expression *by_lanes(Sema *sema, TokenKind operation, const Type *type, const Expression *left,
                                  const Expression *right) {
    Expression *node = binary_node(sema, EXPRESSION_BINARY, operation,
                                   is_comparison(operation) ? msl_numeric_type(MSL_BOOL, type->count) : type,
                                   sema_coerce(sema, left, type), sema_coerce(sema, right, type));
    node->may_overflow = operation >= TOKEN_PLUS && operation <= TOKEN_STAR && msl_scalar_is_signed(type->scalar) &&
                         msl_lane_width(left->type) >= msl_lane_width(type);
    return node;
}

// The type in which two numbers, or vectors, are combined.
static const Type *operation_type(Msl *msl, TokenKind operation, const Type *left, const Type *right) {
    if (left->kind != TYPE_VECTOR && right->kind != TYPE_VECTOR)
        return msl_numeric_type(
            is_shift(operation) ? promoted(left->scalar) : common_scalar(left->scalar, right->scalar), 1);
    if (left->kind == right->kind) {
        if (left->count != right->count || (left->scalar != right->scalar && !is_shift(operation)))
            reject_operands(msl, operation, left, right);
        return left;
    }
    const Type *vector = left->kind == TYPE_VECTOR ? left : right, *scalar = vector == left ? right : left;
    if ((is_shift(operation) && vector == right) ||
        (msl_scalar_is_float(scalar->scalar) && !msl_scalar_is_float(vector->scalar)))
        msl_unsupported(msl, "`%s` on a vector and a scalar of these types", msl_kind_spelling(operation));
    return vector;
}

static const Expression *arithmetic(Sema *sema, TokenKind operation, const Expression *left, const Expression *right) {
    Msl *msl = sema->msl;
    const Type *type = operation_type(msl, operation, left->type, right->type);
    bool is_logical = operation == TOKEN_LOGICAL_AND || operation == TOKEN_LOGICAL_OR;
    bool is_equality = operation == TOKEN_EQUAL || operation == TOKEN_NOT_EQUAL;
    if ((is_shift(operation) || is_bitwise(operation) || operation == TOKEN_PERCENT) &&
        (msl_scalar_is_float(left->type->scalar) || msl_scalar_is_float(right->type->scalar)))
        msl_reject(msl, "operands", "float for an integer", "`%s` needs integers, not %s and %s",
                   msl_kind_spelling(operation), msl_type_text(msl, left->type), msl_type_text(msl, right->type));
    // Two bools need not go through int to be compared.
    if (is_logical || (is_equality && left->type->scalar == MSL_BOOL && right->type->scalar == MSL_BOOL))
        type = msl_numeric_type(MSL_BOOL, type->count);
    else if (type->scalar == MSL_BOOL && !is_equality && !is_bitwise(operation))
        msl_unsupported(msl, "arithmetic on vectors of bool");
    return by_lanes(sema, operation, type, left, right);
}

static const Expression *matrix_operation(Sema *sema, TokenKind operation, const Expression *left,
                                          const Expression *right) {
    Msl *msl = sema->msl;
    const Type *a = left->type, *b = right->type;
    if (msl_is_number(a) || msl_is_number(b)) {
        if (operation != TOKEN_STAR && (operation != TOKEN_SLASH || msl_is_number(a)))
            msl_unsupported(msl, "`%s` on a matrix and a scalar", msl_kind_spelling(operation));
        return by_lanes(sema, operation, msl_is_number(a) ? b : a, left, right);
    }
    if ((operation == TOKEN_PLUS || operation == TOKEN_MINUS) && msl_same_type(a, b))
        return by_lanes(sema, operation, a, left, right);
    if (is_comparison(operation))
        msl_unsupported(msl, "a comparison of matrices");
    if (operation != TOKEN_STAR || a->scalar != b->scalar || (a->kind != TYPE_MATRIX && a->kind != TYPE_VECTOR) ||
        (b->kind != TYPE_MATRIX && b->kind != TYPE_VECTOR) || a->count != (b->kind == TYPE_MATRIX ? b->rows : b->count))
        reject_operands(msl, operation, a, b);
    const Type *type = b->kind == TYPE_VECTOR   ? a->element
                       : a->kind == TYPE_VECTOR ? msl_numeric_type(a->scalar, b->count)
                                                : msl_matrix_type(a->scalar, b->count, a->rows);
    return binary_node(sema, EXPRESSION_MATRIX_PRODUCT, operation, type, left, right);
}

static const Type *common_type(Sema *sema, const Expression *a, const Expression *b) {
    Msl *msl = sema->msl;
    const Type *x = a->type, *y = b->type;
    if (msl_same_type(x, y))
        return x;
    if (msl_is_number(x) && msl_is_number(y))
        return msl_numeric_type(common_scalar(x->scalar, y->scalar), 1);
    if (sema_rank(sema, b, x) != RANK_NONE)
        return x;
    if (sema_rank(sema, a, y) != RANK_NONE)
        return y;
    if (x->kind == TYPE_POINTER && y->kind == TYPE_POINTER) {
        if ((x->qualifiers ^ y->qualifiers) & SPACES)
            msl_reject(msl, "address-space", "two pointers", "a %s pointer and a %s pointer have no common type",
                       msl_space_text(x->qualifiers), msl_space_text(y->qualifiers));
        if (msl_same_type(x->element, y->element))
            return msl_pointer_type(msl, x->element, x->qualifiers | y->qualifiers);
    }
    msl_reject(msl, "common-type", arena_format(msl->arena, "%s and %s", msl_type_class(x), msl_type_class(y)),
               "%s and %s have no common type", msl_type_text(msl, x), msl_type_text(msl, y));
}

static const Expression *pointer_operation(Sema *sema, TokenKind operation, const Expression *left,
                                           const Expression *right) {
    const Type *a = left->type, *b = right->type;
    if (operation == TOKEN_PLUS && msl_is_number(a))
        return pointer_operation(sema, operation, right, left);
    if ((operation == TOKEN_PLUS || operation == TOKEN_MINUS) && a->kind == TYPE_POINTER && msl_is_number(b)) {
        right = sema_index(sema, right);
        sema_require_complete(sema, a->element);
        return binary_node(sema, EXPRESSION_ADVANCE, operation, a, left, right);
    }
    if (!is_comparison(operation) && (operation != TOKEN_MINUS || a->kind != b->kind))
        reject_operands(sema->msl, operation, a, b);
    const Type *type = common_type(sema, left, right), *address = msl_numeric_type(MSL_ULONG, 1);
    const Expression *result = by_lanes(sema, operation, address, sema_convert(sema, left, type, "comparison"),
                                        sema_convert(sema, right, type, "comparison"));
    if (operation != TOKEN_MINUS)
        return result;
    sema_require_complete(sema, type->element);
    return by_lanes(sema, TOKEN_SLASH, msl_numeric_type(MSL_LONG, 1), result,
                    sema_constant(sema, address, msl_size_of(sema->msl, type->element)));
}

static const Expression *logical(Sema *sema, TokenKind operation, const Expression *left, const Expression *right) {
    left = sema_condition(sema, left);
    if (right->type->kind == TYPE_VECTOR)
        msl_unsupported(sema->msl, "`%s` on a scalar and a vector", msl_kind_spelling(operation));
    return binary_node(sema, EXPRESSION_LOGICAL, operation, left->type, left, sema_condition(sema, right));
}

static bool has_conversions(const Expression *operand) {
    return operand->type->kind == TYPE_STRUCT && operand->type->record->conversions;
}

static const Expression *built_in(Sema *sema, TokenKind operation, const Expression *left, const Expression *right) {
    if ((operation == TOKEN_LOGICAL_AND || operation == TOKEN_LOGICAL_OR) && left->type->kind != TYPE_VECTOR)
        return logical(sema, operation, left, right);
    if (has_conversions(left) || has_conversions(right))
        msl_unsupported(sema->msl, "an operator on a struct that has a conversion function");
    // The operators of a matrix are templates, which a packed vector does not match.
    if ((left->type->packed && right->type->kind == TYPE_MATRIX) ||
        (right->type->packed && left->type->kind == TYPE_MATRIX))
        reject_operands(sema->msl, operation, left->type, right->type);
    left = sema_decay(sema, left);
    right = sema_decay(sema, right);
    const Type *a = left->type, *b = right->type;
    if ((msl_is_number(a) || a->kind == TYPE_VECTOR) && (msl_is_number(b) || b->kind == TYPE_VECTOR))
        return arithmetic(sema, operation, left, right);
    if (a->kind == TYPE_MATRIX || b->kind == TYPE_MATRIX)
        return matrix_operation(sema, operation, left, right);
    if (a->kind == TYPE_POINTER || b->kind == TYPE_POINTER)
        return pointer_operation(sema, operation, left, right);
    if (a->kind == TYPE_ENUM && a == b && (is_comparison(operation) || (is_bitwise(operation) && !a->record)))
        return by_lanes(sema, operation, a, left, right);
    reject_operands(sema->msl, operation, a, b);
}

static void require_writable(Msl *msl, const Expression *place) {
    if (place->qualifiers & SPACE_CONSTANT)
        msl_reject(msl, "read-only", "constant address space", "memory in the constant address space is written");
    if (place->qualifiers & QUALIFIER_CONST)
        msl_reject(msl, "read-only", msl_space_text(place->qualifiers), "a const %s is written",
                   msl_type_text(msl, place->type));
    if (place->is_copy_of_lvalue)
        msl_unsupported(msl, "a write through `?:`, or to a variable in its own initializer");
    if (!place->is_lvalue && (place->type->kind == TYPE_STRUCT || place->type->kind == TYPE_MATRIX))
        msl_unsupported(msl, "a write to a temporary");
    if (!place->is_lvalue)
        msl_reject(msl, "not-an-lvalue", "assignment", "a value of type %s that is not an lvalue is written",
                   msl_type_text(msl, place->type));
    if (place->repeats_lanes)
        msl_reject(msl, "not-an-lvalue", "swizzle", "a swizzle that repeats a lane is written");
    const Record *record = msl_innermost_type(place->type)->record;
    if ((place->type->kind == TYPE_ARRAY && !place->type->is_class) || place->type->kind == TYPE_ATOMIC ||
        (record && record->has_const_member))
        msl_reject(msl, "not-assignable", msl_type_class(place->type), "%s cannot be assigned",
                   msl_type_text(msl, place->type));
}

// An expression that yields the place, after doing something else.
static Expression *yielding(Sema *sema, ExpressionKind kind, const Expression *place, const Expression *left,
                            const Expression *right) {
    Expression *node = arena_copy(sema->arena, place, sizeof *place);
    node->kind = kind;
    node->at = sema->msl->at;
    node->is_zero_literal = false;
    node->left = left;
    node->right = right;
    return node;
}

// `place = place OPERATION operand`, with the place evaluated once.
static Expression *update(Sema *sema, TokenKind operation, const Expression *place, const Expression *operand) {
    if (place->type->kind == TYPE_STRUCT)
        msl_unsupported(sema->msl, "this operator on a struct");
    require_writable(sema->msl, place);
    Expression *node = yielding(sema, EXPRESSION_UPDATE, place, place, sema_decay(sema, operand));
    Expression *left = sema_node(sema, EXPRESSION_UPDATE_OPERAND, msl_unpacked_type(place->type), NULL);
    Expression *right = sema_node(sema, EXPRESSION_UPDATE_OPERAND, node->right->type, NULL);
    right->index = 1;
    node->third = sema_convert(sema, built_in(sema, operation, left, right), place->type, "assignment");
    return node;
}

const Expression *sema_increment(Sema *sema, TokenKind operation, const Expression *place, bool is_prefix) {
    // C++14 [expr.pre.incr] lets `++` set a bool. C++17, on which MSL 4 rests, does not.
    if (place->type == msl_numeric_type(MSL_BOOL, 1) && operation == TOKEN_DECREMENT)
        msl_reject(sema->msl, "operands", "decrement of a bool", "`--` does not take bool");
    if (place->type == msl_numeric_type(MSL_BOOL, 1) && sema->msl->dialect.version >= 40000)
        msl_unsupported(sema->msl, "`++` on a bool");
    Expression *node = update(sema, operation == TOKEN_INCREMENT ? TOKEN_PLUS : TOKEN_MINUS, place,
                              sema_constant(sema, msl_numeric_type(MSL_INT, 1), 1));
    if (!is_prefix) {
        node->is_lvalue = node->is_lane = false;
        node->qualifiers = SPACE_THREAD;
    }
    return node;
}

const Expression *sema_binary(Sema *sema, TokenKind operation, const Expression *left, const Expression *right) {
    const Expression *call = sema_call_operator(sema, operation, left, right);
    if (call)
        return call;
    if (operation == TOKEN_COMMA)
        return yielding(sema, EXPRESSION_COMMA, right, left, right);
    if (operation < TOKEN_PLUS_ASSIGN)
        return built_in(sema, operation, left, right);
    if (operation != TOKEN_ASSIGN)
        return update(sema, operation - TOKEN_PLUS_ASSIGN + TOKEN_PLUS, left, right);
    require_writable(sema->msl, left);
    sema_require_copyable(sema->msl, left);
    sema_require_plain_copy(sema, left->type, true);
    // The implicit assignment takes a reference, and so constructs no copy.
    if (msl_is_aggregate(left->type) && msl_same_type(left->type, right->type))
        sema_require_copyable(sema->msl, right);
    else
        right = sema_convert(sema, right, left->type, "assignment");
    return yielding(sema, EXPRESSION_ASSIGN, left, left, right);
}

const Expression *sema_unary(Sema *sema, TokenKind operation, const Expression *operand) {
    Msl *msl = sema->msl;
    operand = operation == TOKEN_NOT && operand->type->kind != TYPE_VECTOR ? sema_condition(sema, operand)
                                                                           : sema_decay(sema, operand);
    const Type *type = operand->type;
    if (has_conversions(operand))
        msl_unsupported(msl, "an operator on a struct that has a conversion function");
    if (type->kind == TYPE_ENUM ? type->is_class
                                : type->scalar == MSL_BOOL && type->kind == TYPE_VECTOR && operation != TOKEN_NOT)
        msl_unsupported(msl, "`%s` on an enum or a vector of bool", msl_kind_spelling(operation));
    if ((!msl_is_number(type) && type->kind != TYPE_VECTOR && type->kind != TYPE_MATRIX) ||
        (operation == TOKEN_TILDE && msl_scalar_is_float(type->scalar)))
        msl_reject(msl, "operands", msl_type_class(type), "`%s` does not take %s", msl_kind_spelling(operation),
                   msl_type_text(msl, type));
    type = operation == TOKEN_NOT ? msl_numeric_type(MSL_BOOL, type->count)
           : msl_is_number(type)  ? msl_numeric_type(promoted(type->scalar), 1)
                                  : type;
    return binary_node(sema, EXPRESSION_UNARY, operation, type, sema_coerce(sema, operand, type), NULL);
}

const Expression *sema_conditional(Sema *sema, const Expression *test, const Expression *yes, const Expression *no) {
    bool are_lvalues = (yes->is_lvalue || yes->is_copy_of_lvalue) && (no->is_lvalue || no->is_copy_of_lvalue);
    yes = sema_decay(sema, yes);
    no = sema_decay(sema, no);
    const Type *type = common_type(sema, yes, no);
    Expression *node = sema_node(sema, EXPRESSION_CONDITIONAL, type, test);
    node->is_copy_of_lvalue = are_lvalues && msl_same_type(yes->type, no->type);
    node->right = type->kind == TYPE_VOID ? yes : sema_convert(sema, yes, type, "conditional expression");
    node->third = type->kind == TYPE_VOID ? no : sema_convert(sema, no, type, "conditional expression");
    return node;
}
