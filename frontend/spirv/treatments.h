// The table of decorations and execution modes.
#pragma once

#include "target/treatment.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    bool is_mode;
    uint32_t value;
    Treatment treatment;
    const char *reason; // why it is meaningless
} SpirvTreatment;

// Of a decoration, or with `is_mode` an execution mode.
SpirvTreatment spirv_treatment(bool is_mode, uint32_t value);
