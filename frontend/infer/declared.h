// What the entry point of some MSL declares, as plain data. The MSL front end fills it in from the text alone, and
// draws no conclusion from any name.
#pragma once

#include "frontend/infer/declared_records.h"
#include "ir/world.h"

typedef enum {
    DECLARED_BUFFER, // a pointer or a reference, or a struct that an argument buffer holds in place
    DECLARED_TEXTURE,
    DECLARED_SAMPLER,
    DECLARED_ARGUMENT_BUFFER, // refers to a struct with [[id]] members, or is a `void*` that is cast to one
    DECLARED_THREADGROUP,     // a variable of the entry point
} DeclaredKind;

// A parameter, a member of an argument buffer, or a threadgroup variable. Of an array of descriptors, and of a struct
// that only wraps one, `kind` and all after `count` describe one descriptor.
typedef struct {
    DeclaredKind kind;
    const char *name; // "" if it has none
    uint32_t holder;  // the position, plus 1, of its argument buffer among the resources; 0 if it is in none
    bool has_index, is_array;
    uint32_t index, count;    // of [[buffer]], [[texture]], [[sampler]] or [[id]], and how many indices it takes
    bool is_void;             // a `void*`
    bool is_table;            // a pointer to structs that each wrap a descriptor
    bool is_atomic;           // a pointer or a reference to an atomic type
    bool is_inline;           // its argument buffer holds the data, not an address
    bool is_constant;         // it refers to the constant address space
    const Shape *shape;       // what it refers to, or a threadgroup variable's type, as Metal lays it out; or NULL
    ImageType texture;        // `dim`, `arrayed`, `multisampled`, `depth` and `scalar`
    const char *texture_type; // as MSL spells it; NULL unless it is a texture or a table of them
    uint32_t line;
} DeclaredResource;

// An input or an output of the stage.
typedef struct {
    const char *name; // "" if it has none
    uint32_t line;
    bool is_output, is_built_in;
    bool is_user;                // [[user]] places it, so it only passes from one stage to the next
    uint32_t index, lane, lanes; // a Location or a BuiltIn, and its components there
    ShapeKind scalar;
    uint32_t width;
    bool is_attachment;     // an input from [[color(index)]]
    bool is_pulled;         // an interpolant or a vertex_value, for which each use says where it is read
    uint32_t interpolation; // INTERPOLATION_ bits
    bool is_invariant;
    bool is_after_tests; // [[post_depth_coverage]]
    DepthBound depth;
} DeclaredVarying;

// A macro, or a function or a variable at file scope.
typedef struct {
    const char *name;
    uint32_t number; // the first integer literal of its body or its initializer; 0 if it has none
} DeclaredDefinition;

typedef struct {
    Vector(DeclaredResource) resources;
    Words function_constants; // their indices
    Vector(DeclaredDefinition) definitions;
    bool calls_rint, calls_round;
    bool takes_constant_address; // it casts a pointer to constant memory to an integer
    bool calls_simd;             // a function of SIMD-groups, as against quad-groups
    uint32_t level_comparison;   // the line of a depth comparison with an array at a level other than 0; or 0
    Vector(DeclaredVarying) varyings;
    DeclaredRecords records;
    bool has_early_tests;
    uint32_t most_threads; // in a threadgroup; 0 if it sets no limit
    const char *name;      // of the entry point
    uint32_t line;         // of the entry point
    const char *text;      // all of the MSL, or NULL
} DeclaredInterface;

// An input that makes a fragment function run for each sample, or NULL.
static inline const DeclaredVarying *declared_sample_rate_input(const DeclaredInterface *declared) {
    const DeclaredVarying *found = NULL;
    for (const DeclaredVarying *it = declared->varyings.items; it < vector_end(&declared->varyings); it++)
        if (!it->is_output &&
            ((it->interpolation & INTERPOLATION_SAMPLE) || (it->is_built_in && it->index == SpvBuiltInSampleId)))
            found = it;
    return found;
}
