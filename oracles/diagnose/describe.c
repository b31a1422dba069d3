#include "oracles/diagnose/describe.h"

#include "spirv/grammar.h"

enum { MOST_LINES = 40 };

static const WorldObject *object_at(const Machine *machine, uint32_t object) {
    return &machine->program->world->objects.items[object];
}

static uint32_t property(const Machine *machine, Place place, Property which) {
    return machine_property(machine->inputs, machine->program->world, place.object, place.element, which);
}

static uint32_t row_alignment(const Machine *machine) {
    const Input *given = inputs_find(machine->inputs, (InputKey){INPUT_ALIGNMENT_GIVEN, 1});
    const Input *shift = inputs_find(machine->inputs, (InputKey){INPUT_ALIGNMENT, 32});
    if (given && given->value && shift)
        return 4U << (shift->value & ROW_ALIGNMENT_MASK);
    return machine->program->world->row_alignment;
}

uint32_t describe_row_pitch(const Machine *machine, Place place) {
    uint32_t alignment = row_alignment(machine), slack = alignment < 4 ? 0 : alignment / 4 - 1;
    return (property(machine, place, PROPERTY_WIDTH) + slack) & ~slack;
}

WitnessCell describe_cell(const Machine *machine, Place place) {
    const WorldObject *object = object_at(machine, place.object);
    if (object->kind != OBJECT_IMAGE)
        return (WitnessCell){.offset = place.offset, .size = 4};
    uint32_t lane_size = property(machine, place, PROPERTY_LANE_SIZE);
    uint32_t texel_size = lane_size * property(machine, place, PROPERTY_CHANNELS);
    uint64_t sample = place.offset / texel_size >> TEXEL_SAMPLE_SHIFT;
    uint64_t index = place.offset / texel_size & bits_mask(TEXEL_SAMPLE_SHIFT);
    uint64_t plane = 1U << TEXEL_Z_SHIFT, pitch = object->image.dim == SpvDimBuffer ? plane : TEXEL_PITCH;
    if (property(machine, place, PROPERTY_HAS_ROWS)) {
        pitch = describe_row_pitch(machine, place);
        if (object->image.dim != SpvDim2D || object->image.arrayed)
            plane = pitch * property(machine, place, PROPERTY_HEIGHT);
    }
    return (WitnessCell){.texel = {index % plane % pitch, index % plane / pitch, index / plane, sample},
                         .lane = place.offset % texel_size / lane_size,
                         .size = lane_size};
}

static void append_name(Text *text, const WorldObject *object, uint32_t element) {
    const WorldVariable *variable = &object->variables.items[0];
    if (variable->name && *variable->name)
        text_append(text, variable->name);
    else
        text_format(text, "%%%u", variable->id);
    if (object->is_array)
        text_format(text, "[%u]", element);
}

static void append_texel(Text *text, const ImageType *image, const WitnessCell *cell) {
    text_format(text, "texel (%u", cell->texel[0]);
    if (image->dim != SpvDimBuffer && image->dim != SpvDim1D)
        text_format(text, ", %u", cell->texel[1]);
    if (image->arrayed || image->dim == SpvDim3D || image->dim == SpvDimCube)
        text_format(text, ", %u", cell->texel[2]);
    text_append(text, ")");
    if (image->multisampled)
        text_format(text, ", sample %u,", cell->texel[3]);
    text_append(text, " of ");
}

const char *describe_place(Arena *arena, const Machine *machine, Place place) {
    const WorldObject *object = object_at(machine, place.object);
    Text text = {arena}, path = {arena};
    if (!object->variables.count)
        return arena_format(arena, "address 0x%llx", (unsigned long long)place.offset);
    if (object->kind == OBJECT_IMAGE) {
        WitnessCell cell = describe_cell(machine, place);
        if (property(machine, place, PROPERTY_CHANNELS) > 1)
            text_format(&text, "lane %c of ", "xyzw"[cell.lane]);
        append_texel(&text, &object->image, &cell);
        append_name(&text, object, place.element);
        return text_string(&text);
    }
    append_name(&text, object, place.element);
    const Shape *shape = object->variables.items[0].shape;
    if (shape && shape_path(shape, place.offset, &path))
        text_append(&text, text_string(&path));
    else
        text_format(&text, " at byte %llu", (unsigned long long)place.offset);
    return text_string(&text);
}

const char *describe_value(Arena *arena, uint64_t bits, uint32_t width) {
    int64_t as_signed = bits_signed(bits, width);
    if (bits < 4096)
        return arena_format(arena, "%llu", (unsigned long long)bits);
    if (as_signed < 0)
        return arena_format(arena, "0x%llx (%lld as signed)", (unsigned long long)bits, (long long)as_signed);
    return arena_format(arena, "0x%llx", (unsigned long long)bits);
}

const char *describe_output(Arena *arena, const IrOutput *output) {
    if (output->is_built_in)
        return arena_format(arena, "lane %u of output %s", output->lane,
                            spirv_enumerant_name("BuiltIn", output->index));
    return arena_format(arena, "lane %u of the output at location %u", output->lane, output->index);
}

typedef struct {
    Arena *arena;
    const Machine *spirv, *msl;
    Witness *witness;
    uint32_t hidden; // lines past the most that are shown
} Writer;

static void add_line(Writer *writer, const char *line) {
    if (writer->witness->lines.count < MOST_LINES)
        vector_push(writer->arena, &writer->witness->lines, line);
    else
        writer->hidden++;
}

static void describe_size(Writer *writer, const WorldObject *object, const WitnessResource *resource) {
    Text text = {writer->arena};
    append_name(&text, object, resource->element);
    if (object->kind == OBJECT_BUFFER)
        text_format(&text, " holds %u bytes", resource->size[0]);
    else
        text_format(&text, " is %u x %u x %u texels", resource->size[0], resource->size[1], resource->size[2]);
    add_line(writer, text_string(&text));
}

// NULL for workgroup memory, which nothing outside the shader can set or read.
static WitnessResource *resource_for(Writer *writer, Place place) {
    const WorldObject *object = object_at(writer->spirv, place.object);
    WitnessResource fresh = {RESOURCE_DEVICE_MEMORY, object->variables.count ? object->variables.items[0].id : 0,
                             object->set, object->binding, place.element};
    for (uint32_t i = 0; i < writer->witness->resources.count; i++) {
        WitnessResource *resource = &writer->witness->resources.items[i];
        if (resource->variable == fresh.variable && resource->element == fresh.element)
            return resource;
    }
    const Machine *machine = writer->spirv;
    if (object->kind == OBJECT_IMAGE) {
        fresh.kind = RESOURCE_IMAGE;
        fresh.size[0] = property(machine, place, PROPERTY_WIDTH);
        fresh.size[1] = property(machine, place, PROPERTY_HEIGHT);
        fresh.size[2] = property(machine, place, PROPERTY_Z) * property(machine, place, PROPERTY_FACES);
        if (object->image.backed)
            writer->witness->row_alignment = row_alignment(machine);
    } else if (object->kind == OBJECT_BUFFER || object->kind == OBJECT_PUSH_CONSTANTS) {
        fresh.kind = object->kind == OBJECT_BUFFER ? RESOURCE_BUFFER : RESOURCE_PUSH_CONSTANTS;
        fresh.size[0] = property(machine, place, PROPERTY_BYTES);
    } else if (object->kind != OBJECT_DEVICE_MEMORY) {
        return NULL;
    }
    const Shape *shape = object->variables.count ? object->variables.items[0].shape : NULL;
    if (object->kind == OBJECT_IMAGE || (shape && fresh.size[0] != shape->size))
        describe_size(writer, object, &fresh);
    vector_push(writer->arena, &writer->witness->resources, fresh);
    return &vector_last(&writer->witness->resources);
}

// A 64-bit texel is two words of memory and one cell of a witness.
static void add_cell(Writer *writer, WitnessCells *cells, Place place, uint32_t value, bool inexact) {
    WitnessCell cell = describe_cell(writer->spirv, place);
    cell.value = (uint64_t)value << (cell.size == 8 ? place.offset % 8 * 8 : 0);
    for (uint32_t i = 0; cell.size == 8 && i < cells->count; i++) {
        if (memcmp(cells->items[i].texel, cell.texel, sizeof cell.texel) == 0) {
            cells->items[i].value |= cell.value;
            return;
        }
    }
    cell.size = inexact ? 0 : cell.size;
    vector_push(writer->arena, cells, cell);
}

static bool is_read(const Machine *machine, const Cell *cell) {
    if (!machine || !(cell = memory_find(&machine->memory, cell->access.stored)))
        return false;
    for (uint32_t i = 0; i < machine->steps.count; i++)
        if (machine->steps.items[i].atomic && place_equal(machine->steps.items[i].access.stored, cell->access.stored))
            return true;
    for (uint32_t i = 0; i < machine->memory.reads.count; i++) {
        const Access *access = &machine->memory.reads.items[i].access;
        if (access->stored.object == cell->access.stored.object &&
            access->stored.element == cell->access.stored.element &&
            cell->access.stored.offset - (access->stored.offset & ~3ULL) < access->size)
            return true;
    }
    return false;
}

static void describe_cells(Writer *writer, const Machine *machine) {
    for (uint32_t i = 0; i < machine->memory.cells.count; i++) {
        const Cell *cell = &machine->memory.cells.items[i];
        Place place = cell->access.named;
        WitnessResource *resource = resource_for(writer, place);
        bool is_spirv = machine == writer->spirv;
        if (resource && cell->last_write)
            add_cell(writer, is_spirv ? &resource->expected : &resource->actual, place, cell->value, cell->inexact);
        if (!is_spirv && memory_find(&writer->spirv->memory, cell->access.stored))
            continue;
        if (resource)
            add_cell(writer, &resource->initial, place, cell->initial, false);
        if (writer->hidden > MOST_LINES || !resource || !(is_read(writer->spirv, cell) || is_read(writer->msl, cell)))
            continue;
        add_line(writer, arena_format(writer->arena, "%s = %s", describe_place(writer->arena, machine, place),
                                      describe_value(writer->arena, cell->initial, 32)));
    }
}

// The value that a program sees, where ir_built_in() does not take the input as it is.
static uint64_t built_in_value(const Writer *writer, const Input *input) {
    const World *world = writer->spirv->program->world;
    uint32_t lane = input->key.element % 3;
    if (input->key.index == SpvBuiltInLocalInvocationId) {
        InputKey key = {INPUT_SPECIALIZED, 1, (uint32_t)world->local_size_spec_id[lane]};
        const Input *given = inputs_find(writer->spirv->inputs, key);
        const Input *size = inputs_find(writer->spirv->inputs, (InputKey){INPUT_SPECIALIZATION, 32, key.index});
        uint32_t last = (given && given->value && size ? (uint32_t)size->value : world->local_size[lane]) - 1;
        return input->value < last ? input->value : last;
    }
    if (input->key.index == SpvBuiltInWorkgroupId)
        return input->value < LAST_WORKGROUP ? input->value : LAST_WORKGROUP;
    if (input->key.index == SpvBuiltInSampleId)
        return input->value < LAST_SAMPLE ? input->value : LAST_SAMPLE;
    if (input->key.index == SpvBuiltInSubgroupSize)
        return 4U << (input->value < 4 ? input->value : 4);
    if (input->key.index == SpvBuiltInSubgroupLocalInvocationId) {
        const Input *size = inputs_find(writer->spirv->inputs, (InputKey){INPUT_BUILT_IN, 32, SpvBuiltInSubgroupSize});
        uint64_t last = size ? built_in_value(writer, size) - 1 : 3;
        return input->value < last ? input->value : last;
    }
    if (input->key.index != SpvBuiltInNumWorkgroups)
        return input->value;
    const Input *group =
        inputs_find(writer->spirv->inputs, (InputKey){INPUT_BUILT_IN, 32, SpvBuiltInWorkgroupId, lane});
    uint64_t least = (group ? built_in_value(writer, group) : 0) + 1;
    return input->value > least ? input->value : least;
}

static void describe_scalar(Writer *writer, const Input *input) {
    Arena *arena = writer->arena;
    InputKey key = input->key;
    WitnessScalar scalar = {SCALAR_SPECIALIZATION, key.index, key.element, input->value};
    const char *name;
    if (key.kind == INPUT_BUILT_IN) {
        scalar = (WitnessScalar){SCALAR_BUILT_IN, key.index, key.element, built_in_value(writer, input)};
        name = arena_format(arena, "%s.%c", spirv_enumerant_name("BuiltIn", key.index), "xyzw"[key.element % 4]);
    } else if (key.kind == INPUT_LOCATION) {
        scalar.kind = SCALAR_LOCATION;
        name = arena_format(arena, "input %u.%c", key.index, "xyzw"[key.element % 4]);
    } else {
        const Input *given = inputs_find(writer->spirv->inputs, (InputKey){INPUT_SPECIALIZED, 1, key.index});
        if (given && !given->value)
            return;
        name = arena_format(arena, "specialization constant %u", key.index);
    }
    vector_push(arena, &writer->witness->scalars, scalar);
    if (scalar.value || key.kind == INPUT_SPECIALIZATION)
        add_line(writer, arena_format(arena, "%s = %s", name, describe_value(arena, scalar.value, key.width)));
}

static void describe_placement(Writer *writer, uint32_t position) {
    const Inputs *inputs = writer->spirv->inputs;
    const Input *ours = &inputs->entries.items[position];
    Storage storage = property_storage(writer->spirv->program->world, ours->key.index);
    for (const Input *other = inputs->entries.items; other < ours; other++) {
        if (other->key.kind != INPUT_PLACEMENT ||
            property_storage(writer->spirv->program->world, other->key.index).object != storage.object)
            continue;
        int64_t distance = (int64_t)((ours->value & storage.mask) - (other->value & storage.mask));
        if (distance <= INT32_MIN || distance >= INT32_MAX)
            continue;
        Text text = {writer->arena};
        append_name(&text, object_at(writer->spirv, ours->key.index), ours->key.element);
        text_format(&text, " starts %lld bytes into ", (long long)distance);
        append_name(&text, object_at(writer->spirv, other->key.index), other->key.element);
        add_line(writer, text_string(&text));
        writer->witness->needs_aliasing = true;
    }
}

static void describe_change(Writer *writer, const Input *input) {
    Place place = {input->key.index, input->key.element, input->key.offset};
    const Cell *cell = writer->msl ? memory_find(&writer->msl->memory, place) : NULL;
    if (!cell || input->key.detail >= writer->msl->steps.count)
        return;
    const Step *step = &writer->msl->steps.items[input->key.detail];
    add_line(writer, arena_format(writer->arena, "once line %u has synchronized, another invocation sets %s to %s",
                                  machine_place(writer->msl, step->instruction),
                                  describe_place(writer->arena, writer->msl, cell->access.named),
                                  describe_value(writer->arena, input->value, 32)));
}

static void describe_interference(Writer *writer, const Machine *machine) {
    Arena *arena = writer->arena;
    for (const Step *step = machine->steps.items; step < vector_end(&machine->steps); step++) {
        if (!step->interfered || (step > machine->steps.items && step[-1].missed &&
                                  place_equal(step[-1].access.stored, step->access.stored)))
            continue;
        const char *when = machine->program->side == SIDE_MSL
                               ? arena_format(arena, "just before line %u", machine_place(machine, step->instruction))
                               : "while the SPIR-V waits";
        add_line(writer, arena_format(arena, "%s, another invocation sets %s to %s", when,
                                      describe_place(arena, machine, step->access.named),
                                      describe_value(arena, step->seen.bits, step->access.size * 8)));
        writer->witness->needs_others = true;
    }
}

static void describe_steps(Writer *writer, const Machine *spirv, const Machine *msl) {
    Arena *arena = writer->arena;
    describe_interference(writer, msl);
    describe_interference(writer, spirv);
    if (msl->last_spurious)
        add_line(writer, arena_format(arena, "the compare-exchange on line %u fails spuriously",
                                      machine_place(msl, msl->last_spurious)));
    writer->witness->is_cut_short = msl->ending != ENDED_WELL;
    writer->witness->needs_spurious = msl->last_spurious;
    writer->witness->needs_others |= msl->memory.uses_others;
}

Witness *describe_witness(Arena *arena, const Machine *spirv, const Machine *msl) {
    Writer writer = {arena, spirv, msl, arena_new(arena, Witness)};
    writer.witness->needs_others = spirv->memory.uses_others;
    for (uint32_t i = 0; i < spirv->inputs->entries.count; i++) {
        Input input = spirv->inputs->entries.items[i];
        if (input.key.kind == INPUT_BUILT_IN || input.key.kind == INPUT_LOCATION ||
            input.key.kind == INPUT_SPECIALIZATION)
            describe_scalar(&writer, &input);
        else if (input.key.kind == INPUT_PROPERTY)
            resource_for(&writer, (Place){input.key.index, input.key.element});
        else if (input.key.kind == INPUT_PLACEMENT)
            describe_placement(&writer, i);
    }
    describe_cells(&writer, spirv);
    if (msl) {
        describe_cells(&writer, msl);
        describe_steps(&writer, spirv, msl);
    }
    for (uint32_t i = 0; i < spirv->inputs->entries.count; i++) {
        Input input = spirv->inputs->entries.items[i];
        if (input.key.kind == INPUT_CHANGE && input.active)
            describe_change(&writer, &input);
    }
    if (writer.witness->row_alignment > 4)
        add_line(&writer, arena_format(arena, "rows are aligned to %u bytes", writer.witness->row_alignment));
    if (writer.hidden)
        vector_push(arena, &writer.witness->lines, "and more inputs");
    return writer.witness;
}
