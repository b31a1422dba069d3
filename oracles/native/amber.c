// Writes AmberScript. The module is the pinned one, so that one dispatch or draw runs as the witness's invocations.
#include "oracles/native/amber.h"

#include "base/text.h"
#include "oracles/native/pin.h"
#include "oracles/native/ports.h"
#include "oracles/native/predict.h"
#include "spirv/tools.h"

#include <math.h>

enum { WORD_LIMIT = 1 << 16, WORDS_PER_LINE = 8 };

static const char *const binding_words[] = {
    [DESCRIPTOR_STORAGE_BUFFER] = "storage",
    [DESCRIPTOR_UNIFORM_BUFFER] = "uniform",
    [DESCRIPTOR_STORAGE_IMAGE] = "storage_image",
    [DESCRIPTOR_SAMPLED_IMAGE] = "sampled_image",
    [DESCRIPTOR_COMBINED_IMAGE] = "combined_image_sampler",
    [DESCRIPTOR_STORAGE_TEXELS] = "storage_texel_buffer",
    [DESCRIPTOR_UNIFORM_TEXELS] = "uniform_texel_buffer",
};

// What Amber has to ask of the device for a capability, where it can.
static const struct {
    SpvCapability capability;
    const char *lines; // NULL where it cannot
} requirements[] = {
    {SpvCapabilityInt64, "DEVICE_FEATURE shaderInt64"},
    {SpvCapabilityInt16, "DEVICE_FEATURE shaderInt16"},
    {SpvCapabilityInt8, "DEVICE_EXTENSION VK_KHR_shader_float16_int8\nDEVICE_FEATURE Float16Int8Features.shaderInt8"},
    {SpvCapabilityFloat16,
     "DEVICE_EXTENSION VK_KHR_shader_float16_int8\nDEVICE_FEATURE Float16Int8Features.shaderFloat16"},
    {SpvCapabilityStorageBuffer16BitAccess, "DEVICE_FEATURE Storage16BitFeatures.storageBuffer16BitAccess"},
    {SpvCapabilityStorageBuffer8BitAccess,
     "DEVICE_EXTENSION VK_KHR_8bit_storage\nDEVICE_FEATURE Storage8BitFeatures.storageBuffer8BitAccess"},
    {SpvCapabilityVariablePointers, "DEVICE_FEATURE VariablePointerFeatures.variablePointers\n"
                                    "DEVICE_FEATURE VariablePointerFeatures.variablePointersStorageBuffer"},
    {SpvCapabilityVariablePointersStorageBuffer,
     "DEVICE_FEATURE VariablePointerFeatures.variablePointersStorageBuffer"},
    {SpvCapabilityStorageImageArrayDynamicIndexing, "DEVICE_FEATURE shaderStorageImageArrayDynamicIndexing"},
    {SpvCapabilityStorageBufferArrayDynamicIndexing, "DEVICE_FEATURE shaderStorageBufferArrayDynamicIndexing"},
    {SpvCapabilityAtomicFloat32AddEXT, "DEVICE_EXTENSION VK_EXT_shader_atomic_float"},
    {SpvCapabilityAtomicFloat32MinMaxEXT,
     "DEVICE_EXTENSION VK_EXT_shader_atomic_float\nDEVICE_EXTENSION VK_EXT_shader_atomic_float2"},
    {SpvCapabilityInt64Atomics, "DEVICE_EXTENSION VK_KHR_shader_atomic_int64"},
    {SpvCapabilityImageGatherExtended, "DEVICE_FEATURE shaderImageGatherExtended"},
    {SpvCapabilityMinLod, "DEVICE_FEATURE shaderResourceMinLod"},
    {SpvCapabilityDemoteToHelperInvocation, "DEVICE_EXTENSION VK_EXT_shader_demote_to_helper_invocation"},
    {SpvCapabilityPhysicalStorageBufferAddresses, NULL},
};

// Amber fills every level from the start of the same data, and halves each side down to 0.
static bool has_plain_levels(const Region *region) {
    for (uint32_t i = 0; region->levels > 1 && i < region->witness->initial.count; i++)
        if (region->witness->initial.items[i].level)
            return false;
    return region->levels <= 1 || (region->extent[0] >> (region->levels - 1) &&
                                   region->extent[1] >> (region->levels - 1) && region->extent[2] == 1);
}

static bool is_expressible(const Setup *setup, Error *error) {
    const Witness *witness = setup->witness;
    bool needs_timing = witness->group ? witness->group->schedule != SCHEDULE_ANY : witness->needs_others;
    if (needs_timing || witness->needs_spurious || witness->needs_aliasing)
        return error_set(error, "the witness needs %s, which a script cannot arrange",
                         needs_timing              ? "another invocation to act at the right moment"
                         : witness->needs_spurious ? "a spurious failure"
                                                   : "overlapping descriptors");
    if (setup->size / sizeof(uint32_t) > WORD_LIMIT)
        return error_set(error, "the witness's resources are too large to list");
    for (uint32_t i = 0; i < setup->regions.count; i++) {
        const Descriptor *descriptor = &setup->descriptors.items[setup->regions.items[i].descriptor];
        if (descriptor->arrayed || descriptor->dim == SpvDimCube)
            return error_set(error, "Amber has no array or cube images");
        if (!has_plain_levels(&setup->regions.items[i]))
            return error_set(error, "Amber cannot fill the levels of an image one by one");
        if (descriptor->kind == DESCRIPTOR_COMBINED_IMAGE && descriptor->count > 1 && witness->samplers.count)
            return error_set(error, "Amber gives all the combined images of an array one sampler");
    }
    return true;
}

static bool write_requirements(Text *text, const SpirvModule *module, Error *error) {
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *instruction = module->instructions.items[i];
        for (uint32_t row = 0; instruction->opcode == SpvOpCapability && row < COUNT_OF(requirements); row++) {
            if (requirements[row].capability != OPERAND(instruction, capability))
                continue;
            if (!requirements[row].lines)
                return error_set(error, "Amber has no device addresses");
            text_format(text, "%s\n", requirements[row].lines);
        }
    }
    return true;
}

// A string in the module could hold a line that ends Amber's SHADER block. Names with other characters go, as does
// source text.
static void drop_free_text(SpirvModule *module) {
    for (uint32_t i = module->instructions.count; i-- > 0;) {
        SpirvInstruction *instruction = module->instructions.items[i];
        SpvOp opcode = instruction->opcode;
        if (opcode == SpvOpString) {
            OPERAND(instruction, string) = 0;
            instruction->count = 1;
        }
        bool dropped = opcode == SpvOpSource || opcode == SpvOpSourceContinued || opcode == SpvOpSourceExtension ||
                       opcode == SpvOpModuleProcessed;
        if (opcode == SpvOpName || opcode == SpvOpMemberName) {
            const char *name = spirv_string(instruction, opcode == SpvOpName ? 1 : 2);
            dropped = strstr(name, "END") || strpbrk(name, "\n\r\033");
        }
        if (dropped)
            vector_remove(&module->instructions, i);
    }
}

static bool write_shader(Text *text, const char *stage, SpirvModule *module, Error *error) {
    const char *entry = spirv_string(spirv_entry_point(module, NULL, NULL), 2);
    drop_free_text(module);
    const char *assembly = spirv_disassemble(text->arena, module);
    if (strstr(assembly, "END") || strcspn(entry, " \t\r\n\033#\"\\(),") != strlen(entry))
        return error_set(error, "a string in the module cannot be written in AmberScript");
    text_format(text, "\nSHADER %s %s_shader SPIRV-ASM TARGET_ENV spv%u.%u\n%s\nEND\n\n", stage, stage,
                module->version >> 16, (module->version >> 8) & 0xff, assembly);
    return true;
}

// Amber reads a number as a value of the resource's type. False for a float that it has no way to spell.
static bool write_word(Text *text, TexelScalar scalar, uint32_t word) {
    float real;
    memcpy(&real, &word, sizeof real);
    if (scalar == TEXEL_FLOAT)
        text_format(text, "%.8e", real);
    else if (scalar == TEXEL_INT)
        text_format(text, "%d", (int32_t)word);
    else
        text_format(text, "%u", word);
    return scalar != TEXEL_FLOAT || isfinite(real);
}

static void write_sampler(Text *text, const Descriptor *descriptor, const WitnessSampler *sampler, uint32_t index) {
    static const char *const modes[] = {[ADDRESS_REPEAT] = "repeat",
                                        [ADDRESS_MIRRORED_REPEAT] = "mirrored_repeat",
                                        [ADDRESS_CLAMP_TO_EDGE] = "clamp_to_edge"};
    static const char *const comparisons[] = {
        "never", "less", "equal", "less_or_equal", "greater", "not_equal", "greater_or_equal", "always"};
    const char *mode = modes[sampler->address];
    text_format(text,
                "SAMPLER sampler%u ADDRESS_MODE_U %s ADDRESS_MODE_V %s ADDRESS_MODE_W %s MIN_LOD %u.0 MAX_LOD %u.0",
                index, mode, mode, mode, sampler->least_level, sampler->greatest_level);
    if (descriptor->compares)
        text_format(text, " COMPARE on COMPARE_OP %s", comparisons[sampler->compare]);
    text_append(text, "\n");
}

// `words` is the type that buffers are declared with.
static bool write_region(Text *text, const Setup *setup, uint32_t index, TexelScalar words) {
    static const char *const channels[] = {"R32", "R32G32", "R32G32B32A32"};
    static const char *const scalars[] = {[TEXEL_UINT] = "UINT", [TEXEL_INT] = "SINT", [TEXEL_FLOAT] = "SFLOAT"};
    const Region *region = &setup->regions.items[index];
    const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
    if (descriptor->kind == DESCRIPTOR_SAMPLER || descriptor->kind == DESCRIPTOR_COMBINED_IMAGE)
        write_sampler(text, descriptor, &region->sampler, index);
    if (descriptor->kind == DESCRIPTOR_SAMPLER)
        return true;
    bool has_texels = descriptor_has_texels(descriptor), is_image = has_texels && descriptor->dim != SpvDimBuffer;
    text_format(text, "%s resource%u DATA_TYPE ", is_image ? "IMAGE" : "BUFFER", index);
    if (has_texels)
        text_format(text, "%s_%s", descriptor->is_depth ? "D32" : channels[descriptor->lanes / 2],
                    scalars[descriptor->scalar]);
    else
        text_append(text, words == TEXEL_INT ? "int32" : "uint32");
    if (region->levels > 1)
        text_format(text, " MIP_LEVELS %u", region->levels);
    if (is_image) {
        static const char *const axes[] = {"WIDTH", "HEIGHT", "DEPTH"};
        text_format(text, " DIM_%uD", descriptor->dim + 1);
        for (uint32_t axis = 0; axis <= descriptor->dim && axis < COUNT_OF(axes); axis++)
            text_format(text, " %s %u", axes[axis], region->extent[axis]);
    }
    text_append(text, " DATA");
    uint64_t size = has_texels ? setup_level(setup, region, 1, (uint32_t[3]){0}) : region->size;
    for (uint32_t word = 0; word * sizeof word < size; word++) {
        text_append(text, word % WORDS_PER_LINE ? " " : "\n  ");
        if (!write_word(text, has_texels ? descriptor->scalar : words,
                        word_at(setup->memory, region->offset + word * sizeof word)))
            return false;
    }
    text_append(text, "\nEND\n");
    return true;
}

static void write_binding(Text *text, const Descriptor *descriptor) {
    bool is_sampler = descriptor->kind == DESCRIPTOR_SAMPLER;
    text_format(text, "  BIND %s%s", is_sampler ? "SAMPLER" : "BUFFER", descriptor->count > 1 ? "_ARRAY" : "");
    for (uint32_t element = 0; element < descriptor->count; element++)
        text_format(text, " %s%u", is_sampler ? "sampler" : "resource", descriptor->first + element);
    if (descriptor->kind == DESCRIPTOR_PUSH_CONSTANTS) {
        text_append(text, " AS push_constant\n");
        return;
    }
    if (!is_sampler)
        text_format(text, " AS %s", binding_words[descriptor->kind]);
    if (descriptor->kind == DESCRIPTOR_COMBINED_IMAGE)
        text_format(text, " SAMPLER sampler%u", descriptor->first);
    text_format(text, " DESCRIPTOR_SET %u BINDING %u\n", descriptor->set, descriptor->binding);
}

// The least and the greatest word of a range, as numbers of that type. Floats on both sides of 0 take in the ends of
// the order of one kind of integer.
static void find_bounds(Range range, TexelScalar scalar, double bounds[2]) {
    uint32_t ends[] = {range.low, range.high, 0, 1U << 31};
    bool is_float = range.form & RANGE_FLOAT;
    bounds[0] = INFINITY;
    bounds[1] = -INFINITY;
    for (uint32_t i = 0; i < (is_float && (range.low ^ range.high) >> 31 ? 4 : 2); i++) {
        float real;
        memcpy(&real, &ends[i], sizeof real);
        double value = scalar == TEXEL_FLOAT ? real : scalar == TEXEL_INT ? (int32_t)ends[i] : (double)ends[i];
        bounds[0] = fmin(bounds[0], value);
        bounds[1] = fmax(bounds[1], value);
    }
}

// A check of one word that all of `right` passes and none of `wrong`; NULL if Amber has none.
static const char *find_check(Arena *arena, Range right, Range wrong, TexelScalar scalar) {
    Text value = {arena};
    if (range_is_exact(right))
        return write_word(&value, scalar, right.low) ? arena_format(arena, "EQ %s", text_string(&value)) : NULL;
    if (!(right.form & RANGE_FLOAT) || !(range_is_exact(wrong) || wrong.form & RANGE_FLOAT))
        return range_is_exact(wrong) && write_word(&value, scalar, wrong.low)
                   ? arena_format(arena, "NE %s", text_string(&value))
                   : NULL;
    double passes[2], fails[2];
    find_bounds(right, scalar, passes);
    find_bounds(wrong, scalar, fails);
    bool is_below = passes[1] < fails[0];
    if ((!is_below && passes[0] <= fails[1]) || !isfinite(passes[is_below]))
        return NULL;
    return arena_format(arena, scalar == TEXEL_FLOAT ? "%s %.8e" : "%s %.0f", is_below ? "LE" : "GE", passes[is_below]);
}

// Checks the words on which the two programs disagree.
static const char *expectations(Arena *arena, const Setup *setup, TexelScalar words) {
    Prediction expected = predict(arena, setup, false, false), actual = predict(arena, setup, true, false);
    Text text = {arena};
    for (uint32_t index = 0; index < setup->regions.count; index++) {
        const Region *region = &setup->regions.items[index];
        const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
        TexelScalar scalar = descriptor_has_texels(descriptor) ? descriptor->scalar : words;
        for (uint32_t at = 0; at < region->size; at += sizeof(uint32_t)) {
            uint32_t offset = region->offset + at;
            const char *check =
                predictions_differ_at(&expected, &actual, offset)
                    ? find_check(arena, prediction_range(&expected, offset), prediction_range(&actual, offset), scalar)
                    : NULL;
            if (!check)
                continue;
            text_format(&text, "# %s: the mistranslation leaves ", setup_describe(arena, setup, offset));
            write_word(&text, scalar, word_at(actual.memory, offset));
            text_format(&text, "\nEXPECT resource%u IDX %u %s\n", index, at, check);
        }
    }
    return text_string(&text);
}

// Amber draws only with a vertex buffer, though nothing here reads it.
static bool write_pipeline(Text *text, const Setup *setup, const char *stage, Error *error) {
    bool is_compute = setup->stage == SpvExecutionModelGLCompute,
         is_fragment = setup->stage == SpvExecutionModelFragment;
    Coverage coverage;
    if (!is_compute && !ports_coverage(setup, &coverage, error))
        return false;
    if (!is_compute)
        text_append(text, "BUFFER vertices DATA_TYPE float SIZE 3 FILL 0\n");
    text_format(text, "\nPIPELINE %s pipeline\n%s  ATTACH %s_shader ENTRY_POINT %s\n",
                is_compute ? "compute" : "graphics", is_fragment ? "  ATTACH vertex_shader\n" : "", stage,
                spirv_string(setup->entry, 2));
    for (uint32_t i = 0; i < setup->descriptors.count; i++)
        write_binding(text, &setup->descriptors.items[i]);
    if (is_compute)
        text_append(text, "END\n\nRUN pipeline 1 1 1\n\n");
    else
        text_format(
            text,
            "  VERTEX_DATA vertices LOCATION 0\n  FRAMEBUFFER_SIZE 2 2\n  VIEWPORT %u.0 %u.0 SIZE %u.0 %u.0\nEND\n\n"
            "RUN pipeline DRAW_ARRAY AS %s START_IDX 0 COUNT %d\n\n",
            coverage.x, coverage.y, coverage.width, coverage.height, is_fragment ? "TRIANGLE_LIST" : "POINT_LIST",
            is_fragment ? 3 : 1);
    return true;
}

static bool write_shaders(Text *text, const Setup *setup, const char *stage, SpirvModule *pinned, Error *error) {
    if (setup->stage != SpvExecutionModelGLCompute)
        text_format(text, "DEVICE_FEATURE %sStoresAndAtomics\n",
                    setup->stage == SpvExecutionModelVertex ? "vertexPipeline" : "fragment");
    if (!write_requirements(text, pinned, error) || !write_shader(text, stage, pinned, error))
        return false;
    if (setup->stage != SpvExecutionModelFragment)
        return true;
    SpirvModule *partner = pin_partner(text->arena, error);
    return partner && write_shader(text, "vertex", partner, error);
}

const char *amber_script(Arena *arena, const SpirvModule *module, const char *entry, const Target *target,
                         const OracleResult *result, Error *error) {
    if (result->verdict != VERDICT_DIVERGENT || !result->witness) {
        error_set(error, "only a divergent verdict has a witness to run");
        return NULL;
    }
    const Setup *setup = setup_build(arena, module, entry, target, result->witness, error);
    if (setup && predict_hides_in_workgroup(arena, setup, result->kind)) {
        error_set(error,
                  "the witness leaves no trace in a buffer or an image, and a script cannot read workgroup memory");
        return NULL;
    }
    SpirvModule *pinned =
        setup && is_expressible(setup, error) ? pin_module(arena, setup, &(PinSettings){0}, error) : NULL;
    if (!pinned)
        return NULL;
    bool hangs = result->kind && strcmp(result->kind, "hang") == 0;
    Text text = {arena};
    text_format(&text, "#!amber\n# Passes where the module is run rightly, and %s on the mistranslation.\n",
                hangs ? "never ends" : "fails");
    if (setup->inputs.stride || setup->outputs.stride)
        text_append(&text,
                    "# Stage inputs and outputs go through buffers, so a fault in their declarations does not show.\n");
    if (setup->subgroup_size)
        text_format(&text, "# The device's subgroups must have room for %u invocations.\n", setup->invocations);
    text_format(&text, "# Run it with: amber -d -v %s FILE\n", spirv_environment(pinned) + strlen("vulkan"));
    const char *stage = setup->stage == SpvExecutionModelGLCompute ? "compute"
                        : setup->stage == SpvExecutionModelVertex  ? "vertex"
                                                                   : "fragment";
    if (!write_shaders(&text, setup, stage, pinned, error))
        return NULL;
    TexelScalar words = *expectations(arena, setup, TEXEL_UINT) ? TEXEL_UINT : TEXEL_INT;
    for (uint32_t i = 0; i < setup->regions.count; i++) {
        if (!write_region(&text, setup, i, words)) {
            error_set(error, "Amber cannot spell a texel that is infinite or not a number");
            return NULL;
        }
    }
    if (!write_pipeline(&text, setup, stage, error))
        return NULL;
    const char *checks = expectations(arena, setup, words);
    if (!*checks && !hangs) {
        error_set(error, "the fault leaves no trace that a script can check in a buffer, an image or an output");
        return NULL;
    }
    text_append(&text, checks);
    return text_string(&text);
}
