// The types, templates and constants of Metal's library that are modelled: chapter 2 of the MSL specification.
#include "frontend/msl/library/library.h"

#include "base/text.h"
#include "ir/world.h"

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

static const char *const templates[] = {
#define X(name, spelling, kinds) spelling,
    METAL_TEMPLATES(X)
#undef X
};

static const Type options[SAMPLING_OPTION_COUNT] = {
    {TYPE_OPTION, MSL_FLOAT, 1, .name = "bias"},          {TYPE_OPTION, MSL_FLOAT, 1, .name = "level"},
    {TYPE_OPTION, MSL_FLOAT, 1, .name = "min_lod_clamp"}, {TYPE_OPTION, MSL_FLOAT, 4, .name = "gradient2d"},
    {TYPE_OPTION, MSL_FLOAT, 6, .name = "gradient3d"},    {TYPE_OPTION, MSL_FLOAT, 6, .name = "gradientcube"},
};

static const Type enums[] = {
    [ENUM_ACCESS] = {TYPE_ENUM, MSL_INT, 1, .is_class = true, .name = "access"},
    [ENUM_MEM_FLAGS] = {TYPE_ENUM, MSL_INT, 1, .is_class = true, .name = "mem_flags"},
    [ENUM_COMPONENT] = {TYPE_ENUM, MSL_INT, 1, .is_class = true, .name = "component"},
    [ENUM_MEMORY_ORDER] = {TYPE_ENUM, MSL_INT, 1, .name = "memory_order"},
    [ENUM_THREAD_SCOPE] = {TYPE_ENUM, MSL_INT, 1, .name = "thread_scope"},
    [ENUM_MEMORY_COHERENCE] = {TYPE_ENUM, MSL_INT, 1, .name = "memory_coherence"},
    [ENUM_SIMD_VOTE] = {TYPE_ENUM, MSL_ULONG, 1, .is_class = true, .name = "simd_vote"},
    [ENUM_QUAD_VOTE] = {TYPE_ENUM, MSL_ULONG, 1, .is_class = true, .name = "quad_vote"},
};

static const struct {
    const char *name;
    uint8_t type, value;
    uint32_t since;
} enumerators[] = {
    {"memory_order_relaxed", ENUM_MEMORY_ORDER, 0},
    {"memory_order_acquire", ENUM_MEMORY_ORDER, 2, 40100},
    {"memory_order_release", ENUM_MEMORY_ORDER, 3, 40100},
    {"memory_order_acq_rel", ENUM_MEMORY_ORDER, 4, 40100},
    {"memory_order_seq_cst", ENUM_MEMORY_ORDER, 5, 30200},
    {"sample", ENUM_ACCESS, TEXTURE_SAMPLE},
    {"read", ENUM_ACCESS, TEXTURE_READ},
    {"write", ENUM_ACCESS, TEXTURE_WRITE},
    {"read_write", ENUM_ACCESS, TEXTURE_READ_WRITE, 10200},
    {"mem_none", ENUM_MEM_FLAGS, 0},
    {"mem_device", ENUM_MEM_FLAGS, MEMORY_BUFFER},
    {"mem_threadgroup", ENUM_MEM_FLAGS, MEMORY_WORKGROUP},
    {"mem_texture", ENUM_MEM_FLAGS, MEMORY_IMAGE, 10200},
    {"mem_device_and_threadgroup", ENUM_MEM_FLAGS, MEMORY_BUFFER | MEMORY_WORKGROUP},
    {"mem_threadgroup_imageblock", ENUM_MEM_FLAGS, 8},
    {"mem_object_data", ENUM_MEM_FLAGS, 16},
    {"x", ENUM_COMPONENT, 0},
    {"y", ENUM_COMPONENT, 1},
    {"z", ENUM_COMPONENT, 2},
    {"w", ENUM_COMPONENT, 3},
    {"thread_scope_thread", ENUM_THREAD_SCOPE, SCOPE_THREAD, 30200},
    {"thread_scope_simdgroup", ENUM_THREAD_SCOPE, SCOPE_SIMDGROUP, 30200},
    {"thread_scope_threadgroup", ENUM_THREAD_SCOPE, SCOPE_THREADGROUP, 30200},
    {"thread_scope_device", ENUM_THREAD_SCOPE, SCOPE_DEVICE, 30200},
    {"memory_coherence_threadgroup", ENUM_MEMORY_COHERENCE, 0, 30200},
    {"memory_coherence_device", ENUM_MEMORY_COHERENCE, 1, 30200},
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

const Type *metal_enum(MetalEnum which) {
    return &enums[which];
}

const Type *metal_option(SamplingOption option) {
    return &options[option];
}

SamplingOption metal_option_of(const Type *type) {
    return type - options;
}

MetalName metal_enumerator(const Type *scope, const char *name) {
    for (size_t i = 0; i < COUNT_OF(enumerators); i++) {
        const Type *type = &enums[enumerators[i].type];
        if (is_word(name, enumerators[i].name) && (scope ? scope == type : !type->is_class))
            return (MetalName){METAL_CONSTANT, .bits = enumerators[i].value, .since = enumerators[i].since,
                               .type = type};
    }
    return (MetalName){METAL_ABSENT};
}

static bool is_size(char digit) {
    return digit >= '2' && digit <= '4';
}

// uint, uint4, packed_uint4, float4x4 and atomic_uint.
static const Type *spelled_type(const char *text) {
    bool packed = text[0] == 'p' && strncmp(text, "packed_", 7) == 0;
    bool atomic = text[0] == 'a' && strncmp(text, "atomic_", 7) == 0;
    text += packed || atomic ? 7 : 0;
    for (Scalar scalar = 0; scalar < MSL_SCALAR_COUNT; scalar++) {
        const char *name = msl_scalar_name(scalar);
        if (name[0] != text[0] || strncmp(text, name, strlen(name)) != 0)
            continue;
        const char *rest = text + strlen(name);
        if (atomic)
            return *rest ? NULL : msl_atomic_type(scalar);
        if (!*rest)
            return packed ? NULL : msl_numeric_type(scalar, 1);
        if (is_size(rest[0]) && !rest[1])
            return (packed ? msl_packed_type : msl_numeric_type)(scalar, rest[0] - '0');
        if (!packed && msl_scalar_is_float(scalar) && is_size(rest[0]) && rest[1] == 'x' && is_size(rest[2]) &&
            !rest[3])
            return msl_matrix_type(scalar, rest[0] - '0', rest[2] - '0');
    }
    return NULL;
}

static const Type *find_type(const char *name) {
    if (is_word(name, "void") || is_word(name, "sampler"))
        return msl_simple_type(name[0] == 'v' ? TYPE_VOID : TYPE_SAMPLER);
    const Type *type = spelled_type(name);
    for (size_t i = 0; !type && i < COUNT_OF(enums); i++)
        if (is_word(name, enums[i].name))
            type = &enums[i];
    for (size_t i = 0; !type && i < COUNT_OF(scalar_aliases); i++)
        if (is_word(name, scalar_aliases[i].name))
            type = msl_numeric_type(scalar_aliases[i].scalar, 1);
    return type;
}

static MetalName find_template(const char *name) {
    for (size_t i = 0; i < COUNT_OF(texture_forms); i++)
        if (is_word(name, texture_forms[i].name))
            return (MetalName){METAL_TEMPLATE, .template = TEMPLATE_TEXTURE, .form = &texture_forms[i]};
    for (MetalTemplate i = 0; i < TEMPLATE_TEXTURE; i++) {
        if (name[0] != templates[i][0] || !text_starts_with(name, templates[i]))
            continue;
        const char *rest = name + strlen(templates[i]);
        if (!*rest || (i >= TEMPLATE_ENABLE_IF && i < TEMPLATE_IS_SAME && is_word(rest, "_t")))
            return (MetalName){METAL_TEMPLATE, i <= TEMPLATE_PACKED_VEC, .is_shorthand = *rest, .template = i};
    }
    return (MetalName){METAL_ABSENT};
}

static bool is_keyword(const char *type) {
    static const char *const keywords[] = {"void", "bool", "char", "short", "int", "long", "half", "float"};
    return text_is_among(type, keywords, COUNT_OF(keywords));
}

MetalName metal_find(const char *name) {
    if (name[0] < 'a' || name[0] > 'z') {
        for (size_t i = 0; name[0] != '_' && i < COUNT_OF(limits); i++)
            if (is_word(name, limits[i].name))
                return (MetalName){METAL_CONSTANT, true, .is_reserved = true, .bits = limits[i].bits,
                                   .type = msl_numeric_type(limits[i].scalar, 1)};
        return metal_find_unmodelled(name);
    }
    const Type *type = find_type(name);
    if (type)
        return (MetalName){METAL_TYPE, type->kind <= TYPE_VECTOR, .is_reserved = is_keyword(name), .type = type};
    const MetalFunction *function = metal_function(name);
    if (function)
        return (MetalName){METAL_FUNCTION, function->family == FAMILY_AS_TYPE || function->family == FAMILY_IS_DEFINED,
                           .function = function};
    if (is_word(name, "metal") || is_word(name, "fast") || is_word(name, "precise"))
        return (MetalName){METAL_NAMESPACE, name[0] == 'm'};
    MetalName found = find_template(name);
    found = found.kind ? found : metal_enumerator(NULL, name);
    return found.kind ? found : metal_find_unmodelled(name);
}
