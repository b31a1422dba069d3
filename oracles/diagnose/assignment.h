// Which statement gave a stage output its value.
#pragma once

#include "oracles/interpret/trace.h"

// Its place in the trace's program, or 0 if none did or it cannot be told.
uint32_t assignment_of_output(const Trace *trace, const IrOutput *output);
