// Declarations of variables and aliases, wherever they stand.
#include "frontend/msl/sema/internal.h"

#include "target/target.h"

// Replaces the `auto` in a declared type by what the initializer says.
static const Type *deduce_auto(Msl *msl, const Type *type, const Expression *initial) {
    if (type->kind != TYPE_AUTO && (!type->element || type->element->kind != TYPE_AUTO))
        return type;
    if (!initial || initial->type->kind == TYPE_LIST || type->kind == TYPE_ARRAY)
        msl_unsupported(msl, "this use of auto");
    uint32_t stated = type->qualifiers & SPACES ? SPACES : 0;
    const Type *given = initial->type;
    if (type->kind == TYPE_REFERENCE)
        return msl_new_type(msl, (Type){TYPE_REFERENCE, .element = given,
                                        .qualifiers = type->qualifiers | (initial->qualifiers & ~stated),
                                        .is_rvalue = type->is_rvalue && (!initial->is_lvalue || initial->is_xvalue)});
    if (msl_is_plain_array(given))
        given = msl_pointer_type(msl, given->element, initial->qualifiers);
    if (type->kind == TYPE_AUTO)
        return given;
    if (given->kind != TYPE_POINTER)
        msl_reject(msl, "not-a-pointer", msl_type_class(given), "`auto*` is initialized from %s",
                   msl_type_text(msl, given));
    return msl_pointer_type(msl, given->element, type->qualifiers | (given->qualifiers & ~stated));
}

static const Type *complete_array(Sema *sema, const Type *type, const Expression *initial) {
    if (type->kind != TYPE_ARRAY || type->count)
        return type;
    if (!initial || initial->kind != EXPRESSION_LIST || !initial->count)
        msl_reject(sema->msl, "array-size", "missing", "the array needs a size or a list of elements");
    for (uint32_t i = 0; msl_is_aggregate(type->element) && i < initial->count; i++)
        if (sema_rank(sema, initial->items[i], type->element) == RANK_NONE)
            msl_unsupported(sema->msl, "an array whose size comes from a list without inner braces");
    return msl_array_type(sema->msl, type->element, initial->count);
}

const Expression *sema_initialize(Sema *sema, const Type *type, const Expression *value, const char *construct) {
    if (type->kind == TYPE_REFERENCE)
        return sema_bind_reference(sema, value, type, construct);
    if (msl_is_plain_array(type) && value->type->kind != TYPE_LIST)
        msl_reject(sema->msl, "not-assignable", "array initializer", "an array must be initialized from a braced list");
    sema_require_complete(sema, type);
    const Expression *copy;
    if (type->kind == TYPE_STRUCT && type == value->type && value->is_lvalue &&
        sema_copy_by_constructor(sema, value, &copy))
        return copy;
    return sema_convert(sema, value, type, construct);
}

// = value, (arguments) or {list}.
static const Expression *initial_value(Sema *sema, const Declaration *variable) {
    const Syntax *syntax = variable->syntax->value;
    if (syntax->kind != SYNTAX_ARGUMENTS)
        return sema_expression(sema, syntax);
    if (variable->type->kind == TYPE_SAMPLER)
        msl_unsupported(sema->msl, "a sampler that is declared in the shader");
    Expressions arguments = sema_arguments(sema, syntax->arguments);
    bool is_copy = arguments.count == 1 && variable->type->kind > TYPE_MATRIX && variable->type->kind != TYPE_STRUCT;
    sema->msl->at = variable->at;
    return is_copy ? arguments.items[0] : sema_construct(sema, variable->type, arguments.items, arguments.count);
}

// Sections 4.1 to 4.4 of the MSL specification.
static void check_address_space(Sema *sema, const Declaration *variable) {
    Msl *msl = sema->msl;
    const Function *function = sema->frame->function;
    uint32_t space = variable->qualifiers & SPACES, flags = variable->syntax->flags;
    if (!function && space != SPACE_CONSTANT) {
        if ((flags & IS_CONSTEXPR) || space == SPACE_DEVICE || variable->type->kind == TYPE_SAMPLER ||
            variable->type->kind == TYPE_REFERENCE || variable->attributes.count)
            msl_unsupported(msl, "a variable outside any function that is not in the constant address space");
        msl_reject(msl, "address-space", "variable of the program",
                   "a variable outside any function must be in the constant address space");
    }
    if (function && space == SPACE_DEVICE)
        msl_reject(msl, "address-space", "local variable", "a local variable cannot be in the device address space");
    if (space == SPACE_OTHER || (function && (flags & IS_STATIC) && !(variable->qualifiers & QUALIFIER_CONST)))
        msl_unsupported(msl, "a static variable, or one in a special address space");
    if (space == SPACE_THREADGROUP && function->stage != TOKEN_KERNEL)
        msl_unsupported(msl, "a threadgroup variable that is declared outside a kernel function");
}

static void check_function_constant(Sema *sema, const Declaration *variable, const Attribute *attribute) {
    Msl *msl = sema->msl;
    if (variable->syntax->value)
        msl_reject(msl, "function-constant", "initializer", "a function constant cannot have an initializer");
    uint32_t index = msl_attribute_number(msl, attribute);
    msl_require_version(msl, 10200, "function constants");
    if (index > TARGET_LAST_CONSTANT && !msl_is_free_macro(msl, index)) // section 5.8.1
        msl_reject(msl, "binding-limit", "function_constant", "the index of [[function_constant]] must be from 0 to %u",
                   TARGET_LAST_CONSTANT);
    if (variable->type->kind != TYPE_SCALAR || sema->frame != sema->globals)
        msl_unsupported(msl, "a function constant that is not a scalar of the program");
    Words *taken = &sema->unit->function_constants;
    for (uint32_t i = 0; i < taken->count; i++) {
        msl_step(msl);
        if (taken->items[i] == index && !msl_is_free_macro(msl, index))
            msl_reject(msl, "duplicate-binding", "function constant", "[[function_constant(%u)]] is taken already",
                       index);
    }
    vector_push(sema->arena, taken, index);
}

static void check_variable(void *state, void *data) {
    Sema *sema = state;
    Msl *msl = sema->msl;
    Declaration *variable = data;
    const Syntax *syntax = variable->syntax;
    *variable = sema_declarator(sema, syntax);
    variable->number = sema->unit->variable_count++;
    variable->qualifiers |= syntax->flags & IS_CONSTEXPR ? QUALIFIER_CONST : 0;
    sema_require_modelled(sema, variable->type);
    check_address_space(sema, variable);
    // Its scope starts before its initializer.
    Symbol *symbol = sema_declare(sema, SYMBOL_VARIABLE, variable->name, variable->at);
    symbol->variable = variable;
    symbol->is_pending = syntax->value != NULL;
    const Expression *initial = syntax->value ? initial_value(sema, variable) : NULL;
    symbol->is_pending = false;
    msl->at = variable->at;
    const Attribute *constant = msl_find_attribute(&variable->attributes, "function_constant");
    if (constant) {
        check_function_constant(sema, variable, constant);
        return;
    }
    if (!initial && variable->type->kind != TYPE_STRUCT && variable->type->kind != TYPE_SAMPLER &&
        (variable->qualifiers & (QUALIFIER_CONST | SPACE_CONSTANT)))
        msl_reject(msl, "missing-initializer", "constant", "the constant `%s` needs an initializer",
                   variable->name->text);
    const Type *type = variable->type = complete_array(sema, deduce_auto(msl, variable->type, initial), initial);
    if (!initial && type->kind == TYPE_REFERENCE)
        msl_reject(msl, "missing-initializer", "reference", "a reference needs an initializer");
    sema_require_complete(sema, type);
    if (type->kind == TYPE_ARRAY)
        sema_require_no_default_constructor(sema, type);
    int64_t number;
    if (initial && (syntax->flags & IS_CONSTEXPR) && msl_is_numeric(initial->type) &&
        sema_evaluate(sema, initial, &number) == NEVER_CONSTANT)
        msl_reject(msl, "constant-expression", "not constant", "the initializer of `%s` is not a constant",
                   variable->name->text);
    bool is_shared = variable->qualifiers & SPACE_THREADGROUP;
    if (initial)
        variable->initializer = sema_initialize(sema, type, initial, "initializer");
    else if (type->kind == TYPE_STRUCT && (type->record->constructors || sema_has_library_defaults(type)) && !is_shared)
        variable->initializer = sema_construct(sema, type, NULL, 0);
    if (is_shared)
        vector_push(sema->arena, &sema->frame->function->threadgroup_variables, variable);
}

static Statement *variable_declaration(Sema *sema, const Syntax *syntax) {
    Declaration *variable = arena_new(sema->arena, Declaration);
    variable->syntax = syntax;
    const Problem *problem = sema_attempt(sema, CATCH_UNSUPPORTED, check_variable, variable);
    if (problem) {
        sema_declare(sema, SYMBOL_UNSUPPORTED, syntax->name, syntax->at)->problem = problem;
        return sema_unsupported_statement(sema, problem);
    }
    Statement *statement = sema_statement_node(sema, STATEMENT_VARIABLE, syntax->at);
    statement->variable = variable;
    return statement;
}

static void alias(Sema *sema, const Syntax *syntax) {
    QualifiedType type = sema_type(sema, syntax->type);
    const Symbol *earlier = sema_lookup_here(sema, syntax->name);
    const MetalName *library = msl_library_name(sema->msl, syntax->name);
    const Type *before = earlier && earlier->kind == SYMBOL_TYPE ? earlier->type.type
                         : sema->frame == sema->globals && library->is_global && library->kind == METAL_TYPE
                             ? library->type
                             : NULL;
    if (!before || !msl_same_type(before, type.type))
        sema_declare(sema, SYMBOL_TYPE, syntax->name, syntax->at)->type = type;
}

Statement *sema_declaration(Sema *sema, const Syntax *syntax) {
    sema->msl->at = syntax->at;
    switch (syntax->kind) {
    case SYNTAX_ALIAS: alias(sema, syntax); break;
    case SYNTAX_FUNCTION: sema_function(sema, syntax, NULL); break;
    case SYNTAX_STRUCT: sema_struct(sema, syntax); break;
    case SYNTAX_ENUM: sema_enum(sema, syntax); break;
    case SYNTAX_TEMPLATE: sema_template(sema, syntax); break;
    case SYNTAX_USING: sema_using(sema, syntax); break;
    case SYNTAX_STATIC_ASSERT:
        if (!sema_constant_expression(sema, syntax->condition))
            msl_reject(sema->msl, "static-assert", "failed", "the static assertion fails");
        break;
    default:
        if (!sema->frame->record || sema->frame->function)
            return variable_declaration(sema, syntax);
        sema_member(sema, syntax);
    }
    return NULL;
}

Sema *sema_begin(Msl *msl, const Syntax *declarations, Unit *unit) {
    Sema *sema = arena_new(msl->arena, Sema);
    *sema = (Sema){msl, msl->arena, unit};
    sema->frame = sema->globals = arena_new(msl->arena, Frame);
    msl->depth_limit = MSL_MAX_DEPTH;
    msl->steps = 0;
    for (Statement **end = &unit->globals; declarations; declarations = declarations->next)
        if ((*end = sema_declaration(sema, declarations)))
            end = &(*end)->next;
    return sema;
}
