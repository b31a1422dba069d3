// Frames, scopes, and what a name refers to.
//
// Each name holds a stack of its declarations. A body is checked in the middle of its first caller's, so a symbol is
// seen only from the frame that declared it, or if the file did.
#include "frontend/msl/sema/internal.h"
#include "frontend/msl/sema/interpolant.h"
#include "frontend/msl/sema/library_object.h"

#include "base/text.h"
#include "frontend/msl/sema/records.h"

#include <ctype.h>

void sema_enter_frame(Sema *sema, Frame *frame, Record *record, Function *function) {
    msl_descend(sema->msl);
    *frame = (Frame){sema->frame, sema->declared, .record = record, .function = function};
    sema->frame = frame;
}

static void forget(Sema *sema, const Symbol *outer) {
    for (; sema->declared != outer; sema->declared = sema->declared->previous) {
        Symbol *symbol = sema->declared;
        symbol->name->symbol = symbol->shadowed;
        symbol->name->expired = symbol;
    }
}

void sema_leave_frame(Sema *sema) {
    forget(sema, sema->frame->outer);
    sema->frame = sema->frame->caller;
    msl_ascend(sema->msl);
}

Symbol *sema_enter_scope(Sema *sema) {
    sema->frame->scope++;
    return sema->declared;
}

void sema_leave_scope(Sema *sema, const Symbol *outer) {
    forget(sema, outer);
    sema->frame->scope--;
}

const Problem *sema_attempt(Sema *sema, uint32_t catches, void (*action)(void *, void *), void *data) {
    Frame *frame = sema->frame, before = *frame;
    const Symbol *declared = sema->declared;
    const Token *at = sema->msl->at;
    const Problem *problem = msl_attempt(sema->msl, catches, action, sema, data);
    if (problem) {
        forget(sema, declared);
        *frame = before;
        sema->frame = frame;
        sema->msl->at = at;
    }
    return problem;
}

bool sema_is_in_template(const Sema *sema) {
    const Frame *frame = sema->frame;
    return frame->is_pattern || frame->is_alias || (frame->function && frame->function->template) ||
           (frame->record && frame->record->template);
}

static bool is_in_struct_body(const Frame *frame) {
    return frame->record && frame->record->state == RECORD_OPEN && !frame->function && !frame->scope;
}

Symbol *sema_lookup_member(const Record *record, const Name *name) {
    for (uint32_t i = name->is_member ? record->members.count : 0; i-- > 0;)
        if (record->members.items[i]->name == name)
            return record->members.items[i];
    return NULL;
}

Symbol *sema_add_member(Sema *sema, Record *record, SymbolKind kind, Name *name) {
    if (record->members.count >= MSL_MAX_MEMBERS)
        msl_over_limit(sema->msl, "members of a struct");
    Symbol *symbol = arena_new(sema->arena, Symbol);
    symbol->kind = kind;
    symbol->name = name;
    name->is_member = true;
    vector_push(sema->arena, &record->members, symbol);
    return symbol;
}

Symbol *sema_lookup_here(const Sema *sema, const Name *name) {
    const Frame *frame = sema->frame;
    if (is_in_struct_body(frame))
        return sema_lookup_member(frame->record, name);
    Symbol *symbol = name->symbol;
    return symbol && symbol->frame == frame && symbol->scope == frame->scope ? symbol : NULL;
}

static void check_is_free(Sema *sema, SymbolKind kind, Name *name, const Token *at) {
    Msl *msl = sema->msl;
    const MetalName *taken = msl_library_name(msl, name);
    bool is_global = sema->frame == sema->globals;
    // `assert` is a macro with parameters, and section 1.5.4 forbids `main`.
    if (taken->is_reserved ||
        (kind == SYMBOL_FUNCTION && (!strcmp(name->text, "assert") || (is_global && !strcmp(name->text, "main"))))) {
        msl->at = at;
        msl_reject(msl, "syntax", "reserved name", "Metal reserves the name `%s`", name->text);
    }
    if (is_global && taken->is_global && (taken->kind == METAL_TYPE || taken->kind == METAL_NAMESPACE)) {
        msl->at = at;
        if (taken->kind == METAL_TYPE)
            msl_assume(msl, "Metal declares its scalar and vector types at file scope");
        msl_reject(msl, "redeclared", "library type", "`%s` is one of Metal's own names", name->text);
    }
}

Symbol *sema_declare(Sema *sema, SymbolKind kind, Name *name, const Token *at) {
    if (kind != SYMBOL_LIBRARY && kind != SYMBOL_UNSUPPORTED)
        check_is_free(sema, kind, name, at);
    const Symbol *earlier = sema_lookup_here(sema, name);
    if (earlier && earlier->kind == SYMBOL_LIBRARY)
        msl_unsupported(sema->msl, "a name that a using declaration has too");
    // A variable or a function may hide a struct of the same scope: C++14 [basic.scope.hiding].
    if (earlier && (earlier->kind == SYMBOL_TYPE) == (kind == SYMBOL_TYPE)) {
        sema->msl->at = at;
        msl_reject(sema->msl, "redeclared",
                   kind == SYMBOL_FIELD  ? "member"
                   : kind < SYMBOL_FIELD ? "variable"
                                         : "type or function",
                   "`%s` is already declared in this scope", name->text);
    }
    if (is_in_struct_body(sema->frame))
        return sema_add_member(sema, sema->frame->record, kind, name);
    Symbol *symbol = arena_take(sema->arena, sizeof(Symbol));
    *symbol = (Symbol){kind, sema->frame->scope, name, at, name->symbol, sema->declared, sema->frame, .pack = {0}};
    return name->symbol = sema->declared = symbol;
}

// A call in a template may find a later function through its arguments, so sema_choose() applies the horizon to those.
static Symbol *lookup_global(const Sema *sema, const Name *name) {
    const Token *horizon = sema->frame->horizon;
    Symbol *symbol = name->symbol;
    while (symbol &&
           (symbol->frame != sema->globals ||
            (horizon && symbol->at > horizon && !(symbol->kind == SYMBOL_FUNCTION && sema_is_in_template(sema)))))
        symbol = symbol->shadowed;
    return symbol;
}

Symbol *sema_lookup(const Sema *sema, const Name *name) {
    const Frame *frame = sema->frame;
    if (name->symbol && name->symbol->frame == frame)
        return name->symbol;
    Symbol *member = frame->record ? sema_lookup_member(frame->record, name) : NULL;
    return member ? member : lookup_global(sema, name);
}

static bool is_glsl_word(const char *text) {
    static const char *const words[] = {"mod", "inversesqrt", "inverse", "radians", "degrees", "barrier", "equal"};
    const char *stem = text + (strchr("iubd", text[0]) != NULL);
    return text_is_among(text, words, COUNT_OF(words)) ||
           ((text_starts_with(stem, "vec") || text_starts_with(stem, "mat")) && isdigit((unsigned char)stem[3])) ||
           (islower((unsigned char)text[0]) && strpbrk(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
}

// For the fault key: what an undeclared variable was meant to be, as far as other scopes tell.
static const char *describe_variable(const Name *name) {
    if (!name->symbol || name->symbol->kind != SYMBOL_VARIABLE)
        return name->expired && name->expired->kind == SYMBOL_VARIABLE ? "out-of-scope variable" : NULL;
    const Declaration *variable = name->symbol->variable;
    const Type *type = msl_innermost_type(variable->type);
    uint32_t qualifiers = type->kind == TYPE_REFERENCE ? type->qualifiers : variable->qualifiers;
    if (qualifiers & SPACE_THREADGROUP)
        return "workgroup variable";
    return type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER ||
                   (type->kind == TYPE_REFERENCE && (qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)))
               ? "resource"
               : "variable of the caller";
}

static bool may_be_in_library(const Sema *sema, const Name *name) {
    return sema->uses_unmodelled || sema->msl->dialect.version > METAL_NEWEST_VERSION ||
           metal_has_unmodelled(name->text);
}

void sema_undeclared(Sema *sema, const Syntax *name) {
    Msl *msl = sema->msl;
    TokenKind next = name->at[1].kind;
    NameUse use = name->flags & IS_TYPE || next == TOKEN_SCOPE || next == TOKEN_OPEN_BRACE ? USE_TYPE
                  : next == TOKEN_OPEN || name->flags & HAS_ARGUMENTS                      ? USE_FUNCTION
                                                                                           : USE_VARIABLE;
    const char *elsewhere = use == USE_VARIABLE ? describe_variable(name->name) : NULL;
    const char *construct = msl_describe_name(msl, name->name, use, elsewhere);
    if (!construct)
        construct = use == USE_TYPE       ? "type"
                    : use == USE_FUNCTION ? (is_glsl_word(name->name->text) ? "GLSL function" : "function")
                                          : msl_describe_name(msl, name->name, USE_ANY_VARIABLE, "variable");
    msl->at = name->at;
    msl_reject(msl, "undeclared", construct, "`%s` is not declared in this scope", name->name->text);
}

static Entity unmodelled(Sema *sema, const char *name) {
    return (Entity){{msl_new_type(sema->msl, (Type){TYPE_UNMODELLED, .name = name})}};
}

static _Noreturn void reject_arguments(Msl *msl, const Syntax *name) {
    msl_reject(msl, "template-argument", "not a template", "`%s` is not a template", name->name->text);
}

static Entity library_entity(Sema *sema, const Syntax *name, bool is_visible) {
    const MetalName *found = msl_library_name(sema->msl, name->name);
    if (is_visible && sema_names_interpolant(name))
        return (Entity){{sema_interpolant_type(sema, name)}};
    if (!found->kind && may_be_in_library(sema, name->name)) {
        const Type *type = sema_stage_type(sema, name);
        if (!type && (is_visible || sema->uses_unmodelled))
            type = sema_object_type(sema, name, sema->uses_unmodelled && !name->scope);
        return type ? (Entity){{type}} : unmodelled(sema, name->name->text);
    }
    // A function may still be found through its arguments.
    if (!found->kind || (!is_visible && !found->is_global && found->kind != METAL_FUNCTION))
        sema_undeclared(sema, name);
    if (found->kind == METAL_TYPE && (name->flags & HAS_ARGUMENTS))
        reject_arguments(sema->msl, name);
    if (found->kind == METAL_TYPE)
        return (Entity){{found->type}};
    if (found->kind == METAL_TEMPLATE)
        return (Entity){{sema_library_template(sema, found, name)}};
    if (found->kind == METAL_FUNCTION && (name->flags & IS_TYPE) && found->function->family == FAMILY_OPTION)
        return (Entity){{metal_option(found->function->meaning)}};
    return (Entity){.library = *found, .is_visible = is_visible};
}

static Entity symbol_entity(Sema *sema, const Symbol *symbol, const Syntax *name) {
    if (symbol->kind == SYMBOL_PACK) {
        if (sema->frame->pack_index - 1 >= symbol->pack.count)
            msl_unsupported(sema->msl, "a parameter pack that is not expanded");
        symbol = &symbol->pack.items[sema->frame->pack_index - 1];
    }
    switch (symbol->kind) {
    case SYMBOL_UNSUPPORTED: msl_raise(sema->msl, symbol->problem);
    case SYMBOL_LIBRARY: return library_entity(sema, name, true);
    case SYMBOL_TEMPLATE: return (Entity){sema_template_type(sema, symbol->template, name)};
    case SYMBOL_TEXTURE_FORM: return (Entity){{sema_texture_of_form(sema, symbol->type.type, name)}};
    case SYMBOL_TYPE:
        if (name->flags & HAS_ARGUMENTS)
            reject_arguments(sema->msl, name);
        return (Entity){symbol->type};
    default: return (Entity){.symbol = symbol};
    }
}

// A using-directive makes the library's names appear at file scope, where only functions may share a name: C++14
// [namespace.udir].
static void check_against_library(Sema *sema, const Symbol *symbol, const Syntax *name) {
    const MetalName *found = msl_library_name(sema->msl, name->name);
    if ((!found->kind && !found->since) || (found->is_global && found->kind != METAL_TEMPLATE) ||
        (name->flags & (IS_GLOBAL | IS_ELABORATED)) || symbol->kind == SYMBOL_LIBRARY)
        return;
    const MetalFunction *function = found->function;
    if (function && symbol->kind == SYMBOL_FUNCTION && function->family != FAMILY_OPTION)
        return;
    // Before `::` only types and namespaces are looked up.
    if (name->at[1].kind == TOKEN_SCOPE && (function || found->kind == METAL_CONSTANT))
        return;
    Availability since = function ? sema_availability(&(LibraryCall){function, name->name->text})
                                  : (Availability){found->form ? found->form->since : found->since};
    // The tables do not say when each type came, nor in which versions a header declares what cannot be called.
    bool is_old = found->kind != METAL_TYPE || found->type->kind == TYPE_SAMPLER || found->type->kind == TYPE_MATRIX ||
                  found->type == metal_enum(ENUM_ACCESS) || found->type == metal_enum(ENUM_COMPONENT);
    uint32_t version = since.ios > since.macos ? since.ios : since.macos;
    if (sema->msl->dialect.version >= (is_old ? version : 30200))
        msl_reject(sema->msl, "ambiguous-name",
                   symbol->kind >= SYMBOL_TYPE       ? "type"
                   : symbol->kind == SYMBOL_FUNCTION ? "function"
                                                     : "variable",
                   "`%s` could be the program's or metal::%s", name->name->text, name->name->text);
}

static Entity unqualified(Sema *sema, const Syntax *name) {
    const Symbol *symbol = (name->flags & IS_GLOBAL ? lookup_global : sema_lookup)(sema, name->name);
    if (name->at[1].kind == TOKEN_SCOPE || (name->flags & IS_ELABORATED))
        while (symbol && (symbol->kind < SYMBOL_TYPE ||
                          (symbol->frame && symbol->frame != sema->frame && symbol->frame != sema->globals)))
            symbol = symbol->frame ? symbol->shadowed : name->name->symbol;
    if (!symbol)
        return library_entity(sema, name, sema->uses_metal);
    if (symbol->frame == sema->globals && sema->uses_metal)
        check_against_library(sema, symbol, name);
    return symbol_entity(sema, symbol, name);
}

static Entity member_entity(Sema *sema, const Type *scope, const Syntax *name) {
    const char *text = name->name->text;
    if (scope->dependent)
        return (Entity){{msl_simple_type(TYPE_DEPENDENT)}};
    if (scope->kind == TYPE_ENUM && scope->scalar == MSL_ULONG && !scope->record && !strcmp(text, "vote_t"))
        return (Entity){{msl_numeric_type(MSL_ULONG, 1)}};
    const Type *object = scope->kind == TYPE_UNMODELLED && !strcmp(scope->name, "raytracing")
                             ? sema_object_type(sema, name, true)
                             : NULL;
    if (object)
        return (Entity){{object}};
    if (!scope->record || scope->record->library) {
        MetalName found = metal_enumerator(scope, text);
        bool is_listed = scope->kind == TYPE_ENUM && scope->scalar != MSL_ULONG;
        if (!found.kind && is_listed && sema->msl->dialect.version <= METAL_NEWEST_VERSION)
            msl_reject(sema->msl, "no-member", "scoped name", "%s has no member `%s`", scope->name, text);
        return found.kind
                   ? (Entity){.library = found}
                   : unmodelled(sema, arena_format(sema->arena, "%s::%s", msl_type_text(sema->msl, scope), text));
    }
    const Symbol *member = sema_lookup_member(
        scope->record == sema->frame->record ? scope->record : sema_complete(sema, scope), name->name);
    if (!member)
        msl_reject(sema->msl, "no-member", name->flags & IS_TYPE ? "type" : "scoped name", "%s has no member `%s`",
                   scope->name, text);
    return symbol_entity(sema, member, name);
}

Entity sema_resolve(Sema *sema, const Syntax *name) {
    Msl *msl = sema->msl;
    msl->at = name->at;
    if (!name->scope)
        return unqualified(sema, name);
    msl_descend(msl);
    Entity scope = sema_resolve(sema, name->scope);
    msl_ascend(msl);
    msl->at = name->at;
    if (scope.type.type)
        return member_entity(sema, scope.type.type, name);
    if (scope.library.kind != METAL_NAMESPACE)
        msl_unsupported(msl, "this form of a qualified name");
    Entity entity = library_entity(sema, name, true);
    entity.is_float_only = !scope.library.is_global;
    return entity;
}

void sema_using(Sema *sema, const Syntax *declaration) {
    const Syntax *name = declaration->operand;
    const MetalName *found = msl_library_name(sema->msl, name->name);
    if (declaration->flags & IS_NAMESPACE) {
        Entity entity = sema_resolve(sema, name);
        if (sema->frame != sema->globals || (!entity.type.type && !entity.library.is_global))
            msl_unsupported(sema->msl, "this form of a using directive");
        *(entity.type.type ? &sema->uses_unmodelled : &sema->uses_metal) = true;
    } else if (!name->scope || !msl_spells(name->scope->at, "metal")) {
        msl_unsupported(sema->msl, "this form of a using declaration");
    } else if (!found->kind && !may_be_in_library(sema, name->name)) {
        sema_undeclared(sema, name);
    } else if (!sema_lookup_here(sema, name->name)) {
        sema_declare(sema, SYMBOL_LIBRARY, name->name, name->at);
    } else if (sema_lookup_here(sema, name->name)->kind != SYMBOL_LIBRARY) {
        msl_unsupported(sema->msl, "a name that a using declaration has too");
    }
}
