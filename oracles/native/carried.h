// Which promises of a target real execution carries out. One that it has not been taught is never ignored.
#pragma once

#include "base/error.h"
#include "target/target.h"

// False, with the reason, if the target differs from the default in a member that is not listed as carried out.
bool target_is_carried_out(Arena *arena, const Target *target, Error *error);
