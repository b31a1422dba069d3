// Refinement on one input: is there a run of the SPIR-V that does what this run of the MSL did?
//
// The MSL runs first. The SPIR-V then runs against its trace, meeting the same writes of other invocations, and the
// two traces go through the named checks in order. The first that fails classifies the fault.
#pragma once

#include "oracles/interpret/trace.h"

// In the order in which they run; checks.c has a function for each.
typedef enum {
    CHECK_TEXEL_LAYOUT,  // the MSL keeps the texels of an image with no defined layout apart
    CHECK_ATOMIC_VALUES, // a matched atomic finds the same value in its cell
    CHECK_ATOMICS,       // each atomic of the SPIR-V has an MSL step with the same effect
    CHECK_EXTRA_ATOMICS, // and no other MSL step changes memory
    CHECK_TERMINATION,   // the MSL is defined and ends
    CHECK_RELEASED,      // the values that other invocations may acquire are the same
    CHECK_DISCARD,
    CHECK_MEMORY, // buffers and images end the same
    CHECK_OUTPUTS,
    CHECK_ORDERING, // accesses that the SPIR-V orders are ordered in the MSL
    CHECK_COUNT,
} Check;

typedef enum { CHECK_PASSES, CHECK_INCONCLUSIVE, CHECK_FAILS } CheckResult;

// An access of the SPIR-V to memory that can change, and where the MSL makes it. Times count the steps before it.
typedef struct {
    Access access;
    IrValue instruction, msl_instruction;
    bool is_atomic, reads, writes;
    uint32_t time;
    uint32_t earliest, latest; // of the MSL's accesses that may stand for it
} MatchedAccess;

typedef struct Comparison Comparison;
typedef struct GroupRuns GroupRuns;

// What the check that failed has found. Each fills in only the fields that name it.
typedef struct {
    Check check;
    uint32_t step;    // the SPIR-V's first atomic that is not matched; else its count of steps
    uint32_t next;    // the first MSL step that was not matched or passed over by then
    uint32_t blocker; // the first from there that changes memory, or the MSL's count of steps
    // Atomic values, released, memory: each side's write, whose instruction is 0 if there is none.
    Access cell;
    Write expected, actual;
    const IrOutput *output; // outputs
    // Ordering: the pair, and the runs and the SPIR-V's step by which `first` is ordered. `runs` is NULL for these.
    MatchedAccess first, second;
    const Comparison *runs;
    uint32_t ordered_by;
    uint32_t invocations[2]; // the local index of each access; IR_NONE where any will do
    // Texel layout: the two steps, and another texel that has the same word.
    const Step *ours, *theirs;
    Place other_texel;
    bool drops_layer;
} Violation;

struct Comparison {
    Trace msl, spirv;
    Violation violation;
    bool reads_other_value; // the atomic at `violation.step` is matched, but finds another value
    bool is_too_busy;       // with fewer writes of other invocations, the input might tell
    uint64_t spent;         // fuel, by all its runs
    const GroupRuns *group; // NULL unless several invocations ran together
};

// A texel of an image that has no defined layout, and the word that the MSL took for it.
typedef struct {
    Place texel;
    uint64_t word;
    uint32_t sizes[PROPERTY_Z + 1];
    uint64_t alignment; // the input that gives it, plus 1; 0 for the default
} Placement;

typedef Vector(Placement) Placements;

// comparison.c. Set up both traces' invocations first. It fails only if every matching of atomics does, on an input
// that could happen. `placements` are those of earlier runs, and grow in the arena of the inputs.
CheckResult comparison_run(Comparison *comparison, Placements *placements);

// match.c
// Which of several MSL steps that change nothing stands for an atomic is open. These enumerate the ways.
typedef struct {
    Words taken;
    uint32_t open; // the last choice that has an alternative left, plus 1
} Choices;

// Runs the SPIR-V against the MSL's trace, and sets the violation's first three positions.
void match_run(Comparison *comparison, Choices *choices);
// One of `count` ways to go on, at the run's next choice; `chosen` counts them.
uint32_t match_choose(Arena *arena, Choices *choices, uint32_t *chosen, uint32_t count);
// The PLAIN_ accesses to the atomic's cell that another invocation's write just before it may race with.
uint32_t match_tolerated_race(const Memory *memory, const Action *action);
// Whether it is a load whose result is unused, and the MSL has fewer loads. It is then matched with nothing: any step
// on its cell could stand for it by chance, and would seem to have moved it. Even an acquire promises nothing unless
// the value shows which write it read.
bool match_is_left_out(const Trace *spirv, const Trace *msl, const Action *action);
// The MSL's barrier at which others write as they do at the SPIR-V's pending one, or IR_NONE. It moves `from` past it.
uint32_t match_same_barrier(const Comparison *comparison, uint32_t *from);
// False if every way has been tried.
bool match_choose_next(Choices *choices);
// By MSL step, the classes of memory that others may change there in both programs. False if they changed any other.
bool match_changes_are_shared(const Comparison *comparison, Words *shared);
// Whether other invocations can learn how far this one has come: a fence alone tells them nothing.
bool match_signals_others(const Trace *spirv);

// relaxed.c. Like match_run(), with the freedom of relaxed atomics. False if this run does not do what the MSL's did.
bool relaxed_run(Comparison *comparison, Choices *choices);

// workgroup.c. Whether the failed check shows a fault however the MSL keeps its workgroup memory.
bool workgroup_confirms(Comparison *comparison);
typedef enum { PEERS_DO_NOT_MATTER, PEERS_UNKNOWN, PEERS_KNOWN } PeerValues;
// A failed comparison took any values for what the rest of the workgroup had stored. If it can, this sets the
// `peer_reads` of two traces to the real ones.
PeerValues workgroup_find_peer_values(Comparison *comparison, Trace *spirv, Trace *msl);

// checks.c
CheckResult checks_run(Comparison *comparison);
// Whether the two have the same outcome, whatever steps led to it.
bool checks_end_alike(Comparison *comparison);
// A word of a buffer or an image that the two have left differently, or NULL.
const Cell *checks_find_final_difference(Comparison *comparison);
// The same for two memories.
const Cell *checks_find_difference(Memory *spirv, Memory *msl);

// layout.c
bool layout_is_undefined(const Trace *trace, const Action *action);
CheckResult layout_check(Comparison *comparison, Placements *placements);

// ordering.c
CheckResult ordering_check(Comparison *comparison);
