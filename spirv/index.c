// The index of positions, uses, names and decorations.
#include "spirv/index.h"

#include "spirv/grammar.h"

SpirvIndex spirv_index(Arena *arena, const SpirvModule *module) {
    uint32_t bound = module->definitions.count;
    SpirvIndex index = {module, spirv_first_function(module), arena_array(arena, uint32_t, bound),
                        arena_array(arena, uint32_t, bound), arena_array(arena, SpirvInstructions, bound)};
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        SpirvInstruction *instruction = module->instructions.items[position];
        if (instruction->id)
            index.positions[instruction->id] = position;
        if (instruction->type)
            index.uses[instruction->type]++;
        SPIRV_FOR_EACH_ID (id, module, instruction) {
            if (*id >= bound)
                continue;
            if (spirv_is_annotation(instruction->opcode) && id == &OPERAND(instruction, target))
                vector_push(arena, &index.annotations[*id], instruction);
            else if (instruction->opcode != SpvOpEntryPoint || id == &OPERAND(instruction, entry_point))
                index.uses[*id]++;
        }
    }
    return index;
}

const char *spirv_index_name(const SpirvIndex *index, uint32_t id) {
    SPIRV_FOR_EACH (i, naming, &index->annotations[id], SpvOpName)
        return STRING_OPERAND(naming, name);
    return NULL;
}

const uint32_t *spirv_index_decoration(const SpirvIndex *index, uint32_t id, uint32_t member,
                                       SpvDecoration decoration) {
    static const uint32_t no_literal = 0;
    SPIRV_FOR_EACH (i, found, &index->annotations[id], member == SPIRV_NO_MEMBER ? SpvOpDecorate : SpvOpMemberDecorate)
        if (HAS_OPERAND(found, decoration) && OPERAND(found, decoration) == decoration &&
            (member == SPIRV_NO_MEMBER || OPERAND(found, member) == member))
            return HAS_OPERAND(found, parameter) ? &OPERAND(found, parameter) : &no_literal;
    return NULL;
}

bool spirv_index_is_block(const SpirvIndex *index, uint32_t type) {
    return spirv_index_decoration(index, type, SPIRV_NO_MEMBER, SpvDecorationBlock) ||
           spirv_index_decoration(index, type, SPIRV_NO_MEMBER, SpvDecorationBufferBlock);
}
