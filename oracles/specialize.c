#include "oracles/specialize.h"

#include "ir/operation.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

// The value given last for the instruction, or NULL.
static const TargetSpecialization *given_for(const SpirvModule *module, const Target *target,
                                             const SpirvInstruction *it) {
    uint32_t spec_id;
    if (it->opcode < SpvOpSpecConstantTrue || it->opcode > SpvOpSpecConstant || !target->specializations.count ||
        !spirv_decoration(module, it->id, SpvDecorationSpecId, &spec_id))
        return NULL;
    for (uint32_t i = target->specializations.count; i-- > 0;)
        if (target->specializations.items[i].spec_id == spec_id)
            return &target->specializations.items[i];
    return NULL;
}

static uint32_t width_of(const SpirvInstruction *type) {
    return type->opcode == SpvOpTypeBool ? 1 : OPERAND(type, width);
}

static bool is_signed(const SpirvInstruction *type) {
    return type->opcode == SpvOpTypeInt && OPERAND(type, signedness);
}

// A negative integer keeps its sign in all 64 bits, as SPIR-V's literals of narrow types do in their word.
static bool parse_value(const SpirvInstruction *type, const char *text, uint64_t *bits) {
    uint32_t width = width_of(type);
    char *end;
    errno = 0;
    if (type->opcode == SpvOpTypeFloat) {
        *bits = bits_from_float(strtod(text, &end), width);
        return !*end && isfinite(bits_to_float(*bits, width));
    }
    if (width == 1 && (!strcmp(text, "true") || !strcmp(text, "false"))) {
        *bits = *text == 't';
        return true;
    }
    int base = strpbrk(text, "xX") ? 16 : 10;
    *bits = is_signed(type) ? (uint64_t)strtoll(text, &end, base) : strtoull(text, &end, base);
    bool fits =
        is_signed(type) ? bits_signed(*bits, width) == (int64_t)*bits : *text != '-' && *bits <= bits_mask(width);
    return !*end && !errno && fits;
}

const char *specialize_spell(Arena *arena, const SpirvInstruction *type, uint64_t bits, const char **type_name) {
    uint32_t width = width_of(type);
    const char *name = width == 8 ? "char" : width == 16 ? "short" : width == 32 ? "int" : "long";
    name = width == 1 ? "bool" : arena_format(arena, "%s%s", is_signed(type) ? "" : "u", name);
    const char *value = arena_format(arena, "%s(%lluul)", name, (unsigned long long)bits);
    if (type->opcode == SpvOpTypeFloat) {
        name = width == 16 ? "half" : "float";
        value = arena_format(arena, "as_type<%s>(%s)", name, value);
    }
    if (type_name)
        *type_name = name;
    return value;
}

const SpirvModule *specialize_module(Diagnostics *diagnostics, const SpirvModule *module, const Target *target) {
    if (!target->specializations.count)
        return module;
    SpirvModule *copy = spirv_clone(diagnostics->arena, module);
    for (uint32_t i = 0; i < copy->instructions.count; i++) {
        SpirvInstruction *it = copy->instructions.items[i];
        const TargetSpecialization *given = given_for(copy, target, it);
        if (!given)
            continue;
        const SpirvInstruction *type = spirv_definition(copy, it->type);
        uint64_t bits;
        if (!parse_value(type, given->value, &bits)) {
            const char *name;
            specialize_spell(diagnostics->arena, type, 0, &name);
            diagnostics_stop(diagnostics, VERDICT_INVALID, "--spec-constant %u=%s: that constant is of type %s",
                             given->spec_id, given->value, name);
        }
        if (it->opcode != SpvOpSpecConstant)
            it->opcode = bits ? SpvOpSpecConstantTrue : SpvOpSpecConstantFalse;
        for (uint32_t word = 0; word < it->count && word < 2; word++)
            it->operands[word] = (uint32_t)(bits >> 32 * word);
    }
    return copy;
}

void specialize_world(const SpirvModule *module, const Target *target, World *world) {
    for (uint32_t i = 0; target->specializations.count && i < module->instructions.count; i++) {
        const SpirvInstruction *it = module->instructions.items[i];
        const TargetSpecialization *given = given_for(module, target, it);
        const WorldConstant *constant = given ? world_constant(world, given->spec_id) : NULL;
        if (constant)
            world->constants.items[constant - world->constants.items].fixed =
                specialize_spell(world->arena, spirv_definition(module, it->type), constant->initial, NULL);
    }
}
