#include "ir/shape.h"

static const Shape *member_path(const Shape *shape, uint64_t offset, Text *path) {
    const ShapeMember *nearest = NULL; // members need not be in order of offset
    for (const ShapeMember *member = shape->members; member < shape->members + shape->count; member++)
        if (member->offset <= offset && (!nearest || member->offset >= nearest->offset))
            nearest = member;
    if (!nearest)
        return NULL;
    if (nearest->name && *nearest->name)
        text_format(path, ".%s", nearest->name);
    else
        text_format(path, "._m%u", (unsigned)(nearest - shape->members));
    return shape_path(nearest->shape, offset - nearest->offset, path);
}

const Shape *shape_path(const Shape *shape, uint64_t offset, Text *path) {
    if (shape->kind < SHAPE_VECTOR)
        return offset == 0 ? shape : NULL;
    if (shape->kind == SHAPE_STRUCT)
        return member_path(shape, offset, path);
    if (!shape->stride)
        return NULL;
    bool row_major = shape->kind == SHAPE_MATRIX && shape->element->stride > shape->stride;
    uint64_t index = (row_major ? offset % shape->element->stride : offset) / shape->stride;
    if (shape->count && index >= shape->count)
        return NULL;
    if (shape->kind == SHAPE_VECTOR && index < 4)
        text_format(path, ".%c", "xyzw"[index]);
    else
        text_format(path, "[%llu]", (unsigned long long)index);
    return shape_path(shape->element, offset - index * shape->stride, path);
}

static bool is_open_ended(const Shape *shape) {
    if (shape->kind == SHAPE_STRUCT)
        return shape->count && is_open_ended(shape->members[shape->count - 1].shape);
    return shape->kind == SHAPE_ARRAY && !shape->count;
}

static bool holds_byte(const Shape *shape, uint64_t offset) {
    if (shape->kind < SHAPE_VECTOR)
        return offset < shape->size;
    if (shape->kind == SHAPE_ARRAY)
        return shape->stride && (!shape->count || offset / shape->stride < shape->count) &&
               holds_byte(shape->element, offset % shape->stride);
    for (uint32_t i = 0; i < shape->count; i++) {
        uint64_t start = shape->kind == SHAPE_STRUCT ? shape->members[i].offset : (uint64_t)i * shape->stride;
        if (start <= offset &&
            holds_byte(shape->kind == SHAPE_STRUCT ? shape->members[i].shape : shape->element, offset - start))
            return true;
    }
    return false;
}

bool shape_is_padding(const Shape *shape, uint64_t offset) {
    return (offset < (shape->size + 15ULL) / 16 * 16 || is_open_ended(shape)) && !holds_byte(shape, offset);
}

typedef struct {
    Arena *arena;
    uint32_t steps; // left; shapes share their parts, so a small one may be a huge tree
} Layout;

static Shape *lay_out(Layout *layout, const Shape *shape, const Shape *declared);

static bool lay_out_scalar(Shape *shape, const Shape *declared) {
    // A struct that is also used in a uniform buffer may have a vector where the module has a padded scalar.
    if (declared->kind == SHAPE_VECTOR)
        declared = declared->element;
    if (shape->kind == SHAPE_BOOL)
        shape->size = declared->size;
    return declared->kind <= SHAPE_POINTER && shape->size == declared->size &&
           (declared->kind == shape->kind || (declared->kind < SHAPE_FLOAT && shape->kind < SHAPE_FLOAT));
}

static bool is_bytes(const Shape *shape) {
    if (shape->kind == SHAPE_STRUCT && shape->count == 1)
        return is_bytes(shape->members[0].shape);
    return shape->kind == SHAPE_ARRAY && shape->element->kind == SHAPE_INT && shape->element->size == 1;
}

// Arrays of bytes that the declaration has to spare are padding.
static bool lay_out_struct(Layout *layout, Shape *shape, const Shape *declared) {
    if (declared->kind != SHAPE_STRUCT)
        return false;
    shape->members = arena_copy(layout->arena, shape->members, shape->count * sizeof *shape->members);
    for (uint32_t i = 0, next = 0; i < shape->count; i++, next++) {
        while (next + shape->count - i < declared->count && is_bytes(declared->members[next].shape))
            next++;
        ShapeMember *member = &shape->members[i];
        if (next >= declared->count || !(member->shape = lay_out(layout, member->shape, declared->members[next].shape)))
            return false;
        member->offset = declared->members[next].offset;
    }
    return true;
}

static bool lay_out_sequence(Layout *layout, Shape *shape, const Shape *declared) {
    // A struct with one member wraps an array or a matrix.
    while (declared->kind == SHAPE_STRUCT && declared->count == 1)
        declared = declared->members[0].shape;
    bool fits = shape->kind == SHAPE_VECTOR ? declared->kind == SHAPE_VECTOR && declared->count >= shape->count
                                            : (declared->kind == SHAPE_ARRAY || declared->kind == SHAPE_MATRIX) &&
                                                  declared->count == shape->count;
    shape->stride = declared->stride;
    return fits && (shape->element = lay_out(layout, shape->element, declared->element)) != NULL;
}

static Shape *lay_out(Layout *layout, const Shape *shape, const Shape *declared) {
    if (!layout->steps)
        return NULL;
    layout->steps--;
    Shape *result = arena_copy(layout->arena, shape, sizeof *shape);
    if (shape->kind <= SHAPE_POINTER)
        return lay_out_scalar(result, declared) ? result : NULL;
    result->size = declared->size;
    return (shape->kind == SHAPE_STRUCT ? lay_out_struct : lay_out_sequence)(layout, result, declared) ? result : NULL;
}

Shape *shape_lay_out(Arena *arena, const Shape *shape, const Shape *declared) {
    return lay_out(&(Layout){arena, 1 << 16}, shape, declared);
}

const Shape *shape_runtime_array(const Shape *shape) {
    const Shape *last =
        shape && shape->kind == SHAPE_STRUCT && shape->count ? shape->members[shape->count - 1].shape : NULL;
    return last && last->kind == SHAPE_ARRAY && !last->count ? last : NULL;
}
