// Types. An array is wrapped in a struct, so that it can be assigned, passed and returned as in SPIR-V. So is a matrix,
// as an array of columns. A type with an explicit layout holds only packed vectors and explicit padding, so each member
// lies exactly at its Offset.
#include "translator/reference/lowering.h"

#include "spirv/grammar.h"

typedef struct {
    uint32_t size;
    uint32_t alignment;
} Extent;

bool type_is_numeric(Lowering *lowering, uint32_t type) {
    return spirv_is_scalar_or_vector_type(spirv_opcode_of(lowering->module, type));
}

bool type_is_aggregate(Lowering *lowering, uint32_t type) {
    SpvOp opcode = lowering_definition(lowering, type)->opcode;
    return opcode == SpvOpTypeStruct || opcode == SpvOpTypeArray || opcode == SpvOpTypeMatrix;
}

uint32_t type_length(Lowering *lowering, uint32_t type) {
    const SpirvInstruction *definition = lowering_definition(lowering, type);
    return definition->opcode == SpvOpTypeArray ? literal_value(lowering, OPERAND(definition, length))
                                                : spirv_part_count(lowering->module, type);
}

const SpirvInstruction *type_matrix(Lowering *lowering, uint32_t type) {
    const SpirvInstruction *definition = spirv_without_arrays(lowering->module, type);
    return definition->opcode == SpvOpTypeMatrix ? definition : NULL;
}

Numeric type_numeric(Lowering *lowering, uint32_t type) {
    const SpirvInstruction *definition = lowering_definition(lowering, type);
    switch (definition->opcode) {
    case SpvOpTypeBool: return (Numeric){LANE_BOOL, 8, 1};
    case SpvOpTypeInt:
        return (Numeric){OPERAND(definition, signedness) ? LANE_SIGNED : LANE_UNSIGNED, OPERAND(definition, width), 1};
    case SpvOpTypeFloat: return (Numeric){LANE_FLOAT, OPERAND(definition, width), 1};
    case SpvOpTypeVector: {
        Numeric numeric = type_numeric(lowering, OPERAND(definition, element_type));
        numeric.lanes = OPERAND(definition, component_count);
        return numeric;
    }
    default:
        lowering_decline(lowering, "the reference translator lacks arithmetic on %s",
                         spirv_opcode_name(definition->opcode));
    }
}

const char *numeric_name(Lowering *lowering, Numeric numeric) {
#define LANES(name) \
    { name, name "2", name "3", name "4" }
    static const char *const names[4][4][4] = {
        [LANE_BOOL] = {LANES("bool")},
        [LANE_UNSIGNED] = {LANES("uchar"), LANES("ushort"), LANES("uint"), LANES("ulong")},
        [LANE_SIGNED] = {LANES("char"), LANES("short"), LANES("int"), LANES("long")},
        [LANE_FLOAT] = {[1] = LANES("half"), LANES("float")},
    };
#undef LANES
    for (uint32_t size = 0; size < 4 && numeric.lanes - 1 < 4; size++) {
        const char *name = names[numeric.kind][size][numeric.lanes - 1];
        if (numeric.width != 8U << size || !name)
            continue;
        if (numeric.width == 64)
            lowering_require(lowering, 20200, "64-bit integers");
        return name;
    }
    lowering_decline(lowering, "Metal has no type of %u lanes with %u bits of this kind", numeric.lanes, numeric.width);
}

const char *numeric_convert(Lowering *lowering, const char *expression, Numeric from, Numeric to) {
    if (from.kind == to.kind && from.width == to.width && from.lanes == to.lanes)
        return expression;
    return lowering_format(lowering, "%s(%s)", numeric_name(lowering, to), expression);
}

const char *numeric_reinterpret(Lowering *lowering, const char *expression, Numeric from, Numeric to) {
    // Between integers of one width, conversion keeps the bits.
    if (from.width == to.width && (from.kind == LANE_FLOAT) == (to.kind == LANE_FLOAT))
        return numeric_convert(lowering, expression, from, to);
    return lowering_format(lowering, "as_type<%s>(%s)", numeric_name(lowering, to), expression);
}

bool space_is_device(const char *space) {
    return strstr(space, "device");
}

// Before MSL 3.2, volatile is the nearest thing to coherent.
static const char *device_space(const Lowering *lowering) {
    if (lowering->is_coherent && lowering->version >= 30200)
        return lowering->is_volatile ? "volatile coherent device" : "coherent device";
    return lowering->is_volatile || lowering->is_coherent ? "volatile device" : "device";
}

const char *type_space(Lowering *lowering, SpvStorageClass storage) {
    switch (storage) {
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPhysicalStorageBuffer: return device_space(lowering);
    case SpvStorageClassUniform:
    case SpvStorageClassPushConstant: return "constant";
    case SpvStorageClassWorkgroup: return "threadgroup";
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassInput:
    case SpvStorageClassOutput: return "thread";
    default:
        lowering_decline(lowering, "the reference translator lacks such pointers to the storage class %s",
                         spirv_enumerant_name("StorageClass", storage));
    }
}

static const char *type_stored_name(Lowering *lowering, uint32_t type, bool packed) {
    const char *name = type_name(lowering, type);
    if (!packed || !type_is_numeric(lowering, type))
        return name;
    Numeric numeric = type_numeric(lowering, type);
    if (numeric.width == 64)
        lowering_require(lowering, 20300, "64-bit integers in buffers");
    return numeric.lanes > 1 ? lowering_format(lowering, "packed_%s", name) : name;
}

// Of a type as it is stored within an explicit layout.
static Extent stored_extent(Lowering *lowering, uint32_t type) {
    if (type_is_numeric(lowering, type)) {
        Numeric numeric = type_numeric(lowering, type);
        return (Extent){numeric.width / 8 * numeric.lanes, numeric.width / 8};
    }
    if (lowering_definition(lowering, type)->opcode == SpvOpTypePointer)
        return (Extent){8, 8};
    type_name(lowering, type);
    const Entity *entity = &lowering->entities[type];
    if (!entity->size)
        lowering_decline(lowering, "the reference translator lacks empty structs in buffers");
    return (Extent){entity->size, entity->alignment};
}

const char *type_own_struct(Lowering *lowering, const char *body) {
    Strings *known = &lowering->structs;
    uint32_t index = 0;
    while (index < known->count && strcmp(known->items[index], body) != 0)
        index++;
    if (index == known->count) {
        vector_push(lowering->arena, known, body);
        text_format(&lowering->declarations, "struct _Holder%u {\n    %s;\n};\n\n", index, body);
    }
    return lowering_format(lowering, "_Holder%u", index);
}

static uint32_t padding_to(Lowering *lowering, const uint32_t *stride, Extent element) {
    if (!stride || *stride < element.size || *stride % element.alignment)
        lowering_decline(lowering, "the reference translator lacks array elements that reach into their neighbour");
    return *stride - element.size;
}

// An array of matrices has a layout only as a member, which says how the matrices lie.
static const uint32_t *own_stride(Lowering *lowering, uint32_t array) {
    return type_matrix(lowering, array) ? NULL : lowering_decoration(lowering, array, SpvDecorationArrayStride);
}

uint32_t type_array_padding(Lowering *lowering, uint32_t array) {
    const uint32_t *stride = own_stride(lowering, array);
    if (!stride)
        return 0;
    return padding_to(lowering, stride, stored_extent(lowering, spirv_part_type(lowering->module, array, 0)));
}

MatrixLayout type_member_layout(Lowering *lowering, uint32_t structure, uint32_t member) {
    if (!lowering->entities[structure].is_laid_out ||
        !type_matrix(lowering, lowering_definition(lowering, structure)->operands[member]))
        return (MatrixLayout){0};
    const uint32_t *stride = spirv_index_decoration(&lowering->index, structure, member, SpvDecorationMatrixStride);
    if (!stride || !*stride)
        lowering_decline(lowering, "the reference translator lacks matrices with an Offset and no MatrixStride");
    return (MatrixLayout){*stride, spirv_index_decoration(&lowering->index, structure, member, SpvDecorationRowMajor)};
}

// The stored type of a matrix, or of an array of them. For a runtime array it is that of an element.
static const char *define_matrices(Lowering *lowering, uint32_t type, MatrixLayout layout, Extent *extent) {
    const SpirvInstruction *definition = lowering_definition(lowering, type);
    uint32_t part = spirv_part_type(lowering->module, type, 0);
    if (definition->opcode == SpvOpTypeMatrix) {
        Numeric column = type_numeric(lowering, part);
        uint32_t lines = layout.is_row_major ? column.lanes : type_length(lowering, type);
        *extent = (Extent){lines * layout.stride, column.width / 8};
        column.lanes = 1;
        return type_own_struct(lowering, lowering_format(lowering, "%s at[%u][%u]", numeric_name(lowering, column),
                                                         lines, layout.stride / extent->alignment));
    }
    lowering_descend(lowering);
    const char *body = lowering_format(lowering, "%s value", define_matrices(lowering, part, layout, extent));
    lowering_ascend(lowering);
    uint32_t padding = padding_to(lowering, lowering_decoration(lowering, type, SpvDecorationArrayStride), *extent);
    const char *element =
        type_own_struct(lowering, padding ? lowering_format(lowering, "%s;\n    char _pad[%u]", body, padding) : body);
    extent->size += padding;
    if (definition->opcode == SpvOpTypeRuntimeArray)
        return element;
    extent->size *= type_length(lowering, type);
    return type_own_struct(lowering, lowering_format(lowering, "%s at[%u]", element, type_length(lowering, type)));
}

// The type of an array's elements, padded to its stride. It also measures the array.
static const char *array_element_name(Lowering *lowering, const SpirvInstruction *array, uint32_t length) {
    const uint32_t *stride = own_stride(lowering, array->id);
    const char *element = type_stored_name(lowering, spirv_part_type(lowering->module, array->id, 0), stride);
    if (!stride)
        return element;
    Entity *entity = &lowering->entities[array->id];
    bool first_use = !entity->size;
    entity->size = *stride * length;
    entity->alignment = stored_extent(lowering, OPERAND(array, element_type)).alignment;
    uint32_t padding = type_array_padding(lowering, array->id);
    if (!padding)
        return element;
    if (first_use)
        text_format(&lowering->declarations, "struct _%u_padded {\n    %s value;\n    char _pad[%u];\n};\n\n",
                    array->id, element, padding);
    return lowering_format(lowering, "_%u_padded", array->id);
}

static void define_array(Lowering *lowering, const SpirvInstruction *array, Text *body) {
    uint32_t length = type_length(lowering, array->id);
    text_format(body, "    %s at[%u];\n", array_element_name(lowering, array, length), length);
}

static Extent define_member(Lowering *lowering, const SpirvInstruction *structure, uint32_t member, bool laid_out,
                            Text *body) {
    const SpirvInstruction *type = lowering_definition(lowering, structure->operands[member]);
    const char *name = name_member(lowering, structure->id, member);
    MatrixLayout layout = type_member_layout(lowering, structure->id, member);
    if (layout.stride) {
        Extent extent;
        text_format(body, "    %s %s%s;\n", define_matrices(lowering, type->id, layout, &extent), name,
                    type->opcode == SpvOpTypeRuntimeArray ? "[1]" : "");
        return extent;
    }
    if (type->opcode == SpvOpTypeRuntimeArray) {
        text_format(body, "    %s %s[1];\n", array_element_name(lowering, type, 1), name);
        return (Extent){lowering->entities[type->id].size, lowering->entities[type->id].alignment};
    }
    text_format(body, "    %s %s;\n", type_stored_name(lowering, type->id, laid_out), name);
    return laid_out ? stored_extent(lowering, type->id) : (Extent){0};
}

static uint32_t member_offset(Lowering *lowering, uint32_t structure, uint32_t member) {
    const uint32_t *offset = spirv_index_decoration(&lowering->index, structure, member, SpvDecorationOffset);
    if (!offset)
        lowering_decline(lowering, "the reference translator lacks structs with offsets on only some members");
    return *offset;
}

static void define_laid_out_struct(Lowering *lowering, const SpirvInstruction *structure, Text *body) {
    Words order = {0}; // members need not be listed by offset
    for (uint32_t member = 0; member < structure->count; member++) {
        uint32_t offset = member_offset(lowering, structure->id, member);
        uint32_t at = order.count;
        while (at > 0 && member_offset(lowering, structure->id, order.items[at - 1]) > offset)
            at--;
        vector_insert(lowering->arena, &order, at, member);
    }
    Extent whole = {0, 1};
    for (uint32_t i = 0; i < order.count; i++) {
        uint32_t offset = member_offset(lowering, structure->id, order.items[i]);
        if (offset > whole.size)
            text_format(body, "    char _pad%u[%u];\n", i, offset - whole.size);
        Extent part = define_member(lowering, structure, order.items[i], true, body);
        if (offset < whole.size || !part.alignment || offset % part.alignment)
            lowering_decline(lowering, "the reference translator lacks members in the padding of another");
        whole.size = offset + part.size;
        if (part.alignment > whole.alignment)
            whole.alignment = part.alignment;
    }
    Entity *entity = &lowering->entities[structure->id];
    entity->size = (whole.size + whole.alignment - 1) / whole.alignment * whole.alignment;
    entity->alignment = whole.alignment;
}

static const char *aggregate_name(Lowering *lowering, const SpirvInstruction *type) {
    return name_global(lowering, type->id,
                       type->opcode == SpvOpTypeArray    ? "Array"
                       : type->opcode == SpvOpTypeMatrix ? "Matrix"
                                                         : "Struct");
}

static void define_aggregate(Lowering *lowering, const SpirvInstruction *type) {
    lowering->entities[type->id].declared = true;
    lowering_descend(lowering);
    Text body = {lowering->arena};
    if (type->opcode != SpvOpTypeStruct)
        define_array(lowering, type, &body);
    else if (lowering->entities[type->id].is_laid_out)
        define_laid_out_struct(lowering, type, &body);
    else
        for (uint32_t member = 0; member < type->count; member++)
            define_member(lowering, type, member, false, &body);
    text_format(&lowering->declarations, "struct %s {\n%s};\n\n", aggregate_name(lowering, type), text_string(&body));
    lowering_ascend(lowering);
}

// A device address may point to a struct that holds it, so its pointee is only announced here.
static const char *announce(Lowering *lowering, const SpirvInstruction *type) {
    bool known = lowering->entities[type->id].declared;
    for (uint32_t i = 0; i < lowering->pointees.count && !known; i++)
        known = lowering->pointees.items[i] == type->id;
    if (!known) {
        vector_push(lowering->arena, &lowering->pointees, type->id);
        text_format(&lowering->declarations, "struct %s;\n\n", aggregate_name(lowering, type));
    }
    return aggregate_name(lowering, type);
}

static const char *pointer_name(Lowering *lowering, const SpirvInstruction *pointer) {
    const char *space = type_space(lowering, OPERAND(pointer, storage_class));
    const SpirvInstruction *pointee = lowering_definition(lowering, OPERAND(pointer, pointee));
    bool is_address = OPERAND(pointer, storage_class) == SpvStorageClassPhysicalStorageBuffer;
    if (is_address)
        lowering_require(lowering, 20200, "device addresses");
    if (type_matrix(lowering, pointee->id) && (space_is_device(space) || strcmp(space, "constant") == 0))
        lowering_decline(lowering, "the reference translator lacks variable pointers to matrices in buffers");
    lowering_descend(lowering);
    const char *name;
    if (pointee->opcode == SpvOpTypeRuntimeArray) // a pointer to its first element
        name = array_element_name(lowering, pointee, 1);
    else if (is_address && type_is_aggregate(lowering, pointee->id))
        name = announce(lowering, pointee);
    else
        name = type_stored_name(lowering, pointee->id, space_is_device(space));
    lowering_ascend(lowering);
    return lowering_format(lowering, pointee->opcode == SpvOpTypePointer ? "%2$s %1$s*" : "%1$s %2$s*", space, name);
}

const char *type_name(Lowering *lowering, uint32_t type) {
    const SpirvInstruction *definition = lowering_definition(lowering, type);
    switch (definition->opcode) {
    case SpvOpTypeVoid: return "void";
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat:
    case SpvOpTypeVector: return numeric_name(lowering, type_numeric(lowering, type));
    case SpvOpTypePointer: return pointer_name(lowering, definition);
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeStruct:
        if (!lowering->entities[type].declared)
            define_aggregate(lowering, definition);
        return aggregate_name(lowering, definition);
    default:
        lowering_decline(lowering, "the reference translator lacks values of %s",
                         spirv_opcode_name(definition->opcode));
    }
}

void type_finish(Lowering *lowering) {
    for (uint32_t i = 0; i < lowering->pointees.count; i++)
        type_name(lowering, lowering->pointees.items[i]);
}
