// Matrices, arrays and structs as values: making them, taking them apart, and copying them between layouts.
#include "fuzzers/mutate/operators.h"

enum { SCALAR_LIMIT = 48, PATH_LIMIT = 6 };

// How many scalars it has; more than the limit if it holds anything but numbers that allow the access.
static uint64_t count_scalars(Analysis *analysis, uint32_t type, Access access) {
    const SpirvModule *module = analysis->module;
    Numeric numeric = numeric_of_type(module, type);
    if (numeric.kind != NUMERIC_NONE)
        return numeric.lanes;
    const Facts *facts = analysis_facts(analysis, type);
    uint64_t parts = spirv_part_count(module, type), sum = 0;
    if (!parts || parts > SCALAR_LIMIT || ((access & ACCESS_READ) && facts->non_readable) ||
        ((access & ACCESS_WRITE) && facts->non_writable))
        return SCALAR_LIMIT + 1;
    for (uint32_t i = 0; i < parts && sum <= SCALAR_LIMIT; i++)
        sum += count_scalars(analysis, spirv_part_type(module, type, i), access);
    return sum;
}

bool mutation_is_copyable(Mutation *mutation, uint32_t type, Access access) {
    return count_scalars(&mutation->analysis, type, access) <= SCALAR_LIMIT;
}

bool mutation_fits_variable(const Mutation *mutation, SpvStorageClass storage, uint32_t type) {
    // VUID-StandaloneSpirv-None-10684
    bool takes_layouts = mutation->module->version <= 0x10400 && storage != SpvStorageClassWorkgroup;
    return numeric_of_type(mutation->module, type).kind != NUMERIC_NONE ||
           (!type_is_block(mutation->module, type) && (takes_layouts || !type_has_layout(mutation->module, type)));
}

uint32_t mutation_any_constant_of(Mutation *mutation, uint32_t type) {
    SpirvModule *module = mutation->module;
    Numeric numeric = numeric_of_type(module, type);
    if (numeric.kind != NUMERIC_NONE)
        return mutation_any_constant(mutation, numeric);
    if (!mutation_is_copyable(mutation, type, 0) || mutation_percent(mutation, 20))
        return spirv_intern(module, SpvOpConstantNull, type, NULL, 0);
    uint32_t count = spirv_part_count(module, type), parts[SCALAR_LIMIT];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t part = spirv_part_type(module, type, i);
        bool repeats = i > 1 && spirv_type_of(module, parts[i - 2]) == part;
        parts[i] = repeats ? parts[i - 2] : mutation_any_constant_of(mutation, part);
    }
    return spirv_intern(module, SpvOpConstantComposite, type, parts, count);
}

// Appends literal indices that lead to a part, and returns its type. It is numeric unless the path stops early.
static uint32_t pick_path(Mutation *mutation, uint32_t type, uint32_t stop_percent, uint32_t *path, uint32_t *count) {
    const SpirvModule *module = mutation->module;
    uint32_t end = *count + PATH_LIMIT - 2;
    do {
        path[*count] = mutation_below(mutation, spirv_part_count(module, type));
        type = spirv_part_type(module, type, path[(*count)++]);
    } while (*count < end && spirv_part_count(module, type) &&
             !mutation_percent(mutation, spirv_opcode_of(module, type) == SpvOpTypeVector ? 75 : stop_percent));
    return type;
}

uint32_t site_extract(Site *site, uint32_t value) {
    const SpirvModule *module = site->mutation->module;
    while (numeric_of_value(module, value).kind == NUMERIC_NONE) {
        uint32_t operands[PATH_LIMIT] = {value}, count = 1;
        uint32_t type = pick_path(site->mutation, spirv_type_of(module, value), 20, operands, &count);
        value = site_emit(site, SpvOpCompositeExtract, type, operands, count);
    }
    return value;
}

static uint32_t insert_part(Site *site, uint32_t value) {
    uint32_t type = spirv_type_of(site->mutation->module, value), operands[PATH_LIMIT] = {0, value}, count = 2;
    operands[0] = site_whole(site, pick_path(site->mutation, type, 30, operands, &count), 0);
    return site_emit(site, SpvOpCompositeInsert, type, operands, count);
}

static uint32_t construct(Site *site, uint32_t type) {
    Mutation *mutation = site->mutation;
    uint32_t count = spirv_part_count(mutation->module, type), parts[SCALAR_LIMIT];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t part = spirv_part_type(mutation->module, type, i);
        bool repeats = i > 1 && spirv_type_of(mutation->module, parts[i - 2]) == part;
        parts[i] = repeats ? parts[i - 2]
                   : i < 2 ? site_whole(site, part, 0)
                           : mutation_any_constant_of(mutation, part);
    }
    return site_emit(site, SpvOpCompositeConstruct, type, parts, count);
}

static uint32_t whole_leaf(Site *site, uint32_t type) {
    Mutation *mutation = site->mutation;
    for (uint32_t i = site->wholes.count; i-- > 0;)
        if (spirv_type_of(mutation->module, site->wholes.items[i]) == type && mutation_percent(mutation, 50))
            return site->wholes.items[i];
    uint32_t pointer = 0;
    if (site->nesting < SITE_NESTING_LIMIT && mutation_is_copyable(mutation, type, ACCESS_READ) &&
        mutation_percent(mutation, 70)) {
        site->nesting++;
        pointer = site_pointer(site, type, ACCESS_READ);
        site->nesting--;
    }
    if (pointer)
        return site_load(site, pointer);
    return mutation_percent(mutation, 60) ? construct(site, type) : mutation_any_constant_of(mutation, type);
}

uint32_t site_whole(Site *site, uint32_t type, uint32_t depth) {
    Mutation *mutation = site->mutation;
    Numeric numeric = numeric_of_type(mutation->module, type);
    if (numeric.kind != NUMERIC_NONE)
        return site_value(site, numeric, depth);
    uint32_t value = whole_leaf(site, type);
    if (depth && mutation_percent(mutation, 25))
        return insert_part(site, value);
    if (!depth || mutation->module->version < 0x10400 || mutation_percent(mutation, 80))
        return value;
    uint32_t other = whole_leaf(site, type);
    return site_emit(site, SpvOpSelect, type, SPIRV_WORDS(site_condition(site), value, other));
}

// The value as one of a type with the same parts and another layout. Before SPIR-V 1.4 that takes a copy of each part.
static uint32_t reshape(Site *site, uint32_t value, uint32_t twin) {
    const SpirvModule *module = site->mutation->module;
    uint32_t type = spirv_type_of(module, value), count = spirv_part_count(module, type), parts[SCALAR_LIMIT];
    if (type == twin)
        return value;
    if (module->version >= 0x10400)
        return site_emit(site, SpvOpCopyLogical, twin, SPIRV_WORDS(value));
    for (uint32_t i = 0; i < count; i++) {
        uint32_t part = site_emit(site, SpvOpCompositeExtract, spirv_part_type(module, type, i), SPIRV_WORDS(value, i));
        parts[i] = reshape(site, part, spirv_part_type(module, twin, i));
    }
    return site_emit(site, SpvOpCompositeConstruct, twin, parts, count);
}

static bool copy_to(Site *site, uint32_t value, uint32_t type) {
    uint32_t pointer = site_pointer(site, type, ACCESS_WRITE);
    if (pointer)
        site_store(site, pointer, reshape(site, value, type));
    return pointer != 0;
}

// Stores the value in a new variable, and loads all or part of it back; 0 if no such variable can be had.
static uint32_t pass_through_variable(Site *site, uint32_t value) {
    static const SpvStorageClass places[] = {SpvStorageClassFunction, SpvStorageClassPrivate, SpvStorageClassWorkgroup};
    Mutation *mutation = site->mutation;
    SpvStorageClass storage = places[mutation_below(mutation, mutation->allowed & FEATURE(WORKGROUP) ? 3 : 2)];
    uint32_t type = spirv_type_of(mutation->module, value);
    if (!mutation_fits_variable(mutation, storage, type))
        type = mutation_twin(mutation, type, PACKING_NONE);
    uint32_t variable = storage == SpvStorageClassFunction ? 0 : mutation_new_variable(mutation, storage, type);
    if (!variable)
        variable = mutation_new_local(mutation, site->position, type, 0);
    site_store(site, variable, reshape(site, value, type));
    analysis_facts(&mutation->analysis, variable)->flags |= FACT_READY;
    uint32_t part = site_walk(site, variable, ACCESS_READ, 30);
    return part ? site_load(site, part) : 0;
}

void site_observe_whole(Site *site, uint32_t value) {
    Mutation *mutation = site->mutation;
    uint32_t type = spirv_type_of(mutation->module, value), choice = mutation_below(mutation, 100);
    if (site_region(site)->in_spin_loop)
        return;
    if (choice < 45 && mutation_is_copyable(mutation, type, ACCESS_WRITE) && copy_to(site, value, type))
        return;
    if (!(mutation->allowed & FEATURE(WHOLE)))
        choice = 100;
    if (choice < 50 && !type_holds(mutation->module, type, SpvOpTypeBool, 0) &&
        copy_to(site, value, mutation_twin(mutation, type, PACKING_STD430 + mutation_below(mutation, 2))))
        return;
    uint32_t part = choice >= 50 && choice < 80 ? pass_through_variable(site, value) : 0;
    site_observe_here(site, part ? part : site_extract(site, value));
}

// A variable or a pointer at hand, or else a new variable.
static uint32_t any_root(Site *site, Access access) {
    Mutation *mutation = site->mutation;
    uint32_t root =
        mutation_pick(mutation, mutation_percent(mutation, 25) ? &site->pointers : &mutation->analysis.globals);
    if (root && mutation_percent(mutation, 75))
        return root;
    uint32_t held = mutation_any_leaf(mutation, 0);
    if (access == ACCESS_READ && mutation_percent(mutation, 25)) {
        uint32_t type = mutation_shape(mutation, held, SHAPE_BOOLS);
        if (mutation_percent(mutation, 40))
            return mutation_new_local(mutation, site->position, type, mutation_any_constant_of(mutation, type));
        SpvStorageClass storage =
            mutation_uses(mutation, FEATURE(WORKGROUP), 60) ? SpvStorageClassWorkgroup : SpvStorageClassPrivate;
        return mutation_new_variable(mutation, storage, type);
    }
    return site_new_root(site, held, access);
}

bool operator_load_part(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    uint32_t pointer =
        site_region(&site)->in_spin_loop ? 0 : site_walk(&site, any_root(&site, ACCESS_READ), ACCESS_READ, 50);
    if (!pointer)
        return false;
    uint32_t value = site_load(&site, pointer);
    if (numeric_of_value(mutation->module, value).kind == NUMERIC_NONE && mutation_percent(mutation, 15))
        value = insert_part(&site, value);
    site_observe(&site, value);
    return true;
}

bool operator_store_part(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    uint32_t pointer = site_walk(&site, any_root(&site, ACCESS_WRITE), ACCESS_WRITE, 35);
    if (!pointer)
        return false;
    uint32_t type = site_pointee(&site, pointer);
    // Device addresses would need an alignment each.
    bool copies = !(mutation->analysis.features & FEATURE(DEVICE_ADDRESS)) &&
                  mutation_uses(mutation, FEATURE(COPY), 40) && mutation_is_copyable(mutation, type, ACCESS_READ) &&
                  !type_holds(mutation->module, type, SpvOpTypeBool, 0);
    uint32_t source = copies ? site_pointer(&site, type, ACCESS_READ) : 0;
    if (source && spirv_storage_class(mutation->module, source) != SpvStorageClassImage &&
        spirv_storage_class(mutation->module, source) != SpvStorageClassPhysicalStorageBuffer)
        site_emit(&site, SpvOpCopyMemory, 0, SPIRV_WORDS(pointer, source));
    else
        site_store(&site, pointer, site_whole(&site, type, 1));
    mutation->untidy = true;
    return true;
}
