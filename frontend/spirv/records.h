// The stages whose variables pass through buffers: tessellation, captured output, and mesh and task shaders.
#pragma once

#include "frontend/spirv/shader.h"

// A pointer into a variable that lies in a stage's buffers. Its members may be in different ones, so the address is
// only worked out for each scalar that is accessed.
struct RecordPointer {
    const RecordVariable *variable;
    IrValue element;  // of an arrayed variable; no value until it is indexed
    uint32_t first;   // the first scalar that it points to, if each of `steps` is 0
    IrValue unplaced; // a local for the scalars that have no place
    const struct RecordStep *steps;
    bool is_whole; // `element` counts through an array that is accessed as a whole
};

// An index that is not a constant.
typedef struct RecordStep {
    const struct RecordStep *outer;
    IrValue index;
    uint32_t count, scalars; // elements, and the scalars of each
} RecordStep;

// ---- records.c

// After shader_describe_interface().
void shader_describe_records(SpirvShader *shader);

// ---- record_access.c

// False if the variable is an ordinary one.
bool shader_lower_record_variable(SpirvShader *shader, const SpirvInstruction *variable, SpirvValue *pointer);
// The pointer to a part of what has that type: `index` is constant for a struct.
const RecordPointer *shader_record_part(SpirvShader *shader, const RecordPointer *whole, const SpirvType *type,
                                        IrValue index);
// Loads the scalars of a value of that type or, given `stored`, stores them.
void shader_access_record(SpirvShader *shader, const RecordPointer *pointer, const SpirvType *type, IrValue *loaded,
                          const IrValue *stored);
// One scalar of an element, where no index but that is variable.
IrValue shader_load_record_scalar(SpirvShader *shader, uint32_t scalar, IrValue element);

// ---- record_stages.c

// What the target adds before the variables are set up, and after the entry point of a mesh shader.
void shader_begin_record_stage(SpirvShader *shader);
void shader_end_mesh(SpirvShader *shader);
// OpSetMeshOutputsEXT and OpEmitMeshTasksEXT.
void shader_lower_mesh_instruction(SpirvShader *shader, const SpirvInstruction *instruction);
// The MEMORY_ classes that hold the outputs which invocations share.
uint32_t shader_output_memory(const SpirvShader *shader);
// Those that a control barrier orders whatever its semantics.
uint32_t shader_implied_memory(SpirvShader *shader);
