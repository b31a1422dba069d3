#include "oracles/native/pin.h"

#include "spirv/edit.h"
#include "spirv/grammar.h"
#include "spirv/types.h"

typedef struct {
    const Setup *setup;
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

// With one invocation there is nothing to interlock with.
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
        !setup_scalar(pin->setup, SCALAR_SPECIALIZATION, spec_id, 0, &value))
        return;
    if (constant->opcode != SpvOpSpecConstant) {
        constant->opcode = value ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse;
        return;
    }
    for (uint32_t word = 0; word < constant->count; word++)
        constant->operands[word] = (uint32_t)(value >> 32 * word);
}

static void make_private(const Pin *pin, SpirvInstruction *variable, uint32_t value) {
    SpirvModule *module = pin->module;
    variable->type = spirv_intern(module, SpvOpTypePointer, 0,
                                  SPIRV_WORDS(SpvStorageClassPrivate, spirv_pointee(module, variable->id)));
    spirv_set_operands(module, variable, SPIRV_WORDS(SpvStorageClassPrivate, value));
    move_to_end(module, variable);
    for (const SpirvInstruction *old; (old = spirv_find_global(module, SpvOpDecorate, &variable->id, 1));)
        spirv_erase(module, old);
    for (uint32_t i = pin->entry->count; module->version < 0x10400 && i-- > spirv_interface_start(pin->entry);)
        if (pin->entry->operands[i] == variable->id) // before SPIR-V 1.4 an interface lists only inputs and outputs
            spirv_remove_operand(pin->entry, i);
}

static bool is_invocation_id(SpvBuiltIn built_in) {
    return built_in == SpvBuiltInWorkgroupId || built_in == SpvBuiltInLocalInvocationId ||
           built_in == SpvBuiltInGlobalInvocationId || built_in == SpvBuiltInLocalInvocationIndex;
}

static bool pin_input(const Pin *pin, SpirvInstruction *variable) {
    SpirvModule *module = pin->module;
    uint32_t built_in = 0, location = 0, component = 0;
    bool is_built_in = spirv_decoration(module, variable->id, SpvDecorationBuiltIn, &built_in);
    if (is_built_in && built_in == SpvBuiltInHelperInvocation)
        return true; // it changes on a demotion, so it has to stay real
    spirv_decoration(module, variable->id, SpvDecorationLocation, &location);
    spirv_decoration(module, variable->id, SpvDecorationComponent, &component);

    uint32_t type = spirv_pointee(module, variable->id), lanes = spirv_lane_count(module, type);
    if (!spirv_is_scalar_or_vector_type(spirv_opcode_of(module, type)))
        return error_set(pin->error, "a stage input is neither a scalar nor a vector");
    uint64_t values[4] = {0};
    bool natural = is_built_in && is_invocation_id(built_in);
    for (uint32_t lane = 0; lane < lanes; lane++) {
        if (is_built_in)
            values[lane] = setup_built_in(pin->setup, built_in, lane);
        else
            setup_scalar(pin->setup, SCALAR_LOCATION, location, component + lane, &values[lane]);
        natural &= values[lane] == 0;
    }
    if (natural)
        return true;
    uint32_t constants[4] = {0};
    for (uint32_t lane = 0; lane < lanes; lane++)
        constants[lane] = spirv_constant(module, spirv_lane_type(module, type), values[lane]);
    make_private(pin, variable,
                 lanes > 1 ? spirv_intern(module, SpvOpConstantComposite, type, constants, lanes) : constants[0]);
    return true;
}

// A pointer into an input that became private is private too.
static void follow_base(const Pin *pin, SpirvInstruction *pointer) {
    SpirvModule *module = pin->module;
    if (spirv_storage_class(module, pointer->id) == SpvStorageClassInput)
        pointer->type = spirv_intern(
            module, SpvOpTypePointer, 0,
            SPIRV_WORDS(spirv_storage_class(module, OPERAND(pointer, base)), spirv_pointee(module, pointer->id)));
}

static void clear_on_entry(const Pin *pin, const SpirvInstruction *variable) {
    SpirvModule *module = pin->module;
    const SpirvInstruction *entry = pin->entry;
    bool listed = module->version < 0x10400;
    for (uint32_t i = spirv_interface_start(entry); i < entry->count; i++)
        listed |= entry->operands[i] == variable->id;
    if (!listed)
        return;
    uint32_t zero = spirv_intern(module, SpvOpConstantNull, spirv_pointee(module, variable->id), NULL, 0);
    uint32_t position = spirv_position(module, spirv_definition(module, OPERAND(entry, entry_point)));
    for (;; position++) {
        SpvOp opcode = module->instructions.items[position]->opcode;
        if (opcode != SpvOpFunction && opcode != SpvOpLabel && opcode != SpvOpVariable && opcode != SpvOpLine &&
            opcode != SpvOpNoLine)
            break;
    }
    spirv_insert(module, position, spirv_make(module, SpvOpStore, 0, SPIRV_WORDS(variable->id, zero)));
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

static bool pin_instruction(const Pin *pin, SpirvInstruction *instruction, bool clear_workgroup) {
    if (spirv_is_subgroup(instruction->opcode))
        return error_set(pin->error, "%s depends on other invocations", spirv_opcode_name(instruction->opcode));
    switch (instruction->opcode) {
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: specialize(pin, instruction); break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpCopyObject: follow_base(pin, instruction); break;
    case SpvOpVariable:
        if (OPERAND(instruction, storage_class) == SpvStorageClassInput)
            return pin_input(pin, instruction);
        if (OPERAND(instruction, storage_class) == SpvStorageClassWorkgroup && clear_workgroup &&
            pin->setup->stage == SpvExecutionModelGLCompute)
            clear_on_entry(pin, instruction);
        break;
    default: break;
    }
    return true;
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
    return is_interlock(instruction) || sets_local_size(instruction);
}

SpirvModule *pin_module(Arena *arena, const Setup *setup, bool clear_workgroup, Error *error) {
    if (setup->stage != SpvExecutionModelGLCompute && setup->stage != SpvExecutionModelFragment &&
        setup->stage != SpvExecutionModelVertex) {
        error_set(error, "%s shaders are not run", spirv_enumerant_name("ExecutionModel", setup->stage));
        return NULL;
    }
    if (setup_built_in(setup, SpvBuiltInHelperInvocation, 0)) {
        error_set(error, "the input starts as a helper invocation, which cannot be launched alone");
        return NULL;
    }
    SpirvModule *module = spirv_clone(arena, setup->module);
    const Pin pin = {setup, module, module->instructions.items[spirv_position(setup->module, setup->entry)], error};
    for (uint32_t i = module->instructions.count; i-- > 0;)
        if (is_dropped(&pin, module->instructions.items[i]))
            spirv_remove(module, i, 1);
    if (setup->stage == SpvExecutionModelGLCompute)
        spirv_declare_new(module, SpvOpExecutionMode, 0,
                          SPIRV_WORDS(OPERAND(pin.entry, entry_point), SpvExecutionModeLocalSize, 1, 1, 1));
    for (uint32_t i = 0; i < setup->descriptors.count; i++)
        pin_descriptor(&pin, &setup->descriptors.items[i]);
    SpirvInstructions instructions = snapshot(module);
    for (uint32_t i = 0; i < instructions.count; i++)
        if (!pin_instruction(&pin, instructions.items[i], clear_workgroup))
            return NULL;
    return module;
}

void pin_elect(SpirvModule *module) {
    module->version = module->version < 0x10300 ? 0x10300 : module->version;
    spirv_require_capability(module, SpvCapabilityGroupNonUniform);
    const SpirvInstruction *inner =
        spirv_definition(module, OPERAND(spirv_entry_point(module, NULL, NULL), entry_point));
    uint32_t boolean = spirv_intern(module, SpvOpTypeBool, 0, NULL, 0);
    uint32_t scope =
        spirv_constant(module, spirv_intern(module, SpvOpTypeInt, 0, SPIRV_WORDS(32, 0)), SpvScopeSubgroup);
    SpirvInstruction *call = spirv_make(module, SpvOpLabel, 0, NULL, 0),
                     *end = spirv_make(module, SpvOpLabel, 0, NULL, 0);
    uint32_t outer =
        spirv_append_new(module, SpvOpFunction, inner->type, SPIRV_WORDS(0, OPERAND(inner, function_type)));
    spirv_append_new(module, SpvOpLabel, 0, NULL, 0);
    uint32_t elected = spirv_append_new(module, SpvOpGroupNonUniformElect, boolean, SPIRV_WORDS(scope));
    spirv_append_new(module, SpvOpSelectionMerge, 0, SPIRV_WORDS(end->id, 0));
    spirv_append_new(module, SpvOpBranchConditional, 0, SPIRV_WORDS(elected, call->id, end->id));
    spirv_append(module, call);
    spirv_append_new(module, SpvOpFunctionCall, inner->type, SPIRV_WORDS(inner->id));
    spirv_append_new(module, SpvOpBranch, 0, SPIRV_WORDS(end->id));
    spirv_append(module, end);
    spirv_append_new(module, SpvOpReturn, 0, NULL, 0);
    spirv_append_new(module, SpvOpFunctionEnd, 0, NULL, 0);
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        SpirvInstruction *instruction = module->instructions.items[i];
        if (HAS_OPERAND(instruction, entry_point))
            OPERAND(instruction, entry_point) = outer;
    }
}
