// Holds the MSL's modes to the module and the target.
#include "oracles/refine/interfaces.h"

static void compare_modes(Interfaces *it) {
    const World *world = it->world;
    const DeclaredInterface *declared = it->declared;
    static const char *const tests[] = {"the depth and stencil tests come after the shader",
                                        "the depth and stencil tests come before the shader"};
    if (declared->has_early_tests != world->has_early_tests)
        differ(it, (Mismatch){"early-tests", declared->has_early_tests ? "added" : "dropped",
                              "only one of the two has early fragment tests",
                              "They decide whether hidden fragments run, and whether discarded ones write depth.",
                              tests[world->has_early_tests], tests[declared->has_early_tests], 0, declared->line});
    uint64_t threads = (uint64_t)world->local_size[0] * world->local_size[1] * world->local_size[2];
    if (declared->most_threads && threads > declared->most_threads)
        differ(it,
               (Mismatch){"workgroup-size", "limit", "the MSL allows fewer threads than a workgroup has",
                          "The pipeline cannot be dispatched with the module's workgroup size.",
                          arena_format(it->arena, "a workgroup has %llu invocations", (unsigned long long)threads),
                          arena_format(it->arena, "[[max_total_threads_per_threadgroup(%u)]]", declared->most_threads),
                          0, declared->line});
    for (uint32_t axis = 0; axis < 3 && declared->most_threads; axis++)
        if (world->local_size_spec_id[axis] >= 0)
            diagnostics_limit(it->diagnostics, "workgroups larger than the MSL allows");
}

// A sound device gives the same value either way, so no witness can show that the work-around is missing.
static void compare_work_around(Interfaces *it) {
    TargetNumber asked = it->target->stage.level_as_gradient;
    if (asked.value && asked.basis == BASIS_STATED && it->declared->level_comparison)
        differ(it, (Mismatch){"work-around", "level as gradient", "a work-around that the options ask for is missing",
                              "The devices that need it compare depths in the wrong level or layer.",
                              "a depth comparison with an array is given a gradient", "it is given a level", 0,
                              it->declared->level_comparison});
}

Mismatch interface_compare(Diagnostics *diagnostics, const IrProgram *spirv, const Target *target,
                           const DeclaredInterface *declared) {
    Interfaces it = {diagnostics, diagnostics->arena, spirv, spirv->world, target, declared};
    interface_compare_resources(&it);
    interface_compare_stage(&it);
    compare_modes(&it);
    compare_work_around(&it);
    return it.first;
}
