// Ties the MSL's entry point to the world, as the target says: its resources, its workgroup variables, its function
// constants, and the inputs and outputs of its stage.
#pragma once

#include "frontend/infer/declared.h"
#include "frontend/msl/parser.h"

typedef struct {
    const Declaration *declaration;
    const Type *leaf; // of one descriptor; of an argument buffer, its struct
} Resource;

struct Binder {
    Function *entry;
    DeclaredInterface *declared;
    Vector(Resource) resources; // in the order of the declared ones, and of the target's bindings
};

bool msl_is_descriptor(const Type *type);
ShapeKind msl_scalar_shape(Scalar scalar);
void msl_declare_definitions(Msl *msl, Tokens source);
void msl_declare_interface(Msl *msl, const Function *entry);

// Gives a value to each parameter that is a resource, and leaves the others alone.
void msl_bind_resources(Msl *msl, const Function *entry, Value *parameters);
Value msl_bind_workgroup(Msl *msl, const Declaration *declaration);
// A variable that matches nothing, and ends the judgement if it is used.
Value msl_unbound(Msl *msl, const Declaration *declaration);
_Noreturn void msl_stop_unbound(Msl *msl, const Origin *origin);
// The size of the buffer in a slot of that holder.
IrValue msl_size_of_slot(Msl *msl, uint32_t holder, IrValue slot);

void msl_function_constant(Msl *msl, const Declaration *declaration, const Attribute *attribute, Symbol *symbol);
Value msl_stage_input(Msl *msl, const Declaration *parameter);
void msl_stage_outputs(Msl *msl, const Value *result);
