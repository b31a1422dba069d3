// Finds the resources of the entry point, checks their slots, and gives each its value once it is matched.
#include "frontend/msl/bind.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_descriptor(const Type *type) {
    return type->kind == TYPE_POINTER || type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER;
}

const Type *msl_wrapped_descriptor(const Type *type) {
    if (type->kind != TYPE_STRUCT || !type->record->template || !type->record->fields.count)
        return NULL;
    const Type *first = type->record->fields.items[0].type;
    return is_descriptor(first) ? first : NULL;
}

static const char *slot_word(SlotKind kind) {
    return kind == SLOT_TEXTURE ? "texture" : kind == SLOT_SAMPLER ? "sampler" : "buffer";
}

static void check_slots(Msl *msl, const Resource *resource) {
    for (uint32_t i = 0; i < msl->binder->resources.count && resource->has_index; i++) {
        const Resource *other = &msl->binder->resources.items[i];
        msl_step(msl);
        if (!other->has_index || other->holder != resource->holder ||
            (!resource->holder && other->kind != resource->kind) ||
            (resource->index - other->index >= other->count && other->index - resource->index >= resource->count))
            continue;
        const char *word = resource->holder ? "id" : slot_word(resource->kind);
        const Type *a = resource->leaf->element, *b = other->leaf->element;
        bool is_backing = (a && a->kind == TYPE_ATOMIC) || (b && b->kind == TYPE_ATOMIC);
        msl_reject(msl, "duplicate-binding", is_backing ? "backing buffer" : word, "[[%s(%u)]] is taken already", word,
                   resource->index > other->index ? resource->index : other->index);
    }
}

static Resource describe(Msl *msl, const Declaration *declaration, uint32_t holder, uint32_t set) {
    Resource resource = {declaration, declaration->type, .count = 1, .holder = holder, .set = set};
    msl->at = declaration->at;
    for (; resource.leaf->kind == TYPE_ARRAY; resource.leaf = resource.leaf->element) {
        resource.count *= resource.leaf->count;
        resource.is_array = true;
    }
    const Type *inner = resource.leaf->kind == TYPE_POINTER ? resource.leaf->element : resource.leaf;
    if (inner->kind == TYPE_STRUCT && inner->record->template)
        msl_complete(msl, inner);
    if (msl_wrapped_descriptor(resource.leaf))
        resource.leaf = msl_wrapped_descriptor(resource.leaf);
    resource.kind = resource.leaf->kind == TYPE_TEXTURE   ? SLOT_TEXTURE
                    : resource.leaf->kind == TYPE_SAMPLER ? SLOT_SAMPLER
                                                          : SLOT_BUFFER;
    const Attribute *attribute = msl_find_attribute(&declaration->attributes, holder ? "id" : slot_word(resource.kind));
    for (SlotKind kind = SLOT_BUFFER; !holder && kind <= SLOT_SAMPLER; kind++)
        if (kind != resource.kind && msl_find_attribute(&declaration->attributes, slot_word(kind)))
            msl_reject(msl, "attribute", slot_word(kind), "[[%s]] does not go with %s", slot_word(kind),
                       msl_type_text(msl, declaration->type));
    resource.has_index = attribute != NULL;
    resource.index = attribute ? msl_attribute_number(msl, attribute) : 0;
    check_slots(msl, &resource);
    return resource;
}

static bool is_resource(const Declaration *parameter) {
    const Type *type = parameter->type;
    while (type->kind == TYPE_ARRAY)
        type = type->element;
    return type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER ||
           ((type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE) &&
            (type->qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)));
}

// The struct of an argument buffer, or NULL.
static const Record *argument_buffer(const Declaration *parameter) {
    const Type *type = parameter->type;
    if (type->kind != TYPE_REFERENCE || type->element->kind != TYPE_STRUCT)
        return NULL;
    const Record *record = type->element->record;
    for (uint32_t i = 0; i < record->fields.count; i++)
        if (msl_find_attribute(&record->fields.items[i].attributes, "id"))
            return record;
    return NULL;
}

// The number that ends its name, as in spvDescriptorSet1, or else its slot.
static uint32_t descriptor_set(const Resource *buffer) {
    const Name *name = buffer->declaration->name;
    const char *digits = name ? strstr(name->text, "Set") : NULL;
    return digits && isdigit((unsigned char)digits[3]) ? strtoul(digits + 3, NULL, 10) : buffer->index;
}

static void collect(Msl *msl, const Function *entry) {
    Binder *binder = msl->binder;
    for (uint32_t i = 0; i < entry->parameters.count; i++) {
        const Declaration *parameter = &entry->parameters.items[i];
        if (!is_resource(parameter))
            continue;
        Resource resource = describe(msl, parameter, 0, 0);
        const Record *record = argument_buffer(parameter);
        resource.is_holder = record != NULL;
        vector_push(msl->arena, &binder->resources, resource);
        if (!record)
            continue;
        vector_push(msl->arena, &binder->argument_sets, descriptor_set(&resource));
        for (uint32_t j = 0; j < record->fields.count; j++) {
            Resource member =
                describe(msl, &record->fields.items[j], binder->argument_sets.count, descriptor_set(&resource));
            vector_push(msl->arena, &binder->resources, member);
        }
    }
}

static Origin *new_origin(Msl *msl, OriginKind kind, uint32_t object, Origin *held) {
    return arena_copy(msl->arena, &(Origin){kind, object, held}, sizeof(Origin));
}

static Origin *unbound_origin(Msl *msl, const Declaration *declaration) {
    Origin *origin = new_origin(msl, ORIGIN_UNBOUND, 0, NULL);
    origin->name = declaration->name ? declaration->name->text : "";
    return origin;
}

Value msl_unbound(Msl *msl, const Declaration *declaration) {
    Value value = msl_lvalue(declaration->type, declaration->qualifiers, ir_poison(msl->ir, 64),
                             unbound_origin(msl, declaration));
    if (declaration->type->kind == TYPE_REFERENCE) {
        value.type = declaration->type->element;
        value.qualifiers = declaration->type->qualifiers;
    }
    value.qualifiers |= value.qualifiers & SPACES ? 0 : SPACE_THREAD;
    return value;
}

void msl_stop_unbound(Msl *msl, const Origin *origin) {
    if (origin->attribute)
        msl_unsupported(msl, "the input [[%s]]", origin->attribute);
    if (strncmp(origin->name, "spv", 3) == 0)
        msl_unsupported(msl, "the argument %s", origin->name);
    msl->diagnostics->result->line = msl->at->line;
    msl->diagnostics->result->column = msl->at->column;
    diagnostics_stop(
        msl->diagnostics, VERDICT_UNKNOWN,
        "the MSL uses `%s`, which matches nothing in the module; if it is a descriptor, say which with --bind "
        "%s=SET.BINDING",
        origin->name, origin->name);
}

// MSL from elsewhere may have been made for another layout of its images than the default one, which the oracle
// takes when no option says. The sign of that is that the default figure is missing from the text.
static void doubt_layout(Msl *msl, Option option, const char *figure, const char *text) {
    const OracleRequest *request = msl->request;
    if (!options_given(request->options, option) && !request->slots.count && !strstr(request->msl, figure))
        msl_doubt(msl, text);
}

void msl_see_texture(Msl *msl, uint32_t object, const Type *type) {
    ImageType *image = &msl->world->objects.items[object].image;
    if (msl->world->objects.items[object].kind != OBJECT_IMAGE)
        msl_unsupported(msl, "a descriptor that is read as a texture, and is not one");
    if (image->dim != SpvDimBuffer || type->form->dim != SpvDim2D || image->folded)
        return;
    if (strstr(msl->request->msl, "spvTexelBufferCoord"))
        doubt_layout(
            msl, OPTION_TEXEL_BUFFER_WIDTH, "4096",
            "the MSL seems made for another width of texel buffers; give it with --msl-texel-buffer-texture-width");
    image->folded = msl->world->any_folded = true;
    image->fold_width = options_get(msl->request->options, OPTION_TEXEL_BUFFER_WIDTH);
}

IrValue msl_size_of_slot(Msl *msl, uint32_t holder, IrValue slot) {
    IrBuilder *ir = msl->ir;
    IrValue size = ir_poison(ir, 32);
    for (uint32_t i = 0; i < msl->binder->resources.count; i++) {
        const Resource *buffer = &msl->binder->resources.items[i];
        if (buffer->holder != holder || buffer->kind != SLOT_BUFFER || !buffer->variable)
            continue;
        IrValue place = ir_binary(ir, OP_SUB, slot, ir_constant(ir, 32, buffer->index));
        IrValue is_it = ir_binary(ir, OP_ULT, place, ir_constant(ir, 32, buffer->count));
        uint64_t known;
        if (ir_is_constant(ir, is_it, &known) && !known)
            continue;
        IrValue element = buffer->is_array ? place : ir_constant(ir, 32, buffer->element);
        size = ir_select(ir, is_it, ir_buffer_size(ir, ir_object(ir, buffer->object, element)), size);
    }
    return size;
}

static bool has_order_group(const Resource *resource) {
    return msl_find_attribute(&resource->declaration->attributes, "raster_order_group") != NULL;
}

// Which resources the interlock covers is not known here: so either none has a group, or a texture has one that its
// backing buffer lacks.
static bool drops_order_group(const Msl *msl, const Resource *resource) {
    bool any = false;
    for (uint32_t i = 0; i < msl->binder->resources.count; i++) {
        const Resource *other = &msl->binder->resources.items[i];
        any |= has_order_group(other);
        if (has_order_group(other) && other->variable == resource->variable)
            return true;
    }
    return !any;
}

static ShapeKind scalar_shape(Scalar scalar) {
    return msl_scalar_is_float(scalar) ? SHAPE_FLOAT : msl_scalar_is_signed(scalar) ? SHAPE_INT : SHAPE_UINT;
}

static void note_declaration(Msl *msl, const Resource *resource, const WorldObject *object) {
    uint32_t qualifiers = resource->leaf->qualifiers;
    bool is_memory = (resource->kind == SLOT_BUFFER || resource->kind == SLOT_BACKING) && (qualifiers & SPACE_DEVICE) &&
                     resource->leaf->element->kind != TYPE_VOID;
    bool has_coherence = msl->version >= 30200;
    msl->at = resource->declaration->at;
    if (resource->leaf->kind == TYPE_TEXTURE && object->image.scalar != scalar_shape(resource->leaf->scalar))
        msl_note(msl, "texture-cast", "a texture is declared with another type of element than its image has");
    if (object->is_volatile && is_memory && !(qualifiers & QUALIFIER_VOLATILE))
        msl_note(msl, "dropped-volatile", "a Volatile resource is not volatile in the MSL");
    if (object->coherent &&
        (is_memory ? !(qualifiers & (has_coherence ? QUALIFIER_COHERENT : QUALIFIER_VOLATILE))
                   : has_coherence && resource->leaf->kind == TYPE_TEXTURE && !resource->leaf->coherent))
        msl_note(msl, "dropped-coherent", "a Coherent resource is not coherent in the MSL");
    if (msl->world->interlocked && world_memory_class(object) && !has_order_group(resource) &&
        drops_order_group(msl, resource))
        msl_note(msl, "dropped-raster-order-group",
                 "a resource of a shader with an interlock has no raster order group");
}

// The origin of the memory that holds the resource's descriptors.
static Origin *bind(Msl *msl, const Resource *resource) {
    const Declaration *declaration = resource->declaration;
    if (!resource->variable) {
        bool is_sizes = resource->leaf->kind == TYPE_POINTER && declaration->name &&
                        strcmp(declaration->name->text, "spvBufferSizeConstants") == 0;
        return is_sizes ? new_origin(msl, ORIGIN_BUFFER_SIZES, resource->holder, NULL)
                        : unbound_origin(msl, declaration);
    }
    WorldObject *object = &msl->world->objects.items[resource->object];
    if (resource->kind == SLOT_BACKING)
        object->image.backed = msl->world->any_backed = true;
    if (resource->kind == SLOT_BACKING && strstr(msl->request->msl, "spvLinearTextureAlignment "))
        doubt_layout(msl, OPTION_R32UI_ALIGNMENT, " 4;",
                     "the MSL seems made for another row alignment; give it with --msl-r32ui-linear-texture-align");
    if (resource->leaf->kind == TYPE_TEXTURE)
        msl_see_texture(msl, resource->object, resource->leaf);
    if (object->used)
        note_declaration(msl, resource, object);
    return new_origin(msl, ORIGIN_DESCRIPTORS, resource->object,
                      new_origin(msl, ORIGIN_OBJECT, resource->object, NULL));
}

// A pointer to an array of descriptors, rather than to a buffer.
static bool points_to_descriptors(const Msl *msl, const Resource *resource) {
    const WorldObject *object = &msl->world->objects.items[resource->object];
    const Type *element = resource->leaf->element;
    return msl_wrapped_descriptor(element) ||
           (element->kind == TYPE_VOID && (!object->elements || object->kind == OBJECT_IMAGE));
}

static Value pointer_variable(Msl *msl, const Declaration *declaration, IrValue address, Origin *origin) {
    Value pointer = msl_value(declaration->type, address);
    pointer.origin = origin;
    return msl_variable(msl, declaration, &pointer, "argument");
}

static Value argument_value(Msl *msl, const Resource *resource) {
    const Declaration *declaration = resource->declaration;
    const Type *type = declaration->type;
    Origin *origin = bind(msl, resource);
    IrValue start = ir_constant(msl->ir, 64, resource->element);
    if (origin->kind == ORIGIN_UNBOUND)
        return msl_unbound(msl, declaration);
    if (type->kind != TYPE_POINTER && type->kind != TYPE_REFERENCE)
        return msl_lvalue(type, declaration->qualifiers | SPACE_THREAD, start, origin);
    if (origin->kind == ORIGIN_BUFFER_SIZES || (type->kind == TYPE_POINTER && points_to_descriptors(msl, resource)))
        return pointer_variable(msl, declaration, start, origin);
    IrValue address = ir_object(msl->ir, resource->object, ir_constant(msl->ir, 32, resource->element));
    return type->kind == TYPE_POINTER ? pointer_variable(msl, declaration, address, origin->held)
                                      : msl_lvalue(type->element, type->qualifiers, address, origin->held);
}

// Its members are the resources that follow it.
static Value argument_buffer_value(Msl *msl, const Resource *buffer) {
    const Type *type = buffer->declaration->type;
    Origin *origin = new_origin(msl, ORIGIN_ARGUMENT_BUFFER, 0, NULL);
    origin->layout = type->element->record;
    origin->members = arena_array(msl->arena, Origin *, origin->layout->fields.count);
    for (uint32_t i = 0; i < origin->layout->fields.count; i++) {
        const Resource *member = &buffer[i + 1];
        Origin *table = bind(msl, member);
        if (table->kind == ORIGIN_DESCRIPTORS &&
            (member->element || (member->is_array && !is_descriptor(member->leaf))))
            table = unbound_origin(msl, member->declaration);
        origin->members[i] = table->kind == ORIGIN_DESCRIPTORS && !is_descriptor(member->leaf) ? table->held : table;
    }
    return msl_lvalue(type->element, type->qualifiers, ir_constant(msl->ir, 64, 0), origin);
}

void msl_bind_resources(Msl *msl, const Function *entry, Value *parameters) {
    collect(msl, entry);
    msl_match_resources(msl);
    for (uint32_t i = 0; i < msl->binder->resources.count; i++) {
        const Resource *resource = &msl->binder->resources.items[i];
        if (!resource->holder)
            parameters[resource->declaration - entry->parameters.items] =
                (resource->is_holder ? argument_buffer_value : argument_value)(msl, resource);
    }
}
