// One run on a device. A single buffer holds the setup's whole memory: descriptors are ranges or views of it, and
// images are copied out of it before the run and back after.
#include "oracles/native/vulkan/context.h"

#include "oracles/native/pin.h"
#include "oracles/native/ports.h"

typedef struct {
    VkImage image;
    VkDeviceMemory memory;
    VkImageView view;
    VkBufferView texels;
    VkSampler sampler;
} RegionObjects;

typedef struct {
    Arena *arena;
    const Vulkan *vk;
    const Setup *setup;
    Error *error;
    VkBuffer buffer;
    VkDeviceMemory memory;
    uint8_t *mapped;
    uint64_t *addresses; // of each region
    RegionObjects *objects;
    uint32_t set_count;
    VkDescriptorSetLayout *set_layouts;
    VkDescriptorSet *sets;
    VkDescriptorPool descriptor_pool;
    const Region *push_constants;
    VkPipelineLayout layout;
    VkShaderModule shaders[2];
    VkRenderPass render_pass;
    VkFramebuffer framebuffer;
    VkPipeline pipeline;
    VkCommandPool command_pool;
    VkCommandBuffer commands;
} Launch;

// Calls a function that takes the device first, and turns a failure into the launch's error.
#define CALL(launch, function, ...) \
    vulkan_check((launch)->vk->function((launch)->vk->device, __VA_ARGS__), "complete vk" #function, (launch)->error)

static const VkDescriptorType descriptor_types[] = {
    [DESCRIPTOR_STORAGE_BUFFER] = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
    [DESCRIPTOR_UNIFORM_BUFFER] = VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
    [DESCRIPTOR_SAMPLER] = VK_DESCRIPTOR_TYPE_SAMPLER,
    [DESCRIPTOR_STORAGE_IMAGE] = VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
    [DESCRIPTOR_SAMPLED_IMAGE] = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE,
    [DESCRIPTOR_COMBINED_IMAGE] = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
    [DESCRIPTOR_STORAGE_TEXELS] = VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER,
    [DESCRIPTOR_UNIFORM_TEXELS] = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER,
};

static const Descriptor *descriptor_of(const Launch *launch, const Region *region) {
    return &launch->setup->descriptors.items[region->descriptor];
}

static bool has_binding(const Descriptor *descriptor) {
    return descriptor->kind != DESCRIPTOR_PUSH_CONSTANTS && descriptor->kind != DESCRIPTOR_DEVICE_MEMORY;
}

static VkFormat format_of(const Descriptor *descriptor) {
    static const VkFormat formats[][3] = {
        [TEXEL_UINT] = {VK_FORMAT_R32_UINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32B32A32_UINT},
        [TEXEL_INT] = {VK_FORMAT_R32_SINT, VK_FORMAT_R32G32_SINT, VK_FORMAT_R32G32B32A32_SINT},
        [TEXEL_FLOAT] = {VK_FORMAT_R32_SFLOAT, VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R32G32B32A32_SFLOAT},
    };
    return descriptor->is_depth ? VK_FORMAT_D32_SFLOAT : formats[descriptor->scalar][descriptor->lanes / 2];
}

// A level of the region, as a copy between the buffer and its image.
static VkBufferImageCopy copy_of(const Launch *launch, const Region *region, uint32_t level) {
    const Descriptor *descriptor = descriptor_of(launch, region);
    bool is_volume = descriptor->dim == SpvDim3D;
    uint32_t extent[3];
    uint64_t start = setup_level(launch->setup, region, level, extent);
    return (VkBufferImageCopy){
        .bufferOffset = region->offset + start,
        .imageSubresource = {descriptor->is_depth ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT, level,
                             .layerCount = is_volume ? 1 : extent[2]},
        .imageExtent = {extent[0], extent[1], is_volume ? extent[2] : 1},
    };
}

static VkImageSubresourceRange range_of(const Launch *launch, const Region *region) {
    VkImageSubresourceLayers layers = copy_of(launch, region, 0).imageSubresource;
    return (VkImageSubresourceRange){layers.aspectMask, .levelCount = region->levels, .layerCount = layers.layerCount};
}

static bool allocate(const Launch *launch, VkMemoryRequirements requirements, VkMemoryPropertyFlags wanted,
                     const void *extension, VkDeviceMemory *memory) {
    for (uint32_t type = 0; type < launch->vk->memory.memoryTypeCount; type++) {
        VkMemoryAllocateInfo info = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, extension, requirements.size, type};
        if ((requirements.memoryTypeBits >> type & 1) &&
            (launch->vk->memory.memoryTypes[type].propertyFlags & wanted) == wanted)
            return CALL(launch, AllocateMemory, &info, NULL, memory);
    }
    return error_set(launch->error, "the device has no suitable memory");
}

static bool create_buffer(Launch *launch) {
    const Vulkan *vk = launch->vk;
    bool addressed = vk->features12.bufferDeviceAddress;
    VkBufferCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .size = launch->setup->size,
                               .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                                        VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                                        VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                                        (addressed ? VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT : 0)};
    if (!CALL(launch, CreateBuffer, &info, NULL, &launch->buffer))
        return false;
    VkMemoryRequirements requirements;
    vk->GetBufferMemoryRequirements(vk->device, launch->buffer, &requirements);
    VkMemoryAllocateFlagsInfo flags = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                       .flags = addressed ? VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT : 0};
    if (!allocate(launch, requirements, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT,
                  &flags, &launch->memory) ||
        !CALL(launch, BindBufferMemory, launch->buffer, launch->memory, 0) ||
        !CALL(launch, MapMemory, launch->memory, 0, VK_WHOLE_SIZE, 0, (void **)&launch->mapped))
        return false;
    VkBufferDeviceAddressInfo query = {VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = launch->buffer};
    uint64_t base = addressed ? vk->GetBufferDeviceAddress(vk->device, &query) : 0;
    for (uint32_t i = 0; i < launch->setup->regions.count; i++)
        launch->addresses[i] = base + launch->setup->regions.items[i].offset;
    return true;
}

static VkImageViewType view_type(const Descriptor *descriptor) {
    switch (descriptor->dim) {
    case SpvDim1D: return descriptor->arrayed ? VK_IMAGE_VIEW_TYPE_1D_ARRAY : VK_IMAGE_VIEW_TYPE_1D;
    case SpvDim3D: return VK_IMAGE_VIEW_TYPE_3D;
    case SpvDimCube: return descriptor->arrayed ? VK_IMAGE_VIEW_TYPE_CUBE_ARRAY : VK_IMAGE_VIEW_TYPE_CUBE;
    default: return descriptor->arrayed ? VK_IMAGE_VIEW_TYPE_2D_ARRAY : VK_IMAGE_VIEW_TYPE_2D;
    }
}

static bool create_image(const Launch *launch, const Region *region, RegionObjects *objects) {
    const Vulkan *vk = launch->vk;
    const Descriptor *descriptor = descriptor_of(launch, region);
    VkBufferImageCopy copy = copy_of(launch, region, 0);
    VkImageCreateInfo info = {
        VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
        .flags = descriptor->dim == SpvDimCube ? VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT : 0,
        .imageType = descriptor->dim == SpvDim1D   ? VK_IMAGE_TYPE_1D
                     : descriptor->dim == SpvDim3D ? VK_IMAGE_TYPE_3D
                                                   : VK_IMAGE_TYPE_2D,
        .format = format_of(descriptor),
        .extent = copy.imageExtent,
        .mipLevels = region->levels,
        .arrayLayers = copy.imageSubresource.layerCount,
        .samples = VK_SAMPLE_COUNT_1_BIT,
        .usage =
            VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT |
            (descriptor->kind == DESCRIPTOR_STORAGE_IMAGE ? VK_IMAGE_USAGE_STORAGE_BIT : VK_IMAGE_USAGE_SAMPLED_BIT),
    };
    VkImageFormatProperties limits;
    if (vk->GetPhysicalDeviceImageFormatProperties(vk->physical, info.format, info.imageType, info.tiling, info.usage,
                                                   info.flags, &limits) != VK_SUCCESS ||
        info.extent.width > limits.maxExtent.width || info.extent.height > limits.maxExtent.height ||
        info.extent.depth > limits.maxExtent.depth || info.arrayLayers > limits.maxArrayLayers ||
        info.mipLevels > limits.maxMipLevels)
        return error_set(launch->error, "the device has no image of the format and size that the input needs");
    if (!CALL(launch, CreateImage, &info, NULL, &objects->image))
        return false;
    VkMemoryRequirements requirements;
    vk->GetImageMemoryRequirements(vk->device, objects->image, &requirements);
    VkImageViewCreateInfo view = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = objects->image,
                                  .viewType = view_type(descriptor), .format = info.format,
                                  .subresourceRange = range_of(launch, region)};
    return allocate(launch, requirements, 0, NULL, &objects->memory) &&
           CALL(launch, BindImageMemory, objects->image, objects->memory, 0) &&
           CALL(launch, CreateImageView, &view, NULL, &objects->view);
}

static bool create_layout(Launch *launch) {
    const Setup *setup = launch->setup;
    launch->set_count = 1;
    for (uint32_t i = 0; i < setup->descriptors.count; i++) {
        const Descriptor *descriptor = &setup->descriptors.items[i];
        if (descriptor->set >= launch->set_count)
            launch->set_count = descriptor->set + 1;
        if (descriptor->kind == DESCRIPTOR_PUSH_CONSTANTS)
            launch->push_constants = &setup->regions.items[descriptor->first];
    }
    launch->set_layouts = arena_array(launch->arena, VkDescriptorSetLayout, launch->set_count);
    for (uint32_t set = 0; set < launch->set_count; set++) {
        Vector(VkDescriptorSetLayoutBinding) bindings = {0};
        for (uint32_t i = 0; i < setup->descriptors.count; i++) {
            const Descriptor *descriptor = &setup->descriptors.items[i];
            if (has_binding(descriptor) && descriptor->set == set)
                vector_push(launch->arena, &bindings,
                            (VkDescriptorSetLayoutBinding){descriptor->binding, descriptor_types[descriptor->kind],
                                                           descriptor->count, VK_SHADER_STAGE_ALL});
        }
        VkDescriptorSetLayoutCreateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                                .bindingCount = bindings.count, .pBindings = bindings.items};
        if (!CALL(launch, CreateDescriptorSetLayout, &info, NULL, &launch->set_layouts[set]))
            return false;
    }
    VkPushConstantRange range = {VK_SHADER_STAGE_ALL, 0, launch->push_constants ? launch->push_constants->size : 0};
    VkPipelineLayoutCreateInfo info = {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                       .setLayoutCount = launch->set_count, .pSetLayouts = launch->set_layouts,
                                       .pushConstantRangeCount = range.size != 0, .pPushConstantRanges = &range};
    return CALL(launch, CreatePipelineLayout, &info, NULL, &launch->layout);
}

static bool create_sampler(const Launch *launch, const Region *region, VkSampler *sampler) {
    VkSamplerAddressMode address = (VkSamplerAddressMode)region->sampler.address;
    VkSamplerCreateInfo info = {VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                                .addressModeU = address,
                                .addressModeV = address,
                                .addressModeW = address,
                                .compareEnable = descriptor_of(launch, region)->compares,
                                .compareOp = region->sampler.compare,
                                .minLod = (float)region->sampler.least_level,
                                .maxLod = (float)region->sampler.greatest_level};
    return CALL(launch, CreateSampler, &info, NULL, sampler);
}

static bool bind_region(const Launch *launch, const Region *region, RegionObjects *objects) {
    const Descriptor *descriptor = descriptor_of(launch, region);
    if ((descriptor->kind == DESCRIPTOR_SAMPLER || descriptor->kind == DESCRIPTOR_COMBINED_IMAGE) &&
        !create_sampler(launch, region, &objects->sampler))
        return false;
    if (descriptor->dim == SpvDimBuffer) {
        VkBufferViewCreateInfo info = {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, .buffer = launch->buffer,
                                       .format = format_of(descriptor), .offset = region->offset,
                                       .range = region->size};
        if (!CALL(launch, CreateBufferView, &info, NULL, &objects->texels))
            return false;
    } else if (descriptor_has_texels(descriptor) && !create_image(launch, region, objects)) {
        return false;
    }
    // Vulkan reads only the one of these three that the descriptor's type calls for.
    VkWriteDescriptorSet write = {
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
        .dstSet = launch->sets[descriptor->set],
        .dstBinding = descriptor->binding,
        .dstArrayElement = region->element,
        .descriptorCount = 1,
        .descriptorType = descriptor_types[descriptor->kind],
        .pImageInfo = &(VkDescriptorImageInfo){objects->sampler, objects->view, VK_IMAGE_LAYOUT_GENERAL},
        .pBufferInfo = &(VkDescriptorBufferInfo){launch->buffer, region->offset, region->size},
        .pTexelBufferView = &objects->texels,
    };
    launch->vk->UpdateDescriptorSets(launch->vk->device, 1, &write, 0, NULL);
    return true;
}

static bool create_descriptors(Launch *launch) {
    const Setup *setup = launch->setup;
    VkDescriptorPoolSize sizes[VK_DESCRIPTOR_TYPE_STORAGE_BUFFER + 1];
    for (uint32_t type = 0; type < COUNT_OF(sizes); type++)
        sizes[type] = (VkDescriptorPoolSize){type, setup->regions.count + 1};
    VkDescriptorPoolCreateInfo pool = {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = launch->set_count,
                                       .poolSizeCount = COUNT_OF(sizes), .pPoolSizes = sizes};
    if (!CALL(launch, CreateDescriptorPool, &pool, NULL, &launch->descriptor_pool))
        return false;
    VkDescriptorSetAllocateInfo info = {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, NULL, launch->descriptor_pool,
                                        launch->set_count, launch->set_layouts};
    launch->sets = arena_array(launch->arena, VkDescriptorSet, launch->set_count);
    if (!CALL(launch, AllocateDescriptorSets, &info, launch->sets))
        return false;
    for (uint32_t i = 0; i < setup->regions.count; i++)
        if (has_binding(descriptor_of(launch, &setup->regions.items[i])) &&
            !bind_region(launch, &setup->regions.items[i], &launch->objects[i]))
            return false;
    return true;
}

static bool create_stage(const Launch *launch, const SpirvModule *module, VkShaderStageFlagBits stage,
                         VkShaderModule *shader, VkPipelineShaderStageCreateInfo *created) {
    Words words = spirv_write(launch->arena, module);
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                     .codeSize = words.count * sizeof(uint32_t), .pCode = words.items};
    if (!CALL(launch, CreateShaderModule, &info, NULL, shader))
        return false;
    *created = (VkPipelineShaderStageCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
                                                 .module = *shader,
                                                 .pName = spirv_string(spirv_entry_point(module, NULL, NULL), 2)};
    return true;
}

static bool create_compute_pipeline(Launch *launch, const SpirvModule *module) {
    VkComputePipelineCreateInfo info = {VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .layout = launch->layout};
    return create_stage(launch, module, VK_SHADER_STAGE_COMPUTE_BIT, &launch->shaders[0], &info.stage) &&
           CALL(launch, CreateComputePipelines, VK_NULL_HANDLE, 1, &info, NULL, &launch->pipeline);
}

// The framebuffer is one quad, with no attachments.
static bool create_graphics_pipeline(Launch *launch, const SpirvModule *module) {
    bool is_fragment = launch->setup->stage == SpvExecutionModelFragment;
    const SpirvModule *vertex = is_fragment ? pin_partner(launch->arena, launch->error) : module;
    Coverage coverage;
    VkPipelineShaderStageCreateInfo stages[2];
    VkRenderPassCreateInfo pass = {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, .subpassCount = 1,
                                   .pSubpasses = &(VkSubpassDescription){0}};
    if (!vertex || !ports_coverage(launch->setup, &coverage, launch->error) ||
        !create_stage(launch, vertex, VK_SHADER_STAGE_VERTEX_BIT, &launch->shaders[0], &stages[0]) ||
        (is_fragment && !create_stage(launch, module, VK_SHADER_STAGE_FRAGMENT_BIT, &launch->shaders[1], &stages[1])) ||
        !CALL(launch, CreateRenderPass, &pass, NULL, &launch->render_pass))
        return false;
    VkFramebufferCreateInfo framebuffer = {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, .renderPass = launch->render_pass,
                                           .width = 2, .height = 2, .layers = 1};
    VkPipelineVertexInputStateCreateInfo input = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
    VkPipelineInputAssemblyStateCreateInfo assembly = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                       .topology = is_fragment ? VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST
                                                                               : VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
    VkPipelineViewportStateCreateInfo viewport = {
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1,
        .pViewports = &(VkViewport){0, 0, 2, 2, 0, 1}, .scissorCount = 1,
        .pScissors = &(VkRect2D){{(int32_t)coverage.x, (int32_t)coverage.y}, {coverage.width, coverage.height}}};
    VkPipelineRasterizationStateCreateInfo raster = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                     .rasterizerDiscardEnable = !is_fragment, .lineWidth = 1};
    VkPipelineMultisampleStateCreateInfo samples = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                    .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
    VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                         .stageCount = 1 + is_fragment,
                                         .pStages = stages,
                                         .pVertexInputState = &input,
                                         .pInputAssemblyState = &assembly,
                                         .pViewportState = &viewport,
                                         .pRasterizationState = &raster,
                                         .pMultisampleState = &samples,
                                         .layout = launch->layout,
                                         .renderPass = launch->render_pass};
    return CALL(launch, CreateFramebuffer, &framebuffer, NULL, &launch->framebuffer) &&
           CALL(launch, CreateGraphicsPipelines, VK_NULL_HANDLE, 1, &info, NULL, &launch->pipeline);
}

// Orders all that came before ahead of all that follows, and makes `layout`'s image ready if there is one.
static void record_barrier(const Launch *launch, const VkImageMemoryBarrier *layout) {
    VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, NULL, VK_ACCESS_MEMORY_WRITE_BIT,
                               VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
    launch->vk->CmdPipelineBarrier(launch->commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                   VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0,
                                   NULL, layout != NULL, layout);
}

static void record_copies(const Launch *launch, bool back) {
    for (uint32_t i = 0; i < launch->setup->regions.count; i++) {
        const Region *region = &launch->setup->regions.items[i];
        VkImage image = launch->objects[i].image;
        if (!image)
            continue;
        VkBufferImageCopy *copies = arena_array(launch->arena, VkBufferImageCopy, region->levels);
        for (uint32_t level = 0; level < region->levels; level++)
            copies[level] = copy_of(launch, region, level);
        if (back) {
            launch->vk->CmdCopyImageToBuffer(launch->commands, image, VK_IMAGE_LAYOUT_GENERAL, launch->buffer,
                                             region->levels, copies);
            continue;
        }
        record_barrier(launch, &(VkImageMemoryBarrier){VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                                       .dstAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                                       .newLayout = VK_IMAGE_LAYOUT_GENERAL, .image = image,
                                                       .subresourceRange = range_of(launch, region)});
        launch->vk->CmdCopyBufferToImage(launch->commands, launch->buffer, image, VK_IMAGE_LAYOUT_GENERAL,
                                         region->levels, copies);
    }
    record_barrier(launch, NULL);
}

static void record_invocation(const Launch *launch) {
    const Vulkan *vk = launch->vk;
    VkPipelineBindPoint point = launch->render_pass ? VK_PIPELINE_BIND_POINT_GRAPHICS : VK_PIPELINE_BIND_POINT_COMPUTE;
    vk->CmdBindPipeline(launch->commands, point, launch->pipeline);
    vk->CmdBindDescriptorSets(launch->commands, point, launch->layout, 0, launch->set_count, launch->sets, 0, NULL);
    if (launch->push_constants)
        vk->CmdPushConstants(launch->commands, launch->layout, VK_SHADER_STAGE_ALL, 0, launch->push_constants->size,
                             launch->mapped + launch->push_constants->offset);
    if (launch->render_pass) {
        VkRenderPassBeginInfo begin = {VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, .renderPass = launch->render_pass,
                                       .framebuffer = launch->framebuffer, .renderArea.extent = {2, 2}};
        vk->CmdBeginRenderPass(launch->commands, &begin, VK_SUBPASS_CONTENTS_INLINE);
        vk->CmdDraw(launch->commands, launch->setup->stage == SpvExecutionModelFragment ? 3 : 1, 1, 0, 0);
        vk->CmdEndRenderPass(launch->commands);
    } else {
        vk->CmdDispatch(launch->commands, 1, 1, 1);
    }
    record_barrier(launch, NULL);
}

static bool submit(Launch *launch) {
    const Vulkan *vk = launch->vk;
    VkCommandPoolCreateInfo pool = {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .queueFamilyIndex = vk->family};
    if (!CALL(launch, CreateCommandPool, &pool, NULL, &launch->command_pool))
        return false;
    VkCommandBufferAllocateInfo info = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                        .commandPool = launch->command_pool, .commandBufferCount = 1};
    VkCommandBufferBeginInfo begin = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    if (!CALL(launch, AllocateCommandBuffers, &info, &launch->commands) ||
        !vulkan_check(vk->BeginCommandBuffer(launch->commands, &begin), "record commands", launch->error))
        return false;
    record_copies(launch, false);
    record_invocation(launch);
    record_copies(launch, true);
    VkSubmitInfo work = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &launch->commands};
    return vulkan_check(vk->EndCommandBuffer(launch->commands), "record commands", launch->error) &&
           vulkan_check(vk->QueueSubmit(vk->queue, 1, &work, VK_NULL_HANDLE), "submit the run", launch->error) &&
           vulkan_check(vk->QueueWaitIdle(vk->queue), "finish the run", launch->error);
}

// Vulkan ignores the handles that are still null.
static void destroy(const Launch *launch) {
    const Vulkan *vk = launch->vk;
    vk->DestroyCommandPool(vk->device, launch->command_pool, NULL);
    vk->DestroyPipeline(vk->device, launch->pipeline, NULL);
    vk->DestroyFramebuffer(vk->device, launch->framebuffer, NULL);
    vk->DestroyRenderPass(vk->device, launch->render_pass, NULL);
    for (uint32_t i = 0; i < COUNT_OF(launch->shaders); i++)
        vk->DestroyShaderModule(vk->device, launch->shaders[i], NULL);
    vk->DestroyDescriptorPool(vk->device, launch->descriptor_pool, NULL);
    vk->DestroyPipelineLayout(vk->device, launch->layout, NULL);
    for (uint32_t set = 0; set < launch->set_count; set++)
        vk->DestroyDescriptorSetLayout(vk->device, launch->set_layouts[set], NULL);
    for (uint32_t i = 0; i < launch->setup->regions.count; i++) {
        vk->DestroySampler(vk->device, launch->objects[i].sampler, NULL);
        vk->DestroyBufferView(vk->device, launch->objects[i].texels, NULL);
        vk->DestroyImageView(vk->device, launch->objects[i].view, NULL);
        vk->DestroyImage(vk->device, launch->objects[i].image, NULL);
        vk->FreeMemory(vk->device, launch->objects[i].memory, NULL);
    }
    vk->DestroyBuffer(vk->device, launch->buffer, NULL);
    vk->FreeMemory(vk->device, launch->memory, NULL);
}

bool vulkan_launch(Arena *arena, const Vulkan *vulkan, const Setup *setup, const SpirvModule *module, uint8_t *memory,
                   Error *error) {
    Launch launch = {arena,
                     vulkan,
                     setup,
                     error,
                     .addresses = arena_array(arena, uint64_t, setup->regions.count),
                     .objects = arena_array(arena, RegionObjects, setup->regions.count)};
    bool ran = create_buffer(&launch) && create_layout(&launch) && create_descriptors(&launch) &&
               (setup->stage == SpvExecutionModelGLCompute ? create_compute_pipeline(&launch, module)
                                                           : create_graphics_pipeline(&launch, module));
    if (ran) {
        setup_relocate(setup, memory, launch.addresses, false);
        memcpy(launch.mapped, memory, setup->size);
        ran = submit(&launch);
        memcpy(memory, launch.mapped, setup->size);
        setup_relocate(setup, memory, launch.addresses, true);
    }
    destroy(&launch);
    return ran;
}
