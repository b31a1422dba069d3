// An invocation's place among several that run together, and the inputs that tell it from the others.
#pragma once

#include "oracles/interpret/invocation.h"

// A whole workgroup, or a quad of fragments. They fill subgroups in the order of their indices.
typedef struct {
    uint32_t size[3];
    uint32_t subgroup_size;
    bool is_quad;
} GroupShape;

struct Member {
    const GroupShape *shape;
    uint32_t index; // the LocalInvocationIndex; in a quad, 2 * y + x
};

static inline uint32_t group_count(const GroupShape *shape) {
    return shape->size[0] * shape->size[1] * shape->size[2];
}

// False if the input is the same for all members.
bool member_input(const Invocation *invocation, const IrInstruction *it, Value *value);
// Whether it has been a helper invocation from the start.
bool member_starts_as_helper(const Invocation *invocation);
// Whether it is one by now, or has discarded.
bool member_is_helper(const Invocation *invocation);
