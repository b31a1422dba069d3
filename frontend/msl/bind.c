// Gives each resource of the entry point the value that the target binds to it.
#include "frontend/msl/bind.h"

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
    if (origin->is_auxiliary)
        msl_unsupported(msl, "the argument %s", origin->name);
    msl->diagnostics->result->line = msl->at->line;
    msl->diagnostics->result->column = msl->at->column;
    diagnostics_stop(
        msl->diagnostics, VERDICT_UNKNOWN,
        "the MSL uses `%s`, which matches nothing in the module; if it is a descriptor, say which with --bind "
        "%s=SET.BINDING",
        origin->name, origin->name);
}

static const Binding *binding_of(const Msl *msl, const Resource *resource) {
    return &msl->target->bindings.items[resource - msl->binder->resources.items];
}

static const DeclaredResource *declared_as(const Msl *msl, const Resource *resource) {
    return &msl->binder->declared->resources.items[resource - msl->binder->resources.items];
}

static uint32_t object_of(const Msl *msl, const Resource *resource) {
    return world_object_of(msl->world, binding_of(msl, resource)->variable);
}

Value msl_bind_workgroup(Msl *msl, const Declaration *declaration) {
    msl_size_of(msl, declaration->type);
    for (uint32_t i = 0; i < msl->binder->resources.count && !msl->unreached; i++) {
        const Resource *resource = &msl->binder->resources.items[i];
        // It was first read at file scope, where its type might be another.
        if (resource->declaration->at != declaration->at || binding_of(msl, resource)->kind != SLOT_THREADGROUP ||
            !msl_same_type(resource->leaf, declaration->type))
            continue;
        uint32_t object = object_of(msl, resource);
        return msl_lvalue(declaration->type, declaration->qualifiers,
                          ir_workgroup_variable(msl->ir, object, declared_as(msl, resource)->shape),
                          new_origin(msl, ORIGIN_OBJECT, object, NULL));
    }
    return msl_unbound(msl, declaration);
}

IrValue msl_size_of_slot(Msl *msl, uint32_t holder, IrValue slot) {
    IrBuilder *ir = msl->ir;
    IrValue size = ir_poison(ir, 32);
    for (uint32_t i = 0; i < msl->binder->resources.count; i++) {
        const Resource *resource = &msl->binder->resources.items[i];
        const DeclaredResource *buffer = declared_as(msl, resource);
        if (buffer->holder != holder || binding_of(msl, resource)->kind != SLOT_BUFFER)
            continue;
        IrValue place = ir_binary(ir, OP_SUB, slot, ir_constant(ir, 32, buffer->index));
        IrValue is_it = ir_binary(ir, OP_ULT, place, ir_constant(ir, 32, buffer->count));
        uint64_t known;
        if (ir_is_constant(ir, is_it, &known) && !known)
            continue;
        IrValue element = buffer->is_array ? place : ir_constant(ir, 32, binding_of(msl, resource)->element);
        size = ir_select(ir, is_it, ir_buffer_size(ir, ir_object(ir, object_of(msl, resource), element)), size);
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
        if (has_order_group(other) && binding_of(msl, other)->variable == binding_of(msl, resource)->variable)
            return true;
    }
    return !any;
}

static void note_declaration(Msl *msl, const Resource *resource, const WorldObject *object) {
    uint32_t qualifiers = resource->leaf->qualifiers;
    SlotKind kind = binding_of(msl, resource)->kind;
    bool is_memory = (kind == SLOT_BUFFER || kind == SLOT_BACKING) && (qualifiers & SPACE_DEVICE) &&
                     resource->leaf->element->kind != TYPE_VOID;
    bool has_coherence = msl->version >= 30200;
    msl->at = resource->declaration->at;
    if (resource->leaf->kind == TYPE_TEXTURE && object->image.scalar != msl_scalar_shape(resource->leaf->scalar))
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
    const Binding *binding = binding_of(msl, resource);
    if (binding->kind == SLOT_BUFFER_SIZES && resource->leaf->kind == TYPE_POINTER)
        return new_origin(msl, ORIGIN_BUFFER_SIZES, declared_as(msl, resource)->holder, NULL);
    if (!binding->variable) {
        Origin *origin = unbound_origin(msl, resource->declaration);
        origin->is_auxiliary = binding->kind != SLOT_UNKNOWN;
        return origin;
    }
    uint32_t object = object_of(msl, resource);
    if (msl->world->objects.items[object].used)
        note_declaration(msl, resource, &msl->world->objects.items[object]);
    return new_origin(msl, ORIGIN_DESCRIPTORS, object, new_origin(msl, ORIGIN_OBJECT, object, NULL));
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
    const Binding *binding = binding_of(msl, resource);
    IrValue start = ir_constant(msl->ir, 64, binding->element);
    if (origin->kind == ORIGIN_UNBOUND) {
        Value value = msl_unbound(msl, declaration);
        value.origin = origin;
        return value;
    }
    if (type->kind != TYPE_POINTER && type->kind != TYPE_REFERENCE)
        return msl_lvalue(type, declaration->qualifiers | SPACE_THREAD, start, origin);
    if (origin->kind == ORIGIN_BUFFER_SIZES || (type->kind == TYPE_POINTER && binding->is_table))
        return pointer_variable(msl, declaration, start, origin);
    IrValue address = ir_object(msl->ir, origin->object, ir_constant(msl->ir, 32, binding->element));
    return type->kind == TYPE_POINTER ? pointer_variable(msl, declaration, address, origin->held)
                                      : msl_lvalue(type->element, type->qualifiers, address, origin->held);
}

// Its members are the resources that follow it.
static Value argument_buffer_value(Msl *msl, const Resource *buffer) {
    const Type *type = buffer->declaration->type;
    Origin *origin = new_origin(msl, ORIGIN_ARGUMENT_BUFFER, 0, NULL);
    origin->layout = buffer->leaf->record;
    origin->members = arena_array(msl->arena, Origin *, origin->layout->fields.count);
    for (uint32_t i = 0; i < origin->layout->fields.count; i++) {
        const Resource *member = &buffer[i + 1];
        Origin *table = bind(msl, member);
        if (table->kind == ORIGIN_DESCRIPTORS &&
            (binding_of(msl, member)->element ||
             (declared_as(msl, member)->is_array && !msl_is_descriptor(member->leaf))))
            table = unbound_origin(msl, member->declaration);
        origin->members[i] =
            table->kind == ORIGIN_DESCRIPTORS && !msl_is_descriptor(member->leaf) ? table->held : table;
    }
    IrValue start = ir_constant(msl->ir, 64, 0);
    return type->kind == TYPE_POINTER ? pointer_variable(msl, buffer->declaration, start, origin)
                                      : msl_lvalue(type->element, type->qualifiers, start, origin);
}

void msl_bind_resources(Msl *msl, const Function *entry, Value *parameters) {
    for (uint32_t i = 0; i < msl->binder->resources.count; i++) {
        const Resource *resource = &msl->binder->resources.items[i];
        const DeclaredResource *declared = declared_as(msl, resource);
        if (!declared->holder && declared->kind != DECLARED_THREADGROUP)
            parameters[resource->declaration - entry->parameters.items] =
                (declared->kind == DECLARED_ARGUMENT_BUFFER ? argument_buffer_value : argument_value)(msl, resource);
    }
}
