// Questions to the target description.
#include "target/target.h"

#include <string.h>

const Binding *target_binding(const Target *target, const char *holder, const char *name) {
    for (uint32_t i = 0; i < target->bindings.count; i++) {
        const Binding *binding = &target->bindings.items[i];
        if (binding->kind != SLOT_THREADGROUP && strcmp(binding->name, name) == 0 &&
            (holder && binding->holder ? strcmp(binding->holder, holder) == 0 : holder == binding->holder))
            return binding;
    }
    return NULL;
}

bool target_has_function_constant(const Target *target, uint32_t index) {
    for (uint32_t i = 0; i < target->function_constants.count; i++)
        if (target->function_constants.items[i] == index)
            return true;
    return false;
}

bool target_backs_image(const Target *target, uint32_t variable) {
    for (uint32_t i = 0; i < target->slots.count; i++)
        if (target->slots.items[i].variable == variable && target->slots.items[i].kind == SLOT_BACKING)
            return true;
    for (uint32_t i = 0; i < target->bindings.count; i++)
        if (target->bindings.items[i].variable == variable && target->bindings.items[i].kind == SLOT_BACKING)
            return true;
    return false;
}
