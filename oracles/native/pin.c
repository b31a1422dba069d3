#include "oracles/native/pin.h"

#include "oracles/native/ports.h"
#include "oracles/native/wrapper.h"
#include "spirv/edit.h"
#include "spirv/grammar.h"
#include "spirv/tools.h"
#include "spirv/types.h"

#include <math.h>
#include <spirv/unified1/GLSL.std.450.h>

typedef struct {
    const Setup *setup;
    const PinSettings *settings;
    SpirvModule *module;
    SpirvInstruction *entry;
    Error *error;
} Pin;

// The types and constants that a rewrite declares come last, so a variable that uses them has to follow.
static void move_to_end(SpirvModule *module, SpirvInstruction *variable) {
    spirv_erase(module, variable);
    spirv_declare(module, variable);
}

static SpirvInstructions snapshot(const SpirvModule *module) {
    SpirvInstructions copy = module->instructions;
    copy.items = arena_copy(module->arena, copy.items, copy.count * sizeof *copy.items);
    return copy;
}

// With one invocation for each pixel there is nothing to interlock with.
static bool is_interlock(const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT: return true;
    case SpvOpCapability:
        return strstr(spirv_enumerant_name("Capability", OPERAND(instruction, capability)), "Interlock");
    case SpvOpExecutionMode:
        return strstr(spirv_enumerant_name("ExecutionMode", OPERAND(instruction, mode)), "Interlock");
    case SpvOpExtension: return strstr(spirv_string(instruction, 0), "interlock");
    default: return false;
    }
}

static bool sets_local_size(const SpirvInstruction *instruction) {
    SpvExecutionMode mode =
        spirv_is_execution_mode(instruction->opcode) ? OPERAND(instruction, mode) : SpvExecutionModeMax;
    return mode == SpvExecutionModeLocalSize || mode == SpvExecutionModeLocalSizeId ||
           spirv_sets_workgroup_size(instruction);
}

static void specialize(const Pin *pin, SpirvInstruction *constant) {
    uint32_t spec_id;
    uint64_t value;
    if (!spirv_decoration(pin->module, constant->id, SpvDecorationSpecId, &spec_id) ||
        !setup_constant(pin->setup, spec_id, &value))
        return;
    if (constant->opcode != SpvOpSpecConstant) {
        constant->opcode = value ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse;
        return;
    }
    for (uint32_t word = 0; word < constant->count; word++)
        constant->operands[word] = (uint32_t)(value >> 32 * word);
}

static bool is_stage_storage(SpvStorageClass storage) {
    return storage == SpvStorageClassInput || storage == SpvStorageClassOutput;
}

// A demotion changes HelperInvocation, so that one stays real.
static bool is_helper_flag(const Pin *pin, uint32_t variable) {
    uint32_t built_in;
    return spirv_decoration(pin->setup->module, variable, SpvDecorationBuiltIn, &built_in) &&
           built_in == SpvBuiltInHelperInvocation;
}

static void make_private(const Pin *pin, SpirvInstruction *variable) {
    SpirvModule *module = pin->module;
    if (is_helper_flag(pin, variable->id)) {
        variable->type = spirv_intern(module, SpvOpTypePointer, 0,
                                      SPIRV_WORDS(SpvStorageClassInput, spirv_pointee(module, variable->id)));
        move_to_end(module, variable);
        return;
    }
    OPERAND(variable, storage_class) = SpvStorageClassPrivate;
    for (const SpirvInstruction *old; (old = spirv_find_global(module, SpvOpDecorate, &variable->id, 1));)
        spirv_erase(module, old);
    uint32_t block = spirv_without_arrays(module, spirv_pointee(module, variable->id))->id;
    const SpirvInstruction *mark = spirv_find_global(module, SpvOpDecorate, SPIRV_WORDS(block, SpvDecorationBlock));
    if (mark)
        spirv_erase(module, mark);
    for (uint32_t i = pin->entry->count; module->version < 0x10400 && i-- > spirv_interface_start(pin->entry);)
        if (pin->entry->operands[i] == variable->id) // before SPIR-V 1.4 an interface lists only inputs and outputs
            spirv_remove_operand(pin->entry, i);
}

static void clear_at_start(const Pin *pin, SpirvInstruction *variable) {
    uint32_t zero = spirv_intern(pin->module, SpvOpConstantNull, spirv_pointee(pin->module, variable->id), NULL, 0);
    spirv_set_operands(pin->module, variable, SPIRV_WORDS(SpvStorageClassWorkgroup, zero));
    move_to_end(pin->module, variable);
}

static void pin_descriptor(const Pin *pin, const Descriptor *descriptor) {
    static const SpvImageFormat formats[][3] = {
        [TEXEL_UINT] = {SpvImageFormatR32ui, SpvImageFormatRg32ui, SpvImageFormatRgba32ui},
        [TEXEL_INT] = {SpvImageFormatR32i, SpvImageFormatRg32i, SpvImageFormatRgba32i},
        [TEXEL_FLOAT] = {SpvImageFormatR32f, SpvImageFormatRg32f, SpvImageFormatRgba32f},
    };
    SpirvModule *module = pin->module;
    if (descriptor->kind == DESCRIPTOR_STORAGE_IMAGE || descriptor->kind == DESCRIPTOR_STORAGE_TEXELS)
        OPERAND(spirv_definition(module, descriptor->type), image_format) =
            formats[descriptor->scalar][descriptor->lanes / 2];
    for (uint32_t i = 0; i < descriptor->variables.count; i++) {
        SpirvInstruction *variable = spirv_definition(module, descriptor->variables.items[i]);
        const SpirvInstruction *type = spirv_pointee_type(module, variable->id);
        if (type->opcode != SpvOpTypeRuntimeArray)
            continue;
        uint32_t length =
            spirv_constant(module, spirv_intern(module, SpvOpTypeInt, 0, SPIRV_WORDS(32, 0)), descriptor->count);
        uint32_t array = spirv_intern(module, SpvOpTypeArray, 0, SPIRV_WORDS(OPERAND(type, element_type), length));
        variable->type =
            spirv_intern(module, SpvOpTypePointer, 0, SPIRV_WORDS(OPERAND(variable, storage_class), array));
        move_to_end(module, variable);
    }
}

static bool interpolates(const SpirvModule *module, const SpirvInstruction *instruction) {
    return strcmp(spirv_instruction_set(module, instruction), "GLSL.std.450") == 0 &&
           OPERAND(instruction, instruction) >= GLSLstd450InterpolateAtCentroid &&
           OPERAND(instruction, instruction) <= GLSLstd450InterpolateAtOffset;
}

// An input attachment becomes a sampled image, which is fetched from at the shown invocation's pixel.
static bool read_attachment(const Pin *pin, SpirvInstruction *read) {
    const Setup *setup = pin->setup;
    if (OPERAND(spirv_definition(setup->module, spirv_type_of(setup->module, OPERAND(read, image))), dim) !=
        SpvDimSubpassData)
        return true;
    if (setup->witness->group)
        return error_set(pin->error, "an input attachment is set up for one fragment only");
    uint32_t type = spirv_type_of(pin->module, OPERAND(read, coordinate)), pixel[2];
    for (uint32_t axis = 0; axis < 2; axis++) {
        float position;
        memcpy(&position, &(uint32_t){ports_input(setup, 0, true, SpvBuiltInFragCoord, axis)}, sizeof position);
        pixel[axis] =
            spirv_constant(pin->module, spirv_lane_type(pin->module, type), (uint32_t)lrintf(floorf(position)));
    }
    OPERAND(read, coordinate) = spirv_intern(pin->module, SpvOpConstantComposite, type, pixel, 2);
    read->opcode = SpvOpImageFetch;
    return true;
}

// Its dimension or its format may have come to be that of an earlier type, and no type may be declared twice.
static void pin_image_type(const Pin *pin, SpirvInstruction *type) {
    if (OPERAND(type, dim) == SpvDimSubpassData) {
        OPERAND(type, dim) = SpvDim2D;
        OPERAND(type, sampled) = 1;
    }
    uint32_t first = spirv_intern(pin->module, SpvOpTypeImage, 0, type->operands, type->count);
    if (first != type->id) {
        spirv_replace_uses(pin->module, type->id, first);
        spirv_erase(pin->module, type);
        spirv_drop_dangling(pin->module);
    }
}

static bool pin_instruction(const Pin *pin, SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: specialize(pin, instruction); break;
    case SpvOpExtInst:
        return !interpolates(pin->module, instruction) ||
               error_set(pin->error, "the input has no values to interpolate between");
    case SpvOpLoopMerge: // unrolling a long loop can take a driver minutes
        OPERAND(instruction, loop_control) &= ~(uint32_t)SpvLoopControlUnrollMask;
        break;
    case SpvOpImageRead: return read_attachment(pin, instruction);
    case SpvOpTypeImage: pin_image_type(pin, instruction); break;
    case SpvOpTypePointer:
        if (is_stage_storage(OPERAND(instruction, storage_class)))
            OPERAND(instruction, storage_class) = SpvStorageClassPrivate;
        break;
    case SpvOpVariable:
        if (is_stage_storage(OPERAND(instruction, storage_class)))
            make_private(pin, instruction);
        if (OPERAND(instruction, storage_class) == SpvStorageClassWorkgroup && pin->settings->clears_workgroup)
            clear_at_start(pin, instruction);
        break;
    default: break;
    }
    return true;
}

// What says something of stage inputs and outputs, beside the decorations of their variables.
static bool describes_interface(const SpirvInstruction *instruction) {
    if (spirv_decorates(instruction, SpvDecorationInputAttachmentIndex))
        return true;
    if (instruction->opcode == SpvOpMemberDecorate) {
        switch (OPERAND(instruction, decoration)) {
        case SpvDecorationBuiltIn:
        case SpvDecorationLocation:
        case SpvDecorationComponent:
        case SpvDecorationFlat:
        case SpvDecorationNoPerspective:
        case SpvDecorationCentroid:
        case SpvDecorationSample:
        case SpvDecorationInvariant: return true;
        default: return false;
        }
    }
    const char *mode = instruction->opcode == SpvOpExecutionMode
                           ? spirv_enumerant_name("ExecutionMode", OPERAND(instruction, mode))
                           : "";
    return strstr(mode, "Depth") || strstr(mode, "Stencil") || strstr(mode, "Xfb");
}

static bool is_dropped(const Pin *pin, const SpirvInstruction *instruction) {
    if (instruction->opcode == SpvOpCapability &&
        OPERAND(instruction, capability) == SpvCapabilityRuntimeDescriptorArray)
        return true;
    // Other entry points would go on listing the inputs that become private.
    if (instruction->opcode == SpvOpEntryPoint)
        return instruction != pin->entry;
    if (spirv_is_execution_mode(instruction->opcode) &&
        OPERAND(instruction, entry_point) != OPERAND(pin->entry, entry_point))
        return true;
    return is_interlock(instruction) || sets_local_size(instruction) || describes_interface(instruction);
}

// A subgroup of the witness may lie in a wider one, since its operations see only the lanes that are active.
static bool has_room_for_subgroups(const Setup *setup, uint32_t width, Error *error) {
    uint32_t lanes = setup->invocations < setup->subgroup_size ? setup->invocations : setup->subgroup_size;
    if (width)
        return lanes <= width ||
               error_set(error, "the input needs subgroups of %u, and the device has %u", lanes, width);
    return lanes == 0 || lanes == setup->invocations ||
           error_set(error, "the input needs subgroups of %u, and the device's size is not known", lanes);
}

SpirvModule *pin_module(Arena *arena, const Setup *setup, const PinSettings *settings, Error *error) {
    if (!has_room_for_subgroups(setup, settings->subgroup_size, error))
        return NULL;
    SpirvModule *module = spirv_clone(arena, setup->module);
    const Pin pin = {setup, settings, module, module->instructions.items[spirv_position(setup->module, setup->entry)],
                     error};
    for (uint32_t i = module->instructions.count; i-- > 0;)
        if (is_dropped(&pin, module->instructions.items[i]))
            spirv_remove(module, i, 1);
    for (uint32_t i = 0; i < setup->descriptors.count; i++)
        pin_descriptor(&pin, &setup->descriptors.items[i]);
    SpirvInstructions instructions = snapshot(module);
    for (uint32_t i = 0; i < instructions.count; i++)
        if (!pin_instruction(&pin, instructions.items[i]))
            return NULL;
    wrapper_add(module, setup, settings);
    return module;
}

SpirvModule *pin_partner(Arena *arena, Error *error) {
    static const char text[] = "; Version: 1.0\n"
                               "OpCapability Shader\n"
                               "OpMemoryModel Logical GLSL450\n"
                               "OpEntryPoint Vertex %main \"main\" %position %vertex\n"
                               "OpDecorate %position BuiltIn Position\n"
                               "OpDecorate %vertex BuiltIn VertexIndex\n"
                               "%void = OpTypeVoid\n"
                               "%function = OpTypeFunction %void\n"
                               "%bool = OpTypeBool\n"
                               "%int = OpTypeInt 32 1\n"
                               "%float = OpTypeFloat 32\n"
                               "%vector = OpTypeVector %float 4\n"
                               "%int_input = OpTypePointer Input %int\n"
                               "%vector_output = OpTypePointer Output %vector\n"
                               "%second = OpConstant %int 1\n"
                               "%third = OpConstant %int 2\n"
                               "%near = OpConstant %float -1\n"
                               "%far = OpConstant %float 3\n"
                               "%zero = OpConstant %float 0\n"
                               "%one = OpConstant %float 1\n"
                               "%vertex = OpVariable %int_input Input\n"
                               "%position = OpVariable %vector_output Output\n"
                               "%main = OpFunction %void None %function\n"
                               "%start = OpLabel\n"
                               "%index = OpLoad %int %vertex\n"
                               "%is_second = OpIEqual %bool %index %second\n"
                               "%is_third = OpIEqual %bool %index %third\n"
                               "%x = OpSelect %float %is_second %far %near\n"
                               "%y = OpSelect %float %is_third %far %near\n"
                               "%corner = OpCompositeConstruct %vector %x %y %zero %one\n"
                               "OpStore %position %corner\n"
                               "OpReturn\n"
                               "OpFunctionEnd\n";
    return spirv_assemble(arena, text, strlen(text), error);
}
