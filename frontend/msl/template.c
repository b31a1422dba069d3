// Templates. One is instantiated by reading its text again with its parameters bound. For deduction its signature
// is read once as a pattern, in which each parameter stands for itself.
#include "frontend/msl/parser.h"

static TemplateParameter template_parameter(Msl *msl, Template *template) {
    TemplateParameter parameter = {0};
    const Token *start = msl->token;
    const Token *end = msl->token = msl_skip_argument(msl, start);
    if (end == start || start->kind == TOKEN_TEMPLATE)
        msl_unreadable(msl, "a template's parameter");
    for (const Token *token = start; token < end; token++)
        template->is_variadic |= token->kind == TOKEN_ELLIPSIS;
    if (end - start > 1 && end[-1].kind == TOKEN_IDENTIFIER && end[-2].kind != TOKEN_SCOPE)
        parameter.name = end[-1].name;
    bool is_type = (start->kind == TOKEN_TYPENAME || start->kind == TOKEN_CLASS) && end - start <= 2;
    parameter.type = is_type ? NULL : start;
    if (msl_accept(msl, TOKEN_ASSIGN)) {
        parameter.fallback = msl->token;
        msl->token = msl_skip_argument(msl, msl->token);
    }
    return parameter;
}

// template < parameters >
Template *msl_template_head(Msl *msl) {
    Template *template = arena_new(msl->arena, Template);
    msl->token++;
    if (!msl_accept(msl, TOKEN_LESS))
        msl_unreadable(msl, "a template");
    while (!msl_accept(msl, TOKEN_GREATER)) {
        if (template->count == MSL_MAX_TEMPLATE_PARAMETERS)
            msl_over_limit(msl, "parameters of a template");
        if (template->count && !msl_accept(msl, TOKEN_COMMA))
            msl_unreadable(msl, "a template's parameter");
        template->parameters[template->count] = template_parameter(msl, template);
        template->count++;
    }
    return template;
}

void msl_struct_template(Msl *msl, Template *template) {
    const Token *name = ++msl->token;
    if (!msl_accept(msl, TOKEN_IDENTIFIER) || msl->frame != msl->globals)
        msl_unreadable(msl, "a struct template");
    template->name = name->name;
    if (msl_at(msl, TOKEN_LESS)) {
        template->pattern = msl->token;
        do
            msl->token = msl_skip_argument(msl, msl->token + 1);
        while (msl_at(msl, TOKEN_COMMA));
        msl_expect(msl, TOKEN_GREATER);
    }
    if (msl_at(msl, TOKEN_OPEN_BRACE)) {
        template->body = msl->token;
        msl->token = msl_skip_brackets(msl, msl->token);
    }
    if (!msl_accept(msl, TOKEN_SEMICOLON))
        msl_unreadable(msl, "a struct template");
    const Symbol *earlier = msl_lookup_here(msl, name->name);
    Template *primary = earlier && earlier->kind == SYMBOL_STRUCT_TEMPLATE ? earlier->template : NULL;
    if (template->pattern) {
        if (!primary)
            msl_undeclared_type(msl, name);
        template->next = primary->next;
        primary->next = template;
    } else if (primary && (!primary->body || !template->body) && primary->count == template->count) {
        for (uint32_t i = 0; template->body && i < template->count; i++)
            primary->parameters[i].name = template->parameters[i].name;
        primary->body = primary->body ? primary->body : template->body;
    } else {
        msl_declare(msl, SYMBOL_STRUCT_TEMPLATE, name->name, name)->template = template;
    }
}

TemplateArgument msl_number_argument(Msl *msl, bool greater_closes) {
    TemplateArgument argument = {.known = true};
    if (msl->frame->is_pattern) {
        const Token *start = msl->token, *end = msl_skip_argument(msl, start);
        for (const Token *token = start; token < end; token++) {
            const Symbol *symbol = token->kind == TOKEN_IDENTIFIER ? msl_lookup(msl, token->name) : NULL;
            if (symbol && symbol->kind == SYMBOL_NUMBER_PARAMETER && end == start + 1 && symbol->index)
                argument.parameter = symbol->index;
            else if (symbol && (symbol->kind == SYMBOL_NUMBER_PARAMETER ||
                                (symbol->kind == SYMBOL_TYPE && symbol->type.type->dependent)))
                argument.dependent = true;
        }
        if (argument.parameter || argument.dependent) {
            msl->token = end;
            return argument;
        }
    }
    bool outer = msl->greater_closes;
    msl->greater_closes = greater_closes;
    argument.number = msl_constant_expression(msl);
    msl->greater_closes = outer;
    return argument;
}

// < arguments >
void msl_template_arguments(Msl *msl, TemplateArguments *arguments) {
    *arguments = (TemplateArguments){0};
    msl_descend(msl);
    msl_expect(msl, TOKEN_LESS);
    while (!msl_accept(msl, TOKEN_GREATER)) {
        if (arguments->count == MSL_MAX_TEMPLATE_PARAMETERS)
            msl_over_limit(msl, "parameters of a template");
        if (arguments->count && !msl_accept(msl, TOKEN_COMMA))
            msl_unreadable(msl, "a template's arguments");
        arguments->items[arguments->count++] =
            msl_at_type(msl) ? (TemplateArgument){msl_type_id(msl), .known = true} : msl_number_argument(msl, true);
    }
    msl_ascend(msl);
}

static bool same_argument(const TemplateArgument *a, const TemplateArgument *b) {
    if (a->type.type && b->type.type)
        return a->type.qualifiers == b->type.qualifiers && msl_same_type(a->type.type, b->type.type);
    return !a->type.type && !b->type.type && a->number == b->number && a->parameter == b->parameter &&
           a->dependent == b->dependent;
}

bool msl_same_arguments(const TemplateArguments *a, const TemplateArguments *b, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        if (!same_argument(&a->items[i], &b->items[i]))
            return false;
    return true;
}

static bool is_dependent(const TemplateArguments *arguments) {
    for (uint32_t i = 0; i < arguments->count; i++) {
        const TemplateArgument *argument = &arguments->items[i];
        if (argument->type.type ? argument->type.type->dependent : argument->parameter || argument->dependent)
            return true;
    }
    return false;
}

static void declare_argument(Msl *msl, const TemplateParameter *parameter, const TemplateArgument *argument) {
    if (!parameter->type != (argument->type.type != NULL) && !(argument->type.type && argument->type.type->dependent))
        msl_reject(msl, "template-argument", "kind", "a template is given a type for a number, or a number for a type");
    if (!parameter->type) {
        if (parameter->name)
            msl_declare(msl, SYMBOL_TYPE, parameter->name, msl->at)->type = argument->type;
        return;
    }
    if (argument->parameter || argument->dependent || argument->type.type) {
        if (parameter->name)
            msl_declare(msl, SYMBOL_NUMBER_PARAMETER, parameter->name, msl->at)->index = argument->parameter;
        return;
    }
    const Token *resume = msl->token;
    msl->token = parameter->type;
    const Type *type = msl_specifiers(msl).type.type;
    msl->token = resume;
    if (!parameter->name)
        return;
    if ((type->kind != TYPE_SCALAR && type->kind != TYPE_ENUM) || msl_scalar_is_float(type->scalar))
        msl_unsupported(msl, "a template's parameter of this kind: %s", msl_type_class(type));
    msl_declare(msl, SYMBOL_VALUE, parameter->name, msl->at)->value =
        msl_value(type, msl_constant(msl, type->scalar, argument->number).lanes[0]);
}

void msl_declare_arguments(Msl *msl, const Template *template, const TemplateArguments *arguments) {
    for (uint32_t i = 0; i < template->count; i++)
        declare_argument(msl, &template->parameters[i], &arguments->items[i]);
}

// Declares the arguments in the current frame, taking the defaults for those that are not known.
static void complete_arguments(Msl *msl, const Template *template, TemplateArguments *arguments) {
    if (template->is_variadic)
        msl_unsupported(msl, "a variadic template");
    if (arguments->count > template->count)
        msl_reject(msl, "template-argument", "count", "a template is given too many arguments");
    msl->frame->is_pattern = is_dependent(arguments);
    for (uint32_t i = 0; i < template->count; i++) {
        const TemplateParameter *parameter = &template->parameters[i];
        if (!arguments->items[i].known) {
            if (!parameter->fallback)
                msl_reject(msl, "template-argument", "count", "a template is given too few arguments");
            msl->token = parameter->fallback;
            arguments->items[i] =
                parameter->type ? msl_number_argument(msl, true) : (TemplateArgument){msl_type_id(msl), .known = true};
        }
        declare_argument(msl, parameter, &arguments->items[i]);
    }
    arguments->count = template->count;
}

static void enter_pattern(Msl *msl, Frame *frame, const Template *template, Function *function) {
    TemplateArguments arguments = {.count = template->count};
    for (uint32_t i = 0; i < template->count; i++) {
        arguments.items[i].known = true;
        if (template->parameters[i].type)
            arguments.items[i].parameter = i + 1;
        else
            arguments.items[i].type.type = msl_new_type(msl, (Type){TYPE_PARAMETER, .count = i, .dependent = true});
    }
    msl_enter_frame(msl, frame, function ? function->record : NULL, msl->token);
    frame->function = function;
    complete_arguments(msl, template, &arguments);
}

static Record *record_instance(Msl *msl, Template *template, const TemplateArguments *arguments) {
    for (uint32_t i = 0; i < template->instances.count; i++) {
        msl_step(msl);
        if (msl_same_arguments(template->instances.items[i]->arguments, arguments, template->count))
            return template->instances.items[i];
    }
    Record *record = msl_new_record(msl, template->name->text);
    record->template = template;
    record->arguments = arena_copy(msl->arena, arguments, sizeof *arguments);
    record->type->dependent = is_dependent(arguments);
    for (uint32_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].type.type && arguments->items[i].type.type->depth >= record->type->depth)
            record->type->depth = arguments->items[i].type.type->depth + 1;
    if (record->type->depth > MSL_MAX_TYPE_DEPTH)
        msl_over_limit(msl, "depth of a type");
    vector_push(msl->arena, &template->instances, record);
    return record;
}

// After the template's name.
QualifiedType msl_template_type(Msl *msl, const Symbol *symbol) {
    Template *template = symbol->template;
    const Record *own = msl->frame->record;
    if (!msl_at(msl, TOKEN_LESS)) {
        if (!own || own->template != template)
            msl_reject(msl, "template-argument", "count", "the template `%s` needs arguments", symbol->name->text);
        return (QualifiedType){own->type};
    }
    TemplateArguments arguments;
    msl_template_arguments(msl, &arguments);
    Frame frame;
    msl_enter_frame(msl, &frame, NULL, msl->token);
    complete_arguments(msl, template, &arguments);
    msl->token = template->body;
    QualifiedType type = symbol->kind == SYMBOL_ALIAS_TEMPLATE
                             ? msl_type_id(msl)
                             : (QualifiedType){record_instance(msl, template, &arguments)->type};
    msl_leave_frame(msl);
    return type;
}

// ---- Deduction. What is deduced from may be a pattern too, and then its parameters count as types of their own.

typedef struct {
    TemplateArguments arguments;
    uint32_t given; // these were spelled out, and an argument may convert to them
} Deduction;

static bool deduce(Deduction *deduction, const Type *pattern, QualifiedType actual);

static bool settle(Deduction *deduction, uint32_t index, TemplateArgument value) {
    TemplateArgument *argument = &deduction->arguments.items[index];
    if (argument->known)
        return index < deduction->given || same_argument(argument, &value);
    *argument = value;
    return argument->known = true;
}

static bool deduce_number(Deduction *deduction, int64_t number, uint8_t parameter, int64_t actual,
                          uint8_t actual_parameter) {
    if (!parameter)
        return !actual_parameter && number == actual;
    return settle(deduction, parameter - 1, (TemplateArgument){.number = actual, .parameter = actual_parameter});
}

static bool deduce_arguments(Deduction *deduction, const TemplateArguments *patterns,
                             const TemplateArguments *actuals) {
    for (uint32_t i = 0; i < patterns->count; i++) {
        const TemplateArgument *pattern = &patterns->items[i], *actual = &actuals->items[i];
        if (!pattern->type.type != !actual->type.type || (pattern->type.qualifiers & ~actual->type.qualifiers))
            return false;
        QualifiedType rest = {actual->type.type, actual->type.qualifiers & ~pattern->type.qualifiers};
        if (pattern->type.type ? !deduce(deduction, pattern->type.type, rest)
                               : !pattern->dependent && !deduce_number(deduction, pattern->number, pattern->parameter,
                                                                       actual->number, actual->parameter))
            return false;
    }
    return true;
}

static bool deduce(Deduction *deduction, const Type *pattern, QualifiedType actual) {
    const Type *type = actual.type;
    if (!pattern->dependent)
        return msl_same_type(pattern, type);
    if (pattern->kind == TYPE_DEPENDENT)
        return true;
    if (pattern->kind == TYPE_PARAMETER)
        return settle(deduction, pattern->count, (TemplateArgument){actual});
    if (pattern->kind != type->kind || pattern->is_class != type->is_class || pattern->is_rvalue != type->is_rvalue ||
        pattern->form != type->form || ((pattern->qualifiers ^ type->qualifiers) & SPACES))
        return false;
    if (pattern->kind == TYPE_STRUCT)
        return pattern->record->template == type->record->template &&
               deduce_arguments(deduction, pattern->record->arguments, type->record->arguments);
    bool is_texture = type->kind == TYPE_TEXTURE;
    if (!deduce_number(deduction, pattern->count, pattern->count_parameter, type->count, type->count_parameter) ||
        !deduce_number(deduction, is_texture ? pattern->access : pattern->rows, pattern->rows_parameter,
                       is_texture ? type->access : type->rows, type->rows_parameter))
        return false;
    QualifiedType element = {type->element};
    if (type->kind == TYPE_MATRIX && !type->dependent)
        element.type = type->element->element;
    else if (type->kind == TYPE_ARRAY)
        element.qualifiers = actual.qualifiers;
    else
        element.qualifiers = type->qualifiers & ~pattern->qualifiers & (QUALIFIER_CONST | QUALIFIER_VOLATILE);
    return deduce(deduction, pattern->element, element);
}

static TemplateArguments specialization_pattern(Msl *msl, const Template *specialization) {
    Frame frame;
    TemplateArguments pattern;
    enter_pattern(msl, &frame, specialization, NULL);
    msl->token = specialization->pattern;
    msl_template_arguments(msl, &pattern);
    msl_leave_frame(msl);
    return pattern;
}

static bool matches_specialization(Msl *msl, const Template *specialization, const TemplateArguments *arguments,
                                   Deduction *deduction) {
    TemplateArguments pattern = specialization_pattern(msl, specialization);
    *deduction = (Deduction){.arguments.count = specialization->count};
    if (pattern.count > arguments->count || !deduce_arguments(deduction, &pattern, arguments))
        return false;
    for (uint32_t i = 0; i < specialization->count; i++)
        if (!deduction->arguments.items[i].known)
            return false;
    return true;
}

static bool is_special_case(Msl *msl, const Template *special, const Template *general) {
    TemplateArguments pattern = specialization_pattern(msl, special);
    Deduction deduction;
    return matches_specialization(msl, general, &pattern, &deduction);
}

void msl_instantiate_record(Msl *msl, Record *record) {
    const Template *chosen = record->template;
    TemplateArguments arguments = *record->arguments;
    for (const Template *candidate = chosen->next; candidate; candidate = candidate->next) {
        Deduction deduction;
        bool is_first = chosen == record->template;
        if (!matches_specialization(msl, candidate, record->arguments, &deduction) ||
            (!is_first && is_special_case(msl, chosen, candidate)))
            continue;
        if (!is_first && !is_special_case(msl, candidate, chosen))
            msl_unsupported(msl, "a choice between two specializations of a struct");
        chosen = candidate;
        arguments = deduction.arguments;
    }
    if (!chosen->body)
        return;
    const Token *at = msl->at;
    Frame frame;
    msl_enter_frame(msl, &frame, record, chosen->body);
    record->state = RECORD_OPEN;
    msl_declare_arguments(msl, chosen, &arguments);
    msl_struct_body(msl, record);
    msl_leave_frame(msl);
    msl->at = at;
}

static Function *copy_of_template(Msl *msl, const Function *function) {
    Function *copy = arena_copy(msl->arena, function, sizeof *function);
    copy->next = NULL;
    copy->instances.count = copy->instances.capacity = 0;
    return copy;
}

static const Function *pattern_of(Msl *msl, Function *function) {
    if (!function->pattern) {
        Function *pattern = copy_of_template(msl, function);
        Frame frame;
        enter_pattern(msl, &frame, function->template, pattern);
        msl_signature(msl, pattern);
        msl_leave_frame(msl);
        function->pattern = pattern;
    }
    return function->pattern;
}

static bool deduce_parameter(Msl *msl, Deduction *deduction, const Type *pattern, const Value *argument) {
    QualifiedType actual = {argument->type};
    if (!pattern->dependent || actual.type->kind == TYPE_LIST)
        return true;
    if (pattern->kind == TYPE_REFERENCE) {
        actual.qualifiers = argument->qualifiers & ~pattern->qualifiers & (QUALIFIER_CONST | QUALIFIER_VOLATILE);
        if (pattern->qualifiers & SPACE_CONSTANT)
            actual.qualifiers &= ~QUALIFIER_CONST;
        pattern = pattern->element;
    } else if (actual.type->kind == TYPE_ARRAY && !actual.type->is_class) {
        actual.type = msl_pointer_type(msl, actual.type->element, argument->qualifiers);
    } else if (actual.type->packed) {
        actual.type = msl_numeric_type(actual.type->scalar, actual.type->count);
    }
    // Where every parameter is spelled out nothing is left to deduce, and the argument may still convert.
    return deduce(deduction, pattern, actual) || deduction->given == deduction->arguments.count;
}

static void substitute(Msl *msl, void *data) {
    Function *instance = data;
    TemplateArguments *arguments = arena_copy(msl->arena, instance->arguments, sizeof *arguments);
    Frame frame;
    msl_enter_frame(msl, &frame, instance->record, msl->token);
    frame.function = instance;
    complete_arguments(msl, instance->template, arguments);
    instance->arguments = arguments;
    msl_signature(msl, instance);
    msl_leave_frame(msl);
}

Function *msl_instantiate_function(Msl *msl, Function *function, const TemplateArguments *given, const Value *arguments,
                                   uint32_t count) {
    const Token *at = msl->at;
    const Function *pattern = pattern_of(msl, function);
    msl->at = at;
    Deduction deduction = {0};
    if (given)
        deduction = (Deduction){*given, given->count};
    if (count > pattern->parameters.count || deduction.given > function->template->count)
        return NULL;
    deduction.arguments.count = function->template->count;
    for (uint32_t i = 0; i < count; i++)
        if (!deduce_parameter(msl, &deduction, pattern->parameters.items[i].type, &arguments[i]))
            return NULL;
    bool is_settled = true;
    for (uint32_t i = 0; i < deduction.arguments.count; i++)
        is_settled &= deduction.arguments.items[i].known;
    for (uint32_t i = 0; is_settled && i < function->instances.count; i++) {
        msl_step(msl);
        if (msl_same_arguments(function->instances.items[i]->arguments, &deduction.arguments,
                               deduction.arguments.count))
            return function->instances.items[i];
    }
    Function *instance = copy_of_template(msl, function);
    instance->arguments = &deduction.arguments;
    if (!msl_attempt(msl, &msl->on_rejection, substitute, instance))
        return NULL;
    msl->at = at;
    vector_push(msl->arena, &function->instances, instance);
    return instance;
}

// Whether every call that suits `a` suits `b`.
static bool is_as_specialized(const Function *a, const Function *b) {
    Deduction deduction = {0};
    for (uint32_t i = 0; i < a->parameters.count && i < b->parameters.count; i++) {
        const Type *actual = a->parameters.items[i].type, *pattern = b->parameters.items[i].type;
        actual = actual->kind == TYPE_REFERENCE ? actual->element : actual;
        pattern = pattern->kind == TYPE_REFERENCE ? pattern->element : pattern;
        if ((pattern->dependent || actual->dependent) && !deduce(&deduction, pattern, (QualifiedType){actual}))
            return false;
    }
    return true;
}

bool msl_is_more_specialized(const Function *a, const Function *b) {
    return is_as_specialized(a->pattern, b->pattern) && !is_as_specialized(b->pattern, a->pattern);
}
