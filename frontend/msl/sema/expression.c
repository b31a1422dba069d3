// Gives expressions their types: literals, names, members and elements.
#include "frontend/msl/sema/internal.h"

#include "base/text.h"
#include "frontend/msl/sema/records.h"
#include "ir/operation.h"

#include <stdlib.h>

Expression *sema_node(Sema *sema, ExpressionKind kind, const Type *type, const Expression *left) {
    Expression *node = arena_take(sema->arena, sizeof *node);
    *node = (Expression){kind, .qualifiers = SPACE_THREAD, .type = type, .at = sema->msl->at, .left = left};
    return node;
}

Expression *sema_constant(Sema *sema, const Type *type, uint64_t bits) {
    Expression *node = sema_node(sema, EXPRESSION_CONSTANT, type, NULL);
    node->bits = bits & bits_mask(msl_lane_width(type));
    return node;
}

static Expression *place(Sema *sema, ExpressionKind kind, const Type *type, uint32_t qualifiers) {
    Expression *node = sema_node(sema, kind, type, NULL);
    sema_require_modelled(sema, type);
    node->is_lvalue = true;
    node->qualifiers = qualifiers | (qualifiers & SPACES ? 0 : SPACE_THREAD);
    return node;
}

Expression *sema_typed_node(Sema *sema, ExpressionKind kind, const Type *type) {
    return type->kind == TYPE_REFERENCE ? place(sema, kind, type->element, type->qualifiers)
                                        : sema_node(sema, kind, msl_unpacked_type(type), NULL);
}

static const Expression *integer_literal(Sema *sema, const Token *token, uint64_t number, const char *suffix) {
    bool is_unsigned = false, is_long = false, is_decimal = token->text[0] != '0';
    for (; suffix < token->text + token->length; suffix++) {
        bool *flag = (*suffix | 32) == 'u' ? &is_unsigned : &is_long;
        if (*flag)
            msl_unsupported(sema->msl, "this suffix of a number");
        *flag = true;
    }
    Scalar scalar = is_unsigned ? MSL_ULONG : number > INT64_MAX ? MSL_ULONG : MSL_LONG;
    if (!is_long && !is_unsigned && number <= INT32_MAX)
        scalar = MSL_INT;
    else if (!is_long && (is_unsigned || !is_decimal) && number <= UINT32_MAX)
        scalar = MSL_UINT;
    Expression *value = sema_constant(sema, msl_numeric_type(scalar, 1), number);
    value->is_zero_literal = number == 0;
    return value;
}

static const Expression *number_literal(Sema *sema, const Token *token) {
    Msl *msl = sema->msl;
    uint64_t number;
    const char *suffix;
    if (msl_read_integer(token, &number, &suffix))
        return integer_literal(sema, token, number, suffix);
    char *text = arena_string(msl->arena, token->text, token->length), *end;
    float single = strtof(text, &end);
    bool is_hexadecimal = (text[1] | 32) == 'x';
    bool is_real = strcspn(text, is_hexadecimal ? "pP" : ".eE") < (size_t)(end - text);
    if (is_real && (!end[0] || ((end[0] | 32) == 'f' && !end[1])))
        return sema_constant(sema, msl_numeric_type(MSL_FLOAT, 1), bits_from_float(single, 32));
    if (is_real && (end[0] | 32) == 'h' && !end[1])
        return sema_constant(sema, msl_numeric_type(MSL_HALF, 1), bits_from_float(strtod(text, NULL), 16));
    // `1u.x` is one token to C++, and no number.
    const char *dot = strrchr(text, '.');
    if (dot && dot[1] && strspn(dot + 1, "xyzw") == strlen(dot + 1))
        msl_reject(msl, "syntax", "swizzle of a literal", "`%s` is not a number", text);
    if (end[0] && !end[1] && strchr(is_real ? "uU" : "fFhH", end[0]))
        msl_reject(msl, "syntax", "suffix of a number", "`%s` is not a number", text);
    msl_unsupported(msl, "this form of a number");
}

const Expression *sema_self(Sema *sema) {
    const Function *function = sema->frame->function;
    if (!function || !function->record || (function->syntax->flags & IS_STATIC))
        return NULL;
    return place(sema, EXPRESSION_SELF, function->record->type, function->self_qualifiers);
}

// Only a plain ASCII character, and the null one.
static const Expression *character_literal(Sema *sema, const Token *token) {
    const char *text = token->text;
    bool is_null = token->length == 4 && text[1] == '\\' && text[2] == '0';
    if (text[0] != '\'' || (!is_null && (token->length != 3 || (text[1] & 0x80))))
        msl_unsupported(sema->msl, "a string, or this form of a character");
    return sema_constant(sema, msl_numeric_type(MSL_CHAR, 1), is_null ? 0 : text[1]);
}

static const Expression *literal(Sema *sema, const Token *token) {
    if (token->kind == TOKEN_STRING)
        return character_literal(sema, token);
    if (token->kind == TOKEN_NUMBER)
        return number_literal(sema, token);
    if (token->kind != TOKEN_THIS)
        return sema_constant(
            sema, token->kind == TOKEN_NULLPTR ? msl_simple_type(TYPE_NULLPTR) : msl_numeric_type(MSL_BOOL, 1),
            token->kind == TOKEN_TRUE);
    const Expression *self = sema_self(sema);
    if (!self)
        msl_reject(sema->msl, "undeclared", "this", "`this` stands outside a member function");
    return sema_address(sema, self);
}

static const Expression *variable_value(Sema *sema, const Symbol *symbol) {
    Declaration *variable = symbol->variable;
    const Type *type = variable->type;
    if (symbol->is_pending) {
        // In its own initializer a variable is unset, which does no harm until the value is used. But a list sets one
        // element after another.
        if (variable->syntax->value->kind == SYNTAX_LIST || type->kind == TYPE_AUTO || type->kind == TYPE_REFERENCE)
            msl_unsupported(sema->msl, "a variable in its own braced initializer, or one of this type in any");
        sema_require_complete(sema, type);
        Expression *unset = sema_typed_node(sema, EXPRESSION_UNSET, type);
        unset->is_copy_of_lvalue = true;
        return unset;
    }
    Expression *node = type->kind == TYPE_REFERENCE ? sema_typed_node(sema, EXPRESSION_VARIABLE, type)
                                                    : place(sema, EXPRESSION_VARIABLE, type, variable->qualifiers);
    node->variable = variable;
    return node;
}

static Expression *part(Sema *sema, ExpressionKind kind, const Expression *whole, const Type *type) {
    Expression *node = place(sema, kind, type, whole->qualifiers);
    node->left = whole;
    node->is_lvalue = whole->is_lvalue;
    node->is_copy_of_lvalue = whole->is_copy_of_lvalue;
    return node;
}

const Expression *sema_field(Sema *sema, const Expression *object, uint32_t index) {
    const Declaration *field = &object->type->record->fields.items[index];
    Expression *node = part(sema, EXPRESSION_FIELD, object, field->type);
    node->qualifiers |= field->qualifiers & ~SPACES;
    node->index = index;
    return node;
}

static const Expression *entity_value(Sema *sema, const Entity *entity, const Syntax *name, const Expression *object) {
    Msl *msl = sema->msl;
    const Symbol *symbol = entity->symbol;
    const char *text = name->name->text;
    msl->at = name->at;
    if (entity->type.type) {
        sema_require_modelled(sema, entity->type.type);
        msl_reject(msl, "syntax", "type as a value", "the type %s stands where a value is needed",
                   msl_type_text(msl, entity->type.type));
    }
    if (entity->library.kind == METAL_CONSTANT) {
        msl_require_version(msl, entity->library.since, text);
        return sema_constant(sema, entity->library.type, entity->library.bits);
    }
    // No function of the library can be a value, so the name was meant for a variable.
    if (!symbol)
        sema_undeclared(sema, name);
    if (symbol->kind == SYMBOL_VARIABLE)
        return variable_value(sema, symbol);
    if (symbol->kind == SYMBOL_CONSTANT)
        return symbol->constant;
    if (symbol->kind == SYMBOL_FIELD && object) {
        sema_check_access(sema, object->type->record, object->type->record->fields.items[symbol->index].syntax);
        return sema_field(sema, object, symbol->index);
    }
    if (symbol->kind != SYMBOL_FUNCTION || name->at[-1].kind == TOKEN_AMPERSAND)
        msl_unsupported(msl, "this use of a member, a function or a template's parameter");
    msl_reject(msl, "function-as-value", symbol->functions->stage ? "entry point" : "function",
               "the function `%s` is used as a value", text);
}

static const Expression *name_value(Sema *sema, const Syntax *name) {
    Entity entity = sema_resolve(sema, name);
    bool is_field = entity.symbol && entity.symbol->kind == SYMBOL_FIELD && !name->scope;
    return entity_value(sema, &entity, name, is_field ? sema_self(sema) : NULL);
}

static Expression *lanes_of(Sema *sema, ExpressionKind kind, const Expression *vector, uint32_t count) {
    Expression *node = part(sema, kind, vector, msl_numeric_type(vector->type->scalar, count));
    node->is_lane = true;
    return node;
}

static const Expression *swizzle(Sema *sema, const Expression *vector, const Name *letters) {
    Msl *msl = sema->msl;
    const char *text = letters->text, *set = strchr("rgba", text[0]) ? "rgba" : "xyzw";
    if (letters->length > 4 || strspn(text, set) != letters->length) {
        static const char *const clang_forms[] = {"lo", "hi", "even", "odd"};
        if (text_is_among(text, clang_forms, COUNT_OF(clang_forms)) || (text[0] == 's' && text[1] <= '9'))
            msl_unsupported(msl, "a swizzle that is not made of xyzw or rgba");
        msl_reject(msl, "no-member", "vector", "%s has no member `%s`", msl_type_text(msl, vector->type), text);
    }
    if (vector->type->packed)
        msl_require_version(msl, 20100, "a swizzle of a packed vector"); // section 2.2.3
    Expression *node = lanes_of(sema, EXPRESSION_SWIZZLE, vector, letters->length);
    for (uint32_t i = 0; i < letters->length; i++) {
        node->lanes[i] = strchr(set, text[i]) - set;
        if (node->lanes[i] >= vector->type->count)
            msl_reject(msl, "swizzle", "missing lane", "%s has no lane `%c`", msl_type_text(msl, vector->type),
                       text[i]);
        node->repeats_lanes |= memchr(text, text[i], i) || (i && vector->repeats_lanes);
    }
    return node;
}

const Expression *sema_select(Sema *sema, const Expression *object, const Syntax *member) {
    Msl *msl = sema->msl;
    const Type *type = object->type;
    const Name *name = member->name;
    bool is_call = member->at[1].kind == TOKEN_OPEN;
    if (type->kind == TYPE_STRUCT) {
        const Symbol *symbol = sema_lookup_member(sema_complete(sema, type), name);
        if (!symbol && type->record->library)
            msl_unsupported(msl, "the member `%s` of %s", name->text, type->name);
        if (!symbol)
            msl_reject(msl, "no-member", msl_describe_name(msl, name, USE_MEMBER, "struct"), "%s has no member `%s`",
                       type->name, name->text);
        return entity_value(sema, &(Entity){.symbol = symbol}, member, object);
    }
    if (type->kind == TYPE_VECTOR && !is_call)
        return swizzle(sema, object, name);
    if (type->kind == TYPE_MATRIX && msl_spells(member->at, "columns"))
        return part(sema, EXPRESSION_COLUMNS, object, msl_array_type(msl, type->element, type->count));
    if (type->kind == TYPE_VOID)
        msl_reject(msl, "void-value", "member", "the member `%s` of a void value is taken", name->text);
    if (type->kind == TYPE_SCALAR || type->kind == TYPE_POINTER || msl_is_plain_array(type) ||
        (!is_call && strspn(name->text, "xyzw") == name->length))
        msl_reject(msl, "no-member", msl_type_class(type), "%s has no member `%s`", msl_type_text(msl, type),
                   name->text);
    msl_unsupported(msl, "a member of this kind of value: %s", msl_type_class(type));
}

const Expression *sema_dereference(Sema *sema, const Expression *pointer) {
    pointer = sema_decay(sema, pointer);
    const Type *type = pointer->type;
    if (type->kind != TYPE_POINTER)
        msl_reject(sema->msl, "not-a-pointer", msl_type_class(type), "%s is dereferenced, and is not a pointer",
                   msl_type_text(sema->msl, type));
    Expression *node = place(sema, EXPRESSION_DEREFERENCE, type->element, type->qualifiers);
    node->left = pointer;
    return node;
}

const Expression *sema_address(Sema *sema, const Expression *value) {
    Msl *msl = sema->msl;
    if (value->is_lane)
        msl_reject(msl, "address-of", value->left->type->packed ? "packed vector element" : "vector element",
                   "the address of an element of a vector is taken");
    if (value->is_copy_of_lvalue)
        msl_unsupported(msl, "the address of `?:`, or of a variable in its own initializer");
    if (!value->is_lvalue)
        msl_reject(msl, "address-of", value->type->kind == TYPE_POINTER ? "pointer value" : "rvalue",
                   "the address of an rvalue of type %s is taken", msl_type_text(msl, value->type));
    return sema_node(sema, EXPRESSION_ADDRESS, msl_pointer_type(msl, value->type, value->qualifiers), value);
}

const Expression *sema_index(Sema *sema, const Expression *index) {
    index = sema_load(sema, index);
    const Type *type = index->type;
    if (type->kind == TYPE_STRUCT && type->record->conversions)
        msl_unsupported(sema->msl, "an operator on a struct that has a conversion function");
    if (!msl_is_number(type) || msl_scalar_is_float(type->scalar))
        msl_reject(sema->msl, "subscript", type->kind == TYPE_SCALAR ? "float index" : msl_type_class(type),
                   "an index must be an integer, not %s", msl_type_text(sema->msl, type));
    return sema_coerce(sema, index, msl_numeric_type(type->scalar < MSL_INT ? MSL_INT : type->scalar, 1));
}

static const Expression *subscript(Sema *sema, const Expression *whole, const Expression *index) {
    Msl *msl = sema->msl;
    const Type *type = whole->type;
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_VECTOR || type->kind == TYPE_MATRIX) {
        Expression *node = type->kind == TYPE_VECTOR ? lanes_of(sema, EXPRESSION_ELEMENT, whole, 1)
                                                     : part(sema, EXPRESSION_ELEMENT, whole, type->element);
        node->right = sema_index(sema, index);
        sema_require_complete(sema, type->element);
        if (whole->is_lane && whole->is_lvalue && node->right->kind != EXPRESSION_CONSTANT) {
            node->is_lvalue = false;
            node->is_copy_of_lvalue = true;
        }
        return node;
    }
    if (type->kind == TYPE_POINTER)
        return sema_dereference(sema, sema_binary(sema, TOKEN_PLUS, whole, sema_index(sema, index)));
    if (msl_stage_type(type) == STAGE_TYPE_CONTROL_POINTS)
        return sema_stage_call(sema, whole, NULL, &index, 1);
    const Expression *call = sema_call_operator(sema, TOKEN_OPEN_BRACKET, whole, index);
    if (call)
        return call;
    if (type->kind == TYPE_SCALAR && (index->type->kind == TYPE_POINTER || index->type->kind == TYPE_ARRAY))
        return subscript(sema, index, whole);
    msl_reject(msl, "subscript", arena_format(msl->arena, "of %s", msl_type_class(type)), "%s cannot be indexed by %s",
               msl_type_text(msl, type), msl_type_text(msl, index->type));
}

Expressions sema_arguments(Sema *sema, const Syntax *arguments) {
    Expressions values = {0};
    for (const Syntax *it = arguments; it; it = it->next)
        values.capacity++;
    values.items = arena_take(sema->arena, values.capacity * sizeof(const Expression *));
    for (const Syntax *it = arguments; it; it = it->next) {
        bool expands = it->kind == SYNTAX_EXPANSION;
        uint32_t outer = sema->frame->pack_index;
        for (uint32_t i = 0, count = expands ? sema_pack_size(sema, it->operand) : 1; i < count; i++) {
            sema->frame->pack_index = expands ? i + 1 : outer;
            const Expression *value = sema_expression(sema, expands ? it->operand : it);
            vector_push(sema->arena, &values, value);
        }
        sema->frame->pack_index = outer;
    }
    return values;
}

const Expression *sema_unevaluated(Sema *sema, const Syntax *syntax) {
    bool outer = sema->frame->is_unevaluated;
    sema->frame->is_unevaluated = true;
    const Expression *value = sema_expression(sema, syntax);
    sema->frame->is_unevaluated = outer;
    return value;
}

static const Expression *size_of(Sema *sema, const Syntax *syntax) {
    const Syntax *operand = syntax->operand;
    if (syntax->kind == SYNTAX_PACK_SIZE)
        return sema_constant(sema, msl_numeric_type(MSL_ULONG, 1), sema_pack_size(sema, operand));
    const Type *type = syntax_is_type(operand) ? sema_type(sema, operand).type : sema_unevaluated(sema, operand)->type;
    type = type->kind == TYPE_REFERENCE ? type->element : type;
    sema_require_complete(sema, type);
    return sema_constant(sema, msl_numeric_type(MSL_ULONG, 1), msl_size_of(sema->msl, type));
}

static const Expression *cast(Sema *sema, const Syntax *syntax) {
    const Type *type = sema_type(sema, syntax->type).type;
    sema_require_modelled(sema, type);
    const Expression *value = sema_expression(sema, syntax->value);
    sema->msl->at = syntax->at;
    switch (syntax->operation) {
    case TOKEN_OPEN_BRACE: return sema_construct_from_list(sema, type, value);
    case TOKEN_STATIC_CAST: return sema_cast(sema, value, type, CAST_STATIC);
    case TOKEN_REINTERPRET_CAST: return sema_cast(sema, value, type, CAST_REINTERPRET);
    case TOKEN_CONST_CAST: return sema_cast(sema, value, type, CAST_CONST);
    default: return sema_cast(sema, value, type, CAST_C);
    }
}

static const Expression *list(Sema *sema, const Syntax *syntax) {
    Expression *node = sema_node(sema, EXPRESSION_LIST, msl_simple_type(TYPE_LIST), NULL);
    Expressions items = sema_arguments(sema, syntax->arguments);
    node->items = items.items;
    node->count = items.count;
    node->syntax = syntax;
    return node;
}

// An expression whose first operand is `syntax->left`.
static const Expression *compound(Sema *sema, const Syntax *syntax) {
    const Expression *left = sema_expression(sema, syntax->left);
    TokenKind operation = syntax->operation;
    sema->msl->at = syntax->at;
    if (syntax->kind == SYNTAX_MEMBER)
        return sema_select(sema, operation == TOKEN_ARROW ? sema_dereference(sema, left) : left, syntax);
    if (syntax->kind == SYNTAX_CONDITIONAL)
        left = sema_condition(sema, left);
    const Expression *right = syntax->right ? sema_expression(sema, syntax->right) : NULL;
    const Expression *third = syntax->otherwise ? sema_expression(sema, syntax->otherwise) : NULL;
    sema->msl->at = syntax->at;
    if (third)
        return sema_conditional(sema, left, right, third);
    if (right)
        return syntax->kind == SYNTAX_SUBSCRIPT ? subscript(sema, left, right)
                                                : sema_binary(sema, operation, left, right);
    bool is_postfix = syntax->kind != SYNTAX_PREFIX;
    const Expression *call = is_postfix ? NULL : sema_call_operator(sema, operation, left, NULL);
    if (call)
        return call;
    switch (operation) {
    case TOKEN_STAR: return sema_dereference(sema, left);
    case TOKEN_AMPERSAND: return sema_address(sema, left);
    case TOKEN_INCREMENT:
    case TOKEN_DECREMENT: return sema_increment(sema, operation, left, !is_postfix);
    default: return sema_unary(sema, operation, left);
    }
}

const Expression *sema_expression(Sema *sema, const Syntax *syntax) {
    const Expression *value;
    sema->msl->at = syntax->at;
    msl_descend(sema->msl);
    switch (syntax->kind) {
    case SYNTAX_NAME: value = name_value(sema, syntax); break;
    case SYNTAX_LITERAL: value = literal(sema, syntax->at); break;
    case SYNTAX_CALL: value = sema_call_expression(sema, syntax); break;
    case SYNTAX_CAST: value = cast(sema, syntax); break;
    case SYNTAX_SIZEOF:
    case SYNTAX_PACK_SIZE: value = size_of(sema, syntax); break;
    case SYNTAX_LIST: value = list(sema, syntax); break;
    case SYNTAX_DESIGNATOR: value = sema_expression(sema, syntax->value); break;
    case SYNTAX_PREFIX ... SYNTAX_MEMBER: value = compound(sema, syntax); break;
    default: msl_unsupported(sema->msl, "this form of an expression");
    }
    msl_ascend(sema->msl);
    return value;
}
