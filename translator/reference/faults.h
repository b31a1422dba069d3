// A named fault is an edit of the module before it is translated, of an atomic's plan, of a function's finished
// lines, or of words in the finished text. The translator itself knows of none of them. faults.c has the
// table, which says what each edit does.
#pragma once

#include "translator/reference/lowering.h"
#include "translator/reference/reference.h"

// Called on each instruction of a copy of the module, from the last to the first.
typedef void ModuleEdit(SpirvModule *module, uint32_t position);
typedef void AtomicEdit(Lowering *lowering, Atomic *atomic);
typedef void LineEdit(Lowering *lowering, Line *line);

struct Fault {
    ReferenceFault description;
    ModuleEdit *edit_module;
    AtomicEdit *edit_atomic;
    LineEdit *edit_line;
    const char *declares, *instead; // each occurrence of the one becomes the other
};

// NULL past the last.
const Fault *fault_at(uint32_t index);

// faults_module.c
ModuleEdit fault_result_sign, fault_stale_coordinate, fault_load_past_atomic, fault_read_past_atomic,
    fault_store_past_atomic, fault_load_past_barrier, fault_split_atomic, fault_dropped_call, fault_dropped_atomic,
    fault_repeated_atomic, fault_array_stride, fault_dropped_volatile, fault_dropped_coherent, fault_dropped_interlock,
    fault_conversion_sign, fault_ignored_row_major, fault_swapped_product, fault_dropped_component,
    fault_dropped_offset, fault_constant_sign;

// faults_atomic.c
AtomicEdit fault_texture_sign, fault_pointer_sign, fault_backing_sign, fault_exchange_operands, fault_decrement_adds,
    fault_dropped_layer, fault_unpadded_pitch, fault_transposed_address, fault_cube_face, fault_unfolded_texel_buffer,
    fault_first_lane, fault_first_descriptor, fault_dropped_guard, fault_workgroup_as_device, fault_lane_address,
    fault_vector_subscript, fault_nested_texel_pointer;

// faults_text.c
LineEdit fault_missing_retry, fault_endless_retry, fault_exchange_result, fault_dropped_barrier, fault_narrowed_barrier,
    fault_store_result, fault_signed_coordinate, fault_not_hoisted, fault_variable_not_passed, fault_glsl_function,
    fault_relaxed_atomic, fault_fence_as_barrier, fault_dropped_texture_fence, fault_swapped_halves, fault_short_copy,
    fault_height_as_width, fault_quad_direction, fault_dropped_fallthrough, fault_short_break;
