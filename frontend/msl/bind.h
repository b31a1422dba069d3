// Ties the MSL's entry point to the world: its resources, its workgroup variables, its function constants, and the
// inputs and outputs of its stage.
#pragma once

#include "frontend/msl/parser.h"

// An argument of the entry point, or a member of an argument buffer, that stands for a descriptor.
typedef struct {
    const Declaration *declaration;
    const Type *leaf; // one descriptor: a pointer or a reference, a texture, a sampler, or a struct held in place
    SlotKind kind;
    uint32_t index, count; // the slots that it takes
    bool has_index, is_array;
    bool is_holder;  // an argument buffer itself, which matches nothing
    uint32_t holder; // the number, from 1, of its argument buffer; 0 for an argument
    uint32_t set;    // of that argument buffer
    // Its match, if `variable` is not NULL.
    const WorldVariable *variable;
    uint32_t object, element;
} Resource;

struct Binder {
    Vector(Resource) resources;
    Words argument_sets;

    bool *is_declared; // for each object, whether a threadgroup variable has been matched with it
};

// The descriptor that a struct such as `spvDescriptor<T>` starts with, or NULL if the type is not of that kind.
const Type *msl_wrapped_descriptor(const Type *type);
// Matches each resource that it can, and sets the world's doubt if it has to guess.
void msl_match_resources(Msl *msl);
// How surely a translator would give the variable that name; 0 if it would not.
uint32_t msl_name_score(const char *name, size_t length, const WorldVariable *variable);
// The object with a variable of that name, or NULL.
const WorldObject *msl_object_named(const Msl *msl, const char *name);
void msl_doubt(Msl *msl, const char *text);

// Gives a value to each parameter that is a resource, and leaves the others alone.
void msl_bind_resources(Msl *msl, const Function *entry, Value *parameters);
Value msl_bind_workgroup(Msl *msl, const Declaration *declaration);
// A variable that matches nothing, and ends the judgement if it is used.
Value msl_unbound(Msl *msl, const Declaration *declaration);
_Noreturn void msl_stop_unbound(Msl *msl, const Origin *origin);
// Tells the world as what type of texture the MSL sees an image.
void msl_see_texture(Msl *msl, uint32_t object, const Type *type);
// The size of the buffer in a slot of that holder.
IrValue msl_size_of_slot(Msl *msl, uint32_t holder, IrValue slot);

void msl_function_constant(Msl *msl, const Declaration *declaration, const Attribute *attribute, Symbol *symbol);
Value msl_stage_input(Msl *msl, const Declaration *parameter);
void msl_stage_outputs(Msl *msl, const Value *result);
