// What a shared library needs and where its functions lie, read from the file without loading it.
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

// The runtimes that an instrumented library expects of the program that loads it.
typedef struct {
    bool coverage;       // SanitizerCoverage, as libFuzzer uses it
    bool afl;            // AFL++
    bool sanitizers;     // AddressSanitizer or UBSan, linked into the program
    const char *preload; // a shared AddressSanitizer that must be loaded first, as with GCC's; else NULL
} ElfNeeds;

typedef struct {
    uint64_t address; // from where the file is loaded
    uint64_t size;
} ElfSection;

// All false for a file that cannot be read: loading it will say why.
ElfNeeds elf_needs(Arena *arena, const char *path);
// Of size 0 if there is none of that name.
ElfSection elf_section(const char *path, const char *name);
// The demangled name, without parameters, of the function at that offset. NULL if the file does not say.
const char *elf_function(Arena *arena, const char *path, uint64_t offset);
