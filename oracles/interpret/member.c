#include "oracles/interpret/member.h"

#include <math.h>

static Value shared_input(const Invocation *invocation, InputKey key, InputUse use) {
    const Input *input = inputs_get(invocation->inputs, key, use, 0);
    return (Value){input->value, .origin = inputs_origin(invocation->inputs, input)};
}

bool member_starts_as_helper(const Invocation *invocation) {
    // By member. An edge of the primitive leaves out no fragment, the right column, the lower row, or both.
    static const uint8_t uncovered[] = {0x0, 0xa, 0xc, 0xe};
    if (!invocation->program->world->runs_helpers)
        return false;
    InputKey key = {INPUT_BUILT_IN, 32, SpvBuiltInHelperInvocation, .detail = 1};
    return uncovered[shared_input(invocation, key, USE_INTEGER).bits % COUNT_OF(uncovered)] >>
               invocation->member->index &
           1;
}

bool member_is_helper(const Invocation *invocation) {
    const IrProgram *program = invocation->program;
    return invocation->discarded || (program->world->runs_helpers && invocation->slots[program->helper_slot].bits);
}

static bool is_flat(const World *world, uint32_t location) {
    for (const WorldVarying *it = world->varyings.items; it < vector_end(&world->varyings); it++)
        if (!it->is_output && it->location == location && it->interpolation & INTERPOLATION_FLAT)
            return true;
    return false;
}

// Three fragments take any values. Where all vertices have the same w, the fourth lies in their plane.
static Value interpolate(const Invocation *invocation, InputKey key) {
    Value corners[QUAD_SIZE];
    for (key.detail = 0; key.detail < QUAD_SIZE - 1; key.detail++)
        corners[key.detail] = shared_input(invocation, key, USE_FLOAT);
    if (invocation->member->index < QUAD_SIZE - 1)
        return corners[invocation->member->index];
    double last = bits_to_float(corners[1].bits, key.width) + bits_to_float(corners[2].bits, key.width) -
                  bits_to_float(corners[0].bits, key.width);
    return (Value){bits_from_float(last, key.width), .origin = corners[1].origin};
}

static bool quad_input(const Invocation *invocation, const IrInstruction *it, Value *value) {
    InputKey key = {it->detail, it->width, it->index, (uint32_t)it->bits};
    if (key.kind == INPUT_LOCATION && it->is_float && !is_flat(invocation->program->world, key.index)) {
        *value = interpolate(invocation, key);
        return true;
    }
    switch (key.kind == INPUT_BUILT_IN ? key.index : SpvBuiltInMax) {
    case SpvBuiltInFragCoord: {
        if (key.element >= 2)
            return false;
        *value = shared_input(invocation, key, USE_FLOAT);
        double corner = floor(bits_to_float(value->bits, 32) / 2) * 2;
        value->bits = bits_from_float(corner + (invocation->member->index >> key.element & 1) + 0.5, 32);
        return true;
    }
    case SpvBuiltInHelperInvocation: *value = (Value){member_starts_as_helper(invocation)}; return true;
    case SpvBuiltInSampleMask:
    case SpvBuiltInPointCoord:
    case SpvBuiltInBaryCoordKHR:
    case SpvBuiltInBaryCoordNoPerspKHR: *value = (Value){.inexact = true}; return true;
    default: return false;
    }
}

bool member_input(const Invocation *invocation, const IrInstruction *it, Value *value) {
    const GroupShape *shape = invocation->member->shape;
    uint32_t index = invocation->member->index, lanes = shape->subgroup_size;
    const uint32_t id[] = {index % shape->size[0], index / shape->size[0] % shape->size[1],
                           index / shape->size[0] / shape->size[1]};
    switch (it->detail == INPUT_BUILT_IN ? it->index : SpvBuiltInMax) {
    case SpvBuiltInLocalInvocationId: *value = (Value){id[it->bits % 3]}; return true;
    case SpvBuiltInSubgroupSize: *value = (Value){__builtin_ctz(lanes / QUAD_SIZE)}; return true; // see ir_built_in()
    case SpvBuiltInSubgroupLocalInvocationId: *value = (Value){index % lanes}; return true;
    case SpvBuiltInSubgroupId: *value = (Value){index / lanes}; return true;
    case SpvBuiltInNumSubgroups: *value = (Value){(group_count(shape) + lanes - 1) / lanes}; return true;
    default: return shape->is_quad && quad_input(invocation, it, value);
    }
}
