// Texels of narrow formats. Memory holds each lane as the 32 bits that a shader reads.
#pragma once

#include "oracles/interpret/value.h"

// A lane that such an image can hold, as near to those bits as may be. Any other object holds the bits themselves.
Value format_initial(const World *world, uint32_t object, uint64_t offset, uint32_t bits);
// Sets the bits and the range of `result`, which comes inexact and unbounded, to what a write of the value leaves.
void format_write(const ImageType *image, uint32_t index, Value value, uint32_t width, Value *result);
