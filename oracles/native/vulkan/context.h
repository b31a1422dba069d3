// A Vulkan device with every feature turned on that a module may need, and the loader's functions.
#pragma once

#include "oracles/native/setup.h"

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>

// clang-format off
#define VULKAN_FUNCTIONS(X) \
    X(AllocateCommandBuffers) X(AllocateDescriptorSets) X(AllocateMemory) X(BeginCommandBuffer) X(BindBufferMemory) \
    X(BindImageMemory) X(CmdBeginRenderPass) X(CmdBindDescriptorSets) X(CmdBindPipeline) X(CmdCopyBufferToImage) \
    X(CmdCopyImageToBuffer) X(CmdDispatch) X(CmdDraw) X(CmdEndRenderPass) X(CmdPipelineBarrier) X(CmdPushConstants) \
    X(CreateBuffer) X(CreateBufferView) X(CreateCommandPool) X(CreateComputePipelines) X(CreateDescriptorPool) \
    X(CreateDescriptorSetLayout) X(CreateDevice) X(CreateFramebuffer) X(CreateGraphicsPipelines) X(CreateImage) \
    X(CreateImageView) X(CreatePipelineLayout) X(CreateRenderPass) X(CreateSampler) X(CreateShaderModule) \
    X(DestroyBuffer) X(DestroyBufferView) X(DestroyCommandPool) X(DestroyDescriptorPool) \
    X(DestroyDescriptorSetLayout) X(DestroyFramebuffer) X(DestroyImage) X(DestroyImageView) X(DestroyPipeline) \
    X(DestroyPipelineLayout) X(DestroyRenderPass) X(DestroySampler) X(DestroyShaderModule) X(EndCommandBuffer) \
    X(EnumerateDeviceExtensionProperties) X(EnumeratePhysicalDevices) X(FreeMemory) X(GetBufferDeviceAddress) \
    X(GetBufferMemoryRequirements) X(GetDeviceQueue) X(GetImageMemoryRequirements) X(GetPhysicalDeviceFeatures2) \
    X(GetPhysicalDeviceImageFormatProperties) X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceProperties) \
    X(GetPhysicalDeviceProperties2) \
    X(GetPhysicalDeviceQueueFamilyProperties) X(MapMemory) X(QueueSubmit) X(QueueWaitIdle) X(UpdateDescriptorSets)
// clang-format on

// It is never closed: it lasts as long as the child process that opened it.
typedef struct {
#define X(name) PFN_vk##name name;
    VULKAN_FUNCTIONS(X)
#undef X
    VkPhysicalDevice physical;
    VkDevice device;
    VkQueue queue;
    uint32_t family;
    VkPhysicalDeviceProperties properties;
    VkPhysicalDeviceSubgroupProperties subgroups;
    VkPhysicalDeviceMemoryProperties memory;
    VkPhysicalDeviceFeatures2 features;
    VkPhysicalDeviceVulkan11Features features11;
    VkPhysicalDeviceVulkan12Features features12;
    VkPhysicalDeviceVulkan13Features features13;
    VkPhysicalDeviceShaderAtomicFloatFeaturesEXT float_atomics;
    VkPhysicalDeviceShaderAtomicFloat2FeaturesEXT float_atomics2;
} Vulkan;

bool vulkan_open(Arena *arena, const char *name, Vulkan *vulkan, Error *error);
// Whether the device has the features and the limits for this pinned module.
bool vulkan_supports(const Vulkan *vulkan, const Setup *setup, const SpirvModule *module, Error *error);
// Runs the pinned module once, on `memory`.
bool vulkan_launch(Arena *arena, const Vulkan *vulkan, const Setup *setup, const SpirvModule *module, uint8_t *memory,
                   Error *error);

static inline bool vulkan_check(VkResult result, const char *what, Error *error) {
    return result >= VK_SUCCESS || error_set(error, "Vulkan could not %s (VkResult %d)", what, result);
}
