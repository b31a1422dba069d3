// Places and values: locals, loads, stores, members, elements and swizzles.
//
// Descriptors and argument buffers are not memory in the IR. Their `Origin` says so, and then an address is only the
// number of an element, and a load yields the descriptor's object.
#include "frontend/msl/lower/root_table.h"

typedef Vector(IrField) Fields;

Value lower_value(const Type *type, IrValue lane) {
    return (Value){type, .lanes = {lane}};
}

Value lower_void(void) {
    return (Value){msl_simple_type(TYPE_VOID)};
}

Value lower_lvalue(const Type *type, uint32_t qualifiers, IrValue address, Origin *origin) {
    return (Value){type, origin, address, qualifiers};
}

static uint32_t lane_offset(const Type *type, uint32_t lane) {
    if (type->kind == TYPE_MATRIX && type->rows == 3)
        lane += lane / 3;
    return lane * ((msl_lane_width(type) + 7) / 8);
}

static void list_fields(Lowering *lowering, const Type *type, uint32_t offset, Fields *fields) {
    msl_step(lowering->msl);
    if (type->kind == TYPE_STRUCT) {
        const Declarations *members = &type->record->fields;
        for (uint32_t i = 0; i < members->count; i++)
            list_fields(lowering, members->items[i].type, offset + members->items[i].offset, fields);
    } else if (type->kind == TYPE_ARRAY) {
        uint32_t stride = msl_size_of(lowering->msl, type->element);
        for (uint32_t i = 0; i < type->count; i++)
            list_fields(lowering, type->element, offset + i * stride, fields);
    }
    for (uint32_t i = 0; i < msl_lane_count(type); i++)
        vector_push(lowering->arena, fields, (IrField){offset + lane_offset(type, i), msl_lane_width(type)});
    if (fields->count > MSL_MAX_SCALARS)
        msl_over_limit(lowering->msl, "size of a variable");
}

Value lower_local(Lowering *lowering, const Type *type) {
    Origin *origin = arena_new(lowering->arena, Origin);
    if (msl_lane_count(type) == 1)
        return lower_lvalue(type, SPACE_THREAD, ir_variable(lowering->ir, msl_lane_width(type)), origin);
    Fields fields = {0};
    msl_size_of(lowering->msl, type);
    list_fields(lowering, type, 0, &fields);
    return lower_lvalue(type, SPACE_THREAD, ir_local(lowering->ir, fields.items, fields.count), origin);
}

static bool has_kind(const Origin *origin, OriginKind kind) {
    return origin && origin->kind == kind;
}

// Whether addresses in there are numbers of elements.
static bool is_table(const Origin *origin) {
    return has_kind(origin, ORIGIN_DESCRIPTORS) || has_kind(origin, ORIGIN_BUFFER_SIZES);
}

// Whether a pointer with this origin would mean something else without it.
static bool must_be_known(const Origin *origin) {
    for (uint32_t i = 0; origin && i < MSL_MAX_TYPE_DEPTH; i++, origin = origin->held)
        if (origin->kind != ORIGIN_LOCAL && origin->kind != ORIGIN_OBJECT)
            return true;
    return false;
}

void lower_hold(Lowering *lowering, Origin *holder, Origin *origin) {
    bool is_local = has_kind(holder, ORIGIN_LOCAL);
    if ((is_local && holder->held == origin && origin))
        return;
    if (is_local && !holder->held && !holder->holds_several && origin) {
        holder->held = origin;
        return;
    }
    if (must_be_known(origin) || (is_local && must_be_known(holder->held)))
        msl_unsupported(lowering->msl, "a choice between pointers to descriptors");
    if (is_local) {
        holder->held = NULL;
        holder->holds_several = true;
    }
}

void lower_require_bound(Lowering *lowering, const Value *value) {
    if (has_kind(value->origin, ORIGIN_UNBOUND))
        lower_stop_unbound(lowering, value->origin);
}

// A bool is a bit in a local, and a byte in shared memory.
static bool is_byte_bool(const Value *place) {
    return msl_lane_width(place->type) == 1 && !(place->qualifiers & SPACE_THREAD) &&
           !has_kind(place->origin, ORIGIN_LOCAL);
}

static IrValue lane_address(Lowering *lowering, const Value *place, uint32_t lane) {
    uint32_t offset = lane_offset(place->type, place->swizzle_count ? place->swizzle[lane] : lane);
    return offset ? ir_offset(lowering->ir, place->address, offset) : place->address;
}

static bool is_shared(const Value *place) {
    return !(place->qualifiers & SPACE_THREAD) && !has_kind(place->origin, ORIGIN_LOCAL);
}

// Call it before the lanes of an access, and give what it returns to ir_guarantee() after them.
static uint32_t begin_access(Lowering *lowering, const Value *place) {
    if (is_shared(place) && !place->swizzle_count && msl_is_numeric(place->type))
        ir_align(lowering->ir, msl_alignment_of(lowering->msl, place->type));
    return ir_guarantee_also(lowering->ir, lower_qualifier_guarantees(place->qualifiers));
}

static Value load_descriptor(Lowering *lowering, const Value *place) {
    const Origin *origin = place->origin;
    const Type *type = place->type;
    IrValue element = ir_convert(lowering->ir, OP_ZEXT, place->address, 32);
    bool is_size = origin->is_sizes || origin->kind == ORIGIN_BUFFER_SIZES;
    if (is_size ? type->kind != TYPE_SCALAR || msl_lane_width(type) != 32 || msl_scalar_is_float(type->scalar)
                : type->kind != TYPE_POINTER && type->kind != TYPE_TEXTURE && type->kind != TYPE_SAMPLER)
        msl_unsupported(lowering->msl, "reading a descriptor as %s", msl_type_class(type));
    if (origin->kind == ORIGIN_BUFFER_SIZES)
        return lower_value(type, lower_slot_word(lowering, origin, element));
    Value value = lower_value(type, lower_descriptor(lowering, origin, element));
    if (is_size)
        return lower_value(type, ir_buffer_size(lowering->ir, value.lanes[0]));
    value.origin = origin->held;
    if (type->kind == TYPE_TEXTURE && lowering->world->objects.items[origin->object].kind != OBJECT_IMAGE)
        msl_unsupported(lowering->msl, "a descriptor that is read as a texture, and is not one");
    return value;
}

Value lower_load(Lowering *lowering, const Value *value) {
    const Type *type = value->type;
    if (!value->address || msl_is_aggregate(type))
        return *value;
    lower_require_bound(lowering, value);
    if (lower_is_offset(value->origin))
        return lower_load_table(lowering, value);
    if (is_table(value->origin))
        return load_descriptor(lowering, value);
    Value result = {msl_unpacked_type(type)};
    uint32_t width = msl_lane_width(type), lanes = msl_lane_count(type);
    bool is_float = width < 64 && msl_scalar_is_float(type->scalar), is_byte = is_byte_bool(value);
    uint32_t outer = begin_access(lowering, value);
    for (uint32_t i = 0; i < lanes; i++) {
        result.lanes[i] = ir_load(lowering->ir, lane_address(lowering, value, i), is_byte ? 8 : width, is_float);
        if (is_byte)
            result.lanes[i] = lower_convert_lane(lowering, result.lanes[i], MSL_UCHAR, MSL_BOOL);
    }
    ir_guarantee(lowering->ir, outer);
    if (type->kind >= TYPE_POINTER && type->kind <= TYPE_SAMPLER && has_kind(value->origin, ORIGIN_LOCAL))
        result.origin = value->origin->held;
    else if ((type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER) && !(value->qualifiers & SPACE_THREAD))
        msl_unsupported(lowering->msl, "a texture or a sampler that is read from a buffer");
    return result;
}

static void copy_aggregate(Lowering *lowering, const Value *place, const Value *value) {
    bool is_struct = place->type->kind == TYPE_STRUCT;
    uint32_t count = is_struct ? place->type->record->fields.count : place->type->count;
    for (uint32_t i = 0; i < count; i++) {
        if (is_struct && place->type->record->fields.items[i].is_padding) {
            if (place->qualifiers & SPACE_DEVICE)
                msl_note(lowering->msl, "padding-written",
                         "a struct is copied with its padding, which the SPIR-V leaves alone");
            continue;
        }
        Value to = lower_part(lowering, place, i);
        Value from = lower_part(lowering, value, i);
        lower_store(lowering, &to, &from);
    }
}

void lower_note_write(Lowering *lowering, uint32_t qualifiers) {
    if (lowering->follows_discard && (qualifiers & SPACE_DEVICE))
        msl_note(lowering->msl, "unguarded-write-after-discard",
                 "a write follows discard_fragment(), and some GPUs run on and carry it out");
}

void lower_store(Lowering *lowering, const Value *place, const Value *value) {
    msl_step(lowering->msl);
    lower_require_bound(lowering, place);
    lower_require_pointer(lowering, place);
    if (is_table(place->origin))
        msl_unsupported(lowering->msl, "a write to a descriptor");
    const Type *type = place->type;
    if (msl_is_aggregate(type)) {
        copy_aggregate(lowering, place, value);
        return;
    }
    Value loaded = lower_load(lowering, value);
    bool is_byte = is_byte_bool(place);
    lower_note_write(lowering, place->qualifiers);
    uint32_t outer = begin_access(lowering, place);
    for (uint32_t i = 0, lanes = msl_lane_count(type); i < lanes; i++)
        ir_store(lowering->ir, lane_address(lowering, place, i),
                 is_byte ? lower_convert_lane(lowering, loaded.lanes[i], MSL_BOOL, MSL_UCHAR) : loaded.lanes[i]);
    ir_guarantee(lowering->ir, outer);
    if (type->kind >= TYPE_POINTER && type->kind <= TYPE_SAMPLER)
        lower_hold(lowering, place->origin, loaded.origin);
}

Value lower_copy(Lowering *lowering, const Type *type, const Value *value) {
    Value local = lower_local(lowering, type);
    lower_store(lowering, &local, value);
    return local;
}

Value lower_materialize(Lowering *lowering, const Value *value) {
    return value->address && !value->swizzle_count ? *value : lower_copy(lowering, value->type, value);
}

Value lower_dereference(const Value *pointer) {
    return lower_lvalue(pointer->type->element, pointer->type->qualifiers, pointer->lanes[0], pointer->origin);
}

Value lower_address(Lowering *lowering, const Value *place, const Type *pointer) {
    lower_require_bound(lowering, place);
    Value stored = lower_materialize(lowering, place);
    return (Value){pointer, stored.origin, .lanes = {stored.address}};
}

// A part of something in memory, at its start.
static Value part_of(const Value *whole, const Type *type) {
    return lower_lvalue(type, whole->qualifiers, whole->address, whole->origin);
}

Value lower_field(Lowering *lowering, const Value *record, uint32_t index) {
    const Declarations *fields = &record->type->record->fields;
    msl_size_of(lowering->msl, record->type);
    const Declaration *field = &fields->items[index];
    Value part = part_of(record, field->type);
    part.qualifiers |= field->qualifiers & ~SPACES;
    bool is_last = index + 1 == fields->count || (index + 2 == fields->count && field[1].is_padding);
    part.is_open_ended =
        is_last && (record->qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)) && !has_kind(record->origin, ORIGIN_LOCAL);
    part.runs_into_padding = (field->type->kind == TYPE_ARRAY || field->type->kind == TYPE_MATRIX) &&
                             index + 1 < fields->count && field[1].is_padding &&
                             (record->qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)) &&
                             has_kind(record->origin, ORIGIN_OBJECT) &&
                             field[1].type->count < msl_size_of(lowering->msl, field->type->element);
    if (has_kind(record->origin, ORIGIN_ARGUMENT_BUFFER)) {
        if (record->origin->layout != record->type->record)
            msl_unsupported(lowering->msl, "an argument buffer that is read as another type");
        part.origin = record->origin->members[index];
        part.address = has_kind(part.origin, ORIGIN_OBJECT) ? ir_object(lowering->ir, part.origin->object, 0)
                                                            : ir_constant(lowering->ir, 64, 0);
        if (has_kind(part.origin, ORIGIN_BUFFER_SIZES)) {
            part.lanes[0] = part.address;
            part.address = 0;
        }
    } else if (is_table(record->origin)) {
        // A buffer's descriptor may be followed by its length.
        if (index > 1)
            msl_unsupported(lowering->msl, "a descriptor with more than two members");
        if (index == 1) {
            if (!lower_suits_table(lowering, record->origin, record->type))
                part.address = ir_poison(lowering->ir, 64);
            part.origin = arena_copy(lowering->arena, record->origin, sizeof(Origin));
            part.origin->is_sizes = true;
        }
    } else if (field->offset) {
        part.address = ir_offset(lowering->ir, record->address, field->offset);
    }
    return part;
}

static IrValue advance_in_table(Lowering *lowering, const Origin *table, IrValue address, const Type *element,
                                const Value *index) {
    IrValue step = lower_convert_lane(lowering, index->lanes[0], index->type->scalar, MSL_ULONG);
    for (; element->kind == TYPE_ARRAY; element = element->element)
        step = ir_binary(lowering->ir, OP_MUL, step, ir_constant(lowering->ir, 64, element->count));
    // Entries of another size meet the application's only at the start.
    if (!lower_suits_table(lowering, table, element))
        step =
            ir_poison_if(lowering->ir, ir_binary(lowering->ir, OP_ULT, ir_constant(lowering->ir, 64, 0), step), step);
    return ir_binary(lowering->ir, OP_ADD, address, step);
}

Value lower_advance(Lowering *lowering, const Value *pointer, const Value *index, bool backwards) {
    Value result = *pointer, step = *index;
    const Type *element = pointer->type->element;
    if (backwards) {
        IrValue wide = lower_convert_lane(lowering, step.lanes[0], step.type->scalar, MSL_LONG);
        step = lower_value(msl_numeric_type(MSL_LONG, 1), ir_unary(lowering->ir, OP_NEG, wide));
    }
    if (has_kind(pointer->origin, ORIGIN_ARGUMENT_BUFFER))
        msl_unsupported(lowering->msl, "arithmetic on a pointer to an argument buffer");
    result.lanes[0] = is_table(pointer->origin)
                          ? advance_in_table(lowering, pointer->origin, pointer->lanes[0], element, &step)
                          : ir_advance(lowering->ir, pointer->lanes[0], step.lanes[0],
                                       msl_scalar_is_signed(step.type->scalar), msl_size_of(lowering->msl, element));
    return result;
}

Value lower_swizzle(Lowering *lowering, const Value *vector, const uint8_t *lanes, uint32_t count) {
    Value part = part_of(vector, msl_numeric_type(vector->type->scalar, count));
    for (uint32_t i = 0; i < count; i++) {
        part.swizzle[i] = vector->swizzle_count ? vector->swizzle[lanes[i]] : lanes[i];
        part.lanes[i] = vector->lanes[lanes[i]];
    }
    if (!vector->address)
        return part;
    if (is_shared(vector) && !vector->swizzle_count)
        ir_assume_aligned(lowering->ir, vector->address, msl_alignment_of(lowering->msl, vector->type));
    part.swizzle_count = count;
    if (count == 1) {
        part.address = lane_address(lowering, &part, 0);
        part.swizzle_count = 0;
    }
    return part;
}

// A runtime array of arrays that is flattened is declared with the length of one element.
static bool ends_in_runtime_array(const Lowering *lowering, const Origin *origin) {
    if (!has_kind(origin, ORIGIN_OBJECT))
        return false;
    const WorldObject *object = &lowering->world->objects.items[origin->object];
    for (uint32_t i = 0; i < object->variables.count; i++)
        if (shape_runtime_array(object->variables.items[i].shape))
            return true;
    return false;
}

Value lower_element(Lowering *lowering, const Value *whole, const Value *position) {
    IrValue index = position->lanes[0];
    const Type *type = whole->type;
    if (has_kind(whole->origin, ORIGIN_WORKGROUP_BYTES) && whole->address && type->kind == TYPE_ARRAY)
        return lower_workgroup_byte(lowering, whole, index);
    uint64_t number;
    bool is_fixed = ir_is_constant(lowering->ir, index, &number) && number < type->count;
    if (is_fixed && type->kind == TYPE_VECTOR)
        return lower_swizzle(lowering, whole, &(uint8_t){number}, 1);
    if (is_fixed && !whole->address) {
        Value column = part_of(whole, type->element);
        memcpy(column.lanes, &whole->lanes[number * type->rows], type->rows * sizeof(IrValue));
        return column;
    }
    Value stored = lower_materialize(lowering, whole), part = part_of(&stored, type->element);
    uint32_t count = whole->is_open_ended && (type->count == 1 || ends_in_runtime_array(lowering, whole->origin))
                         ? 0
                         : type->count + whole->runs_into_padding;
    part.address =
        is_table(whole->origin) && whole->address
            ? advance_in_table(lowering, whole->origin, stored.address, type->element, position)
            : ir_element(lowering->ir, stored.address, index, msl_size_of(lowering->msl, type->element), count);
    return part;
}

Value lower_part(Lowering *lowering, const Value *whole, uint32_t index) {
    if (whole->type->kind == TYPE_STRUCT)
        return lower_field(lowering, whole, index);
    Value number = lower_value(msl_numeric_type(MSL_UINT, 1), ir_constant(lowering->ir, 32, index));
    return lower_element(lowering, whole, &number);
}
