// What the flags of the spirv-cross program are, what they promise, and which go together.
#include "translator/spirv_cross/spirv_cross.h"

#define VALUES(...) .values = (const uint32_t[]){__VA_ARGS__}, .value_count = COUNT_OF(((uint32_t[]){__VA_ARGS__}))

static const OptionInfo table[] = {
#define X(name, setting, ...) {__VA_ARGS__},
    TRANSLATOR_OPTIONS(X)
#undef X
};

// What MoltenVK asks for on macOS 14, leaving out what it takes from the device.
static const struct {
    Option option;
    uint32_t value;
} moltenvk[] = {
    {OPTION_VERSION, 30100},      {OPTION_TEXTURE_BUFFER_NATIVE, 1}, {OPTION_TEXTURE_1D_AS_2D, 1},
    {OPTION_ARGUMENT_BUFFERS, 1}, {OPTION_PAD_FRAGMENT_OUTPUT, 1},   {OPTION_CHECK_DISCARDED_STORES, 1},
};

// Flags of the spirv-cross program that make no difference to MSL.
static const char *const idle_flags[] = {
    "--msl", "-V", "--vulkan-semantics", "--es", "--no-es", "--no-420pack-extension", "--separate-shader-objects",
};

// Flags of the spirv-cross program with which the MSL is meant to differ from the module, or to depend on data from
// the host. The oracle would take that for a fault. An entry that ends in '-' stands for all that start so.
static const char *const refused_flags[] = {
    "--fixup-clipspace",
    "--flatten-",
    "--flip-vert-y",
    "--mask-stage-output-",
    "--msl-add-shader-",
    "--msl-additional-fixed-sample-mask",
    "--msl-agx-manual-cube-grad-fixup",
    "--msl-arrayed-subpass-input",
    "--msl-auto-disable-rasterization",
    "--msl-capture-output",
    "--msl-combined-sampler-suffix",
    "--msl-default-point-size",
    "--msl-disable-",
    "--msl-dispatch-base",
    "--msl-domain-lower-left",
    "--msl-dynamic-buffer",
    "--msl-emulate-",
    "--msl-enable-frag-output-mask",
    "--msl-fixed-subgroup-size",
    "--msl-force-sample-rate-shading",
    "--msl-inline-uniform-block",
    "--msl-input-attachment-is-ds-attachment",
    "--msl-multi-patch-workgroup",
    "--msl-multiview",
    "--msl-multiview-",
    "--msl-raw-buffer-tese-input",
    "--msl-runtime-array-rich-descriptor",
    "--msl-sample-dref-lod-array-as-grad",
    "--msl-shader-",
    "--msl-swizzle-texture-samples",
    "--msl-vertex-for-tessellation",
    "--msl-view-index-from-device-index",
    "--rename-",
};

static bool is_listed(const char *flag, const char *const *list, size_t count) {
    for (size_t i = 0; i < count; i++) {
        size_t length = strlen(list[i]);
        if (strncmp(flag, list[i], length + (list[i][length - 1] != '-')) == 0)
            return true;
    }
    return false;
}

const OptionInfo *options_info(Option option) {
    return &table[option];
}

bool spirv_cross_is_idle(const char *flag) {
    return is_listed(flag, idle_flags, COUNT_OF(idle_flags));
}

bool spirv_cross_is_refused(const char *flag) {
    return is_listed(flag, refused_flags, COUNT_OF(refused_flags));
}

const char *spirv_cross_legal_values(Option option, uint32_t value) {
    if (option == OPTION_R32UI_ALIGNMENT && (value < 4 || (value & (value - 1))))
        return "a power of two from 4 up";
    return option == OPTION_ARGUMENT_BUFFER_TIER && value > 2 ? "0 (tier 1) or 1 (tier 2)" : NULL;
}

bool spirv_cross_apply_preset(Options *options, const char *name, Error *error) {
    if (strcmp(name, "moltenvk") != 0)
        return error_set(error, "unknown preset '%s'; the only one is moltenvk", name);
    for (size_t i = 0; i < COUNT_OF(moltenvk); i++)
        if (!options_given(options, moltenvk[i].option))
            options_set(options, moltenvk[i].option, moltenvk[i].value);
    return true;
}

static TargetNumber number(const Options *options, Option option) {
    return (TargetNumber){options_get(options, option), options_given(options, option) ? BASIS_STATED : BASIS_DEFAULT};
}

Target *options_target(Arena *arena, const Options *options) {
    Target target = {
        .version = number(options, OPTION_VERSION),
        .ios = options_get(options, OPTION_IOS),
        .indices_are_bindings = options_get(options, OPTION_DECORATION_BINDING),
        .sets_are_indices = options_get(options, OPTION_ARGUMENT_BUFFERS),
        .images_1d_as_2d = number(options, OPTION_TEXTURE_1D_AS_2D),
        .folds_texel_buffers = !options_get(options, OPTION_TEXTURE_BUFFER_NATIVE),
        .texel_buffer_width = number(options, OPTION_TEXEL_BUFFER_WIDTH),
        .row_alignment = number(options, OPTION_R32UI_ALIGNMENT),
        .row_alignment_constant = options_get(options, OPTION_R32UI_ALIGNMENT_CONSTANT),
        .guards_discarded_stores = options_get(options, OPTION_CHECK_DISCARDED_STORES),
        .omits_texture_fences = options_get(options, OPTION_NO_TEXTURE_FENCES),
    };
    return arena_copy(arena, &target, sizeof target);
}

uint32_t options_reconcile(Options *options, const Options *fixed, uint32_t topics) {
    // Bindings would be the ids in an argument buffer, where an emulated image needs two.
    if (options_get(options, OPTION_ARGUMENT_BUFFERS) && options_get(options, OPTION_DECORATION_BINDING))
        options_clear(options, options_given(fixed, OPTION_DECORATION_BINDING) ? OPTION_ARGUMENT_BUFFERS
                                                                               : OPTION_DECORATION_BINDING);
    // It is left to the author to keep clear of the indices that SPIRV-Cross picks itself.
    if (topics & TOPIC_PUSH_CONSTANTS)
        options_clear(options, OPTION_DECORATION_BINDING);
    // A runtime array of descriptors needs tier 2. Inside an argument buffer it needs its length too, from the
    // pipeline.
    if (topics & TOPIC_DESCRIPTOR_TABLE) {
        options_set(options, OPTION_ARGUMENT_BUFFER_TIER, 1);
        options_clear(options, OPTION_ARGUMENT_BUFFERS);
    }
    // Tier 1 on iOS has no writable textures.
    if (options_get(options, OPTION_ARGUMENT_BUFFERS) && options_get(options, OPTION_IOS))
        options_set(options, OPTION_ARGUMENT_BUFFER_TIER, 1);
    if (options_get(options, OPTION_TEXTURE_BUFFER_NATIVE))
        return 20100;
    return options_get(options, OPTION_ARGUMENT_BUFFERS) || options_get(options, OPTION_IOS) ? 20000 : 0;
}
