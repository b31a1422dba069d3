// Passes over types: struct members, composites that give way to their elements, and scalars.
#include "reduce/passes.h"

// What becomes of each composite type. Every path into a composite is rewritten to match.
typedef struct {
    Cut *cut;
    bool *unwrapped;  // by id: the type gives way to its first element
    bool **dropped;   // by id of a struct, then by member; NULL if it keeps all
    uint32_t holder;  // a struct or pointer type, of which only...
    uint32_t operand; // ...this operand gives way to its first element
} Reshaping;

static Reshaping reshaping_start(Cut *cut) {
    cut->declarations_changed = true;
    return (Reshaping){cut, arena_array(cut->arena, bool, cut->bound), arena_array(cut->arena, bool *, cut->bound)};
}

// False if the member is dropped.
static bool renumber_member(const Reshaping *reshaping, uint32_t type, uint32_t *member) {
    const bool *dropped = reshaping->dropped[type];
    uint32_t old = *member;
    for (uint32_t i = 0; dropped && i < old; i++)
        *member -= dropped[i];
    return !dropped || !dropped[old];
}

// Rewrites the indices, which are literals or ids. False if they lead to a dropped member.
static bool rewrite_path(const Reshaping *reshaping, SpirvInstruction *path, bool literal) {
    SpirvModule *module = reshaping->cut->module;
    uint32_t type =
        literal ? spirv_type_of(module, OPERAND(path, composite)) : spirv_pointee(module, OPERAND(path, base));
    uint32_t first = OPERAND_INDEX(path, indexes), kept = first;
    bool skip = !literal && spirv_type_of(module, OPERAND(path, base)) == reshaping->holder;
    for (uint32_t i = first; i < path->count && type; i++) {
        uint32_t operand = path->operands[i];
        uint64_t index = literal ? operand : spirv_constant_or(module, operand, 0);
        uint32_t member = (uint32_t)index, element = spirv_part_type(module, type, index);
        if (!element || !renumber_member(reshaping, type, &member))
            return false;
        if (member != index)
            operand = literal ? member : spirv_constant(module, spirv_type_of(module, operand), member);
        if (!reshaping->unwrapped[type] && !skip)
            path->operands[kept++] = operand;
        skip = type == reshaping->holder && index == reshaping->operand;
        type = element;
    }
    path->count = kept;
    return true;
}

static void drop_members(const Reshaping *reshaping, SpirvInstruction *list, uint32_t type) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < list->count; i++)
        if (!reshaping->dropped[type] || !reshaping->dropped[type][i])
            list->operands[kept++] = list->operands[i];
    list->count = kept;
}

// The first part of a composite that is not a constant, or else its last.
static uint32_t liveliest_part(const SpirvModule *module, const SpirvInstruction *composite) {
    uint32_t index = 0;
    while (index + 1 < composite->count && spirv_constant_bits(module, composite->operands[index], &(uint64_t){0}))
        index++;
    return composite->operands[index];
}

// False if the instruction has to go.
static bool reshape_instruction(const Reshaping *reshaping, SpirvInstruction *instruction) {
    Cut *cut = reshaping->cut;
    switch (instruction->opcode) {
    case SpvOpMemberName:
    case SpvOpMemberDecorate:
    case SpvOpMemberDecorateString:
        return renumber_member(reshaping, OPERAND(instruction, target), &OPERAND(instruction, member));
    case SpvOpArrayLength:
        return renumber_member(reshaping, spirv_pointee(cut->module, OPERAND(instruction, structure)),
                               &OPERAND(instruction, array_member));
    case SpvOpPtrAccessChain: return rewrite_path(reshaping, instruction, false);
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
    case SpvOpCompositeInsert:
    case SpvOpCompositeExtract:
        if (!rewrite_path(reshaping, instruction, !spirv_is_access_chain(instruction->opcode)))
            return false;
        if (!HAS_OPERAND(instruction, indexes)) // all that is left is its base, its composite or the object inserted
            cut_replace(cut, instruction->id, instruction->operands[0]);
        return true;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite:
    case SpvOpCompositeConstruct:
        drop_members(reshaping, instruction, instruction->type);
        if (reshaping->unwrapped[instruction->type])
            cut_replace(cut, instruction->id, liveliest_part(cut->module, instruction));
        return true;
    case SpvOpVectorShuffle:
        if (reshaping->unwrapped[instruction->type])
            cut_replace(cut, instruction->id, OPERAND(instruction, vector_1));
        return true;
    case SpvOpAny:
    case SpvOpAll:
    case SpvOpVectorExtractDynamic:
        if (reshaping->unwrapped[spirv_type_of(cut->module, OPERAND(instruction, vector))])
            cut_replace(cut, instruction->id, OPERAND(instruction, vector));
        return true;
    default: return true;
    }
}

static void reshape(const Reshaping *reshaping) {
    Cut *cut = reshaping->cut;
    for (uint32_t position = 0; position < cut->count; position++)
        if (!reshape_instruction(reshaping, cut->code[position]))
            cut_remove(cut, position);
    // Paths are followed through the old types, so these change last.
    for (uint32_t position = 0; position < cut->body; position++) {
        SpirvInstruction *type = cut->code[position];
        if (type->id && type->id == reshaping->holder)
            type->operands[reshaping->operand] = spirv_part_type(cut->module, type->operands[reshaping->operand], 0);
        if (type->opcode == SpvOpTypeStruct)
            drop_members(reshaping, type, type->id);
        if (reshaping->unwrapped[type->id])
            cut_replace(cut, type->id, type->operands[0]);
    }
}

void pass_remove_members(Cut *cut) {
    Reshaping reshaping = reshaping_start(cut);
    CUT_FOR_EACH (position, type, cut, SpvOpTypeStruct) {
        if (type->count < 2)
            continue;
        reshaping.dropped[type->id] = arena_array(cut->arena, bool, type->count);
        for (uint32_t i = 0, left = type->count; i < type->count; i++)
            if (cut_take(cut) && left-- > 1)
                reshaping.dropped[type->id][i] = true;
    }
    reshape(&reshaping);
}

static bool can_unwrap(const SpirvModule *module, uint32_t type) {
    return spirv_part_type(module, type, 0) &&
           (spirv_opcode_of(module, type) != SpvOpTypeStruct || spirv_definition(module, type)->count == 1);
}

void pass_unwrap_types(Cut *cut) {
    Reshaping reshaping = reshaping_start(cut);
    for (uint32_t position = 0; position < cut->body; position++)
        if (can_unwrap(cut->module, cut->code[position]->id) && cut_take(cut))
            reshaping.unwrapped[cut->code[position]->id] = true;
    reshape(&reshaping);
}

// As pass_unwrap_types(), but for one member or one kind of variable, when others need the type as it is.
void pass_unwrap_members(Cut *cut) {
    Reshaping reshaping = reshaping_start(cut);
    for (uint32_t position = 0; position < cut->body; position++) {
        const SpirvInstruction *type = cut->code[position];
        if (type->opcode != SpvOpTypeStruct && type->opcode != SpvOpTypePointer)
            continue;
        for (uint32_t i = type->opcode == SpvOpTypePointer; i < type->count; i++) {
            if (can_unwrap(cut->module, type->operands[i]) && cut->index.uses[type->operands[i]] > 1 && cut_take(cut)) {
                reshaping.holder = type->id;
                reshaping.operand = i;
            }
        }
    }
    reshape(&reshaping);
}

static SpvOp with_other_sign(SpvOp opcode) {
    switch (opcode) {
    case SpvOpAtomicSMin: return SpvOpAtomicUMin;
    case SpvOpAtomicUMin: return SpvOpAtomicSMin;
    case SpvOpAtomicSMax: return SpvOpAtomicUMax;
    case SpvOpAtomicUMax: return SpvOpAtomicSMax;
    default: return opcode;
    }
}

// Makes a 32-bit integer of that sign do the work of another scalar type.
static void replace_scalar(Cut *cut, uint32_t old, bool is_signed) {
    SpirvModule *module = cut->module;
    uint32_t plain = spirv_intern(module, SpvOpTypeInt, 0, SPIRV_WORDS(32, is_signed));
    for (uint32_t position = 0; position < cut->count; position++) {
        SpirvInstruction *instruction = cut->code[position];
        SpvOp opcode = instruction->opcode;
        uint32_t result = spirv_lane_type(module, instruction->type);
        if (opcode == SpvOpTypeImage && OPERAND(instruction, sampled_type) == old &&
            OPERAND(instruction, image_format) != SpvImageFormatUnknown) {
            OPERAND(instruction, image_format) = is_signed ? SpvImageFormatR32i : SpvImageFormatR32ui;
        } else if (spirv_is_numeric_conversion(opcode)) {
            uint32_t source = spirv_lane_type(module, spirv_type_of(module, OPERAND(instruction, operand)));
            if ((result == old && source == plain) || (result == plain && source == old))
                cut_replace(cut, instruction->id, OPERAND(instruction, operand));
        } else if (result != old) {
            continue;
        } else if (opcode == SpvOpConstant || opcode == SpvOpSpecConstant) {
            instruction->count = 1;
        } else if (opcode == SpvOpAtomicFAddEXT || opcode == SpvOpAtomicFMinEXT || opcode == SpvOpAtomicFMaxEXT) {
            instruction->opcode = SpvOpAtomicIAdd;
        } else if (opcode == SpvOpFAdd || opcode == SpvOpFSub || opcode == SpvOpFMul) {
            instruction->opcode = opcode - 1; // each follows its integer twin
        } else if (cut->argument) {
            instruction->opcode = with_other_sign(opcode);
        }
    }
    cut_replace(cut, old, plain);
}

void pass_plain_scalars(Cut *cut) {
    cut->declarations_changed = true;
    for (uint32_t position = 0; position < cut->body; position++) {
        const SpirvInstruction *type = cut->code[position];
        if (!spirv_is_number_type(type->opcode))
            continue;
        for (uint32_t sign = 2; sign--;) {
            bool same = type->opcode == SpvOpTypeInt && OPERAND(type, width) == 32 && OPERAND(type, signedness) == sign;
            if (!same && cut_take(cut))
                replace_scalar(cut, type->id, sign);
        }
    }
}

void pass_size_descriptor_arrays(Cut *cut) {
    CUT_FOR_EACH (position, variable, cut, SpvOpVariable) {
        SpirvInstruction *array = spirv_pointee_type(cut->module, variable->id);
        if (array->opcode != SpvOpTypeRuntimeArray || !cut_take(cut))
            continue;
        cut_rewrite(cut, array, SpvOpTypeArray, SPIRV_WORDS(OPERAND(array, element_type), cut_word(cut, 2)));
        cut->declarations_changed = true;
    }
}
