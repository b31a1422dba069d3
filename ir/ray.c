#include "ir/ray.h"

IrValue ir_ray_begin(IrBuilder *builder, const IrRay *ray) {
    // The mask of an instance has 8 bits (VkAccelerationStructureInstanceKHR), so the ray's others select nothing.
    IrValue arguments[10 + RAY_SETTING_COUNT] = {ray->structure,
                                                 ir_binary(builder, OP_AND, ray->mask, ir_constant(builder, 32, 0xff)),
                                                 ray->least_distance, ray->most_distance};
    memcpy(arguments + 4, ray->origin, sizeof ray->origin);
    memcpy(arguments + 7, ray->direction, sizeof ray->direction);
    memcpy(arguments + 10, ray->settings, sizeof ray->settings);
    return ir_opaque(builder, "ray query", 0, 64, arguments, COUNT_OF(arguments));
}

IrValue ir_ray_step(IrBuilder *builder, IrValue state, RayStep step, IrValue distance) {
    return ir_opaque(builder, "step of a ray query", step, 64, (IrValue[]){state, distance}, distance ? 2 : 1);
}

IrValue ir_ray_fact(IrBuilder *builder, IrValue state, RayFact fact, bool is_committed, uint32_t lane, uint32_t width) {
    return ir_opaque(builder, "answer of a ray query", (uint32_t)fact << 8 | lane << 1 | is_committed, width, &state,
                     1);
}
