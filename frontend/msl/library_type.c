// The types, templates, type traits and constants of the Metal standard library.
#include "frontend/msl/parser.h"

#include <ctype.h>

static const TextureForm texture_forms[] = {
    {"texture1d", SpvDim1D},
    {"texture1d_array", SpvDim1D, .arrayed = true},
    {"texture2d", SpvDim2D},
    {"texture2d_array", SpvDim2D, .arrayed = true},
    {"texture2d_ms", SpvDim2D, .multisampled = true},
    {"texture2d_ms_array", SpvDim2D, .arrayed = true, .multisampled = true, .since = 20000},
    {"texture3d", SpvDim3D},
    {"texturecube", SpvDimCube},
    {"texturecube_array", SpvDimCube, .arrayed = true},
    {"texture_buffer", SpvDimBuffer, .since = 20100},
    {"depth2d", SpvDim2D, .depth = true},
    {"depth2d_array", SpvDim2D, .arrayed = true, .depth = true},
    {"depth2d_ms", SpvDim2D, .multisampled = true, .depth = true},
    {"depth2d_ms_array", SpvDim2D, .arrayed = true, .multisampled = true, .depth = true, .since = 20000},
    {"depthcube", SpvDimCube, .depth = true},
    {"depthcube_array", SpvDimCube, .arrayed = true, .depth = true},
};

// X(name, spelling, the kinds of its arguments: a type or a number). Traits come after INITIALIZER_LIST.
// clang-format off
#define LIBRARY_TEMPLATES(X) \
    X(VEC, "vec", "tn") X(PACKED_VEC, "packed_vec", "tn") X(MATRIX, "matrix", "tnn") X(ARRAY, "array", "tn") \
    X(ATOMIC, "atomic", "t") X(INITIALIZER_LIST, "initializer_list", "t") X(ENABLE_IF, "enable_if", "nt") \
    X(CONDITIONAL, "conditional", "ntt") X(MAKE_SIGNED, "make_signed", "t") X(MAKE_UNSIGNED, "make_unsigned", "t") \
    X(IS_SAME, "is_same", "tt") X(IS_INTEGRAL, "is_integral", "t") X(IS_FLOATING_POINT, "is_floating_point", "t") \
    X(IS_SIGNED, "is_signed", "t") X(IS_UNSIGNED, "is_unsigned", "t")
// clang-format on

typedef enum {
    TEMPLATE_NONE,
#define X(name, spelling, kinds) TEMPLATE_##name,
    LIBRARY_TEMPLATES(X)
#undef X
        TEMPLATE_FIRST_TEXTURE
} LibraryTemplate;

static const struct {
    const char *name, *kinds;
} templates[] = {
#define X(name, spelling, kinds) [TEMPLATE_##name] = {spelling, kinds},
    LIBRARY_TEMPLATES(X)
#undef X
};

enum { ACCESS, MEM_FLAGS, COMPONENT, MEMORY_ORDER, THREAD_SCOPE, MEMORY_COHERENCE };

static const Type enums[] = {
    [ACCESS] = {TYPE_ENUM, MSL_INT, 1, .is_class = true, .name = "access"},
    [MEM_FLAGS] = {TYPE_ENUM, MSL_INT, 1, .is_class = true, .name = "mem_flags"},
    [COMPONENT] = {TYPE_ENUM, MSL_INT, 1, .is_class = true, .name = "component"},
    [MEMORY_ORDER] = {TYPE_ENUM, MSL_INT, 1, .name = "memory_order"},
    [THREAD_SCOPE] = {TYPE_ENUM, MSL_INT, 1, .name = "thread_scope"},
    [MEMORY_COHERENCE] = {TYPE_ENUM, MSL_INT, 1, .name = "memory_coherence"},
    {TYPE_ENUM, MSL_ULONG, 1, .is_class = true, .name = "simd_vote"},
    {TYPE_ENUM, MSL_ULONG, 1, .is_class = true, .name = "quad_vote"},
};

static const struct {
    const char *name;
    uint8_t type, value;
    uint32_t since;
} enumerators[] = {
    {"memory_order_relaxed", MEMORY_ORDER, 0},
    {"memory_order_acquire", MEMORY_ORDER, 2, 40100},
    {"memory_order_release", MEMORY_ORDER, 3, 40100},
    {"memory_order_acq_rel", MEMORY_ORDER, 4, 40100},
    {"memory_order_seq_cst", MEMORY_ORDER, 5, 30200},
    {"sample", ACCESS, TEXTURE_SAMPLE},
    {"read", ACCESS, TEXTURE_READ},
    {"write", ACCESS, TEXTURE_WRITE},
    {"read_write", ACCESS, TEXTURE_READ_WRITE},
    {"mem_none", MEM_FLAGS, 0},
    {"mem_device", MEM_FLAGS, MEMORY_BUFFER},
    {"mem_threadgroup", MEM_FLAGS, MEMORY_WORKGROUP},
    {"mem_texture", MEM_FLAGS, MEMORY_IMAGE},
    {"mem_device_and_threadgroup", MEM_FLAGS, MEMORY_BUFFER | MEMORY_WORKGROUP},
    {"mem_threadgroup_imageblock", MEM_FLAGS, 8},
    {"mem_object_data", MEM_FLAGS, 16},
    {"x", COMPONENT, 0},
    {"y", COMPONENT, 1},
    {"z", COMPONENT, 2},
    {"w", COMPONENT, 3},
    {"thread_scope_thread", THREAD_SCOPE, 0, 30200},
    {"thread_scope_simdgroup", THREAD_SCOPE, 1, 30200},
    {"thread_scope_threadgroup", THREAD_SCOPE, 2, 30200},
    {"thread_scope_device", THREAD_SCOPE, 3, 30200},
    {"memory_coherence_threadgroup", MEMORY_COHERENCE, 0, 30200},
    {"memory_coherence_device", MEMORY_COHERENCE, 1, 30200},
};

static const struct {
    const char *name;
    Scalar scalar;
    uint32_t bits;
} limits[] = {
    {"INT_MAX", MSL_INT, 0x7fffffff},    {"INT_MIN", MSL_INT, 0x80000000},     {"UINT_MAX", MSL_UINT, 0xffffffff},
    {"FLT_MAX", MSL_FLOAT, 0x7f7fffff},  {"MAXFLOAT", MSL_FLOAT, 0x7f7fffff},  {"FLT_MIN", MSL_FLOAT, 0x00800000},
    {"INFINITY", MSL_FLOAT, 0x7f800000}, {"HUGE_VALF", MSL_FLOAT, 0x7f800000}, {"NAN", MSL_FLOAT, 0x7fc00000},
    {"M_PI_F", MSL_FLOAT, 0x40490fdb},   {"HALF_MAX", MSL_HALF, 0x7bff},
};

static const struct {
    const char *name;
    Scalar scalar;
} scalar_aliases[] = {
    {"size_t", MSL_ULONG},  {"ptrdiff_t", MSL_LONG},  {"int8_t", MSL_CHAR},     {"uint8_t", MSL_UCHAR},
    {"int16_t", MSL_SHORT}, {"uint16_t", MSL_USHORT}, {"int32_t", MSL_INT},     {"uint32_t", MSL_UINT},
    {"int64_t", MSL_LONG},  {"uint64_t", MSL_ULONG},  {"uintptr_t", MSL_ULONG}, {"intptr_t", MSL_LONG},
};

static bool is_word(const char *text, const char *word) {
    return text[0] == word[0] && strcmp(text, word) == 0;
}

bool msl_library_constant(Msl *msl, const Type *scope, const Name *name, Value *value) {
    for (size_t i = 0; i < COUNT_OF(enumerators); i++) {
        const Type *type = &enums[enumerators[i].type];
        if ((scope ? scope != type : type->is_class) || !is_word(name->text, enumerators[i].name))
            continue;
        msl_require_version(msl, enumerators[i].since, enumerators[i].name);
        *value = msl_value(type, ir_constant(msl->ir, 32, enumerators[i].value));
        return true;
    }
    for (size_t i = 0; !scope && i < COUNT_OF(limits); i++) {
        if (is_word(name->text, limits[i].name)) {
            *value = msl_constant(msl, limits[i].scalar, limits[i].bits);
            return true;
        }
    }
    return false;
}

static bool is_size(char digit) {
    return digit >= '2' && digit <= '4';
}

// uint, uint4, packed_uint4, float4x4 and atomic_uint.
static const Type *spelled_type(Msl *msl, const char *text) {
    bool packed = text[0] == 'p' && strncmp(text, "packed_", 7) == 0;
    bool atomic = text[0] == 'a' && strncmp(text, "atomic_", 7) == 0;
    text += packed || atomic ? 7 : 0;
    for (Scalar scalar = 0; scalar < MSL_SCALAR_COUNT; scalar++) {
        const char *name = msl_scalar_name(scalar);
        if (name[0] != text[0] || strncmp(text, name, strlen(name)) != 0)
            continue;
        const char *rest = text + strlen(name);
        if (atomic)
            return *rest ? NULL
                         : msl_new_type(msl, (Type){TYPE_ATOMIC, scalar, 1, .element = msl_numeric_type(scalar, 1)});
        if (!*rest)
            return packed ? NULL : msl_numeric_type(scalar, 1);
        if (is_size(rest[0]) && !rest[1])
            return (packed ? msl_packed_type : msl_numeric_type)(scalar, rest[0] - '0');
        if (!packed && msl_scalar_is_float(scalar) && is_size(rest[0]) && rest[1] == 'x' && is_size(rest[2]) &&
            !rest[3])
            return msl_matrix_type(msl, scalar, rest[0] - '0', rest[2] - '0');
    }
    return NULL;
}

const Type *msl_library_type_named(Msl *msl, const char *name) {
    const Type *type = spelled_type(msl, name);
    if (type)
        return type;
    if (is_word(name, "void") || is_word(name, "sampler"))
        return msl_simple_type(name[0] == 'v' ? TYPE_VOID : TYPE_SAMPLER);
    for (size_t i = 0; i < COUNT_OF(enums); i++)
        if (is_word(name, enums[i].name))
            return &enums[i];
    for (size_t i = 0; i < COUNT_OF(scalar_aliases); i++)
        if (is_word(name, scalar_aliases[i].name))
            return msl_numeric_type(scalar_aliases[i].scalar, 1);
    return NULL;
}

// `enable_if_t<...>` is short for `enable_if<...>::type`.
static bool is_shorthand(const Name *name) {
    return name->length > 2 && strcmp(name->text + name->length - 2, "_t") == 0;
}

void msl_classify(Msl *msl, Name *name) {
    name->classified = true;
    if (!islower((unsigned char)name->text[0]) || (name->library_type = msl_library_type_named(msl, name->text)))
        return;
    for (size_t i = 0; i < COUNT_OF(texture_forms); i++)
        if (is_word(name->text, texture_forms[i].name))
            name->library_template = TEMPLATE_FIRST_TEXTURE + i;
    for (LibraryTemplate i = TEMPLATE_VEC; i < TEMPLATE_FIRST_TEXTURE; i++) {
        size_t length = name->length - (i >= TEMPLATE_ENABLE_IF && i < TEMPLATE_IS_SAME && is_shorthand(name) ? 2 : 0);
        const char *spelling = templates[i].name;
        if (name->text[0] == spelling[0] && strncmp(name->text, spelling, length) == 0 && !spelling[length])
            name->library_template = i;
    }
}

static bool is_dependent(const TemplateArgument *argument) {
    return argument->type.type ? argument->type.type->dependent : argument->parameter || argument->dependent;
}

// The lane of a vector, a matrix, an atomic or a texture.
static const Type *lane_type(Msl *msl, const Name *name, const TemplateArgument *argument) {
    const Type *type = argument->type.type;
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

static const Type *texture_type(Msl *msl, const Name *name, const TemplateArguments *arguments) {
    const TextureForm *form = &texture_forms[name->library_template - TEMPLATE_FIRST_TEXTURE];
    const TemplateArgument *items = arguments->items;
    if (arguments->count < 1 || arguments->count > 3 || !items[0].type.type || items[1].type.type || items[2].type.type)
        msl_unsupported(msl, "these arguments of %s", name->text);
    msl_require_version(msl, form->since, form->name);
    Type type = {TYPE_TEXTURE, .element = lane_type(msl, name, &items[0]), .form = form, .coherent = items[2].number};
    type.scalar = type.element->scalar;
    type.access = form->dim == SpvDimBuffer || form->multisampled ? TEXTURE_READ : TEXTURE_SAMPLE;
    if (arguments->count > 1)
        type.access = size_argument(msl, name, &items[1], TEXTURE_SAMPLE, TEXTURE_READ_WRITE);
    type.rows_parameter = items[1].parameter;
    return msl_new_type(msl, type);
}

// The member `type` of a trait, or NULL.
static const Type *trait_type(Msl *msl, LibraryTemplate template, const TemplateArguments *arguments) {
    const TemplateArgument *items = arguments->items;
    if (template == TEMPLATE_ENABLE_IF)
        return !items[0].number ? NULL : arguments->count > 1 ? items[1].type.type : msl_simple_type(TYPE_VOID);
    if (template == TEMPLATE_CONDITIONAL)
        return items[items[0].number ? 1 : 2].type.type;
    const Type *type = items[0].type.type;
    if (!msl_is_numeric(type) || !msl_scalar_is_integer(type->scalar))
        msl_unsupported(msl, "%s of a type that is not an integer", templates[template].name);
    Scalar signed_twin = type->scalar - !msl_scalar_is_signed(type->scalar);
    return msl_numeric_type(signed_twin + (template == TEMPLATE_MAKE_UNSIGNED), type->count);
}

static bool trait_value(Msl *msl, LibraryTemplate template, const TemplateArgument *items) {
    const Type *type = items[0].type.type;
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

static const Type *trait(Msl *msl, const Name *name, const TemplateArguments *arguments) {
    LibraryTemplate template = name->library_template;
    Record *record = msl_new_record(msl, name->text);
    record->state = RECORD_COMPLETE;
    record->size = record->alignment = 1;
    if (template >= TEMPLATE_IS_SAME) {
        msl_add_member(msl, record, SYMBOL_VALUE, msl_intern(msl, "value", 5))->value =
            msl_constant(msl, MSL_BOOL, trait_value(msl, template, arguments->items));
        return record->type;
    }
    const Type *type = trait_type(msl, template, arguments);
    if (type)
        msl_add_member(msl, record, SYMBOL_TYPE, msl_intern(msl, "type", 4))->type.type = type;
    else if (is_shorthand(name))
        msl_reject(msl, "no-member", "type trait", "the condition of %s is false", name->text);
    return is_shorthand(name) ? type : record->type;
}

static const Type *container(Msl *msl, const Name *name, const TemplateArguments *arguments) {
    const TemplateArgument *items = arguments->items;
    LibraryTemplate template = name->library_template;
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
        return msl_matrix_type(msl, type.scalar, type.count, type.rows);
    return (type.packed ? msl_packed_type : msl_numeric_type)(type.scalar, type.count);
}

const Type *msl_library_template(Msl *msl, const Name *name, const TemplateArguments *arguments) {
    LibraryTemplate template = name->library_template;
    for (uint32_t i = 0; i < arguments->count; i++)
        if (arguments->items[i].dependent || (template > TEMPLATE_INITIALIZER_LIST &&
                                              template <TEMPLATE_FIRST_TEXTURE &&is_dependent(&arguments->items[i])))
            return msl_simple_type(TYPE_DEPENDENT);
    if (template >= TEMPLATE_FIRST_TEXTURE)
        return texture_type(msl, name, arguments);
    const char *kinds = templates[template].kinds;
    size_t optional = template == TEMPLATE_ENABLE_IF || template == TEMPLATE_MATRIX;
    bool fits = arguments->count <= strlen(kinds) && arguments->count + optional >= strlen(kinds);
    for (uint32_t i = 0; fits && i < arguments->count; i++)
        fits = (kinds[i] == 't') == (arguments->items[i].type.type != NULL);
    if (!fits)
        msl_unsupported(msl, "these arguments of %s", name->text);
    if (template == TEMPLATE_INITIALIZER_LIST)
        return msl_simple_type(TYPE_LIST);
    return (template <TEMPLATE_INITIALIZER_LIST ? container : trait)(msl, name, arguments);
}
