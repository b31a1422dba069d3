// What is checked of a template where it is defined, whether or not anything uses it. C++14 [temp.res] lets a compiler
// wait for an instance, but clang checks at once all that depends on no parameter of the template.
//
// Each name that does depend on one is declared as unsupported, and the largest expressions without such a name are
// checked as usual.
#include "frontend/msl/sema/internal.h"

static const Problem dependence = {.message = "a name that depends on a template's parameter"};

static void declare_dependent(Sema *sema, const Syntax *declaration) {
    if (declaration->name && !sema_lookup_here(sema, declaration->name))
        sema_declare(sema, SYMBOL_UNSUPPORTED, declaration->name, declaration->at)->problem = &dependence;
}

static bool is_dependent(Sema *sema, const Syntax *syntax) {
    const Symbol *symbol = syntax->kind == SYNTAX_NAME && !syntax->scope ? sema_lookup(sema, syntax->name) : NULL;
    bool depends = (symbol && symbol->kind == SYMBOL_UNSUPPORTED) ||
                   (syntax->kind == SYNTAX_LITERAL && syntax->at->kind == TOKEN_THIS);
    msl_descend(sema->msl);
    for (size_t i = 0; i < COUNT_OF(syntax->children); i++)
        for (const Syntax *child = syntax->children[i]; child && !depends; child = child->next)
            depends = is_dependent(sema, child);
    msl_ascend(sema->msl);
    return depends;
}

typedef struct {
    const Syntax *syntax;
    const Syntax *statement; // that tests or returns it; or NULL
} Use;

static void check_use(void *state, void *data) {
    Sema *sema = state;
    const Use *use = data;
    const Expression *value = sema_expression(sema, use->syntax);
    const Syntax *result = sema->frame->function->syntax->type->type;
    if (use->statement && use->statement->kind != SYNTAX_RETURN) {
        sema_condition(sema, value);
    } else if (use->statement && result && !is_dependent(sema, result)) {
        const Type *type = sema_type(sema, result).type;
        if (msl_is_numeric(type) || type->kind == TYPE_MATRIX)
            sema_initialize(sema, type, value, "return");
    }
}

static void visit_expression(Sema *sema, const Syntax *syntax, const Syntax *statement) {
    // A lone name may be a template's argument, or a function that is found through its arguments.
    if (syntax->kind <= SYNTAX_LITERAL && !statement)
        return;
    if (syntax->kind != SYNTAX_ARGUMENTS && !is_dependent(sema, syntax)) {
        sema_attempt(sema, CATCH_UNSUPPORTED, check_use, &(Use){syntax, statement});
        return;
    }
    msl_descend(sema->msl);
    for (size_t i = 0; syntax->kind > SYNTAX_LITERAL && i < COUNT_OF(syntax->children); i++) {
        for (const Syntax *child = syntax->children[i]; child; child = child->next) {
            bool is_method = syntax->kind == SYNTAX_CALL && child == syntax->operand && child->kind == SYNTAX_MEMBER;
            visit_expression(sema, is_method ? child->operand : child, NULL);
        }
    }
    msl_ascend(sema->msl);
}

static void visit_declaration(Sema *sema, const Syntax *syntax) {
    if (syntax->kind == SYNTAX_STATIC_ASSERT || syntax->kind == SYNTAX_USING || syntax->kind == SYNTAX_VARIABLE ||
        syntax->kind == SYNTAX_ALIAS) {
        if (!is_dependent(sema, syntax)) {
            sema_declaration(sema, syntax);
            return;
        }
    } else {
        msl_unsupported(sema->msl, "a type or a function that is declared in a template");
    }
    declare_dependent(sema, syntax);
    if (syntax->kind == SYNTAX_VARIABLE && syntax->value)
        visit_expression(sema, syntax->value, NULL);
}

static void visit_statement(Sema *sema, const Syntax *syntax) {
    if (syntax->kind < SYNTAX_BLOCK) {
        visit_expression(sema, syntax, NULL);
        return;
    }
    if (syntax->kind == SYNTAX_DECLARATIONS) {
        for (const Syntax *it = syntax->statements; it; it = it->next)
            visit_declaration(sema, it);
        return;
    }
    msl_descend(sema->msl);
    const Symbol *outer = sema_enter_scope(sema);
    if (syntax->setup)
        visit_statement(sema, syntax->setup);
    if (syntax->condition)
        visit_expression(sema, syntax->condition, syntax->kind == SYNTAX_SWITCH ? NULL : syntax);
    if (syntax->kind == SYNTAX_RETURN && syntax->value)
        visit_expression(sema, syntax->value, syntax);
    for (const Syntax *it = syntax->kind == SYNTAX_RETURN ? NULL : syntax->statements; it; it = it->next)
        visit_statement(sema, it);
    if (syntax->otherwise) // or a loop's step
        visit_statement(sema, syntax->otherwise);
    sema_leave_scope(sema, outer);
    msl_ascend(sema->msl);
}

typedef struct {
    const Syntax *template; // at file scope
    const Syntax *member;   // of its struct, which may be a template too; or its own function
} Definition;

static void declare_all_dependent(Sema *sema, const Syntax *first) {
    sema_enter_scope(sema);
    for (const Syntax *it = first; it; it = it->next) {
        declare_dependent(sema, it->kind == SYNTAX_TEMPLATE ? it->operand : it);
        for (const Syntax *enumerator = it->kind == SYNTAX_ENUM ? it->members : NULL; enumerator;
             enumerator = enumerator->next)
            declare_dependent(sema, enumerator);
    }
}

static const Syntax *function_of(const Definition *definition) {
    return definition->member->kind == SYNTAX_TEMPLATE ? definition->member->operand : definition->member;
}

static void visit_function(void *state, void *data) {
    Sema *sema = state;
    const Definition *definition = data;
    const Syntax *syntax = function_of(definition), *outermost = definition->template->operand;
    Function function = {syntax->name, syntax->at, syntax, syntax, .template = &(Template){0}};
    Frame frame;
    sema_enter_frame(sema, &frame, NULL, &function);
    frame.horizon = syntax->body->at;
    frame.is_unevaluated = true;
    declare_all_dependent(sema, definition->template->parameters);
    if (outermost->kind == SYNTAX_STRUCT) {
        declare_dependent(sema, outermost);
        declare_all_dependent(sema, outermost->members);
    }
    declare_all_dependent(sema, definition->member->kind == SYNTAX_TEMPLATE ? definition->member->parameters : NULL);
    for (const Syntax *it = syntax->type->parameters; it; it = it->next) {
        if (!it->name || is_dependent(sema, it->type) || it->type->kind == SYNTAX_ARRAY) {
            declare_dependent(sema, it);
            continue;
        }
        Declaration parameter = sema_declarator(sema, it);
        sema_declare(sema, SYMBOL_VARIABLE, it->name, it->at)->variable =
            arena_copy(sema->arena, &parameter, sizeof parameter);
    }
    visit_statement(sema, syntax->body);
    sema_leave_frame(sema);
}

static void check_names(Sema *sema, const Syntax *function) {
    const Syntax *first = NULL;
    for (const Syntax *name = function->type->free_names; name; name = name->next)
        if (!name->name->is_member && !sema->uses_unmodelled && !metal_has_unmodelled(name->name->text))
            first = name;
    if (first && sema->msl->dialect.version <= METAL_NEWEST_VERSION)
        sema_undeclared(sema, first);
}

static void check_definition(Sema *sema, Definition definition) {
    const Syntax *function = function_of(&definition);
    if (function->kind != SYNTAX_FUNCTION || !function->body)
        return;
    check_names(sema, function);
    const Problem *unread = function->body->problem, *earlier = sema->unit->unsupported;
    if (unread && unread->rule)
        msl_raise(sema->msl, unread);
    if (!unread)
        sema_attempt(sema, CATCH_UNSUPPORTED, visit_function, &definition);
    sema->unit->unsupported = earlier ? earlier : unread;
}

void sema_check_template(Sema *sema, const Syntax *template) {
    const Syntax *declaration = template->operand;
    if (declaration->kind != SYNTAX_STRUCT)
        check_definition(sema, (Definition){template, declaration});
    for (const Syntax *it = declaration->kind == SYNTAX_STRUCT ? declaration->members : NULL; it; it = it->next)
        check_definition(sema, (Definition){template, it});
}
