// The symbolic executor. It runs all paths of a program at once, merging them wherever they meet.
//
// The SPIR-V runs first and records its steps. The MSL then runs against that record, and leaves obligations: the
// conditions under which it might differ. Steps are counted along each path, and what other invocations do is an input
// indexed by that count, so both sides meet the same interference.
#pragma once

#include "ir/program.h"
#include "oracles/symbolic/log.h"
#include "oracles/symbolic/state.h"
#include "oracles/symbolic/uses.h"

// Which of the MSL's atomics stand for the SPIR-V's. Any policy that leaves no obligation open is a proof.
typedef enum {
    POLICY_LOCKSTEP, // each, but for spurious failures
    POLICY_LAZY,     // reads and failed exchanges count only for a SPIR-V load or compare-exchange
    POLICY_EAGER,    // they count for any atomic that would leave the value seen as it is; and a barrier
    // counts only once memory is as the SPIR-V had it
} Policy;

typedef struct {
    uint32_t rounds;       // of a loop whose exit depends on inputs
    uint32_t known_rounds; // of one that also has a constant limit
    uint64_t work;         // instructions and steps on diagrams, in all
} Bounds;

// Where an access lands, once aliasing is resolved.
typedef struct {
    Term object, element, offset;
} Location;

typedef struct {
    Term guard, count;
    Term unreal;            // paths of the guard that only a loop's summary has added; see induction.h
    Term loop;              // as from induction_around()
    uint64_t leaving;       // as from loops_way_out()
    const IrAtomic *atomic; // NULL for a barrier
    Location location;
    Term value, comparator, seen, left;
    uint32_t wait, covers;
    const State *after; // if it covers any memory
    Term epoch;
    bool guesses_in_loop; // a compare-exchange in a loop, whose comparator was read from its cell
} Event;

typedef struct {
    Term guard;
    Location location;
    Term epoch;  // the count at the last synchronization of its memory
    Term loaded; // 0 for a store
} PlainAccess;

// `condition` is `cause` on the paths where it was met.
typedef struct {
    Term condition, cause;
    Term unreal; // as for an Event
} Fault;

typedef enum {
    WAITS_WIDER,    // it stands for a fence, or for a barrier of fewer invocations
    WAITS_EXTRA,    // it stands for nothing
    WAITS_FOR_PART, // it stands for a barrier, on only some of that one's paths
} WaitReason;

// A barrier of the MSL that all invocations must reach together, of which the SPIR-V's own give no assurance.
typedef struct {
    Term guard;
    Term condition;   // the guard, given that the loops before it have ended
    IrBlock loop;     // the innermost around it, or IR_NONE
    uint64_t leaving; // as from loops_way_out()
    uint32_t place;
    BarrierWait scope;
    WaitReason reason;
} Wait;

typedef struct {
    IrBlock to;
    bool goes_back; // to the header of a loop that it is in
} Edge;

// A function that other invocations take part in, as it was applied.
typedef struct {
    uint64_t function;      // with the invocations that take part
    Term arguments, poison; // a list of TERM_PAIR, and whether any is poison
} Application;

typedef struct Induction Induction;

struct Execution {
    Terms *terms;
    const IrProgram *program;
    Bounds bounds;
    const Execution *spirv; // NULL for the SPIR-V's own
    Policy policy;
    // Of the MSL; may be NULL. Asked once, at the first sign that the programs differ, whether to stop there.
    bool (*should_stop)(void *context);
    void *context;
    Induction *induction; // NULL if every loop is to be unrolled
    // Values are not simplified by what the paths have tested. That misses some equalities, but a term is then the same
    // whether it is computed before a branch or after.
    bool ignores_guards;
    ExecutionLog *log; // or NULL

    const char *stopped; // why it could not finish, or NULL
    uint64_t work;
    State *exit;              // NULL if no path ends
    Vector(Fault) faults;     // undefined behaviour
    Term cut;                 // the paths that went past a bound, or round a summarized loop
    bool limited;             // retries were bounded
    bool cut_after_discard;   // a discarded fragment ran on into a loop, past the bound
    bool spins_after_discard; // or into one that showed no sign of ending
    Uses uses;
    // Of the SPIR-V.
    Vector(Event) events;
    Vector(PlainAccess) accesses;
    Vector(Application) applications;
    Term *reached;            // by atomic: the paths that get to it
    bool *before_any_cut;     // by atomic: no bound can have hidden it
    uint32_t *allowed_rounds; // by loop header: the fewest back edges that any visit was allowed
    // Of the MSL.
    Words obligations;
    Words stray_stores; // obligations that no run of one invocation can refute: it stores only where the SPIR-V does
    Words assumptions;  // hold on every real run
    Vector(Wait) waits;
    bool may_give_up; // what follows the last spurious failure allowed may not be what follows a longer run of them

    // The executor's own.
    Symbol *values;
    State **pending; // by block, for live and for discarded fragments; then the same for back edges
    Term device;     // the region of a value with no provenance
    Term exchanged;
    const IrBasicBlock *block; // the current one
    uint32_t arbitrary, cursor, access_cursor, application_cursor;
    const bool *matters; // by instruction, once convergent_apply() has needed it
    uint64_t steps_before;
    bool *limit_seen;      // by loop header: an exit test was decided by constants in this round
    uint64_t *exit_hashes; // by loop header: a hash of who went on, in each unrolled round that some paths left
};

// A run stops past so many.
enum { MOST_TERMS = 1 << 20 };

// The executor keeps these in the first slots of a state, then a memory for each object, then the program's slots.
enum { SLOT_COUNT, SLOT_FAILURES, SLOT_DISCARDED, SLOT_EPOCHS, SLOT_MEMORIES = SLOT_EPOCHS + MEMORY_CLASSES };

// In SLOT_FAILURES: one more failure would lead back to the same state, so none need be tried.
enum { FAILURES_SETTLED = MOST_SPURIOUS_FAILURES + 1 };
// The object of a pointer that a summarized loop may move from one object to another.
enum { CARRIED_OBJECT = FIRST_LOCAL - 1 };
// Set in the function of a TERM_APPLY that other invocations take part in.
enum { CONVERGENT_FUNCTION = 1 };

// Set the fields above `stopped` first.
void execute_program(Execution *execution);

static inline uint32_t execute_slot(const Execution *execution, uint32_t slot) {
    return SLOT_MEMORIES + execution->program->world->objects.count + slot;
}

// ---- For the files that make up the executor.

// A slot's value on the state's paths. `width` is for one that is unset.
Symbol execute_read(Execution *execution, const State *state, uint32_t slot, uint32_t width);
Term execute_get(Execution *execution, const State *state, uint32_t slot);
void execute_set(Execution *execution, State *state, uint32_t slot, Term term);
// The region of a pointer into that element of an array of descriptors.
Term execute_element_region(Execution *execution, uint32_t object, Term element);
void execute_fault(Execution *execution, const State *state, Term cause);
void execute_oblige(Execution *execution, Term violation);
// Obliges the second memory to have been stored to only where the first was, and plainly only where it was plainly, on
// those paths.
void execute_forbid_stray_stores(Execution *execution, Term paths, Term expected, Term actual);
// Obliges two terms, which may be memories, to be equal on those paths.
void execute_oblige_equal(Execution *execution, Term paths, Term expected, Term actual);
// Adds the state to those that wait at the end of the edge.
void execute_join(Execution *execution, Edge edge, State *state);
void execute_block(Execution *execution, State *state, const IrBasicBlock *block);

// The paths that wait at a block; or, with `next_round`, at the back edges to it.
static inline State **execute_meeting_point(const Execution *execution, IrBlock block, bool discarded,
                                            bool next_round) {
    return &execution->pending[block * 4 + next_round * 2 + discarded];
}

static inline Term execute_unreal(const Execution *execution) {
    return execution->induction ? execution->cut : TERM_FALSE;
}

// convergent.c
Symbol convergent_apply(Execution *execution, const State *state, const IrInstruction *it, Application application);

// loops.c
// Runs the blocks of a loop's body in order, and the loops among them to their ends. IR_NONE stands for the program.
void loops_run_body(Execution *execution, IrBlock header);
// Only those that leave a loop in one round are together on their way out. This tells apart the ways in which the
// current block's paths may be so divided; it is 0 for a block on no way out.
uint64_t loops_way_out(const Execution *execution);

// pointer.c
typedef struct {
    Term condition;
    uint32_t object; // as named; a local or one of the world's
    Term element;
    uint32_t storage; // these two are set by pointer_resolve()
    Term address;
} Pointee;

enum { MOST_TARGETS = 32 };

typedef struct {
    Pointee items[MOST_TARGETS];
    uint32_t count;
} Targets;

Term pointer_property(Execution *execution, Symbol pointer, Property property);
// What the pointer may point into, noting the faults of an access of that width.
void pointer_resolve(Execution *execution, const State *state, Symbol pointer, uint32_t width, Targets *targets);
Location pointer_location(Execution *execution, const Targets *targets);
Term pointer_epoch(Execution *execution, const State *state, const Targets *targets);
Term pointer_load_shared(Execution *execution, const State *state, const Targets *targets, uint32_t width);
void pointer_store_shared(Execution *execution, State *state, const Targets *targets, Term condition, Term value,
                          bool is_atomic);
Symbol pointer_load(Execution *execution, State *state, const IrInstruction *it, Symbol pointer);
void pointer_store(Execution *execution, State *state, const IrInstruction *it, Symbol pointer, Symbol value);

// race.c. What a plain load of the MSL yields, where memory holds `value`.
Term race_load(Execution *execution, Term paths, Location location, Term value);

// steps.c
Term steps_atomic(Execution *execution, State *state, const IrInstruction *it, const Symbol operands[3]);
void steps_barrier(Execution *execution, State *state, const IrInstruction *it);
Term steps_same_location(Terms *terms, Location a, Location b);
