// The capabilities and extensions that SPIRV-Headers' grammar asks for each opcode and enumerant.
#pragma once

#include "spirv/module.h"

typedef enum {
    SPIRV_OPCODE,
    SPIRV_BUILT_IN,
    SPIRV_CAPABILITY,
    SPIRV_DECORATION,
    SPIRV_MODE,
    SPIRV_STAGE,
    SPIRV_IMAGE_FORMAT,
    SPIRV_IMAGE_OPERAND, // one bit of the mask
} SpirvItem;

// Declares what the module needs in order to use the item; for a capability, that too. What came with SPIR-V 1.3 or
// before and has no extension raises the module's version, which up to there takes nothing away.
void spirv_enable(SpirvModule *module, SpirvItem kind, uint32_t value);
