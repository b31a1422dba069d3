// The preset: how MoltenVK sets up SPIRV-Cross (MVKPipeline.mm and SPIRVToMSLConverter.cpp), on an Apple GPU under
// macOS 14.
#include "spirv/layout.h"
#include "spirv/types.h"
#include "translator/spirv_cross/spirv_cross.h"

#include <stdlib.h>

// A pipeline layout gives a runtime array its length. Few resources can be bound outside an argument buffer.
enum { RUNTIME_LENGTH = 256, DISCRETE_RUNTIME_LENGTH = 8 };
enum { SUBGROUP_SIZE = 32 };
// SPIRV-Cross's numbers for the bindings of its own buffers in a set.
#define SWIZZLES_BINDING (~1U)
#define LARGEST_INLINE_BLOCK 65536U
#define SIZES_BINDING (~2U)

static void suggest(Options *options, Option option, uint32_t value) {
    if (options_given(options, option))
        return;
    options_set(options, option, value);
    options->from_preset[option] = true;
}

bool spirv_cross_apply_preset(Options *options, const char *name, Error *error) {
    static const Option switches[] = {OPTION_TEXTURE_BUFFER_NATIVE,  OPTION_TEXTURE_1D_AS_2D,
                                      OPTION_ARGUMENT_BUFFERS,       OPTION_PAD_FRAGMENT_OUTPUT,
                                      OPTION_CHECK_DISCARDED_STORES, OPTION_MAINTENANCE8};
    if (strcmp(name, "moltenvk") != 0)
        return error_set(error, "unknown preset '%s'; there are moltenvk and wgpu", name);
    options_set(options, OPTION_MOLTENVK, 1);
    suggest(options, OPTION_VERSION, 30100);
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        suggest(options, switches[i], 1);
    return true;
}

static bool has_built_in(const SpirvModule *module, SpvBuiltIn built_in) {
    SPIRV_FOR_EACH (i, it, &module->instructions, SpvOpDecorate)
        if (it->count > 2 && it->operands[1] == SpvDecorationBuiltIn && it->operands[2] == built_in)
            return true;
    return false;
}

// Masks and ballots are cut to the size.
static bool needs_subgroup_size(const SpirvModule *module) {
    SPIRV_FOR_EACH (i, it, &module->instructions, SpvOpCapability)
        if (it->operands[0] == SpvCapabilityGroupNonUniformBallot || it->operands[0] == SpvCapabilitySubgroupBallotKHR)
            return true;
    return has_built_in(module, SpvBuiltInSubgroupSize);
}

// An option is left out where it can make no difference, so that a program that lacks it still serves.
void options_settle_preset(Options *options, const SpirvModule *module, SpvExecutionModel stage) {
    suggest(options, OPTION_ARGUMENT_BUFFER_TIER, 1);
    if (target_stage_set(stage) & STAGES_POSITION)
        suggest(options, OPTION_FLIP_Y, 1);
    bool has_simd = !options_get(options, OPTION_EMULATE_SUBGROUPS) &&
                    (!options_get(options, OPTION_IOS) || options_get(options, OPTION_IOS_SIMDGROUP_FUNCTIONS));
    if (has_simd && (target_stage_set(stage) & (STAGES_COMPUTE | STAGES_FRAGMENT | STAGES_CONTROL)) &&
        needs_subgroup_size(module))
        suggest(options, OPTION_FIXED_SUBGROUP_SIZE, SUBGROUP_SIZE);
    SPIRV_FOR_EACH (i, pointer, &module->instructions, SpvOpTypeForwardPointer)
        suggest(options, OPTION_REPLACE_RECURSIVE_INPUTS, 1);
}

static bool asks_if_helper(const SpirvModule *module) {
    SPIRV_FOR_EACH (i, query, &module->instructions, SpvOpIsHelperInvocationEXT)
        return true;
    return has_built_in(module, SpvBuiltInHelperInvocation);
}

void options_open_preset(Options *options, const SpirvModule *module, const char *msl) {
    static const Option open[] = {OPTION_VERSION, OPTION_TEXTURE_1D_AS_2D, OPTION_ARGUMENT_BUFFERS};
    for (size_t i = 0; i < COUNT_OF(open); i++)
        if (options->from_preset[open[i]])
            options_clear(options, open[i]);
    // Only Apple's GPUs run on after a discard, and only for them does MoltenVK ask for guards. The MSL shows
    // that it did by a question that the module does not ask.
    if (options->from_preset[OPTION_CHECK_DISCARDED_STORES] &&
        (!strstr(msl, "simd_is_helper_thread") || asks_if_helper(module)))
        options_clear(options, OPTION_CHECK_DISCARDED_STORES);
    // It is on by default, and MVK_CONFIG_SHADER_CONVERSION_FLIP_VERTEX_Y turns it off.
    if (strstr(msl, "gl_Position.y = -("))
        suggest(options, OPTION_FLIP_Y, 1);
}

// ---- The pipeline layout

typedef struct {
    DescriptorPlace place;
    uint32_t count;
    uint32_t block; // the type of an element
    uint32_t attachment;
    bool is_attachment, has_texture, has_buffer, has_sampler;
} Descriptor;

typedef Vector(Descriptor) Descriptors;

static int compare_places(const void *left, const void *right) {
    DescriptorPlace a = ((const Descriptor *)left)->place, b = ((const Descriptor *)right)->place;
    return a.set != b.set ? (a.set > b.set) - (a.set < b.set) : (a.binding > b.binding) - (a.binding < b.binding);
}

static bool describe(const SpirvModule *module, const SpirvInstruction *variable, const TargetResources *resources,
                     Descriptor *descriptor) {
    DescriptorPlace *place = &descriptor->place;
    const SpirvInstruction *type = spirv_pointee_type(module, variable->id);
    if (!type || !spirv_decoration(module, variable->id, SpvDecorationBinding, &place->binding))
        return false;
    spirv_decoration(module, variable->id, SpvDecorationDescriptorSet, &place->set);
    uint32_t length = target_has_argument_buffer(resources, place->set) ? RUNTIME_LENGTH : DISCRETE_RUNTIME_LENGTH;
    for (descriptor->count = 1; type->opcode == SpvOpTypeArray || type->opcode == SpvOpTypeRuntimeArray;) {
        descriptor->count *=
            type->opcode == SpvOpTypeArray ? spirv_constant_or(module, OPERAND(type, length), length) : length;
        type = spirv_definition(module, type->operands[0]);
    }
    descriptor->block = type->id;
    descriptor->is_attachment =
        spirv_decoration(module, variable->id, SpvDecorationInputAttachmentIndex, &descriptor->attachment);
    descriptor->has_texture = type->opcode == SpvOpTypeImage || type->opcode == SpvOpTypeSampledImage;
    descriptor->has_sampler = type->opcode == SpvOpTypeSampler || type->opcode == SpvOpTypeSampledImage;
    // A storage image has a buffer for emulated atomics.
    descriptor->has_buffer = type->opcode == SpvOpTypeImage ? OPERAND(type, sampled) == 2
                                                            : !descriptor->has_texture && !descriptor->has_sampler;
    return true;
}

// In the order of their places, with one for all the variables that share a binding.
static Descriptors list_descriptors(Arena *arena, const SpirvModule *module, const TargetResources *resources) {
    Descriptors all = {0}, merged = {0};
    SPIRV_FOR_EACH (i, variable, &module->instructions, SpvOpVariable) {
        Descriptor descriptor = {0};
        if (OPERAND(variable, storage_class) != SpvStorageClassFunction &&
            describe(module, variable, resources, &descriptor))
            vector_push(arena, &all, descriptor);
    }
    if (all.count)
        qsort(all.items, all.count, sizeof *all.items, compare_places);
    for (const Descriptor *it = all.items; it < vector_end(&all); it++) {
        if (!merged.count || compare_places(&vector_last(&merged), it) != 0)
            vector_push(arena, &merged, *it);
        Descriptor *last = &vector_last(&merged);
        last->count = it->count > last->count ? it->count : last->count;
        last->has_texture |= it->has_texture;
        last->has_buffer |= it->has_buffer;
        last->has_sampler |= it->has_sampler;
    }
    return merged;
}

static uint32_t take(uint32_t *next, bool is_needed, uint32_t count) {
    uint32_t first = *next;
    *next += is_needed ? count : 0;
    return first;
}

bool spirv_cross_bind_as_moltenvk(Arena *arena, const SpirvModule *module, Target *target) {
    TargetResources *resources = &target->resources;
    ExplicitBindings bindings = {0};
    uint32_t buffer = resources->argument_buffers.value ? TARGET_ARGUMENT_BUFFER_SETS : 0, texture = 0, sampler = 0;
    vector_push(arena, &bindings, (ExplicitBinding){{TARGET_PUSH_CONSTANT_SET}, 1, buffer++});
    Descriptors descriptors = list_descriptors(arena, module, resources);
    uint32_t id = 0;
    for (const Descriptor *it = descriptors.items; it < vector_end(&descriptors); it++) {
        uint32_t set = it->place.set;
        bool is_held = target_has_argument_buffer(resources, set);
        if (is_held && (it == descriptors.items || it[-1].place.set != set)) {
            id = 0;
            vector_push(arena, &bindings, (ExplicitBinding){{set, SIZES_BINDING}, 1, id++});
            if (resources->swizzles_samples.value)
                vector_push(arena, &bindings, (ExplicitBinding){{set, SWIZZLES_BINDING}, 1, id++});
        }
        ExplicitBinding binding = {it->place, it->count};
        // SPIRV-Cross takes a fetched attachment's texture index for that of its colour.
        if (target->stage.fetches_attachments && it->is_attachment) {
            binding.texture = it->attachment;
            vector_push(arena, &bindings, binding);
            continue;
        }
        binding.texture = take(is_held ? &id : &texture, it->has_texture, it->count);
        binding.buffer = take(is_held ? &id : &buffer, it->has_buffer, it->count);
        binding.sampler = take(is_held ? &id : &sampler, it->has_sampler, it->count);
        // A block in place takes an id for each member that the translator gives it, padding too: at most one a byte.
        if (is_held && target_find_place(&resources->inline_blocks, it->place, &(uint32_t){0})) {
            SpirvIndex index = spirv_index(arena, module);
            uint64_t size = spirv_extent(&index, it->block).size;
            id += it->count * (size && size < LARGEST_INLINE_BLOCK ? (uint32_t)size + 16 : LARGEST_INLINE_BLOCK);
        }
        vector_push(arena, &bindings, binding);
    }
    resources->explicit_bindings = bindings;
    return buffer <= TARGET_BUFFER_SLOTS;
}
