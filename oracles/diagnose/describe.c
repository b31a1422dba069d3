#include "oracles/diagnose/describe.h"

#include "ir/varying.h"
#include "oracles/interpret/format.h"
#include "oracles/interpret/sampling.h"
#include "oracles/interpret/texel.h"
#include "spirv/grammar.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_LINES = 40 };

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
    if (cell->level)
        text_format(text, ", level %u,", cell->level);
    if (image->multisampled)
        text_format(text, ", sample %u,", cell->texel[3]);
    text_append(text, " of ");
}

const char *describe_place(Arena *arena, const Trace *trace, Place place) {
    const WorldObject *object = trace_object(trace, place);
    Text text = {arena}, path = {arena};
    if (!object->variables.count)
        return arena_format(arena, "address 0x%llx", (unsigned long long)place.offset);
    if (object->kind == OBJECT_IMAGE) {
        WitnessCell cell = texel_cell(&trace->self, place);
        if (invocation_property(&trace->self, place, PROPERTY_CHANNELS) > 1)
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

uint32_t describe_form(const Trace *trace, Place place) {
    const WorldObject *object = trace_object(trace, place);
    const Shape *shape = object->variables.count ? object->variables.items[0].shape : NULL;
    shape = shape ? shape_path(shape, place.offset, &(Text){trace->self.arena}) : NULL;
    return shape && shape->kind == SHAPE_FLOAT && shape->size == 4 ? RANGE_FLOAT : 0;
}

const char *describe_value(Arena *arena, uint64_t bits, uint32_t width) {
    int64_t as_signed = bits_signed(bits, width);
    if (bits < 4096)
        return arena_format(arena, "%llu", (unsigned long long)bits);
    if (as_signed < 0)
        return arena_format(arena, "0x%llx (%lld as signed)", (unsigned long long)bits, (long long)as_signed);
    return arena_format(arena, "0x%llx", (unsigned long long)bits);
}

// With the fewest digits that read back as the same float.
static const char *describe_float(Arena *arena, uint64_t bits, uint32_t width) {
    enum { MOST_DIGITS = 17 };
    double value = bits_to_float(bits, width);
    for (int digits = 6;; digits++) {
        const char *text = arena_format(arena, "%.*g", digits, value);
        if (digits == MOST_DIGITS || bits_from_float(strtod(text, NULL), width) == bits)
            return text;
    }
}

static const char *describe_floats(Arena *arena, Range range, uint32_t width) {
    const char *low = describe_float(arena, range.low, width), *high = describe_float(arena, range.high, width);
    if (range.low == range.high || bits_to_float(range.low, width) == bits_to_float(range.high, width))
        return high;
    return arena_format(arena, "between %s and %s", low, high);
}

const char *describe_result(Arena *arena, Value value, uint32_t width, uint32_t form) {
    Range range = value_range(value);
    form |= range.form;
    if (!range.form)
        return "a value that depends on the device";
    if (form & RANGE_FLOAT && width == 32)
        return describe_floats(arena, range_as(range, RANGE_BYTES | RANGE_FLOAT), 32);
    if (width == 32 && form & (RANGE_LOW_HALF | RANGE_HIGH_HALF)) {
        const char *halves[2];
        for (uint32_t i = 0; i < 2; i++) {
            Value half = {value.bits >> 16 * i & 0xffff};
            value_assign_range(&half, range_extract(range, 2 * i, 2));
            halves[i] = describe_result(arena, half, 16, form >> i & RANGE_LOW_HALF);
        }
        return arena_format(arena, "the halves (%s, %s)", halves[0], halves[1]);
    }
    if (form & RANGE_LOW_HALF && width == 16)
        return describe_floats(arena, range_as(range, RANGE_BYTES | RANGE_LOW_HALF), 16);
    if (value.inexact)
        return arena_format(arena, "between 0x%x and 0x%x in each byte", range.low, range.high);
    return describe_value(arena, value.bits, width);
}

static const char *describe_input(Arena *arena, const Input *input, uint64_t bits, uint32_t width) {
    if (input && input->use == USE_FLOAT && isfinite(bits_to_float(bits, width)))
        return describe_float(arena, bits, width);
    return describe_result(arena, (Value){bits}, width,
                           input && input->use == USE_HALVES ? RANGE_LOW_HALF | RANGE_HIGH_HALF : 0);
}

typedef struct {
    Arena *arena;
    const Trace *spirv, *msl;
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
    if (resource->levels > 1)
        text_format(&text, ", with %u levels", resource->levels);
    add_line(writer, text_string(&text));
}

// What the application tells the shader of a descriptor, unless it is nothing.
static void describe_descriptor(Writer *writer, Place place, Property property) {
    uint32_t value = invocation_property(&writer->spirv->self, place, property);
    if (!value)
        return;
    Text text = {writer->arena};
    append_name(&text, trace_object(writer->spirv, place), place.element);
    text_format(&text, property == PROPERTY_SWIZZLE ? " has the component mapping " : " has the dynamic offset %u",
                value);
    for (uint32_t i = 0; i < 4 && property == PROPERTY_SWIZZLE; i++)
        text_format(&text, "%c", (const char[]){"RGBA"[i], '0', '1', 'R', 'G', 'B', 'A', '?'}[value >> 8 * i & 7]);
    add_line(writer, text_string(&text));
}

// NULL for workgroup memory, which nothing outside the shader can set or read.
static WitnessResource *resource_for(Writer *writer, Place place) {
    const WorldObject *object = trace_object(writer->spirv, place);
    WitnessResource fresh = {RESOURCE_DEVICE_MEMORY, object->variables.count ? object->variables.items[0].id : 0,
                             object->set, object->binding, place.element};
    for (uint32_t i = 0; i < writer->witness->resources.count; i++) {
        WitnessResource *resource = &writer->witness->resources.items[i];
        if (resource->variable == fresh.variable && resource->element == fresh.element)
            return resource;
    }
    const Trace *trace = writer->spirv;
    if (object->kind == OBJECT_IMAGE) {
        fresh.kind = RESOURCE_IMAGE;
        fresh.size[0] = invocation_property(&trace->self, place, PROPERTY_WIDTH);
        fresh.size[1] = invocation_property(&trace->self, place, PROPERTY_HEIGHT);
        fresh.size[2] = invocation_property(&trace->self, place, PROPERTY_Z) *
                        invocation_property(&trace->self, place, PROPERTY_FACES);
        uint32_t levels = invocation_property(&trace->self, place, PROPERTY_LEVELS);
        uint32_t most_levels = sampling_most_levels(&trace->self, place);
        fresh.levels = levels < most_levels ? levels : most_levels;
        fresh.is_depth = sampling_is_depth(trace->self.program, place.object);
        if (object->image.backed)
            writer->witness->row_alignment = texel_row_alignment(&trace->self);
    } else if (object->kind == OBJECT_BUFFER || object->kind == OBJECT_PUSH_CONSTANTS) {
        fresh.kind = object->kind == OBJECT_BUFFER ? RESOURCE_BUFFER : RESOURCE_PUSH_CONSTANTS;
        fresh.size[0] = invocation_property(&trace->self, place, PROPERTY_BYTES);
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
static void add_cell(Writer *writer, WitnessCells *cells, Place place, Value value) {
    WitnessCell cell = texel_cell(&writer->spirv->self, place);
    cell.value = value.bits << (cell.size == 8 ? place.offset % 8 * 8 : 0);
    for (uint32_t i = 0; cell.size == 8 && i < cells->count; i++) {
        if (memcmp(cells->items[i].texel, cell.texel, sizeof cell.texel) == 0) {
            cells->items[i].value |= cell.value;
            return;
        }
    }
    cell.range = value.inexact ? value.range : cell.range;
    cell.size = value.inexact && !value.range.form ? 0 : cell.size;
    vector_push(writer->arena, cells, cell);
}

static bool holds_word(const Access *access, Place word) {
    return access->stored.object == word.object && access->stored.element == word.element &&
           word.offset - (access->stored.offset & ~3ULL) < access->size;
}

// The run's first load or atomic that takes in the word, or NULL.
static const Access *find_read(const Trace *trace, Place word) {
    for (uint32_t i = 0; trace && i < trace->steps.count; i++)
        if (trace->steps.items[i].action.atomic && holds_word(&trace->steps.items[i].action.access, word))
            return &trace->steps.items[i].action.access;
    for (uint32_t i = 0; trace && i < trace->memory.reads.count; i++)
        if (holds_word(&trace->memory.reads.items[i].access, word))
            return &trace->memory.reads.items[i].access;
    return NULL;
}

// One line for what is read as 64 bits, at its low word.
static void describe_initial(Writer *writer, const Trace *trace, const Cell *cell) {
    const Access *read = find_read(writer->spirv, cell->access.stored);
    read = read ? read : find_read(writer->msl, cell->access.stored);
    if (!read || (read->size == 8 && read->stored.offset != cell->access.stored.offset))
        return;
    Place next = cell->access.stored;
    next.offset += 4;
    const Input *high =
        inputs_find(trace->self.inputs, (InputKey){INPUT_MEMORY, 32, next.object, next.element, 0, next.offset});
    const Input *own = inputs_find(
        trace->self.inputs, (InputKey){INPUT_MEMORY, 32, next.object, next.element, 0, cell->access.stored.offset});
    const char *value = read->size == 8 && high ? describe_value(writer->arena, high->value << 32 | cell->initial, 64)
                                                : describe_input(writer->arena, own, cell->initial, 32);
    add_line(writer,
             arena_format(writer->arena, "%s = %s", describe_place(writer->arena, trace, cell->access.named), value));
}

static void describe_cells(Writer *writer, const Trace *trace) {
    for (uint32_t i = 0; i < trace->memory.cells.count; i++) {
        const Cell *cell = &trace->memory.cells.items[i];
        Place place = cell->access.named;
        WitnessResource *resource = resource_for(writer, place);
        bool is_spirv = trace == writer->spirv;
        if (resource && cell->last_write)
            add_cell(writer, is_spirv ? &resource->expected : &resource->actual, place, cell_value(cell));
        if (!is_spirv && memory_find(&writer->spirv->memory, cell->access.stored))
            continue;
        if (resource)
            add_cell(writer, &resource->initial, place, (Value){cell->initial});
        if (resource && writer->hidden <= MOST_LINES)
            describe_initial(writer, trace, cell);
    }
}

// A texel that is only sampled is no cell of either run's memory.
static void describe_sampled_texel(Writer *writer, const Input *input) {
    const Trace *spirv = writer->spirv;
    Place place = {input->key.index, input->key.element, input->key.offset};
    const WorldObject *object = trace_object(spirv, place);
    if (object->kind != OBJECT_IMAGE || object->image.storage || memory_find(&spirv->memory, place) ||
        (writer->msl && memory_find(&writer->msl->memory, place)))
        return;
    uint64_t bits = format_initial(spirv->memory.world, place.object, place.offset, (uint32_t)input->value).bits;
    add_cell(writer, &resource_for(writer, place)->initial, place, (Value){bits});
    add_line(writer, arena_format(writer->arena, "%s = %s", describe_place(writer->arena, spirv, place),
                                  describe_input(writer->arena, input, bits, 32)));
}

static void describe_sampler(Writer *writer, const Input *input) {
    static const char *const modes[] = {"repeat", "mirrored repeat", "clamp to edge"};
    static const char *const comparisons[] = {
        "", "less", "equal", "less or equal", "greater", "not equal", "greater or equal", "always"};
    const WorldObject *object = trace_object(writer->spirv, (Place){input->key.index});
    SamplerState state = sampling_decode(input->value);
    vector_push(writer->arena, &writer->witness->samplers,
                (WitnessSampler){object->variables.items[0].id, object->set, object->binding, input->key.element,
                                 state.address, state.compare, state.least_level, sampling_greatest_level(state)});
    Text text = {writer->arena};
    append_name(&text, object, input->key.element);
    text_format(&text, " samples with nearest, %s", modes[state.address]);
    if (state.has_one_level || state.least_level)
        text_format(&text, state.has_one_level ? ", level %u only" : ", from level %u", state.least_level);
    if (state.compare)
        text_format(&text, ", compare %s", comparisons[state.compare]);
    add_line(writer, text_string(&text));
}

static WitnessStage describe_stage(Arena *arena, const Invocation *invocation) {
    WitnessStage stage = {invocation->discarded};
    const IrProgram *program = invocation->program;
    for (uint32_t i = 0; !stage.discards && i < program->outputs.count; i++) {
        const IrOutput *it = &program->outputs.items[i];
        Value value = invocation->slots[it->slot];
        value = it->width == 32 ? value_relax(program, value) : value;
        if (!value.poison)
            vector_push(arena, &stage.outputs,
                        (WitnessOutput){it->is_built_in, it->index, it->lane,
                                        value.inexact && !value.range.form ? 0 : it->width, value.bits,
                                        value.inexact ? value.range : (Range){0}});
    }
    return stage;
}

// The value that a program sees, where ir_built_in() does not take the input as it is.
static uint64_t built_in_value(const Writer *writer, const Input *input) {
    uint32_t lane = input->key.element % 3;
    if (input->key.index == SpvBuiltInLocalInvocationId) {
        uint32_t last = invocation_workgroup_size(&writer->spirv->self, lane) - 1;
        return input->value < last ? input->value : last;
    }
    if (input->key.index == SpvBuiltInWorkgroupId) {
        uint32_t last = world_last_workgroup(writer->spirv->memory.world, lane);
        return input->value < last ? input->value : last;
    }
    if (input->key.index == SpvBuiltInSampleId)
        return input->value < LAST_SAMPLE ? input->value : LAST_SAMPLE;
    if (input->key.index == SpvBuiltInSubgroupSize)
        return 4U << (input->value < 4 ? input->value : 4);
    if (input->key.index == SpvBuiltInSubgroupLocalInvocationId) {
        const Input *size =
            inputs_find(writer->spirv->self.inputs, (InputKey){INPUT_BUILT_IN, 32, SpvBuiltInSubgroupSize});
        uint64_t last = size ? built_in_value(writer, size) - 1 : 3;
        return input->value < last ? input->value : last;
    }
    if (input->key.index != SpvBuiltInNumWorkgroups)
        return input->value;
    const Input *group =
        inputs_find(writer->spirv->self.inputs, (InputKey){INPUT_BUILT_IN, 32, SpvBuiltInWorkgroupId, lane});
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
        name = ir_stage_input_name(arena, key);
    } else if (key.kind == INPUT_LOCATION) {
        scalar.kind = SCALAR_LOCATION;
        name = ir_stage_input_name(arena, key);
    } else {
        const Input *given = inputs_find(writer->spirv->self.inputs, (InputKey){INPUT_SPECIALIZED, 1, key.index});
        if (given && !given->value)
            return;
        name = arena_format(arena, "specialization constant %u", key.index);
    }
    vector_push(arena, &writer->witness->scalars, scalar);
    if (scalar.value || key.kind == INPUT_SPECIALIZATION)
        add_line(writer, arena_format(arena, "%s = %s", name, describe_input(arena, input, scalar.value, key.width)));
}

static void describe_placement(Writer *writer, uint32_t position) {
    const Inputs *inputs = writer->spirv->self.inputs;
    const Input *ours = &inputs->entries.items[position];
    Storage storage = property_storage(writer->spirv->self.program->world, ours->key.index);
    for (const Input *other = inputs->entries.items; other < ours; other++) {
        if (other->key.kind != INPUT_PLACEMENT ||
            property_storage(writer->spirv->self.program->world, other->key.index).object != storage.object)
            continue;
        int64_t distance = (int64_t)((ours->value & storage.mask) - (other->value & storage.mask));
        if (distance <= INT32_MIN || distance >= INT32_MAX)
            continue;
        Text text = {writer->arena};
        append_name(&text, trace_object(writer->spirv, (Place){ours->key.index}), ours->key.element);
        text_format(&text, " starts %lld bytes into ", (long long)distance);
        append_name(&text, trace_object(writer->spirv, (Place){other->key.index}), other->key.element);
        add_line(writer, text_string(&text));
        writer->witness->needs_aliasing = true;
    }
}

// A word after the others' writes at that step: as they last set it, or as the run itself did.
static uint64_t changed_word(const Trace *trace, InputKey key) {
    Place place = {key.index, key.element, key.offset};
    const Write *write = memory_last_write(&trace->memory, place, trace->steps.items[key.detail].writes);
    uint64_t value = write ? write->after : memory_find(&trace->memory, place)->initial;
    for (uint32_t step = write ? write->steps : 0, last = key.detail; step <= last; step++) {
        key.detail = step;
        const Input *change = inputs_find(trace->self.inputs, key);
        value = change && change->active ? change->value : value;
    }
    return value;
}

static void describe_change(Writer *writer, const Input *input) {
    const Trace *msl = writer->msl;
    Place place = {input->key.index, input->key.element, input->key.offset};
    const Cell *cell = msl ? memory_find(&msl->memory, place) : NULL;
    if (!cell || input->key.detail >= msl->steps.count)
        return;
    const Access *read = find_read(msl, place);
    const char *value = describe_value(writer->arena, input->value, 32);
    place = cell->access.named;
    if (read && read->size == 8) {
        InputKey low = input->key, high = input->key;
        low.offset = read->stored.offset;
        high.offset = low.offset + 4;
        const Input *first = inputs_find(msl->self.inputs, low);
        if (input->key.offset != low.offset && first && first->active)
            return;
        value = describe_value(writer->arena, changed_word(msl, high) << 32 | changed_word(msl, low), 64);
        place = read->named;
    }
    add_line(writer, arena_format(writer->arena, "once line %u has synchronized, another invocation sets %s to %s",
                                  trace_place(msl, msl->steps.items[input->key.detail].action.instruction),
                                  describe_place(writer->arena, msl, place), value));
}

static void describe_interference(Writer *writer, const Trace *trace) {
    Arena *arena = writer->arena;
    for (const Step *step = trace->steps.items; step < vector_end(&trace->steps); step++) {
        if (!step->interfered || (step > trace->steps.items && step[-1].missed &&
                                  place_equal(step[-1].action.access.stored, step->action.access.stored)))
            continue;
        const char *when =
            trace->self.program->side == SIDE_MSL
                ? arena_format(arena, "just before line %u", trace_place(trace, step->action.instruction))
                : "while the SPIR-V waits";
        add_line(writer, arena_format(arena, "%s, another invocation sets %s to %s", when,
                                      describe_place(arena, trace, step->action.access.named),
                                      describe_value(arena, step->action.seen.bits, step->action.access.size * 8)));
        writer->witness->needs_others = true;
    }
}

static void describe_peer_reads(Writer *writer, const Trace *trace) {
    for (const Read *read = trace->memory.reads.items; read < vector_end(&trace->memory.reads); read++) {
        if (!read->is_from_peer)
            continue;
        writer->witness->needs_workgroup = true;
        Access access = read->access;
        add_line(writer, arena_format(writer->arena, "in the %s, the workgroup has set %s to %s",
                                      trace == writer->spirv ? "SPIR-V" : "MSL",
                                      describe_place(writer->arena, trace, access.named),
                                      describe_result(writer->arena, (Value){read->value}, access.size * 8,
                                                      describe_form(trace, access.named))));
    }
}

static void describe_steps(Writer *writer, const Trace *spirv, const Trace *msl) {
    Arena *arena = writer->arena;
    describe_interference(writer, msl);
    describe_interference(writer, spirv);
    describe_peer_reads(writer, spirv);
    describe_peer_reads(writer, msl);
    if (msl->last_spurious)
        add_line(writer, arena_format(arena, "the compare-exchange on line %u fails spuriously",
                                      trace_place(msl, msl->last_spurious)));
    writer->witness->is_cut_short = msl->self.ending != ENDED_WELL;
    writer->witness->needs_spurious = msl->last_spurious;
    writer->witness->needs_others |= msl->memory.uses_others;
}

Witness *describe_witness(Arena *arena, const Trace *spirv, const Trace *msl) {
    Writer writer = {arena, spirv, msl, arena_new(arena, Witness)};
    writer.witness->needs_others = spirv->memory.uses_others;
    for (uint32_t i = 0; i < spirv->self.inputs->entries.count; i++) {
        Input input = spirv->self.inputs->entries.items[i];
        if (input.key.kind == INPUT_BUILT_IN || input.key.kind == INPUT_LOCATION ||
            input.key.kind == INPUT_SPECIALIZATION)
            describe_scalar(&writer, &input);
        else if (input.key.kind == INPUT_PROPERTY && input.key.detail >= PROPERTY_SWIZZLE)
            describe_descriptor(&writer, (Place){input.key.index, input.key.element}, input.key.detail);
        else if (input.key.kind == INPUT_PROPERTY)
            resource_for(&writer, (Place){input.key.index, input.key.element});
        else if (input.key.kind == INPUT_PLACEMENT)
            describe_placement(&writer, i);
        else if (input.key.kind == INPUT_SAMPLER)
            describe_sampler(&writer, &input);
    }
    describe_cells(&writer, spirv);
    writer.witness->expected = describe_stage(arena, &spirv->self);
    if (msl) {
        writer.witness->actual = describe_stage(arena, &msl->self);
        describe_cells(&writer, msl);
        describe_steps(&writer, spirv, msl);
    }
    for (uint32_t i = 0; i < spirv->self.inputs->entries.count; i++) {
        Input input = spirv->self.inputs->entries.items[i];
        if (input.key.kind == INPUT_CHANGE && input.active)
            describe_change(&writer, &input);
        else if (input.key.kind == INPUT_MEMORY)
            describe_sampled_texel(&writer, &input);
    }
    if (writer.witness->row_alignment > 4)
        add_line(&writer, arena_format(arena, "rows are aligned to %u bytes", writer.witness->row_alignment));
    if (writer.hidden)
        vector_push(arena, &writer.witness->lines, "and more inputs");
    return writer.witness;
}
