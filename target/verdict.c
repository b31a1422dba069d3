#include "target/verdict.h"

static const struct {
    const char *word;
    int status;
} verdicts[] = {
#define X(name, word, status) {word, status},
    VERDICTS(X)
#undef X
};

const char *verdict_word(Verdict verdict) {
    return verdicts[verdict].word;
}

int verdict_exit_status(Verdict verdict) {
    return verdicts[verdict].status;
}

bool verdict_is_proof(Verdict verdict) {
    return verdicts[verdict].status == 0;
}

bool verdict_is_finding(Verdict verdict) {
    return verdicts[verdict].status == 1;
}

void diagnostics_stop(Diagnostics *diagnostics, Verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diagnostics->result->message = arena_vformat(diagnostics->arena, format, arguments);
    va_end(arguments);
    diagnostics->result->verdict = verdict;
    longjmp(diagnostics->jump, 1);
}

void diagnostics_reject(Diagnostics *diagnostics, const char *rule, const char *construct, uint32_t line,
                        uint32_t column, const char *format, ...) {
    OracleResult *result = diagnostics->result;
    va_list arguments;
    va_start(arguments, format);
    result->message = arena_vformat(diagnostics->arena, format, arguments);
    va_end(arguments);
    result->verdict = VERDICT_ILL_FORMED;
    result->kind = rule;
    result->key = fault_key_make(diagnostics->arena, FAULT_ILL_FORMED, rule, construct);
    result->line = line;
    result->column = column;
    longjmp(diagnostics->jump, 1);
}

void diagnostics_note(Diagnostics *diagnostics, const char *name, uint32_t line, const char *message) {
    OracleResult *result = diagnostics->result;
    for (uint32_t i = 0; i < result->notes.count; i++)
        if (strcmp(result->notes.items[i].name, name) == 0)
            return;
    vector_push(diagnostics->arena, &result->notes, (Note){name, message, line});
}

static void add_once(Arena *arena, Strings *strings, const char *text) {
    for (uint32_t i = 0; i < strings->count; i++)
        if (strcmp(strings->items[i], text) == 0)
            return;
    vector_push(arena, strings, text);
}

void diagnostics_assume(Diagnostics *diagnostics, const char *fact) {
    add_once(diagnostics->arena, &diagnostics->result->assumes, fact);
}

void diagnostics_limit(Diagnostics *diagnostics, const char *what) {
    add_once(diagnostics->arena, &diagnostics->limits, what);
}
