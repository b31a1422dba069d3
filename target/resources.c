#include "target/resources.h"

static bool same_place(DescriptorPlace a, DescriptorPlace b) {
    return a.set == b.set && a.binding == b.binding;
}

const ExplicitBinding *target_explicit_binding(const TargetResources *resources, DescriptorPlace place) {
    for (uint32_t i = resources->explicit_bindings.count; i-- > 0;)
        if (same_place(resources->explicit_bindings.items[i].place, place))
            return &resources->explicit_bindings.items[i];
    return NULL;
}

bool target_find_place(const DescriptorPlaces *places, DescriptorPlace place, uint32_t *position) {
    for (*position = places->count; (*position)-- > 0;)
        if (same_place(places->items[*position], place))
            return true;
    return false;
}

bool target_has_argument_buffer(const TargetResources *resources, uint32_t set) {
    return resources->argument_buffers.value && set < TARGET_ARGUMENT_BUFFER_SETS &&
           !(resources->discrete_sets >> set & 1);
}
