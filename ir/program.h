// A finished program, as the executors see it. builder.h gives the meaning of values, poison and pointers.
#pragma once

#include "ir/builder.h"
#include "ir/group.h"
#include "ir/guarantee.h"
#include "ir/input.h"
#include "ir/property.h"

typedef enum {
    // These two belong to no block.
    IR_CONSTANT, // bits; a pointer if it has an object
    IR_POISON,
    IR_INPUT,     // detail: the InputKind; index; bits: the element
    IR_PURE,      // detail: the Operation
    IR_SELECT,    // condition, yes, no
    IR_POISON_IF, // condition, value
    IR_OPAQUE,    // index: into the program's opaques
    IR_OBJECT,    // element
    IR_OFFSET,    // pointer, 64-bit displacement
    IR_PROPERTY,  // pointer; detail: the Property
    IR_GET,       // index: a slot
    IR_LOAD,      // pointer
    IR_EXCHANGED, // the atomic just before
    // From here on they have effects.
    IR_REQUIRE,       // condition
    IR_CHOOSE,        // condition; detail: as in ir_choose_unless()
    IR_CLEAR,         // index: a local
    IR_SET,           // value; index: a slot
    IR_STORE,         // pointer, value
    IR_ATOMIC,        // pointer, value, comparator; index: into the program's atomics
    IR_BARRIER,       // detail: the BarrierWait; index: the classes covered
    IR_DISCARD,       // detail: whether it runs on
    IR_TEXTURE_FENCE, // image
    IR_NOTHING,
} IrKind;

// Objects from this number up are locals.
enum { FIRST_LOCAL = 1 << 24 };
#define IR_NONE UINT32_MAX

typedef struct {
    uint8_t kind;
    uint8_t detail;
    uint8_t width; // of the result; 0 if there is none
    bool is_float : 1;
    bool is_joined : 1; // a barrier that stands for several
    bool is_used : 1;
    bool is_dead : 1; // no effect depends on the result
    uint32_t place;
    IrValue operands[3];
    uint32_t index;
    uint32_t object; // what a pointer is known to point into, or 0
    uint32_t slot;   // where a value that outlives its block is kept, or IR_NONE
    union {
        uint64_t bits; // of a constant or an input
        struct {
            uint32_t guarantees; // of an operation, an access, a barrier or a discard
            uint16_t alignment;  // of an access, in bytes; 0 if it is that of the scalar
            uint8_t scoped[2];   // of a barrier: the classes that it orders for the workgroup, and for the device
        };
    };
} IrInstruction;

enum { IR_MOST_OPAQUE_ARGUMENTS = 32 };

typedef struct {
    uint64_t function; // a hash of its name, lane and width
    const char *name;
    uint32_t lane;
    uint32_t meaning; // what it is in a concrete run: an OpaqueMeaning or a GLSLstd450; 0 if nothing is known
    bool convergent;
    uint32_t count;
    IrValue *arguments;
    GroupOperation group;
} IrOpaque;

typedef struct {
    uint32_t first_slot; // a slot for each field
    uint32_t count;
    const IrField *fields;
    uint32_t size; // in bytes, if nothing may be accessed outside them; 0 if padding may follow the fields
} IrLocal;

typedef struct {
    bool is_built_in;
    uint32_t index, lane, width, slot;
} IrOutput;

typedef enum { END_UNREACHABLE, END_JUMP, END_BRANCH, END_RETURN } IrEnding;

typedef struct {
    uint32_t first, end; // instructions
    IrEnding ending;
    uint32_t place; // of the ending
    IrValue condition;
    IrBlock targets[2];
    uint32_t rank;   // position in reverse postorder; IR_NONE if unreachable
    IrBlock loop;    // the header of the innermost loop that holds it (a header's is itself), or IR_NONE
    IrBlock outer;   // of a header: the header of the loop around its own, or IR_NONE
    Words body;      // of a header: its loop's own blocks and inner headers, by rank
    IrBlock rejoins; // of an exit: its loop's header, or the block that made its call. Else IR_NONE
    bool ends_loop;  // which of the two
    IrBlock merges;  // of the SPIR-V's merge block: its header. Else IR_NONE
    // As the source nests them. A block on the way out of a loop cannot repeat it, yet lies before its exit.
    IrBlock inside;   // the innermost loop that it is in or on the way out of, but for a header's own; or IR_NONE
    uint32_t leaving; // how many loops it is on the way out of
} IrBasicBlock;

struct IrProgram {
    const World *world;
    Side side;
    Vector(IrInstruction) instructions; // indexed by IrValue
    Vector(IrBasicBlock) blocks;        // the entry is 0
    Vector(IrLocal) locals;
    Vector(IrOpaque) opaques;
    Vector(IrAtomic) atomics;
    Vector(IrOutput) outputs;
    uint32_t slots; // all the state that crosses blocks: the fields of locals, outputs, and values
    uint32_t first_value_slot;
    // By slot below that one: the rank of the last block that reads it, plus 1. IR_NONE for outputs, and where a
    // pointer may reach it.
    uint32_t *read_until;
    Words body;               // the blocks outside loops and the outermost headers, by rank
    uint32_t barriers;        // once those that act as one are joined
    uint32_t memory_barriers; // those of them that order some memory
    bool synchronizes;
    bool has_narrow_barrier; // a fence or a subgroup's barrier, even one that is left out for ordering nothing
    bool drops_condition;    // it computed a bool that nothing needs, so a run cannot tell whether that was defined
    bool asks_if_helper;
    uint32_t helper_slot; // where helpers run on: it says whether this is one
    IrValue is_surplus;   // whether the thread stands for no invocation; no value if each stands for one
    IrPromises promises;
    uint64_t compared_images; // bit n % 64 is set if it may compare depths with object n
};

static inline uint32_t ir_successors(const IrBasicBlock *block) {
    return block->ending == END_BRANCH ? 2 : block->ending == END_JUMP;
}

bool ir_in_loop(const IrProgram *program, IrBlock block, IrBlock header);
// The first of the local's fields at or past that offset, or their count.
uint32_t ir_field_from(const IrLocal *local, uint64_t offset);
// The slot of the local's field of that offset and width, or IR_NONE.
uint32_t ir_field_slot(const IrLocal *local, uint64_t offset, uint32_t width);
const IrOutput *ir_find_output(const IrProgram *program, bool is_built_in, uint32_t index, uint32_t lane);
const char *ir_output_name(Arena *arena, const IrOutput *output);
uint32_t ir_count_atomics(const IrProgram *program, AtomicKind kind);
// What an atomic leaves in a cell that held `old`; false as for operation_evaluate().
bool ir_atomic_effect(const IrAtomic *atomic, uint64_t old, uint64_t value, uint64_t comparator, uint64_t *result);
