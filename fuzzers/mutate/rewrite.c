// Operators that change an instruction that is there: its opcode, its operands, the way they reach it, or its place.
#include "fuzzers/mutate/operators.h"

#include "fuzzers/mutate/signatures.h"

// The operands from `*first` up to the returned number are plain data.
static uint32_t data_operands(Analysis *analysis, const SpirvInstruction *instruction, uint32_t *first) {
    *first = 0;
    switch (instruction->opcode) {
    case SpvOpStore: *first = 1; return 2;
    case SpvOpImageWrite: *first = 2; return 3;
    case SpvOpSelect: return 3;
    case SpvOpCompositeConstruct: return instruction->count;
    case SpvOpCompositeInsert:
    case SpvOpVectorShuffle: return 2;
    case SpvOpBranchConditional: return 1;
    case SpvOpExtInst: *first = 2; break;
    default: break;
    }
    if (signature_of(analysis->module, instruction))
        return instruction->count;
    switch (family_of(instruction->opcode)) {
    case FAMILY_EXCHANGE:
    case FAMILY_ATOMIC:
        *first = OPERAND_INDEX(instruction, value);
        return HAS_OPERAND(instruction, value) ? instruction->count : 0;
    case FAMILY_IMAGE:
        *first = 1;
        return instruction->count > 1 &&
                       numeric_of_value(analysis->module, instruction->operands[1]).kind == NUMERIC_FLOAT
                   ? 2
                   : 0;
    case FAMILY_BINARY:
    case FAMILY_COMPARE:
    case FAMILY_LOGIC:
    case FAMILY_FLOAT_BINARY: return 2;
    case FAMILY_UNARY:
    case FAMILY_SHIFT:
    case FAMILY_DIVIDE: return 1;
    case FAMILY_TOTAL:
        return instruction->opcode != SpvOpBitcast || !spirv_pointer_type(analysis->module, instruction->id);
    default: return 0;
    }
}

static bool is_changeable(Analysis *analysis, uint32_t position) {
    return !analysis->points[position].fixed &&
           !analysis_has(analysis, analysis_at(analysis, position)->id, FACT_PINNED);
}

bool site_free_operand(Mutation *mutation, uint32_t position, uint32_t *operand) {
    Analysis *analysis = &mutation->analysis;
    const SpirvInstruction *instruction = analysis_at(analysis, position);
    uint32_t first = 0;
    uint32_t end = data_operands(analysis, instruction, &first);
    if (!is_changeable(analysis, position)) {
        if (!analysis_is_guard(analysis, instruction) || analysis_has(analysis, instruction->id, FACT_PINNED_FULLY))
            return false;
        end = first + 1;
    }
    if (first >= end)
        return false;
    *operand = first + mutation_below(mutation, end - first);
    const Signature *signature = signature_of(mutation->module, instruction);
    return (!signature || signature_is_free(signature, *operand)) &&
           numeric_of_value(mutation->module, instruction->operands[*operand]).kind != NUMERIC_NONE;
}

// An open position, an atomic's with the given chance.
static uint32_t pick_position(Mutation *mutation, uint32_t atomic_percent) {
    const Analysis *analysis = &mutation->analysis;
    bool atomic = analysis->atomics.count && mutation_percent(mutation, atomic_percent);
    return mutation_pick(mutation, atomic ? &analysis->atomics : &analysis->open);
}

// A site before the instruction, which may come to have unused operands.
static Site site_for_rewrite(Mutation *mutation, uint32_t position) {
    mutation->untidy = true;
    return site_at(mutation, position);
}

static bool replace_atomic(Mutation *mutation, uint32_t position) {
    Site site = site_for_rewrite(mutation, position);
    SpirvInstruction *old = site.before;
    if (!(site_access(mutation, position, OPERAND(old, pointer)) & ACCESS_ATOMIC))
        return false;
    uint32_t result = site_atomic(&site, OPERAND(old, pointer));
    if (result && old->id)
        spirv_replace_uses(mutation->module, old->id, result);
    mutation_remove(mutation, position);
    return true;
}

static bool change_operation(Mutation *mutation, SpirvInstruction *instruction, const Signature *old) {
    const Signature *signature = signature_pick_like(mutation->random, mutation->allowed, old);
    // A module from elsewhere may have the instruction outside the signature's domain, or other guards for it.
    Numeric result = numeric_of_value(mutation->module, instruction->id);
    bool fits = old->form[0] != 'T' || (old->domain >> result.kind & 1);
    if (!signature || signature == old || !fits || strpbrk(old->form, "klf"))
        return false;
    if (signature->set == SET_CORE)
        instruction->opcode = signature->number;
    else
        OPERAND(instruction, instruction) = signature->number;
    mutation_require(mutation, instruction);
    return true;
}

bool operator_change_opcode(Mutation *mutation) {
    uint32_t position = pick_position(mutation, 65);
    SpirvInstruction *instruction = analysis_at(&mutation->analysis, position);
    Family family = family_of(instruction->opcode);
    if (!is_changeable(&mutation->analysis, position))
        return false;
    if (spirv_is_atomic(instruction->opcode) &&
        (family == FAMILY_ATOMIC || numeric_of_value(mutation->module, instruction->id).kind == NUMERIC_FLOAT ||
         mutation_percent(mutation, 35)))
        return replace_atomic(mutation, position);
    const Signature *signature = signature_of(mutation->module, instruction);
    if (family == FAMILY_UNKNOWN || family > FAMILY_EXCHANGE)
        return signature && change_operation(mutation, instruction, signature);
    SpvOp old = instruction->opcode;
    instruction->opcode = family_pick(mutation->random, family);
    return instruction->opcode != old;
}

bool operator_change_operand(Mutation *mutation) {
    uint32_t position = pick_position(mutation, 35);
    SpirvInstruction *user = analysis_at(&mutation->analysis, position);
    uint32_t operand = 0;
    if (spirv_is_merge(user->opcode))
        user = analysis_at(&mutation->analysis, position + 1);
    if (!site_free_operand(mutation, position + (user != analysis_at(&mutation->analysis, position)), &operand))
        return false;
    Site site = site_for_rewrite(mutation, position);
    uint32_t old = user->operands[operand];
    uint32_t value = site_value(&site, numeric_of_value(mutation->module, old), 1 + mutation_percent(mutation, 25));
    user->operands[operand] = mutation_percent(mutation, 35) ? site_combine(&site, old, value) : value;
    return user->operands[operand] != old;
}

// As pick_position(), but an atomic stands for the instruction that makes its pointer.
static uint32_t pick_position_or_pointer(Mutation *mutation, uint32_t atomic_percent) {
    Analysis *analysis = &mutation->analysis;
    uint32_t position = pick_position(mutation, atomic_percent);
    const SpirvInstruction *picked = analysis_at(analysis, position);
    return spirv_is_atomic(picked->opcode) ? analysis_facts(analysis, OPERAND(picked, pointer))->position : position;
}

bool operator_change_index(Mutation *mutation) {
    Analysis *analysis = &mutation->analysis;
    uint32_t position = pick_position_or_pointer(mutation, 60);
    SpirvInstruction *pointer = analysis_at(analysis, position);
    if (family_of(pointer->opcode) != FAMILY_POINTER || !analysis->points[position].open || pointer->count < 2 ||
        !is_changeable(analysis, position) || !site_access(mutation, position, pointer->id))
        return false;
    Site site = site_for_rewrite(mutation, position);
    if (pointer->opcode == SpvOpImageTexelPointer) {
        const SpirvInstruction *image = spirv_pointee_type(mutation->module, OPERAND(pointer, image));
        OPERAND(pointer, coordinate) = site_coordinate(&site, image);
        return true;
    }
    uint32_t operand = 1 + mutation_below(mutation, pointer->count - 1);
    uint32_t type = spirv_indexed_type(mutation->module, pointer, operand);
    // An index into an array of descriptors would have to be uniform.
    if (spirv_opcode_of(mutation->module, type) == SpvOpTypeStruct ||
        (operand == 1 && analysis_is_arrayed(analysis, OPERAND(pointer, base))) ||
        (operand == 1 && !analysis_is_scratch(analysis, pointer->id) &&
         spirv_origin(mutation->module, OPERAND(pointer, base))->opcode != SpvOpAccessChain))
        return false;
    pointer->operands[operand] = site_index(&site, type);
    return true;
}

// The access that the instruction makes through its first operand; 0 if that is no pointer that may change.
static Access changeable_access(Mutation *mutation, uint32_t position) {
    const SpirvInstruction *user = analysis_at(&mutation->analysis, position);
    bool atomic = spirv_is_atomic(user->opcode);
    if (!spirv_is_access(user->opcode) || !is_changeable(&mutation->analysis, position))
        return 0;
    uint32_t cell = spirv_pointee(mutation->module, OPERAND(user, pointer));
    if (numeric_of_type(mutation->module, cell).kind == NUMERIC_NONE)
        return 0;
    return atomic ? ACCESS_ATOMIC : user->opcode == SpvOpLoad ? ACCESS_READ : ACCESS_WRITE;
}

bool operator_change_pointer(Mutation *mutation) {
    uint32_t position = pick_position(mutation, 60);
    Access access = changeable_access(mutation, position);
    if (!access)
        return false;
    Site site = site_for_rewrite(mutation, position);
    SpirvInstruction *user = site.before;
    uint32_t type = site_pointee(&site, OPERAND(user, pointer));
    if (numeric_of_type(mutation->module, type).kind == NUMERIC_BOOL)
        return false;
    site.focus = access == ACCESS_ATOMIC ? 0 : site.focus;
    uint32_t pointer = site_pointer(&site, type, access);
    if (!pointer || pointer == OPERAND(user, pointer))
        return false;
    if (access == ACCESS_ATOMIC) {
        OPERAND(user, pointer) = pointer;
        mutation_use_global(mutation, pointer);
        site_order(&site, user->opcode, pointer, user->operands);
        return true;
    }
    if (access == ACCESS_READ)
        spirv_replace_uses(mutation->module, user->id, site_load(&site, pointer));
    else
        site_store(&site, pointer, OPERAND(user, object));
    mutation_remove(mutation, position);
    return true;
}

bool operator_change_order(Mutation *mutation) {
    uint32_t position = mutation_pick(mutation, &mutation->analysis.atomics);
    if (!position)
        return false;
    Site site = site_for_rewrite(mutation, position);
    uint32_t old = OPERAND(site.before, semantics);
    site_order(&site, site.before->opcode, OPERAND(site.before, pointer), site.before->operands);
    return OPERAND(site.before, semantics) != old;
}

// Passes the value through a variable that is written when the value is made, as a front end leaves its locals.
static uint32_t spill(Site *site, uint32_t value) {
    Mutation *mutation = site->mutation;
    Analysis *analysis = &mutation->analysis;
    uint32_t type = spirv_definition(mutation->module, value)->type;
    uint32_t after = analysis_facts(analysis, value)->position + 1;
    bool global = numeric_of_value(mutation->module, value).kind != NUMERIC_NONE && mutation_percent(mutation, 15);
    uint32_t variable = global ? mutation_new_scratch(mutation, SpvStorageClassPrivate, type) : 0;
    if (!variable || site_pointee(site, variable) != type)
        variable = mutation_new_local(mutation, site->position, type, 0);
    Site writer = analysis->points[after].open ? site_at(mutation, after) : *site;
    site_store(&writer, variable, value);
    return site_load(site, variable);
}

// Meaning stays the same, so pinned values take part too.
bool operator_copy_operand(Mutation *mutation) {
    Analysis *analysis = &mutation->analysis;
    uint32_t position = pick_position(mutation, 50);
    SpirvInstruction *user = analysis_at(analysis, position);
    if (spirv_is_atomic(user->opcode) && mutation_percent(mutation, 40)) {
        position = analysis_facts(analysis, OPERAND(user, pointer))->position;
        user = analysis_at(analysis, position);
    }
    if (!analysis->points[position].open || analysis->points[position].fixed)
        return false;
    uint32_t operand = 0;
    bool pointing = family_of(user->opcode) == FAMILY_POINTER;
    if (pointing && mutation_percent(mutation, 50))
        operand = user->opcode == SpvOpImageTexelPointer ? 1 : user->count - 1;
    else if (!pointing && !(changeable_access(mutation, position) && mutation_percent(mutation, 50)) &&
             !site_free_operand(mutation, position, &operand))
        return false;
    uint32_t value = user->operands[operand];
    const SpirvInstruction *pointer = spirv_pointer_type(mutation->module, value);
    if ((pointing && spirv_opcode_of(mutation->module, value) == SpvOpConstant) ||
        analysis_is_arrayed(analysis, value) || (pointing && analysis_is_own_index(analysis, value)))
        return false;
    bool storable = pointer ? OPERAND(pointer, storage_class) == SpvStorageClassPhysicalStorageBuffer
                            : numeric_of_value(mutation->module, value).kind != NUMERIC_NONE;
    Site site = site_at(mutation, position);
    if (storable && mutation_uses(mutation, FEATURE(LOCAL), 75))
        user->operands[operand] = spill(&site, value);
    else if ((mutation->allowed & FEATURE(COPY)) && !(pointer && mutation_is_broad(mutation)))
        user->operands[operand] =
            site_emit(&site, SpvOpCopyObject, spirv_definition(mutation->module, value)->type, SPIRV_WORDS(value));
    return user->operands[operand] != value;
}

// Lets a condition choose between the pointer of an access and another.
bool operator_choose_pointer(Mutation *mutation) {
    uint32_t position = pick_position(mutation, 85);
    Access access = changeable_access(mutation, position);
    if (!access)
        return false;
    Site site = site_for_rewrite(mutation, position);
    uint32_t old = OPERAND(site.before, pointer);
    const SpirvInstruction *type = spirv_pointer_type(mutation->module, old);
    bool physical = OPERAND(type, storage_class) == SpvStorageClassPhysicalStorageBuffer;
    if (!physical && OPERAND(type, storage_class) != SpvStorageClassStorageBuffer &&
        OPERAND(type, storage_class) != SpvStorageClassWorkgroup)
        return false;
    if (!(site_access(mutation, position, old) & access) || !site_can_vary(mutation->module, old))
        return false;
    site.focus = 0;
    uint32_t root = mutation_percent(mutation, 60) ? analysis_facts(&mutation->analysis, old)->root : 0;
    uint32_t other = root ? site_pointer_within(&site, root, OPERAND(type, pointee), access)
                          : site_pointer(&site, OPERAND(type, pointee), access);
    if (!other || other == old || spirv_definition(mutation->module, other)->type != type->id ||
        !site_can_vary(mutation->module, other))
        return false;
    if (!physical)
        mutation_require_variable_pointers(mutation);
    OPERAND(site.before, pointer) =
        site_emit(&site, SpvOpSelect, type->id, SPIRV_WORDS(site_condition(&site), old, other));
    return true;
}

// Moves a value, a pointer or a load up, past other statements and into blocks that dominate its own.
bool operator_hoist(Mutation *mutation) {
    Analysis *analysis = &mutation->analysis;
    uint32_t position = pick_position_or_pointer(mutation, 40);
    SpirvInstruction *instruction = analysis_at(analysis, position);
    Family family = family_of(instruction->opcode);
    bool reads = family == FAMILY_READ;
    if (!family_is_pure(family) || family == FAMILY_PARTIAL || family == FAMILY_DIVIDE || family == FAMILY_IMAGE ||
        analysis->points[position].fixed || !analysis->points[position].open ||
        (reads && (instruction->opcode != SpvOpLoad || !is_changeable(analysis, position))))
        return false;
    uint32_t target = 0;
    uint32_t seen = 0;
    for (uint32_t earlier = position - 1; earlier > analysis_region(analysis, position)->function->first; earlier--) {
        if (!analysis->points[earlier].open || !analysis_precedes(analysis, earlier, position))
            continue;
        if (!site_sees_operands(mutation, instruction, earlier) ||
            (reads && !(site_access(mutation, earlier, OPERAND(instruction, pointer)) & ACCESS_READ)))
            break;
        if (!mutation_below(mutation, ++seen))
            target = earlier;
    }
    if (!target)
        return false;
    spirv_erase(mutation->module, instruction);
    spirv_insert(mutation->module, spirv_position(mutation->module, analysis_at(analysis, target)), instruction);
    return true;
}
