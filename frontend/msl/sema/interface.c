// The rules for an entry point, and the list of what it declares: chapter 5 of the MSL specification.
#include "frontend/msl/sema/interface.h"

#include "frontend/msl/sema/internal.h"

// The descriptor that a template's struct starts with, or NULL if the type is not of that kind.
static const Type *wrapped_descriptor(const Type *type) {
    if (type->kind != TYPE_STRUCT || !type->record->template || !type->record->fields.count)
        return NULL;
    const Type *first = type->record->fields.items[0].type;
    return msl_is_descriptor(first) ? first : NULL;
}

ShapeKind msl_scalar_shape(Scalar scalar) {
    return msl_scalar_is_float(scalar) ? SHAPE_FLOAT : msl_scalar_is_signed(scalar) ? SHAPE_INT : SHAPE_UINT;
}

static Shape *shape_of(Msl *msl, const Type *type) {
    if (type->kind == TYPE_ATOMIC)
        return shape_of(msl, type->element);
    if (type->kind == TYPE_STRUCT && type->record->shape)
        return type->record->shape;
    if (type->kind == TYPE_POINTER && !(type->qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)))
        msl_unsupported(msl, "a pointer in a buffer that points to neither device nor constant memory");
    Shape *shape = arena_new(msl->arena, Shape);
    *shape = (Shape){SHAPE_POINTER, msl_size_of(msl, type)};
    if (type->kind == TYPE_STRUCT) {
        const Declarations *fields = &type->record->fields;
        *shape = (Shape){SHAPE_STRUCT, shape->size, fields->count, .name = type->name,
                         .members = arena_array(msl->arena, ShapeMember, fields->count)};
        for (uint32_t i = 0; i < fields->count; i++)
            shape->members[i] = (ShapeMember){fields->items[i].name->text, fields->items[i].offset,
                                              shape_of(msl, fields->items[i].type)};
        type->record->shape = shape;
    } else if (type->kind == TYPE_VECTOR || type->kind == TYPE_MATRIX || type->kind == TYPE_ARRAY) {
        ShapeKind kind = type->kind == TYPE_VECTOR  ? SHAPE_VECTOR
                         : type->kind == TYPE_ARRAY ? SHAPE_ARRAY
                                                    : SHAPE_MATRIX;
        Shape *element = shape_of(msl, type->element);
        *shape = (Shape){kind, shape->size, type->count, element->size, element};
    } else if (type->kind == TYPE_SCALAR) {
        shape->kind = msl_scalar_shape(type->scalar);
    }
    return shape;
}

static const char *slot_word(DeclaredKind kind) {
    return kind == DECLARED_TEXTURE ? "texture" : kind == DECLARED_SAMPLER ? "sampler" : "buffer";
}

static void check_slots(Msl *msl, const Interface *interface, const DeclaredResource *resource) {
    const DeclaredInterface *declared = interface->declared;
    for (uint32_t i = 0; i < declared->resources.count && resource->has_index; i++) {
        const DeclaredResource *other = &declared->resources.items[i];
        msl_step(msl);
        if (!other->has_index || other->holder != resource->holder ||
            (!resource->holder && strcmp(slot_word(other->kind), slot_word(resource->kind)) != 0) ||
            (resource->index - other->index >= other->count && other->index - resource->index >= resource->count))
            continue;
        const char *word = resource->holder ? "id" : slot_word(resource->kind);
        msl_reject(msl, "duplicate-binding", resource->is_atomic || other->is_atomic ? "backing buffer" : word,
                   "[[%s(%u)]] is taken already", word,
                   resource->index > other->index ? resource->index : other->index);
    }
}

// Each member of a struct, and each element of an array, has an id of its own. [MSL, Argument Buffers]
static uint32_t count_ids(Msl *msl, const Type *type) {
    msl_step(msl);
    if (type->kind == TYPE_ARRAY)
        return type->count * count_ids(msl, type->element);
    uint32_t count = type->kind != TYPE_STRUCT;
    for (uint32_t i = 0; type->kind == TYPE_STRUCT && i < type->record->fields.count; i++)
        count += count_ids(msl, type->record->fields.items[i].type);
    return count;
}

// The lowest id that the next member of that argument buffer may have.
static uint32_t next_id(const Interface *interface, uint32_t holder) {
    const DeclaredResource *last = &vector_last(&interface->declared->resources);
    return last->holder == holder ? last->index + last->count : 0;
}

static void place_member(Msl *msl, const Interface *interface, DeclaredResource *member, const Type *leaf) {
    if (member->is_inline)
        member->count *= count_ids(msl, leaf);
    if (!member->has_index)
        member->index = next_id(interface, member->holder);
    member->has_index = true;
}

// Metal's compiler says "attribute 'id' set location to N, but minimum is M".
static void check_order(Msl *msl, const Interface *interface, const DeclaredResource *resource) {
    if (resource->holder && resource->index < next_id(interface, resource->holder))
        msl_reject(msl, "attribute", "id order", "[[id(%u)]] comes after [[id(%u)]], and ids must increase",
                   resource->index, next_id(interface, resource->holder) - 1);
}

// A table holds its textures wrapped. Any other type is returned as it is.
static const Type *texture_in(const Type *leaf) {
    return leaf->kind == TYPE_POINTER && wrapped_descriptor(leaf->element) ? wrapped_descriptor(leaf->element) : leaf;
}

static void add(Msl *msl, Interface *interface, DeclaredResource resource, const Declaration *declaration,
                const Type *leaf) {
    resource.name = declaration->name ? declaration->name->text : "";
    resource.line = declaration->at->line;
    vector_push(msl->arena, &interface->declared->resources, resource);
    vector_push(msl->arena, &interface->resources, (Resource){declaration, leaf, texture_in(leaf)->coherent});
}

static void declare_resource(Sema *sema, Interface *interface, const Declaration *declaration, uint32_t holder) {
    Msl *msl = sema->msl;
    DeclaredResource resource = {.holder = holder, .count = 1};
    const Type *leaf = declaration->type;
    msl->at = declaration->at;
    for (; leaf->kind == TYPE_ARRAY; leaf = leaf->element) {
        resource.count *= leaf->count;
        resource.is_array = true;
    }
    const Type *inner = leaf->kind == TYPE_POINTER ? leaf->element : leaf;
    if (inner->kind == TYPE_STRUCT && inner->record->template)
        sema_complete(sema, inner);
    leaf = wrapped_descriptor(leaf) ? wrapped_descriptor(leaf) : leaf;
    inner = leaf->kind == TYPE_POINTER || leaf->kind == TYPE_REFERENCE ? leaf->element : leaf;
    const Type *texture = texture_in(leaf);
    if (texture->kind == TYPE_TEXTURE) {
        resource.texture_type = msl_type_text(msl, texture);
        resource.texture = (ImageType){texture->form->dim,
                                       texture->form->arrayed,
                                       texture->form->multisampled,
                                       texture->form->depth,
                                       .scalar = msl_scalar_shape(texture->scalar),
                                       .width = msl_scalar_width(texture->scalar)};
    }
    if (leaf->kind == TYPE_TEXTURE) {
        resource.kind = DECLARED_TEXTURE;
    } else if (leaf->kind == TYPE_SAMPLER) {
        resource.kind = DECLARED_SAMPLER;
    } else {
        resource.is_void = inner->kind == TYPE_VOID;
        resource.is_table = leaf->kind == TYPE_POINTER && wrapped_descriptor(inner);
        resource.is_inline = holder && leaf->kind == TYPE_STRUCT;
        resource.is_atomic = inner->kind == TYPE_ATOMIC;
        resource.is_constant = leaf->qualifiers & SPACE_CONSTANT;
        bool has_size = inner->kind == TYPE_STRUCT
                            ? inner->record->state == RECORD_COMPLETE && !inner->record->has_unknown_layout
                            : msl_is_numeric(inner);
        resource.shape = has_size ? shape_of(msl, inner) : NULL;
    }
    for (DeclaredKind kind = DECLARED_BUFFER; !holder && inner->kind != TYPE_UNMODELLED && kind <= DECLARED_SAMPLER;
         kind++)
        if (kind != resource.kind && msl_find_attribute(&declaration->attributes, slot_word(kind)))
            msl_reject(msl, "attribute", slot_word(kind), "[[%s]] does not go with %s", slot_word(kind),
                       msl_type_text(msl, declaration->type));
    const Attribute *attribute = msl_find_attribute(&declaration->attributes, holder ? "id" : slot_word(resource.kind));
    resource.has_index = attribute != NULL;
    resource.index = attribute ? msl_attribute_number(msl, attribute) : 0;
    if (holder)
        place_member(msl, interface, &resource, leaf);
    check_slots(msl, interface, &resource);
    check_order(msl, interface, &resource);
    add(msl, interface, resource, declaration, leaf);
}

static bool is_resource(const Declaration *parameter) {
    const Type *type = msl_innermost_type(parameter->type);
    return type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER ||
           ((type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE) &&
            (type->qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)));
}

bool msl_is_threadgroup_argument(const Declaration *parameter) {
    return parameter->type->kind == TYPE_REFERENCE && (parameter->type->qualifiers & SPACE_THREADGROUP);
}

// A kernel with [[stage_in]] may keep an array of those inputs behind such a pointer.
bool msl_holds_threadgroup_variables(const Function *entry, const Declaration *parameter) {
    for (const Declaration *it = entry->parameters.items; it < vector_end(&entry->parameters); it++)
        if (msl_find_attribute(&it->attributes, "stage_in"))
            return false;
    const Type *type = parameter->type;
    return type->kind == TYPE_POINTER && (type->qualifiers & SPACE_THREADGROUP) && type->element->kind == TYPE_STRUCT;
}

static void declare_threadgroup(Msl *msl, Interface *interface, const Declaration *variable, const Type *type) {
    msl->at = variable->at;
    add(msl, interface, (DeclaredResource){DECLARED_THREADGROUP, .shape = shape_of(msl, type)}, variable, type);
}

static void declare_threadgroup_memory(Sema *sema, Interface *interface) {
    const Function *entry = interface->entry;
    for (const Declaration *it = entry->parameters.items; it < vector_end(&entry->parameters); it++) {
        sema->msl->at = it->at;
        if (msl_is_threadgroup_argument(it))
            declare_threadgroup(sema->msl, interface, it, it->type->element);
        if (!msl_holds_threadgroup_variables(entry, it))
            continue;
        const Declarations *members = &sema_complete(sema, it->type->element)->fields;
        for (const Declaration *member = members->items; member < vector_end(members); member++)
            declare_threadgroup(sema->msl, interface, member, member->type);
    }
    for (uint32_t i = 0; i < entry->threadgroup_variables.count; i++)
        declare_threadgroup(sema->msl, interface, entry->threadgroup_variables.items[i],
                            entry->threadgroup_variables.items[i]->type);
}

static bool is_argument_buffer(const Type *type) {
    for (uint32_t i = 0; type && type->kind == TYPE_STRUCT && i < type->record->fields.count; i++)
        if (msl_find_attribute(&type->record->fields.items[i].attributes, "id"))
            return true;
    return false;
}

static void declare_parameter(Sema *sema, Interface *interface, const Declaration *parameter) {
    Msl *msl = sema->msl;
    declare_resource(sema, interface, parameter, 0);
    const Type *type = parameter->type->kind == TYPE_REFERENCE ? parameter->type->element : parameter->viewed_as;
    if (!is_argument_buffer(type))
        return;
    DeclaredResource *buffer = &vector_last(&interface->declared->resources);
    buffer->kind = DECLARED_ARGUMENT_BUFFER;
    buffer->shape = type->record->has_unknown_layout ? NULL : shape_of(msl, type);
    vector_last(&interface->resources).leaf = type;
    for (uint32_t i = 0, holder = interface->resources.count; i < type->record->fields.count; i++)
        declare_resource(sema, interface, &type->record->fields.items[i], holder);
}

static void declare_parameters(Sema *sema, Interface *interface) {
    const Declarations *parameters = &interface->entry->parameters;
    interface->resources.count = interface->declared->resources.count = 0;
    for (uint32_t i = 0; i < parameters->count; i++)
        if (is_resource(&parameters->items[i]))
            declare_parameter(sema, interface, &parameters->items[i]);
}

const MetalBuiltIn *msl_find_built_in(const Attributes *attributes, bool is_output) {
    const MetalBuiltIn *found = NULL;
    for (uint32_t i = 0; i < attributes->count && !found; i++)
        found = metal_built_in(attributes->items[i].name->name->text, is_output);
    return found;
}

static void check_input(Msl *msl, const Declaration *input) {
    const MetalBuiltIn *built_in = msl_find_built_in(&input->attributes, false);
    const Type *type = input->type;
    msl->at = input->at;
    if (built_in && (!msl_is_numeric(type) || type->count > built_in->lanes ||
                     msl_scalar_is_float(type->scalar) != (metal_built_in_scalar(built_in) == MSL_FLOAT)))
        msl_reject(msl, "attribute", built_in->attribute, "[[%s]] does not go with %s", built_in->attribute,
                   msl_type_text(msl, type));
}

static void check_signature(Sema *sema, const Function *entry) {
    Msl *msl = sema->msl;
    for (uint32_t i = 0; i < entry->parameters.count; i++) {
        const Declaration *parameter = &entry->parameters.items[i];
        check_input(msl, parameter);
        if (!msl_find_attribute(&parameter->attributes, "stage_in") || parameter->type->kind != TYPE_STRUCT)
            continue;
        const Declarations *members = &sema_complete(sema, parameter->type)->fields;
        for (uint32_t j = 0; j < members->count; j++)
            check_input(msl, &members->items[j]);
    }
}

void sema_check_entry(Sema *sema, Interface *interface) {
    Msl *msl = sema->msl;
    Function *entry = interface->entry;
    msl->at = entry->at;
    if (entry->stage == TOKEN_KERNEL && entry->result.type->kind != TYPE_VOID)
        msl_reject(msl, "entry-point", "result", "a kernel function must return void");
    if (strcmp(entry->name->text, "main") == 0)
        msl_reject(msl, "entry-point", "name", "an entry point cannot be called `main`");
    interface->declared->name = entry->name->text;
    declare_parameters(sema, interface);
    check_signature(sema, entry);
    sema_check_body(sema, entry);
    if (entry->discard && entry->stage != TOKEN_FRAGMENT) {
        msl->at = entry->discard;
        msl_reject(msl, "stage", "discard", "discard_fragment() is called outside a fragment function");
    }
    // Only the body tells that a `void*` is an argument buffer.
    bool has_view = false;
    for (uint32_t i = 0; i < entry->parameters.count; i++)
        has_view |= is_argument_buffer(entry->parameters.items[i].viewed_as);
    if (has_view)
        declare_parameters(sema, interface);
    declare_threadgroup_memory(sema, interface);
}
