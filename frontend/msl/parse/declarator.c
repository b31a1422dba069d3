// Reads types: attributes, qualifiers, specifiers and declarators.
#include "frontend/msl/parse/parser.h"

#include "frontend/msl/library/attributes.h"

#include "base/text.h"

static bool at_attributes(const Token *token) {
    return token[0].kind == TOKEN_OPEN_BRACKET && token[1].kind == TOKEN_OPEN_BRACKET;
}

static Syntax *add_attribute(Parser *parser, Syntax **attributes) {
    while (*attributes) {
        msl_step(parser->msl);
        attributes = &(*attributes)->next;
    }
    return *attributes = parser_node(parser, SYNTAX_ATTRIBUTE, parser->token++);
}

// NULL if the table lacks it.
static const MetalAttribute *look_up_attribute(Msl *msl, const Token *name) {
    const MetalAttribute *row = metal_attribute(name->name->text, 0);
    if (!row && !msl->unmodelled_attribute)
        msl->unmodelled_attribute = name;
    return row;
}

// [[ name, name(arguments), ... ]] ...
void parser_attributes(Parser *parser, Syntax **attributes) {
    while (at_attributes(parser->token)) {
        parser->token += 2;
        do {
            if (parser->token[1].kind == TOKEN_SCOPE)
                parser->token += 2;
            if (!parser->token->is_word)
                parser_unreadable(parser, "an attribute");
            Syntax *attribute = add_attribute(parser, attributes);
            const MetalAttribute *row = look_up_attribute(parser->msl, attribute->at);
            if (!parser_at(parser, TOKEN_OPEN))
                continue;
            if (!row || !row->is_numbered) {
                parser->token = parser_skip_brackets(parser, parser->token);
                continue;
            }
            parser_expect(parser, TOKEN_OPEN);
            Syntax **argument = &attribute->value;
            do {
                *argument = parser_initializer(parser);
                argument = &(*argument)->next;
            } while (parser_accept(parser, TOKEN_COMMA));
            parser_expect(parser, TOKEN_CLOSE);
        } while (parser_accept(parser, TOKEN_COMMA) || parser->token->is_word); // Apple's compiler needs no comma
        parser_expect(parser, TOKEN_CLOSE_BRACKET);
        parser_expect(parser, TOKEN_CLOSE_BRACKET);
    }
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
        return msl_spells(token, "coherent") && !token->name->category &&
                       (token[1].is_word || (token[1].kind == TOKEN_OPEN && token[2].kind == TOKEN_DEVICE))
                   ? QUALIFIER_COHERENT
                   : 0;
    default: return 0;
    }
}

static uint32_t read_qualifiers(Parser *parser, uint32_t qualifiers) {
    Msl *msl = parser->msl;
    for (;;) {
        const Token *token = parser->token;
        uint32_t qualifier = qualifier_at(token);
        // Metal long took C's spelling too. Elsewhere it is a name.
        if (!qualifier && token->kind != TOKEN_RESTRICT && !(msl_spells(token, "restrict") && token[1].is_word))
            return qualifiers;
        msl->at = parser->token++;
        if ((qualifiers & SPACES) && (qualifier & SPACES & ~qualifiers))
            msl_reject(msl, "address-space", "two address spaces", "a type is both %s and %s",
                       msl_space_text(qualifiers), msl_space_text(qualifier));
        qualifiers |= qualifier;
        if (qualifier == QUALIFIER_COHERENT) {
            msl_require_version(msl, 30200, "coherent");
            if (parser_at(parser, TOKEN_OPEN))
                parser->token = parser_skip_brackets(parser, parser->token);
        }
    }
}

static void gnu_attribute(Parser *parser) {
    const Token *token = parser->msl->at = ++parser->token;
    if (!parser_at(parser, TOKEN_OPEN))
        parser_unreadable(parser, "__attribute__");
    for (parser->token = parser_skip_brackets(parser, token); token < parser->token; token++) {
        const MetalAttribute *row = token->is_word ? metal_attribute(token->name->text, 0) : NULL;
        if (token->is_word && (!row || row->treatment != TREATMENT_MEANINGLESS))
            msl_unsupported(parser->msl, "the __attribute__ %s", token->name->text);
    }
}

static void alignment_specifier(Parser *parser, Syntax **attributes) {
    Syntax *attribute = add_attribute(parser, attributes);
    parser_expect(parser, TOKEN_OPEN);
    attribute->value = parser_at_type(parser) ? parser_type(parser) : parser_initializer(parser);
    parser_expect(parser, TOKEN_CLOSE);
}

void parser_modifiers(Parser *parser, Specifiers *specifiers) {
    for (;;) {
        specifiers->qualifiers = read_qualifiers(parser, specifiers->qualifiers);
        switch (parser->token->kind) {
        case TOKEN_CONSTEXPR: specifiers->flags |= IS_CONSTEXPR; break;
        case TOKEN_INLINE: break;
        case TOKEN_STATIC: specifiers->flags |= IS_STATIC; break;
        case TOKEN_EXPLICIT: specifiers->flags |= IS_EXPLICIT; break;
        case TOKEN_TYPEDEF: specifiers->flags |= IS_TYPEDEF; break;
        case TOKEN_KERNEL:
        case TOKEN_VERTEX:
        case TOKEN_FRAGMENT: specifiers->stage = parser->token->kind; break;
        case TOKEN_ATTRIBUTE: gnu_attribute(parser); continue;
        case TOKEN_ALIGNAS: alignment_specifier(parser, &specifiers->attributes); continue;
        default:
            if (!at_attributes(parser->token))
                return;
            parser_attributes(parser, &specifiers->attributes);
            continue;
        }
        parser->token++;
    }
}

// (signed | unsigned) [char | short | long] [int]
Syntax *parser_integer_type(Parser *parser) {
    Syntax *node = parser_node(parser, SYNTAX_INTEGER, parser->token++);
    Scalar scalar = msl_spells(parser->token, "char")    ? MSL_CHAR
                    : msl_spells(parser->token, "short") ? MSL_SHORT
                    : msl_spells(parser->token, "long")  ? MSL_LONG
                                                         : MSL_INT;
    parser->token += scalar != MSL_INT;
    parser->token += msl_spells(parser->token, "int");
    node->operation = scalar + (node->at->kind == TOKEN_UNSIGNED);
    return node;
}

static void base_type(Parser *parser, Specifiers *specifiers) {
    const Token *first = parser->msl->at = parser->token;
    switch (first->kind) {
    case TOKEN_STRUCT:
    case TOKEN_CLASS: parser_struct(parser, specifiers, CATEGORY_TYPE); break;
    case TOKEN_ENUM: parser_enum(parser, specifiers); break;
    case TOKEN_AUTO: specifiers->type = parser_node(parser, SYNTAX_AUTO, parser->token++); break;
    case TOKEN_SIGNED:
    case TOKEN_UNSIGNED: specifiers->type = parser_integer_type(parser); break;
    case TOKEN_DECLTYPE:
        specifiers->type = parser_node(parser, SYNTAX_DECLTYPE, parser->token++);
        specifiers->type->operand = parser_arguments(parser)->arguments;
        if (!specifiers->type->operand || specifiers->type->operand->next)
            parser_unreadable(parser, "decltype");
        break;
    default: specifiers->type = parser_name(parser, true);
    }
    if (msl_spells(parser->token - 1, "long") && msl_spells(parser->token, "long"))
        msl_reject(parser->msl, "not-a-type", "long long", "MSL has no `long long`");
    if (msl_spells(parser->token, "int") && (msl_spells(first, "long") || msl_spells(first, "short")))
        parser->token++;
}

static Syntax *qualified(Parser *parser, Syntax *type, uint32_t qualifiers) {
    Syntax *node = parser_node(parser, SYNTAX_QUALIFIED, type->at);
    node->type = type;
    node->qualifiers = qualifiers;
    return node;
}

Specifiers parser_specifiers(Parser *parser) {
    Specifiers specifiers = {0};
    msl_descend(parser->msl);
    parser_modifiers(parser, &specifiers);
    base_type(parser, &specifiers);
    parser_modifiers(parser, &specifiers);
    if (specifiers.qualifiers)
        specifiers.type = qualified(parser, specifiers.type, specifiers.qualifiers);
    msl_ascend(parser->msl);
    return specifiers;
}

static bool is_pointer_operator(const Token *token) {
    return token->kind == TOKEN_STAR || token->kind == TOKEN_AMPERSAND || token->kind == TOKEN_LOGICAL_AND;
}

static Syntax *array_bounds(Parser *parser, Syntax *element, Syntax **attributes) {
    parser_attributes(parser, attributes);
    if (!parser_at(parser, TOKEN_OPEN_BRACKET))
        return element;
    Syntax *array = parser_node(parser, SYNTAX_ARRAY, parser->token++);
    msl_descend(parser->msl);
    if (!parser_at(parser, TOKEN_CLOSE_BRACKET))
        array->bound = parser_initializer(parser);
    parser_expect(parser, TOKEN_CLOSE_BRACKET);
    array->type = array_bounds(parser, element, attributes);
    msl_ascend(parser->msl);
    return array;
}

static Name *operator_name(Parser *parser) {
    const Token *token = ++parser->token;
    if (token->kind < TOKEN_OPEN || token->is_word)
        parser_unreadable(parser, "an operator's declaration");
    bool is_shift = token->kind == TOKEN_GREATER && token->length == 2;
    parser->token += 1 + (is_shift || token->kind == TOKEN_OPEN || token->kind == TOKEN_OPEN_BRACKET);
    return msl_operator_name(parser->msl, is_shift ? TOKEN_SHIFT_RIGHT : token->kind);
}

static bool ends_declarator(const Token *token) {
    return token->kind == TOKEN_COMMA || token->kind == TOKEN_CLOSE || token->kind == TOKEN_SEMICOLON ||
           token->kind == TOKEN_ASSIGN || token->kind == TOKEN_OPEN_BRACKET;
}

// `(x)`, unless x is a type and so a parameter.
static bool at_parenthesized_name(Parser *parser) {
    if (!parser_at(parser, TOKEN_OPEN) || parser->token[1].kind != TOKEN_IDENTIFIER ||
        parser->token[2].kind != TOKEN_CLOSE)
        return false;
    parser->token++;
    bool is_type = parser_at_type(parser);
    parser->token--;
    return !is_type;
}

// { * | & | && qualifiers } ( NAME | ( declarator ) ) { [ bound ] }
static void declarator(Parser *parser, Syntax *variable) {
    while (is_pointer_operator(parser->token)) {
        Syntax *pointer = parser_node(parser, SYNTAX_POINTER, parser->token++);
        pointer->type = variable->type;
        pointer->qualifiers = read_qualifiers(parser, 0);
        variable->type = pointer;
    }
    if ((parser_at(parser, TOKEN_OPEN) && is_pointer_operator(parser->token + 1)) || at_parenthesized_name(parser)) {
        // The bounds after the parentheses apply before what is inside them.
        Syntax *inner = variable->type = qualified(parser, variable->type, 0);
        parser->token++;
        msl_descend(parser->msl);
        declarator(parser, variable);
        msl_ascend(parser->msl);
        parser_expect(parser, TOKEN_CLOSE);
        if (parser_at(parser, TOKEN_OPEN))
            parser_unreadable(parser, "a declarator in parentheses");
        inner->type = array_bounds(parser, inner->type, &variable->attributes);
        return;
    }
    if (parser_at(parser, TOKEN_ELLIPSIS) && parser->token[1].kind == TOKEN_IDENTIFIER) {
        variable->flags |= IS_PACK;
        parser->token++;
    }
    variable->at = parser->token;
    if (parser_at(parser, TOKEN_OPERATOR))
        variable->name = operator_name(parser);
    else if (parser_at(parser, TOKEN_IDENTIFIER))
        variable->name = parser->token++->name;
    else if (parser->token->is_word && ends_declarator(parser->token + 1))
        parser_reject_keyword(parser, parser->token);
    variable->type = array_bounds(parser, variable->type, &variable->attributes);
    while (parser_at(parser, TOKEN_ATTRIBUTE))
        gnu_attribute(parser);
}

Syntax *parser_declarator(Parser *parser, const Specifiers *specifiers) {
    Syntax *variable = parser_node(parser, SYNTAX_VARIABLE, parser->token), **end = &variable->attributes;
    variable->type = specifiers->type;
    variable->flags = specifiers->flags;
    for (const Syntax *attribute = specifiers->attributes; attribute; attribute = attribute->next) {
        msl_step(parser->msl);
        end = parser_append(end, arena_copy(parser->msl->arena, attribute, sizeof *attribute));
    }
    declarator(parser, variable);
    return variable;
}

Syntax *parser_type(Parser *parser) {
    Specifiers specifiers = parser_specifiers(parser);
    Syntax variable = {.type = specifiers.type};
    declarator(parser, &variable);
    if (variable.name || specifiers.definition) {
        parser->token = variable.at;
        parser_unreadable(parser, "a type");
    }
    return variable.type;
}
