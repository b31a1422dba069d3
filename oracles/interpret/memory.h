// Shared memory in a concrete run: the words that it touched, a log of its accesses, and enough history to tell
// whether what other invocations did would race with them.
#pragma once

#include "ir/program.h"
#include "oracles/interpret/inputs.h"

typedef struct {
    uint64_t bits;
    uint32_t object, element; // provenance
    uint32_t origin;          // an input that it depends on (see inputs_origin), or 0
    uint16_t poison;
    uint16_t inexact; // a device may compute something else
} Value;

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
    uint32_t passages;   // how many have been applied to it
    uint32_t last_write; // position in the log plus 1
    uint8_t defined;     // a bit a byte; workgroup memory starts with none
    uint8_t plain;       // PLAIN_ accesses since the last release
    bool interfered;     // changed by another invocation since the last acquire
    bool inexact;
} Cell;

enum { PLAIN_READ = 1, PLAIN_WRITE = 2 };

typedef struct {
    uint32_t cell;
    uint32_t before, after;
    bool was_defined, was_inexact, inexact;
    IrValue instruction; // 0 for another invocation's write
    uint32_t previous;   // the cell's write before it, plus 1
} Write;

typedef struct {
    Access access;
    uint64_t value;
    IrValue instruction;
    uint32_t steps, writes; // how many came before it
} Read;

// A step at which memory may have changed, or that orders accesses. Each field is a set of MEMORY_ classes.
typedef struct {
    uint32_t step;
    uint8_t changes, releases, acquires;
} Passage;

typedef struct {
    Arena *arena;
    const World *world;
    Inputs *inputs;
    Vector(Cell) cells;
    Words index;
    Vector(Write) writes;
    Vector(Read) reads;
    Vector(Passage) passages;
    // How many passages there were up to the last that may change memory; and that releases, or acquires, each class.
    uint32_t changing, releasing[MEMORY_CLASSES], acquiring[MEMORY_CLASSES];
    uint64_t changes; // how many of those that passages bring have been applied
    bool racy;        // another invocation's write races with a plain access
    bool guessed;     // or would, were the access not tolerated
    bool uses_others; // the run saw something that another invocation wrote
} Memory;

static inline bool place_equal(Place a, Place b) {
    return a.object == b.object && a.element == b.element && a.offset == b.offset;
}

// `plain` is a PLAIN_ flag, or 0 for an atomic.
Value memory_load(Memory *memory, const Access *access, bool is_float, uint32_t plain);
void memory_store(Memory *memory, const Access *access, Value value, IrValue instruction, uint32_t plain);
// Another invocation's atomic write. `tolerated` are the PLAIN_ accesses before it that do not make it a race.
void memory_interfere(Memory *memory, const Access *access, uint64_t bits, uint32_t tolerated);
void memory_pass(Memory *memory, Passage passage);
// Applies the passages that are still due, so that `racy` is complete.
void memory_settle(Memory *memory);
const Cell *memory_find(const Memory *memory, Place stored);
// The cell's last write among the first `end` of the log, if it is at or after `begin`.
const Write *memory_last_write(const Memory *memory, Place stored, uint32_t begin, uint32_t end);
// A cell's MEMORY_ class; read-only objects count as buffers, since a wrong translation may still write them.
uint32_t memory_class(const Memory *memory, const Cell *cell);
