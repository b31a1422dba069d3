// GLSL and HLSL, which glslang compiles; and running the programs that come with the validator.
#pragma once

#include "base/process.h"
#include "spirv/load.h"

typedef enum { SOURCE_NONE, SOURCE_GLSL, SOURCE_HLSL } SourceLanguage;

// As glslang spells it.
const char *spirv_stage_name(SpvExecutionModel model);
// By the text, or else by the file's name.
SourceLanguage spirv_source_language(const char *text, const char *path);
// Whether the name is that of a shader, as "blur.comp", "blur.comp.glsl" or "blur.hlsl" are.
bool spirv_is_source_name(const char *path);
// The text after the white space and the comments that open it, of assembly or of either language.
const char *spirv_skip_comments(const char *text);
SpirvModule *spirv_compile(Arena *arena, Bytes text, const char *path, const LoadSettings *settings, Error *error);
// Runs a tool to success; the message is the first line of its output that tells of an error.
bool spirv_run_tool(Arena *arena, const char **arguments, Bytes input, ProcessResult *result, Error *error);
