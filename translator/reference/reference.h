// The reference translator: a plain translation of all that the mutator makes, and named faults to put into it.
#pragma once

#include "translator/translator.h"

typedef struct {
    const char *name;
    const char *kind; // what the oracle should call it: a finding's kind, or "ill-formed"
    const char *summary;
} ReferenceFault;

// NULL past the last.
const ReferenceFault *reference_fault(uint32_t index);
// `fault` is a fault's name, or NULL for the correct translator. NULL on failure.
Translator *reference_open(const char *fault, Error *error);
