// New variables: buffers, uniform blocks, images, and the memory of an invocation or a workgroup.
#include "fuzzers/mutate/site.h"

enum {
    BINDING_LIMIT = 24, // Metal has 31 buffer slots, and translators keep some for themselves
    SAMPLER_LIMIT = 16,
};

uint32_t mutation_new_global(Mutation *mutation, SpvStorageClass storage, uint32_t type, uint32_t initializer) {
    uint32_t pointer = mutation_pointer_type(mutation, storage, type);
    uint32_t operands[] = {storage, initializer};
    mutation->untidy = true; // in case it stays unused
    return mutation_declare(mutation, SpvOpVariable, pointer, operands, initializer ? 2 : 1);
}

static uint32_t slots_of(const SpirvModule *module, uint32_t type) {
    uint32_t length = spirv_opcode_of(module, type) == SpvOpTypeArray ? spirv_part_count(module, type) : 1;
    return length ? length : 1;
}

// Bindings are unique across sets and leave room for arrays, so that they can serve as Metal's indices.
static uint32_t free_binding(const SpirvModule *module, uint32_t slots) {
    uint32_t binding = 0;
    SPIRV_FOR_EACH (i, other, &module->instructions, SpvOpDecorate) {
        if (!spirv_decorates(other, SpvDecorationBinding))
            continue;
        uint32_t first = OPERAND(other, parameter),
                 end = first + slots_of(module, spirv_pointee(module, OPERAND(other, target)));
        if (binding < end && first < binding + slots) {
            binding = end;
            i = 0;
        }
    }
    return binding;
}

// Another view of a buffer that is there, of the same kind and with as many descriptors; 0 if there is none.
static uint32_t share_binding(Mutation *mutation, SpvStorageClass storage, uint32_t type) {
    SpirvModule *module = mutation->module;
    const Words *globals = &mutation->analysis.globals;
    for (uint32_t i = 0; storage != SpvStorageClassUniformConstant && i < globals->count; i++) {
        uint32_t other = globals->items[i], held = spirv_pointee(module, other), set = 0, binding = 0;
        uint32_t block = spirv_without_arrays(module, held)->id;
        if (spirv_storage_class(module, other) != storage ||
            spirv_opcode_of(module, held) != spirv_opcode_of(module, type) ||
            slots_of(module, held) != slots_of(module, type) ||
            analysis_has(&mutation->analysis, block, FACT_BUFFER_BLOCK) !=
                analysis_has(&mutation->analysis, spirv_without_arrays(module, type)->id, FACT_BUFFER_BLOCK) ||
            spirv_decoration(module, other, SpvDecorationRestrict, NULL) ||
            spirv_member_decoration(module, block, 0, SpvDecorationRestrict, NULL))
            continue;
        spirv_decoration(module, other, SpvDecorationDescriptorSet, &set);
        spirv_decoration(module, other, SpvDecorationBinding, &binding);
        uint32_t variable = mutation_new_global(mutation, storage, type, 0);
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationDescriptorSet, set));
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationBinding, binding));
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationAliased));
        if (!spirv_decoration(module, other, SpvDecorationAliased, NULL))
            mutation_decorate(mutation, SPIRV_WORDS(other, SpvDecorationAliased));
        return variable;
    }
    return 0;
}

uint32_t mutation_new_descriptor(Mutation *mutation, SpvStorageClass storage, uint32_t type) {
    uint32_t shared = mutation_uses(mutation, FEATURE(SHARED_BINDING), 70) ? share_binding(mutation, storage, type) : 0;
    if (shared)
        return shared;
    uint32_t slots = slots_of(mutation->module, type);
    uint32_t binding = free_binding(mutation->module, slots);
    SpvOp held = spirv_without_arrays(mutation->module, type)->opcode;
    uint32_t limit = held == SpvOpTypeSampler || held == SpvOpTypeSampledImage ? SAMPLER_LIMIT : BINDING_LIMIT;
    if (binding > limit || slots > limit - binding)
        return 0;
    if (spirv_opcode_of(mutation->module, type) == SpvOpTypeRuntimeArray)
        mutation_require_descriptor_tables(mutation);
    uint32_t variable = mutation_new_global(mutation, storage, type, 0);
    mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationDescriptorSet, mutation_percent(mutation, 15)));
    mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationBinding, binding));
    return variable;
}

uint32_t mutation_new_descriptors(Mutation *mutation, SpvStorageClass storage, uint32_t type) {
    if (mutation_uses(mutation, FEATURE(DESCRIPTOR_ARRAY), 50))
        type = mutation_array(mutation, type, 2);
    else if (mutation_uses(mutation, FEATURE(DESCRIPTOR_TABLE), 50))
        type = mutation_array(mutation, type, 0);
    return mutation_new_descriptor(mutation, storage, type);
}

uint32_t mutation_new_buffer(Mutation *mutation, uint32_t held) {
    uint32_t version = mutation->module->version;
    bool old_style = version < 0x10300 || (version == 0x10300 && mutation_uses(mutation, FEATURE(UNIFORM), 25));
    bool std140 = mutation_uses(mutation, FEATURE(UNIFORM), 30);
    uint32_t type = mutation_block(mutation, held, std140 ? PACKING_STD140 : PACKING_STD430,
                                   mutation_percent(mutation, 40) ? SHAPE_OPEN_ENDED : 0,
                                   old_style ? SpvDecorationBufferBlock : SpvDecorationBlock);
    return mutation_new_descriptors(mutation, old_style ? SpvStorageClassUniform : SpvStorageClassStorageBuffer, type);
}

static bool has_global(const Mutation *mutation, SpvStorageClass storage) {
    return spirv_find_global(mutation->module, SpvOpVariable, SPIRV_WORDS(storage));
}

uint32_t mutation_new_uniform(Mutation *mutation, uint32_t held) {
    bool pushed = mutation_percent(mutation, 35) && !has_global(mutation, SpvStorageClassPushConstant);
    uint32_t type = mutation_block(mutation, held, pushed ? PACKING_STD430 : PACKING_STD140, 0, SpvDecorationBlock);
    if (pushed)
        return mutation_new_global(mutation, SpvStorageClassPushConstant, type, 0);
    return mutation_is_broad(mutation) ? mutation_new_descriptors(mutation, SpvStorageClassUniform, type)
                                       : mutation_new_descriptor(mutation, SpvStorageClassUniform, type);
}

uint32_t mutation_address_type(Mutation *mutation, uint32_t held) {
    uint32_t block = mutation_block(mutation, held, PACKING_STD430,
                                    mutation_percent(mutation, 25) ? SHAPE_OPEN_ENDED : 0, SpvDecorationBlock);
    return mutation_pointer_type(mutation, SpvStorageClassPhysicalStorageBuffer, block);
}

uint32_t mutation_new_address_holder(Mutation *mutation, uint32_t held) {
    uint32_t type = mutation_address_block(mutation, mutation_address_type(mutation, held));
    bool old_style = mutation->module->version < 0x10300;
    if (mutation_percent(mutation, 60) && !has_global(mutation, SpvStorageClassPushConstant))
        return mutation_new_global(mutation, SpvStorageClassPushConstant, type, 0);
    bool uniform = old_style || mutation_percent(mutation, 60);
    return mutation_new_descriptor(mutation, uniform ? SpvStorageClassUniform : SpvStorageClassStorageBuffer, type);
}

static SpvImageFormat format_of(Numeric texel) {
    if (texel.kind == NUMERIC_FLOAT)
        return SpvImageFormatR32f;
    if (texel.width == WIDTH_64)
        return texel.kind == NUMERIC_INT ? SpvImageFormatR64i : SpvImageFormatR64ui;
    return texel.kind == NUMERIC_INT ? SpvImageFormatR32i : SpvImageFormatR32ui;
}

uint32_t mutation_new_image(Mutation *mutation, uint32_t texel) {
    static const struct {
        Features feature;
        SpvDim dim;
    } kinds[] = {{FEATURE(IMAGE_BUFFER), SpvDimBuffer},
                 {FEATURE(IMAGE_1D), SpvDim1D},
                 {FEATURE(IMAGE_2D), SpvDim2D},
                 {FEATURE(IMAGE_3D), SpvDim3D},
                 {FEATURE(IMAGE_CUBE), SpvDimCube}};
    Features lacking = mutation_lacks(mutation, FEATURES_IMAGE);
    Features usable = lacking ? lacking : mutation->allowed & FEATURES_IMAGE;
    if (!usable)
        return 0;
    uint32_t kind = 0;
    do
        kind = mutation_below(mutation, COUNT_OF(kinds));
    while (!(usable & kinds[kind].feature));
    SpvDim dim = kinds[kind].dim;
    bool arrayed = dim != SpvDimBuffer && dim != SpvDim3D && mutation_uses(mutation, FEATURE(IMAGE_ARRAYED), 70);
    SpvImageFormat format = format_of(numeric_of_type(mutation->module, texel));
    uint32_t type = mutation_intern(mutation, SpvOpTypeImage, SPIRV_WORDS(texel, dim, 0, arrayed, 0, 2, format));
    return mutation_new_descriptors(mutation, SpvStorageClassUniformConstant, type);
}

// Stores to the part at the end of the path: as a whole, or else to each of its own parts.
static void initialize_part(Site *site, uint32_t *path, uint32_t count, uint32_t type, uint32_t whole_percent) {
    Mutation *mutation = site->mutation;
    const SpirvModule *module = mutation->module;
    Numeric numeric = numeric_of_type(module, type);
    if (numeric.kind == NUMERIC_NONE && mutation_is_copyable(mutation, type, 0) &&
        !mutation_percent(mutation, whole_percent)) {
        // Translators take the distances in a block of built-ins only one by one.
        bool is_built_in = spirv_member_decoration(module, type, 0, SpvDecorationBuiltIn, NULL);
        for (uint32_t part = 0; part < spirv_part_count(module, type); part++) {
            path[count] = mutation_word(mutation, part);
            initialize_part(site, path, count + 1, spirv_part_type(module, type, part), is_built_in ? 0 : 100);
        }
        return;
    }
    uint32_t pointer =
        count == 1
            ? path[0]
            : site_emit(site, SpvOpAccessChain,
                        mutation_pointer_type(mutation, spirv_storage_class(module, path[0]), type), path, count);
    bool is_mesh_indices = analysis_has(&mutation->analysis, path[0], FACT_NON_WRITABLE);
    site_store(site, pointer,
               is_mesh_indices ? mutation_compose(mutation, numeric, (const uint64_t[]){2, 0, 1})
                               : mutation_any_constant_of(mutation, type));
}

void mutation_initialize(Mutation *mutation, uint32_t variable) {
    const SpirvModule *module = mutation->module;
    bool is_output = spirv_storage_class(module, variable) == SpvStorageClassOutput;
    Site site = site_in_prologue(mutation, is_output ? mutation->analysis.mesh_sizes : NULL);
    uint32_t type = mutation_stage_type(mutation, variable), path[4] = {variable}, count = 1;
    if (analysis_is_arrayed(&mutation->analysis, variable))
        path[count++] = site_own_index(&site);
    bool is_seldom_whole =
        type_is_block(module, type) || spirv_decoration(module, variable, SpvDecorationBuiltIn, NULL);
    initialize_part(&site, path, count, type, !(mutation->allowed & FEATURE(WHOLE)) ? 0 : is_seldom_whole ? 3 : 60);
    analysis_facts(&mutation->analysis, variable)->flags |= FACT_READY;
}

uint32_t mutation_new_variable(Mutation *mutation, SpvStorageClass storage, uint32_t type) {
    if (mutation->analysis.stage == SpvExecutionModelMax ||
        (storage == SpvStorageClassWorkgroup && !analysis_has_workgroups(&mutation->analysis)))
        return 0;
    bool is_declared = storage == SpvStorageClassPrivate && mutation_percent(mutation, 40);
    uint32_t initializer = is_declared ? mutation_any_constant_of(mutation, type) : 0;
    // VUID-StandaloneSpirv-OpVariable-04734 lets workgroup memory start as zeroes.
    if (storage == SpvStorageClassWorkgroup && mutation_is_broad(mutation) && mutation_percent(mutation, 35))
        initializer = spirv_intern(mutation->module, SpvOpConstantNull, type, NULL, 0);
    uint32_t variable = mutation_new_global(mutation, storage, type, initializer);
    if (!initializer)
        mutation_initialize(mutation, variable);
    return variable;
}

uint32_t mutation_new_scratch(Mutation *mutation, SpvStorageClass storage, uint32_t held) {
    mutation->untidy = true;
    return mutation_new_variable(mutation, storage, mutation_shape(mutation, held, SHAPE_BOOLS));
}

uint32_t mutation_new_local(Mutation *mutation, uint32_t position, uint32_t type, uint32_t initializer) {
    SpirvModule *module = mutation->module;
    Analysis *analysis = &mutation->analysis;
    uint32_t pointer = mutation_pointer_type(mutation, SpvStorageClassFunction, type);
    uint32_t operands[] = {SpvStorageClassFunction, initializer};
    SpirvInstruction *variable = spirv_make(module, SpvOpVariable, pointer, operands, initializer ? 2 : 1);
    const SpirvInstruction *label =
        analysis_at(analysis, analysis_region(analysis, position)->function->blocks.items[0].first);
    spirv_insert(module, spirv_position(module, label) + 1, variable);
    analysis_note(analysis, variable);
    if (spirv_opcode_of(module, type) == SpvOpTypePointer)
        mutation_decorate(mutation, SPIRV_WORDS(variable->id, SpvDecorationAliasedPointer));
    return variable->id;
}
