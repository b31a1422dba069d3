// Enabling an opcode or an enumerant. generate_requirements.py makes the table.
#include "spirv/requirements.h"

#include "spirv/edit.h"

typedef struct {
    SpvCapability capability; // SpvCapabilityMax for none
    uint32_t core;            // the first version that has it without the extension
    const char *extension;
} Requirement;

#define KEY(kind, value) ((uint64_t)(kind) << 32 | (value))

static Requirement requirement_of(SpirvItem kind, uint32_t value) {
    switch (KEY(kind, value)) {
#include "spirv/requirements.inc"
    default: return (Requirement){SpvCapabilityMax};
    }
}

void spirv_enable(SpirvModule *module, SpirvItem kind, uint32_t value) {
    Requirement requirement = requirement_of(kind, value);
    if (kind == SPIRV_CAPABILITY)
        spirv_require_capability(module, value);
    if (requirement.capability != SpvCapabilityMax)
        spirv_enable(module, SPIRV_CAPABILITY, requirement.capability);
    if (module->version >= requirement.core)
        return;
    if (requirement.extension)
        spirv_require_extension(module, requirement.extension);
    else if (requirement.core <= 0x10300)
        module->version = 0x10300;
}
