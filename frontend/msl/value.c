// Places and values: locals, loads, stores, members, elements and swizzles.
//
// Descriptors and argument buffers are not memory in the IR. Their `Origin` says so, and then an address is only the
// number of an element, and a load yields the descriptor's object.
#include "frontend/msl/bind.h"

typedef Vector(IrField) Fields;

Value msl_value(const Type *type, IrValue lane) {
    return (Value){type, .lanes = {lane}};
}

Value msl_void(void) {
    return (Value){msl_simple_type(TYPE_VOID)};
}

Value msl_constant(Msl *msl, Scalar scalar, uint64_t bits) {
    uint32_t width = msl_scalar_width(scalar);
    return msl_value(msl_numeric_type(scalar, 1), ir_constant(msl->ir, width, bits & bits_mask(width)));
}

Value msl_lvalue(const Type *type, uint32_t qualifiers, IrValue address, Origin *origin) {
    return (Value){type, origin, address, qualifiers, .is_lvalue = true};
}

static uint32_t lane_offset(const Type *type, uint32_t lane) {
    if (type->kind == TYPE_MATRIX && type->rows == 3)
        lane += lane / 3;
    return lane * ((msl_lane_width(type) + 7) / 8);
}

static void list_fields(Msl *msl, const Type *type, uint32_t offset, Fields *fields) {
    msl_step(msl);
    if (type->kind == TYPE_STRUCT) {
        const Declarations *members = &type->record->fields;
        for (uint32_t i = 0; i < members->count; i++)
            list_fields(msl, members->items[i].type, offset + members->items[i].offset, fields);
    } else if (type->kind == TYPE_ARRAY) {
        uint32_t stride = msl_size_of(msl, type->element);
        for (uint32_t i = 0; i < type->count; i++)
            list_fields(msl, type->element, offset + i * stride, fields);
    }
    for (uint32_t i = 0; i < msl_lane_count(type); i++)
        vector_push(msl->arena, fields, (IrField){offset + lane_offset(type, i), msl_lane_width(type)});
    if (fields->count > MSL_MAX_SCALARS)
        msl_over_limit(msl, "size of a variable");
}

Value msl_local(Msl *msl, const Type *type) {
    Origin *origin = arena_new(msl->arena, Origin);
    if (msl_lane_count(type) == 1)
        return msl_lvalue(type, SPACE_THREAD, ir_variable(msl->ir, msl_lane_width(type)), origin);
    Fields fields = {0};
    msl_size_of(msl, type);
    list_fields(msl, type, 0, &fields);
    return msl_lvalue(type, SPACE_THREAD, ir_local(msl->ir, fields.items, fields.count), origin);
}

Value msl_placeholder(Msl *msl, QualifiedType type) {
    if (type.type->kind == TYPE_REFERENCE)
        return msl_lvalue(type.type->element, type.type->qualifiers, ir_poison(msl->ir, 64), NULL);
    if (type.type->kind == TYPE_VOID)
        return msl_void();
    msl_size_of(msl, type.type);
    Value value = msl_lvalue(type.type, SPACE_THREAD, ir_poison(msl->ir, 64), NULL);
    value.is_lvalue = false;
    return msl_load(msl, &value);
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

void msl_hold(Msl *msl, Origin *holder, Origin *origin) {
    bool is_local = has_kind(holder, ORIGIN_LOCAL);
    if (msl->unreached || (is_local && holder->held == origin && origin))
        return;
    if (is_local && !holder->held && !holder->holds_several && origin) {
        holder->held = origin;
        return;
    }
    if (must_be_known(origin) || (is_local && must_be_known(holder->held)))
        msl_unsupported(msl, "a choice between pointers to descriptors");
    if (is_local) {
        holder->held = NULL;
        holder->holds_several = true;
    }
}

void msl_require_bound(Msl *msl, const Value *value) {
    if (has_kind(value->origin, ORIGIN_UNBOUND) && !msl->unreached)
        msl_stop_unbound(msl, value->origin);
}

// A bool is a bit in a local, and a byte in shared memory.
static bool is_byte_bool(const Value *place) {
    return msl_lane_width(place->type) == 1 && !(place->qualifiers & SPACE_THREAD) &&
           !has_kind(place->origin, ORIGIN_LOCAL);
}

static IrValue lane_address(Msl *msl, const Value *place, uint32_t lane) {
    uint32_t offset = lane_offset(place->type, place->swizzle_count ? place->swizzle[lane] : lane);
    return offset ? ir_offset(msl->ir, place->address, offset) : place->address;
}

static Value load_descriptor(Msl *msl, const Value *place) {
    const Origin *origin = place->origin;
    const Type *type = place->type;
    IrValue element = ir_convert(msl->ir, OP_ZEXT, place->address, 32);
    bool is_size = origin->is_sizes || origin->kind == ORIGIN_BUFFER_SIZES;
    if (is_size ? type->kind != TYPE_SCALAR || msl_lane_width(type) != 32 || msl_scalar_is_float(type->scalar)
                : type->kind != TYPE_POINTER && type->kind != TYPE_TEXTURE && type->kind != TYPE_SAMPLER)
        msl_unsupported(msl, "reading a descriptor as %s", msl_type_class(type));
    if (origin->kind == ORIGIN_BUFFER_SIZES)
        return msl_value(type, msl_size_of_slot(msl, origin->object, element));
    Value value = msl_value(type, ir_object(msl->ir, origin->object, element));
    if (is_size)
        return msl_value(type, ir_buffer_size(msl->ir, value.lanes[0]));
    value.origin = origin->held;
    if (type->kind == TYPE_TEXTURE && msl->world->objects.items[origin->object].kind != OBJECT_IMAGE)
        msl_unsupported(msl, "a descriptor that is read as a texture, and is not one");
    return value;
}

Value msl_load(Msl *msl, const Value *value) {
    const Type *type = value->type;
    if (!value->address || msl_is_aggregate(type))
        return *value;
    msl_require_bound(msl, value);
    if (type->kind == TYPE_VOID)
        msl_reject(msl, "incomplete-type", "void", "a pointer to void is dereferenced");
    if (is_table(value->origin) && !msl->unreached)
        return load_descriptor(msl, value);
    Value result = {type->packed ? msl_numeric_type(type->scalar, type->count) : type};
    uint32_t width = msl_lane_width(type), lanes = msl_lane_count(type);
    bool is_float = width < 64 && msl_scalar_is_float(type->scalar), is_byte = is_byte_bool(value);
    for (uint32_t i = 0; i < lanes; i++) {
        result.lanes[i] = ir_load(msl->ir, lane_address(msl, value, i), is_byte ? 8 : width, is_float);
        if (is_byte)
            result.lanes[i] = msl_convert_lane(msl, result.lanes[i], MSL_UCHAR, MSL_BOOL);
    }
    if (type->kind >= TYPE_POINTER && type->kind <= TYPE_SAMPLER && has_kind(value->origin, ORIGIN_LOCAL))
        result.origin = value->origin->held;
    else if ((type->kind == TYPE_TEXTURE || type->kind == TYPE_SAMPLER) && !(value->qualifiers & SPACE_THREAD) &&
             !msl->unreached)
        msl_unsupported(msl, "a texture or a sampler that is read from a buffer");
    return result;
}

static void copy_aggregate(Msl *msl, const Value *place, const Value *value) {
    bool is_struct = place->type->kind == TYPE_STRUCT;
    uint32_t count = is_struct ? msl_complete(msl, place->type)->fields.count : place->type->count;
    for (uint32_t i = 0; i < count && !msl->unreached; i++) {
        if (is_struct && place->type->record->fields.items[i].is_padding) {
            if (place->qualifiers & SPACE_DEVICE)
                msl_note(msl, "padding-written", "a struct is copied with its padding, which the SPIR-V leaves alone");
            continue;
        }
        Value to = (is_struct ? msl_field : msl_element_at)(msl, place, i);
        Value from = (is_struct ? msl_field : msl_element_at)(msl, value, i);
        msl_store(msl, &to, &from);
    }
}

void msl_store(Msl *msl, const Value *place, const Value *value) {
    msl_step(msl);
    msl_require_bound(msl, place);
    if (is_table(place->origin) && !msl->unreached)
        msl_unsupported(msl, "a write to a descriptor");
    const Type *type = place->type;
    if (msl_is_aggregate(type)) {
        copy_aggregate(msl, place, value);
        return;
    }
    Value loaded = msl_load(msl, value);
    bool is_byte = is_byte_bool(place);
    msl_note_write(msl, place->qualifiers);
    for (uint32_t i = 0, lanes = msl_lane_count(type); i < lanes; i++)
        ir_store(msl->ir, lane_address(msl, place, i),
                 is_byte ? msl_convert_lane(msl, loaded.lanes[i], MSL_BOOL, MSL_UCHAR) : loaded.lanes[i]);
    if (type->kind >= TYPE_POINTER && type->kind <= TYPE_SAMPLER)
        msl_hold(msl, place->origin, loaded.origin);
}

void msl_require_writable(Msl *msl, const Value *place) {
    if (place->qualifiers & SPACE_CONSTANT)
        msl_reject(msl, "read-only", "constant address space", "memory in the constant address space is written");
    if (place->qualifiers & QUALIFIER_CONST)
        msl_reject(msl, "read-only", msl_space_text(place->qualifiers), "a const %s is written",
                   msl_type_text(msl, place->type));
    if (place->stands_for_lvalue)
        msl_unsupported(msl, "a write through `?:`, or to a variable in its own initializer");
    if (!place->is_lvalue && (place->type->kind == TYPE_STRUCT || place->type->kind == TYPE_MATRIX))
        msl_unsupported(msl, "a write to a temporary");
    if (!place->is_lvalue)
        msl_reject(msl, "not-an-lvalue", "assignment", "a value of type %s that is not an lvalue is written",
                   msl_type_text(msl, place->type));
    for (uint32_t i = 0; i < place->swizzle_count; i++)
        if (memchr(place->swizzle, place->swizzle[i], i))
            msl_reject(msl, "not-an-lvalue", "swizzle", "a swizzle that repeats a lane is written");
    if ((place->type->kind == TYPE_ARRAY && !place->type->is_class) || place->type->kind == TYPE_ATOMIC)
        msl_reject(msl, "not-assignable", msl_type_class(place->type), "%s cannot be assigned",
                   msl_type_text(msl, place->type));
}

void msl_assign(Msl *msl, const Value *place, const Value *value) {
    msl_require_writable(msl, place);
    Value converted = msl_convert(msl, value, place->type, "assignment");
    msl_store(msl, place, &converted);
}

Value msl_materialize(Msl *msl, const Value *value) {
    if (value->address && !value->swizzle_count)
        return *value;
    Value local = msl_local(msl, value->type);
    msl_store(msl, &local, value);
    local.is_lvalue = false;
    return local;
}

Value msl_dereference(Msl *msl, const Value *pointer) {
    Value loaded = msl_decay(msl, pointer);
    if (loaded.type->kind != TYPE_POINTER)
        msl_reject(msl, "not-a-pointer", msl_type_class(loaded.type), "%s is dereferenced, and is not a pointer",
                   msl_type_text(msl, loaded.type));
    return msl_lvalue(loaded.type->element, loaded.type->qualifiers, loaded.lanes[0], loaded.origin);
}

Value msl_address_of(Msl *msl, const Value *place) {
    if (place->is_lane)
        msl_reject(msl, "address-of", "vector element", "the address of an element of a vector is taken");
    if (place->stands_for_lvalue && !(place->qualifiers & QUALIFIER_CONST))
        msl_unsupported(msl, "the address of `?:`, or of a variable in its own initializer");
    if (!place->is_lvalue && !place->stands_for_lvalue)
        msl_reject(msl, "address-of", place->type->kind == TYPE_POINTER ? "pointer value" : "rvalue",
                   "the address of an rvalue of type %s is taken", msl_type_text(msl, place->type));
    msl_require_bound(msl, place);
    Value stored = msl_materialize(msl, place);
    Value pointer = msl_value(msl_pointer_type(msl, place->type, place->qualifiers), stored.address);
    pointer.origin = stored.origin;
    return pointer;
}

Value msl_decay(Msl *msl, const Value *value) {
    if (value->type->kind != TYPE_ARRAY || value->type->is_class)
        return msl_load(msl, value);
    Value first = msl_lvalue(value->type->element, value->qualifiers, value->address, value->origin);
    return msl_address_of(msl, &first);
}

// A part of something in memory, at its start.
static Value part_of(const Value *whole, const Type *type) {
    return (Value){type,
                   whole->origin,
                   whole->address,
                   whole->qualifiers,
                   .is_lvalue = whole->is_lvalue,
                   .stands_for_lvalue = whole->stands_for_lvalue};
}

Value msl_field(Msl *msl, const Value *record, uint32_t index) {
    const Declarations *fields = &msl_complete(msl, record->type)->fields;
    const Declaration *field = &fields->items[index];
    Value part = part_of(record, field->type);
    part.qualifiers |= field->qualifiers & ~SPACES;
    part.is_open_ended = index + 1 == fields->count && (record->qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)) &&
                         !has_kind(record->origin, ORIGIN_LOCAL);
    part.runs_into_padding =
        (field->type->kind == TYPE_ARRAY || field->type->kind == TYPE_MATRIX) && index + 1 < fields->count &&
        field[1].is_padding && (record->qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)) &&
        has_kind(record->origin, ORIGIN_OBJECT) && field[1].type->count < msl_size_of(msl, field->type->element);
    if (has_kind(record->origin, ORIGIN_ARGUMENT_BUFFER)) {
        if (record->origin->layout != record->type->record)
            msl_unsupported(msl, "an argument buffer that is read as another type");
        part.origin = record->origin->members[index];
        part.address = has_kind(part.origin, ORIGIN_OBJECT) ? ir_object(msl->ir, part.origin->object, 0)
                                                            : ir_constant(msl->ir, 64, 0);
        if (has_kind(part.origin, ORIGIN_BUFFER_SIZES)) {
            part.lanes[0] = part.address;
            part.address = 0;
            part.is_lvalue = false;
        }
    } else if (is_table(record->origin)) {
        // A buffer's descriptor may be followed by its length.
        if (index > 1)
            msl_unsupported(msl, "a descriptor with more than two members");
        if (index == 1) {
            part.origin = arena_copy(msl->arena, record->origin, sizeof(Origin));
            part.origin->is_sizes = true;
        }
    } else if (field->offset) {
        part.address = ir_offset(msl->ir, record->address, field->offset);
    }
    return part;
}

static Value integer_index(Msl *msl, const Value *index) {
    Value loaded = msl_load(msl, index);
    const Type *type = loaded.type;
    if ((type->kind != TYPE_SCALAR && (type->kind != TYPE_ENUM || type->is_class)) || msl_scalar_is_float(type->scalar))
        msl_reject(msl, "subscript", type->kind == TYPE_SCALAR ? "float index" : msl_type_class(type),
                   "an index must be an integer, not %s", msl_type_text(msl, type));
    Scalar scalar = msl_scalar_width(type->scalar) < 32 ? MSL_INT : type->scalar;
    return msl_value(msl_numeric_type(scalar, 1), msl_convert_lane(msl, loaded.lanes[0], type->scalar, scalar));
}

static IrValue advance_in_table(Msl *msl, IrValue address, const Type *element, const Value *index) {
    IrValue step = msl_convert_lane(msl, index->lanes[0], index->type->scalar, MSL_ULONG);
    for (; element->kind == TYPE_ARRAY; element = element->element)
        step = ir_binary(msl->ir, OP_MUL, step, ir_constant(msl->ir, 64, element->count));
    return ir_binary(msl->ir, OP_ADD, address, step);
}

Value msl_advance(Msl *msl, const Value *pointer, const Value *index, bool backwards) {
    Value result = *pointer, step = integer_index(msl, index);
    const Type *element = pointer->type->element;
    if (backwards) {
        IrValue wide = msl_convert_lane(msl, step.lanes[0], step.type->scalar, MSL_LONG);
        step = msl_value(msl_numeric_type(MSL_LONG, 1), ir_unary(msl->ir, OP_NEG, wide));
    }
    if (has_kind(pointer->origin, ORIGIN_ARGUMENT_BUFFER))
        msl_unsupported(msl, "arithmetic on a pointer to an argument buffer");
    result.lanes[0] = is_table(pointer->origin)
                          ? advance_in_table(msl, pointer->lanes[0], element, &step)
                          : ir_advance(msl->ir, pointer->lanes[0], step.lanes[0],
                                       msl_scalar_is_signed(step.type->scalar), msl_size_of(msl, element));
    result.stands_for_lvalue = false;
    result.qualifiers = 0;
    return result;
}

static Value pick_lanes(Msl *msl, const Value *vector, const uint8_t *lanes, uint32_t count) {
    Value part = part_of(vector, msl_numeric_type(vector->type->scalar, count));
    part.is_lane = !vector->type->packed || count > 1;
    for (uint32_t i = 0; i < count; i++) {
        part.swizzle[i] = vector->swizzle_count ? vector->swizzle[lanes[i]] : lanes[i];
        part.lanes[i] = vector->lanes[lanes[i]];
    }
    if (!vector->address)
        return part;
    part.swizzle_count = count;
    if (count == 1) {
        part.address = lane_address(msl, &part, 0);
        part.swizzle_count = 0;
    }
    return part;
}

Value msl_element(Msl *msl, const Value *whole, const Value *index) {
    const Type *type = whole->type;
    Value position = integer_index(msl, index);
    uint64_t number;
    bool is_fixed = ir_is_constant(msl->ir, position.lanes[0], &number) && number < type->count;
    if (is_fixed && type->kind == TYPE_VECTOR)
        return pick_lanes(msl, whole, &(uint8_t){number}, 1);
    if (is_fixed && !whole->address) {
        Value column = part_of(whole, type->element);
        memcpy(column.lanes, &whole->lanes[number * type->rows], type->rows * sizeof(IrValue));
        return column;
    }
    if (whole->swizzle_count && whole->is_lvalue) {
        Value copy = msl_load(msl, whole);
        copy.stands_for_lvalue = true;
        return msl_element(msl, &copy, &position);
    }
    Value stored = msl_materialize(msl, whole);
    Value part = part_of(&stored, type->element);
    part.stands_for_lvalue = whole->stands_for_lvalue;
    part.is_lane = type->kind == TYPE_VECTOR && !type->packed;
    uint32_t count = whole->is_open_ended && type->count == 1 ? 0 : type->count + whole->runs_into_padding;
    part.address = is_table(whole->origin) && whole->address
                       ? advance_in_table(msl, stored.address, type->element, &position)
                       : ir_element(msl->ir, stored.address, position.lanes[0], msl_size_of(msl, type->element), count);
    return part;
}

Value msl_element_at(Msl *msl, const Value *whole, uint32_t index) {
    Value number = msl_constant(msl, MSL_UINT, index);
    return msl_element(msl, whole, &number);
}

Value msl_swizzle(Msl *msl, const Value *vector, const Name *letters) {
    const char *set = strchr("rgba", letters->text[0]) ? "rgba" : "xyzw";
    uint8_t lanes[4];
    if (strspn(letters->text, "xyzwrgba") != letters->length) {
        static const char *const clang_forms[] = {"lo", "hi", "even", "odd"};
        for (size_t i = 0; i < COUNT_OF(clang_forms); i++)
            if (strcmp(letters->text, clang_forms[i]) == 0 || (letters->text[0] == 's' && letters->text[1] <= '9'))
                msl_unsupported(msl, "a swizzle that is not made of xyzw or rgba");
    }
    if (letters->length > 4 || strspn(letters->text, set) != letters->length)
        msl_reject(msl, "no-member", "vector", "%s has no member `%s`", msl_type_text(msl, vector->type),
                   letters->text);
    for (uint32_t i = 0; i < letters->length; i++) {
        lanes[i] = strchr(set, letters->text[i]) - set;
        if (lanes[i] >= vector->type->count)
            msl_reject(msl, "swizzle", "missing lane", "%s has no lane `%c`", msl_type_text(msl, vector->type),
                       letters->text[i]);
    }
    return pick_lanes(msl, vector, lanes, letters->length);
}
