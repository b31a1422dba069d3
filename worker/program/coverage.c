// Idle stand-ins for the coverage runtimes of libFuzzer and AFL++, so that a worker can load a translator that was
// instrumented for either. They are weak, and give way to a sanitizer runtime's own.
// NOLINTBEGIN(bugprone-reserved-identifier): the names are the compilers' choice
#include <stdint.h>

#define IDLE(name)                                            \
    void __sanitizer_cov_##name(void);                        \
    __attribute__((weak)) void __sanitizer_cov_##name(void) { \
    }
IDLE(8bit_counters_init)
IDLE(bool_flag_init)
IDLE(pcs_init)
IDLE(trace_pc)
IDLE(trace_pc_guard)
IDLE(trace_pc_guard_init)
IDLE(trace_pc_indir)
IDLE(trace_cmp1)
IDLE(trace_cmp2)
IDLE(trace_cmp4)
IDLE(trace_cmp8)
IDLE(trace_const_cmp1)
IDLE(trace_const_cmp2)
IDLE(trace_const_cmp4)
IDLE(trace_const_cmp8)
IDLE(trace_cmpf)
IDLE(trace_cmpd)
IDLE(trace_switch)
IDLE(trace_div4)
IDLE(trace_div8)
IDLE(trace_gep)

__attribute__((weak)) _Thread_local uintptr_t __sancov_lowest_stack;

// As large as AFL++'s largest map. Pages that are never counted in cost nothing.
static uint8_t counters[1 << 23];
uint8_t *__afl_area_ptr = counters;
_Thread_local uint32_t __afl_prev_loc[16];
_Thread_local uint32_t __afl_prev_caller[32];
_Thread_local uint32_t __afl_prev_ctx;
// NOLINTEND(bugprone-reserved-identifier)
