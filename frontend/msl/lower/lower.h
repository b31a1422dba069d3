// Lowering: from the typed tree to the IR, with every call inlined. It checks no rule of the language, so it gives up
// only as `unsupported` or `unknown`.
#pragma once

#include "frontend/msl/sema/interface.h"
#include "ir/builder.h"

const IrProgram *lower_entry_point(Msl *msl, const Unit *unit, const Interface *interface, const World *world,
                                   const Target *target);
