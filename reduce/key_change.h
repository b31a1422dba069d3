// Whether two fault keys can be one cause, given how the one module was made from the other.
#pragma once

#include "target/fault_key.h"

// The further down, the less a change can bring in of its own, and the more the key may change with it.
typedef enum {
    CHANGE_NONE,  // the key has to stay
    CHANGE_FORM,  // another opcode, image, type or option: the same event in another construct
    CHANGE_ROUTE, // values go through other cells or to other uses: any divergence for a divergence
    CHANGE_CUT,   // something is only taken out: any fault that the first may have hidden
} Change;

// Whether a module that fails with `found` may have the fault `hidden` too.
bool key_may_hide(FaultKey found, FaultKey hidden);
bool key_change_allowed(FaultKey from, FaultKey to, Change change);
