#include "oracles/refine/prover.h"

void guarantees_report(const Prover *it) {
    (void)it;
}
