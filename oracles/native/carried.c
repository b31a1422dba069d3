#include "oracles/native/carried.h"

#include "translator/options.h"

#define MEMBER(name) \
    { offsetof(Target, name), sizeof(((Target *)0)->name) }

static const struct {
    size_t offset, size;
} carried_out[] = {
    // These say where things are bound, which the runs take from `bindings`.
    MEMBER(slots),
    MEMBER(indices_are_bindings),
    MEMBER(user_bindings),
    MEMBER(is_complete),
    MEMBER(bindings),
    MEMBER(guess),
    MEMBER(is_pipeline_open),
    MEMBER(is_promised),
    // These are in the arguments that the MSL gets, or in how the stand-in behaves.
    MEMBER(version),
    MEMBER(images_1d_as_2d),
    MEMBER(folds_texel_buffers),
    MEMBER(texel_buffer_width),
    MEMBER(row_alignment),
    MEMBER(has_row_alignment_constant),
    MEMBER(row_alignment_constant),
    MEMBER(guards_discarded_stores),
    MEMBER(function_constants),
    MEMBER(macro_constants),
    // The wrapper of the pinned module does these.
    MEMBER(stage.flips_y),
    MEMBER(stage.fixes_clip_space),
    MEMBER(stage.has_point_size),
    MEMBER(stage.point_size),
    // These drop or pad outputs, and only those that a witness lists for the module are compared.
    MEMBER(stage.omits_rasterization),
    MEMBER(stage.rasterizes_only_position),
    MEMBER(stage.omits_point_size),
    MEMBER(stage.omits_distance_varyings),
    MEMBER(stage.masked_outputs),
    MEMBER(stage.omitted_colors),
    MEMBER(stage.omits_depth),
    MEMBER(stage.omits_stencil),
    MEMBER(stage.pads_colors),
    // These are not carried out, but it is no matter how their default came to be known.
    MEMBER(stage.reverses_depth.basis),
    MEMBER(stage.views.basis),
    MEMBER(stage.omitted_samples.basis),
    MEMBER(stage.layers_attachments.basis),
    MEMBER(stage.level_as_gradient.basis),
    MEMBER(stage.adjusts_cube_gradient.basis),
    // These change only which outcomes are allowed, and that is for a witness to say.
    MEMBER(ios),
    MEMBER(rounds_layers_to_even),
    MEMBER(omits_texture_fences),
    MEMBER(built_in_outputs),
    // Where one of these bears on the stage, there is no verdict to test.
    MEMBER(unmodelled),
};

// A Target whose padding, which may hold anything, is zero, and no byte of whose members is.
static uint8_t *mark_members(Arena *arena) {
#if __has_builtin(__builtin_clear_padding)
    Target marked;
    memset(&marked, UINT8_MAX, sizeof marked);
    __builtin_clear_padding(&marked);
#else
#define TIMES_4(...) __VA_ARGS__, __VA_ARGS__, __VA_ARGS__, __VA_ARGS__
#define TIMES_64(...) TIMES_4(TIMES_4(TIMES_4(__VA_ARGS__)))
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Weverything"
    // Without inner braces the values go to one scalar after another (C17 6.7.9), and those left over are dropped.
    static_assert(sizeof(Target) <= 64 * 64, "there must be a value for each scalar");
    static const Target marked = {TIMES_64(TIMES_64(-1))};
#pragma clang diagnostic pop
#endif
    return arena_copy(arena, &marked, sizeof marked);
}

// By bytes, so that a member that is added to Target is refused without a word here.
bool target_is_carried_out(Arena *arena, const Target *target, Error *error) {
    const uint8_t *plain = (const uint8_t *)options_target(arena, &(Options){0}), *given = (const uint8_t *)target;
    uint8_t *is_compared = mark_members(arena);
    for (uint32_t i = 0; i < COUNT_OF(carried_out); i++)
        memset(is_compared + carried_out[i].offset, false, carried_out[i].size);
    for (size_t i = 0; i < sizeof *target; i++)
        if (is_compared[i] && given[i] != plain[i])
            return error_set(
                error,
                "an option changes what the translation must do, in a way that real execution does not carry out");
    return true;
}
