// Makes, measures and names types. Layout follows sections 2.1 to 2.3 of the MSL specification.
#include "frontend/msl/sema/tree.h"

#include "base/text.h"

const Type *msl_new_type(Msl *msl, Type type) {
    if (type.element) {
        type.dependent |= type.element->dependent;
        type.depth = type.element->depth + 1;
    }
    if (type.depth > MSL_MAX_TYPE_DEPTH)
        msl_over_limit(msl, "depth of a type");
    type.dependent |= type.count_parameter || type.rows_parameter;
    return arena_copy(msl->arena, &type, sizeof type);
}

const Type *msl_pointer_type(Msl *msl, const Type *element, uint32_t qualifiers) {
    return msl_new_type(msl, (Type){TYPE_POINTER, .element = element, .qualifiers = qualifiers});
}

const Type *msl_array_type(Msl *msl, const Type *element, uint32_t count) {
    return msl_new_type(msl, (Type){TYPE_ARRAY, .count = count, .element = element});
}

static const Record *laid_out(Msl *msl, const Type *type) {
    if (type->record->state != RECORD_COMPLETE || type->record->has_unknown_layout)
        msl_unsupported(msl, "a struct whose layout is not known");
    return type->record;
}

uint32_t msl_size_of(Msl *msl, const Type *type) {
    if (type->kind == TYPE_STRUCT)
        return laid_out(msl, type)->size;
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX) {
        uint64_t size = (uint64_t)msl_size_of(msl, type->element) * type->count;
        if (size > MSL_MAX_SIZE)
            msl_over_limit(msl, "size of a type");
        return size;
    }
    uint32_t lanes = msl_lane_count(type);
    if (type->kind == TYPE_UNMODELLED)
        msl_unsupported(msl, "the library name `%s`", type->name);
    if (!lanes || type->dependent)
        msl_unsupported(msl, "storage for a value of this kind: %s", msl_type_class(type));
    return (lanes == 3 && !type->packed ? 4 : lanes) * ((msl_lane_width(type) + 7) / 8);
}

uint32_t msl_alignment_of(Msl *msl, const Type *type) {
    if (type->kind == TYPE_STRUCT)
        return laid_out(msl, type)->alignment;
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX || type->packed)
        return msl_alignment_of(msl, type->element);
    return msl_size_of(msl, type);
}

static const char *instance_text(Msl *msl, const Type *type) {
    const TemplateArguments *arguments = &type->record->arguments;
    Text text = {msl->arena};
    msl_step(msl);
    for (uint32_t i = 0; i < arguments->count; i++) {
        const TemplateArgument *it = &arguments->items[i];
        if (it->type.type)
            text_format(&text, ", %s", msl_type_text(msl, it->type.type));
        else
            text_format(&text, ", %lld", (long long)it->number);
    }
    return arena_format(msl->arena, "%s<%s>", type->name, text.length ? text_string(&text) + 2 : "...");
}

const char *msl_type_text(Msl *msl, const Type *type) {
    static const char *const accesses[] = {"sample", "read", "write", "read_write"};
    const char *scalar = msl_scalar_name(type->scalar);
    Arena *arena = msl->arena;
    switch (type->kind) {
    case TYPE_SCALAR: return scalar;
    case TYPE_VECTOR: return arena_format(arena, "%s%s%u", type->packed ? "packed_" : "", scalar, type->count);
    case TYPE_MATRIX: return arena_format(arena, "%s%ux%u", scalar, type->count, type->rows);
    case TYPE_ATOMIC: return arena_format(arena, "atomic_%s", scalar);
    case TYPE_TEXTURE:
        return arena_format(arena, "%s<%s, access::%s>", type->form ? type->form->name : "texture", scalar,
                            accesses[type->access]);
    case TYPE_ARRAY:
        return arena_format(arena, type->is_class ? "array<%s, %u>" : "%s[%u]", msl_type_text(msl, type->element),
                            type->count);
    case TYPE_POINTER:
    case TYPE_REFERENCE:
        return arena_format(arena, "%s%s%s %s%s", type->qualifiers & QUALIFIER_CONST ? "const " : "",
                            type->qualifiers & QUALIFIER_VOLATILE ? "volatile " : "", msl_space_text(type->qualifiers),
                            msl_type_text(msl, type->element), type->kind == TYPE_POINTER ? "*" : "&");
    case TYPE_STRUCT: return type->record->template ? instance_text(msl, type) : type->name;
    default: return type->name ? type->name : msl_type_class(type);
    }
}
