// Faults that edit the module: instructions are moved, dropped, repeated or misread, then translated correctly.
#include "translator/reference/faults.h"

#include "spirv/edit.h"
#include "spirv/grammar.h"

static uint32_t uses_in(const SpirvModule *module, const SpirvInstruction *instruction, uint32_t value) {
    uint32_t count = 0;
    SPIRV_FOR_EACH_ID (id, module, instruction)
        count += *id == value;
    return count;
}

// In the rest of the function.
static uint32_t uses_after(const SpirvModule *module, uint32_t position) {
    SpirvInstruction **instructions = module->instructions.items;
    uint32_t count = 0;
    for (uint32_t i = position + 1; instructions[i]->opcode != SpvOpFunctionEnd; i++)
        count += uses_in(module, instructions[i], instructions[position]->id);
    return count;
}

// Phis can use a value before its definition.
static bool is_unused(const SpirvModule *module, uint32_t position) {
    SPIRV_FOR_EACH (i, phi, &module->instructions, SpvOpPhi)
        if (uses_in(module, phi, module->instructions.items[position]->id))
            return false;
    return uses_after(module, position) == 0;
}

static SpvStorageClass storage_at(const SpirvModule *module, const SpirvInstruction *access) {
    return spirv_storage_class(module, OPERAND(access, pointer));
}

static bool is_in_buffer(const SpirvModule *module, const SpirvInstruction *access) {
    SpvStorageClass storage = storage_at(module, access);
    return storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassPhysicalStorageBuffer ||
           storage == SpvStorageClassUniform;
}

static bool has_effect(SpvOp opcode) {
    return spirv_is_atomic(opcode) || spirv_is_barrier(opcode) || opcode == SpvOpStore || opcode == SpvOpCopyMemory ||
           opcode == SpvOpImageWrite || opcode == SpvOpFunctionCall || opcode == SpvOpDemoteToHelperInvocationEXT;
}

// Moves an instruction below the next one with an effect, if that is one that it `passes` and no use comes between.
static void sink(SpirvModule *module, uint32_t position, bool (*passes)(SpvOp opcode)) {
    SpirvInstruction **instructions = module->instructions.items;
    SpirvInstruction *moved = instructions[position];
    uint32_t target = position;
    for (uint32_t i = position + 1; !spirv_is_terminator(instructions[i]->opcode); i++) {
        SpvOp opcode = instructions[i]->opcode;
        bool is_stop = moved->id ? uses_in(module, instructions[i], moved->id) : opcode == SpvOpLoad;
        bool is_private = opcode == SpvOpStore && storage_at(module, instructions[i]) == SpvStorageClassFunction;
        if (is_stop || (has_effect(opcode) && !passes(opcode) && !is_private))
            break;
        if (passes(opcode))
            target = i;
    }
    memmove(instructions + position, instructions + position + 1, (target - position) * sizeof *instructions);
    instructions[target] = moved;
}

void fault_load_past_atomic(SpirvModule *module, uint32_t position) {
    const SpirvInstruction *load = module->instructions.items[position];
    if (load->opcode == SpvOpLoad && is_in_buffer(module, load))
        sink(module, position, spirv_is_atomic);
}

void fault_read_past_atomic(SpirvModule *module, uint32_t position) {
    if (module->instructions.items[position]->opcode == SpvOpImageRead)
        sink(module, position, spirv_is_atomic);
}

void fault_store_past_atomic(SpirvModule *module, uint32_t position) {
    const SpirvInstruction *store = module->instructions.items[position];
    if (store->opcode == SpvOpStore && is_in_buffer(module, store))
        sink(module, position, spirv_is_atomic);
}

void fault_load_past_barrier(SpirvModule *module, uint32_t position) {
    const SpirvInstruction *load = module->instructions.items[position];
    if (load->opcode == SpvOpLoad &&
        (is_in_buffer(module, load) || storage_at(module, load) == SpvStorageClassWorkgroup))
        sink(module, position, spirv_is_barrier);
}

static bool is_unsigned_atomic_result(const SpirvModule *module, uint32_t id) {
    const SpirvInstruction *type = spirv_definition(module, spirv_type_of(module, id));
    return spirv_is_atomic(spirv_definition(module, id)->opcode) && type->opcode == SpvOpTypeInt &&
           !OPERAND(type, signedness);
}

// The opcode itself, if it has no such twin.
static SpvOp unsigned_twin(SpvOp opcode) {
    static const SpvOp twins[][2] = {
        {SpvOpShiftRightArithmetic, SpvOpShiftRightLogical},
        {SpvOpSDiv, SpvOpUDiv},
        {SpvOpSConvert, SpvOpUConvert},
        {SpvOpSLessThan, SpvOpULessThan},
        {SpvOpSLessThanEqual, SpvOpULessThanEqual},
        {SpvOpSGreaterThan, SpvOpUGreaterThan},
        {SpvOpSGreaterThanEqual, SpvOpUGreaterThanEqual},
    };
    for (size_t i = 0; i < COUNT_OF(twins); i++)
        if (opcode == twins[i][0])
            return twins[i][1];
    return opcode;
}

void fault_result_sign(SpirvModule *module, uint32_t position) {
    SpirvInstruction *user = module->instructions.items[position];
    if (unsigned_twin(user->opcode) != user->opcode && is_unsigned_atomic_result(module, user->operands[0]))
        user->opcode = unsigned_twin(user->opcode);
}

void fault_constant_sign(SpirvModule *module, uint32_t position) {
    SpirvInstruction *constant = module->instructions.items[position];
    if (constant->opcode == SpvOpSpecConstantOp)
        OPERAND(constant, opcode) = unsigned_twin(OPERAND(constant, opcode));
}

void fault_conversion_sign(SpirvModule *module, uint32_t position) {
    SpirvInstruction *conversion = module->instructions.items[position];
    if (conversion->opcode == SpvOpConvertUToF)
        conversion->opcode = SpvOpConvertSToF;
}

void fault_swapped_product(SpirvModule *module, uint32_t position) {
    SpirvInstruction *product = module->instructions.items[position];
    if (product->opcode != SpvOpMatrixTimesMatrix)
        return;
    uint32_t left = product->operands[0], right = product->operands[1];
    if (spirv_type_of(module, left) == spirv_type_of(module, right)) {
        product->operands[0] = right;
        product->operands[1] = left;
    }
}

// Only where it is the last of the image operands.
void fault_dropped_offset(SpirvModule *module, uint32_t position) {
    SpirvInstruction *it = module->instructions.items[position];
    if ((it->opcode == SpvOpImageSampleImplicitLod || it->opcode == SpvOpImageSampleExplicitLod ||
         it->opcode == SpvOpImageFetch) &&
        it->count > 2 && it->operands[2] / SpvImageOperandsConstOffsetMask == 1) {
        it->operands[2] -= SpvImageOperandsConstOffsetMask;
        it->count--;
    }
}

// Inserts a copy of an instruction, with an id of its own.
static SpirvInstruction *repeat(SpirvModule *module, const SpirvInstruction *original, uint32_t position) {
    SpirvInstruction *copy = spirv_copy(module, original);
    spirv_insert(module, position, copy);
    return copy;
}

typedef struct {
    SpirvModule *module;
    uint32_t position;
    uint32_t budget; // of instructions
} Replay;

// Computes a value again at a later position, loading its variables again.
static void evaluate_again(uint32_t *id, void *context) {
    Replay *replay = context;
    const SpirvInstruction *definition = spirv_definition(replay->module, *id);
    SpvOp opcode = definition->opcode;
    bool is_pure = spirv_is_composite(opcode) || spirv_is_conversion(opcode) || spirv_is_arithmetic(opcode) ||
                   opcode == SpvOpExtInst;
    if (!replay->budget || !(is_pure || opcode == SpvOpLoad || opcode == SpvOpImageTexelPointer))
        return;
    replay->budget--;
    SpirvInstruction *copy = repeat(replay->module, definition, replay->position);
    *id = copy->id;
    if (opcode != SpvOpLoad)
        spirv_visit_ids(replay->module, copy, evaluate_again, replay); // each operand goes in front of its user
}

void fault_stale_coordinate(SpirvModule *module, uint32_t position) {
    SpirvInstruction *atomic = module->instructions.items[position];
    Replay replay = {module, position, 32};
    if (spirv_is_atomic(atomic->opcode) && storage_at(module, atomic) == SpvStorageClassImage)
        evaluate_again(&OPERAND(atomic, pointer), &replay);
}

void fault_split_atomic(SpirvModule *module, uint32_t position) {
    SpirvInstruction *atomic = module->instructions.items[position];
    if (atomic->opcode != SpvOpAtomicIAdd)
        return;
    SpirvInstruction *sum =
        spirv_make(module, SpvOpIAdd, atomic->type, SPIRV_WORDS(atomic->id, OPERAND(atomic, value)));
    spirv_insert(module, position + 1, sum);
    spirv_insert(
        module, position + 2,
        spirv_make(module, SpvOpAtomicStore, 0,
                   SPIRV_WORDS(OPERAND(atomic, pointer), OPERAND(atomic, scope), OPERAND(atomic, semantics), sum->id)));
    atomic->opcode = SpvOpAtomicLoad;
    atomic->count--;
}

void fault_dropped_call(SpirvModule *module, uint32_t position) {
    const SpirvInstruction *call = module->instructions.items[position];
    if (call->opcode == SpvOpFunctionCall && spirv_opcode_of(module, call->type) != SpvOpTypeVoid &&
        is_unused(module, position))
        spirv_remove(module, position, 1);
}

void fault_dropped_atomic(SpirvModule *module, uint32_t position) {
    const SpirvInstruction *atomic = module->instructions.items[position];
    if (atomic->opcode == SpvOpAtomicXor && is_unused(module, position))
        spirv_remove(module, position, 1);
}

void fault_repeated_atomic(SpirvModule *module, uint32_t position) {
    const SpirvInstruction *atomic = module->instructions.items[position];
    if (atomic->opcode == SpvOpAtomicIAdd && uses_after(module, position) > 1)
        repeat(module, atomic, position + 1);
}

void fault_array_stride(SpirvModule *module, uint32_t position) {
    SpirvInstruction *decoration = module->instructions.items[position];
    if (!spirv_decorates(decoration, SpvDecorationArrayStride))
        return;
    const SpirvInstruction *array = spirv_definition(module, OPERAND(decoration, target));
    const SpirvInstruction *element =
        array->opcode == SpvOpTypeArray ? spirv_definition(module, OPERAND(array, element_type)) : NULL;
    if (element && element->opcode == SpvOpTypeInt)
        OPERAND(decoration, parameter) = OPERAND(element, width) / 8;
}

static void drop_decoration(SpirvModule *module, uint32_t position, SpvDecoration decoration) {
    const SpirvInstruction *it = module->instructions.items[position];
    if ((it->opcode == SpvOpDecorate || it->opcode == SpvOpMemberDecorate) && OPERAND(it, decoration) == decoration)
        spirv_remove(module, position, 1);
}

void fault_ignored_row_major(SpirvModule *module, uint32_t position) {
    drop_decoration(module, position, SpvDecorationRowMajor);
}

void fault_dropped_component(SpirvModule *module, uint32_t position) {
    const SpirvInstruction *it = module->instructions.items[position];
    if (it->opcode == SpvOpDecorate && spirv_storage_class(module, OPERAND(it, target)) == SpvStorageClassInput &&
        spirv_find_global(module, SpvOpEntryPoint, SPIRV_WORDS(SpvExecutionModelVertex)))
        drop_decoration(module, position, SpvDecorationComponent);
}

void fault_dropped_volatile(SpirvModule *module, uint32_t position) {
    drop_decoration(module, position, SpvDecorationVolatile);
}

void fault_dropped_coherent(SpirvModule *module, uint32_t position) {
    drop_decoration(module, position, SpvDecorationCoherent);
}

void fault_dropped_interlock(SpirvModule *module, uint32_t position) {
    const SpirvInstruction *it = module->instructions.items[position];
    if (it->opcode == SpvOpExecutionMode && OPERAND(it, mode) >= SpvExecutionModePixelInterlockOrderedEXT &&
        OPERAND(it, mode) <= SpvExecutionModeSampleInterlockUnorderedEXT)
        spirv_remove(module, position, 1);
}
