// Calls of the program's own functions: choosing an overload, and inlining it.
#include "frontend/msl/parser.h"

typedef struct {
    Function *function;
    Rank *ranks; // of the arguments, and then of the object
} Candidate;

static Rank rank_self(Msl *msl, const Function *function, const Value *self) {
    if (!function->record || function->is_static)
        return RANK_EXACT;
    // An object is always constructed in a temporary.
    if (function->is_constructor)
        return function->self_qualifiers & SPACE_THREAD ? RANK_EXACT : RANK_NONE;
    if (!self)
        return RANK_NONE;
    Value object = msl_lvalue(self->type, self->qualifiers, self->address, self->origin);
    return msl_rank(msl, &object,
                    &(Type){TYPE_REFERENCE, .element = self->type, .qualifiers = function->self_qualifiers});
}

static bool takes_count(const Function *function, uint32_t count) {
    const Declarations *parameters = &function->parameters;
    return count == parameters->count || (count < parameters->count && parameters->items[count].fallback);
}

static bool is_user_conversion(const Value *argument, const Type *type) {
    type = type->kind == TYPE_REFERENCE ? type->element : type;
    return (argument->type->kind == TYPE_STRUCT || type->kind == TYPE_STRUCT) && !msl_same_type(argument->type, type);
}

static bool is_viable(Msl *msl, const Call *call, Candidate *candidate) {
    const Function *function = candidate->function;
    Rank self = rank_self(msl, function, call->self);
    if (self == RANK_NONE || !takes_count(function, call->count) || (call->is_conversion && function->is_explicit))
        return false;
    candidate->ranks = arena_array(msl->arena, Rank, call->count + 1);
    candidate->ranks[call->count] = self;
    for (uint32_t i = 0; i < call->count; i++) {
        const Type *type = function->parameters.items[i].type;
        if (call->is_conversion && is_user_conversion(&call->arguments[i], type))
            return false;
        candidate->ranks[i] = msl_rank(msl, &call->arguments[i], type);
        if (candidate->ranks[i] == RANK_NONE)
            return false;
    }
    return true;
}

static bool is_better(const Candidate *a, const Candidate *b, uint32_t count) {
    bool better = false;
    for (uint32_t i = 0; i <= count; i++) {
        if (a->ranks[i] > b->ranks[i])
            return false;
        better |= a->ranks[i] < b->ranks[i];
    }
    if (better || !b->function->template)
        return better;
    return !a->function->template || msl_is_more_specialized(a->function, b->function);
}

static bool is_visible(const Msl *msl, const Function *function) {
    return function->record || !msl->frame->horizon || function->at <= msl->frame->horizon;
}

// An explicit specialization stands in for the instance that it matches.
static Function *specialization_of(Function *overloads, Function *instance) {
    for (Function *it = overloads; it && instance->template; it = it->next)
        if (it->is_specialization && msl_same_parameters(it, instance) &&
            msl_same_type(it->result.type, instance->result.type) &&
            msl_same_arguments(it->arguments, instance->arguments, it->arguments->count))
            return it;
    return instance;
}

Function *msl_resolve(Msl *msl, const Call *call, Rank *worst) {
    Vector(Candidate) viable = {0};
    msl_descend(msl);
    for (Function *it = call->overloads; it; it = it->next) {
        msl_step(msl);
        if (it->is_specialization || (call->given && !it->template) || !is_visible(msl, it))
            continue;
        Candidate candidate = {
            it->template ? msl_instantiate_function(msl, it, call->given, call->arguments, call->count) : it};
        if (candidate.function && is_viable(msl, call, &candidate))
            vector_push(msl->arena, &viable, candidate);
    }
    msl_ascend(msl);
    if (!viable.count)
        return NULL;
    const Candidate *best = viable.items;
    for (uint32_t i = 1; i < viable.count; i++)
        if (is_better(&viable.items[i], best, call->count))
            best = &viable.items[i];
    // The ranks here are coarser than those of C++, so a tie is not known to be one.
    for (uint32_t i = 0; i < viable.count; i++)
        if (best != &viable.items[i] && !is_better(best, &viable.items[i], call->count))
            msl_unsupported(msl, "a call that may be ambiguous");
    for (uint32_t i = 0; worst && i < call->count; i++)
        if (best->ranks[i] > *worst)
            *worst = best->ranks[i];
    return specialization_of(call->overloads, best->function);
}

static void enter_function(Msl *msl, Frame *frame, Function *function, const Token *start) {
    msl_enter_frame(msl, frame, function->record, start);
    frame->function = function;
    frame->horizon = function->template || function->record ? NULL : function->body;
    if (function->template)
        msl_declare_arguments(msl, function->template, function->arguments);
    msl_enter_scope(msl);
}

// NAME(arguments) or NAME{list}, for a member or for another constructor.
static void member_initializer(Msl *msl, const Value *self) {
    const Token *name = msl->at = msl->token++;
    const Symbol *member = msl_lookup_member(self->type->record, name->name);
    if (member ? member->kind != SYMBOL_FIELD : !msl_spells(name, self->type->name))
        msl_unsupported(msl, "this form of a constructor's initializer");
    Value place = member ? msl_field(msl, self, member->index) : *self, value;
    if (msl_at(msl, TOKEN_OPEN)) {
        Values arguments = msl_arguments(msl);
        value = msl_construct(msl, place.type, arguments.items, arguments.count);
    } else {
        Value list = msl_initializer(msl);
        value = msl_construct_from_list(msl, place.type, &list);
    }
    msl_store(msl, &place, &value);
}

static void begin_result(Msl *msl, Frame *frame) {
    const Type *type = frame->function->result.type;
    frame->exit = ir_call_exit(msl->ir);
    if (type->kind == TYPE_AUTO)
        msl_unsupported(msl, "a function that returns auto");
    if (type->kind == TYPE_REFERENCE)
        type = msl_pointer_type(msl, type->element, type->qualifiers);
    if (type->kind != TYPE_VOID)
        frame->result = msl_local(msl, type);
}

static void end_result(Msl *msl, Frame *frame) {
    ir_jump(msl->ir, frame->exit);
    ir_enter(msl->ir, frame->exit);
    frame->result.is_lvalue = false;
    frame->result = msl_load(msl, &frame->result);
    if (frame->function->result.type->kind == TYPE_REFERENCE)
        frame->result = msl_dereference(msl, &frame->result);
}

Value msl_run(Msl *msl, Function *function, const Value *self, const Value *parameters) {
    if (function->is_running)
        msl_unsupported(msl, "recursion");
    const Token *at = msl->at;
    function->is_running = function->was_read = true;
    Frame frame;
    enter_function(msl, &frame, function, function->initializers);
    frame.result = msl_void();
    if (self)
        frame.self = msl_lvalue(self->type, function->self_qualifiers, self->address, self->origin);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Declaration *parameter = &function->parameters.items[i];
        if (parameter->name)
            msl_declare(msl, SYMBOL_VALUE, parameter->name, parameter->at)->value = parameters[i];
    }
    if (function->initializers) {
        do
            member_initializer(msl, &frame.self);
        while (msl_accept(msl, TOKEN_COMMA));
    }
    if (!function->returns_last)
        begin_result(msl, &frame);
    msl->token = function->body;
    msl_function_body(msl);
    if (!function->returns_last)
        end_result(msl, &frame);
    msl_leave_frame(msl);
    function->is_running = false;
    msl->at = at;
    ir_locate(msl->ir, at->line);
    return frame.result;
}

static Value default_argument(Msl *msl, Function *function, const Declaration *parameter) {
    Frame frame;
    enter_function(msl, &frame, function, parameter->fallback);
    Value value = msl_initializer(msl);
    msl_leave_frame(msl);
    return value;
}

Value msl_invoke(Msl *msl, Function *function, const Call *call) {
    const Declarations *parameters = &function->parameters;
    Value *values = arena_array(msl->arena, Value, parameters->count);
    for (uint32_t i = 0; i < parameters->count; i++) {
        Value argument = i < call->count ? call->arguments[i] : default_argument(msl, function, &parameters->items[i]);
        values[i] = msl_variable(msl, &parameters->items[i], &argument, "argument");
    }
    if (function->is_defaulted) {
        if (!call->self || parameters->count > 1 ||
            (parameters->count && !msl_same_type(values[0].type, call->self->type)))
            msl_unsupported(msl, "this defaulted function");
        if (parameters->count)
            msl_store(msl, call->self, &values[0]);
        return *call->self;
    }
    if (msl->unreached)
        return msl_placeholder(msl, function->result);
    if (function->stage)
        msl_reject(msl, "call", "entry point", "the entry point `%s` is called", function->name->text);
    if (!function->body)
        msl_unsupported(msl, "a function that is declared and not defined");
    return msl_run(msl, function, function->record && !function->is_static ? call->self : NULL, values);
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
        backing -= is_backing(call->arguments[i].type);
        workgroup -= ((call->arguments[i].qualifiers | call->arguments[i].type->qualifiers) & SPACE_THREADGROUP) != 0;
    }
    if (backing)
        return backing > 0 ? "backing buffer" : "surplus backing buffer";
    return call->count > parameters->count ? "surplus" : workgroup > 0 ? "workgroup variable" : "function";
}

static _Noreturn void reject_call(Msl *msl, const Call *call) {
    Function *function = call->overloads;
    const char *name = function->name->text;
    if (function->next || function->template || call->given)
        msl_reject(msl, "no-matching-function",
                   function->record     ? "member"
                   : function->template ? "template"
                                        : "overloads",
                   "no overload of `%s` takes these arguments", name);
    const Declarations *parameters = &function->parameters;
    if (!takes_count(function, call->count))
        msl_reject(msl, "argument-count", describe_miscount(parameters, call), "`%s` takes %u arguments, not %u", name,
                   parameters->count, call->count);
    for (uint32_t i = 0; i < call->count; i++)
        msl_variable(msl, &parameters->items[i], &call->arguments[i], "argument");
    msl_reject(msl, "no-matching-function", "member", "`%s` cannot be called on this object", name);
}

Value msl_call(Msl *msl, const Call *call) {
    Function *function = msl_resolve(msl, call, NULL);
    if (!function)
        reject_call(msl, call);
    return msl_invoke(msl, function, call);
}

static void check_body(Msl *msl, void *data) {
    Function *function = data;
    msl_begin_unreached(msl);
    Value *values = arena_array(msl->arena, Value, function->parameters.count);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        const Declaration *parameter = &function->parameters.items[i];
        msl->at = parameter->at;
        values[i] =
            parameter->type->kind == TYPE_REFERENCE
                ? msl_placeholder(msl, (QualifiedType){parameter->type})
                : msl_lvalue(parameter->type, parameter->qualifiers | SPACE_THREAD, ir_poison(msl->ir, 64), NULL);
    }
    Value self = msl_lvalue(function->record ? function->record->type : NULL, 0, ir_poison(msl->ir, 64), NULL);
    msl_run(msl, function, function->record && !function->is_static ? &self : NULL, values);
    msl_end_unreached(msl);
}

// What the front end does not know cannot change the meaning from in here.
void msl_check_function(Msl *msl, Function *function) {
    msl_attempt(msl, &msl->on_unsupported, check_body, function);
}

// Whether stand-in arguments could change how the body parses.
static bool names_dependent_members(Msl *msl, const Function *function) {
    const Token *end = msl_skip_brackets(msl, function->body);
    for (const Token *token = function->body; token < end; token++) {
        if (token->kind == TOKEN_TEMPLATE || token->kind == TOKEN_TYPENAME)
            return true;
        for (uint32_t i = 0; token[1].kind == TOKEN_SCOPE && i < function->template->count; i++)
            if (token->kind == TOKEN_GREATER || token->name == function->template->parameters[i].name)
                return true;
    }
    return false;
}

static void check_with_stand_ins(Msl *msl, void *data) {
    Function *function = data;
    if (function->template) {
        TemplateArguments arguments = {.count = function->template->count};
        for (uint32_t i = 0; i < arguments.count; i++)
            arguments.items[i] = function->template->parameters[i].type
                                     ? (TemplateArgument){.number = 1, .known = true}
                                     : (TemplateArgument){{msl_numeric_type(MSL_UINT, 1)}, .known = true};
        function = names_dependent_members(msl, function)
                       ? NULL
                       : msl_instantiate_function(msl, function, &arguments, NULL, 0);
    }
    if (function)
        check_body(msl, function);
}

void msl_check_template(Msl *msl, Function *function) {
    for (uint32_t i = 0; i < function->instances.count; i++)
        if (function->instances.items[i]->was_read)
            return;
    msl->is_trial = true;
    msl_attempt(msl, &msl->on_unsupported, check_with_stand_ins, function);
    msl->is_trial = false;
}

bool msl_call_operator(Msl *msl, TokenKind operation, const Value *left, const Value *right, Value *result) {
    const Name *name = msl_operator_name(msl, operation);
    const Symbol *member =
        left->type->kind == TYPE_STRUCT ? msl_lookup_member(msl_complete(msl, left->type), name) : NULL;
    Value operands[2] = {*left, right ? *right : *left};
    Call call = {member ? member->functions : NULL, left, .arguments = right, .count = right != NULL};
    Function *function = msl_resolve(msl, &call, NULL);
    if (!function && name->symbol) {
        call = (Call){name->symbol->functions, .arguments = operands, .count = right ? 2 : 1};
        function = msl_resolve(msl, &call, NULL);
    }
    if (function)
        *result = msl_invoke(msl, function, &call);
    return function != NULL;
}
