// The rules are those of the Vulkan specification's "Vulkan Environment for SPIR-V" appendix.
#include "reduce/hazards.h"

#include "spirv/flow.h"
#include "spirv/grammar.h"
#include "spirv/layout.h"
#include "spirv/types.h"

enum {
    LARGEST_COORDINATE = 4095, // the least that a device's limit on an image's size may be, less one
    MOST_CHOICES = 3,
    ORDERINGS = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask,
    STORAGES = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask |
               SpvMemorySemanticsImageMemoryMask | SpvMemorySemanticsOutputMemoryMask,
};

typedef struct {
    Arena *arena;
    const SpirvModule *module;
    SpirvIndex index;
    bool *is_written; // by the id of a variable
    Words written;    // the pointers through which those are written
    uint32_t found;
} Scan;

static void report(Scan *scan, Hazard hazard, bool present) {
    if (present)
        scan->found |= hazard;
}

// Whether any lane of a constant lies outside [low, high].
static bool is_outside(const SpirvModule *module, uint32_t id, uint64_t low, uint64_t high) {
    uint64_t bits;
    if (spirv_constant_bits(module, id, &bits))
        return bits < low || bits > high;
    const SpirvInstruction *composite = spirv_definition(module, id);
    if (composite->opcode == SpvOpConstantComposite || composite->opcode == SpvOpCompositeConstruct)
        for (uint32_t i = 0; i < composite->count; i++)
            if (composite->operands[i] != id && is_outside(module, composite->operands[i], low, high))
                return true;
    return false;
}

static uint32_t width_of(const SpirvModule *module, uint32_t type) {
    return OPERAND(spirv_definition(module, spirv_lane_type(module, type)), width);
}

static void check_indices(Scan *scan, const SpirvInstruction *chain) {
    const SpirvModule *module = scan->module;
    uint32_t type = spirv_pointee(module, OPERAND(chain, base));
    for (uint32_t i = OPERAND_INDEX(chain, indexes); i < chain->count && type; i++) {
        uint64_t index = spirv_constant_or(module, chain->operands[i], 0), length = spirv_part_count(module, type);
        report(scan, HAZARD_OUT_OF_RANGE, index >= (length ? length : 1 << 20));
        type = spirv_part_type(module, type, index);
    }
}

static void check_semantics(Scan *scan, uint32_t scope_id, uint32_t semantics_id, uint32_t forbidden) {
    uint64_t scope = SpvScopeDevice, semantics = 0;
    bool fixed = spirv_constant_bits(scan->module, scope_id, &scope);
    fixed &= spirv_constant_bits(scan->module, semantics_id, &semantics);
    forbidden |= 1 | SpvMemorySemanticsSequentiallyConsistentMask | 0x20 | 0xffff0000;
    report(scan, HAZARD_SEMANTICS,
           !fixed || scope == SpvScopeInvocation || (semantics & forbidden) ||
               !(semantics & ORDERINGS) != !(semantics & STORAGES));
}

// NonWritable on any member counts for the whole block. NonReadable forbids only a write that reads too.
static bool forbids_writes(const Scan *scan, uint32_t id, bool reads) {
    const SpirvInstructions *annotations = &scan->index.annotations[id];
    for (uint32_t i = 0; i < annotations->count; i++) {
        const SpirvInstruction *other = annotations->items[i];
        if ((reads && spirv_decorates(other, SpvDecorationNonReadable)) ||
            (spirv_is_decoration(other->opcode) && OPERAND(other, decoration) == SpvDecorationNonWritable))
            return true;
    }
    return false;
}

static void check_write(Scan *scan, const SpirvInstruction *write) {
    const SpirvInstruction *root = spirv_root(scan->module, OPERAND(write, pointer));
    bool reads = write->opcode != SpvOpStore && write->opcode != SpvOpAtomicStore;
    if (root->opcode != SpvOpVariable)
        return;
    const SpirvInstruction *held = spirv_without_arrays(scan->module, spirv_pointee(scan->module, root->id));
    bool is_buffer = spirv_index_decoration(&scan->index, held->id, SPIRV_NO_MEMBER, SpvDecorationBufferBlock);
    report(scan, HAZARD_READ_ONLY,
           forbids_writes(scan, root->id, reads) || forbids_writes(scan, held->id, reads) ||
               (OPERAND(root, storage_class) == SpvStorageClassUniform && !is_buffer) ||
               (held->opcode == SpvOpTypeImage && OPERAND(held, sampled) != 2));
}

// Whether the two pointers lead, by constant indices, to different parts of one variable.
static bool are_apart(const SpirvModule *module, uint32_t first, uint32_t second) {
    const SpirvInstruction *a = spirv_definition(module, first), *b = spirv_definition(module, second);
    if (!spirv_is_access_chain(a->opcode) || !spirv_is_access_chain(b->opcode) || OPERAND(a, base) != OPERAND(b, base))
        return false;
    uint64_t ours, theirs;
    for (uint32_t i = 1; i < a->count && i < b->count; i++)
        if (spirv_constant_bits(module, a->operands[i], &ours) &&
            spirv_constant_bits(module, b->operands[i], &theirs) && ours != theirs)
            return true;
    return false;
}

static bool is_written(const Scan *scan, const SpirvInstruction *root, uint32_t pointer) {
    for (uint32_t i = scan->written.count; scan->is_written[root->id] && i--;)
        if (spirv_root(scan->module, scan->written.items[i]) == root &&
            !are_apart(scan->module, scan->written.items[i], pointer))
            return true;
    return false;
}

typedef void PointerVisitor(Scan *scan, const SpirvInstruction *root, uint32_t pointer);

// Visits the pointer, or those that it is chosen from by up to `depth` selections and phis.
static void visit_choices(Scan *scan, uint32_t pointer, uint32_t depth, PointerVisitor *visit) {
    const SpirvInstruction *root = spirv_root(scan->module, pointer);
    if (root->opcode != SpvOpSelect && root->opcode != SpvOpPhi)
        visit(scan, root, pointer);
    else if (depth)
        for (uint32_t i = root->opcode == SpvOpSelect; i < root->count; i += root->opcode == SpvOpSelect ? 1 : 2)
            visit_choices(scan, root->operands[i], depth - 1, visit);
}

static void check_written(Scan *scan, const SpirvInstruction *root, uint32_t pointer) {
    if (root->opcode == SpvOpVariable && !HAS_OPERAND(root, initializer))
        report(scan, HAZARD_UNINITIALISED,
               spirv_starts_undefined(OPERAND(root, storage_class)) && !is_written(scan, root, pointer));
}

static void check_read(Scan *scan, const SpirvInstruction *read) {
    bool updates = read->opcode != SpvOpLoad && read->opcode != SpvOpAtomicLoad;
    if (updates || scan->index.uses[read->id])
        visit_choices(scan, OPERAND(read, pointer), MOST_CHOICES, check_written);
}

static void check_atomic(Scan *scan, const SpirvInstruction *atomic) {
    uint32_t acquires = ORDERINGS & ~SpvMemorySemanticsReleaseMask;
    uint32_t releases = ORDERINGS & ~SpvMemorySemanticsAcquireMask;
    check_semantics(scan, OPERAND(atomic, scope), OPERAND(atomic, semantics),
                    atomic->opcode == SpvOpAtomicLoad    ? releases
                    : atomic->opcode == SpvOpAtomicStore ? acquires
                                                         : 0);
    if (atomic->opcode == SpvOpAtomicCompareExchange) {
        uint64_t equal = spirv_constant_or(scan->module, OPERAND(atomic, equal), 0);
        check_semantics(scan, OPERAND(atomic, scope), OPERAND(atomic, unequal),
                        releases | (equal & acquires ? 0 : acquires) | (STORAGES & ~(uint32_t)equal));
    }
    if (atomic->opcode != SpvOpAtomicLoad)
        check_write(scan, atomic);
    if (atomic->id)
        check_read(scan, atomic);
}

static bool has_capability(const Scan *scan, SpvCapability capability) {
    SPIRV_FOR_EACH (i, declaration, &scan->module->instructions, SpvOpCapability) {
        SpvCapability declared = OPERAND(declaration, capability);
        if (declared == capability || (declared == SpvCapabilityImage1D && capability == SpvCapabilitySampled1D) ||
            (declared == SpvCapabilityImageBuffer && capability == SpvCapabilitySampledBuffer) ||
            (declared == SpvCapabilityImageCubeArray && capability == SpvCapabilitySampledCubeArray))
            return true;
    }
    return false;
}

// Bit N is set if the type is or holds a number of N bytes.
static uint32_t number_sizes(const SpirvModule *module, uint32_t type) {
    const SpirvInstruction *definition = spirv_definition(module, type);
    if (spirv_is_number_type(definition->opcode))
        return 1U << OPERAND(definition, width) / 8;
    uint32_t parts = definition->opcode == SpvOpTypeStruct ? definition->count : HAS_OPERAND(definition, element_type);
    uint32_t sizes = 0;
    for (uint32_t i = 0; i < parts; i++)
        sizes |= number_sizes(module, spirv_part_type(module, type, i));
    return sizes;
}

// The validator asks for these capabilities only of a module that cannot compute with such numbers.
static void check_small_numbers(Scan *scan, const SpirvInstruction *variable) {
    static const struct {
        SpvStorageClass storage;
        uint32_t bytes;
        SpvCapability own, wider;
    } rows[] = {
        {SpvStorageClassStorageBuffer, 2, SpvCapabilityStorageBuffer16BitAccess,
         SpvCapabilityUniformAndStorageBuffer16BitAccess},
        {SpvStorageClassStorageBuffer, 1, SpvCapabilityStorageBuffer8BitAccess,
         SpvCapabilityUniformAndStorageBuffer8BitAccess},
        {SpvStorageClassUniform, 2, SpvCapabilityUniformAndStorageBuffer16BitAccess},
        {SpvStorageClassUniform, 1, SpvCapabilityUniformAndStorageBuffer8BitAccess},
        {SpvStorageClassPushConstant, 2, SpvCapabilityStoragePushConstant16},
        {SpvStorageClassPushConstant, 1, SpvCapabilityStoragePushConstant8},
        {SpvStorageClassInput, 2, SpvCapabilityStorageInputOutput16},
        {SpvStorageClassOutput, 2, SpvCapabilityStorageInputOutput16},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        if (rows[i].storage == OPERAND(variable, storage_class) && !has_capability(scan, rows[i].own) &&
            !(rows[i].wider && has_capability(scan, rows[i].wider)))
            report(scan, HAZARD_CAPABILITY,
                   number_sizes(scan->module, spirv_pointee(scan->module, variable->id)) >> rows[i].bytes & 1);
}

static void check_image(Scan *scan, const SpirvInstruction *image) {
    report(scan, HAZARD_CAPABILITY, !has_capability(scan, spirv_image_capability(image)));
    const SpirvInstruction *texel = spirv_definition(scan->module, OPERAND(image, sampled_type));
    SpvImageFormat format = OPERAND(image, image_format);
    report(scan, HAZARD_FORMAT, OPERAND(image, depth) == 1 && texel->opcode == SpvOpTypeInt); // depths are floats
    if (format == SpvImageFormatUnknown || texel->opcode == SpvOpTypeVoid)
        return;
    bool wide = format >= SpvImageFormatR64ui, integer = format >= SpvImageFormatRgba32i;
    bool is_signed = format == SpvImageFormatR64i || (integer && format < SpvImageFormatRgba32ui);
    report(scan, HAZARD_FORMAT,
           integer != (texel->opcode == SpvOpTypeInt) || wide != (OPERAND(texel, width) == 64) ||
               (texel->opcode == SpvOpTypeInt && is_signed != OPERAND(texel, signedness)));
}

static bool has_fragment_stage(const SpirvModule *module) {
    SPIRV_FOR_EACH (position, entry, &module->instructions, SpvOpEntryPoint)
        if (OPERAND(entry, execution_model) == SpvExecutionModelFragment)
            return true;
    return false;
}

static void check_instruction(Scan *scan, const SpirvInstruction *instruction) {
    const SpirvModule *module = scan->module;
    if (spirv_is_atomic(instruction->opcode))
        check_atomic(scan, instruction);
    else if (spirv_is_access(instruction->opcode))
        report(scan, HAZARD_READ_ONLY,
               spirv_storage_class(module, OPERAND(instruction, pointer)) == SpvStorageClassImage);
    if (spirv_is_division(instruction->opcode))
        report(
            scan, HAZARD_ARITHMETIC,
            is_outside(module, OPERAND(instruction, operand_2), 1,
                       instruction->opcode == SpvOpSRem || instruction->opcode == SpvOpSMod ? INT32_MAX : UINT64_MAX));
    switch (instruction->opcode) {
    case SpvOpUndef: report(scan, HAZARD_UNDEFINED_VALUE, true); break;
    case SpvOpTypeImage:
        check_image(scan, instruction);
        report(scan, HAZARD_INTERFACE, OPERAND(instruction, dim) == SpvDimSubpassData && !has_fragment_stage(module));
        break;
    case SpvOpTypeStruct:
        report(scan, HAZARD_LAYOUT, spirv_overruns(&scan->index, instruction));
        for (uint32_t i = 0; i < instruction->count; i++)
            report(scan, HAZARD_NESTED_BLOCK,
                   spirv_index_is_block(&scan->index, spirv_without_arrays(module, instruction->operands[i])->id));
        break;
    case SpvOpMemberDecorate:
        if (OPERAND(instruction, decoration) == SpvDecorationRowMajor ||
            OPERAND(instruction, decoration) == SpvDecorationColMajor ||
            OPERAND(instruction, decoration) == SpvDecorationMatrixStride) {
            uint32_t member = spirv_part_type(module, instruction->operands[0], OPERAND(instruction, member));
            report(scan, HAZARD_LAYOUT, spirv_without_arrays(module, member)->opcode != SpvOpTypeMatrix);
        }
        break;
    case SpvOpImageGather:
        report(scan, HAZARD_OUT_OF_RANGE, is_outside(module, OPERAND(instruction, component), 0, 3));
        break;
    case SpvOpTypePointer:
        if (OPERAND(instruction, storage_class) != SpvStorageClassPhysicalStorageBuffer)
            break;
        report(scan, HAZARD_LAYOUT, !spirv_extent(&scan->index, OPERAND(instruction, pointee)).alignment);
        report(scan, HAZARD_ADDRESSING,
               !spirv_find_global(module, SpvOpMemoryModel, SPIRV_WORDS(SpvAddressingModelPhysicalStorageBuffer64)));
        break;

    case SpvOpVariable: {
        const SpirvInstruction *held = spirv_without_arrays(module, spirv_pointee(module, instruction->id));
        report(scan, HAZARD_INTERFACE,
               held->opcode == SpvOpTypeImage && OPERAND(held, dim) == SpvDimSubpassData &&
                   !spirv_index_decoration(&scan->index, instruction->id, SPIRV_NO_MEMBER,
                                           SpvDecorationInputAttachmentIndex));
        check_small_numbers(scan, instruction);
        if (spirv_opcode_of(module, spirv_pointee(module, instruction->id)) == SpvOpTypeRuntimeArray)
            report(scan, HAZARD_CAPABILITY, !has_capability(scan, SpvCapabilityRuntimeDescriptorArray));
        break;
    }
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: check_indices(scan, instruction); break;
    case SpvOpVectorExtractDynamic:
    case SpvOpVectorInsertDynamic:
        report(scan, HAZARD_OUT_OF_RANGE,
               is_outside(module, OPERAND(instruction, index), 0,
                          spirv_lane_count(module, spirv_type_of(module, OPERAND(instruction, vector))) - 1));
        break;
    case SpvOpImageTexelPointer:
    case SpvOpImageRead:
    case SpvOpImageFetch:
        report(scan, HAZARD_OUT_OF_RANGE, is_outside(module, OPERAND(instruction, coordinate), 0, LARGEST_COORDINATE));
        break;
    case SpvOpBitcast:
    case SpvOpConvertUToPtr:
        if (spirv_pointee(module, instruction->id))
            report(scan, HAZARD_OUT_OF_RANGE, is_outside(module, OPERAND(instruction, operand), 1, 0));
        break;
    case SpvOpShiftLeftLogical:
    case SpvOpShiftRightLogical:
    case SpvOpShiftRightArithmetic:
        report(scan, HAZARD_ARITHMETIC,
               is_outside(module, OPERAND(instruction, shift), 0, width_of(module, instruction->type) - 1));
        break;
    case SpvOpBitFieldInsert:
    case SpvOpBitFieldSExtract:
    case SpvOpBitFieldUExtract: {
        uint64_t offset = spirv_constant_or(module, OPERAND(instruction, offset), 0);
        uint64_t count = spirv_constant_or(module, OPERAND(instruction, count), 0);
        uint64_t width = width_of(module, instruction->type);
        report(scan, HAZARD_ARITHMETIC, offset > width || count > width - offset);
        break;
    }
    case SpvOpBranchConditional:
        report(scan, HAZARD_IDLE_BRANCH, OPERAND(instruction, true_label) == OPERAND(instruction, false_label));
        break;
    case SpvOpControlBarrier:
    case SpvOpMemoryBarrier:
        check_semantics(scan, OPERAND(instruction, scope), OPERAND(instruction, semantics), 0);
        break;
    case SpvOpLoad: check_read(scan, instruction); break;
    case SpvOpStore: check_write(scan, instruction); break;
    default: break;
    }
}

static void note_written(Scan *scan, const SpirvInstruction *root, uint32_t pointer) {
    scan->is_written[root->id] = true;
    vector_push(scan->arena, &scan->written, pointer);
}

// A pointer that goes anywhere but into a read or another pointer may be written through.
static void note_writes(Scan *scan, const SpirvInstruction *instruction) {
    SpvOp opcode = instruction->opcode;
    if (opcode == SpvOpLoad || opcode == SpvOpCopyObject || opcode == SpvOpSelect || opcode == SpvOpPhi ||
        spirv_is_access_chain(opcode) || (spirv_is_atomic(opcode) && opcode != SpvOpAtomicStore))
        return;
    SPIRV_FOR_EACH_ID (id, scan->module, instruction)
        if (spirv_pointee(scan->module, *id))
            visit_choices(scan, *id, MOST_CHOICES, note_written);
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
            spirv_constant_bits(scan->module, OPERAND(terminator, condition), &condition))
            vector_push(scan->arena, &next[i],
                        spirv_block_index(function, condition ? OPERAND(terminator, true_label)
                                                              : OPERAND(terminator, false_label)));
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

static void check_bindings(Scan *scan) {
    Vector(uint64_t) places = {0};
    SPIRV_FOR_EACH (position, binding, &scan->module->instructions, SpvOpDecorate) {
        if (!spirv_decorates(binding, SpvDecorationBinding))
            continue;
        const uint32_t *set =
            spirv_index_decoration(&scan->index, OPERAND(binding, target), SPIRV_NO_MEMBER, SpvDecorationDescriptorSet);
        uint64_t place = (uint64_t)(set ? *set : 0) << 32 | OPERAND(binding, parameter);
        for (uint32_t i = 0; i < places.count; i++)
            report(scan, HAZARD_BINDING, places.items[i] == place);
        vector_push(scan->arena, &places, place);
    }
}

uint32_t hazards_find(Arena *arena, const SpirvModule *module) {
    Scan scan = {arena, module, spirv_index(arena, module), arena_array(arena, bool, module->definitions.count)};
    SpirvInstruction **code = module->instructions.items;
    uint32_t body = scan.index.body;
    check_bindings(&scan);
    report(&scan, HAZARD_INTERFACE, hazards_in_interface(&scan.index));
    for (uint32_t position = 0; position < body; position++)
        check_instruction(&scan, code[position]);
    SpirvFunctions functions = spirv_functions(arena, module);
    // Functions are not in the order of their calls, so with several, any write to a global variable counts.
    for (uint32_t position = body; functions.count > 1 && position < module->instructions.count; position++)
        note_writes(&scan, code[position]);
    for (uint32_t position = body; position < module->instructions.count; position++) {
        if (code[position]->opcode == SpvOpVariable)
            scan.is_written[code[position]->id] = false;
        check_instruction(&scan, code[position]);
        note_writes(&scan, code[position]);
    }
    for (uint32_t i = 0; i < functions.count; i++)
        check_function(&scan, &functions.items[i]);
    return scan.found;
}
