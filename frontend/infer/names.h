// What a name in the MSL suggests, by the conventions of SPIRV-Cross, which other writers of MSL often follow.
#pragma once

#include "ir/world.h"

typedef enum {
    NAME_OTHER,
    NAME_HELPER,      // a translator's own function, type or argument
    NAME_BUILT_IN,    // as GLSL spells it
    NAME_HELPER_FLAG, // the built-in that tells a helper invocation
    NAME_TEMPORARY,   // made of an id
    NAME_BACKING,     // the buffer behind an image
    NAME_RESOURCE,    // one of the module's descriptors
    NAME_WORKGROUP,   // one of its Workgroup variables
} NameRole;

// `world` may be NULL.
NameRole names_role(const World *world, const char *name);
// Whether a member that is an array of char only fills a gap.
bool names_is_padding(const char *name);
// Whether a member of an argument buffer only stands for descriptors that the shader does not use.
bool names_pads_argument_buffer(const char *name);
bool names_is_entry(const char *name, const World *world);

// ---- For the inference step.

typedef enum {
    LIKENESS_NONE,
    LIKENESS_NUMBERED, // as LIKENESS_SAME, with "_N" after it
    LIKENESS_SAME,     // but for what MSL cannot spell, and for its keywords
    LIKENESS_ID,       // it spells the variable's id
} Likeness;

Likeness names_likeness(const char *name, size_t length, const WorldVariable *variable);
// Whether a struct has the name of the module's.
bool names_same_type(const Shape *declared, const Shape *shape);
// The length of the name without a last "_N".
size_t names_without_number(const char *name, size_t length);
// The length of the name without the ending that marks that kind of binding, or an untyped pointer. `target` may be
// NULL where the kind is not a sampler.
size_t names_without_ending(const Target *target, const char *name, size_t length, SlotKind kind, bool is_untyped);
bool names_is_sampler(const Target *target, const char *name);
// The kind of a translator's own buffer with that name.
SlotKind names_auxiliary_kind(const char *name);
// Whether the name spells out the object's set and binding.
bool names_spell_binding(const char *name, const WorldObject *object);
// The descriptor set that the name of an argument buffer spells, or `otherwise`.
uint32_t names_set(const char *name, uint32_t otherwise);
// Whether it is the macro that stands for a specialization constant, and for which.
bool names_constant_macro(const char *name, uint32_t *spec_id);

#define NAMES_CONSTANT_MACRO "SPIRV_CROSS_CONSTANT_ID_" // and the SpecId
#define NAMES_TEXEL_BUFFER_FOLD "spvTexelBufferCoord"
#define NAMES_SIZE_LIST "_mslBufferSizes" // the struct's type, in naga's MSL
#define NAMES_ROW_ALIGNMENT "spvLinearTextureAlignment"
