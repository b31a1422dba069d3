// What a vertex or a fragment function returns: the module's outputs, less those that the options take away, changed as
// they ask, and with those that they add.
#include "translator/reference/stage.h"

#include "spirv/grammar.h"
#include "translator/spirv_cross/conventions.h"

typedef struct {
    SpvBuiltIn built_in;
    const char *name; // of the port, and its attribute
    Numeric numeric;
    uint32_t since;
} BuiltInOutput;

static const BuiltInOutput built_ins[] = {
    {SpvBuiltInPosition, "position", {LANE_FLOAT, 32, 4}},
    {SpvBuiltInPointSize, "point_size", {LANE_FLOAT, 32, 1}},
    {SpvBuiltInClipDistance, "clip_distance", {LANE_FLOAT, 32, 1}},
    {SpvBuiltInLayer, "render_target_array_index", {LANE_UNSIGNED, 32, 1}},
    {SpvBuiltInViewportIndex, "viewport_array_index", {LANE_UNSIGNED, 32, 1}, 20000},
    {SpvBuiltInFragDepth, "depth", {LANE_FLOAT, 32, 1}},
    {SpvBuiltInSampleMask, "sample_mask", {LANE_UNSIGNED, 32, 1}},
    {SpvBuiltInFragStencilRefEXT, "stencil", {LANE_UNSIGNED, 32, 1}, 20100},
};

// A value on its way to some lanes of a port, or to an element.
typedef struct {
    Port port;
    uint32_t first, lanes;
    const char *value;
} Write;

typedef struct {
    Lowering *lowering;
    const TargetStage *stage;
    Ports ports;
    Vector(Write) writes;
    const char *values[COUNT_OF(built_ins)]; // the module's own, where it has them
    bool is_invariant;
} Outputs;

static bool has_mode(const Outputs *it, SpvExecutionMode mode) {
    return interface_has_mode(it->lowering, mode, mode);
}

static size_t row_of(Lowering *lowering, SpvBuiltIn built_in) {
    for (size_t row = 0; row < COUNT_OF(built_ins); row++)
        if (built_ins[row].built_in == built_in)
            return row;
    lowering_decline(lowering, "Metal has no output for %s", spirv_enumerant_name("BuiltIn", built_in));
}

static const char *own_value(const Outputs *it, SpvBuiltIn built_in) {
    return it->values[row_of(it->lowering, built_in)];
}

static void add_write(Outputs *it, Write write) {
    port_add(it->lowering, &it->ports, write.port);
    vector_push(it->lowering->arena, &it->writes, write);
}

static bool omits(const Outputs *it, SpvBuiltIn built_in) {
    // After early tests a depth or a stencil reference has no effect, and Metal takes none.
    bool is_tested =
        has_mode(it, SpvExecutionModeEarlyFragmentTests) || has_mode(it, SpvExecutionModePostDepthCoverage);
    return target_masks_output(it->stage, (TargetOutput){true, built_in}) ||
           (built_in == SpvBuiltInPointSize && it->stage->omits_point_size.value) ||
           (built_in == SpvBuiltInFragDepth && (is_tested || it->stage->omits_depth.value)) ||
           (built_in == SpvBuiltInFragStencilRefEXT && (is_tested || it->stage->omits_stencil.value));
}

static void write_built_in(Outputs *it, SpvBuiltIn built_in, uint32_t element, const char *value) {
    Lowering *lowering = it->lowering;
    if (omits(it, built_in))
        return;
    const BuiltInOutput *row = &built_ins[row_of(lowering, built_in)];
    lowering_require(lowering, row->since, row->name);
    Port port = {row->name, row->name, row->numeric, built_in == SpvBuiltInClipDistance ? element + 1 : 0};
    if (built_in == SpvBuiltInFragDepth)
        port.attributes = !own_value(it, built_in)                     ? "depth(any)"
                          : has_mode(it, SpvExecutionModeDepthGreater) ? "depth(greater)"
                          : has_mode(it, SpvExecutionModeDepthLess)    ? "depth(less)"
                                                                       : "depth(any)";
    if (built_in == SpvBuiltInPosition && it->is_invariant) {
        lowering_require(lowering, 20100, "invariant positions");
        port.attributes = "position, invariant";
    }
    add_write(it, (Write){port, element, row->numeric.lanes, value});
}

static void take_built_in(Outputs *it, const Leaf *leaf) {
    Lowering *lowering = it->lowering;
    const char *value = place_read(lowering, leaf->place);
    bool clips = leaf->index == SpvBuiltInClipDistance, culls = leaf->index == SpvBuiltInCullDistance;
    // A fragment function can read the distances only as varyings. That is all that Metal has of culling.
    if ((clips || culls) && !it->stage->omits_distance_varyings && !omits(it, leaf->index)) {
        const char *name = lowering_format(lowering, "%s%u", clips ? "clip" : "cull", leaf->component);
        add_write(it, (Write){{name, lowering_format(lowering, "user(%s)", name), {LANE_FLOAT, 32, 1}}, 0, 1, value});
    }
    if (culls || (leaf->index == SpvBuiltInSampleMask && leaf->component))
        return;
    size_t row = row_of(lowering, leaf->index);
    it->is_invariant |= leaf->index == SpvBuiltInPosition && leaf->marks & MARK_INVARIANT;
    it->values[row] =
        numeric_convert(lowering, value, type_numeric(lowering, leaf->place.type), built_ins[row].numeric);
    write_built_in(it, leaf->index, leaf->component, it->values[row]);
}

// The image of the input attachment that the shader reads at that index, or with NULL at any; else NULL.
static const SpirvInstruction *attachment_read(Lowering *lowering, const uint32_t *index) {
    const Needs *needs = &lowering->function->needs;
    for (const Need *need = needs->items; need < vector_end(needs); need++) {
        const uint32_t *own = lowering_decoration(lowering, need->variable, SpvDecorationInputAttachmentIndex);
        if (own && (!index || *own == *index))
            return image_type(lowering, lowering_definition(lowering, need->variable)->type);
    }
    return NULL;
}

static void take_location(Outputs *it, const Leaf *leaf) {
    Lowering *lowering = it->lowering;
    if (target_masks_output(it->stage, leaf->whole))
        return;
    Numeric numeric = type_numeric(lowering, leaf->place.type);
    Write write = {{.numeric = numeric}, 0, numeric.lanes, place_read(lowering, leaf->place)};
    if (lowering->stage == SpvExecutionModelVertex) {
        write.port.name = port_name(lowering, true, leaf->index, leaf->component);
        write.port.attributes =
            lowering_format(lowering, "user(%s)", leaf_link_name(lowering, leaf->index, leaf->component));
        add_write(it, write);
        return;
    }
    if (leaf->index < 32 && it->stage->omitted_colors.value >> leaf->index & 1)
        return;
    if (leaf->index >= 8)
        lowering_decline(lowering, "Metal has only 8 colour attachments");
    bool is_second = leaf->marks & MARK_SECOND_SOURCE;
    write.first = leaf->component;
    write.port.name =
        lowering_format(lowering, "%s%s", port_name(lowering, true, leaf->index, 0), is_second ? "_second" : "");
    write.port.attributes = lowering_format(lowering, "color(%u)%s", leaf->index, is_second ? ", index(1)" : "");
    write.port.numeric.lanes = it->stage->pads_colors ? 4 : leaf->component + numeric.lanes;
    const SpirvInstruction *fetched = attachment_read(lowering, &leaf->index);
    if (image_is_fetched(lowering, fetched)) {
        Numeric element = image_element(lowering, fetched->id);
        if (element.kind != numeric.kind || element.width != numeric.width)
            lowering_decline(lowering, "Metal has one type for an attachment that is fetched and written");
        write.port.numeric.lanes = 4;
    }
    add_write(it, write);
}

static void add_vertex_outputs(Outputs *it) {
    Lowering *lowering = it->lowering;
    if (it->stage->has_point_size.value && !own_value(it, SpvBuiltInPointSize))
        write_built_in(it, SpvBuiltInPointSize, 0,
                       lowering_format(lowering, "as_type<float>(%uu)", it->stage->point_size));
    if (it->stage->views.value == VIEWS_LAYERED)
        write_built_in(it, SpvBuiltInLayer, 0,
                       lowering_format(lowering, "%s - %s[0]", built_in_value(lowering, SpvBuiltInViewIndex),
                                       built_in_buffer(lowering, STAGE_BUFFER_VIEWS)));
    if (it->ports.count && omits(it, SpvBuiltInPosition))
        lowering_decline(lowering, "Metal has no vertex function with outputs and no position");
    if (it->ports.count && !own_value(it, SpvBuiltInPosition))
        write_built_in(it, SpvBuiltInPosition, 0, "float4(0.0f)");
}

static void add_fragment_outputs(Outputs *it) {
    Lowering *lowering = it->lowering;
    const char *mask = own_value(it, SpvBuiltInSampleMask);
    if (it->stage->omitted_samples.value)
        write_built_in(it, SpvBuiltInSampleMask, 0,
                       lowering_format(lowering, "%s & %uu", mask ? mask : "~0u", ~it->stage->omitted_samples.value));
    if (it->stage->passes_depth && attachment_read(lowering, NULL) && !own_value(it, SpvBuiltInFragDepth))
        write_built_in(it, SpvBuiltInFragDepth, 0,
                       lowering_format(lowering, "%s.z", built_in_value(lowering, SpvBuiltInFragCoord)));
}

static void adjust_position(const Outputs *it) {
    Lowering *lowering = it->lowering;
    const char *viewport = own_value(it, SpvBuiltInViewportIndex);
    if (it->stage->reverses_depth.value)
        line_add(lowering, "if ((%s[0] >> %s & 1u) != 0u) out.position.z = out.position.w - out.position.z;",
                 built_in_buffer(lowering, STAGE_BUFFER_REVERSED_VIEWPORTS), viewport ? viewport : "0u");
    if (it->stage->fixes_clip_space.value)
        line_add(lowering, "out.position.z = (out.position.z + out.position.w) * 0.5f;");
    if (it->stage->flips_y)
        line_add(lowering, "out.position.y = -out.position.y;");
}

const char *stage_return_outputs(Lowering *lowering) {
    Outputs it = {lowering, &lowering->target->stage};
    bool is_vertex = lowering->stage == SpvExecutionModelVertex;
    bool is_rasterized = !is_vertex || !it.stage->omits_rasterization.value;
    Leaves leaves = leaves_of_entry(lowering, SpvStorageClassOutput);
    for (const Leaf *leaf = leaves.items; is_rasterized && leaf < vector_end(&leaves); leaf++)
        if (leaf->is_used || !leaf->is_built_in)
            (leaf->is_built_in ? take_built_in : take_location)(&it, leaf);
    is_rasterized &= !is_vertex || !it.stage->rasterizes_only_position || own_value(&it, SpvBuiltInPosition);
    if (is_rasterized && lowering->stage != SpvExecutionModelGLCompute)
        (is_vertex ? add_vertex_outputs : add_fragment_outputs)(&it);
    if (!is_rasterized || !it.ports.count) {
        line_add(lowering, "return;");
        return "void";
    }
    ports_declare(lowering, &it.ports, CONVENTION_ENTRY "_out");
    vector_push(lowering->arena, &lowering->function->locals, CONVENTION_ENTRY "_out out = {};");
    for (const Write *write = it.writes.items; write < vector_end(&it.writes); write++)
        line_add(lowering, "out.%s%s = %s;", write->port.name,
                 write->port.elements ? lowering_format(lowering, "[%u]", write->first)
                                      : port_lanes(lowering, &it.ports, write->port.name, write->first, write->lanes),
                 write->value);
    if (own_value(&it, SpvBuiltInPosition))
        adjust_position(&it);
    line_add(lowering, "return out;");
    return CONVENTION_ENTRY "_out";
}
