// Crossover: replays a span of a donor's code at a site of the module.
//
// The donor's statements keep their order, their expressions and which of them share a cell. Its variables do not come
// along: an image becomes a new one of the same type, and any other cell becomes one of the module's own. A statement
// that needs something that cannot be brought over is left out.
#include "fuzzers/mutate/span.h"

#include "fuzzers/mutate/signatures.h"
#include "spirv/grammar.h"

enum { IMPORT_DEPTH = 8 };

typedef struct {
    Mutation donor;
    Span span;
    Site site;
    uint32_t *imported; // by the donor's id
    uint32_t depth;
} Splice;

static uint32_t import(Splice *splice, uint32_t id);

// The donor's operands as the module's ids; NULL if one cannot be had.
static SpirvInstruction *import_operands(Splice *splice, const SpirvInstruction *original) {
    Arena *arena = splice->donor.module->arena;
    SpirvInstruction *copy = arena_copy(arena, original, sizeof *original);
    copy->operands = arena_copy(arena, original->operands, original->count * sizeof *original->operands);
    SPIRV_FOR_EACH_ID (id, splice->donor.module, copy) {
        *id = import(splice, *id);
        if (!*id)
            return NULL;
    }
    return copy;
}

static uint32_t import_type(Splice *splice, uint32_t type) {
    Numeric numeric = numeric_of_type(splice->donor.module, type);
    return numeric.kind == NUMERIC_NONE ? 0 : mutation_type(splice->site.mutation, numeric);
}

static uint32_t import_image(Splice *splice, uint32_t pointer) {
    Mutation *mutation = splice->site.mutation;
    const SpirvModule *donor = splice->donor.module;
    const SpirvInstruction *image = spirv_pointee_type(donor, pointer);
    if (image->opcode != SpvOpTypeImage || !image_takes_atomics(donor, image))
        return 0;
    uint32_t texel = import_type(splice, OPERAND(image, sampled_type));
    uint32_t type =
        mutation_intern(mutation, SpvOpTypeImage,
                        SPIRV_WORDS(texel, OPERAND(image, dim), OPERAND(image, depth), OPERAND(image, arrayed),
                                    OPERAND(image, ms), OPERAND(image, sampled), OPERAND(image, image_format)));
    return mutation_new_descriptor(mutation, SpvStorageClassUniformConstant, type);
}

// A cell of the module that can take all that the span does with the donor's.
static uint32_t import_cell(Splice *splice, uint32_t pointer) {
    const Analysis *donor = &splice->donor.analysis;
    uint32_t cell = spirv_pointee(donor->module, pointer);
    uint32_t needed = 0;
    for (uint32_t position = splice->span.first; position < splice->span.end; position++) {
        const SpirvInstruction *user = analysis_at(donor, position);
        if (user->count && user->operands[0] == pointer)
            needed |= spirv_is_atomic(user->opcode) ? ACCESS_ATOMIC
                      : user->opcode == SpvOpStore  ? ACCESS_WRITE
                                                    : ACCESS_READ;
    }
    if (numeric_of_type(donor->module, cell).kind < NUMERIC_UINT)
        return 0;
    Access access = needed & ACCESS_ATOMIC ? ACCESS_ATOMIC : needed & ACCESS_WRITE ? ACCESS_WRITE : ACCESS_READ;
    uint32_t own = site_pointer(&splice->site, import_type(splice, cell), access);
    return own && (site_access(splice->site.mutation, splice->site.position, own) & needed) == needed ? own : 0;
}

static uint32_t import_pointer(Splice *splice, const SpirvInstruction *pointer) {
    Mutation *mutation = splice->site.mutation;
    const SpirvInstruction *type = spirv_pointer_type(splice->donor.module, pointer->id);
    if (OPERAND(type, storage_class) == SpvStorageClassUniformConstant)
        return import_image(splice, pointer->id);
    if (pointer->opcode != SpvOpImageTexelPointer)
        return import_cell(splice, pointer->id);
    uint32_t image = import(splice, OPERAND(pointer, image));
    if (!image)
        return 0;
    uint32_t coordinate = import(splice, OPERAND(pointer, coordinate));
    if (!coordinate)
        coordinate = site_coordinate(&splice->site, spirv_pointee_type(mutation->module, image));
    uint32_t own = mutation_pointer_type(mutation, SpvStorageClassImage, import_type(splice, OPERAND(type, pointee)));
    return site_emit(&splice->site, pointer->opcode, own, SPIRV_WORDS(image, coordinate, mutation_word(mutation, 0)));
}

static uint32_t import_atomic(Splice *splice, const SpirvInstruction *atomic) {
    uint32_t pointer = import(splice, OPERAND(atomic, pointer)), operands[6] = {pointer};
    if (!pointer)
        return 0;
    for (uint32_t i = HAS_OPERAND(atomic, value) ? OPERAND_INDEX(atomic, value) : atomic->count; i < atomic->count;
         i++) {
        operands[i] = import(splice, atomic->operands[i]);
        if (!operands[i])
            return 0;
    }
    site_order(&splice->site, atomic->opcode, pointer, operands);
    return site_emit(&splice->site, atomic->opcode, import_type(splice, atomic->type), operands, atomic->count);
}

static uint32_t import_access(Splice *splice, const SpirvInstruction *access) {
    uint32_t pointer = import(splice, OPERAND(access, pointer));
    if (pointer && access->opcode == SpvOpLoad)
        return site_load(&splice->site, pointer);
    uint32_t value = pointer ? import(splice, OPERAND(access, object)) : 0;
    if (value)
        site_store(&splice->site, pointer, value);
    return 0;
}

// Runs one of the donor's instructions at the site. Returns its result, or 0.
static uint32_t replay(Splice *splice, const SpirvInstruction *original) {
    const SpirvModule *donor = splice->donor.module;
    Family family = family_of(original->opcode);
    if (original->opcode == SpvOpLoad || original->opcode == SpvOpStore)
        return import_access(splice, original);
    if (family == FAMILY_STEP || family == FAMILY_EXCHANGE || family == FAMILY_ATOMIC)
        return import_atomic(splice, original);
    bool texels = (original->opcode == SpvOpImageRead && original->count == 2) ||
                  (original->opcode == SpvOpImageWrite && original->count == 3);
    bool constant = original->opcode == SpvOpConstant || original->opcode == SpvOpConstantComposite;
    const Signature *signature = signature_of(donor, original);
    bool computes = signature
                        ? signature->set != SET_TRINARY && !(FEATURES_SUBGROUP >> signature->feature & 1) &&
                              !(signature->domain & (DOMAIN_FRAGMENT | DOMAIN_BYTES)) && !strpbrk(signature->form, "&^")
                        : family_is_pure(family) && family != FAMILY_READ && family != FAMILY_IMAGE;
    // The donor's device addresses become cells of any kind.
    if ((original->opcode == SpvOpBitcast || original->opcode == SpvOpConvertPtrToU) &&
        spirv_pointer_type(donor, original->operands[0]))
        return 0;
    // SPIR-V before 1.4 selects between vectors only by a vector.
    if (original->opcode == SpvOpSelect &&
        numeric_of_value(donor, OPERAND(original, condition)).lanes != numeric_of_value(donor, original->id).lanes)
        return 0;
    uint32_t type = import_type(splice, original->type);
    SpirvInstruction *copy =
        (texels || constant || computes) && (type || !original->type) ? import_operands(splice, original) : NULL;
    if (!copy)
        return 0;
    if (constant)
        return spirv_intern(splice->site.mutation->module, copy->opcode, type, copy->operands, copy->count);
    return site_emit(&splice->site, copy->opcode, type, copy->operands, copy->count);
}

static uint32_t import_value(Splice *splice, const SpirvInstruction *value) {
    Analysis *donor = &splice->donor.analysis;
    Numeric numeric = numeric_of_value(donor->module, value->id);
    bool pinned = analysis_has(donor, value->id, FACT_PINNED);
    // Another cell or another atomic would give a value that the donor never relied on.
    bool from_memory =
        spirv_is_atomic(value->opcode) || (family_of(value->opcode) == FAMILY_READ && numeric.kind != NUMERIC_NONE);
    if (pinned && from_memory)
        return 0;
    uint32_t position = analysis_facts(donor, value->id)->position;
    bool inside = position >= splice->span.first && position < splice->span.end;
    bool wanted = inside || pinned || position < donor->code_start || numeric.kind == NUMERIC_NONE;
    uint32_t own = wanted ? replay(splice, value) : 0;
    bool free = !pinned && position >= donor->code_start && numeric.kind != NUMERIC_NONE;
    return own || !free ? own : site_value(&splice->site, numeric, 0);
}

static uint32_t import(Splice *splice, uint32_t id) {
    const SpirvInstruction *definition = spirv_definition(splice->donor.module, id);
    if (splice->imported[id] || splice->depth > IMPORT_DEPTH)
        return splice->imported[id];
    splice->depth++;
    if (definition->opcode == SpvOpExtInstImport)
        splice->imported[id] = spirv_import(splice->site.mutation->module, "GLSL.std.450");
    else if (spirv_pointer_type(splice->donor.module, id))
        splice->imported[id] = import_pointer(splice, definition);
    else
        splice->imported[id] = import_value(splice, definition);
    splice->depth--;
    return splice->imported[id];
}

bool mutation_splice(Mutation *mutation, const SpirvModule *donor) {
    // The analysis only reads the donor's instructions, but it allocates in the module's arena.
    SpirvModule view = *donor;
    view.arena = mutation->module->arena;
    Splice splice = {.donor = {&view, mutation->random}};
    analysis_run(&splice.donor.analysis, &view);
    // Modules with atomics and those without keep apart, so that the faults of one kind do not mask the other's.
    if (((splice.donor.analysis.features ^ mutation->analysis.features) & FEATURE(ATOMIC)) ||
        (splice.donor.analysis.features & mutation->settings->scope.without))
        return false;
    splice.imported = arena_array(view.arena, uint32_t, view.definitions.count);
    splice.site = site_anywhere(mutation);
    if (site_region(&splice.site)->in_spin_loop || !span_pick(&splice.donor, &splice.span))
        return false;
    mutation->allowed |=
        splice.donor.analysis.features & (FEATURE(WORKGROUP) | FEATURE(ORDER) | FEATURE(UNIFORM) | FEATURE(LANE));
    mutation->untidy = true;
    uint32_t count = mutation->module->instructions.count;
    uint32_t last = 0;
    for (uint32_t position = splice.span.first; position < splice.span.end; position++) {
        const SpirvInstruction *instruction = analysis_at(&splice.donor.analysis, position);
        Family family = family_of(instruction->opcode);
        if (instruction->id && (family == FAMILY_READ || spirv_is_atomic(instruction->opcode)))
            last = import(&splice, instruction->id);
        else if (family == FAMILY_WRITE || family == FAMILY_ATOMIC)
            replay(&splice, instruction);
    }
    if (numeric_of_value(mutation->module, last).kind != NUMERIC_NONE)
        site_observe(&splice.site, last);
    return mutation->module->instructions.count > count;
}
