// What mslfuzz hands to compiled MSL. Both C and the stand-in header include it, the latter with no system headers.
#pragma once

typedef struct {
    unsigned *words;
    unsigned extent[3]; // z counts slices, layers or faces
    unsigned pitch;     // texels from one row to the next
    unsigned lanes;
    unsigned fold; // the width of a texel buffer that is seen as a 2D texture; 0 for other images
} StandinImage;

// A texture is a pointer to its StandinImage, so that every resource is one pointer and every array a table of them.
typedef struct {
    void **handles;
    unsigned count;
    unsigned long lanes[4]; // of a built-in or a stage input
} StandinArgument;

typedef enum { STANDIN_RUNNING, STANDIN_DISCARDED, STANDIN_STRAYED } StandinState;

typedef struct {
    const StandinArgument *arguments;
    unsigned long spurious; // a bit for each weak compare-exchange that would succeed: whether it fails instead
    unsigned discard_ends;  // whether discard_fragment() ends the invocation, or lets it go on
    unsigned started, helper;
    StandinState state; // set before a trap, to tell why
} StandinContext;
