// One run of the SPIR-V along a run of the MSL: what follow.c, which pairs their steps, shares with matchings.c, which
// tries each choice of pairs.
#pragma once

#include "oracles/refine/follow.h"

enum { MOST_MATCHINGS = 128, ALL_CLASSES = (1 << MEMORY_CLASSES) - 1 };

// How far into each side's write log a class of memory has been found to agree.
typedef struct {
    uint32_t spirv[MEMORY_CLASSES], msl[MEMORY_CLASSES];
} Marks;

typedef enum { TREATED_NOT_YET, TREATED_AS_KEPT, TREATED_AS_WEAKER, TREATED_AS_MISSING } Treatment;

struct Follower {
    const Machine *leader;
    uint8_t *changes;  // NULL when this run is not to teach
    bool has_extras;   // the leader may have barriers that stand for none
    uint32_t next;     // the leader's first step that is neither matched nor passed over
    uint32_t matched;  // the leader's step that the current one stands for, or IR_NONE
    uint32_t accesses; // how many this run had made at its last step
    Marks agreed;
    Words *choices;  // for each atomic with several candidates, which to take
    uint32_t chosen; // how many of those this run has used
    uint32_t open;   // the last of them that has a candidate left, plus 1
    Difference difference;
    Reading *reading;      // NULL unless barriers may be conceded
    Treatment *treatments; // of them, by instruction
    uint32_t lacking;      // how many more of them may go unpaired
};

static inline bool is_following(const Follower *follower) {
    return follower->difference.kind == DIFFERS_NOT;
}

// Runs a machine that has a follower, and compares the endings. True if it had met a difference before it ended.
bool follower_run(Machine *machine);
