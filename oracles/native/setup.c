// Reads a module's descriptors and lays a witness out over them.
#include "oracles/native/setup.h"

#include "oracles/native/formats.h"
#include "oracles/native/ports.h"
#include "spirv/edit.h"
#include "spirv/grammar.h"
#include "spirv/types.h"

#include <inttypes.h>

enum {
    MEMORY_LIMIT = 64 << 20,
    ELEMENT_LIMIT = 1024,
    LEVEL_LIMIT = 32,
    REGION_ALIGNMENT = 256, // the most that Vulkan may ask of a descriptor's offset
    WINDOW_MARGIN = 4096,   // a pointer may lie this far from the cells that are reached through it
    OPEN_ARRAY_LENGTH = 4,
};

typedef struct {
    Arena *arena;
    Setup *setup;
    Error *error;
} Builder;

static uint64_t larger(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

bool setup_constant(const Setup *setup, uint32_t spec_id, uint64_t *value) {
    for (uint32_t i = 0; i < setup->witness->scalars.count; i++) {
        const WitnessScalar *scalar = &setup->witness->scalars.items[i];
        if (scalar->kind == SCALAR_SPECIALIZATION && scalar->index == spec_id) {
            *value = scalar->value;
            return true;
        }
    }
    return false;
}

bool setup_uses(const Setup *setup, SpvOp opcode) {
    return spirv_seek(&setup->module->instructions, opcode, &(uint32_t){0});
}

static bool read_constant(const Builder *builder, uint32_t id, uint32_t *value) {
    const Setup *setup = builder->setup;
    const SpirvInstruction *constant = spirv_definition(setup->module, id);
    if (constant->opcode != SpvOpConstant && constant->opcode != SpvOpSpecConstant)
        return error_set(builder->error, "a size is computed from specialization constants");
    uint64_t bits = OPERAND(constant, value);
    uint32_t spec_id;
    if (constant->opcode == SpvOpSpecConstant && spirv_decoration(setup->module, id, SpvDecorationSpecId, &spec_id))
        setup_constant(setup, spec_id, &bits);
    *value = (uint32_t)bits;
    return true;
}

static bool read_local_size(const Builder *builder) {
    Setup *setup = builder->setup;
    const uint32_t *ids = NULL;
    for (uint32_t axis = 0; axis < 3; axis++)
        setup->local_size[axis] = 1;
    // Decorations follow execution modes, so a WorkgroupSize constant wins, as it must.
    for (uint32_t i = 0; i < setup->module->instructions.count; i++) {
        const SpirvInstruction *instruction = setup->module->instructions.items[i];
        bool is_mode = spirv_is_execution_mode(instruction->opcode) &&
                       OPERAND(instruction, entry_point) == OPERAND(setup->entry, entry_point);
        if (is_mode && OPERAND(instruction, mode) == SpvExecutionModeLocalSize)
            memcpy(setup->local_size, &OPERAND(instruction, parameter), sizeof setup->local_size);
        if (is_mode && OPERAND(instruction, mode) == SpvExecutionModeLocalSizeId)
            ids = &OPERAND(instruction, parameter);
        if (spirv_sets_workgroup_size(instruction)) {
            const SpirvInstruction *size = spirv_definition(setup->module, OPERAND(instruction, target));
            ids = size->count == 3 ? size->operands : ids;
        }
    }
    for (uint32_t axis = 0; ids && axis < 3; axis++)
        if (!read_constant(builder, ids[axis], &setup->local_size[axis]))
            return false;
    return true;
}

// Enough bytes for an explicitly laid out type, with `open_length` elements in a runtime array.
static uint64_t type_size(const Builder *builder, uint32_t id, uint32_t matrix_stride, uint32_t open_length) {
    const SpirvModule *module = builder->setup->module;
    const SpirvInstruction *type = spirv_definition(module, id);
    uint64_t size = 0;
    uint32_t length = open_length, stride = 0;
    switch (type->opcode) {
    case SpvOpTypeInt:
    case SpvOpTypeFloat: return OPERAND(type, width) / 8;
    case SpvOpTypeVector: return OPERAND(type, component_count) * type_size(builder, OPERAND(type, element_type), 0, 0);
    case SpvOpTypeMatrix:
        return matrix_stride *
               larger(OPERAND(type, column_count), spirv_lane_count(module, OPERAND(type, column_type)));
    case SpvOpTypeArray:
    case SpvOpTypeRuntimeArray:
        if (type->opcode == SpvOpTypeArray && !read_constant(builder, OPERAND(type, length), &length))
            length = OPEN_ARRAY_LENGTH;
        spirv_decoration(module, id, SpvDecorationArrayStride, &stride);
        return (uint64_t)length * stride;
    case SpvOpTypeStruct:
        for (uint32_t member = 0; member < type->count; member++) {
            uint32_t offset = 0;
            spirv_member_decoration(module, id, member, SpvDecorationOffset, &offset);
            spirv_member_decoration(module, id, member, SpvDecorationMatrixStride, &stride);
            size = larger(size, offset + type_size(builder, type->operands[member], stride, open_length));
        }
        return size;
    default: return sizeof(uint64_t); // a device address
    }
}

static bool describe_image(const Builder *builder, const SpirvInstruction *type, Descriptor *descriptor) {
    const SpirvModule *module = builder->setup->module;
    bool combined = type->opcode == SpvOpTypeSampledImage;
    const SpirvInstruction *image = combined ? spirv_definition(module, OPERAND(type, image_type)) : type;
    const SpirvInstruction *scalar = spirv_definition(module, OPERAND(image, sampled_type));
    bool storage = spirv_is_storage_image(image);
    descriptor->type = image->id;
    descriptor->dim = OPERAND(image, dim) == SpvDimSubpassData ? SpvDim2D : OPERAND(image, dim);
    descriptor->arrayed = OPERAND(image, arrayed);
    descriptor->format = OPERAND(image, image_format);
    descriptor->lanes = format_lanes(descriptor->format);
    if (OPERAND(image, ms) || descriptor->dim == SpvDimRect || descriptor->dim > SpvDimBuffer)
        return error_set(builder->error, "multisampled images are not set up");
    if (OPERAND(scalar, width) != 32)
        return error_set(builder->error, "images of %u-bit texels are not set up", OPERAND(scalar, width));
    descriptor->scalar = scalar->opcode == SpvOpTypeFloat ? TEXEL_FLOAT
                         : OPERAND(scalar, signedness)    ? TEXEL_INT
                                                          : TEXEL_UINT;
    if (descriptor->dim == SpvDimBuffer)
        descriptor->kind = storage ? DESCRIPTOR_STORAGE_TEXELS : DESCRIPTOR_UNIFORM_TEXELS;
    else if (combined)
        descriptor->kind = DESCRIPTOR_COMBINED_IMAGE;
    else
        descriptor->kind = storage ? DESCRIPTOR_STORAGE_IMAGE : DESCRIPTOR_SAMPLED_IMAGE;
    return true;
}

// A runtime array is left with a count of 0.
static bool describe_variable(const Builder *builder, const SpirvInstruction *variable, Descriptor *descriptor) {
    const SpirvModule *module = builder->setup->module;
    const SpirvInstruction *type = spirv_pointee_type(module, variable->id);
    spirv_decoration(module, variable->id, SpvDecorationDescriptorSet, &descriptor->set);
    spirv_decoration(module, variable->id, SpvDecorationBinding, &descriptor->binding);
    descriptor->aliased = spirv_decoration(module, variable->id, SpvDecorationAliased, NULL);
    descriptor->is_array = spirv_is_array_type(type->opcode);
    descriptor->count = !descriptor->is_array;
    if (type->opcode == SpvOpTypeArray && !read_constant(builder, OPERAND(type, length), &descriptor->count))
        return false;
    if (descriptor->is_array)
        type = spirv_definition(module, OPERAND(type, element_type));
    descriptor->type = type->id;
    if (type->opcode == SpvOpTypeImage || type->opcode == SpvOpTypeSampledImage)
        return describe_image(builder, type, descriptor);
    if (type->opcode == SpvOpTypeSampler)
        descriptor->kind = DESCRIPTOR_SAMPLER;
    else if (type->opcode != SpvOpTypeStruct)
        return error_set(builder->error, "descriptors of %s are not set up", spirv_opcode_name(type->opcode));
    else if (OPERAND(variable, storage_class) == SpvStorageClassPushConstant)
        descriptor->kind = DESCRIPTOR_PUSH_CONSTANTS;
    else if (OPERAND(variable, storage_class) == SpvStorageClassUniform &&
             spirv_decoration(module, type->id, SpvDecorationBlock, NULL))
        descriptor->kind = DESCRIPTOR_UNIFORM_BUFFER;
    return true;
}

static bool add_variable(const Builder *builder, const SpirvInstruction *variable) {
    Setup *setup = builder->setup;
    Descriptor added = {.kind = DESCRIPTOR_STORAGE_BUFFER};
    if (!describe_variable(builder, variable, &added))
        return false;
    for (uint32_t i = 0; i < setup->descriptors.count; i++) {
        Descriptor *old = &setup->descriptors.items[i];
        if (old->set != added.set || old->binding != added.binding ||
            (old->kind == DESCRIPTOR_PUSH_CONSTANTS) != (added.kind == DESCRIPTOR_PUSH_CONSTANTS))
            continue;
        if (old->kind != added.kind || old->count != added.count ||
            (descriptor_has_texels(old) && old->type != added.type))
            return error_set(builder->error, "descriptors of two kinds share set %u binding %u", old->set,
                             old->binding);
        vector_push(builder->arena, &old->variables, variable->id);
        return true;
    }
    vector_push(builder->arena, &added.variables, variable->id);
    vector_push(builder->arena, &setup->descriptors, added);
    return true;
}

// By id, whether an image or a sampler gets from there to an instruction that compares depths.
static bool *find_comparisons(const Builder *builder) {
    const SpirvModule *module = builder->setup->module;
    bool *compares = arena_array(builder->arena, bool, module->definitions.count);
    for (bool changed = true; changed;) {
        changed = false;
        for (uint32_t i = module->instructions.count, first = spirv_first_function(module); i-- > first;) {
            const SpirvInstruction *user = module->instructions.items[i];
            bool is_call = user->opcode == SpvOpFunctionCall, is_comparison = spirv_takes_d_ref(user->opcode);
            uint32_t callee = is_call ? spirv_position(module, spirv_definition(module, user->operands[0])) : 0;
            SPIRV_FOR_EACH_ID (id, module, user) {
                uint32_t operand = (uint32_t)(id - user->operands);
                if (operand >= user->count || compares[*id])
                    continue;
                if (is_call)
                    compares[*id] = operand && compares[module->instructions.items[callee + operand]->id];
                else if (is_comparison)
                    compares[*id] = operand == 0;
                else
                    compares[*id] = compares[user->id] && (operand == 0 || user->opcode == SpvOpSampledImage);
                changed |= compares[*id];
            }
        }
    }
    return compares;
}

static bool read_descriptors(const Builder *builder) {
    const SpirvModule *module = builder->setup->module;
    bool *used = arena_array(builder->arena, bool, module->definitions.count);
    for (uint32_t i = spirv_first_function(module); i < module->instructions.count; i++)
        SPIRV_FOR_EACH_ID (id, module, module->instructions.items[i])
            used[*id] = true;
    SPIRV_FOR_EACH (i, variable, &module->instructions, SpvOpVariable) {
        SpvStorageClass storage = OPERAND(variable, storage_class);
        bool is_resource = storage == SpvStorageClassUniformConstant || storage == SpvStorageClassUniform ||
                           storage == SpvStorageClassStorageBuffer || storage == SpvStorageClassPushConstant;
        if (is_resource && used[variable->id] && !add_variable(builder, variable))
            return false;
        if (used[variable->id] && !ports_add(builder->arena, builder->setup, variable, builder->error))
            return false;
    }
    const bool *compares = find_comparisons(builder);
    for (uint32_t i = 0; i < builder->setup->descriptors.count; i++) {
        Descriptor *descriptor = &builder->setup->descriptors.items[i];
        for (uint32_t variable = 0; variable < descriptor->variables.count; variable++)
            descriptor->compares |= compares[descriptor->variables.items[variable]];
    }
    return true;
}

static bool names_descriptor(const WitnessResource *resource, const Descriptor *descriptor) {
    if (resource->kind == RESOURCE_PUSH_CONSTANTS || descriptor->kind == DESCRIPTOR_PUSH_CONSTANTS)
        return resource->kind == RESOURCE_PUSH_CONSTANTS && descriptor->kind == DESCRIPTOR_PUSH_CONSTANTS;
    return resource->kind != RESOURCE_DEVICE_MEMORY && resource->set == descriptor->set &&
           resource->binding == descriptor->binding;
}

uint64_t setup_level(const Setup *setup, const Region *region, uint32_t level, uint32_t extent[3]) {
    const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
    for (uint64_t start = 0, next = 0;; next++) {
        uint64_t size = sizeof(uint32_t) * descriptor->lanes;
        for (uint32_t axis = 0; axis < 3; axis++) {
            bool shrinks = axis < 2 || descriptor->dim == SpvDim3D;
            extent[axis] = larger((uint64_t)region->extent[axis] >> (shrinks ? next : 0), 1);
            size = size > MEMORY_LIMIT ? size : size * extent[axis];
        }
        if (next == level || start > MEMORY_LIMIT)
            return start;
        start += size;
    }
}

static uint64_t measure_image(const Setup *setup, const Descriptor *descriptor, Region *region) {
    for (uint32_t axis = 0; axis < 3; axis++)
        region->extent[axis] = larger(region->witness ? region->witness->size[axis] : 0, 1);
    if (descriptor->dim == SpvDimCube)
        region->extent[2] = (region->extent[2] + 5) / 6 * 6;
    region->levels = larger(region->witness ? region->witness->levels : 0, 1);
    return region->levels > LEVEL_LIMIT ? UINT64_MAX : setup_level(setup, region, region->levels, (uint32_t[3]){0});
}

static WitnessSampler find_sampler(const Witness *witness, const Descriptor *descriptor, uint32_t element) {
    for (uint32_t i = 0; i < witness->samplers.count; i++) {
        const WitnessSampler *sampler = &witness->samplers.items[i];
        if (sampler->set == descriptor->set && sampler->binding == descriptor->binding && sampler->element == element)
            return *sampler;
    }
    return (WitnessSampler){0};
}

static uint64_t measure_buffer(const Builder *builder, const Descriptor *descriptor, const Region *region) {
    if (descriptor->kind == DESCRIPTOR_SAMPLER)
        return 0;
    // The length of a runtime array follows from the size, so the witness's figure must be kept exactly.
    uint32_t given = region->witness ? region->witness->size[0] : 0;
    if (given && descriptor->kind == DESCRIPTOR_STORAGE_BUFFER)
        return given;
    uint64_t size = larger(given, type_size(builder, descriptor->type, 0, OPEN_ARRAY_LENGTH));
    for (uint32_t i = 0; region->witness && i < region->witness->initial.count; i++)
        size = larger(size, region->witness->initial.items[i].offset + region->witness->initial.items[i].size);
    return (larger(size, 1) + 3) / 4 * 4;
}

static bool add_region(const Builder *builder, Region region, uint64_t size) {
    if (size > MEMORY_LIMIT)
        return error_set(builder->error, "the input needs a resource of more than %d MiB", MEMORY_LIMIT >> 20);
    region.size = (uint32_t)size;
    vector_push(builder->arena, &builder->setup->regions, region);
    return true;
}

static bool add_elements(const Builder *builder, uint32_t index) {
    Setup *setup = builder->setup;
    Descriptor *descriptor = &setup->descriptors.items[index];
    const WitnessResource *resources = setup->witness->resources.items;
    descriptor->first = setup->regions.count;
    uint64_t count = larger(descriptor->count, 1);
    descriptor->is_depth = descriptor->compares && descriptor_has_texels(descriptor);
    for (uint32_t i = 0; i < setup->witness->resources.count; i++) {
        if (!names_descriptor(&resources[i], descriptor))
            continue;
        descriptor->is_depth |=
            resources[i].is_depth && descriptor->scalar == TEXEL_FLOAT &&
            (descriptor->kind == DESCRIPTOR_SAMPLED_IMAGE || descriptor->kind == DESCRIPTOR_COMBINED_IMAGE);
        count = descriptor->count ? count : larger(count, (uint64_t)resources[i].element + 1);
    }
    for (uint32_t i = 0; descriptor->count == 0 && i < setup->witness->samplers.count; i++) {
        const WitnessSampler *sampler = &setup->witness->samplers.items[i];
        if (sampler->set == descriptor->set && sampler->binding == descriptor->binding)
            count = larger(count, (uint64_t)sampler->element + 1);
    }
    descriptor->lanes = descriptor->is_depth ? 1 : descriptor->lanes;
    if (count > ELEMENT_LIMIT)
        return error_set(builder->error, "the input needs an array of more than %d descriptors", ELEMENT_LIMIT);
    descriptor->count = (uint32_t)count;
    for (uint32_t element = 0; element < descriptor->count; element++) {
        Region region = {index, element, .sampler = find_sampler(setup->witness, descriptor, element)};
        for (uint32_t i = 0; i < setup->witness->resources.count; i++)
            if (names_descriptor(&resources[i], descriptor) && resources[i].element == element)
                region.witness = &resources[i];
        uint64_t size = descriptor_has_texels(descriptor) ? measure_image(setup, descriptor, &region)
                                                          : measure_buffer(builder, descriptor, &region);
        if (!add_region(builder, region, size))
            return false;
    }
    return true;
}

// The lowest address of a cell that is not below `from`; UINT64_MAX if there is none.
static uint64_t next_address(const WitnessResource *resource, uint64_t from) {
    const WitnessCells *lists[] = {&resource->initial, &resource->expected, &resource->actual};
    uint64_t next = UINT64_MAX;
    for (uint32_t list = 0; list < COUNT_OF(lists); list++)
        for (uint32_t i = 0; i < lists[list]->count; i++)
            if (lists[list]->items[i].offset >= from && lists[list]->items[i].offset < next)
                next = lists[list]->items[i].offset;
    return next;
}

static bool add_windows(const Builder *builder, const WitnessResource *resource) {
    Setup *setup = builder->setup;
    Descriptor descriptor = {.kind = DESCRIPTOR_DEVICE_MEMORY, .first = setup->regions.count};
    for (uint64_t next = next_address(resource, 0); next != UINT64_MAX; descriptor.count++) {
        // Addresses are told from other numbers by their value alone.
        if (next < (uint64_t)UINT32_MAX + 2 * WINDOW_MARGIN || next > INT64_MAX)
            return error_set(builder->error, "the device address 0x%" PRIx64 " cannot be told from a number", next);
        uint64_t start = (next - WINDOW_MARGIN) / REGION_ALIGNMENT * REGION_ALIGNMENT, end;
        do {
            end = (next + WINDOW_MARGIN) / REGION_ALIGNMENT * REGION_ALIGNMENT;
            next = next_address(resource, next + 1);
        } while (next < end + 2 * WINDOW_MARGIN);
        Region region = {.descriptor = setup->descriptors.count, .address = start, .witness = resource};
        if (!add_region(builder, region, end - start))
            return false;
    }
    vector_push(builder->arena, &setup->descriptors, descriptor);
    return true;
}

static bool is_bound(const SpirvModule *module, uint32_t binding) {
    SPIRV_FOR_EACH (i, decoration, &module->instructions, SpvOpDecorate)
        if (spirv_decorates(decoration, SpvDecorationBinding) && OPERAND(decoration, parameter) == binding)
            return true;
    return false;
}

// In set 0, at the first binding from `*binding` on that no set of the module has.
static bool add_port_buffer(const Builder *builder, PortBuffer *buffer, DescriptorKind kind, uint32_t records,
                            uint32_t *binding) {
    Setup *setup = builder->setup;
    if (!buffer->stride)
        return true;
    while (is_bound(setup->module, *binding))
        ++*binding;
    buffer->descriptor = setup->descriptors.count;
    vector_push(builder->arena, &setup->descriptors,
                (Descriptor){kind, .binding = (*binding)++, .first = setup->regions.count, .count = 1});
    return add_region(builder, (Region){buffer->descriptor}, (uint64_t)records * buffer->stride * sizeof(uint32_t));
}

static bool overlaps(const Setup *setup, const Region *region) {
    const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
    return setup->witness->needs_aliasing && descriptor->aliased && descriptor->kind == DESCRIPTOR_STORAGE_BUFFER;
}

static bool place_regions(const Builder *builder) {
    Setup *setup = builder->setup;
    uint64_t size = 0;
    for (uint32_t i = 0; i < setup->regions.count; i++)
        if (overlaps(setup, &setup->regions.items[i]))
            size = larger(size, setup->regions.items[i].size);
    for (uint32_t i = 0; i < setup->regions.count && size <= MEMORY_LIMIT; i++) {
        Region *region = &setup->regions.items[i];
        if (overlaps(setup, region))
            continue;
        region->offset = (size + REGION_ALIGNMENT - 1) / REGION_ALIGNMENT * REGION_ALIGNMENT;
        size = region->offset + region->size;
    }
    if (size > MEMORY_LIMIT)
        return error_set(builder->error, "the input needs more than %d MiB", MEMORY_LIMIT >> 20);
    setup->size = (size / REGION_ALIGNMENT + 1) * REGION_ALIGNMENT;
    return true;
}

bool setup_locate(const Setup *setup, const Region *region, const WitnessCell *cell, uint32_t *offset) {
    const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
    uint64_t within = cell->offset - region->address;
    if (descriptor_has_texels(descriptor)) {
        if (cell->level >= region->levels || cell->lane >= descriptor->lanes)
            return false;
        uint32_t extent[3];
        uint64_t start = setup_level(setup, region, cell->level, extent);
        within = 0;
        for (uint32_t axis = 3; axis-- > 0;) {
            if (cell->texel[axis] >= extent[axis])
                return false;
            within = within * extent[axis] + cell->texel[axis];
        }
        within = start + (within * descriptor->lanes + cell->lane) * sizeof(uint32_t);
    }
    *offset = region->offset + (uint32_t)within;
    return within < region->size && cell->size <= sizeof cell->value && within + cell->size <= region->size;
}

// False if a cell lies outside the region. Device memory's may lie in another window.
static bool write_cells(const Setup *setup, const Region *region, const WitnessCells *cells, uint8_t *memory) {
    bool inside = true;
    for (uint32_t i = 0, offset; i < cells->count; i++) {
        if (setup_locate(setup, region, &cells->items[i], &offset))
            memcpy(memory + offset, &cells->items[i].value, cells->items[i].size);
        else
            inside &= setup->descriptors.items[region->descriptor].is_depth && cells->items[i].lane;
    }
    return inside || region->address;
}

static bool options_are_carried_out(const Setup *setup, Error *error) {
    const Target *target = setup->target;
    for (const TargetUnmodelled *it = target->unexecuted.items; it < vector_end(&target->unexecuted); it++)
        if (it->stages & target_stage_set(setup->stage))
            return error_set(error, "real execution does not carry out %s", it->flag);
    return true;
}

const Setup *setup_build(Arena *arena, const SpirvModule *module, const char *entry, const Target *target,
                         const Witness *witness, Error *error) {
    Setup *setup = arena_new(arena, Setup);
    *setup = (Setup){
        .module = module, .entry = spirv_entry_point(module, entry, error), .target = target, .witness = witness};
    const Builder builder = {arena, setup, error};
    if (!setup->entry)
        return NULL;
    setup->stage = OPERAND(setup->entry, execution_model);
    if (setup->stage != SpvExecutionModelGLCompute && setup->stage != SpvExecutionModelFragment &&
        setup->stage != SpvExecutionModelVertex) {
        error_set(error, "%s shaders are not run", spirv_enumerant_name("ExecutionModel", setup->stage));
        return NULL;
    }
    if (!options_are_carried_out(setup, error) || !read_local_size(&builder) || !read_descriptors(&builder) ||
        !ports_plan(setup, error))
        return NULL;
    for (uint32_t i = 0; i < setup->descriptors.count; i++)
        if (!add_elements(&builder, i))
            return NULL;
    for (uint32_t i = 0; i < witness->resources.count; i++)
        if (witness->resources.items[i].kind == RESOURCE_DEVICE_MEMORY &&
            !add_windows(&builder, &witness->resources.items[i]))
            return NULL;
    uint32_t binding = 0;
    if (!add_port_buffer(&builder, &setup->inputs, DESCRIPTOR_UNIFORM_BUFFER, setup->invocations, &binding) ||
        !add_port_buffer(&builder, &setup->outputs, DESCRIPTOR_STORAGE_BUFFER, 1, &binding) || !place_regions(&builder))
        return NULL;
    setup->memory = memset(arena_alloc(arena, setup->size), SETUP_FILLER, setup->size);
    for (uint32_t i = 0; i < setup->regions.count; i++)
        if (setup->regions.items[i].witness)
            setup->overflows |=
                !write_cells(setup, &setup->regions.items[i], &setup->regions.items[i].witness->initial, setup->memory);
    ports_fill(setup);
    return setup;
}

const char *setup_describe(Arena *arena, const Setup *setup, uint32_t offset) {
    for (uint32_t i = 0; i < setup->regions.count; i++) {
        const Region *region = &setup->regions.items[i];
        const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
        uint32_t within = offset - region->offset;
        if (within >= region->size)
            continue;
        if (descriptor->kind == DESCRIPTOR_DEVICE_MEMORY)
            return arena_format(arena, "the word at address 0x%" PRIx64, region->address + within);
        if (descriptor->kind == DESCRIPTOR_PUSH_CONSTANTS)
            return arena_format(arena, "the word at byte %u of the push constants", within);
        if (setup->outputs.stride && region->descriptor == setup->outputs.descriptor)
            return ports_describe_output(arena, setup, within / sizeof(uint32_t));
        const char *name = arena_format(arena, "set %u binding %u%s", descriptor->set, descriptor->binding,
                                        descriptor->is_array ? arena_format(arena, "[%u]", region->element) : "");
        if (!descriptor_has_texels(descriptor))
            return arena_format(arena, "the word at byte %u of %s", within, name);
        uint32_t word = within / sizeof(uint32_t), texel = word / descriptor->lanes, row = texel / region->extent[0];
        return arena_format(arena, "%stexel (%u, %u, %u) of %s",
                            descriptor->lanes > 1 ? arena_format(arena, "lane %u of ", word % descriptor->lanes) : "",
                            texel % region->extent[0], row % region->extent[1], row / region->extent[1], name);
    }
    return "a word outside every resource";
}

static void relocate_region(const Region *region, uint8_t *memory, const Region *window, uint64_t from, uint64_t to) {
    for (uint32_t at = 0; at + sizeof(uint64_t) <= region->size; at += sizeof(uint32_t)) {
        uint64_t value;
        memcpy(&value, memory + region->offset + at, sizeof value);
        if (value - from < window->size) {
            value = value - from + to;
            memcpy(memory + region->offset + at, &value, sizeof value);
            at += sizeof(uint32_t);
        }
    }
}

void setup_relocate(const Setup *setup, uint8_t *memory, const uint64_t *bases, bool back) {
    for (uint32_t index = 0; index < setup->regions.count; index++) {
        const Region *window = &setup->regions.items[index];
        for (uint32_t i = 0; window->address && i < setup->regions.count; i++)
            relocate_region(&setup->regions.items[i], memory, window, back ? bases[index] : window->address,
                            back ? window->address : bases[index]);
    }
}
