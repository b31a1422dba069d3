// Declarations of functions, and when their bodies are checked.
#include "frontend/msl/sema/internal.h"

static Declaration parameter(Sema *sema, const Syntax *syntax) {
    Declaration declaration = sema_declarator(sema, syntax);
    const Type *type = declaration.type;
    if (msl_is_plain_array(type) && !declaration.attributes.count) {
        uint32_t space = declaration.qualifiers & SPACES ? 0 : SPACE_THREAD;
        declaration.type = msl_pointer_type(sema->msl, type->element, declaration.qualifiers | space);
        declaration.qualifiers = 0;
    }
    if (declaration.qualifiers & (SPACES & ~SPACE_THREAD))
        msl_reject(sema->msl, "address-space", "parameter",
                   "a parameter that is passed by value cannot be in the %s address space",
                   msl_space_text(declaration.qualifiers));
    declaration.number = sema->unit->variable_count++;
    return declaration;
}

void sema_signature(Sema *sema, Function *function) {
    const Syntax *signature = function->syntax->type;
    function->result = signature->type ? sema_type(sema, signature->type) : (QualifiedType){msl_simple_type(TYPE_VOID)};
    if (signature->pattern)
        function->arguments = sema_template_arguments(sema, signature->pattern->arguments);
    Declarations *parameters = &function->parameters;
    *parameters = (Declarations){0};
    for (const Syntax *it = signature->parameters; it; it = it->next)
        parameters->capacity++;
    parameters->items = arena_take(sema->arena, parameters->capacity * sizeof *parameters->items);
    for (const Syntax *it = signature->parameters; it; it = it->next) {
        bool expands = it->flags & IS_PACK;
        if (expands && it->next)
            msl_unsupported(sema->msl, "a parameter pack that is not the last");
        for (uint32_t i = 0, count = expands ? sema_pack_size(sema, it->type) : 1; i < count; i++) {
            sema->frame->pack_index = expands ? i + 1 : 0;
            Declaration declaration = parameter(sema, it);
            vector_push(sema->arena, parameters, declaration);
        }
    }
    sema->frame->pack_index = 0;
    function->self_qualifiers = signature->qualifiers | (signature->qualifiers & SPACES ? 0 : SPACE_THREAD);
}

bool sema_same_parameters(const Function *a, const Function *b) {
    if (a->parameters.count != b->parameters.count || a->self_qualifiers != b->self_qualifiers)
        return false;
    for (uint32_t i = 0; i < a->parameters.count; i++)
        if (!msl_same_type(a->parameters.items[i].type, b->parameters.items[i].type))
            return false;
    return true;
}

const Syntax *sema_default_argument(const Function *function, uint32_t index) {
    const Syntax *first = function->prototype->type->parameters;
    for (uint32_t i = 0; first && i < index; i++)
        first = first->next;
    return first && first->value ? first->value : function->parameters.items[index].syntax->value;
}

static Function **overloads_of(Sema *sema, const Function *function) {
    if (function->syntax->flags & (IS_CONSTRUCTOR | IS_CONVERSION))
        return function->syntax->flags & IS_CONSTRUCTOR ? &function->record->constructors
                                                        : &function->record->conversions;
    Symbol *symbol = sema_lookup_here(sema, function->name);
    if (!symbol || symbol->kind != SYMBOL_FUNCTION)
        symbol = sema_declare(sema, SYMBOL_FUNCTION, function->name, function->at);
    return &symbol->functions;
}

// Whether the function completes an earlier declaration.
static bool merge(Sema *sema, Function *earlier, const Function *function) {
    if (earlier->template || function->template || earlier->is_specialization || function->is_specialization ||
        !sema_same_parameters(earlier, function) || (function->syntax->flags & IS_CONVERSION) ||
        earlier->syntax->type->operation != function->syntax->type->operation)
        return false;
    // The address spaces that are not modelled are not told apart.
    bool is_special = function->self_qualifiers & SPACE_OTHER;
    for (uint32_t i = 0; i < function->parameters.count; i++)
        is_special |= function->parameters.items[i].type->qualifiers & SPACE_OTHER;
    if (is_special)
        return false;
    sema->msl->at = function->at;
    if (!msl_same_type(earlier->result.type, function->result.type))
        sema_require_modelled(sema, function->result.type);
    if ((earlier->syntax->body && function->syntax->body) ||
        !msl_same_type(earlier->result.type, function->result.type))
        msl_reject(sema->msl, "redeclared", "function", "`%s` is already defined with these parameters",
                   function->name->text);
    if (function->syntax->body) {
        earlier->parameters = function->parameters;
        earlier->syntax = function->syntax;
    }
    return true;
}

void sema_function(Sema *sema, const Syntax *syntax, Template *template) {
    Function *function = arena_new(sema->arena, Function);
    *function = (Function){syntax->name,
                           syntax->at,
                           syntax,
                           syntax,
                           .record = sema->frame->record,
                           .stage = syntax->operation,
                           .is_specialization = template && !template->count};
    if (template && template->count)
        function->template = template;
    else
        sema_signature(sema, function);
    Function **link = overloads_of(sema, function);
    for (; *link; link = &(*link)->next) {
        msl_step(sema->msl);
        if (merge(sema, *link, function))
            return;
    }
    *link = function;
    if (!template && !(function->record && function->record->template))
        vector_push(sema->arena, &sema->unit->functions, function);
}

void sema_enter_function(Sema *sema, Frame *frame, Function *function) {
    sema_enter_frame(sema, frame, function->record, function);
    frame->horizon = function->syntax->body ? function->syntax->body->at : NULL;
    if (function->template)
        sema_declare_arguments(sema, function->template, function->arguments);
    sema_enter_scope(sema);
}

static void declare_parameters(Sema *sema, const Function *function) {
    uint32_t next = 0;
    for (const Syntax *it = function->syntax->type->parameters; it; it = it->next, next++) {
        if (!it->name)
            continue;
        Symbol *symbol = sema_declare(sema, it->flags & IS_PACK ? SYMBOL_PACK : SYMBOL_VARIABLE, it->name, it->at);
        if (symbol->kind == SYMBOL_VARIABLE)
            symbol->variable = &function->parameters.items[next];
        for (; symbol->kind == SYMBOL_PACK && next < function->parameters.count; next++)
            vector_push(sema->arena, &symbol->pack,
                        (Symbol){SYMBOL_VARIABLE, .variable = &function->parameters.items[next]});
    }
}

// NAME(arguments) or NAME{list}, for a member or for another constructor.
static Statement *member_initializer(Sema *sema, const Syntax *syntax) {
    const Expression *self = sema_self(sema);
    const Symbol *member = self ? sema_lookup_member(self->type->record, syntax->name) : NULL;
    if (member ? member->kind != SYMBOL_FIELD : !self || syntax->name != sema->frame->function->name)
        msl_unsupported(sema->msl, "this form of a constructor's initializer");
    const Expression *place = member ? sema_field(sema, self, member->index) : self;
    Expression *assignment = sema_node(sema, EXPRESSION_ASSIGN, place->type, place);
    if (syntax->value->kind == SYNTAX_LIST) {
        assignment->right = sema_construct_from_list(sema, place->type, sema_expression(sema, syntax->value));
    } else {
        Expressions arguments = sema_arguments(sema, syntax->value->arguments);
        assignment->right = sema_construct(sema, place->type, arguments.items, arguments.count);
    }
    Statement *statement = sema_statement_node(sema, STATEMENT_EXPRESSION, syntax->at);
    statement->value = assignment;
    return statement;
}

static void check_body(void *state, void *data) {
    Sema *sema = state;
    Function *function = data;
    Frame frame;
    sema_enter_function(sema, &frame, function);
    declare_parameters(sema, function);
    Statement *first = NULL, **end = &first;
    uint32_t next = 0;
    for (const Syntax *it = function->syntax->initializers; it; it = it->next) {
        *end = member_initializer(sema, it);
        // C++ runs them in the order of the members.
        const Expression *place = (*end)->value->left;
        if (place->kind == EXPRESSION_FIELD && place->index < next)
            msl_unsupported(sema->msl, "a constructor's initializers out of order");
        next = place->index + 1;
        end = &(*end)->next;
    }
    Statement *body = sema_block(sema, function->syntax->body);
    *end = body->body;
    body->body = first;
    while (first && first->next)
        first = first->next;
    function->returns_last = frame.returns == 1 && first && first->kind == STATEMENT_RETURN;
    function->body = body;
    sema_leave_frame(sema);
}

void sema_check_body(Sema *sema, Function *function) {
    if (function->is_checked || !function->syntax->body)
        return;
    Msl *msl = sema->msl;
    const Token *at = msl->at;
    jmp_buf *on_rejection = msl->on_rejection;
    function->is_checked = true;
    msl->on_rejection = NULL; // an error in a body is one even while a template's arguments are being tried
    const Problem *problem = sema_attempt(sema, CATCH_UNSUPPORTED, check_body, function);
    if (problem)
        function->body = sema_unsupported_statement(sema, problem);
    msl->on_rejection = on_rejection;
    msl->at = at;
}

void sema_finish(Sema *sema) {
    for (uint32_t i = 0; i < sema->unit->functions.count; i++)
        sema_check_body(sema, sema->unit->functions.items[i]);
    for (uint32_t i = 0; i < sema->templates.count; i++)
        sema_check_template(sema, sema->templates.items[i]);
    if (sema->deferred_rejection)
        msl_raise(sema->msl, sema->deferred_rejection);
}
