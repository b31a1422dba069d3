// What SPIRV-Cross says when it fails, and the names that it makes up.
#include "translator/spirv_cross/spirv_cross.h"

// Messages that speak of the translator's own state, or of the C++ library's, and not of the module. Any other is
// taken for a refusal: a missed crash costs less than a false one.
static const char *const internal_errors[] = {
    "nullptr",
    "Bad cast",
    "Overwriting a variant",
    "Cannot resolve expression type",
    "while looping over it",
    "loop is soft locked",
    "Popping empty indent stack",
    "Must be a SPIRV-Cross bug",
    "Shouldn't reach",
    "stream() out of range",
    "Member index is out of bounds",
    "no default expression representation",
    "Cannot subdivide a scalar",
    "Interface index is unknown",
    "std::bad_",
    "basic_string",
    "::_M_",
    "map::at",
};

void spirv_cross_fail(Arena *arena, Translation *translation, const char *message) {
    translation_decline(arena, translation, message);
    for (size_t i = 0; i < COUNT_OF(internal_errors); i++)
        if (strstr(translation->message, internal_errors[i]))
            translation->status = TRANSLATION_CRASHED;
}

const char *spirv_cross_complaint(const char *output) {
    static const char exception[] = "threw an exception: ";
    if (strstr(output, exception))
        return strstr(output, exception) + strlen(exception);
    return strcasestr(output, "\nBasic:") ? TRANSLATOR_PRINTED_USAGE : NULL;
}

bool spirv_cross_owns_frame(const char *function) {
    return strstr(function, "spirv_cross") || strstr(function, "spvc_");
}

const char *spirv_cross_frame_name(const char *function) {
    static const char *const containers[] = {"SmallVector", "VectorView", "Variant::", "variant_get"};
    for (size_t i = 0; i < COUNT_OF(containers); i++)
        if (strstr(function, containers[i]))
            return NULL;
    // Projects rename the namespace.
    const char *inside = strstr(function, "spirv_cross::");
    return inside ? inside + strlen("spirv_cross::") : function;
}

Strings translator_made_up_names(void) {
    static const char *const names[] = {
        // clang-format off
        "main0", "in", "out", "m_0", "_m0", "spvImage2DAtomicCoord", "spvTexelBufferCoord",
        "spvLinearTextureAlignment", "spvDescriptorSet0", "spvImageFence", "gl_HelperInvocation", "gl_FragCoord",
        // clang-format on
    };
    return (Strings){(const char **)names, COUNT_OF(names)};
}

const char *translator_made_up_ending(Random *random) {
    static const char *const endings[] = {"", "", "_atomic", "_atomic", "_1", "0", "Smplr", "BufferSize", "_tmp"};
    return random_pick(random, endings);
}
