// Variables, pointers, and plain loads and stores.
//
// A pointer carries the layout of what it points to, and what may be done through it, for as long as its variable is
// known. Once it has gone through a select, a phi or memory, its layout is the usual one for its type.
#include "frontend/spirv/dispatch.h"
#include "frontend/spirv/records.h"
#include "frontend/spirv/safety.h"
#include "spirv/grammar.h"

static bool is_local(SpvStorageClass storage) {
    return storage == SpvStorageClassFunction || storage == SpvStorageClassPrivate || storage == SpvStorageClassInput ||
           storage == SpvStorageClassOutput;
}

static SpirvType *pointee_of(SpirvShader *shader, const SpirvValue *pointer) {
    return shader_type(shader, pointer->type->pointee);
}

static const Shape *usual_shape(SpirvShader *shader, const SpirvValue *pointer) {
    SpvStorageClass storage = pointer->type->storage;
    if (is_local(storage) || storage == SpvStorageClassWorkgroup)
        return shader_natural_shape(shader, pointee_of(shader, pointer));
    if (storage != SpvStorageClassStorageBuffer && storage != SpvStorageClassPhysicalStorageBuffer)
        shader_unsupported(shader, arena_format(shader->arena, "a variable pointer to %s memory",
                                                spirv_enumerant_name("StorageClass", storage)));
    return shader_decorated_shape(shader, pointee_of(shader, pointer));
}

SpirvValue *shader_pointer(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index) {
    SpirvValue *pointer = shader_operand(shader, instruction, index);
    shader_expect(shader, instruction, pointer->type->kind == SpvOpTypePointer);
    shader->subject = instruction->operands[index];
    if (pointer->target == TARGET_MEMORY && !pointer->shape)
        pointer->shape = usual_shape(shader, pointer);
    return pointer;
}

static void compare_untraced_access(SpirvShader *shader) {
    if (shader->access_lost & shader->access_untraced)
        shader_doubt(shader, "a variable pointer may break a NonWritable or NonReadable decoration");
}

void shader_untrace(SpirvShader *shader, const SpirvValue *value) {
    if (value->type->scalar)
        return;
    if (value->record)
        shader_unsupported(shader, "a variable pointer to a stage variable");
    if (value->in_range)
        shader_unsupported(shader, "a variable pointer whose accesses are skipped out of range");
    if (value->target != TARGET_MEMORY)
        shader_unsupported(shader, "a variable pointer to a descriptor or a texel");
    if (value->shape && !shader_same_layout(shader, value->shape, usual_shape(shader, value)))
        shader_unsupported(shader, "a variable pointer whose layout does not follow from its type");
    shader->access_lost |= value->access & ~ACCESS_UNTRACED;
    compare_untraced_access(shader);
}

void shader_check_access(SpirvShader *shader, const SpirvValue *value, uint32_t limits, const char *what) {
    uint32_t broken = value->access & limits;
    if (broken)
        shader_forbidden(shader, arena_format(shader->arena, "%s %s", what,
                                              broken & ACCESS_NO_WRITE ? "read-only memory" : "NonReadable memory"));
    if (value->access & ACCESS_UNTRACED) {
        shader->access_untraced |= limits;
        compare_untraced_access(shader);
    }
}

static uint32_t marked_access(const Marks *marks) {
    return (is_marked(marks, MARK_NON_WRITABLE) ? ACCESS_NO_WRITE : 0) |
           (is_marked(marks, MARK_NON_READABLE) ? ACCESS_NO_READ : 0) |
           shader_marked_guarantees(marks) << ACCESS_GUARANTEES;
}

// ---- The scalars of something in memory

typedef struct {
    uint32_t offset, width;
    uint32_t size; // bytes
    bool is_float;
    uint32_t guarantees; // of the members that it lies in
} Cell;

static Cell *list_slots(SpirvShader *shader, const SpirvType *type, const Shape *shape, uint32_t offset, Cell *slot) {
    shader_spend(shader, 1);
    if (type->kind == SpvOpTypeStruct) {
        for (uint32_t i = 0; i < type->count; i++) {
            Cell *end =
                list_slots(shader, type->members[i], shape->members[i].shape, offset + shape->members[i].offset, slot);
            for (uint32_t marked = shader_marked_guarantees(shader_member_marks(shader, type, i)); slot < end; slot++)
                slot->guarantees |= marked;
        }
    } else if (type->count) {
        for (uint32_t i = 0; i < type->count; i++)
            slot = list_slots(shader, type->element, shape->element, offset + i * shape->stride, slot);
    } else {
        for (uint32_t i = 0; i < type->scalars; i++)
            *slot++ = (Cell){offset + i * 8, type->width, shape->size, type->kind == SpvOpTypeFloat};
    }
    return slot;
}

enum { FEW_SLOTS = 16 };

static const Cell *slots_of(SpirvShader *shader, const SpirvType *type, const Shape *shape, Cell few[FEW_SLOTS]) {
    if (type->scalars == TOO_MANY_SCALARS)
        shader_unsupported(shader, "a variable or a value with 65536 scalars or more");
    Cell *slots = type->scalars <= FEW_SLOTS ? few : arena_array(shader->arena, Cell, type->scalars);
    list_slots(shader, type, shape, 0, slots);
    return slots;
}

static IrValue slot_pointer(SpirvShader *shader, const SpirvValue *pointer, const Cell *slot) {
    return slot->offset ? ir_offset(shader->builder, pointer->at[0], slot->offset) : pointer->at[0];
}

// Adds what the slot's members ask for, and returns the bits that held before.
static uint32_t guarantee_slot(SpirvShader *shader, const SpirvValue *pointer, const Cell *slot) {
    SpirvValue part = {pointer->type, .access = pointer->access | slot->guarantees << ACCESS_GUARANTEES};
    return ir_guarantee_also(shader->builder, slot->guarantees ? shader_access_guarantees(shader, &part) : 0);
}

// Only 0 and 1 are ever stored in a shared bool, so any other content is as undefined as an uninitialised one.
IrValue shader_load_shared_bool(IrBuilder *builder, IrValue address, uint32_t width) {
    IrValue bits = ir_load(builder, address, width, false);
    IrValue is_true = ir_unary(builder, OP_NOT, ir_binary(builder, OP_EQ, bits, ir_constant(builder, width, 0)));
    return ir_poison_if(builder, ir_binary(builder, OP_ULT, ir_constant(builder, width, 1), bits), is_true);
}

SpirvValue *shader_load(SpirvShader *shader, const SpirvValue *pointer) {
    SpirvValue *value = shader_new_value(shader, pointee_of(shader, pointer));
    if (pointer->record) {
        shader_access_record(shader, pointer->record, value->type, value->at, NULL);
        return value;
    }
    Cell few[FEW_SLOTS];
    const Cell *slots = slots_of(shader, value->type, pointer->shape, few);
    SafetyGuard guard = safety_begin_access(shader, pointer, value->type);
    for (uint32_t i = 0; i < value->type->scalars; i++) {
        IrValue address = slot_pointer(shader, pointer, &slots[i]);
        uint32_t outer = guarantee_slot(shader, pointer, &slots[i]);
        value->at[i] = slots[i].width == 1 && !is_local(pointer->type->storage)
                           ? shader_load_shared_bool(shader->builder, address, slots[i].size * 8)
                           : ir_load(shader->builder, address, slots[i].width, slots[i].is_float);
        ir_guarantee(shader->builder, outer);
    }
    safety_end_access(shader, guard, value->at);
    return value;
}

void shader_store(SpirvShader *shader, const SpirvValue *pointer, const IrValue *scalars) {
    const SpirvType *type = pointee_of(shader, pointer);
    if (pointer->record) {
        shader_access_record(shader, pointer->record, type, NULL, scalars);
        return;
    }
    Cell few[FEW_SLOTS];
    const Cell *slots = slots_of(shader, type, pointer->shape, few);
    SafetyGuard guard = safety_begin_access(shader, pointer, NULL);
    for (uint32_t i = 0; i < type->scalars; i++) {
        IrValue scalar = scalars[i];
        if (slots[i].width == 1 && !is_local(pointer->type->storage))
            scalar = ir_convert(shader->builder, OP_ZEXT, scalar, slots[i].size * 8);
        uint32_t outer = guarantee_slot(shader, pointer, &slots[i]);
        ir_store(shader->builder, slot_pointer(shader, pointer, &slots[i]), scalar);
        ir_guarantee(shader->builder, outer);
    }
    safety_end_access(shader, guard, NULL);
}

// ---- Variables

void shader_allocate_local(SpirvShader *shader, SpirvValue *pointer) {
    SpirvType *type = pointee_of(shader, pointer);
    pointer->shape = shader_natural_shape(shader, type);
    Cell few[FEW_SLOTS];
    const Cell *slots = slots_of(shader, type, pointer->shape, few);
    IrField *fields = arena_array(shader->arena, IrField, type->scalars);
    for (uint32_t i = 0; i < type->scalars; i++)
        fields[i] = (IrField){slots[i].offset, slots[i].width};
    pointer->at[0] = ir_local(shader->builder, fields, type->scalars);
}

static void lower_local(SpirvShader *shader, const SpirvInstruction *variable, SpirvValue *pointer) {
    shader_allocate_local(shader, pointer);
    if (pointer->type->storage == SpvStorageClassInput) {
        shader_read_input(shader, variable, pointer);
        pointer->access = ACCESS_NO_WRITE;
    } else if (variable->count > 1) {
        shader_store(shader, pointer, shader_operand_of(shader, variable, 1, pointee_of(shader, pointer)));
    } else {
        shader_zero_variable(shader, pointer);
    }
}

static Referent descriptor_target(const SpirvShader *shader, uint32_t object) {
    ObjectKind kind = shader->world->objects.items[object].kind;
    return kind == OBJECT_IMAGE || kind == OBJECT_SAMPLER ? TARGET_HANDLE : TARGET_MEMORY;
}

void shader_lower_variable(SpirvShader *shader, const SpirvInstruction *variable) {
    const SpirvType *type = shader_variable_type(shader, variable);
    SpirvValue *pointer = shader_result(shader, variable);
    pointer->access = 0;
    if (shader_lower_record_variable(shader, variable, pointer))
        return;
    if (is_local(pointer->type->storage)) {
        lower_local(shader, variable, pointer);
        return;
    }
    const Entity *entity = shader_entity(shader, variable->id);
    pointer->object = entity->variable.object;
    const WorldObject *object = &shader->world->objects.items[pointer->object];
    if (!pointer->object)
        shader_unsupported(shader, arena_format(shader->arena, "%s variables",
                                                spirv_enumerant_name("StorageClass", pointer->type->storage)));
    if (object->kind == OBJECT_OPAQUE) {
        const SpirvType *element = is_array(type) ? type->element : type;
        shader_unsupported(shader, arena_format(shader->arena, "descriptors of %s", spirv_opcode_name(element->kind)));
    }
    pointer->shape = object->variables.items[entity->variable.index].shape;
    pointer->access = marked_access(&entity->marks) | (object->read_only ? ACCESS_NO_WRITE : 0) |
                      (object->uniform ? ACCESS_UNIFORM : 0);
    if (object->kind != OBJECT_WORKGROUP && is_array(type)) {
        pointer->target = TARGET_DESCRIPTORS;
    } else {
        pointer->target = descriptor_target(shader, pointer->object);
        pointer->at[0] = ir_object(shader->builder, pointer->object, 0);
    }
}

// ---- Access chains

// [SPIR-V, OpAccessChain]: an index is signed, whatever its type says.
static IrValue chain_index(SpirvShader *shader, const SpirvInstruction *chain, uint32_t operand) {
    const SpirvValue *index = shader_lanes(shader, chain, operand, SpvOpTypeInt, 1, 0);
    return index->type->width < 32 ? ir_convert(shader->builder, OP_SEXT, index->at[0], 32) : index->at[0];
}

static IrValue descriptor_at(SpirvShader *shader, uint32_t object, uint32_t count, IrValue index) {
    IrBuilder *builder = shader->builder;
    uint32_t width = ir_width(builder, index);
    if (width > 32 || count != shader->world->objects.items[object].elements) {
        IrValue last = ir_constant(builder, width, count ? count - 1 : INT32_MAX);
        IrValue outside = ir_binary(builder, OP_ULT, last, index);
        index = ir_poison_if(builder, outside, ir_convert(builder, OP_ZEXT, index, 32));
    }
    return ir_object(builder, object, index);
}

// How far apart the elements of the array that a pointer points into are.
static uint32_t pointer_stride(SpirvShader *shader, const SpirvValue *pointer) {
    if (pointer->target != TARGET_MEMORY)
        shader_unsupported(shader, "pointer arithmetic on descriptors");
    if (is_local(pointer->type->storage) || pointer->type->storage == SpvStorageClassWorkgroup)
        return pointer->shape->size;
    uint32_t stride = shader_marks(shader, pointer->type->id)->literal[MARK_ARRAY_STRIDE];
    if (!stride && !pointer->stride)
        shader_unsupported(shader, "arithmetic on a variable pointer with no ArrayStride");
    return stride ? stride : pointer->stride;
}

static void lower_access_chain(SpirvShader *shader, const SpirvInstruction *chain, bool steps_first) {
    IrBuilder *builder = shader->builder;
    const SpirvValue *base = shader_pointer(shader, chain, 0);
    SpirvValue *result = shader_result(shader, chain);
    SpirvType *result_type = result->type;
    shader_expect(shader, chain, result_type->kind == SpvOpTypePointer && result_type->storage == base->type->storage);
    *result = *base;
    result->type = result_type;
    IrValue address = base->at[0];
    if (steps_first)
        address = ir_advance(builder, address, chain_index(shader, chain, 1), true, pointer_stride(shader, base));
    const SpirvType *type = pointee_of(shader, base);
    for (uint32_t i = 1 + steps_first; i < chain->count; i++) {
        const Shape *shape = result->shape;
        result->stride = 0;
        if (result->target == TARGET_DESCRIPTORS) {
            address = descriptor_at(shader, result->object, type->count, chain_index(shader, chain, i));
            result->target = descriptor_target(shader, result->object);
            type = type->element;
        } else if (result->record) {
            uint32_t member = type->members ? shader_literal(shader, chain, i) : 0;
            shader_expect(shader, chain, member < type->count && !steps_first);
            result->record = shader_record_part(shader, result->record, type, chain_index(shader, chain, i));
            type = type->members ? type->members[member] : type->element;
        } else if (type->kind == SpvOpTypeStruct) {
            uint32_t member = shader_literal(shader, chain, i);
            shader_expect(shader, chain, member < type->count);
            if (!is_local(result_type->storage) && result_type->storage != SpvStorageClassWorkgroup)
                result->access |= marked_access(shader_member_marks(shader, type, member));
            address = ir_offset(builder, address, shape->members[member].offset);
            result->shape = shape->members[member].shape;
            type = type->members[member];
        } else {
            shader_expect(shader, chain, type->element && !is_handle(type));
            IrValue index = safety_index(shader, result, address, type, chain_index(shader, chain, i));
            address = ir_element(builder, address, index, shape->stride, type->count);
            result->shape = shape->element;
            result->stride = shape->stride;
            type = type->element;
        }
    }
    shader_expect(shader, chain, type->id == result_type->pointee);
    result->at[0] = address;
}

// ---- Loads and stores

static const SpirvValue *plain_pointer(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t index,
                                       bool writes) {
    const SpirvValue *pointer = shader_pointer(shader, instruction, index);
    if (pointer->target == TARGET_TEXEL)
        shader_forbidden(shader, "a plain load or store through a texel pointer");
    if (pointer->target != TARGET_MEMORY)
        shader_unsupported(shader, "copying descriptors");
    shader_check_access(shader, pointer, writes ? ACCESS_NO_WRITE : ACCESS_NO_READ,
                        writes ? "a store to" : "a load from");
    return pointer;
}

static SpirvValue *load_handles(SpirvShader *shader, const SpirvValue *pointer) {
    SpirvValue *value = shader_new_value(shader, pointee_of(shader, pointer));
    value->access = pointer->access;
    if (pointer->target == TARGET_HANDLE) {
        // A load from past an array of descriptors is undefined behaviour. The handle is then poison, and so is this.
        if (!ir_is_constant(shader->builder, pointer->at[0], &(uint64_t){0}))
            ir_require(shader->builder, ir_binary(shader->builder, OP_EQ, pointer->at[0], pointer->at[0]));
        for (uint32_t i = 0; i < value->type->scalars; i++)
            value->at[i] = pointer->at[0];
        return value;
    }
    for (uint32_t i = 0; i < value->type->scalars; i++) {
        IrValue element = ir_constant(shader->builder, 32, i / value->type->element->scalars);
        value->at[i] = ir_object(shader->builder, pointer->object, element);
    }
    return value;
}

static void lower_load(SpirvShader *shader, const SpirvInstruction *load) {
    const SpirvValue *pointer = shader_pointer(shader, load, 0);
    shader_expect(shader, load, pointer->type->pointee == load->type);
    bool of_handles = pointer->type->storage == SpvStorageClassUniformConstant;
    shader_memory_operands(shader, load, 1, pointer);
    shader->result =
        of_handles ? load_handles(shader, pointer) : shader_load(shader, plain_pointer(shader, load, 0, false));
}

static void lower_array_length(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    const SpirvValue *pointer = shader_pointer(shader, instruction, 0);
    const SpirvType *block = pointee_of(shader, pointer);
    uint32_t member = shader_word(shader, instruction, 1);
    shader_expect(shader, instruction,
                  block->members && member < block->count && block->members[member]->kind == SpvOpTypeRuntimeArray);
    if (pointer->type->storage == SpvStorageClassPhysicalStorageBuffer)
        shader_forbidden(shader, "OpArrayLength of a physical storage buffer");
    const ShapeMember *array = &pointer->shape->members[member];
    IrValue size = ir_buffer_size(builder, pointer->at[0]);
    IrValue offset = ir_constant(builder, 32, array->offset);
    IrValue stride = ir_constant(builder, 32, array->shape->stride), bytes = ir_binary(builder, OP_SUB, size, offset);
    // Translators that may rely on a first element count the others, and the same terms need no solver.
    IrValue length = shader->world->counts_past_first
                         ? ir_binary(builder, OP_ADD, ir_constant(builder, 32, 1),
                                     ir_binary(builder, OP_UDIV, ir_binary(builder, OP_SUB, bytes, stride), stride))
                         : ir_binary(builder, OP_UDIV, bytes, stride);
    length = ir_poison_if(builder, ir_binary(builder, OP_ULT, size, offset), length);
    SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeInt, 1);
    result->at[0] = ir_convert(builder, OP_ZEXT, length, result->type->width);
}

static void lower_pointer_comparison(SpirvShader *shader, const SpirvInstruction *instruction) {
    IrBuilder *builder = shader->builder;
    const SpirvValue *a = shader_pointer(shader, instruction, 0), *b = shader_pointer(shader, instruction, 1);
    if (a->target != TARGET_MEMORY || b->target != TARGET_MEMORY)
        shader_unsupported(shader, "comparing pointers to descriptors or texels");
    if (instruction->opcode == SpvOpPtrDiff) {
        IrValue bytes = ir_binary(builder, OP_SUB, a->at[0], b->at[0]);
        IrValue elements = ir_binary(builder, OP_SDIV, bytes, ir_constant(builder, 64, pointer_stride(shader, a)));
        SpirvValue *result = shader_result_lanes(shader, instruction, SpvOpTypeInt, 1);
        result->at[0] = ir_convert(builder, OP_SEXT, elements, result->type->width);
        return;
    }
    IrValue equal = ir_same_address(builder, a->at[0], b->at[0]);
    shader_result_lanes(shader, instruction, SpvOpTypeBool, 1)->at[0] =
        instruction->opcode == SpvOpPtrEqual ? equal : ir_unary(builder, OP_NOT, equal);
}

bool shader_lower_memory(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpVariable:
        shader_expect(shader, instruction, shader_word(shader, instruction, 0) == SpvStorageClassFunction);
        shader_lower_variable(shader, instruction);
        return true;
    case SpvOpLoad: lower_load(shader, instruction); return true;
    case SpvOpStore: {
        const SpirvValue *pointer = plain_pointer(shader, instruction, 0, true);
        shader_memory_operands(shader, instruction, 2, pointer);
        shader_store(shader, pointer, shader_operand_of(shader, instruction, 1, pointee_of(shader, pointer)));
        return true;
    }
    case SpvOpCopyMemory: {
        const SpirvValue *target = plain_pointer(shader, instruction, 0, true);
        const SpirvValue *source = plain_pointer(shader, instruction, 1, false);
        shader_expect(shader, instruction, target->type->pointee == source->type->pointee);
        // [SPIR-V, OpCopyMemory] The first memory operands are the target's, and the source's too if there are no more.
        uint32_t second = shader_memory_operands(shader, instruction, 2, source);
        if (second < instruction->count)
            shader_memory_operands(shader, instruction, second, source);
        const SpirvValue *value = shader_load(shader, source);
        shader_memory_operands(shader, instruction, 2, target);
        shader_store(shader, target, value->at);
        return true;
    }
    case SpvOpAccessChain:
    case SpvOpInBoundsAccessChain: lower_access_chain(shader, instruction, false); return true;
    case SpvOpPtrAccessChain:
    case SpvOpInBoundsPtrAccessChain: lower_access_chain(shader, instruction, true); return true;
    case SpvOpArrayLength: lower_array_length(shader, instruction); return true;
    case SpvOpPtrEqual:
    case SpvOpPtrNotEqual:
    case SpvOpPtrDiff: lower_pointer_comparison(shader, instruction); return true;
    default: return false;
    }
}
