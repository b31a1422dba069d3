// Writes AmberScript. The module is the pinned one, so that a dispatch of one runs as the witness's invocation.
#include "oracles/native/amber.h"

#include "base/text.h"
#include "oracles/native/pin.h"
#include "spirv/tools.h"

#include <math.h>

enum { WORD_LIMIT = 1 << 16, WORDS_PER_LINE = 8 };

static const char *const binding_words[] = {
    [DESCRIPTOR_STORAGE_BUFFER] = "storage",
    [DESCRIPTOR_UNIFORM_BUFFER] = "uniform",
    [DESCRIPTOR_STORAGE_IMAGE] = "storage_image",
    [DESCRIPTOR_SAMPLED_IMAGE] = "sampled_image",
    [DESCRIPTOR_COMBINED_IMAGE] = "combined_image_sampler SAMPLER nearest",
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
    {SpvCapabilityPhysicalStorageBufferAddresses, NULL},
};

static uint32_t word_at(const uint8_t *memory, uint32_t offset) {
    uint32_t word;
    memcpy(&word, memory + offset, sizeof word);
    return word;
}

static bool is_expressible(const Setup *setup, Error *error) {
    const Witness *witness = setup->witness;
    if (setup->stage != SpvExecutionModelGLCompute)
        return error_set(error, "scripts are written for compute shaders only");
    if (witness->needs_others || witness->needs_spurious || witness->needs_aliasing)
        return error_set(error, "the witness needs %s, which a script cannot arrange",
                         witness->needs_others     ? "another invocation to act at the right moment"
                         : witness->needs_spurious ? "a spurious failure"
                                                   : "overlapping descriptors");
    if (setup->size / sizeof(uint32_t) > WORD_LIMIT)
        return error_set(error, "the witness's resources are too large to list");
    for (uint32_t i = 0; i < setup->descriptors.count; i++) {
        const Descriptor *descriptor = &setup->descriptors.items[i];
        if (descriptor->arrayed || descriptor->dim == SpvDimCube)
            return error_set(error, "Amber has no array or cube images");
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

static bool write_shader(Text *text, SpirvModule *module, const char *entry, Error *error) {
    drop_free_text(module);
    const char *assembly = spirv_disassemble(text->arena, module);
    if (strstr(assembly, "END") || strcspn(entry, " \t\r\n\033#\"\\(),") != strlen(entry))
        return error_set(error, "a string in the module cannot be written in AmberScript");
    text_format(text, "\nSHADER compute shader SPIRV-ASM TARGET_ENV spv%u.%u\n%s\nEND\n\n", module->version >> 16,
                (module->version >> 8) & 0xff, assembly);
    return true;
}

// Amber reads a number as a value of the resource's type. False for a float that it has no way to spell.
static bool write_word(Text *text, const Descriptor *descriptor, uint32_t word) {
    float real;
    memcpy(&real, &word, sizeof real);
    if (descriptor->scalar == TEXEL_FLOAT)
        text_format(text, "%.8e", real);
    else if (descriptor->scalar == TEXEL_INT)
        text_format(text, "%d", (int32_t)word);
    else
        text_format(text, "%u", word);
    return descriptor->scalar != TEXEL_FLOAT || isfinite(real);
}

static bool write_region(Text *text, const Setup *setup, uint32_t index) {
    static const char *const channels[] = {"R32", "R32G32", "R32G32B32A32"};
    static const char *const scalars[] = {[TEXEL_UINT] = "UINT", [TEXEL_INT] = "SINT", [TEXEL_FLOAT] = "SFLOAT"};
    const Region *region = &setup->regions.items[index];
    const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
    if (descriptor->kind == DESCRIPTOR_SAMPLER) {
        text_format(text, "SAMPLER resource%u\n", index);
        return true;
    }
    bool has_texels = descriptor_has_texels(descriptor), is_image = has_texels && descriptor->dim != SpvDimBuffer;
    text_format(text, "%s resource%u DATA_TYPE ", is_image ? "IMAGE" : "BUFFER", index);
    if (has_texels)
        text_format(text, "%s_%s", channels[descriptor->lanes / 2], scalars[descriptor->scalar]);
    else
        text_append(text, "uint32");
    if (is_image) {
        static const char *const axes[] = {"WIDTH", "HEIGHT", "DEPTH"};
        text_format(text, " DIM_%uD", descriptor->dim + 1);
        for (uint32_t axis = 0; axis <= descriptor->dim && axis < COUNT_OF(axes); axis++)
            text_format(text, " %s %u", axes[axis], region->extent[axis]);
    }
    text_append(text, " DATA");
    for (uint32_t word = 0; word * sizeof word < region->size; word++) {
        text_append(text, word % WORDS_PER_LINE ? " " : "\n  ");
        if (!write_word(text, descriptor, word_at(setup->memory, region->offset + word * sizeof word)))
            return false;
    }
    text_append(text, "\nEND\n");
    return true;
}

static void write_binding(Text *text, const Descriptor *descriptor) {
    bool is_sampler = descriptor->kind == DESCRIPTOR_SAMPLER;
    text_format(text, "  BIND %s%s", is_sampler ? "SAMPLER" : "BUFFER", descriptor->count > 1 ? "_ARRAY" : "");
    for (uint32_t element = 0; element < descriptor->count; element++)
        text_format(text, " resource%u", descriptor->first + element);
    if (descriptor->kind == DESCRIPTOR_PUSH_CONSTANTS) {
        text_append(text, " AS push_constant\n");
        return;
    }
    if (!is_sampler)
        text_format(text, " AS %s", binding_words[descriptor->kind]);
    text_format(text, " DESCRIPTOR_SET %u BINDING %u\n", descriptor->set, descriptor->binding);
}

// Checks the words on which the two programs disagree, and returns how many there are.
static uint32_t write_expectations(Text *text, const Setup *setup) {
    const uint8_t *right = setup_predict(text->arena, setup, false), *wrong = setup_predict(text->arena, setup, true);
    const bool *open = setup_open_words(text->arena, setup, false);
    uint32_t count = 0;
    for (uint32_t index = 0; index < setup->regions.count; index++) {
        const Region *region = &setup->regions.items[index];
        const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
        for (uint32_t at = 0; at < region->size; at += sizeof(uint32_t)) {
            uint32_t offset = region->offset + at, word = word_at(right, offset);
            if (word == word_at(wrong, offset) || open[offset / sizeof word])
                continue;
            Text value = {text->arena}, other = {text->arena};
            write_word(&other, descriptor, word_at(wrong, offset));
            if (!write_word(&value, descriptor, word))
                continue;
            text_format(text, "# %s: the mistranslation leaves %s\nEXPECT resource%u IDX %u EQ %s\n",
                        setup_describe(text->arena, setup, offset), text_string(&other), index, at,
                        text_string(&value));
            count++;
        }
    }
    return count;
}

const char *amber_script(Arena *arena, const SpirvModule *module, const char *entry, const OracleResult *result,
                         Error *error) {
    if (result->verdict != VERDICT_DIVERGENT || !result->witness) {
        error_set(error, "only a divergent verdict has a witness to run");
        return NULL;
    }
    const Setup *setup = setup_build(arena, module, entry, result->witness, error);
    if (setup && setup_hides_in_workgroup(arena, setup, result->kind)) {
        error_set(error,
                  "the witness leaves no trace in a buffer or an image, and a script cannot read workgroup memory");
        return NULL;
    }
    SpirvModule *pinned = setup && is_expressible(setup, error) ? pin_module(arena, setup, false, error) : NULL;
    if (!pinned)
        return NULL;
    bool hangs = result->kind && strcmp(result->kind, "hang") == 0;
    Text text = {arena};
    text_format(&text, "#!amber\n# Passes where the module is run rightly, and %s on the mistranslation.\n",
                hangs ? "never ends" : "fails");
    text_format(&text, "# Run it with: amber -d -v %s FILE\n", spirv_environment(pinned) + strlen("vulkan"));
    const char *name = spirv_string(setup->entry, 2);
    if (!write_requirements(&text, pinned, error) || !write_shader(&text, pinned, name, error))
        return NULL;
    for (uint32_t i = 0; i < setup->regions.count; i++) {
        if (!write_region(&text, setup, i)) {
            error_set(error, "Amber cannot spell a texel that is infinite or not a number");
            return NULL;
        }
    }
    for (uint32_t i = 0; i < setup->descriptors.count; i++) {
        if (setup->descriptors.items[i].kind == DESCRIPTOR_COMBINED_IMAGE) {
            text_append(&text, "SAMPLER nearest\n");
            break;
        }
    }
    text_format(&text, "\nPIPELINE compute pipeline\n  ATTACH shader ENTRY_POINT %s\n", name);
    for (uint32_t i = 0; i < setup->descriptors.count; i++)
        write_binding(&text, &setup->descriptors.items[i]);
    text_append(&text, "END\n\nRUN pipeline 1 1 1\n\n");
    if (write_expectations(&text, setup) == 0 && !hangs) {
        error_set(error, "the fault leaves no trace in a buffer or an image");
        return NULL;
    }
    return text_string(&text);
}
