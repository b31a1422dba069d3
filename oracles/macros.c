// Makes the second instance of a translation whose specialization constants are macros.
#include "oracles/macros.h"

#include "frontend/infer/names.h"
#include "spirv/index.h"

// Returns the new value as MSL spells it, or NULL if it is left alone. Constants with one SpecId get one value, which
// is small so that it can be a workgroup's size or an array's length, and is not the first one's default.
static const char *vary(Arena *arena, const SpirvModule *module, SpirvInstruction *constant, uint32_t *value) {
    const SpirvInstruction *type = spirv_definition(module, constant->type);
    if (type->opcode == SpvOpTypeBool) {
        *value = *value == UINT32_MAX ? constant->opcode == SpvOpSpecConstantFalse : *value;
        constant->opcode = *value ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse;
        return *value ? "true" : "false";
    }
    if (type->opcode != SpvOpTypeInt || OPERAND(type, width) != 32)
        return NULL;
    uint32_t *literal = &constant->operands[0];
    if (*value == UINT32_MAX)
        *value = *literal > 1 && *literal < 1024 ? *literal + 1 : 2;
    *literal = *value;
    return arena_format(arena, "%u%s", *value, OPERAND(type, signedness) ? "" : "u");
}

OracleRequest macros_vary(Arena *arena, const OracleRequest *request, const Target *complete) {
    SpirvModule *module = spirv_clone(arena, request->module);
    SpirvIndex index = spirv_index(arena, module);
    Text text = {arena};
    for (uint32_t i = 0; i < complete->macro_constants.count; i++) {
        uint32_t spec_id = complete->macro_constants.items[i], value = UINT32_MAX;
        const char *spelling = NULL;
        for (uint32_t position = 0; position < index.body; position++) {
            SpirvInstruction *constant = module->instructions.items[position];
            if (constant->opcode < SpvOpSpecConstantTrue || constant->opcode > SpvOpSpecConstant)
                continue;
            const uint32_t *own = spirv_index_decoration(&index, constant->id, SPIRV_NO_MEMBER, SpvDecorationSpecId);
            const char *varied = own && *own == spec_id ? vary(arena, module, constant, &value) : NULL;
            spelling = varied ? varied : spelling;
        }
        if (spelling)
            text_format(&text, "#define " NAMES_CONSTANT_MACRO "%u %s\n", spec_id, spelling);
    }
    text_append(&text, request->msl);
    OracleRequest other = *request;
    other.module = module;
    other.msl = text_string(&text);
    other.quick = true;
    return other;
}
