// The evidence that a declared resource holds a variable of the module.
#pragma once

#include "frontend/infer/declared.h"

// Each outweighs all those before it together.
typedef enum {
    EVIDENCE_TYPE = 1 << 0,       // it could hold the variable
    EVIDENCE_USED = 1 << 1,       // only breaks a tie
    EVIDENCE_LIKE_NAME = 1 << 2,  // a numbered name, or the name of its struct
    EVIDENCE_DECORATION = 1 << 3, // its index is the one that the options dictate
    EVIDENCE_NAME = 1 << 4,
    EVIDENCE_BOTH_NAMES = 1 << 5, // its own and its struct's; or a name that spells the binding, or its texture's
    EVIDENCE_SLOT = 1 << 6,       // the translator says so
    EVIDENCE_USER = 1 << 7,
} Evidence;

typedef struct {
    const WorldObject *object;
    const WorldVariable *variable;
    SlotKind kind; // SLOT_UNKNOWN if the resource cannot hold the variable at all
    uint32_t element;
    uint32_t evidence;
} Candidate;

typedef struct {
    Arena *arena;
    const Target *target;
    const DeclaredInterface *declared;
    const World *world;
    Words argument_sets; // the descriptor sets that have an argument buffer
} Inference;

// The descriptor set of an argument buffer.
uint32_t evidence_set(const DeclaredResource *buffer);
DescriptorPlace evidence_place(const WorldObject *object);
// The first index at which the options have that kind of resource of the object bound; false if they leave it open.
bool evidence_dictated_index(const Target *target, const WorldObject *object, SlotKind kind, uint32_t *index);
// With what the user and the translator say.
Candidate evidence_stated(const Inference *inference, const DeclaredResource *resource, const WorldObject *object,
                          const WorldVariable *variable);
// Adds what names and types say.
void evidence_infer(const Inference *inference, const DeclaredResource *resource, Candidate *candidate);
// Whether the evidence leaves no doubt, given that no other candidate has as much.
bool evidence_is_sure(const DeclaredResource *resource, const Candidate *candidate);
