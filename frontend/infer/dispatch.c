// Each choice here is one that Vulkan leaves to an implementation, so a proof under it stands.
#include "frontend/infer/dispatch.h"

#include <stdlib.h>

enum { USUAL_SUBGROUP_SIZE = 32, LARGEST_SUBGROUP = 64 };

static bool takes_input(const DeclaredInterface *declared, SpvBuiltIn built_in) {
    for (const DeclaredVarying *it = declared->varyings.items; it < vector_end(&declared->varyings); it++)
        if (!it->is_output && it->is_built_in && it->index == built_in)
            return true;
    return false;
}

static bool defines(const DeclaredInterface *declared, const char *name) {
    for (uint32_t i = 0; i < declared->definitions.count; i++)
        if (strcmp(declared->definitions.items[i].name, name) == 0)
            return true;
    return false;
}

// The N of `gl_SubgroupSize = N;`, if it is a size that a subgroup can have; otherwise 0.
static uint32_t written_subgroup_size(const char *text) {
    static const char start[] = "gl_SubgroupSize = ";
    const char *figure = strstr(text, start);
    unsigned long size = figure ? strtoul(figure + strlen(start), NULL, 10) : 0;
    return size <= LARGEST_SUBGROUP && !(size & (size - 1)) ? (uint32_t)size : 0;
}

static void infer_pipeline(Target *target, const DeclaredInterface *declared) {
    TargetDispatch *dispatch = &target->dispatch;
    dispatch->has_base |= takes_input(declared, BUILT_IN_DISPATCH_BASE);
    if (dispatch->subgroup_size.basis != BASIS_DEFAULT || takes_input(declared, SpvBuiltInSubgroupSize))
        return;
    uint32_t size = written_subgroup_size(declared->text);
    dispatch->subgroup_size =
        size ? (TargetNumber){size, BASIS_INFERRED} : (TargetNumber){USUAL_SUBGROUP_SIZE, BASIS_GUESSED};
    if (size == 1)
        dispatch->subgroups = SUBGROUPS_SINGLE;
}

void infer_dispatch(Target *target, const DeclaredInterface *declared) {
    TargetDispatch *dispatch = &target->dispatch;
    if (dispatch->subgroups == SUBGROUPS_QUADS && declared->calls_simd)
        dispatch->subgroups = SUBGROUPS_SIMD;
    dispatch->chains_products = defines(declared, "spvFMulMatrixVector");
    if (target->is_pipeline_open)
        infer_pipeline(target, declared);
    for (Binding *it = target->bindings.items; it < vector_end(&target->bindings); it++)
        if (it->kind == SLOT_AUXILIARY && dispatch->has_base && !strcmp(it->name, "spvDispatchBase"))
            it->kind = SLOT_DISPATCH_BASE;
}
