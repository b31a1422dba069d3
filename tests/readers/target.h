// What libFuzzer calls.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define READER_SOLVER_SECONDS 0.05

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
