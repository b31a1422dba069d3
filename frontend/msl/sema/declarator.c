// The type and the attributes that a declaration spells.
#include "frontend/msl/sema/internal.h"

const Attribute *msl_find_attribute(const Attributes *attributes, const char *name) {
    for (uint32_t i = 0; i < attributes->count; i++)
        if (msl_spells(attributes->items[i].name, name))
            return &attributes->items[i];
    return NULL;
}

uint32_t msl_attribute_number(Msl *msl, const Attribute *attribute) {
    if (!attribute->has_number) {
        msl->at = attribute->name;
        msl_unsupported(msl, "[[%s]] without a number", attribute->name->name->text);
    }
    return attribute->number;
}

void sema_require_modelled(Sema *sema, const Type *type) {
    while (type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE || type->kind == TYPE_ARRAY)
        type = type->element;
    if (type->kind == TYPE_UNMODELLED)
        msl_unsupported(sema->msl, "the library name `%s`", type->name);
    if (type->dependent)
        msl_unsupported(sema->msl, "a value of this kind: %s", msl_type_class(type));
}

// Section 2.6. Deferred, since an operation on the atomic tells more about the fault than its declaration.
static void check_atomic(Sema *sema, const Syntax *name, Scalar scalar) {
    uint32_t since = scalar == MSL_FLOAT ? 30000 : scalar == MSL_ULONG ? 20400 : 0;
    bool exists = since || scalar == MSL_INT || scalar == MSL_UINT || scalar == MSL_BOOL;
    if (exists && !msl_lacks_version(sema->msl, since))
        return;
    const char *type = arena_format(sema->arena, "atomic_%s", msl_scalar_name(scalar));
    const char *message = arena_format(sema->arena, "%s, which %s lacks", type, exists ? "this version of MSL" : "MSL");
    // atomic<T> may be named without being instantiated.
    if (!msl_spells(name->at, type))
        sema_defer(sema, NULL, NULL, message);
    else if (exists)
        sema_defer(sema, "version", type, message);
    else
        sema_defer(sema, "atomic-type", scalar == MSL_LONG ? "64-bit integer" : "narrow type", message);
}

// Section 2.1 has them from MSL 2.2 on. Apple's compiler takes size_t and uint64_t before, so it may take these too.
static void check_long(Sema *sema, const Type *type) {
    if (msl_is_numeric(type) && msl_scalar_width(type->scalar) == 64 && msl_lacks_version(sema->msl, 20200))
        sema_defer(sema, NULL, NULL, "long or ulong before MSL 2.2");
}

static QualifiedType named_type(Sema *sema, const Syntax *name) {
    // `struct S` declares the struct if nothing else has.
    if ((name->flags & IS_ELABORATED) && !name->name->symbol && !msl_library_name(sema->msl, name->name)->kind)
        msl_unsupported(sema->msl, "a struct that is first named in another declaration");
    Entity entity = sema_resolve(sema, name);
    sema->msl->at = name->at;
    if (!entity.type.type)
        msl_reject(sema->msl, "not-a-type", "hidden type", "`%s` does not name a type here", name->name->text);
    const Type *type = entity.type.type;
    if (type->kind == TYPE_ATOMIC && !type->dependent)
        check_atomic(sema, name, type->scalar);
    if (type->kind == TYPE_VECTOR || msl_spells(name->at, "long") || msl_spells(name->at, "ulong"))
        check_long(sema, type);
    return entity.type;
}

static QualifiedType qualified_type(Sema *sema, const Syntax *syntax) {
    QualifiedType type = sema_type(sema, syntax->type);
    if ((type.qualifiers & SPACES) && (syntax->qualifiers & SPACES & ~type.qualifiers))
        msl_reject(sema->msl, "address-space", "two address spaces", "a type is both %s and %s",
                   msl_space_text(syntax->qualifiers), msl_space_text(type.qualifiers));
    type.qualifiers |= syntax->qualifiers;
    return type;
}

static QualifiedType pointer_type(Sema *sema, const Syntax *syntax) {
    Msl *msl = sema->msl;
    QualifiedType element = sema_type(sema, syntax->type);
    TokenKind sign = (msl->at = syntax->at)->kind;
    Type type = {sign == TOKEN_STAR ? TYPE_POINTER : TYPE_REFERENCE, .element = element.type,
                 .qualifiers = element.qualifiers, .is_rvalue = sign == TOKEN_LOGICAL_AND};
    TypeKind kind = element.type->kind;
    if (kind == TYPE_REFERENCE) {
        if (type.kind == TYPE_POINTER || !sema_is_in_template(sema))
            msl_reject(msl, "declarator", "reference", "there is no pointer or reference to a reference");
        return (QualifiedType){element.type};
    }
    if (!(type.qualifiers & SPACES) && kind != TYPE_AUTO) {
        // Apple's compiler takes a reference to an array of pointers without one.
        if (kind != TYPE_ARRAY && kind != TYPE_POINTER && !sema_is_in_template(sema) && msl->dialect.version < 40100)
            msl_reject(msl, "address-space", "missing", "a pointer or a reference must name its address space");
        type.qualifiers |= SPACE_THREAD;
    }
    return (QualifiedType){msl_new_type(msl, type), syntax->qualifiers};
}

static QualifiedType array_type(Sema *sema, const Syntax *syntax) {
    Msl *msl = sema->msl;
    QualifiedType element = sema_type(sema, syntax->type);
    TemplateArgument bound = syntax->bound ? sema_number_argument(sema, syntax->bound) : (TemplateArgument){0};
    bool is_known = bound.known && !sema_is_dependent(&bound);
    if (is_known && !bound.number && sema->frame->record && element.type == msl_numeric_type(MSL_CHAR, 1))
        msl_note(msl, "empty-padding", "padding has no bytes, which C++ forbids and clang allows");
    else if (is_known && bound.number <= 0)
        msl_reject(msl, "array-size", bound.number ? "negative" : "zero", "an array needs at least one element");
    if (bound.number > MSL_MAX_SIZE)
        msl_over_limit(msl, "size of a type");
    if (element.type->kind == TYPE_REFERENCE || element.type->kind == TYPE_VOID)
        msl_reject(msl, "declarator", "array", "there is no array of %s", msl_type_text(msl, element.type));
    Type type = {TYPE_ARRAY, .count = bound.number, .element = element.type, .count_parameter = bound.parameter};
    return (QualifiedType){bound.dependent ? msl_simple_type(TYPE_DEPENDENT) : msl_new_type(msl, type),
                           element.qualifiers};
}

static const Type *declared_type(Sema *sema, const Syntax *operand) {
    if (sema->frame->is_pattern)
        return msl_simple_type(TYPE_DEPENDENT);
    const Expression *value = sema_unevaluated(sema, operand);
    bool is_name = operand->kind == SYNTAX_NAME && !(operand->flags & IS_PARENTHESIZED);
    if (value->is_lvalue && (!is_name || value->qualifiers != SPACE_THREAD))
        msl_unsupported(sema->msl, "this form of decltype");
    return value->kind == EXPRESSION_VARIABLE ? value->variable->type : value->type;
}

QualifiedType sema_type(Sema *sema, const Syntax *syntax) {
    QualifiedType type = {0};
    msl_descend(sema->msl);
    switch (syntax->kind) {
    case SYNTAX_NAME: type = named_type(sema, syntax); break;
    case SYNTAX_QUALIFIED: type = qualified_type(sema, syntax); break;
    case SYNTAX_POINTER: type = pointer_type(sema, syntax); break;
    case SYNTAX_ARRAY: type = array_type(sema, syntax); break;
    case SYNTAX_INTEGER:
        type.type = msl_numeric_type(syntax->operation, 1);
        check_long(sema, type.type);
        break;
    case SYNTAX_DECLTYPE: type.type = declared_type(sema, syntax->operand); break;
    default: type.type = msl_simple_type(TYPE_AUTO);
    }
    msl_ascend(sema->msl);
    return type;
}

static Attribute attribute(Sema *sema, const Syntax *syntax) {
    Attribute result = {syntax->at, syntax->at[1].kind == TOKEN_OPEN ? syntax->at + 2 : NULL};
    int64_t number = 0;
    if (!syntax->value || sema->frame->is_pattern || syntax->at->kind == TOKEN_ALIGNAS)
        return result;
    result.has_number = sema_evaluate(sema, sema_expression(sema, syntax->value), &number) == IS_CONSTANT;
    if (number < 0 || number > UINT32_MAX)
        msl_reject(sema->msl, "attribute", syntax->at->name->text, "the attribute's number is out of range");
    result.number = number;
    return result;
}

Declaration sema_declarator(Sema *sema, const Syntax *syntax) {
    QualifiedType type = sema_type(sema, syntax->type);
    Declaration declaration = {syntax->at, syntax->name, type.type, type.qualifiers, .syntax = syntax};
    for (const Syntax *it = syntax->attributes; it; it = it->next) {
        Attribute checked = attribute(sema, it);
        vector_push(sema->arena, &declaration.attributes, checked);
    }
    sema->msl->at = syntax->at;
    return declaration;
}
