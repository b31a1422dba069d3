// Vertex attributes, the inputs of fragments and their interpolation.
#include "translator/reference/stage.h"
#include "translator/spirv_cross/conventions.h"

#include <spirv/unified1/GLSL.std.450.h>

static bool is_distance(const Leaf *leaf) {
    return leaf->is_built_in && (leaf->index == SpvBuiltInClipDistance || leaf->index == SpvBuiltInCullDistance);
}

static bool is_interpolated(Lowering *lowering, const Leaf *leaf) {
    return !(leaf->marks & MARK_FLAT) && type_numeric(lowering, leaf->place.type).kind == LANE_FLOAT;
}

// The options may say that what feeds the location has more lanes, or an unsigned format.
static void fit_supply(Lowering *lowering, const Leaf *leaf, Numeric *numeric) {
    const TargetVariables *supplied = &lowering->target->stage.inputs;
    for (const TargetVariable *it = supplied->items; it < vector_end(supplied); it++) {
        if (it->location != leaf->index)
            continue;
        if (numeric->kind == LANE_SIGNED && (it->format == FORMAT_UINT8 || it->format == FORMAT_UINT16))
            numeric->kind = LANE_UNSIGNED;
        if (it->lanes > numeric->lanes)
            numeric->lanes = it->lanes;
    }
}

static const char *interpolation(Lowering *lowering, const Leaf *leaf) {
    if (!is_interpolated(lowering, leaf))
        return "flat";
    const char *where = leaf->marks & MARK_SAMPLE ? "sample" : leaf->marks & MARK_CENTROID ? "centroid" : "center";
    return lowering_format(lowering, "%s_%sperspective", where, leaf->marks & MARK_LINEAR ? "no_" : "");
}

static Port port_of(Lowering *lowering, const Leaf *leaf) {
    Port port = {.numeric = type_numeric(lowering, leaf->place.type)};
    if (is_distance(leaf)) {
        port.name =
            lowering_format(lowering, "%s%u", leaf->index == SpvBuiltInClipDistance ? "clip" : "cull", leaf->component);
        port.attributes = lowering_format(lowering, "user(%s)", port.name);
        return port;
    }
    if (lowering->stage == SpvExecutionModelVertex) {
        if (leaf->index > 30)
            lowering_decline(lowering, "Metal has only 31 vertex attributes");
        port.name = port_name(lowering, false, leaf->index, 0);
        port.attributes = lowering_format(lowering, "attribute(%u)", leaf->index);
        port.numeric.lanes += leaf->component;
        fit_supply(lowering, leaf, &port.numeric);
        return port;
    }
    if (!leaf->component)
        fit_supply(lowering, leaf, &port.numeric);
    port.name = port_name(lowering, false, leaf->index, leaf->component);
    port.attributes = lowering_format(lowering, "user(%s)", leaf_link_name(lowering, leaf->index, leaf->component));
    if (lowering->entities[leaf->variable].is_pulled && is_interpolated(lowering, leaf))
        port.wrapper = leaf->marks & MARK_LINEAR ? "no_perspective" : "perspective";
    else
        port.attributes = lowering_format(lowering, "%s, %s", port.attributes, interpolation(lowering, leaf));
    return port;
}

static bool has_port(const Leaf *leaf) {
    return leaf->is_used && (!leaf->is_built_in || is_distance(leaf));
}

static const char *own_point(Lowering *lowering, const Leaf *leaf) {
    if (leaf->marks & MARK_SAMPLE)
        return lowering_format(lowering, "sample(%s)", built_in_value(lowering, SpvBuiltInSampleId));
    return leaf->marks & MARK_CENTROID ? "centroid()" : "center()";
}

// An interpolant is read at `point`; with NULL, where its decorations say.
static const char *read_port(Lowering *lowering, const Ports *ports, const Leaf *leaf, const char *point) {
    Port port = port_of(lowering, leaf);
    Numeric wanted = type_numeric(lowering, leaf->place.type), given = {port.numeric.kind, wanted.width, wanted.lanes};
    const char *call = "";
    if (port.wrapper)
        call = lowering_format(lowering, ".interpolate_at_%s", point ? point : own_point(lowering, leaf));
    uint32_t first = lowering->stage == SpvExecutionModelVertex ? leaf->component : 0;
    const char *lanes = lowering_format(lowering, "%s.%s%s%s", extra_use(lowering, EXTRA_INPUTS), port.name, call,
                                        port_lanes(lowering, ports, port.name, first, wanted.lanes));
    return numeric_convert(lowering, lanes, given, wanted);
}

// Fills the leaves, and returns the ports that it reads.
static Ports fill(Lowering *lowering, const Leaves *leaves, const char *point) {
    Ports ports = {0};
    for (const Leaf *leaf = leaves->items; leaf < vector_end(leaves); leaf++)
        if (has_port(leaf))
            port_add(lowering, &ports, port_of(lowering, leaf));
    for (const Leaf *leaf = leaves->items; leaf < vector_end(leaves); leaf++) {
        if (!leaf->is_used || (leaf->is_built_in && leaf->index == SpvBuiltInHelperInvocation))
            continue;
        // No attachment has more samples than the first word of a mask holds.
        const char *value = has_port(leaf)
                                ? read_port(lowering, &ports, leaf, point)
                                : lowering_format(lowering, "%s(%s)", type_name(lowering, leaf->place.type),
                                                  leaf->component ? "0" : built_in_value(lowering, leaf->index));
        place_copy(lowering, leaf->place, (Place){value, leaf->place.type, "thread"});
    }
    return ports;
}

// [Vulkan, Sample Shading]
static bool asks_for_samples(const Leaves *leaves) {
    for (const Leaf *leaf = leaves->items; leaf < vector_end(leaves); leaf++)
        if (leaf->is_used &&
            (leaf->marks & MARK_SAMPLE ||
             (leaf->is_built_in && (leaf->index == SpvBuiltInSampleId || leaf->index == SpvBuiltInSamplePosition))))
            return true;
    return false;
}

void stage_take_inputs(Lowering *lowering, Text *parameters) {
    Leaves leaves = leaves_of_entry(lowering, SpvStorageClassInput);
    lowering->shades_samples = lowering->stage == SpvExecutionModelFragment &&
                               (lowering->target->stage.forces_sample_rate.value || asks_for_samples(&leaves));
    if (lowering->shades_samples) // a function with that input runs for each sample
        built_in_value(lowering, SpvBuiltInSampleId);
    Ports ports = fill(lowering, &leaves, NULL);
    if (!ports.count)
        return;
    ports_declare(lowering, &ports, CONVENTION_ENTRY "_in");
    list_append(parameters, CONVENTION_ENTRY "_in in [[stage_in]]");
}

// The whole variable is interpolated, into a local, so that any index can pick from it.
bool stage_lower(Lowering *lowering) {
    const SpirvInstruction *instruction = lowering->instruction;
    const uint32_t *operands = instruction->operands + 2;
    const char *point;
    switch (arithmetic_glsl_number(lowering, instruction)) {
    case GLSLstd450InterpolateAtCentroid: point = "centroid()"; break;
    case GLSLstd450InterpolateAtSample:
        point = lowering_format(lowering, "sample(uint(%s))", value_of(lowering, operands[1]));
        break;
    case GLSLstd450InterpolateAtOffset: // Metal's is from the pixel's corner, and Vulkan's from its centre
        point = lowering_format(lowering, "offset(float2(%s) + 0.5f)", value_of(lowering, operands[1]));
        break;
    default: return false;
    }
    lowering_require(lowering, 20300, "interpolants");
    const SpirvInstruction *variable = spirv_root(lowering->module, operands[0]);
    if (variable->opcode != SpvOpVariable || lowering_decoration(lowering, variable->id, SpvDecorationBuiltIn))
        lowering_decline(lowering, "the reference translator interpolates only inputs with a location");
    lowering->entities[variable->id].is_pulled = true;
    Place whole = place_fresh(lowering, "interpolated", spirv_pointee(lowering->module, variable->id));
    Leaves leaves = {0};
    leaves_add(lowering, variable->id, whole, &leaves);
    fill(lowering, &leaves, point);
    line_define(lowering, place_read(lowering, place_along(lowering, whole, operands[0])));
    return true;
}
