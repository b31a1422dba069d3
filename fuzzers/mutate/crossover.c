// Crossover: replays a stretch of a donor's code at a site of the module.
//
// The donor's statements keep their order, their expressions and which of them share a cell. Its variables do not come
// along: an image becomes a new one of the same type, and any other cell becomes one of the module's own. A statement
// that needs something that cannot be brought over is left out.
#include "fuzzers/mutate/stretch.h"
#include "spirv/grammar.h"

enum { IMPORT_DEPTH = 8 };

typedef struct {
    Mutation donor;
    Stretch stretch;
    Site site;
    uint32_t *imported; // by the donor's id
    uint32_t depth;
    bool complete; // all operands of the instruction in hand were brought over
} Graft;

static uint32_t import(Graft *graft, uint32_t id);

static void import_operand(uint32_t *id, void *context) {
    Graft *graft = context;
    *id = graft->complete ? import(graft, *id) : 0;
    graft->complete = *id != 0;
}

// The donor's operands as the module's ids; NULL if one cannot be had.
static SpirvInstruction *import_operands(Graft *graft, const SpirvInstruction *original) {
    Arena *arena = graft->donor.module->arena;
    SpirvInstruction *copy = arena_copy(arena, original, sizeof *original);
    copy->operands = arena_copy(arena, original->operands, original->count * sizeof *original->operands);
    bool outer = graft->complete;
    graft->complete = true;
    spirv_visit_ids(graft->donor.module, copy, import_operand, graft);
    bool complete = graft->complete;
    graft->complete = outer;
    return complete ? copy : NULL;
}

static uint32_t import_type(Graft *graft, uint32_t type) {
    Numeric numeric = numeric_of_type(graft->donor.module, type);
    return numeric.kind == NUMERIC_NONE ? 0 : mutation_type(graft->site.mutation, numeric);
}

static uint32_t import_image(Graft *graft, uint32_t pointer) {
    Mutation *mutation = graft->site.mutation;
    const SpirvModule *donor = graft->donor.module;
    const SpirvInstruction *image = spirv_definition(donor, traits_pointer(donor, pointer)->operands[1]);
    if (image->opcode != SpvOpTypeImage || !traits_is_atomic_image(donor, image))
        return 0;
    uint32_t operands[IMAGE_FORMAT + 1];
    memcpy(operands, image->operands, sizeof operands);
    operands[IMAGE_TEXEL] = import_type(graft, operands[IMAGE_TEXEL]);
    uint32_t type = spirv_intern(mutation->module, SpvOpTypeImage, 0, operands, COUNT_OF(operands));
    mutation_require(mutation, spirv_definition(mutation->module, type));
    survey_note(&mutation->survey, spirv_definition(mutation->module, type));
    return mutation_new_descriptor(mutation, SpvStorageClassUniformConstant, type);
}

// A cell of the module that can take all that the stretch does with the donor's.
static uint32_t import_cell(Graft *graft, uint32_t pointer) {
    const Survey *donor = &graft->donor.survey;
    uint32_t cell = traits_pointer(donor->module, pointer)->operands[1];
    uint32_t needed = 0;
    for (uint32_t position = graft->stretch.first; position < graft->stretch.end; position++) {
        const SpirvInstruction *user = survey_at(donor, position);
        if (user->count && user->operands[0] == pointer)
            needed |= spirv_is_atomic(user->opcode) ? ACCESS_ATOMIC
                      : user->opcode == SpvOpStore  ? ACCESS_WRITE
                                                    : ACCESS_READ;
    }
    if (numeric_of_type(donor->module, cell).kind < NUMERIC_UINT)
        return 0;
    Access access = needed & ACCESS_ATOMIC ? ACCESS_ATOMIC : needed & ACCESS_WRITE ? ACCESS_WRITE : ACCESS_READ;
    uint32_t own = site_pointer(&graft->site, import_type(graft, cell), access);
    return own && (site_access(graft->site.mutation, graft->site.position, own) & needed) == needed ? own : 0;
}

static uint32_t import_pointer(Graft *graft, const SpirvInstruction *pointer) {
    Mutation *mutation = graft->site.mutation;
    const SpirvInstruction *type = traits_pointer(graft->donor.module, pointer->id);
    if (type->operands[0] == SpvStorageClassUniformConstant)
        return import_image(graft, pointer->id);
    if (pointer->opcode != SpvOpImageTexelPointer)
        return import_cell(graft, pointer->id);
    uint32_t image = import(graft, pointer->operands[0]);
    if (!image)
        return 0;
    uint32_t coordinate = import(graft, pointer->operands[1]);
    if (!coordinate)
        coordinate =
            site_coordinate(&graft->site, spirv_definition(mutation->module, site_pointee(&graft->site, image)));
    uint32_t own = mutation_pointer_type(mutation, SpvStorageClassImage, import_type(graft, type->operands[1]));
    return site_emit(&graft->site, pointer->opcode, own, SPIRV_WORDS(image, coordinate, mutation_word(mutation, 0)));
}

static uint32_t import_atomic(Graft *graft, const SpirvInstruction *atomic) {
    uint32_t operands[6] = {import(graft, atomic->operands[0])};
    if (!operands[0])
        return 0;
    for (uint32_t i = atomic->opcode == SpvOpAtomicCompareExchange ? 4 : 3; i < atomic->count; i++) {
        operands[i] = import(graft, atomic->operands[i]);
        if (!operands[i])
            return 0;
    }
    site_order(&graft->site, atomic->opcode, operands[0], operands);
    return site_emit(&graft->site, atomic->opcode, import_type(graft, atomic->type), operands, atomic->count);
}

static uint32_t import_access(Graft *graft, const SpirvInstruction *access) {
    uint32_t pointer = import(graft, access->operands[0]);
    if (pointer && access->opcode == SpvOpLoad)
        return site_load(&graft->site, pointer);
    uint32_t value = pointer ? import(graft, access->operands[1]) : 0;
    if (value)
        site_store(&graft->site, pointer, value);
    return 0;
}

// Runs one of the donor's instructions at the site. Returns its result, or 0.
static uint32_t replay(Graft *graft, const SpirvInstruction *original) {
    const SpirvModule *donor = graft->donor.module;
    Family family = family_of(original->opcode);
    if (original->opcode == SpvOpLoad || original->opcode == SpvOpStore)
        return import_access(graft, original);
    if (family == FAMILY_STEP || family == FAMILY_EXCHANGE || family == FAMILY_ATOMIC)
        return import_atomic(graft, original);
    bool texels = (original->opcode == SpvOpImageRead && original->count == 2) ||
                  (original->opcode == SpvOpImageWrite && original->count == 3);
    bool constant = original->opcode == SpvOpConstant || original->opcode == SpvOpConstantComposite;
    bool computes = (family_is_pure(family) && family != FAMILY_READ) || survey_extended(donor, original);
    // SPIR-V before 1.4 selects between vectors only by a vector.
    if (original->opcode == SpvOpSelect &&
        numeric_of_value(donor, original->operands[0]).lanes != numeric_of_value(donor, original->id).lanes)
        return 0;
    uint32_t type = import_type(graft, original->type);
    SpirvInstruction *copy =
        (texels || constant || computes) && (type || !original->type) ? import_operands(graft, original) : NULL;
    if (!copy)
        return 0;
    if (constant)
        return spirv_intern(graft->site.mutation->module, copy->opcode, type, copy->operands, copy->count);
    return site_emit(&graft->site, copy->opcode, type, copy->operands, copy->count);
}

static uint32_t import_value(Graft *graft, const SpirvInstruction *value) {
    Survey *donor = &graft->donor.survey;
    Numeric numeric = numeric_of_value(donor->module, value->id);
    bool pinned = survey_has(donor, value->id, FACT_PINNED);
    // Another cell or another atomic would give a value that the donor never relied on.
    bool from_memory =
        spirv_is_atomic(value->opcode) || (family_of(value->opcode) == FAMILY_READ && numeric.kind != NUMERIC_NONE);
    if (pinned && from_memory)
        return 0;
    uint32_t position = survey_facts(donor, value->id)->position;
    bool inside = position >= graft->stretch.first && position < graft->stretch.end;
    bool wanted = inside || pinned || position < donor->code_start || numeric.kind == NUMERIC_NONE;
    uint32_t own = wanted ? replay(graft, value) : 0;
    bool free = !pinned && position >= donor->code_start && numeric.kind != NUMERIC_NONE;
    return own || !free ? own : site_value(&graft->site, numeric, 0);
}

static uint32_t import(Graft *graft, uint32_t id) {
    const SpirvInstruction *definition = spirv_definition(graft->donor.module, id);
    if (graft->imported[id] || graft->depth > IMPORT_DEPTH)
        return graft->imported[id];
    graft->depth++;
    if (definition->opcode == SpvOpExtInstImport)
        graft->imported[id] = mutation_glsl(graft->site.mutation);
    else if (traits_pointer(graft->donor.module, id))
        graft->imported[id] = import_pointer(graft, definition);
    else
        graft->imported[id] = import_value(graft, definition);
    graft->depth--;
    return graft->imported[id];
}

bool mutation_graft(Mutation *mutation, const SpirvModule *donor) {
    // The survey only reads the donor's instructions, but it allocates in the module's arena.
    SpirvModule view = *donor;
    view.arena = mutation->module->arena;
    Graft graft = {.donor = {&view, mutation->random}};
    survey_take(&graft.donor.survey, &view);
    graft.imported = arena_array(view.arena, uint32_t, view.definitions.count);
    graft.site = site_anywhere(mutation);
    if (site_region(&graft.site)->fragile || !stretch_pick(&graft.donor, &graft.stretch))
        return false;
    mutation->allowed |=
        graft.donor.survey.features & (FEATURE(WORKGROUP) | FEATURE(ORDER) | FEATURE(UNIFORM) | FEATURE(LANE));
    mutation->untidy = true;
    uint32_t count = mutation->module->instructions.count;
    uint32_t last = 0;
    for (uint32_t position = graft.stretch.first; position < graft.stretch.end; position++) {
        const SpirvInstruction *instruction = survey_at(&graft.donor.survey, position);
        Family family = family_of(instruction->opcode);
        if (instruction->id && (family == FAMILY_READ || spirv_is_atomic(instruction->opcode)))
            last = import(&graft, instruction->id);
        else if (family == FAMILY_WRITE || family == FAMILY_ATOMIC)
            replay(&graft, instruction);
    }
    if (numeric_of_value(mutation->module, last).kind != NUMERIC_NONE)
        site_observe(&graft.site, last);
    return mutation->module->instructions.count > count;
}
