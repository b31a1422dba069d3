// A user's module together with the spirv-cross command line that may lie beside it, as NAME.args, or in one of the
// comments that open its source.
#pragma once

#include "spirv/load.h"

#define MODULE_FILE_COMMENT "// mslfuzz:"

// Which entry points are to be judged. Each may be NULL.
typedef struct {
    const char *entry;
    const char *stage;
} EntryChoice;

// The path of the module's arguments: PATH.args, or else the path with .args for its extension. NULL if it has none.
const char *module_file_arguments(Arena *arena, const char *path);
// Whether the module has no arguments, or ones that can be read.
bool module_file_check_arguments(Arena *arena, const char *path, Error *error);
// As spirv_load_bytes(). The module then carries the options of its arguments, over any that it carried before. What
// `choice` leaves open comes from them too.
SpirvModule *module_file_parse(Arena *arena, Bytes bytes, const char *path, const LoadSettings *settings,
                               EntryChoice *choice, Error *error);
// The same for a file, or standard input for "-". The message names the file.
SpirvModule *module_file_load(Arena *arena, const char *path, const LoadSettings *settings, EntryChoice *choice,
                              Error *error);
// The entry points that the choice allows; none, with the reason, if there is no such one.
SpirvInstructions module_file_entry_points(Arena *arena, const SpirvModule *module, EntryChoice choice, Error *error);
