// SPIR-V types, read on demand, and their layouts in memory.
#include "frontend/spirv/objects.h"
#include "spirv/newer.h"

enum { DEEPEST_TYPE = 64 };

static uint32_t saturated(uint64_t scalars) {
    return scalars < TOO_MANY_SCALARS ? scalars : TOO_MANY_SCALARS;
}

static void read_scalar(SpirvShader *shader, const SpirvInstruction *definition, SpirvType *type) {
    type->scalar = type->kind;
    type->scalars = 1;
    type->width = type->kind == SpvOpTypeBool ? 1 : shader_word(shader, definition, 0);
    if (type->kind == SpvOpTypeBool)
        return;
    if (type->kind == SpvOpTypeInt)
        type->is_signed = shader_word(shader, definition, 1);
    else if (definition->count > 1)
        shader_unsupported(shader, "floats that are not IEEE 754");
    bool is_byte = type->width == 8 && type->kind == SpvOpTypeInt;
    shader_expect(shader, definition, is_byte || type->width == 16 || type->width == 32 || type->width == 64);
}

static void read_sequence(SpirvShader *shader, const SpirvInstruction *definition, SpirvType *type) {
    const SpirvType *element = type->element = shader_type(shader, shader_word(shader, definition, 0));
    type->depth = element->depth + 1;
    if (type->kind == SpvOpTypeRuntimeArray)
        return;
    if (type->kind == SpvOpTypeArray) {
        uint64_t length = shader_default_value(shader, shader_word(shader, definition, 1));
        if (!length || length > INT32_MAX)
            shader_blame_constants(shader, shader_word(shader, definition, 1),
                                   length ? "an array is too long" : "an array has no elements");
        shader_expect(shader, definition, length > 0 && length <= UINT32_MAX);
        type->count = length;
    } else {
        type->count = shader_word(shader, definition, 1);
        bool suits = type->kind == SpvOpTypeVector
                         ? element->kind == element->scalar
                         : element->kind == SpvOpTypeVector && element->scalar == SpvOpTypeFloat;
        shader_expect(shader, definition, suits && type->count >= 2);
        if (type->count > 4)
            shader_unsupported(shader, "vectors of more than four lanes");
        type->scalar = element->scalar;
        type->width = element->width;
        type->is_signed = element->is_signed;
    }
    bool walkable = type->count < TOO_MANY_SCALARS;
    type->scalars = walkable ? saturated((uint64_t)type->count * element->scalars) : TOO_MANY_SCALARS;
}

static void read_struct(SpirvShader *shader, const SpirvInstruction *definition, SpirvType *type) {
    type->count = definition->count;
    type->members = arena_array(shader->arena, SpirvType *, type->count);
    type->first_scalar = arena_array(shader->arena, uint32_t, type->count);
    type->scalars = 0;
    for (uint32_t i = 0; i < type->count; i++) {
        const SpirvType *member = type->members[i] = shader_type(shader, definition->operands[i]);
        type->first_scalar[i] = type->scalars;
        type->scalars = saturated(type->scalars + member->scalars);
        if (member->depth >= type->depth)
            type->depth = member->depth + 1;
    }
}

static void read_image(SpirvShader *shader, const SpirvInstruction *definition, SpirvType *type) {
    shader_expect(shader, definition, definition->count >= 7);
    const SpirvType *sampled = type->element = shader_type(shader, OPERAND(definition, sampled_type));
    shader_expect(shader, definition, sampled->kind == SpvOpTypeInt || sampled->kind == SpvOpTypeFloat);
    shader_expect(shader, definition,
                  OPERAND(definition, dim) <= SpvDimSubpassData &&
                      OPERAND(definition, image_format) <= SpvImageFormatR64i);
    type->image = (ImageType){
        .dim = OPERAND(definition, dim),
        .depth = OPERAND(definition, depth) == 1,
        .arrayed = OPERAND(definition, arrayed),
        .multisampled = OPERAND(definition, ms),
        .storage = OPERAND(definition, sampled) == 2,
        .format = OPERAND(definition, image_format),
        .scalar = scalar_shape_kind(sampled),
        .width = sampled->width,
    };
}

static void read_type(SpirvShader *shader, const SpirvInstruction *definition, SpirvType *type) {
    switch (type->kind) {
    case SpvOpTypeBool:
    case SpvOpTypeInt:
    case SpvOpTypeFloat: read_scalar(shader, definition, type); return;
    case SpvOpTypeVector:
    case SpvOpTypeMatrix:
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: read_sequence(shader, definition, type); return;
    case SpvOpTypeStruct: read_struct(shader, definition, type); return;
    case SpvOpTypeVoid: type->scalars = 0; return;
    case SpvOpTypePointer:
        type->storage = shader_word(shader, definition, 0);
        type->pointee = shader_word(shader, definition, 1);
        break;
    case SpvOpTypeImage: read_image(shader, definition, type); break;
    case SpvOpTypeSampler:
    case SpvOpTypeAccelerationStructureKHR:
    case SpvOpTypeRayQueryKHR: break;
    case SpvOpTypeSampledImage:
        type->element = shader_type(shader, shader_word(shader, definition, 0));
        shader_expect(shader, definition, type->element->kind == SpvOpTypeImage);
        type->image = type->element->image;
        type->image.combined = true;
        break;
    default:
        if (type->kind == SPIRV_OP_TYPE_COOPERATIVE_MATRIX)
            shader_read_cooperative_type(shader, definition, type);
        return;
    }
    type->width = 64;
    type->scalars = type->kind == SpvOpTypeSampledImage ? 2 : 1;
}

SpirvType *shader_type(SpirvShader *shader, uint32_t id) {
    const SpirvInstruction *definition = shader_definition(shader, id);
    if (definition->type || definition->opcode == SpvOpLabel || definition->opcode == SpvOpFunction ||
        definition->opcode == SpvOpVariable || definition->opcode == SpvOpPhi)
        diagnostics_stop(shader->diagnostics, VERDICT_INVALID, "an id that is not a type is used as one");
    Entity *entity = shader_entity(shader, id);
    if (entity->type)
        return entity->type;
    SpirvType *type = arena_new(shader->arena, SpirvType);
    type->kind = definition->opcode;
    type->id = id;
    type->scalars = TOO_MANY_SCALARS;
    shader_descend(shader);
    read_type(shader, definition, type);
    shader->depth--;
    if (type->depth > DEEPEST_TYPE)
        shader_unsupported(shader, "types nested too deeply");
    return entity->type = type;
}

SpirvType *shader_variable_type(SpirvShader *shader, const SpirvInstruction *variable) {
    const SpirvType *pointer = shader_type(shader, variable->type);
    shader_expect(shader, variable,
                  pointer->kind == SpvOpTypePointer && pointer->storage == shader_word(shader, variable, 0));
    return shader_type(shader, pointer->pointee);
}

static uint32_t *append_widths(SpirvShader *shader, const SpirvType *type, uint32_t *widths) {
    shader_spend(shader, 1);
    if (type->width) {
        for (uint32_t i = 0; i < type->scalars; i++)
            *widths++ = type->width;
        return widths;
    }
    for (uint32_t i = 0; i < type->count; i++)
        widths = append_widths(shader, type->members ? type->members[i] : type->element, widths);
    return widths;
}

uint32_t *shader_widths(SpirvShader *shader, const SpirvType *type) {
    uint32_t *widths = arena_array(shader->arena, uint32_t, type->scalars);
    append_widths(shader, type, widths);
    return widths;
}

// ---- Layouts

static uint32_t checked_size(SpirvShader *shader, uint64_t size) {
    if (size > INT32_MAX)
        shader_unsupported(shader, "a type of 2 GiB or more");
    return size;
}

static Shape *new_shape(SpirvShader *shader, Shape shape) {
    shader_spend(shader, 1);
    return arena_copy(shader->arena, &shape, sizeof shape);
}

static Shape *sequence_shape(SpirvShader *shader, const SpirvType *type, Shape *element, uint32_t stride) {
    ShapeKind kind = is_array(type) ? SHAPE_ARRAY : type->kind == SpvOpTypeMatrix ? SHAPE_MATRIX : SHAPE_VECTOR;
    uint32_t size = checked_size(shader, (uint64_t)type->count * stride);
    return new_shape(shader, (Shape){kind, size, type->count, stride, element});
}

static Shape *struct_shape(SpirvShader *shader, const SpirvType *type) {
    Shape *shape = new_shape(shader, (Shape){SHAPE_STRUCT, .count = type->count});
    shape->name = shader_marks(shader, type->id)->name;
    shape->members = arena_array(shader->arena, ShapeMember, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        shape->members[i].name = shader_member_marks(shader, type, i)->name;
    return shape;
}

static Shape *leaf_shape(SpirvShader *shader, const SpirvType *type) {
    if (!type->width)
        shader_unsupported(shader, "an opaque type in memory");
    ShapeKind kind = type->scalar ? scalar_shape_kind(type) : SHAPE_POINTER;
    // A bool has no size in SPIR-V. Most MSL keeps a shared one in a short, and then needs no mapping.
    return new_shape(shader, (Shape){kind, kind == SHAPE_BOOL ? 2 : type->width / 8 * type->scalars});
}

// `member` holds the decorations of the nearest enclosing member, which lay out matrices.
static Shape *decorated_shape(SpirvShader *shader, SpirvType *type, const Marks *member) {
    switch (type->kind) {
    case SpvOpTypeVector:
        return sequence_shape(shader, type, shader_decorated_shape(shader, type->element), type->width / 8);
    case SpvOpTypeMatrix: {
        uint32_t stride = member ? member->literal[MARK_MATRIX_STRIDE] : 0;
        if (!stride)
            shader_unsupported(shader, "a matrix in a buffer with no MatrixStride");
        if (!is_marked(member, MARK_ROW_MAJOR))
            return sequence_shape(shader, type, shader_decorated_shape(shader, type->element), stride);
        Shape *scalar = shader_decorated_shape(shader, type->element->element);
        Shape *column = sequence_shape(shader, type->element, scalar, stride);
        Shape *matrix = sequence_shape(shader, type, column, scalar->size);
        matrix->size = column->size;
        return matrix;
    }
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray: {
        uint32_t stride = shader_marks(shader, type->id)->literal[MARK_ARRAY_STRIDE];
        if (!stride)
            shader_forbidden(shader, "an array in a buffer with no ArrayStride");
        return sequence_shape(shader, type, decorated_shape(shader, type->element, member), stride);
    }
    case SpvOpTypeBool: shader_forbidden(shader, "a bool in a buffer");
    default: return shader_decorated_shape(shader, type);
    }
}

Shape *shader_decorated_shape(SpirvShader *shader, SpirvType *type) {
    if (type->decorated)
        return type->decorated;
    if (type->kind == SpvOpTypeBool || (type->element && !is_handle(type)))
        return type->decorated = decorated_shape(shader, type, NULL);
    if (is_handle(type))
        shader_forbidden(shader, "an image or a sampler in a buffer");
    if (type->kind != SpvOpTypeStruct)
        return type->decorated = leaf_shape(shader, type);
    Shape *shape = struct_shape(shader, type);
    for (uint32_t i = 0, taken = 0; i < type->count; i++) {
        const Marks *marks = shader_member_marks(shader, type, i);
        if (!is_marked(marks, MARK_OFFSET))
            shader_forbidden(shader, "a member of a buffer with no Offset");
        ShapeMember *member = &shape->members[i];
        member->offset = marks->literal[MARK_OFFSET];
        member->shape = decorated_shape(shader, type->members[i], marks);
        if (type->members[i]->kind == SpvOpTypeRuntimeArray && member->offset < taken)
            shader_forbidden(shader, "a member that lies within a runtime array");
        if (member->offset >= taken)
            taken = member->offset + 1;
        uint32_t end = checked_size(shader, (uint64_t)member->offset + member->shape->size);
        if (end > shape->size)
            shape->size = end;
    }
    return type->decorated = shape;
}

static uint64_t aligned(uint64_t offset, uint32_t alignment) {
    return (offset + alignment - 1) / alignment * alignment;
}

// [MSL 2.2, 2.3]: a vector of three lanes takes the room of four, and a vector is aligned to its size.
Shape *shader_natural_shape(SpirvShader *shader, SpirvType *type) {
    if (type->natural)
        return type->natural;
    Shape *shape;
    if (type->kind == SpvOpTypeStruct || type->kind == SpvOpTypeVoid) {
        shape = struct_shape(shader, type);
        type->alignment = 1;
        for (uint32_t i = 0; i < type->count; i++) {
            ShapeMember *member = &shape->members[i];
            member->shape = shader_natural_shape(shader, type->members[i]);
            uint32_t alignment = type->members[i]->alignment;
            member->offset = aligned(shape->size, alignment);
            shape->size = checked_size(shader, (uint64_t)member->offset + member->shape->size);
            if (alignment > type->alignment)
                type->alignment = alignment;
        }
        shape->size = shape->size ? aligned(shape->size, type->alignment) : 1;
    } else if (type->element && !is_handle(type)) {
        if (type->kind == SpvOpTypeRuntimeArray)
            shader_forbidden(shader, "a runtime array outside a buffer");
        Shape *element = shader_natural_shape(shader, type->element);
        shape = sequence_shape(shader, type, element, element->size);
        if (type->kind == SpvOpTypeVector && type->count == 3)
            shape->size += element->size;
        type->alignment = type->kind == SpvOpTypeVector ? shape->size : type->element->alignment;
    } else {
        shape = leaf_shape(shader, type);
        type->alignment = shape->size;
    }
    return type->natural = shape;
}

bool shader_same_layout(SpirvShader *shader, const Shape *a, const Shape *b) {
    shader_spend(shader, 1);
    if (a == b)
        return true;
    if (a->size != b->size || a->stride != b->stride)
        return false;
    for (uint32_t i = 0; a->kind == SHAPE_STRUCT && i < a->count; i++)
        if (a->members[i].offset != b->members[i].offset ||
            !shader_same_layout(shader, a->members[i].shape, b->members[i].shape))
            return false;
    return !a->element || shader_same_layout(shader, a->element, b->element);
}
