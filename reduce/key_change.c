#include "reduce/key_change.h"

#include "base/text.h"

static bool is_divergence(FaultKey key) {
    return key.category != FAULT_NONE && key.category != FAULT_ILL_FORMED && key.category != FAULT_CRASH &&
           key.category != FAULT_STRICT;
}

static bool names_plain_type(FaultKey key) {
    return text_is_among(key.construct, (const char *[]){"scalar", "vector", "struct"}, 3);
}

// Divergences whose keys differ only in the construct; for a moved load, also in what it is moved past. Breaches of
// one rule that differ only in whether a value is a scalar, a vector or a struct.
static bool differ_in_construct(FaultKey a, FaultKey b) {
    if (a.category == FAULT_MOVED_LOAD && b.category == FAULT_MOVED_LOAD)
        return true;
    return fault_key_is(b, a.category, a.event, NULL) &&
           (is_divergence(a) || (a.category == FAULT_ILL_FORMED && names_plain_type(a) && names_plain_type(b)));
}

// The frames of a translator that died, and a note that is a finding only on request, tell of nothing else.
static bool stands_alone(FaultKey key) {
    return key.category == FAULT_STRICT || (key.category == FAULT_CRASH && strcmp(key.event, "internal-error") != 0);
}

// An internal error hides ill-formed output, and that hides a divergence. A cut may lay bare what was hidden, but a
// fault that would have hidden the present one is of the cut's own making.
static int depth(FaultKey key) {
    return is_divergence(key) ? 2 : key.category == FAULT_ILL_FORMED;
}

bool key_may_hide(FaultKey found, FaultKey hidden) {
    return found.category != FAULT_STRICT ? hidden.category == FAULT_STRICT || depth(found) <= depth(hidden)
                                          : hidden.category == FAULT_STRICT;
}

bool key_change_allowed(FaultKey from, FaultKey to, Change change) {
    return fault_key_equal(from, to) || (change >= CHANGE_FORM && differ_in_construct(from, to)) ||
           (change >= CHANGE_ROUTE && is_divergence(from) && is_divergence(to)) ||
           (change >= CHANGE_CUT && !stands_alone(from) && !stands_alone(to) && depth(to) >= depth(from));
}
