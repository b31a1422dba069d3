// Constants, composites, selections and casts of pointers.
#include "translator/reference/lowering.h"

#include "spirv/edit.h"
#include "spirv/newer.h"

#include <inttypes.h>
#include <math.h>

static const Numeric address_bits = {LANE_UNSIGNED, 64, 1};

static bool is_pointer(Lowering *lowering, uint32_t type) {
    return lowering_definition(lowering, type)->opcode == SpvOpTypePointer;
}

static const char *float_literal(Lowering *lowering, Numeric numeric, uint32_t bits) {
    if (numeric.width != 32)
        return lowering_format(lowering, "as_type<%s>(ushort(%uu))", numeric_name(lowering, numeric), bits);
    float value;
    memcpy(&value, &bits, sizeof value);
    // Only quarters of modest size are sure to survive decimal notation and fast math.
    static const char *const quarters[] = {"0", "25", "5", "75"};
    if (!signbit(value) && value < 65536 && (float)(uint32_t)(value * 4) == value * 4)
        return lowering_format(lowering, "%u.%sf", (uint32_t)value, quarters[(uint32_t)(value * 4) % 4]);
    return lowering_format(lowering, "as_type<float>(0x%08xu)", bits);
}

static const char *scalar_literal(Lowering *lowering, const SpirvInstruction *constant) {
    Numeric numeric = type_numeric(lowering, constant->type);
    if (numeric.kind == LANE_BOOL)
        return constant->opcode == SpvOpConstantTrue || constant->opcode == SpvOpSpecConstantTrue ? "true" : "false";
    uint32_t low = constant->operands[0];
    const char *name = numeric_name(lowering, numeric);
    if (numeric.kind == LANE_FLOAT)
        return float_literal(lowering, numeric, low);
    if (numeric.width == 64)
        return lowering_format(lowering, "%s(%" PRIu64 "ul)", name, (uint64_t)constant->operands[1] << 32 | low);
    if (numeric.width == 32 && numeric.kind == LANE_UNSIGNED)
        return lowering_format(lowering, "%uu", low);
    if (numeric.width == 32 && low != 0x80000000U)
        return lowering_format(lowering, (int32_t)low < 0 ? "(%d)" : "%d", (int32_t)low);
    return lowering_format(lowering, "%s(%uu)", name, low);
}

// A specialization constant is a function constant with a default.
static const char *specialized(Lowering *lowering, const SpirvInstruction *constant) {
    const char *name = lowering->entities[constant->id].name;
    if (name)
        return name;
    const char *fallback = scalar_literal(lowering, constant);
    const uint32_t *number = lowering_decoration(lowering, constant->id, SpvDecorationSpecId);
    if (!number || *number > TARGET_LAST_CONSTANT || lowering->entities[constant->id].is_fixed)
        return fallback;
    lowering_require(lowering, 10200, "function constants");
    // Several constants may have one SpecId, each with its own default.
    const SpirvInstruction *first = constant;
    SPIRV_FOR_EACH (i, marking, &lowering->module->instructions, SpvOpDecorate) {
        if (spirv_decorates(marking, SpvDecorationSpecId) && OPERAND(marking, parameter) == *number) {
            first = lowering_definition(lowering, OPERAND(marking, target));
            break;
        }
    }
    Numeric given = type_numeric(lowering, first->type), own = type_numeric(lowering, constant->type);
    if (given.width != own.width || (given.kind == LANE_BOOL) != (own.kind == LANE_BOOL))
        lowering_decline(lowering, "Metal has one type for a function constant");
    const char *raw = lowering_format(lowering, "_given%u", *number);
    lowering_declare(lowering, lowering_format(lowering, "constant %s %s [[function_constant(%u)]];",
                                               numeric_name(lowering, given), raw, *number));
    name = name_global(lowering, constant->id, "Constant");
    text_format(&lowering->declarations, "constant %s %s = is_function_constant_defined(%s) ? %s : %s;\n\n",
                numeric_name(lowering, own), name, raw, numeric_reinterpret(lowering, raw, given, own), fallback);
    return name;
}

static const char *zero(Lowering *lowering, uint32_t type) {
    const char *name = type_name(lowering, type);
    if (is_pointer(lowering, type))
        return lowering_format(lowering, "((%s)nullptr)", name);
    if (type_is_numeric(lowering, type))
        return lowering_format(lowering, "%s(0)", name);
    const char *local = name_fresh(lowering, "zero");
    line_add(lowering, "%s %s = {};", name, local);
    return local;
}

// The instructions of SPV_EXT_replicated_composites have one operand for all the parts.
static bool replicates(const SpirvInstruction *composite) {
    return composite->opcode >= SPIRV_OP_CONSTANT_REPLICATE && composite->opcode <= SPIRV_OP_CONSTRUCT_REPLICATE;
}

static const char *construct_vector(Lowering *lowering, const SpirvInstruction *composite) {
    Text text = {lowering->arena};
    text_append(&text, type_name(lowering, composite->type));
    for (uint32_t i = 0; i < composite->count; i++)
        text_format(&text, "%s%s", i ? ", " : "(", value_of(lowering, composite->operands[i]));
    text_append(&text, ")");
    return text_string(&text);
}

static void fill_aggregate(Lowering *lowering, const char *name, const SpirvInstruction *composite) {
    Place whole = {name, composite->type, "thread"};
    for (uint32_t i = 0; i < type_length(lowering, composite->type); i++)
        place_copy(lowering, place_part(lowering, whole, i),
                   place_of_value(lowering, composite->operands[replicates(composite) ? 0 : i]));
}

static const char *composite_constant(Lowering *lowering, const SpirvInstruction *constant) {
    if (type_is_numeric(lowering, constant->type))
        return construct_vector(lowering, constant);
    const char *local = place_fresh(lowering, "constant", constant->type).text;
    fill_aggregate(lowering, local, constant);
    return local;
}

static Place follow_literals(Lowering *lowering, Place place, const SpirvInstruction *instruction, uint32_t first) {
    for (uint32_t i = first; i < instruction->count; i++)
        place = place_part(lowering, place, instruction->operands[i]);
    return place;
}

static const char *shuffle(Lowering *lowering, const SpirvInstruction *instruction) {
    Place first = place_of_value(lowering, OPERAND(instruction, vector_1));
    Place second = place_of_value(lowering, OPERAND(instruction, vector_2));
    uint32_t split = type_numeric(lowering, first.type).lanes;
    Text text = {lowering->arena};
    text_append(&text, type_name(lowering, instruction->type));
    for (uint32_t i = 2; i < instruction->count; i++) {
        uint32_t lane = instruction->operands[i] == UINT32_MAX ? 0 : instruction->operands[i]; // any will do
        Place part = lane < split ? place_part(lowering, first, lane) : place_part(lowering, second, lane - split);
        text_format(&text, "%s%s", i > 2 ? ", " : "(", part.text);
    }
    text_append(&text, ")");
    return text_string(&text);
}

static const char *selection(Lowering *lowering, const SpirvInstruction *instruction) {
    const char *condition = value_of(lowering, OPERAND(instruction, condition));
    const char *chosen = value_of(lowering, OPERAND(instruction, object_1));
    const char *other = value_of(lowering, OPERAND(instruction, object_2));
    if (value_numeric(lowering, OPERAND(instruction, condition)).lanes > 1)
        return lowering_format(lowering, "select(%s, %s, %s)", other, chosen, condition);
    return lowering_format(lowering, "%s ? %s : %s", condition, chosen, other);
}

// OpBitcast and the conversions between pointers and integers. An address passes through a ulong.
static const char *cast(Lowering *lowering, const SpirvInstruction *instruction) {
    uint32_t operand = OPERAND(instruction, operand);
    const char *bits = value_of(lowering, operand);
    Numeric from = address_bits;
    if (is_pointer(lowering, lowering_definition(lowering, operand)->type))
        bits = lowering_format(lowering, "reinterpret_cast<%s>(%s)", numeric_name(lowering, from), bits);
    else
        from = value_numeric(lowering, operand);
    bool to_pointer = is_pointer(lowering, instruction->type);
    Numeric to = to_pointer ? address_bits : type_numeric(lowering, instruction->type);
    if (instruction->opcode == SpvOpBitcast) {
        bits = numeric_reinterpret(lowering, bits, from, to);
    } else {
        Numeric magnitude = {LANE_UNSIGNED, from.width, 1};
        bits = numeric_convert(lowering, numeric_convert(lowering, bits, from, magnitude), magnitude, to);
    }
    if (!to_pointer)
        return bits;
    return lowering_format(lowering, "reinterpret_cast<%s>(%s)", type_name(lowering, instruction->type), bits);
}

// OpCompositeExtract and OpCompositeInsert. A matrix changes its form as it leaves or enters a layout.
static const char *rearrange(Lowering *lowering, const SpirvInstruction *instruction) {
    Place source = place_of_value(lowering, OPERAND(instruction, composite));
    bool extracts = instruction->opcode == SpvOpCompositeExtract;
    if (extracts)
        source = follow_literals(lowering, source, instruction, 1);
    if (extracts && (!source.layout.stride || source.column))
        return place_read(lowering, source);
    Place copy = place_fresh(lowering, "copy", instruction->type);
    place_copy(lowering, copy, source);
    if (!extracts)
        place_copy(lowering, follow_literals(lowering, copy, instruction, 2),
                   place_of_value(lowering, OPERAND(instruction, object)));
    return copy.text;
}

// The expression for an instruction that has a value and no effect, or NULL.
static const char *pure_expression(Lowering *lowering, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpCompositeExtract:
    case SpvOpCompositeInsert: return rearrange(lowering, instruction);
    case SpvOpExpectKHR: return value_of(lowering, instruction->operands[0]);
    case SpvOpVectorExtractDynamic: {
        Place vector = place_of_value(lowering, OPERAND(instruction, vector));
        return place_element(lowering, vector, value_of(lowering, OPERAND(instruction, index))).text;
    }
    case SpvOpVectorShuffle: return shuffle(lowering, instruction);
    case SpvOpSelect: return selection(lowering, instruction);
    case SpvOpBitcast:
    case SpvOpConvertUToPtr:
    case SpvOpConvertPtrToU: return cast(lowering, instruction);
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual: {
        const char *left = value_of(lowering, OPERAND(instruction, operand_1));
        return lowering_format(lowering, "%s %s %s", left, instruction->opcode == SpvOpPtrEqual ? "==" : "!=",
                               value_of(lowering, OPERAND(instruction, operand_2)));
    }
    default: return arithmetic_expression(lowering, instruction);
    }
}

// Computed anew at each use, into a local, so that nested operations do not repeat their operands' text.
static const char *specialized_operation(Lowering *lowering, const SpirvInstruction *constant) {
    SpirvInstruction operation = {OPERAND(constant, opcode), constant->type, constant->id, constant->count - 1,
                                  constant->operands + 1};
    const char *expression = pure_expression(lowering, &operation);
    if (!expression)
        lowering_lack(lowering, constant);
    const char *local = name_fresh(lowering, "constant");
    line_add(lowering, "%s %s = %s;", type_name(lowering, constant->type), local, expression);
    return local;
}

static const char *pointer_value(Lowering *lowering, uint32_t pointer) {
    Place place = place_of(lowering, pointer);
    if (lowering_definition(lowering, place.type)->opcode == SpvOpTypeVector &&
        place.packed != (space_is_device(place.space)))
        lowering_decline(lowering, "the reference translator lacks pointers to packed vectors outside buffers");
    return place_address(lowering, place);
}

static const char *spell(Lowering *lowering, const SpirvInstruction *origin) {
    if (replicates(origin) && origin->opcode != SPIRV_OP_CONSTRUCT_REPLICATE)
        return composite_constant(lowering, origin);
    switch (origin->opcode) {
    case SpvOpConstant:
    case SpvOpConstantTrue:
    case SpvOpConstantFalse: return scalar_literal(lowering, origin);
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: return specialized(lowering, origin);
    case SpvOpSpecConstantOp: return specialized_operation(lowering, origin);
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: return composite_constant(lowering, origin);
    case SpvOpConstantNull:
    case SpvOpUndef: return zero(lowering, origin->type);
    case SpvOpVariable:
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpPtrAccessChain:
    case SpvOpImageTexelPointer: return pointer_value(lowering, origin->id);
    case SpvOpFunctionParameter: return name_variable(lowering, origin->id);
    default: return line_temporary(lowering, origin->id);
    }
}

const char *value_of(Lowering *lowering, uint32_t id) {
    lowering_descend(lowering);
    const char *expression = spell(lowering, spirv_origin(lowering->module, id));
    lowering_ascend(lowering);
    return expression;
}

const char *value_lane(Lowering *lowering, uint32_t id, uint32_t lane) {
    Place whole = place_of_value(lowering, id);
    return value_numeric(lowering, id).lanes > 1 ? place_part(lowering, whole, lane).text : whole.text;
}

Numeric value_numeric(Lowering *lowering, uint32_t id) {
    return type_numeric(lowering, lowering_definition(lowering, id)->type);
}

const char *value_as(Lowering *lowering, uint32_t id, LaneKind kind) {
    Numeric from = value_numeric(lowering, id);
    return numeric_reinterpret(lowering, value_of(lowering, id), from, (Numeric){kind, from.width, from.lanes});
}

bool value_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    switch (replicates(instruction) ? SpvOpCompositeConstruct : instruction->opcode) {
    case SpvOpAssumeTrueKHR:
    case SpvOpUndef: return true;
    case SpvOpCompositeConstruct:
        if (type_is_numeric(lowering, instruction->type))
            line_define(lowering, construct_vector(lowering, instruction));
        else
            fill_aggregate(lowering, line_declare(lowering), instruction);
        return true;
    case SpvOpVectorInsertDynamic: {
        line_define(lowering, value_of(lowering, OPERAND(instruction, vector)));
        Place lane = place_element(lowering, place_of_value(lowering, instruction->id),
                                   value_of(lowering, OPERAND(instruction, index)));
        place_copy(lowering, lane, place_of_value(lowering, OPERAND(instruction, component)));
        return true;
    }
    default: {
        const char *expression = pure_expression(lowering, instruction);
        if (expression)
            line_define(lowering, expression);
        return expression;
    }
    }
}
