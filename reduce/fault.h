// Reduction that keeps a translator's fault: the same key, in a module that stays defined.
#pragma once

#include "reduce/reduce.h"

typedef struct {
    Worker *worker;
    const char *spec; // the worker's translator; may be NULL, and then a timeout takes long to reduce
    Worker *baseline; // may be NULL; once it has no fault on the module or a step, it has none on the result
    bool strict;
    void (*progress)(const SpirvModule *best, uint32_t tests, void *context); // may be NULL
    void *context;
    const volatile sig_atomic_t *interrupted; // may be NULL
} FaultSettings;

// How long the solver may look for a witness or a proof. Most faults show in concrete runs, and most modules that a
// reduction tries have none, so proving those right would be nearly all of its cost.
typedef enum { EFFORT_NO_SOLVER, EFFORT_BRIEF, EFFORT_FULL } Effort;

// A result on a valid module that carries its options. With EFFORT_FULL it finds whatever `check` does.
OracleResult fault_judge(Arena *arena, Worker *worker, const SpirvModule *module, bool strict, Effort effort);
// The same with EFFORT_FULL, and the MSL too.
void fault_judge_fully(Arena *arena, Worker *worker, const SpirvModule *module, bool strict, Judgement *judgement);
// Whether the baseline has the fault that the worker showed. What a translator makes of stray memory depends on what
// its process did before, so it is enough that the two have one fault in new processes.
bool fault_is_shared(Arena *arena, Worker *worker, Worker *baseline, const SpirvModule *module, bool strict,
                     const OracleResult *fault);
// Whether both are findings, with one key.
bool fault_is_same(const OracleResult *a, const OracleResult *b);

// reduce_module() and reduce_generalise() for a module on which the translator has that fault. The general
// module may have another key, and even another verdict.
SpirvModule *fault_reduce(Arena *arena, const SpirvModule *module, const OracleResult *fault,
                          const FaultSettings *settings);
SpirvModule *fault_generalise(Arena *arena, const SpirvModule *module, const OracleResult *fault,
                              const FaultSettings *settings);
