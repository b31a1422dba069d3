// The classes of Metal's library that are modelled, and the functions that have no row in library/functions.c.
#pragma once

#include "frontend/msl/sema/internal.h"

// The type that the name stands for in namespace metal, or in metal::raytracing; NULL if it is none of these.
const Type *sema_object_type(Sema *sema, const Syntax *name, bool in_raytracing);
// `type(arguments)`, unless that is a copy.
const Expression *sema_construct_object(Sema *sema, const Type *type, const Expression **arguments, uint32_t count);
const Expression *sema_object_member_call(Sema *sema, const Expression *object, const Syntax *call);
// A call of one of the names that metal_has_unmodelled(); NULL if nothing more is known of it.
const Expression *sema_special_call(Sema *sema, const Syntax *call);
// Likewise for a member of os_log_default.
const Expression *sema_log_call(Sema *sema, const Syntax *call);
