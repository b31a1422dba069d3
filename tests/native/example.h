// Small modules, translations and witnesses that are written out in full, so that no test rests on the oracle.
#pragma once

#include "oracles/native/confirm.h"
#include "tests/unit.h"
#include "translator/options.h"

// The parts of a module that has a buffer `data` of uints at binding 0 and an R32ui image `image` at binding 1.
// %cell0 to %cell2 point to the buffer's first elements, and %u0 to %u3 and %all_ones are constants.
typedef struct {
    const char *body;
    const char *image;       // its dimension, depth and arrayedness; "2D 0 0" by default
    const char *header;      // capabilities, the memory model and the entry point; a compute shader's by default
    const char *decorations; // more of them
    const char *globals;     // likewise
} Shader;

// The start of MSL for such a module, up to the entry point's further parameters.
#define METAL_PRELUDE "#include <metal_stdlib>\nusing namespace metal;\nstruct Data { uint v[4]; };\n"
#define KERNEL METAL_PRELUDE "kernel void main0(device Data& data [[buffer(0)]]"
#define TEXTURE_2D ", texture2d<uint, access::read_write> image [[texture(0)]]"

const SpirvModule *example_module(Arena *arena, Shader shader);
// For MSL 3.1. A divergent one is of the kind wrong-value, and has an empty witness.
ConfirmCase example_case(Arena *arena, Shader shader, Verdict verdict, const char *msl);
OracleResult *example_result(const ConfirmCase *subject);
Witness *example_witness(const ConfirmCase *subject);

// Adds a cell to a resource of the witness, with its value at the start, after the SPIR-V and after the MSL.
void example_word(Arena *arena, const ConfirmCase *subject, uint32_t index, uint32_t initial, uint32_t expected,
                  uint32_t actual);
void example_texel(Arena *arena, const ConfirmCase *subject, const uint32_t size[3], const uint32_t texel[3],
                   uint32_t initial, uint32_t expected, uint32_t actual);

// Skips the test on a machine without lavapipe or clang++.
void example_confirm(Arena *arena, ConfirmCase *cases, uint32_t count);
void expect_text(const char *text, const char *part);
void expect_result(const ConfirmCase *subject, Execution execution, const char *part_of_message);

// Fixtures that make `*state` an arena.
int example_setup(void **state);
int example_teardown(void **state);
