// libFuzzer's interface, whose own header is C++.
#pragma once

#include <stddef.h>
#include <stdint.h>

#define READER_SOLVER_SECONDS 0.05

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);
