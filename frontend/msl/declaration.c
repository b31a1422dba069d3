// Declarations of variables, members and aliases, wherever they stand.
#include "frontend/msl/bind.h"

// Replaces the `auto` in a declared type by what the initializer says.
static const Type *deduce_auto(Msl *msl, const Type *type, const Value *initial) {
    if (type->kind != TYPE_AUTO && (!type->element || type->element->kind != TYPE_AUTO))
        return type;
    if (!initial || initial->type->kind == TYPE_LIST || type->kind == TYPE_ARRAY)
        msl_unsupported(msl, "this use of auto");
    if (type->kind == TYPE_REFERENCE) {
        Type reference = *type;
        reference.element = initial->type;
        reference.qualifiers |= initial->qualifiers & ~(type->qualifiers & SPACES ? SPACES : 0);
        reference.qualifiers |= reference.qualifiers & SPACES ? 0 : SPACE_THREAD;
        reference.is_rvalue &= !initial->is_lvalue;
        return msl_new_type(msl, reference);
    }
    const Type *given = initial->type;
    if (given->kind == TYPE_ARRAY && !given->is_class)
        given = msl_pointer_type(msl, given->element, initial->qualifiers);
    if (type->kind == TYPE_AUTO)
        return given;
    if (given->kind != TYPE_POINTER)
        msl_reject(msl, "not-a-pointer", msl_type_class(given), "`auto*` is initialized from %s",
                   msl_type_text(msl, given));
    return msl_pointer_type(msl, given->element,
                            type->qualifiers | (given->qualifiers & ~(type->qualifiers & SPACES ? SPACES : 0)));
}

static const Type *complete_array(Msl *msl, const Type *type, const Value *initial) {
    if (type->kind != TYPE_ARRAY || type->count)
        return type;
    if (!initial || initial->type->kind != TYPE_LIST || !initial->list.count)
        msl_reject(msl, "array-size", "missing", "the array needs a size or a list of elements");
    for (uint32_t i = 0; msl_is_aggregate(type->element) && i < initial->list.count; i++)
        if (msl_rank(msl, &initial->list.items[i], type->element) == RANK_NONE)
            msl_unsupported(msl, "an array whose size comes from a list without inner braces");
    return msl_array_type(msl, type->element, initial->list.count);
}

Value msl_variable(Msl *msl, const Declaration *declaration, const Value *initial, const char *construct) {
    const Type *type = complete_array(msl, deduce_auto(msl, declaration->type, initial), initial);
    uint32_t qualifiers = declaration->qualifiers | (declaration->qualifiers & SPACES ? 0 : SPACE_THREAD);
    if (type->kind == TYPE_REFERENCE) {
        if (!initial)
            msl_reject(msl, "missing-initializer", "reference", "a reference needs an initializer");
        return msl_bind_reference(msl, initial, type, construct);
    }
    if (type->kind == TYPE_VOID)
        msl_reject(msl, "incomplete-type", "void", "a variable cannot be void");
    Value variable;
    if (!initial) {
        bool has_constructors = type->kind == TYPE_STRUCT && msl_complete(msl, type)->constructors;
        variable = has_constructors ? msl_construct(msl, type, NULL, 0) : msl_local(msl, type);
    } else {
        if (type->kind == TYPE_ARRAY && !type->is_class && initial->type->kind != TYPE_LIST)
            msl_reject(msl, "not-assignable", "array initializer", "an array must be initialized from a braced list");
        variable = msl_convert(msl, initial, type, construct);
        if (!variable.address && !type->packed && (qualifiers & (QUALIFIER_CONST | SPACE_CONSTANT))) {
            variable.qualifiers = qualifiers | QUALIFIER_CONST;
            variable.stands_for_lvalue = true;
            return variable;
        }
        // A temporary array or struct becomes the variable.
        if (!variable.address || variable.is_lvalue) {
            Value local = msl_local(msl, type);
            msl_store(msl, &local, &variable);
            variable = local;
        }
    }
    return msl_lvalue(type, qualifiers, variable.address, variable.origin);
}

// = value, (arguments) or {list}. False if there is none.
static bool initializer(Msl *msl, const Declaration *declaration, Value *value) {
    if (msl_accept(msl, TOKEN_ASSIGN) || msl_at(msl, TOKEN_OPEN_BRACE)) {
        *value = msl_initializer(msl);
        return true;
    }
    if (!msl_at(msl, TOKEN_OPEN))
        return false;
    if (declaration->type->kind == TYPE_SAMPLER)
        msl_unsupported(msl, "a sampler that is declared in the shader");
    Values arguments = msl_arguments(msl);
    bool is_copy = arguments.count == 1 && !msl_is_numeric(declaration->type) && declaration->type->kind != TYPE_STRUCT;
    *value = is_copy ? arguments.items[0] : msl_construct(msl, declaration->type, arguments.items, arguments.count);
    return true;
}

static void check_address_space(Msl *msl, const Declaration *declaration, const Specifiers *specifiers) {
    const Function *function = msl->frame->function;
    uint32_t space = declaration->qualifiers & SPACES;
    if (!function && space != SPACE_CONSTANT) {
        if (specifiers->is_constexpr || space == SPACE_DEVICE || declaration->type->kind == TYPE_SAMPLER ||
            declaration->type->kind == TYPE_REFERENCE || declaration->attributes.count)
            msl_unsupported(msl, "a variable outside any function that is not in the constant address space");
        msl_reject(msl, "address-space", "variable of the program",
                   "a variable outside any function must be in the constant address space");
    }
    if (function && space == SPACE_DEVICE)
        msl_reject(msl, "address-space", "local variable", "a local variable cannot be in the device address space");
    if (space == SPACE_OTHER || (function && specifiers->is_static && !(declaration->qualifiers & QUALIFIER_CONST)))
        msl_unsupported(msl, "a static variable, or one in a special address space");
    if (space == SPACE_THREADGROUP && function->stage != TOKEN_KERNEL)
        msl_unsupported(msl, "a threadgroup variable that is declared outside a kernel function");
}

static void variable(Msl *msl, Declaration *declaration, const Specifiers *specifiers) {
    if (specifiers->is_constexpr)
        declaration->qualifiers |= QUALIFIER_CONST;
    msl->at = declaration->at;
    check_address_space(msl, declaration, specifiers);
    // Its scope starts before its initializer.
    Symbol *symbol = msl_declare(msl, SYMBOL_VALUE, declaration->name, declaration->at);
    symbol->value.type = declaration->type;
    symbol->is_pending = true;
    Value initial;
    bool is_initialized = initializer(msl, declaration, &initial);
    msl->at = declaration->at;
    symbol->is_pending = false;
    const Attribute *constant = msl_find_attribute(&declaration->attributes, "function_constant");
    if (constant) {
        if (is_initialized)
            msl_reject(msl, "function-constant", "initializer", "a function constant cannot have an initializer");
        msl_function_constant(msl, declaration, constant, symbol);
    } else if (declaration->qualifiers & SPACE_THREADGROUP) {
        symbol->value = msl_bind_workgroup(msl, declaration);
        if (is_initialized) {
            Value converted = msl_convert(msl, &initial, declaration->type, "initializer");
            msl_store(msl, &symbol->value, &converted);
        }
    } else {
        if (!is_initialized && declaration->type->kind != TYPE_STRUCT && declaration->type->kind != TYPE_SAMPLER &&
            (declaration->qualifiers & (QUALIFIER_CONST | SPACE_CONSTANT)))
            msl_reject(msl, "missing-initializer", "constant", "the constant `%s` needs an initializer",
                       declaration->name->text);
        symbol->value = msl_variable(msl, declaration, is_initialized ? &initial : NULL, "initializer");
    }
}

static void member(Msl *msl, Declaration *declaration, const Specifiers *specifiers) {
    if (!specifiers->is_static) {
        if (msl_at(msl, TOKEN_ASSIGN) || msl_at(msl, TOKEN_OPEN_BRACE) || msl_at(msl, TOKEN_COLON))
            msl_unsupported(msl, "a bit field, or a member with an initializer");
        msl_add_field(msl, *declaration, specifiers->alignment);
        return;
    }
    Value initial;
    if (!initializer(msl, declaration, &initial) || declaration->type->kind != TYPE_SCALAR)
        msl_unsupported(msl, "a static member that is not a constant number");
    Value value = msl_convert(msl, &initial, declaration->type, "initializer");
    if (!ir_is_constant(msl->ir, value.lanes[0], NULL))
        msl_unsupported(msl, "a static member that is not a constant number");
    msl_declare(msl, SYMBOL_VALUE, declaration->name, declaration->at)->value = value;
}

static void declare_alias(Msl *msl, Name *name, const Token *at, QualifiedType type) {
    const Symbol *earlier = msl_lookup_here(msl, name);
    if (!earlier || earlier->kind != SYMBOL_TYPE || !msl_same_type(earlier->type.type, type.type))
        msl_declare(msl, SYMBOL_TYPE, name, at)->type = type;
}

// using namespace NAME; or using NAME = TYPE; after the keyword.
static void using_declaration(Msl *msl, Template *template) {
    if (msl_accept(msl, TOKEN_NAMESPACE)) {
        if (!msl_spells(msl->token, "metal") && !msl_spells(msl->token, "raytracing"))
            msl_unreadable(msl, "a using directive");
        msl->token++;
        if (msl_at(msl, TOKEN_SCOPE) && msl_spells(msl->token + 1, "raytracing"))
            msl->token += 2;
    } else {
        const Token *name = msl->token;
        if (name->kind != TOKEN_IDENTIFIER || name[1].kind != TOKEN_ASSIGN)
            msl_unreadable(msl, "a using declaration");
        msl->token += 2;
        if (template) {
            template->body = msl->token;
            msl->token = msl_skip_argument(msl, msl->token);
            msl_declare(msl, SYMBOL_ALIAS_TEMPLATE, name->name, name)->template = template;
        } else {
            declare_alias(msl, name->name, name, msl_type_id(msl));
        }
    }
    if (!msl_accept(msl, TOKEN_SEMICOLON))
        msl_unreadable(msl, "a using declaration");
}

static void static_assertion(Msl *msl) {
    const Token *at = msl->token++;
    msl_expect(msl, TOKEN_OPEN);
    bool holds = msl_constant_expression(msl);
    if (msl_accept(msl, TOKEN_COMMA))
        while (msl_accept(msl, TOKEN_STRING)) {
        }
    msl_expect(msl, TOKEN_CLOSE);
    msl_expect(msl, TOKEN_SEMICOLON);
    msl->at = at;
    if (!holds)
        msl_reject(msl, "static-assert", "failed", "the static assertion fails");
}

static void template_declaration(Msl *msl) {
    Template *template = msl_template_head(msl);
    if (msl->frame->function)
        msl_unreadable(msl, "a template");
    if (msl_accept(msl, TOKEN_USING))
        using_declaration(msl, template);
    else if (msl_at(msl, TOKEN_STRUCT) || msl_at(msl, TOKEN_CLASS))
        msl_struct_template(msl, template);
    else
        msl_function_declaration(msl, template);
}

// After a declarator's name: parameters, rather than the arguments of a variable's constructor.
static bool at_parameters(Msl *msl) {
    if (!msl_at(msl, TOKEN_OPEN))
        return false;
    TokenKind after = msl_skip_brackets(msl, msl->token)->kind;
    if (after != TOKEN_SEMICOLON && after != TOKEN_COMMA)
        return true;
    msl->token++;
    bool is_parameter = msl_at(msl, TOKEN_CLOSE) || msl_at_type(msl);
    msl->token--;
    return is_parameter;
}

static _Noreturn void reject_missing_name(Msl *msl) {
    const Token *last = msl->token - 1;
    bool is_keyword = last->kind >= TOKEN_CONST && last->kind <= TOKEN_FRAGMENT;
    if (is_keyword)
        msl_reject_keyword(msl, last);
    if (msl->token->is_word && msl->token[1].kind == TOKEN_OPEN && !msl_at(msl, TOKEN_RESERVED))
        msl_reject_keyword(msl, msl->token);
    if (msl_at(msl, TOKEN_ASSIGN) || msl_at(msl, TOKEN_NUMBER) || msl_at(msl, TOKEN_DOT)) {
        msl->at = msl->token;
        msl_reject(msl, "syntax", "missing name", "the declaration has no name");
    }
    msl_unreadable(msl, "a declaration");
}

static void simple_declaration(Msl *msl) {
    const Token *start = msl->token;
    const Frame *frame = msl->frame;
    Specifiers specifiers = msl_specifiers(msl);
    if (msl->token[-1].kind != TOKEN_KERNEL && msl_accept(msl, TOKEN_SEMICOLON))
        return;
    do {
        Declaration declaration = msl_declarator(msl, &specifiers);
        if (!declaration.name)
            reject_missing_name(msl);
        if (at_parameters(msl)) {
            if (frame->function || specifiers.is_typedef)
                msl_unsupported(msl, "a function that is declared inside another, or a function type");
            msl->token = start;
            msl_function_declaration(msl, NULL);
            return;
        }
        if (specifiers.is_typedef)
            declare_alias(msl, declaration.name, declaration.at,
                          (QualifiedType){declaration.type, declaration.qualifiers});
        else if (msl_at(msl, TOKEN_SCOPE))
            msl_unreadable(msl, "a qualified name");
        else if (frame->record && !frame->function)
            member(msl, &declaration, &specifiers);
        else
            variable(msl, &declaration, &specifiers);
    } while (msl_accept(msl, TOKEN_COMMA));
    msl_expect(msl, TOKEN_SEMICOLON);
}

void msl_declaration(Msl *msl) {
    msl->at = msl->token;
    switch (msl->token->kind) {
    case TOKEN_SEMICOLON: msl->token++; break;
    case TOKEN_TEMPLATE: template_declaration(msl); break;
    case TOKEN_STATIC_ASSERT: static_assertion(msl); break;
    case TOKEN_NAMESPACE: msl_unsupported(msl, "a namespace");
    case TOKEN_CLOSE_BRACE:
    case TOKEN_CLOSE:
    case TOKEN_NUMBER:
    case TOKEN_STRAY: msl_unexpected(msl, "a declaration");
    case TOKEN_USING:
        msl->token++;
        using_declaration(msl, NULL);
        break;
    default:
        if (msl_at_special_member(msl))
            msl_function_declaration(msl, NULL);
        else
            simple_declaration(msl);
    }
}
