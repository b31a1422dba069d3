#include "frontend/msl/lower/root_table.h"

#include "ir/descriptor.h"

// The subject of a set's address is its number, and that of a buffer's is the pointer to its start.
enum { ADDRESS_OF_ROOT, ADDRESS_OF_SET, ADDRESS_OF_BUFFER };

static Origin *new_origin(Lowering *lowering, OriginKind kind, uint32_t object) {
    return arena_copy(lowering->arena, &(Origin){kind, object}, sizeof(Origin));
}

static IrValue with_constant(IrBuilder *ir, Operation operation, IrValue value, uint64_t bits) {
    return ir_binary(ir, operation, value, ir_constant(ir, ir_width(ir, value), bits));
}

bool lower_is_offset(const Origin *origin) {
    return origin && origin->kind >= ORIGIN_ROOT_TABLE && origin->kind <= ORIGIN_WORKGROUP_BYTES;
}

void lower_require_pointer(Lowering *lowering, const Value *value) {
    if (lower_is_offset(value->origin))
        msl_unsupported(lowering->msl, value->origin->kind == ORIGIN_WORKGROUP_BYTES
                                           ? "an array of bytes for Workgroup variables, reached without an index"
                                           : "a write to a descriptor");
}

// ---- Addresses

IrValue lower_root_address(Lowering *lowering, const Value *pointer) {
    IrBuilder *ir = lowering->ir;
    return ir_binary(ir, OP_ADD, ir_address(ir, ADDRESS_OF_ROOT, ir_constant(ir, 32, 0)), pointer->lanes[0]);
}

// The offset counts from `skipped` bytes before the object's start.
static IrValue advance(Lowering *lowering, IrValue start, IrValue offset, uint32_t skipped) {
    IrBuilder *ir = lowering->ir;
    if (!lowering->world->widens_offsets)
        return ir_advance(ir, start, with_constant(ir, OP_SUB, offset, skipped), false, 1);
    return ir_advance_widely(ir, &lowering->addresses, start, offset, skipped);
}

static void point_into(Lowering *lowering, Value *pointer, IrValue start, IrValue offset, uint32_t skipped) {
    pointer->origin = new_origin(lowering, ORIGIN_OBJECT, ir_known_object(lowering->ir, start));
    pointer->lanes[0] = advance(lowering, start, offset, skipped);
}

// Nothing else in the root table is indexed.
static void point_into_root(Lowering *lowering, Value *pointer, IrValue offset) {
    uint64_t known = ROOT_PUSH_CONSTANTS;
    ir_is_constant(lowering->ir, offset, &known);
    for (uint32_t i = 0; known >= ROOT_PUSH_CONSTANTS && known < ROOT_SETS && i < lowering->world->objects.count; i++) {
        const WorldObject *it = &lowering->world->objects.items[i];
        if (it->kind == OBJECT_PUSH_CONSTANTS && it->used) {
            point_into(lowering, pointer, ir_object(lowering->ir, i, 0), offset, ROOT_PUSH_CONSTANTS);
            return;
        }
    }
    pointer->origin = new_origin(lowering, ORIGIN_ROOT_TABLE, 0);
    pointer->lanes[0] = offset;
}

void lower_resolve_address(Lowering *lowering, Value *pointer) {
    IrAddress address;
    uint64_t set;
    if (!lowering->has_root_table || !ir_find_address(lowering->ir, &lowering->addresses, pointer->lanes[0], &address))
        return;
    if (!(pointer->type->qualifiers & (SPACE_DEVICE | SPACE_CONSTANT)))
        msl_unsupported(lowering->msl, "the address of a buffer in another address space");
    if (address.kind == ADDRESS_OF_ROOT) {
        point_into_root(lowering, pointer, address.offset);
    } else if (address.kind == ADDRESS_OF_SET && ir_is_constant(lowering->ir, address.subject, &set)) {
        pointer->origin = new_origin(lowering, ORIGIN_DESCRIPTOR_SET, set);
        pointer->lanes[0] = address.offset;
    } else {
        point_into(lowering, pointer, address.subject, address.offset, 0);
    }
}

// ---- Reading the tables

// The part of a 64-bit value that a lane at that byte of it reads; no value unless it is the whole or a half.
static IrValue part_of_address(IrBuilder *ir, IrValue address, uint64_t byte, uint32_t width) {
    if (width < 32 || byte % (width / 8))
        return 0;
    return ir_convert(ir, OP_ZEXT, with_constant(ir, OP_LSHR, address, byte * 8), width);
}

static IrValue root_lane(Lowering *lowering, uint64_t offset, uint32_t width) {
    IrBuilder *ir = lowering->ir;
    uint64_t lane = (offset - ROOT_BASE_GROUP) / 4, set = (offset - ROOT_SETS) / 8;
    if (lowering->world->stage == SpvExecutionModelGLCompute && lane < 3 && width == 32 && offset % 4 == 0)
        return ir_built_in(ir, BUILT_IN_DISPATCH_BASE, lane);
    if (set < ROOT_SET_COUNT && width == 64 && offset % 8 == 0)
        return ir_address(ir, ADDRESS_OF_SET, ir_constant(ir, 32, set));
    return 0;
}

static _Noreturn void stop_in_set(Lowering *lowering, const Value *place) {
    msl_unsupported(lowering->msl,
                    "a read from descriptor set %u that suits no descriptor there, if the set has just the module's "
                    "bindings",
                    place->origin->object);
}

// The descriptor that the place lies in, and its byte there.
typedef struct {
    uint32_t object, byte;
    IrValue pointer;
} SetEntry;

// An offset that varies may be in any array of the right kind, so there must be just one.
static SetEntry find_entry(Lowering *lowering, const Value *place, ObjectKind kind) {
    IrBuilder *ir = lowering->ir;
    Placing placing = root_table_place_set(lowering->arena, lowering->world, place->origin->object);
    uint64_t known;
    bool is_known = ir_is_constant(ir, place->address, &known);
    const Placed *found = NULL;
    for (const Placed *it = placing.items; it < vector_end(&placing); it++) {
        const WorldObject *object = &lowering->world->objects.items[it->object];
        if (object->kind != kind || !(is_known ? known - it->offset < it->size : object->is_array && object->used))
            continue;
        if (found)
            msl_unsupported(lowering->msl, "a variable offset in a descriptor set that has several arrays");
        found = it;
    }
    SetEntry entry = {found ? found->object : 0};
    if (!found || !ir_find_remainder(ir, &lowering->addresses, place->address, found->stride, &entry.byte))
        stop_in_set(lowering, place);
    IrValue element = with_constant(ir, OP_LSHR, with_constant(ir, OP_SUB, place->address, found->offset),
                                    __builtin_ctz(found->stride));
    entry.pointer = ir_object(ir, found->object, element);
    return entry;
}

static void read_buffer(Lowering *lowering, const Value *place, Value *result) {
    IrBuilder *ir = lowering->ir;
    SetEntry entry = find_entry(lowering, place, OBJECT_BUFFER);
    IrValue address = ir_address(ir, ADDRESS_OF_BUFFER, entry.pointer);
    uint32_t width = msl_lane_width(place->type);
    for (uint32_t i = 0; i < msl_lane_count(place->type); i++) {
        uint32_t byte = entry.byte + (place->swizzle_count ? place->swizzle[i] : i) * width / 8;
        result->lanes[i] = byte < ROOT_BUFFER_SIZE    ? part_of_address(ir, address, byte, width)
                           : width != 32              ? 0
                           : byte == ROOT_BUFFER_SIZE ? ir_buffer_size(ir, entry.pointer)
                           : byte == ROOT_BUFFER_ZERO ? ir_constant(ir, 32, 0)
                                                      : 0;
        if (!result->lanes[i])
            stop_in_set(lowering, place);
    }
}

// The driver binds a 1D image as a 2D texture, and the faces of a storage image as layers.
static bool suits_image(const TextureForm *form, const WorldObject *object) {
    const ImageType *image = &object->image;
    bool has_faces = image->dim == SpvDimCube && image->storage;
    return form->dim == (image->dim == SpvDim1D || has_faces ? SpvDim2D : image->dim) &&
           form->arrayed == (image->arrayed || has_faces) && form->multisampled == image->multisampled &&
           (!form->depth || image->depth || object->is_depth);
}

// No argument declares the texture, so the type that it is read as does.
static void read_texture(Lowering *lowering, const Value *place, Value *result) {
    SetEntry entry = find_entry(lowering, place, OBJECT_IMAGE);
    const WorldObject *object = &lowering->world->objects.items[entry.object];
    if (entry.byte || !suits_image(place->type->form, object))
        stop_in_set(lowering, place);
    if (object->image.scalar != msl_scalar_shape(place->type->scalar))
        msl_note(lowering->msl, "texture-cast", "a texture is read with another type of element than its image has");
    result->lanes[0] = entry.pointer;
    result->origin = new_origin(lowering, ORIGIN_OBJECT, entry.object);
    if (msl_scalar_is_float(place->type->scalar) != (object->image.scalar == SHAPE_FLOAT))
        result->origin->kind = ORIGIN_MISTYPED_TEXTURE;
    else
        lower_declare(lowering, entry.object, true, place->type->coherent ? GUARANTEE_COHERENT : 0,
                      lowering->msl->at->line);
}

Value lower_load_table(Lowering *lowering, const Value *place) {
    const Type *type = place->type;
    Value result = {msl_unpacked_type(type)};
    bool is_integer = (type->kind == TYPE_SCALAR || type->kind == TYPE_VECTOR) && !msl_scalar_is_float(type->scalar);
    if (place->origin->kind == ORIGIN_WORKGROUP_BYTES)
        lower_require_pointer(lowering, place);
    if (place->origin->kind == ORIGIN_DESCRIPTOR_SET) {
        if (type->kind != TYPE_TEXTURE && (!is_integer || msl_lane_width(type) < 32))
            msl_unsupported(lowering->msl, "a sampler's state, or the like, read from a descriptor set");
        (is_integer ? read_buffer : read_texture)(lowering, place, &result);
        return result;
    }
    uint64_t offset;
    uint32_t width = msl_lane_width(type);
    bool is_known = is_integer && !place->swizzle_count && ir_is_constant(lowering->ir, place->address, &offset);
    for (uint32_t i = 0; i < msl_lane_count(type); i++)
        if (!is_known || !(result.lanes[i] = root_lane(lowering, offset + i * width / 8, width)))
            msl_unsupported(lowering->msl, "a read of dynamic buffers or of a draw's state from the root table");
    return result;
}

// ---- Workgroup memory

static bool has_part(const Shape *shape, ShapeKind kind) {
    for (uint32_t i = 0; shape->kind == SHAPE_STRUCT && i < shape->count; i++)
        if (has_part(shape->members[i].shape, kind))
            return true;
    return shape->kind == kind || (shape->element && has_part(shape->element, kind));
}

Value lower_workgroup_bytes(Lowering *lowering, const Declaration *declaration) {
    lowering->workgroup = root_table_place_workgroup(lowering->arena, lowering->world);
    for (const Placed *it = lowering->workgroup.items; it < vector_end(&lowering->workgroup); it++) {
        if (has_part(it->shape, SHAPE_BOOL))
            msl_unsupported(lowering->msl, "a Workgroup bool in an array of bytes, where true may have any bits");
        ir_workgroup_variable(lowering->ir, it->object, it->shape);
        // Alignment is checked from the start of a variable.
        if (it->offset % 16 && has_part(it->shape, SHAPE_VECTOR))
            diagnostics_limit(lowering->msl->diagnostics,
                              "the alignment of a vector at an offset that may not suit its type");
    }
    return lower_lvalue(declaration->type, declaration->qualifiers, ir_constant(lowering->ir, 64, 0),
                        new_origin(lowering, ORIGIN_WORKGROUP_BYTES, 0));
}

Value lower_workgroup_byte(Lowering *lowering, const Value *array, IrValue index) {
    IrBuilder *ir = lowering->ir;
    uint64_t start;
    if (!ir_is_constant(ir, array->address, &start) || start || msl_size_of(lowering->msl, array->type->element) != 1)
        lower_require_pointer(lowering, array);
    IrValue offset = ir_width(ir, index) < 32 ? ir_convert(ir, OP_ZEXT, index, 32) : index, byte = 0;
    const Placed *first = lowering->workgroup.items, *end = vector_end(&lowering->workgroup);
    if (lowering->world->widens_offsets) { // in any other variable it is outside this one
        for (int64_t at = ir_constant_term(ir, &lowering->addresses, offset); first + 1 < end && first[1].offset <= at;)
            first++;
        byte = advance(lowering, ir_object(ir, first->object, 0), offset, first->offset);
        end = first;
    }
    for (const Placed *it = first; it < end; it++) {
        IrValue inner = with_constant(ir, OP_SUB, offset, it->offset);
        IrValue own = ir_element(ir, ir_object(ir, it->object, 0), inner, 1, it->size);
        byte = byte ? ir_select(ir, with_constant(ir, OP_ULT, offset, it->offset), byte, own) : own;
    }
    return lower_lvalue(array->type->element, array->qualifiers, byte, NULL);
}
