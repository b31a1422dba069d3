// What a translation promises: the MSL that it is written in, where the application binds each resource, and how
// images are emulated. An adapter states what its translator's options and reflection tell. The inference step
// (frontend/infer/) settles what that leaves open, and from then on the description is constant.
#pragma once

#include "target/dispatch.h"
#include "target/resources.h"
#include "target/safety.h"
#include "target/stage.h"
#include "target/tessellation.h"

enum { TARGET_NEWEST_MSL = 40000 };    // whose rules the oracle knows; they serve for later versions too
enum { TARGET_LAST_CONSTANT = 65535 }; // the highest index of a function constant

#define TARGET_ROOT_TABLE "root" // in a user's binding

typedef enum {
    SLOT_BUFFER,
    SLOT_TEXTURE,
    SLOT_SAMPLER,
    SLOT_BACKING, // the buffer that is the memory of an image whose atomics are emulated
    SLOT_THREADGROUP,
    // These hold no variable of the module.
    SLOT_ARGUMENT_BUFFER,
    SLOT_BUFFER_SIZES, // the bytes of each buffer that is bound beside it, by that buffer's index
    SLOT_SIZE_LIST,    // a struct with the bytes of each of TargetResources.sized_buffers in turn
    SLOT_SIZE_TABLE,   // the same in consecutive words, however arrays, vectors and structs group them
    SLOT_ROOT_TABLE,   // these two are described in frontend/infer/root_table.h
    SLOT_WORKGROUP_BYTES,
    SLOT_DISPATCH_BASE,
    SLOT_SWIZZLES, // likewise, the component mapping of each texture
    SLOT_DYNAMIC_OFFSETS,
    SLOT_AUXILIARY, // a translator's own, whose content is not modelled
    SLOT_UNKNOWN,
} SlotKind;

// Where a translator put a variable: [[buffer(index)]] and its kin, or [[id(index)]] in its set's argument buffer.
typedef struct {
    uint32_t variable; // SPIR-V id
    SlotKind kind;
    uint32_t index;
} Slot;

typedef Vector(Slot) Slots;

// What the application binds to one resource that the MSL declares.
typedef struct {
    SlotKind kind;
    Basis basis;
    const char *name;
    const char *holder;    // the name of its argument buffer, or NULL
    const char *type_name; // of an argument buffer's struct
    uint32_t variable;     // SPIR-V id, or 0
    uint32_t element;      // of the variable's array, if the resource is a single one
    uint32_t length;       // that the pipeline layout gives a runtime array, if the resource shows it; otherwise 0
    bool is_table;         // it points to the descriptors of an array
} Binding;

// An option that changes the meaning of those stages in a way that real execution cannot follow.
typedef struct {
    const char *flag;
    StageSet stages;
} TargetUnmodelled;

// A value that the pipeline gives to a specialization constant, as the user wrote it.
typedef struct {
    uint32_t spec_id;
    const char *value;
} TargetSpecialization;

typedef struct {
    TargetNumber version; // as 30100; the rules of a default one are not held against the MSL
    bool ios;
    // It is MoltenVK's MSL, made elsewhere: an item with BASIS_DEFAULT was up to the device or the pipeline.
    bool is_pipeline_open;
    bool is_promised;      // the translator is known to follow the options, so their defaults are promises too
    bool has_maintenance8; // the Vulkan feature

    // These follow from the options alone, until the inference step.
    TargetResources resources;
    TargetStage stage;
    TargetTessellation tessellation;
    TargetDispatch dispatch;
    TargetSafety safety;
    Vector(TargetUnmodelled) unexecuted;
    Vector(TargetSpecialization) specializations;

    Slots slots;                       // as far as the translator tells
    bool indices_are_bindings;         // a descriptor's index is its Binding decoration
    bool orders_threadgroup_variables; // as the module declares its Workgroup variables
    Strings user_bindings;             // each "NAME=SET.BINDING", "NAME[WORD]=SET.BINDING" or "NAME=root"

    TargetNumber images_1d_as_2d;    // 1 or 0
    bool folds_texel_buffers;        // into the rows of 2D textures
    TargetNumber texel_buffer_width; // of those rows; 0 if it is the texture's own
    TargetNumber row_alignment;      // bytes, in the buffer behind a 2D image
    bool has_row_alignment_constant; // a function constant may replace that figure,
    uint32_t row_alignment_constant; // and this is its index
    // Which way a sample goes that lies halfway between two layers. Vulkan allows both.
    bool rounds_layers_to_even;
    bool keeps_integer_layers; // a layer that the SPIR-V converts from an integer need not be rounded again

    bool guards_discarded_stores; // a fragment that runs on after its discard must write nothing
    bool omits_texture_fences;    // a read need not see the invocation's earlier write
    bool compiles_constants_in; // the MSL is made for one pipeline, whose specialization constants have their defaults

    // Set by the inference step.
    bool is_complete;
    Vector(Binding) bindings; // one for each declared resource, in their order
    // The SpecIds that a function constant with the same index must carry. Any other constant keeps its default.
    Words function_constants;
    Words macro_constants;  // SpecIds that the application specializes by compiling the MSL with a macro defined
    bool frees_macros;      // a function constant stands for each of those, to prove all its values at once
    Words built_in_outputs; // that the pipeline takes from the MSL
    const char *guess;      // the first guess and how to settle it, for the user; NULL if there is none
} Target;

// The binding of the resource with that name, in that argument buffer or in none (NULL); NULL if there is none.
const Binding *target_binding(const Target *target, const char *holder, const char *name);
bool target_has_function_constant(const Target *target, uint32_t index);
bool target_has_macro(const Target *target, uint32_t spec_id);
// Whether the image's atomics are emulated in a buffer.
bool target_backs_image(const Target *target, uint32_t variable);
