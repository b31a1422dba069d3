// The SPIR-V front end. Both calls end the judgement through `diagnostics` on a construct that is not modelled.
#pragma once

#include "ir/builder.h"

typedef struct SpirvShader SpirvShader;

// Indexes a valid module and fills in the world that its entry point sees, all but what comes from the target.
SpirvShader *spirv_describe(Diagnostics *diagnostics, const SpirvModule *module, const char *entry, World *world);
// Completes the world first.
const IrProgram *spirv_lower(SpirvShader *shader, const Target *target);
