#include "oracles/interpret/texel.h"

uint32_t texel_row_alignment(const Invocation *invocation) {
    const Input *given = inputs_find(invocation->inputs, (InputKey){INPUT_ALIGNMENT_GIVEN, 1});
    const Input *shift = inputs_find(invocation->inputs, (InputKey){INPUT_ALIGNMENT, 32});
    if (given && given->value && shift)
        return 4U << (shift->value & ROW_ALIGNMENT_MASK);
    return invocation->program->world->row_alignment;
}

uint32_t texel_row_pitch(const Invocation *invocation, Place place) {
    uint32_t alignment = texel_row_alignment(invocation), slack = alignment < 4 ? 0 : alignment / 4 - 1;
    return (invocation_property(invocation, place, PROPERTY_WIDTH) + slack) & ~slack;
}

WitnessCell texel_cell(const Invocation *invocation, Place place) {
    const WorldObject *object = &invocation->program->world->objects.items[place.object];
    if (object->kind != OBJECT_IMAGE)
        return (WitnessCell){.offset = place.offset, .size = 4};
    uint32_t lane_size = invocation_property(invocation, place, PROPERTY_LANE_SIZE);
    uint32_t texel_size = lane_size * invocation_property(invocation, place, PROPERTY_CHANNELS);
    uint64_t sample = place.offset / texel_size >> TEXEL_SAMPLE_SHIFT;
    uint64_t index = place.offset / texel_size & bits_mask(TEXEL_SAMPLE_SHIFT);
    uint64_t plane = 1U << TEXEL_Z_SHIFT, pitch = object->image.dim == SpvDimBuffer ? plane : TEXEL_PITCH;
    if (invocation_property(invocation, place, PROPERTY_HAS_ROWS)) {
        pitch = texel_row_pitch(invocation, place);
        if (object->image.dim != SpvDim2D || object->image.arrayed)
            plane = pitch * invocation_property(invocation, place, PROPERTY_HEIGHT);
    }
    return (WitnessCell){
        .texel = {index % plane % pitch, index % plane / pitch, index / plane, object->image.multisampled ? sample : 0},
        .level = object->image.multisampled ? 0 : sample,
        .lane = place.offset % texel_size / lane_size,
        .size = lane_size};
}
