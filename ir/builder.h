// How a front end makes a program: one invocation as a graph of blocks, with calls inlined and vectors split into
// scalars.
//
// A value is a bit pattern of width 1, 8, 16, 32 or 64; signs and floats belong to operations. It is defined once
// and may be used wherever its definition dominates. Whatever changes lives in a local.
//
// A value may be poison, which spreads through every operation but the unchosen arm of a select. When poison reaches
// a branch, an address or shared memory, the SPIR-V is undefined on that input, or the MSL is at fault.
//
// A pointer is a 64-bit value that also remembers its object and its element of a descriptor array. Selects, locals
// and ir_offset() keep that provenance. A value without it, such as an integer or one loaded from a buffer, points
// into device memory. Images and samplers are pointers too.
//
// Proofs are quick when both front ends say the same thing in the same way, so use the most specific call.
// The graph must be reducible. Past a size limit, any call may end the judgement as `unknown`.
#pragma once

#include "ir/operation.h"
#include "ir/world.h"
#include "target/verdict.h"

typedef struct IrBuilder IrBuilder;
typedef struct IrProgram IrProgram;
typedef uint32_t IrValue; // 0 is no value
typedef uint32_t IrBlock;

typedef enum { SIDE_SPIRV, SIDE_MSL } Side;

// Starts in the entry block.
IrBuilder *ir_begin(Diagnostics *diagnostics, const World *world, Side side);
// A block that was left open is unreachable.
const IrProgram *ir_finish(IrBuilder *builder);

// The source of what is built next: an instruction's position in the module plus 1, or a line of MSL.
void ir_locate(IrBuilder *builder, uint32_t place);

// ---- Values. Operations on constants fold as they are built.

IrValue ir_constant(IrBuilder *builder, uint32_t width, uint64_t bits);
IrValue ir_poison(IrBuilder *builder, uint32_t width);
uint32_t ir_width(const IrBuilder *builder, IrValue value);
bool ir_is_constant(const IrBuilder *builder, IrValue value, uint64_t *bits);

// Operands have one width, shift counts included. Every operation is total (see operation.h): a front end adds its
// own language's undefined cases with ir_poison_if() or ir_require().
IrValue ir_unary(IrBuilder *builder, Operation operation, IrValue a);
IrValue ir_binary(IrBuilder *builder, Operation operation, IrValue a, IrValue b);
IrValue ir_ternary(IrBuilder *builder, Operation operation, IrValue a, IrValue b, IrValue c);
// For the operations marked CONVERTS. OP_ZEXT and OP_SEXT truncate when the new width is smaller.
IrValue ir_convert(IrBuilder *builder, Operation operation, IrValue a, uint32_t width);
IrValue ir_select(IrBuilder *builder, IrValue condition, IrValue yes, IrValue no);
IrValue ir_poison_if(IrBuilder *builder, IrValue condition, IrValue value);
// Undefined behaviour, here and now, unless the condition holds.
void ir_require(IrBuilder *builder, IrValue condition);
// Unless the condition holds, the SPIR-V goes on in one of several ways that are all allowed. A proof of that way is a
// proof, but a difference from it is no fault. With `stays_in_range`, none of them has an access out of range.
void ir_choose_unless(IrBuilder *builder, IrValue condition, bool stays_in_range);

// A function of its arguments (and of their provenance) of which nothing more is known. Equal names and `lane` mean
// the same function. No witness rests on its result. The name must outlive the program.
IrValue ir_opaque(IrBuilder *builder, const char *name, uint32_t lane, uint32_t width, const IrValue *arguments,
                  uint32_t count);
// Likewise, for a function that also depends on which invocations reach it.
IrValue ir_opaque_convergent(IrBuilder *builder, const char *name, uint32_t lane, uint32_t width,
                             const IrValue *arguments, uint32_t count);

// ---- Locals: memory that only this invocation sees. An access must meet one of its scalars exactly.

typedef struct {
    uint32_t offset;
    uint32_t width; // bits; a bool may be 1 bit wide here, and takes a byte
} IrField;

// A pointer to a new local with those scalars, in ascending order, all poison each time control passes here.
IrValue ir_local(IrBuilder *builder, const IrField *fields, uint32_t count);
// Likewise for one whose size is known, so that an access outside it is a fault.
IrValue ir_sized_local(IrBuilder *builder, const IrField *fields, uint32_t count, uint32_t size);
// A local of one scalar: for phis, results of calls and of conditional expressions.
IrValue ir_variable(IrBuilder *builder, uint32_t width);

// ---- Memory. Shared memory is accessed 8 to 64 bits at a time.

// The start of an object. `element` is 32 bits wide, or no value for element 0; out of range it gives poison.
IrValue ir_object(IrBuilder *builder, uint32_t object, IrValue element);
// The start of a Workgroup variable that this program addresses with the layout of `declared`, which must suit it
// (shape_lay_out). Each access is then moved to the cell that the SPIR-V has for the same scalar.
IrValue ir_workgroup_variable(IrBuilder *builder, uint32_t object, const Shape *declared);
IrValue ir_offset(IrBuilder *builder, IrValue pointer, uint32_t bytes);
// An element of an array, a vector or a matrix: poison unless the index, of any width, is below `count` (0 for a
// runtime array). Widen a signed index of under 32 bits first.
IrValue ir_element(IrBuilder *builder, IrValue pointer, IrValue index, uint32_t stride, uint32_t count);
// Pointer arithmetic, where no array is known.
IrValue ir_advance(IrBuilder *builder, IrValue pointer, IrValue index, bool is_signed, uint32_t stride);
// Whether two pointers are equal. OP_EQ would compare only their offsets.
IrValue ir_same_address(IrBuilder *builder, IrValue a, IrValue b);
// A buffer's size in bytes, 32 bits wide.
IrValue ir_buffer_size(IrBuilder *builder, IrValue pointer);

// `is_float` only steers the choice of concrete inputs.
IrValue ir_load(IrBuilder *builder, IrValue pointer, uint32_t width, bool is_float);
void ir_store(IrBuilder *builder, IrValue pointer, IrValue value);

typedef enum { ATOMIC_LOAD, ATOMIC_STORE, ATOMIC_EXCHANGE, ATOMIC_COMPARE_EXCHANGE, ATOMIC_UPDATE } AtomicKind;

typedef struct {
    AtomicKind kind;
    Operation operation; // of an update: the cell becomes operation(old, value)
    uint32_t width;
    bool is_float;
    bool weak; // a compare-exchange that may fail spuriously
    IrValue pointer, value, comparator;
    uint32_t covers;       // SPIR-V: the MEMORY_ classes that it acquires or releases
    bool acquire_only;     // SPIR-V: it does not release
    bool release_only;     // SPIR-V: it does not acquire
    bool was_plain;        // SPIR-V: see promote.h
    const char *construct; // MSL, for the fault key: "texture", "device" or "threadgroup"
    const char *sign_from; // MSL min and max: what picks the comparison, as in "the texture's element type, uint"
} IrAtomic;

// Returns the old value, which after a spurious failure is the comparator. `exchanged` (which may be NULL) receives
// whether a compare-exchange succeeded.
IrValue ir_atomic(IrBuilder *builder, const IrAtomic *atomic, IrValue *exchanged);

typedef enum { WAIT_NONE, WAIT_SUBGROUP, WAIT_WORKGROUP } BarrierWait;

// A barrier or a fence: whom it waits for, and which MEMORY_ classes it orders, with the REACHES_ bits.
void ir_barrier(IrBuilder *builder, BarrierWait wait, uint32_t covers);

// ---- Control. A jump, a branch or an ending closes the current block; until the next ir_enter(), what is built
// goes into an unreachable one.

IrBlock ir_block(IrBuilder *builder);
// Invocations that leave a loop in different rounds meet again only at its exit, or after the call that they return
// from. The graph does not show where that is, so these two say it. The second makes the block that follows a call.
void ir_loop_exit(IrBuilder *builder, IrBlock header, IrBlock exit);
IrBlock ir_call_exit(IrBuilder *builder);
// The SPIR-V's merge block of a selection or a loop, where control flow can become uniform again.
void ir_merge(IrBuilder *builder, IrBlock header, IrBlock merge);
IrBlock ir_current_block(IrBuilder *builder);
// Each block is entered once.
void ir_enter(IrBuilder *builder, IrBlock block);
void ir_jump(IrBuilder *builder, IrBlock target);
void ir_branch(IrBuilder *builder, IrValue condition, IrBlock yes, IrBlock no);

typedef struct {
    uint64_t value;
    IrBlock block;
} IrCase;

// Sorts the cases, so that the order in which a program lists them leaves no trace.
void ir_switch(IrBuilder *builder, IrValue selector, IrCase *cases, uint32_t count, IrBlock otherwise);
void ir_return(IrBuilder *builder);
// Undefined behaviour if control gets here.
void ir_unreachable(IrBuilder *builder);
// Discards the fragment. It does not close the block. Nothing that a discarded or demoted fragment does can be seen,
// so normally the invocation ends here. With `runs_on` it goes on, and any write to shared memory is a fault.
void ir_discard(IrBuilder *builder, bool runs_on);

// ---- The stage.

// A lane of a built-in input: 32 bits wide, but 1 for FrontFacing and HelperInvocation. A helper invocation shows
// only in what its neighbours compute, so the latter is false unless the world says that helpers matter.
IrValue ir_built_in(IrBuilder *builder, SpvBuiltIn built_in, uint32_t lane);
IrValue ir_location(IrBuilder *builder, uint32_t location, uint32_t component, uint32_t width, bool is_float);
// Whether a free constant is specialized, and if so its value.
IrValue ir_is_specialized(IrBuilder *builder, const WorldConstant *constant);
IrValue ir_specialization(IrBuilder *builder, const WorldConstant *constant);
// The same two for the function constant that carries the row alignment.
IrValue ir_is_row_alignment_given(IrBuilder *builder);
IrValue ir_given_row_alignment(IrBuilder *builder);

// A lane of a stage output, just before a return. Where the SPIR-V's is poison or absent, the MSL's may be anything.
// `index` is a BuiltIn, or a Location; dual-source blending adds 4 to the lane.
void ir_output(IrBuilder *builder, bool is_built_in, uint32_t index, uint32_t lane, IrValue value);
