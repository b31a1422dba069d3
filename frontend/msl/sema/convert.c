// Implicit conversions, the binding of references, and casts: sections 2.22 and 2.23 of the MSL specification.
#include "frontend/msl/sema/internal.h"

// Whether memory with the qualifiers `from` may be seen with `to`. The constant address space is const by itself.
static Rank rank_qualifiers(uint32_t from, uint32_t to) {
    uint32_t kept = to & SPACE_CONSTANT ? QUALIFIER_VOLATILE : QUALIFIER_CONST | QUALIFIER_VOLATILE;
    if ((from & SPACES) != (to & SPACES) || (from & ~to & kept))
        return RANK_NONE;
    return (from ^ to) & kept ? RANK_QUALIFIED : RANK_EXACT;
}

static Rank rank_pointer(const Expression *value, const Type *to) {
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

static Rank rank_standard(const Expression *value, const Type *to) {
    const Type *from = value->type;
    if (from->kind == TYPE_LIST)
        return to->kind == TYPE_LIST ? RANK_NONE : msl_is_aggregate(to) ? RANK_USER : RANK_CONVERSION;
    if (to->kind == TYPE_POINTER)
        return rank_pointer(value, to);
    if (msl_same_type(from, to))
        return from->kind == TYPE_VOID || from->kind == TYPE_ATOMIC ? RANK_NONE : RANK_EXACT;
    if (to->kind == TYPE_SCALAR && msl_is_number(from)) {
        bool promotes = (from->kind == TYPE_ENUM && to->scalar == from->scalar) ||
                        (to->scalar == MSL_INT && from->scalar < MSL_INT) ||
                        (to->scalar == MSL_FLOAT && from->scalar == MSL_HALF);
        return promotes ? RANK_PROMOTION : RANK_CONVERSION;
    }
    if (to->kind == TYPE_SCALAR && to->scalar == MSL_BOOL && from->kind == TYPE_POINTER)
        return RANK_CONVERSION;
    if (to->kind == TYPE_VECTOR && msl_is_number(from))
        return RANK_SPLAT;
    if (to->kind == TYPE_VECTOR && from->kind == TYPE_VECTOR && from->scalar == to->scalar && from->count == to->count)
        return RANK_PROMOTION; // between packed and not
    return RANK_NONE;
}

static bool binds_directly(const Expression *value, const Type *reference) {
    return (value->is_lvalue || value->is_copy_of_lvalue) && !value->is_lane &&
           msl_same_type(value->type, reference->element);
}

static bool takes_temporaries(const Type *reference) {
    return (reference->qualifiers & SPACE_THREAD) &&
           (reference->is_rvalue ||
            (reference->qualifiers & (QUALIFIER_CONST | QUALIFIER_VOLATILE)) == QUALIFIER_CONST);
}

// C++14 [dcl.init.ref] and [over.ics.rank].
static Rank rank_direct_binding(const Expression *value, const Type *reference) {
    Rank rank = rank_qualifiers(value->qualifiers, reference->qualifiers);
    if (value->is_xvalue == reference->is_rvalue)
        return rank;
    if (reference->is_rvalue || !(reference->qualifiers & (QUALIFIER_CONST | SPACE_CONSTANT)))
        return RANK_NONE;
    return rank == RANK_EXACT ? RANK_QUALIFIED : rank;
}

Rank sema_rank(Sema *sema, const Expression *value, const Type *to) {
    if (to->kind == TYPE_REFERENCE) {
        if (binds_directly(value, to) && value->is_lvalue)
            return rank_direct_binding(value, to);
        if (!takes_temporaries(to) && !binds_directly(value, to) && to->element->kind != TYPE_UNMODELLED)
            return RANK_NONE;
        Rank rank = sema_rank(sema, value, to->element);
        return rank == RANK_EXACT && !to->is_rvalue ? RANK_QUALIFIED : rank;
    }
    Rank rank = rank_standard(value, to);
    if (rank != RANK_NONE)
        return rank;
    sema_require_modelled(sema, to);
    bool has_struct = value->type->kind == TYPE_STRUCT || to->kind == TYPE_STRUCT;
    return has_struct && sema_convert_by_function(sema, value, to, false, NULL) ? RANK_USER : RANK_NONE;
}

const Expression *sema_load(Sema *sema, const Expression *value) {
    const Type *type = value->type;
    if ((!value->is_lvalue && !value->is_lane && !type->packed) || msl_is_aggregate(type))
        return value;
    if (type->kind == TYPE_VOID)
        msl_reject(sema->msl, "incomplete-type", "void", "a pointer to void is dereferenced");
    return sema_node(sema, EXPRESSION_LOAD, msl_unpacked_type(type), value);
}

const Expression *sema_decay(Sema *sema, const Expression *value) {
    if (!msl_is_plain_array(value->type))
        return sema_load(sema, value);
    return sema_node(sema, EXPRESSION_ADDRESS, msl_pointer_type(sema->msl, value->type->element, value->qualifiers),
                     value);
}

const Expression *sema_coerce(Sema *sema, const Expression *value, const Type *to) {
    to = msl_unpacked_type(to);
    return value->type == to ? value : sema_node(sema, EXPRESSION_CONVERT, to, value);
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

static _Noreturn void reject_conversion(Msl *msl, const Expression *value, const Type *to, const char *construct) {
    const Type *from = value->type;
    if (from->kind == TYPE_OPTION || to->kind == TYPE_LIST || (from->kind == TYPE_ENUM && from->scalar == MSL_ULONG) ||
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

// The implicit copy constructor and assignment take no volatile object: C++14 [class.copy].
void sema_require_copyable(Msl *msl, const Expression *place) {
    if (place->type->kind != TYPE_STRUCT || !place->is_lvalue)
        return;
    if (place->type->record->has_atomic_member)
        msl_reject(msl, "not-assignable", "atomic", "%s holds an atomic, and cannot be copied", place->type->name);
    if (!(place->qualifiers & QUALIFIER_VOLATILE))
        return;
    if (place->type->record->constructors)
        msl_unsupported(msl, "a copy of a volatile struct that has constructors");
    msl_assume(msl, "a struct's implicit copy constructor and assignment take no volatile object, as in C++");
    msl_reject(msl, "conversion", "copy of a volatile struct", "%s is copied from or to volatile memory",
               msl_type_text(msl, place->type));
}

const Expression *sema_convert(Sema *sema, const Expression *value, const Type *to, const char *construct) {
    if (value->type->kind == TYPE_LIST)
        return sema_construct_from_list(sema, to, value);
    if (rank_standard(value, to) != RANK_NONE) {
        sema_require_copyable(sema->msl, value);
        // Clang elides the copy of a whole temporary.
        if (msl_is_aggregate(to) && (value->is_lvalue || value->is_copy_of_lvalue || value->kind == EXPRESSION_FIELD ||
                                     value->kind == EXPRESSION_ELEMENT))
            sema_require_plain_copy(sema, to, false);
        return msl_is_aggregate(to) ? value : sema_coerce(sema, sema_decay(sema, value), to);
    }
    const Expression *result;
    sema_require_modelled(sema, to);
    if (!sema_convert_by_function(sema, value, to, false, &result))
        reject_conversion(sema->msl, value, to, construct);
    return result;
}

static _Noreturn void reject_reference(Msl *msl, const Expression *value, const Type *reference,
                                       const char *construct) {
    const char *to = msl_type_text(msl, reference), *from = msl_type_text(msl, value->type);
    if (value->is_lane && !takes_temporaries(reference))
        msl_reject(msl, "reference", "vector element", "%s cannot refer to an element of a vector", to);
    if (binds_directly(value, reference) && ((value->qualifiers ^ reference->qualifiers) & SPACES))
        msl_reject(msl, "address-space",
                   arena_format(msl->arena, "%s to %s reference", msl_space_text(value->qualifiers),
                                msl_space_text(reference->qualifiers)),
                   "%s cannot refer to %s in the %s address space", to, from, msl_space_text(value->qualifiers));
    if (binds_directly(value, reference) && rank_qualifiers(value->qualifiers, reference->qualifiers) != RANK_NONE)
        msl_reject(msl, "reference", value->is_xvalue ? "rvalue" : "lvalue",
                   "a reference to an %s cannot refer to an %s", value->is_xvalue ? "lvalue" : "rvalue",
                   value->is_xvalue ? "rvalue" : "lvalue");
    if (binds_directly(value, reference))
        msl_reject(msl, "reference",
                   value->qualifiers & ~reference->qualifiers & QUALIFIER_VOLATILE ? "drops volatile" : "drops const",
                   "%s drops a qualifier of the %s that it refers to", to, from);
    if (takes_temporaries(reference))
        reject_conversion(msl, value, reference->element, construct);
    msl_reject(msl, "reference", value->is_lvalue ? "another type" : "rvalue", "%s cannot refer to %s of type %s", to,
               value->is_lvalue ? "an lvalue" : "an rvalue", from);
}

const Expression *sema_bind_reference(Sema *sema, const Expression *value, const Type *reference,
                                      const char *construct) {
    if (sema_rank(sema, value, reference) == RANK_NONE)
        reject_reference(sema->msl, value, reference, construct);
    if (value->is_lvalue && binds_directly(value, reference))
        return value;
    if (value->is_copy_of_lvalue &&
        (!takes_temporaries(reference) || (value->kind == EXPRESSION_CONDITIONAL && binds_directly(value, reference))))
        msl_unsupported(sema->msl, "a reference to `?:`, or to a variable in its own initializer");
    const Expression *converted = sema_convert(sema, value, reference->element, construct);
    Expression *temporary = sema_typed_node(sema, EXPRESSION_TEMPORARY, reference);
    temporary->left = converted;
    return temporary;
}

const Expression *sema_condition(Sema *sema, const Expression *value) {
    const Type *boolean = msl_numeric_type(MSL_BOOL, 1);
    // An explicit conversion function serves here too: C++14 [conv].
    const Expression *result;
    if (value->type->kind == TYPE_STRUCT && sema_convert_by_function(sema, value, boolean, true, &result))
        return result;
    return sema_convert(sema, value, boolean, "condition");
}

static _Noreturn void reject_cast(Msl *msl, const Type *from, const Type *to) {
    if (from->kind == TYPE_VOID)
        msl_reject(msl, "void-value", "cast", "void is cast to %s", msl_type_text(msl, to));
    msl_reject(msl, "cast", arena_format(msl->arena, "%s to %s", msl_type_class(from), msl_type_class(to)),
               "%s cannot be cast to %s", msl_type_text(msl, from), msl_type_text(msl, to));
}

// Whether pointers that are stored in `from` lose const or volatile when it is seen as `to`: C++14 [expr.const.cast].
static bool drops_inner_qualifier(const Type *from, const Type *to) {
    for (;; from = from->element, to = to->element) {
        from = msl_innermost_type(from);
        to = msl_innermost_type(to);
        if (from->kind != TYPE_POINTER || to->kind != TYPE_POINTER)
            return false;
        if (!(to->qualifiers & SPACE_CONSTANT) && (from->qualifiers & ~to->qualifiers & QUALIFIER_CONST))
            return true;
    }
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
    if (kind != CAST_C && kind != CAST_CONST &&
        (rank_qualifiers(qualifiers, to->qualifiers) == RANK_NONE || drops_inner_qualifier(from, to->element)))
        msl_reject(msl, "cast", "drops a qualifier", "the cast to %s drops const or volatile", msl_type_text(msl, to));
    if (msl_same_type(from, to->element))
        return;
    if (from->kind == TYPE_TEXTURE && to->element->kind == TYPE_TEXTURE && from->access != TEXTURE_READ_WRITE &&
        from->access != to->element->access && !(from->access == TEXTURE_SAMPLE && to->element->access == TEXTURE_READ))
        msl_unsupported(msl, "a cast that gives a texture more access than it is declared with");
    if (kind == CAST_CONST && msl_innermost_type(from)->kind == TYPE_POINTER)
        msl_unsupported(msl, "const_cast of a pointer to pointers");
    if (kind == CAST_CONST || (kind == CAST_STATIC && from->kind != TYPE_VOID && to->element->kind != TYPE_VOID))
        msl_reject(msl, "cast", "unrelated pointer", "this kind of cast cannot turn %s into %s",
                   msl_type_text(msl, from), msl_type_text(msl, to->element));
}

static const Expression *cast_to_reference(Sema *sema, const Expression *value, const Type *to, CastKind kind) {
    if (kind == CAST_STATIC || (kind == CAST_C && !value->is_lvalue)) {
        Type lvalue_reference = *to;
        lvalue_reference.is_rvalue &= !value->is_lvalue || value->is_xvalue;
        value = sema_bind_reference(sema, value, &lvalue_reference, "cast");
    }
    const Expression *pointer = sema_address(sema, value);
    reinterpret(sema->msl, value->type, value->qualifiers, to, kind);
    pointer = sema_coerce(sema, pointer, msl_pointer_type(sema->msl, to->element, to->qualifiers));
    Expression *result = arena_copy(sema->arena, sema_dereference(sema, pointer), sizeof *result);
    result->is_xvalue = to->is_rvalue;
    return result;
}

static const Expression *cast_pointer(Sema *sema, const Expression *value, const Type *to, CastKind kind) {
    const Type *from = value->type, *other = from->kind == TYPE_POINTER ? to : from;
    sema->unit->takes_constant_address |=
        from->kind == TYPE_POINTER && (from->qualifiers & SPACE_CONSTANT) && to->kind == TYPE_SCALAR;
    if (other->kind == TYPE_POINTER) {
        reinterpret(sema->msl, from->element, from->qualifiers, to, kind);
        Declaration *variable =
            value->kind == EXPRESSION_LOAD && value->left->kind == EXPRESSION_VARIABLE ? value->left->variable : NULL;
        if (variable && !variable->viewed_as && from->element->kind == TYPE_VOID && to->element->kind == TYPE_STRUCT)
            variable->viewed_as = to->element;
    } else if (other->kind != TYPE_SCALAR || !msl_scalar_is_integer(other->scalar) || kind == CAST_STATIC ||
               kind == CAST_CONST || (other == to && msl_lane_width(to) < 64)) {
        reject_cast(sema->msl, from, to);
    }
    return sema_node(sema, EXPRESSION_CONVERT, to, value);
}

const Expression *sema_cast(Sema *sema, const Expression *value, const Type *to, CastKind kind) {
    Msl *msl = sema->msl;
    sema_require_modelled(sema, to);
    if (to->kind == TYPE_VOID && value->type->kind != TYPE_LIST)
        return sema_node(sema, EXPRESSION_CONVERT, to, value);
    if (to->kind == TYPE_REFERENCE)
        return cast_to_reference(sema, value, to, kind);
    bool converts = kind == CAST_C || kind == CAST_STATIC;
    const Expression *result;
    if (converts && rank_standard(value, to) != RANK_NONE) {
        result = sema_convert(sema, value, to, "cast");
        if (msl_is_aggregate(to))
            return sema_node(sema, EXPRESSION_TEMPORARY, to, result);
        return result == value ? sema_node(sema, EXPRESSION_CONVERT, result->type, result) : result;
    }
    if (converts && sema_convert_by_function(sema, value, to, true, &result))
        return result;
    value = sema_decay(sema, value);
    const Type *from = value->type;
    if (from->kind == TYPE_POINTER || to->kind == TYPE_POINTER)
        return cast_pointer(sema, value, to, kind);
    if (kind == CAST_REINTERPRET && from == to && to->kind == TYPE_SCALAR && !msl_scalar_is_float(to->scalar))
        return value;
    if (!converts && from->kind != TYPE_VOID)
        msl_unsupported(msl, "reinterpret_cast or const_cast from %s to %s", msl_type_class(from), msl_type_class(to));
    bool from_one = from->kind == TYPE_SCALAR || from->kind == TYPE_ENUM;
    if (from_one && (to->kind == TYPE_SCALAR || to->kind == TYPE_ENUM))
        return sema_coerce(sema, value, to);
    if (from->kind == to->kind && (to->kind == TYPE_VECTOR || to->kind == TYPE_MATRIX) && from->count == to->count &&
        from->rows == to->rows)
        return sema_coerce(sema, value, to);
    if (from->kind == TYPE_SCALAR && to->kind == TYPE_MATRIX)
        return sema_construct(sema, to, &value, 1);
    // Clang takes a cast between its vectors of one size as a change of type with the bits kept. The specification
    // has no such cast, but translators rely on Apple's compiler to drop a fourth lane so.
    if (msl_is_numeric(from) && msl_is_numeric(to) && msl_size_of(msl, from) == msl_size_of(msl, to)) {
        if (from->scalar == to->scalar && from->count == 4)
            return sema_as_type(sema, value, to);
        msl_unsupported(msl, "a cast from a vector to another type of its size");
    }
    if (from->kind == TYPE_OPTION || from->kind == TYPE_ENUM)
        msl_unsupported(msl, "a cast from %s to %s", msl_type_class(from), msl_type_class(to));
    reject_cast(msl, from, to);
}

const Expression *sema_as_type(Sema *sema, const Expression *value, const Type *to) {
    Msl *msl = sema->msl;
    value = sema_load(sema, value);
    const Type *from = value->type;
    if (from->kind == TYPE_VOID)
        reject_cast(msl, from, to);
    if ((!msl_is_numeric(from) && from->kind != TYPE_POINTER) || (!msl_is_numeric(to) && to->kind != TYPE_POINTER) ||
        msl_lane_width(from) == 1 || msl_lane_width(to) == 1)
        msl_unsupported(msl, "as_type from %s to %s", msl_type_class(from), msl_type_class(to));
    if (msl_size_of(msl, from) != msl_size_of(msl, msl_unpacked_type(to)))
        msl_reject(msl, "as-type", "different sizes", "as_type needs equal sizes, and %s and %s differ",
                   msl_type_text(msl, from), msl_type_text(msl, to));
    return sema_node(sema, EXPRESSION_BITCAST, msl_unpacked_type(to), value);
}
