// Takes the place of vulkan/ in a build made without Vulkan's headers.
#include "oracles/native/device.h"

void device_run(Arena *arena, const char *name, Runs runs) {
    (void)arena;
    (void)name;
    for (uint32_t i = 0; i < runs.count; i++)
        runs.items[i]->message = "mslfuzz was built without Vulkan's headers (package libvulkan-dev)";
}
