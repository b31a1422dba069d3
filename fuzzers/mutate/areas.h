// Features, which name what a module may hold, and areas, which group those that belong in one module.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/random.h"

// X(name, its weight among generated modules, the features of which each of its modules has one)
// clang-format off
#define MUTATE_AREAS(X) \
    X(ATOMICS, 110, FEATURE(ATOMIC)) \
    X(ARITHMETIC, 10, FEATURES_ARITHMETIC) \
    X(LAYOUTS, 9, FEATURE(WHOLE)) \
    X(INTERFACE, 10, FEATURE(VARYING) | FEATURE(BUILT_IN)) \
    X(SAMPLING, 9, FEATURES_TEXTURE) \
    X(SUBGROUPS, 4, FEATURES_SUBGROUP) \
    X(SPECIALIZATION, 2, FEATURE(SPEC_OPERATION)) \
    X(CONTROL, 2, FEATURE(JUMP)) \
    X(TESSELLATION, 6, FEATURE(TESS_CONTROL) | FEATURE(TESS_EVALUATION)) \
    X(MESH, 2, FEATURE(MESH) | FEATURE(TASK)) \
    X(RAYS, 1, FEATURE(RAY_QUERY))

// X(name, the percent of modules that may use it in its own areas, those areas, the first MSL version that has it).
// It is rarer in other areas. Those that translators mostly refuse are rare everywhere.
#define MUTATE_FEATURES(X) \
    /* Stages, whose percent is a weight */ \
    X(COMPUTE, 73, ~(AREA(TESSELLATION) | AREA(MESH)), 0) \
    X(FRAGMENT, 22, ~(AREA(TESSELLATION) | AREA(MESH)), 0) \
    X(VERTEX, 5, ~AREA(MESH), 0) \
    X(TESS_CONTROL, 12, AREA(TESSELLATION), 0) \
    X(TESS_EVALUATION, 12, AREA(TESSELLATION), 0) \
    X(MESH, 4, AREA(MESH), 30000) \
    X(TASK, 1, AREA(MESH), 30000) \
    /* Atomics and their cells */ \
    X(ATOMIC, 100, AREA(ATOMICS), 0) \
    X(FLOAT_ATOMIC, 8, AREA(ATOMICS), 30000) \
    X(WIDE_ATOMIC, 2, AREA(ATOMICS), 20400) \
    X(ATOMIC_LOAD, 40, AREA(ATOMICS), 0) \
    X(ATOMIC_STORE, 25, AREA(ATOMICS), 0) \
    X(COMPARE_EXCHANGE, 35, AREA(ATOMICS), 0) \
    X(ORDER, 20, AREA(ATOMICS), 0) \
    X(INTERLOCK, 10, AREA(ATOMICS), 20000) \
    X(IMAGE_BUFFER, 20, AREA(ATOMICS), 0) \
    X(IMAGE_1D, 12, AREA(ATOMICS), 0) \
    X(IMAGE_2D, 35, AREA(ATOMICS), 0) \
    X(IMAGE_3D, 12, AREA(ATOMICS), 0) \
    X(IMAGE_CUBE, 12, AREA(ATOMICS), 0) \
    X(IMAGE_ARRAYED, 30, AREA(ATOMICS), 0) \
    X(BARRIER, 20, AREA(ATOMICS) | AREA(SUBGROUPS) | AREA(TESSELLATION) | AREA(MESH), 0) \
    /* Memory */ \
    X(WORKGROUP, 35, AREAS_ALL, 0) \
    X(DESCRIPTOR_ARRAY, 10, AREAS_ALL, 20000) \
    X(DESCRIPTOR_TABLE, 4, AREAS_RESOURCES, 30000) \
    X(DEVICE_ADDRESS, 15, AREA(ATOMICS) | AREA(LAYOUTS), 20300) \
    X(VARIABLE_POINTER, 12, AREA(ATOMICS) | AREA(LAYOUTS), 0) \
    X(UNIFORM, 25, AREAS_ALL, 0) \
    X(LANE, 25, AREAS_ALL, 0) \
    X(AGGREGATE, 12, AREA(ATOMICS), 0) \
    X(SIZE_QUERY, 8, AREAS_RESOURCES, 0) \
    X(QUALIFIER, 30, AREAS_RESOURCES, 0) \
    X(SHARED_BINDING, 8, AREA(LAYOUTS) | AREA(SAMPLING), 0) \
    X(WHOLE, 40, AREA(LAYOUTS) | AREAS_STAGES | AREA(SPECIALIZATION), 0) \
    X(NESTED, 50, AREA(LAYOUTS) | AREAS_STAGES, 0) \
    X(PACKED, 45, AREA(LAYOUTS), 0) \
    X(MATRIX, 40, AREA(LAYOUTS) | AREA(ARITHMETIC) | AREAS_STAGES, 0) \
    X(ROW_MAJOR, 50, AREA(LAYOUTS) | AREA(ARITHMETIC), 0) \
    /* Values */ \
    X(FLOAT, 12, AREAS_ALL, 0) \
    X(HALF, 20, AREA(ARITHMETIC) | AREA(LAYOUTS) | AREA(INTERFACE) | AREA(SUBGROUPS), 0) \
    X(NARROW, 6, AREAS_ALL, 0) \
    X(WIDE, 8, AREAS_ALL, 20300) \
    X(FLOAT_MATH, 45, AREA(ARITHMETIC), 0) \
    X(STANDARD_MATH, 65, AREA(ARITHMETIC), 0) \
    X(INTEGER_MATH, 35, AREA(ARITHMETIC), 0) \
    X(PACKING, 12, AREA(ARITHMETIC), 0) \
    X(DOT_PRODUCT, 8, AREA(ARITHMETIC), 0) \
    X(VENDOR_MATH, 10, AREA(ARITHMETIC), 20100) \
    X(PRECISION, 30, AREA(ARITHMETIC), 0) \
    X(SPECIALIZATION, 8, AREAS_ALL, 0) \
    X(SPEC_OPERATION, 100, AREA(SPECIALIZATION), 0) \
    /* A stage's inputs and outputs */ \
    X(VARYING, 85, AREAS_STAGES, 0) \
    X(BUILT_IN, 60, AREAS_STAGES | AREA(SUBGROUPS), 20200) \
    X(COMPONENT, 25, AREA(INTERFACE), 0) \
    X(INTERPOLATION, 50, AREA(INTERFACE), 0) \
    X(PULL_INTERPOLATION, 20, AREA(INTERFACE), 20300) \
    X(BARYCENTRIC, 20, AREA(INTERFACE), 20300) \
    X(DISTANCE, 25, AREAS_STAGES, 0) \
    X(VIEW, 18, AREA(INTERFACE), 20000) \
    X(DERIVATIVE, 20, AREA(INTERFACE) | AREA(SAMPLING), 0) \
    /* Images without atomics */ \
    X(SAMPLE, 70, AREA(SAMPLING), 0) \
    X(GATHER, 35, AREA(SAMPLING), 0) \
    X(FETCH, 30, AREA(SAMPLING), 0) \
    X(IMAGE_QUERY, 30, AREA(SAMPLING), 0) \
    X(STORAGE_IMAGE, 25, AREA(SAMPLING), 0) \
    X(ATTACHMENT, 18, AREA(SAMPLING), 0) \
    X(DEPTH_IMAGE, 35, AREA(SAMPLING), 0) \
    X(MULTISAMPLE, 25, AREA(SAMPLING), 20100) \
    X(RAY_QUERY, 20, AREA(RAYS), 20400) \
    /* Invocations that work together */ \
    X(SUBGROUP, 85, AREA(SUBGROUPS), 20200) \
    X(REDUCTION, 65, AREA(SUBGROUPS), 20200) \
    X(QUAD, 30, AREA(SUBGROUPS), 20200) \
    /* Structure */ \
    X(BRANCH, 45, AREAS_ALL, 0) \
    X(SWITCH, 12, AREAS_ALL, 0) \
    X(LOOP, 30, AREAS_ALL, 0) \
    X(JUMP, 100, AREA(CONTROL), 0) \
    X(CALL, 35, AREAS_ALL, 0) \
    X(POINTER_PARAMETER, 30, AREAS_ALL, 0) \
    X(LOCAL, 30, AREAS_ALL, 0) \
    X(COPY, 20, AREAS_ALL, 0) \
    X(NAME, 15, AREAS_ALL, 0) \
    X(DISCARD, 70, AREA(ATOMICS) | AREA(CONTROL), 20300) \
    X(DEMOTE, 40, AREA(ATOMICS) | AREA(CONTROL), 20300)
// clang-format on

typedef enum {
#define X(name, ...) AREA_##name,
    MUTATE_AREAS(X)
#undef X
        AREA_COUNT
} Area;

typedef enum {
#define X(name, ...) FEATURE_##name,
    MUTATE_FEATURES(X)
#undef X
        FEATURE_KINDS
} Feature;

typedef uint32_t Areas;
#define AREA(name) ((Areas)1 << AREA_##name)
#define AREAS_ALL (((Areas)1 << AREA_COUNT) - 1)
#define AREAS_STAGES (AREA(INTERFACE) | AREA(TESSELLATION) | AREA(MESH))
#define AREAS_RESOURCES (AREA(ATOMICS) | AREA(LAYOUTS) | AREA(SAMPLING))

typedef __uint128_t Features;
#define FEATURE(name) ((Features)1 << FEATURE_##name)
#define FEATURES_STAGE (FEATURE(ATOMIC) - 1)
#define FEATURES_IMAGE \
    (FEATURE(IMAGE_BUFFER) | FEATURE(IMAGE_1D) | FEATURE(IMAGE_2D) | FEATURE(IMAGE_3D) | FEATURE(IMAGE_CUBE))
// Those that come with a variable that an atomic acts on.
#define FEATURES_CELL \
    (FEATURES_IMAGE | FEATURE(IMAGE_ARRAYED) | FEATURE(WORKGROUP) | FEATURE(DEVICE_ADDRESS) | FEATURE(LANE))
#define FEATURES_ARITHMETIC                                                                                           \
    (FEATURE(FLOAT_MATH) | FEATURE(STANDARD_MATH) | FEATURE(INTEGER_MATH) | FEATURE(PACKING) | FEATURE(DOT_PRODUCT) | \
     FEATURE(VENDOR_MATH))
#define FEATURES_SUBGROUP (FEATURE(SUBGROUP) | FEATURE(REDUCTION) | FEATURE(QUAD))
// Those that rows of signatures.c have.
#define FEATURES_OPERATION \
    (FEATURES_ARITHMETIC | FEATURE(MATRIX) | FEATURE(DERIVATIVE) | FEATURES_SUBGROUP | FEATURE(PULL_INTERPOLATION))
#define FEATURES_TEXTURE                                                                                  \
    (FEATURE(SAMPLE) | FEATURE(GATHER) | FEATURE(FETCH) | FEATURE(IMAGE_QUERY) | FEATURE(STORAGE_IMAGE) | \
     FEATURE(ATTACHMENT))

// What a campaign keeps to. Zeroed, it is everything.
typedef struct {
    Areas focus;      // 0 for all
    Features without; // never added to a module
    bool is_wide;     // the fault may be anywhere, as a regression may: atomics get no more than the other large areas
} MutateScope;

// Reads two lists of names with commas between them, either of which may be NULL or empty. A name is that of an area or
// a feature above, in lower case and with hyphens. An area in `without` stands for the features that mark it.
bool mutate_scope_parse(const char *focus, const char *without, MutateScope *scope, Error *error);

// An area in the scope; preferably one that a module with those features belongs to.
Area area_draw(Random *random, const MutateScope *scope, Features present);
// The areas in the scope that a module with those features belongs to.
Areas scope_areas(const MutateScope *scope, Features present);
// What a new module of the area may use, with one stage.
Features features_draw(Random *random, const MutateScope *scope, Area area);
// One more feature for a module of the area, the common ones more often. It may be none.
Features features_draw_one(Random *random, const MutateScope *scope, Area area);
// The first version of Metal that has them all.
uint32_t features_version(Features present);
