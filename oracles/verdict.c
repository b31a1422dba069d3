#include "oracles/verdict.h"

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

bool verdict_is_finding(Verdict verdict) {
    return verdicts[verdict].status == 1;
}

void court_stop(Court *court, Verdict verdict, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    court->ruling->message = arena_vformat(court->arena, format, arguments);
    va_end(arguments);
    court->ruling->verdict = verdict;
    longjmp(court->jump, 1);
}

void court_reject(Court *court, const char *rule, const char *construct, uint32_t line, uint32_t column,
                  const char *format, ...) {
    Ruling *ruling = court->ruling;
    va_list arguments;
    va_start(arguments, format);
    ruling->message = arena_vformat(court->arena, format, arguments);
    va_end(arguments);
    ruling->verdict = VERDICT_ILL_FORMED;
    ruling->kind = rule;
    ruling->key = arena_format(court->arena, "ill-formed/%s/%s", rule, construct);
    ruling->line = line;
    ruling->column = column;
    longjmp(court->jump, 1);
}

void court_note(Court *court, const char *name, uint32_t line, const char *message) {
    Ruling *ruling = court->ruling;
    for (uint32_t i = 0; i < ruling->notes.count; i++)
        if (strcmp(ruling->notes.items[i].name, name) == 0)
            return;
    vector_push(court->arena, &ruling->notes, (Note){name, message, line});
}

void court_assume(Court *court, const char *fact) {
    Strings *assumes = &court->ruling->assumes;
    for (uint32_t i = 0; i < assumes->count; i++)
        if (strcmp(assumes->items[i], fact) == 0)
            return;
    vector_push(court->arena, assumes, fact);
}
