// Pointers as MSL lvalues, and plain loads and stores.
#include "translator/reference/lowering.h"

enum { UNROLLED_LENGTH = 4 }; // longer arrays are copied in a loop

static bool is_shared(Place place) {
    return space_is_device(place.space) || strcmp(place.space, "threadgroup") == 0;
}

// A runtime array and a pointer to it are spelled alike, as an array and a pointer are in C.
static bool is_runtime_array(Lowering *lowering, uint32_t type) {
    return lowering_definition(lowering, type)->opcode == SpvOpTypeRuntimeArray;
}

// `p`, for a place of the form `(*p)`; else NULL.
static const char *pointer_within(Lowering *lowering, Place place) {
    size_t length = strlen(place.text);
    if (strncmp(place.text, "(*", 2) != 0 || place.text[length - 1] != ')')
        return NULL;
    return arena_string(lowering->arena, place.text + 2, length - 3);
}

static const char *select_member(Lowering *lowering, Place whole, const char *member) {
    const char *pointer = pointer_within(lowering, whole);
    return pointer ? lowering_format(lowering, "%s->%s", pointer, member)
                   : lowering_format(lowering, "%s.%s", whole.text, member);
}

const char *place_address(Lowering *lowering, Place place) {
    if (place.layout.stride)
        lowering_decline(lowering, "the reference translator lacks pointers to matrices with a layout, or to columns");
    if (is_runtime_array(lowering, place.type))
        return place.text;
    const char *pointer = pointer_within(lowering, place);
    return pointer ? pointer : lowering_format(lowering, "&%s", place.text);
}

Place place_element(Lowering *lowering, Place whole, const char *index) {
    const SpirvInstruction *type = lowering_definition(lowering, whole.type);
    Place part = {.type = spirv_part_type(lowering->module, whole.type, 0), .space = whole.space};
    switch (type->opcode) {
    case SpvOpTypeMatrix:
        part.layout = whole.layout;
        part.column = whole.layout.stride ? index : NULL;
        part.text =
            part.column ? whole.text : lowering_format(lowering, "%s[%s]", select_member(lowering, whole, "at"), index);
        return part;
    case SpvOpTypeVector:
        if (whole.column) {
            part.text = lowering_format(lowering, whole.layout.is_row_major ? "%1$s.at[%3$s][%2$s]" : "%s.at[%s][%s]",
                                        whole.text, whole.column, index);
            return part;
        }
        // A lane has no address in MSL, and writing one may write the whole vector, which others may be using.
        part.text = is_shared(whole)
                        ? lowering_format(lowering, "((%s %s*)%s)[%s]", whole.space, type_name(lowering, part.type),
                                          place_address(lowering, whole), index)
                        : lowering_format(lowering, "%s[%s]", whole.text, index);
        return part;
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        part.packed = lowering_decoration(lowering, whole.type, SpvDecorationArrayStride);
        part.layout = whole.layout;
        part.text = lowering_format(
            lowering, "%s[%s]%s", type->opcode == SpvOpTypeArray ? select_member(lowering, whole, "at") : whole.text,
            index, whole.layout.stride || type_array_padding(lowering, whole.type) ? ".value" : "");
        return part;
    default: lowering_lack(lowering, type);
    }
}

Place place_part(Lowering *lowering, Place whole, uint32_t index) {
    const SpirvInstruction *type = lowering_definition(lowering, whole.type);
    if (type->opcode == SpvOpTypeVector && !whole.packed && !whole.column && !is_shared(whole) && index < 4)
        return (Place){lowering_format(lowering, "%s.%c", whole.text, "xyzw"[index]), OPERAND(type, element_type),
                       whole.space};
    if (type->opcode != SpvOpTypeStruct)
        return place_element(lowering, whole, lowering_format(lowering, "%u", index));
    return (Place){select_member(lowering, whole, name_member(lowering, whole.type, index)), type->operands[index],
                   whole.space, lowering->entities[whole.type].is_laid_out,
                   type_member_layout(lowering, whole.type, index)};
}

Place place_fresh(Lowering *lowering, const char *stem, uint32_t type) {
    Place local = {name_fresh(lowering, stem), type, "thread"};
    line_add(lowering, "%s %s;", type_name(lowering, type), local.text);
    return local;
}

static Place dereference(Lowering *lowering, const char *pointer, uint32_t pointer_type) {
    const SpirvInstruction *type = lowering_definition(lowering, pointer_type);
    const char *space = type_space(lowering, OPERAND(type, storage_class));
    const char *text =
        is_runtime_array(lowering, OPERAND(type, pointee)) ? pointer : lowering_format(lowering, "(*%s)", pointer);
    return (Place){text, OPERAND(type, pointee), space, space_is_device(space)};
}

// Picks one buffer out of a descriptor array.
static Place select_buffer(Lowering *lowering, Place buffers, const char *index) {
    const SpirvInstruction *array = lowering_definition(lowering, buffers.type);
    const char *text = array->opcode == SpvOpTypeArray ? lowering_format(lowering, "(*%s.at[%s])", buffers.text, index)
                                                       : lowering_format(lowering, "(*%s[%s].at)", buffers.text, index);
    return (Place){text, OPERAND(array, element_type), buffers.space};
}

static Place follow_indices(Lowering *lowering, Place place, const SpirvInstruction *chain, uint32_t first) {
    const SpirvInstruction *base = spirv_origin(lowering->module, OPERAND(chain, base));
    bool of_buffers = base->opcode == SpvOpVariable && interface_descriptor_array(lowering, base->id);
    if (of_buffers && chain->count == first)
        lowering_lack(lowering, chain);
    for (uint32_t i = first; i < chain->count; i++) {
        uint32_t index = chain->operands[i];
        if (of_buffers && i == first)
            place = select_buffer(lowering, place, value_of(lowering, index));
        else if (lowering_definition(lowering, index)->opcode == SpvOpConstant ||
                 lowering_definition(lowering, place.type)->opcode == SpvOpTypeStruct)
            place = place_part(lowering, place, literal_value(lowering, index));
        else
            place = place_element(lowering, place, value_of(lowering, index));
    }
    return place;
}

// The base of an OpPtrAccessChain, moved by its first index.
static Place step_pointer(Lowering *lowering, const SpirvInstruction *chain) {
    uint32_t type = lowering_definition(lowering, OPERAND(chain, base))->type;
    const char *base = value_of(lowering, OPERAND(chain, base));
    const char *steps = value_as(lowering, OPERAND(chain, element), LANE_SIGNED);
    const char *space = type_space(lowering, OPERAND(lowering_definition(lowering, type), storage_class));
    const uint32_t *stride = lowering_decoration(lowering, type, SpvDecorationArrayStride);
    if (!stride || !space_is_device(space))
        return dereference(lowering, lowering_format(lowering, "(%s + %s)", base, steps), type);
    return dereference(lowering,
                       lowering_format(lowering, "((%s)((%s char*)%s + %s(%s) * %u))", type_name(lowering, type), space,
                                       base, lowering->version >= 20200 ? "long" : "ptrdiff_t", steps, *stride),
                       type);
}

Place place_of(Lowering *lowering, uint32_t pointer) {
    const SpirvInstruction *origin = spirv_origin(lowering->module, pointer);
    Place place;
    lowering_descend(lowering);
    switch (origin->opcode) {
    case SpvOpVariable:
        place = (Place){interface_use(lowering, origin->id, PART_ITSELF), spirv_pointee(lowering->module, pointer),
                        interface_space(lowering, origin->id)};
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        place = follow_indices(lowering, place_of(lowering, OPERAND(origin, base)), origin, 1);
        break;
    case SpvOpPtrAccessChain: place = follow_indices(lowering, step_pointer(lowering, origin), origin, 2); break;
    case SpvOpImageTexelPointer: lowering_decline(lowering, "Metal has no pointers to texels");
    default: place = dereference(lowering, value_of(lowering, origin->id), origin->type); break;
    }
    lowering_ascend(lowering);
    return place;
}

Place place_along(Lowering *lowering, Place variable, uint32_t pointer) {
    const SpirvInstruction *origin = spirv_origin(lowering->module, pointer);
    if (!spirv_is_access_chain(origin->opcode))
        return variable;
    lowering_descend(lowering);
    Place place = follow_indices(lowering, place_along(lowering, variable, OPERAND(origin, base)), origin, 1);
    lowering_ascend(lowering);
    return place;
}

Place place_of_value(Lowering *lowering, uint32_t id) {
    return (Place){value_of(lowering, id), lowering_definition(lowering, id)->type, "thread"};
}

// A workgroup variable is declared without the qualifier, so each access adds it.
static Place as_volatile(Lowering *lowering, Place place) {
    if (!lowering->is_volatile || strcmp(place.space, "threadgroup") != 0)
        return place;
    place.text = lowering_format(lowering, "(*(volatile threadgroup %s*)%s)", type_name(lowering, place.type),
                                 place_address(lowering, place));
    return place;
}

const char *place_read(Lowering *lowering, Place place) {
    if (place.column) {
        Text lanes = {lowering->arena};
        for (uint32_t i = 0; i < type_length(lowering, place.type); i++)
            list_append(&lanes, place_read(lowering, place_part(lowering, place, i)));
        return lowering_format(lowering, "%s(%s)", type_name(lowering, place.type), text_string(&lanes));
    }
    place = as_volatile(lowering, place);
    if (place.packed && lowering_definition(lowering, place.type)->opcode == SpvOpTypeVector)
        return lowering_format(lowering, "%s(%s)", type_name(lowering, place.type), place.text);
    return place.text;
}

// An aggregate in memory is copied part by part, which leaves its padding alone.
void place_copy(Lowering *lowering, Place target, Place source) {
    bool within_thread = strcmp(target.space, "thread") == 0 && strcmp(source.space, "thread") == 0;
    bool is_alike = target.type == source.type && !target.layout.stride && !source.layout.stride;
    if (!target.column && (!type_is_aggregate(lowering, target.type) || (within_thread && is_alike))) {
        line_add(lowering, "%s = %s;", as_volatile(lowering, target).text, place_read(lowering, source));
        return;
    }
    const SpirvInstruction *type = lowering_definition(lowering, target.type);
    lowering_descend(lowering);
    uint32_t length = type_length(lowering, type->id);
    if (type->opcode != SpvOpTypeArray || length <= UNROLLED_LENGTH) {
        for (uint32_t i = 0; i < length; i++)
            place_copy(lowering, place_part(lowering, target, i), place_part(lowering, source, i));
    } else {
        const char *i = name_fresh(lowering, "i");
        line_open(lowering, lowering_format(lowering, "for (uint %s = 0u; %s < %uu; %s++)", i, i, length, i));
        place_copy(lowering, place_element(lowering, target, i), place_element(lowering, source, i));
        line_close(lowering, "");
    }
    lowering_ascend(lowering);
}

void place_store(Lowering *lowering, Place target, Place source) {
    bool guarded = space_is_device(target.space) && line_open_guard(lowering);
    place_copy(lowering, target, source);
    if (guarded)
        line_close(lowering, "");
}

static void load(Lowering *lowering, Place source) {
    uint32_t type = lowering->instruction->type;
    if (type_is_aggregate(lowering, type))
        place_copy(lowering, (Place){line_declare(lowering), type, "thread"}, source);
    else
        line_define(lowering, place_read(lowering, source));
}

// All of the source is read before the target is written.
static void store(Lowering *lowering, const SpirvInstruction *instruction) {
    Place target = place_of(lowering, OPERAND(instruction, pointer));
    if (instruction->opcode == SpvOpStore) {
        place_store(lowering, target, place_of_value(lowering, OPERAND(instruction, object)));
        return;
    }
    Place copy = place_fresh(lowering, "copy", target.type);
    place_copy(lowering, copy, place_of(lowering, OPERAND(instruction, source)));
    place_store(lowering, target, copy);
}

static void declare_local(Lowering *lowering, const SpirvInstruction *variable) {
    if (spirv_pointee_type(lowering->module, variable->id)->opcode == SpvOpTypeVoid)
        return;
    const char *type = type_name(lowering, spirv_pointee(lowering->module, variable->id));
    const char *name = name_variable(lowering, variable->id);
    const char *local = lowering_format(lowering, "%s %s%s;", type, name,
                                        options_get(lowering->options, OPTION_ZERO_INITIALIZE) ? " = {}" : "");
    vector_push(lowering->arena, &lowering->function->locals, local);
    if (variable->count > 1)
        line_add(lowering, "%s = %s;", name, value_of(lowering, OPERAND(variable, initializer)));
}

// Metal does not tell a shader how long a buffer is, so the application passes the sizes, by buffer index.
static void measure_array(Lowering *lowering, const SpirvInstruction *instruction) {
    uint32_t structure = spirv_pointee(lowering->module, OPERAND(instruction, structure));
    uint32_t array = lowering_definition(lowering, structure)->operands[OPERAND(instruction, array_member)];
    const uint32_t *offset =
        spirv_index_decoration(&lowering->index, structure, OPERAND(instruction, array_member), SpvDecorationOffset);
    const uint32_t *stride = lowering_decoration(lowering, array, SpvDecorationArrayStride);
    const SpirvInstruction *buffer = spirv_origin(lowering->module, OPERAND(instruction, structure));
    const char *index = NULL;
    if (spirv_is_access_chain(buffer->opcode)) {
        index = buffer->count == 2 ? value_of(lowering, OPERAND(buffer, indexes)) : NULL;
        buffer = spirv_origin(lowering->module, OPERAND(buffer, base));
    }
    if (!offset || !stride || buffer->opcode != SpvOpVariable)
        lowering_decline(lowering, "Metal cannot tell the length of an array behind a pointer");
    interface_use(lowering, buffer->id, PART_ITSELF);
    const char *size = interface_use(lowering, buffer->id, PART_COMPANION);
    if (index)
        size = lowering_format(lowering, "%s[%s]", size, index);
    line_define(lowering, lowering_format(lowering, "(%s - %uu) / %uu", size, *offset, *stride));
}

bool memory_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    switch (instruction->opcode) {
    case SpvOpVariable: declare_local(lowering, instruction); return true;
    case SpvOpLoad: load(lowering, place_of(lowering, OPERAND(instruction, pointer))); return true;
    case SpvOpCopyLogical: load(lowering, place_of_value(lowering, OPERAND(instruction, operand))); return true;
    case SpvOpStore:
    case SpvOpCopyMemory: store(lowering, instruction); return true;
    case SpvOpArrayLength: measure_array(lowering, instruction); return true;
    // Spelled out where they are used.
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpImageTexelPointer:
    case SpvOpCopyObject: return true;
    default: return false;
    }
}
