// Small modules for tests, written as the few lines in which they differ.
//
// Every module has the usual scalar, vector and square matrix types by their GLSL names, `%glsl`, and a storage buffer
// `%cells` of 16 uints at set 0, binding 0. `%a`, `%b` and `%c` are its first three, and `%r`, a uint that the body
// defines, is stored in the fourth. `%u7` is the uint 7, `%i7` the int and `%f7` the float; `_` is a minus sign or,
// within a float, its point.
#pragma once

#include "oracles/oracle.h"
#include "tests/unit.h"

typedef struct {
    const char *body;
    const char *decorations, *globals, *functions;
    const char *stage;        // "Fragment" or "Vertex"; compute if NULL
    const char *interface;    // its inputs and outputs
    const char *capabilities; // more of them, then any extensions and imports
} Fragment;

// MSL around the same buffer: `a`, `b`, `c` and `r` are uints.
typedef struct {
    const char *body;
    const char *parameters; // each after a comma
    const char *globals;
} MetalFragment;

// Fails the test unless the validator accepts it.
SpirvModule *fragment_module(Arena *arena, Fragment fragment);
OracleResult fragment_judge_text(Arena *arena, Fragment fragment, const char *msl);
OracleResult fragment_judge(Arena *arena, Fragment fragment, MetalFragment metal);
void expect_verdict(Fragment fragment, MetalFragment metal, Verdict verdict);
void expect_outcome(const OracleResult *outcome, Verdict verdict, const char *about);

// Runs the SPIR-V alone. NULL if no input makes it defined.
const Witness *fragment_sample(Arena *arena, Fragment fragment, uint64_t seed);
// The first and the last content of the four bytes at an offset in the buffer with that binding.
uint32_t initial_word(const Witness *witness, uint32_t binding, uint32_t offset);
uint32_t final_word(const Witness *witness, uint32_t binding, uint32_t offset);
void expect_result(Fragment fragment, uint32_t expected);
void expect_undefined(Fragment fragment);
