// The arithmetic of #if. All of it is signed, so a condition in which that could matter is unsupported.
#include "frontend/msl/parse/context.h"

typedef struct {
    Msl *msl;
    const Token *token;
    bool has_unsigned, has_negative;
} Condition;

static int64_t conditional(Condition *condition);

static _Noreturn void give_up(const Condition *condition) {
    msl_unsupported(condition->msl, "this form of #if");
}

static void expect(Condition *condition, TokenKind kind) {
    if (condition->token++->kind != kind)
        give_up(condition);
}

static int64_t unary(Condition *condition) {
    const Token *token = condition->token++;
    uint64_t value = 0;
    const char *suffix;
    msl_descend(condition->msl);
    switch (token->kind) {
    case TOKEN_NOT: value = !unary(condition); break;
    case TOKEN_TILDE: value = ~unary(condition); break;
    case TOKEN_MINUS: value = -(uint64_t)unary(condition); break;
    case TOKEN_PLUS: value = unary(condition); break;
    case TOKEN_TRUE: value = 1; break;
    case TOKEN_OPEN:
        value = conditional(condition);
        expect(condition, TOKEN_CLOSE);
        break;
    case TOKEN_NUMBER:
        if (!msl_read_integer(token, &value, &suffix) || value > INT64_MAX)
            give_up(condition);
        condition->has_unsigned |= suffix < token->text + token->length;
        break;
    default:
        if (!token->is_word)
            give_up(condition);
    }
    msl_ascend(condition->msl);
    condition->has_negative |= (int64_t)value < 0;
    return (int64_t)value;
}

bool msl_apply_operator(TokenKind operation, int64_t a, int64_t b, int64_t *result) {
    switch (operation) {
    case TOKEN_LOGICAL_OR: *result = a || b; break;
    case TOKEN_LOGICAL_AND: *result = a && b; break;
    case TOKEN_BAR: *result = a | b; break;
    case TOKEN_CARET: *result = a ^ b; break;
    case TOKEN_AMPERSAND: *result = a & b; break;
    case TOKEN_EQUAL: *result = a == b; break;
    case TOKEN_NOT_EQUAL: *result = a != b; break;
    case TOKEN_LESS: *result = a < b; break;
    case TOKEN_GREATER: *result = a > b; break;
    case TOKEN_LESS_EQUAL: *result = a <= b; break;
    case TOKEN_GREATER_EQUAL: *result = a >= b; break;
    case TOKEN_SHIFT_LEFT: *result = (int64_t)((uint64_t)a << (b & 63)); break;
    case TOKEN_SHIFT_RIGHT: *result = a >> (b & 63); break;
    case TOKEN_PLUS: *result = (int64_t)((uint64_t)a + (uint64_t)b); break;
    case TOKEN_MINUS: *result = (int64_t)((uint64_t)a - (uint64_t)b); break;
    case TOKEN_STAR: *result = (int64_t)((uint64_t)a * (uint64_t)b); break;
    default:
        if (b == 0 || (b == -1 && a == INT64_MIN))
            return false;
        *result = operation == TOKEN_SLASH ? a / b : a % b;
    }
    return true;
}

static int64_t binary(Condition *condition, uint32_t lowest) {
    int64_t left = unary(condition);
    while (msl_precedence(condition->token->kind) >= lowest) {
        TokenKind operation = condition->token++->kind;
        if (!msl_apply_operator(operation, left, binary(condition, msl_precedence(operation) + 1), &left))
            give_up(condition);
        condition->has_negative |= left < 0;
    }
    return left;
}

static int64_t conditional(Condition *condition) {
    int64_t value = binary(condition, 1);
    if (condition->token->kind != TOKEN_QUESTION)
        return value;
    condition->token++;
    msl_descend(condition->msl);
    int64_t yes = conditional(condition);
    expect(condition, TOKEN_COLON);
    int64_t no = conditional(condition);
    msl_ascend(condition->msl);
    return value ? yes : no;
}

bool msl_evaluate_condition(Msl *msl, const Token *tokens) {
    Condition condition = {msl, tokens};
    int64_t value = conditional(&condition);
    if (condition.token->kind != TOKEN_END || (condition.has_unsigned && condition.has_negative))
        give_up(&condition);
    return value != 0;
}
