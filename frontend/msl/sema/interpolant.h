// The types of inputs that a fragment function interpolates itself, and their members.
#pragma once

#include "frontend/msl/sema/internal.h"

bool sema_names_interpolant(const Syntax *name);
const Type *sema_interpolant_type(Sema *sema, const Syntax *name);
const Expression *sema_interpolant_call(Sema *sema, const Expression *object, const Syntax *call);
