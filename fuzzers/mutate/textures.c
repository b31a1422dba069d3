// Images that take no atomics: sampling, gathers, fetches and queries, storage images of any format, and attachments.
#include "fuzzers/mutate/operators.h"

#include "spirv/requirements.h"

typedef enum {
    // What an instruction does
    USE_SAMPLER = 1 << 0,
    USE_COMPARES = 1 << 1,
    USE_PROJECTS = 1 << 2,
    USE_IMPLICIT = 1 << 3, // it takes derivatives
    USE_EXPLICIT = 1 << 4,
    USE_GATHERS = 1 << 5,
    USE_TEXEL = 1 << 6, // it has an integer coordinate
    // The kinds of image that it takes
    ON_LEVELS = 1 << 7, // a sampled one with mip levels
    ON_SAMPLES = 1 << 8,
    ON_BUFFER = 1 << 9,
    ON_STORAGE = 1 << 10,
    ON_ATTACHMENT = 1 << 11,
    ON_ANY = ON_LEVELS | ON_SAMPLES | ON_BUFFER | ON_STORAGE | ON_ATTACHMENT,
    SAMPLING = USE_SAMPLER | ON_LEVELS,
} Use;

typedef struct {
    SpvOp opcode;
    uint32_t use; // of Use
    Feature feature;
    uint32_t weight;
} ImageForm;

static const ImageForm forms[] = {
    {SpvOpImageSampleImplicitLod, SAMPLING | USE_IMPLICIT, FEATURE_SAMPLE, 8},
    {SpvOpImageSampleExplicitLod, SAMPLING | USE_EXPLICIT, FEATURE_SAMPLE, 6},
    {SpvOpImageSampleDrefImplicitLod, SAMPLING | USE_COMPARES | USE_IMPLICIT, FEATURE_SAMPLE, 6},
    {SpvOpImageSampleDrefExplicitLod, SAMPLING | USE_COMPARES | USE_EXPLICIT, FEATURE_SAMPLE, 6},
    {SpvOpImageSampleProjImplicitLod, SAMPLING | USE_PROJECTS | USE_IMPLICIT, FEATURE_SAMPLE, 2},
    {SpvOpImageSampleProjExplicitLod, SAMPLING | USE_PROJECTS | USE_EXPLICIT, FEATURE_SAMPLE, 1},
    {SpvOpImageSampleProjDrefImplicitLod, SAMPLING | USE_PROJECTS | USE_COMPARES | USE_IMPLICIT, FEATURE_SAMPLE, 2},
    {SpvOpImageSampleProjDrefExplicitLod, SAMPLING | USE_PROJECTS | USE_COMPARES | USE_EXPLICIT, FEATURE_SAMPLE, 1},
    {SpvOpImageGather, SAMPLING | USE_GATHERS, FEATURE_GATHER, 12},
    {SpvOpImageDrefGather, SAMPLING | USE_GATHERS | USE_COMPARES, FEATURE_GATHER, 10},
    {SpvOpImageFetch, USE_TEXEL | ON_LEVELS | ON_SAMPLES | ON_BUFFER, FEATURE_FETCH, 16},
    {SpvOpImageQueryLod, SAMPLING | USE_IMPLICIT, FEATURE_IMAGE_QUERY, 4},
    {SpvOpImageQuerySizeLod, ON_LEVELS, FEATURE_IMAGE_QUERY, 6},
    {SpvOpImageQuerySize, ON_SAMPLES | ON_BUFFER | ON_STORAGE, FEATURE_IMAGE_QUERY, 4},
    {SpvOpImageQueryLevels, ON_LEVELS, FEATURE_IMAGE_QUERY, 3},
    {SpvOpImageQuerySamples, ON_SAMPLES, FEATURE_IMAGE_QUERY, 8},
    {SpvOpImageRead, USE_TEXEL | ON_STORAGE, FEATURE_STORAGE_IMAGE, 8},
    {SpvOpImageWrite, USE_TEXEL | ON_STORAGE, FEATURE_STORAGE_IMAGE, 8},
    {SpvOpImageRead, ON_ATTACHMENT, FEATURE_ATTACHMENT, 16},
};

// One instruction in the making.
typedef struct {
    Site *site;
    const ImageForm *form;
    const SpirvInstruction *image; // its type
    uint32_t operands[12], count;
    uint32_t mask_place; // of the image operands, or 0 before the first
} ImageCall;

static Use kind_of(const SpirvInstruction *image) {
    if (OPERAND(image, dim) == SpvDimSubpassData)
        return ON_ATTACHMENT;
    if (OPERAND(image, sampled) == 2)
        return ON_STORAGE;
    return OPERAND(image, ms) ? ON_SAMPLES : OPERAND(image, dim) == SpvDimBuffer ? ON_BUFFER : ON_LEVELS;
}

static const SpirvInstruction *image_within(const SpirvModule *module, uint32_t type) {
    const SpirvInstruction *held = spirv_without_arrays(module, type);
    if (held->opcode == SpvOpTypeSampledImage)
        return spirv_definition(module, OPERAND(held, image_type));
    return held->opcode == SpvOpTypeImage ? held : NULL;
}

Features image_features(const SpirvInstruction *image) {
    return (OPERAND(image, depth) == 1 ? FEATURE(DEPTH_IMAGE) : 0) | (OPERAND(image, ms) ? FEATURE(MULTISAMPLE) : 0) |
           (kind_of(image) == ON_ATTACHMENT ? FEATURE(ATTACHMENT)
            : kind_of(image) == ON_STORAGE  ? FEATURE(STORAGE_IMAGE)
                                            : 0);
}

Features image_use_features(SpvOp opcode) {
    for (const ImageForm *form = forms; form < forms + COUNT_OF(forms); form++)
        if (form->opcode == opcode && !(form->use & (ON_STORAGE | ON_ATTACHMENT)))
            return (Features)1 << form->feature;
    return 0;
}

// The rules of SPIR-V and of Vulkan's "Image Operations". A depth image stands for one whose sampler compares.
static bool suits(const SpirvModule *module, uint32_t use, const SpirvInstruction *image) {
    SpvDim dim = OPERAND(image, dim);
    Numeric texel = numeric_of_type(module, OPERAND(image, sampled_type));
    if (!(use & kind_of(image)) || dim == SpvDimRect || texel.kind == NUMERIC_NONE || texel.width != WIDTH_32)
        return false;
    if (kind_of(image) == ON_STORAGE)
        return OPERAND(image, image_format) != SpvImageFormatUnknown && !OPERAND(image, ms);
    if ((use & USE_SAMPLER) && (OPERAND(image, depth) == 1) != !!(use & USE_COMPARES))
        return false;
    if ((use & USE_COMPARES) && (dim == SpvDim3D || texel.kind != NUMERIC_FLOAT))
        return false;
    if (use & USE_PROJECTS)
        return dim != SpvDimCube && !OPERAND(image, arrayed);
    return use & USE_GATHERS ? dim == SpvDim2D || dim == SpvDimCube : !(use & USE_TEXEL) || dim != SpvDimCube;
}

static SpvImageFormat any_format(Mutation *mutation, NumericKind kind) {
    static const SpvImageFormat formats[][3] = {
        [NUMERIC_UINT] = {SpvImageFormatRgba32ui, SpvImageFormatRgba16ui, SpvImageFormatRg32ui},
        [NUMERIC_INT] = {SpvImageFormatRgba32i, SpvImageFormatRgba8i, SpvImageFormatR16i},
        [NUMERIC_FLOAT] = {SpvImageFormatRgba32f, SpvImageFormatRgba8, SpvImageFormatRg16f},
    };
    return random_pick(mutation->random, formats[kind]);
}

static uint32_t new_image_type(Mutation *mutation, uint32_t use) {
    static const SpvDim dims[] = {SpvDim1D, SpvDim1D, SpvDim2D,   SpvDim2D,   SpvDim2D,
                                  SpvDim2D, SpvDim3D, SpvDimCube, SpvDimCube, SpvDimBuffer};
    for (;;) {
        SpvDim dim = use & ON_ATTACHMENT ? SpvDimSubpassData : random_pick(mutation->random, dims);
        bool stores =
            (use & ON_STORAGE) && ((use & ON_ANY) == ON_STORAGE || mutation_uses(mutation, FEATURE(STORAGE_IMAGE), 50));
        bool is_flat = dim == SpvDim2D || dim == SpvDimSubpassData;
        bool ms =
            is_flat && !stores && ((use & ON_ANY) == ON_SAMPLES || mutation_uses(mutation, FEATURE(MULTISAMPLE), 60));
        bool depth = !stores &&
                     (dim == SpvDim2D || dim == SpvDimCube || (dim == SpvDim1D && mutation_percent(mutation, 3))) &&
                     ((use & USE_COMPARES) || mutation_uses(mutation, FEATURE(DEPTH_IMAGE), 40));
        bool arrayed = (dim == SpvDim1D || dim == SpvDim2D || dim == SpvDimCube) && mutation_percent(mutation, 40);
        NumericKind kind =
            depth || mutation_percent(mutation, 65) ? NUMERIC_FLOAT : mutation_any_integer(mutation, 1).kind;
        uint32_t operands[] = {mutation_type(mutation, NUMERIC_SCALAR(kind)),
                               dim,
                               depth,
                               arrayed,
                               ms,
                               stores || dim == SpvDimSubpassData ? 2 : 1,
                               stores ? any_format(mutation, kind) : SpvImageFormatUnknown};
        if (suits(mutation->module, use, &(SpirvInstruction){SpvOpTypeImage, 0, 0, COUNT_OF(operands), operands}))
            return mutation_intern(mutation, SpvOpTypeImage, operands, COUNT_OF(operands));
    }
}

static uint32_t new_image(Mutation *mutation, uint32_t use) {
    uint32_t type = new_image_type(mutation, use);
    Use kind = kind_of(spirv_definition(mutation->module, type));
    if ((kind & (ON_LEVELS | ON_SAMPLES)) && mutation_percent(mutation, 60))
        type = mutation_intern(mutation, SpvOpTypeSampledImage, SPIRV_WORDS(type));
    if (kind != ON_ATTACHMENT)
        return mutation_new_descriptors(mutation, SpvStorageClassUniformConstant, type);
    uint32_t index = spirv_next_number(mutation->module, SpvDecorationInputAttachmentIndex);
    index = index ? index : ATTACHMENT_START;
    uint32_t variable =
        index < ATTACHMENT_END ? mutation_new_descriptor(mutation, SpvStorageClassUniformConstant, type) : 0;
    if (variable)
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationInputAttachmentIndex, index));
    return variable;
}

static uint32_t find_image(Site *site, const ImageForm *form) {
    Mutation *mutation = site->mutation;
    const Words *globals = &mutation->analysis.globals;
    Access access = form->opcode == SpvOpImageWrite ? ACCESS_WRITE : ACCESS_READ;
    for (uint32_t i = 0; i < globals->count; i++) {
        const SpirvInstruction *image = image_within(mutation->module, site_pointee(site, globals->items[i]));
        if (image && suits(mutation->module, form->use, image) && mutation_percent(mutation, 40) &&
            (site_access(mutation, site->position, globals->items[i]) & access))
            return globals->items[i];
    }
    return new_image(mutation, form->use);
}

// The image, with a sampler if the form wants one. A sampler of its own may be one that compares or one that does not.
static uint32_t load_handle(const ImageCall *call, uint32_t variable) {
    Site *site = call->site;
    Mutation *mutation = site->mutation;
    uint32_t handle = site_load_descriptor(site, variable);
    bool is_combined = spirv_type_of(mutation->module, handle) != call->image->id;
    if (is_combined == !!(call->form->use & USE_SAMPLER))
        return handle;
    if (is_combined)
        return site_emit_like(site, handle, SpvOpImage, call->image->id, SPIRV_WORDS(handle));
    uint32_t type = mutation_intern(mutation, SpvOpTypeSampler, NULL, 0);
    uint32_t samplers = mutation_new_descriptors(mutation, SpvStorageClassUniformConstant, type);
    if (!samplers)
        return 0;
    uint32_t sampler = site_load_descriptor(site, samplers);
    bool varies = spirv_decoration(mutation->module, sampler, SpvDecorationNonUniform, NULL);
    type = mutation_intern(mutation, SpvOpTypeSampledImage, SPIRV_WORDS(call->image->id));
    return site_emit_like(site, varies ? sampler : handle, SpvOpSampledImage, type, SPIRV_WORDS(handle, sampler));
}

// Without the layer.
static uint32_t axes_of(const SpirvInstruction *image) {
    SpvDim dim = OPERAND(image, dim);
    return dim == SpvDim1D || dim == SpvDimBuffer ? 1 : dim == SpvDim3D || dim == SpvDimCube ? 3 : 2;
}

static uint32_t floats(const ImageCall *call, uint32_t lanes) {
    Numeric numeric = {NUMERIC_FLOAT, lanes};
    return mutation_percent(call->site->mutation, 75) ? site_varying(call->site, numeric)
                                                      : site_value(call->site, numeric, 0);
}

// Image operands come in the order of their bits.
static void add_image_operand(ImageCall *call, SpvImageOperandsMask bit, uint32_t value) {
    if (!call->mask_place)
        call->mask_place = call->count++;
    call->operands[call->mask_place] |= bit;
    call->operands[call->count++] = value;
    spirv_enable(call->site->mutation->module, SPIRV_IMAGE_OPERAND, bit);
}

static uint32_t constant_offset(Mutation *mutation, uint32_t lanes) {
    uint64_t bits[4] = {0};
    for (uint32_t i = 0; i < lanes; i++)
        bits[i] = (uint64_t)mutation_below(mutation, 7) - 3;
    return mutation_compose(mutation, (Numeric){NUMERIC_INT, lanes}, bits);
}

static void add_offset(ImageCall *call) {
    Mutation *mutation = call->site->mutation;
    uint32_t axes = axes_of(call->image), choice = call->form->use & USE_GATHERS ? mutation_below(mutation, 3) : 0;
    // Metal has no offset for 1D textures.
    if (OPERAND(call->image, dim) == SpvDimCube || mutation_percent(mutation, axes == 1 ? 90 : 60))
        return;
    if (call->form->use & USE_TEXEL) { // the sum must be in range
        add_image_operand(call, SpvImageOperandsConstOffsetMask,
                          mutation_constant(mutation, (Numeric){NUMERIC_INT, axes}, 1));
    } else if (choice < 2) {
        uint32_t offset =
            choice ? site_bounded(call->site, (Numeric){NUMERIC_INT, axes}, 4) : constant_offset(mutation, axes);
        add_image_operand(call, choice ? SpvImageOperandsOffsetMask : SpvImageOperandsConstOffsetMask, offset);
    } else {
        uint32_t offsets[4];
        for (uint32_t i = 0; i < 4; i++)
            offsets[i] = constant_offset(mutation, axes);
        uint32_t type = mutation_array(mutation, spirv_type_of(mutation->module, offsets[0]), 4);
        add_image_operand(call, SpvImageOperandsConstOffsetsMask,
                          mutation_declare(mutation, SpvOpConstantComposite, type, offsets, 4));
    }
}

static void add_sampling_operands(ImageCall *call) {
    Mutation *mutation = call->site->mutation;
    uint32_t use = call->form->use, axes = axes_of(call->image);
    bool is_query = call->form->opcode == SpvOpImageQueryLod;
    call->operands[call->count++] =
        floats(call, axes + (!is_query && OPERAND(call->image, arrayed)) + !!(use & USE_PROJECTS));
    if (is_query)
        return;
    if (use & (USE_COMPARES | USE_GATHERS))
        call->operands[call->count++] =
            use & USE_COMPARES ? floats(call, 1) : mutation_word(mutation, mutation_below(mutation, 4));
    bool has_level = (use & USE_EXPLICIT) && mutation_percent(mutation, 55);
    Numeric scalar = NUMERIC_SCALAR(NUMERIC_FLOAT), gradient = {NUMERIC_FLOAT, axes};
    bool is_zero = mutation_percent(mutation, 20);
    if ((use & USE_IMPLICIT) && mutation_percent(mutation, 35))
        add_image_operand(call, SpvImageOperandsBiasMask,
                          is_zero ? mutation_number(mutation, scalar, 0) : floats(call, 1));
    if (has_level) {
        add_image_operand(call, SpvImageOperandsLodMask,
                          is_zero ? mutation_number(mutation, scalar, 0) : floats(call, 1));
    } else if (use & USE_EXPLICIT) {
        for (uint32_t i = 0; i < 2; i++)
            add_image_operand(call, SpvImageOperandsGradMask,
                              is_zero ? mutation_number(mutation, gradient, 0) : floats(call, axes));
    }
    add_offset(call);
    if (!has_level && !(use & USE_GATHERS) && mutation_percent(mutation, axes == 1 ? 2 : 12))
        add_image_operand(call, SpvImageOperandsMinLodMask, floats(call, 1));
}

static void add_operands(ImageCall *call, Numeric texel) {
    Site *site = call->site;
    Mutation *mutation = site->mutation;
    Use kind = kind_of(call->image);
    SpvOp opcode = call->form->opcode;
    Numeric number = mutation_any_integer(mutation, 1);
    if (call->form->use & USE_SAMPLER) {
        add_sampling_operands(call);
        return;
    }
    // Metal's 1D textures have no mip levels.
    uint32_t levels = OPERAND(call->image, dim) == SpvDim1D || mutation_percent(mutation, 50) ? 1 : 2;
    if (opcode == SpvOpImageQuerySizeLod)
        call->operands[call->count++] = site_bounded(site, number, levels);
    if (kind == ON_ATTACHMENT)
        call->operands[call->count++] = mutation_constant(mutation, (Numeric){NUMERIC_INT, 2}, 0);
    else if (call->form->use & USE_TEXEL)
        call->operands[call->count++] = site_coordinate(site, call->image);
    else
        return;
    if (opcode == SpvOpImageWrite)
        call->operands[call->count++] = site_value(site, texel, 1);
    if (kind == ON_LEVELS && mutation_percent(mutation, 85))
        add_image_operand(call, SpvImageOperandsLodMask, site_bounded(site, number, levels));
    if (kind == ON_LEVELS)
        add_offset(call);
    if (OPERAND(call->image, ms))
        add_image_operand(call, SpvImageOperandsSampleMask, site_bounded(site, number, 2));
}

static Numeric result_of(const ImageCall *call, Numeric texel) {
    Mutation *mutation = call->site->mutation;
    uint32_t axes = OPERAND(call->image, dim) == SpvDimCube ? 2 : axes_of(call->image);
    switch (call->form->opcode) {
    case SpvOpImageQueryLod: return (Numeric){NUMERIC_FLOAT, 2};
    case SpvOpImageQueryLevels:
    case SpvOpImageQuerySamples: return mutation_any_integer(mutation, 1);
    case SpvOpImageQuerySize:
    case SpvOpImageQuerySizeLod: return mutation_any_integer(mutation, axes + OPERAND(call->image, arrayed));
    default:
        return (call->form->use & (USE_COMPARES | USE_GATHERS)) == USE_COMPARES ? NUMERIC_SCALAR(texel.kind) : texel;
    }
}

static const ImageForm *pick_form(Site *site) {
    Mutation *mutation = site->mutation;
    bool is_fragment = mutation->analysis.stage == SpvExecutionModelFragment;
    uint32_t excluded = (is_fragment ? 0 : ON_ATTACHMENT) | (is_fragment && site_is_uniform(site) ? 0 : USE_IMPLICIT) |
                        (mutation->allowed & FEATURE(DEPTH_IMAGE) ? 0 : USE_COMPARES);
    const ImageForm *chosen = NULL;
    uint32_t total = 0;
    for (const ImageForm *form = forms; form < forms + COUNT_OF(forms); form++)
        if ((mutation->allowed >> form->feature & 1) && !(form->use & excluded) &&
            (form->use != ON_SAMPLES || (mutation->allowed & FEATURE(MULTISAMPLE))) &&
            mutation_below(mutation, total += form->weight) < form->weight)
            chosen = form;
    return chosen;
}

bool operator_use_image(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    const ImageForm *form = site_region(&site)->in_spin_loop ? NULL : pick_form(&site);
    uint32_t variable = form ? find_image(&site, form) : 0;
    if (!variable)
        return false;
    ImageCall call = {&site, form, image_within(mutation->module, site_pointee(&site, variable)), .count = 1};
    Numeric texel = {numeric_of_type(mutation->module, OPERAND(call.image, sampled_type)).kind, 4};
    add_operands(&call, texel);
    // Last, since nothing may come between an OpSampledImage and its use.
    call.operands[0] = load_handle(&call, variable);
    if (!call.operands[0])
        return false;
    uint32_t type = form->opcode == SpvOpImageWrite ? 0 : mutation_type(mutation, result_of(&call, texel));
    uint32_t result = site_emit(&site, form->opcode, type, call.operands, call.count);
    if (result)
        site_observe(&site, result);
    return true;
}
