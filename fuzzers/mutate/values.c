// Builders of values: expressions, conversions, conditions, and the guarded values that serve as indices.
#include "fuzzers/mutate/site.h"

#include <spirv/unified1/GLSL.std.450.h>

enum {
    COORDINATE_LIMIT = 4, // keeps the images that a witness needs small
};

static uint32_t emit(Site *site, SpvOp opcode, Numeric numeric, const uint32_t *operands, uint32_t count) {
    return site_emit(site, opcode, mutation_type(site->mutation, numeric), operands, count);
}

static Numeric with_lanes(Numeric numeric, uint32_t lanes) {
    numeric.lanes = lanes;
    return numeric;
}

static Numeric with_kind(Numeric numeric, NumericKind kind) {
    return (Numeric){kind, numeric.lanes, kind == NUMERIC_BOOL ? WIDTH_32 : numeric.width};
}

// Most integer instructions take operands of either sign, and a translator then has to cast.
static Numeric loosely(Site *site, Numeric numeric) {
    if (mutation_percent(site->mutation, 25))
        numeric.kind = numeric.kind == NUMERIC_INT ? NUMERIC_UINT : NUMERIC_INT;
    return numeric;
}

static uint32_t convert_lanes(Site *site, uint32_t value, Numeric from, uint32_t lanes) {
    Numeric to = with_lanes(from, lanes);
    uint32_t operands[6] = {value, value, value, value};
    if (from.lanes == lanes)
        return value;
    if (from.lanes == 1)
        return emit(site, SpvOpCompositeConstruct, to, operands, lanes);
    if (lanes == 1)
        return emit(site, SpvOpCompositeExtract, to, SPIRV_WORDS(value, mutation_below(site->mutation, from.lanes)));
    for (uint32_t i = 0; i < lanes; i++)
        operands[2 + i] = mutation_below(site->mutation, from.lanes);
    return emit(site, SpvOpVectorShuffle, to, operands, 2 + lanes);
}

uint32_t site_convert(Site *site, uint32_t value, Numeric numeric) {
    Mutation *mutation = site->mutation;
    value = site_extract(site, value);
    Numeric from = numeric_of_value(mutation->module, value);
    value = convert_lanes(site, value, from, numeric.lanes);
    from.lanes = numeric.lanes;
    if (from.kind == numeric.kind && from.width == numeric.width)
        return value;
    if (from.kind == NUMERIC_BOOL) {
        uint32_t chosen = mutation_number(mutation, numeric, 1);
        return emit(site, SpvOpSelect, numeric, SPIRV_WORDS(value, chosen, mutation_constant(mutation, numeric, 0)));
    }
    if (numeric.kind != NUMERIC_BOOL && from.width == numeric.width)
        return emit(site, SpvOpBitcast, numeric, SPIRV_WORDS(value));
    if (from.kind == NUMERIC_FLOAT && numeric.kind == NUMERIC_FLOAT)
        return emit(site, SpvOpFConvert, numeric, SPIRV_WORDS(value));
    if (from.kind == NUMERIC_FLOAT || numeric.kind == NUMERIC_FLOAT) {
        Numeric bits = with_kind(from.kind == NUMERIC_FLOAT ? from : numeric, NUMERIC_UINT);
        return site_convert(site, site_convert(site, value, bits), numeric);
    }
    if (numeric.kind == NUMERIC_BOOL)
        return emit(site, SpvOpINotEqual, numeric, SPIRV_WORDS(value, mutation_constant(mutation, from, 0)));
    bool extends_sign = numeric.kind == NUMERIC_INT || mutation_percent(mutation, 30);
    return emit(site, extends_sign ? SpvOpSConvert : SpvOpUConvert, numeric, SPIRV_WORDS(value));
}

// A value at hand, preferably a near one of the very type; 0 if there is none.
static uint32_t reuse(Site *site, Numeric numeric) {
    Mutation *mutation = site->mutation;
    uint32_t count = site->values.count;
    uint32_t value = 0;
    for (uint32_t attempt = 0; count && attempt < 3; attempt++) {
        uint32_t reach = count > 4 && mutation_percent(mutation, 40) ? 4 : count;
        value = site->values.items[count - 1 - mutation_below(mutation, reach)];
        Numeric found = numeric_of_value(mutation->module, value);
        if (found.kind == numeric.kind && found.lanes == numeric.lanes && found.width == numeric.width)
            break;
    }
    return value ? site_convert(site, value, numeric) : 0;
}

// The window coordinate x or y, which is small and not negative; 0 in other stages.
static uint32_t window_coordinate(Site *site) {
    Mutation *mutation = site->mutation;
    if (mutation->analysis.stage != SpvExecutionModelFragment)
        return 0;
    uint32_t position = site_load(site, mutation_built_in(mutation, SpvBuiltInFragCoord, (Numeric){NUMERIC_FLOAT, 4}));
    return emit(site, SpvOpCompositeExtract, NUMERIC_SCALAR(NUMERIC_FLOAT),
                SPIRV_WORDS(position, mutation_below(mutation, 2)));
}

static uint32_t built_in(Site *site) {
    static const SpvBuiltIn vectors[] = {SpvBuiltInGlobalInvocationId, SpvBuiltInGlobalInvocationId,
                                         SpvBuiltInLocalInvocationId, SpvBuiltInWorkgroupId};
    Mutation *mutation = site->mutation;
    Numeric scalar = NUMERIC_SCALAR(NUMERIC_UINT);
    if (mutation->analysis.stage == SpvExecutionModelVertex) {
        SpvBuiltIn index = mutation_percent(mutation, 60) ? SpvBuiltInVertexIndex : SpvBuiltInInstanceIndex;
        return site_load(site, mutation_built_in(mutation, index, NUMERIC_SCALAR(NUMERIC_INT)));
    }
    if (mutation->analysis.stage == SpvExecutionModelTessellationEvaluation && mutation_percent(mutation, 60))
        return site_load(site, mutation_built_in(mutation, SpvBuiltInTessCoord, (Numeric){NUMERIC_FLOAT, 3}));
    if (mutation->analysis.features & (FEATURE(TESS_CONTROL) | FEATURE(TESS_EVALUATION)) &&
        mutation->analysis.stage != SpvExecutionModelMax)
        return site_load(site, mutation_built_in(mutation, SpvBuiltInPrimitiveId, NUMERIC_SCALAR(NUMERIC_INT)));
    if (!analysis_has_workgroups(&mutation->analysis)) {
        uint32_t coordinate = window_coordinate(site);
        return coordinate ? emit(site, SpvOpConvertFToU, scalar, SPIRV_WORDS(coordinate)) : 0;
    }
    if (mutation_percent(mutation, 20))
        return site_load(site, mutation_built_in(mutation, SpvBuiltInLocalInvocationIndex, scalar));
    return site_load(site, mutation_built_in(mutation, random_pick(mutation->random, vectors), with_lanes(scalar, 3)));
}

// 0 if nothing can be read here.
static uint32_t load(Site *site, Numeric numeric) {
    if (numeric.kind == NUMERIC_BOOL || site->nesting >= SITE_NESTING_LIMIT)
        return 0;
    site->nesting++;
    uint32_t pointer = site_pointer(site, mutation_type(site->mutation, numeric), ACCESS_READ);
    site->nesting--;
    return pointer ? site_load(site, pointer) : 0;
}

static uint32_t coordinate_lanes(const SpirvInstruction *image) {
    switch (OPERAND(image, dim)) {
    case SpvDim2D: return 2 + OPERAND(image, arrayed);
    case SpvDim3D:
    case SpvDimCube: return 3;
    default: return 1 + OPERAND(image, arrayed);
    }
}

// The size of an image or the length of a runtime array, if the variable has either; else 0.
static uint32_t measure(Site *site, uint32_t variable) {
    Mutation *mutation = site->mutation;
    const SpirvInstruction *type = variable ? spirv_pointee_type(mutation->module, variable) : NULL;
    if (!type || !site_access(mutation, site->position, variable))
        return 0;
    const SpirvInstruction *block = spirv_without_arrays(mutation->module, type->id);
    if (block->opcode == SpvOpTypeStruct && block->count &&
        spirv_opcode_of(mutation->module, block->operands[block->count - 1]) == SpvOpTypeRuntimeArray) {
        site->nesting++;
        uint32_t buffer = site_descriptor(site, variable);
        site->nesting--;
        return emit(site, SpvOpArrayLength, NUMERIC_SCALAR(NUMERIC_UINT), SPIRV_WORDS(buffer, block->count - 1));
    }
    if (type->opcode != SpvOpTypeImage || !image_takes_atomics(mutation->module, type))
        return 0;
    // A 2D texture that stands in for a texel buffer does not know its length, and translators refuse.
    if (OPERAND(type, dim) == SpvDimBuffer && mutation_percent(mutation, 80))
        return 0;
    bool cube = OPERAND(type, dim) == SpvDimCube;
    Numeric size = mutation_any_integer(mutation, cube ? 2 + OPERAND(type, arrayed) : coordinate_lanes(type));
    return emit(site, SpvOpImageQuerySize, size, SPIRV_WORDS(site_load(site, variable)));
}

// The bits of a device address at hand; 0 if the pointer that is drawn is none.
static uint32_t address_bits(Site *site) {
    Mutation *mutation = site->mutation;
    uint32_t pointer = mutation_pick(mutation, &site->pointers);
    if (!pointer || spirv_storage_class(mutation->module, pointer) != SpvStorageClassPhysicalStorageBuffer)
        return 0;
    if (mutation_percent(mutation, 50))
        return emit(site, SpvOpBitcast, (Numeric){NUMERIC_UINT, 2}, SPIRV_WORDS(pointer));
    return emit(site, SpvOpConvertPtrToU, (Numeric){NUMERIC_UINT, 1, WIDTH_64}, SPIRV_WORDS(pointer));
}

// Any number that the shader can read or has at hand in a composite; 0 if the way to one fails.
static uint32_t any_part(Site *site) {
    Mutation *mutation = site->mutation;
    if (site->wholes.count && mutation_percent(mutation, 30))
        return mutation_pick(mutation, &site->wholes);
    if (site->nesting >= SITE_NESTING_LIMIT)
        return 0;
    uint32_t root = mutation_uses(mutation, FEATURE(BUILT_IN), 15)
                        ? mutation_any_built_in(mutation, SpvStorageClassInput)
                        : mutation_pick(mutation, &mutation->analysis.globals);
    site->nesting++;
    uint32_t pointer = site_walk(site, root, ACCESS_READ, 0);
    site->nesting--;
    return pointer ? site_load(site, pointer) : 0;
}

uint32_t site_varying(Site *site, Numeric numeric) {
    Mutation *mutation = site->mutation;
    uint32_t value = mutation_percent(mutation, 55) ? reuse(site, numeric) : 0;
    if (!value && mutation_uses(mutation, FEATURE(SIZE_QUERY), 40))
        value = measure(site, mutation_pick(mutation, &mutation->analysis.globals));
    if (!value && mutation_is_broad(mutation) && mutation_uses(mutation, FEATURE(DEVICE_ADDRESS), 25))
        value = address_bits(site);
    if (!value && mutation_is_broad(mutation) && mutation_percent(mutation, 60))
        value = any_part(site);
    if (!value && mutation_percent(mutation, 80))
        value = load(site, numeric);
    if (!value)
        value = built_in(site);
    return value ? site_convert(site, value, numeric) : mutation_any_constant(mutation, numeric);
}

static uint32_t leaf(Site *site, Numeric numeric) {
    Mutation *mutation = site->mutation;
    if (mutation_percent(mutation, 65))
        return site_varying(site, numeric);
    bool is_plain = numeric_is_integer(numeric) && numeric.lanes == 1 && numeric.width == WIDTH_32;
    if ((is_plain || (mutation->allowed & FEATURE(SPEC_OPERATION))) &&
        mutation_uses(mutation, FEATURE(SPECIALIZATION), 30))
        return mutation_specialization(mutation, numeric, 1);
    return mutation_any_constant(mutation, numeric);
}

static uint32_t extended(Site *site, Numeric numeric, uint32_t number, uint32_t left, uint32_t right) {
    uint32_t operands[] = {spirv_import(site->mutation->module, "GLSL.std.450"), number, left, right};
    return emit(site, SpvOpExtInst, numeric, operands, right ? 4 : 3);
}

uint32_t site_bounded(Site *site, Numeric numeric, uint32_t limit) {
    Mutation *mutation = site->mutation;
    if (limit < 2 || site->nesting >= SITE_NESTING_LIMIT || mutation_percent(mutation, 45))
        return mutation_constant(mutation, numeric, mutation_below(mutation, limit));
    site->nesting++;
    Numeric source = loosely(site, numeric);
    uint32_t value = site_varying(site, source);
    if (mutation_percent(mutation, 20))
        value = site_combine(site, value, site_value(site, source, 0));
    site->nesting--;
    bool all_unsigned = numeric.kind == NUMERIC_UINT && source.kind == NUMERIC_UINT;
    if (all_unsigned && mutation_percent(mutation, 10))
        return emit(site, SpvOpUMod, numeric, SPIRV_WORDS(value, mutation_constant(mutation, numeric, limit)));
    uint32_t greatest = mutation_constant(mutation, numeric, limit - 1);
    if (mutation_percent(mutation, 15))
        return extended(site, numeric, GLSLstd450UMin, value, greatest);
    return emit(site, SpvOpBitwiseAnd, numeric, SPIRV_WORDS(value, greatest));
}

static uint32_t divide(Site *site, Numeric numeric, uint32_t dividend) {
    Mutation *mutation = site->mutation;
    uint32_t divisor = mutation_constant(mutation, numeric, 2 + mutation_below(mutation, 6));
    if (mutation_percent(mutation, 30))
        divisor = emit(site, SpvOpIAdd, numeric, SPIRV_WORDS(site_bounded(site, numeric, 4), divisor));
    SpvOp opcode = numeric.kind == NUMERIC_UINT ? family_pick(mutation->random, FAMILY_DIVIDE) : SpvOpSDiv;
    return emit(site, opcode, numeric, SPIRV_WORDS(dividend, divisor));
}

static uint32_t bit_operation(Site *site, Numeric numeric, uint32_t value) {
    Mutation *mutation = site->mutation;
    if (mutation_percent(mutation, 40))
        return emit(site, mutation_percent(mutation, 50) ? SpvOpBitCount : SpvOpBitReverse, numeric,
                    SPIRV_WORDS(value));
    uint32_t offset = mutation_word(mutation, mutation_below(mutation, 4) * 8);
    uint32_t count = mutation_word(mutation, 1 + mutation_below(mutation, 8));
    SpvOp opcode = mutation_percent(mutation, 50) ? SpvOpBitFieldUExtract : SpvOpBitFieldSExtract;
    return emit(site, opcode, numeric, SPIRV_WORDS(value, offset, count));
}

static uint32_t comparison(Site *site, Numeric numeric, uint32_t depth) {
    Mutation *mutation = site->mutation;
    Numeric compared = mutation_any_integer(mutation, numeric.lanes);
    if (mutation_is_broad(mutation) && mutation_uses(mutation, FEATURE(NARROW), 30))
        compared.width = WIDTH_16;
    uint32_t left = depth > 1 ? site_value(site, compared, depth - 1) : site_varying(site, compared);
    Numeric other = loosely(site, compared);
    uint32_t right = site_value(site, other, 0);
    if (right == left)
        right = mutation_any_constant(mutation, other);
    return emit(site, family_pick(mutation->random, FAMILY_COMPARE), numeric, SPIRV_WORDS(left, right));
}

static uint32_t integer_expression(Site *site, Numeric numeric, uint32_t depth) {
    static const uint32_t selections[] = {GLSLstd450UMin, GLSLstd450UMax, GLSLstd450SMin, GLSLstd450SMax};
    Mutation *mutation = site->mutation;
    uint32_t choice = mutation_below(mutation, 100);
    uint32_t left = site_value(site, choice < 75 ? loosely(site, numeric) : numeric, depth - 1);
    if (choice < 10)
        return emit(site, family_pick(mutation->random, FAMILY_UNARY), numeric, SPIRV_WORDS(left));
    if (choice < 22) {
        uint32_t shift = site_bounded(site, loosely(site, numeric), numeric.width >= WIDTH_16 ? 8 : 32);
        return emit(site, family_pick(mutation->random, FAMILY_SHIFT), numeric, SPIRV_WORDS(left, shift));
    }
    if (choice < 24)
        return extended(site, numeric, GLSLstd450SAbs, left, 0);
    if (choice >= 94 && numeric.width == WIDTH_32)
        return bit_operation(site, numeric, left);
    if (choice >= 88)
        return divide(site, numeric, left);
    uint32_t right = site_value(site, choice < 75 ? loosely(site, numeric) : numeric, 0);
    if (choice < 34)
        return extended(site, numeric, random_pick(mutation->random, selections), left, right);
    if (choice < 75)
        return emit(site, family_pick(mutation->random, FAMILY_BINARY), numeric, SPIRV_WORDS(left, right));
    return emit(site, SpvOpSelect, numeric,
                SPIRV_WORDS(comparison(site, with_kind(numeric, NUMERIC_BOOL), 1), left, right));
}

static uint32_t float_expression(Site *site, Numeric numeric, uint32_t depth) {
    Mutation *mutation = site->mutation;
    if (!(mutation->allowed & FEATURE(FLOAT)))
        return leaf(site, numeric);
    if (mutation_percent(mutation, 40)) {
        uint32_t integer = site_value(site, mutation_any_integer(mutation, numeric.lanes), depth - 1);
        return emit(site, mutation_percent(mutation, 50) ? SpvOpConvertUToF : SpvOpConvertSToF, numeric,
                    SPIRV_WORDS(integer));
    }
    uint32_t left = site_value(site, numeric, depth - 1);
    return site_combine(site, left, leaf(site, numeric));
}

static uint32_t construct(Site *site, Numeric numeric, uint32_t depth) {
    uint32_t lanes[4] = {0};
    Numeric scalar = with_lanes(numeric, 1);
    if (mutation_percent(site->mutation, 30)) {
        uint32_t vector = leaf(site, numeric);
        uint32_t lane = site_value(site, scalar, depth - 1);
        return emit(site, SpvOpCompositeInsert, numeric,
                    SPIRV_WORDS(lane, vector, mutation_below(site->mutation, numeric.lanes)));
    }
    for (uint32_t i = 0; i < numeric.lanes; i++)
        lanes[i] = site_value(site, scalar, i ? 0 : depth - 1);
    return emit(site, SpvOpCompositeConstruct, numeric, lanes, numeric.lanes);
}

// A value that is computed in another type: a vector, a wide integer, a float, or the other sign.
static uint32_t detour(Site *site, Numeric numeric, uint32_t depth) {
    Mutation *mutation = site->mutation;
    Numeric other = mutation_any_integer(mutation, numeric.lanes);
    if (mutation_uses(mutation, FEATURE(WIDE), 50))
        other.width = WIDTH_64;
    else if (mutation_uses(mutation, FEATURE(FLOAT), 50))
        other = mutation_any_float(mutation, numeric.lanes);
    else if (numeric.lanes == 1 && mutation_percent(mutation, 50))
        other.lanes = 2 + mutation_below(mutation, 3);
    uint32_t value = site_value(site, other, depth - mutation_below(mutation, 2));
    if (other.lanes > numeric.lanes && mutation_percent(mutation, 30)) {
        uint32_t lane = site_bounded(site, mutation_any_integer(mutation, 1), other.lanes);
        value = emit(site, SpvOpVectorExtractDynamic, with_lanes(other, 1), SPIRV_WORDS(value, lane));
    }
    return site_convert(site, value, numeric);
}

// A value that is computed in 8 or 16 bits, which C++ would promote to int.
static uint32_t narrow_detour(Site *site, Numeric numeric) {
    Mutation *mutation = site->mutation;
    Numeric narrow = mutation_any_integer(mutation, numeric.lanes);
    narrow.width = mutation_percent(mutation, 70) ? WIDTH_16 : WIDTH_8;
    uint32_t value = site_convert(site, site_varying(site, numeric), narrow);
    if (mutation_percent(mutation, 70)) {
        uint32_t other = site_convert(site, leaf(site, numeric), narrow);
        value = emit(site, family_pick(mutation->random, FAMILY_BINARY), narrow, SPIRV_WORDS(value, other));
    }
    return site_convert(site, value, numeric);
}

uint32_t site_value(Site *site, Numeric numeric, uint32_t depth) {
    Mutation *mutation = site->mutation;
    uint32_t result = depth && mutation_uses(mutation, FEATURES_OPERATION, 35)
                          ? site_operation(site, FEATURES_OPERATION, numeric, depth - 1)
                          : 0;
    if (result)
        return site_convert(site, result, numeric);
    if (numeric.kind == NUMERIC_BOOL)
        return numeric.lanes == 1 && depth ? site_condition(site) : comparison(site, numeric, depth);
    if (!depth || mutation_percent(mutation, 45))
        return leaf(site, numeric);
    if (numeric.lanes > 1 && mutation_percent(mutation, 40))
        return construct(site, numeric, depth);
    if (numeric.kind == NUMERIC_FLOAT)
        return float_expression(site, numeric, depth);
    if (numeric.lanes == 1 && mutation_uses(mutation, FEATURE(NARROW), 30))
        return narrow_detour(site, numeric);
    if (mutation_percent(mutation, mutation->allowed & (FEATURE(WIDE) | FEATURE(FLOAT)) ? 25 : 10))
        return detour(site, numeric, depth);
    return integer_expression(site, numeric, depth);
}

uint32_t site_combine(Site *site, uint32_t value, uint32_t other) {
    static const SpvOp lossless[] = {SpvOpIAdd, SpvOpIAdd, SpvOpISub, SpvOpBitwiseXor};
    Mutation *mutation = site->mutation;
    Numeric numeric = numeric_of_value(mutation->module, value);
    SpvOp opcode = random_pick(mutation->random, lossless);
    if (numeric.kind == NUMERIC_BOOL)
        opcode = family_pick(mutation->random, FAMILY_LOGIC);
    if (numeric.kind == NUMERIC_FLOAT && !(mutation->allowed & FEATURE(FLOAT))) {
        uint32_t bits = site_convert(site, value, with_kind(numeric, NUMERIC_UINT));
        return site_convert(site, site_combine(site, bits, other), numeric);
    }
    if (numeric.kind == NUMERIC_FLOAT)
        opcode = family_pick(mutation->random, FAMILY_FLOAT_BINARY);
    other = site_convert(site, other, numeric);
    bool swapped = mutation_percent(mutation, 50);
    return emit(site, opcode, numeric, SPIRV_WORDS(swapped ? other : value, swapped ? value : other));
}

static uint32_t fragment_condition(Site *site) {
    Mutation *mutation = site->mutation;
    Numeric boolean = NUMERIC_SCALAR(NUMERIC_BOOL);
    if (mutation_uses(mutation, FEATURE(DEMOTE), 40))
        return emit(site, SpvOpIsHelperInvocationEXT, boolean, NULL, 0);
    // From SPIR-V 1.6 on this built-in changes under demotion, and must then be declared volatile.
    if (mutation->module->version < 0x10600 && mutation_percent(mutation, 40))
        return site_load(site, mutation_built_in(mutation, SpvBuiltInHelperInvocation, boolean));
    uint32_t coordinate = window_coordinate(site);
    uint32_t four = mutation_constant(mutation, NUMERIC_SCALAR(NUMERIC_FLOAT), 0x40800000);
    return emit(site, SpvOpFOrdLessThan, boolean, SPIRV_WORDS(coordinate, four));
}

uint32_t site_condition(Site *site) {
    Mutation *mutation = site->mutation;
    Numeric boolean = NUMERIC_SCALAR(NUMERIC_BOOL);
    bool special = mutation->analysis.stage == SpvExecutionModelFragment && mutation_percent(mutation, 30);
    uint32_t condition = special ? fragment_condition(site) : comparison(site, boolean, 1);
    if (mutation_percent(mutation, 10))
        return site_combine(site, condition, comparison(site, boolean, 1));
    return mutation_percent(mutation, 8) ? emit(site, SpvOpLogicalNot, boolean, SPIRV_WORDS(condition)) : condition;
}

// The coordinate of a texel pointer at hand, if it has that many lanes; else 0.
static uint32_t used_coordinate(Site *site, uint32_t lanes) {
    const SpirvModule *module = site->mutation->module;
    uint32_t pointer =
        mutation_percent(site->mutation, 50) ? site->focus : mutation_pick(site->mutation, &site->pointers);
    const SpirvInstruction *texel = pointer ? spirv_origin(module, pointer) : NULL;
    if (!texel || texel->opcode != SpvOpImageTexelPointer)
        return 0;
    Numeric numeric = numeric_of_value(module, OPERAND(texel, coordinate));
    return numeric.lanes == lanes && numeric.kind != NUMERIC_NONE && numeric.width == WIDTH_32
               ? OPERAND(texel, coordinate)
               : 0;
}

static uint32_t construct_coordinate(Site *site, Numeric numeric, uint32_t last_limit) {
    uint32_t lanes[4] = {0};
    bool constant = true;
    for (uint32_t i = 0; i < numeric.lanes; i++) {
        lanes[i] = site_bounded(site, with_lanes(numeric, 1), i + 1 == numeric.lanes ? last_limit : COORDINATE_LIMIT);
        constant &= spirv_opcode_of(site->mutation->module, lanes[i]) == SpvOpConstant;
    }
    if (numeric.lanes == 1)
        return lanes[0];
    uint32_t type = mutation_type(site->mutation, numeric);
    return constant ? spirv_intern(site->mutation->module, SpvOpConstantComposite, type, lanes, numeric.lanes)
                    : site_emit(site, SpvOpCompositeConstruct, type, lanes, numeric.lanes);
}

static uint32_t plain_coordinate(Site *site, const SpirvInstruction *image, Numeric numeric) {
    Mutation *mutation = site->mutation;
    // Unguarded: an input, which the module then expects to be in range.
    uint32_t coordinate = mutation_percent(mutation, 15) ? site_input(site, numeric) : 0;
    if (coordinate)
        return coordinate;
    if (numeric.lanes > 1 && mutation_percent(mutation, 30))
        return site_bounded(site, numeric, COORDINATE_LIMIT);
    bool cubes = OPERAND(image, dim) == SpvDimCube && OPERAND(image, arrayed);
    bool rows = OPERAND(image, dim) == SpvDimBuffer && mutation_percent(mutation, 10);
    // Far enough for a second cube, or for a second row where a 2D texture stands in for a texel buffer.
    return construct_coordinate(site, numeric, cubes ? 8 : rows ? 8192 : COORDINATE_LIMIT);
}

uint32_t site_coordinate(Site *site, const SpirvInstruction *image) {
    Mutation *mutation = site->mutation;
    Numeric numeric = {mutation_percent(mutation, 60) ? NUMERIC_INT : NUMERIC_UINT, coordinate_lanes(image)};
    uint32_t coordinate = mutation_percent(mutation, 25) ? used_coordinate(site, numeric.lanes) : 0;
    if (coordinate)
        return coordinate;
    coordinate = plain_coordinate(site, image, numeric);
    uint32_t choice = mutation_below(mutation, 100);
    if (choice < 8 && OPERAND(image, dim) != SpvDimCube) {
        uint32_t step = mutation_constant(mutation, numeric, 1);
        return emit(site, SpvOpIAdd, loosely(site, numeric), SPIRV_WORDS(coordinate, step));
    }
    if (choice < 14) {
        uint32_t other = mutation_constant(mutation, numeric, mutation_below(mutation, COORDINATE_LIMIT));
        uint32_t condition = comparison(site, with_kind(numeric, NUMERIC_BOOL), 1);
        return emit(site, SpvOpSelect, numeric, SPIRV_WORDS(condition, coordinate, other));
    }
    return choice < 25 ? site_convert(site, coordinate, mutation_any_integer(mutation, numeric.lanes)) : coordinate;
}
