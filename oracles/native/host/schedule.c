// Which invocations make a call together follows from where each stands: in which calls, and in which round of which
// loops. When none of a SIMD-group can go on, those that stand earliest do, so the others wait where paths meet again.
// That needs code in the order of its source and a chain of frame pointers, both of which clang gives at -O0.
#include "oracles/native/host/schedule.h"

#include "oracles/native/host/sample.h"
#include "oracles/native/ports.h"

#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum { QUAD = 4, PLACE_LIMIT = 128, LARGE_STACK = 8 << 20, SMALL_STACK = 512 << 10, APPLE_SIMDGROUP = 32 };

typedef enum { FIBER_READY, FIBER_WAITING, FIBER_ENDED } FiberState;

// Return addresses, and the start and the round of each loop, from the innermost outwards.
typedef struct {
    uintptr_t steps[PLACE_LIMIT];
    uint32_t count;
} Place;

typedef struct {
    ucontext_t machine;
    FiberState state;
    bool is_helper, is_muted;
    // While it waits.
    StandinGroup group;
    Place place;
    const void *value;
    uint32_t value_size;
    StandinExchange *exchange;
} Fiber;

typedef struct {
    StandinContext context; // first, so that the program's pointer to it leads here
    Team *team;
    ucontext_t machine;
    Fiber *fibers;
    uint32_t count, width; // of invocations in all, and in a SIMD-group
    uint32_t running;
    uint8_t *saved; // the shared memory, while a helper runs
} Scheduler;

static void suspend(Scheduler *scheduler, FiberState state) {
    Fiber *fiber = &scheduler->fibers[scheduler->running];
    StandinLoop *loop = scheduler->context.loop;
    const void *first_frame = scheduler->context.first_frame;
    fiber->state = state;
    swapcontext(&fiber->machine, &scheduler->machine);
    scheduler->context.loop = loop;
    scheduler->context.first_frame = first_frame;
}

static void find_place(const StandinContext *context, const void *frame, Place *place) {
    const StandinLoop *loop = context->loop;
    place->count = 0;
    while (frame != context->first_frame && place->count < PLACE_LIMIT) {
        const void *const *record = frame; // the caller's frame, then the return address
        frame = record[0];
        place->steps[place->count++] = (uintptr_t)record[1];
        for (; loop && loop->frame == frame && place->count + 2 <= PLACE_LIMIT; loop = loop->outer) {
            place->steps[place->count++] = loop->round;
            place->steps[place->count++] = (uintptr_t)loop->start;
        }
    }
}

static int compare_places(const Place *a, const Place *b) {
    for (uint32_t i = a->count, j = b->count; i-- > 0 && j-- > 0;)
        if (a->steps[i] != b->steps[j])
            return a->steps[i] < b->steps[j] ? -1 : 1;
    return 0;
}

static void meet(StandinContext *context, const void *frame, StandinGroup group, const void *value, unsigned size,
                 StandinExchange *exchange) {
    Scheduler *scheduler = (Scheduler *)context;
    Fiber *fiber = &scheduler->fibers[scheduler->running];
    fiber->group = group;
    fiber->value = value;
    fiber->value_size = size;
    fiber->exchange = exchange;
    find_place(context, frame, &fiber->place);
    suspend(scheduler, FIBER_WAITING);
}

static void yield(StandinContext *context, const void *address) {
    Scheduler *scheduler = (Scheduler *)context;
    const Team *team = scheduler->team;
    if (team->order != SCHEDULE_LOCKSTEP || context->is_indivisible)
        return;
    bool is_shared = !address;
    for (uint32_t i = 0; i < team->shared.count; i++)
        is_shared |= (uintptr_t)address - (uintptr_t)team->shared.items[i].data < team->shared.items[i].size;
    if (is_shared)
        suspend(scheduler, FIBER_READY);
}

static void discard(StandinContext *context) {
    Scheduler *scheduler = (Scheduler *)context;
    Team *team = scheduler->team;
    Fiber *fiber = &scheduler->fibers[scheduler->running];
    team->is_shown_discarded |= scheduler->running == team->setup->shown;
    fiber->is_helper = true;
    fiber->is_muted |= team->discard != DISCARD_KEEPS_WRITING;
    suspend(scheduler, team->discard == DISCARD_TERMINATES ? FIBER_ENDED : FIBER_READY);
}

// makecontext() passes only ints.
static void start(unsigned high, unsigned low) {
    Scheduler *scheduler = (Scheduler *)((uintptr_t)high << 32 | low); // NOLINT(performance-no-int-to-ptr)
    scheduler->context.loop = NULL;
    scheduler->team->entry(&scheduler->context, scheduler->team->arguments[scheduler->running]);
    suspend(scheduler, FIBER_ENDED);
}

static void copy_shared(const Scheduler *scheduler, bool back) {
    uint8_t *next = scheduler->saved;
    for (uint32_t i = 0; i < scheduler->team->shared.count; i++) {
        SharedSpan span = scheduler->team->shared.items[i];
        memcpy(back ? span.data : next, back ? next : span.data, span.size);
        next += span.size;
    }
}

static void resume(Scheduler *scheduler, uint32_t index) {
    Fiber *fiber = &scheduler->fibers[index];
    bool is_muted = fiber->is_muted;
    scheduler->running = index;
    scheduler->context.is_helper = fiber->is_helper;
    if (is_muted)
        copy_shared(scheduler, false);
    swapcontext(&scheduler->machine, &fiber->machine);
    if (is_muted)
        copy_shared(scheduler, true);
}

static bool waits_at(const Fiber *fiber, const Place *place) {
    return fiber->state == FIBER_WAITING && compare_places(&fiber->place, place) == 0;
}

static void hand_values(const Scheduler *scheduler, uint32_t index) {
    const Fiber *fiber = &scheduler->fibers[index];
    StandinExchange *exchange = fiber->exchange;
    exchange->size = fiber->group == STANDIN_QUAD ? QUAD : scheduler->width;
    exchange->lane = index % exchange->size;
    exchange->active = 0;
    for (uint32_t lane = 0, other = index - exchange->lane; lane < exchange->size && other < scheduler->count;
         lane++, other++) {
        if (!waits_at(&scheduler->fibers[other], &fiber->place))
            continue;
        exchange->active |= 1UL << lane;
        memcpy(exchange->values[lane], scheduler->fibers[other].value, fiber->value_size);
    }
}

// Lets the earliest of an invocation's SIMD-group go on, unless one of them can as it is.
static void release_simdgroup(const Scheduler *scheduler, uint32_t member) {
    uint32_t first = member - member % scheduler->width, end = first + scheduler->width;
    end = end < scheduler->count ? end : scheduler->count;
    const Place *earliest = NULL;
    for (uint32_t i = first; i < end; i++) {
        const Fiber *fiber = &scheduler->fibers[i];
        if (fiber->state == FIBER_READY)
            return;
        if (fiber->state == FIBER_WAITING && fiber->group != STANDIN_THREADGROUP &&
            (!earliest || compare_places(&fiber->place, earliest) < 0))
            earliest = &fiber->place;
    }
    for (uint32_t i = first; earliest && i < end; i++)
        if (waits_at(&scheduler->fibers[i], earliest) && scheduler->fibers[i].exchange)
            hand_values(scheduler, i);
    for (uint32_t i = first; earliest && i < end; i++)
        if (waits_at(&scheduler->fibers[i], earliest))
            scheduler->fibers[i].state = FIBER_READY;
}

// For when none is ready, and not all have ended. False unless all wait at the same barrier.
static bool release_barrier(const Scheduler *scheduler) {
    for (uint32_t i = 0; i < scheduler->count; i++) {
        if (!waits_at(&scheduler->fibers[i], &scheduler->fibers[0].place))
            return false;
        scheduler->fibers[i].state = FIBER_READY;
    }
    return true;
}

// The count of invocations if none is ready.
static uint32_t choose(const Scheduler *scheduler) {
    uint32_t count = scheduler->count;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t next = scheduler->team->order == SCHEDULE_LOCKSTEP     ? (scheduler->running + 1 + i) % count
                        : scheduler->team->order == SCHEDULE_DESCENDING ? count - 1 - i
                                                                        : i;
        if (scheduler->fibers[next].state == FIBER_READY)
            return next;
    }
    return count;
}

// Helpers alone have nobody left to help.
static bool is_over(const Scheduler *scheduler) {
    for (uint32_t i = scheduler->count; i-- > 0;)
        if (scheduler->fibers[i].state != FIBER_ENDED && !scheduler->fibers[i].is_muted)
            return false;
    return true;
}

static bool prepare(Scheduler *scheduler, uint32_t index) {
    Fiber *fiber = &scheduler->fibers[index];
    size_t size = scheduler->count > QUAD ? SMALL_STACK : LARGE_STACK, guard = (size_t)getpagesize();
    uint8_t *stack = mmap(NULL, guard + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || mprotect(stack + guard, size, PROT_READ | PROT_WRITE) != 0 ||
        getcontext(&fiber->machine) != 0)
        return false;
    fiber->machine.uc_stack = (stack_t){.ss_sp = stack + guard, .ss_size = size};
    makecontext(&fiber->machine, (void (*)(void))start, 2, (unsigned)((uintptr_t)scheduler >> 32),
                (unsigned)(uintptr_t)scheduler);
    fiber->is_helper = fiber->is_muted = ports_is_helper(scheduler->team->setup, index);
    return true;
}

bool team_run(Arena *arena, Team *team, Error *error) {
    const Setup *setup = team->setup;
    size_t shared = 0;
    for (uint32_t i = 0; setup->stage == SpvExecutionModelFragment && i < team->shared.count; i++)
        shared += team->shared.items[i].size;
    Scheduler *scheduler = arena_new(arena, Scheduler);
    *scheduler = (Scheduler){{team->spurious, .has_derivatives = setup->stage == SpvExecutionModelFragment,
                              .meet = meet, .yield = yield, .discard = discard, .sample = sample_texture},
                             team,
                             .fibers = arena_array(arena, Fiber, setup->invocations),
                             setup->invocations,
                             setup->subgroup_size ? setup->subgroup_size : APPLE_SIMDGROUP,
                             setup->invocations - 1,
                             arena_take(arena, shared)};
    team->context = &scheduler->context;
    if (scheduler->width > COUNT_OF(scheduler->fibers->exchange->values) || scheduler->width % QUAD)
        return error_set(error, "Metal has no SIMD-groups of %u", scheduler->width);
    for (uint32_t i = 0; i < scheduler->count; i++)
        if (!prepare(scheduler, i))
            return error_set(error, "there is not enough memory to run the MSL");
    while (!is_over(scheduler) && !team->has_divergent_barrier) {
        uint32_t next = choose(scheduler);
        if (next == scheduler->count) {
            team->has_divergent_barrier = !release_barrier(scheduler);
            scheduler->running = scheduler->count - 1;
            continue;
        }
        resume(scheduler, next);
        release_simdgroup(scheduler, next);
    }
    return true;
}
