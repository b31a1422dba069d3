// A stage's inputs and outputs: their locations, components and qualifiers, and the arrays that hold one for each
// vertex.
#include "fuzzers/mutate/operators.h"

#include "spirv/requirements.h"

enum { LOCATION_LIMIT = 16, COLOR_LIMIT = ATTACHMENT_START };

static uint32_t locations_of(const SpirvModule *module, uint32_t type) {
    if (numeric_of_type(module, type).kind != NUMERIC_NONE)
        return 1;
    uint32_t parts = spirv_part_count(module, type), sum = 0;
    // A length that is specialized, or a 64-bit float, leaves no room that is certain.
    for (uint32_t i = 0; i < parts && sum <= LOCATION_LIMIT; i++)
        sum += locations_of(module, spirv_part_type(module, type, i));
    return parts ? sum : LOCATION_LIMIT + 1;
}

uint32_t mutation_stage_type(Mutation *mutation, uint32_t variable) {
    uint32_t type = spirv_pointee(mutation->module, variable);
    return analysis_is_arrayed(&mutation->analysis, variable) ? spirv_part_type(mutation->module, type, 0) : type;
}

static uint32_t location_end(Mutation *mutation, uint32_t variable) {
    const SpirvModule *module = mutation->module;
    uint32_t type = mutation_stage_type(mutation, variable), location = 0, end = 0;
    bool is_placed = spirv_decoration(module, variable, SpvDecorationLocation, &location);
    if (spirv_opcode_of(module, type) != SpvOpTypeStruct)
        return is_placed ? location + locations_of(module, type) : 0;
    for (uint32_t i = 0; i < spirv_part_count(module, type); i++) {
        is_placed |= spirv_member_decoration(module, type, i, SpvDecorationLocation, &location);
        location += locations_of(module, spirv_part_type(module, type, i));
        end = is_placed && location > end ? location : end;
    }
    return end;
}

static uint32_t free_location(Mutation *mutation, SpvStorageClass storage) {
    const Words *globals = &mutation->analysis.globals;
    uint32_t location = 0;
    for (uint32_t i = 0; i < globals->count; i++) {
        uint32_t variable = globals->items[i];
        uint32_t end =
            spirv_storage_class(mutation->module, variable) == storage ? location_end(mutation, variable) : 0;
        location = end > location ? end : location;
    }
    return location;
}

static uint32_t mode_number(const Analysis *analysis, SpvExecutionMode mode) {
    const SpirvInstruction *declaration = analysis_mode(analysis, mode);
    return declaration ? OPERAND(declaration, parameter) : 0;
}

// The length of the array around a variable of that rate: 0 for none, and UINT32_MAX if there can be no such variable.
static uint32_t outer_length(Mutation *mutation, SpvStorageClass storage, Rate rate) {
    Analysis *analysis = &mutation->analysis;
    bool is_input = storage == SpvStorageClassInput;
    bool has_patches = analysis->stage == SpvExecutionModelTessellationControl ||
                       (analysis->stage == SpvExecutionModelTessellationEvaluation && is_input);
    if (rate == RATE_PLAIN || rate == RATE_ONE_PATCH ||
        !(has_patches || (analysis->stage == SpvExecutionModelMeshEXT && !is_input)))
        return 0;
    if (!is_input) {
        bool is_primitive = rate == RATE_EACH_PRIMITIVE;
        uint32_t length =
            mode_number(analysis, is_primitive ? SpvExecutionModeOutputPrimitivesEXT : SpvExecutionModeOutputVertices);
        return length && (has_patches || analysis->mesh_sizes) ? length : UINT32_MAX;
    }
    for (uint32_t i = 0; i < analysis->globals.count; i++) {
        uint32_t other = analysis->globals.items[i];
        if (spirv_storage_class(mutation->module, other) == storage && analysis_is_arrayed(analysis, other))
            return spirv_part_count(mutation->module, spirv_pointee(mutation->module, other));
    }
    // glslang declares as many as any patch can have, and HLSL as many as this one has.
    return mutation_percent(mutation, 50) ? 32 : 4;
}

uint32_t mutation_new_stage_variable(Mutation *mutation, SpvStorageClass storage, uint32_t type, Rate rate,
                                     SpvBuiltIn built_in) {
    SpvExecutionModel stage = mutation->analysis.stage;
    uint32_t length = outer_length(mutation, storage, rate);
    if (length == UINT32_MAX)
        return 0;
    uint32_t whole = length ? mutation_array(mutation, type, length) : type;
    // VUID-StandaloneSpirv-OpVariable-04651 lets an output have an initializer.
    bool is_declared = storage == SpvStorageClassOutput && stage != SpvExecutionModelMeshEXT &&
                       mutation_is_broad(mutation) && mutation_percent(mutation, 10);
    uint32_t variable =
        mutation_new_global(mutation, storage, whole, is_declared ? mutation_any_constant_of(mutation, whole) : 0);
    if (built_in != SpvBuiltInMax)
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationBuiltIn, built_in));
    if (rate == RATE_ONE_PATCH)
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationPatch));
    if (rate == RATE_EACH_PRIMITIVE && stage == SpvExecutionModelMeshEXT && !type_is_block(mutation->module, type))
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationPerPrimitiveEXT));
    // VUID-StandaloneSpirv-Flat-04744
    if (stage == SpvExecutionModelFragment && storage == SpvStorageClassInput &&
        !type_is_block(mutation->module, type) && type_holds(mutation->module, type, SpvOpTypeInt, 0))
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationFlat));
    if (is_declared)
        mutation_use_global(mutation, variable);
    else if (storage == SpvStorageClassOutput)
        mutation_initialize(mutation, variable);
    return variable;
}

uint32_t site_own_index(Site *site) {
    bool is_mesh = site->mutation->analysis.stage == SpvExecutionModelMeshEXT;
    return site_load(site, mutation_built_in(site->mutation,
                                             is_mesh ? SpvBuiltInLocalInvocationIndex : SpvBuiltInInvocationId,
                                             NUMERIC_SCALAR(is_mesh ? NUMERIC_UINT : NUMERIC_INT)));
}

// One variable in the making. Those that share a location agree in all but their type and component.
typedef struct {
    Mutation *mutation;
    SpvStorageClass storage;
    Rate rate;
    uint32_t location;
    SpvDecoration qualifiers[2];
    uint32_t qualifier_count;
} Varying;

static bool is_interpolated(const Varying *varying) {
    return varying->mutation->analysis.stage == SpvExecutionModelFragment && varying->storage == SpvStorageClassInput;
}

static void draw_qualifiers(Varying *varying, uint32_t type) {
    Mutation *mutation = varying->mutation;
    varying->qualifier_count = 0;
    if (!is_interpolated(varying) || type_holds(mutation->module, type, SpvOpTypeInt, 0))
        return;
    if (mutation_uses(mutation, FEATURE(INTERPOLATION), 50))
        varying->qualifiers[varying->qualifier_count++] =
            mutation_percent(mutation, 30) ? SpvDecorationFlat : SpvDecorationNoPerspective;
    if (mutation_uses(mutation, FEATURE(INTERPOLATION), 50))
        varying->qualifiers[varying->qualifier_count++] =
            mutation_percent(mutation, 60) ? SpvDecorationCentroid : SpvDecorationSample;
}

static void qualify_members(Varying *varying, uint32_t block, bool places_each) {
    Mutation *mutation = varying->mutation;
    uint32_t location = varying->location;
    for (uint32_t i = 0; i < spirv_part_count(mutation->module, block); i++) {
        uint32_t type = spirv_part_type(mutation->module, block, i);
        Numeric numeric = numeric_of_type(mutation->module, type);
        if (places_each)
            mutation_decorate_member(mutation, SPIRV_WORDS(block, i, SpvDecorationLocation, location));
        if (places_each && numeric.kind != NUMERIC_NONE && numeric.lanes < 4 &&
            mutation_uses(mutation, FEATURE(COMPONENT), 50))
            mutation_decorate_member(mutation, SPIRV_WORDS(block, i, SpvDecorationComponent, 4 - numeric.lanes));
        location += locations_of(mutation->module, type);
        draw_qualifiers(varying, type);
        if (is_interpolated(varying) && type_holds(mutation->module, type, SpvOpTypeInt, 0))
            varying->qualifiers[varying->qualifier_count++] = SpvDecorationFlat;
        if (varying->rate == RATE_EACH_PRIMITIVE)
            varying->qualifiers[varying->qualifier_count++] = SpvDecorationPerPrimitiveEXT;
        for (uint32_t j = 0; j < varying->qualifier_count; j++)
            mutation_decorate_member(mutation, SPIRV_WORDS(block, i, varying->qualifiers[j]));
    }
    varying->qualifier_count = 0;
}

static bool is_color(const Varying *varying) {
    return varying->mutation->analysis.stage == SpvExecutionModelFragment && varying->storage == SpvStorageClassOutput;
}

static uint32_t declare(Varying *varying, uint32_t type, uint32_t component) {
    Mutation *mutation = varying->mutation;
    if (varying->location + locations_of(mutation->module, type) > (is_color(varying) ? COLOR_LIMIT : LOCATION_LIMIT))
        return 0;
    bool is_block = type_is_block(mutation->module, type), places_each = is_block && mutation_percent(mutation, 40);
    if (is_block)
        qualify_members(varying, type, places_each);
    uint32_t variable = mutation_new_stage_variable(mutation, varying->storage, type, varying->rate, SpvBuiltInMax);
    if (!variable)
        return 0;
    if (!places_each)
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationLocation, varying->location));
    if (component)
        mutation_decorate(mutation, SPIRV_WORDS(variable, SpvDecorationComponent, component));
    for (uint32_t i = 0; i < varying->qualifier_count; i++)
        mutation_decorate(mutation, SPIRV_WORDS(variable, varying->qualifiers[i]));
    return variable;
}

// False if the stage has no such variables.
static bool begin_varying(Varying *varying, Mutation *mutation, SpvStorageClass storage) {
    SpvExecutionModel stage = mutation->analysis.stage;
    bool is_input = storage == SpvStorageClassInput;
    *varying = (Varying){mutation, storage, RATE_EACH_VERTEX};
    if (stage == (is_input ? SpvExecutionModelTessellationEvaluation : SpvExecutionModelTessellationControl) &&
        mutation_percent(mutation, 35))
        varying->rate = RATE_ONE_PATCH;
    if (stage == SpvExecutionModelMeshEXT && mutation_percent(mutation, 40))
        varying->rate = RATE_EACH_PRIMITIVE;
    if (stage == SpvExecutionModelMax ||
        (analysis_has_workgroups(&mutation->analysis) && (is_input || stage != SpvExecutionModelMeshEXT)))
        return false;
    varying->location =
        free_location(mutation, storage) + (mutation_is_broad(mutation) && mutation_percent(mutation, 15));
    return true;
}

// [Vulkan, Vertex Input Interface and Fragment Output Interface]
static uint32_t limits_of(const Varying *varying) {
    bool is_attribute =
        varying->mutation->analysis.stage == SpvExecutionModelVertex && varying->storage == SpvStorageClassInput;
    return SHAPE_VARYING | (is_color(varying) ? SHAPE_NO_STRUCTS | SHAPE_NO_MATRICES
                            : is_attribute    ? SHAPE_NO_STRUCTS
                                              : 0);
}

uint32_t mutation_new_varying(Mutation *mutation, SpvStorageClass storage, uint32_t held) {
    const SpirvModule *module = mutation->module;
    Varying varying;
    if (!begin_varying(&varying, mutation, storage))
        return 0;
    uint32_t limits = limits_of(&varying), type = held;
    if (type_holds(module, held, SpvOpNop, 8) || type_holds(module, held, SpvOpNop, 64) ||
        type_holds(module, held, SpvOpTypeBool, 0) || type_has_layout(module, held) || type_is_block(module, held) ||
        ((limits & SHAPE_NO_STRUCTS) && type_holds(module, held, SpvOpTypeStruct, 0)) ||
        ((limits & SHAPE_NO_MATRICES) && type_holds(module, held, SpvOpTypeMatrix, 0)))
        return 0;
    if (!(mutation->allowed & FEATURE(VARYING)))
        return is_color(&varying) && !varying.location ? declare(&varying, held, 0) : 0;
    if (!(limits & SHAPE_NO_STRUCTS) && mutation_percent(mutation, 25))
        type = mutation_block(mutation, held, PACKING_NONE, limits, SpvDecorationBlock);
    else
        type = mutation_shape(mutation, held, limits);
    draw_qualifiers(&varying, type);
    return declare(&varying, type, 0);
}

// Whether a variable of floats is one whose value varies over a fragment.
static bool can_interpolate(Mutation *mutation, uint32_t variable) {
    const SpirvModule *module = mutation->module;
    uint32_t type = spirv_without_arrays(module, spirv_pointee(module, variable))->id;
    if (spirv_storage_class(module, variable) != SpvStorageClassInput ||
        analysis_is_arrayed(&mutation->analysis, variable) ||
        spirv_decoration(module, variable, SpvDecorationBuiltIn, NULL) ||
        spirv_decoration(module, variable, SpvDecorationFlat, NULL))
        return false;
    for (uint32_t i = 0; spirv_opcode_of(module, type) == SpvOpTypeStruct && i < spirv_part_count(module, type); i++)
        if (spirv_member_decoration(module, type, i, SpvDecorationFlat, NULL))
            return false;
    return true;
}

uint32_t site_interpolant(Site *site, uint32_t type) {
    Mutation *mutation = site->mutation;
    uint32_t variable = mutation_pick(mutation, &mutation->analysis.globals), nesting = site->nesting, pointer = 0;
    site->nesting = SITE_NESTING_LIMIT; // Metal has no array of inputs to index
    for (uint32_t attempt = 0; attempt < 3 && !pointer; attempt++) {
        if (variable && can_interpolate(mutation, variable))
            pointer = site_pointer_within(site, variable, type, ACCESS_READ);
        variable = pointer || attempt == 2 ? 0 : mutation_new_varying(mutation, SpvStorageClassInput, type);
    }
    site->nesting = nesting;
    spirv_enable(mutation->module, SPIRV_CAPABILITY, SpvCapabilityInterpolationFunction);
    return pointer;
}

// Reads or writes all or part of the variable.
static bool use_variable(Site *site, uint32_t variable) {
    Mutation *mutation = site->mutation;
    bool reads = variable && spirv_storage_class(mutation->module, variable) == SpvStorageClassInput;
    uint32_t pointer =
        site_walk(site, variable, reads ? ACCESS_READ : ACCESS_WRITE, mutation->allowed & FEATURE(WHOLE) ? 45 : 8);
    if (pointer && reads)
        site_observe(site, site_load(site, pointer));
    else if (pointer)
        site_store(site, pointer, site_whole(site, site_pointee(site, pointer), 1));
    return pointer != 0;
}

// Two variables in one location: in its components, or as the two sources of blending.
static bool share_location(Site *site, SpvStorageClass storage) {
    Mutation *mutation = site->mutation;
    Varying varying;
    if (!begin_varying(&varying, mutation, storage))
        return false;
    Numeric numeric = mutation_any_number(mutation, 1 + mutation_below(mutation, 2));
    numeric.width = WIDTH_32;
    draw_qualifiers(&varying, mutation_type(mutation, numeric));
    bool blends =
        is_color(&varying) && !varying.location && numeric.kind == NUMERIC_FLOAT && mutation_percent(mutation, 50);
    bool is_array = !blends && mutation_percent(mutation, 20), used = false;
    uint32_t component = blends ? 0 : mutation_below(mutation, 2), variables[2];
    for (uint32_t i = 0; i < 2; i++) {
        uint32_t type = mutation_type(mutation, numeric);
        variables[i] = declare(&varying, is_array ? mutation_array(mutation, type, 2) : type, component);
        if (blends) {
            mutation_decorate(mutation, SPIRV_WORDS(variables[i], SpvDecorationIndex, i));
            continue;
        }
        component += numeric.lanes;
        numeric.lanes = 1 + mutation_below(mutation, 4 - component);
    }
    for (uint32_t i = 0; i < 2; i++)
        used |= use_variable(site, variables[i]);
    return used;
}

// An input that has the value of each of the triangle's corners.
static uint32_t new_corner_input(Mutation *mutation) {
    Varying varying;
    if (mutation->analysis.stage != SpvExecutionModelFragment ||
        !begin_varying(&varying, mutation, SpvStorageClassInput))
        return 0;
    varying.qualifiers[varying.qualifier_count++] = SpvDecorationPerVertexKHR;
    uint32_t type = mutation_type(mutation, (Numeric){NUMERIC_FLOAT, 1 + mutation_below(mutation, 4)});
    return declare(&varying, mutation_array(mutation, type, 3), 0);
}

bool operator_add_varying(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    SpvStorageClass storage = mutation_percent(mutation, 55) ? SpvStorageClassInput : SpvStorageClassOutput;
    if (mutation_uses(mutation, FEATURE(COMPONENT), 35))
        return share_location(&site, storage);
    if (mutation_uses(mutation, FEATURE(BARYCENTRIC), 15))
        return use_variable(&site, new_corner_input(mutation));
    return use_variable(&site, mutation_new_varying(mutation, storage, mutation_any_leaf(mutation, SHAPE_VARYING)));
}

bool operator_use_built_in(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    return use_variable(&site, mutation_any_built_in(mutation, mutation_percent(mutation, 65) ? SpvStorageClassInput
                                                                                              : SpvStorageClassOutput));
}

bool operator_use_stage_variable(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    uint32_t variable = mutation_pick(mutation, &mutation->analysis.globals);
    SpvStorageClass storage = spirv_storage_class(mutation->module, variable);
    return (storage == SpvStorageClassInput || storage == SpvStorageClassOutput ||
            storage == SpvStorageClassTaskPayloadWorkgroupEXT) &&
           use_variable(&site, variable);
}

// What the shader asks of the pipeline around it.
bool operator_change_mode(Mutation *mutation) {
    const Analysis *analysis = &mutation->analysis;
    if (analysis->stage == SpvExecutionModelFragment) {
        Site site = site_anywhere(mutation);
        if (mutation_add_mode(mutation, SpvExecutionModeEarlyFragmentTests) && mutation_percent(mutation, 40))
            return true;
        use_variable(&site, mutation_built_in_input(mutation, SpvBuiltInSampleMask)); // which the mode bears on
        return mutation_add_mode(mutation, SpvExecutionModePostDepthCoverage);
    }
    uint32_t position =
        analysis->stage == SpvExecutionModelVertex ? mutation_built_in_output(mutation, SpvBuiltInPosition) : 0;
    if (!position || !spirv_decoration(mutation->module, position, SpvDecorationBuiltIn, NULL) ||
        spirv_decoration(mutation->module, position, SpvDecorationInvariant, NULL))
        return false;
    mutation_decorate(mutation, SPIRV_WORDS(position, SpvDecorationInvariant));
    return true;
}
