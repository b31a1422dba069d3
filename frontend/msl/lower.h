// The MSL front end.
#pragma once

#include "ir/builder.h"
#include "oracles/oracle.h"

// Preprocesses, parses and checks the request's MSL, binds the entry point's arguments to the world, and lowers it.
// It ends the judgement through `diagnostics` on a broken rule or on a construct that is not modelled.
const IrProgram *msl_lower(Diagnostics *diagnostics, const OracleRequest *request, World *world);
