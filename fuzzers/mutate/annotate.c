// Operators that change what a module says about its variables: memory qualifiers and names.
#include "fuzzers/mutate/operators.h"
#include "translator/translator.h"

// Removes the id's decorations of a kind, its members' too; false if it had none.
static bool undecorate(SpirvModule *module, uint32_t id, SpvDecoration decoration) {
    bool found = false;
    for (uint32_t i = module->instructions.count; i-- > 0;) {
        const SpirvInstruction *other = module->instructions.items[i];
        if (spirv_is_decoration(other->opcode) && OPERAND(other, target) == id &&
            OPERAND(other, decoration) == decoration) {
            spirv_remove(module, i, 1);
            found = true;
        }
    }
    return found;
}

// What one descriptor of the variable holds.
static const SpirvInstruction *descriptor_type(const SpirvModule *module, uint32_t variable) {
    const SpirvInstruction *type = spirv_pointee_type(module, variable);
    return spirv_is_array_type(type->opcode) ? spirv_definition(module, OPERAND(type, element_type)) : type;
}

static bool is_storage(Analysis *analysis, uint32_t variable) {
    const SpirvInstruction *type = descriptor_type(analysis->module, variable);
    if (type->opcode == SpvOpTypeImage)
        return spirv_is_storage_image(type);
    return OPERAND(spirv_definition(analysis->module, variable), storage_class) == SpvStorageClassStorageBuffer ||
           analysis_has(analysis, type->id, FACT_BUFFER_BLOCK);
}

// Whether every use of the variable is a load from it.
static bool is_only_read(Analysis *analysis, uint32_t variable) {
    for (uint32_t position = analysis->code_start; position < analysis->point_count; position++) {
        const SpirvInstruction *user = analysis_at(analysis, position);
        if (user->opcode == SpvOpLoad || user->opcode == SpvOpAccessChain)
            continue;
        for (uint32_t i = 0; i < user->count; i++)
            if (user->operands[i] < analysis->facts.count && analysis->facts.items[user->operands[i]].root == variable)
                return false;
    }
    return true;
}

// Descriptors overlap only if both say that they may, so Restrict and Aliased are true of any that lacks the other.
bool operator_qualify(Mutation *mutation) {
    static const SpvDecoration qualifiers[] = {SpvDecorationRestrict, SpvDecorationRestrict, SpvDecorationAliased,
                                               SpvDecorationVolatile, SpvDecorationCoherent, SpvDecorationNonWritable};
    SpirvModule *module = mutation->module;
    Analysis *analysis = &mutation->analysis;
    uint32_t atomic = mutation_percent(mutation, 60) ? mutation_pick(mutation, &analysis->atomics) : 0;
    uint32_t variable = atomic ? analysis_facts(analysis, OPERAND(analysis_at(analysis, atomic), pointer))->root
                               : mutation_pick(mutation, &analysis->globals);
    if (!variable || spirv_opcode_of(module, variable) != SpvOpVariable || !is_storage(analysis, variable))
        return false;
    SpvDecoration qualifier = random_pick(mutation->random, qualifiers);
    const SpirvInstruction *type = descriptor_type(module, variable);
    bool block = type->opcode == SpvOpTypeStruct;
    if (qualifier == SpvDecorationNonWritable) {
        if (!block || analysis_has(analysis, variable, FACT_NON_WRITABLE) || !is_only_read(analysis, variable))
            return false;
        mutation_decorate(mutation, SPIRV_WORDS(variable, qualifier));
        return true;
    }
    bool overlap = qualifier == SpvDecorationRestrict || qualifier == SpvDecorationAliased;
    if (overlap ? variable_shares_binding(module, variable) : analysis->vulkan_memory_model)
        return false;
    bool had = undecorate(module, variable, qualifier);
    if (undecorate(module, type->id, qualifier) || had)
        return true;
    if (overlap) {
        SpvDecoration opposite = qualifier == SpvDecorationRestrict ? SpvDecorationAliased : SpvDecorationRestrict;
        undecorate(module, variable, opposite);
        undecorate(module, type->id, opposite);
    }
    // glslang puts a block's qualifiers on each member; other front ends put them on the variable.
    bool on_members = block && qualifier != SpvDecorationAliased && mutation_percent(mutation, 60);
    for (uint32_t member = 0; on_members && member < type->count; member++)
        mutation_decorate_member(mutation, SPIRV_WORDS(type->id, member, qualifier));
    if (!on_members || mutation_percent(mutation, 50))
        mutation_decorate(mutation, SPIRV_WORDS(variable, qualifier));
    return true;
}

// The name that another id has, or that a translator would give it, with something that a translator would append.
static const char *colliding_name(Mutation *mutation) {
    const Analysis *analysis = &mutation->analysis;
    uint32_t atomic = mutation_pick(mutation, &analysis->atomics);
    uint32_t other = atomic && mutation_percent(mutation, 25) ? analysis_at(analysis, atomic)->id
                                                              : mutation_pick(mutation, &analysis->globals);
    const char *name = spirv_name(mutation->module, other);
    const char *suffix = translator_made_up_ending(mutation->random);
    return name ? arena_format(mutation->module->arena, "%.40s%s", name, suffix)
                : arena_format(mutation->module->arena, "_%u%s", other, suffix);
}

static const char *any_name(Mutation *mutation) {
    static const char *const plain[] = {"a", "b", "data", "image", "counter", "value", "i", "x"};
    static const char *const awkward[] = {
        // Metal's and C++'s own words
        "kernel", "device", "thread", "threadgroup", "constant", "fragment", "texture", "sampler", "class", "new",
        "uint", "int2", "uint4", "half", "access", "metal", "as_type", "atomic", "atomic_uint", "atomic_int",
        "memory_order_relaxed", "atomic_fetch_add_explicit", "atomic_load_explicit", "threadgroup_barrier", "mem_flags",
        "texture2d", "min", "max", "select", "discard_fragment", "M_PI_F", "main",
        // no identifiers as they stand
        "", "_", "a__b", "1st", "f(u1;", "block.member", "two words", "caf\xc3\xa9"};
    uint32_t choice = mutation_below(mutation, 100);
    if (choice < 30)
        return random_pick(mutation->random, plain);
    if (choice < 65)
        return colliding_name(mutation);
    Strings made_up = translator_made_up_names();
    uint32_t index = mutation_below(mutation, COUNT_OF(awkward) + made_up.count);
    return index < COUNT_OF(awkward) ? awkward[index] : made_up.items[index - COUNT_OF(awkward)];
}

bool operator_rename(Mutation *mutation) {
    const Analysis *analysis = &mutation->analysis;
    const char *name = any_name(mutation);
    uint32_t id = mutation_pick(mutation, &analysis->globals);
    const SpirvInstruction *type = id ? descriptor_type(mutation->module, id) : NULL;
    if (!id || mutation_percent(mutation, 30)) {
        const SpirvInstruction *local = analysis_at(
            analysis, analysis->code_start + mutation_below(mutation, analysis->point_count - analysis->code_start));
        id = local->type ? local->id : 0;
    } else if (type->opcode == SpvOpTypeStruct && type->count && mutation_percent(mutation, 35)) {
        if (mutation_percent(mutation, 50)) {
            spirv_set_member_name(mutation->module, type->id, mutation_below(mutation, type->count), name);
            return true;
        }
        id = type->id;
    }
    if (id)
        spirv_set_name(mutation->module, id, name);
    return id != 0;
}
