// Builds small modules, translates them with the reference translator and judges the result.
#pragma once

#include "oracles/oracle.h"
#include "translator/translator.h"

// The parts that are put into a common module, which harness.c shows. All but `body` may be NULL.
typedef struct {
    const char *options;   // as on the command line
    const char *body;      // of the entry point, up to its last OpReturn
    const char *functions; // other functions
    const char *names;     // OpName instructions, and decorations
    bool fragment;
    bool interlocked;      // of a fragment shader
    const char *interface; // the entry point's stage variables
    const char *globals;   // constants and variables; their decorations go with the names
} Sketch;

// Fails the test unless the module is valid. It carries the options.
const SpirvModule *harness_module(Arena *arena, const Sketch *sketch);
// `fault` is NULL for the correct translator.
Translation harness_translate(Arena *arena, const SpirvModule *module, const char *fault);
OracleResult harness_judge(Arena *arena, const SpirvModule *module, const Translation *translation);
// Fails the test unless the correct translator's output is proved right. Returns that output.
const char *harness_prove(Arena *arena, const Sketch *sketch);
