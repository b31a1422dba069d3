// Implicit conversions, the binding of references, and casts: sections 2.23 and 2.24 of the MSL specification.
#include "frontend/msl/parser.h"
#include "ir/math.h"

IrValue msl_convert_lane(Msl *msl, IrValue lane, Scalar from, Scalar to) {
    IrBuilder *ir = msl->ir;
    uint32_t from_width = msl_scalar_width(from), width = msl_scalar_width(to);
    bool from_float = msl_scalar_is_float(from), to_float = msl_scalar_is_float(to);
    uint64_t bits;
    if (from_width == width && from_float == to_float)
        return lane;
    if (to == MSL_BOOL)
        return ir_unary(ir, OP_NOT, ir_binary(ir, from_float ? OP_FEQ : OP_EQ, lane, ir_constant(ir, from_width, 0)));
    if (from == MSL_BOOL)
        return ir_select(ir, lane, ir_constant(ir, width, to_float ? bits_from_float(1, width) : 1),
                         ir_constant(ir, width, 0));
    // A half is written as `half(literal)`, so this must fold even for a denormal or an infinity.
    if (from_float && to_float && ir_is_constant(ir, lane, &bits) &&
        bits_from_float(bits_to_float(bits_from_float(bits_to_float(bits, from_width), width), width), from_width) ==
            bits)
        return ir_constant(ir, width, bits_from_float(bits_to_float(bits, from_width), width));
    if (from_float)
        return ir_convert(ir, to_float ? OP_FCONVERT : msl_scalar_is_signed(to) ? OP_F_TO_S : OP_F_TO_U, lane, width);
    if (to_float)
        return ir_convert(ir, msl_scalar_is_signed(from) ? OP_S_TO_F : OP_U_TO_F, lane, width);
    return ir_convert(ir, msl_scalar_is_signed(from) && width > from_width ? OP_SEXT : OP_ZEXT, lane, width);
}

static bool is_number(const Type *type) {
    return type->kind == TYPE_SCALAR || (type->kind == TYPE_ENUM && !type->is_class);
}

// Whether memory with the qualifiers `from` may be seen with `to`. The constant address space is const by itself.
static Rank rank_qualifiers(uint32_t from, uint32_t to) {
    uint32_t kept = to & SPACE_CONSTANT ? QUALIFIER_VOLATILE : QUALIFIER_CONST | QUALIFIER_VOLATILE;
    if ((from & SPACES) != (to & SPACES) || (from & ~to & kept))
        return RANK_NONE;
    return (from ^ to) & kept ? RANK_QUALIFIED : RANK_EXACT;
}

static Rank rank_pointer(const Value *value, const Type *to) {
    const Type *from = value->type;
    if (from->kind == TYPE_NULLPTR || value->is_zero_literal)
        return RANK_CONVERSION;
    if (from->kind != TYPE_POINTER && (from->kind != TYPE_ARRAY || from->is_class))
        return RANK_NONE;
    Rank rank = rank_qualifiers(from->kind == TYPE_ARRAY ? value->qualifiers : from->qualifiers, to->qualifiers);
    if (rank == RANK_NONE || msl_same_type(from->element, to->element))
        return rank;
    return to->element->kind == TYPE_VOID ? RANK_CONVERSION : RANK_NONE;
}

static Rank rank_standard(const Value *value, const Type *to) {
    const Type *from = value->type;
    if (from->kind == TYPE_LIST)
        return to->kind == TYPE_LIST ? RANK_NONE : msl_is_aggregate(to) ? RANK_USER : RANK_CONVERSION;
    if (to->kind == TYPE_POINTER)
        return rank_pointer(value, to);
    if (msl_same_type(from, to))
        return from->kind == TYPE_VOID || from->kind == TYPE_ATOMIC ? RANK_NONE : RANK_EXACT;
    if (to->kind == TYPE_SCALAR && is_number(from)) {
        bool promotes = to->scalar == MSL_INT ? from->scalar < MSL_INT || from->kind == TYPE_ENUM
                                              : to->scalar == MSL_FLOAT && from->scalar == MSL_HALF;
        return promotes ? RANK_PROMOTION : RANK_CONVERSION;
    }
    if (to->kind == TYPE_SCALAR && to->scalar == MSL_BOOL && from->kind == TYPE_POINTER)
        return RANK_CONVERSION;
    if (to->kind == TYPE_VECTOR && is_number(from))
        return RANK_SPLAT;
    if (to->kind == TYPE_VECTOR && from->kind == TYPE_VECTOR && from->scalar == to->scalar && from->count == to->count)
        return RANK_PROMOTION; // between packed and not
    return RANK_NONE;
}

static bool binds_directly(const Value *value, const Type *reference) {
    return (value->is_lvalue || value->stands_for_lvalue) && !value->is_lane &&
           msl_same_type(value->type, reference->element);
}

static bool takes_temporaries(const Type *reference) {
    return (reference->qualifiers & SPACE_THREAD) &&
           (reference->is_rvalue ||
            (reference->qualifiers & (QUALIFIER_CONST | QUALIFIER_VOLATILE)) == QUALIFIER_CONST);
}

Rank msl_rank(Msl *msl, const Value *value, const Type *to) {
    if (to->kind == TYPE_REFERENCE) {
        if (binds_directly(value, to) && (value->is_lvalue || value->qualifiers))
            return to->is_rvalue ? RANK_NONE : rank_qualifiers(value->qualifiers, to->qualifiers);
        if (!takes_temporaries(to) && !binds_directly(value, to))
            return RANK_NONE;
        Rank rank = msl_rank(msl, value, to->element);
        return rank == RANK_EXACT && !to->is_rvalue ? RANK_QUALIFIED : rank;
    }
    Rank rank = rank_standard(value, to);
    if (rank == RANK_NONE && (value->type->kind == TYPE_STRUCT || to->kind == TYPE_STRUCT) &&
        msl_convert_by_function(msl, value, to, false, NULL))
        return RANK_USER;
    return rank;
}

// Between numbers, enums, vectors and matrices. One lane fills all.
static Value convert_lanes(Msl *msl, const Value *value, const Type *to) {
    Value result = {to->packed ? msl_numeric_type(to->scalar, to->count) : to};
    uint32_t given = msl_lane_count(value->type);
    for (uint32_t i = 0, lanes = msl_lane_count(to); i < lanes; i++)
        result.lanes[i] =
            i < given ? msl_convert_lane(msl, value->lanes[i], value->type->scalar, to->scalar) : result.lanes[0];
    return result;
}

// For the fault key: the way in which two pointers or two textures differ, or NULL.
static const char *describe_difference(const Type *from, const Type *to) {
    if (from->kind == TYPE_TEXTURE && to->kind == TYPE_TEXTURE)
        return from->form != to->form       ? "texture of another form"
               : from->scalar != to->scalar ? "texture of another element"
               : from->access != to->access ? "texture of another access"
                                            : NULL;
    if (from->kind != TYPE_POINTER || to->kind != TYPE_POINTER)
        return NULL;
    if (msl_same_type(from->element, to->element))
        return from->qualifiers & ~to->qualifiers & QUALIFIER_VOLATILE ? "pointer drops volatile"
                                                                       : "pointer drops const";
    if (from->element->kind == TYPE_ATOMIC && to->element->kind == TYPE_ATOMIC)
        return "pointer to another atomic type";
    return from->element->kind == TYPE_VECTOR && to->element->kind == TYPE_SCALAR
               ? "pointer to a vector for one to its lane"
               : NULL;
}

static _Noreturn void reject_conversion(Msl *msl, const Value *value, const Type *to, const char *construct) {
    const Type *from = value->type;
    if (from->kind == TYPE_OPTION || to->kind == TYPE_LIST || (to->kind == TYPE_MATRIX && from->kind == TYPE_SCALAR) ||
        (from->kind == TYPE_ENUM && from->scalar == MSL_ULONG) ||
        (from->kind == TYPE_TEXTURE && to->kind == TYPE_TEXTURE && !describe_difference(from, to)))
        msl_unsupported(msl, "a conversion from %s to %s", msl_type_class(from), msl_type_class(to));
    const char *rule = "conversion";
    const char *kinds = arena_format(msl->arena, "%s to %s in %s", msl_type_class(from), msl_type_class(to), construct);
    if (from->kind == TYPE_VOID) {
        rule = "void-value";
        kinds = construct;
    } else if (from->kind == TYPE_POINTER && to->kind == TYPE_POINTER &&
               ((from->qualifiers ^ to->qualifiers) & SPACES)) {
        rule = "address-space";
        kinds = arena_format(msl->arena, "%s to %s in %s", msl_space_text(from->qualifiers),
                             msl_space_text(to->qualifiers), construct);
    } else if (describe_difference(from, to)) {
        kinds = describe_difference(from, to);
    }
    msl_reject(msl, rule, kinds, "%s does not convert to %s in this %s", msl_type_text(msl, from),
               msl_type_text(msl, to), construct);
}

Value msl_convert(Msl *msl, const Value *value, const Type *to, const char *construct) {
    Value result;
    if (value->type == to && !value->address && to->kind == TYPE_SCALAR)
        return msl_value(to, value->lanes[0]);
    if (value->type->kind == TYPE_LIST)
        return msl_construct_from_list(msl, to, value);
    if (rank_standard(value, to) == RANK_NONE) {
        if (!msl_convert_by_function(msl, value, to, false, &result))
            reject_conversion(msl, value, to, construct);
        return result;
    }
    if (msl_is_aggregate(to))
        return *value;
    Value loaded = msl_decay(msl, value);
    if (to->kind >= TYPE_POINTER) {
        result = (Value){to, loaded.origin};
        memcpy(result.lanes, loaded.lanes, sizeof result.lanes);
        if (value->is_zero_literal)
            result.lanes[0] = ir_constant(msl->ir, 64, 0);
        return result;
    }
    if (loaded.type->kind == TYPE_POINTER)
        loaded.type = msl_numeric_type(MSL_ULONG, 1);
    return convert_lanes(msl, &loaded, to);
}

static _Noreturn void reject_reference(Msl *msl, const Value *value, const Type *reference, const char *construct) {
    const char *to = msl_type_text(msl, reference), *from = msl_type_text(msl, value->type);
    if (value->is_lane && !takes_temporaries(reference))
        msl_reject(msl, "reference", "vector element", "%s cannot refer to an element of a vector", to);
    if (binds_directly(value, reference) && ((value->qualifiers ^ reference->qualifiers) & SPACES))
        msl_reject(msl, "address-space",
                   arena_format(msl->arena, "%s to %s reference", msl_space_text(value->qualifiers),
                                msl_space_text(reference->qualifiers)),
                   "%s cannot refer to %s in the %s address space", to, from, msl_space_text(value->qualifiers));
    if (binds_directly(value, reference))
        msl_reject(msl, "reference",
                   value->qualifiers & ~reference->qualifiers & QUALIFIER_VOLATILE ? "drops volatile" : "drops const",
                   "%s drops a qualifier of the %s that it refers to", to, from);
    if (takes_temporaries(reference))
        reject_conversion(msl, value, reference->element, construct);
    msl_reject(msl, "reference", value->is_lvalue ? "another type" : "rvalue", "%s cannot refer to %s of type %s", to,
               value->is_lvalue ? "an lvalue" : "an rvalue", from);
}

Value msl_bind_reference(Msl *msl, const Value *value, const Type *reference, const char *construct) {
    if (msl_rank(msl, value, reference) == RANK_NONE)
        reject_reference(msl, value, reference, construct);
    Value place = *value;
    if (!value->is_lvalue || !binds_directly(value, reference)) {
        if (value->stands_for_lvalue && !takes_temporaries(reference) && !(value->qualifiers & QUALIFIER_CONST))
            msl_unsupported(msl, "a reference to `?:`, or to a variable in its own initializer");
        Value converted = msl_convert(msl, value, reference->element, construct);
        if (!converted.address)
            converted.type = reference->element;
        place = msl_materialize(msl, &converted);
    }
    Value result = msl_lvalue(reference->element, reference->qualifiers, place.address, place.origin);
    result.is_open_ended = place.is_open_ended;
    return result;
}

IrValue msl_condition(Msl *msl, const Value *value) {
    return msl_convert(msl, value, msl_numeric_type(MSL_BOOL, 1), "condition").lanes[0];
}

static _Noreturn void reject_cast(Msl *msl, const Type *from, const Type *to) {
    if (from->kind == TYPE_VOID)
        msl_reject(msl, "void-value", "cast", "void is cast to %s", msl_type_text(msl, to));
    msl_reject(msl, "cast", arena_format(msl->arena, "%s to %s", msl_type_class(from), msl_type_class(to)),
               "%s cannot be cast to %s", msl_type_text(msl, from), msl_type_text(msl, to));
}

// Checks that memory of type `from` may be seen through the pointer or reference `to`.
static void reinterpret(Msl *msl, const Type *from, uint32_t qualifiers, const Type *to, CastKind kind) {
    if (from->kind == TYPE_POINTER && ((qualifiers ^ to->qualifiers) & SPACES) &&
        (from->qualifiers & to->qualifiers & SPACES))
        msl_reject(msl, "address-of", "pointer value",
                   "the address of a %s is cast to %s, across address spaces, where the pointer itself would do",
                   msl_type_text(msl, from), msl_type_text(msl, to));
    if ((qualifiers ^ to->qualifiers) & SPACES)
        msl_reject(
            msl, "address-space",
            arena_format(msl->arena, "%s to %s in cast", msl_space_text(qualifiers), msl_space_text(to->qualifiers)),
            "a cast cannot move a pointer from the %s address space to %s", msl_space_text(qualifiers),
            msl_space_text(to->qualifiers));
    if (kind != CAST_C && kind != CAST_CONST && rank_qualifiers(qualifiers, to->qualifiers) == RANK_NONE)
        msl_reject(msl, "cast", "drops a qualifier", "the cast to %s drops const or volatile", msl_type_text(msl, to));
    if (msl_same_type(from, to->element))
        return;
    if (kind == CAST_CONST || (kind == CAST_STATIC && from->kind != TYPE_VOID && to->element->kind != TYPE_VOID))
        msl_reject(msl, "cast", "unrelated pointer", "this kind of cast cannot turn %s into %s",
                   msl_type_text(msl, from), msl_type_text(msl, to->element));
    if (from->kind == TYPE_TEXTURE && to->element->kind == TYPE_TEXTURE)
        msl_note(msl, "texture-cast",
                 "a texture is reinterpreted as another type, which Metal does not promise to allow");
    if (from->kind != TYPE_ATOMIC && to->element->kind == TYPE_ATOMIC)
        msl_note(msl, "atomic-pointer-cast", "plain memory is cast to an atomic type");
}

static Value cast_to_reference(Msl *msl, const Value *value, const Type *to, CastKind kind) {
    if (kind == CAST_STATIC || (kind == CAST_C && !value->is_lvalue)) {
        Type lvalue_reference = *to;
        lvalue_reference.is_rvalue &= !value->is_lvalue;
        return msl_bind_reference(msl, value, &lvalue_reference, "cast");
    }
    Value pointer = msl_address_of(msl, value);
    reinterpret(msl, value->type, value->qualifiers, to, kind);
    return msl_lvalue(to->element, to->qualifiers, pointer.lanes[0], pointer.origin);
}

static Value cast_pointer(Msl *msl, const Value *value, const Type *to, CastKind kind) {
    const Type *from = value->type;
    const Type *other = from->kind == TYPE_POINTER ? to : from;
    Value result = msl_value(to, value->lanes[0]);
    if (other->kind == TYPE_POINTER) {
        reinterpret(msl, from->element, from->qualifiers, to, kind);
        result.origin = value->origin;
        return result;
    }
    if (other->kind != TYPE_SCALAR || !msl_scalar_is_integer(other->scalar) || kind == CAST_STATIC ||
        kind == CAST_CONST || (other == to && msl_lane_width(to) < 64))
        reject_cast(msl, from, to);
    if (other == to)
        msl_hold(msl, NULL, value->origin);
    else
        result.lanes[0] = msl_convert_lane(msl, value->lanes[0], from->scalar, MSL_ULONG);
    return result;
}

Value msl_cast(Msl *msl, const Value *value, const Type *to, CastKind kind) {
    if (to->kind == TYPE_VOID)
        return msl_void();
    if (to->kind == TYPE_REFERENCE)
        return cast_to_reference(msl, value, to, kind);
    bool converts = kind == CAST_C || kind == CAST_STATIC;
    Value result;
    if (converts && rank_standard(value, to) != RANK_NONE) {
        result = msl_convert(msl, value, to, "cast");
        if (!result.is_lvalue)
            return result;
        Value copy = msl_local(msl, to);
        msl_store(msl, &copy, &result);
        copy.is_lvalue = false;
        return copy;
    }
    if (converts && msl_convert_by_function(msl, value, to, true, &result))
        return result;
    Value loaded = msl_decay(msl, value);
    const Type *from = loaded.type;
    if (from->kind == TYPE_POINTER || to->kind == TYPE_POINTER)
        return cast_pointer(msl, &loaded, to, kind);
    if (kind == CAST_REINTERPRET && from == to && to->kind == TYPE_SCALAR && !msl_scalar_is_float(to->scalar))
        return msl_value(to, loaded.lanes[0]);
    if (!converts && from->kind != TYPE_VOID)
        msl_unsupported(msl, "reinterpret_cast or const_cast from %s to %s", msl_type_class(from), msl_type_class(to));
    bool from_one = from->kind == TYPE_SCALAR || from->kind == TYPE_ENUM;
    if (from_one && (to->kind == TYPE_SCALAR || to->kind == TYPE_ENUM))
        return convert_lanes(msl, &loaded, to);
    if (from->kind == to->kind && (to->kind == TYPE_VECTOR || to->kind == TYPE_MATRIX) && from->count == to->count &&
        from->rows == to->rows)
        return convert_lanes(msl, &loaded, to);
    if (from->kind == TYPE_SCALAR && to->kind == TYPE_MATRIX)
        return msl_construct(msl, to, &loaded, 1);
    // Clang's own vectors would take this as a change of type with the bits kept.
    if (msl_is_numeric(from) && to->kind == TYPE_SCALAR && msl_size_of(msl, from) == msl_size_of(msl, to))
        msl_unsupported(msl, "a cast from a vector to a scalar of its size");
    if (from->kind == TYPE_OPTION || from->kind == TYPE_ENUM)
        msl_unsupported(msl, "a cast from %s to %s", msl_type_class(from), msl_type_class(to));
    reject_cast(msl, from, to);
}

Value msl_as_type(Msl *msl, const Value *value, const Type *to) {
    Value loaded = msl_load(msl, value);
    const Type *from = loaded.type;
    if (from->kind == TYPE_VOID)
        reject_cast(msl, from, to);
    if ((!msl_is_numeric(from) && from->kind != TYPE_POINTER) || (!msl_is_numeric(to) && to->kind != TYPE_POINTER) ||
        msl_lane_width(from) == 1 || msl_lane_width(to) == 1)
        msl_unsupported(msl, "as_type from %s to %s", msl_type_class(from), msl_type_class(to));
    Value result = {to->packed ? msl_numeric_type(to->scalar, to->count) : to};
    uint32_t size = msl_size_of(msl, from), width = msl_lane_width(to);
    if (size != msl_size_of(msl, result.type))
        msl_reject(msl, "as-type", "different sizes", "as_type needs equal sizes, and %s and %s differ",
                   msl_type_text(msl, from), msl_type_text(msl, to));
    msl_hold(msl, NULL, loaded.origin);
    if (msl_lane_count(from) == 3)
        loaded.lanes[3] = ir_poison(msl->ir, msl_lane_width(from));
    ir_bitcast(msl->ir, loaded.lanes, width, size * 8 / width, result.lanes);
    return result;
}
