// New variables: buffers and uniform blocks of random layout, images, workgroup memory, built-ins.
// Aggregate types are never shared, since their layout is a decoration.
#include "fuzzers/mutate/mutation.h"

#include "spirv/layout.h"

enum {
    BINDING_LIMIT = 24, // Metal has 31 buffer slots, and translators keep some for themselves
    MEMBER_LIMIT = 6,
};

typedef struct {
    uint32_t type;
    uint32_t size;
    uint32_t alignment;
} Layout;

static uint32_t round_up(uint32_t value, uint32_t multiple) {
    return (value + multiple - 1) / multiple * multiple;
}

// A numeric type or a device address.
static Layout lay_leaf(Mutation *mutation, uint32_t type) {
    SpirvExtent extent = spirv_plain_extent(mutation->module, type);
    return (Layout){type, extent.size, extent.alignment};
}

// A length of 0 gives a runtime array.
static uint32_t new_array(Mutation *mutation, uint32_t element, uint32_t length) {
    if (!length)
        return mutation_declare(mutation, SpvOpTypeRuntimeArray, 0, SPIRV_WORDS(element));
    return mutation_declare(mutation, SpvOpTypeArray, 0, SPIRV_WORDS(element, mutation_word(mutation, length)));
}

static Layout lay_array(Mutation *mutation, Layout element, uint32_t length, bool std140) {
    uint32_t alignment = std140 ? round_up(element.alignment, 16) : element.alignment;
    uint32_t stride = round_up(element.size, alignment);
    uint32_t type = new_array(mutation, element.type, length);
    mutation_decorate(mutation, SPIRV_WORDS(type, SpvDecorationArrayStride, stride));
    return (Layout){type, stride * length, alignment};
}

static Layout lay_struct(Mutation *mutation, const Layout *members, uint32_t count, bool std140) {
    uint32_t types[MEMBER_LIMIT] = {0};
    for (uint32_t i = 0; i < count; i++)
        types[i] = members[i].type;
    Layout layout = {mutation_declare(mutation, SpvOpTypeStruct, 0, types, count), 0, std140 ? 16 : 4};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t offset = round_up(layout.size + (mutation_percent(mutation, 5) ? 4 : 0), members[i].alignment);
        mutation_declare(mutation, SpvOpMemberDecorate, 0, SPIRV_WORDS(layout.type, i, SpvDecorationOffset, offset));
        layout.size = offset + members[i].size;
        layout.alignment = members[i].alignment > layout.alignment ? members[i].alignment : layout.alignment;
    }
    layout.size = round_up(layout.size, layout.alignment);
    return layout;
}

// The type itself, or at times a vector of it.
static uint32_t widen(Mutation *mutation, uint32_t type) {
    Numeric numeric = numeric_of_type(mutation->module, type);
    if (numeric.kind == NUMERIC_NONE || numeric.lanes > 1 || !mutation_uses(mutation, FEATURE(LANE), 50))
        return type;
    numeric.lanes = 2 + mutation_below(mutation, 3);
    return mutation_type(mutation, numeric);
}

static uint32_t any_member_type(Mutation *mutation) {
    uint32_t lanes = mutation_percent(mutation, 70) ? 1 : 2 + mutation_below(mutation, 3);
    return mutation_type(mutation, mutation_any_integer(mutation, lanes));
}

static Layout lay_member(Mutation *mutation, uint32_t held, bool std140) {
    Layout layout = lay_leaf(mutation, widen(mutation, held));
    if (mutation_percent(mutation, 12)) {
        Layout members[2] = {layout, lay_leaf(mutation, any_member_type(mutation))};
        layout = lay_struct(mutation, members, 2, std140);
    }
    if (mutation_percent(mutation, std140 ? 45 : 20))
        layout = lay_array(mutation, layout, mutation_percent(mutation, 70) ? 4 : 3, std140);
    if (mutation_percent(mutation, 4))
        layout = lay_array(mutation, layout, 2, std140);
    return layout;
}

static uint32_t new_block(Mutation *mutation, uint32_t held, bool std140, bool open_ended, SpvDecoration kind) {
    Layout members[MEMBER_LIMIT];
    uint32_t count = 1 + mutation_below(mutation, 3);
    uint32_t holder = mutation_below(mutation, count);
    for (uint32_t i = 0; i < count; i++)
        members[i] = lay_member(mutation, i == holder ? held : any_member_type(mutation), std140);
    // A scalar in the last lane's room makes a vector of three a packed one.
    if (numeric_of_type(mutation->module, members[count - 1].type).lanes == 3)
        members[count++] = lay_leaf(mutation, mutation_type(mutation, mutation_any_integer(mutation, 1)));
    if (open_ended)
        members[count++] = lay_array(mutation, lay_member(mutation, held, std140), 0, std140);
    uint32_t type = lay_struct(mutation, members, count, std140).type;
    mutation_decorate(mutation, SPIRV_WORDS(type, kind));
    return type;
}

static uint32_t new_global(Mutation *mutation, SpvStorageClass storage, uint32_t type, uint32_t initializer) {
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

uint32_t mutation_new_descriptor(Mutation *mutation, SpvStorageClass storage, uint32_t type) {
    uint32_t slots = slots_of(mutation->module, type);
    uint32_t binding = free_binding(mutation->module, slots);
    if (binding > BINDING_LIMIT || slots > BINDING_LIMIT - binding)
        return 0;
    if (spirv_opcode_of(mutation->module, type) == SpvOpTypeRuntimeArray)
        mutation_require_descriptor_tables(mutation);
    uint32_t variable = new_global(mutation, storage, type, 0);
    mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationDescriptorSet, mutation_percent(mutation, 15)));
    mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationBinding, binding));
    return variable;
}

static uint32_t new_descriptors(Mutation *mutation, SpvStorageClass storage, uint32_t type) {
    if (mutation_uses(mutation, FEATURE(DESCRIPTOR_ARRAY), 50))
        type = new_array(mutation, type, 2);
    else if (mutation_uses(mutation, FEATURE(DESCRIPTOR_TABLE), 50))
        type = new_array(mutation, type, 0);
    return mutation_new_descriptor(mutation, storage, type);
}

uint32_t mutation_new_buffer(Mutation *mutation, uint32_t held) {
    uint32_t version = mutation->module->version;
    bool old_style = version < 0x10300 || (version == 0x10300 && mutation_uses(mutation, FEATURE(UNIFORM), 25));
    bool std140 = mutation_uses(mutation, FEATURE(UNIFORM), 30);
    uint32_t type = new_block(mutation, held, std140, mutation_percent(mutation, 40),
                              old_style ? SpvDecorationBufferBlock : SpvDecorationBlock);
    return new_descriptors(mutation, old_style ? SpvStorageClassUniform : SpvStorageClassStorageBuffer, type);
}

static bool has_global(const Mutation *mutation, SpvStorageClass storage) {
    return spirv_find_global(mutation->module, SpvOpVariable, SPIRV_WORDS(storage));
}

uint32_t mutation_new_uniform(Mutation *mutation, uint32_t held) {
    bool pushed = mutation_percent(mutation, 35) && !has_global(mutation, SpvStorageClassPushConstant);
    uint32_t type = new_block(mutation, held, !pushed, false, SpvDecorationBlock);
    return pushed ? new_global(mutation, SpvStorageClassPushConstant, type, 0)
                  : mutation_new_descriptor(mutation, SpvStorageClassUniform, type);
}

uint32_t mutation_address_type(Mutation *mutation, uint32_t held) {
    uint32_t block = new_block(mutation, held, false, mutation_percent(mutation, 25), SpvDecorationBlock);
    return mutation_pointer_type(mutation, SpvStorageClassPhysicalStorageBuffer, block);
}

uint32_t mutation_new_address_holder(Mutation *mutation, uint32_t held) {
    Layout address = lay_leaf(mutation, mutation_address_type(mutation, held));
    Layout members[] = {mutation_percent(mutation, 12) ? lay_array(mutation, address, 2, true) : address, address};
    bool old_style = mutation->module->version < 0x10300;
    uint32_t type = lay_struct(mutation, members, 1 + mutation_below(mutation, 2), false).type;
    mutation_decorate(mutation, SPIRV_WORDS(type, SpvDecorationBlock));
    if (mutation_percent(mutation, 60) && !has_global(mutation, SpvStorageClassPushConstant))
        return new_global(mutation, SpvStorageClassPushConstant, type, 0);
    bool uniform = old_style || mutation_percent(mutation, 60);
    return mutation_new_descriptor(mutation, uniform ? SpvStorageClassUniform : SpvStorageClassStorageBuffer, type);
}

static SpvImageFormat format_of(Numeric texel) {
    if (texel.kind == NUMERIC_FLOAT)
        return SpvImageFormatR32f;
    if (texel.wide)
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
    uint32_t type =
        spirv_intern(mutation->module, SpvOpTypeImage, 0, SPIRV_WORDS(texel, dim, 0, arrayed, 0, 2, format));
    mutation_require(mutation, spirv_definition(mutation->module, type));
    return new_descriptors(mutation, SpvStorageClassUniformConstant, type);
}

// Inserts at the start of the entry point's code.
static uint32_t prepend(Mutation *mutation, SpvOp opcode, uint32_t type, const uint32_t *operands, uint32_t count) {
    SpirvModule *module = mutation->module;
    const Analysis *analysis = &mutation->analysis;
    uint32_t position =
        spirv_position(module, analysis_at(analysis, analysis->blocks.items[analysis->entry_block].flow->first));
    for (uint32_t i = ++position; module->instructions.items[i]->opcode != SpvOpLabel &&
                                  module->instructions.items[i]->opcode != SpvOpFunctionEnd;
         i++)
        if (module->instructions.items[i]->opcode == SpvOpVariable)
            position = i + 1;
    SpirvInstruction *instruction = spirv_make(module, opcode, type, operands, count);
    spirv_insert(module, position, instruction);
    return instruction->id;
}

static void initialize_part(Mutation *mutation, uint32_t variable, uint32_t part) {
    const SpirvInstruction *pointer = spirv_pointer_type(mutation->module, variable);
    uint32_t type = spirv_part_type(mutation->module, OPERAND(pointer, pointee), part);
    uint32_t value = mutation_any_constant(mutation, numeric_of_type(mutation->module, type));
    uint32_t part_pointer = mutation_pointer_type(mutation, OPERAND(pointer, storage_class), type);
    uint32_t index = mutation_word(mutation, part);
    uint32_t chain = prepend(mutation, SpvOpAccessChain, part_pointer, SPIRV_WORDS(variable, index));
    uint32_t position = spirv_position(mutation->module, spirv_definition(mutation->module, chain));
    spirv_insert(mutation->module, position + 1,
                 spirv_make(mutation->module, SpvOpStore, 0, SPIRV_WORDS(chain, value)));
}

static uint32_t new_initialized(Mutation *mutation, SpvStorageClass storage, uint32_t type) {
    Numeric numeric = numeric_of_type(mutation->module, type);
    uint32_t value = numeric.kind == NUMERIC_NONE ? 0 : mutation_any_constant(mutation, numeric);
    bool declared = storage == SpvStorageClassPrivate && value && mutation_percent(mutation, 40);
    uint32_t variable = new_global(mutation, storage, type, declared ? value : 0);
    if (value && !declared)
        prepend(mutation, SpvOpStore, 0, SPIRV_WORDS(variable, value));
    for (uint32_t part = value ? 0 : spirv_part_count(mutation->module, type); part-- > 0;)
        initialize_part(mutation, variable, part);
    analysis_facts(&mutation->analysis, variable)->flags |= FACT_READY;
    mutation_use_global(mutation, variable);
    return variable;
}

uint32_t mutation_new_scratch(Mutation *mutation, SpvStorageClass storage, uint32_t held) {
    SpvExecutionModel stage = mutation->analysis.stage;
    if (stage == SpvExecutionModelMax || (storage == SpvStorageClassWorkgroup && stage != SpvExecutionModelGLCompute))
        return 0;
    uint32_t type = widen(mutation, held);
    if (mutation_percent(mutation, 25))
        type = new_array(mutation, type, 2);
    else if (mutation_percent(mutation, 15))
        type = mutation_declare(mutation, SpvOpTypeStruct, 0, SPIRV_WORDS(any_member_type(mutation), type));
    return new_initialized(mutation, storage, type);
}

uint32_t mutation_new_output(Mutation *mutation, uint32_t type) {
    if (mutation->analysis.stage != SpvExecutionModelFragment || has_global(mutation, SpvStorageClassOutput))
        return 0;
    uint32_t variable = new_initialized(mutation, SpvStorageClassOutput, type);
    mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationLocation, 0));
    return variable;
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

uint32_t mutation_built_in(Mutation *mutation, SpvBuiltIn built_in, Numeric numeric) {
    const Words *globals = &mutation->analysis.globals;
    for (uint32_t i = 0; i < globals->count; i++) {
        uint32_t found = 0;
        if (OPERAND(spirv_definition(mutation->module, globals->items[i]), storage_class) == SpvStorageClassInput &&
            spirv_decoration(mutation->module, globals->items[i], SpvDecorationBuiltIn, &found) && found == built_in)
            return globals->items[i];
    }
    uint32_t variable = new_global(mutation, SpvStorageClassInput, mutation_type(mutation, numeric), 0);
    mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationBuiltIn, built_in));
    return variable;
}
