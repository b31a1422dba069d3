// The table of named faults, and the points where the translator lets one act.
#include "translator/reference/faults.h"

static const Fault faults[] = {
    // Signs
    {{"texture-sign", "wrong-value", "a native texture min or max compares as the texture's element type does"},
     .edit_atomic = fault_texture_sign},
    {{"pointer-sign", "wrong-value", "a buffer or workgroup min or max compares as the variable's type does"},
     .edit_atomic = fault_pointer_sign},
    {{"backing-sign", "wrong-value", "an emulated image min or max compares as the image's type does"},
     .edit_atomic = fault_backing_sign},
    {{"result-sign", "wrong-value", "a signed operation reads an atomic's unsigned result as unsigned"},
     .edit_module = fault_result_sign},
    // Operands and results
    {{"exchange-operands", "wrong-value", "compare-exchange swaps its value and its comparator"},
     .edit_atomic = fault_exchange_operands},
    {{"exchange-result", "wrong-value", "compare-exchange yields whether it succeeded, not the old value"},
     .edit_line = fault_exchange_result},
    {{"decrement-adds", "wrong-value", "a decrement adds one"}, .edit_atomic = fault_decrement_adds},
    // Addresses
    {{"dropped-layer", "wrong-address", "an atomic on an arrayed image goes to layer 0"},
     .edit_atomic = fault_dropped_layer},
    {{"unpadded-pitch", "wrong-address", "emulation ignores the padding of rows"}, .edit_atomic = fault_unpadded_pitch},
    {{"transposed-address", "wrong-address", "emulation swaps x and y"}, .edit_atomic = fault_transposed_address},
    {{"cube-face", "wrong-address", "an atomic on a cube array swaps face and layer"}, .edit_atomic = fault_cube_face},
    {{"unfolded-texel-buffer", "out-of-range", "a texel buffer bound as a 2D texture is indexed along row 0"},
     .edit_atomic = fault_unfolded_texel_buffer},
    {{"stale-coordinate", "wrong-address", "a texel pointer's coordinate is loaded again at the atomic"},
     .edit_module = fault_stale_coordinate},
    {{"first-lane", "wrong-address", "an atomic on a vector's lane goes to lane 0"}, .edit_atomic = fault_first_lane},
    {{"first-descriptor", "wrong-address", "a native atomic on an array of images goes to the first image"},
     .edit_atomic = fault_first_descriptor},
    {{"array-stride", "wrong-address", "an array of integers is laid out without its stride"},
     .edit_module = fault_array_stride},
    // Order
    {{"load-past-atomic", "wrong-value", "a buffer load moves below the atomics before its first use"},
     .edit_module = fault_load_past_atomic},
    {{"read-past-atomic", "wrong-value", "an image read moves below the atomics before its first use"},
     .edit_module = fault_read_past_atomic},
    {{"store-past-atomic", "lost-write", "a buffer store moves below the atomics after it"},
     .edit_module = fault_store_past_atomic},
    {{"load-past-barrier", "wrong-value", "a load of shared memory moves below a barrier"},
     .edit_module = fault_load_past_barrier},
    {{"dropped-barrier", "synchronization", "control barriers are left out"}, .edit_line = fault_dropped_barrier},
    {{"narrowed-barrier", "synchronization", "a control barrier does not cover device memory"},
     .edit_line = fault_narrowed_barrier},
    // Atomicity
    {{"split-atomic", "lost-atomicity", "an atomic add becomes an atomic load and an atomic store"},
     .edit_module = fault_split_atomic},
    {{"missing-retry", "lost-write", "a weak compare-exchange is tried only once"}, .edit_line = fault_missing_retry},
    {{"endless-retry", "hang", "a compare-exchange is retried until it succeeds"}, .edit_line = fault_endless_retry},
    // Lost and extra writes
    {{"dropped-guard", "extra-write", "a demoted invocation's atomics are not guarded"},
     .edit_atomic = fault_dropped_guard},
    {{"dropped-call", "lost-write", "a call whose result is unused is left out"}, .edit_module = fault_dropped_call},
    {{"dropped-atomic", "lost-write", "an atomic xor whose result is unused is left out"},
     .edit_module = fault_dropped_atomic},
    {{"repeated-atomic", "extra-write", "an atomic add whose result is used twice runs twice"},
     .edit_module = fault_repeated_atomic},
    // Floats
    {{"floor-as-trunc", "wrong-value", "Floor rounds towards zero"}, .declares = " floor(", " trunc("},
    {{"conversion-sign", "wrong-value", "an unsigned integer is converted to a float as a signed one"},
     .edit_module = fault_conversion_sign},
    {{"swapped-halves", "wrong-value", "UnpackHalf2x16 gives the high half first"}, .edit_line = fault_swapped_halves},
    // Matrices and structs
    {{"ignored-row-major", "wrong-value", "a RowMajor matrix is laid out by columns"},
     .edit_module = fault_ignored_row_major},
    {{"swapped-product", "wrong-value", "two square matrices are multiplied in the other order"},
     .edit_module = fault_swapped_product},
    {{"unpacked-vector", "wrong-value", "three floats in a buffer take the room of four"},
     .declares = "packed_float3 ",
     "float3 "},
    {{"short-copy", "lost-write", "a store of a whole short array leaves out its second element"},
     .edit_line = fault_short_copy},
    // Stage variables
    {{"dropped-component", "wrong-value", "a vertex attribute with a Component is read from lane 0"},
     .edit_module = fault_dropped_component},
    {{"vertex-as-instance", "wrong-value", "VertexIndex is the instance's"},
     .declares = "[[vertex_id]]",
     "[[instance_id]]"},
    {{"dropped-flip", "wrong-value", "--flip-vert-y is ignored"}, .declares = "= -out.position.y", "= out.position.y"},
    // Sampling
    {{"dropped-offset", "wrong-value", "a sample or a fetch ignores its ConstOffset"},
     .edit_module = fault_dropped_offset},
    {{"gather-component", "wrong-value", "a gather of green gives red"}, .declares = "component::y", "component::x"},
    {{"height-as-width", "wrong-value", "the height of a mip level is its width"}, .edit_line = fault_height_as_width},
    // Subgroups
    {{"inclusive-scan", "wrong-value", "an exclusive scan includes the invocation's own value"},
     .declares = "_prefix_exclusive_",
     "_prefix_inclusive_"},
    {{"quad-direction", "wrong-value", "a vertical swap in a quad is horizontal"}, .edit_line = fault_quad_direction},
    // Specialization
    {{"constant-sign", "wrong-value", "a signed operation on specialization constants is unsigned"},
     .edit_module = fault_constant_sign},
    // Control flow
    {{"dropped-fallthrough", "lost-write", "a case never runs into the next"}, .edit_line = fault_dropped_fallthrough},
    {{"short-break", "extra-write", "a branch out of several statements leaves only the innermost"},
     .edit_line = fault_short_break},
    // Lost guarantees
    {{"dropped-no-contraction", "lost-guarantee", "NoContraction is ignored"}, .declares = "[[clang::optnone]] ", ""},
    {{"dropped-volatile", "lost-guarantee", "no memory is volatile"}, .edit_module = fault_dropped_volatile},
    {{"dropped-coherent", "lost-guarantee", "no memory is coherent"}, .edit_module = fault_dropped_coherent},
    {{"dropped-interlock", "lost-guarantee", "no resource has a raster order group"},
     .edit_module = fault_dropped_interlock},
    {{"relaxed-atomic", "lost-guarantee", "an atomic that acquires or releases has no fence"},
     .edit_line = fault_relaxed_atomic},
    {{"fence-as-barrier", "lost-guarantee", "a memory barrier waits for the whole threadgroup"},
     .edit_line = fault_fence_as_barrier},
    {{"dropped-texture-fence", "lost-guarantee", "a texture is read after a write with no fence between"},
     .edit_line = fault_dropped_texture_fence},
    // The interface
    {{"shifted-slot", "interface", "the buffer that is reported at index 0 is declared at 30"},
     .declares = "[[buffer(0)",
     "[[buffer(30)"},
    {{"layers-as-cube", "interface", "a 2D array image is declared as a cube"},
     .declares = "texture2d_array<",
     "texturecube<"},
    {{"dropped-flat", "interface", "a Flat input is interpolated"}, .declares = ", flat]]", "]]"},
    {{"added-early-tests", "interface", "every fragment function has early tests"},
     .declares = "\nfragment ",
     "\n[[early_fragment_tests]] fragment "},
    {{"shifted-output", "interface", "the output at location 0 goes to attachment 7"},
     .declares = "[[color(0)",
     "[[color(7)"},
    {{"shifted-constant", "wrong-value", "a function constant has another index than its SpecId"},
     .declares = "[[function_constant(0)",
     "[[function_constant(999)"},
    // MSL that does not compile
    {{"store-result", "ill-formed", "an atomic store initializes a variable"}, .edit_line = fault_store_result},
    {{"workgroup-as-device", "ill-formed", "a workgroup variable's address is cast to a device pointer"},
     .edit_atomic = fault_workgroup_as_device},
    {{"lane-address", "ill-formed", "an atomic takes the address of a workgroup vector's lane"},
     .edit_atomic = fault_lane_address},
    {{"vector-subscript", "ill-formed", "emulation indexes a 3D image's buffer with a vector"},
     .edit_atomic = fault_vector_subscript},
    {{"signed-coordinate", "ill-formed", "a signed coordinate reaches a texture atomic uncast"},
     .edit_line = fault_signed_coordinate},
    {{"not-hoisted", "ill-formed", "an atomic's result is used outside the braces that declare it"},
     .edit_line = fault_not_hoisted},
    {{"variable-not-passed", "ill-formed", "a call leaves out the workgroup variables that its callee takes"},
     .edit_line = fault_variable_not_passed},
    {{"glsl-function", "ill-formed", "an atomic and is spelled as in GLSL"}, .edit_line = fault_glsl_function},
    // Crashes
    {{"nested-texel-pointer", "internal-error", "an image atomic in a callee ends in an internal error"},
     .edit_atomic = fault_nested_texel_pointer},
};

const Fault *fault_at(uint32_t index) {
    return index < COUNT_OF(faults) ? &faults[index] : NULL;
}

void fault_edit_module(Lowering *lowering) {
    if (!lowering->fault || !lowering->fault->edit_module)
        return;
    SpirvModule *copy = spirv_clone(lowering->arena, lowering->module);
    for (uint32_t position = copy->instructions.count; position-- > 0;)
        lowering->fault->edit_module(copy, position);
    lowering->module = copy;
}

void fault_edit_atomic(Lowering *lowering, Atomic *atomic) {
    if (lowering->fault && lowering->fault->edit_atomic)
        lowering->fault->edit_atomic(lowering, atomic);
}

void fault_edit_lines(Lowering *lowering) {
    if (!lowering->fault || !lowering->fault->edit_line)
        return;
    for (uint32_t i = 0; i < lowering->function->lines.count; i++)
        if (lowering->function->lines.items[i].text)
            lowering->fault->edit_line(lowering, &lowering->function->lines.items[i]);
}

const char *fault_edit_declarations(Lowering *lowering, const char *msl) {
    const Fault *fault = lowering->fault;
    if (!fault || !fault->declares)
        return msl;
    Text text = {lowering->arena};
    for (const char *at; (at = strstr(msl, fault->declares)); msl = at + strlen(fault->declares))
        text_format(&text, "%.*s%s", (int)(at - msl), msl, fault->instead);
    text_append(&text, msl);
    return text_string(&text);
}
