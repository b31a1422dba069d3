// What a user has put in a finding's folder. It follows the finding when that is rewritten, renamed or merged.
#pragma once

#include "base/error.h"

// Gives the folder `to` everything in `from` that mslfuzz did not write. `from` stays as it is, so a kill loses
// nothing, and a second call adds nothing. Where a name is taken by something else, it gets a number: notes.txt.2.
bool user_files_carry(const char *from, const char *to, Error *error);
