// Builds small modules, translates them with the reference translator and judges the result.
#pragma once

#include "oracles/oracle.h"
#include "translator/translator.h"

// The parts that are put into a common module, which harness.c shows. All but `body` or `glsl` may be NULL.
typedef struct {
    const char *options;   // as on the command line
    const char *body;      // of the entry point, up to its last OpReturn
    const char *functions; // other functions
    const char *names;     // OpName instructions, and decorations
    bool fragment;
    bool interlocked;      // of a fragment shader
    const char *interface; // the entry point's stage variables
    const char *globals;   // constants and variables; their decorations go with the names
    const char *glsl;      // a whole shader after its #version line, in place of all but the options
    const char *stage;     // of that shader; NULL for "comp"
} Sketch;

// Fails the test unless the module is valid. It carries the options.
const SpirvModule *harness_module(Arena *arena, const Sketch *sketch);
void harness_set_options(Arena *arena, SpirvModule *module, const char *line);
// `fault` is NULL for the correct translator.
Translation harness_translate(Arena *arena, const SpirvModule *module, const char *fault);
OracleResult harness_judge(Arena *arena, const SpirvModule *module, const Translation *translation);
// Fails the test unless the correct translator's output is proved right. Returns that output.
const char *harness_prove(Arena *arena, const Sketch *sketch);
const char *harness_prove_module(Arena *arena, const SpirvModule *module, bool may_be_bounded);
