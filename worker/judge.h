// Translating and judging one module, in this process.
#pragma once

#include "oracles/oracle.h"
#include "translator/translator.h"

// What a worker tells of an instrumented translator: the numbers of the edges that the translation ran, or the offset
// of each of its edges in the library.
typedef enum { EDGES_NONE, EDGES_RUN, EDGES_OFFSETS } EdgeQuery;

typedef struct {
    const SpirvModule *module;
    const char *entry;
    Options options;  // override those that the module carries
    const char *msl;  // a translation made elsewhere; NULL to use the translator
    Strings bindings; // the user's own, each "NAME=SET.BINDING"
    bool validate;    // run the validator first, and rule `invalid` if it objects
    // Nobody has said which MSL version `msl` is for: a finding must hold under the newest and under the default.
    bool any_version;
    bool translate_only;
    bool vet_only; // translate nothing, and only rule `invalid` if the oracle knows that Vulkan forbids the module
    bool strict;
    bool quick;
    double solver_seconds;
    EdgeQuery coverage;
} JudgeRequest;

typedef struct {
    OracleResult result; // with `translate_only`, `unknown` when there is MSL
    Options options;     // those in force
    const char *msl;     // NULL if the translator made none
    Target target;       // of that MSL, as its adapter states it
    const char *log;     // what a dying translator printed
    Words coverage;      // as requested
} Judgement;

// `translator` may be NULL when the request has MSL. The judgement lives in `arena`.
void judge_module(Arena *arena, Translator *translator, const JudgeRequest *request, Judgement *judgement);
