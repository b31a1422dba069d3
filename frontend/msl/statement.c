// Reads statements, and lowers them to blocks.
#include "frontend/msl/parser.h"

struct Switch {
    Vector(IrCase) cases;
    IrBlock fallback;
    Scalar scalar;       // of the selector
    uint32_t scope;      // of its body
    const Symbol *outer; // the newest symbol before its body
};

static void statement(Msl *msl);

// Control falls through into the block.
static void continue_in(Msl *msl, IrBlock block) {
    ir_jump(msl->ir, block);
    ir_enter(msl->ir, block);
}

// A statement in the scope that is open, even if it is a block: it may not declare that scope's names again.
static void statement_in_scope(Msl *msl) {
    if (!msl_accept(msl, TOKEN_OPEN_BRACE)) {
        statement(msl);
        return;
    }
    while (!msl_accept(msl, TOKEN_CLOSE_BRACE))
        statement(msl);
}

void msl_function_body(Msl *msl) {
    statement_in_scope(msl);
}

static void scoped_statement(Msl *msl) {
    const Symbol *outer = msl_enter_scope(msl);
    statement_in_scope(msl);
    msl_leave_scope(msl, outer);
}

static Value control_expression(Msl *msl) {
    const Token *at = msl->token;
    ir_locate(msl->ir, at->line);
    if (msl_at_type(msl))
        msl_unsupported(msl, "a declaration in a condition");
    Value value = msl_expression(msl);
    msl->at = at;
    return value;
}

static IrValue condition(Msl *msl, TokenKind close) {
    Value value = control_expression(msl);
    IrValue result = msl_condition(msl, &value);
    msl_expect(msl, close);
    return result;
}

// if (condition) statement [else statement]. A chain of `else if` is a loop here, so that it may be long.
static void if_statement(Msl *msl) {
    IrBlock join = ir_block(msl->ir);
    do {
        IrBlock yes = ir_block(msl->ir), no = ir_block(msl->ir);
        msl_expect(msl, TOKEN_OPEN);
        ir_branch(msl->ir, condition(msl, TOKEN_CLOSE), yes, no);
        ir_enter(msl->ir, yes);
        scoped_statement(msl);
        ir_jump(msl->ir, join);
        ir_enter(msl->ir, no);
        if (!msl_accept(msl, TOKEN_ELSE))
            break;
        if (!msl_at(msl, TOKEN_IF)) {
            scoped_statement(msl);
            break;
        }
    } while (msl_accept(msl, TOKEN_IF));
    continue_in(msl, join);
}

static void loop_body(Msl *msl, void (*rule)(Msl *), IrBlock exit, IrBlock next) {
    Frame *frame = msl->frame;
    IrBlock outer_exit = frame->break_target, outer_next = frame->continue_target;
    frame->break_target = exit;
    frame->continue_target = next;
    rule(msl);
    frame->break_target = outer_exit;
    frame->continue_target = outer_next;
    ir_jump(msl->ir, next);
}

static void while_statement(Msl *msl) {
    IrBlock head = ir_block(msl->ir), body = ir_block(msl->ir), next = ir_block(msl->ir), exit = ir_block(msl->ir);
    ir_loop_exit(msl->ir, head, exit);
    continue_in(msl, head);
    msl_expect(msl, TOKEN_OPEN);
    ir_branch(msl->ir, condition(msl, TOKEN_CLOSE), body, exit);
    ir_enter(msl->ir, body);
    loop_body(msl, scoped_statement, exit, next);
    ir_enter(msl->ir, next);
    ir_jump(msl->ir, head);
    ir_enter(msl->ir, exit);
}

static void do_statement(Msl *msl) {
    IrBlock body = ir_block(msl->ir), next = ir_block(msl->ir), exit = ir_block(msl->ir);
    ir_loop_exit(msl->ir, body, exit);
    continue_in(msl, body);
    loop_body(msl, scoped_statement, exit, next);
    ir_enter(msl->ir, next);
    msl_expect(msl, TOKEN_WHILE);
    msl_expect(msl, TOKEN_OPEN);
    ir_branch(msl->ir, condition(msl, TOKEN_CLOSE), body, exit);
    msl_expect(msl, TOKEN_SEMICOLON);
    ir_enter(msl->ir, exit);
}

static void simple_statement(Msl *msl) {
    if (msl_at_type(msl)) {
        msl_declaration(msl);
    } else if (!msl_accept(msl, TOKEN_SEMICOLON)) {
        if (msl_at(msl, TOKEN_IDENTIFIER) && msl->token[1].kind == TOKEN_COLON)
            msl_unsupported(msl, "a label");
        msl_expression(msl);
        msl_expect(msl, TOKEN_SEMICOLON);
    }
}

static void for_statement(Msl *msl) {
    IrBlock head = ir_block(msl->ir), body = ir_block(msl->ir), next = ir_block(msl->ir), exit = ir_block(msl->ir);
    const Symbol *outer = msl_enter_scope(msl);
    msl_expect(msl, TOKEN_OPEN);
    simple_statement(msl);
    ir_loop_exit(msl->ir, head, exit);
    continue_in(msl, head);
    if (msl_accept(msl, TOKEN_SEMICOLON))
        ir_jump(msl->ir, body);
    else
        ir_branch(msl->ir, condition(msl, TOKEN_SEMICOLON), body, exit);
    ir_enter(msl->ir, next);
    if (!msl_at(msl, TOKEN_CLOSE))
        msl_expression(msl);
    msl_expect(msl, TOKEN_CLOSE);
    ir_jump(msl->ir, head);
    ir_enter(msl->ir, body);
    loop_body(msl, statement_in_scope, exit, next);
    msl_leave_scope(msl, outer);
    ir_enter(msl->ir, exit);
}

static void switch_statement(Msl *msl) {
    Frame *frame = msl->frame;
    msl_expect(msl, TOKEN_OPEN);
    Value selector = control_expression(msl);
    selector = msl_load(msl, &selector);
    const Type *type = selector.type;
    if ((type->kind != TYPE_SCALAR && type->kind != TYPE_ENUM) || msl_scalar_is_float(type->scalar))
        msl_reject(msl, "switch", "selector", "a switch needs an integer, not %s", msl_type_text(msl, type));
    msl_expect(msl, TOKEN_CLOSE);
    Switch labels = {
        .scalar = type->scalar < MSL_INT ? MSL_INT : type->scalar, .scope = frame->scope + 1, .outer = msl->declared};
    IrValue value = msl_convert_lane(msl, selector.lanes[0], type->scalar, labels.scalar);
    IrBlock dispatch = ir_block(msl->ir), exit = ir_block(msl->ir), outer_exit = frame->break_target;
    Switch *outer = frame->current_switch;
    ir_jump(msl->ir, dispatch);
    frame->current_switch = &labels;
    frame->break_target = exit;
    scoped_statement(msl);
    frame->current_switch = outer;
    frame->break_target = outer_exit;
    ir_jump(msl->ir, exit);
    ir_enter(msl->ir, dispatch);
    ir_switch(msl->ir, value, labels.cases.items, labels.cases.count, labels.fallback ? labels.fallback : exit);
    ir_enter(msl->ir, exit);
}

static void add_case(Msl *msl, Switch *labels, IrBlock block) {
    int64_t value = msl_constant_expression(msl);
    bool is_signed = labels->scalar == MSL_INT;
    if (msl_scalar_width(labels->scalar) == 32 &&
        (value < (is_signed ? INT32_MIN : 0) || value > (is_signed ? INT32_MAX : UINT32_MAX)))
        msl_reject(msl, "switch", "narrowing", "the case does not fit the selector's type, %s",
                   msl_scalar_name(labels->scalar));
    for (uint32_t i = 0; i < labels->cases.count; i++)
        if (labels->cases.items[i].value == (uint64_t)value)
            msl_reject(msl, "switch", "duplicate case", "the switch has this case already");
    if (labels->cases.count >= MSL_MAX_MEMBERS)
        msl_over_limit(msl, "cases of a switch");
    vector_push(msl->arena, &labels->cases, (IrCase){value, block});
}

// case VALUE: or default:
static void label(Msl *msl) {
    Switch *labels = msl->frame->current_switch;
    const Token *keyword = msl->at = msl->token++;
    if (!labels)
        msl_reject(msl, "switch", "label outside", "`%s` stands outside any switch", keyword->name->text);
    if (labels->scope != msl->frame->scope)
        msl_unsupported(msl, "a case inside another statement");
    for (const Symbol *symbol = msl->declared; symbol != labels->outer; symbol = symbol->previous)
        if (symbol->kind == SYMBOL_VALUE && symbol->at[1].kind == TOKEN_ASSIGN)
            msl_reject(msl, "switch", "skipped initializer", "the jump to this label skips the initializer of `%s`",
                       symbol->name->text);
    if (msl->declared != labels->outer)
        msl_unsupported(msl, "a case that skips a declaration");
    IrBlock block = ir_block(msl->ir);
    if (keyword->kind == TOKEN_CASE)
        add_case(msl, labels, block);
    else if (labels->fallback)
        msl_reject(msl, "switch", "duplicate case", "the switch has a default already");
    else
        labels->fallback = block;
    msl_expect(msl, TOKEN_COLON);
    continue_in(msl, block);
}

static void jump_statement(Msl *msl, IrBlock target) {
    if (!target)
        msl_reject(msl, "jump", msl->at->name->text, "`%s` stands outside any loop", msl->at->name->text);
    msl_expect(msl, TOKEN_SEMICOLON);
    ir_jump(msl->ir, target);
}

static void return_value(Msl *msl, Frame *frame, const Value *value) {
    const Type *type = frame->function->result.type;
    if (type->kind == TYPE_AUTO)
        type = value->type;
    if (type->kind == TYPE_VOID) {
        if (value->type->kind != TYPE_VOID)
            msl_reject(msl, "return", "surplus value", "a void function returns %s", msl_type_text(msl, value->type));
        return;
    }
    bool is_reference = type->kind == TYPE_REFERENCE;
    Value result = (is_reference ? msl_bind_reference : msl_convert)(msl, value, type, "return");
    if (frame->function->returns_last) {
        frame->result = is_reference ? result : msl_cast(msl, &result, type, CAST_STATIC);
        return;
    }
    if (is_reference)
        result = msl_address_of(msl, &result);
    msl_store(msl, &frame->result, &result);
}

static void return_statement(Msl *msl) {
    Frame *frame = msl->frame;
    const Token *at = msl->at;
    if (!msl_at(msl, TOKEN_SEMICOLON)) {
        Value value = msl_at(msl, TOKEN_OPEN_BRACE) ? msl_initializer(msl) : msl_expression(msl);
        msl->at = at;
        return_value(msl, frame, &value);
    } else if (frame->function->result.type->kind != TYPE_VOID && frame->function->result.type->kind != TYPE_AUTO) {
        msl_reject(msl, "return", "missing value", "the function must return %s",
                   msl_type_text(msl, frame->function->result.type));
    }
    msl_expect(msl, TOKEN_SEMICOLON);
    if (!frame->function->returns_last)
        ir_jump(msl->ir, frame->exit);
}

static void keyword_statement(Msl *msl) {
    switch (msl->token++->kind) {
    case TOKEN_IF: if_statement(msl); break;
    case TOKEN_FOR: for_statement(msl); break;
    case TOKEN_WHILE: while_statement(msl); break;
    case TOKEN_DO: do_statement(msl); break;
    case TOKEN_SWITCH: switch_statement(msl); break;
    case TOKEN_BREAK: jump_statement(msl, msl->frame->break_target); break;
    case TOKEN_CONTINUE: jump_statement(msl, msl->frame->continue_target); break;
    case TOKEN_RETURN: return_statement(msl); break;
    default: msl->token--; msl_unexpected(msl, "a statement");
    }
}

static void statement(Msl *msl) {
    Attributes ignored = {0};
    msl_descend(msl);
    while (msl_at(msl, TOKEN_CASE) || msl_at(msl, TOKEN_DEFAULT))
        label(msl);
    msl_attributes(msl, &ignored);
    TokenKind kind = (msl->at = msl->token)->kind;
    ir_locate(msl->ir, msl->at->line);
    if (kind == TOKEN_OPEN_BRACE)
        scoped_statement(msl);
    else if (kind >= TOKEN_IF && kind <= TOKEN_RETURN)
        keyword_statement(msl);
    else if (kind == TOKEN_USING || kind == TOKEN_STATIC_ASSERT)
        msl_declaration(msl);
    else
        simple_statement(msl);
    msl_ascend(msl);
}
