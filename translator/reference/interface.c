// Module-scope variables: how they travel between functions, and how the entry point gets them.
#include "translator/reference/lowering.h"

#include "translator/spirv_cross/conventions.h"

// Stands for the lines that return from the entry point, until all its outputs are known.
static const char pending_return[] = "return;";

static SpvStorageClass storage_of(Lowering *lowering, uint32_t variable) {
    return OPERAND(lowering_definition(lowering, variable), storage_class);
}

static bool is_buffer(Lowering *lowering, uint32_t variable) {
    SpvStorageClass storage = storage_of(lowering, variable);
    return storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform ||
           storage == SpvStorageClassPushConstant;
}

SlotKind interface_kind(Lowering *lowering, Need need) {
    const SpirvInstruction *definition = lowering_definition(lowering, need.variable);
    const SpirvInstruction *handle = image_handle_type(lowering, definition->type);
    if (need.part == PART_SWIZZLE)
        return SLOT_SWIZZLES;
    if (handle && need.part)
        return handle->opcode == SpvOpTypeSampledImage ? SLOT_SAMPLER : SLOT_BACKING;
    if (handle)
        return handle->opcode == SpvOpTypeSampler ? SLOT_SAMPLER : SLOT_TEXTURE;
    if (definition->opcode != SpvOpVariable || !is_buffer(lowering, need.variable))
        return SLOT_UNKNOWN;
    return need.part ? SLOT_BUFFER_SIZES : SLOT_BUFFER;
}

const char *interface_name(Lowering *lowering, Need need) {
    const char *name = name_variable(lowering, need.variable);
    if (!need.part)
        return name;
    SlotKind kind = interface_kind(lowering, need);
    if (kind == SLOT_BUFFER_SIZES || kind == SLOT_SWIZZLES)
        return lowering_format(lowering, "_%u_%s", need.variable, kind == SLOT_SWIZZLES ? "swizzle" : "size");
    return lowering_format(lowering, "%s%s", name,
                           kind == SLOT_BACKING ? CONVENTION_BACKING : name_sampler_suffix(lowering));
}

static bool is_builtin(Lowering *lowering, uint32_t variable, SpvBuiltIn builtin) {
    const uint32_t *decoration = lowering_decoration(lowering, variable, SpvDecorationBuiltIn);
    return decoration && *decoration == builtin;
}

bool needs_hold(const Needs *needs, Need need) {
    for (const Need *it = needs->items; it < vector_end(needs); it++)
        if (it->variable == need.variable && it->part == need.part)
            return true;
    return false;
}

const char *interface_use(Lowering *lowering, uint32_t variable, Part part) {
    Function *function = lowering->function;
    const SpirvInstruction *definition = lowering_definition(lowering, variable);
    if (is_builtin(lowering, variable, SpvBuiltInHelperInvocation))
        return extra_use(lowering, EXTRA_HELPER);
    Need need = {variable, part};
    bool is_local =
        definition->opcode == SpvOpVariable && OPERAND(definition, storage_class) == SpvStorageClassFunction;
    if (!is_local && !needs_hold(&function->needs, need))
        vector_push(lowering->arena, &function->needs, need);
    return interface_name(lowering, need);
}

const SpirvInstruction *interface_descriptor_array(Lowering *lowering, uint32_t variable) {
    const SpirvInstruction *definition = lowering_definition(lowering, variable);
    const SpirvInstruction *type = lowering_definition(lowering, definition->type);
    if (interface_kind(lowering, (Need){variable}) == SLOT_UNKNOWN)
        return NULL;
    if (type->opcode == SpvOpTypePointer)
        type = lowering_definition(lowering, OPERAND(type, pointee));
    return type->opcode == SpvOpTypeArray || type->opcode == SpvOpTypeRuntimeArray ? type : NULL;
}

static uint32_t block_type(Lowering *lowering, uint32_t variable) {
    const SpirvInstruction *array = interface_descriptor_array(lowering, variable);
    return array ? OPERAND(array, element_type) : spirv_pointee(lowering->module, variable);
}

const char *interface_space(Lowering *lowering, uint32_t variable) {
    SpvStorageClass storage = storage_of(lowering, variable);
    if (storage == SpvStorageClassUniform &&
        lowering_decoration(lowering, block_type(lowering, variable), SpvDecorationBufferBlock))
        storage = SpvStorageClassStorageBuffer;
    return type_space(lowering, storage);
}

const char *interface_descriptor_type(Lowering *lowering, Need need) {
    SlotKind kind = interface_kind(lowering, need);
    if (kind == SLOT_SAMPLER)
        return "sampler";
    if (kind == SLOT_BUFFER)
        return lowering_format(lowering, "%s %s*", interface_space(lowering, need.variable),
                               type_name(lowering, block_type(lowering, need.variable)));
    const SpirvInstruction *image = image_type(lowering, lowering_definition(lowering, need.variable)->type);
    Numeric element = image_element(lowering, image->id);
    if (kind == SLOT_TEXTURE)
        return image_texture_name(lowering, image->id, element, image_is_depth(lowering, need.variable));
    return lowering_format(lowering, "%s atomic_%s*", type_space(lowering, SpvStorageClassStorageBuffer),
                           element.kind == LANE_SIGNED ? "int" : "uint");
}

const char *interface_type(Lowering *lowering, Need need) {
    const SpirvInstruction *definition = lowering_definition(lowering, need.variable);
    const SpirvInstruction *array = interface_descriptor_array(lowering, need.variable);
    SlotKind kind = interface_kind(lowering, need);
    if (kind == SLOT_UNKNOWN && definition->opcode == SpvOpFunctionParameter)
        return type_name(lowering, definition->type);
    if (kind == SLOT_BUFFER_SIZES || kind == SLOT_SWIZZLES)
        return array ? "constant uint*" : "uint";
    if (kind == SLOT_UNKNOWN || (kind == SLOT_BUFFER && !array)) {
        uint32_t type = spirv_pointee(lowering->module, need.variable);
        bool holds_pointer = lowering_definition(lowering, type)->opcode == SpvOpTypePointer;
        return lowering_format(lowering, holds_pointer ? "%2$s %1$s&" : "%1$s %2$s&",
                               interface_space(lowering, need.variable), type_name(lowering, type));
    }
    const char *descriptor = interface_descriptor_type(lowering, need);
    if (!array)
        return descriptor;
    lowering_require(lowering, 20000, "descriptor arrays");
    if (array->opcode == SpvOpTypeRuntimeArray) { // it lies in a buffer of its own
        if (kind == SLOT_BUFFER && space_is_device(interface_space(lowering, need.variable)) &&
            lowering->target->resources.rich_descriptors.value) {
            lowering_declare(lowering,
                             "template <typename T>\nstruct _SizedDescriptor {\n    T at;\n    uint size;\n};");
            return lowering_format(lowering, "const device _SizedDescriptor<%s>*", descriptor);
        }
        lowering_declare(lowering, "template <typename T>\nstruct _Descriptor {\n    T at;\n};");
        return lowering_format(lowering, "const device _Descriptor<%s>*", descriptor);
    }
    uint32_t length = type_length(lowering, array->id);
    if (kind == SLOT_TEXTURE || kind == SLOT_SAMPLER)
        return lowering_format(lowering, "array<%s, %u>", descriptor, length);
    return type_own_struct(lowering, lowering_format(lowering, "%s at[%u]", descriptor, length));
}

const char *interface_parameter(Lowering *lowering, Need need) {
    const char *type = interface_type(lowering, need);
    return lowering_format(lowering, "%s %s", type, interface_name(lowering, need));
}

void interface_return(Lowering *lowering) {
    line_add(lowering, "%s", pending_return);
    vector_last(&lowering->function->lines).text = pending_return;
}

// One invocation writes what all of them read.
static void initialize_shared(Lowering *lowering, const SpirvInstruction *variable) {
    line_open(lowering,
              lowering_format(lowering, "if (%s == 0u)", built_in_value(lowering, SpvBuiltInLocalInvocationIndex)));
    place_copy(lowering, place_of(lowering, variable->id), place_of_value(lowering, OPERAND(variable, initializer)));
    line_close(lowering, "");
    line_add(lowering, "threadgroup_barrier(mem_flags::mem_threadgroup);");
}

static void declare_variable(Lowering *lowering, uint32_t variable) {
    const SpirvInstruction *definition = lowering_definition(lowering, variable);
    const char *type = type_name(lowering, spirv_pointee(lowering->module, variable));
    SpvStorageClass storage = storage_of(lowering, variable);
    bool is_shared = storage == SpvStorageClassWorkgroup;
    const char *name = name_variable(lowering, variable);
    if (is_shared && lowering_decoration(lowering, spirv_pointee(lowering->module, variable), SpvDecorationBlock))
        lowering_decline(lowering, "the reference translator lacks workgroup blocks");
    bool is_zeroed = storage == SpvStorageClassPrivate && lowering->target->dispatch.zeroes_variables;
    line_add(lowering, "%s%s %s%s;", is_shared ? "threadgroup " : "", type, name, is_zeroed ? " = {}" : "");
    if (definition->count > 1 && is_shared)
        initialize_shared(lowering, definition);
    else if (definition->count > 1)
        line_add(lowering, "%s = %s;", name, value_of(lowering, OPERAND(definition, initializer)));
}

bool interface_has_mode(const Lowering *lowering, SpvExecutionMode first, SpvExecutionMode last) {
    for (uint32_t i = 0; i < lowering->index.body; i++) {
        const SpirvInstruction *it = lowering->module->instructions.items[i];
        if ((it->opcode == SpvOpExecutionMode || it->opcode == SpvOpExecutionModeId) &&
            it->operands[0] == OPERAND(lowering->entry, entry_point) && it->operands[1] >= first &&
            it->operands[1] <= last)
            return true;
    }
    return false;
}

static void set_up(Lowering *lowering, Text *parameters) {
    Function *function = lowering->function;
    // Filling an input is a use of it, so the lines that do so are made before the variables are declared.
    stage_take_inputs(lowering, parameters);
    Lines filling = function->lines;
    function->lines = (Lines){0};
    Needs resources = {0};
    for (uint32_t i = 0; i < function->needs.count; i++) {
        Need need = function->needs.items[i];
        if (interface_kind(lowering, need) != SLOT_UNKNOWN)
            vector_push(lowering->arena, &resources, need);
        else
            declare_variable(lowering, need.variable);
    }
    for (uint32_t i = 0; i < filling.count; i++)
        vector_push(lowering->arena, &function->lines, filling.items[i]);
    extra_declare_all(lowering);
    built_in_add_parameters(lowering, parameters);
    bindings_assign(lowering, &resources, parameters);
}

static const char *entry_name(Lowering *lowering) {
    const TargetResources *promise = &lowering->target->resources;
    bool is_renamed = promise->entry_name && strcmp(promise->old_entry_name, spirv_string(lowering->entry, 2)) == 0;
    return is_renamed ? name_given(lowering, promise->entry_name) : CONVENTION_ENTRY;
}

void interface_entry(Lowering *lowering, Text *signature) {
    Function *function = lowering->function;
    // The set-up and the outputs are known only now. They go before the body, and at each of its returns.
    Lines body = function->lines;
    function->lines = (Lines){0};
    lowering->instruction = lowering->entry;
    const char *result = stage_return_outputs(lowering);
    Lines ending = function->lines;
    function->lines = (Lines){0};
    Text parameters = {lowering->arena};
    set_up(lowering, &parameters);
    for (const Line *line = body.items; line < vector_end(&body); line++) {
        if (line->text != pending_return)
            vector_push(lowering->arena, &function->lines, *line);
        for (uint32_t i = 0; line->text == pending_return && i < ending.count; i++)
            vector_push(lowering->arena, &function->lines, (Line){ending.items[i].text, line->depth, 0, line->source});
    }
    if (interface_has_mode(lowering, SpvExecutionModeEarlyFragmentTests, SpvExecutionModeEarlyFragmentTests) ||
        interface_has_mode(lowering, SpvExecutionModePostDepthCoverage, SpvExecutionModePostDepthCoverage))
        text_append(signature, "[[early_fragment_tests]] ");
    const char *qualifier = lowering->stage == SpvExecutionModelGLCompute ? "kernel"
                            : lowering->stage == SpvExecutionModelVertex  ? "vertex"
                                                                          : "fragment";
    text_format(signature, "%s %s %s(%s)", qualifier, result, entry_name(lowering), text_string(&parameters));
}
