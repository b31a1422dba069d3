// The named faults.
#include "translator/reference/faults.h"

static void keep_texture_sign(Lowering *lowering, Atomic *atomic) {
    if (atomic->texel.texture && !atomic->backing)
        atomic->cell = image_element(lowering, atomic->texel.image);
}

static const Fault faults[] = {
    {{"texture-sign", "wrong-value", "a native texture min or max compares as the texture's element type does"},
     .edit_atomic = keep_texture_sign},
};

const Fault *fault_at(uint32_t index) {
    return index < COUNT_OF(faults) ? &faults[index] : NULL;
}

void fault_edit_module(Lowering *lowering) {
    if (!lowering->fault || !lowering->fault->edit_module)
        return;
    SpirvModule *copy = spirv_clone(lowering->arena, lowering->module);
    for (uint32_t position = copy->instructions.count; position-- > 0;)
        lowering->fault->edit_module(copy, position);
    lowering->module = copy;
}

void fault_edit_atomic(Lowering *lowering, Atomic *atomic) {
    if (lowering->fault && lowering->fault->edit_atomic)
        lowering->fault->edit_atomic(lowering, atomic);
}

void fault_edit_lines(Lowering *lowering) {
    if (!lowering->fault || !lowering->fault->edit_line)
        return;
    for (uint32_t i = 0; i < lowering->function->lines.count; i++)
        if (lowering->function->lines.items[i].text)
            lowering->fault->edit_line(lowering, &lowering->function->lines.items[i]);
}
