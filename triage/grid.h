// What a campaign has tested, by MSL version: each atomic by the memory that it acts on, and each kind of instruction
// by stage. The two tables share their rows' and columns' numbers, the atomics' first.
#pragma once

#include "spirv/module.h"
#include "target/verdict.h"

// An atomic's name is that of its opcode after "OpAtomic".
// clang-format off
#define ATOMIC_OPERATIONS(X) \
    X(Load) X(Store) X(Exchange) X(CompareExchange) X(IIncrement) X(IDecrement) X(IAdd) X(ISub) X(SMin) X(UMin) \
    X(SMax) X(UMax) X(And) X(Or) X(Xor) X(FAddEXT) X(FMinEXT) X(FMaxEXT)
// clang-format on

#define ATOMIC_PLACES(X)                    \
    X(IMAGE_BUFFER, "texel buffer")         \
    X(IMAGE_1D, "1D image")                 \
    X(IMAGE_1D_ARRAY, "1D array image")     \
    X(IMAGE_2D, "2D image")                 \
    X(IMAGE_2D_ARRAY, "2D array image")     \
    X(IMAGE_3D, "3D image")                 \
    X(IMAGE_CUBE, "cube image")             \
    X(IMAGE_CUBE_ARRAY, "cube array image") \
    X(STORAGE_BUFFER, "storage buffer")     \
    X(WORKGROUP, "workgroup")               \
    X(DEVICE_ADDRESS, "device address")     \
    X(OTHER, "other")

#define GRID_CONSTRUCTS(X)                        \
    X(ATOMICS, "atomics")                         \
    X(BARRIERS, "barriers")                       \
    X(ARITHMETIC, "arithmetic")                   \
    X(CONVERSIONS, "conversions")                 \
    X(FUNCTIONS, "GLSL.std.450")                  \
    X(MATRICES, "matrices")                       \
    X(IMAGES, "sampling, image access")           \
    X(DERIVATIVES, "derivatives")                 \
    X(SUBGROUPS, "subgroup operations")           \
    X(INPUTS, "inputs, built-ins")                \
    X(OUTPUTS, "outputs")                         \
    X(SPECIALIZATION, "specialization constants") \
    X(CONTROL, "branches, loops")                 \
    X(CALLS, "calls")

#define GRID_STAGES(X)              \
    X(COMPUTE, "compute")           \
    X(VERTEX, "vertex")             \
    X(FRAGMENT, "fragment")         \
    X(TESSELLATION, "tessellation") \
    X(MESH, "mesh, task")

// As --msl-version spells them. A version between two counts as the lower.
#define GRID_VERSIONS(X) X(10200) X(20000) X(20100) X(20200) X(20300) X(20400) X(30000) X(30100) X(30200) X(40000)

typedef enum {
#define X(name) GRID_OPERATION_##name,
    ATOMIC_OPERATIONS(X)
#undef X
#define X(name, label) GRID_OPERATION_##name,
        GRID_CONSTRUCTS(X)
#undef X
            GRID_OPERATION_COUNT
} GridOperation;

typedef enum {
#define X(name, label) GRID_PLACE_##name,
    ATOMIC_PLACES(X) GRID_STAGES(X)
#undef X
        GRID_PLACE_COUNT
} GridPlace;

typedef enum {
#define X(version) GRID_VERSION_##version,
    GRID_VERSIONS(X)
#undef X
        GRID_VERSION_COUNT
} GridVersion;

// "OpAtomicSMax", "2D image", "3.1".
const char *grid_operation_label(GridOperation operation);
const char *grid_place_label(GridPlace place);
const char *grid_version_label(Arena *arena, GridVersion version);

// Where a pointer of a valid module points.
GridPlace grid_place(const SpirvModule *module, uint32_t pointer);
GridVersion grid_version(uint32_t msl_version);

// Counts of modules that held such an instruction. A tested module was proved or failed. A failure counts against the
// instruction at fault when the oracle names one that has a row, and else against each row of the module.
typedef struct {
    uint64_t tested;
    uint64_t failed;
} GridCell;

typedef GridCell Grid[GRID_OPERATION_COUNT][GRID_PLACE_COUNT][GRID_VERSION_COUNT];

#define GRID_FOR_EACH_CELL(operation, place, version)                                    \
    for (GridOperation operation = 0; (operation) < GRID_OPERATION_COUNT; (operation)++) \
        for (GridPlace place = 0; (place) < GRID_PLACE_COUNT; (place)++)                 \
            for (GridVersion version = 0; (version) < GRID_VERSION_COUNT; (version)++)

// Other verdicts than proofs and findings count nothing.
void grid_count(Grid grid, const SpirvModule *module, uint32_t msl_version, const OracleResult *result);
