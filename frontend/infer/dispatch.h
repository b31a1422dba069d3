// Settles what the options leave open of dispatches, subgroups and arithmetic.
#pragma once

#include "frontend/infer/declared.h"

// The resources are bound by then.
void infer_dispatch(Target *target, const DeclaredInterface *declared);
