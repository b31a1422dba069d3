// Stand-ins for the coverage runtimes of libFuzzer and AFL++, so that a worker can load a translator that was
// instrumented for either. They are weak, and give way to a sanitizer runtime's own.
#include "worker/program/coverage.h"

#include <dlfcn.h>
#include <string.h>

typedef struct {
    uintptr_t address, flags;
} TableEntry;

// Of the instrumented library that was loaded last.
static uint8_t *edge_counters;
static const TableEntry *edge_table;
static size_t edge_count;

void coverage_clear(void) {
    if (edge_counters)
        memset(edge_counters, 0, edge_count);
}

Words coverage_read(Arena *arena, EdgeQuery wanted) {
    Words words = {0};
    Dl_info library;
    if (!wanted || !edge_counters || !edge_table || !dladdr(edge_table, &library))
        return words;
    for (uint32_t edge = 0; edge < edge_count; edge++) {
        if (wanted == EDGES_OFFSETS)
            vector_push(arena, &words, edge_table[edge].address - (uintptr_t)library.dli_fbase);
        else if (edge_counters[edge])
            vector_push(arena, &words, edge);
    }
    return words;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the names are the compilers' choice
void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end);
__attribute__((weak)) void __sanitizer_cov_8bit_counters_init(uint8_t *start, const uint8_t *end) {
    edge_counters = start;
    edge_count = end - start;
    edge_table = NULL;
}

void __sanitizer_cov_pcs_init(const TableEntry *start, const TableEntry *end);
__attribute__((weak)) void __sanitizer_cov_pcs_init(const TableEntry *start, const TableEntry *end) {
    edge_table = (size_t)(end - start) == edge_count ? start : NULL;
}

#define IDLE(name)                                            \
    void __sanitizer_cov_##name(void);                        \
    __attribute__((weak)) void __sanitizer_cov_##name(void) { \
    }
IDLE(bool_flag_init)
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
