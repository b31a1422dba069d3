// Module-scope variables: how they travel between functions, and how the entry point gets them.
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"
#include "translator/spirv_cross/conventions.h"

// The entry point being put together.
typedef struct {
    Text parameters;
    Text inputs; // the members of main0_in
} Entry;

static SpvStorageClass storage_of(Lowering *lowering, uint32_t variable) {
    return OPERAND(lowering_definition(lowering, variable), storage_class);
}

static bool is_vertex(const Lowering *lowering) {
    return lowering->stage == SpvExecutionModelVertex;
}

static bool is_buffer(Lowering *lowering, uint32_t variable) {
    SpvStorageClass storage = storage_of(lowering, variable);
    return storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassUniform ||
           storage == SpvStorageClassPushConstant;
}

const char *interface_name(Lowering *lowering, Need need) {
    const char *name = name_variable(lowering, need.variable);
    if (!need.companion)
        return name;
    return image_type(lowering, lowering_definition(lowering, need.variable)->type)
               ? lowering_format(lowering, "%s" CONVENTION_BACKING, name)
               : lowering_format(lowering, "_%u_size", need.variable);
}

static bool is_builtin(Lowering *lowering, uint32_t variable, SpvBuiltIn builtin) {
    const uint32_t *decoration = lowering_decoration(lowering, variable, SpvDecorationBuiltIn);
    return decoration && *decoration == builtin;
}

const char *interface_use(Lowering *lowering, uint32_t variable, bool companion) {
    Function *function = lowering->function;
    const SpirvInstruction *definition = lowering_definition(lowering, variable);
    if (is_builtin(lowering, variable, SpvBuiltInHelperInvocation)) {
        function->needs_helper = true;
        return "_helper";
    }
    Need need = {variable, companion};
    bool known = definition->opcode == SpvOpVariable && OPERAND(definition, storage_class) == SpvStorageClassFunction;
    for (uint32_t i = 0; i < function->needs.count && !known; i++)
        known = function->needs.items[i].variable == variable && function->needs.items[i].companion == companion;
    if (!known)
        vector_push(lowering->arena, &function->needs, need);
    return interface_name(lowering, need);
}

const SpirvInstruction *interface_descriptor_array(Lowering *lowering, uint32_t variable) {
    const SpirvInstruction *definition = lowering_definition(lowering, variable);
    const SpirvInstruction *type = lowering_definition(lowering, definition->type);
    if (!image_type(lowering, type->id) && !(definition->opcode == SpvOpVariable && is_buffer(lowering, variable)))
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
    const SpirvInstruction *image = image_type(lowering, lowering_definition(lowering, need.variable)->type);
    if (!image)
        return lowering_format(lowering, "%s %s*", interface_space(lowering, need.variable),
                               type_name(lowering, block_type(lowering, need.variable)));
    Numeric element = image_element(lowering, image->id);
    if (!need.companion)
        return image_texture_name(lowering, image->id, element);
    return lowering_format(lowering, "%s atomic_%s*", type_space(lowering, SpvStorageClassStorageBuffer),
                           element.kind == LANE_SIGNED ? "int" : "uint");
}

// A struct of descriptors, declared once for each content so that caller and callee agree on it.
static const char *descriptor_struct(Lowering *lowering, const char *member) {
    Strings *known = &lowering->descriptor_structs;
    uint32_t index = 0;
    while (index < known->count && strcmp(known->items[index], member) != 0)
        index++;
    if (index == known->count) {
        vector_push(lowering->arena, known, member);
        text_format(&lowering->declarations, "struct _Descriptors%u {\n    %s;\n};\n\n", index, member);
    }
    return lowering_format(lowering, "_Descriptors%u", index);
}

// A runtime array of descriptors lies in a buffer of its own.
static const char *descriptor_table(Lowering *lowering, const char *descriptor) {
    if (!lowering->has_descriptor_table)
        text_append(&lowering->declarations, "template <typename T>\nstruct _Descriptor {\n    T at;\n};\n\n");
    lowering->has_descriptor_table = true;
    return lowering_format(lowering, "const device _Descriptor<%s>*", descriptor);
}

const char *interface_type(Lowering *lowering, Need need) {
    const SpirvInstruction *definition = lowering_definition(lowering, need.variable);
    const SpirvInstruction *array = interface_descriptor_array(lowering, need.variable);
    bool is_image = image_type(lowering, definition->type);
    if (!is_image && definition->opcode == SpvOpFunctionParameter)
        return type_name(lowering, definition->type);
    if (!is_image && need.companion)
        return array ? "constant uint*" : "uint";
    if (!is_image && !array) {
        uint32_t type = spirv_pointee(lowering->module, need.variable);
        bool holds_pointer = lowering_definition(lowering, type)->opcode == SpvOpTypePointer;
        return lowering_format(lowering, holds_pointer ? "%2$s %1$s&" : "%1$s %2$s&",
                               interface_space(lowering, need.variable), type_name(lowering, type));
    }
    const char *descriptor = interface_descriptor_type(lowering, need);
    if (!array)
        return descriptor;
    lowering_require(lowering, 20000, "descriptor arrays");
    if (array->opcode == SpvOpTypeRuntimeArray)
        return descriptor_table(lowering, descriptor);
    uint32_t length = lowering_literal(lowering, OPERAND(array, length));
    if (is_image && !need.companion)
        return lowering_format(lowering, "array<%s, %u>", descriptor, length);
    return descriptor_struct(lowering, lowering_format(lowering, "%s at[%u]", descriptor, length));
}

const char *interface_parameter(Lowering *lowering, Need need) {
    const char *type = interface_type(lowering, need);
    return lowering_format(lowering, "%s %s", type, interface_name(lowering, need));
}

static void pass_builtin(Lowering *lowering, Entry *entry, uint32_t variable, SpvBuiltIn builtin) {
    static const struct {
        SpvBuiltIn builtin;
        const char *type;
        const char *attribute;
    } builtins[] = {
        {SpvBuiltInGlobalInvocationId, "uint3", "thread_position_in_grid"},
        {SpvBuiltInLocalInvocationId, "uint3", "thread_position_in_threadgroup"},
        {SpvBuiltInLocalInvocationIndex, "uint", "thread_index_in_threadgroup"},
        {SpvBuiltInWorkgroupId, "uint3", "threadgroup_position_in_grid"},
        {SpvBuiltInNumWorkgroups, "uint3", "threadgroups_per_grid"},
        {SpvBuiltInVertexIndex, "uint", "vertex_id"},
        {SpvBuiltInInstanceIndex, "uint", "instance_id"},
        {SpvBuiltInFragCoord, "float4", "position"},
        {SpvBuiltInFrontFacing, "bool", "front_facing"},
        {SpvBuiltInSampleId, "uint", "sample_id"},
    };
    for (size_t i = 0; i < COUNT_OF(builtins); i++) {
        if (builtins[i].builtin != builtin)
            continue;
        const char *type = type_name(lowering, spirv_pointee(lowering->module, variable));
        const char *name = name_variable(lowering, variable);
        if (strcmp(type, builtins[i].type) != 0) {
            const char *given = lowering_format(lowering, "_%u_given", variable);
            line_add(lowering, "%s %s = %s(%s);", type, name, type, given);
            name = given;
        }
        list_append(&entry->parameters,
                    lowering_format(lowering, "%s %s [[%s]]", builtins[i].type, name, builtins[i].attribute));
        return;
    }
    lowering_decline(lowering, "the reference translator lacks the built-in %s",
                     spirv_enumerant_name("BuiltIn", builtin));
}

static uint32_t location_of(Lowering *lowering, uint32_t variable) {
    if (is_vertex(lowering))
        lowering_decline(lowering, "the reference translator lacks vertex attributes, and outputs but the position");
    const uint32_t *location = lowering_decoration(lowering, variable, SpvDecorationLocation);
    if (!location || !type_is_numeric(lowering, spirv_pointee(lowering->module, variable)) ||
        lowering_decoration(lowering, variable, SpvDecorationComponent) ||
        lowering_decoration(lowering, variable, SpvDecorationIndex))
        lowering_decline(lowering, "the reference translator lacks stage variables other than whole locations");
    return *location;
}

static const char *interpolation(Lowering *lowering, uint32_t variable) {
    if (lowering_decoration(lowering, variable, SpvDecorationFlat))
        return ", flat";
    bool linear = lowering_decoration(lowering, variable, SpvDecorationNoPerspective);
    const char *where = lowering_decoration(lowering, variable, SpvDecorationSample)     ? "sample"
                        : lowering_decoration(lowering, variable, SpvDecorationCentroid) ? "centroid"
                                                                                         : "center";
    return lowering_format(lowering, ", %s_%sperspective", where, linear ? "no_" : "");
}

static void pass_input(Lowering *lowering, Entry *entry, uint32_t variable) {
    const uint32_t *builtin = lowering_decoration(lowering, variable, SpvDecorationBuiltIn);
    if (builtin) {
        pass_builtin(lowering, entry, variable, *builtin);
        return;
    }
    const char *type = type_name(lowering, spirv_pointee(lowering->module, variable));
    const char *name = name_variable(lowering, variable);
    text_format(&entry->inputs, "    %s %s [[user(locn%u)%s]];\n", type, name, location_of(lowering, variable),
                interpolation(lowering, variable));
    line_add(lowering, "%s %s = in.%s;", type, name, name);
}

// The entry point's outputs, whether or not its code uses them.
static Words outputs(Lowering *lowering) {
    const SpirvInstruction *entry = lowering->entry;
    Words variables = {0};
    for (uint32_t i = 2 + spirv_string_words(spirv_string(entry, 2)); i < entry->count; i++) {
        bool repeated = false;
        for (uint32_t k = 0; k < variables.count; k++)
            repeated |= variables.items[k] == entry->operands[i];
        if (storage_of(lowering, entry->operands[i]) == SpvStorageClassOutput && !repeated)
            vector_push(lowering->arena, &variables, entry->operands[i]);
    }
    return variables;
}

static Numeric colour_type(Lowering *lowering, uint32_t variable) {
    Numeric numeric = type_numeric(lowering, spirv_pointee(lowering->module, variable));
    if (options_get(lowering->options, OPTION_PAD_FRAGMENT_OUTPUT))
        numeric.lanes = 4;
    return numeric;
}

void interface_return(Lowering *lowering) {
    Words variables = outputs(lowering);
    for (uint32_t i = 0; i < variables.count; i++) {
        uint32_t variable = variables.items[i];
        const char *name = interface_use(lowering, variable, false);
        uint32_t lanes = type_numeric(lowering, spirv_pointee(lowering->module, variable)).lanes;
        bool is_padded = colour_type(lowering, variable).lanes != lanes;
        line_add(lowering, "out.%s%.*s = %s;", name, is_padded ? (int)lanes + 1 : 0, ".xyzw", name);
        if (is_builtin(lowering, variable, SpvBuiltInPosition) && options_get(lowering->options, OPTION_FLIP_Y))
            line_add(lowering, "out.%s.y = -out.%s.y;", name, name);
    }
    line_add(lowering, variables.count ? "return out;" : "return;");
}

static const char *position_attribute(Lowering *lowering, uint32_t variable) {
    if (!lowering_decoration(lowering, variable, SpvDecorationInvariant))
        return "position";
    lowering_require(lowering, 20100, "invariant positions");
    return "position, invariant";
}

static const char *declare_outputs(Lowering *lowering) {
    Words variables = outputs(lowering);
    if (!variables.count)
        return "void";
    text_append(&lowering->declarations, "struct " CONVENTION_ENTRY "_out {\n");
    for (uint32_t i = 0; i < variables.count; i++) {
        uint32_t variable = variables.items[i];
        const char *attribute = is_builtin(lowering, variable, SpvBuiltInPosition)
                                    ? position_attribute(lowering, variable)
                                    : lowering_format(lowering, "color(%u)", location_of(lowering, variable));
        text_format(&lowering->declarations, "    %s %s [[%s]];\n",
                    numeric_name(lowering, colour_type(lowering, variable)), name_variable(lowering, variable),
                    attribute);
    }
    text_append(&lowering->declarations, "};\n\n");
    line_add(lowering, CONVENTION_ENTRY "_out out = {};");
    return CONVENTION_ENTRY "_out";
}

static void declare_variable(Lowering *lowering, uint32_t variable) {
    const SpirvInstruction *definition = lowering_definition(lowering, variable);
    const char *type = type_name(lowering, spirv_pointee(lowering->module, variable));
    bool is_shared = storage_of(lowering, variable) == SpvStorageClassWorkgroup;
    const char *name = name_variable(lowering, variable);
    if (is_shared && lowering_decoration(lowering, spirv_pointee(lowering->module, variable), SpvDecorationBlock))
        lowering_decline(lowering, "the reference translator lacks workgroup blocks");
    if (is_shared && definition->count > 1)
        lowering_decline(lowering, "the reference translator lacks workgroup initializers");
    line_add(lowering, "%s%s %s;", is_shared ? "threadgroup " : "", type, name);
    if (definition->count > 1)
        line_add(lowering, "%s = %s;", name, value_of(lowering, OPERAND(definition, initializer)));
}

bool interface_has_mode(const Lowering *lowering, SpvExecutionMode first, SpvExecutionMode last) {
    SPIRV_FOR_EACH (i, mode, &lowering->module->instructions, SpvOpExecutionMode) {
        if (OPERAND(mode, entry_point) == OPERAND(lowering->entry, entry_point) && OPERAND(mode, mode) >= first &&
            OPERAND(mode, mode) <= last)
            return true;
    }
    return false;
}

static void set_up(Lowering *lowering, Entry *entry) {
    const Function *function = lowering->function;
    Needs resources = {0};
    for (uint32_t i = 0; i < function->needs.count; i++) {
        Need need = function->needs.items[i];
        SpvStorageClass storage = storage_of(lowering, need.variable);
        if (is_buffer(lowering, need.variable) ||
            image_type(lowering, lowering_definition(lowering, need.variable)->type))
            vector_push(lowering->arena, &resources, need);
        else if (storage == SpvStorageClassInput)
            pass_input(lowering, entry, need.variable);
        else
            declare_variable(lowering, need.variable);
    }
    bindings_assign(lowering, &resources, &entry->parameters);
    if (function->needs_helper) {
        lowering_require(lowering, options_get(lowering->options, OPTION_IOS) ? 20300 : 20100,
                         "test for helper invocations");
        line_add(lowering, "bool _helper = simd_is_helper_thread();");
    }
    if (function->kills)
        line_add(lowering, "bool _killed = false;");
}

void interface_entry(Lowering *lowering, Text *signature) {
    Function *function = lowering->function;
    Entry entry = {{lowering->arena}, {lowering->arena}};
    // The set-up is known only now, and goes before the body.
    Lines body = function->lines;
    function->lines = (Lines){0};
    lowering->instruction = lowering->entry;
    const char *result = declare_outputs(lowering);
    set_up(lowering, &entry);
    for (uint32_t i = 0; i < body.count; i++)
        vector_push(lowering->arena, &function->lines, body.items[i]);
    if (entry.inputs.length) {
        text_format(&lowering->declarations, "struct " CONVENTION_ENTRY "_in {\n%s};\n\n", text_string(&entry.inputs));
        list_append(&entry.parameters, CONVENTION_ENTRY "_in in [[stage_in]]");
    }
    if (interface_has_mode(lowering, SpvExecutionModeEarlyFragmentTests, SpvExecutionModeEarlyFragmentTests) ||
        interface_has_mode(lowering, SpvExecutionModePostDepthCoverage, SpvExecutionModePostDepthCoverage))
        text_append(signature, "[[early_fragment_tests]] ");
    const char *qualifier = lowering->stage == SpvExecutionModelGLCompute ? "kernel"
                            : is_vertex(lowering)                         ? "vertex"
                                                                          : "fragment";
    text_format(signature, "%s %s " CONVENTION_ENTRY "(%s)", qualifier, result, text_string(&entry.parameters));
}
