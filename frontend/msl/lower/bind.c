// Gives each resource of the entry point the value that the target binds to it.
#include "frontend/msl/lower/internal.h"
#include "frontend/msl/lower/object.h"
#include "frontend/msl/lower/root_table.h"
#include "frontend/msl/lower/stage.h"
#include "ir/descriptor.h"

static Origin *new_origin(Lowering *lowering, OriginKind kind, uint32_t object, Origin *held) {
    return arena_copy(lowering->arena, &(Origin){kind, object, held}, sizeof(Origin));
}

static Origin *unbound_origin(Lowering *lowering, const Declaration *declaration) {
    Origin *origin = new_origin(lowering, ORIGIN_UNBOUND, 0, NULL);
    origin->name = declaration->name ? declaration->name->text : "";
    return origin;
}

Value lower_unbound(Lowering *lowering, const Declaration *declaration) {
    Value value = lower_lvalue(declaration->type, declaration->qualifiers, ir_poison(lowering->ir, 64),
                               unbound_origin(lowering, declaration));
    if (declaration->type->kind == TYPE_REFERENCE) {
        value.type = declaration->type->element;
        value.qualifiers = declaration->type->qualifiers;
    }
    value.qualifiers |= value.qualifiers & SPACES ? 0 : SPACE_THREAD;
    return value;
}

void lower_stop_unbound(Lowering *lowering, const Origin *origin) {
    if (origin->attribute)
        msl_unsupported(lowering->msl, "the input [[%s]]", origin->attribute);
    if (origin->is_auxiliary)
        msl_unsupported(lowering->msl, "the argument %s", origin->name);
    lowering->msl->diagnostics->result->line = lowering->msl->at->line;
    lowering->msl->diagnostics->result->column = lowering->msl->at->column;
    diagnostics_stop(
        lowering->msl->diagnostics, VERDICT_UNKNOWN,
        "the MSL uses `%s`, which matches nothing in the module; if it is a descriptor, say which with --bind "
        "%s=SET.BINDING",
        origin->name, origin->name);
}

static const Binding *binding_of(const Lowering *lowering, const Resource *resource) {
    return &lowering->target->bindings.items[resource - lowering->interface->resources.items];
}

static const DeclaredResource *declared_as(const Lowering *lowering, const Resource *resource) {
    return &lowering->interface->declared->resources.items[resource - lowering->interface->resources.items];
}

static uint32_t object_of(const Lowering *lowering, const Resource *resource) {
    return world_object_of(lowering->world, binding_of(lowering, resource)->variable);
}

Value lower_bind_workgroup(Lowering *lowering, const Declaration *declaration) {
    for (uint32_t i = 0; i < lowering->interface->resources.count; i++) {
        const Resource *resource = &lowering->interface->resources.items[i];
        if (resource->declaration == declaration && binding_of(lowering, resource)->kind == SLOT_WORKGROUP_BYTES &&
            declaration->type->kind == TYPE_ARRAY)
            return lower_workgroup_bytes(lowering, declaration);
        if (resource->declaration != declaration || binding_of(lowering, resource)->kind != SLOT_THREADGROUP)
            continue;
        uint32_t object = object_of(lowering, resource);
        bool is_argument = declaration->type->kind == TYPE_REFERENCE;
        return lower_lvalue(is_argument ? declaration->type->element : declaration->type,
                            is_argument ? declaration->type->qualifiers : declaration->qualifiers,
                            ir_workgroup_variable(lowering->ir, object, declared_as(lowering, resource)->shape),
                            new_origin(lowering, ORIGIN_OBJECT, object, NULL));
    }
    return lower_unbound(lowering, declaration);
}

static DescriptorPlace place_of(const Lowering *lowering, uint32_t object) {
    const WorldObject *it = &lowering->world->objects.items[object];
    return (DescriptorPlace){it->set, it->binding};
}

typedef IrValue DescriptorWord(IrBuilder *builder, IrValue descriptor);

// The word of the object's descriptor in the slot, if that is one of the `count` from `first` on.
static IrValue word_in_range(Lowering *lowering, DescriptorWord *word, uint32_t object, IrValue slot, uint32_t first,
                             uint32_t count, uint32_t first_element, IrValue otherwise) {
    IrBuilder *ir = lowering->ir;
    IrValue place = ir_binary(ir, OP_SUB, slot, ir_constant(ir, 32, first));
    IrValue is_it = ir_binary(ir, OP_ULT, place, ir_constant(ir, 32, count));
    uint64_t known;
    if (ir_is_constant(ir, is_it, &known) && !known)
        return otherwise;
    IrValue element = count > 1 ? place : ir_constant(ir, 32, first_element);
    return ir_select(ir, is_it, word(ir, ir_object(ir, object, element)), otherwise);
}

// Where the ranges of two dynamic buffers overlap, the word is the earlier one's, and serves both.
static IrValue dynamic_offset(Lowering *lowering, IrValue slot) {
    const DescriptorPlaces *places = &lowering->target->resources.dynamic_buffers;
    if (!places->count && lowering->target->is_pipeline_open) {
        diagnostics_limit(lowering->msl->diagnostics, "dynamic offsets other than 0, which the pipeline layout places");
        return ir_constant(lowering->ir, 32, 0);
    }
    if (!places->count)
        msl_unsupported(lowering->msl, "dynamic offsets, with no --msl-dynamic-buffer to say whose they are");
    IrValue offset = ir_poison(lowering->ir, 32);
    for (uint32_t object = lowering->world->objects.count, position; object-- > 0;) {
        const WorldObject *it = &lowering->world->objects.items[object];
        if (it->kind == OBJECT_BUFFER && it->used && target_find_place(places, place_of(lowering, object), &position))
            offset = word_in_range(lowering, ir_dynamic_offset, object, slot, position, it->elements, 0, offset);
    }
    return offset;
}

IrValue lower_slot_word(Lowering *lowering, const Origin *origin, IrValue slot) {
    if (origin->words == SLOT_DYNAMIC_OFFSETS)
        return dynamic_offset(lowering, slot);
    bool is_size = origin->words == SLOT_BUFFER_SIZES;
    IrValue word = ir_poison(lowering->ir, 32);
    // A table takes one index, and has the words from there on that no other resource has. So tables come first.
    for (uint32_t tables = 2; tables-- > 0;) {
        for (uint32_t i = 0; i < lowering->interface->resources.count; i++) {
            const Resource *resource = &lowering->interface->resources.items[i];
            const DeclaredResource *declared = declared_as(lowering, resource);
            const Binding *binding = binding_of(lowering, resource);
            if (declared->holder != origin->object || binding->kind != (is_size ? SLOT_BUFFER : SLOT_TEXTURE))
                continue;
            uint32_t object = object_of(lowering, resource);
            bool is_table = !declared->is_array && (declared->is_table || declared->is_void) &&
                            !lowering->world->objects.items[object].elements;
            uint32_t count = is_table ? UINT32_MAX - declared->index : declared->is_array ? declared->count : 1;
            if (is_table == tables)
                word = word_in_range(lowering, is_size ? ir_buffer_size : ir_image_swizzle, object, slot,
                                     declared->index, count, binding->element, word);
        }
    }
    return word;
}

IrValue lower_descriptor(Lowering *lowering, const Origin *origin, IrValue element) {
    IrBuilder *ir = lowering->ir;
    IrValue descriptor = ir_object(ir, origin->object, element);
    uint32_t position;
    if (origin->is_dynamic && target_find_place(&lowering->target->resources.dynamic_buffers,
                                                place_of(lowering, origin->object), &position)) {
        IrValue offset = dynamic_offset(lowering, ir_binary(ir, OP_ADD, element, ir_constant(ir, 32, position)));
        descriptor = ir_advance(ir, descriptor, ir_unary(ir, OP_NEG, ir_convert(ir, OP_ZEXT, offset, 64)), false, 1);
    }
    if (!origin->length)
        return descriptor;
    IrValue is_inside = ir_binary(ir, OP_ULT, element, ir_constant(ir, 32, origin->length));
    return ir_poison_if(ir, ir_unary(ir, OP_NOT, is_inside), descriptor);
}

bool lower_suits_table(const Lowering *lowering, const Origin *table, const Type *entry) {
    TargetNumber rich = lowering->target->resources.rich_descriptors;
    if (table->kind != ORIGIN_DESCRIPTORS || rich.basis != BASIS_STATED)
        return true;
    const WorldObject *object = &lowering->world->objects.items[table->object];
    bool has_size = rich.value && object->kind == OBJECT_BUFFER && !object->uniform && !object->elements;
    return has_size == (entry->kind == TYPE_STRUCT && entry->record->fields.count > 1);
}

static void note_declaration(Lowering *lowering, const Resource *resource, const WorldObject *object) {
    lowering->msl->at = resource->declaration->at;
    if (resource->leaf->kind == TYPE_TEXTURE && object->image.scalar != msl_scalar_shape(resource->leaf->scalar))
        msl_note(lowering->msl, "texture-cast",
                 "a texture is declared with another type of element than its image has");
}

// The origin of the memory that holds the resource's descriptors.
static Origin *bind(Lowering *lowering, const Resource *resource) {
    const Binding *binding = binding_of(lowering, resource);
    const DeclaredResource *declared = declared_as(lowering, resource);
    bool has_words = binding->kind == SLOT_BUFFER_SIZES || binding->kind == SLOT_DYNAMIC_OFFSETS ||
                     (binding->kind == SLOT_SWIZZLES && lowering->target->resources.swizzles_samples.value);
    if (has_words && resource->leaf->kind == TYPE_POINTER) {
        Origin *origin = new_origin(lowering, ORIGIN_BUFFER_SIZES, declared->holder, NULL);
        origin->words = binding->kind;
        return origin;
    }
    if (!binding->variable) {
        Origin *origin = unbound_origin(lowering, resource->declaration);
        origin->is_auxiliary = binding->kind != SLOT_UNKNOWN;
        return origin;
    }
    uint32_t object = object_of(lowering, resource);
    if (lowering->world->objects.items[object].used)
        note_declaration(lowering, resource, &lowering->world->objects.items[object]);
    Origin *origin =
        new_origin(lowering, ORIGIN_DESCRIPTORS, object, new_origin(lowering, ORIGIN_OBJECT, object, NULL));
    origin->is_dynamic = declared->holder && binding->kind == SLOT_BUFFER;
    if (declared->is_array && !declared->is_inline && declared->count < lowering->world->objects.items[object].elements)
        origin->length = declared->count;
    return origin;
}

static Value pointer_variable(Lowering *lowering, const Declaration *declaration, IrValue address, Origin *origin) {
    Value pointer = lower_value(declaration->type, address);
    pointer.origin = origin;
    return lower_variable(lowering, declaration, &pointer);
}

// Poison if the module has no such buffer.
static IrValue size_at(Lowering *lowering, uint32_t position, uint32_t element) {
    const DescriptorPlaces *places = &lowering->target->resources.sized_buffers;
    for (uint32_t object = 0; position < places->count && object < lowering->world->objects.count; object++) {
        const WorldObject *it = &lowering->world->objects.items[object];
        if (it->kind == OBJECT_BUFFER && !it->is_stage_buffer && it->set == places->items[position].set &&
            it->binding == places->items[position].binding)
            return ir_buffer_size(lowering->ir,
                                  ir_object(lowering->ir, object, ir_constant(lowering->ir, 32, element)));
    }
    return ir_poison(lowering->ir, 32);
}

static void fill_size_list(Lowering *lowering, const Value *list) {
    for (uint32_t i = 0; i < list->type->record->fields.count; i++) {
        Value member = lower_field(lowering, list, i);
        bool is_array = member.type->kind == TYPE_ARRAY;
        for (uint32_t element = 0; element < (is_array ? member.type->count : 1); element++) {
            Value place = is_array ? lower_part(lowering, &member, element) : member;
            ir_store(lowering->ir, place.address, size_at(lowering, i, element));
        }
    }
}

// Nothing can write to the sizes, so a local copy serves.
static Value sizes_value(Lowering *lowering, const Declaration *declaration, SlotKind kind) {
    const Type *type = declaration->type;
    Value list = lower_local(lowering, type->element);
    if (kind == SLOT_SIZE_LIST)
        fill_size_list(lowering, &list);
    for (uint32_t i = 0; kind == SLOT_SIZE_TABLE && i < msl_size_of(lowering->msl, list.type) / 4; i++)
        ir_store(lowering->ir, ir_offset(lowering->ir, list.address, i * 4), size_at(lowering, i, 0));
    return type->kind == TYPE_POINTER ? pointer_variable(lowering, declaration, list.address, list.origin)
                                      : lower_lvalue(type->element, type->qualifiers, list.address, list.origin);
}

static Value root_table_value(Lowering *lowering, const Declaration *declaration) {
    const Type *type = declaration->type;
    IrValue start = ir_constant(lowering->ir, 64, 0);
    Origin *origin = new_origin(lowering, ORIGIN_ROOT_TABLE, 0, NULL);
    lowering->has_root_table = true;
    return type->kind == TYPE_POINTER ? pointer_variable(lowering, declaration, start, origin)
                                      : lower_lvalue(type->element, type->qualifiers, start, origin);
}

static Value argument_value(Lowering *lowering, const Resource *resource) {
    const Declaration *declaration = resource->declaration;
    const Type *type = declaration->type;
    const Binding *binding = binding_of(lowering, resource);
    if (binding->kind == SLOT_DISPATCH_BASE)
        return lower_dispatch_base(lowering, declaration);
    if (binding->kind == SLOT_ROOT_TABLE)
        return root_table_value(lowering, declaration);
    if (binding->kind == SLOT_SIZE_LIST || binding->kind == SLOT_SIZE_TABLE)
        return sizes_value(lowering, declaration, binding->kind);
    Origin *origin = bind(lowering, resource);
    IrValue start = ir_constant(lowering->ir, 64, binding->element);
    if (origin->kind == ORIGIN_UNBOUND) {
        Value value = lower_unbound(lowering, declaration);
        value.origin = origin;
        return value;
    }
    if (type->kind != TYPE_POINTER && type->kind != TYPE_REFERENCE)
        return lower_lvalue(type, declaration->qualifiers | SPACE_THREAD, start, origin);
    if (origin->kind == ORIGIN_BUFFER_SIZES || (type->kind == TYPE_POINTER && binding->is_table))
        return pointer_variable(lowering, declaration, start, origin);
    IrValue address = ir_object(lowering->ir, origin->object, ir_constant(lowering->ir, 32, binding->element));
    return type->kind == TYPE_POINTER ? pointer_variable(lowering, declaration, address, origin->held)
                                      : lower_lvalue(type->element, type->qualifiers, address, origin->held);
}

// Its members are the resources that follow it.
static Value argument_buffer_value(Lowering *lowering, const Resource *buffer) {
    const Type *type = buffer->declaration->type;
    Origin *origin = new_origin(lowering, ORIGIN_ARGUMENT_BUFFER, 0, NULL);
    origin->layout = buffer->leaf->record;
    origin->members = arena_array(lowering->arena, Origin *, origin->layout->fields.count);
    for (uint32_t i = 0; i < origin->layout->fields.count; i++) {
        const Resource *member = &buffer[i + 1];
        Origin *table = bind(lowering, member);
        if (table->kind == ORIGIN_DESCRIPTORS &&
            (binding_of(lowering, member)->element ||
             (declared_as(lowering, member)->is_array && !msl_is_descriptor(member->leaf))))
            table = unbound_origin(lowering, member->declaration);
        origin->members[i] =
            table->kind == ORIGIN_DESCRIPTORS && !msl_is_descriptor(member->leaf) ? table->held : table;
    }
    IrValue start = ir_constant(lowering->ir, 64, 0);
    return type->kind == TYPE_POINTER ? pointer_variable(lowering, buffer->declaration, start, origin)
                                      : lower_lvalue(type->element, type->qualifiers, start, origin);
}

static Value threadgroup_struct_value(Lowering *lowering, const Declaration *parameter) {
    Origin *origin = new_origin(lowering, ORIGIN_ARGUMENT_BUFFER, 0, NULL);
    origin->layout = parameter->type->element->record;
    origin->members = arena_array(lowering->arena, Origin *, origin->layout->fields.count);
    for (uint32_t i = 0; i < origin->layout->fields.count; i++)
        origin->members[i] = lower_bind_workgroup(lowering, &origin->layout->fields.items[i]).origin;
    return pointer_variable(lowering, parameter, ir_constant(lowering->ir, 64, 0), origin);
}

// Two arguments of one type would be taken for the same memory.
static bool has_twin(const Function *entry, const Declaration *parameter) {
    for (const Declaration *it = entry->parameters.items; it < vector_end(&entry->parameters); it++)
        if (it != parameter && msl_holds_threadgroup_variables(entry, it) &&
            it->type->element->record == parameter->type->element->record)
            return true;
    return false;
}

void lower_bind_resources(Lowering *lowering, const Function *entry, Value *parameters) {
    for (uint32_t i = 0; i < lowering->interface->resources.count; i++) {
        const Resource *resource = &lowering->interface->resources.items[i];
        const DeclaredResource *declared = declared_as(lowering, resource);
        if (!declared->holder && declared->kind != DECLARED_THREADGROUP)
            parameters[resource->declaration - entry->parameters.items] =
                (declared->kind == DECLARED_ARGUMENT_BUFFER ? argument_buffer_value : argument_value)(lowering,
                                                                                                      resource);
    }
    for (uint32_t i = 0; i < entry->parameters.count; i++) {
        const Declaration *parameter = &entry->parameters.items[i];
        if (msl_is_threadgroup_argument(parameter))
            parameters[i] = lower_bind_workgroup(lowering, parameter);
        else if (msl_holds_threadgroup_variables(entry, parameter) && !has_twin(entry, parameter))
            parameters[i] = threadgroup_struct_value(lowering, parameter);
    }
    lower_stage_buffers(lowering, entry, parameters);
}
