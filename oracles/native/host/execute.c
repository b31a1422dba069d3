// Runs compiled MSL. Each resource lies between margins of a known byte, in a wide stretch of unmapped addresses, so
// that an access out of range either faults or, if it writes, is seen afterwards.
#include "oracles/native/host/program.h"

#include "oracles/native/host/sandbox.h"
#include "oracles/native/standin/interface.h"

#include <dlfcn.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <unistd.h>

enum { MARGIN_BYTE = 0x5d, SIZE_COUNT = 1024, CLOCK_FACTOR = 60 };

#define MARGIN ((size_t)getpagesize())
// What a 32-bit index times a stride of 16 can reach.
#define REACH ((size_t)1 << 36)
#define ELSEWHERE ((size_t)0x155550000)
// Within a page, so that the low bits of addresses change too. It keeps the alignment that Vulkan promises.
#define ELSEWHERE_IN_PAGE ((size_t)0xf00)

// A region as the program sees it: rows of `row_size` bytes, `pitch` bytes apart.
typedef struct {
    uint8_t *start, *data; // of the margin before it, and of the rows
    size_t rows, row_size, pitch, span;
    bool shared; // with an earlier region, which owns the memory
    StandinImage image;
} Placed;

typedef struct {
    Arena *arena;
    const Program *program;
    const Setup *setup;
    Placed *placed;
    uint64_t *addresses;
    size_t gap, shift;
} Host;

// A signal handler has no other way to reach it. Only a child process, which runs one program, ever sets it.
static sigjmp_buf interruption;

static void interrupt(int number) {
    siglongjmp(interruption, number);
}

static bool is_backed(const Host *host, uint32_t descriptor) {
    for (uint32_t i = 0; i < host->program->arguments.count; i++)
        if (host->program->arguments.items[i].kind == ARGUMENT_BACKING &&
            host->program->arguments.items[i].subject == descriptor)
            return true;
    return false;
}

static void shape_region(const Host *host, const Region *region, Placed *placed) {
    const Descriptor *descriptor = &host->setup->descriptors.items[region->descriptor];
    *placed = (Placed){.rows = 1, .row_size = region->size, .pitch = region->size};
    if (!descriptor_has_texels(descriptor))
        return;
    StandinImage *image = &placed->image;
    *image = (StandinImage){
        NULL, {region->extent[0], region->extent[1], region->extent[2]}, region->extent[0], descriptor->lanes};
    uint32_t step = program_row_alignment(host->program->request, host->setup) / sizeof(uint32_t);
    if (descriptor->dim == SpvDim2D && step > 1 && is_backed(host, region->descriptor))
        image->pitch = (image->pitch + step - 1) / step * step;
    if (descriptor->dim == SpvDimBuffer) {
        // With a width of 0 the MSL asks the texture, so any will do; a small one makes for more than one row.
        uint32_t width = host->program->request->target->texel_buffer_width.value;
        image->fold = width ? width : 3;
    }
    placed->rows = (size_t)region->extent[1] * region->extent[2];
    placed->row_size = region->size / placed->rows;
    placed->pitch = (size_t)image->pitch * image->lanes * sizeof(uint32_t);
}

static uint8_t *map_between_gaps(size_t span, size_t gap) {
    // Where the address space is limited, make do with the margins.
    for (;; gap = MARGIN) {
        uint8_t *start = mmap(NULL, span + 2 * gap, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
        if (start != MAP_FAILED)
            return mprotect(start + gap, span, PROT_READ | PROT_WRITE) == 0 ? start + gap : NULL;
        if (gap == MARGIN)
            return NULL;
    }
}

static bool place_regions(const Host *host, Error *error) {
    const Region *regions = host->setup->regions.items;
    for (uint32_t i = 0; i < host->setup->regions.count; i++) {
        Placed *placed = &host->placed[i];
        shape_region(host, &regions[i], placed);
        for (uint32_t other = 0; other < host->setup->regions.count; other++) {
            if (regions[other].offset != regions[i].offset || !regions[other].size || !regions[i].size)
                continue;
            placed->shared |= other < i;
            placed->data = other < i ? host->placed[other].data : placed->data;
            if (regions[other].size > placed->rows * placed->row_size)
                placed->row_size = placed->pitch = regions[other].size;
        }
        if (!placed->shared) {
            placed->span = (placed->rows * placed->pitch / MARGIN + 4) * MARGIN;
            uint8_t *start = map_between_gaps(placed->span, host->gap);
            if (!start)
                return error_set(error, "there is not enough memory to run the MSL");
            placed->start = memset(start, MARGIN_BYTE, placed->span);
            placed->data = start + MARGIN + host->shift;
        }
        placed->image.words = (unsigned *)placed->data;
        host->addresses[i] = (uintptr_t)placed->data;
    }
    return true;
}

static void copy_in(const Host *host, const uint8_t *memory) {
    for (uint32_t i = 0; i < host->setup->regions.count; i++) {
        const Placed *placed = &host->placed[i];
        for (size_t row = 0; row < placed->rows; row++)
            memcpy(placed->data + row * placed->pitch,
                   memory + host->setup->regions.items[i].offset + row * placed->row_size, placed->row_size);
    }
}

// False if a margin, or the padding of a row, was written.
static bool copy_out(const Host *host, uint8_t *memory) {
    for (uint32_t i = 0; i < host->setup->regions.count; i++) {
        const Placed *placed = &host->placed[i];
        if (placed->shared)
            continue;
        for (size_t row = 0; row < placed->rows; row++) {
            memcpy(memory + host->setup->regions.items[i].offset + row * placed->row_size,
                   placed->data + row * placed->pitch, placed->row_size);
            memset(placed->data + row * placed->pitch, MARGIN_BYTE, placed->row_size);
        }
        const uint8_t *start = placed->start;
        if (start[0] != MARGIN_BYTE || memcmp(start, start + 1, placed->span - 1) != 0)
            return false;
    }
    return true;
}

static void pass_resource(const Host *host, const Argument *argument, StandinArgument *passed) {
    const Descriptor *descriptor = &host->setup->descriptors.items[argument->subject];
    bool is_texture = argument->kind == ARGUMENT_RESOURCE && descriptor_has_texels(descriptor);
    passed->count = descriptor->count - argument->part;
    passed->handles = arena_array(host->arena, void *, passed->count);
    for (uint32_t i = 0; i < passed->count; i++) {
        Placed *placed = &host->placed[descriptor->first + argument->part + i];
        passed->handles[i] = is_texture ? (void *)&placed->image : placed->data;
    }
}

static uint32_t *buffer_sizes(const Host *host, uint32_t group) {
    uint32_t *sizes = arena_array(host->arena, uint32_t, SIZE_COUNT);
    for (uint32_t i = 0; i < host->program->arguments.count; i++) {
        const Argument *buffer = &host->program->arguments.items[i];
        if (buffer->kind != ARGUMENT_RESOURCE || buffer->group != group)
            continue;
        const Descriptor *descriptor = &host->setup->descriptors.items[buffer->subject];
        for (uint32_t element = buffer->part; element < descriptor->count; element++) {
            uint32_t index = buffer->index + element - buffer->part;
            if (descriptor->kind == DESCRIPTOR_STORAGE_BUFFER && index < SIZE_COUNT)
                sizes[index] = host->setup->regions.items[descriptor->first + element].size;
        }
    }
    return sizes;
}

static void pass_pointer(const Host *host, void *pointer, StandinArgument *passed) {
    passed->handles = arena_copy(host->arena, &pointer, sizeof pointer);
    passed->count = 1;
}

static StandinArgument pass_argument(const Host *host, const Argument *argument) {
    StandinArgument passed = {0};
    if (argument->kind == ARGUMENT_RESOURCE || argument->kind == ARGUMENT_BACKING)
        pass_resource(host, argument, &passed);
    if (argument->kind == ARGUMENT_SIZES)
        pass_pointer(host, buffer_sizes(host, argument->group), &passed);
    if (argument->is_table)
        pass_pointer(host, passed.handles, &passed);
    for (uint32_t lane = 0; lane < COUNT_OF(passed.lanes); lane++) {
        uint64_t value = 0;
        if (argument->kind == ARGUMENT_BUILT_IN)
            value = setup_built_in(host->setup, argument->subject, lane);
        if (argument->kind == ARGUMENT_LOCATION)
            setup_scalar(host->setup, SCALAR_LOCATION, argument->subject, argument->part + lane, &value);
        passed.lanes[lane] = value;
    }
    return passed;
}

// Returns the signal that cut the program short, 0 if none did, or -1 if it could not start.
static int call_program(const Program *program, StandinContext *context, double hang_seconds, Error *error) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE};
    for (uint32_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], interrupt);
    run_set_timer(ITIMER_PROF, hang_seconds);
    if (!sandbox_enter(error))
        return -1;
    int number = sigsetjmp(interruption, false);
    if (number)
        return context->started ? number : -1;
    error_set(error, "the compiled MSL faulted as it was loaded");
    void *library = dlopen(program->library, RTLD_LAZY | RTLD_LOCAL);
    void (*run)(StandinContext *) = library ? (void (*)(StandinContext *))dlsym(library, program->symbol) : NULL;
    if (!run) {
        error_set(error, "the compiled MSL did not load: %s", dlerror());
        return -1;
    }
    context->started = true;
    run(context);
    return 0;
}

static void perform(void *hang_seconds, const Run *run, Outcome *outcome) {
    const Invocation *invocation = run->subject;
    const Program *program = invocation->program;
    Arena arena = {0};
    const Host host = {&arena,
                       program,
                       run->setup,
                       arena_array(&arena, Placed, run->setup->regions.count),
                       arena_array(&arena, uint64_t, run->setup->regions.count),
                       REACH + (invocation->elsewhere ? ELSEWHERE : 0),
                       invocation->elsewhere ? ELSEWHERE_IN_PAGE : 0};
    if (!place_regions(&host, &outcome->error))
        return;
    setup_relocate(run->setup, outcome->memory, host.addresses, false);
    copy_in(&host, outcome->memory);
    StandinArgument *arguments = arena_array(&arena, StandinArgument, program->arguments.count);
    for (uint32_t i = 0; i < program->arguments.count; i++)
        arguments[i] = pass_argument(&host, &program->arguments.items[i]);
    // Whoever asks for guarded stores has a GPU on which a discarded fragment goes on writing.
    StandinContext *context = arena_new(&arena, StandinContext);
    *context = (StandinContext){arguments, invocation->spurious,
                                !program->request->strict && !program->request->target->guards_discarded_stores};

    int number = call_program(program, context, *(const double *)hang_seconds, &outcome->error);
    if (number < 0)
        return;
    if (number == SIGSEGV || number == SIGBUS || context->state == STANDIN_STRAYED) {
        outcome->status = RUN_STRAYED;
        error_set(&outcome->error, "the MSL reached outside its resources");
    } else if (number && context->state != STANDIN_DISCARDED) {
        error_set(&outcome->error, "the MSL trapped where Metal would not (%s)",
                  number == SIGFPE ? "an integer division" : "a missing return");
    } else if (!copy_out(&host, outcome->memory)) {
        outcome->status = RUN_STRAYED;
        error_set(&outcome->error, "the MSL wrote outside its resources");
    } else {
        outcome->status = RUN_FINISHED;
        setup_relocate(run->setup, outcome->memory, host.addresses, true);
    }
}

void programs_run(Arena *arena, double hang_seconds, Runs runs) {
    run_isolated(arena, &(Performer){perform, &hang_seconds, "the MSL", (hang_seconds + 1) * CLOCK_FACTOR}, runs);
}
