// The extensions that the front end is sound for: it either models what one adds, or refuses it where it is used. The
// validator knows more with each release, and their execution modes and decorations would otherwise pass unread.
#include "frontend/spirv/lower.h"
#include "frontend/spirv/shader.h"

// clang-format off
static const char *const vetted[] = {
    "SPV_AMD_gcn_shader", "SPV_AMD_gpu_shader_half_float", "SPV_AMD_gpu_shader_half_float_fetch",
    "SPV_AMD_gpu_shader_int16", "SPV_AMD_shader_ballot", "SPV_AMD_shader_early_and_late_fragment_tests",
    "SPV_AMD_shader_explicit_vertex_parameter", "SPV_AMD_shader_fragment_mask", "SPV_AMD_shader_image_load_store_lod",
    "SPV_AMD_shader_trinary_minmax", "SPV_AMD_texture_gather_bias_lod",
    "SPV_EXT_demote_to_helper_invocation", "SPV_EXT_descriptor_indexing", "SPV_EXT_fragment_fully_covered",
    "SPV_EXT_fragment_invocation_density", "SPV_EXT_fragment_shader_interlock", "SPV_EXT_mesh_shader",
    "SPV_EXT_physical_storage_buffer", "SPV_EXT_replicated_composites",
    "SPV_EXT_shader_atomic_float16_add", "SPV_EXT_shader_atomic_float_add",
    "SPV_EXT_shader_atomic_float_min_max", "SPV_EXT_shader_image_int64", "SPV_EXT_shader_stencil_export",
    "SPV_EXT_shader_viewport_index_layer",
    "SPV_GOOGLE_decorate_string", "SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type",
    "SPV_INTEL_shader_integer_functions2",
    "SPV_KHR_cooperative_matrix", "SPV_KHR_float_controls2", "SPV_KHR_fma", "SPV_KHR_quad_control",
    "SPV_KHR_16bit_storage", "SPV_KHR_8bit_storage", "SPV_KHR_device_group", "SPV_KHR_expect_assume",
    "SPV_KHR_float_controls", "SPV_KHR_fragment_shader_barycentric", "SPV_KHR_fragment_shading_rate",
    "SPV_KHR_integer_dot_product", "SPV_KHR_maximal_reconvergence", "SPV_KHR_multiview",
    "SPV_KHR_no_integer_wrap_decoration", "SPV_KHR_non_semantic_info", "SPV_KHR_physical_storage_buffer",
    "SPV_KHR_post_depth_coverage", "SPV_KHR_ray_query", "SPV_KHR_ray_tracing", "SPV_KHR_relaxed_extended_instruction",
    "SPV_KHR_shader_ballot", "SPV_KHR_shader_clock", "SPV_KHR_shader_draw_parameters",
    "SPV_KHR_storage_buffer_storage_class", "SPV_KHR_subgroup_rotate", "SPV_KHR_subgroup_uniform_control_flow",
    "SPV_KHR_subgroup_vote", "SPV_KHR_terminate_invocation", "SPV_KHR_variable_pointers",
    "SPV_KHR_vulkan_memory_model", "SPV_KHR_workgroup_memory_explicit_layout",
    "SPV_NV_compute_shader_derivatives", "SPV_NV_fragment_shader_barycentric", "SPV_NV_shader_subgroup_partitioned",
    "SPV_NV_viewport_array2",
};
// clang-format on

static bool is_vetted(const char *name) {
    for (size_t i = 0; i < COUNT_OF(vetted); i++)
        if (strcmp(vetted[i], name) == 0)
            return true;
    return false;
}

static bool enables_subgroup_operations(SpvCapability capability) {
    return (capability > SpvCapabilityGroupNonUniform && capability <= SpvCapabilityGroupNonUniformQuad) ||
           capability == SpvCapabilityGroupNonUniformRotateKHR ||
           capability == SpvCapabilityGroupNonUniformPartitionedNV || capability == SpvCapabilityGroups ||
           capability == SpvCapabilitySubgroupBallotKHR || capability == SpvCapabilitySubgroupVoteKHR;
}

void spirv_require_vetted(Diagnostics *diagnostics, const SpirvModule *module) {
    SPIRV_FOR_EACH (i, extension, &module->instructions, SpvOpExtension)
        if (!is_vetted(spirv_string(extension, 0)))
            diagnostics_stop(diagnostics, VERDICT_UNSUPPORTED, "SPIR-V: the extension %s", spirv_string(extension, 0));
}

void shader_check_extensions(SpirvShader *shader) {
    bool reconverges = false, has_subgroup_operations = false;
    for (uint32_t i = 0; i < shader->module->instructions.count; i++) {
        const SpirvInstruction *instruction = shader->module->instructions.items[i];
        if (instruction->opcode == SpvOpExtension) {
            const char *name = spirv_string(instruction, 0);
            shader->has_cooperative_matrices |= strcmp(name, "SPV_KHR_cooperative_matrix") == 0;
            reconverges |= strcmp(name, "SPV_KHR_maximal_reconvergence") == 0;
        } else if (instruction->opcode == SpvOpCapability) {
            has_subgroup_operations |= enables_subgroup_operations(shader_word(shader, instruction, 0));
        } else if (!reconverges) {
            return;
        }
        has_subgroup_operations |= instruction->opcode == SpvOpGroupNonUniformElect;
    }
    // Maximal reconvergence says which invocations take part in a subgroup operation, and MSL cannot promise that.
    if (reconverges && has_subgroup_operations)
        shader_unsupported(shader, "subgroup operations under maximal reconvergence");
}
