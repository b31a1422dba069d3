// Settles how a stage that uses buffers is dispatched, and which buffer holds each of its scalars. The module and the
// options decide. The MSL's declarations count only for what neither can say: what the other tessellation shader has,
// the attributes that built-ins were given, and the layout of threadgroup memory.
#include "frontend/infer/records.h"

#include "spirv/grammar.h"

#include <stdlib.h>

enum { MOST_ATTRIBUTES = 64, MESH_CELL_BYTES = 4 };

static const char *const argument_names[RECORD_BUFFER_COUNT] = {
    [BUFFER_INPUTS] = "spvIn",
    [BUFFER_PATCH_INPUTS] = "spvPatchIn",
    [BUFFER_OUTPUTS] = "spvOut",
    [BUFFER_PATCH_OUTPUTS] = "spvPatchOut",
    [BUFFER_LEVELS] = "spvTessLevel",
    [BUFFER_INDICES] = "spvIndices",
    [BUFFER_PARAMETERS] = "spvIndirectParams",
};

const DeclaredResource *records_resource(const RecordInference *it, RecordBuffer buffer) {
    uint32_t position = it->layout->buffers[buffer].resource;
    return position ? &it->declared->resources.items[position - 1] : NULL;
}

void records_guess(const RecordInference *it, const char *text) {
    if (!it->target->guess)
        it->target->guess = text;
}

bool records_names_built_in(const char *name, SpvBuiltIn built_in, uint32_t *element) {
    const char *spelling = spirv_enumerant_name("BuiltIn", built_in);
    if (!text_starts_with(name, "gl_") || strncasecmp(name + strlen("gl_"), spelling, strlen(spelling)) != 0)
        return false;
    const char *rest = name + strlen("gl_") + strlen(spelling);
    *element = *rest == '_' ? strtoul(rest + 1, NULL, 10) : 0;
    return !*rest || *rest == '_';
}

// ---- The dispatch

static void find_arguments(const RecordInference *it) {
    for (RecordBuffer buffer = BUFFER_INPUTS; buffer <= BUFFER_PARAMETERS; buffer++) {
        for (uint32_t i = 0; i < it->declared->resources.count; i++) {
            const DeclaredResource *resource = &it->declared->resources.items[i];
            if (resource->kind == DECLARED_BUFFER && !resource->holder && !resource->is_array &&
                strcmp(resource->name, argument_names[buffer]) == 0)
                it->layout->buffers[buffer].resource = i + 1;
        }
        if (it->target->is_pipeline_open)
            it->layout->buffers[buffer].index.basis = BASIS_DEFAULT;
    }
}

// `seen` is what the declarations suggest. MSL that follows an option which nobody gave is not judged.
static void settle(const RecordInference *it, TargetNumber *option, bool applies, uint32_t seen, const char *flag) {
    if (!applies)
        *option = (TargetNumber){0};
    if (!applies || option->basis != BASIS_DEFAULT || !seen)
        return;
    if (!it->target->is_pipeline_open)
        diagnostics_stop(it->diagnostics, VERDICT_UNKNOWN, "the MSL seems made with %s; give that option", flag);
    *option = (TargetNumber){seen, BASIS_INFERRED};
}

static void settle_options(const RecordInference *it) {
    TargetTessellation *layout = it->layout;
    const DeclaredRecords *declared = &it->declared->records;
    SpvExecutionModel stage = it->world->stage;
    bool is_vertex = stage == SpvExecutionModelVertex, is_evaluation = stage == SpvExecutionModelTessellationEvaluation;
    if (!is_vertex && stage != SpvExecutionModelTessellationControl && layout->captures_output.value)
        diagnostics_stop(it->diagnostics, VERDICT_UNSUPPORTED, "captured output of a %s shader",
                         spirv_enumerant_name("ExecutionModel", stage));
    settle(it, &layout->vertex_is_kernel, is_vertex, it->declared->line && declared->kind == FUNCTION_KERNEL,
           "--msl-vertex-for-tessellation");
    if (layout->vertex_is_kernel.value)
        layout->captures_output = layout->vertex_is_kernel;
    settle(it, &layout->captures_output, is_vertex, records_resource(it, BUFFER_OUTPUTS) != NULL,
           "--msl-capture-output");
    const DeclaredResource *indices = records_resource(it, BUFFER_INDICES);
    settle(it, &layout->index_type, layout->vertex_is_kernel.value,
           indices && indices->shape ? (indices->shape->size == 2 ? INDICES_16_BITS : INDICES_32_BITS) : INDICES_NONE,
           "--msl-vertex-index-type");
    settle(it, &layout->shares_threadgroup, stage == SpvExecutionModelTessellationControl,
           declared->reads_grid_position, "--msl-multi-patch-workgroup");
    settle(it, &layout->reads_buffers, is_evaluation,
           records_resource(it, BUFFER_INPUTS) || records_resource(it, BUFFER_PATCH_INPUTS) ||
               records_resource(it, BUFFER_LEVELS),
           "--msl-raw-buffer-tese-input");
    settle(it, &layout->mirrors_domain, is_evaluation,
           declared->mirrored && strcmp(declared->mirrored, "gl_TessCoord") == 0, "--msl-domain-lower-left");
}

static bool uses_control_points(const RecordInference *it) {
    const WorldRecords *records = it->records;
    for (const RecordMember *member = records->members.items; member < vector_end(&records->members); member++)
        if (member->used && records->variables.items[member->variable].is_arrayed &&
            !records->variables.items[member->variable].is_output)
            return true;
    return false;
}

// On iOS [[patch]] has no count, and only the code shows the one that the application told the translator.
static TargetNumber written_control_points(const char *text) {
    static const char *const starts[] = {"&spvIn[gl_PrimitiveID * ", "gl_PatchVerticesIn = "};
    for (size_t i = 0; text && i < COUNT_OF(starts); i++) {
        const char *start = strstr(text, starts[i]);
        char *end;
        unsigned long count = start ? strtoul(start + strlen(starts[i]), &end, 10) : 0;
        if (start && (*end == ']' || *end == ';') && count <= MOST_CONTROL_POINTS)
            return (TargetNumber){count, BASIS_INFERRED};
    }
    return (TargetNumber){0};
}

// [Vulkan, Tessellation]: either tessellation shader may state the domain and the size of the patch.
static void settle_patch(const RecordInference *it) {
    enum { TRIANGLE_LEVEL_BYTES = 8 };
    TargetTessellation *layout = it->layout;
    const DeclaredRecords *declared = &it->declared->records;
    const DeclaredResource *levels = records_resource(it, BUFFER_LEVELS);
    bool has_triangles = declared->domain ? declared->domain == DOMAIN_TRIANGLES
                                          : levels && levels->shape && levels->shape->size == TRIANGLE_LEVEL_BYTES;
    layout->domain = it->records->domain ? it->records->domain : has_triangles ? DOMAIN_TRIANGLES : DOMAIN_QUADS;
    if (it->world->stage != SpvExecutionModelTessellationEvaluation)
        return;
    layout->control_points = it->records->output_vertices ? (TargetNumber){it->records->output_vertices, BASIS_STATED}
                                                          : declared->control_points;
    if (layout->reads_buffers.value && layout->control_points.basis == BASIS_DEFAULT)
        layout->control_points = written_control_points(it->declared->text);
    if (!layout->reads_buffers.value && !layout->control_points.value)
        layout->control_points.basis = BASIS_DEFAULT;
    else if (layout->control_points.basis == BASIS_DEFAULT)
        records_guess(it, "neither the module nor [[patch]] says how many control points a patch has");
}

// ---- The buffer of each scalar

// Whether the struct that the MSL has for a buffer, or for a threadgroup variable, has a member for the built-in.
static bool declares_built_in(const DeclaredResource *resource, SpvBuiltIn built_in) {
    const Shape *shape = resource ? resource->shape : NULL;
    while (shape && (shape->kind == SHAPE_ARRAY || (shape->kind == SHAPE_STRUCT && shape->count == 1 &&
                                                    !text_starts_with(shape->members[0].name, "gl_"))))
        shape = shape->element ? shape->element : shape->members[0].shape;
    for (uint32_t i = 0; shape && shape->kind == SHAPE_STRUCT && i < shape->count; i++)
        if (records_names_built_in(shape->members[i].name, built_in, &(uint32_t){0}))
            return true;
    return false;
}

static RecordBuffer input_buffer(const RecordInference *it, const RecordVariable *variable, const RecordScalar *first) {
    if (!it->layout->shares_threadgroup.value && !it->layout->reads_buffers.value)
        return variable->rate == RATE_PATCH ? BUFFER_PATCH_ATTRIBUTES : BUFFER_ATTRIBUTES;
    return records_is_level(first) ? BUFFER_LEVELS : variable->rate == RATE_PATCH ? BUFFER_PATCH_INPUTS : BUFFER_INPUTS;
}

static RecordBuffer output_buffer(const RecordInference *it, const RecordVariable *variable,
                                  const RecordScalar *first) {
    if (it->world->stage != SpvExecutionModelMeshEXT)
        return records_is_level(first)        ? BUFFER_LEVELS
               : variable->rate == RATE_PATCH ? BUFFER_PATCH_OUTPUTS
                                              : BUFFER_OUTPUTS;
    if (first->is_built_in && first->index >= SpvBuiltInPrimitivePointIndicesEXT &&
        first->index <= SpvBuiltInPrimitiveTriangleIndicesEXT)
        return BUFFER_MESH_INDICES;
    return variable->rate == RATE_VERTEX ? BUFFER_MESH_VERTICES : BUFFER_MESH_PRIMITIVES;
}

// The next stage may read an output that is never written, so it takes its room. For a built-in that the shader does
// not use there is no convention.
static bool has_place(const RecordInference *it, const RecordMember *member, RecordBuffer buffer) {
    const RecordScalar *first = &it->records->scalars.items[member->first];
    if (member->used || !first->is_built_in)
        return member->used || it->records->variables.items[member->variable].is_output;
    bool is_declared = buffer != BUFFER_LEVELS && declares_built_in(records_resource(it, buffer), first->index);
    for (uint32_t i = 0; buffer >= BUFFER_MESH_VERTICES && i < it->declared->resources.count; i++)
        is_declared |= it->declared->resources.items[i].kind == DECLARED_THREADGROUP &&
                       declares_built_in(&it->declared->resources.items[i], first->index);
    return is_declared;
}

static void assign_buffers(const RecordInference *it) {
    const WorldRecords *records = it->records;
    for (const RecordMember *member = records->members.items; member < vector_end(&records->members); member++) {
        const RecordVariable *variable = &records->variables.items[member->variable];
        const RecordScalar *first = &records->scalars.items[member->first];
        RecordPlace place = {(variable->is_output ? output_buffer : input_buffer)(it, variable, first)};
        if (!has_place(it, member, place.buffer))
            place.buffer = BUFFER_NONE;
        else if (variable->is_output &&
                 target_masks_output(&it->target->stage, (TargetOutput){first->is_built_in, first->index, first->lane}))
            place.buffer = variable->is_arrayed || variable->rate == RATE_PATCH ? BUFFER_OWN_VARIABLE : BUFFER_NONE;
        for (uint32_t i = 0; i < member->count; i++)
            vector_push(it->diagnostics->arena, &it->layout->places, place);
    }
}

// ---- Levels and attributes

static uint32_t count_levels(const RecordInference *it, SpvBuiltIn built_in) {
    return (built_in == SpvBuiltInTessLevelOuter ? 3 : 1) + (it->layout->domain == DOMAIN_QUADS);
}

// Among all levels of the domain.
static uint32_t level_position(const RecordInference *it, const RecordScalar *scalar) {
    return scalar->lane + (scalar->index == SpvBuiltInTessLevelInner ? count_levels(it, SpvBuiltInTessLevelOuter) : 0);
}

static void place_levels(const RecordInference *it) {
    for (uint32_t i = 0; i < it->records->scalars.count; i++) {
        const RecordScalar *scalar = &it->records->scalars.items[i];
        RecordPlace *place = &it->layout->places.items[i];
        if (records_is_level(scalar) && scalar->lane >= count_levels(it, scalar->index))
            place->buffer = BUFFER_NONE;
        if (place->buffer == BUFFER_LEVELS)
            place->offset = level_position(it, scalar) * 2;
    }
    if (it->world->stage == SpvExecutionModelTessellationControl || it->layout->reads_buffers.value)
        it->layout->buffers[BUFFER_LEVELS].record_size =
            (count_levels(it, SpvBuiltInTessLevelOuter) + count_levels(it, SpvBuiltInTessLevelInner)) * 2;
}

// The translator gives a built-in any free location, and tells the application which. The levels of a triangle share
// one.
static bool find_built_in_attribute(const RecordInference *it, const RecordScalar *scalar, uint32_t *location,
                                    uint32_t *lane) {
    const DeclaredRecords *declared = &it->declared->records;
    bool is_array = scalar->index == SpvBuiltInClipDistance || scalar->index == SpvBuiltInCullDistance;
    for (const DeclaredMember *member = declared->members.items; member < vector_end(&declared->members); member++) {
        uint32_t element;
        *location = member->index;
        if (records_is_level(scalar) && strcmp(member->name, "gl_TessLevel") == 0) {
            *lane = level_position(it, scalar);
            return *lane < 4;
        }
        *lane = is_array ? 0 : scalar->lane;
        if (records_names_built_in(member->name, scalar->index, &element) && element == (is_array ? scalar->lane : 0))
            return *lane < 4;
    }
    return false;
}

static uint32_t attribute_offset(const RecordInference *it, uint32_t location, uint32_t lane) {
    if (location >= MOST_ATTRIBUTES)
        diagnostics_stop(it->diagnostics, VERDICT_UNSUPPORTED, "an attribute at location %u", location);
    return location * ATTRIBUTE_BYTES + lane * 4;
}

static void place_attributes(const RecordInference *it) {
    RecordBufferLayout *buffers = it->layout->buffers;
    uint32_t spare = MOST_ATTRIBUTES * ATTRIBUTE_BYTES;
    for (uint32_t i = 0; i < it->records->scalars.count; i++) {
        const RecordScalar *scalar = &it->records->scalars.items[i];
        RecordPlace *place = &it->layout->places.items[i];
        uint32_t location = scalar->index, lane = scalar->lane;
        if (place->buffer != BUFFER_ATTRIBUTES && place->buffer != BUFFER_PATCH_ATTRIBUTES)
            continue;
        if (!scalar->is_built_in || find_built_in_attribute(it, scalar, &location, &lane)) {
            place->offset = attribute_offset(it, location, lane);
            continue;
        }
        records_guess(it, arena_format(it->diagnostics->arena, "no attribute has the name of the input %s",
                                       spirv_enumerant_name("BuiltIn", scalar->index)));
        place->offset = spare;
        spare += ATTRIBUTE_BYTES;
    }
    buffers[BUFFER_ATTRIBUTES].record_size = buffers[BUFFER_PATCH_ATTRIBUTES].record_size = spare;
    const DeclaredRecords *declared = &it->declared->records;
    for (const DeclaredMember *member = declared->members.items; member < vector_end(&declared->members); member++)
        attribute_offset(it, member->index, 0);
}

// A kernel is given the attributes of one control point, so the threads of a patch pool theirs. No application sees
// that memory, and its layout is the MSL's own. An input that the MSL does not pool is read from the attributes.
static void share_inputs(const RecordInference *it) {
    const DeclaredRecords *declared = &it->declared->records;
    TargetTessellation *layout = it->layout;
    layout->buffers[BUFFER_SHARED_INPUTS].record_size = declared->shared_input_size;
    if (layout->shares_threadgroup.value)
        return;
    layout->has_surplus_threads = declared->shared_input_size || uses_control_points(it);
    for (uint32_t i = 0; declared->shared_input_size && i < declared->members.count; i++) {
        const DeclaredMember *member = &declared->members.items[i];
        for (uint32_t lane = 0; lane < member->lanes; lane++) {
            SharedInput input = {attribute_offset(it, member->index, lane), member->offset + lane * member->width / 8,
                                 member->width, member->scalar == SHAPE_FLOAT};
            vector_push(it->diagnostics->arena, &layout->shared_inputs, input);
            for (RecordPlace *place = layout->places.items; place < vector_end(&layout->places); place++)
                if (place->buffer == BUFFER_ATTRIBUTES && place->offset == input.from)
                    *place = (RecordPlace){BUFFER_SHARED_INPUTS, input.to};
        }
    }
}

// ---- Meshes

static bool copies_clip_distance(const RecordInference *it, uint32_t lane) {
    const DeclaredRecords *declared = &it->declared->records;
    for (const DeclaredMember *member = declared->members.items; member < vector_end(&declared->members); member++)
        if (member->is_user && member->is_built_in && member->index == SpvBuiltInClipDistance && member->lane == lane)
            return true;
    return false;
}

// Metal's layout of a mesh cannot be seen, so any will do.
static void place_mesh(const RecordInference *it) {
    RecordBufferLayout *buffers = it->layout->buffers;
    for (uint32_t i = 0; i < it->records->scalars.count; i++) {
        const RecordScalar *scalar = &it->records->scalars.items[i];
        RecordPlace *place = &it->layout->places.items[i];
        SpvBuiltIn built_in = scalar->is_built_in ? scalar->index : SpvBuiltInMax;
        if (place->buffer != BUFFER_MESH_VERTICES && place->buffer != BUFFER_MESH_PRIMITIVES)
            continue;
        if (built_in == SpvBuiltInCullDistance)
            diagnostics_limit(it->diagnostics, "the output CullDistance, which Metal lacks");
        if (built_in == SpvBuiltInCullDistance ||
            (built_in == SpvBuiltInPointSize && it->records->primitive_vertices > 1)) {
            place->buffer = BUFFER_OWN_VARIABLE;
            continue;
        }
        uint32_t *size = &buffers[place->buffer].record_size;
        place->offset = *size;
        if (built_in == SpvBuiltInClipDistance && copies_clip_distance(it, scalar->lane))
            place->copy_offset = *size += MESH_CELL_BYTES;
        *size += MESH_CELL_BYTES;
    }
    buffers[BUFFER_MESH_SIZES].record_size = buffers[BUFFER_MESH_COUNT].record_size = MESH_CELL_BYTES;
    buffers[BUFFER_MESH_INDICES].record_size = MESH_CELL_BYTES;
}

// Nothing that goes to a buffer is adjusted for the rasterizer.
static void bypass_rasterizer(TargetStage *stage) {
    stage->flips_y = stage->rasterizes_only_position = false;
    stage->omits_distance_varyings = true;
    stage->fixes_clip_space = stage->reverses_depth = stage->omits_rasterization = stage->omits_point_size =
        stage->has_point_size = (TargetNumber){0, BASIS_STATED};
}

// An output that an option gives the shader, or NULL.
static const char *added_output(const World *world, const TargetStage *stage) {
    if (stage->has_point_size.value && stage->has_point_size.basis == BASIS_STATED && !world->uses_point_size)
        return "a default point size";
    return stage->views.value == VIEWS_LAYERED && world->stage == SpvExecutionModelVertex ? "the layer of a view"
                                                                                          : NULL;
}

static void lay_out(const RecordInference *it) {
    TargetTessellation *layout = it->layout;
    SpvExecutionModel stage = it->world->stage;
    bool is_control = stage == SpvExecutionModelTessellationControl;
    assign_buffers(it);
    if (is_control || stage == SpvExecutionModelTessellationEvaluation) {
        settle_patch(it);
        place_levels(it);
        place_attributes(it);
    }
    for (RecordBuffer buffer = BUFFER_INPUTS; buffer <= BUFFER_PATCH_OUTPUTS; buffer++)
        records_lay_out(it, buffer);
    if (is_control)
        share_inputs(it);
    if (stage == SpvExecutionModelMeshEXT)
        place_mesh(it);
    layout->has_surplus_threads |= layout->vertex_is_kernel.value != 0;
    layout->buffers[BUFFER_PARAMETERS].record_size = is_control || layout->captures_output.value ? 4 : 0;
    layout->buffers[BUFFER_INDICES].record_size = layout->index_type.value * 2;
    layout->buffers[BUFFER_PAYLOAD].record_size = it->records->payload ? it->records->payload->size : 0;
    layout->is_laid_out = true;
}

static bool may_capture(const Target *target, const DeclaredInterface *declared) {
    bool may = target->tessellation.captures_output.value || target->tessellation.vertex_is_kernel.value ||
               (declared->line && declared->records.kind == FUNCTION_KERNEL);
    for (uint32_t i = 0; i < declared->resources.count; i++)
        may |= strcmp(declared->resources.items[i].name, argument_names[BUFFER_OUTPUTS]) == 0;
    return may;
}

const Target *infer_records(Diagnostics *diagnostics, const World *world, const Target *stated,
                            const DeclaredInterface *declared) {
    static const DeclaredInterface nothing;
    declared = declared ? declared : &nothing;
    if (stated->tessellation.is_laid_out || world->stage == SpvExecutionModelGLCompute ||
        world->stage == SpvExecutionModelFragment ||
        (world->stage == SpvExecutionModelVertex && !may_capture(stated, declared)))
        return stated;
    Target *target = arena_copy(diagnostics->arena, stated, sizeof *stated);
    RecordInference it = {diagnostics, world, &world->records, declared, target, &target->tessellation};
    find_arguments(&it);
    settle_options(&it);
    lay_out(&it);
    const char *added = added_output(world, &target->stage);
    if (it.layout->captures_output.value && added)
        diagnostics_stop(diagnostics, VERDICT_UNSUPPORTED, "%s, which has no agreed place in captured output", added);
    if (it.layout->captures_output.value)
        bypass_rasterizer(&target->stage);
    return target;
}
