// The adapter for any program.
#pragma once

#include "translator/translator.h"

Translator *command_open(const char *line, Error *error);
// Runs the program once. `command` is its words, with their placeholders; `timeout` is 0 for the default.
void command_run(Strings command, double timeout, Arena *arena, const SpirvModule *module, const char *entry,
                 const Options *options, Translation *translation);
