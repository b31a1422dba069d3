// Atomics and barriers.
#include "frontend/spirv/records.h"
#include "frontend/spirv/safety.h"

enum {
    ORDERING = SpvMemorySemanticsAcquireMask | SpvMemorySemanticsReleaseMask | SpvMemorySemanticsAcquireReleaseMask |
               SpvMemorySemanticsSequentiallyConsistentMask,
    STORAGE = SpvMemorySemanticsUniformMemoryMask | SpvMemorySemanticsWorkgroupMemoryMask |
              SpvMemorySemanticsImageMemoryMask | SpvMemorySemanticsOutputMemoryMask,
};

// Older validators let these through, and Vulkan gives them no meaning that a translator could be held to.
static void note_forbidden_semantics(SpirvShader *shader) {
    shader_doubt(shader, "the module has memory semantics that Vulkan forbids (VUID-StandaloneSpirv-10865 to 10879)");
}

// The classes of memory that a scope and its semantics order.
static uint32_t covered_classes(SpirvShader *shader, SpvScope scope, uint32_t semantics) {
    if (!(semantics & ORDERING) != !(semantics & STORAGE) || semantics & SpvMemorySemanticsSequentiallyConsistentMask)
        note_forbidden_semantics(shader);
    if (!(semantics & ORDERING) || scope == SpvScopeInvocation)
        return 0;
    bool has_workgroup = world_has_workgroups(shader->world);
    return (semantics & SpvMemorySemanticsUniformMemoryMask ? MEMORY_BUFFER : 0) |
           (semantics & SpvMemorySemanticsWorkgroupMemoryMask && has_workgroup ? MEMORY_WORKGROUP : 0) |
           (semantics & SpvMemorySemanticsOutputMemoryMask ? shader_output_memory(shader) : 0) |
           (semantics & SpvMemorySemanticsImageMemoryMask ? MEMORY_IMAGE : 0);
}

static bool acquires(uint32_t semantics) {
    return semantics & ORDERING & ~SpvMemorySemanticsReleaseMask;
}

static bool releases(uint32_t semantics) {
    return semantics & ORDERING & ~SpvMemorySemanticsAcquireMask;
}

static uint32_t step_guarantees(SpvScope scope, uint32_t semantics) {
    return shader_scope_guarantees(scope) |
           (semantics & SpvMemorySemanticsMakeAvailableMask ? STEP_MAKES_AVAILABLE : 0) |
           (semantics & SpvMemorySemanticsMakeVisibleMask ? STEP_MAKES_VISIBLE : 0);
}

static Operation update_operation(SpvOp opcode) {
    switch (opcode) {
    case SpvOpAtomicIIncrement:
    case SpvOpAtomicIAdd: return OP_ADD;
    case SpvOpAtomicIDecrement:
    case SpvOpAtomicISub: return OP_SUB;
    case SpvOpAtomicSMin: return OP_SMIN;
    case SpvOpAtomicUMin: return OP_UMIN;
    case SpvOpAtomicSMax: return OP_SMAX;
    case SpvOpAtomicUMax: return OP_UMAX;
    case SpvOpAtomicAnd: return OP_AND;
    case SpvOpAtomicOr: return OP_OR;
    case SpvOpAtomicXor: return OP_XOR;
    case SpvOpAtomicFAddEXT: return OP_FADD;
    case SpvOpAtomicFMinEXT: return OP_FMIN;
    case SpvOpAtomicFMaxEXT: return OP_FMAX;
    default: return OPERATION_COUNT;
    }
}

static const SpirvValue *atomic_pointer(SpirvShader *shader, const SpirvInstruction *instruction) {
    const SpirvValue *pointer = shader_pointer(shader, instruction, 0);
    bool loads = instruction->opcode == SpvOpAtomicLoad, stores = instruction->opcode == SpvOpAtomicStore;
    shader_check_access(shader, pointer, (loads ? 0 : ACCESS_NO_WRITE) | (stores ? 0 : ACCESS_NO_READ),
                        loads    ? "an atomic load from"
                        : stores ? "an atomic store to"
                                 : "an atomic update of");
    switch (pointer->type->storage) {
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPhysicalStorageBuffer:
    case SpvStorageClassWorkgroup:
    case SpvStorageClassTaskPayloadWorkgroupEXT:
    case SpvStorageClassImage: return pointer;
    default: shader_forbidden(shader, "an atomic on memory that invocations do not share");
    }
}

static void lower_atomic(SpirvShader *shader, const SpirvInstruction *instruction, AtomicKind kind) {
    const SpirvValue *pointer = atomic_pointer(shader, instruction);
    const SpirvType *type = shader_type(shader, pointer->type->pointee);
    if (type->kind == SpvOpTypeVector)
        shader_unsupported(shader, "atomics on vectors");
    IrAtomic atomic = {kind, .width = type->width, .is_float = type->kind == SpvOpTypeFloat, .pointer = pointer->at[0]};
    shader_expect(shader, instruction, atomic.is_float || type->kind == SpvOpTypeInt);
    shader_expect(shader, instruction, kind == ATOMIC_STORE || instruction->type == type->id);
    if (kind == ATOMIC_UPDATE) {
        atomic.operation = update_operation(instruction->opcode);
        shader_expect(shader, instruction, operation_is(atomic.operation, TAKES_FLOATS) == atomic.is_float);
    }

    uint32_t semantics = shader_literal(shader, instruction, 2);
    atomic.covers = covered_classes(shader, shader_literal(shader, instruction, 1), semantics);
    if ((kind == ATOMIC_LOAD && releases(semantics)) || (kind == ATOMIC_STORE && acquires(semantics)))
        note_forbidden_semantics(shader);
    atomic.acquire_only = atomic.covers && !releases(semantics);
    atomic.release_only = atomic.covers && !acquires(semantics);
    ir_guarantee(shader->builder, shader_access_guarantees(shader, pointer) |
                                      step_guarantees(shader_literal(shader, instruction, 1), semantics) |
                                      (semantics & SpvMemorySemanticsVolatileMask ? GUARANTEE_VOLATILE : 0));

    if (kind == ATOMIC_COMPARE_EXCHANGE) {
        uint32_t unequal = shader_literal(shader, instruction, 3);
        if (releases(unequal) || (acquires(unequal) && !acquires(semantics)) || unequal & STORAGE & ~semantics)
            note_forbidden_semantics(shader);
        ir_guarantee_also(shader->builder, acquires(unequal) ? 0 : ACCESS_ORDERS_IF_EQUAL);
        shader_expect(shader, instruction, !atomic.is_float);
        atomic.value = *shader_operand_of(shader, instruction, 4, type);
        atomic.comparator = *shader_operand_of(shader, instruction, 5, type);
    } else if (instruction->opcode == SpvOpAtomicIIncrement || instruction->opcode == SpvOpAtomicIDecrement) {
        atomic.value = ir_constant(shader->builder, type->width, 1);
    } else if (kind != ATOMIC_LOAD) {
        atomic.value = *shader_operand_of(shader, instruction, 3, type);
    }
    SafetyGuard guard = safety_begin_access(shader, pointer, kind == ATOMIC_STORE ? NULL : type);
    IrValue old = ir_atomic(shader->builder, &atomic, NULL);
    safety_end_access(shader, guard, &old);
    if (kind != ATOMIC_STORE)
        shader_result(shader, instruction)->at[0] = old;
}

static void lower_barrier(SpirvShader *shader, const SpirvInstruction *instruction, bool waits) {
    BarrierWait wait = WAIT_NONE;
    bool is_alone = shader->dispatch.subgroups == SUBGROUPS_SINGLE; // in its subgroup
    if (waits) {
        SpvScope scope = shader_literal(shader, instruction, 0);
        if (scope != SpvScopeSubgroup && scope != SpvScopeWorkgroup)
            shader_forbidden(shader, "a barrier that waits for anything but a subgroup or a workgroup");
        wait = scope == SpvScopeWorkgroup ? WAIT_WORKGROUP : is_alone ? WAIT_NONE : WAIT_SUBGROUP;
    }
    SpvScope scope = shader_literal(shader, instruction, waits);
    uint32_t semantics = shader_literal(shader, instruction, waits + 1),
             covers = covered_classes(shader, scope, semantics);
    if (is_alone && scope == SpvScopeSubgroup)
        covers = 0;
    if (!wait && covers && !shader->has_fences) {
        diagnostics_limit(shader->diagnostics, "a memory barrier outside a kernel, which MSL has from 3.2");
        return;
    }
    // Only a fence has a scope in MSL.
    if (!wait && covers && scope != SpvScopeSubgroup)
        covers |= scope == SpvScopeWorkgroup ? REACHES_WORKGROUP : REACHES_ALL;
    ir_guarantee(shader->builder, covers ? step_guarantees(scope, semantics) : 0);
    if (waits)
        covers |= shader_implied_memory(shader);
    ir_barrier(shader->builder, wait, covers);
}

bool shader_lower_synchronization(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpAtomicLoad: lower_atomic(shader, instruction, ATOMIC_LOAD); return true;
    case SpvOpAtomicStore: lower_atomic(shader, instruction, ATOMIC_STORE); return true;
    case SpvOpAtomicExchange: lower_atomic(shader, instruction, ATOMIC_EXCHANGE); return true;
    case SpvOpAtomicCompareExchange: lower_atomic(shader, instruction, ATOMIC_COMPARE_EXCHANGE); return true;
    case SpvOpControlBarrier: lower_barrier(shader, instruction, true); return true;
    case SpvOpMemoryBarrier: lower_barrier(shader, instruction, false); return true;
    case SpvOpBeginInvocationInterlockEXT:
    case SpvOpEndInvocationInterlockEXT:
        ir_critical_section(shader->builder, instruction->opcode == SpvOpBeginInvocationInterlockEXT);
        return true;
    default:
        if (update_operation(instruction->opcode) == OPERATION_COUNT)
            return false;
        lower_atomic(shader, instruction, ATOMIC_UPDATE);
        return true;
    }
}
