// Faults that edit the plan of an atomic: its type, its operands, its address or its guard.
#include "translator/reference/faults.h"

static bool is_native(const Atomic *atomic) {
    return atomic->texel.texture && !atomic->backing;
}

static void take_declared_sign(Lowering *lowering, Atomic *atomic) {
    Numeric declared = type_numeric(lowering, spirv_pointee(lowering->module, OPERAND(atomic->instruction, pointer)));
    if (declared.kind != LANE_FLOAT && declared.width == 32)
        atomic->cell = declared;
}

void fault_texture_sign(Lowering *lowering, Atomic *atomic) {
    if (is_native(atomic))
        take_declared_sign(lowering, atomic);
}

void fault_pointer_sign(Lowering *lowering, Atomic *atomic) {
    if (!atomic->texel.texture)
        take_declared_sign(lowering, atomic);
}

void fault_backing_sign(Lowering *lowering, Atomic *atomic) {
    if (atomic->backing)
        take_declared_sign(lowering, atomic);
}

void fault_exchange_operands(Lowering *lowering, Atomic *atomic) {
    (void)lowering;
    uint32_t comparator = atomic->comparator;
    if (comparator) {
        atomic->comparator = atomic->operand;
        atomic->operand = comparator;
    }
}

void fault_decrement_adds(Lowering *lowering, Atomic *atomic) {
    (void)lowering;
    if (atomic->instruction->opcode == SpvOpAtomicIDecrement)
        atomic->operation = "fetch_add";
}

void fault_dropped_layer(Lowering *lowering, Atomic *atomic) {
    (void)lowering;
    if (atomic->texel.layer)
        atomic->texel.layer = "0u";
}

void fault_unpadded_pitch(Lowering *lowering, Atomic *atomic) {
    if (atomic->pitch)
        atomic->pitch = lowering_format(lowering, "%s.get_width()", atomic->texel.texture);
}

void fault_transposed_address(Lowering *lowering, Atomic *atomic) {
    (void)lowering;
    const char *y = atomic->texel.y;
    if (atomic->backing && y) {
        atomic->texel.y = atomic->texel.x;
        atomic->texel.x = y;
    }
}

void fault_cube_face(Lowering *lowering, Atomic *atomic) {
    (void)lowering;
    const char *face = atomic->texel.face;
    if (face && atomic->texel.layer) {
        atomic->texel.face = atomic->texel.layer;
        atomic->texel.layer = face;
    }
}

static const SpirvInstruction *pointer_of(Lowering *lowering, const Atomic *atomic) {
    return spirv_origin(lowering->module, OPERAND(atomic->instruction, pointer));
}

void fault_unfolded_texel_buffer(Lowering *lowering, Atomic *atomic) {
    if (!is_native(atomic) || !atomic->texel.y)
        return;
    const SpirvInstruction *pointer = pointer_of(lowering, atomic);
    if (OPERAND(lowering_definition(lowering, atomic->texel.image), dim) == SpvDimBuffer) {
        atomic->texel.x = value_as(lowering, OPERAND(pointer, coordinate), LANE_UNSIGNED);
        atomic->texel.y = "0u";
    }
}

// A lane's address has the form `&((SPACE TYPE*)VECTOR)[LANE]`.
static bool is_lane(const Atomic *atomic) {
    const char *end = atomic->address ? strrchr(atomic->address, '[') : NULL;
    return end && strncmp(atomic->address, "&((", 3) == 0 && end[-1] == ')';
}

static const char *first_element(Lowering *lowering, const char *subscripted) {
    const char *bracket = strrchr(subscripted, '[');
    if (!bracket || subscripted[strlen(subscripted) - 1] != ']')
        return subscripted;
    return lowering_format(lowering, "%.*s[0]", (int)(bracket - subscripted), subscripted);
}

void fault_first_lane(Lowering *lowering, Atomic *atomic) {
    if (is_lane(atomic))
        atomic->address = first_element(lowering, atomic->address);
}

void fault_lane_address(Lowering *lowering, Atomic *atomic) {
    const char *vector =
        is_lane(atomic) && strcmp(atomic->space, "threadgroup") == 0 ? strstr(atomic->address, "*)&") : NULL;
    if (!vector)
        return;
    const char *lane = strrchr(vector, '[');
    atomic->address = lowering_format(lowering, "%.*s%s", (int)(lane - vector) - 3, vector + 2, lane);
}

void fault_first_descriptor(Lowering *lowering, Atomic *atomic) {
    if (is_native(atomic))
        atomic->texel.texture = first_element(lowering, atomic->texel.texture);
}

void fault_dropped_guard(Lowering *lowering, Atomic *atomic) {
    (void)lowering;
    atomic->guarded = false;
}

void fault_workgroup_as_device(Lowering *lowering, Atomic *atomic) {
    (void)lowering;
    atomic->space = "device";
}

void fault_vector_subscript(Lowering *lowering, Atomic *atomic) {
    if (!atomic->backing || !atomic->texel.z)
        return;
    atomic->texel = (Texel){atomic->texel.image, atomic->texel.texture, texel_position(lowering, &atomic->texel)};
}

void fault_nested_texel_pointer(Lowering *lowering, Atomic *atomic) {
    if (!atomic->texel.texture || lowering->function->id == OPERAND(lowering->entry, entry_point))
        return;
    *lowering->translation =
        (Translation){.status = TRANSLATION_CRASHED, .message = "internal error: a texel pointer has no variable"};
    longjmp(lowering->escape, 1);
}
