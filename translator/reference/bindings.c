// Gives each buffer, image and sampler its index, among the entry point's arguments or in its set's argument buffer.
#include "translator/reference/lowering.h"
#include "translator/spirv_cross/conventions.h"

enum { SET_LIMIT = TARGET_ARGUMENT_BUFFER_SETS };

// The kinds of index. Each argument buffer has its own ids.
enum { TABLE_BUFFERS, TABLE_TEXTURES, TABLE_SAMPLERS, TABLE_SETS, TABLE_COUNT = TABLE_SETS + SET_LIMIT };

static const struct {
    const char *word;
    uint32_t limit;
} table_kinds[] = {{"buffer", 31}, {"texture", 128}, {"sampler", 16}, {"id", 500000}};

// The application lists a word for each buffer or texture, under that one's own index.
static const struct {
    SlotKind kind, of;
    const char *name;
} word_lists[] = {{SLOT_BUFFER_SIZES, SLOT_BUFFER, CONVENTION_BUFFER_SIZES},
                  {SLOT_SWIZZLES, SLOT_TEXTURE, CONVENTION_SWIZZLES}};

// Indices in a row that are taken.
typedef struct {
    uint32_t first, count;
    const char *member; // its declaration, in an argument buffer
} Span;

typedef Vector(Span) Spans; // in ascending order

typedef struct {
    Lowering *lowering;
    Text *parameters;
    Spans tables[TABLE_COUNT];
    bool has_words[SET_LIMIT + 1][COUNT_OF(word_lists)]; // the last is for what is bound directly
    bool has_offsets;
    bool interlocked;
} Binder;

static uint32_t decoration_or(Lowering *lowering, uint32_t variable, SpvDecoration decoration, uint32_t otherwise) {
    const uint32_t *literal = lowering_decoration(lowering, variable, decoration);
    return literal ? *literal : otherwise;
}

static DescriptorPlace place_of_descriptor(Lowering *lowering, uint32_t variable) {
    return (DescriptorPlace){decoration_or(lowering, variable, SpvDecorationDescriptorSet, TARGET_PUSH_CONSTANT_SET),
                             decoration_or(lowering, variable, SpvDecorationBinding, 0)};
}

static bool is_listed(Lowering *lowering, const DescriptorPlaces *places, Need need, uint32_t *position) {
    return target_find_place(places, place_of_descriptor(lowering, need.variable), position);
}

// A runtime array is one table of descriptors, in a buffer of its own.
static bool is_table(Lowering *lowering, uint32_t variable) {
    const SpirvInstruction *array = interface_descriptor_array(lowering, variable);
    return array && array->opcode == SpvOpTypeRuntimeArray;
}

static uint32_t index_count(Lowering *lowering, uint32_t variable) {
    const SpirvInstruction *array = interface_descriptor_array(lowering, variable);
    return array && !is_table(lowering, variable) ? type_length(lowering, array->id) : 1;
}

// The number of the argument buffer that holds a variable, or SET_LIMIT if it is bound directly.
static uint32_t set_number(Lowering *lowering, uint32_t variable) {
    uint32_t set = place_of_descriptor(lowering, variable).set;
    if (!target_has_argument_buffer(&lowering->target->resources, set) || is_table(lowering, variable))
        return SET_LIMIT;
    lowering_require(lowering, 20000, "argument buffers");
    return set;
}

// False if the options leave its index to the translator.
static bool dictated_index(Lowering *lowering, Need need, uint32_t *index) {
    DescriptorPlace place = place_of_descriptor(lowering, need.variable);
    const ExplicitBinding *given = target_explicit_binding(&lowering->target->resources, place);
    SlotKind kind = interface_kind(lowering, need);
    if (is_table(lowering, need.variable) && kind != SLOT_BUFFER) // the numbers are those of textures and samplers
        return false;
    *index = !given                 ? place.binding
             : kind == SLOT_TEXTURE ? given->texture
             : kind == SLOT_SAMPLER ? given->sampler
                                    : given->buffer;
    // In an argument buffer an image and its companion cannot have one id.
    bool has_number = kind != SLOT_BACKING && (!need.part || set_number(lowering, need.variable) == SET_LIMIT);
    return given || (lowering->target->indices_are_bindings && place.set != TARGET_PUSH_CONSTANT_SET && has_number);
}

// Takes `count` indices in a row: from `*dictated`, or with NULL the first that are free.
static Span *take(Binder *binder, uint32_t table, const uint32_t *dictated, uint32_t count) {
    Spans *spans = &binder->tables[table];
    uint32_t kind = table < TABLE_SETS ? table : TABLE_SETS, at = 0;
    uint64_t first = dictated ? *dictated : 0;
    for (; at < spans->count && spans->items[at].first < first + count; at++) {
        uint64_t end = (uint64_t)spans->items[at].first + spans->items[at].count;
        if (end > first && dictated)
            lowering_decline(binder->lowering, "Metal cannot have two resources at [[%s(%u)]], as the options ask",
                             table_kinds[kind].word, *dictated);
        first = end > first ? end : first;
    }
    if (first + count > table_kinds[kind].limit)
        lowering_decline(binder->lowering, "Metal has only %u %s indices", table_kinds[kind].limit,
                         table_kinds[kind].word);
    vector_insert(binder->lowering->arena, spans, at, (Span){(uint32_t)first, count});
    return &spans->items[at];
}

static Span *take_slot(Binder *binder, uint32_t table, Need need, uint32_t count) {
    Lowering *lowering = binder->lowering;
    uint32_t index;
    Span *span = take(binder, table, dictated_index(lowering, need, &index) ? &index : NULL, count);
    vector_push(lowering->arena, &lowering->translation->target.slots,
                (Slot){need.variable, interface_kind(lowering, need), span->first});
    return span;
}

static const char *order_group(Binder *binder, Need need) {
    Lowering *lowering = binder->lowering;
    if (!binder->interlocked || interface_kind(lowering, need) == SLOT_SAMPLER || is_table(lowering, need.variable))
        return "";
    const SpirvInstruction *image = image_type(lowering, lowering_definition(lowering, need.variable)->type);
    if (!(image ? image_is_storage(image) : space_is_device(interface_space(lowering, need.variable))))
        return "";
    lowering_require(lowering, 20000, "raster order groups");
    return ", raster_order_group(0)";
}

static void bind_directly(Binder *binder, Need need) {
    Lowering *lowering = binder->lowering;
    SlotKind kind = is_table(lowering, need.variable) ? SLOT_BUFFER : interface_kind(lowering, need);
    uint32_t table = kind == SLOT_TEXTURE ? TABLE_TEXTURES : kind == SLOT_SAMPLER ? TABLE_SAMPLERS : TABLE_BUFFERS;
    Span span = *take_slot(binder, table, need, index_count(lowering, need.variable));
    const char *group = order_group(binder, need);
    const char *parameter = interface_parameter(lowering, need);
    if (!interface_descriptor_array(lowering, need.variable) || is_table(lowering, need.variable) ||
        table != TABLE_BUFFERS) {
        list_append(binder->parameters, lowering_format(lowering, "%s [[%s(%u)%s]]", parameter, table_kinds[table].word,
                                                        span.first, group));
        return;
    }
    // An entry point takes no array of buffers: it takes them one by one.
    line_add(lowering, "%s;", parameter);
    const char *name = interface_name(lowering, need);
    for (uint32_t i = 0; i < span.count; i++) {
        const char *element = name_element(lowering, name, i);
        list_append(binder->parameters,
                    lowering_format(lowering, "%s %s [[buffer(%u)%s]]", interface_descriptor_type(lowering, need),
                                    element, span.first + i, group));
        line_add(lowering, "%s.at[%u] = %s;", name, i, element);
    }
}

static void bind_attachment(Binder *binder, Need need) {
    Lowering *lowering = binder->lowering;
    uint32_t index = decoration_or(lowering, need.variable, SpvDecorationInputAttachmentIndex, 0);
    lowering_require_each(lowering, 20300, 10000, "framebuffer fetch");
    if (interface_descriptor_array(lowering, need.variable) || index >= 8)
        lowering_decline(lowering, "Metal fetches only from single attachments, of which it has 8");
    list_append(binder->parameters,
                lowering_format(lowering, "%s [[color(%u)]]", interface_parameter(lowering, need), index));
}

// The address that an argument buffer holds for an element, moved by the dynamic offset if it has one.
static const char *held_address(Binder *binder, Need need, const char *member, const char *element) {
    Lowering *lowering = binder->lowering;
    uint32_t word;
    if (interface_kind(lowering, need) != SLOT_BUFFER ||
        !is_listed(lowering, &lowering->target->resources.dynamic_buffers, need, &word))
        return member;
    return lowering_format(lowering, "(%s)((%s char*)%s + " CONVENTION_DYNAMIC_OFFSETS "[%uu + %s])",
                           interface_descriptor_type(lowering, need), interface_space(lowering, need.variable), member,
                           word, element);
}

// The argument buffer holds the block itself, and each scalar or vector of it takes an id.
static void bind_inline(Binder *binder, Need need, uint32_t number) {
    Lowering *lowering = binder->lowering;
    if (interface_descriptor_array(lowering, need.variable) ||
        space_is_device(interface_space(lowering, need.variable)) ||
        lowering->target->resources.device_sets >> number & 1)
        lowering_decline(lowering, "the reference translator has %s only for one uniform block in constant memory",
                         options_flag(OPTION_INLINE_UNIFORM_BLOCK));
    uint32_t block = spirv_pointee(lowering->module, need.variable);
    const char *type = type_name(lowering, block), *name = interface_name(lowering, need);
    // No block has more of them than bytes, padding included.
    Span *span = take_slot(binder, TABLE_SETS + number, need, lowering->entities[block].size);
    span->member = lowering_format(lowering, "%s %s [[id(%u)]]", type, name, span->first);
    line_add(lowering, "%s = " CONVENTION_ARGUMENT_BUFFER "%u.%s;", interface_parameter(lowering, need), number, name);
}

static void bind_in_set(Binder *binder, Need need, uint32_t number, bool is_used) {
    Lowering *lowering = binder->lowering;
    SlotKind kind = interface_kind(lowering, need);
    if (kind == SLOT_BUFFER && is_listed(lowering, &lowering->target->resources.inline_blocks, need, &(uint32_t){0})) {
        bind_inline(binder, need, number);
        return;
    }
    bool is_pointer = kind == SLOT_BUFFER || kind == SLOT_BACKING;
    bool is_pointer_array = is_pointer && interface_descriptor_array(lowering, need.variable);
    const char *name = interface_name(lowering, need), *parameter = interface_parameter(lowering, need);
    Span *span = take_slot(binder, TABLE_SETS + number, need, index_count(lowering, need.variable));
    span->member = lowering_format(
        lowering, "%s %s [[id(%u)%s]]%s",
        is_pointer ? interface_descriptor_type(lowering, need) : interface_type(lowering, need), name, span->first,
        order_group(binder, need), is_pointer_array ? lowering_format(lowering, "[%u]", span->count) : "");
    const char *member = lowering_format(lowering, CONVENTION_ARGUMENT_BUFFER "%u.%s", number, name);
    if (is_used && !is_pointer_array)
        line_add(lowering, "%s = %s%s;", parameter, kind == SLOT_BUFFER ? "*" : "",
                 held_address(binder, need, member, "0u"));
    if (!is_used || !is_pointer_array)
        return;
    line_add(lowering, "%s;", parameter);
    line_add(lowering, "for (uint _i = 0u; _i < %uu; _i++) %s.at[_i] = %s;", span->count, name,
             held_address(binder, need, lowering_format(lowering, "%s[_i]", member), "_i"));
}

// Its row of `word_lists`, or their number if it is a resource itself.
static size_t word_list(Lowering *lowering, Need need) {
    size_t list = 0;
    while (list < COUNT_OF(word_lists) && word_lists[list].kind != interface_kind(lowering, need))
        list++;
    return list;
}

static void bind_word(Binder *binder, Need need, size_t list) {
    Lowering *lowering = binder->lowering;
    if (is_table(lowering, need.variable))
        lowering_decline(lowering, "Metal has no place in %s for a runtime descriptor array", word_lists[list].name);
    const Slots *slots = &lowering->target->slots;
    uint32_t index = 0;
    for (uint32_t i = 0; i < slots->count; i++)
        if (slots->items[i].variable == need.variable && slots->items[i].kind == word_lists[list].of)
            index = slots->items[i].index;
    uint32_t number = set_number(lowering, need.variable);
    line_add(lowering, "%s = %s%s%s[%u];", interface_parameter(lowering, need),
             interface_descriptor_array(lowering, need.variable) ? "&" : "",
             number == SET_LIMIT ? "" : lowering_format(lowering, CONVENTION_ARGUMENT_BUFFER "%u.", number),
             word_lists[list].name, index);
}

static void declare_set(Binder *binder, uint32_t number) {
    Lowering *lowering = binder->lowering;
    const Spans *spans = &binder->tables[TABLE_SETS + number];
    Text members = {lowering->arena};
    for (const Span *span = spans->items; span < vector_end(spans); span++)
        text_format(&members, "    %s;\n", span->member);
    uint32_t id = vector_last(spans).first + vector_last(spans).count;
    for (size_t list = 0; list < COUNT_OF(word_lists); list++)
        if (binder->has_words[number][list])
            text_format(&members, "    constant uint* %s [[id(%u)]];\n", word_lists[list].name, id++);
    text_format(&lowering->declarations, "struct " CONVENTION_ARGUMENT_BUFFER "Buffer%u {\n%s};\n\n", number,
                text_string(&members));
    list_append(binder->parameters,
                lowering_format(lowering,
                                "%1$s " CONVENTION_ARGUMENT_BUFFER "Buffer%2$u& " CONVENTION_ARGUMENT_BUFFER
                                "%2$u [[buffer(%2$u)]]",
                                lowering->target->resources.device_sets >> number & 1 ? "const device" : "constant",
                                number));
}

static bool is_fetched(Lowering *lowering, Need need) {
    return image_is_fetched(lowering, image_type(lowering, lowering_definition(lowering, need.variable)->type));
}

// Adds the descriptors that nothing uses, for an application that encodes whole sets.
static void add_unused(Lowering *lowering, Needs *resources) {
    SPIRV_FOR_EACH (position, variable, &lowering->module->instructions, SpvOpVariable) {
        if (is_table(lowering, variable->id) && interface_kind(lowering, (Need){variable->id}) != SLOT_UNKNOWN &&
            target_has_argument_buffer(&lowering->target->resources, place_of_descriptor(lowering, variable->id).set))
            lowering_decline(lowering, "the reference translator lacks runtime arrays in an argument buffer that must "
                                       "hold its whole set");
        const SpirvInstruction *handle = image_handle_type(lowering, variable->type);
        Part last = handle && handle->opcode == SpvOpTypeSampledImage ? PART_COMPANION : PART_ITSELF;
        for (Part part = PART_ITSELF; part <= last; part++) {
            Need need = {variable->id, part};
            if (interface_kind(lowering, need) != SLOT_UNKNOWN && set_number(lowering, variable->id) < SET_LIMIT &&
                !is_fetched(lowering, need) && !needs_hold(resources, need))
                vector_push(lowering->arena, resources, need);
        }
    }
}

static void add_words(Binder *binder, const char *name, uint32_t index) {
    take(binder, TABLE_BUFFERS, &index, 1);
    list_append(binder->parameters, lowering_format(binder->lowering, "constant uint* %s [[buffer(%u)]]", name, index));
}

// The buffers that hold no variable have fixed indices.
static void reserve(Binder *binder, const Needs *resources) {
    Lowering *lowering = binder->lowering;
    const TargetResources *promise = &lowering->target->resources;
    uint32_t indices = lowering->buffers;
    for (const Need *need = resources->items; need < vector_end(resources); need++) {
        uint32_t number = is_fetched(lowering, *need) ? SET_LIMIT : set_number(lowering, need->variable);
        if (word_list(lowering, *need) < COUNT_OF(word_lists))
            binder->has_words[number][word_list(lowering, *need)] = true;
        indices |= number < SET_LIMIT ? 1U << number : 0;
        binder->has_offsets |=
            number < SET_LIMIT && is_listed(lowering, &promise->dynamic_buffers, *need, &(uint32_t){0});
    }
    for (uint32_t index = 0; index < 32; index++)
        if (indices >> index & 1)
            take(binder, TABLE_BUFFERS, &index, 1);
    for (size_t list = 0; list < COUNT_OF(word_lists); list++)
        if (binder->has_words[SET_LIMIT][list])
            add_words(binder, word_lists[list].name,
                      word_lists[list].kind == SLOT_SWIZZLES ? promise->swizzles_index : promise->sizes_index);
    if (binder->has_offsets)
        add_words(binder, CONVENTION_DYNAMIC_OFFSETS, promise->offsets_index);
}

void bindings_assign(Lowering *lowering, Needs *resources, Text *parameters) {
    Binder binder = {lowering, parameters};
    binder.interlocked = interface_has_mode(lowering, SpvExecutionModePixelInterlockOrderedEXT,
                                            SpvExecutionModeSampleInterlockUnorderedEXT);
    uint32_t used = resources->count;
    if (lowering->target->resources.keeps_unused)
        add_unused(lowering, resources);
    reserve(&binder, resources);
    // Those whose index is dictated come first, and a word after its resource.
    for (int pass = 0; pass < 3; pass++) {
        for (uint32_t i = 0; i < resources->count; i++) {
            Need need = resources->items[i];
            bool is_word = word_list(lowering, need) < COUNT_OF(word_lists);
            if (pass != (is_word ? 2 : !dictated_index(lowering, need, &(uint32_t){0})))
                continue;
            if (is_word)
                bind_word(&binder, need, word_list(lowering, need));
            else if (is_fetched(lowering, need))
                bind_attachment(&binder, need);
            else if (set_number(lowering, need.variable) < SET_LIMIT)
                bind_in_set(&binder, need, set_number(lowering, need.variable), i < used);
            else
                bind_directly(&binder, need);
        }
    }
    for (uint32_t number = 0; number < SET_LIMIT; number++)
        if (binder.tables[TABLE_SETS + number].count)
            declare_set(&binder, number);
}
