// What the files that assign blame share.
#pragma once

#include "oracles/diagnose/blame.h"
#include "oracles/diagnose/describe.h"

typedef struct {
    Arena *arena;
    const Machine *spirv, *msl;
    const Difference *difference;
    Placings *placings;
    Blame *blame;
} Inquiry;

const WorldObject *inquiry_object(const Inquiry *inquiry, const Access *access);
const char *inquiry_memory_word(const Inquiry *inquiry, const Access *access);
const char *inquiry_name(const Inquiry *inquiry, const Access *access);
const char *inquiry_number(const Inquiry *inquiry, uint64_t bits, const Access *access);
void inquiry_classify(const Inquiry *inquiry, FaultClass category, const char *event, const char *construct,
                      const char *message);

// blame_atomic.c
void blame_extra(const Inquiry *inquiry, const Step *theirs);
bool blame_atomic(const Inquiry *inquiry);
bool blame_earlier_pair(const Inquiry *inquiry);
// Whether the MSL puts a texel at another word than the usual, where any layout will do. It then reads other values
// than the SPIR-V, and nothing that follows from them is a fault.
bool blame_meets_another_layout(const Inquiry *inquiry);

// blame_barrier.c
bool blame_barrier(const Inquiry *inquiry);
bool blame_is_held_up(const Inquiry *inquiry);
// Holds a blame against the runs in which only barriers differ. False if those barriers may all be needless. If one is
// needed it takes the blame, since all else came of pairing the wrong ones.
bool blame_outlasts(const Inquiry *inquiry, Readings readings);

// blame_load.c
bool blame_moved_load(const Inquiry *inquiry);
bool blame_signals_others(const Machine *spirv);
