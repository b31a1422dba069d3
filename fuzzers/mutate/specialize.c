// Specialization constants, and the constant expressions and composites that are made of them.
#include "fuzzers/mutate/operators.h"

// 0 if the numbers have run out. They need only differ, and stay clear of those that a translator takes for itself.
static uint32_t new_scalar(Mutation *mutation, Numeric numeric, uint32_t value) {
    uint32_t number = spirv_next_number(mutation->module, SpvDecorationSpecId);
    if (number > 255)
        return 0;
    const SpirvInstruction *plain = spirv_definition(mutation->module, mutation_number(mutation, numeric, value));
    SpvOp opcode = plain->opcode - SpvOpConstantTrue + SpvOpSpecConstantTrue;
    uint32_t id = mutation_declare(mutation, opcode, plain->type, plain->operands, plain->count);
    mutation_decorate(mutation, SPIRV_WORDS(id, SpvDecorationSpecId, number));
    mutation->untidy = true;
    return id;
}

static uint32_t operate(Mutation *mutation, Numeric numeric, const uint32_t *operands, uint32_t count) {
    return mutation_declare(mutation, SpvOpSpecConstantOp, mutation_type(mutation, numeric), operands, count);
}

static uint32_t compose(Mutation *mutation, Numeric numeric, uint32_t depth) {
    Numeric scalar = {numeric.kind, 1, numeric.width};
    uint32_t lanes[4] = {0}, specialized = mutation_below(mutation, numeric.lanes);
    for (uint32_t i = 0; i < numeric.lanes; i++)
        lanes[i] = i == specialized ? mutation_specialization(mutation, scalar, depth)
                                    : mutation_any_constant(mutation, scalar);
    return mutation_declare(mutation, SpvOpSpecConstantComposite, mutation_type(mutation, numeric), lanes,
                            numeric.lanes);
}

static uint32_t integer_operation(Mutation *mutation, Numeric numeric, uint32_t depth) {
    static const Family families[] = {FAMILY_BINARY, FAMILY_BINARY, FAMILY_UNARY, FAMILY_SHIFT, FAMILY_DIVIDE};
    Family family = random_pick(mutation->random, families);
    SpvOp opcode =
        family == FAMILY_DIVIDE && numeric.kind == NUMERIC_INT ? SpvOpSDiv : family_pick(mutation->random, family);
    Numeric source = numeric;
    if (family != FAMILY_DIVIDE && mutation_percent(mutation, 30))
        source.kind = mutation_any_integer(mutation, 1).kind;
    uint32_t left = mutation_specialization(mutation, source, depth);
    uint32_t right = family == FAMILY_BINARY ? mutation_specialization(mutation, numeric, 0)
                                             : mutation_number(mutation, numeric, 2 + mutation_below(mutation, 5));
    return operate(mutation, numeric, (const uint32_t[]){opcode, left, right}, family == FAMILY_UNARY ? 2 : 3);
}

// Shaders have no arithmetic on floats here.
static uint32_t any_operation(Mutation *mutation, Numeric numeric, uint32_t depth) {
    Numeric vector = {numeric.kind, 3, numeric.width}, bools = {NUMERIC_BOOL, numeric.lanes};
    if (numeric_is_integer(numeric) && mutation_percent(mutation, 65))
        return integer_operation(mutation, numeric, depth);
    if (numeric.kind == NUMERIC_BOOL) {
        Numeric source = mutation_percent(mutation, 60) ? mutation_any_integer(mutation, numeric.lanes) : bools;
        SpvOp opcode = family_pick(mutation->random, source.kind == NUMERIC_BOOL ? FAMILY_LOGIC : FAMILY_COMPARE);
        uint32_t left = mutation_specialization(mutation, source, depth);
        return operate(mutation, numeric, SPIRV_WORDS(opcode, left, mutation_specialization(mutation, source, 0)));
    }
    if (mutation_percent(mutation, 50)) {
        uint32_t condition = mutation_specialization(mutation, bools, depth);
        uint32_t chosen = mutation_specialization(mutation, numeric, 0);
        return operate(mutation, numeric,
                       SPIRV_WORDS(SpvOpSelect, condition, chosen, mutation_any_constant(mutation, numeric)));
    }
    uint32_t source = compose(mutation, vector, depth);
    if (numeric.lanes == 1)
        return operate(mutation, numeric, SPIRV_WORDS(SpvOpCompositeExtract, source, mutation_below(mutation, 3)));
    uint32_t operands[7] = {SpvOpVectorShuffle, source, mutation_any_constant(mutation, vector)};
    for (uint32_t i = 0; i < numeric.lanes; i++)
        operands[3 + i] = mutation_below(mutation, 6);
    return operate(mutation, numeric, operands, 3 + numeric.lanes);
}

uint32_t mutation_specialization(Mutation *mutation, Numeric numeric, uint32_t depth) {
    if (depth && mutation_uses(mutation, FEATURE(SPEC_OPERATION), 70))
        return any_operation(mutation, numeric, depth - 1);
    if (numeric.lanes > 1)
        return compose(mutation, numeric, 0);
    uint32_t id =
        new_scalar(mutation, numeric,
                   numeric.kind == NUMERIC_BOOL ? mutation_below(mutation, 2) : 1 + mutation_below(mutation, 7));
    return id ? id : mutation_any_constant(mutation, numeric);
}

uint32_t mutation_specialized_length(Mutation *mutation, uint32_t length) {
    Numeric numeric = mutation_any_integer(mutation, 1);
    uint32_t added = mutation_below(mutation, 2), id = new_scalar(mutation, numeric, length - added);
    return id && added ? operate(mutation, numeric, SPIRV_WORDS(SpvOpIAdd, id, mutation_number(mutation, numeric, 1)))
                       : id;
}

// The constant that overrides the workgroup's size, with the same defaults; 0 if the shader cannot have one more.
static uint32_t workgroup_size(Mutation *mutation) {
    const Analysis *analysis = &mutation->analysis;
    const SpirvInstruction *mode = analysis_mode(analysis, SpvExecutionModeLocalSize);
    if (!mode || analysis->stage != SpvExecutionModelGLCompute)
        return 0;
    for (uint32_t i = 0; i < analysis->code_start; i++)
        if (spirv_sets_workgroup_size(analysis_at(analysis, i)))
            return OPERAND(analysis_at(analysis, i), target);
    uint32_t lanes[3];
    for (uint32_t i = 0; i < 3; i++) {
        uint32_t size = mode->operands[OPERAND_INDEX(mode, parameter) + i];
        lanes[i] = !i || mutation_percent(mutation, 40) ? new_scalar(mutation, NUMERIC_SCALAR(NUMERIC_UINT), size) : 0;
        lanes[i] = lanes[i] ? lanes[i] : mutation_word(mutation, size);
    }
    uint32_t type = mutation_type(mutation, (Numeric){NUMERIC_UINT, 3});
    uint32_t id = mutation_declare(mutation, SpvOpSpecConstantComposite, type, lanes, 3);
    mutation_decorate(mutation, SPIRV_WORDS(id, SpvDecorationBuiltIn, SpvBuiltInWorkgroupSize));
    return id;
}

static uint32_t aggregate(Mutation *mutation, Numeric numeric) {
    uint32_t type = mutation_type(mutation, numeric);
    uint32_t parts[] = {mutation_specialization(mutation, numeric, 1), mutation_any_constant(mutation, numeric)};
    type = mutation_percent(mutation, 60) ? mutation_array(mutation, type, 2)
                                          : mutation_declare(mutation, SpvOpTypeStruct, 0, SPIRV_WORDS(type, type));
    return mutation_declare(mutation, SpvOpSpecConstantComposite, type, parts, 2);
}

bool operator_add_specialization(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    Numeric numeric =
        mutation_any_number(mutation, mutation_percent(mutation, 70) ? 1 : 2 + mutation_below(mutation, 3));
    uint32_t value = mutation_percent(mutation, 12) ? workgroup_size(mutation) : 0;
    if (!value)
        value = mutation_uses(mutation, FEATURE(WHOLE), 30) ? aggregate(mutation, numeric)
                                                            : mutation_specialization(mutation, numeric, 2);
    site_observe(&site, value);
    return true;
}
