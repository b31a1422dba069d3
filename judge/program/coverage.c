// Idle stand-ins for the coverage runtimes of libFuzzer and AFL++, so that a worker can load a translator that was
// instrumented for either. They are weak, and give way to a sanitizer runtime's own.
// NOLINTBEGIN(bugprone-reserved-identifier): the names are the compilers' choice
#include <stdint.h>

#define HOOKS(X)                                                                                                       \
    X(8bit_counters_init)                                                                                              \
    X(bool_flag_init) X(pcs_init) X(trace_pc) X(trace_pc_guard) X(trace_pc_guard_init) X(trace_pc_indir) X(trace_cmp1) \
        X(trace_cmp2) X(trace_cmp4) X(trace_cmp8) X(trace_const_cmp1) X(trace_const_cmp2) X(trace_const_cmp4)          \
            X(trace_const_cmp8) X(trace_cmpf) X(trace_cmpd) X(trace_switch) X(trace_div4) X(trace_div8) X(trace_gep)

#define X(name)                                               \
    void __sanitizer_cov_##name(void);                        \
    __attribute__((weak)) void __sanitizer_cov_##name(void) { \
    }
HOOKS(X)
#undef X

__attribute__((weak)) _Thread_local uintptr_t __sancov_lowest_stack;

// As large as AFL++'s largest map. Pages that are never counted in cost nothing.
static uint8_t counters[1 << 23];
uint8_t *__afl_area_ptr = counters;
_Thread_local uint32_t __afl_prev_loc[16];
_Thread_local uint32_t __afl_prev_caller[32];
_Thread_local uint32_t __afl_prev_ctx;
// NOLINTEND(bugprone-reserved-identifier)
