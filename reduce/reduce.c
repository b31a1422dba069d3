#include "reduce/driver.h"
#include "reduce/passes.h"

SpirvModule *reduce_module(Arena *arena, const SpirvModule *module, const ReduceTest *test) {
    Driver driver;
    driver_start(&driver, module, test, false);
    driver_descend(&driver);
    return driver_finish(&driver, arena);
}

bool reduce_is_options(const SpirvInstruction *instruction) {
    return instruction->opcode == SpvOpSourceExtension &&
           !strncmp(spirv_string(instruction, 0), "mslfuzz:", strlen("mslfuzz:"));
}

uint32_t reduce_size(const SpirvModule *module) {
    uint32_t size = 0;
    for (uint32_t position = 0; position < module->instructions.count; position++)
        size += !reduce_is_options(module->instructions.items[position]);
    return size;
}

SpirvModule *reduce_to_entry_point(Arena *arena, const SpirvModule *module, const SpirvInstruction *entry) {
    uint32_t earlier = 0;
    for (uint32_t position = 0; module->instructions.items[position] != entry; position++)
        earlier += module->instructions.items[position]->opcode == SpvOpEntryPoint;
    Cut before = driver_run_pass(arena, module, pass_remove_entry_points, 0, 0, earlier);
    cut_finish(&before);
    Cut after = driver_run_pass(arena, before.module, pass_remove_entry_points, 0, 1, UINT32_MAX);
    cut_finish(&after);
    return after.module;
}

SpirvModule *reduce_without_atomics(Arena *arena, const SpirvModule *module, uint32_t first, uint32_t end) {
    Cut cut = driver_run_pass(arena, module, pass_remove_atomics, 0, first, end);
    return cut.sites > first && cut_finish(&cut) ? cut.module : NULL;
}
