// Instances of the library's templates: vectors, matrices, arrays, atomics, textures and type traits.
#include "frontend/msl/sema/internal.h"

// The lane of a vector, a matrix, an atomic or a texture.
static const Type *lane_type(Msl *msl, const Name *name, const TemplateArgument *argument) {
    const Type *type = argument->type.type;
    if (type->kind == TYPE_UNMODELLED)
        msl_unsupported(msl, "the library name `%s`", type->name);
    if (type->kind != TYPE_SCALAR && !type->dependent)
        msl_reject(msl, "template-argument", msl_type_class(type), "%s needs a scalar type, not %s", name->text,
                   msl_type_text(msl, type));
    return type;
}

static uint32_t size_argument(Msl *msl, const Name *name, const TemplateArgument *argument, int64_t least,
                              int64_t most) {
    if (!argument->parameter && (argument->number < least || argument->number > most))
        msl_unsupported(msl, "%s with such a size", name->text);
    return argument->number;
}

// Sections 2.9 and 6.12.
static void check_texture(Msl *msl, const Type *type, const TemplateArguments *arguments) {
    static const MetalEnum enums[] = {[1] = ENUM_ACCESS, ENUM_MEMORY_COHERENCE};
    const TextureForm *form = type->form;
    for (uint32_t i = 1; i < arguments->count; i++) {
        const Type *given = arguments->items[i].number_type;
        if (given && given != metal_enum(enums[i]))
            msl_reject(msl, "template-argument", "another enum", "%s needs %s here, not %s", form->name,
                       msl_type_text(msl, metal_enum(enums[i])), msl_type_text(msl, given));
    }
    if (type->access == TEXTURE_SAMPLE && !type->rows_parameter && !metal_form_has(form, FORM_LEVELS))
        msl_reject(msl, "template-argument", "access of a texture", "%s cannot be sampled", form->name);
    if (type->element->dependent)
        return;
    if (form->depth ? !msl_scalar_is_float(type->scalar) : type->scalar < MSL_SHORT || type->scalar == MSL_LONG)
        msl_reject(msl, "template-argument", "element of a texture", "%s cannot hold %s", form->name,
                   msl_scalar_name(type->scalar));
    if (type->scalar == MSL_ULONG)
        msl_require_version(msl, 30100, "textures of ulong");
}

static const Type *texture_type(Sema *sema, const Name *name, const TemplateArguments *arguments) {
    Msl *msl = sema->msl;
    const TextureForm *form = name->library->form;
    const TemplateArgument *items = arguments->items;
    msl_require_version(msl, form->since, form->name);
    Type type = {TYPE_TEXTURE, .element = lane_type(msl, name, &items[0]), .form = form,
                 .coherent = arguments->count > 2 && items[2].number};
    type.scalar = type.element->scalar;
    type.access = form->dim == SpvDimBuffer || form->multisampled ? TEXTURE_READ : TEXTURE_SAMPLE;
    if (arguments->count > 1) {
        type.access = size_argument(msl, name, &items[1], TEXTURE_SAMPLE, TEXTURE_READ_WRITE);
        type.rows_parameter = items[1].parameter;
    }
    check_texture(msl, &type, arguments);
    // Section 2.9. Deferred, since a write tells more about the fault than the declaration.
    if (type.access >= TEXTURE_WRITE && !type.rows_parameter && (form->multisampled || form->depth))
        sema_defer(sema, "template-argument", "access of a texture",
                   arena_format(sema->arena, "%s with access to write, which MSL does not offer", form->name));
    return msl_new_type(msl, type);
}

// In a pattern the texture has no form, and `count_parameter` names the parameter that gives it.
const Type *sema_texture_of_form(Sema *sema, const Type *form, const Syntax *name) {
    Msl *msl = sema->msl;
    TemplateArguments arguments = sema_template_arguments(sema, name->arguments);
    msl->at = name->at;
    if (arguments.count != 1 || !arguments.items[0].type.type ||
        (form->kind != TYPE_PARAMETER && (form->element || !form->form)))
        msl_unsupported(msl, "this use of a template's parameter that is a template");
    Type type = {TYPE_TEXTURE, .element = lane_type(msl, name->name, &arguments.items[0]), .form = form->form,
                 .access = TEXTURE_SAMPLE, .count_parameter = form->form ? 0 : form->count + 1};
    type.scalar = type.element->scalar;
    if (type.form)
        check_texture(msl, &type, &arguments);
    return msl_new_type(msl, type);
}

// The member `type` of a trait, or NULL.
static const Type *trait_type(Msl *msl, MetalTemplate template, const TemplateArguments *arguments) {
    const TemplateArgument *items = arguments->items;
    if (template == TEMPLATE_ENABLE_IF)
        return !items[0].number ? NULL : arguments->count > 1 ? items[1].type.type : msl_simple_type(TYPE_VOID);
    if (template == TEMPLATE_CONDITIONAL)
        return items[items[0].number ? 1 : 2].type.type;
    const Type *type = items[0].type.type;
    if (!msl_is_numeric(type) || !msl_scalar_is_integer(type->scalar))
        msl_unsupported(msl, "make_signed or make_unsigned of a type that is not an integer");
    Scalar signed_twin = type->scalar - !msl_scalar_is_signed(type->scalar);
    return msl_numeric_type(signed_twin + (template == TEMPLATE_MAKE_UNSIGNED), type->count);
}

static bool trait_value(Msl *msl, MetalTemplate template, const TemplateArgument *items) {
    const Type *type = items[0].type.type;
    if (type->kind == TYPE_UNMODELLED)
        msl_unsupported(msl, "the library name `%s`", type->name);
    if (template == TEMPLATE_IS_SAME)
        return msl_same_type(type, items[1].type.type) && items[0].type.qualifiers == items[1].type.qualifiers;
    if (!msl_is_numeric(type))
        return false;
    if (type->kind == TYPE_VECTOR)
        msl_assume(msl, "Metal's type traits answer for a vector as they do for its lanes");
    bool is_signed = msl_scalar_is_signed(type->scalar) || msl_scalar_is_float(type->scalar);
    if (template == TEMPLATE_IS_SIGNED || template == TEMPLATE_IS_UNSIGNED)
        return is_signed == (template == TEMPLATE_IS_SIGNED);
    return msl_scalar_is_float(type->scalar) == (template == TEMPLATE_IS_FLOATING_POINT);
}

static const Type *trait(Sema *sema, const Name *name, const TemplateArguments *arguments) {
    Msl *msl = sema->msl;
    MetalTemplate template = name->library->template;
    Record *record = sema_new_record(sema, name->text);
    record->state = RECORD_COMPLETE;
    record->size = record->alignment = 1;
    if (template >= TEMPLATE_IS_SAME) {
        sema_add_member(sema, record, SYMBOL_CONSTANT, msl_intern(msl, "value", 5))->constant =
            sema_constant(sema, msl_numeric_type(MSL_BOOL, 1), trait_value(msl, template, arguments->items));
        return record->type;
    }
    const Type *type = trait_type(msl, template, arguments);
    if (type)
        sema_add_member(sema, record, SYMBOL_TYPE, msl_intern(msl, "type", 4))->type.type = type;
    else if (name->library->is_shorthand)
        msl_reject(msl, "no-member", "type trait", "the condition of %s is false", name->text);
    return name->library->is_shorthand ? type : record->type;
}

static const Type *container(Sema *sema, const Name *name, const TemplateArguments *arguments) {
    Msl *msl = sema->msl;
    const TemplateArgument *items = arguments->items;
    MetalTemplate template = name->library->template;
    if (template == TEMPLATE_ARRAY &&
        (items[0].type.type->kind == TYPE_REFERENCE || items[0].type.type->kind == TYPE_VOID))
        msl_reject(msl, "declarator", "array", "there is no array of %s", msl_type_text(msl, items[0].type.type));
    if (template == TEMPLATE_ARRAY)
        return msl_new_type(msl, (Type){TYPE_ARRAY, .count = size_argument(msl, name, &items[1], 1, MSL_MAX_SIZE),
                                        .element = items[0].type.type, .is_class = true,
                                        .count_parameter = items[1].parameter});
    const Type *lane = lane_type(msl, name, &items[0]);
    if (template == TEMPLATE_ATOMIC)
        return msl_new_type(msl, (Type){TYPE_ATOMIC, lane->scalar, 1, .element = lane});
    Type type = {TYPE_VECTOR,
                 lane->scalar,
                 size_argument(msl, name, &items[1], 2, 4),
                 .element = lane,
                 .packed = template == TEMPLATE_PACKED_VEC,
                 .count_parameter = items[1].parameter};
    if (template == TEMPLATE_MATRIX) {
        const TemplateArgument *rows = &items[arguments->count - 1];
        type.kind = TYPE_MATRIX;
        type.rows = size_argument(msl, name, rows, 2, 4);
        type.rows_parameter = rows->parameter;
    }
    if (lane->dependent || type.count_parameter || type.rows_parameter)
        return msl_new_type(msl, type);
    if (template == TEMPLATE_MATRIX && !msl_scalar_is_float(type.scalar))
        msl_reject(msl, "template-argument", "scalar", "a matrix holds half or float, not %s",
                   msl_type_text(msl, lane));
    if (template == TEMPLATE_MATRIX)
        return msl_matrix_type(type.scalar, type.count, type.rows);
    return (type.packed ? msl_packed_type : msl_numeric_type)(type.scalar, type.count);
}

// Those that the library may have beyond the listed ones, for its own use, are types and have defaults.
static void check_kinds(Msl *msl, const Name *name, const TemplateArguments *arguments) {
    static const char *const all_kinds[] = {
#define X(name, spelling, kinds) kinds,
        METAL_TEMPLATES(X)
#undef X
            "tnn"};
    MetalTemplate template = name->library->template;
    const char *kinds = all_kinds[template];
    size_t optional = template == TEMPLATE_TEXTURE ? 2 : template == TEMPLATE_ENABLE_IF || template == TEMPLATE_MATRIX;
    if (arguments->count + optional < strlen(kinds))
        msl_reject(msl, "template-argument", "count", "`%s` is given too few arguments", name->text);
    for (uint32_t i = 0; i < arguments->count; i++) {
        bool is_type = arguments->items[i].type.type != NULL;
        if (!kinds[i] && !is_type)
            msl_reject(msl, "template-argument", "count", "`%s` is given too many arguments", name->text);
        if (!kinds[i] || (i == 2 && template == TEMPLATE_TEXTURE && is_type))
            msl_unsupported(msl, "these arguments of %s", name->text);
        if ((kinds[i] == 't') != is_type)
            msl_reject(msl, "template-argument", "kind", "`%s` is given a type for a number, or a number for a type",
                       name->text);
    }
}

const Type *sema_library_template(Sema *sema, const MetalName *found, const Syntax *name) {
    MetalTemplate template = found->template;
    TemplateArguments arguments = sema_template_arguments(sema, name->arguments);
    sema->msl->at = name->at;
    if (!(name->flags & HAS_ARGUMENTS))
        msl_unsupported(sema->msl, "the template %s without its arguments", name->name->text);
    bool is_trait = template > TEMPLATE_INITIALIZER_LIST && template != TEMPLATE_TEXTURE;
    for (uint32_t i = 0; i < arguments.count; i++) {
        const TemplateArgument *argument = &arguments.items[i];
        if (argument->dependent || argument->type.type == msl_simple_type(TYPE_DEPENDENT) ||
            (is_trait && sema_is_dependent(argument)))
            return msl_simple_type(TYPE_DEPENDENT);
    }
    check_kinds(sema->msl, name->name, &arguments);
    if (template == TEMPLATE_INITIALIZER_LIST)
        return msl_simple_type(TYPE_LIST);
    return (template == TEMPLATE_TEXTURE ? texture_type : is_trait ? trait : container)(sema, name->name, &arguments);
}
