// The MSL front end from end to end: read the file's declarations, inline everything into the entry point, and then
// check the functions that it never called.
#include "frontend/msl/lower.h"

#include "frontend/infer/names.h"
#include "frontend/msl/bind.h"

static TokenKind stage_keyword(SpvExecutionModel stage) {
    return stage == SpvExecutionModelVertex     ? TOKEN_VERTEX
           : stage == SpvExecutionModelFragment ? TOKEN_FRAGMENT
                                                : TOKEN_KERNEL;
}

static Function *find_entry(Msl *msl) {
    Function *any = NULL, *named = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < msl->functions.count; i++) {
        Function *function = msl->functions.items[i];
        if (!function->stage || !function->body)
            continue;
        any = function;
        count++;
        if (function->stage == stage_keyword(msl->world->stage) && names_is_entry(function->name->text, msl->world))
            named = named ? named : function;
    }
    if (!any)
        msl_reject(msl, "entry-point", "missing", "the MSL has no kernel, vertex or fragment function");
    Function *entry = named ? named : any;
    msl->at = entry->at;
    if (!named && count > 1)
        msl_unsupported(msl, "several entry points, and none with the name of the module's");
    if (entry->stage != stage_keyword(msl->world->stage))
        msl_unsupported(msl, "a %s function for a shader of another stage", msl_kind_spelling(entry->stage));
    if (entry->stage == TOKEN_KERNEL && entry->result.type->kind != TYPE_VOID)
        msl_reject(msl, "entry-point", "result", "a kernel function must return void");
    if (strcmp(entry->name->text, "main") == 0)
        msl_reject(msl, "entry-point", "name", "an entry point cannot be called `main`");
    return entry;
}

static void lower_entry(Msl *msl, Function *entry) {
    const Declarations *parameters = &entry->parameters;
    Value *values = arena_array(msl->arena, Value, parameters->count);
    ir_locate(msl->ir, entry->at->line);
    msl_bind_resources(msl, entry, values);
    for (uint32_t i = 0; i < parameters->count; i++)
        if (!values[i].type)
            values[i] = msl_stage_input(msl, &parameters->items[i]);
    if (entry->stage == TOKEN_FRAGMENT && msl->version >= 20300 && msl->target->guards_discarded_stores) {
        msl->discarded = ir_variable(msl->ir, 1);
        ir_store(msl->ir, msl->discarded, ir_constant(msl->ir, 1, 0));
    }
    msl->at = entry->at;
    Value result = msl_run(msl, entry, NULL, values);
    msl_stage_outputs(msl, &result);
    ir_return(msl->ir);
}

Msl *msl_read(Diagnostics *diagnostics, const char *text, const World *world, const Target *target,
              DeclaredInterface *declared) {
    Arena *arena = diagnostics->arena;
    Msl *msl = arena_new(arena, Msl);
    *msl = (Msl){diagnostics,           arena,      target, world, ir_begin(diagnostics, world, SIDE_MSL),
                 target->version.value, target->ios};
    msl->frame = msl->globals = arena_new(arena, Frame);
    msl->binder = arena_new(arena, Binder);
    msl->binder->declared = declared;
    msl_intern_keywords(msl);
    Tokens source = msl_lex(msl, text);
    msl_declare_definitions(msl, source);
    msl->at = msl->token = msl_preprocess(msl, source);
    while (!msl_at(msl, TOKEN_END))
        msl_declaration(msl);
    msl->binder->entry = find_entry(msl);
    msl_declare_interface(msl, msl->binder->entry);
    return msl;
}

const IrProgram *msl_lower(Msl *msl, const Target *target) {
    msl->target = target;
    lower_entry(msl, msl->binder->entry);
    for (uint32_t i = 0; i < msl->functions.count; i++) {
        Function *function = msl->functions.items[i];
        if (function->body && !function->was_read)
            msl_check_function(msl, function);
    }
    // Reading a template may instantiate more; those copies of the same text need no check.
    for (uint32_t i = 0, count = msl->templates.count; i < count; i++)
        if (msl->templates.items[i]->body && !msl->templates.items[i]->was_read)
            msl_check_template(msl, msl->templates.items[i]);
    return ir_finish(msl->ir);
}
