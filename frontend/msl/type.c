// Makes, compares, measures and names types. Layout follows sections 2.1 to 2.3 of the MSL specification.
#include "frontend/msl/parser.h"

#define VECTOR(name, lanes, is_packed) \
    { TYPE_VECTOR, MSL_##name, lanes, .element = &numeric_types[MSL_##name][0], .packed = (is_packed) }

static const Type numeric_types[MSL_SCALAR_COUNT][7] = {
#define X(name, spelling, bits)                                                                            \
    {{TYPE_SCALAR, MSL_##name, 1}, VECTOR(name, 2, false), VECTOR(name, 3, false), VECTOR(name, 4, false), \
     VECTOR(name, 2, true),        VECTOR(name, 3, true),  VECTOR(name, 4, true)},
    MSL_SCALARS(X)
#undef X
};

uint32_t msl_scalar_width(Scalar scalar) {
    static const uint8_t widths[] = {
#define X(name, spelling, bits) bits,
        MSL_SCALARS(X)
#undef X
    };
    return widths[scalar];
}

const char *msl_scalar_name(Scalar scalar) {
    static const char *const names[] = {
#define X(name, spelling, bits) spelling,
        MSL_SCALARS(X)
#undef X
    };
    return names[scalar];
}

const Type *msl_simple_type(TypeKind kind) {
    static const Type types[] = {
        [TYPE_VOID] = {TYPE_VOID},       [TYPE_NULLPTR] = {TYPE_NULLPTR},
        [TYPE_SAMPLER] = {TYPE_SAMPLER}, [TYPE_LIST] = {TYPE_LIST},
        [TYPE_AUTO] = {TYPE_AUTO},       [TYPE_DEPENDENT] = {TYPE_DEPENDENT, .dependent = true},
    };
    return &types[kind];
}

const Type *msl_numeric_type(Scalar scalar, uint32_t lanes) {
    return &numeric_types[scalar][lanes - 1];
}

const Type *msl_packed_type(Scalar scalar, uint32_t lanes) {
    return &numeric_types[scalar][lanes == 1 ? 0 : lanes + 2];
}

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

const Type *msl_matrix_type(Msl *msl, Scalar scalar, uint32_t columns, uint32_t rows) {
    return msl_new_type(msl, (Type){TYPE_MATRIX, scalar, columns, rows, msl_numeric_type(scalar, rows)});
}

const Type *msl_pointer_type(Msl *msl, const Type *element, uint32_t qualifiers) {
    return msl_new_type(msl, (Type){TYPE_POINTER, .element = element, .qualifiers = qualifiers});
}

const Type *msl_array_type(Msl *msl, const Type *element, uint32_t count) {
    return msl_new_type(msl, (Type){TYPE_ARRAY, .count = count, .element = element});
}

const Type *msl_option_type(Msl *msl, const char *name, uint32_t lanes) {
    return msl_new_type(msl, (Type){TYPE_OPTION, MSL_FLOAT, lanes, .name = name});
}

bool msl_same_type(const Type *a, const Type *b) {
    if (a == b)
        return true;
    if (a->kind != b->kind || a->scalar != b->scalar || a->count != b->count || a->rows != b->rows ||
        a->qualifiers != b->qualifiers || a->packed != b->packed || a->is_class != b->is_class ||
        a->is_rvalue != b->is_rvalue || a->coherent != b->coherent || a->access != b->access || a->form != b->form ||
        a->record != b->record || a->count_parameter != b->count_parameter || a->rows_parameter != b->rows_parameter)
        return false;
    if (a->kind == TYPE_ENUM || a->kind == TYPE_OPTION)
        return strcmp(a->name, b->name) == 0;
    return !a->element || !b->element ? a->element == b->element : msl_same_type(a->element, b->element);
}

uint32_t msl_lane_count(const Type *type) {
    switch (type->kind) {
    case TYPE_VECTOR:
    case TYPE_OPTION: return type->count;
    case TYPE_MATRIX: return type->count * type->rows;
    case TYPE_SCALAR:
    case TYPE_ENUM:
    case TYPE_POINTER:
    case TYPE_NULLPTR:
    case TYPE_TEXTURE:
    case TYPE_SAMPLER:
    case TYPE_ATOMIC: return 1;
    default: return 0;
    }
}

uint32_t msl_lane_width(const Type *type) {
    return type->kind >= TYPE_POINTER && type->kind <= TYPE_SAMPLER ? 64 : msl_scalar_width(type->scalar);
}

uint32_t msl_size_of(Msl *msl, const Type *type) {
    if (type->kind == TYPE_STRUCT)
        return msl_complete(msl, type)->size;
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX) {
        uint64_t size = (uint64_t)msl_size_of(msl, type->element) * type->count;
        if (size > MSL_MAX_SIZE)
            msl_over_limit(msl, "size of a type");
        return size;
    }
    uint32_t lanes = msl_lane_count(type);
    if (type->kind == TYPE_VOID)
        msl_reject(msl, "incomplete-type", "void", "void has no size");
    if (!lanes || type->dependent)
        msl_unsupported(msl, "storage for a value of this kind: %s", msl_type_class(type));
    return (lanes == 3 && !type->packed ? 4 : lanes) * ((msl_lane_width(type) + 7) / 8);
}

uint32_t msl_alignment_of(Msl *msl, const Type *type) {
    if (type->kind == TYPE_STRUCT)
        return msl_complete(msl, type)->alignment;
    if (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX || type->packed)
        return msl_alignment_of(msl, type->element);
    return msl_size_of(msl, type);
}

const char *msl_space_text(uint32_t qualifiers) {
    switch (qualifiers & SPACES) {
    case SPACE_DEVICE: return "device";
    case SPACE_CONSTANT: return "constant";
    case SPACE_THREADGROUP: return "threadgroup";
    case SPACE_OTHER: return "special";
    default: return "thread";
    }
}

static const char *instance_text(Msl *msl, const Type *type) {
    const TemplateArguments *arguments = type->record->arguments;
    Text text = {msl->arena};
    for (uint32_t i = 0; arguments && i < arguments->count; i++) {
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
        return arena_format(arena, "%s<%s, access::%s>", type->form->name, scalar, accesses[type->access]);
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

const char *msl_type_class(const Type *type) {
    static const char *const classes[] = {
        [TYPE_VOID] = "void",
        [TYPE_SCALAR] = "scalar",
        [TYPE_VECTOR] = "vector",
        [TYPE_MATRIX] = "matrix",
        [TYPE_ENUM] = "enum",
        [TYPE_POINTER] = "pointer",
        [TYPE_NULLPTR] = "nullptr",
        [TYPE_TEXTURE] = "texture",
        [TYPE_SAMPLER] = "sampler",
        [TYPE_ATOMIC] = "atomic",
        [TYPE_ARRAY] = "array",
        [TYPE_STRUCT] = "struct",
        [TYPE_REFERENCE] = "reference",
        [TYPE_OPTION] = "sampling option",
        [TYPE_LIST] = "braced list",
        [TYPE_AUTO] = "auto",
        [TYPE_PARAMETER] = "template parameter",
        [TYPE_DEPENDENT] = "dependent type",
    };
    return classes[type->kind];
}
