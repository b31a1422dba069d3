// Compares what the two entry points declare of tessellation, captured output and meshes.
#pragma once

#include "oracles/refine/interface.h"

// As interface_compare().
Mismatch records_compare(Diagnostics *diagnostics, const World *world, const DeclaredInterface *declared);
