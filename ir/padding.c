#include "ir/padding.h"

// Of the variables that share a binding, one that ends before the byte has no say in it.
static bool is_padding(const WorldObject *object, uint64_t byte) {
    bool is_within = false;
    for (const WorldVariable *view = object->variables.items; view < vector_end(&object->variables); view++) {
        if (shape_is_padding(view->shape, byte))
            is_within = true;
        else if (byte < view->shape->size || shape_runtime_array(view->shape))
            return false;
    }
    return is_within;
}

bool padding_covers(const WorldObject *object, uint64_t offset, uint32_t size) {
    for (uint32_t i = 0; i < size; i++)
        if (object->kind != OBJECT_BUFFER || !is_padding(object, offset + i))
            return false;
    return size > 0;
}
