// Operators that add statements: atomics, the plain accesses around them, barriers, and uses of what they yield.
#include "fuzzers/mutate/operators.h"

static uint32_t storage_semantics(SpvStorageClass storage) {
    if (storage == SpvStorageClassImage)
        return SpvMemorySemanticsImageMemoryMask;
    return storage == SpvStorageClassWorkgroup ? SpvMemorySemanticsWorkgroupMemoryMask
                                               : SpvMemorySemanticsUniformMemoryMask;
}

static uint32_t any_storage_semantics(Mutation *mutation) {
    uint32_t all = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsImageMemoryMask;
    if (analysis_has_workgroups(&mutation->analysis))
        all |= SpvMemorySemanticsWorkgroupMemoryMask;
    uint32_t some = all & (uint32_t)random_next(mutation->random);
    return some ? some : all;
}

void site_order(Site *site, SpvOp opcode, uint32_t pointer, uint32_t operands[4]) {
    static const uint32_t orders[] = {SpvMemorySemanticsAcquireMask, SpvMemorySemanticsReleaseMask,
                                      SpvMemorySemanticsAcquireReleaseMask};
    Mutation *mutation = site->mutation;
    SpvStorageClass storage = spirv_storage_class(mutation->module, pointer);
    uint32_t order = 0;
    uint32_t memory = 0;
    if (mutation_uses(mutation, FEATURE(ORDER), 60)) {
        order = opcode == SpvOpAtomicLoad    ? SpvMemorySemanticsAcquireMask
                : opcode == SpvOpAtomicStore ? SpvMemorySemanticsReleaseMask
                                             : random_pick(mutation->random, orders);
        memory = storage_semantics(storage) | (mutation_percent(mutation, 50) ? any_storage_semantics(mutation) : 0);
    }
    bool narrow = analysis_has_workgroups(&mutation->analysis) &&
                  mutation_percent(mutation, storage == SpvStorageClassWorkgroup ? 50 : 5);
    operands[spirv_place_scope(opcode)] =
        narrow ? mutation_word(mutation, SpvScopeWorkgroup) : mutation_device_scope(mutation);
    operands[spirv_place_semantics(opcode)] = mutation_word(mutation, order | memory);
    if (opcode != SpvOpAtomicCompareExchange)
        return;
    bool acquires = order && order != SpvMemorySemanticsReleaseMask && mutation_percent(mutation, 50);
    operands[spirv_place_unequal(opcode)] =
        mutation_word(mutation, acquires ? SpvMemorySemanticsAcquireMask | memory : 0);
}

static SpvOp pick_atomic(Mutation *mutation, Numeric cell) {
    static const SpvOp ordered[] = {SpvOpAtomicSMin, SpvOpAtomicUMin, SpvOpAtomicSMax, SpvOpAtomicUMax};
    static const SpvOp floating[] = {SpvOpAtomicFAddEXT,  SpvOpAtomicFAddEXT, SpvOpAtomicFAddEXT, SpvOpAtomicExchange,
                                     SpvOpAtomicExchange, SpvOpAtomicFMinEXT, SpvOpAtomicFMaxEXT};
    if (mutation_uses(mutation, FEATURE(ATOMIC_LOAD), 18))
        return SpvOpAtomicLoad;
    if (mutation_uses(mutation, FEATURE(ATOMIC_STORE), 18))
        return SpvOpAtomicStore;
    if (cell.kind == NUMERIC_FLOAT)
        return random_pick(mutation->random, floating);
    if (mutation_uses(mutation, FEATURE(COMPARE_EXCHANGE), 25))
        return SpvOpAtomicCompareExchange;
    // These four depend on a sign that Metal takes from the type, and so have the most ways to go wrong.
    if (mutation_percent(mutation, 20))
        return random_pick(mutation->random, ordered);
    return family_pick(mutation->random, mutation_percent(mutation, 10) ? FAMILY_STEP : FAMILY_EXCHANGE);
}

uint32_t site_atomic(Site *site, uint32_t pointer) {
    Mutation *mutation = site->mutation;
    uint32_t type = site_pointee(site, pointer);
    Numeric cell = numeric_of_type(mutation->module, type);
    SpvOp opcode = pick_atomic(mutation, cell);
    uint32_t operands[6] = {pointer};
    uint32_t count = 3;
    site->focus = pointer;
    site_order(site, opcode, pointer, operands);
    if (opcode == SpvOpAtomicCompareExchange) {
        count++;
        operands[count++] = site_value(site, cell, 1);
    }
    if (spirv_takes_value(opcode))
        operands[count++] = site_value(site, cell, 1);
    return site_emit(site, opcode, opcode == SpvOpAtomicStore ? 0 : type, operands, count);
}

static Numeric any_cell(Mutation *mutation) {
    Numeric cell = mutation_any_integer(mutation, 1);
    if (mutation_uses(mutation, FEATURE(FLOAT_ATOMIC), 45))
        cell.kind = NUMERIC_FLOAT;
    else if (mutation_uses(mutation, FEATURE(WIDE_ATOMIC), 35))
        cell.width = WIDTH_64;
    return cell;
}

static bool allows(Site *site, uint32_t pointer, Access access) {
    return pointer && numeric_of_type(site->mutation->module, site_pointee(site, pointer)).kind != NUMERIC_NONE &&
           (site_access(site->mutation, site->position, pointer) & access);
}

uint32_t site_atomic_pointer(Site *site) {
    if (mutation_percent(site->mutation, 20) && allows(site, site->focus, ACCESS_ATOMIC))
        return site->focus;
    return site_pointer(site, mutation_type(site->mutation, any_cell(site->mutation)), ACCESS_ATOMIC);
}

// The access chain without its last index.
static uint32_t enclosing_pointer(Site *site, const SpirvInstruction *chain) {
    Mutation *mutation = site->mutation;
    if (chain->count == 2)
        return OPERAND(chain, base);
    uint32_t whole = spirv_indexed_type(mutation->module, chain, chain->count - 1);
    uint32_t type = mutation_pointer_type(mutation, spirv_storage_class(mutation->module, chain->id), whole);
    return site_emit(site, chain->opcode, type, chain->operands, chain->count - 1);
}

// For a plain access: often a cell that the code nearby uses, by its own pointer or a new one, or the vector of one.
static uint32_t plain_pointer(Site *site, Access access) {
    Mutation *mutation = site->mutation;
    uint32_t pointer = mutation_percent(mutation, 55) ? site->focus : 0;
    const SpirvInstruction *chain = pointer ? spirv_definition(mutation->module, pointer) : NULL;
    if (!pointer && mutation_percent(mutation, 60))
        pointer = mutation_pick(mutation, &site->pointers);
    if (!allows(site, pointer, access)) {
        uint32_t lanes = mutation_percent(mutation, 80) ? 1 : 2 + mutation_below(mutation, 3);
        Numeric cell =
            mutation_is_broad(mutation) ? mutation_any_number(mutation, lanes) : mutation_any_integer(mutation, lanes);
        return site_pointer(site, mutation_type(mutation, cell), access);
    }
    if (!chain || chain->opcode != SpvOpAccessChain || chain->count < 2 || mutation_percent(mutation, 60))
        return pointer;
    if (!spirv_indexed_vector(mutation->module, chain) || mutation_percent(mutation, 40))
        return site_emit(site, chain->opcode, chain->type, chain->operands, chain->count);
    return enclosing_pointer(site, chain);
}

static bool add_store(Site *site) {
    uint32_t pointer = plain_pointer(site, ACCESS_WRITE);
    if (!pointer)
        return false;
    Numeric cell = numeric_of_type(site->mutation->module, site_pointee(site, pointer));
    // Mostly small, in case the cell is also read as a coordinate.
    bool small = numeric_is_integer(cell) && mutation_percent(site->mutation, 35);
    site_store(site, pointer, small ? site_bounded(site, cell, 4) : site_value(site, cell, 1));
    return true;
}

bool site_statement(Site *site) {
    if (mutation_is_broad(site->mutation) || mutation_percent(site->mutation, 35))
        return add_store(site);
    uint32_t pointer = site_atomic_pointer(site);
    uint32_t result = pointer ? site_atomic(site, pointer) : 0;
    if (result && mutation_percent(site->mutation, 40))
        site_observe_here(site, result);
    return pointer != 0;
}

void site_observe_here(Site *site, uint32_t value) {
    Mutation *mutation = site->mutation;
    Numeric numeric = numeric_of_value(mutation->module, value);
    if (numeric.kind == NUMERIC_NONE) {
        site_observe_whole(site, value);
        return;
    }
    if (numeric.kind == NUMERIC_BOOL || (numeric.kind == NUMERIC_INT && mutation_percent(mutation, 50)))
        numeric.kind = NUMERIC_UINT;
    if (numeric.lanes > 1 && mutation_percent(mutation, mutation_is_broad(mutation) ? 15 : 50))
        numeric.lanes = 1;
    site->focus = 0;
    uint32_t pointer = site_pointer(site, mutation_type(mutation, numeric), ACCESS_WRITE);
    if (!pointer)
        return;
    value = site_convert(site, value, numeric);
    if (mutation_percent(mutation, 20))
        value = site_combine(site, value, site_varying(site, numeric));
    site_store(site, pointer, value);
}

// Mixes the value into an operand of a statement that the site dominates.
static bool observe_in_operand(Site *site, uint32_t value) {
    Mutation *mutation = site->mutation;
    const Analysis *analysis = &mutation->analysis;
    for (uint32_t attempt = 0; attempt < 4; attempt++) {
        uint32_t position = mutation_pick(mutation, &analysis->effects);
        uint32_t operand = 0;
        bool later = position && (position == site->position || analysis_precedes(analysis, site->position, position));
        if (!later || !site_free_operand(mutation, position, &operand))
            continue;
        Site user = site_at(mutation, position);
        uint32_t *old = &user.before->operands[operand];
        *old = mutation_percent(mutation, 30) ? site_convert(&user, value, numeric_of_value(mutation->module, *old))
                                              : site_combine(&user, *old, value);
        mutation->untidy = true;
        return true;
    }
    return false;
}

void site_observe(Site *site, uint32_t value) {
    Mutation *mutation = site->mutation;
    if (mutation_percent(mutation, mutation_is_broad(mutation) ? 20 : 40) && observe_in_operand(site, value))
        return;
    Site later = site_at(mutation, site_later_position(mutation, site->position));
    site_observe_here(&later, value);
}

bool operator_add_atomic(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    uint32_t pointer = site_atomic_pointer(&site);
    if (!pointer)
        return false;
    uint32_t result = site_atomic(&site, pointer);
    if (result && (mutation_percent(mutation, 60) || spirv_opcode_of(mutation->module, result) == SpvOpAtomicLoad))
        site_observe(&site, result);
    return true;
}

// Loads the whole struct, array or vector that holds the focus, and takes the cell out of it further on.
static bool load_whole(Site *site) {
    Mutation *mutation = site->mutation;
    const SpirvInstruction *chain = spirv_definition(mutation->module, site->focus);
    if (!allows(site, site->focus, ACCESS_READ) || chain->opcode != SpvOpAccessChain || chain->count < 2)
        return false;
    uint32_t last = chain->count - 1;
    uint32_t whole = spirv_indexed_type(mutation->module, chain, last);
    if (!mutation_is_copyable(mutation, whole, ACCESS_READ))
        return false;
    uint32_t part = spirv_constant_or(mutation->module, chain->operands[last], 0);
    uint32_t copy = site_load(site, enclosing_pointer(site, chain));
    Site later = site_at(mutation, site_later_position(mutation, site->position));
    site_observe(&later,
                 site_emit(&later, SpvOpCompositeExtract, site_pointee(site, chain->id), SPIRV_WORDS(copy, part)));
    return true;
}

bool operator_add_load(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    if (mutation_uses(mutation, FEATURE(AGGREGATE), 40) && load_whole(&site))
        return true;
    uint32_t pointer = site_region(&site)->in_spin_loop ? 0 : plain_pointer(&site, ACCESS_READ);
    if (pointer)
        site_observe(&site, site_load(&site, pointer));
    return pointer != 0;
}

bool operator_add_store(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    return add_store(&site);
}

bool operator_use_again(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    uint32_t value =
        mutation_pick(mutation, site.wholes.count && mutation_percent(mutation, 50) ? &site.wholes : &site.values);
    if (value)
        site_observe(&site, value);
    return value != 0;
}

bool operator_add_barrier(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    const Analysis *analysis = &mutation->analysis;
    bool compute = analysis_has_workgroups(analysis), control = analysis->stage == SpvExecutionModelTessellationControl;
    bool uniform = site_is_uniform(&site) && site_region(&site)->merge == SPIRV_NO_BLOCK;
    if (control) { // it orders the outputs, whatever its semantics
        if (uniform)
            site_emit(&site, SpvOpControlBarrier, 0,
                      SPIRV_WORDS(mutation_word(mutation, SpvScopeWorkgroup),
                                  mutation_word(mutation, SpvScopeInvocation), mutation_word(mutation, 0)));
        return uniform;
    }
    SpvScope group = mutation_uses(mutation, FEATURE(SUBGROUP), 70) ? SpvScopeSubgroup : SpvScopeWorkgroup;
    uint32_t semantics =
        mutation_word(mutation, SpvMemorySemanticsAcquireReleaseMask | any_storage_semantics(mutation));
    uint32_t scope =
        compute && mutation_percent(mutation, 50) ? mutation_word(mutation, group) : mutation_device_scope(mutation);
    if (compute && uniform && mutation_percent(mutation, 65))
        site_emit(&site, SpvOpControlBarrier, 0, SPIRV_WORDS(mutation_word(mutation, group), scope, semantics));
    else
        site_emit(&site, SpvOpMemoryBarrier, 0, SPIRV_WORDS(scope, semantics));
    return true;
}

// Another descriptor of the argument's type, so that the callee sees two; else the argument itself.
static uint32_t other_argument(Mutation *mutation, uint32_t argument) {
    const SpirvInstruction *variable = spirv_definition(mutation->module, argument);
    if (variable->opcode != SpvOpVariable || OPERAND(variable, storage_class) != SpvStorageClassUniformConstant)
        return argument;
    uint32_t type = spirv_pointee(mutation->module, argument);
    uint32_t twin = mutation_new_descriptor(mutation, SpvStorageClassUniformConstant, type);
    return twin && spirv_opcode_of(mutation->module, type) == SpvOpTypeImage &&
                   OPERAND(spirv_definition(mutation->module, type), image_format) != SpvImageFormatUnknown
               ? twin
               : argument;
}

// Runs a statement again further on, with the same operands, or only there.
bool operator_repeat(Mutation *mutation) {
    Analysis *analysis = &mutation->analysis;
    uint32_t position =
        mutation_pick(mutation, mutation_percent(mutation, 60) ? &analysis->atomics : &analysis->effects);
    if (!position || analysis->points[position].fixed || !analysis->points[position + 1].open)
        return false;
    SpirvInstruction *original = analysis_at(analysis, position);
    bool call = original->opcode == SpvOpFunctionCall;
    Site site = site_at(mutation, site_later_position(mutation, position + 1));
    if (analysis_is_convergent(analysis, original) || site_region(&site)->in_spin_loop ||
        (call && site_region(&site)->loop_depth && analysis_has(analysis, OPERAND(original, function), FACT_LOOPS)))
        return false;
    SpirvInstruction *copy = spirv_copy(mutation->module, original);
    for (uint32_t i = 1; call && i < copy->count; i++)
        if (mutation_percent(mutation, 50))
            copy->operands[i] = other_argument(mutation, copy->operands[i]);
    site_insert(&site, copy);
    if (numeric_of_value(mutation->module, copy->id).kind != NUMERIC_NONE && mutation_percent(mutation, 40))
        site_observe(&site, copy->id);
    else if (!analysis_facts(analysis, original->id)->last_use && mutation_percent(mutation, 40))
        mutation_remove(mutation, position);
    return true;
}
