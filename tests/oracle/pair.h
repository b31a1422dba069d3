// Judges a few lines of MSL against a few of SPIR-V.
//
// Both have buffers `a` and `b` of four words, a workgroup word `w` and a 2D image. The SPIR-V sees %a0 to %a2, %b0 and
// %x = b.v[1]; the MSL sees x, and has the macros R, A0 and CAS.
#pragma once

#include "oracles/oracle.h"
#include "tests/unit.h"

typedef struct {
    const char *spirv, *msl;
    const char *expected; // a finding's key, or a verdict
    const char *decorations;
    bool arrayed; // the image
} Pair;

OracleResult pair_judge(Arena *arena, const Pair *pair, bool strict);
void pair_expect(const Pair *pairs, size_t count);

#define EXPECT(...) pair_expect((const Pair[]){__VA_ARGS__}, COUNT_OF(((const Pair[]){__VA_ARGS__})))

// SPIR-V that counts %i up from 0. The body ends in the block that it begins in, or in one of its own.
#define LOOP(limit, body)                                                                 \
    "OpBranch %head\n%head = OpLabel\n%i = OpPhi %uint %u0 %entry %next %latch\n"         \
    "%more = OpULessThan %bool %i " limit "\nOpLoopMerge %done %latch None\n"             \
    "OpBranchConditional %more %body %done\n%body = OpLabel\n" body "\nOpBranch %latch\n" \
    "%latch = OpLabel\n%next = OpIAdd %uint %i %u1\nOpBranch %head\n%done = OpLabel"
#define ADD_ONE "%old = OpAtomicIAdd %uint %a0 %u1 %u0 %u1\n"
