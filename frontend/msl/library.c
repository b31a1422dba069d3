// Finds the part of the Metal library that has a function, and holds barriers, fences and discards.
#include "frontend/msl/library.h"
#include "frontend/msl/parser.h"

enum { ALL_MEMORY = MEMORY_BUFFER | MEMORY_WORKGROUP | MEMORY_IMAGE };
enum { SCOPE_THREAD, SCOPE_SIMDGROUP, SCOPE_THREADGROUP, SCOPE_DEVICE }; // the values of thread_scope

void msl_require_arguments(Msl *msl, const LibraryCall *call, uint32_t least, uint32_t most, const char *construct) {
    if (call->count < least || call->count > most)
        msl_reject(msl, "argument-count", construct, "`%s` does not take %u arguments", call->name, call->count);
}

uint32_t msl_enum_argument(Msl *msl, const Value *argument, const char *type) {
    uint64_t bits;
    if (!ir_is_constant(msl->ir, msl_convert(msl, argument, msl_library_type_named(msl, type), "argument").lanes[0],
                        &bits))
        msl_unsupported(msl, "a %s that is not a constant", type);
    return bits;
}

static void barrier(Msl *msl, const LibraryCall *call, BarrierWait wait) {
    if (call->count != 1)
        msl_unsupported(msl, "%s with %u arguments", call->name, call->count);
    ir_barrier(msl->ir, wait, (msl_enum_argument(msl, &call->arguments[0], "mem_flags") & ALL_MEMORY) | REACHES_ALL);
}

static void thread_fence(Msl *msl, const LibraryCall *call) {
    msl_require_version(msl, 30200, "atomic_thread_fence");
    msl_require_arguments(msl, call, 2, 3, "fence");
    uint32_t covers = msl_enum_argument(msl, &call->arguments[0], "mem_flags") & ALL_MEMORY;
    bool orders = msl_enum_argument(msl, &call->arguments[1], "memory_order") != 0;
    uint32_t scope = call->count < 3 ? SCOPE_DEVICE : msl_enum_argument(msl, &call->arguments[2], "thread_scope");
    uint32_t reach = scope == SCOPE_DEVICE ? REACHES_ALL : scope == SCOPE_THREADGROUP ? REACHES_WORKGROUP : 0;
    if (covers && orders && scope != SCOPE_THREAD)
        ir_barrier(msl->ir, WAIT_NONE, covers | reach);
}

static void discard(Msl *msl) {
    if (msl->unreached)
        return;
    if (msl->world->stage != SpvExecutionModelFragment || !msl->frame->function)
        msl_reject(msl, "stage", "discard", "discard_fragment() is called outside a fragment function");
    ir_discard(msl->ir, msl->discarded != 0);
    if (msl->discarded)
        ir_store(msl->ir, msl->discarded, ir_constant(msl->ir, 1, 1));
    else if (!msl->frame->function->stage || !msl_at(msl, TOKEN_SEMICOLON) || msl->token[1].kind != TOKEN_RETURN)
        msl->discard_is_read = true;
}

static bool stage_function(Msl *msl, const LibraryCall *call, Value *result) {
    const char *name = call->name;
    *result = msl_void();
    if (strcmp(name, "threadgroup_barrier") == 0) {
        barrier(msl, call, WAIT_WORKGROUP);
    } else if (strcmp(name, "simdgroup_barrier") == 0) {
        barrier(msl, call, WAIT_SUBGROUP);
    } else if (strcmp(name, "atomic_thread_fence") == 0) {
        thread_fence(msl, call);
    } else if (strcmp(name, "discard_fragment") == 0) {
        msl_require_arguments(msl, call, 0, 0, "discard");
        discard(msl);
    } else if (strcmp(name, "simd_is_helper_thread") == 0) {
        msl_require_arguments(msl, call, 0, 0, "helper query");
        IrValue is_helper = msl->discarded ? ir_load(msl->ir, msl->discarded, 1, false) : ir_constant(msl->ir, 1, 0);
        *result = msl_value(msl_numeric_type(MSL_BOOL, 1), is_helper);
    } else if (strcmp(name, "get_sample_position") == 0) {
        msl_require_arguments(msl, call, 1, 1, "sample position");

        *result = (Value){msl_numeric_type(MSL_FLOAT, 2)};
        for (uint32_t i = 0; i < 2; i++)
            result->lanes[i] = ir_built_in(msl->ir, SpvBuiltInSamplePosition, i);
    } else {
        return false;
    }
    return true;
}

bool msl_library_call(Msl *msl, const LibraryCall *call, Value *result) {
    if (call->space == NAMESPACE_METAL && (msl_library_atomic(msl, call, result) || stage_function(msl, call, result)))
        return true;
    return msl_library_math(msl, call, result) || msl_library_sampling(msl, call, result) ||
           msl_library_subgroup(msl, call, result);
}
