// The SPIR-V front end. Both calls end the judgement through `diagnostics` on a construct that is not modelled.
#pragma once

#include "ir/builder.h"

typedef struct SpirvShader SpirvShader;

// Indexes a valid module and fills in the world that its entry point sees, all but what comes from the target.
SpirvShader *spirv_describe(Diagnostics *diagnostics, const SpirvModule *module, const char *entry, World *world);
// Stops with `unsupported` at an extension whose meaning the front end would miss. Only lowering begins with it, so
// that ill-formed MSL is still found; whatever else stops a description may be that extension's doing.
void spirv_require_vetted(Diagnostics *diagnostics, const SpirvModule *module);
// Completes the world first.
const IrProgram *spirv_lower(SpirvShader *shader, const Target *target);
