// The C interface of shim/shim.rs. A change to it takes a new number in the function's name.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SHIM_FUNCTION "mslfuzz_naga_translate_1"
#define SHIM_NO_INDEX UINT32_MAX

typedef struct {
    uint32_t set, binding;
    uint32_t length; // of an array of descriptors, or 0
    uint32_t buffer, texture, sampler;
} ShimBinding;

typedef struct {
    const uint32_t *words;
    size_t word_count;
    const char *entry;
    const ShimBinding *bindings;
    size_t binding_count;
    uint32_t push_constant_buffer, sizes_buffer;
    uint32_t version;                                   // as 30100
    uint32_t index_policy, buffer_policy, image_policy; // each a BoundsPolicy
    bool flips_y, has_point_size, zeroes_workgroup_memory, bounds_loops, checks_division;
    void *context;
    // Called once: with the MSL, the reason for declining, or the panic as Rust would print it.
    void (*take_text)(void *context, const char *text, size_t length);
    // Called for each descriptor whose sizes are in the buffer of sizes, in their order there.
    void (*take_sized_buffer)(void *context, uint32_t set, uint32_t binding);
} ShimRequest;

typedef enum { SHIM_DONE, SHIM_DECLINED, SHIM_PANICKED } ShimStatus;

typedef ShimStatus ShimFunction(const ShimRequest *request);
