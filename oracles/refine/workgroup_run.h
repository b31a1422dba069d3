// Runs of the other invocations in the workgroup of a comparison, on its inputs. Their fuel is added to its own.
#pragma once

#include "oracles/refine/comparison.h"

typedef struct {
    uint32_t sides[3];
    uint32_t count; // 0 if the invocations are too many to run
} WorkgroupSize;

typedef enum { NOT_RUN, ALL_ALIKE, OUTCOME_ALIKE, OUTCOME_DIFFERS } Likeness;

WorkgroupSize workgroup_size(const Comparison *comparison);
// The invocation with that local index, in the program of `like`, with no other. It resets the arena first.
const Trace *workgroup_run_alone(Comparison *comparison, Arena *arena, const Invocation *like, uint32_t index);
// Of the two programs' whole workgroups. The outcome leaves out workgroup memory.
Likeness workgroup_compare(Comparison *comparison);
// What that invocation loads from workgroup memory if the whole workgroup runs its program. False if that run is not
// defined, or too large; the loads up to there are given all the same.
bool workgroup_find_reads(Comparison *comparison, const Invocation *like, PeerReads *reads);
// Whether the MSL's invocation does the work of another of the SPIR-V's, and so on for all, with an outcome that the
// SPIR-V has if its invocations take their turns in that order.
bool workgroup_is_permuted(Comparison *comparison);
