#include "reduce/kinship.h"

#include "base/text.h"

static bool kinship_is_divergence(const char *key) {
    return *key && !text_starts_with(key, "ill-formed/") && !text_starts_with(key, "crash/") &&
           !text_starts_with(key, "strict/");
}

bool kinship_is_moved_load(const char *key) {
    return text_starts_with(key, "moved-load/");
}

bool kinship_is_load_past_atomic(const char *key) {
    return text_starts_with(key, "moved-load/past-atomic/");
}

static bool ends_in_plain_type(const char *key) {
    const char *last = strrchr(key, '/');
    return last && (!strcmp(last, "/scalar") || !strcmp(last, "/vector") || !strcmp(last, "/struct"));
}

// Divergences whose keys differ only in the construct; for a moved load, also in what it is moved past. Breaches of
// one rule that differ only in whether a value is a scalar, a vector or a struct.
static bool differ_in_construct(const char *a, const char *b) {
    if (kinship_is_moved_load(a) && kinship_is_moved_load(b))
        return true;
    bool alike = kinship_is_divergence(a) ||
                 (text_starts_with(a, "ill-formed/") && ends_in_plain_type(a) && ends_in_plain_type(b));
    const char *first = strchr(a, '/'), *last = strrchr(a, '/');
    return alike && first != last && !strncmp(a, b, (size_t)(last + 1 - a));
}

// The frames of a translator that died, and a note that is a finding only on request, tell of nothing else.
static bool stands_alone(const char *key) {
    return text_starts_with(key, "strict/") ||
           (text_starts_with(key, "crash/") && !text_starts_with(key, "crash/internal-error/"));
}

// An internal error hides ill-formed output, and that hides a divergence. A cut may lay bare what was hidden, but a
// fault that would have hidden the present one is of the cut's own making.
static int depth(const char *key) {
    return kinship_is_divergence(key) ? 2 : text_starts_with(key, "ill-formed/");
}

bool kinship_allows(const char *from, const char *to, Change change) {
    return !strcmp(from, to) || (change >= CHANGE_FORM && differ_in_construct(from, to)) ||
           (change >= CHANGE_ROUTE && kinship_is_divergence(from) && kinship_is_divergence(to)) ||
           (change >= CHANGE_CUT && !stands_alone(from) && !stands_alone(to) && depth(to) >= depth(from));
}
