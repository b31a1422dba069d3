// Builders of pointers and plain accesses, and the rules for what new code may do through a pointer.
#include "fuzzers/mutate/site.h"

#include "spirv/layout.h"

enum {
    ACCESS_ALL = ACCESS_READ | ACCESS_WRITE | ACCESS_ATOMIC,
    SEARCH_DEPTH = 6,  // through phis and calls
    TYPE_DEPTH = 9,    // through types, which device addresses can make cyclic
    PATH_LIMIT = 8,    // operands of one access chain
    ELEMENT_LIMIT = 8, // elements of a runtime array that new code uses
};

typedef struct {
    Site *site;
    uint32_t type;
    Access access;
} Wanted;

static uint32_t restrict_access(uint32_t access, bool non_writable, bool non_readable) {
    if (non_writable)
        access &= ~(ACCESS_WRITE | ACCESS_ATOMIC);
    if (non_readable)
        access &= ~(ACCESS_READ | ACCESS_ATOMIC);
    return access;
}

static uint32_t member_access(Analysis *analysis, uint32_t type, uint32_t member) {
    const Facts *facts = analysis_facts(analysis, type);
    return member < 32
               ? restrict_access(ACCESS_ALL, facts->non_writable >> member & 1, facts->non_readable >> member & 1)
               : 0;
}

static uint32_t scratch_access(Analysis *analysis, uint32_t position, const SpirvInstruction *variable) {
    const Facts *facts = analysis_facts(analysis, variable->id);
    bool shared = OPERAND(variable, storage_class) == SpvStorageClassWorkgroup;
    bool ready = (facts->flags & FACT_READY) ||
                 (facts->initializer && analysis_precedes(analysis, facts->initializer, position)) ||
                 (shared && analysis->barrier && analysis_precedes(analysis, analysis->barrier, position));
    if (!ready ||
        (analysis->stage == SpvExecutionModelMax && OPERAND(variable, storage_class) != SpvStorageClassFunction))
        return 0;
    if (analysis->stage == SpvExecutionModelMeshEXT && OPERAND(variable, storage_class) == SpvStorageClassOutput)
        return ACCESS_WRITE;
    if (facts->flags & FACT_PINNED)
        return ACCESS_READ;
    return shared ? ACCESS_ALL : ACCESS_READ | ACCESS_WRITE;
}

static uint32_t variable_access(Analysis *analysis, uint32_t position, const SpirvInstruction *variable) {
    const SpirvInstruction *type = spirv_pointee_type(analysis->module, variable->id);
    bool alone = analysis->stage != SpvExecutionModelMax;
    if (analysis_is_scratch(analysis, variable->id))
        return scratch_access(analysis, position, variable);
    switch (OPERAND(variable, storage_class)) {
    case SpvStorageClassUniform:
        return analysis_has(analysis, spirv_is_array_type(type->opcode) ? OPERAND(type, element_type) : type->id,
                            FACT_BUFFER_BLOCK)
                   ? ACCESS_ALL
                   : ACCESS_READ;
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassUniformConstant: return ACCESS_ALL;
    case SpvStorageClassPushConstant: return alone ? ACCESS_READ : 0;
    case SpvStorageClassInput: return alone ? ACCESS_READ : 0;
    case SpvStorageClassTaskPayloadWorkgroupEXT:
        return analysis->stage == SpvExecutionModelTaskEXT ? ACCESS_WRITE : alone ? ACCESS_READ : 0;
    default: return 0;
    }
}

static uint32_t pointer_access(Analysis *analysis, uint32_t position, uint32_t pointer, uint32_t depth);

// What all the callers' arguments allow.
static uint32_t parameter_access(Analysis *analysis, uint32_t parameter, uint32_t depth) {
    uint32_t function, number = analysis_parameter_number(analysis, parameter, &function);
    uint32_t access = ACCESS_ALL;
    bool called = false;

    for (uint32_t i = 0; i < analysis->calls.count; i++) {
        const SpirvInstruction *call = analysis_at(analysis, analysis->calls.items[i]);
        if (OPERAND(call, function) == function) {
            access &= pointer_access(analysis, analysis->calls.items[i], call->operands[number], depth + 1);
            called = true;
        }
    }
    return called ? access : 0;
}

static bool is_arrayed_output(Analysis *analysis, uint32_t pointer) {
    return spirv_storage_class(analysis->module, pointer) == SpvStorageClassOutput &&
           analysis_is_arrayed(analysis, pointer);
}

static uint32_t chain_access(Analysis *analysis, const SpirvInstruction *chain) {
    uint32_t access = ACCESS_ALL;
    uint32_t type = spirv_pointee(analysis->module, OPERAND(chain, base));
    if (is_arrayed_output(analysis, OPERAND(chain, base)) &&
        (chain->count < 2 || !analysis_is_own_index(analysis, OPERAND(chain, indexes))))
        return 0;
    for (uint32_t i = 1; i < chain->count; i++) {
        uint32_t index = spirv_constant_or(analysis->module, chain->operands[i], 0);
        SpvOp opcode = spirv_opcode_of(analysis->module, type);
        if (opcode == SpvOpTypeStruct)
            access &= member_access(analysis, type, index);
        else if (opcode == SpvOpTypeMatrix)
            access &= ~ACCESS_ATOMIC;
        type = spirv_part_type(analysis->module, type, index);
    }
    return access;
}

static uint32_t derived_access(Analysis *analysis, uint32_t position, const SpirvInstruction *pointer, uint32_t depth) {
    const SpirvModule *module = analysis->module;
    uint32_t access = ACCESS_ALL;
    switch (pointer->opcode) {
    case SpvOpVariable: return variable_access(analysis, position, pointer);
    case SpvOpFunctionParameter: return parameter_access(analysis, pointer->id, depth);
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain:
        return chain_access(analysis, pointer) & pointer_access(analysis, position, OPERAND(pointer, base), depth);
    case SpvOpImageTexelPointer:
        if (!image_takes_atomics(module, spirv_texel_image(module, pointer->id)))
            return 0;
        return pointer_access(analysis, position, OPERAND(pointer, image), depth);
    case SpvOpCopyObject:
        return is_arrayed_output(analysis, OPERAND(pointer, operand))
                   ? 0
                   : pointer_access(analysis, position, OPERAND(pointer, operand), depth);
    case SpvOpSelect:
        return pointer_access(analysis, position, OPERAND(pointer, object_1), depth + 1) &
               pointer_access(analysis, position, OPERAND(pointer, object_2), depth + 1);
    case SpvOpPhi:
        for (uint32_t i = 0; i < pointer->count && access; i += 2)
            access &= pointer_access(analysis, position, pointer->operands[i], depth + 2);
        return access;
    default: return spirv_storage_class(module, pointer->id) == SpvStorageClassPhysicalStorageBuffer ? access : 0;
    }
}

static uint32_t pointer_access(Analysis *analysis, uint32_t position, uint32_t pointer, uint32_t depth) {
    if (depth > SEARCH_DEPTH)
        return 0;
    uint32_t access = derived_access(analysis, position, spirv_definition(analysis->module, pointer), depth);
    return restrict_access(access, analysis_has(analysis, pointer, FACT_NON_WRITABLE),
                           analysis_has(analysis, pointer, FACT_NON_READABLE));
}

uint32_t site_access(Mutation *mutation, uint32_t position, uint32_t pointer) {
    Analysis *analysis = &mutation->analysis;
    const Region *region = analysis_region(analysis, position);
    uint32_t root = analysis_facts(analysis, pointer)->root;
    // A callee may have the variable as a parameter too, and may assume that the two do not overlap.
    if (analysis_has(analysis, root, FACT_PASSED) && analysis_facts(analysis, root)->position < analysis->code_start &&
        region->base != analysis->entry_block)
        return 0;
    uint32_t access = pointer_access(analysis, position, pointer, 0);
    return region->in_spin_loop ? access & ACCESS_READ : access;
}

uint32_t site_pointee(const Site *site, uint32_t pointer) {
    return spirv_pointee(site->mutation->module, pointer);
}

// Whether a cell that is wanted lies within the type, given the access that the way to it allows.
static bool holds(const Wanted *wanted, uint32_t type, uint32_t access, uint32_t depth) {
    Mutation *mutation = wanted->site->mutation;
    const SpirvInstruction *definition = spirv_definition(mutation->module, type);
    bool allowed = access & wanted->access;
    if (type == wanted->type)
        return allowed;
    if (depth > TYPE_DEPTH)
        return false;
    switch (definition->opcode) {
    case SpvOpTypeVector:
        return allowed && OPERAND(definition, element_type) == wanted->type &&
               (wanted->access != ACCESS_ATOMIC || (mutation->allowed & FEATURE(LANE)));
    case SpvOpTypeImage:
        return allowed && OPERAND(definition, sampled_type) == wanted->type &&
               image_takes_atomics(mutation->module, definition);
    case SpvOpTypeMatrix: return holds(wanted, OPERAND(definition, element_type), access & ~ACCESS_ATOMIC, depth + 1);
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: return holds(wanted, OPERAND(definition, element_type), access, depth + 1);
    case SpvOpTypePointer:
        return (access & ACCESS_READ) && OPERAND(definition, storage_class) == SpvStorageClassPhysicalStorageBuffer &&
               holds(wanted, OPERAND(definition, pointee), ACCESS_ALL, depth + 4);
    case SpvOpTypeStruct:
        for (uint32_t i = 0; i < definition->count; i++)
            if (holds(wanted, definition->operands[i], access & member_access(&mutation->analysis, type, i), depth + 1))
                return true;
        return false;
    default: return false;
    }
}

static bool reaches(const Wanted *wanted, uint32_t pointer) {
    Site *site = wanted->site;
    uint32_t type = site_pointee(site, pointer);
    if (wanted->access != ACCESS_READ && site_region(site)->in_spin_loop)
        return false;
    return holds(wanted, type, ACCESS_ALL, 0) &&
           holds(wanted, type, site_access(site->mutation, site->position, pointer), 0);
}

uint32_t site_index(Site *site, uint32_t type) {
    Mutation *mutation = site->mutation;
    bool open_ended = spirv_opcode_of(mutation->module, type) == SpvOpTypeRuntimeArray;
    uint32_t limit = open_ended ? ELEMENT_LIMIT : spirv_part_count(mutation->module, type);
    return site_bounded(site, mutation_any_integer(mutation, 1), limit);
}

static uint32_t pick_member(const Wanted *wanted, const SpirvInstruction *type, uint32_t access, uint32_t depth) {
    Mutation *mutation = wanted->site->mutation;
    uint32_t chosen = 0;
    uint32_t seen = 0;
    for (uint32_t i = 0; i < type->count; i++)
        if (holds(wanted, type->operands[i], access & member_access(&mutation->analysis, type->id, i), depth + 1) &&
            !mutation_below(mutation, ++seen))
            chosen = i;
    return chosen;
}

static uint32_t texel_pointer(Site *site, uint32_t image_pointer) {
    Mutation *mutation = site->mutation;
    const SpirvInstruction *image = spirv_pointee_type(mutation->module, image_pointer);
    uint32_t coordinate = site_coordinate(site, image);
    uint32_t type = mutation_pointer_type(mutation, SpvStorageClassImage, OPERAND(image, sampled_type));
    return site_emit_like(site, image_pointer, SpvOpImageTexelPointer, type,
                          SPIRV_WORDS(image_pointer, coordinate, mutation_word(mutation, 0)));
}

static bool is_descriptor_array(const SpirvModule *module, uint32_t pointer) {
    const SpirvInstruction *type = spirv_pointer_type(module, pointer);
    SpvStorageClass storage = OPERAND(type, storage_class);
    return spirv_is_array_type(spirv_opcode_of(module, OPERAND(type, pointee))) &&
           (storage == SpvStorageClassUniformConstant ||
            ((storage == SpvStorageClassUniform || storage == SpvStorageClassStorageBuffer) &&
             spirv_origin(module, pointer)->opcode == SpvOpVariable));
}

// The first index of an access chain, which may choose a descriptor or a vertex.
static uint32_t first_index(Site *site, uint32_t pointer) {
    Mutation *mutation = site->mutation;
    uint32_t type = site_pointee(site, pointer), nesting = site->nesting;
    if (analysis_is_arrayed(&mutation->analysis, pointer)) {
        bool is_own = mutation->analysis.stage != SpvExecutionModelTessellationEvaluation &&
                      (is_arrayed_output(&mutation->analysis, pointer) || mutation_percent(mutation, 50));
        uint32_t vertices = spirv_part_count(mutation->module, type);
        return is_own ? site_own_index(site)
                      : site_bounded(site, mutation_any_integer(mutation, 1), vertices < 3 ? vertices : 3);
    }
    // A choice among descriptors costs the oracle far more than one among elements.
    site->nesting +=
        is_descriptor_array(mutation->module, pointer) && mutation_percent(mutation, 60) ? SITE_NESTING_LIMIT : 0;
    uint32_t index = site_index(site, type);
    site->nesting = nesting;
    return index;
}

static uint32_t emit_chain(Site *site, uint32_t type, const uint32_t *path, uint32_t count) {
    Mutation *mutation = site->mutation;
    SpvOp opcode = mutation_uses(mutation, FEATURE(COPY), 15) ? SpvOpInBoundsAccessChain : SpvOpAccessChain;
    type = mutation_pointer_type(mutation, spirv_storage_class(mutation->module, path[0]), type);
    uint32_t chain = site_emit_like(site, path[0], opcode, type, path, count);
    if (is_descriptor_array(mutation->module, path[0]) && spirv_opcode_of(mutation->module, path[1]) != SpvOpConstant)
        mutation_mark_non_uniform(mutation, chain);
    return chain;
}

// Makes one access chain towards the cell, which must be within reach, and goes on from its end.
static uint32_t descend(const Wanted *wanted, uint32_t pointer, uint32_t access, uint32_t depth) {
    Site *site = wanted->site;
    Mutation *mutation = site->mutation;
    const SpirvInstruction *type = spirv_pointee_type(mutation->module, pointer);
    if (type->id == wanted->type)
        return pointer;
    if (type->opcode == SpvOpTypeImage)
        return texel_pointer(site, pointer);
    if (type->opcode == SpvOpTypePointer)
        return descend(wanted, site_load(site, pointer), ACCESS_ALL, depth + 4);
    uint32_t path[PATH_LIMIT] = {pointer};
    uint32_t count = 1;
    do {
        uint32_t member = 0;
        if (type->opcode == SpvOpTypeStruct) {
            member = pick_member(wanted, type, access, depth);
            access &= member_access(&mutation->analysis, type->id, member);
            path[count++] = mutation_word(mutation, member);
        } else {
            path[count] = count == 1 ? first_index(site, pointer) : site_index(site, type->id);
            count++;
        }
        type = spirv_definition(mutation->module, spirv_part_type(mutation->module, type->id, member));
        depth++;
    } while (type->id != wanted->type && type->opcode != SpvOpTypeImage && type->opcode != SpvOpTypePointer &&
             count < PATH_LIMIT && mutation_percent(mutation, 90));
    return descend(wanted, emit_chain(site, type->id, path, count), access, depth);
}

static bool is_seldom_whole(const SpirvModule *module, uint32_t root, uint32_t type) {
    uint32_t outermost = spirv_without_arrays(module, spirv_pointee(module, root))->id;
    return type_is_block(module, type) || spirv_decoration(module, root, SpvDecorationBuiltIn, NULL) ||
           spirv_member_decoration(module, outermost, 0, SpvDecorationBuiltIn, NULL);
}

uint32_t site_walk(Site *site, uint32_t root, Access access, uint32_t stop_percent) {
    Mutation *mutation = site->mutation;
    const SpirvModule *module = mutation->module;
    if (!root || spirv_storage_class(module, root) == SpvStorageClassImage ||
        spirv_storage_class(module, root) == SpvStorageClassUniformConstant ||
        !(site_access(mutation, site->position, root) & access))
        return 0;
    mutation->untidy = true; // the way may end nowhere
    uint32_t path[PATH_LIMIT] = {root}, count = 1, type = site_pointee(site, root);
    bool is_split = is_arrayed_output(&mutation->analysis, root) || is_descriptor_array(module, root);
    for (; count < PATH_LIMIT && spirv_part_type(module, type, 0); count++) {
        SpvOp opcode = spirv_opcode_of(module, type);
        // Front ends seldom copy a whole block or built-in array, and translators seldom can.
        uint32_t percent = opcode == SpvOpTypeVector             ? 80
                           : is_seldom_whole(module, root, type) ? stop_percent / 12
                                                                 : stop_percent;
        if (!(count == 1 && is_split) && mutation_percent(mutation, percent) &&
            mutation_is_copyable(mutation, type, access))
            break;
        uint32_t member = opcode == SpvOpTypeStruct ? mutation_below(mutation, spirv_part_count(module, type)) : 0;
        if (opcode == SpvOpTypeStruct && !(member_access(&mutation->analysis, type, member) & access))
            return 0;
        path[count] = opcode == SpvOpTypeStruct ? mutation_word(mutation, member)
                      : count == 1              ? first_index(site, root)
                                                : site_index(site, type);
        type = spirv_part_type(module, type, member);
    }
    uint32_t part = count > 1 ? emit_chain(site, type, path, count) : root;
    if (spirv_opcode_of(module, type) == SpvOpTypePointer &&
        (site_access(mutation, site->position, part) & ACCESS_READ) && mutation_percent(mutation, 90))
        return site_walk(site, site_load(site, part), access, stop_percent);
    return mutation_is_copyable(mutation, type, access) ? part : 0;
}

uint32_t site_descriptor(Site *site, uint32_t variable) {
    const SpirvModule *module = site->mutation->module;
    uint32_t pointer = variable;
    while (is_descriptor_array(module, pointer))
        pointer = emit_chain(site, spirv_part_type(module, site_pointee(site, pointer), 0),
                             SPIRV_WORDS(pointer, first_index(site, pointer)));
    return pointer;
}

uint32_t site_load_descriptor(Site *site, uint32_t variable) {
    uint32_t pointer = site_descriptor(site, variable);
    return site_emit_like(site, pointer, SpvOpLoad, site_pointee(site, pointer), SPIRV_WORDS(pointer));
}

bool site_can_vary(const SpirvModule *module, uint32_t pointer) {
    if (type_holds(module, spirv_pointee(module, pointer), SpvOpTypeMatrix, 0))
        return false;
    for (const SpirvInstruction *chain = spirv_origin(module, pointer); spirv_is_access_chain(chain->opcode);
         chain = spirv_origin(module, OPERAND(chain, base)))
        for (uint32_t i = 1; i < chain->count; i++)
            if (spirv_opcode_of(module, spirv_indexed_type(module, chain, i)) == SpvOpTypeMatrix)
                return false;
    return true;
}

uint32_t site_pointer_within(Site *site, uint32_t root, uint32_t type, Access access) {
    Wanted wanted = {site, type, access};
    if (!root || !reaches(&wanted, root))
        return 0;
    return descend(&wanted, root, site_access(site->mutation, site->position, root), 0);
}

// One of the pointers from which the cell can be reached, or 0.
static uint32_t pick_root(const Wanted *wanted, const Words *pointers) {
    uint32_t start = mutation_below(wanted->site->mutation, pointers->count);
    for (uint32_t i = 0; i < pointers->count; i++) {
        uint32_t pointer = pointers->items[(start + i) % pointers->count];
        if (reaches(wanted, pointer))
            return pointer;
    }
    return 0;
}

// Takes the address of a scalar for that of an array's first element, and goes to another.
static uint32_t step_address(Site *site, uint32_t address) {
    Mutation *mutation = site->mutation;
    uint32_t type = spirv_pointer_type(mutation->module, address)->id;
    Numeric element = numeric_of_type(mutation->module, site_pointee(site, address));
    if (element.kind == NUMERIC_NONE || element.lanes > 1)
        return address;
    if (!spirv_decoration(mutation->module, type, SpvDecorationArrayStride, NULL))
        mutation_decorate(mutation, SPIRV_WORDS(type, SpvDecorationArrayStride, numeric_bits(element) / 8));
    uint32_t index = site_bounded(site, mutation_any_integer(mutation, 1), ELEMENT_LIMIT);
    return site_emit(site, SpvOpPtrAccessChain, type, SPIRV_WORDS(address, index));
}

// A device address made from an integer in a uniform block.
static uint32_t address_from_integer(Site *site, uint32_t held) {
    Mutation *mutation = site->mutation;
    Numeric integer =
        mutation_percent(mutation, 50) ? (Numeric){NUMERIC_UINT, 1, WIDTH_64} : (Numeric){NUMERIC_UINT, 2};
    uint32_t type = mutation_type(mutation, integer);
    uint32_t source = site_pointer_within(site, mutation_new_uniform(mutation, type), type, ACCESS_READ);
    if (!source)
        return 0;
    uint32_t address = site_load(site, source);
    if (integer.width == WIDTH_64 && mutation_percent(mutation, 30))
        address = site_emit(site, SpvOpIAdd, type, SPIRV_WORDS(address, mutation_constant(mutation, integer, 32)));
    uint32_t pointer = numeric_of_type(mutation->module, held).kind != NUMERIC_NONE && mutation_percent(mutation, 35)
                           ? mutation_pointer_type(mutation, SpvStorageClassPhysicalStorageBuffer, held)
                           : mutation_address_type(mutation, held);
    address =
        site_emit(site, integer.width == WIDTH_64 ? SpvOpConvertUToPtr : SpvOpBitcast, pointer, SPIRV_WORDS(address));
    return site_pointee(site, address) == held && mutation_percent(mutation, 50) ? step_address(site, address)
                                                                                 : address;
}

// Whether a block can have a member of the type as it is.
static bool fits_block(const SpirvModule *module, uint32_t type) {
    const SpirvInstruction *element = spirv_without_arrays(module, type);
    if (spirv_plain_extent(module, type).alignment)
        return true;
    return type_has_layout(module, type) && !type_is_block(module, type) && element->opcode != SpvOpTypeMatrix;
}

uint32_t site_new_root(Site *site, uint32_t type, Access access) {
    Mutation *mutation = site->mutation;
    Numeric numeric = numeric_of_type(mutation->module, type);
    bool atomic = access == ACCESS_ATOMIC;
    uint32_t root = 0;
    if (!atomic && mutation_uses(mutation, FEATURE(VARYING), 70))
        root =
            mutation_new_varying(mutation, access == ACCESS_READ ? SpvStorageClassInput : SpvStorageClassOutput, type);
    if (root || !fits_block(mutation->module, type))
        return root;
    if (access == ACCESS_READ && mutation_uses(mutation, FEATURE(UNIFORM), 60))
        return mutation_new_uniform(mutation, type);
    // Metal has no atomics on float textures, and few on wide ones.
    bool ordinary = numeric_is_integer(numeric) && numeric.width == WIDTH_32;
    uint32_t for_atomic = mutation_lacks(mutation, FEATURES_IMAGE | FEATURE(IMAGE_ARRAYED)) ? 80 : 55;
    if (numeric.lanes == 1 && mutation_percent(mutation, ordinary ? (atomic ? for_atomic : 10) : (atomic ? 15 : 0)))
        root = mutation_new_image(mutation, type);
    if (!root &&
        mutation_uses(mutation, FEATURE(WORKGROUP),
                      atomic                        ? 55
                      : mutation_is_broad(mutation) ? 25
                                                    : 10) &&
        mutation_fits_variable(mutation, SpvStorageClassWorkgroup, type))
        root = mutation_new_scratch(mutation, SpvStorageClassWorkgroup, type);
    if (!root && mutation_uses(mutation, FEATURE(DEVICE_ADDRESS), atomic ? 70 : mutation_is_broad(mutation) ? 50 : 15))
        root = mutation_percent(mutation, 65) ? mutation_new_address_holder(mutation, type)
                                              : address_from_integer(site, type);
    if (!root && access == ACCESS_WRITE && mutation_percent(mutation, 50))
        root = mutation_new_varying(mutation, SpvStorageClassOutput, type);
    return root ? root : mutation_new_buffer(mutation, type);
}

uint32_t site_pointer(Site *site, uint32_t type, Access access) {
    Mutation *mutation = site->mutation;
    Wanted wanted = {site, type, access};
    uint32_t root = 0;
    if (access != ACCESS_READ && site_region(site)->in_spin_loop)
        return 0;
    if (site->focus && mutation_percent(mutation, 25) && reaches(&wanted, site->focus))
        return site->focus;
    if (mutation_percent(mutation, 25))
        root = pick_root(&wanted, &site->pointers);
    // A feature that is allowed but not yet present mostly needs a variable of its own.
    Features wanting = access == ACCESS_READ ? FEATURE(UNIFORM) : access == ACCESS_WRITE ? 0 : FEATURES_CELL;
    uint32_t fresh = mutation_lacks(mutation, wanting) ? 60 : access == ACCESS_ATOMIC ? 12 : 3;
    if (!root && !mutation_percent(mutation, fresh))
        root = pick_root(&wanted, &mutation->analysis.globals);
    return site_pointer_within(site, root ? root : site_new_root(site, type, access), type, access);
}

uint32_t site_input(Site *site, Numeric numeric) {
    Mutation *mutation = site->mutation;
    Wanted wanted = {site, mutation_type(mutation, numeric), ACCESS_READ};
    if (site->nesting)
        return 0;
    uint32_t root = pick_root(&wanted, &mutation->analysis.globals);
    if (!root || analysis_is_scratch(&mutation->analysis, root))
        root = mutation_uses(mutation, FEATURE(UNIFORM), 60) ? mutation_new_uniform(mutation, wanted.type)
                                                             : mutation_new_buffer(mutation, wanted.type);
    site->nesting++;
    uint32_t pointer = site_pointer_within(site, root, wanted.type, ACCESS_READ);
    site->nesting--;
    return pointer ? site_load(site, pointer) : 0;
}

// Appends the memory operands that an access through the pointer needs, and returns the new count.
static uint32_t add_alignment(Site *site, uint32_t pointer, uint32_t *operands, uint32_t count) {
    const SpirvInstruction *type = spirv_pointer_type(site->mutation->module, pointer);
    const SpirvModule *module = site->mutation->module;
    if (OPERAND(type, storage_class) != SpvStorageClassPhysicalStorageBuffer)
        return count;
    operands[count++] = SpvMemoryAccessAlignedMask;
    uint32_t bytes = 8; // of the largest scalar
    while (bytes > 1 && !type_holds(module, OPERAND(type, pointee), SpvOpNop, 8 * bytes) &&
           !type_holds(module, OPERAND(type, pointee), SpvOpTypePointer, 0))
        bytes /= 2;
    operands[count++] = bytes;
    return count;
}

static uint32_t load_image(Site *site, const SpirvInstruction *texel) {
    uint32_t image = site_load(site, OPERAND(texel, image));
    if (spirv_decoration(site->mutation->module, OPERAND(texel, image), SpvDecorationNonUniform, NULL))
        mutation_mark_non_uniform(site->mutation, image);
    site->mutation->untidy = true; // the texel pointer may have no other use
    return image;
}

uint32_t site_load(Site *site, uint32_t pointer) {
    Mutation *mutation = site->mutation;
    const SpirvInstruction *texel = spirv_origin(mutation->module, pointer);
    uint32_t type = site_pointee(site, pointer);
    uint32_t operands[3] = {pointer};
    if (texel->opcode != SpvOpImageTexelPointer)
        return site_emit(site, SpvOpLoad, type, operands, add_alignment(site, pointer, operands, 1));
    Numeric colour = numeric_of_type(mutation->module, type);
    colour.lanes = 4;
    uint32_t image = load_image(site, texel);
    uint32_t read = site_emit(site, SpvOpImageRead, mutation_type(mutation, colour),
                              SPIRV_WORDS(image, OPERAND(texel, coordinate)));
    return site_emit(site, SpvOpCompositeExtract, type, SPIRV_WORDS(read, 0));
}

void site_store(Site *site, uint32_t pointer, uint32_t value) {
    const SpirvInstruction *texel = spirv_origin(site->mutation->module, pointer);
    uint32_t operands[4] = {pointer, value};
    if (texel->opcode != SpvOpImageTexelPointer) {
        site_emit(site, SpvOpStore, 0, operands, add_alignment(site, pointer, operands, 2));
        return;
    }
    Numeric colour = numeric_of_value(site->mutation->module, value);
    colour.lanes = 4;
    uint32_t image = load_image(site, texel);
    site_emit(site, SpvOpImageWrite, 0,
              SPIRV_WORDS(image, OPERAND(texel, coordinate), site_convert(site, value, colour)));
}
