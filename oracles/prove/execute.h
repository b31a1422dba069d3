// The symbolic executor. It runs all paths of a program at once, merging them wherever they meet.
//
// The SPIR-V runs first and records its steps. The MSL then runs against that record, and leaves obligations: the
// conditions under which it might differ. Steps are counted along each path, and what other invocations do is an input
// indexed by that count, so both sides meet the same interference.
#pragma once

#include "oracles/ir/program.h"
#include "oracles/prove/state.h"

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
    Term epoch; // the count at the last synchronization of its memory
    bool is_store;
} PlainAccess;

// `condition` is `cause` on the paths where it was met.
typedef struct {
    Term condition, cause;
} Fault;

typedef struct Execution Execution;

struct Execution {
    Terms *terms;
    const IrProgram *program;
    Bounds bounds;
    const Execution *spirv; // NULL for the SPIR-V's own
    Policy policy;
    // Of the MSL; may be NULL. Asked once, at the first sign that the programs differ, whether to stop there.
    bool (*give_up)(void *context);
    void *context;

    const char *stopped; // why it could not finish, or NULL
    uint64_t work;
    State *exit;              // NULL if no path ends
    Vector(Fault) faults;     // undefined behaviour
    Term cut;                 // the paths that went past a bound
    bool limited;             // retries were bounded
    bool cut_after_discard;   // a discarded fragment ran on into a loop, past the bound
    bool spins_after_discard; // or into one that showed no sign of ending
    // Of the SPIR-V.
    Vector(Event) events;
    Vector(PlainAccess) accesses;
    Term *reached;            // by atomic: the paths that get to it
    bool *before_any_cut;     // by atomic: no bound can have hidden it
    uint32_t *allowed_rounds; // by loop header: the fewest back edges that any visit was allowed
    // Of the MSL.
    Words obligations;
    Words assumptions; // hold on every real run

    // The executor's own.
    Symbol *values;
    State **pending; // by block, for live and for discarded fragments; then the same for back edges
    Term device;     // the region of a value with no provenance
    Term exchanged;
    bool in_loop; // the current block is
    uint32_t arbitrary, cursor;
    uint64_t steps_before;
    bool *limit_seen; // by loop header: an exit test was decided by constants in this round
};

// The executor keeps these in the first slots of a state, then a memory for each object, then the program's slots.
enum { SLOT_COUNT, SLOT_FAILURES, SLOT_DISCARDED, SLOT_EPOCHS, SLOT_MEMORIES = SLOT_EPOCHS + 3 };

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
void execute_fault(Execution *execution, const State *state, Term cause);
void execute_oblige(Execution *execution, Term violation);
// Obliges two terms, which may be memories, to be equal on those paths.
void execute_oblige_equal(Execution *execution, Term paths, Term a, Term b);

// pointer.c
typedef struct {
    Term condition;
    uint32_t object; // as named; a local or one of the world's
    Term element;
    uint32_t storage; // these two are set by pointer_resolve()
    Term address;
} Target;

enum { MOST_TARGETS = 32 };

typedef struct {
    Target items[MOST_TARGETS];
    uint32_t count;
} Targets;

Term pointer_property(Execution *execution, Symbol pointer, Property property);
// What the pointer may point into, noting the faults of an access of that width.
void pointer_resolve(Execution *execution, const State *state, Symbol pointer, uint32_t width, Targets *targets);
Location pointer_location(Execution *execution, const Targets *targets);
Term pointer_epoch(Execution *execution, const State *state, const Targets *targets);
Term pointer_load_shared(Execution *execution, const State *state, const Targets *targets, uint32_t width);
void pointer_store_shared(Execution *execution, State *state, const Targets *targets, Term condition, Term value);
Symbol pointer_load(Execution *execution, State *state, Symbol pointer, uint32_t width);
void pointer_store(Execution *execution, State *state, Symbol pointer, Symbol value);

// steps.c
Term steps_atomic(Execution *execution, State *state, const IrInstruction *it, const Symbol operands[3]);
void steps_barrier(Execution *execution, State *state, const IrInstruction *it);
Term steps_same_location(Terms *terms, Location a, Location b);
