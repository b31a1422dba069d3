// Diagnostics, and recovery from them.
#include "frontend/msl/parse/context.h"

Msl *msl_begin(Diagnostics *diagnostics, MslDialect dialect) {
    Msl *msl = arena_new(diagnostics->arena, Msl);
    *msl = (Msl){diagnostics, diagnostics->arena, dialect, .depth_limit = MSL_MAX_NESTING};
    msl_intern_keywords(msl);
    return msl;
}

void msl_raise(Msl *msl, const Problem *problem) {
    jmp_buf *handler = problem->rule ? msl->on_rejection : msl->on_unsupported;
    msl->problem = problem;
    if (handler)
        longjmp(*handler, 1);
    if (problem->rule)
        diagnostics_reject(msl->diagnostics, problem->rule, problem->construct, problem->at->line, problem->at->column,
                           "%s", problem->message);
    msl->diagnostics->result->line = problem->at->line;
    msl->diagnostics->result->column = problem->at->column;
    diagnostics_stop(msl->diagnostics, VERDICT_UNSUPPORTED, "MSL: %s", problem->message);
}

void msl_reject(Msl *msl, const char *rule, const char *construct, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Problem problem = {msl->at, rule, construct, arena_vformat(msl->arena, format, arguments)};
    va_end(arguments);
    msl_raise(msl, arena_copy(msl->arena, &problem, sizeof problem));
}

void msl_unsupported(Msl *msl, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Problem problem = {msl->at, .message = arena_vformat(msl->arena, format, arguments)};
    va_end(arguments);
    msl_raise(msl, arena_copy(msl->arena, &problem, sizeof problem));
}

void msl_over_limit(Msl *msl, const char *what) {
    diagnostics_stop(msl->diagnostics, VERDICT_UNKNOWN, "the MSL is past the limit on %s", what);
}

void msl_note(Msl *msl, const char *name, const char *message) {
    diagnostics_note(msl->diagnostics, name, msl->at->line, message);
}

void msl_assume(Msl *msl, const char *fact) {
    if (!msl->on_rejection)
        diagnostics_assume(msl->diagnostics, fact);
}

bool msl_is_free_macro(const Msl *msl, uint32_t index) {
    for (uint32_t i = 0; i < msl->dialect.free_macros.count; i++)
        if (msl->dialect.free_macros.items[i] == index)
            return true;
    return false;
}

bool msl_lacks_version(const Msl *msl, uint32_t version) {
    return msl->dialect.checks_version && msl->dialect.version < version;
}

void msl_require_version(Msl *msl, uint32_t version, const char *feature) {
    uint32_t given = msl->dialect.version;
    if (msl_lacks_version(msl, version))
        msl_reject(msl, "version", feature, "%s: MSL %u.%u is needed, and this is MSL %u.%u", feature, version / 10000,
                   version / 100 % 100, given / 10000, given / 100 % 100);
}

const char *msl_describe_name(const Msl *msl, const Name *name, NameUse use, const char *otherwise) {
    const MslDialect *dialect = &msl->dialect;
    const char *description = dialect->describe_name ? dialect->describe_name(dialect->context, name->text, use) : NULL;
    return description ? description : otherwise;
}

const Problem *msl_attempt(Msl *msl, uint32_t catches, void (*action)(void *, void *), void *state, void *data) {
    jmp_buf jump, *const on_rejection = msl->on_rejection, *const on_unsupported = msl->on_unsupported;
    const uint32_t depth = msl->depth;
    if (setjmp(jump) == 0) {
        msl->on_rejection = catches & CATCH_REJECTION ? &jump : on_rejection;
        msl->on_unsupported = catches & CATCH_UNSUPPORTED ? &jump : on_unsupported;
        action(state, data);
        msl->problem = NULL;
    }
    msl->on_rejection = on_rejection;
    msl->on_unsupported = on_unsupported;
    msl->depth = depth;
    return msl->problem;
}
