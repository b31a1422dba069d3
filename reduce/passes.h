// Every way in which the reducer simplifies a module. cut.h says how a pass works; driver.c orders them.
#pragma once

#include "reduce/cut.h"

// metadata.c
Pass pass_remove_debug;
Pass pass_remove_entry_points;
Pass pass_remove_unused;
Pass pass_remove_metadata; // decorations, execution modes, capabilities and extensions
Pass pass_remove_options;
Pass pass_lower_msl_version;
Pass pass_change_spirv_version;
Pass pass_plain_memory_model;
Pass pass_shorten_names;
Pass pass_shrink_literals;
Pass pass_trim_operands;

// control.c
Pass pass_fold_branches; // argument: which target stays
Pass pass_skip_loops;
Pass pass_run_loops_once;
Pass pass_return_early;
Pass pass_merge_blocks;
Pass pass_bypass_blocks;
Pass pass_skip_arms;

// calls.c
Pass pass_inline_calls;
Pass pass_remove_parameters;
Pass pass_remove_results;

// values.c
Pass pass_remove_effects; // argument: the Filler
Pass pass_remove_atomics;
Pass pass_remove_values;    // argument: the Filler
Pass pass_forward_operands; // argument: which operand
Pass pass_forward_stores;
Pass pass_reuse_values;
Pass pass_simplify_operands; // argument: the Filler
Pass pass_reuse_operands;
Pass pass_merge_declarations;
Pass pass_shrink_constants;
Pass pass_join_chains;

// types.c
Pass pass_remove_members;
Pass pass_unwrap_types;
Pass pass_unwrap_members;
Pass pass_size_descriptor_arrays;
Pass pass_plain_scalars; // argument: whether min and max change their sign with their type

// variants.c
Pass pass_change_atomics; // argument: an index into the atomics of variants.h, times 2, plus 1 to keep an operand of 0
Pass pass_change_shapes;  // argument: an index into its shapes, times 2, plus 1 to keep the last coordinate last
Pass pass_simplify_sampled; // argument: whether the image only loses its layers, or becomes 2D too
Pass pass_make_compute;
Pass pass_make_vertex; // the plainest stage that has variables of its own

// memory.c
Pass pass_move_to_buffers; // argument: whether a vector's lane stays one
// Stores to a workgroup number as the shader starts, so that what hid its first read from the hazards may go.
Pass pass_initialise_workgroup;
Pass pass_move_to_workgroup; // from storage buffers alone, so that pass_move_to_buffers() can undo it
// Stores, in a new buffer, a value that an effect or a branch depends on, so that a wrong one shows where it arises.
// As an operand, it still comes with an atomic, which a fault at a fence may need.
enum { EXPOSE_FOR_USER, EXPOSE_BESIDE_USER, EXPOSE_AS_OPERAND, EXPOSE_WAYS }; // the argument
Pass pass_expose_values;
// Puts a store to a new buffer in the place of any other effect, for faults that lose them all alike.
Pass pass_store_instead;
// Makes an access chain or a texel pointer again, just before a user in another block.
Pass pass_copy_far_pointers;
// Puts, in the place of a store, a barrier or a call, an addition to the cell of a load before it.
Pass pass_interpose_atomics;

// canonical.c
Pass pass_order_declarations;
Pass pass_number_bindings;
