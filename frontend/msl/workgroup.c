// Matches threadgroup variables with the module's Workgroup variables, which then take the MSL's layout.
#include "frontend/msl/bind.h"

static Shape *reshape(Msl *msl, const Shape *shape, const Type *type);

static bool reshape_scalar(Msl *msl, Shape *shape, const Type *type) {
    // A struct that is also used in a uniform buffer may have a vector where the module has a padded scalar.
    if (type->kind == TYPE_VECTOR || type->kind == TYPE_ATOMIC)
        type = type->element;
    if (shape->kind == SHAPE_POINTER ? type->kind != TYPE_POINTER : type->kind != TYPE_SCALAR)
        return false;
    if (shape->kind == SHAPE_BOOL)
        shape->size = msl_size_of(msl, type);
    return shape->size == msl_size_of(msl, type) && msl_scalar_is_float(type->scalar) == (shape->kind == SHAPE_FLOAT);
}

static bool is_bytes(const Declaration *field) {
    return field->type->kind == TYPE_ARRAY && field->type->element == msl_numeric_type(MSL_CHAR, 1);
}

static bool reshape_struct(Msl *msl, Shape *shape, const Type *type) {
    if (type->kind != TYPE_STRUCT)
        return false;
    const Declarations *fields = &type->record->fields;
    shape->members = arena_copy(msl->arena, shape->members, shape->count * sizeof *shape->members);
    uint32_t next = 0;
    for (uint32_t i = 0; i < shape->count; i++, next++) {
        while (next + shape->count - i < fields->count && is_bytes(&fields->items[next]))
            next++;
        ShapeMember *member = &shape->members[i];
        if (next >= fields->count || !(member->shape = reshape(msl, member->shape, fields->items[next].type)))
            return false;
        member->offset = fields->items[next].offset;
    }
    return true;
}

static bool reshape_sequence(Msl *msl, Shape *shape, const Type *type) {
    // A struct with one member wraps an array or a matrix.
    while (type->kind == TYPE_STRUCT && type->record->fields.count == 1)
        type = type->record->fields.items[0].type;
    bool fits = shape->kind == SHAPE_VECTOR
                    ? type->kind == TYPE_VECTOR && type->count >= shape->count
                    : (type->kind == TYPE_ARRAY || type->kind == TYPE_MATRIX) && type->count == shape->count;
    if (!fits)
        return false;
    shape->stride = msl_size_of(msl, type->element);
    shape->element = reshape(msl, shape->element, type->element);
    return shape->element != NULL;
}

// The shape with the type's offsets, strides and sizes; NULL if they are not alike.
static Shape *reshape(Msl *msl, const Shape *shape, const Type *type) {
    Shape *result = arena_copy(msl->arena, shape, sizeof *shape);
    msl_step(msl);
    if (shape->kind <= SHAPE_POINTER)
        return reshape_scalar(msl, result, type) ? result : NULL;
    result->size = msl_size_of(msl, type);
    return (shape->kind == SHAPE_STRUCT ? reshape_struct : reshape_sequence)(msl, result, type) ? result : NULL;
}

Value msl_bind_workgroup(Msl *msl, const Declaration *declaration) {
    const Name *name = declaration->name;
    uint32_t best = 0, best_score = 0, ties = 0;
    Shape *best_shape = NULL;
    msl_size_of(msl, declaration->type);
    for (uint32_t i = 0; i < msl->world->objects.count && !msl->unreached; i++) {
        const WorldObject *object = &msl->world->objects.items[i];
        if (object->kind != OBJECT_WORKGROUP || msl->binder->is_declared[i] || object->variables.count != 1)
            continue;
        uint32_t score = 2 * msl_name_score(name->text, name->length, object->variables.items) + object->used;
        Shape *shape =
            score && score >= best_score ? reshape(msl, object->variables.items[0].shape, declaration->type) : NULL;
        if (!shape)
            continue;
        ties = score > best_score ? 1 : ties + 1;
        if (score > best_score) {
            best = i;
            best_score = score;
            best_shape = shape;
        }
    }
    if (!best_shape)
        return msl_unbound(msl, declaration);
    if (ties > 1)
        msl_doubt(msl, arena_format(msl->arena,
                                    "the threadgroup variable `%s` could be more than one Workgroup variable; "
                                    "give those distinct names",
                                    name->text));
    msl->binder->is_declared[best] = true;
    msl->world->objects.items[best].variables.items[0].shape = best_shape;
    Origin *origin = arena_copy(msl->arena, &(Origin){ORIGIN_OBJECT, best}, sizeof(Origin));
    return msl_lvalue(declaration->type, declaration->qualifiers, ir_object(msl->ir, best, 0), origin);
}
