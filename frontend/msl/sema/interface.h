// What an entry point declares: its resources, and the inputs of its stage.
#pragma once

#include "frontend/infer/declared.h"
#include "frontend/msl/sema/sema.h"

typedef struct {
    const Declaration *declaration;
    const Type *leaf; // of one descriptor; of an argument buffer, its struct
    bool is_coherent_texture;
} Resource;

typedef struct {
    Function *entry;
    DeclaredInterface *declared;
    Vector(Resource) resources; // in the order of the declared ones, and of the target's bindings
} Interface;

// Checks the entry point with all that it calls, and lists its resources. Its parameters are listed even if a rule
// that its body breaks then ends the judgement.
void sema_check_entry(Sema *sema, Interface *interface);
ShapeKind msl_scalar_shape(Scalar scalar);
// The row of the first of the attributes that names a built-in input, or output; or NULL.
const MetalBuiltIn *msl_find_built_in(const Attributes *attributes, bool is_output);
// Whether an entry point's parameter refers to threadgroup memory, which the application sizes to suit its type.
bool msl_is_threadgroup_argument(const Declaration *parameter);
// Whether it points to one struct in threadgroup memory, each member of which is a variable of its own.
bool msl_holds_threadgroup_variables(const Function *entry, const Declaration *parameter);
