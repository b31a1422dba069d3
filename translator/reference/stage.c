// Splits stage variables into leaves, by the rules of [Vulkan, Location and Component Assignment], and keeps the ports.
#include "translator/reference/stage.h"

#include "spirv/grammar.h"

enum { LEAF_LIMIT = 1024 };

static bool uses_in(Lowering *lowering, const SpirvInstruction *instruction, uint32_t variable, uint32_t member) {
    if (spirv_is_access_chain(instruction->opcode) && instruction->count > 1 && member != SPIRV_NO_MEMBER)
        return OPERAND(instruction, base) == variable &&
               literal_value(lowering, OPERAND(instruction, indexes)) == member;
    SPIRV_FOR_EACH_ID (id, lowering->module, instruction)
        if (*id == variable)
            return !spirv_is_non_semantic(lowering->module, instruction);
    return false;
}

// Whether the functions that have been translated name the variable, or that member of it.
static bool is_used(Lowering *lowering, uint32_t variable, uint32_t member) {
    if (lowering_definition(lowering, variable)->count > 1) // an initializer
        return true;
    for (const SpirvFunction *it = lowering->flow.items; it < vector_end(&lowering->flow); it++)
        for (uint32_t position = it->first; lowering->entities[it->id].function && position < it->last; position++)
            if (uses_in(lowering, lowering->module->instructions.items[position], variable, member))
                return true;
    return false;
}

// Moves the leaf to where the decorations of a variable, or of a struct's member, put it.
static void follow_decorations(Lowering *lowering, uint32_t id, uint32_t member, Leaf *next) {
    static const struct {
        SpvDecoration decoration;
        uint32_t mark;
    } marks[] = {
        {SpvDecorationFlat, MARK_FLAT},           {SpvDecorationNoPerspective, MARK_LINEAR},
        {SpvDecorationCentroid, MARK_CENTROID},   {SpvDecorationSample, MARK_SAMPLE},
        {SpvDecorationInvariant, MARK_INVARIANT},
    };
    const SpirvIndex *index = &lowering->index;
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        next->marks |= spirv_index_decoration(index, id, member, marks[i].decoration) ? marks[i].mark : 0;
    const uint32_t *built_in = spirv_index_decoration(index, id, member, SpvDecorationBuiltIn);
    const uint32_t *location = spirv_index_decoration(index, id, member, SpvDecorationLocation);
    const uint32_t *component = spirv_index_decoration(index, id, member, SpvDecorationComponent);
    const uint32_t *source = spirv_index_decoration(index, id, member, SpvDecorationIndex);
    if (spirv_index_decoration(index, id, member, SpvDecorationPerVertexKHR))
        lowering_decline(lowering, "the reference translator lacks PerVertexKHR inputs");
    next->is_built_in = built_in;
    next->index = built_in ? *built_in : location ? *location : next->index;
    next->component = component ? *component : 0;
    next->marks |= source && *source ? MARK_SECOND_SOURCE : 0;
}

// `next` is the leaf to come, which this leaves at the one after the place's last.
static void split(Lowering *lowering, Place place, Leaf *next, Leaves *leaves) {
    if (!type_is_aggregate(lowering, place.type)) {
        if (type_numeric(lowering, place.type).width == 64 || leaves->count == LEAF_LIMIT)
            lowering_decline(lowering, "Metal has no stage variables of this size");
        next->place = place;
        vector_push(lowering->arena, leaves, *next);
        *(next->is_built_in ? &next->component : &next->index) += 1;
        return;
    }
    lowering_descend(lowering);
    bool is_struct = lowering_definition(lowering, place.type)->opcode == SpvOpTypeStruct;
    uint32_t inherited = next->marks;
    for (uint32_t i = 0; i < type_length(lowering, place.type); i++) {
        if (is_struct)
            follow_decorations(lowering, place.type, i, next);
        if (is_struct && spirv_index_is_block(&lowering->index, place.type))
            next->whole = (TargetOutput){false, next->index, next->component};
        if (is_struct && next->is_built_in && place.type == spirv_pointee(lowering->module, next->variable))
            next->is_used = is_used(lowering, next->variable, i);
        split(lowering, place_part(lowering, place, i), next, leaves);
        next->marks = inherited;
    }
    lowering_ascend(lowering);
}

void leaves_add(Lowering *lowering, uint32_t variable, Place place, Leaves *leaves) {
    Leaf next = {.variable = variable, .is_used = is_used(lowering, variable, SPIRV_NO_MEMBER)};
    follow_decorations(lowering, variable, SPIRV_NO_MEMBER, &next);
    next.whole = (TargetOutput){false, next.index, next.component};
    split(lowering, place, &next, leaves);
}

Leaves leaves_of_entry(Lowering *lowering, SpvStorageClass storage) {
    const SpirvInstruction *entry = lowering->entry;
    uint32_t first = 2 + spirv_string_words(spirv_string(entry, 2));
    Leaves leaves = {0};
    for (uint32_t i = first; i < entry->count; i++) {
        uint32_t variable = entry->operands[i], earlier = first;
        while (entry->operands[earlier] != variable)
            earlier++;
        if (earlier < i || spirv_storage_class(lowering->module, variable) != storage ||
            (storage == SpvStorageClassInput && !is_used(lowering, variable, SPIRV_NO_MEMBER)))
            continue;
        leaves_add(lowering, variable, place_of(lowering, variable), &leaves);
    }
    return leaves;
}

const char *leaf_link_name(Lowering *lowering, uint32_t location, uint32_t component) {
    return lowering_format(lowering, component ? "locn%u_%u" : "locn%u", location, component);
}

const char *port_name(Lowering *lowering, bool is_output, uint32_t location, uint32_t component) {
    const char *name = leaf_link_name(lowering, location, component);
    const TargetResources *promise = &lowering->target->resources;
    for (const VaryingName *it = promise->varying_names.items; it < vector_end(&promise->varying_names); it++)
        if (it->is_output == is_output && it->location == location)
            name = lowering_format(lowering, component ? "%s_%u" : "%s", name_given(lowering, it->name), component);
    return name;
}

static Port *find_port(const Ports *ports, const char *name) {
    for (Port *port = ports->items; port < vector_end(ports); port++)
        if (strcmp(port->name, name) == 0)
            return port;
    return NULL;
}

void port_add(Lowering *lowering, Ports *ports, Port port) {
    Port *known = find_port(ports, port.name);
    if (!known) {
        vector_push(lowering->arena, ports, port);
        return;
    }
    if (strcmp(known->attributes, port.attributes) != 0 || known->numeric.width != port.numeric.width ||
        known->numeric.kind != port.numeric.kind)
        lowering_decline(lowering, "Metal has one type and one name for all that is at a location");
    known->numeric.lanes = port.numeric.lanes > known->numeric.lanes ? port.numeric.lanes : known->numeric.lanes;
    known->elements = port.elements > known->elements ? port.elements : known->elements;
}

const char *port_lanes(Lowering *lowering, const Ports *ports, const char *name, uint32_t first, uint32_t count) {
    if (first + count > 4)
        lowering_decline(lowering, "a stage variable leaves its location");
    return find_port(ports, name)->numeric.lanes == count
               ? ""
               : lowering_format(lowering, ".%.*s", (int)count, &"xyzw"[first]);
}

void ports_declare(Lowering *lowering, const Ports *ports, const char *name) {
    Text body = {lowering->arena};
    for (const Port *port = ports->items; port < vector_end(ports); port++) {
        const char *type = numeric_name(lowering, port->numeric);
        if (port->wrapper)
            type = lowering_format(lowering, "interpolant<%s, interpolation::%s>", type, port->wrapper);
        text_format(&body, "    %s %s [[%s]]%s;\n", type, port->name, port->attributes,
                    port->elements ? lowering_format(lowering, " [%u]", port->elements) : "");
    }
    text_format(&lowering->declarations, "struct %s {\n%s};\n\n", name, text_string(&body));
}
