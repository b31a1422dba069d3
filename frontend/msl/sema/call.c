// Calls of the program's own functions: the choice of an overload, by C++14 [over.match].
#include "frontend/msl/sema/internal.h"
#include "frontend/msl/sema/interpolant.h"
#include "frontend/msl/sema/library_object.h"

#include "base/text.h"
#include "frontend/msl/sema/records.h"

static Rank rank_self(Sema *sema, const Function *function, const Expression *self) {
    if (!function->record || (function->syntax->flags & IS_STATIC))
        return RANK_EXACT;
    // An object is always constructed in a temporary.
    if (function->syntax->flags & IS_CONSTRUCTOR)
        return function->self_qualifiers & SPACE_THREAD ? RANK_EXACT : RANK_NONE;
    if (!self || (self->is_lvalue && function->syntax->type->operation == TOKEN_LOGICAL_AND))
        return RANK_NONE;
    Expression object = {.type = self->type, .qualifiers = self->qualifiers, .is_lvalue = true};
    return sema_rank(sema, &object,
                     &(Type){TYPE_REFERENCE, .element = self->type, .qualifiers = function->self_qualifiers});
}

static bool takes_count(const Function *function, uint32_t count) {
    const Declarations *parameters = &function->parameters;
    return count == parameters->count || (count < parameters->count && sema_default_argument(function, count));
}

static bool is_user_conversion(const Expression *argument, const Type *type) {
    type = type->kind == TYPE_REFERENCE ? type->element : type;
    return (argument->type->kind == TYPE_STRUCT || type->kind == TYPE_STRUCT) && !msl_same_type(argument->type, type);
}

bool sema_is_viable(Sema *sema, const Call *call, Candidate *candidate) {
    const Function *function = candidate->function;
    Rank self = rank_self(sema, function, call->self);
    if (self == RANK_NONE || !takes_count(function, call->count) ||
        (call->is_conversion && (function->syntax->flags & IS_EXPLICIT)))
        return false;
    candidate->ranks = arena_array(sema->arena, Rank, call->count + 1);
    candidate->ranks[call->count] = self;
    for (uint32_t i = 0; i < call->count; i++) {
        const Type *type = function->parameters.items[i].type;
        if (call->is_conversion && is_user_conversion(call->arguments[i], type))
            return false;
        candidate->ranks[i] = sema_rank(sema, call->arguments[i], type);
        if (candidate->ranks[i] == RANK_NONE)
            return false;
    }
    return true;
}

static bool is_reference(const Candidate *candidate, uint32_t index) {
    return candidate->function->parameters.items[index].type->kind == TYPE_REFERENCE;
}

static bool is_better(Sema *sema, const Candidate *a, const Candidate *b, uint32_t count) {
    bool better = false;
    for (uint32_t i = 0; i <= count; i++) {
        Rank ours = a->ranks[i], theirs = b->ranks[i];
        // The const that a reference adds counts only against another reference: C++14 [over.ics.rank].
        if (i < count && is_reference(a, i) != is_reference(b, i)) {
            Rank *bound = is_reference(a, i) ? &ours : &theirs;
            *bound = *bound == RANK_QUALIFIED ? RANK_EXACT : *bound;
        }
        if (ours > theirs)
            return false;
        better |= ours < theirs;
    }
    if (better || !b->function->template)
        return better;
    return !a->function->template || sema_is_more_specialized(sema, a->function, b->function);
}

// Only an argument of one of the program's own types lets a template find a function that is declared after it.
static bool is_visible(const Sema *sema, const Function *function, const Call *call) {
    if (function->record || !sema->frame->horizon || function->at <= sema->frame->horizon)
        return true;
    for (uint32_t i = 0; i < call->count && sema_is_in_template(sema); i++)
        for (const Type *type = call->arguments[i]->type; type; type = type->element)
            if (type->record)
                return true;
    return false;
}

// An explicit specialization stands in for the instance that it matches.
static Function *specialization_of(Function *overloads, Function *instance) {
    for (Function *it = overloads; it && instance->template; it = it->next)
        if (it->is_specialization && sema_same_parameters(it, instance) &&
            msl_same_type(it->result.type, instance->result.type) &&
            sema_arguments_start_with(&instance->arguments, &it->arguments))
            return it;
    return instance;
}

Candidate sema_choose(Sema *sema, const Call *call) {
    Vector(Candidate) viable = {0};
    msl_descend(sema->msl);
    for (Function *it = call->overloads; it; it = it->next) {
        msl_step(sema->msl);
        if (it->is_specialization || (call->given && !it->template) || !is_visible(sema, it, call))
            continue;
        Candidate candidate = {it->template ? sema_instantiate_function(sema, it, call) : it};
        if (candidate.function && sema_is_viable(sema, call, &candidate))
            vector_push(sema->arena, &viable, candidate);
    }
    msl_ascend(sema->msl);
    if (!viable.count)
        return (Candidate){0};
    const Candidate *best = viable.items;
    for (uint32_t i = 1; i < viable.count; i++)
        if (is_better(sema, &viable.items[i], best, call->count))
            best = &viable.items[i];
    // The ranks here are coarser than those of C++, so a tie is not known to be one.
    for (uint32_t i = 0; i < viable.count; i++)
        if (best != &viable.items[i] && !is_better(sema, best, &viable.items[i], call->count))
            msl_unsupported(sema->msl, "a call that may be ambiguous");
    return (Candidate){specialization_of(call->overloads, best->function), best->ranks};
}

static const Expression *default_argument(Sema *sema, Function *function, uint32_t index) {
    const Syntax *syntax = sema_default_argument(function, index);
    if (!syntax)
        msl_unsupported(sema->msl, "a parameter without a default after one with");
    Frame frame;
    sema_enter_function(sema, &frame, function);
    const Expression *value = sema_expression(sema, syntax);
    sema_leave_frame(sema);
    return value;
}

const Expression *sema_invoke(Sema *sema, Function *function, const Call *call) {
    Msl *msl = sema->msl;
    const Token *at = msl->at;
    const Declarations *parameters = &function->parameters;
    const Expression **items = arena_array(sema->arena, const Expression *, parameters->count);
    uint32_t flags = function->syntax->flags;
    sema_check_access(sema, function->record, function->syntax);
    for (uint32_t i = 0; i < parameters->count; i++) {
        const Expression *argument = i < call->count ? call->arguments[i] : default_argument(sema, function, i);
        msl->at = at;
        items[i] = sema_initialize(sema, parameters->items[i].type, argument, "argument");
    }
    if ((flags & IS_DEFAULTED) &&
        (!function->record || parameters->count > 1 || (parameters->count && items[0]->type != function->record->type)))
        msl_unsupported(msl, "this defaulted function");
    if ((flags & IS_DEFAULTED) && parameters->count)
        sema_require_plain_copy(sema, function->record->type, !(flags & IS_CONSTRUCTOR));
    if (function->stage && !sema->frame->is_unevaluated)
        msl_reject(msl, "call", "entry point", "the entry point `%s` is called", function->name->text);
    if (!sema->frame->is_unevaluated || function->result.type->kind == TYPE_AUTO)
        sema_check_body(sema, function);
    if (function->discard && sema->frame->function)
        sema->frame->function->discard = function->discard;
    const Type *type = flags & IS_CONSTRUCTOR ? function->record->type : function->result.type;
    if (type->kind == TYPE_AUTO || (type->element && type->element->kind == TYPE_AUTO))
        msl_unsupported(msl, "this use of auto");
    sema_require_modelled(sema, type);
    if (type->kind != TYPE_VOID)
        sema_require_complete(sema, type);
    Expression *node = sema_typed_node(sema, flags & IS_CONSTRUCTOR ? EXPRESSION_CONSTRUCT : EXPRESSION_CALL, type);
    node->is_xvalue = type->kind == TYPE_REFERENCE && type->is_rvalue;
    node->left = function->record && !(flags & IS_STATIC) ? call->self : NULL;
    node->function = function;
    node->items = items;
    node->count = parameters->count;
    if (node->left && node->left->is_copy_of_lvalue && node->is_lvalue) {
        node->is_lvalue = false;
        node->is_copy_of_lvalue = true;
    }
    return node;
}

static bool is_backing(const Type *type) {
    return type->kind == TYPE_POINTER && type->element->kind == TYPE_ATOMIC;
}

// What the missing or surplus arguments are for, as far as types tell.
static const char *describe_miscount(const Declarations *parameters, const Call *call) {
    int backing = 0, workgroup = 0;
    for (uint32_t i = 0; i < parameters->count; i++) {
        backing += is_backing(parameters->items[i].type);
        workgroup += (parameters->items[i].type->qualifiers & SPACE_THREADGROUP) != 0;
    }
    for (uint32_t i = 0; i < call->count; i++) {
        backing -= is_backing(call->arguments[i]->type);
        workgroup -= ((call->arguments[i]->qualifiers | call->arguments[i]->type->qualifiers) & SPACE_THREADGROUP) != 0;
    }
    if (backing)
        return backing > 0 ? "backing buffer" : "surplus backing buffer";
    return call->count > parameters->count ? "surplus" : workgroup > 0 ? "workgroup variable" : "function";
}

void sema_reject_call(Sema *sema, const Call *call) {
    Function *function = call->overloads;
    const char *name = function->name->text;
    if (function->next || function->template || call->given)
        msl_reject(sema->msl, "no-matching-function",
                   function->record     ? "member"
                   : function->template ? "template"
                                        : "overloads",
                   "no overload of `%s` takes these arguments", name);
    const Declarations *parameters = &function->parameters;
    if (!takes_count(function, call->count))
        msl_reject(sema->msl, "argument-count", describe_miscount(parameters, call), "`%s` takes %u arguments, not %u",
                   name, parameters->count, call->count);
    for (uint32_t i = 0; i < call->count; i++)
        sema_initialize(sema, parameters->items[i].type, call->arguments[i], "argument");
    msl_reject(sema->msl, "no-matching-function", "member", "`%s` cannot be called on this object", name);
}

const Expression *sema_call_operator(Sema *sema, TokenKind operation, const Expression *left, const Expression *right) {
    if (!left->type->record && !(right && right->type->record))
        return NULL;
    bool has_object = (left->type->record && left->type->record->library) ||
                      (right && right->type->record && right->type->record->library);
    if (has_object && operation != TOKEN_ASSIGN && operation != TOKEN_COMMA && (right || operation != TOKEN_AMPERSAND))
        msl_unsupported(sema->msl, "an operator on a class of the library");
    const Name *name = msl_operator_name(sema->msl, operation);
    const Symbol *member =
        left->type->kind == TYPE_STRUCT ? sema_lookup_member(sema_complete(sema, left->type), name) : NULL;
    const Expression *operands[2] = {left, right};
    Call call = {member && member->kind == SYMBOL_FUNCTION ? member->functions : NULL, left, .arguments = operands + 1,
                 .count = right != NULL};
    Function *function = sema_choose(sema, &call).function;
    if (!function && name->symbol && name->symbol->kind == SYMBOL_FUNCTION) {
        call = (Call){name->symbol->functions, .arguments = operands, .count = right ? 2 : 1};
        function = sema_choose(sema, &call).function;
    }
    return function ? sema_invoke(sema, function, &call) : NULL;
}

typedef struct {
    LibraryCall call;
    const Expression *result;
} LibraryAttempt;

static void call_library(void *sema, void *data) {
    LibraryAttempt *attempt = data;
    attempt->result = sema_library_call(sema, &attempt->call);
}

// Whether an argument leads lookup into namespace metal: C++14 [basic.lookup.argdep].
static bool has_library_argument(const Call *call) {
    for (uint32_t i = 0; i < call->count; i++)
        for (const Type *type = call->arguments[i]->type; type; type = type->element)
            if (!msl_is_numeric(type) && type->kind != TYPE_POINTER &&
                (type->kind != TYPE_STRUCT || type->record->template))
                return true;
    return false;
}

// The library's overload of a name that the program has too, if that one is better; otherwise NULL.
static const Expression *competitor(Sema *sema, const Candidate *own, const Call *call) {
    Name *name = call->overloads->name;
    const MetalFunction *function = msl_library_name(sema->msl, name)->function;
    if (!function || function->family >= FAMILY_AS_TYPE || !(sema->uses_metal || has_library_argument(call)))
        return NULL;
    LibraryAttempt attempt = {{function, name->text, false, call->arguments, call->count}};
    bool own_is_better = false, library_is_better = !own->function, own_is_exact = own->function;
    for (uint32_t i = 0; own->function && i < call->count; i++)
        own_is_exact &= own->ranks[i] <= RANK_QUALIFIED;
    // FAMILY_MATH are overloads. Of the others the table does not say which are templates, and so lose a tie.
    if ((own_is_exact && function->family != FAMILY_MATH) ||
        sema_attempt(sema, CATCH_REJECTION, call_library, &attempt))
        return NULL;
    for (uint32_t i = 0; own->function && i < call->count && i < MOST_LIBRARY_PARAMETERS; i++) {
        Rank rank = own->ranks[i] == RANK_QUALIFIED ? RANK_EXACT : own->ranks[i];
        own_is_better |= rank < attempt.call.ranks[i];
        library_is_better |= rank > attempt.call.ranks[i];
    }
    if (own_is_better != library_is_better)
        return library_is_better ? attempt.result : NULL;
    if (!own_is_exact || own->function->template || own->function->is_specialization)
        msl_unsupported(sema->msl, "a call that may be ambiguous");
    msl_reject(sema->msl, "ambiguous-call", "own function and the library's",
               "this call suits the program's `%s` and metal::%s equally well", name->text, name->text);
}

static const Expression *modelled(Sema *sema, const Expression *call, const Syntax *name) {
    if (call->library->family == FAMILY_MATH && call->library->meaning == METAL_UNMODELLED)
        msl_unsupported(sema->msl, "the library name `%s`", name->name->text);
    return call;
}

static const Expression *own_call(Sema *sema, const Syntax *syntax, const Symbol *symbol, const Expression *self) {
    const Syntax *name = syntax->operand;
    TemplateArguments given = sema_template_arguments(sema, name->arguments);
    Expressions arguments = sema_arguments(sema, syntax->arguments);
    Call call = {symbol->functions, self, name->flags & HAS_ARGUMENTS ? &given : NULL, arguments.items,
                 arguments.count};
    sema->msl->at = name->at;
    Candidate own = sema_choose(sema, &call);
    bool competes = !call.overloads->record && !call.given && !(name->flags & IS_GLOBAL);
    const Expression *library = competes ? competitor(sema, &own, &call) : NULL;
    if (library)
        return modelled(sema, library, name);
    if (!own.function && !is_visible(sema, call.overloads, &call))
        sema_undeclared(sema, name);
    if (!own.function && competes && metal_has_unmodelled(name->name->text))
        msl_unsupported(sema->msl, "the library name `%s`", name->name->text);
    if (!own.function)
        sema_reject_call(sema, &call);
    return sema_invoke(sema, own.function, &call);
}

// as_type<T>(x) and declval<T>().
static const Expression *typed_call(Sema *sema, const Syntax *name, Family family, const Expressions *arguments) {
    Msl *msl = sema->msl;
    TemplateArguments given = sema_template_arguments(sema, name->arguments);
    const Type *type = given.count ? given.items[0].type.type : NULL;
    msl->at = name->at;
    if (!type)
        msl_reject(msl, "template-argument", "kind", "`%s` needs a type", name->name->text);
    if (arguments->count != (family == FAMILY_AS_TYPE))
        msl_reject(msl, "argument-count", name->name->text, "`%s` does not take %u arguments", name->name->text,
                   arguments->count);
    if (given.count > 1 || (family == FAMILY_DECLVAL && !sema->frame->is_unevaluated))
        msl_unsupported(msl, "this use of %s", name->name->text);
    return family == FAMILY_AS_TYPE ? sema_as_type(sema, arguments->items[0], type)
                                    : sema_typed_node(sema, EXPRESSION_UNSET, type);
}

static const Expression *is_defined(Sema *sema, const Expressions *arguments) {
    if (arguments->count != 1 || arguments->items[0]->kind != EXPRESSION_VARIABLE)
        msl_unsupported(sema->msl, "this form of is_function_constant_defined");
    Declaration *variable = arguments->items[0]->variable;
    if (!msl_find_attribute(&variable->attributes, "function_constant") || !(variable->qualifiers & SPACE_CONSTANT))
        msl_reject(sema->msl, "function-constant", "not one", "`%s` is not a function constant", variable->name->text);
    Expression *node = sema_node(sema, EXPRESSION_IS_DEFINED, msl_numeric_type(MSL_BOOL, 1), NULL);
    node->variable = variable;
    return node;
}

// Whether metal::fast and metal::precise may have the function: sections 6.2, 6.4, 6.5 and 6.8.
static bool has_variants(const MetalFunction *function) {
    static const char *const plain[] = {"mix", "sign",        "smoothstep", "step",   "cross",
                                        "dot", "faceforward", "reflect",    "refract"};
    return function->family == FAMILY_MATH && !strchr(function->signature, 'B') &&
           !text_is_among(function->name, plain, COUNT_OF(plain));
}

static const Expression *library_call(Sema *sema, const Syntax *syntax, const Entity *entity) {
    const Syntax *name = syntax->operand;
    const MetalFunction *function = entity->library.function;
    Expressions arguments = sema_arguments(sema, syntax->arguments);
    sema->msl->at = name->at;
    if (!entity->is_visible && !entity->library.is_global &&
        !has_library_argument(&(Call){.arguments = arguments.items, .count = arguments.count}))
        sema_undeclared(sema, name);
    if (function->family == FAMILY_AS_TYPE || function->family == FAMILY_DECLVAL)
        return typed_call(sema, name, function->family, &arguments);
    if (function->family == FAMILY_IS_DEFINED)
        return is_defined(sema, &arguments);
    if ((name->flags & HAS_ARGUMENTS) || (entity->is_float_only && !has_variants(function)))
        msl_unsupported(sema->msl, "this form of %s", name->name->text);
    LibraryCall call = {function, name->name->text, entity->is_float_only, arguments.items, arguments.count};
    return modelled(sema, sema_library_call(sema, &call), name);
}

static _Noreturn void reject_callee(Sema *sema, const Syntax *syntax, const Type *type) {
    sema->msl->at = syntax->at;
    if (type->kind == TYPE_STRUCT)
        msl_unsupported(sema->msl, "a call of an object");
    msl_reject(sema->msl, "call", "not a function", "a value of type %s is called", msl_type_text(sema->msl, type));
}

static const Expression *member_call(Sema *sema, const Syntax *syntax) {
    const Syntax *member = syntax->operand;
    const Expression *logged = sema_log_call(sema, syntax);
    if (logged)
        return logged;
    const Expression *object = sema_expression(sema, member->operand);
    sema->msl->at = member->at;
    if (member->operation == TOKEN_ARROW)
        object = sema_dereference(sema, object);
    const Type *type = object->type;
    if (type->kind == TYPE_STRUCT && type->record->library)
        return sema_object_member_call(sema, object, syntax);
    const Symbol *symbol =
        type->kind == TYPE_STRUCT ? sema_lookup_member(sema_complete(sema, type), member->name) : NULL;
    if (symbol && symbol->kind == SYMBOL_FUNCTION)
        return own_call(sema, syntax, symbol, object);
    if (type->kind == TYPE_INTERPOLANT)
        return sema_interpolant_call(sema, object, syntax);
    if (msl_stage_type(type) >= STAGE_TYPE_CONTROL_POINTS) {
        Expressions given = sema_arguments(sema, syntax->arguments);
        sema->msl->at = member->at;
        return sema_stage_call(sema, object, member->name, given.items, given.count);
    }
    if (type->kind != TYPE_TEXTURE)
        reject_callee(sema, syntax, sema_select(sema, object, member)->type);
    Expressions arguments = sema_arguments(sema, syntax->arguments);
    LibraryCall call = {metal_texture_member(member->name->text), member->name->text, false, arguments.items,
                        arguments.count};
    sema->msl->at = member->at;
    if (!call.function &&
        (sema->msl->dialect.version > METAL_NEWEST_VERSION || metal_has_unmodelled_texture_member(call.name)))
        msl_unsupported(sema->msl, "the texture member `%s`", call.name);
    if (!call.function)
        msl_reject(sema->msl, "no-member", "texture", "%s has no member `%s`", type->form->name, call.name);
    return sema_texture_call(sema, sema_load(sema, object), &call);
}

const Expression *sema_call_expression(Sema *sema, const Syntax *syntax) {
    const Syntax *callee = syntax->operand;
    if (callee->kind == SYNTAX_MEMBER)
        return member_call(sema, syntax);
    if (callee->kind > SYNTAX_DECLTYPE)
        reject_callee(sema, syntax, sema_expression(sema, callee)->type);
    Entity entity = callee->kind == SYNTAX_NAME ? sema_resolve(sema, callee) : (Entity){sema_type(sema, callee)};
    if (entity.type.type) {
        const Expression *special = callee->kind == SYNTAX_NAME && entity.type.type->kind == TYPE_UNMODELLED
                                        ? sema_special_call(sema, syntax)
                                        : NULL;
        if (special)
            return special;
        sema_require_modelled(sema, entity.type.type);
        Expressions arguments = sema_arguments(sema, syntax->arguments);
        sema->msl->at = callee->at;
        return sema_construct(sema, entity.type.type, arguments.items, arguments.count);
    }
    if (entity.symbol && entity.symbol->kind == SYMBOL_FUNCTION) {
        bool is_own = entity.symbol->functions->record && entity.symbol->functions->record == sema->frame->record;
        return own_call(sema, syntax, entity.symbol, is_own ? sema_self(sema) : NULL);
    }
    if (entity.library.kind == METAL_FUNCTION)
        return library_call(sema, syntax, &entity);
    reject_callee(sema, syntax, sema_expression(sema, callee)->type);
}
