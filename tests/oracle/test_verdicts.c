// Each rule of what must agree, on small pairs of programs: a right translation, and wrong ones beside it.
#include "base/text.h"
#include "tests/oracle/pair.h"

static const char signed_max[] = "%old = OpAtomicSMax %uint %a0 %u1 %u0 %x\nOpStore %b0 %old";

static void outcomes_must_agree(void **state) {
    (void)state;
    const char *sum = "%s = OpIAdd %uint %x %x\nOpStore %a1 %s";
    EXPECT({sum, "a.v[1] = x + x;", "equivalent"}, {sum, "a.v[1] = x << 1;", "equivalent"},
           {sum, "a.v[1] = x * x;", "wrong-value/store/buffer"},
           {sum, "a.v[1] = x == 0x12345u ? 0u : x + x;", "wrong-value/store/buffer"},
           {sum, "a.v[2] = x + x;", "wrong-address/store/buffer"}, {sum, "", "lost-write/store/buffer"},
           {sum, "a.v[1] = x + x; b.v[3] = 1u;", "extra-write/store/buffer"},
           {sum, "a.v[1] = x + x + 0u * a.v[x];", "out-of-range/access/index"},
           {sum, "uint y; if (x != 77u) y = x; a.v[1] = x + y;", "uninitialised/use/value"});
}

static void a_negative_remainder_is_undefined(void **state) {
    (void)state;
    const char *rest = "%q = OpSDiv %uint %x %u9\n%m = OpIMul %uint %q %u9\n%r = OpISub %uint %x %m\nOpStore %a0 %r";
    EXPECT({rest, "a.v[0] = int(x) % 9;", "out-of-range/access/index"},
           {"%r = OpSRem %uint %x %u9\nOpStore %a0 %r", "a.v[0] = int(x) % 9;", "equivalent"});
}

static void only_defined_inputs_count(void **state) {
    (void)state;
    const char *indexed = "%p = OpAccessChain %cell %a %u0 %x\nOpStore %p %u1";
    EXPECT({indexed, "a.v[x & 3u] = 1u;", "equivalent"}, {indexed, "a.v[x & 1u] = 1u;", "wrong-address/store/buffer"},
           {"%q = OpUDiv %uint %u9 %x\nOpStore %a0 %q", "a.v[0] = x == 0u ? 5u : 9u / x;", "equivalent"},
           {"%q = OpUDiv %uint %x %u0\nOpStore %a0 %q", "a.v[0] = 1u;", "unknown"},
           {"%v = OpLoad %uint %w\nOpStore %a0 %v", "a.v[0] = w;", "unknown"});
}

static void an_atomic_is_one_step_with_the_same_effect(void **state) {
    (void)state;
    const char *add = "%old = OpAtomicIAdd %uint %a0 %u1 %u0 %x";
    const char *twice = "%v = OpAtomicLoad %uint %a0 %u1 %u0\nOpStore %a1 %v\nOpStore %a2 %v";
    EXPECT(
        {signed_max, "b.v[0] = uint(atomic_fetch_max_explicit((device atomic_int*)&a.v[0], int(x), R));", "equivalent"},
        {signed_max, "b.v[0] = atomic_fetch_max_explicit(A0, int(x), R);", "wrong-value/atomic-sign/pointer"},
        {add, "atomic_fetch_sub_explicit(A0, 0u - x, R);", "equivalent"},
        {add, "atomic_load_explicit(A0, R); atomic_fetch_add_explicit(A0, x, R);", "equivalent"},
        {add, "atomic_store_explicit(A0, atomic_load_explicit(A0, R) + x, R);",
         "lost-atomicity/load-then-store/pointer"},
        {"%old = OpAtomicExchange %uint %a0 %u1 %u0 %x\nOpStore %b0 %old",
         "b.v[0] = atomic_load_explicit(A0, R); atomic_store_explicit(A0, x, R);",
         "lost-atomicity/load-then-store/pointer"},
        {"%p = OpAtomicSMax %uint %a0 %u1 %u0 %x\n%q = OpAtomicExchange %uint %a0 %u1 %u0 %x\nOpStore %b0 %q",
         "atomic_fetch_max_explicit(A0, x, R); b.v[0] = atomic_exchange_explicit(A0, x, R);",
         "wrong-value/atomic-sign/pointer"},
        {add, "a.v[0] += x;", "lost-atomicity/plain-access/buffer"}, {add, "", "lost-write/atomic-missing/pointer"},
        {add, "atomic_fetch_add_explicit(A0, x, R); atomic_fetch_add_explicit(A0, x, R);",
         "extra-write/atomic-surplus/pointer"},
        {add, "atomic_fetch_add_explicit((device atomic_uint*)&a.v[1], x, R);", "wrong-address/atomic-offset/pointer"},
        {twice, "a.v[1] = atomic_load_explicit(A0, R); a.v[2] = atomic_load_explicit(A0, R);",
         "wrong-value/store/buffer"},
        {twice, "atomic_load_explicit(A0, R); a.v[1] = a.v[2] = atomic_load_explicit(A0, R);", "unknown"});
}

static void a_store_may_stand_for_what_reads_nothing(void **state) {
    (void)state;
    EXPECT({"%old = OpAtomicExchange %uint %a0 %u1 %u0 %x", "atomic_store_explicit(A0, x, R);", "equivalent"},
           {"OpStore %a0 %x", "atomic_store_explicit(A0, x, R);", "equivalent"},
           {"OpStore %a0 %x", "atomic_store_explicit(A0, x + 1, R);", "wrong-value/atomic-operand/pointer"},
           {"%old = OpAtomicUMax %uint %a0 %u1 %u0 %x",
            "if (atomic_load_explicit(A0, R) < x) atomic_store_explicit(A0, x, R);",
            "lost-atomicity/load-then-store/pointer"});
}

static void a_wait_must_keep_looking(void **state) {
    (void)state;
    const char *wait =
        "OpBranch %head\n%head = OpLabel\n%v = OpAtomicLoad %uint %a0 %u1 %u0\n%more = OpIEqual %bool %v %u0\n"
        "OpLoopMerge %done %head None\nOpBranchConditional %more %head %done\n%done = OpLabel\nOpStore %b0 %u1";
    EXPECT({wait, "while (atomic_load_explicit(A0, R) == 0) {} b.v[0] = 1;", "equivalent"},
           {wait, "atomic_load_explicit(A0, R); b.v[0] = 1;", "lost-write/atomic-missing/pointer"},
           {wait, "uint v = atomic_load_explicit(A0, R); while (v == 0) {} b.v[0] = 1;", "hang/cycle/loop"});
}

static void a_compare_exchange_loop_may_stand_for_any_atomic(void **state) {
    (void)state;
    EXPECT({signed_max,
            "uint e = atomic_load_explicit(A0, R); while (!CAS(e, uint(max(int(e), int(x))))) {} b.v[0] = e;",
            "bounded"},
           {signed_max,
            "uint e; do { e = atomic_load_explicit(A0, R); } while (!CAS(e, uint(max(int(e), int(x))))); b.v[0] = e;",
            "bounded"},
           {signed_max, "uint e = atomic_load_explicit(A0, R); while (int(e) < int(x) && !CAS(e, x)) {} b.v[0] = e;",
            "bounded"},
           {signed_max,
            "uint e = atomic_load_explicit(A0, R), v = uint(max(int(e), int(x))); while (!CAS(e, v)) {} b.v[0] = e;",
            "extra-write/atomic-surplus/pointer"});
}

// Which read stands for the atomic is open when floats leave the effect inexact.
static void an_inexact_step_may_be_silent(void **state) {
    (void)state;
    EXPECT({"%old = OpAtomicLoad %uint %a0 %u1 %u0\n%next = OpAtomicIAdd %uint %a1 %u1 %u0 %u1",
            "uint e = atomic_load_explicit(A0, R); CAS(e, as_type<uint>(as_type<float>(e) / 3.0f * 3.0f));"
            "atomic_fetch_add_explicit((device atomic_uint*)&a.v[1], 1u, R);",
            "unknown"});
}

// The first loop's exchange changes nothing, so it could pass for the second maximum but for the store between them.
static void a_silent_step_is_not_taken_for_a_later_atomic(void **state) {
    (void)state;
    EXPECT({"%p = OpAtomicUMax %uint %a0 %u1 %u0 %u0\nOpStore %a0 %x\n%q = OpAtomicUMax %uint %a0 %u1 %u0 %u0\nOpStore "
            "%b0 %q",
            "uint e = atomic_load_explicit(A0, R); while (!CAS(e, e)) {} a.v[0] = x;"
            "e = atomic_load_explicit(A0, R); while (!CAS(e, e)) {} b.v[0] = e;",
            "bounded"});
}

static void a_weak_exchange_needs_its_retry_loop(void **state) {
    (void)state;
    const char *exchange = "%old = OpAtomicCompareExchange %uint %a0 %u1 %u0 %u0 %u9 %x\nOpStore %b0 %old";
    EXPECT({exchange, "uint e; do { e = x; } while (!CAS(e, 9u) && e == x); b.v[0] = e;", "equivalent"},
           {exchange, "uint e = x; CAS(e, 9u); b.v[0] = e;", "lost-write/spurious-failure/pointer"},
           // Only another invocation can make this one match.
           {"%p = OpAtomicExchange %uint %a0 %u1 %u0 %u1\n%q = OpAtomicCompareExchange %uint %a0 %u1 %u0 %u0 %u2 %u9\n"
            "OpStore %b0 %q",
            "atomic_exchange_explicit(A0, 1u, R); uint e = 9u; CAS(e, 2u); b.v[0] = e;",
            "lost-write/spurious-failure/pointer"},
           {exchange, "uint e = x; if (!CAS(e, 9u) && e == x) CAS(e, 9u); b.v[0] = e;",
            "lost-write/spurious-failure/pointer"},
           {exchange, "uint e; do { e = x; } while (!CAS(e, 9u)); b.v[0] = e;", "hang/cycle/compare-exchange"},
           {exchange, "uint e; do { e = 9u; } while (!CAS(e, x) && e == 9u); b.v[0] = e;",
            "wrong-value/atomic-operand-order/pointer"});
}

static void a_witness_may_not_race(void **state) {
    (void)state;
    const char *then_load =
        "%v = OpLoad %uint %a0\n%w0 = OpAtomicLoad %uint %a0 %u1 %u0\nOpStore %b0 %v\nOpStore %b1 %w0";
    const char *then_add = "%v = OpLoad %uint %a0\n%w0 = OpAtomicIAdd %uint %a0 %u1 %u0 %u1\nOpStore %b0 %v";
    const char *guess =
        "%v = OpLoad %uint %a0\n%old = OpAtomicCompareExchange %uint %a0 %u1 %u0 %u0 %u9 %v\nOpStore %b0 %old";
    EXPECT({then_load, "b.v[1] = atomic_load_explicit(A0, R); b.v[0] = a.v[0];", "equivalent"},
           {then_add, "atomic_fetch_add_explicit(A0, 1u, R); b.v[0] = a.v[0];", "moved-load/past-atomic/buffer"},
           {"%v = OpLoad %uint %a0\nOpStore %a1 %v\n%o = OpAtomicIAdd %uint %a0 %u1 %u0 %u1\n%n = OpLoad %uint %a0\n%d "
            "= OpISub %uint %n %v\nOpStore %b0 %d",
            "a.v[1] = a.v[0]; atomic_fetch_add_explicit(A0, 1u, R);\nb.v[0] = a.v[0] - a.v[0];",
            "moved-load/past-atomic/buffer"},
           {"%p = OpAtomicIAdd %uint %a0 %u1 %u0 %u1\nOpStore %a1 %u1\n%v = OpLoad %uint %a1\nOpStore %a1 %u9\nOpStore "
            "%b0 %v",
            "atomic_fetch_add_explicit(A0, 1u, R); a.v[1] = 1u; a.v[1] = 2u; uint v = a.v[1]; a.v[1] = 9u; b.v[0] = v;",
            "wrong-value/store/buffer"},
           {guess, "uint e; do { e = a.v[0]; } while (!CAS(e, 9u) && e == a.v[0]); b.v[0] = e;", "equivalent"},
           {guess, "uint v = a.v[0], e; do { e = v; } while (!CAS(e, 9u) && e == v); b.v[0] = v;",
            "wrong-value/store/buffer"});
}

static void a_loop_must_guess_again(void **state) {
    (void)state;
    const char *loop = "OpBranch %head\n%head = OpLabel\n%v = OpLoad %uint %a0\n"
                       "%old = OpAtomicCompareExchange %uint %a0 %u1 %u0 %u0 %x %v\n%more = OpINotEqual %bool %v %old\n"
                       "OpLoopMerge %done %head None\nOpBranchConditional %more %head %done\n%done = OpLabel";
    EXPECT({loop, "uint v, e; do { v = a.v[0]; do { e = v; } while (!CAS(e, x) && e == v); } while (e != v);",
            "equivalent"},
           {loop, "uint v = a.v[0], e; do { do { e = v; } while (!CAS(e, x) && e == v); } while (e != v);", "unknown"});
}

static void synchronization_is_matched(void **state) {
    (void)state;
    const char *handoff = "OpStore %w %x\nOpControlBarrier %u2 %u2 %shared\n%v = OpLoad %uint %w\nOpStore %a0 %v";
    const char *joined = "OpStore %w %x\nOpMemoryBarrier %u2 %shared\nOpControlBarrier %u2 %u2 %shared\n%v = OpLoad "
                         "%uint %w\nOpStore %a0 %v";
    const char *early = "OpStore %w %x\n%v = OpLoad %uint %w\nOpControlBarrier %u2 %u2 %shared\nOpStore %a0 %v";
    const char *right = "w = x; threadgroup_barrier(mem_flags::mem_threadgroup); a.v[0] = w;";
    EXPECT(
        {handoff, right, "equivalent"}, {joined, right, "equivalent"},
        {handoff, "w = x; threadgroup_barrier(mem_flags::mem_threadgroup | mem_flags::mem_device); a.v[0] = w;",
         "equivalent"},
        {handoff,
         "threadgroup_barrier(mem_flags::mem_threadgroup); w = x; threadgroup_barrier(mem_flags::mem_threadgroup); "
         "a.v[0] = w;",
         "equivalent"},
        {handoff, "w = x; a.v[0] = w;", "synchronization/barrier-missing/barrier"},
        {joined, "w = x; threadgroup_barrier(mem_flags::mem_none); a.v[0] = w;",
         "synchronization/barrier-missing/barrier"},
        {handoff, "w = x; threadgroup_barrier(mem_flags::mem_device); a.v[0] = w;",
         "synchronization/barrier-narrowed/memory"},
        {handoff, "w = x; simdgroup_barrier(mem_flags::mem_threadgroup); a.v[0] = w;",
         "synchronization/barrier-narrowed/scope"},
        {handoff, "w = x; threadgroup_barrier(mem_flags::mem_threadgroup); a.v[0] = w; w = 0;", "unknown"},
        {"OpStore %w %x\nOpStore %a0 %x", "a.v[0] = x;", "equivalent"},
        {handoff, "threadgroup_barrier(mem_flags::mem_threadgroup); w = x; a.v[0] = w;", "lost-write/store/workgroup"},
        {"OpStore %a0 %x\nOpMemoryBarrier %u1 %release\nOpAtomicStore %a1 %u1 %u0 %u1",
         "a.v[0] = x; atomic_store_explicit((device atomic_uint*)&a.v[1], 1u, R);",
         "synchronization/barrier-missing/fence"},
        {"OpStore %a0 %x\nOpMemoryBarrier %u1 %release", "a.v[0] = x;", "unknown"},
        // No other invocation can write between two accesses that one barrier parts, nor learn of a lone fence.
        {"%v = OpLoad %uint %a0\nOpControlBarrier %u2 %u2 %release\nOpStore %a0 %v",
         "threadgroup_barrier(mem_flags::mem_device); a.v[0] = a.v[0];", "unknown"},
        {"%v = OpLoad %uint %a0\nOpMemoryBarrier %u1 %release\nOpStore %b0 %v",
         "threadgroup_barrier(mem_flags::mem_device); b.v[0] = a.v[0];", "unknown"},
        {"OpStore %w %x\nOpControlBarrier %u2 %u2 %shared", "w = x; threadgroup_barrier(mem_flags::mem_device);",
         "unknown"},
        // A load whose value is never used parts two barriers on one side only.
        {"OpStore %w %x\nOpStore %a1 %x\nOpMemoryBarrier %u2 %shared\n%dead = OpLoad %uint %a2\nOpControlBarrier %u2 "
         "%u2 %release\n%v = OpLoad %uint %w\nOpStore %a0 %v",
         "w = x; a.v[1] = x; threadgroup_barrier(mem_flags::mem_threadgroup); uint dead = a.v[2]; "
         "threadgroup_barrier(mem_flags::mem_device); a.v[0] = w;",
         "unknown"},
        // Moving a load can leave two barriers side by side, and neither is then missing.
        {"OpStore %a1 %x\nOpControlBarrier %u2 %u2 %release\n%v = OpLoad %uint %a0\nOpControlBarrier %u2 %u2 "
         "%release\nOpStore %a0 %v",
         "a.v[1] = x; threadgroup_barrier(mem_flags::mem_device); threadgroup_barrier(mem_flags::mem_device); a.v[0] = "
         "a.v[0];",
         "unknown"},
        {"%p = OpAtomicIAdd %uint %a1 %u1 %u0 %u1\n%q = OpAtomicExchange %uint %a0 %u1 %u0 %x",
         "threadgroup_barrier(mem_flags::mem_none); atomic_exchange_explicit(A0, x, R); "
         "threadgroup_barrier(mem_flags::mem_none);",
         "lost-write/atomic-missing/pointer"},
        {"OpStore %a1 %x\nOpControlBarrier %u2 %u2 %release\n" ADD_ONE,
         "a.v[1] = x; atomic_fetch_add_explicit(A0, 1, R); threadgroup_barrier(mem_flags::mem_device);",
         "synchronization/barrier-missing/barrier"},
        {early, right, "moved-load/past-barrier/workgroup"},
        {"%v = OpLoad %uint %a1\nOpAtomicStore %a0 %u1 %release %u1\nOpStore %b0 %v",
         "atomic_store_explicit(A0, 1u, R); b.v[0] = a.v[1];", "moved-load/past-atomic/buffer"},
        // The memory model lets an access move down past an acquire.
        {"%v = OpLoad %uint %a1\n%f = OpAtomicLoad %uint %a0 %u1 %acquire\nOpStore %b0 %v\nOpStore %b1 %f",
         "uint f = atomic_load_explicit(A0, R); b.v[0] = a.v[1]; b.v[1] = f;", "unknown"});
}

#define FENCE "OpMemoryBarrier %u1 %release\n"
#define BARRIER "threadgroup_barrier(mem_flags::mem_device);"

#define FENCED(scope)                                                                                  \
    "a.v[1] = x; atomic_thread_fence(mem_flags::mem_device, memory_order_seq_cst, thread_scope_" scope \
    "); atomic_store_explicit(A0, 1u, R);"

static void a_fence_must_reach_as_far(void **state) {
    (void)state;
    const char *device = "OpStore %a1 %x\n" FENCE "OpAtomicStore %a0 %u1 %u0 %u1";
    const char *group = "OpStore %a1 %x\nOpMemoryBarrier %u2 %release\nOpAtomicStore %a0 %u1 %u0 %u1";
    EXPECT({device, FENCED("device"), "equivalent"}, {group, FENCED("device"), "equivalent"},
           {group, FENCED("threadgroup"), "equivalent"},
           {device, FENCED("threadgroup"), "synchronization/barrier-narrowed/scope"},
           {group, FENCED("simdgroup"), "synchronization/barrier-narrowed/scope"});
}

static void a_spare_barrier_is_not_taken_for_the_next(void **state) {
    (void)state;
    const char *spirv = LOOP("%u4", "%v = OpLoad %uint %a1\n" FENCE "%old = OpAtomicIAdd %uint %a0 %u1 %u0 %v\n" FENCE);
    EXPECT({spirv,
            "for (uint i = 0; i < 4; i++) { uint v = a.v[1];" BARRIER "atomic_fetch_add_explicit(A0, v, R);" BARRIER
            "uint spare = b.v[2]; if (spare) spare = 1;" BARRIER "}",
            "unknown"});
}

// The SPIR-V goes out of range as well, once another invocation has changed the cell.
static void a_needless_fence_is_not_taken_for_an_index_out_of_range(void **state) {
    (void)state;
    const char *spirv = FENCE "%old = OpAtomicIAdd %uint %a0 %u1 %u0 %u0\n%p = OpAccessChain %cell %a %u0 %old\n"
                              "%v = OpLoad %uint %p\nOpStore %b0 %v";
    EXPECT({spirv, "b.v[0] = a.v[atomic_fetch_add_explicit(A0, 0u, R)];", "unknown"},
           {spirv, "a.v[x | 4] = atomic_fetch_add_explicit(A0, 0u, R);", "out-of-range/access/index"});
}

// It may undo another invocation's store, which no run of one invocation shows.
static void a_store_of_the_same_value_is_not_proved_harmless(void **state) {
    (void)state;
    const char *maybe = "%c = OpIEqual %bool %x %u9\nOpSelectionMerge %on None\nOpBranchConditional %c %then %on\n"
                        "%then = OpLabel\nOpStore %a1 %u1\nOpBranch %on\n%on = OpLabel";
    EXPECT({"OpStore %a1 %x", "a.v[1] = x; a.v[2] = a.v[2];", "unknown"},
           {"OpStore %a1 %x", "a.v[1] = a.v[1]; a.v[1] = x * 3u - x - x;", "equivalent"},
           {maybe, "a.v[1] = x == 9u ? 1u : a.v[1];", "unknown"},
           {maybe, "if (x * 3u == 27u) a.v[1] = 1u;", "equivalent"});
}

static void a_retry_loop_may_not_give_up(void **state) {
    (void)state;
    const char *exchange = "%old = OpAtomicCompareExchange %uint %a0 %u1 %u0 %u0 %u9 %x\nOpStore %b0 %old";
    EXPECT(
        {exchange, "uint e, n = 0; do { e = x; } while (!CAS(e, 9u) && e == x && ++n < 3); b.v[0] = e;", "unknown"},
        {exchange, "uint e, n = 0; do { e = x; } while (!CAS(e, 9u) && e == x && ++n < 1000); b.v[0] = e;", "unknown"},
        {exchange, "uint e = x; if (!CAS(e, 9u) && e == x && !CAS(e, 9u) && e == x) CAS(e, 9u); b.v[0] = e;",
         "unknown"});
}

#define OLD "uint old = atomic_fetch_add_explicit(A0, 1u, R); "

#define MEET "OpControlBarrier %u2 %u2 %shared\n"
#define WAIT "threadgroup_barrier(mem_flags::mem_threadgroup); "

static void a_plain_store_may_not_join_the_atomics_on_a_cell(void **state) {
    (void)state;
    const char *ticket = MEET "%old = OpAtomicIAdd %uint %w %u2 %u0 %u1\nOpStore %a0 %old";
#define TICKET WAIT "a.v[0] = atomic_fetch_add_explicit((threadgroup atomic_uint*)&w, 1u, R); "
#define TAKE "uint old = atomic_fetch_add_explicit(A0, 1u, R); "
    EXPECT({ticket, TICKET, "equivalent"}, {ticket, TICKET "w = a.v[0];", "unknown"},
           {ticket, TICKET "w = a.v[0] + 1;", "unknown"}, {ADD_ONE, TAKE "a.v[0] = old + 1;", "unknown"},
           {ADD_ONE, "a.v[0] = a.v[0]; " TAKE, "unknown"},
           {"OpStore %a0 %x\n" ADD_ONE, "a.v[0] = 0; a.v[0] = x; " TAKE, "equivalent"});
}

#define PARTS "synchronization/divergent-barrier/barrier"

static void one_barrier_may_not_become_two_places_to_wait(void **state) {
    (void)state;
    const char *spirv = ADD_ONE "OpStore %w %x\n" MEET "%v = OpLoad %uint %w\nOpStore %a1 %v";
#define AROUND(barrier) TAKE "w = x; " barrier " a.v[1] = w;"
    EXPECT({spirv, AROUND("if (x) " WAIT "else " WAIT), "equivalent"},
           {spirv, AROUND("if (old) " WAIT "else " WAIT), PARTS},
           {spirv, AROUND("for (uint i = 0; i < 2; i++) if (i == (old & 1)) " WAIT), PARTS},
           {spirv, AROUND("for (uint i = 0; i < 2; i++) if (i == (x & 1)) " WAIT), "equivalent"});
}

static void a_loop_may_hide_spare_barriers(void **state) {
    (void)state;
    const char *spirv = MEET "OpStore %w %x\n" MEET "%p = OpLoad %uint %w\n" MEET "OpStore %w %p\n" MEET
                             "%q = OpLoad %uint %w\nOpStore %a1 %q";
    EXPECT({spirv, "for (uint i = 0; i < 2; i++) { " WAIT "w = x; " WAIT "x = w; " WAIT "} a.v[1] = x;", "unknown"},
           {spirv, "for (uint i = 0; i < 2; i++) { " WAIT "w = x + 1; " WAIT "x = w; " WAIT "} a.v[1] = x;",
            "wrong-value/store/workgroup"});
}

static void a_barrier_orders_no_plain_access_that_nothing_covers(void **state) {
    (void)state;
    EXPECT({"OpStore %w %x\nOpStore %a1 %x\n" MEET "%v = OpLoad %uint %a2\nOpStore %b0 %v",
            "w = x; a.v[1] = x; b.v[0] = a.v[2];", "unknown"},
           {ADD_ONE MEET "%v = OpAtomicLoad %uint %a0 %u1 %u0\nOpStore %b0 %v",
            TAKE "b.v[0] = atomic_load_explicit(A0, R);", "synchronization/barrier-missing/barrier"});
}

static void all_invocations_must_reach_an_extra_barrier(void **state) {
    (void)state;
    EXPECT({ADD_ONE, OLD BARRIER, "equivalent"}, {ADD_ONE, OLD "if (x) " BARRIER, "equivalent"},
           {ADD_ONE, OLD "if (old) " BARRIER, PARTS}, {ADD_ONE, OLD "if (old) return; " BARRIER, PARTS},
           {LOOP("%x", ADD_ONE), "for (uint i = 0; i < x; i++) { " OLD BARRIER "}", "equivalent"},
           {ADD_ONE LOOP("%old", "OpStore %a1 %i"), OLD "for (uint i = 0; i < old; i++) { a.v[1] = i; " BARRIER "}",
            "unknown"},
           {ADD_ONE LOOP("%old", "OpStore %a1 %i"), OLD "for (uint i = 0; i < old; i++) a.v[1] = i; " BARRIER,
            "equivalent"});
}

static void a_fence_may_not_become_a_barrier_where_paths_diverge(void **state) {
    (void)state;
    // All invocations reach the first barrier, and the first round of the loop.
    EXPECT({"OpControlBarrier %u2 %u2 %release\nOpBranch %head\n%head = OpLabel\n" ADD_ONE FENCE
            "%more = OpULessThan %bool %old %u9\nOpLoopMerge %done %head None\n"
            "OpBranchConditional %more %head %done\n%done = OpLabel",
            BARRIER "while (true) { " OLD BARRIER "if (old >= 9) break; }", "lost-guarantee/divergent-barrier/fence"});
}

static void descriptors_overlap_only_if_aliased(void **state) {
    (void)state;
    const char *spirv = "%v = OpLoad %uint %b0\nOpStore %a1 %u9\nOpStore %a2 %v",
               *msl = "a.v[1] = 9u; a.v[2] = b.v[0];";
    EXPECT({spirv, msl, "equivalent"}, {spirv, msl, "equivalent", "OpDecorate %a Aliased"},
           {spirv, msl, "moved-load/past-store/buffer", "OpDecorate %a Aliased\nOpDecorate %b Aliased"});
}

static void rounding_is_no_finding(void **state) {
    (void)state;
    const char *thrice = "%f = OpBitcast %float %x\n%g = OpFMul %float %f %f3\n%h = OpBitcast %uint %g\nOpStore %a0 %h";
    EXPECT({thrice, "a.v[0] = as_type<uint>(3.0f * as_type<float>(x));", "equivalent"},
           {thrice, "float f = as_type<float>(x); a.v[0] = as_type<uint>(f + f + f);", "unknown"},
           {thrice, "a.v[0] = as_type<uint>(-3.0f * as_type<float>(x));", "wrong-value/store/buffer"},
           {thrice, "a.v[0] = as_type<uint>(3.0f + as_type<float>(x));", "wrong-value/store/buffer"});
}

static const char texel_max[] =
    "%y = OpLoad %uint %b0\n%at = OpCompositeConstruct %uint2 %x %y\n"
    "%p = OpImageTexelPointer %texel %image %at %u0\n%old = OpAtomicSMax %uint %p %u1 %u0 %u1";

static void an_image_and_its_backing_are_one(void **state) {
    (void)state;
    EXPECT({texel_max,
            "atomic_fetch_max_explicit((device atomic_int*)&image_atomic[x + b.v[0] * image.get_width()], 1, R);",
            "equivalent"},
           {texel_max,
            "atomic_fetch_max_explicit((device atomic_int*)&image_atomic[x + b.v[0] * image.get_height()], 1, R);",
            "wrong-address/atomic-texel/backing-buffer"},
           {texel_max, "image.atomic_fetch_max(uint2(x, b.v[0]), int(1));", "wrong-value/atomic-sign/texture"});
}

#define ADD_AT(word) \
    "uint y = b.v[0], z = b.v[2], w2 = image.get_width(); atomic_fetch_add_explicit(&image_atomic[" word "], 1, R);"

static void any_layout_must_keep_texels_apart(void **state) {
    (void)state;
    const char *add = "%y = OpLoad %uint %b0\n%b2 = OpAccessChain %cell %b %u0 %u2\n%z = OpLoad %uint %b2\n%at = "
                      "OpCompositeConstruct %uint3 %x %y %z\n"
                      "%p = OpImageTexelPointer %texel %image %at %u0\n%old = OpAtomicIAdd %uint %p %u1 %u0 %u1";
    EXPECT({add, ADD_AT("(z + y) * w2 + x"), "wrong-address/atomic-shares-word/backing-buffer", .arrayed = true},
           {add, ADD_AT("(y * w2 + x) * image.get_array_size() + z"), "unknown", .arrayed = true});
    // The value at the usual word keeps the index in range, and that at the MSL's word need not.
    const char *index =
        "%at = OpCompositeConstruct %uint3 %u0 %u0 %u1\n%p = OpImageTexelPointer %texel %image %at %u0\n"
        "%old = OpAtomicIAdd %uint %p %u1 %u0 %u0\n%q = OpAccessChain %cell %a %u0 %old\nOpStore %q %u1";
    EXPECT({index, "a.v[atomic_fetch_add_explicit(&image_atomic[1], 0, R)] = 1;", "unknown", .arrayed = true});
}

// The second read differs only if it races with another invocation. The first atomic, which may change nothing, could
// be paired with a later step, and the race would then be out of sight.
#define LOOK_THEN_RETRY(first, update)                                                           \
    "%first = " first " %uint %a0 %u1 %acquire %u1\nOpStore %b0 %first\n%v = OpLoad %uint %a0\n" \
    "OpBranch %head\n%head = OpLabel\n%guess = OpPhi %uint %v %entry %got %head\n" update "\n"   \
    "%again = OpINotEqual %bool %got %guess\nOpLoopMerge %done %head None\n"                     \
    "OpBranchConditional %again %head %done\n%done = OpLabel\n%last = OpAtomicIAdd %uint %a2 %u1 %u0 %u1"
#define LAST "atomic_fetch_add_explicit((device atomic_uint*)&a.v[2], 1u, R);"

static void no_pairing_of_steps_hides_a_race(void **state) {
    (void)state;
    const Pair pairs[] = {
        {LOOK_THEN_RETRY("OpAtomicUMax", "%more = OpIAdd %uint %u1 %v\n%got = OpAtomicAnd %uint %a0 %u1 %u0 %more"),
         "b.v[0] = atomic_fetch_max_explicit(A0, 1u, R); for (uint guess = a.v[0], got;; guess = got) "
         "if ((got = atomic_fetch_and_explicit(A0, 1u + a.v[0], R)) == guess) break; " LAST},
        {LOOK_THEN_RETRY("OpAtomicOr", "%got = OpAtomicCompareExchange %uint %a0 %u1 %u0 %u0 %v %guess"),
         "b.v[0] = atomic_fetch_or_explicit(A0, 1u, R); for (uint guess = a.v[0], got;; guess = got) { "
         "do got = guess; while (!CAS(got, a.v[0]) && got == guess); if (got == guess) break; } " LAST}};
    for (const Pair *pair = pairs; pair < pairs + COUNT_OF(pairs); pair++) {
        Arena arena = {0};
        // The MSL has no fence for the acquire, which is reported once the values agree.
        OracleResult result = pair_judge(&arena, pair, false);
        assert_true(result.verdict == VERDICT_UNKNOWN ||
                    fault_key_is(result.key, FAULT_LOST_GUARANTEE, "acquire", NULL));
        arena_free(&arena);
    }
}

static void a_repeated_atomic_is_not_taken_for_the_next(void **state) {
    (void)state;
    EXPECT({ADD_ONE "%next = OpAtomicIAdd %uint %b0 %u1 %u0 %old",
            "atomic_fetch_add_explicit(A0, 1, R); "
            "atomic_fetch_add_explicit((device atomic_uint*)&b.v[0], atomic_fetch_add_explicit(A0, 1, R), R);",
            "extra-write/atomic-surplus/pointer"});
}

static void a_finding_explains_itself_with_a_small_witness(void **state) {
    (void)state;
    Arena arena = {0};
    OracleResult result =
        pair_judge(&arena, &(Pair){texel_max, "image.atomic_fetch_max(uint2(x, b.v[0]), int(1));"}, false);
    assert_string_equal(result.expected, "texel (0, 0) of image becomes 1");
    assert_string_equal(result.actual, "texel (0, 0) of image stays 0xffffffff (-1 as signed)");
    assert_non_null(strstr(result.why, "the texture's element type"));
    assert_int_equal(result.line, 11);
    assert_false(result.witness->needs_others);
    arena_free(&arena);
}

static uint64_t effort_of_returns(uint32_t count) {
    Arena arena = {0};
    Text spirv = {&arena}, msl = {&arena};
    for (uint32_t i = 0; i < count; i++) {
        text_format(&spirv, "%%v%u = OpAtomicIAdd %%uint %%a0 %%u1 %%u0 %%x\n%%c%u = OpIEqual %%bool %%v%u %%u9\n", i,
                    i, i);
        text_format(&spirv, "OpSelectionMerge %%on%u None\nOpBranchConditional %%c%u %%off%u %%on%u\n", i, i, i, i);
        text_format(&spirv, "%%off%u = OpLabel\nOpReturn\n%%on%u = OpLabel\n", i, i);
        text_format(&msl, "uint v%u = atomic_fetch_add_explicit(A0, x, R); if (v%u == 9u) return;\n", i, i);
    }
    OracleResult result = pair_judge(&arena, &(Pair){text_string(&spirv), text_string(&msl)}, false);
    assert_int_equal(result.verdict, VERDICT_EQUIVALENT);
    arena_free(&arena);
    return result.effort;
}

// Each return meets the others, with every temporary so far. Up to a few hundred, each also costs more than the last,
// until an operation on diagrams meets its budget.
static void effort_grows_as_the_module_does(void **state) {
    (void)state;
    assert_in_range(effort_of_returns(2000), 1, effort_of_returns(500) * 6);
}

static void notes_are_findings_only_when_strict(void **state) {
    (void)state;
    Arena arena = {0};
    Pair pair = {"OpAtomicStore %a0 %u1 %u0 %x", "atomic_store_explicit(A0, x, R);"};
    assert_int_equal(pair_judge(&arena, &pair, false).verdict, VERDICT_EQUIVALENT);
    assert_string_equal(pair_judge(&arena, &pair, true).key.text, "strict/atomic-pointer-cast");
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(outcomes_must_agree),
        cmocka_unit_test(a_negative_remainder_is_undefined),
        cmocka_unit_test(only_defined_inputs_count),
        cmocka_unit_test(an_atomic_is_one_step_with_the_same_effect),
        cmocka_unit_test(a_store_may_stand_for_what_reads_nothing),
        cmocka_unit_test(a_wait_must_keep_looking),
        cmocka_unit_test(any_layout_must_keep_texels_apart),
        cmocka_unit_test(no_pairing_of_steps_hides_a_race),
        cmocka_unit_test(a_repeated_atomic_is_not_taken_for_the_next),
        cmocka_unit_test(a_compare_exchange_loop_may_stand_for_any_atomic),
        cmocka_unit_test(an_inexact_step_may_be_silent),
        cmocka_unit_test(a_silent_step_is_not_taken_for_a_later_atomic),
        cmocka_unit_test(a_weak_exchange_needs_its_retry_loop),
        cmocka_unit_test(a_witness_may_not_race),
        cmocka_unit_test(a_loop_must_guess_again),
        cmocka_unit_test(synchronization_is_matched),
        cmocka_unit_test(a_fence_must_reach_as_far),
        cmocka_unit_test(a_spare_barrier_is_not_taken_for_the_next),
        cmocka_unit_test(a_needless_fence_is_not_taken_for_an_index_out_of_range),
        cmocka_unit_test(a_store_of_the_same_value_is_not_proved_harmless),
        cmocka_unit_test(a_retry_loop_may_not_give_up),
        cmocka_unit_test(a_plain_store_may_not_join_the_atomics_on_a_cell),
        cmocka_unit_test(one_barrier_may_not_become_two_places_to_wait),
        cmocka_unit_test(a_loop_may_hide_spare_barriers),
        cmocka_unit_test(a_barrier_orders_no_plain_access_that_nothing_covers),
        cmocka_unit_test(all_invocations_must_reach_an_extra_barrier),
        cmocka_unit_test(a_fence_may_not_become_a_barrier_where_paths_diverge),
        cmocka_unit_test(descriptors_overlap_only_if_aliased),
        cmocka_unit_test(rounding_is_no_finding),
        cmocka_unit_test(an_image_and_its_backing_are_one),
        cmocka_unit_test(a_finding_explains_itself_with_a_small_witness),
        cmocka_unit_test(effort_grows_as_the_module_does),
        cmocka_unit_test(notes_are_findings_only_when_strict),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
