// Checks the atomic functions and the members of textures: sections 6.12 and 6.15 of the MSL specification.
#include "frontend/msl/sema/internal.h"

static void check_pointer(Msl *msl, const LibraryCall *call, const Type *pointer) {
    if (pointer->kind != TYPE_POINTER || pointer->element->kind != TYPE_ATOMIC)
        msl_reject(msl, "atomic-object",
                   pointer->kind == TYPE_POINTER ? "pointer to a plain type" : msl_type_class(pointer),
                   "`%s` needs a pointer to an atomic type, not %s", call->name, msl_type_text(msl, pointer));
    if (pointer->qualifiers & SPACE_OTHER)
        msl_unsupported(msl, "an atomic in a special address space");
    if (!(pointer->qualifiers & (SPACE_DEVICE | SPACE_THREADGROUP)))
        msl_reject(msl, "atomic-address-space", msl_space_text(pointer->qualifiers),
                   "`%s` works on device or threadgroup memory, not on %s memory", call->name,
                   msl_space_text(pointer->qualifiers));
}

static void check_cell(Msl *msl, const LibraryCall *call, const Type *pointer) {
    const MetalFunction *function = call->function;
    Scalar scalar = pointer->element->scalar;
    bool is_declared = function->scalars >> scalar & 1;
    if ((pointer->qualifiers & QUALIFIER_CONST) && strchr(function->signature + 1, 'T'))
        msl_reject(msl, "read-only", "atomic", "`%s` writes through a pointer to const", call->name);
    if (scalar == MSL_BOOL)
        msl_unsupported(msl, "atomic_bool");
    if (function->scalars == 1 << MSL_ULONG) {
        if (!is_declared || !(pointer->qualifiers & SPACE_DEVICE))
            msl_reject(msl, "atomic-type", "not a device ulong", "`%s` takes only device atomic_ulong", call->name);
        msl_require_version(msl, 20400, "atomic_ulong");
    }
    if (scalar == MSL_FLOAT)
        msl_require_version(msl, 30000, "atomic_float");
    if (!is_declared)
        msl_reject(msl, "atomic-type",
                   scalar == MSL_FLOAT              ? "float"
                   : msl_scalar_width(scalar) == 64 ? "64-bit integer"
                                                    : "narrow type",
                   "`%s` does not take %s", call->name, msl_type_text(msl, pointer->element));
    if (scalar == MSL_FLOAT && (pointer->qualifiers & SPACE_THREADGROUP) && msl_lacks_version(msl, 40100)) {
        // MoltenVK offers these atomics from 3.0 on.
        msl_assume(msl,
                   "Metal's compiler refuses atomic_float in threadgroup memory before 4.1, as its specification says");
        msl_require_version(msl, 40100, "atomic_float in threadgroup memory");
    }
}

// The call, with `cell` for the T of its signature, and with no items yet.
static Expression *access_node(Sema *sema, const LibraryCall *call, const Expression *object, const Type *cell) {
    char result = call->function->signature[0];
    Expression *node = sema_library_node(sema, call,
                                         result == 'T'   ? cell
                                         : result == 'Z' ? msl_numeric_type(MSL_BOOL, 1)
                                                         : msl_simple_type(TYPE_VOID),
                                         OPERAND_COUNT);
    node->left = object;
    return node;
}

static const Expression *expected_value(Sema *sema, const Expression *pointer, const Type *cell) {
    return sema_convert(sema, pointer, msl_pointer_type(sema->msl, cell, SPACE_THREAD), "expected value");
}

// Its value, or 0 if that is not known.
static int64_t constant_argument(Sema *sema, const Expression *argument, const char *what) {
    int64_t value;
    if (sema_evaluate(sema, argument, &value) == NEVER_CONSTANT)
        msl_reject(sema->msl, "constant-argument", what, "the %s must be a constant", what);
    return value;
}

const Expression *sema_atomic_call(Sema *sema, const LibraryCall *call) {
    Msl *msl = sema->msl;
    const char *parameters = call->function->signature + 1;
    uint32_t count = strlen(parameters), operands = strcspn(parameters, "O");
    if (call->count == count + 1 && msl->dialect.version >= 40100)
        msl_unsupported(msl, "an atomic with memory flags");
    if (call->count != count)
        msl_reject(msl, "argument-count", "atomic", "`%s` does not take %u arguments", call->name, call->count);
    const Expression *pointer = sema_decay(sema, call->arguments[0]);
    check_pointer(msl, call, pointer->type);
    check_cell(msl, call, pointer->type);
    const Type *cell = pointer->type->element->element;
    Expression *node = access_node(sema, call, pointer, cell);
    for (uint32_t i = operands; i < count; i++) {
        const Expression *order = sema_convert(sema, call->arguments[i], metal_enum(ENUM_MEMORY_ORDER), "argument");
        if (constant_argument(sema, order, "memory order"))
            msl_require_version(msl, 40100, "an atomic whose order is not relaxed");
        node->items[OPERAND_ORDER + i - operands] = order;
    }
    if (operands > 1)
        node->items[OPERAND_VALUE] = sema_convert(sema, call->arguments[operands - 1], cell, "atomic operand");
    if (operands > 2)
        node->items[OPERAND_EXPECTED] = expected_value(sema, call->arguments[1], cell);
    return node;
}

// A coordinate, then as the form has them a face, a layer and a sample.
static uint32_t position_arguments(const TextureForm *form) {
    return 1 + (form->dim == SpvDimCube) + form->arrayed + form->multisampled;
}

// Each member has a twin that takes ushort for uint. Returns the scalar of the one that C++ picks.
static Scalar choose_twin(Sema *sema, const Type *type, const Expression **arguments, uint32_t count,
                          const char *member) {
    Msl *msl = sema->msl;
    bool viable[2] = {true, true}, better[2] = {false, false};
    for (uint32_t i = 0; i < count; i++) {
        uint32_t lanes = i ? 1 : msl_coordinate_lanes(type->form);
        Rank wide = sema_rank(sema, arguments[i], msl_numeric_type(MSL_UINT, lanes));
        Rank narrow = sema_rank(sema, arguments[i], msl_numeric_type(MSL_USHORT, lanes));
        viable[0] &= wide != RANK_NONE;
        viable[1] &= narrow != RANK_NONE;
        better[0] |= wide < narrow;
        better[1] |= narrow < wide;
        if (!viable[0] && !viable[1])
            msl_reject(msl, "texture-position",
                       arena_format(msl->arena, "%s of %s", member, i ? "another index" : "another coordinate"),
                       "the %s of %s takes %s here, not %s", member, type->form->name,
                       msl_type_text(msl, msl_numeric_type(MSL_UINT, lanes)), msl_type_text(msl, arguments[i]->type));
    }
    if (viable[0] != viable[1])
        return viable[0] ? MSL_UINT : MSL_USHORT;
    if (better[0] != better[1])
        return better[0] ? MSL_UINT : MSL_USHORT;
    bool is_splat = msl_coordinate_lanes(type->form) > 1;
    msl_assume(msl, "Metal's texture members are overloaded on uint and ushort positions, and on nothing else");
    msl_reject(msl, "ambiguous-call",
               arena_format(msl->arena, "%s with a %s coordinate", member, is_splat ? "scalar" : "signed"),
               "a coordinate of type %s suits the uint and the ushort %s of %s equally",
               msl_type_text(msl, arguments[0]->type), member, type->form->name);
}

// Sections 6.12.1 and 6.12.3.
static void check_level(Sema *sema, const Expression *node) {
    Msl *msl = sema->msl;
    bool is_old_write = node->library->family == FAMILY_WRITE && !msl->dialect.ios && msl_lacks_version(msl, 20300);
    const char *what = node->left->type->form->dim == SpvDim1D ? "level of a 1D texture"
                       : is_old_write                          ? "level of a write"
                                                               : NULL;
    if (what && node->items[OPERAND_LEVEL] && constant_argument(sema, node->items[OPERAND_LEVEL], what))
        msl_reject(msl, "constant-argument", what, "the %s must be 0", what);
}

static void take_position(Sema *sema, Expression *node, const Expression **arguments, uint32_t count,
                          const char *member) {
    const TextureForm *form = node->left->type->form;
    Scalar scalar = choose_twin(sema, node->left->type, arguments, count, member);
    Operand operand = OPERAND_COORDINATE;
    for (uint32_t i = 0; i < count; i++, operand++) {
        uint32_t lanes = i ? 1 : msl_coordinate_lanes(form);
        operand += operand == OPERAND_FACE && form->dim != SpvDimCube;
        operand += operand == OPERAND_LAYER && !form->arrayed;
        node->items[operand] =
            sema_coerce(sema, sema_convert(sema, arguments[i], msl_numeric_type(scalar, lanes), "argument"),
                        msl_numeric_type(MSL_UINT, lanes));
    }
    check_level(sema, node);
}

static void require_count(Msl *msl, const Expression *texture, const LibraryCall *call, uint32_t least, uint32_t most,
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

static bool allows(const Expression *texture, const LibraryCall *call) {
    return call->function->access >> texture->type->access & 1;
}

static void require_access(Msl *msl, const Expression *texture, const LibraryCall *call, const char *member) {
    if (!allows(texture, call))
        msl_reject(msl, "texture-access", member, "%s allows no %s", msl_type_text(msl, texture->type), member);
}

static const Expression *read_or_write(Sema *sema, const Expression *texture, const LibraryCall *call) {
    const Type *type = texture->type, *color = msl_numeric_type(type->scalar, type->form->depth ? 1 : 4);
    bool writes = call->function->family == FAMILY_WRITE;
    uint32_t least = writes + position_arguments(type->form);
    if (writes && (type->form->multisampled || type->form->depth))
        msl_unsupported(sema->msl, "a write to a multisampled or a depth texture");
    require_access(sema->msl, texture, call, call->name);
    require_count(sema->msl, texture, call, least, least + metal_form_has(type->form, FORM_LEVELS), call->name);
    Expression *node = access_node(sema, call, texture, color);
    if (writes)
        node->items[OPERAND_VALUE] = sema_convert(sema, call->arguments[0], color, "texel");
    take_position(sema, node, call->arguments + writes, call->count - writes, call->name);
    return node;
}

static const Expression *texel_atomic(Sema *sema, const Expression *texture, const LibraryCall *call) {
    Msl *msl = sema->msl;
    const Type *type = texture->type, *color = msl_numeric_type(type->scalar, 4);
    if (type->form->multisampled || type->form->depth)
        msl_reject(msl, "no-member", "atomic of a multisampled or depth texture", "%s has no atomics",
                   type->form->name);
    msl_require_version(msl, 30100, "texture atomics");
    if (!(call->function->scalars >> type->scalar & 1))
        msl_reject(msl, "atomic-type", msl_scalar_is_float(type->scalar) ? "float texture" : "texture of another width",
                   "a texture of %s has no `%s`", msl_scalar_name(type->scalar), call->name);
    if (!allows(texture, call))
        msl_assume(msl, "a texture's atomic_load needs access to read, atomic_store to write, and other atomics both");
    require_access(msl, texture, call, "atomic");
    const char *parameters = call->function->signature + 1;
    bool is_store = parameters[0] == 'T';
    uint32_t placing = position_arguments(type->form), count = placing + strlen(parameters) - 1;
    require_count(msl, texture, call, count, count, "atomic");
    if (type->form->dim == SpvDimCube)
        msl_require_version(msl, 40000, "atomics on cube textures");
    Expression *node = access_node(sema, call, texture, color);
    if (count > placing)
        node->items[OPERAND_VALUE] = sema_convert(sema, call->arguments[is_store ? 0 : count - 1], color,
                                                  is_store ? "atomic store" : "atomic operand");
    take_position(sema, node, call->arguments + is_store, placing, "atomic");
    if (strchr(parameters, 'E'))
        node->items[OPERAND_EXPECTED] = expected_value(sema, call->arguments[placing], color);
    return node;
}

static const Expression *extent(Sema *sema, const Expression *texture, const LibraryCall *call) {
    const TextureForm *form = texture->type->form;
    if (!metal_form_has(form, call->function->forms))
        msl_reject(sema->msl, "no-member", "size of a texture", "%s has no `%s`", form->name, call->name);
    require_count(sema->msl, texture, call, 0, call->function->optional && metal_form_has(form, FORM_LEVELS), "size");
    Expression *node = access_node(sema, call, texture, msl_numeric_type(MSL_UINT, 1));
    if (call->count)
        node->items[OPERAND_LEVEL] = sema_convert(sema, call->arguments[0], node->type, "argument");
    check_level(sema, node);
    return node;
}

// Only min_lod_clamp() may come second, and only after a bias or a gradient.
static bool takes_option(const TextureForm *form, const Type *option, const Expression *first) {
    static const SpvDim dims[] = {SpvDim2D, SpvDim3D, SpvDimCube};
    SamplingOption which = metal_option_of(option);
    if (first)
        return which == SAMPLING_OPTION_LEAST_LEVEL && metal_option_of(first->type) != SAMPLING_OPTION_LEVEL &&
               metal_option_of(first->type) != which;
    return form->dim != SpvDim1D &&
           (which < SAMPLING_OPTION_GRADIENT_2D || dims[which - SAMPLING_OPTION_GRADIENT_2D] == form->dim);
}

// The type of the parameter that the letter stands for, and its place; NULL if the form has none such.
static const Type *sampling_parameter(const TextureForm *form, char letter, Operand *operand) {
    uint32_t axes = form->dim == SpvDim1D ? 1 : form->dim == SpvDim2D ? 2 : 3;
    switch (letter) {
    case 'S': *operand = OPERAND_SAMPLER; return msl_simple_type(TYPE_SAMPLER);
    case 'C': *operand = OPERAND_COORDINATE; return msl_numeric_type(MSL_FLOAT, axes);
    case 'A': *operand = OPERAND_LAYER; return form->arrayed ? msl_numeric_type(MSL_UINT, 1) : NULL;
    case 'R': *operand = OPERAND_REFERENCE; return msl_numeric_type(MSL_FLOAT, 1);
    case 'O':
        *operand = OPERAND_OFFSET;
        return form->dim == SpvDim2D || form->dim == SpvDim3D ? msl_numeric_type(MSL_INT, axes) : NULL;
    case 'K': *operand = OPERAND_COMPONENT; return form->depth ? NULL : metal_enum(ENUM_COMPONENT);
    default: return NULL;
    }
}

static const Expression *sample(Sema *sema, const Expression *texture, const LibraryCall *call) {
    const Type *type = texture->type;
    const char *letter = call->function->signature;
    if (!allows(texture, call) || !metal_form_has(type->form, call->function->forms))
        msl_reject(sema->msl, "no-member", call->name, "%s has no member %s", msl_type_text(sema->msl, type),
                   call->name);
    uint32_t lanes = *letter == 'F' || (*letter == 'T' && type->form->depth) ? 1 : 4, next = 0;
    Expression *node = sema_library_node(sema, call, msl_numeric_type(*letter == 'F' ? MSL_FLOAT : type->scalar, lanes),
                                         OPERAND_COUNT);
    node->left = texture;
    bool is_known = true;
    while (*++letter) {
        Operand operand = OPERAND_OPTION;
        for (; *letter == 'L' && operand <= OPERAND_SECOND_OPTION && next < call->count &&
               call->arguments[next]->type->kind == TYPE_OPTION;
             next++) {
            is_known &= takes_option(type->form, call->arguments[next]->type, node->items[OPERAND_OPTION]);
            node->items[operand++] = sema_load(sema, call->arguments[next]);
        }
        const Type *parameter = sampling_parameter(type->form, *letter, &operand);
        if (parameter && next < call->count && is_known)
            node->items[operand] = sema_convert(sema, call->arguments[next++], parameter, "argument");
        else if (parameter)
            is_known &= operand >= OPERAND_OFFSET;
    }
    if (!is_known || next < call->count)
        msl_reject(sema->msl, "no-overload", call->name, "no `%s` of %s takes these arguments", call->name,
                   type->form->name);
    if (node->items[OPERAND_COMPONENT])
        constant_argument(sema, node->items[OPERAND_COMPONENT], "component of a gather");
    return node;
}

const Expression *sema_texture_call(Sema *sema, const Expression *texture, const LibraryCall *call) {
    sema_require_available(sema->msl, call);
    switch (call->function->family) {
    case FAMILY_TEXEL_ATOMIC: return texel_atomic(sema, texture, call);
    case FAMILY_EXTENT: return extent(sema, texture, call);
    case FAMILY_SAMPLE: return sample(sema, texture, call);
    case FAMILY_TEXTURE_FENCE:
        require_count(sema->msl, texture, call, 0, 0, "fence");
        return access_node(sema, call, texture, NULL);
    default: return read_or_write(sema, texture, call);
    }
}
