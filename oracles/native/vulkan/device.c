#include "oracles/native/device.h"

#include "oracles/native/pin.h"
#include "oracles/native/vulkan/context.h"

#include <stdlib.h>

enum { DEVICE_SECONDS = 30 };

// Lives in the child, from one run to the next.
typedef struct {
    const char *name;
    bool tried, open;
    Error failure;
    Vulkan vulkan;
    Arena arena;
} Session;

// Lavapipe 22.3 lets the idle lanes beside an invocation keep a loop going, and each further round wipes out what the
// invocation last read in it. A branch that only the invocation takes keeps them out.
static bool needs_election(const Vulkan *vulkan, const Setup *setup) {
    return strstr(vulkan->properties.deviceName, "llvmpipe") && setup_uses(setup, SpvOpLoopMerge);
}

static void perform(void *context, const Run *run, Outcome *outcome) {
    Session *session = context;
    if (!session->tried) {
        // For Mesa: each shader runs once, so neither optimizing nor caching it pays.
        setenv("GALLIVM_PERF", "nopt", false);
        setenv("MESA_SHADER_CACHE_DISABLE", "true", false);
        setenv("LP_NUM_THREADS", "0", false);
        session->tried = true;
        session->open = vulkan_open(&session->arena, session->name, &session->vulkan, &session->failure);
    }
    if (!session->open) {
        outcome->error = session->failure;
        return;
    }
    arena_reset(&session->arena);
    PinSettings settings = {session->vulkan.subgroups.subgroupSize,
                            session->vulkan.features13.shaderZeroInitializeWorkgroupMemory,
                            needs_election(&session->vulkan, run->setup)};
    SpirvModule *module = pin_module(&session->arena, run->setup, &settings, &outcome->error);
    if (!module || !vulkan_supports(&session->vulkan, run->setup, module, &outcome->error) ||
        !vulkan_launch(&session->arena, &session->vulkan, run->setup, module, outcome->memory, &outcome->error))
        return;
    outcome->status = RUN_FINISHED;
    error_set(&outcome->error, "%s", session->vulkan.properties.deviceName);
}

void device_run(Arena *arena, const char *name, Runs runs) {
    Session session = {.name = name};
    run_isolated(arena, &(Performer){perform, &session, "the Vulkan driver", DEVICE_SECONDS, true}, runs);
}
