// As a value, such a macro becomes a function constant, and so an unknown of the proof. As an array's length it takes
// the greatest value that it can have, for which the SPIR-V is defined on the most inputs. That covers the shorter
// arrays only if each side's length is the constant itself: sema holds the MSL to that (Target.frees_macros).
#include "oracles/macros.h"

#include "frontend/infer/names.h"
#include "oracles/specialize.h"
#include "spirv/index.h"

enum { MOST_WORKGROUP_SIZE = 1024, MOST_LENGTH = 1 << 20 };

static bool is_plain_length(const SpirvModule *module, uint32_t id) {
    const SpirvInstruction *length = spirv_definition(module, id);
    if (length->opcode != SpvOpSpecConstantOp)
        return true;
    if (length->count != 3 || length->operands[0] != SpvOpCompositeExtract)
        return false;
    const SpirvInstruction *whole = spirv_definition(module, length->operands[1]);
    return whole->opcode == SpvOpSpecConstantComposite && length->operands[2] < whole->count &&
           is_plain_length(module, whole->operands[length->operands[2]]);
}

static bool has_plain_lengths(const SpirvIndex *index, const SpirvModule *module) {
    for (uint32_t position = 0; position < index->body; position++) {
        const SpirvInstruction *it = module->instructions.items[position];
        if (it->opcode == SpvOpTypeArray && !is_plain_length(module, OPERAND(it, length)))
            return false;
    }
    return true;
}

static uint32_t greatest_length(const World *world, uint32_t spec_id) {
    for (uint32_t axis = 0; axis < 3; axis++)
        if (world->local_size_spec_id[axis] == (int32_t)spec_id)
            return MOST_WORKGROUP_SIZE;
    return MOST_LENGTH;
}

static void define_macro(Text *text, const SpirvInstruction *type, const WorldConstant *constant, uint64_t bits) {
    Arena *arena = text->arena;
    const char *name, *value = specialize_spell(arena, type, bits, &name);
    const char *macro = arena_format(arena, NAMES_CONSTANT_MACRO "%u", constant->spec_id);
    text_format(text, "constant %s free_%s [[function_constant(%u)]];\n", name, macro, constant->spec_id);
    text_format(text, "#define %s (is_function_constant_defined(free_%s) ? free_%s : %s)\n", macro, macro, macro,
                value);
}

// Gives every constant of that SpecId the value, if it is a length. Returns their type, or NULL if they cannot have it.
static const SpirvInstruction *set_constants(SpirvModule *module, const SpirvIndex *index,
                                             const WorldConstant *constant, uint64_t bits) {
    const SpirvInstruction *type = NULL;
    for (uint32_t position = 0; position < index->body; position++) {
        SpirvInstruction *it = module->instructions.items[position];
        if (it->opcode < SpvOpSpecConstantTrue || it->opcode > SpvOpSpecConstant)
            continue;
        const uint32_t *own = spirv_index_decoration(index, it->id, SPIRV_NO_MEMBER, SpvDecorationSpecId);
        if (!own || *own != constant->spec_id)
            continue;
        type = spirv_definition(module, it->type);
        if (constant->is_length)
            it->operands[0] = bits;
    }
    return constant->is_length && constant->width != 32 ? NULL : type;
}

// The lengths all differ, and rise in one instance and fall in the other, so that an array with the length of
// another constant is too short in one of them.
static bool make_instance(Arena *arena, const World *world, uint32_t lengths, bool rises, OracleRequest *request) {
    SpirvModule *module = spirv_clone(arena, request->module);
    SpirvIndex index = spirv_index(arena, module);
    Target *target = arena_copy(arena, request->target, sizeof *target);
    const Words given = target->function_constants;
    target->function_constants = (Words){0};
    target->frees_macros = true;
    for (uint32_t i = 0; i < given.count; i++)
        vector_push(arena, &target->function_constants, given.items[i]);
    Text text = {arena};
    uint32_t rank = 0;
    for (const WorldConstant *it = world->constants.items; it < vector_end(&world->constants); it++) {
        if (!it->has_macro)
            continue;
        uint64_t bits = it->initial;
        if (it->is_length) {
            bits = greatest_length(world, it->spec_id) + (rises ? rank : lengths - 1 - rank);
            rank++;
        }
        const SpirvInstruction *type = set_constants(module, &index, it, bits);
        if (!type)
            return false;
        define_macro(&text, type, it, bits);
        vector_push(arena, &target->function_constants, it->spec_id);
    }
    text_append(&text, request->msl);
    request->module = module;
    request->target = target;
    request->msl = text_string(&text);
    return !lengths || has_plain_lengths(&index, module);
}

uint32_t macros_generalise(Arena *arena, const OracleRequest *request, const World *world, const Target *complete,
                           OracleRequest instances[MOST_MACRO_INSTANCES]) {
    uint32_t lengths = 0;
    for (const WorldConstant *it = world->constants.items; it < vector_end(&world->constants); it++)
        lengths += it->has_macro && it->is_length;
    uint32_t count = lengths > 1 ? 2 : 1;
    for (uint32_t i = 0; i < count; i++) {
        instances[i] = *request;
        instances[i].target = complete;
        if (!make_instance(arena, world, lengths, i, &instances[i]))
            return 0;
    }
    return count;
}
