#include "ir/property.h"

#include "ir/pipeline.h"

// Metal's limits on every recent GPU, as masks.
enum { MOST_SIDE = 0x3fff, MOST_LAYERS = 0x7ff, MOST_TEXELS = 0x7ffffff, MOST_BYTES = 0x3fffffff };

bool world_has_workgroups(const World *world) {
    return target_stage_set(world->stage) & (STAGES_COMPUTE | STAGES_TASK | STAGES_MESH);
}

uint32_t world_memory_class(const WorldObject *object) {
    switch (object->kind) {
    case OBJECT_DEVICE_MEMORY: return MEMORY_BUFFER;
    case OBJECT_WORKGROUP: return MEMORY_WORKGROUP;
    case OBJECT_BUFFER: return object->uniform || (object->read_only && !object->aliased) ? 0 : MEMORY_BUFFER;
    case OBJECT_IMAGE: return !object->image.storage || (object->read_only && !object->aliased) ? 0 : MEMORY_IMAGE;
    default: return 0;
    }
}

const WorldConstant *world_constant(const World *world, uint32_t spec_id) {
    for (uint32_t i = 0; i < world->constants.count; i++)
        if (world->constants.items[i].spec_id == spec_id)
            return &world->constants.items[i];
    return NULL;
}

uint32_t world_object_of(const World *world, uint32_t variable) {
    for (uint32_t i = 0; i < world->objects.count; i++)
        for (uint32_t j = 0; j < world->objects.items[i].variables.count; j++)
            if (world->objects.items[i].variables.items[j].id == variable)
                return i;
    return 0;
}

static uint32_t shown_length(const World *world, const Target *target, uint32_t object) {
    uint32_t length = 0;
    for (const Binding *it = target->bindings.items; it < vector_end(&target->bindings); it++)
        if (it->length > length && world_object_of(world, it->variable) == object)
            length = it->length;
    return length;
}

void world_apply_target(World *world, const Target *target) {
    for (uint32_t i = 0; i < world->objects.count; i++) {
        WorldObject *object = &world->objects.items[i];
        const ExplicitBinding *binding =
            object->elements
                ? NULL
                : target_explicit_binding(&target->resources, (DescriptorPlace){object->set, object->binding});
        if (binding)
            object->elements = binding->count;
        else if (!object->elements)
            object->elements = shown_length(world, target, i);
        if (object->kind != OBJECT_IMAGE)
            continue;
        for (uint32_t j = 0; j < object->variables.count; j++)
            object->image.backed |= target_backs_image(target, object->variables.items[j].id);
        object->image.folded = object->image.dim == SpvDimBuffer && target->folds_texel_buffers;
        object->image.fold_width = object->image.folded ? target->texel_buffer_width.value : 0;
        world->any_backed |= object->image.backed;
        world->any_folded |= object->image.folded;
    }
    for (WorldConstant *constant = world->constants.items; constant < vector_end(&world->constants); constant++) {
        constant->free = !constant->fixed && target_has_function_constant(target, constant->spec_id);
        constant->has_macro = !constant->fixed && target_has_macro(target, constant->spec_id);
    }
    pipeline_apply_target(world, target);
    world->checks_buffers = target->safety.buffers != BOUNDS_UNCHECKED;
    world->checks_texels = target->safety.texels != BOUNDS_UNCHECKED;
    world->binds_an_element = target->resources.binds_an_element || world->checks_buffers;
    world->counts_past_first = world->binds_an_element;
    for (const Binding *it = target->bindings.items; it < vector_end(&target->bindings); it++)
        world->counts_past_first &= it->kind != SLOT_SIZE_TABLE;
    world->msl_version = target->version.value;
    world->built_in_outputs = target->built_in_outputs;
    world->row_alignment = target->row_alignment.value;
    world->row_alignment_free =
        target->has_row_alignment_constant && !world_constant(world, target->row_alignment_constant);
    world->swizzles_samples = target->resources.swizzles_samples.value;
    world->emulates_cube_arrays = target->resources.emulates_cube_arrays;
    world->has_maintenance8 = target->has_maintenance8;
    world->rounds_to_even = target->rounds_layers_to_even;
    world->keeps_integer_layers = target->keeps_integer_layers;
}

static uint32_t format_channels(SpvImageFormat format) {
    switch (format) {
    case SpvImageFormatR32f:
    case SpvImageFormatR16f:
    case SpvImageFormatR16:
    case SpvImageFormatR8:
    case SpvImageFormatR16Snorm:
    case SpvImageFormatR8Snorm:
    case SpvImageFormatR32i:
    case SpvImageFormatR16i:
    case SpvImageFormatR8i:
    case SpvImageFormatR32ui:
    case SpvImageFormatR16ui:
    case SpvImageFormatR8ui:
    case SpvImageFormatR64ui:
    case SpvImageFormatR64i: return 1;
    case SpvImageFormatRg32f:
    case SpvImageFormatRg16f:
    case SpvImageFormatRg16:
    case SpvImageFormatRg8:
    case SpvImageFormatRg16Snorm:
    case SpvImageFormatRg8Snorm:
    case SpvImageFormatRg32i:
    case SpvImageFormatRg16i:
    case SpvImageFormatRg8i:
    case SpvImageFormatRg32ui:
    case SpvImageFormatRg16ui:
    case SpvImageFormatRg8ui: return 2;
    case SpvImageFormatR11fG11fB10f: return 3;
    default: return 4;
    }
}

static bool format_is_exact(SpvImageFormat format) {
    switch (format) {
    case SpvImageFormatR32f:
    case SpvImageFormatR32i:
    case SpvImageFormatR32ui:
    case SpvImageFormatRg32f:
    case SpvImageFormatRg32i:
    case SpvImageFormatRg32ui:
    case SpvImageFormatRgba32f:
    case SpvImageFormatRgba32i:
    case SpvImageFormatRgba32ui:
    case SpvImageFormatR64ui:
    case SpvImageFormatR64i: return true;
    default: return false;
    }
}

static PropertyRange image_range(const ImageType *image, Property property) {
    bool is_line = image->dim == SpvDimBuffer || image->dim == SpvDim1D;
    uint32_t side = image->dim == SpvDim3D ? MOST_LAYERS : MOST_SIDE;
    switch (property) {
    case PROPERTY_WIDTH: return (PropertyRange){1, image->dim == SpvDimBuffer ? MOST_TEXELS : side, property};
    case PROPERTY_HEIGHT:
        return (PropertyRange){1, is_line ? 0 : side, image->dim == SpvDimCube ? PROPERTY_WIDTH : property};
    case PROPERTY_Z: return (PropertyRange){1, image->arrayed || image->dim == SpvDim3D ? MOST_LAYERS : 0, property};
    case PROPERTY_SAMPLES: return (PropertyRange){1, image->multisampled ? 7 : 0, property};
    case PROPERTY_LEVELS: return (PropertyRange){1, image->storage ? 0 : 15, property};
    case PROPERTY_FOLD_WIDTH:
        if (image->folded && !image->fold_width)
            return (PropertyRange){1, MOST_SIDE, property};
        return (PropertyRange){image->folded ? image->fold_width : 0};
    case PROPERTY_FACES: return (PropertyRange){image->dim == SpvDimCube ? 6 : 1};
    case PROPERTY_SWIZZLE: return (PropertyRange){0, 0x07070707, property};
    case PROPERTY_IS_IMAGE: return (PropertyRange){1};
    case PROPERTY_HAS_ROWS: return (PropertyRange){image->backed && (!is_line || image->arrayed)};
    case PROPERTY_CHANNELS: return (PropertyRange){format_channels(image->format)};
    case PROPERTY_IS_EXACT: return (PropertyRange){format_is_exact(image->format)};
    case PROPERTY_LANE_SIZE: return (PropertyRange){image->width == 64 ? 8 : 4};
    default: return (PropertyRange){0};
    }
}

PropertyRange property_range(const World *world, uint32_t object, Property property) {
    if (property == PROPERTY_OBJECT)
        return (PropertyRange){object};
    if (object >= world->objects.count) // a local
        return (PropertyRange){property == PROPERTY_IS_ALONE};
    const WorldObject *it = &world->objects.items[object];
    if (property == PROPERTY_IS_ALONE)
        return (PropertyRange){!it->is_array && !property_storage(world, object).mask};
    if (it->kind == OBJECT_IMAGE)
        return image_range(&it->image, property);
    if (property == PROPERTY_DYNAMIC_OFFSET)
        return (PropertyRange){0, MOST_BYTES & -BUFFER_GRANULE, property};
    if (property != PROPERTY_BYTES)
        return (PropertyRange){property == PROPERTY_WORKGROUP && it->kind == OBJECT_WORKGROUP ? object : 0};
    // A buffer holds at least the fixed part of its block.
    uint32_t fixed = 0;
    for (uint32_t i = 0; i < it->variables.count; i++) {
        const Shape *shape = it->variables.items[i].shape;
        const Shape *array = world->binds_an_element ? shape_runtime_array(shape) : NULL;
        uint32_t size = array ? shape->members[shape->count - 1].offset + array->stride : shape ? shape->size : 0;
        if (size > fixed)
            fixed = size;
    }
    return (PropertyRange){fixed, it->kind == OBJECT_BUFFER ? MOST_BYTES : 0, property};
}

static bool may_overlap(const WorldObject *a, const WorldObject *b) {
    if (!a->aliased || !b->aliased || a->kind != b->kind || !world_memory_class(a) || !world_memory_class(b))
        return false;
    const ImageType *x = &a->image, *y = &b->image;
    return a->kind == OBJECT_BUFFER || (a->kind == OBJECT_IMAGE && x->dim == y->dim && x->arrayed == y->arrayed &&
                                        x->format == y->format && x->multisampled == y->multisampled);
}

Storage property_storage(const World *world, uint32_t object) {
    const WorldObject *it = &world->objects.items[object];
    // Buffers overlap at any word; two images are the same or apart.
    uint64_t mask = it->kind == OBJECT_BUFFER ? 0xfffffffffffcU : 0xffULL << 56;
    for (uint32_t other = 0; it->aliased && other < world->objects.count; other++)
        if (may_overlap(it, &world->objects.items[other]) && (other != object || it->is_array))
            return (Storage){other < object ? other : object, mask};
    return (Storage){object, 0};
}

uint32_t world_last_workgroup(const World *world, uint32_t axis) {
    bool is_fixed = world->stage == SpvExecutionModelGLCompute && world->local_size_spec_id[axis] < 0;
    uint32_t size = is_fixed ? world->local_size[axis] : 1;
    return size > 2 ? (1ULL << 32) / size - 1 : INT32_MAX - 1;
}
