// Loads Vulkan, picks a device, and tells what it can run.
#include "oracles/native/vulkan/context.h"

#include "base/text.h"
#include "spirv/grammar.h"

#include <dlfcn.h>

static bool load(Vulkan *vulkan, VkInstance *instance, Error *error) {
    void *library = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
    PFN_vkGetInstanceProcAddr find = library ? (PFN_vkGetInstanceProcAddr)dlsym(library, "vkGetInstanceProcAddr") : 0;
    if (!find)
        return error_set(error, "the Vulkan loader is not installed (package libvulkan1)");
    VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "mslfuzz",
                                     .apiVersion = VK_API_VERSION_1_3};
    VkInstanceCreateInfo info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
    if (((PFN_vkCreateInstance)find(NULL, "vkCreateInstance"))(&info, NULL, instance) != VK_SUCCESS)
        return error_set(error, "no Vulkan driver is installed (lavapipe is in the package mesa-vulkan-drivers)");
#define X(name) vulkan->name = (PFN_vk##name)find(*instance, "vk" #name);
    VULKAN_FUNCTIONS(X)
#undef X
    return vulkan->GetBufferDeviceAddress || error_set(error, "the Vulkan loader is older than Vulkan 1.2");
}

static bool pick_device(Arena *arena, Vulkan *vulkan, VkInstance instance, const char *name, Error *error) {
    VkPhysicalDevice devices[32];
    uint32_t count = COUNT_OF(devices);
    if (vulkan->EnumeratePhysicalDevices(instance, &count, devices) < VK_SUCCESS)
        count = 0;
    // Lavapipe goes by the name of the rasterizer under it.
    bool wants_lavapipe = !name || strcmp(name, "lavapipe") == 0;
    Text names = {arena};
    for (uint32_t i = 0; i < count; i++) {
        vulkan->physical = devices[i];
        vulkan->GetPhysicalDeviceProperties(devices[i], &vulkan->properties);
        const char *found = vulkan->properties.deviceName;
        if (strcasestr(found, wants_lavapipe ? "llvmpipe" : name))
            return vulkan->properties.apiVersion >= VK_API_VERSION_1_2 ||
                   error_set(error, "%s is older than Vulkan 1.2", found);
        text_format(&names, "%s%s", i ? "; " : "", found);
    }
    if (wants_lavapipe)
        return error_set(error, "lavapipe is not installed (package mesa-vulkan-drivers)");
    return error_set(error, "no Vulkan device is named like '%s'; there %s %s", name, count > 1 ? "are" : "is",
                     count ? text_string(&names) : "none");
}

static bool pick_family(Vulkan *vulkan, Error *error) {
    VkQueueFamilyProperties families[32];
    uint32_t count = COUNT_OF(families);
    vulkan->GetPhysicalDeviceQueueFamilyProperties(vulkan->physical, &count, families);
    const VkQueueFlags wanted = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT;
    for (vulkan->family = 0; vulkan->family < count; vulkan->family++)
        if ((families[vulkan->family].queueFlags & wanted) == wanted)
            return true;
    return error_set(error, "the device has no queue for both graphics and compute");
}

static void chain(Vulkan *vulkan, void *features, VkStructureType type) {
    *(VkBaseOutStructure *)features = (VkBaseOutStructure){type, vulkan->features.pNext};
    vulkan->features.pNext = features;
}

// Reads the device's features, and returns the extensions that they need.
static Strings read_features(Arena *arena, Vulkan *vulkan) {
    vulkan->features.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2;
    chain(vulkan, &vulkan->features11, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES);
    chain(vulkan, &vulkan->features12, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES);
    if (vulkan->properties.apiVersion >= VK_API_VERSION_1_3)
        chain(vulkan, &vulkan->features13, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES);
    uint32_t count = 0;
    vulkan->EnumerateDeviceExtensionProperties(vulkan->physical, NULL, &count, NULL);
    VkExtensionProperties *offered = arena_array(arena, VkExtensionProperties, count);
    vulkan->EnumerateDeviceExtensionProperties(vulkan->physical, NULL, &count, offered);
    Strings extensions = {0};
    for (uint32_t i = 0; i < count; i++) {
        if (strcmp(offered[i].extensionName, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME) == 0)
            chain(vulkan, &vulkan->float_atomics, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT);
        else if (strcmp(offered[i].extensionName, VK_EXT_SHADER_ATOMIC_FLOAT_2_EXTENSION_NAME) == 0)
            chain(vulkan, &vulkan->float_atomics2,
                  VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_2_FEATURES_EXT);
        else
            continue;
        vector_push(arena, &extensions, offered[i].extensionName);
    }
    vulkan->GetPhysicalDeviceFeatures2(vulkan->physical, &vulkan->features);
    return extensions;
}

bool vulkan_open(Arena *arena, const char *name, Vulkan *vulkan, Error *error) {
    VkInstance instance = VK_NULL_HANDLE;
    if (!load(vulkan, &instance, error) || !pick_device(arena, vulkan, instance, name, error) ||
        !pick_family(vulkan, error))
        return false;
    Strings extensions = read_features(arena, vulkan);
    const float priority = 1;
    VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueFamilyIndex = vulkan->family,
                                     .queueCount = 1, .pQueuePriorities = &priority};
    VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                               &vulkan->features,
                               .queueCreateInfoCount = 1,
                               .pQueueCreateInfos = &queue,
                               .enabledExtensionCount = extensions.count,
                               .ppEnabledExtensionNames = extensions.items};
    if (!vulkan_check(vulkan->CreateDevice(vulkan->physical, &info, NULL, &vulkan->device), "open the device", error))
        return false;
    vulkan->GetDeviceQueue(vulkan->device, vulkan->family, 0, &vulkan->queue);
    vulkan->GetPhysicalDeviceMemoryProperties(vulkan->physical, &vulkan->memory);
    vulkan->subgroups.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES;
    vulkan->GetPhysicalDeviceProperties2(
        vulkan->physical,
        &(VkPhysicalDeviceProperties2){VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &vulkan->subgroups});
    return true;
}

static bool has_capability(const Vulkan *vulkan, SpvCapability capability) {
    const VkPhysicalDeviceFeatures *core = &vulkan->features.features;
    // Both lists have the kinds of subgroup operation in one order.
    if (capability >= SpvCapabilityGroupNonUniform && capability <= SpvCapabilityGroupNonUniformQuad)
        return vulkan->subgroups.supportedOperations >> (capability - SpvCapabilityGroupNonUniform) & 1;
    switch (capability) {
    // Their extensions are not asked for.
    case SpvCapabilityGroupNonUniformRotateKHR:
    case SpvCapabilityComputeDerivativeGroupQuadsNV:
    case SpvCapabilityComputeDerivativeGroupLinearNV: return false;
    case SpvCapabilityMinLod: return core->shaderResourceMinLod;
    case SpvCapabilitySparseResidency: return core->shaderResourceResidency;
    case SpvCapabilityImageGatherExtended: return core->shaderImageGatherExtended;
    case SpvCapabilitySampledCubeArray: return core->imageCubeArray;
    case SpvCapabilityInt8: return vulkan->features12.shaderInt8;
    case SpvCapabilityInt16: return core->shaderInt16;
    case SpvCapabilityInt64: return core->shaderInt64;
    case SpvCapabilityFloat16: return vulkan->features12.shaderFloat16;
    case SpvCapabilityFloat64: return core->shaderFloat64;
    case SpvCapabilityInt64Atomics: return vulkan->features12.shaderBufferInt64Atomics;
    case SpvCapabilityImageCubeArray: return core->imageCubeArray;
    case SpvCapabilityVariablePointers: return vulkan->features11.variablePointers;
    case SpvCapabilityVariablePointersStorageBuffer: return vulkan->features11.variablePointersStorageBuffer;
    case SpvCapabilityPhysicalStorageBufferAddresses: return vulkan->features12.bufferDeviceAddress;
    case SpvCapabilityVulkanMemoryModel: return vulkan->features12.vulkanMemoryModel;
    case SpvCapabilityDemoteToHelperInvocation: return vulkan->features13.shaderDemoteToHelperInvocation;
    case SpvCapabilityAtomicFloat32AddEXT: return vulkan->float_atomics.shaderBufferFloat32AtomicAdd;
    case SpvCapabilityAtomicFloat64AddEXT: return vulkan->float_atomics.shaderBufferFloat64AtomicAdd;
    case SpvCapabilityAtomicFloat16AddEXT: return vulkan->float_atomics2.shaderBufferFloat16AtomicAdd;
    case SpvCapabilityAtomicFloat16MinMaxEXT: return vulkan->float_atomics2.shaderBufferFloat16AtomicMinMax;
    case SpvCapabilityAtomicFloat32MinMaxEXT: return vulkan->float_atomics2.shaderBufferFloat32AtomicMinMax;
    case SpvCapabilityAtomicFloat64MinMaxEXT: return vulkan->float_atomics2.shaderBufferFloat64AtomicMinMax;
    default: return true;
    }
}

static bool indexes_dynamically(const Vulkan *vulkan, DescriptorKind kind) {
    const VkPhysicalDeviceFeatures *core = &vulkan->features.features;
    switch (kind) {
    case DESCRIPTOR_STORAGE_BUFFER: return core->shaderStorageBufferArrayDynamicIndexing;
    case DESCRIPTOR_UNIFORM_BUFFER: return core->shaderUniformBufferArrayDynamicIndexing;
    case DESCRIPTOR_STORAGE_IMAGE: return core->shaderStorageImageArrayDynamicIndexing;
    case DESCRIPTOR_STORAGE_TEXELS: return vulkan->features12.shaderStorageTexelBufferArrayDynamicIndexing;
    case DESCRIPTOR_UNIFORM_TEXELS: return vulkan->features12.shaderUniformTexelBufferArrayDynamicIndexing;
    default: return core->shaderSampledImageArrayDynamicIndexing;
    }
}

static bool is_indexed_dynamically(const SpirvModule *module, const Descriptor *descriptor) {
    for (uint32_t i = 0; descriptor->is_array && i < module->instructions.count; i++) {
        const SpirvInstruction *chain = module->instructions.items[i];
        if (!spirv_is_access_chain(chain->opcode) || !HAS_OPERAND(chain, indexes) ||
            spirv_definition(module, OPERAND(chain, indexes))->opcode == SpvOpConstant)
            continue;
        for (uint32_t variable = 0; variable < descriptor->variables.count; variable++)
            if (descriptor->variables.items[variable] == OPERAND(chain, base))
                return true;
    }
    return false;
}

static bool fits_limits(const VkPhysicalDeviceLimits *limits, const Setup *setup) {
    uint32_t counts[DESCRIPTOR_UNIFORM_TEXELS + 1] = {0};
    for (uint32_t i = 0; i < setup->regions.count; i++) {
        const Region *region = &setup->regions.items[i];
        const Descriptor *descriptor = &setup->descriptors.items[region->descriptor];
        counts[descriptor->kind]++;
        if (descriptor->set >= limits->maxBoundDescriptorSets || descriptor->binding > UINT16_MAX ||
            (descriptor->kind == DESCRIPTOR_PUSH_CONSTANTS && region->size > limits->maxPushConstantsSize) ||
            (descriptor->kind == DESCRIPTOR_UNIFORM_BUFFER && region->size > limits->maxUniformBufferRange) ||
            (descriptor->dim == SpvDimBuffer && region->extent[0] > limits->maxTexelBufferElements))
            return false;
    }
    return counts[DESCRIPTOR_STORAGE_BUFFER] <= limits->maxPerStageDescriptorStorageBuffers &&
           counts[DESCRIPTOR_UNIFORM_BUFFER] <= limits->maxPerStageDescriptorUniformBuffers &&
           counts[DESCRIPTOR_STORAGE_IMAGE] + counts[DESCRIPTOR_STORAGE_TEXELS] <=
               limits->maxPerStageDescriptorStorageImages &&
           counts[DESCRIPTOR_SAMPLED_IMAGE] + counts[DESCRIPTOR_COMBINED_IMAGE] + counts[DESCRIPTOR_UNIFORM_TEXELS] <=
               limits->maxPerStageDescriptorSampledImages &&
           counts[DESCRIPTOR_SAMPLER] + counts[DESCRIPTOR_COMBINED_IMAGE] <= limits->maxPerStageDescriptorSamplers;
}

bool vulkan_supports(const Vulkan *vulkan, const Setup *setup, const SpirvModule *module, Error *error) {
    const VkPhysicalDeviceFeatures *core = &vulkan->features.features;
    if (module->version >= 0x10600 && vulkan->properties.apiVersion < VK_API_VERSION_1_3)
        return error_set(error, "the device does not take SPIR-V 1.6");
    if ((setup->stage == SpvExecutionModelFragment && !core->fragmentStoresAndAtomics) ||
        (setup->stage == SpvExecutionModelVertex && !core->vertexPipelineStoresAndAtomics))
        return error_set(error, "the device has no stores in this stage");
    const SpirvInstruction *size = spirv_find_global(
        module, SpvOpExecutionMode,
        SPIRV_WORDS(OPERAND(spirv_entry_point(module, NULL, NULL), entry_point), SpvExecutionModeLocalSize));
    if (size && OPERAND(size, parameter) > vulkan->properties.limits.maxComputeWorkGroupSize[0])
        return error_set(error, "the input has more invocations than a workgroup of the device");
    SPIRV_FOR_EACH (i, instruction, &module->instructions, SpvOpCapability) {
        if (!has_capability(vulkan, OPERAND(instruction, capability)))
            return error_set(error, "the device lacks the capability %s",
                             spirv_enumerant_name("Capability", OPERAND(instruction, capability)));
    }
    for (uint32_t i = 0; i < setup->descriptors.count; i++)
        if (!indexes_dynamically(vulkan, setup->descriptors.items[i].kind) &&
            is_indexed_dynamically(module, &setup->descriptors.items[i]))
            return error_set(error, "the device cannot index this kind of descriptor array by a variable");
    return fits_limits(&vulkan->properties.limits, setup) ||
           error_set(error, "the input is beyond the device's limits on descriptors");
}
