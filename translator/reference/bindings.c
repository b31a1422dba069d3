// Gives each buffer and image its index, among the entry point's arguments or in its set's argument buffer.
#include "translator/reference/lowering.h"
#include "translator/spirv_cross/conventions.h"

enum { BUFFER_LIMIT = 31, TEXTURE_LIMIT = 128, SET_LIMIT = 8 };

typedef struct {
    Text members;
    uint32_t next_id;
    bool has_sizes;
} ArgumentBuffer;

typedef struct {
    Lowering *lowering;
    Text *parameters;
    bool buffers[BUFFER_LIMIT]; // taken
    bool textures[TEXTURE_LIMIT];
    ArgumentBuffer sets[SET_LIMIT];
    bool has_sizes;
    bool interlocked;
} Binder;

static uint32_t decoration_or_zero(Lowering *lowering, uint32_t variable, SpvDecoration decoration) {
    const uint32_t *literal = lowering_decoration(lowering, variable, decoration);
    return literal ? *literal : 0;
}

static bool is_free(const bool *taken, uint32_t limit, uint32_t first, uint32_t count) {
    return first < limit && count <= limit - first && !memchr(taken + first, true, count);
}

// Takes `count` indices in a row, from `wanted` if they are free.
static uint32_t take(Binder *binder, bool is_texture, uint32_t wanted, uint32_t count) {
    bool *taken = is_texture ? binder->textures : binder->buffers;
    uint32_t limit = is_texture ? TEXTURE_LIMIT : BUFFER_LIMIT;
    uint32_t first = wanted;
    for (uint32_t candidate = 0; !is_free(taken, limit, first, count); first = candidate++)
        if (candidate == limit)
            lowering_decline(binder->lowering, "Metal has only %u %s indices", limit,
                             is_texture ? "texture" : "buffer");
    memset(taken + first, true, count);
    return first;
}

static SlotKind slot_kind(Lowering *lowering, Need need) {
    if (!image_type(lowering, lowering_definition(lowering, need.variable)->type))
        return SLOT_BUFFER;
    return need.companion ? SLOT_BACKING : SLOT_TEXTURE;
}

static void add_slot(Lowering *lowering, uint32_t variable, SlotKind kind, uint32_t index) {
    vector_push(lowering->arena, &lowering->translation->target.slots, (Slot){variable, kind, index});
}

// How many indices a resource takes. A runtime array is one table of descriptors.
static uint32_t index_count(Lowering *lowering, const SpirvInstruction *array) {
    return array && array->opcode == SpvOpTypeArray ? lowering_literal(lowering, OPERAND(array, length)) : 1;
}

static const char *order_group(Binder *binder, Need need) {
    Lowering *lowering = binder->lowering;
    const SpirvInstruction *image = image_type(lowering, lowering_definition(lowering, need.variable)->type);
    if (!binder->interlocked ||
        !(image ? image_is_storage(image) : space_is_device(interface_space(lowering, need.variable))))
        return "";
    lowering_require(lowering, 20000, "raster order groups");
    return ", raster_order_group(0)";
}

static void bind_directly(Binder *binder, Need need) {
    Lowering *lowering = binder->lowering;
    const SpirvInstruction *array = interface_descriptor_array(lowering, need.variable);
    bool is_table = array && array->opcode == SpvOpTypeRuntimeArray;
    SlotKind kind = slot_kind(lowering, need);
    bool is_texture = kind == SLOT_TEXTURE && !is_table;
    uint32_t count = index_count(lowering, array);
    uint32_t wanted = options_get(lowering->options, OPTION_DECORATION_BINDING)
                          ? decoration_or_zero(lowering, need.variable, SpvDecorationBinding)
                          : 0;
    uint32_t index = take(binder, is_texture, wanted, count);
    add_slot(lowering, need.variable, kind, index);
    const char *group = is_table ? "" : order_group(binder, need);
    const char *parameter = interface_parameter(lowering, need);
    if (!array || is_table || is_texture) {
        list_append(binder->parameters, lowering_format(lowering, "%s [[%s(%u)%s]]", parameter,
                                                        is_texture ? "texture" : "buffer", index, group));
        return;
    }
    // An entry point takes no array of buffers: it takes them one by one.
    line_add(lowering, "%s;", parameter);
    const char *name = interface_name(lowering, need);
    for (uint32_t i = 0; i < count; i++) {
        const char *element = name_element(lowering, name, i);
        list_append(binder->parameters,
                    lowering_format(lowering, "%s %s [[buffer(%u)%s]]", interface_descriptor_type(lowering, need),
                                    element, index + i, group));
        line_add(lowering, "%s.at[%u] = %s;", name, i, element);
    }
}

static void bind_in_set(Binder *binder, Need need, uint32_t number) {
    Lowering *lowering = binder->lowering;
    ArgumentBuffer *set = &binder->sets[number];
    const SpirvInstruction *array = interface_descriptor_array(lowering, need.variable);
    SlotKind kind = slot_kind(lowering, need);
    uint32_t count = index_count(lowering, array);
    const char *name = interface_name(lowering, need);
    const char *parameter = interface_parameter(lowering, need);
    bool is_pointer_array = array && kind != SLOT_TEXTURE;
    const char *type =
        kind == SLOT_TEXTURE ? interface_type(lowering, need) : interface_descriptor_type(lowering, need);
    text_format(&set->members, "    %s %s [[id(%u)%s]]%s;\n", type, name, set->next_id, order_group(binder, need),
                is_pointer_array ? lowering_format(lowering, "[%u]", count) : "");
    add_slot(lowering, need.variable, kind, set->next_id);
    set->next_id += count;
    if (!is_pointer_array) {
        line_add(lowering, "%s = %s" CONVENTION_ARGUMENT_BUFFER "%u.%s;", parameter, kind == SLOT_BUFFER ? "*" : "",
                 number, name);
        return;
    }
    line_add(lowering, "%s;", parameter);
    line_add(lowering, "for (uint _i = 0u; _i < %uu; _i++) %s.at[_i] = " CONVENTION_ARGUMENT_BUFFER "%u.%s[_i];", count,
             name, number, name);
}

// The number of the argument buffer that holds a variable, or SET_LIMIT if it is bound directly.
static uint32_t set_number(Lowering *lowering, uint32_t variable) {
    const uint32_t *set = lowering_decoration(lowering, variable, SpvDecorationDescriptorSet);
    const SpirvInstruction *array = interface_descriptor_array(lowering, variable);
    if (!options_get(lowering->options, OPTION_ARGUMENT_BUFFERS) || !set || *set >= SET_LIMIT ||
        (array && array->opcode == SpvOpTypeRuntimeArray))
        return SET_LIMIT;
    lowering_require(lowering, 20000, "argument buffers");
    return *set;
}

static bool is_size(Lowering *lowering, Need need) {
    return need.companion && slot_kind(lowering, need) == SLOT_BUFFER;
}

// The application lists the size of each buffer, in bytes, under the buffer's own index.
static void bind_size(Binder *binder, Need need) {
    Lowering *lowering = binder->lowering;
    const SpirvInstruction *array = interface_descriptor_array(lowering, need.variable);
    if (array && array->opcode == SpvOpTypeRuntimeArray)
        lowering_decline(lowering, "Metal cannot tell the length of a buffer in a runtime descriptor array");
    const Slots *slots = &lowering->translation->target.slots;
    uint32_t index = 0;
    for (uint32_t i = 0; i < slots->count; i++)
        if (slots->items[i].variable == need.variable)
            index = slots->items[i].index;
    uint32_t number = set_number(lowering, need.variable);
    const char *holder = "";
    if (number == SET_LIMIT) {
        binder->has_sizes = true;
    } else {
        binder->sets[number].has_sizes = true;
        holder = lowering_format(lowering, CONVENTION_ARGUMENT_BUFFER "%u.", number);
    }
    line_add(lowering, "%s = %s%s" CONVENTION_BUFFER_SIZES "[%u];", interface_parameter(lowering, need),
             array ? "&" : "", holder, index);
}

static void declare_set(Binder *binder, uint32_t number) {
    Lowering *lowering = binder->lowering;
    ArgumentBuffer *set = &binder->sets[number];
    if (set->has_sizes)
        text_format(&set->members, "    constant uint* " CONVENTION_BUFFER_SIZES " [[id(%u)]];\n", set->next_id);
    text_format(&lowering->declarations, "struct " CONVENTION_ARGUMENT_BUFFER "Buffer%u {\n%s};\n\n", number,
                text_string(&set->members));
    list_append(binder->parameters, lowering_format(lowering,
                                                    "constant " CONVENTION_ARGUMENT_BUFFER
                                                    "Buffer%1$u& " CONVENTION_ARGUMENT_BUFFER "%1$u [[buffer(%1$u)]]",
                                                    number));
}

void bindings_assign(Lowering *lowering, const Needs *resources, Text *parameters) {
    Binder binder = {lowering, parameters};
    binder.interlocked = interface_has_mode(lowering, SpvExecutionModePixelInterlockOrderedEXT,
                                            SpvExecutionModeSampleInterlockUnorderedEXT);
    for (uint32_t i = 0; i < resources->count; i++) {
        Need need = resources->items[i];
        uint32_t number = set_number(lowering, need.variable);
        if (is_size(lowering, need)) {
            binder.buffers[CONVENTION_BUFFER_SIZES_INDEX] = true;
        } else if (number < SET_LIMIT) {
            binder.buffers[number] = true;
            binder.sets[number].members.arena = lowering->arena;
            bind_in_set(&binder, need, number);
        }
    }
    // Those with a Binding of their own choose first.
    for (int pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < resources->count; i++) {
            Need need = resources->items[i];
            bool chooses = !need.companion && lowering_decoration(lowering, need.variable, SpvDecorationBinding);
            if (chooses == (pass == 0) && !is_size(lowering, need) && set_number(lowering, need.variable) == SET_LIMIT)
                bind_directly(&binder, need);
        }
    }
    for (uint32_t i = 0; i < resources->count; i++)
        if (is_size(lowering, resources->items[i]))
            bind_size(&binder, resources->items[i]);
    for (uint32_t number = 0; number < SET_LIMIT; number++)
        if (binder.sets[number].members.length)
            declare_set(&binder, number);
    if (binder.has_sizes)
        list_append(parameters, lowering_format(lowering, "constant uint* " CONVENTION_BUFFER_SIZES " [[buffer(%d)]]",
                                                CONVENTION_BUFFER_SIZES_INDEX));
}
