// Which of the module's descriptors an argument of the MSL stands for.
#pragma once

#include "oracles/native/host/program.h"

enum { ANY_SET = UINT32_MAX };

// What the MSL says of a buffer, a texture or a sampler.
typedef struct {
    const char *name;
    const char *type_name; // the last name in its type
    SlotKind kind;         // SLOT_BUFFER for a backing buffer too
    uint32_t index;        // in its attribute
    uint32_t set;          // of its argument buffer, or ANY_SET for a parameter
    uint64_t enclosed;     // a bit for each set that has an argument buffer
    bool is_table;         // as in Argument
} Resource;

// Sets the argument's kind, subject and part. It goes by the user's word, then the translator's, then by names, and
// never guesses among several.
bool match_resource(Arena *arena, const OracleRequest *request, const Setup *setup, const Resource *resource,
                    Argument *argument);
