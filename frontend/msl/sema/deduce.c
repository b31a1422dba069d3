// Deduces a template's arguments, and chooses among specializations. For that a signature is checked once as a
// pattern, in which each parameter stands for itself. What is deduced from may be a pattern too, and then its
// parameters count as types of their own.
#include "frontend/msl/sema/internal.h"

typedef struct {
    TemplateArguments arguments;
    Arena *arena;
    uint32_t given;       // these were spelled out, and an argument may convert to them
    uint32_t pack, shift; // the parameter that is a pack, plus 1, and which of its elements is being deduced
} Deduction;

static bool deduce(Deduction *deduction, const Type *pattern, QualifiedType actual);

static Deduction begin_deduction(Sema *sema, uint32_t count) {
    return (Deduction){{arena_array(sema->arena, TemplateArgument, count), count, count}, sema->arena};
}

static bool settle(Deduction *deduction, uint32_t index, TemplateArgument value) {
    index += index + 1 == deduction->pack ? deduction->shift : 0;
    if (index >= deduction->arguments.count)
        return false;
    TemplateArgument *argument = &deduction->arguments.items[index];
    if (argument->known)
        return index < deduction->given || sema_same_argument(argument, &value);
    *argument = value;
    return argument->known = true;
}

static bool is_settled(const Deduction *deduction) {
    for (uint32_t i = 0; i < deduction->arguments.count; i++)
        if (!deduction->arguments.items[i].known)
            return false;
    return true;
}

static bool deduce_number(Deduction *deduction, int64_t number, uint8_t parameter, int64_t actual,
                          uint8_t actual_parameter) {
    if (!parameter)
        return !actual_parameter && number == actual;
    return settle(deduction, parameter - 1, (TemplateArgument){.number = actual, .parameter = actual_parameter});
}

static bool deduce_arguments(Deduction *deduction, const TemplateArguments *patterns,
                             const TemplateArguments *actuals) {
    if (patterns->count > actuals->count)
        return false;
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

// The argument for a parameter that is a template is a texture with no element.
static bool deduce_form(Deduction *deduction, const Type *pattern, const Type *type) {
    if (type->kind != TYPE_TEXTURE || type->access != pattern->access || type->rows_parameter || type->coherent)
        return false;
    Type form = {TYPE_TEXTURE, .form = type->form, .count_parameter = type->count_parameter};
    TemplateArgument argument = {{arena_copy(deduction->arena, &form, sizeof form)}};
    return settle(deduction, pattern->count_parameter - 1, argument) &&
           deduce(deduction, pattern->element, (QualifiedType){type->element});
}

static bool deduce(Deduction *deduction, const Type *pattern, QualifiedType actual) {
    const Type *type = actual.type;
    if (!pattern->dependent)
        return msl_same_type(pattern, type);
    if (pattern->kind == TYPE_DEPENDENT)
        return true;
    if (pattern->kind == TYPE_PARAMETER)
        return settle(deduction, pattern->count, (TemplateArgument){actual});
    if (pattern->kind == TYPE_TEXTURE && !pattern->form)
        return deduce_form(deduction, pattern, type);
    if (pattern->kind != type->kind || pattern->is_class != type->is_class || pattern->is_rvalue != type->is_rvalue ||
        pattern->form != type->form || ((pattern->qualifiers ^ type->qualifiers) & SPACES))
        return false;
    if (pattern->kind == TYPE_STRUCT)
        return pattern->record->template == type->record->template &&
               pattern->record->arguments.count == type->record->arguments.count &&
               deduce_arguments(deduction, &pattern->record->arguments, &type->record->arguments);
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

static void enter_pattern(Sema *sema, Frame *frame, const Template *template, Function *function) {
    TemplateArguments arguments = begin_deduction(sema, template->count).arguments;
    const Syntax *parameter = template->parameters;
    for (uint32_t i = 0; parameter; i++, parameter = parameter->next) {
        arguments.items[i].known = true;
        if (parameter->type)
            arguments.items[i].parameter = i + 1;
        else
            arguments.items[i].type.type =
                msl_new_type(sema->msl, (Type){TYPE_PARAMETER, .count = i, .dependent = true});
    }
    sema_enter_frame(sema, frame, function ? function->record : NULL, function);
    sema_declare_arguments(sema, template, arguments);
}

static TemplateArguments specialization_pattern(Sema *sema, const Template *specialization) {
    Frame frame;
    if (specialization->is_variadic)
        msl_unsupported(sema->msl, "a variadic specialization");
    enter_pattern(sema, &frame, specialization, NULL);
    TemplateArguments pattern = sema_template_arguments(sema, specialization->declaration->pattern->arguments);
    sema_leave_frame(sema);
    return pattern;
}

static bool matches_specialization(Sema *sema, const Template *specialization, const TemplateArguments *arguments,
                                   Deduction *deduction) {
    TemplateArguments pattern = specialization_pattern(sema, specialization);
    *deduction = begin_deduction(sema, specialization->count);
    return deduce_arguments(deduction, &pattern, arguments) && is_settled(deduction);
}

static bool is_special_case(Sema *sema, const Template *special, const Template *general) {
    TemplateArguments pattern = specialization_pattern(sema, special);
    Deduction deduction;
    return matches_specialization(sema, general, &pattern, &deduction);
}

void sema_instantiate_record(Sema *sema, Record *record) {
    const Template *chosen = record->template;
    const Token *at = sema->msl->at;
    TemplateArguments arguments = record->arguments;
    if (chosen->is_variadic && chosen->next)
        msl_unsupported(sema->msl, "a variadic specialization");
    for (const Template *candidate = chosen->next; candidate; candidate = candidate->next) {
        Deduction deduction;
        bool is_first = chosen == record->template;
        if (!matches_specialization(sema, candidate, &record->arguments, &deduction) ||
            (!is_first && is_special_case(sema, chosen, candidate)))
            continue;
        if (!is_first && !is_special_case(sema, candidate, chosen))
            msl_unsupported(sema->msl, "a choice between two specializations of a struct");
        chosen = candidate;
        arguments = deduction.arguments;
    }
    if (chosen->declaration->flags & HAS_BODY) {
        Frame frame;
        sema_enter_frame(sema, &frame, record, NULL);
        record->state = RECORD_OPEN;
        sema_declare_arguments(sema, chosen, arguments);
        sema_struct_body(sema, record, chosen->declaration);
        sema_leave_frame(sema);
    }
    sema->msl->at = at;
}

static Function *copy_of_template(Sema *sema, const Function *function) {
    Function *copy = arena_copy(sema->arena, function, sizeof *function);
    copy->next = NULL;
    copy->instances.count = copy->instances.capacity = 0;
    return copy;
}

static const Function *pattern_of(Sema *sema, Function *function) {
    if (!function->pattern) {
        Function *pattern = copy_of_template(sema, function);
        Frame frame;
        enter_pattern(sema, &frame, function->template, pattern);
        sema_signature(sema, pattern);
        sema_leave_frame(sema);
        function->pattern = pattern;
    }
    return function->pattern;
}

static bool deduce_parameter(Msl *msl, Deduction *deduction, const Type *pattern, const Expression *argument) {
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

static void substitute(void *state, void *data) {
    Sema *sema = state;
    Function *instance = data;
    Frame frame;
    sema_enter_frame(sema, &frame, instance->record, instance);
    instance->arguments = sema_declare_arguments(sema, instance->template, instance->arguments);
    sema_signature(sema, instance);
    sema_leave_frame(sema);
}

static bool deduce_call(Sema *sema, const Function *pattern, const Call *call, Deduction *deduction) {
    const Template *template = pattern->template;
    const Declarations *parameters = &pattern->parameters;
    bool has_pack = parameters->count && (vector_last(parameters).syntax->flags & IS_PACK);
    uint32_t fixed = parameters->count - has_pack, given = call->given ? call->given->count : 0;
    uint32_t count = template->count - template->is_variadic + (call->count > fixed ? call->count - fixed : 0);
    if ((call->count > fixed && !has_pack) || (given > count && !template->is_variadic))
        return false;
    *deduction = begin_deduction(sema, given > count ? given : count);
    deduction->given = given;
    deduction->pack = template->is_variadic ? template->count : 0;
    for (uint32_t i = 0; i < given; i++)
        deduction->arguments.items[i] = call->given->items[i];
    for (uint32_t i = 0; i < call->count; i++) {
        deduction->shift = i > fixed ? i - fixed : 0;
        if (!deduce_parameter(sema->msl, deduction, parameters->items[i - deduction->shift].type, call->arguments[i]))
            return false;
    }
    return !call->result || deduce(deduction, pattern->result.type, (QualifiedType){call->result});
}

Function *sema_instantiate_function(Sema *sema, Function *function, const Call *call) {
    const Token *at = sema->msl->at;
    const Function *pattern = pattern_of(sema, function);
    sema->msl->at = at;
    Deduction deduction;
    if (!deduce_call(sema, pattern, call, &deduction))
        return NULL;
    for (uint32_t i = 0; i < function->instances.count && is_settled(&deduction); i++) {
        const TemplateArguments *arguments = &function->instances.items[i]->arguments;
        msl_step(sema->msl);
        if (arguments->count == deduction.arguments.count && sema_arguments_start_with(arguments, &deduction.arguments))
            return function->instances.items[i];
    }
    Function *instance = copy_of_template(sema, function);
    instance->arguments = deduction.arguments;
    // A failure to substitute is no error: C++14 [temp.deduct].
    if (sema_attempt(sema, CATCH_REJECTION, substitute, instance))
        return NULL;
    sema->msl->at = at;
    vector_push(sema->arena, &function->instances, instance);
    return instance;
}

// Whether every call that suits `a` suits `b`.
static bool is_as_specialized(Sema *sema, const Function *a, const Function *b) {
    Deduction deduction = begin_deduction(sema, b->template->count);
    for (uint32_t i = 0; i < a->parameters.count && i < b->parameters.count; i++) {
        const Type *actual = a->parameters.items[i].type, *pattern = b->parameters.items[i].type;
        actual = actual->kind == TYPE_REFERENCE ? actual->element : actual;
        pattern = pattern->kind == TYPE_REFERENCE ? pattern->element : pattern;
        if ((pattern->dependent || actual->dependent) && !deduce(&deduction, pattern, (QualifiedType){actual}))
            return false;
    }
    return true;
}

bool sema_is_more_specialized(Sema *sema, const Function *a, const Function *b) {
    return is_as_specialized(sema, a->pattern, b->pattern) && !is_as_specialized(sema, b->pattern, a->pattern);
}
