// Shared memory in a concrete run: the words that it touched, a log of its accesses, and enough history to tell
// whether what other invocations did would race with them.
#pragma once

#include "ir/program.h"
#include "oracles/interpret/inputs.h"
#include "oracles/interpret/value.h"

typedef struct {
    uint32_t object, element;
    uint64_t offset;
} Place;

// A place as the program named it, and where that lies once aliasing is resolved.
typedef struct {
    Place named, stored;
    uint32_t size;
} Access;

typedef struct {
    Access access;
    uint32_t initial, value;
    uint32_t origin;
    uint32_t points;     // how many synchronization points have been applied to it
    uint32_t last_write; // position in the log plus 1
    uint8_t defined;     // a bit a byte; workgroup memory starts with none
    uint8_t plain;       // PLAIN_ accesses since the last release
    bool interfered;     // changed by another invocation since the last acquire
    bool inexact;
    bool is_shared;  // another invocation has written it, at any time
    bool is_private; // it has met an access that no synchronization orders
    Range range;     // if it is inexact
} Cell;

// Under the Vulkan memory model, an access without NonPrivatePointer is ordered against no other invocation's.
enum { PLAIN_READ = 1, PLAIN_WRITE = 2, PLAIN_PRIVATE = 4 };
enum { MEMORY_ALL = (1 << MEMORY_CLASSES) - 1 };

typedef struct {
    uint32_t cell;
    uint32_t before, after;
    bool was_defined, was_inexact, inexact;
    IrValue instruction; // 0 for another invocation's write
    uint32_t previous;   // the cell's write before it, plus 1
    uint32_t steps;      // how many came before it
    bool is_wide;        // it is half of a write of 64 bits,
    uint64_t whole;      // which are these
    Range range;         // of `after`, if that is inexact
} Write;

typedef struct {
    Access access;
    uint64_t value;
    IrValue instruction;
    uint32_t steps, writes; // how many came before it
    bool is_from_peer;      // see Memory.peer_reads
} Read;

// What an invocation's load of workgroup memory gives when the whole workgroup runs.
typedef struct {
    Place place;
    Value value;
} PeerRead;

typedef Vector(PeerRead) PeerReads;

// A step at which memory may have changed, or that orders accesses. The rest are sets of MEMORY_ classes.
typedef struct {
    uint32_t step;
    uint8_t changes, releases, acquires;
    uint8_t changed; // what another invocation did change, of the cells that the run looked at
} SyncPoint;

typedef struct {
    Arena *arena;
    const World *world;
    Inputs *inputs;
    Vector(Cell) cells;
    Words index;
    Vector(Write) writes;
    Vector(Read) reads;
    Vector(SyncPoint) points;
    // How many points there were up to the last that may change memory; and that releases, or acquires, each class.
    uint32_t changing, releasing[MEMORY_CLASSES], acquiring[MEMORY_CLASSES];
    uint32_t steps;   // atomics and barriers so far, by which the logs are dated
    uint64_t phase;   // a hash of the cells written so far, in any order. It names a point of a run in both programs
    uint64_t changes; // how often a cell has taken another value
    bool has_garbage; // unset workgroup memory reads as an arbitrary value, and not as poison
    bool racy;        // another invocation's write races with a plain access
    bool guessed;     // or would, were the access not tolerated
    bool uses_others; // the run saw something that another invocation wrote
    // The loads of workgroup memory that are still to come, in order, with the values that they are to give.
    PeerReads peer_reads;
    bool has_left_peer_reads; // it has loaded from another place, and so takes no more of them
} Memory;

static inline bool place_equal(Place a, Place b) {
    return a.object == b.object && a.element == b.element && a.offset == b.offset;
}

static inline Value cell_value(const Cell *cell) {
    return (Value){cell->value, .inexact = cell->inexact, .range = cell->range};
}

static inline Value write_value(const Write *write) {
    return (Value){write->after, .inexact = write->inexact, .range = write->range};
}

// `plain` is a PLAIN_ flag, or 0 for an atomic.
Value memory_load(Memory *memory, const Access *access, bool is_float, uint32_t plain);
// A plain load, which is logged unless nothing depends on it.
Value memory_read(Memory *memory, const Access *access, IrValue instruction, const IrInstruction *it, uint32_t plain);
void memory_store(Memory *memory, const Access *access, Value value, IrValue instruction, uint32_t plain);
// Another invocation's atomic write. `tolerated` are the PLAIN_ accesses before it that do not make it a race.
void memory_interfere(Memory *memory, const Access *access, uint64_t bits, uint32_t tolerated);
void memory_pass(Memory *memory, SyncPoint point);
// Applies the points that are still due, so that `racy` is complete.
void memory_settle(Memory *memory);
// The word at that place as it is now, whether or not the run has touched it. `like` is another memory's.
Cell memory_peek(Memory *memory, const Cell *like);
const Cell *memory_find(const Memory *memory, Place stored);
// The cell's last write among the first `end` of the log, or NULL.
const Write *memory_last_write(const Memory *memory, Place stored, uint32_t end);
static inline const Write *memory_previous_write(const Memory *memory, const Write *write) {
    return write->previous ? &memory->writes.items[write->previous - 1] : NULL;
}
// A cell's MEMORY_ class; read-only objects count as buffers, since a wrong translation may still write them.
uint32_t memory_class(const Memory *memory, const Cell *cell);
