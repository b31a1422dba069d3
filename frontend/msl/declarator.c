// Reads types: attributes, qualifiers, specifiers and declarators.
#include "frontend/msl/parser.h"

const Token *msl_skip_namespace(const Token *token) {
    token += token->kind == TOKEN_SCOPE;
    return token[1].kind == TOKEN_SCOPE && msl_spells(token, "metal") ? token + 2 : token;
}

static bool at_attributes(const Token *token) {
    return token[0].kind == TOKEN_OPEN_BRACKET && token[1].kind == TOKEN_OPEN_BRACKET;
}

// [[ name, name(arguments), ... ]] ...
void msl_attributes(Msl *msl, Attributes *attributes) {
    while (at_attributes(msl->token)) {
        msl->token += 2;
        do {
            if (msl->token[1].kind == TOKEN_SCOPE)
                msl->token += 2;
            if (!msl->token->is_word)
                msl_unreadable(msl, "an attribute");
            Attribute attribute = {msl->token++};
            if (msl_at(msl, TOKEN_OPEN)) {
                attribute.argument = msl->token + 1;
                msl->token = msl_skip_brackets(msl, msl->token);
            }
            vector_push(msl->arena, attributes, attribute);
        } while (msl_accept(msl, TOKEN_COMMA));
        msl_expect(msl, TOKEN_CLOSE_BRACKET);
        msl_expect(msl, TOKEN_CLOSE_BRACKET);
    }
}

const Attribute *msl_find_attribute(const Attributes *attributes, const char *name) {
    for (uint32_t i = 0; i < attributes->count; i++)
        if (msl_spells(attributes->items[i].name, name))
            return &attributes->items[i];
    return NULL;
}

uint32_t msl_attribute_number(Msl *msl, const Attribute *attribute) {
    const Token *resume = msl->token;
    msl->at = attribute->name;
    if (!attribute->argument)
        msl_unsupported(msl, "[[%s]] without a number", attribute->name->name->text);
    msl->token = attribute->argument;
    int64_t number = msl_constant_expression(msl);
    if (number < 0 || number > UINT32_MAX)
        msl_reject(msl, "attribute", attribute->name->name->text, "the attribute's number is out of range");
    msl->token = resume;
    return number;
}

static uint32_t qualifier_at(const Token *token) {
    switch (token->kind) {
    case TOKEN_CONST: return QUALIFIER_CONST;
    case TOKEN_VOLATILE: return QUALIFIER_VOLATILE;
    case TOKEN_THREAD: return SPACE_THREAD;
    case TOKEN_DEVICE: return SPACE_DEVICE;
    case TOKEN_CONSTANT: return SPACE_CONSTANT;
    case TOKEN_THREADGROUP: return SPACE_THREADGROUP;
    case TOKEN_IMAGEBLOCK:
    case TOKEN_RAY_DATA:
    case TOKEN_OBJECT_DATA: return SPACE_OTHER;
    case TOKEN_IDENTIFIER:
        // Before MSL 3.2 it is an ordinary name.
        return msl_spells(token, "coherent") && !token->name->symbol &&
                       (token[1].is_word || (token[1].kind == TOKEN_OPEN && token[2].kind == TOKEN_DEVICE))
                   ? QUALIFIER_COHERENT
                   : 0;
    default: return 0;
    }
}

static uint32_t add_qualifiers(Msl *msl, uint32_t qualifiers, uint32_t more) {
    if ((qualifiers & SPACES) && (more & SPACES) && ((qualifiers ^ more) & SPACES))
        msl_reject(msl, "address-space", "two address spaces", "a type is both %s and %s", msl_space_text(qualifiers),
                   msl_space_text(more));
    return qualifiers | more;
}

static uint32_t msl_qualifiers(Msl *msl, uint32_t qualifiers) {
    for (;;) {
        uint32_t qualifier = qualifier_at(msl->token);
        // Metal long took C's spelling too. Elsewhere it is a name.
        bool restricts = msl_at(msl, TOKEN_RESTRICT) || (msl_spells(msl->token, "restrict") && msl->token[1].is_word);
        if (!qualifier && !restricts)
            return qualifiers;
        msl->at = msl->token++;
        qualifiers = add_qualifiers(msl, qualifiers, qualifier);
        if (qualifier == QUALIFIER_COHERENT) {
            msl_require_version(msl, 30200, "coherent");
            if (msl_at(msl, TOKEN_OPEN))
                msl->token = msl_skip_brackets(msl, msl->token);
        }
    }
}

static void gnu_attribute(Msl *msl) {
    const Token *token = ++msl->token;
    if (!msl_at(msl, TOKEN_OPEN))
        msl_unreadable(msl, "__attribute__");
    for (msl->token = msl_skip_brackets(msl, token); token < msl->token; token++)
        if (token->is_word && (strstr(token->name->text, "aligned") || strstr(token->name->text, "packed") ||
                               strstr(token->name->text, "vector")))
            msl_unsupported(msl, "an __attribute__ that changes a layout");
}

static uint32_t alignment_specifier(Msl *msl) {
    msl->token++;
    msl_expect(msl, TOKEN_OPEN);
    int64_t alignment = msl_at_type(msl) ? msl_alignment_of(msl, msl_type_id(msl).type) : msl_constant_expression(msl);
    if (alignment < 0 || (alignment & (alignment - 1)))
        msl_reject(msl, "attribute", "alignas", "an alignment must be a power of two");
    if (alignment > MSL_MAX_SIZE)
        msl_over_limit(msl, "size of a type");
    msl_expect(msl, TOKEN_CLOSE);
    return alignment;
}

void msl_modifiers(Msl *msl, Specifiers *specifiers) {
    for (;;) {
        specifiers->type.qualifiers = msl_qualifiers(msl, specifiers->type.qualifiers);
        switch (msl->token->kind) {
        case TOKEN_CONSTEXPR: specifiers->is_constexpr = true; break;
        case TOKEN_INLINE: break;
        case TOKEN_STATIC: specifiers->is_static = true; break;
        case TOKEN_EXPLICIT: specifiers->is_explicit = true; break;
        case TOKEN_TYPEDEF: specifiers->is_typedef = true; break;
        case TOKEN_KERNEL:
        case TOKEN_VERTEX:
        case TOKEN_FRAGMENT: specifiers->stage = msl->token->kind; break;
        case TOKEN_ATTRIBUTE: gnu_attribute(msl); continue;
        case TOKEN_ALIGNAS: specifiers->alignment = alignment_specifier(msl); continue;
        default:
            if (!at_attributes(msl->token))
                return;
            msl_attributes(msl, &specifiers->attributes);
            continue;
        }
        msl->token++;
    }
}

static bool first_type_name(Msl *msl, QualifiedType *type) {
    const Token *token = msl_skip_namespace(msl->token);
    if (token->kind != TOKEN_IDENTIFIER)
        return false;
    Name *name = token->name;
    const Symbol *symbol = token - msl->token >= 2 ? NULL : msl_lookup(msl, name);
    if (symbol) {
        if (symbol->kind < SYMBOL_TYPE || symbol->kind > SYMBOL_ALIAS_TEMPLATE)
            return false;
        msl->token = token + 1;
        *type = symbol->kind == SYMBOL_TYPE ? symbol->type : msl_template_type(msl, symbol);
        return true;
    }
    if (!name->classified)
        msl_classify(msl, name);
    if (!name->library_type && !(name->library_template && token[1].kind == TOKEN_LESS))
        return false;
    msl->token = token + 1;
    *type = (QualifiedType){name->library_type};
    if (!name->library_type) {
        TemplateArguments arguments;
        msl_template_arguments(msl, &arguments);
        msl->at = token;
        type->type = msl_library_template(msl, name, &arguments);
    }
    return true;
}

bool msl_type_name(Msl *msl, QualifiedType *type) {
    if (!first_type_name(msl, type))
        return false;
    while (msl_at(msl, TOKEN_SCOPE) && msl->token[1].kind == TOKEN_IDENTIFIER) {
        const Name *name = msl->token[1].name;
        if (type->type->dependent) {
            *type = (QualifiedType){msl_simple_type(TYPE_DEPENDENT)};
        } else if (type->type->kind == TYPE_STRUCT) {
            const Record *record = type->type->record;
            const Symbol *member =
                msl_lookup_member(record->state == RECORD_OPEN ? record : msl_complete(msl, type->type), name);
            if (!member || member->kind != SYMBOL_TYPE)
                break;
            *type = member->type;
        } else if (type->type->kind == TYPE_ENUM && strcmp(name->text, "vote_t") == 0) {
            *type = (QualifiedType){msl_numeric_type(MSL_ULONG, 1)};
        } else {
            break;
        }
        msl->token += 2;
    }
    return true;
}

bool msl_at_type(Msl *msl) {
    const Token *start = msl->token;
    if (start->kind >= TOKEN_CONST && start->kind <= TOKEN_DECLTYPE)
        return true;
    if (start->kind != TOKEN_IDENTIFIER && start->kind != TOKEN_SCOPE)
        return false;
    if (qualifier_at(start))
        return true;
    QualifiedType type;
    if (!msl_type_name(msl, &type))
        return false;
    const Token *next = msl->token;
    msl->token = start;
    if (next->kind == TOKEN_OPEN)
        return (next[1].kind == TOKEN_AMPERSAND || next[1].kind == TOKEN_STAR) && next[3].kind == TOKEN_CLOSE &&
               next[4].kind == TOKEN_OPEN_BRACKET && start[-1].kind != TOKEN_OPEN;
    return next->kind != TOKEN_OPEN_BRACE && next->kind != TOKEN_SCOPE;
}

// After `signed` or `unsigned`.
static const Type *integer_with_sign(Msl *msl, bool is_unsigned) {
    Scalar scalar = msl_spells(msl->token, "char")    ? MSL_CHAR
                    : msl_spells(msl->token, "short") ? MSL_SHORT
                    : msl_spells(msl->token, "long")  ? MSL_LONG
                                                      : MSL_INT;
    msl->token += scalar != MSL_INT;
    msl->token += msl_spells(msl->token, "int");
    return msl_numeric_type(scalar + is_unsigned, 1);
}

static QualifiedType decltype_specifier(Msl *msl) {
    if (!msl_at(msl, TOKEN_OPEN))
        msl_unreadable(msl, "decltype");
    if (msl->frame->is_pattern) {
        msl->token = msl_skip_brackets(msl, msl->token);
        return (QualifiedType){msl_simple_type(TYPE_DEPENDENT)};
    }
    msl_begin_unreached(msl);
    Values operand = msl_arguments(msl);
    msl_end_unreached(msl);
    if (operand.count != 1 || (operand.items[0].is_lvalue && !(operand.items[0].qualifiers & SPACE_THREAD)))
        msl_unsupported(msl, "this form of decltype");
    return (QualifiedType){operand.items[0].type};
}

static QualifiedType base_type(Msl *msl) {
    const Token *first = msl->at = msl->token;
    switch (first->kind) {
    case TOKEN_STRUCT:
    case TOKEN_CLASS: return (QualifiedType){msl_struct_specifier(msl)};
    case TOKEN_ENUM: return (QualifiedType){msl_enum_specifier(msl)};
    case TOKEN_AUTO: msl->token++; return (QualifiedType){msl_simple_type(TYPE_AUTO)};
    case TOKEN_DECLTYPE: msl->token++; return decltype_specifier(msl);
    case TOKEN_SIGNED:
    case TOKEN_UNSIGNED: msl->token++; return (QualifiedType){integer_with_sign(msl, first->kind == TOKEN_UNSIGNED)};
    default: break;
    }
    QualifiedType type;
    msl_accept(msl, TOKEN_TYPENAME);
    if (!msl_type_name(msl, &type)) {
        const Token *name = msl_skip_namespace(msl->token);
        if (name->kind != TOKEN_IDENTIFIER)
            msl_unreadable(msl, "a declaration");
        msl_undeclared_type(msl, name);
    }
    if (msl_at(msl, TOKEN_SCOPE)) {
        if (type.type->kind == TYPE_STRUCT && first->kind == TOKEN_TYPENAME)
            msl_reject(msl, "no-member", "type", "%s has no type of that name", type.type->name);
        msl_unreadable(msl, "a qualified name");
    }
    if (msl_spells(first, "long") && msl_spells(msl->token, "long"))
        msl_reject(msl, "not-a-type", "long long", "MSL has no `long long`");
    if (type.type->kind == TYPE_SCALAR && (msl_spells(msl->token, "int") || msl_spells(msl->token, "long")) &&
        (msl_spells(first, "long") || msl_spells(first, "short")))
        msl_unreadable(msl, "an integer type");
    return type;
}

Specifiers msl_specifiers(Msl *msl) {
    Specifiers specifiers = {0};
    msl_descend(msl);
    msl_modifiers(msl, &specifiers);
    QualifiedType type = base_type(msl);
    specifiers.type.type = type.type;
    specifiers.type.qualifiers = add_qualifiers(msl, specifiers.type.qualifiers, type.qualifiers);
    msl_modifiers(msl, &specifiers);
    msl_ascend(msl);
    return specifiers;
}

static bool is_in_template(const Frame *frame) {
    return frame->is_pattern || (frame->function && frame->function->template) ||
           (frame->record && frame->record->template);
}

static bool is_pointer_operator(const Token *token) {
    return token->kind == TOKEN_STAR || token->kind == TOKEN_AMPERSAND || token->kind == TOKEN_LOGICAL_AND;
}

static void pointer_operators(Msl *msl, Declaration *declaration) {
    while (is_pointer_operator(msl->token)) {
        msl->at = msl->token++;
        Type type = {msl->at->kind == TOKEN_STAR ? TYPE_POINTER : TYPE_REFERENCE, .element = declaration->type,
                     .qualifiers = declaration->qualifiers, .is_rvalue = msl->at->kind == TOKEN_LOGICAL_AND};
        if (declaration->type->kind == TYPE_REFERENCE) {
            if (type.kind == TYPE_POINTER || !is_in_template(msl->frame))
                msl_reject(msl, "declarator", "reference", "there is no pointer or reference to a reference");
            continue;
        }
        if (!(type.qualifiers & SPACES) && type.element->kind != TYPE_AUTO) {
            // Apple's compiler takes a reference to an array of pointers without one.
            bool is_needed = type.element->kind != TYPE_ARRAY && type.element->kind != TYPE_POINTER;
            if (is_needed && !is_in_template(msl->frame) && msl->version < 40100)
                msl_reject(msl, "address-space", "missing", "a pointer or a reference must name its address space");
            type.qualifiers |= SPACE_THREAD;
        }
        declaration->type = msl_new_type(msl, type);
        declaration->qualifiers = msl_qualifiers(msl, 0);
    }
}

static const Type *array_bounds(Msl *msl, const Type *element, Attributes *attributes) {
    msl_attributes(msl, attributes);
    if (!msl_accept(msl, TOKEN_OPEN_BRACKET))
        return element;
    TemplateArgument bound = {0};
    if (!msl_at(msl, TOKEN_CLOSE_BRACKET)) {
        bound = msl_number_argument(msl, false);
        bool is_known = !bound.parameter && !bound.dependent;
        if (is_known && !bound.number && msl->frame->record && element == msl_numeric_type(MSL_CHAR, 1))
            msl_note(msl, "empty-padding", "padding has no bytes, which C++ forbids and clang allows");
        else if (is_known && bound.number <= 0)
            msl_reject(msl, "array-size", bound.number ? "negative" : "zero", "an array needs at least one element");
        if (bound.number > MSL_MAX_SIZE)
            msl_over_limit(msl, "size of a type");
    }
    msl_expect(msl, TOKEN_CLOSE_BRACKET);
    msl_descend(msl);
    element = array_bounds(msl, element, attributes);
    msl_ascend(msl);
    if (element->kind == TYPE_REFERENCE || element->kind == TYPE_VOID)
        msl_reject(msl, "declarator", "array", "there is no array of %s", msl_type_text(msl, element));
    if (bound.dependent)
        return msl_simple_type(TYPE_DEPENDENT);
    return msl_new_type(
        msl, (Type){TYPE_ARRAY, .count = bound.number, .element = element, .count_parameter = bound.parameter});
}

Name *msl_operator_name(Msl *msl, TokenKind operation) {
    char text[16] = "operator ";
    const char *spelling = operation == TOKEN_END ? "" : msl_kind_spelling(operation);
    size_t length = strlen(text);
    memcpy(text + length, spelling, strlen(spelling) + 1);
    return msl_intern(msl, text, strlen(text));
}

Name *msl_operator_declarator(Msl *msl) {
    const Token *token = ++msl->token;
    if (token->is_word)
        return msl_operator_name(msl, TOKEN_END);
    if (token->kind < TOKEN_OPEN)
        msl_unreadable(msl, "an operator's declaration");
    bool is_shift = token->kind == TOKEN_GREATER && token->length == 2;
    msl->token += 1 + (is_shift || token->kind == TOKEN_OPEN || token->kind == TOKEN_OPEN_BRACKET);
    return msl_operator_name(msl, is_shift ? TOKEN_SHIFT_RIGHT : token->kind);
}

static bool ends_declarator(const Token *token) {
    return token->kind == TOKEN_COMMA || token->kind == TOKEN_CLOSE || token->kind == TOKEN_SEMICOLON ||
           token->kind == TOKEN_ASSIGN || token->kind == TOKEN_OPEN_BRACKET;
}

static void declarator(Msl *msl, Declaration *declaration) {
    pointer_operators(msl, declaration);
    if (msl_at(msl, TOKEN_OPEN) && is_pointer_operator(msl->token + 1)) {
        const Token *inner = msl->token + 1;
        msl->token = msl_skip_brackets(msl, msl->token);
        if (msl_at(msl, TOKEN_OPEN))
            msl_unsupported(msl, "a pointer to a function");
        declaration->type = array_bounds(msl, declaration->type, &declaration->attributes);
        const Token *end = msl->token;
        msl->token = inner;
        msl_descend(msl);
        declarator(msl, declaration);
        msl_ascend(msl);
        msl_expect(msl, TOKEN_CLOSE);
        msl->token = end;
        return;
    }
    declaration->at = msl->token;
    if (msl_at(msl, TOKEN_OPERATOR))
        declaration->name = msl_operator_declarator(msl);
    else if (msl_at(msl, TOKEN_IDENTIFIER))
        declaration->name = msl->token++->name;
    else if (msl->token->is_word && ends_declarator(msl->token + 1))
        msl_reject_keyword(msl, msl->token);
    declaration->type = array_bounds(msl, declaration->type, &declaration->attributes);
    while (msl_at(msl, TOKEN_ATTRIBUTE))
        gnu_attribute(msl);
}

Declaration msl_declarator(Msl *msl, const Specifiers *specifiers) {
    Declaration declaration = {.type = specifiers->type.type, .qualifiers = specifiers->type.qualifiers};
    for (uint32_t i = 0; i < specifiers->attributes.count; i++)
        vector_push(msl->arena, &declaration.attributes, specifiers->attributes.items[i]);
    declarator(msl, &declaration);
    return declaration;
}

QualifiedType msl_type_id(Msl *msl) {
    Specifiers specifiers = msl_specifiers(msl);
    Declaration declaration = msl_declarator(msl, &specifiers);
    if (declaration.name) {
        msl->token = declaration.at;
        msl_unreadable(msl, "a type");
    }
    return (QualifiedType){declaration.type, declaration.qualifiers};
}
