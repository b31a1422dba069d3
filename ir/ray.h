// Ray queries. A query's state is an opaque function of all that was done to it, so two queries give the same answers
// only if they were begun alike and taken through the same steps, in the same order.
#pragma once

#include "ir/builder.h"

// What steers a traversal. Each is 32 bits wide, and is 0 by default.
typedef enum {
    RAY_FORCED_OPACITY, // 1 opaque, 2 not
    RAY_ACCEPTS_ANY,
    RAY_CULLED_FACES,    // 1 front, 2 back
    RAY_CULLED_OPACITY,  // 1 opaque, 2 not
    RAY_CULLED_GEOMETRY, // 1 triangles, 2 boxes
    RAY_SETTING_COUNT
} RaySetting;

typedef struct {
    IrValue structure, mask;
    IrValue origin[3], direction[3], least_distance, most_distance;
    IrValue settings[RAY_SETTING_COUNT];
} IrRay;

typedef enum { RAY_PROCEED, RAY_TERMINATE, RAY_CONFIRM, RAY_GENERATE } RayStep;

// What can be asked of a query. From RAY_KIND on, of its candidate or of what it has committed to.
typedef enum {
    RAY_GOES_ON, // what RAY_PROCEED will answer
    RAY_LEAST_DISTANCE,
    RAY_WORLD_ORIGIN,
    RAY_WORLD_DIRECTION,
    RAY_BOX_IS_NOT_OPAQUE,
    RAY_KIND, // 0 none, 1 a triangle, 2 a box
    RAY_DISTANCE,
    RAY_CUSTOM_INDEX,
    RAY_INSTANCE,
    RAY_GEOMETRY,
    RAY_PRIMITIVE,
    RAY_BARYCENTRICS,
    RAY_FACES_FRONT,
    RAY_OBJECT_ORIGIN,
    RAY_OBJECT_DIRECTION,
    RAY_OBJECT_TO_WORLD,
    RAY_WORLD_TO_OBJECT,
} RayFact;

// A state is 64 bits wide.
IrValue ir_ray_begin(IrBuilder *builder, const IrRay *ray);
// Only RAY_GENERATE has a distance.
IrValue ir_ray_step(IrBuilder *builder, IrValue state, RayStep step, IrValue distance);
IrValue ir_ray_fact(IrBuilder *builder, IrValue state, RayFact fact, bool is_committed, uint32_t lane, uint32_t width);
