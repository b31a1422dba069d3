// interpolant<T, P> and vertex_value<T>, the inputs that a fragment function reads by calling their members: sections
// 2.18, 2.19 and 6.11 of the MSL specification.
#include "frontend/msl/sema/interpolant.h"

#include "ir/varying.h"

static const MetalFunction members[] = {
    {"interpolate_at_center", FAMILY_INTERPOLATE, "T", .meaning = AT_CENTRE},
    {"interpolate_at_centroid", FAMILY_INTERPOLATE, "T", .meaning = AT_CENTROID},
    {"interpolate_at_sample", FAMILY_INTERPOLATE, "TU", .meaning = AT_SAMPLE},
    {"interpolate_at_offset", FAMILY_INTERPOLATE, "T2", .meaning = AT_OFFSET},
    {"get", FAMILY_INTERPOLATE, "TU", .meaning = AT_VERTEX},
};

bool sema_names_interpolant(const Syntax *name) {
    return (name->flags & HAS_ARGUMENTS) &&
           (msl_spells(name->at, "interpolant") || msl_spells(name->at, "vertex_value"));
}

static bool is_mode(const TemplateArgument *argument, const char *name) {
    const Type *type = argument->type.type;
    return type && type->kind == TYPE_UNMODELLED && strcmp(type->name, name) == 0;
}

const Type *sema_interpolant_type(Sema *sema, const Syntax *name) {
    Msl *msl = sema->msl;
    const char *template = name->name->text;
    bool is_per_vertex = template[0] == 'v';
    TemplateArguments arguments = sema_template_arguments(sema, name->arguments);
    msl->at = name->at;
    msl_require_version(msl, is_per_vertex ? 40000 : 20300, template);
    const Type *element = arguments.count == (is_per_vertex ? 1 : 2) ? arguments.items[0].type.type : NULL;
    if (!element || element->dependent || !msl_is_numeric(element) || element->packed)
        msl_unsupported(msl, "these arguments of %s", template);
    if (!is_per_vertex && !msl_scalar_is_float(element->scalar))
        msl_reject(msl, "template-argument", "element of an interpolant", "an interpolant cannot hold %s",
                   msl_type_text(msl, element));
    bool is_linear = !is_per_vertex && is_mode(&arguments.items[1], "interpolation::no_perspective");
    if (!is_per_vertex && !is_linear && !is_mode(&arguments.items[1], "interpolation::perspective"))
        msl_unsupported(msl, "these arguments of %s", template);
    return msl_new_type(msl, (Type){TYPE_INTERPOLANT, MSL_UINT, 1,
                                    is_per_vertex ? INTERPOLANT_VERTICES
                                    : is_linear   ? INTERPOLANT_LINEAR
                                                  : INTERPOLANT_PERSPECTIVE,
                                    element,
                                    .name = arena_format(sema->arena, "%s<%s%s>", template, msl_type_text(msl, element),
                                                         is_linear ? ", interpolation::no_perspective" : "")});
}

static const Expression *vertex_number(Sema *sema, const Syntax *argument) {
    static const char *const names[] = {"first", "second", "third"};
    for (uint32_t i = 0; i < COUNT_OF(names); i++)
        if (argument->kind == SYNTAX_NAME && argument->scope && argument->scope->kind == SYNTAX_NAME &&
            strcmp(argument->scope->name->text, "vertex_index") == 0 && strcmp(argument->name->text, names[i]) == 0)
            return sema_constant(sema, msl_numeric_type(MSL_UINT, 1), i);
    msl_unsupported(sema->msl, "a vertex that is not named by an enumerator of vertex_index");
}

const Expression *sema_interpolant_call(Sema *sema, const Expression *object, const Syntax *call) {
    Msl *msl = sema->msl;
    const char *name = call->operand->name->text;
    const MetalFunction *member = members;
    while (member < members + COUNT_OF(members) && strcmp(member->name, name) != 0)
        member++;
    if (member == members + COUNT_OF(members) ||
        (member->meaning == AT_VERTEX) != (object->type->rows == INTERPOLANT_VERTICES))
        msl_reject(msl, "no-member", "interpolant", "%s has no member `%s`", object->type->name, name);
    uint32_t count = strlen(member->signature) - 1, given = 0;
    for (const Syntax *it = call->arguments; it; it = it->next)
        given++;
    if (given != count)
        msl_reject(msl, "argument-count", "interpolant", "`%s` does not take %u arguments", name, given);
    const Expression *argument = NULL;
    if (member->meaning == AT_VERTEX)
        argument = vertex_number(sema, call->arguments);
    else if (count)
        argument = sema_convert(
            sema, sema_expression(sema, call->arguments),
            member->meaning == AT_SAMPLE ? msl_numeric_type(MSL_UINT, 1) : msl_numeric_type(MSL_FLOAT, 2), "argument");
    msl->at = call->operand->at;
    Expression *node = sema_library_node(sema, &(LibraryCall){member, name}, object->type->element, count);
    node->left = sema_load(sema, object);
    if (count)
        node->items[0] = argument;
    return node;
}
