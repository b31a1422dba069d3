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
