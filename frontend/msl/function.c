// Declarations of functions. A body is only skipped here, and so is all of a template.
#include "frontend/msl/parser.h"

static bool names_constructor(const Record *record, const Token *token) {
    return record && token[1].kind == TOKEN_OPEN && msl_spells(token, record->type->name);
}

bool msl_at_special_member(Msl *msl) {
    const Frame *frame = msl->frame;
    if (!frame->record || frame->function)
        return false;
    const Token *start = msl->token;
    Specifiers specifiers = {0};
    msl_modifiers(msl, &specifiers);
    bool is_special = msl_at(msl, TOKEN_OPERATOR) || names_constructor(frame->record, msl->token);
    if (msl_at(msl, TOKEN_TILDE))
        msl_unsupported(msl, "a destructor");
    msl->token = start;
    return is_special;
}

static Declaration parameter(Msl *msl) {
    Specifiers specifiers = msl_specifiers(msl);
    Declaration declaration = msl_declarator(msl, &specifiers);
    if (specifiers.stage)
        msl_reject_keyword(msl, declaration.at - 1);
    const Type *type = declaration.type;
    if (type->kind == TYPE_ARRAY && !type->is_class && !declaration.attributes.count) {
        uint32_t space = declaration.qualifiers & SPACES ? 0 : SPACE_THREAD;
        declaration.type = msl_pointer_type(msl, type->element, declaration.qualifiers | space);
        declaration.qualifiers = 0;
    }
    if (declaration.qualifiers & (SPACES & ~SPACE_THREAD)) {
        msl->at = declaration.at;
        msl_reject(msl, "address-space", "parameter",
                   "a parameter that is passed by value cannot be in the %s address space",
                   msl_space_text(declaration.qualifiers));
    }
    if (msl_accept(msl, TOKEN_ASSIGN)) {
        declaration.fallback = msl->token;
        msl->token = msl_skip_argument(msl, msl->token);
    }
    return declaration;
}

static void parameters(Msl *msl, Function *function) {
    if (!msl_accept(msl, TOKEN_OPEN))
        msl_unreadable(msl, "a function's declaration");
    msl->token += msl_spells(msl->token, "void") && msl->token[1].kind == TOKEN_CLOSE;
    function->parameters = (Declarations){0};
    if (msl_accept(msl, TOKEN_CLOSE))
        return;
    do {
        Declaration declaration = parameter(msl);
        vector_push(msl->arena, &function->parameters, declaration);
    } while (msl_accept(msl, TOKEN_COMMA));
    msl_expect(msl, TOKEN_CLOSE);
}

static TokenKind stage_attribute(const Attributes *attributes) {
    for (uint32_t i = 0; i < attributes->count; i++)
        if (attributes->items[i].name->kind >= TOKEN_KERNEL && attributes->items[i].name->kind <= TOKEN_FRAGMENT)
            return attributes->items[i].name->kind;
    return TOKEN_END;
}

void msl_signature(Msl *msl, Function *function) {
    Specifiers specifiers = {0};
    msl->token = function->start;
    if (function->record)
        msl_modifiers(msl, &specifiers);
    function->at = msl->token;
    if (names_constructor(function->record, msl->token)) {
        function->is_constructor = true;
        function->name = msl->token++->name;
        function->result.type = msl_simple_type(TYPE_VOID);
    } else if (msl_at(msl, TOKEN_OPERATOR)) {
        function->name = msl_operator_declarator(msl);
        function->result = msl_type_id(msl);
    } else {
        msl->token = function->start;
        specifiers = msl_specifiers(msl);
        Declaration declaration = msl_declarator(msl, &specifiers);
        if (!declaration.name)
            msl_unreadable(msl, "a function's declaration");
        function->name = declaration.name;
        function->at = declaration.at;
        function->result = (QualifiedType){declaration.type, declaration.qualifiers};
    }
    function->stage = specifiers.stage ? specifiers.stage : stage_attribute(&specifiers.attributes);
    function->is_static = specifiers.is_static;
    function->is_explicit = specifiers.is_explicit;
    if (function->is_specialization) {
        TemplateArguments *given = arena_new(msl->arena, TemplateArguments);
        if (msl_at(msl, TOKEN_LESS))
            msl_template_arguments(msl, given);
        function->arguments = given;
    }
    parameters(msl, function);
    Specifiers trailing = {0};
    msl_modifiers(msl, &trailing);
    function->self_qualifiers = trailing.type.qualifiers | (trailing.type.qualifiers & SPACES ? 0 : SPACE_THREAD);
    if (msl_at(msl, TOKEN_ARROW))
        msl_unsupported(msl, "a trailing return type");
}

// Finds a template's name, and goes on to what follows its signature.
static void skip_signature(Msl *msl, Function *function) {
    for (uint32_t angles = 0; angles || !msl_at(msl, TOKEN_OPEN) || !function->name;) {
        const Token *token = msl->token;
        if (token->kind == TOKEN_END || token->kind == TOKEN_SEMICOLON || token->kind == TOKEN_OPEN_BRACE)
            msl_unreadable(msl, "a template");
        angles += (token->kind == TOKEN_LESS) - (angles && token->kind == TOKEN_GREATER);
        if (token->kind == TOKEN_OPERATOR) {
            function->at = token;
            function->name = msl_operator_declarator(msl);
        } else if (token->kind == TOKEN_OPEN || token->kind == TOKEN_OPEN_BRACKET) {
            msl->token = msl_skip_brackets(msl, token);
        } else {
            if (!angles && !function->name && token->kind == TOKEN_IDENTIFIER && token[1].kind == TOKEN_OPEN) {
                function->at = token;
                function->name = token->name;
            }
            msl->token++;
        }
    }
    function->is_constructor = names_constructor(function->record, function->at);
    msl->token = msl_skip_brackets(msl, msl->token);
    while (msl->token->is_word || msl_at(msl, TOKEN_OPEN))
        msl->token = msl->token->is_word ? msl->token + 1 : msl_skip_brackets(msl, msl->token);
}

static void skip_body(Msl *msl, Function *function) {
    const Token *last_return = NULL;
    uint32_t returns = 0;
    function->body = msl->token;
    msl->token = msl_skip_brackets(msl, msl->token);
    for (const Token *token = function->body; token < msl->token; token++) {
        if (token->kind == TOKEN_RETURN) {
            last_return = token;
            returns++;
        }
    }
    if (returns != 1)
        return;
    const Token *end = last_return;
    while (end < msl->token && end->kind != TOKEN_SEMICOLON)
        end++;
    TokenKind before = last_return[-1].kind;
    function->returns_last = end + 2 == msl->token && (before == TOKEN_SEMICOLON || before == TOKEN_CLOSE_BRACE ||
                                                       last_return - 1 == function->body);
}

static void definition(Msl *msl, Function *function) {
    if (function->is_constructor && msl_accept(msl, TOKEN_COLON)) {
        function->initializers = msl->token;
        do {
            if (!msl_accept(msl, TOKEN_IDENTIFIER) || (!msl_at(msl, TOKEN_OPEN) && !msl_at(msl, TOKEN_OPEN_BRACE)))
                msl_unreadable(msl, "a constructor's initializer");
            msl->token = msl_skip_brackets(msl, msl->token);
        } while (msl_accept(msl, TOKEN_COMMA));
    }
    if (msl_at(msl, TOKEN_ASSIGN) && msl->token[1].kind == TOKEN_DEFAULT) {
        function->is_defaulted = true;
        msl->token += 2;
    }
    if (msl_at(msl, TOKEN_OPEN_BRACE))
        skip_body(msl, function);
    else if (!msl_accept(msl, TOKEN_SEMICOLON))
        msl_unreadable(msl, "a function's declaration");
}

bool msl_same_parameters(const Function *a, const Function *b) {
    if (a->parameters.count != b->parameters.count || a->self_qualifiers != b->self_qualifiers)
        return false;
    for (uint32_t i = 0; i < a->parameters.count; i++)
        if (!msl_same_type(a->parameters.items[i].type, b->parameters.items[i].type))
            return false;
    return true;
}

static Function **overloads_of(Msl *msl, const Function *function) {
    if (function->is_constructor)
        return &function->record->constructors;
    if (function->record && function->at->kind == TOKEN_OPERATOR && function->at[1].is_word)
        return &function->record->conversions;
    Symbol *symbol = msl_lookup_here(msl, function->name);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        symbol = msl_declare(msl, SYMBOL_FUNCTION, function->name, function->at);
    return &symbol->functions;
}

// Whether the function completes an earlier declaration.
static bool merge(Msl *msl, Function *earlier, const Function *function) {
    if (earlier->template || function->template || earlier->is_specialization || function->is_specialization ||
        !msl_same_parameters(earlier, function) || (function->record && function->at[1].is_word))
        return false;
    msl->at = function->at;
    if ((earlier->body && function->body) || !msl_same_type(earlier->result.type, function->result.type))
        msl_reject(msl, "redeclared", "function", "`%s` is already defined with these parameters",
                   function->name->text);
    if (function->body) {
        for (uint32_t i = 0; i < function->parameters.count; i++)
            if (earlier->parameters.items[i].fallback)
                function->parameters.items[i].fallback = earlier->parameters.items[i].fallback;
        earlier->parameters = function->parameters;
        earlier->body = function->body;
        earlier->returns_last = function->returns_last;
    }
    return true;
}

void msl_function_declaration(Msl *msl, Template *template) {
    Function *function = arena_new(msl->arena, Function);
    function->start = msl->token;
    function->record = msl->frame->record;
    function->is_specialization = template && !template->count;
    if (template && template->count) {
        function->template = template;
        skip_signature(msl, function);
    } else {
        msl_signature(msl, function);
    }
    definition(msl, function);
    Function **link = overloads_of(msl, function);
    for (; *link; link = &(*link)->next) {
        msl_step(msl);
        if (merge(msl, *link, function))
            return;
    }
    *link = function;
    if (!template && !(function->record && function->record->template))
        vector_push(msl->arena, &msl->functions, function);
    else
        vector_push(msl->arena, &msl->templates, function);
}
