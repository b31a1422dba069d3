#include "triage/grid.h"

#include "spirv/grammar.h"
#include "spirv/types.h"

static const uint32_t versions[] = {
#define X(version) version,
    GRID_VERSIONS(X)
#undef X
};

const char *grid_operation_label(GridOperation operation) {
    static const char *const labels[] = {
#define X(name) "OpAtomic" #name,
        ATOMIC_OPERATIONS(X)
#undef X
#define X(name, label) label,
            GRID_CONSTRUCTS(X)
#undef X
    };
    return labels[operation];
}

const char *grid_place_label(GridPlace place) {
    static const char *const labels[] = {
#define X(name, label) label,
        ATOMIC_PLACES(X) GRID_STAGES(X)
#undef X
    };
    return labels[place];
}

const char *grid_version_label(Arena *arena, GridVersion version) {
    return arena_format(arena, "%u.%u", versions[version] / 10000, versions[version] / 100 % 100);
}

// GRID_OPERATION_COUNT for any other opcode.
static GridOperation atomic_row(SpvOp opcode) {
    switch (opcode) {
#define X(name) \
    case SpvOpAtomic##name: return GRID_OPERATION_##name;
        ATOMIC_OPERATIONS(X)
#undef X
    default: return GRID_OPERATION_COUNT;
    }
}

GridVersion grid_version(uint32_t msl_version) {
    GridVersion version = GRID_VERSION_COUNT - 1;
    while (version > 0 && versions[version] > msl_version)
        version--;
    return version;
}

static GridPlace texel_place(const SpirvInstruction *image) {
    if (!image)
        return GRID_PLACE_OTHER;
    bool arrayed = OPERAND(image, arrayed);
    switch (OPERAND(image, dim)) {
    case SpvDimBuffer: return GRID_PLACE_IMAGE_BUFFER;
    case SpvDim1D: return arrayed ? GRID_PLACE_IMAGE_1D_ARRAY : GRID_PLACE_IMAGE_1D;
    case SpvDim2D: return arrayed ? GRID_PLACE_IMAGE_2D_ARRAY : GRID_PLACE_IMAGE_2D;
    case SpvDim3D: return GRID_PLACE_IMAGE_3D;
    case SpvDimCube: return arrayed ? GRID_PLACE_IMAGE_CUBE_ARRAY : GRID_PLACE_IMAGE_CUBE;
    default: return GRID_PLACE_OTHER;
    }
}

GridPlace grid_place(const SpirvModule *module, uint32_t pointer) {
    switch (spirv_storage_class(module, pointer)) {
    case SpvStorageClassImage: return texel_place(spirv_texel_image(module, pointer));
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer: return GRID_PLACE_STORAGE_BUFFER;
    case SpvStorageClassWorkgroup: return GRID_PLACE_WORKGROUP;
    case SpvStorageClassPhysicalStorageBuffer: return GRID_PLACE_DEVICE_ADDRESS;
    default: return GRID_PLACE_OTHER;
    }
}

static GridOperation construct_row(const SpirvInstruction *instruction) {
    SpvOp opcode = instruction->opcode;
    if (opcode == SpvOpVariable)
        return OPERAND(instruction, storage_class) == SpvStorageClassInput    ? GRID_OPERATION_INPUTS
               : OPERAND(instruction, storage_class) == SpvStorageClassOutput ? GRID_OPERATION_OUTPUTS
                                                                              : GRID_OPERATION_COUNT;
    return spirv_is_atomic(opcode)            ? GRID_OPERATION_ATOMICS
           : spirv_is_barrier(opcode)         ? GRID_OPERATION_BARRIERS
           : spirv_is_subgroup(opcode)        ? GRID_OPERATION_SUBGROUPS
           : spirv_is_derivative(opcode)      ? GRID_OPERATION_DERIVATIVES
           : spirv_is_image_operation(opcode) ? GRID_OPERATION_IMAGES
           : spirv_is_extended(opcode)        ? GRID_OPERATION_FUNCTIONS
           : spirv_is_specialization(opcode)  ? GRID_OPERATION_SPECIALIZATION
           : spirv_is_conversion(opcode)      ? GRID_OPERATION_CONVERSIONS
           : spirv_is_arithmetic(opcode)      ? GRID_OPERATION_ARITHMETIC
           : spirv_is_merge(opcode)           ? GRID_OPERATION_CONTROL
           : opcode == SpvOpTypeMatrix        ? GRID_OPERATION_MATRICES
           : opcode == SpvOpFunctionCall      ? GRID_OPERATION_CALLS
                                              : GRID_OPERATION_COUNT;
}

static GridPlace stage_column(const SpirvModule *module) {
    const SpirvInstruction *entry = spirv_entry_point(module, NULL, NULL);
    switch (entry ? OPERAND(entry, execution_model) : SpvExecutionModelGLCompute) {
    case SpvExecutionModelVertex: return GRID_PLACE_VERTEX;
    case SpvExecutionModelFragment: return GRID_PLACE_FRAGMENT;
    case SpvExecutionModelTessellationControl:
    case SpvExecutionModelTessellationEvaluation: return GRID_PLACE_TESSELLATION;
    case SpvExecutionModelMeshEXT:
    case SpvExecutionModelTaskEXT: return GRID_PLACE_MESH;
    default: return GRID_PLACE_COMPUTE;
    }
}

void grid_count(Grid grid, const SpirvModule *module, uint32_t msl_version, const OracleResult *result) {
    bool failed = verdict_is_finding(result->verdict);
    if (!failed && !verdict_is_proof(result->verdict))
        return;
    const SpirvInstructions *instructions = &module->instructions;
    const SpirvInstruction *culprit = failed && result->instruction && result->instruction <= instructions->count
                                          ? instructions->items[result->instruction - 1]
                                          : NULL;
    bool blames_atomic = culprit && atomic_row(culprit->opcode) != GRID_OPERATION_COUNT;
    bool blames_construct = culprit && construct_row(culprit) != GRID_OPERATION_COUNT;
    GridPlace stage = stage_column(module);
    uint32_t columns[GRID_OPERATION_COUNT + 1] = {0}; // a bit each; the last row takes what is in no other
    for (uint32_t i = 0; i < instructions->count; i++) {
        const SpirvInstruction *instruction = instructions->items[i];
        GridOperation atomic = atomic_row(instruction->opcode);
        if (atomic != GRID_OPERATION_COUNT && (!blames_atomic || instruction == culprit))
            columns[atomic] |= 1U << grid_place(module, OPERAND(instruction, pointer));
        if (!blames_construct || instruction == culprit)
            columns[construct_row(instruction)] |= 1U << stage;
    }
    for (GridOperation row = 0; row < GRID_OPERATION_COUNT; row++) {
        for (uint32_t left = columns[row]; left; left &= left - 1) {
            GridCell *cell = &grid[row][__builtin_ctz(left)][grid_version(msl_version)];
            cell->tested++;
            cell->failed += failed;
        }
    }
}
