// Settles what the target leaves open of a stage's inputs and outputs.
#pragma once

#include "frontend/infer/declared.h"

// Once the resources are bound.
void infer_stage(Target *target, const World *world, const DeclaredInterface *declared);
