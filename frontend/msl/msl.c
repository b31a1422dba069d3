// Runs the passes of the MSL front end, and finds the entry point.
#include "frontend/msl/msl.h"

#include "frontend/infer/names.h"
#include "frontend/msl/lower/lower.h"
#include "frontend/msl/sema/records.h"
#include "frontend/msl/sema/stage.h"

struct MslProgram {
    Msl *msl;
    const World *world;
    const Syntax *declarations;
    Sema *sema;
    Unit unit;
    Interface interface;
};

static const char *describe_name(const void *world, const char *name, NameUse use) {
    if (use == USE_BYTES)
        return names_is_padding(name) ? "padding" : NULL;
    NameRole role = names_role(use == USE_VARIABLE ? world : NULL, name);
    if (use == USE_STRAY || use == USE_MEMBER)
        return role != NAME_BACKING ? NULL : use == USE_STRAY ? "stray suffix of a backing buffer" : "backing buffer";
    bool is_variable = use == USE_VARIABLE || use == USE_ANY_VARIABLE;
    switch (role) {
    case NAME_HELPER: return is_variable ? "helper variable" : "helper";
    case NAME_BUILT_IN: return "built-in";
    case NAME_HELPER_FLAG: return "helper invocation flag";
    case NAME_BACKING: return is_variable ? "backing buffer" : NULL;
    case NAME_RESOURCE: return "resource";
    case NAME_WORKGROUP: return "workgroup variable";
    case NAME_TEMPORARY: return use == USE_ANY_VARIABLE ? "temporary" : NULL;
    default: return NULL;
    }
}

static const char *define_fixed_constants(Arena *arena, const World *world) {
    Text text = {arena};
    for (uint32_t i = 0; world && i < world->constants.count; i++)
        if (world->constants.items[i].fixed)
            text_format(&text, NAMES_CONSTANT_MACRO "%u %s\n", world->constants.items[i].spec_id,
                        world->constants.items[i].fixed);
    return text.length ? text_string(&text) : NULL;
}

static MslProgram *begin(Diagnostics *diagnostics, const char *text, const World *world, const Target *target) {
    MslProgram *program = arena_new(diagnostics->arena, MslProgram);
    program->msl = msl_begin(
        diagnostics, (MslDialect){target->version.value, target->version.basis == BASIS_STATED, target->ios,
                                  target->frees_macros ? target->macro_constants : (Words){0}, describe_name, world,
                                  target->stage.location_prefix, define_fixed_constants(diagnostics->arena, world)});
    program->world = world;
    program->declarations = msl_parse(program->msl, text);
    program->sema = sema_begin(program->msl, program->declarations, &program->unit);
    return program;
}

static bool is_entry_point(const Function *function) {
    return function->stage && function->syntax->body;
}

static void check_entry(Sema *sema, Interface *interface) {
    sema_check_entry(sema, interface);
    sema_check_stage(sema, interface);
    sema_declare_records(sema, interface);
}

void msl_check(Diagnostics *diagnostics, const char *text, const Target *target) {
    MslProgram *program = begin(diagnostics, text, NULL, target);
    const Unit *unit = &program->unit;
    for (uint32_t i = 0; i < unit->functions.count; i++)
        if (is_entry_point(unit->functions.items[i]))
            check_entry(program->sema, &(Interface){unit->functions.items[i], &(DeclaredInterface){0}});
    sema_finish(program->sema);
    msl_require_checked(program);
}

// A vertex shader that feeds tessellation is a kernel.
static bool can_stand_for(const Function *function, TokenKind stage, SpvExecutionModel model) {
    return function->stage == stage || (function->stage == TOKEN_KERNEL && model == SpvExecutionModelVertex);
}

static Function *find_entry(const MslProgram *program) {
    Msl *msl = program->msl;
    SpvExecutionModel model = program->world->stage;
    TokenKind stage = model == SpvExecutionModelVertex || model == SpvExecutionModelTessellationEvaluation
                          ? TOKEN_VERTEX
                      : model == SpvExecutionModelFragment ? TOKEN_FRAGMENT
                                                           : TOKEN_KERNEL;
    Function *any = NULL, *named = NULL;
    uint32_t count = 0;
    for (uint32_t i = 0; i < program->unit.functions.count; i++) {
        Function *function = program->unit.functions.items[i];
        if (!is_entry_point(function))
            continue;
        any = function;
        count++;
        if (!named && can_stand_for(function, stage, model) && names_is_entry(function->name->text, program->world))
            named = function;
    }
    if (!any)
        msl_reject(msl, "entry-point", "missing", "the MSL has no kernel, vertex or fragment function");
    Function *entry = named ? named : any;
    msl->at = entry->at;
    if (!named && count > 1)
        msl_unsupported(msl, "several entry points, and none with the name of the module's");
    if (!can_stand_for(entry, stage, model))
        msl_unsupported(msl, "a %s function for a shader of another stage", msl_kind_spelling(entry->stage));
    return entry;
}

// The first integer that is spelled before the declaration's first semicolon, or 0.
static uint32_t first_integer(const Syntax *declaration) {
    const Token *token = declaration->at;
    while (token->kind != TOKEN_END && token->kind != TOKEN_SEMICOLON && token->kind != TOKEN_CLOSE_BRACE &&
           token->kind != TOKEN_NUMBER)
        token++;
    uint64_t value;
    return token->kind == TOKEN_NUMBER && msl_read_integer(token, &value, &(const char *){NULL}) ? value : 0;
}

static void list_definitions(const MslProgram *program, DeclaredInterface *declared) {
    const Msl *msl = program->msl;
    for (uint32_t i = 0; i < msl->macros.count; i++)
        vector_push(msl->arena, &declared->definitions, (DeclaredDefinition){msl->macros.items[i]});
    for (const Syntax *whole = program->declarations; whole; whole = whole->next) {
        const Syntax *it = whole->kind == SYNTAX_TEMPLATE ? whole->operand : whole;
        if (it->kind == SYNTAX_FUNCTION || (it->kind == SYNTAX_VARIABLE && it->value))
            vector_push(msl->arena, &declared->definitions, (DeclaredDefinition){it->name->text, first_integer(it)});
    }
}

MslProgram *msl_read(Diagnostics *diagnostics, const char *text, const World *world, const Target *target,
                     DeclaredInterface *declared) {
    MslProgram *program = begin(diagnostics, text, world, target);
    list_definitions(program, declared);
    declared->text = text;
    declared->function_constants = program->unit.function_constants;
    program->interface = (Interface){find_entry(program), declared};
    check_entry(program->sema, &program->interface);
    declared->calls_simd = program->unit.calls_simd;
    declared->calls_rint = program->unit.calls_rint;
    declared->takes_constant_address = program->unit.takes_constant_address;
    declared->calls_round = program->unit.calls_round;
    sema_finish(program->sema);
    return program;
}

const IrProgram *msl_lower(MslProgram *program, const Target *target) {
    Msl *msl = program->msl;
    if (msl->unmodelled_attribute) {
        msl->at = msl->unmodelled_attribute;
        msl_unsupported(msl, "the attribute [[%s]] in this place", msl->at->name->text);
    }
    return lower_entry_point(msl, &program->unit, &program->interface, program->world, target);
}

void msl_require_checked(const MslProgram *program) {
    if (program->unit.unsupported)
        msl_raise(program->msl, program->unit.unsupported);
}
