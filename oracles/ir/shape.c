#include "oracles/ir/shape.h"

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
