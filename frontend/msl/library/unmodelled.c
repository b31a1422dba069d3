// The names that Metal's library and compiler have, and of which the front end knows little or no more. To use one is
// `unsupported`; to use a name that is in no table is `ill-formed`. So a doubtful name belongs among `others`.
#include "frontend/msl/library/library.h"

#include "base/text.h"

#include <fnmatch.h>

// Types and namespaces in namespace metal, with the first version that has them on both platforms: chapters 2 and 6.
static const struct {
    const char *name;
    uint32_t since;
} types[] = {
    // clang-format off
    {"coord", 10000}, {"address", 10000}, {"s_address", 10000}, {"t_address", 10000}, {"r_address", 10000},
    {"filter", 10000}, {"mag_filter", 10000}, {"min_filter", 10000}, {"mip_filter", 10000}, {"compare_func", 10000},
    {"numeric_limits", 10000}, {"quad", 10000}, {"complex", 10000}, {"imaginary", 10000},
    {"patch_control_point", 10200}, {"array_ref", 20000}, {"uniform", 20000}, {"max_anisotropy", 20000},
    {"lod_clamp", 20000}, {"command_buffer", 20200}, {"render_command", 20200}, {"render_pipeline_state", 20200},
    {"primitive_type", 20200}, {"border_color", 20300}, {"compute_command", 20300}, {"compute_pipeline_state", 20300},
    {"imageblock", 20300}, {"interpolant", 20300}, {"interpolation", 20300}, {"raytracing", 20300},
    {"simdgroup_matrix", 20300}, {"sparse_color", 20300}, {"visible_function_table", 20300}, {"mesh", 30000},
    {"mesh_grid_properties", 30000}, {"topology", 30000}, {"os_log", 30200}, {"log_type", 30200}, {"reduction", 40000},
    {"cull_mode", 40000}, {"winding", 40000}, {"triangle_fill_mode", 40000}, {"depth_clip_mode", 40000},
    {"depth_stencil_state", 40000},
    // clang-format on
};

// The next two lists hold patterns of the shell, each followed by a space.

// Section 6.5, and the limits of the scalar types.
static const char macros[] =
    "CHAR_BIT CHAR_MAX CHAR_MIN SCHAR_MAX SCHAR_MIN UCHAR_MAX SHRT_MAX SHRT_MIN USHRT_MAX FLT_DIG FLT_MANT_DIG "
    "FLT_RADIX FLT_EPSILON FLT_M[AI][XN]*_EXP HALF_DIG HALF_MANT_DIG HALF_RADIX HALF_EPSILON HALF_MIN "
    "HALF_M[AI][XN]*_EXP MAXHALF HUGE_VALH FP_ILOGB0 FP_ILOGBNAN M_E_[FH] M_LOG2E_[FH] M_LOG10E_[FH] M_LN2_[FH] "
    "M_LN10_[FH] M_PI_H M_PI_[24]_[FH] M_[12]_PI_[FH] M_2_SQRTPI_[FH] M_SQRT2_[FH] M_SQRT1_2_[FH] ";

static const char others[] =
    // Types
    "bfloat bfloat[234] bfloat[234]x[234] packed_bfloat* double[234] double[234]x[234] packed_double* llong* "
    "ullong* quad[234] packed_bool* packed_char packed_uchar packed_short packed_ushort packed_int packed_uint "
    "packed_long packed_ulong packed_half packed_float nullptr_t max_align_t intmax_t uintmax_t int_fast*_t "
    "uint_fast*_t int_least*_t uint_least*_t atomic_flag atomic_*_t _atomic r8[su]norm r16[su]norm rg8[su]norm "
    "rg16[su]norm rgba8[su]norm rgba16[su]norm srgba8unorm rgb10a2 rg11b10f rgb9e5 make_array_ref make_uniform "
    "imageblock* vertex_value simdgroup_* simd simd_bool simd_*[2348] simd_*16 simd_quat? vector_*[2348] vector_*16 "
    "matrix_*[234] matrix_identity_* sparse_* rasterization_rate_map_* tensor* cooperative_tensor extents dextents "
    "dynamic_extent execution_* mpp os_log_default log_type_* coherence lod_options "
    // Ray tracing
    "ray intersector intersection* *acceleration_structure instancing triangle_data world_space_data bezier* "
    "bspline* hermite* catmull_rom* "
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
    "pack_float_to_* pack_half_to_* unpack_[su]norm*_to_float unpack_[su]norm*_to_half get_num_samples atomic_load "
    "atomic_store atomic_exchange atomic_compare_exchange_weak atomic_fetch_add atomic_fetch_sub atomic_fetch_and "
    "atomic_fetch_or atomic_fetch_xor atomic_fetch_min atomic_fetch_max make_filled_simdgroup_matrix "
    "quad_is_helper_thread simd_shuffle_rotate_up "
    "quad_shuffle_rotate_up simd_shuffle_and_fill_* quad_shuffle_and_fill_* "
    // Macros
    "*LONG_M[AI][XN] *INT[0-9]*_M[AI][XN] SIZE_MAX PTRDIFF_M[AI][XN] FLT_* HALF_* DBL_* BFLT_* BFLOAT_* FP_* M_* "
    "MAXDOUBLE MAXBFLOAT HUGE_VAL* ATOMIC_* MTL* *_TRACEPOINT* ";

static bool is_listed(const char *name, const char *list) {
    for (size_t length; *list; list += length + 1) {
        length = strcspn(list, " ");
        if (*list != *name && *list != '*')
            continue;
        char pattern[64] = {0};
        memcpy(pattern, list, length);
        if (!fnmatch(pattern, name, 0))
            return true;
    }
    return false;
}

MetalName metal_find_unmodelled(const char *name) {
    if (name[0] < 'a')
        return (MetalName){.is_reserved = name[0] != '_' && name[1] && name[1] < 'a' && is_listed(name, macros)};
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (name[0] == types[i].name[0] && !strcmp(name, types[i].name))
            return (MetalName){.since = types[i].since};
    return (MetalName){METAL_ABSENT};
}

bool metal_reserves(const char *name) {
    // Names for the implementation: C++14 [global.names].
    return (name[0] == '_' && name[1] == '_') || text_starts_with(name, "METAL_") || !strcmp(name, "_Pragma");
}

bool metal_has_unmodelled(const char *name) {
    MetalName found = metal_find_unmodelled(name);
    return found.since || found.is_reserved || is_listed(name, others) || metal_reserves(name);
}

bool metal_has_unmodelled_texture_member(const char *name) {
    return text_starts_with(name, "sparse_") || metal_reserves(name);
}
