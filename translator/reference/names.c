// Identifiers. A name from the module is used only where it cannot mean anything else: the translator's own names
// start with an underscore, or are reserved here beside the keywords and the macros of Metal's headers.
#include "translator/reference/lowering.h"

#include "base/text.h"
#include "translator/spirv_cross/conventions.h"

#include <ctype.h>

enum { NAME_LIMIT = 64 };

static const char reserved_words[] =
    " alignas alignof and and_eq asm auto bitand bitor break case catch char16_t char32_t class compl concept const"
    " const_cast constexpr continue decltype default defined delete do dynamic_cast else enum explicit export extern"
    " false final for friend goto if inline mutable namespace new noexcept not not_eq nullptr operator or or_eq"
    " override private protected public register reinterpret_cast requires restrict return signed sizeof static"
    " static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename"
    " typeof union unsigned using virtual void volatile wchar_t while xor xor_eq"
    " access array as_type assert coherent compute constant device discard_fragment fragment generic global in"
    " intersection is_function_constant_defined kernel local main matrix mem_flags mesh metal object object_data"
    " out ptrdiff_t quad ray_data row_pitch sampler simd size_t stage_in thread uniform vec vertex visible"
    " bias component determinant dot isordered precise get_sample_position interpolant interpolation level "
    "min_lod_clamp numeric_limits"
    " CHAR_BIT INFINITY MAXFLOAT NAN NULL ";

static const char *const reserved_prefixes[] = {
    "atomic",          "depth2d",      "depthcube",    "gradient",    "quad_",
    CONVENTION_ENTRY,  "memory_order", "packed_",      "simd_",       "simdgroup_",
    CONVENTION_PREFIX, "texture",      "thread_scope", "threadgroup", "BFLT_",
    "CHAR_",           "DBL_",         "FLT_",         "FP_",         "HALF_",
    "HUGE_",           "INT_",         "LONG_",        "M_",          "MAX",
    "METAL_",          "SCHAR_",       "SHRT_",        "UCHAR_",      "UINT_",
    "ULONG_",          "USHRT_",
};

static const char *const scalar_names[] = {"bfloat", "bool",  "char",  "double", "float", "half",  "int",
                                           "long",   "short", "uchar", "uint",   "ulong", "ushort"};

// `uint`, `uint4`, `float2x2`, `int32_t`.
static bool is_type_name(const char *name) {
    for (size_t i = 0; i < COUNT_OF(scalar_names); i++) {
        if (!text_starts_with(name, scalar_names[i]))
            continue;
        char next = name[strlen(scalar_names[i])];
        if (!next || isdigit((unsigned char)next))
            return true;
    }
    return false;
}

static bool is_listed(const char *list, const char *name, size_t length) {
    for (const char *at = strstr(list, name); at; at = strstr(at + 1, name))
        if (at[-1] == ' ' && at[length] == ' ')
            return true;
    return false;
}

static bool is_identifier(const char *name, size_t length) {
    if (length == 0 || length > NAME_LIMIT || name[0] == '_' || isdigit((unsigned char)name[0]) ||
        name[length - 1] == '_' || strstr(name, "__"))
        return false;
    return strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") == length;
}

static bool is_safe(const char *name) {
    size_t length = name ? strlen(name) : 0;
    // Names with that ending are kept for backing buffers.
    if (!is_identifier(name, length) || strstr(name, CONVENTION_BACKING) || is_type_name(name) ||
        is_listed(reserved_words, name, length) || arithmetic_calls(name))
        return false;
    for (size_t i = 0; i < COUNT_OF(reserved_prefixes); i++)
        if (text_starts_with(name, reserved_prefixes[i]))
            return false;
    return true;
}

const char *name_sampler_suffix(const Lowering *lowering) {
    const char *given = lowering->target->resources.sampler_suffix;
    return given ? given : CONVENTION_SAMPLER;
}

static bool claim(Lowering *lowering, const char *name) {
    if (strstr(name, name_sampler_suffix(lowering)))
        return false;
    for (uint32_t i = 0; i < lowering->names.count; i++)
        if (strcmp(lowering->names.items[i], name) == 0)
            return false;
    vector_push(lowering->arena, &lowering->names, name);
    return true;
}

const char *name_variable(Lowering *lowering, uint32_t id) {
    Entity *entity = &lowering->entities[id];
    const char *given = spirv_index_name(&lowering->index, id);
    if (!entity->name)
        entity->name = is_safe(given) && claim(lowering, given) ? given : lowering_format(lowering, "_%u", id);
    return entity->name;
}

const char *name_global(Lowering *lowering, uint32_t id, const char *fallback) {
    Entity *entity = &lowering->entities[id];
    if (entity->name)
        return entity->name;
    // glslang appends a function's parameter types to its name, after a parenthesis.
    const char *given = spirv_index_name(&lowering->index, id);
    given = given ? given : "";
    const char *stem = arena_string(lowering->arena, given, strcspn(given, "("));
    const char *name = lowering_format(lowering, "%s_%u", is_safe(stem) ? stem : fallback, id);
    entity->name = is_safe(name) && claim(lowering, name) ? name : lowering_format(lowering, "_%u", id);
    return entity->name;
}

static bool is_member(const char **members, uint32_t count, const char *name) {
    for (uint32_t i = 0; i < count; i++)
        if (members[i] && strcmp(members[i], name) == 0)
            return true;
    return false;
}

const char *name_member(Lowering *lowering, uint32_t structure, uint32_t member) {
    Entity *entity = &lowering->entities[structure];
    if (!entity->members) {
        uint32_t count = lowering_definition(lowering, structure)->count;
        entity->members = arena_array(lowering->arena, const char *, count);
        SPIRV_FOR_EACH (i, naming, &lowering->index.annotations[structure], SpvOpMemberName) {
            if (OPERAND(naming, member) >= count)
                continue;
            // A member that ends in a number, as `NAME_ID` does, could hide the type of a later one.
            const char *name = STRING_OPERAND(naming, name);
            const char *suffix = strrchr(name, '_');
            if (is_safe(name) && !(suffix && isdigit((unsigned char)suffix[1])) &&
                !is_member(entity->members, count, name))
                entity->members[OPERAND(naming, member)] = name;
        }
    }
    if (!entity->members[member])
        entity->members[member] = lowering_format(lowering, "_m%u", member);
    return entity->members[member];
}

const char *name_element(Lowering *lowering, const char *name, uint32_t index) {
    const char *element = lowering_format(lowering, "%s_%u", name, index);
    return claim(lowering, element) ? element : name_fresh(lowering, "element");
}

const char *name_given(Lowering *lowering, const char *name) {
    if (!is_safe(name) && strcmp(name, CONVENTION_ENTRY) != 0)
        lowering_decline(lowering, "the reference translator cannot rename anything to '%s'", name);
    return name;
}

const char *name_fresh(Lowering *lowering, const char *stem) {
    return lowering_format(lowering, "_%s%u", stem, ++lowering->serial);
}
