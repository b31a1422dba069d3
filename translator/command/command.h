// The adapter for any program.
#pragma once

#include "translator/translator.h"

Translator *command_open(const char *line, Error *error);
