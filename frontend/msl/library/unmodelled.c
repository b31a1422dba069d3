// The names that Metal's library and compiler have, and of which the front end knows no more. To use one is
// `unsupported`; to use a name that is in no table is `ill-formed`. So a doubtful name belongs here.
#include "frontend/msl/library/library.h"

#include "base/text.h"

#include <fnmatch.h>

// Patterns of the shell, each followed by a space.
static const char patterns[] =
    // Types
    "bfloat bfloat[234] bfloat[234]x[234] packed_bfloat* double[234] double[234]x[234] packed_double* llong* "
    "ullong* packed_bool* packed_char packed_uchar packed_short packed_ushort packed_int packed_uint packed_long "
    "packed_ulong packed_half packed_float nullptr_t max_align_t intmax_t uintmax_t int_fast*_t uint_fast*_t "
    "int_least*_t uint_least*_t wchar_t char16_t char32_t atomic_flag atomic_*_t _atomic r8[su]norm r16[su]norm "
    "rg8[su]norm rg16[su]norm rgba8[su]norm rgba16[su]norm srgba8unorm rgb10a2 rg11b10f rgb9e5 array_ref "
    "make_array_ref uniform make_uniform interpolant interpolation patch_control_point imageblock* vertex_value "
    "numeric_limits simdgroup_* simd simd_bool simd_*[2348] simd_*16 simd_quat? vector_*[2348] vector_*16 "
    "matrix_*[234] matrix_identity_* sparse_* visible_function_table command_buffer render_command compute_command "
    "*_pipeline_state depth_stencil_state primitive_type cull_mode winding triangle_fill_mode depth_clip_mode "
    "rasterization_rate_map_* mesh mesh_grid_properties topology tensor* cooperative_tensor extents dextents "
    "dynamic_extent execution_* mpp os_log* coherence "
    // Samplers
    "coord address [str]_address filter mag_filter min_filter mip_filter compare_func border_color reduction "
    "max_anisotropy lod_clamp lod_options "
    // Ray tracing
    "raytracing ray intersector intersection* *acceleration_structure instancing triangle_data world_space_data "
    // Type traits and utilities
    "is_a[rbs]* is_base_of* is_c[lo]* is_default_* is_destructible* is_e[mn]* is_f[ilu]* is_integral_v "
    "is_[lr]value_reference* is_literal_type* is_member_* is_move_* is_nothrow_* is_null_* is_object* "
    "is_p[ao][cdil]* is_reference* is_same_v is_scalar* is_signed_v is_standard_layout* is_trivial* is_union* "
    "is_unsigned_v is_vector* is_vo[il]* remove_const* remove_cv* remove_volatile* remove_reference* "
    "remove_pointer* remove_extent* remove_all_extents* remove_addr* add_const* add_cv* add_volatile* add_pointer* "
    "add_[lr]value_reference* decay decay_t common_type* underlying_type* alignment_of* extent extent_v rank rank_v "
    "void_t integral_constant bool_constant true_type false_type conjunction* disjunction* negation* make_scalar* "
    "make_vector* make_packed* vec_elements* *integer_sequence *index_sequence* move forward swap begin end size "
    "addressof assert offsetof NULL "
    // Functions
    "acospi asinpi atanpi sinpi atan2pi cospi tanpi cbrt divide erf erfc exp10 expm1 fdim fmax3 fmedian3 fmin3 "
    "hypot ilogb log10 log1p logb nextafter sincos mad24 madhi madsat mul24 rotate distance_squared length_squared "
    "pack_*_to_* unpack_*_to_* get_num_samples is_null_* atomic_load atomic_store atomic_exchange "
    "atomic_compare_exchange_* atomic_fetch_* atomic_min atomic_max make_filled_simdgroup_matrix "
    "simd_active_threads_mask quad_active_threads_mask quad_is_helper_thread simd_shuffle_* quad_shuffle_* "
    "simd_prefix_* quad_prefix_* memory_order_consume "
    // Macros
    "CHAR_BIT *CHAR_M[AI][XN] *SHRT_M[AI][XN] *LONG_M[AI][XN] *INT[0-9]*_M[AI][XN] SIZE_MAX PTRDIFF_M[AI][XN] FLT_* "
    "HALF_* DBL_* BFLT_* BFLOAT_* FP_* M_* MAXHALF MAXBFLOAT HUGE_VAL* ATOMIC_* MTL* *_TRACEPOINT* ";

bool metal_reserves(const char *name) {
    // Names for the implementation: C++14 [global.names].
    return (name[0] == '_' && name[1] == '_') || text_starts_with(name, "METAL_") || !strcmp(name, "_Pragma");
}

bool metal_has_unmodelled(const char *name) {
    for (const char *next = patterns; *next;) {
        char pattern[64] = {0};
        size_t length = strcspn(next, " ");
        memcpy(pattern, next, length);
        if (!fnmatch(pattern, name, 0))
            return true;
        next += length + 1;
    }
    return metal_reserves(name);
}
