// Fills in the world from a module: its descriptors, Workgroup variables, specialization constants and stage.
#include "frontend/spirv/records.h"
#include "spirv/grammar.h"

// Whether a variable or some member of its block has the decoration, or with `all`, every member.
static bool block_is_marked(SpirvShader *shader, const Marks *variable, const SpirvType *type, Mark mark, bool all) {
    if (is_marked(variable, mark))
        return true;
    if (type->kind != SpvOpTypeStruct || !type->count)
        return false;
    shader_spend(shader, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        if (is_marked(shader_member_marks(shader, type, i), mark) != all)
            return !all;
    return all;
}

static void check_image_capability(SpirvShader *shader, const ImageType *image) {
    SpvCapability needed = image->dim == SpvDim1D                       ? SpvCapabilityImage1D
                           : image->dim == SpvDimBuffer                 ? SpvCapabilityImageBuffer
                           : image->dim == SpvDimCube && image->arrayed ? SpvCapabilityImageCubeArray
                                                                        : SpvCapabilityMax;
    if (image->storage && needed != SpvCapabilityMax && !(shader->capabilities >> needed & 1))
        shader_forbidden(shader, arena_format(shader->arena, "this storage image without the capability %s",
                                              spirv_enumerant_name("Capability", needed)));
    if (image->dim == SpvDimRect)
        shader_forbidden(shader, "Rect images");
    if ((image->arrayed && (image->dim == SpvDim3D || image->dim == SpvDimBuffer)) ||
        (image->multisampled && image->dim != SpvDim2D && image->dim != SpvDimSubpassData))
        shader_forbidden(shader, "an arrayed or multisampled image of this dimension");
}

static WorldObject describe_descriptor(SpirvShader *shader, const SpirvInstruction *variable, Shape **shape) {
    const Marks *marks = shader_marks(shader, variable->id);
    SpvStorageClass storage = variable->operands[0];
    SpirvType *type = shader_variable_type(shader, variable);
    WorldObject object = {
        .kind = OBJECT_OPAQUE,
        .set = marks->literal[MARK_SET],
        .binding = marks->literal[MARK_BINDING],
        .is_array = is_array(type),
        .elements = is_array(type) ? type->count : 1,
        .used = shader_uses(shader, variable->id),
    };
    if (object.is_array)
        type = type->element;
    if (storage == SpvStorageClassUniformConstant && is_handle(type)) {
        object.kind = type->kind == SpvOpTypeSampler ? OBJECT_SAMPLER : OBJECT_IMAGE;
        object.image = type->image;
        object.read_only = !type->image.storage || type->image.dim == SpvDimSubpassData;
        if (object.used)
            check_image_capability(shader, &type->image);
    } else if (storage != SpvStorageClassUniformConstant && type->kind == SpvOpTypeStruct) {
        object.kind = storage == SpvStorageClassPushConstant ? OBJECT_PUSH_CONSTANTS : OBJECT_BUFFER;
        object.uniform =
            storage != SpvStorageClassStorageBuffer && !is_marked(shader_marks(shader, type->id), MARK_BUFFER_BLOCK);
        object.read_only = object.uniform;
        *shape = shader_decorated_shape(shader, type);
    } else if (type->kind == SpvOpTypeAccelerationStructureKHR) { // bound as a buffer that only queries read
        object.kind = OBJECT_BUFFER;
        object.uniform = object.read_only = true;
        *shape = arena_copy(shader->arena, &(Shape){SHAPE_STRUCT}, sizeof **shape);
    }
    object.read_only |= block_is_marked(shader, marks, type, MARK_NON_WRITABLE, true);
    object.aliased = block_is_marked(shader, marks, type, MARK_ALIASED, false);
    object.coherent = block_is_marked(shader, marks, type, MARK_COHERENT, false);
    object.is_volatile = block_is_marked(shader, marks, type, MARK_VOLATILE, false);
    return object;
}

static bool same_image_type(const ImageType *a, const ImageType *b) {
    return a->dim == b->dim && a->arrayed == b->arrayed && a->multisampled == b->multisampled && a->depth == b->depth &&
           a->storage == b->storage && a->combined == b->combined && a->format == b->format && a->scalar == b->scalar &&
           a->width == b->width;
}

// Whether two variables on one binding can be one object. If not, nothing may depend on their being one.
static bool can_share(SpirvShader *shader, const WorldObject *a, const WorldObject *b) {
    if (a->kind == b->kind && a->uniform == b->uniform && same_image_type(&a->image, &b->image))
        return true;
    if (!a->used || !b->used)
        return false;
    // With VK_EXT_mutable_descriptor_type each element of an array has a descriptor type of its own.
    if ((a->is_array || b->is_array) && (a->kind == OBJECT_BUFFER || b->kind == OBJECT_BUFFER))
        shader_unsupported(shader, "an array of descriptors of several kinds");
    if ((a->kind == OBJECT_BUFFER) != (b->kind == OBJECT_BUFFER))
        shader_forbidden(shader, "a buffer and another kind of descriptor on one binding");
    if (a->kind == OBJECT_BUFFER)
        shader_forbidden(shader, "a uniform buffer and a storage buffer on one binding");
    if (!a->read_only || !b->read_only)
        shader_unsupported(shader, "writable images of different types on one binding");
    return false;
}

static void merge(SpirvShader *shader, WorldObject *into, const WorldObject *object) {
    if (into->elements && (!object->elements || object->elements > into->elements))
        into->elements = object->elements;
    into->is_array |= object->is_array;
    if (!object->used)
        return;
    if (into->used && !(into->read_only && object->read_only) && !(into->aliased && object->aliased))
        shader_doubt(shader, "variables that share a binding are not Aliased, so their accesses may be reordered");
    into->read_only = object->read_only && (into->read_only || !into->used);
    into->aliased = object->aliased && (into->aliased || !into->used);
    into->coherent |= object->coherent;
    into->is_volatile |= object->is_volatile;
    into->used = true;
}

static bool has_binding(const WorldObject *object) {
    return object->kind != OBJECT_DEVICE_MEMORY && object->kind != OBJECT_PUSH_CONSTANTS &&
           object->kind != OBJECT_WORKGROUP;
}

static uint32_t place_object(SpirvShader *shader, const WorldObject *object) {
    World *world = shader->world;
    shader_spend(shader, world->objects.count / 16);
    for (uint32_t i = 1; has_binding(object) && i < world->objects.count; i++) {
        WorldObject *other = &world->objects.items[i];
        if (other->binding == object->binding && other->set == object->set && has_binding(other) &&
            can_share(shader, other, object)) {
            merge(shader, other, object);
            return i;
        }
    }
    vector_push(shader->arena, &world->objects, *object);
    return world->objects.count - 1;
}

static void describe_variable(SpirvShader *shader, const SpirvInstruction *variable) {
    WorldVariable named = {variable->id, shader_marks(shader, variable->id)->name};
    WorldObject object;
    switch (shader_word(shader, variable, 0)) {
    case SpvStorageClassUniformConstant:
    case SpvStorageClassUniform:
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPushConstant: object = describe_descriptor(shader, variable, &named.shape); break;
    case SpvStorageClassWorkgroup: {
        SpirvType *type = shader_variable_type(shader, variable);
        object = (WorldObject){OBJECT_WORKGROUP, .elements = 1, .used = shader_uses(shader, variable->id)};
        if (object.used && !world_has_workgroups(shader->world))
            shader_forbidden(shader, "Workgroup memory outside compute shaders");
        if (object.used && is_marked(shader_marks(shader, type->id), MARK_BLOCK))
            shader_unsupported(shader, "Workgroup memory with an explicit layout");
        named.shape = shader_natural_shape(shader, type);
        break;
    }
    default: return;
    }
    Entity *entity = shader_entity(shader, variable->id);
    entity->variable.object = place_object(shader, &object);
    WorldObject *placed = &shader->world->objects.items[entity->variable.object];
    entity->variable.index = placed->variables.count;
    vector_push(shader->arena, &placed->variables, named);
}

static void describe_constant(SpirvShader *shader, const SpirvInstruction *constant) {
    const Marks *marks = shader_marks(shader, constant->id);
    if (!is_marked(marks, MARK_SPEC_ID))
        return;
    const SpirvType *type = shader_type(shader, constant->type);
    WorldConstant described = {marks->literal[MARK_SPEC_ID], type->width, type->kind == SpvOpTypeFloat,
                               shader_constant_bits(shader, constant)};
    shader_spend(shader, shader->world->constants.count / 16);
    described.kinds = 1U << (described.is_float ? SHAPE_FLOAT : type->is_signed ? SHAPE_INT : SHAPE_UINT);
    const WorldConstant *twin = world_constant(shader->world, described.spec_id);
    if (twin)
        shader->world->constants.items[twin - shader->world->constants.items].kinds |= described.kinds;
    if (!twin)
        vector_push(shader->arena, &shader->world->constants, described);
    else if (twin->width != described.width)
        shader_unsupported(shader, "specialization constants of different widths with one SpecId");
}

// Marks the specialization constants on which an array's length depends. Constants come before their uses.
static void mark_lengths(SpirvShader *shader) {
    bool *is_length = arena_array(shader->arena, bool, shader->module->definitions.count);
    World *world = shader->world;
    for (uint32_t position = shader->first_function; position-- > 0;) {
        const SpirvInstruction *it = shader->module->instructions.items[position];
        if (it->opcode != SpvOpTypeArray && !(shader_is_constant(it->opcode) && is_length[it->id]))
            continue;
        SPIRV_FOR_EACH_ID (id, shader->module, it)
            is_length[shader_definition(shader, *id)->id] = true;
        const Marks *marks = shader_marks(shader, it->id);
        const WorldConstant *constant =
            is_marked(marks, MARK_SPEC_ID) ? world_constant(world, marks->literal[MARK_SPEC_ID]) : NULL;
        if (constant)
            world->constants.items[constant - world->constants.items].is_length = true;
    }
}

static void set_local_size(SpirvShader *shader, const SpirvInstruction *instruction, uint32_t first, bool as_ids) {
    for (uint32_t axis = 0; axis < 3; axis++) {
        uint64_t size = shader_word(shader, instruction, first + axis);
        int32_t spec_id = -1;
        if (as_ids) {
            uint32_t id = size;
            size = shader_default_value(shader, id);
            if (!size)
                shader_blame_constants(shader, id, "the workgroup is empty");
            if (is_marked(shader_marks(shader, id), MARK_SPEC_ID))
                spec_id = shader_marks(shader, id)->literal[MARK_SPEC_ID];
            if (shader_definition(shader, id)->opcode == SpvOpSpecConstantOp)
                diagnostics_limit(shader->diagnostics, "other values of a workgroup size that is computed");
        }
        if (!size || size > UINT16_MAX)
            shader_unsupported(shader, "a workgroup size of 0 or above 65535");
        shader->world->local_size[axis] = size;
        shader->world->local_size_spec_id[axis] = spec_id;
    }
}

static void describe_mode(SpirvShader *shader, const SpirvInstruction *instruction) {
    World *world = shader->world;
    switch (shader_word(shader, instruction, 1)) {
    case SpvExecutionModeLocalSize: set_local_size(shader, instruction, 2, false); break;
    case SpvExecutionModeLocalSizeId: set_local_size(shader, instruction, 2, true); break;
    case SpvExecutionModeEarlyFragmentTests: world->has_early_tests = true; break;
    case SpvExecutionModePostDepthCoverage: world->has_early_tests = world->has_post_depth_coverage = true; break;
    case SpvExecutionModeDepthGreater: world->depth = DEPTH_GREATER; break;
    case SpvExecutionModeDepthLess: world->depth = DEPTH_LESS; break;
    case SpvExecutionModeDepthUnchanged: world->depth = DEPTH_UNCHANGED; break;
    default: break;
    }
}

static void describe_global(SpirvShader *shader, const SpirvInstruction *instruction) {
    switch (instruction->opcode) {
    case SpvOpVariable:
        shader->subject = instruction->id;
        describe_variable(shader, instruction);
        shader->subject = 0;
        break;
    case SpvOpSpecConstant:
    case SpvOpSpecConstantTrue:
    case SpvOpSpecConstantFalse: describe_constant(shader, instruction); break;
    case SpvOpExecutionMode:
    case SpvOpExecutionModeId:
        if (shader_word(shader, instruction, 0) == shader->entry->operands[1])
            describe_mode(shader, instruction);
        break;
    case SpvOpConstantComposite:
    case SpvOpSpecConstantComposite: // it comes after the execution modes, and overrides them
        if (shader_marks(shader, instruction->id)->literal[MARK_BUILT_IN] == SpvBuiltInWorkgroupSize)
            set_local_size(shader, instruction, 0, true);
        break;
    default: break;
    }
}

SpirvShader *spirv_describe(Diagnostics *diagnostics, const SpirvModule *module, const char *entry, World *world) {
    SpirvShader *shader = arena_new(diagnostics->arena, SpirvShader);
    *shader = (SpirvShader){.diagnostics = diagnostics, .arena = diagnostics->arena, .module = module, .world = world};
    Error error;
    shader->entry = spirv_entry_point(module, entry, &error);
    if (!shader->entry)
        diagnostics_stop(diagnostics, VERDICT_INVALID, "%s", error.message);
    shader_expect(shader, shader->entry, shader->entry->count > 2);

    world->arena = diagnostics->arena;
    world->stage = shader->entry->operands[0];
    world->entry = spirv_string(shader->entry, 2);
    if (target_stage_set(world->stage) == STAGES_OTHER)
        shader_unsupported(shader, arena_format(diagnostics->arena, "%s shaders",
                                                spirv_enumerant_name("ExecutionModel", world->stage)));
    for (uint32_t axis = 0; axis < 3; axis++) {
        world->local_size[axis] = 1;
        world->local_size_spec_id[axis] = -1;
    }
    vector_push(diagnostics->arena, &world->objects, (WorldObject){OBJECT_DEVICE_MEMORY, .elements = 1});

    shader_check_extensions(shader);
    shader_index(shader);
    for (uint32_t position = 0; position < shader->first_function; position++) {
        const SpirvInstruction *instruction = module->instructions.items[position];
        if (instruction->opcode == SpvOpMemoryModel)
            world->objects.items[0].used =
                shader_word(shader, instruction, 0) == SpvAddressingModelPhysicalStorageBuffer64;
        describe_global(shader, instruction);
    }
    if (world->constants.count)
        mark_lengths(shader);
    shader_describe_interface(shader);
    shader_describe_records(shader);
    return shader;
}
