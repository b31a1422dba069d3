// Templates and their arguments. One is instantiated by checking its syntax tree with its parameters bound.
#include "frontend/msl/sema/internal.h"

enum { MOST_TEMPLATE_PARAMETERS = 64 };

static void struct_template(Sema *sema, Template *template) {
    const Syntax *syntax = template->declaration;
    const Symbol *earlier = sema_lookup_here(sema, syntax->name);
    Template *primary = earlier && earlier->kind == SYMBOL_TEMPLATE ? earlier->template : NULL;
    if (syntax->pattern) {
        if (!primary && msl_library_name(sema->msl, syntax->name)->kind)
            msl_unsupported(sema->msl, "a specialization of one of the library's templates");
        if (!primary)
            sema_undeclared(sema, syntax->pattern);
        template->next = primary->next;
        primary->next = template;
    } else if (!primary || (primary->declaration->flags & syntax->flags & HAS_BODY) ||
               primary->count != template->count) {
        sema_declare(sema, SYMBOL_TEMPLATE, syntax->name, syntax->at)->template = template;
    } else if (syntax->flags & HAS_BODY) {
        for (const Syntax *parameter = primary->parameters; parameter; parameter = parameter->next)
            if (parameter->value)
                msl_unsupported(sema->msl, "a template's default argument before its definition");
        primary->parameters = template->parameters;
        primary->declaration = syntax;
    }
}

void sema_template(Sema *sema, const Syntax *syntax) {
    Template *template = arena_new(sema->arena, Template);
    const Syntax *declaration = template->declaration = syntax->operand;
    template->parameters = syntax->parameters;
    for (const Syntax *parameter = syntax->parameters; parameter; parameter = parameter->next) {
        if (++template->count > MOST_TEMPLATE_PARAMETERS)
            msl_over_limit(sema->msl, "parameters of a template");
        template->is_variadic |= (parameter->flags & IS_PACK) != 0;
    }
    if (!sema->frame->record)
        vector_push(sema->arena, &sema->templates, syntax);
    if (declaration->kind == SYNTAX_FUNCTION)
        sema_function(sema, declaration, template);
    else if (sema->frame != sema->globals)
        msl_unsupported(sema->msl, "a template of a type inside a struct");
    else if (declaration->kind == SYNTAX_STRUCT)
        struct_template(sema, template);
    else
        sema_declare(sema, SYMBOL_TEMPLATE, declaration->name, declaration->at)->template = template;
}

// The first symbol that an expression or a type names, and that passes the test; or NULL.
static const Symbol *find_symbol(Sema *sema, const Syntax *syntax, bool (*test)(const Symbol *)) {
    const Symbol *symbol = syntax->kind == SYNTAX_NAME && !syntax->scope ? sema_lookup(sema, syntax->name) : NULL;
    if (symbol && test(symbol))
        return symbol;
    symbol = NULL;
    msl_descend(sema->msl);
    for (size_t i = 0; i < COUNT_OF(syntax->children); i++)
        for (const Syntax *child = syntax->children[i]; child && !symbol; child = child->next)
            symbol = find_symbol(sema, child, test);
    msl_ascend(sema->msl);
    return symbol;
}

static bool is_pack(const Symbol *symbol) {
    return symbol->kind == SYMBOL_PACK;
}

static bool stands_for_itself(const Symbol *symbol) {
    return is_pack(symbol) || symbol->kind == SYMBOL_NUMBER_PARAMETER ||
           (symbol->kind == SYMBOL_TYPE && symbol->type.type->dependent);
}

uint32_t sema_pack_size(Sema *sema, const Syntax *pattern) {
    const Symbol *pack = find_symbol(sema, pattern, is_pack);
    if (!pack)
        msl_unsupported(sema->msl, "`...` without a parameter pack");
    return pack->pack.count;
}

TemplateArgument sema_number_argument(Sema *sema, const Syntax *syntax) {
    const Symbol *symbol = sema->frame->is_pattern ? find_symbol(sema, syntax, stands_for_itself) : NULL;
    if (!symbol) {
        const Expression *value = sema_expression(sema, syntax);
        sema->msl->at = syntax->at;
        return (TemplateArgument){
            .number = sema_constant_value(sema, value), .number_type = value->type, .known = true};
    }
    uint32_t parameter =
        syntax->kind == SYNTAX_NAME && symbol->kind == SYMBOL_NUMBER_PARAMETER && !syntax->scope ? symbol->index : 0;
    return (TemplateArgument){.parameter = parameter, .dependent = !parameter, .known = true};
}

static TemplateArgument template_argument(Sema *sema, const Syntax *syntax) {
    if (syntax_is_type(syntax))
        return (TemplateArgument){sema_type(sema, syntax), .known = true};
    // The parser cannot know that one of the library's names is a type if it is not modelled.
    Entity entity = syntax->kind == SYNTAX_NAME && !sema->frame->is_pattern ? sema_resolve(sema, syntax) : (Entity){0};
    return entity.type.type ? (TemplateArgument){entity.type, .known = true} : sema_number_argument(sema, syntax);
}

TemplateArguments sema_template_arguments(Sema *sema, const Syntax *arguments) {
    TemplateArguments result = {0};
    for (const Syntax *it = arguments; it; it = it->next)
        result.capacity++;
    result.items = arena_take(sema->arena, result.capacity * sizeof *result.items);
    for (const Syntax *it = arguments; it; it = it->next) {
        bool expands = it->kind == SYNTAX_EXPANSION;
        uint32_t outer = sema->frame->pack_index;
        for (uint32_t i = 0, count = expands ? sema_pack_size(sema, it->operand) : 1; i < count; i++) {
            sema->frame->pack_index = expands ? i + 1 : outer;
            msl_descend(sema->msl);
            TemplateArgument argument = template_argument(sema, expands ? it->operand : it);
            msl_ascend(sema->msl);
            vector_push(sema->arena, &result, argument);
        }
        sema->frame->pack_index = outer;
    }
    return result;
}

bool sema_is_dependent(const TemplateArgument *argument) {
    return argument->type.type ? argument->type.type->dependent : argument->parameter || argument->dependent;
}

bool sema_same_argument(const TemplateArgument *a, const TemplateArgument *b) {
    if (a->type.type && b->type.type)
        return a->type.qualifiers == b->type.qualifiers && msl_same_type(a->type.type, b->type.type);
    return !a->type.type && !b->type.type && a->number == b->number && a->parameter == b->parameter &&
           a->dependent == b->dependent;
}

bool sema_arguments_start_with(const TemplateArguments *whole, const TemplateArguments *start) {
    for (uint32_t i = 0; i < start->count; i++)
        if (i >= whole->count || !sema_same_argument(&whole->items[i], &start->items[i]))
            return false;
    return true;
}

// Makes `symbol` stand for the argument.
static void bind(Sema *sema, Symbol *symbol, const Syntax *parameter, const TemplateArgument *argument) {
    const Type *given = argument->type.type;
    if (given && parameter->type)
        sema_require_modelled(sema, given->dependent ? msl_simple_type(TYPE_VOID) : given);
    if (!argument->known || (!parameter->type != (given != NULL) && !sema_is_dependent(argument)))
        msl_reject(sema->msl, "template-argument", "kind",
                   "a template is given a type for a number, or a number for a type");
    if (!parameter->type) {
        symbol->kind = SYMBOL_TYPE;
        symbol->type = given ? argument->type : (QualifiedType){msl_simple_type(TYPE_DEPENDENT)};
    } else if (sema_is_dependent(argument)) {
        symbol->kind = SYMBOL_NUMBER_PARAMETER;
        symbol->index = argument->parameter;
    } else {
        const Type *type = sema_type(sema, parameter->type).type;
        if (!msl_is_integral(type) && parameter->name)
            msl_unsupported(sema->msl, "a template's parameter of this kind: %s", msl_type_class(type));
        symbol->constant = sema_constant(sema, type, argument->number);
        symbol->kind = SYMBOL_CONSTANT;
    }
}

// The one parameter that is a template and is modelled is `template<typename, access = access::sample, typename = void>
// class`, which a function deduces from a texture. From MSL 3.2 a texture has a fourth parameter, and no longer suits
// it.
static void require_texture_head(Sema *sema, const Template *template, const Syntax *parameter) {
    const Syntax *element = parameter->pattern ? parameter->pattern->parameters : NULL;
    const Syntax *access = element ? element->next : NULL, *last = access ? access->next : NULL;
    bool suits = last && !last->next && !element->type && access->type && access->value && !last->type && last->value &&
                 !((element->flags | access->flags | last->flags | parameter->flags) & IS_PACK) &&
                 !((element->flags | last->flags) & IS_TEMPLATE) && !parameter->value &&
                 template->declaration->kind == SYNTAX_FUNCTION && msl_lacks_version(sema->msl, 30200) &&
                 sema_type(sema, last->value).type->kind == TYPE_VOID &&
                 sema_type(sema, access->type).type == metal_enum(ENUM_ACCESS);
    TemplateArgument usual = suits ? sema_number_argument(sema, access->value) : (TemplateArgument){0};
    if (usual.number_type != metal_enum(ENUM_ACCESS) || usual.number != TEXTURE_SAMPLE)
        msl_unsupported(sema->msl, "this form of a template's parameter that is a template");
    msl_assume(sema->msl, "a texture's template has three parameters, as it has before macOS 15 and iOS 18");
}

TemplateArguments sema_declare_arguments(Sema *sema, const Template *template, TemplateArguments arguments) {
    Msl *msl = sema->msl;
    if (arguments.count > template->count && !template->is_variadic)
        msl_reject(msl, "template-argument", "count", "a template is given too many arguments");
    for (uint32_t i = 0; i < arguments.count; i++)
        sema->frame->is_pattern |= sema_is_dependent(&arguments.items[i]);
    uint32_t i = 0;
    for (const Syntax *parameter = template->parameters; parameter; parameter = parameter->next, i++) {
        Symbol bound = {SYMBOL_PACK, .pack = {0}};
        if ((parameter->flags & IS_PACK) && parameter->next)
            msl_unsupported(msl, "a template's pack that is not its last parameter");
        if (parameter->flags & IS_TEMPLATE)
            require_texture_head(sema, template, parameter);
        if (parameter->flags & IS_PACK) {
            bound.pack.count = arguments.count - i;
            bound.pack.items = arena_array(sema->arena, Symbol, bound.pack.count);
            for (uint32_t j = 0; j < bound.pack.count; j++)
                bind(sema, &bound.pack.items[j], parameter, &arguments.items[i + j]);
        } else {
            if (i == arguments.count)
                vector_push(sema->arena, &arguments, (TemplateArgument){0});
            if (!arguments.items[i].known && !parameter->value)
                msl_reject(msl, "template-argument", "count", "a template is given too few arguments");
            if (!arguments.items[i].known)
                arguments.items[i] = template_argument(sema, parameter->value);
            bind(sema, &bound, parameter, &arguments.items[i]);
            bound.kind = parameter->flags & IS_TEMPLATE ? SYMBOL_TEXTURE_FORM : bound.kind;
        }
        if (parameter->name) // `pack` spans the union
            sema_declare(sema, bound.kind, parameter->name, parameter->at)->pack = bound.pack;
    }
    return arguments;
}

static Record *record_instance(Sema *sema, Template *template, TemplateArguments arguments) {
    for (uint32_t i = 0; i < template->instances.count; i++) {
        Record *instance = template->instances.items[i];
        msl_step(sema->msl);
        if (instance->arguments.count == arguments.count && sema_arguments_start_with(&instance->arguments, &arguments))
            return instance;
    }
    Record *record = sema_new_record(sema, template->declaration->name->text);
    record->template = template;
    record->arguments = arguments;
    for (uint32_t i = 0; i < arguments.count; i++) {
        const Type *type = arguments.items[i].type.type;
        record->type->dependent |= sema_is_dependent(&arguments.items[i]);
        if (type && type->depth >= record->type->depth)
            record->type->depth = type->depth + 1;
    }
    if (record->type->depth > MSL_MAX_TYPE_DEPTH)
        msl_over_limit(sema->msl, "depth of a type");
    vector_push(sema->arena, &template->instances, record);
    return record;
}

QualifiedType sema_template_type(Sema *sema, Template *template, const Syntax *name) {
    const Record *own = sema->frame->record;
    if (!(name->flags & HAS_ARGUMENTS)) {
        if (!own || own->template != template)
            msl_reject(sema->msl, "template-argument", "count", "the template `%s` needs arguments", name->name->text);
        return (QualifiedType){own->type};
    }
    TemplateArguments arguments = sema_template_arguments(sema, name->arguments);
    Frame frame;
    sema->msl->at = name->at;
    sema_enter_frame(sema, &frame, NULL, NULL);
    frame.is_alias = true;
    arguments = sema_declare_arguments(sema, template, arguments);
    QualifiedType type = template->declaration->kind == SYNTAX_ALIAS
                             ? sema_type(sema, template->declaration->type)
                             : (QualifiedType){record_instance(sema, template, arguments)->type};
    sema_leave_frame(sema);
    return type;
}
