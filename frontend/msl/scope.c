// Frames, scopes and the lookup of names; skipping over brackets; and reading code on trial.
//
// Each name holds a stack of its declarations. An inlined function shares those stacks with its callers, so a
// symbol is seen only from the frame that declared it, or if the file did.
#include "frontend/msl/parser.h"

const Token *msl_skip_brackets(Msl *msl, const Token *open) {
    TokenKind close = open->kind + 1;
    uint32_t depth = 0;
    for (const Token *token = open;; token++) {
        if (token->kind == TOKEN_END) {
            msl->at = open;
            msl_reject(msl, "syntax", "early end", "this `%s` is never closed", msl_kind_spelling(open->kind));
        }
        depth += (token->kind == open->kind) - (token->kind == close);
        if (depth == 0)
            return token + 1;
    }
}

const Token *msl_skip_argument(Msl *msl, const Token *token) {
    for (uint32_t angles = 0;;) {
        msl_step(msl);
        switch (token->kind) {
        case TOKEN_OPEN:
        case TOKEN_OPEN_BRACKET:
        case TOKEN_OPEN_BRACE: token = msl_skip_brackets(msl, token); continue;
        case TOKEN_END:
        case TOKEN_CLOSE:
        case TOKEN_CLOSE_BRACKET:
        case TOKEN_CLOSE_BRACE:
        case TOKEN_SEMICOLON: return token;
        case TOKEN_LESS: angles++; break;
        case TOKEN_GREATER:
        case TOKEN_COMMA:
        case TOKEN_ASSIGN:
            if (angles == 0)
                return token;
            angles -= token->kind == TOKEN_GREATER;
            break;
        default: break;
        }
        token++;
    }
}

void msl_enter_frame(Msl *msl, Frame *frame, Record *record, const Token *start) {
    msl_descend(msl);
    *frame = (Frame){msl->frame, msl->token, msl->greater_closes, msl->declared, .record = record};
    msl->frame = frame;
    msl->token = start;
    msl->greater_closes = false;
}

static void forget(Msl *msl, const Symbol *outer) {
    for (; msl->declared != outer; msl->declared = msl->declared->previous) {
        Symbol *symbol = msl->declared;
        symbol->name->symbol = symbol->shadowed;
        symbol->name->expired = symbol;
    }
}

void msl_leave_frame(Msl *msl) {
    const Frame *frame = msl->frame;
    forget(msl, frame->outer);
    msl->token = frame->resume;
    msl->greater_closes = frame->greater_closes;
    msl->frame = frame->caller;
    msl_ascend(msl);
}

Symbol *msl_enter_scope(Msl *msl) {
    msl->frame->scope++;
    return msl->declared;
}

void msl_leave_scope(Msl *msl, const Symbol *outer) {
    forget(msl, outer);
    msl->frame->scope--;
}

static bool is_in_struct_body(const Frame *frame) {
    return frame->record && frame->record->state == RECORD_OPEN && !frame->function && !frame->scope;
}

Symbol *msl_lookup_member(const Record *record, const Name *name) {
    if (!name->is_member)
        return NULL;
    for (uint32_t i = record->members.count; i-- > 0;)
        if (record->members.items[i]->name == name)
            return record->members.items[i];
    return NULL;
}

Symbol *msl_add_member(Msl *msl, Record *record, SymbolKind kind, Name *name) {
    if (record->members.count >= MSL_MAX_MEMBERS)
        msl_over_limit(msl, "members of a struct");
    Symbol *symbol = arena_new(msl->arena, Symbol);
    symbol->kind = kind;
    symbol->name = name;
    name->is_member = true;
    vector_push(msl->arena, &record->members, symbol);
    return symbol;
}

Symbol *msl_lookup_here(const Msl *msl, const Name *name) {
    const Frame *frame = msl->frame;
    if (is_in_struct_body(frame))
        return msl_lookup_member(frame->record, name);
    Symbol *symbol = name->symbol;
    return symbol && symbol->frame == frame && symbol->scope == frame->scope ? symbol : NULL;
}

Symbol *msl_declare(Msl *msl, SymbolKind kind, Name *name, const Token *at) {
    const Symbol *earlier = msl_lookup_here(msl, name);
    // A variable or a function may hide a struct of the same scope.
    if (earlier && (earlier->kind == SYMBOL_TYPE) == (kind == SYMBOL_TYPE)) {
        const char *construct = kind == SYMBOL_FIELD   ? "member"
                                : kind != SYMBOL_VALUE ? "type or function"
                                                       : "variable";
        msl->at = at;
        msl_reject(msl, "redeclared", construct, "`%s` is already declared in this scope", name->text);
    }
    if (is_in_struct_body(msl->frame))
        return msl_add_member(msl, msl->frame->record, kind, name);
    Symbol *symbol = arena_new(msl->arena, Symbol);
    symbol->kind = kind;
    symbol->name = name;
    symbol->at = at;
    symbol->shadowed = name->symbol;
    symbol->previous = msl->declared;
    symbol->frame = msl->frame;
    symbol->scope = msl->frame->scope;
    return name->symbol = msl->declared = symbol;
}

Symbol *msl_lookup(const Msl *msl, const Name *name) {
    const Frame *frame = msl->frame;
    Symbol *symbol = name->symbol;
    if (symbol && symbol->frame == frame)
        return symbol;
    Symbol *member = frame->record ? msl_lookup_member(frame->record, name) : NULL;
    if (member)
        return member;
    while (symbol && (symbol->frame != msl->globals || (frame->horizon && symbol->at > frame->horizon)))
        symbol = symbol->shadowed;
    return symbol;
}

void msl_begin_unreached(Msl *msl) {
    if (msl->unreached++ == 0) {
        msl->resumption = ir_block(msl->ir);
        ir_jump(msl->ir, msl->resumption);
    }
}

void msl_end_unreached(Msl *msl) {
    if (--msl->unreached == 0)
        ir_enter(msl->ir, msl->resumption);
}

bool msl_attempt(Msl *msl, jmp_buf **handler, void (*action)(Msl *, void *), void *data) {
    const Msl before = *msl;
    const uint32_t scope = msl->frame->scope;
    jmp_buf jump;
    if (setjmp(jump) == 0) {
        *handler = &jump;
        action(msl, data);
        msl->on_rejection = before.on_rejection;
        msl->on_unsupported = before.on_unsupported;
        return true;
    }
    forget(msl, before.declared);
    if (msl->unreached && !before.unreached)
        ir_enter(msl->ir, msl->resumption);
    msl->on_rejection = before.on_rejection;
    msl->on_unsupported = before.on_unsupported;
    msl->unreached = before.unreached;
    msl->token = before.token;
    msl->at = before.at;
    msl->greater_closes = before.greater_closes;
    msl->depth = before.depth;
    msl->frame = before.frame;
    msl->frame->scope = scope;
    return false;
}
