// What mslfuzz hands to compiled MSL. Both C and the stand-in header include it, the latter with no system headers.
#pragma once

// C++ for OpenCL has no pointers to functions, and that pass runs nothing.
#ifdef __OPENCL_CPP_VERSION__
#define STANDIN_CALLBACK(name) name
#else
#define STANDIN_CALLBACK(name) (*(name))
#endif

// One level of an image. The next smaller one follows it.
typedef struct {
    unsigned *words;
    unsigned extent[3]; // z counts slices, layers or faces
    unsigned pitch;     // texels from one row to the next
    unsigned lanes;
    unsigned fold; // the width of a texel buffer that is seen as a 2D texture; 0 for other images
    unsigned levels;
    unsigned one; // the bits of 1 as a lane, for a format without alpha
} StandinImage;

enum { STANDIN_LANES = 8, STANDIN_FLOAT_ONE = 0x3f800000 };

// A texture is a pointer to its StandinImage, so that every resource is one pointer and every array a table of them.
typedef struct {
    void **handles;
    unsigned count;
    unsigned long lanes[STANDIN_LANES]; // of a built-in or a stage input
    unsigned *outputs[STANDIN_LANES];   // where each lane of a stage output goes; null if the module has no such lane
    unsigned width;                     // of those lanes in bits, as the module declares them
} StandinArgument;

typedef enum { STANDIN_IMPLICIT, STANDIN_LEVEL, STANDIN_GRADIENTS } StandinDetail;
typedef enum { STANDIN_SAMPLE, STANDIN_GATHER, STANDIN_CLAMPED_LOD, STANDIN_UNCLAMPED_LOD } StandinQuery;

// One call of a member that takes a sampler.
typedef struct {
    StandinQuery query;
    const StandinImage *image;
    const void *state; // the sampler's handle
    unsigned axes, is_cube, compares;
    float coordinate[3], reference;
    unsigned layer, component;
    int offset[3];
    StandinDetail detail;
    float level, bias, least_level;
    float gradients[2][3];
} StandinSampling;

typedef enum { STANDIN_QUAD, STANDIN_SIMDGROUP, STANDIN_THREADGROUP } StandinGroup;

// What each invocation of a quad or a SIMD-group gave to one call.
typedef struct {
    unsigned long active; // a bit for each lane that made the call
    unsigned lane, size;  // the caller's own, and how many the group has room for
    unsigned long values[64][4];
} StandinExchange;

// A loop that an invocation is in. Invocations make a call together only if they are in the same round of each.
typedef struct StandinLoop {
    struct StandinLoop *outer;
    const void *frame, *start; // of the function that it is in, and its place in that function's code
    unsigned long round;
} StandinLoop;

// All invocations share it. `frame` is the calling function's, from which the place of the call is found.
typedef struct StandinContext {
    unsigned long spurious; // a bit for each weak compare-exchange that would succeed: whether it fails instead
    unsigned has_strayed;   // set before a trap, to tell why
    unsigned is_indivisible, has_derivatives;
    // These three are those of the invocation that is running.
    unsigned is_helper;
    StandinLoop *loop;
    const void *first_frame;

    // Waits for the others of the group. With no `exchange` it is a barrier.
    void STANDIN_CALLBACK(meet)(struct StandinContext *, const void *frame, StandinGroup, const void *value,
                                unsigned size, StandinExchange *exchange);
    // Another invocation may run before this access; null stands for shared memory.
    void STANDIN_CALLBACK(yield)(struct StandinContext *, const void *address);
    void STANDIN_CALLBACK(discard)(struct StandinContext *);
    void STANDIN_CALLBACK(sample)(const StandinSampling *, unsigned result[4]);
} StandinContext;
