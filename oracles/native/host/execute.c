// Runs compiled MSL. Each resource lies between margins of a known byte, in a wide stretch of unmapped addresses, so
// that an access out of range either faults or, if it writes, is seen afterwards.
#include "oracles/native/host/program.h"

#include "oracles/native/host/sandbox.h"
#include "oracles/native/host/schedule.h"
#include "oracles/native/ports.h"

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
    bool shared;         // with an earlier region, which owns the memory
    StandinImage *image; // one for each level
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
    StandinImage *image = placed->image = arena_array(host->arena, StandinImage, region->levels);
    for (uint32_t level = 0; level < region->levels; level++) {
        image[level] = (StandinImage){.lanes = descriptor->lanes,
                                      .levels = region->levels,
                                      .one = descriptor->scalar == TEXEL_FLOAT ? STANDIN_FLOAT_ONE : 1};
        setup_level(host->setup, region, level, image[level].extent);
        image[level].pitch = image[level].extent[0];
    }
    if (region->levels > 1)
        return;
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
        for (uint32_t level = 0; level < regions[i].levels; level++)
            placed->image[level].words =
                (unsigned *)(placed->data + setup_level(host->setup, &regions[i], level, (uint32_t[3]){0}));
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
        uint32_t region = descriptor->first + argument->part + i;
        passed->handles[i] = argument->kind == ARGUMENT_SAMPLER ? (void *)&host->setup->regions.items[region].sampler
                             : is_texture                       ? (void *)host->placed[region].image
                                                                : host->placed[region].data;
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

// A descriptor that the entry point does not use has its words too.
static uint32_t *size_list(const Host *host) {
    const TargetResources *resources = &host->program->request->target->resources;
    const Setup *setup = host->setup;
    Words sizes = {0};
    for (const DescriptorPlace *place = resources->sized_buffers.items; place < vector_end(&resources->sized_buffers);
         place++) {
        const ExplicitBinding *binding = target_explicit_binding(resources, *place);
        uint32_t end = sizes.count + (binding && binding->count ? binding->count : 1);
        for (const Descriptor *it = setup->descriptors.items; it < vector_end(&setup->descriptors); it++)
            for (uint32_t i = 0; it->set == place->set && it->binding == place->binding && i < it->count; i++)
                vector_push(host->arena, &sizes, setup->regions.items[it->first + i].size);
        while (sizes.count < end)
            vector_push(host->arena, &sizes, 0);
    }
    return sizes.items;
}

static void pass_pointer(const Host *host, void *pointer, StandinArgument *passed) {
    passed->handles = arena_copy(host->arena, &pointer, sizeof pointer);
    passed->count = 1;
}

static unsigned *output_words(const Host *host) {
    return (unsigned *)host->placed[host->setup->descriptors.items[host->setup->outputs.descriptor].first].data;
}

static void pass_port(const Host *host, const Argument *argument, uint32_t invocation, StandinArgument *passed) {
    const PortBuffer *buffer = argument->is_output ? &host->setup->outputs : &host->setup->inputs;
    bool is_built_in = argument->kind == ARGUMENT_BUILT_IN;
    // A colour's further lanes would be those of the second source.
    for (uint32_t lane = 0; lane < (is_built_in ? STANDIN_LANES : SECOND_SOURCE); lane++) {
        uint32_t port = ports_find(buffer, is_built_in, argument->subject, argument->part + lane);
        if (port < buffer->ports.count)
            passed->width = buffer->ports.items[port].width;
        if (!argument->is_output)
            passed->lanes[lane] =
                ports_input(host->setup, invocation, is_built_in, argument->subject, argument->part + lane);
        else if (port < buffer->ports.count && invocation == host->setup->shown)
            passed->outputs[lane] = output_words(host) + OUTPUT_FIRST_PORT + port;
    }
}

static const StandinArgument *pass_arguments(const Host *host, uint32_t invocation) {
    StandinArgument *all = arena_array(host->arena, StandinArgument, host->program->arguments.count);
    for (uint32_t i = 0; i < host->program->arguments.count; i++) {
        const Argument *argument = &host->program->arguments.items[i];
        if (argument->kind == ARGUMENT_BUILT_IN || argument->kind == ARGUMENT_LOCATION)
            pass_port(host, argument, invocation, &all[i]);
        else if (argument->kind == ARGUMENT_SIZES)
            pass_pointer(host, buffer_sizes(host, argument->group), &all[i]);
        else if (argument->kind == ARGUMENT_SIZE_LIST)
            pass_pointer(host, size_list(host), &all[i]);
        else if (argument->kind != ARGUMENT_UNUSED)
            pass_resource(host, argument, &all[i]);
        if (argument->is_table)
            pass_pointer(host, all[i].handles, &all[i]);
    }
    return all;
}

static Team *make_team(const Host *host, const Invocation *invocation) {
    const Setup *setup = host->setup;
    const OracleRequest *request = host->program->request;
    // Whoever asks for guarded stores has a GPU on which a discarded fragment goes on writing.
    DiscardEffect discard = request->strict || request->target->guards_discarded_stores ? DISCARD_KEEPS_WRITING
                            : setup_uses(setup, SpvOpDemoteToHelperInvocation)          ? DISCARD_DEMOTES
                                                                                        : DISCARD_TERMINATES;
    Team *team = arena_new(host->arena, Team);
    *team = (Team){setup, invocation->order, discard, .spurious = invocation->spurious,
                   .arguments = arena_array(host->arena, const StandinArgument *, setup->invocations)};
    for (uint32_t i = 0; i < setup->invocations; i++)
        team->arguments[i] = pass_arguments(host, i);
    for (uint32_t i = 0; i < setup->regions.count; i++)
        if (!host->placed[i].shared)
            vector_push(host->arena, &team->shared, (SharedSpan){host->placed[i].start, host->placed[i].span});
    return team;
}

// A discarded fragment has no outputs, whatever it went on to return.
static void finish_outputs(const Host *host, const Team *team) {
    const Region *region = setup_port_region(host->setup, &host->setup->outputs);
    if (team->is_shown_discarded)
        memcpy(output_words(host), host->setup->memory + region->offset, region->size);
    else
        output_words(host)[OUTPUT_IS_KEPT] = true;
}

// Returns the signal that cut the program short, 0 if none did, or -1 if it could not start.
static int call_program(const Host *host, Team *team, double hang_seconds, Error *error) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGTRAP, SIGFPE};
    for (uint32_t i = 0; i < COUNT_OF(signals); i++)
        signal(signals[i], interrupt);
    run_set_timer(ITIMER_PROF, hang_seconds);
    if (!sandbox_enter(error))
        return -1;
    int number = sigsetjmp(interruption, false);
    if (number)
        return team->context ? number : -1;
    error_set(error, "the compiled MSL faulted as it was loaded");
    void *library = dlopen(host->program->library, RTLD_LAZY | RTLD_LOCAL);
    team->entry =
        library ? (void (*)(StandinContext *, const StandinArgument *))dlsym(library, host->program->symbol) : NULL;
    if (!team->entry) {
        error_set(error, "the compiled MSL did not load: %s", dlerror());
        return -1;
    }
    return team_run(host->arena, team, error) ? 0 : -1;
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
    Team *team = make_team(&host, invocation);
    int number = call_program(&host, team, *(const double *)hang_seconds, &outcome->error);
    if (number < 0)
        return;
    if (run->setup->outputs.stride)
        finish_outputs(&host, team);
    if (number == SIGSEGV || number == SIGBUS || team->context->has_strayed) {
        outcome->status = RUN_STRAYED;
        error_set(&outcome->error, "the MSL reached outside its resources");
    } else if (team->has_divergent_barrier) {
        outcome->status = RUN_STRAYED;
        error_set(&outcome->error, "some invocations of the MSL waited at a barrier that others never reached");
    } else if (number) {
        error_set(&outcome->error, "the MSL trapped where Metal would not (%s)",
                  number == SIGFPE ? "an integer division" : "a missing return, or a shift past the width");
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
