// Semantic analysis: from the syntax tree to the typed tree. Every rule of the language is checked here or in the
// parser. The file's declarations come first; a body is checked once, when its function is first called.
#pragma once

#include "frontend/msl/sema/tree.h"

typedef struct Sema Sema;

// Checks the declarations of the file into `unit`.
Sema *sema_begin(Msl *msl, const Syntax *declarations, Unit *unit);
// Every function that no entry point has called, and as much of unused templates as their arguments cannot change.
void sema_finish(Sema *sema);
