// The unknowns of a run. The symbolic and the concrete executor name them alike, so that a solver's model can be
// replayed.
#pragma once

#include <stdint.h>

typedef enum {
    INPUT_BUILT_IN,        // index: the BuiltIn; element: the lane
    INPUT_LOCATION,        // index: the Location; element: the component
    INPUT_SPECIALIZED,     // index: the SpecId
    INPUT_SPECIALIZATION,  // likewise
    INPUT_ALIGNMENT_GIVEN, // of the rows of backed images
    INPUT_ALIGNMENT,
    INPUT_PROPERTY,     // index: the object; element: of its descriptor array; detail: the Property
    INPUT_PLACEMENT,    // index and element likewise
    INPUT_MEMORY,       // a word at the start. index: the object; element; offset
    INPUT_CHANGE,       // a word after synchronization; as INPUT_MEMORY, and detail: the step
    INPUT_INTERFERENCE, // what another invocation does to a cell just before an atomic. element: the step
    INPUT_SPURIOUS,     // element: the step; detail: how many attempts at it have failed so
    INPUT_SAMPLER,      // in concrete runs only: its state. index: the object; element
    INPUT_ARBITRARY,    // in proofs only. index: tells them apart
    INPUT_CARRIED,      // in proofs only: a value at the start of an arbitrary round of a loop
} InputKind;

// A step is an atomic or a barrier, counted from 0 along a run; spurious failures are not counted.
typedef struct {
    InputKind kind;
    uint32_t width;
    uint32_t index, element, detail;
    uint64_t offset;
} InputKey;

// How many times running a weak compare-exchange may fail for no reason.
enum { MOST_SPURIOUS_FAILURES = 2 };
// The largest SampleId.
enum { LAST_SAMPLE = 15 };
