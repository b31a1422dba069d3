// The rules are those of the Vulkan specification's "Vulkan Environment for SPIR-V" appendix.
#include "reduce/hazards.h"

#include "reduce/layout.h"
#include "reduce/query.h"
#include "spirv/flow.h"
#include "spirv/grammar.h"

enum {
    LARGEST_COORDINATE = 4095, // the least that a device's limit on an image's size may be, less one
    MOST_CHOICES = 3,
    ORDERINGS = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask,
    STORAGES = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask |
               SpvMemorySemanticsImageMemoryMask | SpvMemorySemanticsOutputMemoryMask,
};

// What is known of each id.
enum { WRITTEN = 1, USED = 2, NO_WRITE = 4, BUFFER_BLOCK = 8 };

typedef struct {
    Arena *arena;
    const SpirvModule *module;
    uint8_t *facts;
    Words capabilities;
    SpvAddressingModel addressing;
    Words written; // the pointers through which variables are WRITTEN
    uint32_t found;
} Scan;

static void report(Scan *scan, Hazard hazard, bool present) {
    if (present)
        scan->found |= hazard;
}

// Whether any lane of a constant lies outside [low, high].
static bool is_outside(const SpirvModule *module, uint32_t id, uint64_t low, uint64_t high) {
    uint64_t bits;
    if (query_constant(module, id, &bits))
        return bits < low || bits > high;
    const SpirvInstruction *composite = spirv_definition(module, id);
    if (composite->opcode == SpvOpConstantComposite || composite->opcode == SpvOpCompositeConstruct)
        for (uint32_t i = 0; i < composite->count; i++)
            if (composite->operands[i] != id && is_outside(module, composite->operands[i], low, high))
                return true;
    return false;
}

static uint32_t width_of(const SpirvModule *module, uint32_t type) {
    if (query_opcode(module, type) == SpvOpTypeVector)
        type = query_element(module, type, 0);
    return spirv_definition(module, type)->operands[0];
}

static void check_indices(Scan *scan, const SpirvInstruction *chain) {
    const SpirvModule *module = scan->module;
    uint32_t type = query_pointee(module, chain->operands[0]);
    for (uint32_t i = 1; i < chain->count && type; i++) {
        const SpirvInstruction *composite = spirv_definition(module, type);
        uint64_t index = 0, length = 1 << 20;
        query_constant(module, chain->operands[i], &index);
        if (composite->opcode == SpvOpTypeArray)
            query_constant(module, composite->operands[1], &length);
        else if (composite->opcode == SpvOpTypeVector || composite->opcode == SpvOpTypeMatrix)
            length = composite->operands[1];
        report(scan, HAZARD_OUT_OF_RANGE, index >= length);
        type = query_element(module, type, index);
    }
}

static void check_semantics(Scan *scan, uint32_t scope_id, uint32_t semantics_id, uint32_t forbidden) {
    uint64_t scope = SpvScopeDevice, semantics = 0;
    bool fixed = query_constant(scan->module, scope_id, &scope);
    fixed &= query_constant(scan->module, semantics_id, &semantics);
    forbidden |= 1 | SpvMemorySemanticsSequentiallyConsistentMask | 0x20 | 0xffff0000;
    report(scan, HAZARD_SEMANTICS,
           !fixed || scope == SpvScopeInvocation || (semantics & forbidden) ||
               !(semantics & ORDERINGS) != !(semantics & STORAGES));
}

static void check_write(Scan *scan, uint32_t pointer) {
    const SpirvInstruction *root = query_root(scan->module, pointer);
    if (root->opcode != SpvOpVariable)
        return;
    uint32_t type = query_pointee(scan->module, root->id);
    while (query_opcode(scan->module, type) == SpvOpTypeArray ||
           query_opcode(scan->module, type) == SpvOpTypeRuntimeArray)
        type = query_element(scan->module, type, 0);
    const SpirvInstruction *held = spirv_definition(scan->module, type);
    report(scan, HAZARD_READ_ONLY,
           ((scan->facts[root->id] | scan->facts[type]) & NO_WRITE) ||
               (root->operands[0] == SpvStorageClassUniform && !(scan->facts[type] & BUFFER_BLOCK)) ||
               (held->opcode == SpvOpTypeImage && held->operands[5] != 2));
}

// Whether the two pointers lead, by constant indices, to different parts of one variable.
static bool are_apart(const SpirvModule *module, uint32_t first, uint32_t second) {
    const SpirvInstruction *a = spirv_definition(module, first), *b = spirv_definition(module, second);
    if (!query_is_access_chain(a->opcode) || !query_is_access_chain(b->opcode) || a->operands[0] != b->operands[0])
        return false;
    uint64_t ours, theirs;
    for (uint32_t i = 1; i < a->count && i < b->count; i++)
        if (query_constant(module, a->operands[i], &ours) && query_constant(module, b->operands[i], &theirs) &&
            ours != theirs)
            return true;
    return false;
}

static bool is_written(const Scan *scan, const SpirvInstruction *root, uint32_t pointer) {
    for (uint32_t i = scan->written.count; (scan->facts[root->id] & WRITTEN) && i--;)
        if (query_root(scan->module, scan->written.items[i]) == root &&
            !are_apart(scan->module, scan->written.items[i], pointer))
            return true;
    return false;
}

typedef void PointerVisitor(Scan *scan, const SpirvInstruction *root, uint32_t pointer);

// Visits the pointer, or those that it is chosen from by up to `depth` selections and phis.
static void visit_choices(Scan *scan, uint32_t pointer, uint32_t depth, PointerVisitor *visit) {
    const SpirvInstruction *root = query_root(scan->module, pointer);
    if (root->opcode != SpvOpSelect && root->opcode != SpvOpPhi)
        visit(scan, root, pointer);
    else if (depth)
        for (uint32_t i = root->opcode == SpvOpSelect; i < root->count; i += root->opcode == SpvOpSelect ? 1 : 2)
            visit_choices(scan, root->operands[i], depth - 1, visit);
}

static void check_written(Scan *scan, const SpirvInstruction *root, uint32_t pointer) {
    if (root->opcode != SpvOpVariable || root->count > 1)
        return;
    SpvStorageClass storage = root->operands[0];
    bool starts_undefined = storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate ||
                            storage == SpvStorageClassOutput || storage == SpvStorageClassWorkgroup;
    report(scan, HAZARD_UNINITIALISED, starts_undefined && !is_written(scan, root, pointer));
}

static void check_read(Scan *scan, const SpirvInstruction *read) {
    bool updates = read->opcode != SpvOpLoad && read->opcode != SpvOpAtomicLoad;
    if (updates || (scan->facts[read->id] & USED))
        visit_choices(scan, read->operands[0], MOST_CHOICES, check_written);
}

static void check_atomic(Scan *scan, const SpirvInstruction *atomic) {
    const uint32_t *operands = atomic->operands;
    uint32_t acquires = ORDERINGS & ~SpvMemorySemanticsReleaseMask;
    uint32_t releases = ORDERINGS & ~SpvMemorySemanticsAcquireMask;
    check_semantics(scan, operands[1], operands[2],
                    atomic->opcode == SpvOpAtomicLoad    ? releases
                    : atomic->opcode == SpvOpAtomicStore ? acquires
                                                         : 0);
    if (atomic->opcode == SpvOpAtomicCompareExchange) {
        uint64_t equal = 0;
        query_constant(scan->module, operands[2], &equal);
        check_semantics(scan, operands[1], operands[3],
                        releases | (equal & acquires ? 0 : acquires) | (STORAGES & ~(uint32_t)equal));
    }
    if (atomic->opcode != SpvOpAtomicLoad)
        check_write(scan, operands[0]);
    if (atomic->id)
        check_read(scan, atomic);
}

static bool has_capability(const Scan *scan, SpvCapability capability) {
    for (uint32_t i = 0; i < scan->capabilities.count; i++) {
        SpvCapability declared = scan->capabilities.items[i];
        if (declared == capability || (declared == SpvCapabilityImage1D && capability == SpvCapabilitySampled1D) ||
            (declared == SpvCapabilityImageBuffer && capability == SpvCapabilitySampledBuffer) ||
            (declared == SpvCapabilityImageCubeArray && capability == SpvCapabilitySampledCubeArray))
            return true;
    }
    return false;
}

static void check_image(Scan *scan, const SpirvInstruction *image) {
    report(scan, HAZARD_CAPABILITY, !has_capability(scan, query_image_capability(image)));
    const SpirvInstruction *texel = spirv_definition(scan->module, image->operands[0]);
    SpvImageFormat format = image->operands[6];
    if (format == SpvImageFormatUnknown || texel->opcode == SpvOpTypeVoid)
        return;
    bool wide = format >= SpvImageFormatR64ui, integer = format >= SpvImageFormatRgba32i;
    bool is_signed = format == SpvImageFormatR64i || (integer && format < SpvImageFormatRgba32ui);
    report(scan, HAZARD_FORMAT,
           integer != (texel->opcode == SpvOpTypeInt) || wide != (texel->operands[0] == 64) ||
               (texel->opcode == SpvOpTypeInt && is_signed != texel->operands[1]));
}

static bool holds_block(const SpirvModule *module, uint32_t type) {
    while (query_opcode(module, type) == SpvOpTypeArray || query_opcode(module, type) == SpvOpTypeRuntimeArray)
        type = query_element(module, type, 0);
    return query_opcode(module, type) == SpvOpTypeStruct &&
           (spirv_decoration(module, type, SpvDecorationBlock, NULL) ||
            spirv_decoration(module, type, SpvDecorationBufferBlock, NULL));
}

static void check_instruction(Scan *scan, const SpirvInstruction *instruction) {
    const SpirvModule *module = scan->module;
    const uint32_t *operands = instruction->operands;
    if (spirv_is_atomic(instruction->opcode))
        check_atomic(scan, instruction);
    if (query_is_division(instruction->opcode))
        report(
            scan, HAZARD_ARITHMETIC,
            is_outside(module, operands[1], 1,
                       instruction->opcode == SpvOpSRem || instruction->opcode == SpvOpSMod ? INT32_MAX : UINT64_MAX));
    switch (instruction->opcode) {
    case SpvOpUndef: report(scan, HAZARD_UNDEFINED_VALUE, true); break;
    case SpvOpTypeImage: check_image(scan, instruction); break;
    case SpvOpTypeStruct:
        report(scan, HAZARD_LAYOUT, layout_overruns(module, instruction));
        for (uint32_t i = 0; i < instruction->count; i++)
            report(scan, HAZARD_NESTED_BLOCK, holds_block(module, operands[i]));
        break;
    case SpvOpTypePointer:
        if (operands[0] != SpvStorageClassPhysicalStorageBuffer)
            break;
        report(scan, HAZARD_LAYOUT, !layout_is_sound(module, operands[1]));
        report(scan, HAZARD_ADDRESSING, scan->addressing != SpvAddressingModelPhysicalStorageBuffer64);
        break;
    case SpvOpMemoryModel: scan->addressing = operands[0]; break;
    case SpvOpVariable:
        if (query_opcode(module, query_pointee(module, instruction->id)) == SpvOpTypeRuntimeArray)
            report(scan, HAZARD_CAPABILITY, !has_capability(scan, SpvCapabilityRuntimeDescriptorArray));
        break;
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: check_indices(scan, instruction); break;
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic:
        report(scan, HAZARD_OUT_OF_RANGE,
               is_outside(module, operands[instruction->count - 1], 0,
                          spirv_definition(module, query_type(module, operands[0]))->operands[1] - 1));
        break;
    case SpvOpImageTexelPointer:
    case SpvOpImageRead:
    case SpvOpImageFetch:
        report(scan, HAZARD_OUT_OF_RANGE, is_outside(module, operands[1], 0, LARGEST_COORDINATE));
        break;
    case SpvOpBitcast:
    case SpvOpConvertUToPtr:
        if (query_pointee(module, instruction->id))
            report(scan, HAZARD_OUT_OF_RANGE, is_outside(module, operands[0], 1, 0));
        break;
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        report(scan, HAZARD_ARITHMETIC, is_outside(module, operands[1], 0, width_of(module, instruction->type) - 1));
        break;
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: {
        uint64_t offset = 0, count = 0, width = width_of(module, instruction->type);
        query_constant(module, operands[instruction->count - 2], &offset);
        query_constant(module, operands[instruction->count - 1], &count);
        report(scan, HAZARD_ARITHMETIC, offset > width || count > width - offset);
        break;
    }
    case SpvOpBranchConditional: report(scan, HAZARD_IDLE_BRANCH, operands[1] == operands[2]); break;
    case SpvOpControlBarrier: check_semantics(scan, operands[1], operands[2], 0); break;
    case SpvOpMemoryBarrier: check_semantics(scan, operands[0], operands[1], 0); break;
    case SpvOpLoad:
        report(scan, HAZARD_READ_ONLY, query_storage(module, operands[0]) == SpvStorageClassImage);
        check_read(scan, instruction);
        break;
    case SpvOpStore:
        report(scan, HAZARD_READ_ONLY, query_storage(module, operands[0]) == SpvStorageClassImage);
        check_write(scan, operands[0]);
        break;
    default: break;
    }
}

static void note_written(Scan *scan, const SpirvInstruction *root, uint32_t pointer) {
    scan->facts[root->id] |= WRITTEN;
    vector_push(scan->arena, &scan->written, pointer);
}

// A pointer that goes anywhere but into a read or another pointer may be written through.
static void note_writes(Scan *scan, SpirvInstruction *instruction, IdSlots *slots) {
    SpvOp opcode = instruction->opcode;
    if (opcode == SpvOpLoad || opcode == SpvOpCopyObject || opcode == SpvOpSelect || opcode == SpvOpPhi ||
        query_is_access_chain(opcode) || (spirv_is_atomic(opcode) && opcode != SpvOpAtomicStore))
        return;
    query_id_slots(scan->module, instruction, slots);
    for (uint32_t i = 0; i < slots->count; i++)
        if (query_pointee(scan->module, *slots->items[i]))
            visit_choices(scan, *slots->items[i], MOST_CHOICES, note_written);
}

static void check_function(Scan *scan, const SpirvFunction *function) {
    SpirvInstruction **code = scan->module->instructions.items;
    uint32_t count = function->blocks.count;
    // The edges that can be taken: a constant condition leaves one.
    Words *next = arena_array(scan->arena, Words, count);
    bool *reached = arena_array(scan->arena, bool, count + 1), *ends = arena_array(scan->arena, bool, count);
    for (uint32_t i = 0; i < count; i++) {
        const SpirvInstruction *terminator = code[function->blocks.items[i].last];
        uint64_t condition;
        if (terminator->opcode == SpvOpBranchConditional &&
            query_constant(scan->module, terminator->operands[0], &condition))
            vector_push(scan->arena, &next[i], spirv_block_index(function, terminator->operands[condition ? 1 : 2]));
        else
            next[i] = function->blocks.items[i].successors;
        ends[i] = !next[i].count && terminator->opcode != SpvOpUnreachable;
    }
    reached[0] = true;
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = 0; i < count; i++) {
            for (uint32_t j = 0; reached[i] && j < next[i].count; j++) {
                changed |= !reached[next[i].items[j]];
                reached[next[i].items[j]] = true;
            }
            uint32_t back = count - 1 - i;
            for (uint32_t j = 0; !ends[back] && j < next[back].count; j++)
                changed |= ends[back] = ends[next[back].items[j]];
        }
    }
    for (uint32_t i = 0; i < count; i++)
        report(scan, HAZARD_NO_END, reached[i] && !ends[i]);
}

static void note_use(uint32_t *id, void *context) {
    ((Scan *)context)->facts[*id] |= USED;
}

static void note_decoration(Scan *scan, const SpirvInstruction *decoration, Words *bound) {
    uint32_t target = decoration->operands[0];
    switch (decoration->operands[decoration->opcode == SpvOpDecorate ? 1 : 2]) {
    case SpvDecorationNonWritable: scan->facts[target] |= NO_WRITE; break;
    case SpvDecorationNonReadable: scan->facts[target] |= decoration->opcode == SpvOpDecorate ? NO_WRITE : 0; break;
    case SpvDecorationBufferBlock: scan->facts[target] |= BUFFER_BLOCK; break;
    case SpvDecorationBinding: {
        uint32_t set = 0;
        spirv_decoration(scan->module, target, SpvDecorationDescriptorSet, &set);
        uint32_t place = set << 24 ^ decoration->operands[2];
        for (uint32_t i = 0; i < bound->count; i++)
            report(scan, HAZARD_BINDING, bound->items[i] == place);
        vector_push(scan->arena, bound, place);
        break;
    }
    default: break;
    }
}

uint32_t hazards_find(Arena *arena, const SpirvModule *module) {
    SpirvModule borrowed = *module; // so that scratch memory comes from `arena`
    borrowed.arena = arena;
    Scan scan = {arena, &borrowed, arena_array(arena, uint8_t, module->definitions.count)};
    SpirvInstruction **code = module->instructions.items;
    uint32_t body = query_body(module);
    Words bound = {0};
    IdSlots slots = {0};
    for (uint32_t position = 0; position < body; position++) {
        if (code[position]->opcode == SpvOpCapability)
            vector_push(arena, &scan.capabilities, code[position]->operands[0]);
        else if (code[position]->opcode == SpvOpDecorate || code[position]->opcode == SpvOpMemberDecorate)
            note_decoration(&scan, code[position], &bound);
        else
            check_instruction(&scan, code[position]);
    }
    for (uint32_t position = body; position < module->instructions.count; position++) {
        spirv_visit_ids(module, code[position], note_use, &scan);
    }
    SpirvFunctions functions = spirv_functions(arena, module);
    // Functions are not in the order of their calls, so with several, any write to a global variable counts.
    for (uint32_t position = body; functions.count > 1 && position < module->instructions.count; position++)
        note_writes(&scan, code[position], &slots);
    for (uint32_t position = body; position < module->instructions.count; position++) {
        if (code[position]->opcode == SpvOpVariable)
            scan.facts[code[position]->id] &= ~WRITTEN;
        check_instruction(&scan, code[position]);
        note_writes(&scan, code[position], &slots);
    }
    for (uint32_t i = 0; i < functions.count; i++)
        check_function(&scan, &functions.items[i]);
    return scan.found;
}
