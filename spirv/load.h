// Modules as people have them, told apart by content: a binary of either byte order, assembly text, GLSL or HLSL.
#pragma once

#include "base/file.h"
#include "spirv/module.h"

#define SPIRV_TEXT_LIMIT (64U << 20) // bytes of assembly or source

// Zeroed, it holds the defaults.
typedef struct {
    const char *stage;       // of source, as glslang spells it ("comp"); NULL to tell it from the name and the text
    const char *entry;       // the function of HLSL that is compiled; NULL for `main`
    Strings macros;          // each "NAME" or "NAME=VALUE"
    Strings include_folders; // searched in this order, after the file's own
    bool optimize;           // run spirv-opt -O on the module
    // By default a child process assembles the module and tries the validator on it, and one that kills the child or
    // takes it past spirv_tool_guard() is refused. The module is then safe to validate in this process.
    bool worker_validates; // only a worker will validate it, so there is no need to try
    bool unguarded;        // no child at all, for a process that may die
} LoadSettings;

// Reads a file, or standard input for "-". The module may be invalid. `settings` may be NULL. NULL on failure, with a
// message that names the file; `error->unsupported` tells that the module is newer than the validator.
SpirvModule *spirv_load(Arena *arena, const char *path, const LoadSettings *settings, Error *error);
// The same for data in memory, which has a terminator after its end. The message does not name `path`.
SpirvModule *spirv_load_bytes(Arena *arena, Bytes bytes, const char *path, const LoadSettings *settings, Error *error);
// By its content or its extension.
bool spirv_is_module_file(const char *path);
// Appends a file's own path, or the paths of the files below a folder that are modules by content or by extension.
bool spirv_find_modules(Arena *arena, const char *path, Strings *paths, Error *error);
// Writes assembly if the name ends in .spvasm, else a binary.
bool spirv_save(const SpirvModule *module, const char *path, Error *error);

// The execution model of a stage as glslang and spirv-cross spell it.
bool spirv_stage_model(const char *stage, SpvExecutionModel *model, Error *error);
// A copy of the module in which that entry point is the only one of its name, so that the name picks it.
SpirvModule *spirv_isolate_entry_point(Arena *arena, const SpirvModule *module, const SpirvInstruction *entry);
