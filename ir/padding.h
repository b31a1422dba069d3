// The bytes of a buffer that none of its variables gives a meaning.
#pragma once

#include "ir/world.h"

bool padding_covers(const WorldObject *object, uint64_t offset, uint32_t size);
