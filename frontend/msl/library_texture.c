// The members of textures that take no sampler: reads, writes, sizes, fences and atomics (MSL section 6.12).
#include "frontend/msl/library.h"
#include "ir/opaque.h"

// The arguments that place a texel: a coordinate, then as the type has them a face, a layer, and a sample or a level.
typedef struct {
    IrTexel texel;
    IrValue level;
} Position;

static uint32_t coordinate_lanes(const TextureForm *form) {
    return form->dim == SpvDim3D ? 3 : form->dim == SpvDim2D || form->dim == SpvDimCube ? 2 : 1;
}

static uint32_t position_arguments(const TextureForm *form) {
    return 1 + (form->dim == SpvDimCube) + form->arrayed + form->multisampled;
}

static bool has_levels(const TextureForm *form) {
    return form->dim != SpvDimBuffer && !form->multisampled;
}

// Each member has a twin that takes ushort for uint. Returns the scalar of the one that C++ picks.
static Scalar choose_twin(Msl *msl, const Type *type, const Value *arguments, uint32_t count, const char *member) {
    bool viable[2] = {true, true}, better[2] = {false, false};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lanes = i ? 1 : coordinate_lanes(type->form);
        Rank wide = msl_rank(msl, &arguments[i], msl_numeric_type(MSL_UINT, lanes));
        Rank narrow = msl_rank(msl, &arguments[i], msl_numeric_type(MSL_USHORT, lanes));
        viable[0] &= wide != RANK_NONE;
        viable[1] &= narrow != RANK_NONE;
        better[0] |= wide < narrow;
        better[1] |= narrow < wide;
        if (!viable[0] && !viable[1])
            msl_reject(msl, "texture-position",
                       arena_format(msl->arena, "%s of %s", member, i ? "another index" : "another coordinate"),
                       "the %s of %s takes %s here, not %s", member, type->form->name,
                       msl_type_text(msl, msl_numeric_type(MSL_UINT, lanes)), msl_type_text(msl, arguments[i].type));
    }
    if (viable[0] != viable[1])
        return viable[0] ? MSL_UINT : MSL_USHORT;
    if (better[0] != better[1])
        return better[0] ? MSL_UINT : MSL_USHORT;
    bool is_splat = coordinate_lanes(type->form) > 1;
    msl_assume(msl, "Metal's texture members are overloaded on uint and ushort positions, and on nothing else");
    msl_reject(msl, "ambiguous-call",
               arena_format(msl->arena, "%s with a %s coordinate", member, is_splat ? "scalar" : "signed"),
               "a coordinate of type %s suits the uint and the ushort %s of %s equally",
               msl_type_text(msl, arguments[0].type), member, type->form->name);
}

static Position read_position(Msl *msl, const Value *texture, const Value *arguments, uint32_t count,
                              const char *member) {
    const TextureForm *form = texture->type->form;
    Scalar scalar = choose_twin(msl, texture->type, arguments, count, member);
    IrValue numbers[8] = {0}, *next = numbers;
    for (uint32_t i = 0; i < count; i++) {
        Value value =
            msl_convert(msl, &arguments[i], msl_numeric_type(scalar, i ? 1 : coordinate_lanes(form)), "argument");
        for (uint32_t lane = 0; lane < value.type->count; lane++)
            *next++ = msl_convert_lane(msl, value.lanes[lane], scalar, MSL_UINT);
    }
    next = numbers + coordinate_lanes(form);
    Position position = {
        {numbers[0], coordinate_lanes(form) > 1 ? numbers[1] : 0, form->dim == SpvDim3D ? numbers[2] : 0}};
    if (form->dim == SpvDim2D && !form->arrayed)
        position.texel = ir_texture2d_texel(msl->ir, texture->lanes[0], numbers[0], numbers[1]);
    if (form->dim == SpvDimCube) {
        IrValue face = *next++;
        position.texel.z = ir_cube_z(msl->ir, face, form->arrayed ? *next++ : 0);
    } else if (form->arrayed) {
        position.texel.z = *next++;
    }
    *(form->multisampled ? &position.texel.sample : &position.level) = *next;
    return position;
}

static void require_count(Msl *msl, const Value *texture, const LibraryCall *call, uint32_t least, uint32_t most,
                          const char *member) {
    const TextureForm *form = texture->type->form;
    if (call->count < least || call->count > most)
        msl_reject(msl, "argument-count",
                   arena_format(msl->arena, "%s of %s", member,
                                form->dim == SpvDimCube ? "a cube"
                                : form->arrayed         ? "an array texture"
                                                        : "a texture"),
                   "`%s` of %s takes %u arguments, not %u", call->name, form->name, least, call->count);
}

static void require_access(Msl *msl, const Value *texture, bool is_allowed, const char *member) {
    if (!is_allowed)
        msl_reject(msl, "texture-access", member, "%s allows no %s", msl_type_text(msl, texture->type), member);
}

static void note_reading(Msl *msl, const Value *texture) {
    if (texture->origin && texture->origin->written)
        msl_note(msl, "missing-texture-fence",
                 "a texture is written and then read with no fence() between, so the write may not be seen");
}

static void set_written(const Msl *msl, const Value *texture, bool written) {
    if (texture->origin && !msl->unreached)
        texture->origin->written = written;
}

static Value read_texel(Msl *msl, const Value *texture, const LibraryCall *call) {
    const Type *type = texture->type;
    uint32_t least = position_arguments(type->form);
    require_access(msl, texture, type->access != TEXTURE_WRITE, "read");
    require_count(msl, texture, call, least, least + has_levels(type->form), "read");
    Position position = read_position(msl, texture, call->arguments, call->count, "read");
    Value result = {msl_numeric_type(type->scalar, type->form->depth ? 1 : 4)};
    note_reading(msl, texture);
    ir_image_read_level(msl->ir, texture->lanes[0], position.texel, position.level, msl_scalar_width(type->scalar),
                        msl_scalar_is_float(type->scalar), result.lanes);
    return result;
}

static Value write_texel(Msl *msl, const Value *texture, const LibraryCall *call) {
    const Type *type = texture->type;
    uint32_t least = 1 + position_arguments(type->form);
    if (type->form->multisampled || type->form->depth)
        msl_unsupported(msl, "a write to a multisampled or a depth texture");
    require_access(msl, texture, type->access >= TEXTURE_WRITE, "write");
    require_count(msl, texture, call, least, least + has_levels(type->form), "write");
    Value color = msl_convert(msl, &call->arguments[0], msl_numeric_type(type->scalar, 4), "texel");
    Position position = read_position(msl, texture, call->arguments + 1, call->count - 1, "write");
    uint64_t level = 0;
    if (position.level && (!ir_is_constant(msl->ir, position.level, &level) || level))
        msl_unsupported(msl, "a write to a mip level");
    msl_note_write(msl, SPACE_DEVICE);
    set_written(msl, texture, true);
    ir_image_write(msl->ir, texture->lanes[0], position.texel, color.lanes);
    return msl_void();
}

static void check_atomic_texture(Msl *msl, const Value *texture, const LibraryCall *call, bool is_wide_form) {
    const Type *type = texture->type;
    if (type->form->multisampled || type->form->depth)
        msl_reject(msl, "no-member", "atomic of a multisampled or depth texture", "%s has no atomics",
                   type->form->name);
    msl_require_version(msl, 30100, "texture atomics");
    if (is_wide_form ? type->scalar != MSL_ULONG : type->scalar != MSL_INT && type->scalar != MSL_UINT)
        msl_reject(msl, "atomic-type", msl_scalar_is_float(type->scalar) ? "float texture" : "texture of another width",
                   "a texture of %s has no `%s`", msl_scalar_name(type->scalar), call->name);
    if (type->access != TEXTURE_READ_WRITE)
        msl_assume(msl, "texture atomics need access::read_write");
    require_access(msl, texture, type->access == TEXTURE_READ_WRITE, "atomic");
}

static Value texel_atomic(Msl *msl, const Value *texture, const LibraryCall *call, IrAtomic atomic, bool yields) {
    const Type *type = texture->type, *color = msl_numeric_type(type->scalar, 4);
    check_atomic_texture(msl, texture, call, atomic.kind == ATOMIC_UPDATE && !yields);
    bool is_store = atomic.kind == ATOMIC_STORE;
    uint32_t placing = position_arguments(type->form);
    uint32_t count = placing + (atomic.kind != ATOMIC_LOAD) + (atomic.kind == ATOMIC_COMPARE_EXCHANGE);
    require_count(msl, texture, call, count, count, "atomic");
    if (type->form->dim == SpvDimCube)
        msl_require_version(msl, 40000, "atomics on cube textures");
    if (atomic.kind != ATOMIC_LOAD) {
        const Value *operand = &call->arguments[is_store ? 0 : count - 1];
        atomic.value = msl_convert(msl, operand, color, is_store ? "atomic store" : "atomic operand").lanes[0];
        msl_note_write(msl, SPACE_DEVICE);
    }
    Position position = read_position(msl, texture, call->arguments + is_store, placing, "atomic");
    note_reading(msl, texture);
    atomic.pointer = ir_texel_pointer(msl->ir, texture->lanes[0], position.texel);
    atomic.construct = "texture";
    atomic.sign_from = type->scalar == MSL_INT ? "the texture's element type, int" : "the texture's element type, uint";
    if (atomic.kind == ATOMIC_COMPARE_EXCHANGE)
        return msl_compare_exchange(msl, &atomic, &call->arguments[placing], color);
    IrValue old = ir_atomic(msl->ir, &atomic, NULL), unknown = ir_poison(msl->ir, atomic.width);
    return yields ? (Value){color, .lanes = {old, unknown, unknown, unknown}} : msl_void();
}

// A cube array that the MSL sees as an array of 2D textures has six layers for each cube.
static uint32_t layers_per_element(const Msl *msl, const Value *texture) {
    const Origin *origin = texture->origin;
    bool is_cube =
        origin && origin->kind == ORIGIN_OBJECT && msl->world->objects.items[origin->object].image.dim == SpvDimCube;
    return is_cube && texture->type->form->dim != SpvDimCube ? 6 : 1;
}

static bool measure(Msl *msl, const Value *texture, const LibraryCall *call, Value *result) {
    const TextureForm *form = texture->type->form;
    const struct {
        const char *name;
        ImageExtent extent;
        bool exists, takes_level;
    } queries[] = {
        {"get_width", EXTENT_WIDTH, true, true},
        {"get_height", EXTENT_HEIGHT, coordinate_lanes(form) > 1, true},
        {"get_depth", EXTENT_Z, form->dim == SpvDim3D, true},
        {"get_array_size", EXTENT_Z, form->arrayed},
        {"get_num_mip_levels", EXTENT_LEVELS, has_levels(form)},
        {"get_num_samples", EXTENT_SAMPLES, form->multisampled},
    };
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        if (strcmp(call->name, queries[i].name) != 0)
            continue;
        if (!queries[i].exists)
            msl_reject(msl, "no-member", "size of a texture", "%s has no `%s`", form->name, call->name);
        require_count(msl, texture, call, 0, queries[i].takes_level && has_levels(form), "size");
        const Type *number = msl_numeric_type(MSL_UINT, 1);
        bool may_be_folded = form->dim == SpvDim2D && !form->arrayed;
        IrValue extent =
            (may_be_folded ? ir_texture2d_extent : ir_image_extent)(msl->ir, texture->lanes[0], queries[i].extent);
        if (queries[i].extent == EXTENT_Z)
            extent = ir_binary(msl->ir, OP_MUL, extent, ir_constant(msl->ir, 32, layers_per_element(msl, texture)));
        if (call->count)
            extent =
                ir_level_extent(msl->ir, extent, msl_convert(msl, &call->arguments[0], number, "argument").lanes[0]);
        *result = msl_value(number, extent);
        return true;
    }
    return false;
}

Value msl_library_texture_member(Msl *msl, const Value *texture, const LibraryCall *call) {
    static const char prefix[] = "atomic_";
    const char *name = call->name;
    IrAtomic atomic;
    Value result;
    bool yields;
    if (strncmp(name, prefix, strlen(prefix)) == 0 &&
        msl_atomic_operation(name + strlen(prefix), strlen(name) - strlen(prefix), texture->type->scalar, &atomic,
                             &yields))
        return texel_atomic(msl, texture, call, atomic, yields);
    if (strcmp(name, "read") == 0)
        return read_texel(msl, texture, call);
    if (strcmp(name, "write") == 0)
        return write_texel(msl, texture, call);
    if (strcmp(name, "fence") == 0) {
        if (texture->type->access != TEXTURE_READ_WRITE)
            msl_assume(msl, "only a texture with access::read_write has fence()");
        require_access(msl, texture, texture->type->access == TEXTURE_READ_WRITE, "fence");
        require_count(msl, texture, call, 0, 0, "fence");
        set_written(msl, texture, false);
        return msl_void();
    }
    if (!measure(msl, texture, call, &result) && !msl_library_sampling_member(msl, texture, call, &result))
        msl_unsupported(msl, "the texture member `%s`", name);
    return result;
}
