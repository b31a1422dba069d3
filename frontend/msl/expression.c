// Reads expressions, and lowers them from left to right.
#include "frontend/msl/parser.h"

#include <stdlib.h>

static Value assignment(Msl *msl);
static Value unary(Msl *msl);

static Value integer_literal(Msl *msl, const Token *token, uint64_t number, const char *suffix) {
    bool is_unsigned = false, is_long = false, is_decimal = token->text[0] != '0';
    for (; suffix < token->text + token->length; suffix++) {
        bool *flag = (*suffix | 32) == 'u' ? &is_unsigned : &is_long;
        if (*flag)
            msl_unsupported(msl, "this suffix of a number");
        *flag = true;
    }
    Scalar scalar = is_unsigned ? MSL_ULONG : number > INT64_MAX ? MSL_ULONG : MSL_LONG;
    if (!is_long && !is_unsigned && number <= INT32_MAX)
        scalar = MSL_INT;
    else if (!is_long && (is_unsigned || !is_decimal) && number <= UINT32_MAX)
        scalar = MSL_UINT;
    Value value = msl_constant(msl, scalar, number);
    value.is_zero_literal = number == 0;
    return value;
}

static Value msl_number(Msl *msl, const Token *token) {
    uint64_t number;
    const char *suffix;
    if (msl_read_integer(token, &number, &suffix))
        return integer_literal(msl, token, number, suffix);
    char *text = arena_string(msl->arena, token->text, token->length), *end;
    float single = strtof(text, &end);
    bool is_hexadecimal = (text[1] | 32) == 'x';
    bool is_real = strcspn(text, is_hexadecimal ? "pP" : ".eE") < (size_t)(end - text);
    if (is_real && (!end[0] || ((end[0] | 32) == 'f' && !end[1])))
        return msl_constant(msl, MSL_FLOAT, bits_from_float(single, 32));
    if (is_real && (end[0] | 32) == 'h' && !end[1])
        return msl_constant(msl, MSL_HALF, bits_from_float(strtod(text, NULL), 16));
    // `1u.x` is one token to C++, and no number.
    const char *dot = strrchr(text, '.');
    if (dot && dot[1] && strspn(dot + 1, "xyzw") == strlen(dot + 1))
        msl_reject(msl, "syntax", "swizzle of a literal", "`%s` is not a number", text);
    msl_unsupported(msl, "this form of a number");
}

// What is inside brackets, where `>` is an operator again.
static Value bracketed(Msl *msl, TokenKind close) {
    bool outer = msl->greater_closes;
    msl->greater_closes = false;
    Value value = msl_expression(msl);
    msl->greater_closes = outer;
    msl_expect(msl, close);
    return value;
}

static Values list_until(Msl *msl, TokenKind close) {
    Values values = {0};
    bool outer = msl->greater_closes;
    msl->greater_closes = false;
    while (!msl_at(msl, close) || (values.count && close == TOKEN_CLOSE)) {
        Value value = msl_initializer(msl);
        if (!values.capacity) {
            values.capacity = msl_at(msl, close) ? 1 : 4;
            values.items = arena_array(msl->arena, Value, values.capacity);
        }
        vector_push(msl->arena, &values, value);
        if (!msl_accept(msl, TOKEN_COMMA))
            break;
    }
    msl->greater_closes = outer;
    msl_expect(msl, close);
    return values;
}

Values msl_arguments(Msl *msl) {
    msl_expect(msl, TOKEN_OPEN);
    return list_until(msl, TOKEN_CLOSE);
}

Value msl_initializer(Msl *msl) {
    if (!msl_accept(msl, TOKEN_OPEN_BRACE))
        return assignment(msl);
    if (msl_at(msl, TOKEN_DOT))
        msl_unsupported(msl, "a designated initializer");
    msl_descend(msl);
    Values items = list_until(msl, TOKEN_CLOSE_BRACE);
    msl_ascend(msl);
    return (Value){msl_simple_type(TYPE_LIST), .list = {items.items, items.count}};
}

// static_cast<type>(operand), and its kin.
static Value named_cast(Msl *msl, CastKind kind) {
    const Token *at = msl->token++;
    msl_expect(msl, TOKEN_LESS);
    const Type *type = msl_type_id(msl).type;
    msl_expect(msl, TOKEN_GREATER);
    msl_expect(msl, TOKEN_OPEN);
    Value operand = bracketed(msl, TOKEN_CLOSE);
    msl->at = at;
    return msl_cast(msl, &operand, type, kind);
}

static Value primary(Msl *msl) {
    const Token *token = msl->at = msl->token;
    switch (token->kind) {
    case TOKEN_IDENTIFIER:
    case TOKEN_TYPENAME:
    case TOKEN_SCOPE: return msl_name_expression(msl);
    case TOKEN_NUMBER: return msl_number(msl, msl->token++);
    case TOKEN_TRUE:
    case TOKEN_FALSE: return msl_constant(msl, MSL_BOOL, msl->token++->kind == TOKEN_TRUE);
    case TOKEN_NULLPTR: msl->token++; return msl_value(msl_simple_type(TYPE_NULLPTR), ir_constant(msl->ir, 64, 0));
    case TOKEN_STATIC_CAST: return named_cast(msl, CAST_STATIC);
    case TOKEN_REINTERPRET_CAST: return named_cast(msl, CAST_REINTERPRET);
    case TOKEN_CONST_CAST: return named_cast(msl, CAST_CONST);
    case TOKEN_OPEN: msl->token++; return bracketed(msl, TOKEN_CLOSE);
    case TOKEN_THIS:
        if (!msl->frame->self.type)
            msl_reject(msl, "undeclared", "this", "`this` stands outside a member function");
        msl->token++;
        return msl_address_of(msl, &msl->frame->self);
    default: msl_unexpected(msl, "an expression");
    }
}

static Value subscript(Msl *msl, const Value *whole, const Value *index) {
    const Type *type = whole->type;
    Value result;
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR || type->kind == TYPE_MATRIX)
        return msl_element(msl, whole, index);
    if (type->kind == TYPE_POINTER) {
        Value pointer = msl_load(msl, whole);
        msl_require_bound(msl, &pointer);
        pointer = msl_advance(msl, &pointer, index, false);
        return msl_dereference(msl, &pointer);
    }
    if (type->kind == TYPE_STRUCT && msl_call_operator(msl, TOKEN_OPEN_BRACKET, whole, index, &result))
        return result;
    if (type->kind == TYPE_SCALAR && (index->type->kind == TYPE_POINTER || index->type->kind == TYPE_ARRAY))
        return subscript(msl, index, whole);
    msl_reject(msl, "subscript", arena_format(msl->arena, "of %s", msl_type_class(type)), "%s cannot be indexed by %s",
               msl_type_text(msl, type), msl_type_text(msl, index->type));
}

// `place = place OPERATION operand`; returns the value from before.
static Value update(Msl *msl, TokenKind operation, const Value *place, const Value *operand) {
    if (place->type->kind == TYPE_STRUCT)
        msl_unsupported(msl, "this operator on a struct");
    msl_require_writable(msl, place);
    Value right = msl_decay(msl, operand), before = msl_load(msl, place);
    Value after = msl_binary(msl, operation, &before, &right);
    msl_assign(msl, place, &after);
    return before;
}

static Value increment(Msl *msl, const Token *operation, const Value *place) {
    Value one = msl_constant(msl, MSL_INT, 1);
    msl->at = operation;
    return update(msl, operation->kind == TOKEN_INCREMENT ? TOKEN_PLUS : TOKEN_MINUS, place, &one);
}

static Value postfix(Msl *msl) {
    Value value = primary(msl);
    for (;;) {
        const Token *token = msl->token;
        switch (token->kind) {
        case TOKEN_OPEN_BRACKET: {
            msl->token++;
            Value index = bracketed(msl, TOKEN_CLOSE_BRACKET);
            msl->at = token;
            value = subscript(msl, &value, &index);
            break;
        }
        case TOKEN_ARROW:
        case TOKEN_DOT:
            msl->at = msl->token++;
            if (token->kind == TOKEN_ARROW)
                value = msl_dereference(msl, &value);
            value = msl_member_expression(msl, &value);
            break;
        case TOKEN_INCREMENT:
        case TOKEN_DECREMENT: value = increment(msl, msl->token++, &value); break;
        case TOKEN_OPEN:
            msl->at = token;
            if (value.type->kind == TYPE_STRUCT)
                msl_unsupported(msl, "a call of an object");
            msl_reject(msl, "call", "not a function", "a value of type %s is called", msl_type_text(msl, value.type));
        // No operand is followed by another, and that is the fault, whatever else it leads to.
        case TOKEN_IDENTIFIER:
        case TOKEN_NUMBER:
        case TOKEN_STRAY: msl_unexpected(msl, "an operator");
        default: return value;
        }
    }
}

// Whether a type in parentheses starts here; if so it is read.
static bool parenthesized_type(Msl *msl, const Type **type) {
    if (!msl_accept(msl, TOKEN_OPEN))
        return false;
    if (!msl_at_type(msl)) {
        msl->token--;
        return false;
    }
    *type = msl_type_id(msl).type;
    msl_expect(msl, TOKEN_CLOSE);
    return true;
}

static Value size_of(Msl *msl) {
    const Type *type;
    if (!parenthesized_type(msl, &type)) {
        msl_begin_unreached(msl);
        type = unary(msl).type;
        msl_end_unreached(msl);
    }
    return msl_constant(msl, MSL_ULONG, msl_size_of(msl, type->kind == TYPE_REFERENCE ? type->element : type));
}

static Value prefixed(Msl *msl) {
    const Token *token = msl->token;
    const Type *type = NULL;
    switch (token->kind) {
    case TOKEN_SIZEOF: msl->token++; return size_of(msl);
    case TOKEN_PLUS:
    case TOKEN_MINUS:
    case TOKEN_NOT:
    case TOKEN_TILDE:
    case TOKEN_STAR:
    case TOKEN_AMPERSAND:
    case TOKEN_INCREMENT:
    case TOKEN_DECREMENT: msl->token++; break;
    default:
        if (!parenthesized_type(msl, &type))
            return postfix(msl);
    }
    Value operand = type && msl_at(msl, TOKEN_OPEN_BRACE) ? msl_initializer(msl) : unary(msl);
    msl->at = token;
    switch (token->kind) {
    case TOKEN_OPEN: return msl_cast(msl, &operand, type, CAST_C);
    case TOKEN_STAR: return msl_dereference(msl, &operand);
    case TOKEN_AMPERSAND: return msl_address_of(msl, &operand);
    case TOKEN_INCREMENT:
    case TOKEN_DECREMENT: increment(msl, token, &operand); return operand;
    default: return msl_unary(msl, token->kind, &operand);
    }
}

static Value unary(Msl *msl) {
    msl_descend(msl);
    Value value = prefixed(msl);
    msl_ascend(msl);
    return value;
}

// The binary operator that comes next, or TOKEN_END.
static TokenKind next_operator(const Msl *msl) {
    const Token *token = msl->token;
    if (token->kind != TOKEN_GREATER)
        return token->kind;
    return msl->greater_closes ? TOKEN_END : token->length == 2 ? TOKEN_SHIFT_RIGHT : TOKEN_GREATER;
}

static Value binary(Msl *msl, uint32_t lowest);

// `left && ...` or `left || ...`, for a left operand that is not a vector.
static Value short_circuit(Msl *msl, TokenKind operation, const Value *left) {
    const Type *boolean = msl_numeric_type(MSL_BOOL, 1);
    IrValue first = msl_condition(msl, left);
    uint64_t known;
    if (ir_is_constant(msl->ir, first, &known) && known == (operation == TOKEN_LOGICAL_OR)) {
        msl_begin_unreached(msl);
        Value right = binary(msl, msl_precedence(operation) + 1);
        msl_end_unreached(msl);
        return right.type->kind == TYPE_VECTOR
                   ? msl_convert(msl, left, msl_numeric_type(MSL_BOOL, right.type->count), "condition")
                   : msl_value(boolean, first);
    }
    IrValue result = 0;
    IrBlock rest = 0, join = 0;
    if (!ir_is_constant(msl->ir, first, NULL)) {
        result = ir_variable(msl->ir, 1);
        rest = ir_block(msl->ir);
        join = ir_block(msl->ir);
        ir_store(msl->ir, result, first);
        ir_branch(msl->ir, first, operation == TOKEN_LOGICAL_AND ? rest : join,
                  operation == TOKEN_LOGICAL_AND ? join : rest);
        ir_enter(msl->ir, rest);
    }
    Value right = binary(msl, msl_precedence(operation) + 1);
    if (right.type->kind == TYPE_VECTOR)
        msl_unsupported(msl, "`%s` on a scalar and a vector", msl_kind_spelling(operation));
    IrValue second = msl_condition(msl, &right);
    if (!result)
        return msl_value(boolean, second);
    ir_store(msl->ir, result, second);
    ir_jump(msl->ir, join);
    ir_enter(msl->ir, join);
    return msl_value(boolean, ir_load(msl->ir, result, 1, false));
}

static Value binary(Msl *msl, uint32_t lowest) {
    Value left = unary(msl);
    for (TokenKind operation; msl_precedence(operation = next_operator(msl)) >= lowest;) {
        const Token *at = msl->at = msl->token;
        msl->token += operation == TOKEN_SHIFT_RIGHT ? 2 : 1;
        left = msl_load(msl, &left);
        if (msl_precedence(operation) <= msl_precedence(TOKEN_LOGICAL_AND) && left.type->kind != TYPE_VECTOR) {
            left = short_circuit(msl, operation, &left);
        } else {
            Value right = binary(msl, msl_precedence(operation) + 1);
            msl->at = at;
            left = msl_binary(msl, operation, &left, &right);
        }
    }
    return left;
}

// One arm of `?:`. Its conversion must wait for the other arm's type, and goes in the block `end`.
typedef struct {
    Value value;
    bool was_lvalue;
    IrBlock start, end;
} Arm;

static void read_arm(Msl *msl, Arm *arm, Value (*rule)(Msl *), bool branches, bool is_reached) {
    if (branches) {
        arm->start = ir_block(msl->ir);
        arm->end = ir_block(msl->ir);
        ir_enter(msl->ir, arm->start);
    } else if (!is_reached) {
        msl_begin_unreached(msl);
    }
    Value value = rule(msl);
    arm->was_lvalue = value.is_lvalue || value.stands_for_lvalue;
    arm->value = msl_decay(msl, &value);
    if (branches)
        ir_jump(msl->ir, arm->end);
    else if (!is_reached)
        msl_end_unreached(msl);
}

static Value join_arms(Msl *msl, IrValue condition, IrBlock head, const Arm arms[2], const Type *type) {
    IrBlock join = ir_block(msl->ir);
    ir_enter(msl->ir, head);
    Value result = type->kind == TYPE_VOID ? msl_void() : msl_local(msl, type);
    ir_branch(msl->ir, condition, arms[0].start, arms[1].start);
    for (uint32_t i = 0; i < 2; i++) {
        ir_enter(msl->ir, arms[i].end);
        if (type->kind != TYPE_VOID) {
            Value converted = msl_convert(msl, &arms[i].value, type, "conditional expression");
            msl_store(msl, &result, &converted);
        }
        ir_jump(msl->ir, join);
    }
    ir_enter(msl->ir, join);
    result.is_lvalue = false;
    return msl_load(msl, &result);
}

// After the `?`. The result's variable is made in a block that is built last and runs first, once its type is known.
static Value conditional(Msl *msl, const Value *test) {
    const Token *at = msl->at;
    if (test->type->kind == TYPE_VECTOR)
        msl_reject(msl, "conversion", "vector to scalar in condition", "the condition of `?:` must be a scalar, not %s",
                   msl_type_text(msl, test->type));
    IrValue condition = msl_condition(msl, test);
    uint64_t known = 0;
    bool branches = !ir_is_constant(msl->ir, condition, &known);
    IrBlock head = branches ? ir_block(msl->ir) : 0;
    if (branches)
        ir_jump(msl->ir, head);
    Arm arms[2];
    read_arm(msl, &arms[0], msl_expression, branches, known);
    msl_expect(msl, TOKEN_COLON);
    read_arm(msl, &arms[1], assignment, branches, !known);
    msl->at = at;
    const Type *type = msl_common_type(msl, &arms[0].value, &arms[1].value);
    Value result =
        branches ? join_arms(msl, condition, head, arms, type) : msl_cast(msl, &arms[!known].value, type, CAST_STATIC);
    result.stands_for_lvalue =
        arms[0].was_lvalue && arms[1].was_lvalue && msl_same_type(arms[0].value.type, arms[1].value.type);
    return result;
}

static void assign(Msl *msl, const Token *operation, Value *left, const Value *right) {
    Value result;
    msl->at = operation;
    ir_locate(msl->ir, operation->line);
    if (left->type->kind == TYPE_STRUCT && msl_call_operator(msl, operation->kind, left, right, &result))
        *left = result;
    else if (operation->kind == TOKEN_ASSIGN)
        msl_assign(msl, left, right);
    else
        update(msl, operation->kind - TOKEN_PLUS_ASSIGN + TOKEN_PLUS, left, right);
}

static Value assignment(Msl *msl) {
    Value left = binary(msl, 1);
    const Token *operation = msl->token;
    if (operation->kind != TOKEN_QUESTION && (operation->kind < TOKEN_PLUS_ASSIGN || operation->kind > TOKEN_ASSIGN))
        return left;
    msl->at = msl->token++;
    msl_descend(msl);
    if (operation->kind == TOKEN_QUESTION) {
        left = conditional(msl, &left);
    } else {
        Value right = msl_initializer(msl);
        assign(msl, operation, &left, &right);
    }
    msl_ascend(msl);
    return left;
}

Value msl_expression(Msl *msl) {
    Value value = assignment(msl);
    while (msl_accept(msl, TOKEN_COMMA))
        value = assignment(msl);
    return value;
}

int64_t msl_constant_expression(Msl *msl) {
    const Token *at = msl->token;
    Value value = assignment(msl);
    const Type *type = value.type;
    uint64_t bits;
    msl->at = at;
    if ((type->kind != TYPE_SCALAR && type->kind != TYPE_ENUM) || msl_scalar_is_float(type->scalar))
        msl_reject(msl, "constant-expression", msl_type_class(type), "an integer is needed here, not %s",
                   msl_type_text(msl, type));
    if (value.address || !ir_is_constant(msl->ir, value.lanes[0], &bits))
        msl_unsupported(msl, "an expression that may not be constant, where a constant is needed");
    return msl_scalar_is_signed(type->scalar) ? bits_signed(bits, msl_lane_width(type)) : (int64_t)bits;
}
