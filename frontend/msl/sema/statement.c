// Checks statements. One that is unsupported is passed over, so that a broken rule after it is still found.
#include "frontend/msl/sema/internal.h"

struct Switch {
    Vector(int64_t) cases;
    bool has_default;
    Scalar scalar;       // of the selector
    uint32_t scope;      // of its body
    const Symbol *outer; // the newest symbol before its body
};

Statement *sema_statement_node(Sema *sema, StatementKind kind, const Token *at) {
    Statement *node = arena_take(sema->arena, sizeof *node);
    *node = (Statement){kind, at};
    return node;
}

void sema_defer(Sema *sema, const char *rule, const char *construct, const char *message) {
    const Problem **first = rule ? &sema->deferred_rejection : &sema->unit->unsupported;
    // A type that is only tried as a template's argument is no part of the program.
    if (!*first && !sema->msl->on_rejection)
        *first = arena_copy(sema->arena, &(Problem){sema->msl->at, rule, construct, message}, sizeof **first);
}

Statement *sema_unsupported_statement(Sema *sema, const Problem *problem) {
    Statement *node = sema_statement_node(sema, STATEMENT_UNSUPPORTED, problem->at);
    node->problem = problem;
    if (!sema->unit->unsupported)
        sema->unit->unsupported = problem;
    return node;
}

static Statement *scoped_block(Sema *sema, const Syntax *block) {
    const Symbol *outer = sema_enter_scope(sema);
    Statement *node = sema_block(sema, block);
    sema_leave_scope(sema, outer);
    return node;
}

static const Expression *condition(Sema *sema, const Syntax *syntax) {
    return syntax ? sema_condition(sema, sema_expression(sema, syntax)) : NULL;
}

static void if_statement(Sema *sema, const Syntax *syntax, Statement *node) {
    for (;; node = node->otherwise = sema_statement_node(sema, STATEMENT_IF, syntax->at)) {
        node->value = condition(sema, syntax->condition);
        node->body = scoped_block(sema, syntax->body);
        if (!(syntax = syntax->otherwise))
            return;
        if (syntax->kind != SYNTAX_IF)
            break;
    }
    node->otherwise = scoped_block(sema, syntax);
}

static Statement **append(Sema *sema, const Syntax *syntax, Statement **end);

// A block of the setup and then the loop. Its body may not declare the setup's names again.
static void loop(Sema *sema, const Syntax *syntax, Statement *block) {
    const Symbol *outer = sema_enter_scope(sema);
    Statement **end = syntax->setup ? append(sema, syntax->setup, &block->body) : &block->body;
    Statement *node = *end = sema_statement_node(sema, STATEMENT_LOOP, syntax->at);
    if (syntax->at->kind == TOKEN_DO)
        node->body = scoped_block(sema, syntax->body);
    node->value = condition(sema, syntax->condition);
    node->step = syntax->step ? sema_expression(sema, syntax->step) : NULL;
    if (!node->body)
        node->body = sema_block(sema, syntax->body);
    sema_leave_scope(sema, outer);
}

static void switch_statement(Sema *sema, const Syntax *syntax, Statement *node) {
    Frame *frame = sema->frame;
    const Expression *selector = sema_load(sema, sema_expression(sema, syntax->condition));
    const Type *type = selector->type;
    if (!msl_is_integral(type))
        msl_reject(sema->msl, "switch", "selector", "a switch needs an integer, not %s",
                   msl_type_text(sema->msl, type));
    Switch labels = {
        .scalar = type->scalar < MSL_INT ? MSL_INT : type->scalar, .scope = frame->scope + 1, .outer = sema->declared};
    Switch *outer = frame->labels;
    node->value = sema_coerce(sema, selector, msl_numeric_type(labels.scalar, 1));
    frame->labels = &labels;
    node->body = scoped_block(sema, syntax->body);
    frame->labels = outer;
}

static int64_t case_value(Sema *sema, Switch *labels, const Syntax *syntax) {
    Msl *msl = sema->msl;
    const Expression *label = sema_expression(sema, syntax);
    msl->at = syntax->at;
    int64_t value = sema_constant_value(sema, label);
    if (!sema_scalar_holds(labels->scalar, label->type->scalar, value))
        msl_reject(msl, "switch", "narrowing", "the case does not fit the selector's type, %s",
                   msl_scalar_name(labels->scalar));
    for (uint32_t i = 0; i < labels->cases.count; i++)
        if (labels->cases.items[i] == value)
            msl_reject(msl, "switch", "duplicate case", "the switch has this case already");
    if (labels->cases.count >= MSL_MAX_MEMBERS)
        msl_over_limit(msl, "cases of a switch");
    vector_push(sema->arena, &labels->cases, value);
    return value;
}

static void label(Sema *sema, const Syntax *syntax, Statement *node) {
    Msl *msl = sema->msl;
    Switch *labels = sema->frame->labels;
    if (!labels)
        msl_reject(msl, "switch", "label outside", "`%s` stands outside any switch", syntax->at->name->text);
    if (labels->scope != sema->frame->scope)
        msl_unsupported(msl, "a case inside another statement");
    for (const Symbol *symbol = sema->declared; symbol != labels->outer; symbol = symbol->previous) {
        msl_step(msl);
        if (symbol->kind == SYMBOL_VARIABLE && symbol->variable->syntax->value)
            msl_reject(msl, "switch", "skipped initializer", "the jump to this label skips the initializer of `%s`",
                       symbol->name->text);
    }
    if (sema->declared != labels->outer)
        msl_unsupported(msl, "a case that skips a declaration");
    if (syntax->value)
        node->number = case_value(sema, labels, syntax->value);
    else if (labels->has_default)
        msl_reject(msl, "switch", "duplicate case", "the switch has a default already");
    labels->has_default |= !syntax->value;
}

static const Expression *returned_value(Sema *sema, const Syntax *syntax) {
    Msl *msl = sema->msl;
    const Expression *value = syntax->value ? sema_expression(sema, syntax->value) : NULL;
    QualifiedType *result = &sema->frame->function->result;
    msl->at = syntax->at;
    sema->frame->returns++;
    if (result->type->kind == TYPE_AUTO)
        result->type = value ? sema_decay(sema, value)->type : msl_simple_type(TYPE_VOID);
    if (result->type->element && result->type->element->kind == TYPE_AUTO)
        msl_unsupported(msl, "this use of auto");
    if (result->type->kind != TYPE_VOID && !value)
        msl_reject(msl, "return", "missing value", "the function must return %s", msl_type_text(msl, result->type));
    // The copy of a local variable may be elided or not: C++14 [class.copy].
    if (value && value->kind == EXPRESSION_VARIABLE && value->variable->type->kind != TYPE_REFERENCE)
        sema_require_plain_copy(sema, result->type, false);
    if (result->type->kind != TYPE_VOID)
        return sema_initialize(sema, result->type, value, "return");
    if (value && value->type->kind != TYPE_VOID)
        msl_reject(msl, "return", "surplus value", "a void function returns %s", msl_type_text(msl, value->type));
    return value;
}

typedef struct {
    const Syntax *syntax;
    Statement *node;
} Attempt;

static void check_statement(void *state, void *data) {
    static const StatementKind kinds[] = {[SYNTAX_EXPRESSION] = STATEMENT_EXPRESSION,
                                          [SYNTAX_IF] = STATEMENT_IF,
                                          [SYNTAX_SWITCH] = STATEMENT_SWITCH,
                                          [SYNTAX_LOOP] = STATEMENT_BLOCK,
                                          [SYNTAX_CASE] = STATEMENT_CASE,
                                          [SYNTAX_JUMP] = STATEMENT_JUMP,
                                          [SYNTAX_RETURN] = STATEMENT_RETURN,
                                          [SYNTAX_PROBLEM] = STATEMENT_UNSUPPORTED};
    Sema *sema = state;
    Attempt *attempt = data;
    const Syntax *syntax = attempt->syntax;
    Statement *node = attempt->node = sema_statement_node(sema, kinds[syntax->kind], syntax->at);
    sema->msl->at = syntax->at;
    msl_descend(sema->msl);
    switch (syntax->kind) {
    case SYNTAX_BLOCK: attempt->node = scoped_block(sema, syntax); break;
    case SYNTAX_EXPRESSION: node->value = sema_expression(sema, syntax->value); break;
    case SYNTAX_IF: if_statement(sema, syntax, node); break;
    case SYNTAX_LOOP: loop(sema, syntax, node); break;
    case SYNTAX_SWITCH: switch_statement(sema, syntax, node); break;
    case SYNTAX_CASE: label(sema, syntax, node); break;
    case SYNTAX_RETURN: node->value = returned_value(sema, syntax); break;
    case SYNTAX_PROBLEM: msl_raise(sema->msl, syntax->problem);
    default: break;
    }
    msl_ascend(sema->msl);
}

// Returns the new end of the list. A declaration that is unsupported, unless it is a variable's, ends its block.
static Statement **append(Sema *sema, const Syntax *syntax, Statement **end) {
    if (syntax->kind == SYNTAX_DECLARATIONS) {
        for (const Syntax *it = syntax->statements; it; it = it->next) {
            if ((*end = sema_declaration(sema, it))) {
                (*end)->at = syntax->at;
                end = &(*end)->next;
            }
        }
        return end;
    }
    if (syntax->kind == SYNTAX_EXPRESSION && !syntax->value)
        return end;
    Attempt attempt = {syntax};
    const Problem *problem = sema_attempt(sema, CATCH_UNSUPPORTED, check_statement, &attempt);
    *end = problem ? sema_unsupported_statement(sema, problem) : attempt.node;
    return &(*end)->next;
}

Statement *sema_block(Sema *sema, const Syntax *block) {
    Statement *node = sema_statement_node(sema, STATEMENT_BLOCK, block->at), **end = &node->body;
    for (const Syntax *it = block->statements; it; it = it->next)
        end = append(sema, it, end);
    return node;
}
