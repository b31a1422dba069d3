// Checks the attributes of an entry point's signature, and lists the inputs, outputs and modes of its stage.
#include "frontend/msl/sema/stage.h"

#include "frontend/msl/library/attributes.h"
#include "frontend/msl/sema/internal.h"

#include <stdlib.h>

// [[user(locn1_2)]], [[user(clip0)]] or [[user(cull0)]].
static bool user_port(const Attribute *user, Port *port) {
    const char *name = user && user->argument && user->argument->is_word ? user->argument->name->text : "";
    char *end;
    if (strncmp(name, "locn", 4) == 0) {
        *port = (Port){false, strtoul(name + 4, &end, 10)};
        port->lane = *end == '_' ? strtoul(end + 1, NULL, 10) % 4 : 0;
        return true;
    }
    if (strncmp(name, "clip", 4) != 0 && strncmp(name, "cull", 4) != 0)
        return false;
    *port = (Port){true, name[1] == 'l' ? SpvBuiltInClipDistance : SpvBuiltInCullDistance,
                   strtoul(name + 4, NULL, 10) % 64};
    return true;
}

bool msl_location_port(Msl *msl, const Attributes *attributes, const char *numbered, Port *port) {
    const Attribute *number = msl_find_attribute(attributes, numbered),
                    *index = msl_find_attribute(attributes, "index");
    if (!number)
        return user_port(msl_find_attribute(attributes, "user"), port);
    *port = (Port){false, msl_attribute_number(msl, number), index && msl_attribute_number(msl, index) ? 4 : 0};
    return true;
}

// NULL if the attribute is not modelled in that place.
static const MetalAttribute *placed(Msl *msl, const Token *name, uint32_t place) {
    const MetalAttribute *row = metal_attribute(name->name->text, place);
    if (!row && !msl->unmodelled_attribute && name->kind != TOKEN_ALIGNAS)
        msl->unmodelled_attribute = name;
    return row;
}

// Returns the interpolation that the attributes ask for. An array of textures or samplers takes a row of indices.
static uint32_t check_attributes(Msl *msl, const Declaration *declaration, uint32_t place) {
    uint64_t count = 1;
    for (const Type *type = declaration->type; type->kind == TYPE_ARRAY; type = type->element)
        count *= type->count ? type->count : 1;
    uint32_t interpolation = 0;
    msl->at = declaration->at;
    for (const Attribute *it = declaration->attributes.items; it < vector_end(&declaration->attributes); it++) {
        const MetalAttribute *row = placed(msl, it->name, place);
        if (row && row->most && it->has_number && it->number + count - 1 > row->most)
            msl_reject(msl, "binding-limit", row->as.attribute, "the index of [[%s]] must be from 0 to %u",
                       row->as.attribute, row->most);
        interpolation |= row ? row->interpolation : 0;
    }
    return interpolation;
}

static void check_output(Msl *msl, const DeclaredInterface *declared, const DeclaredVarying *output) {
    bool is_tested = output->index == SpvBuiltInFragDepth || output->index == SpvBuiltInFragStencilRefEXT;
    if (declared->has_early_tests && output->is_built_in && is_tested)
        msl_reject(msl, "attribute", "early_fragment_tests",
                   "a function with [[early_fragment_tests]] cannot return a depth or a stencil value");
    for (const DeclaredVarying *other = declared->varyings.items; other < vector_end(&declared->varyings); other++) {
        msl_step(msl);
        if (!other->is_output || other->is_built_in != output->is_built_in || other->index != output->index ||
            other->is_user != output->is_user)
            continue;
        if (other->lane == output->lane)
            msl_reject(msl, "duplicate-binding", "output", "`%s` has the attribute of `%s`", output->name, other->name);
        if (other->lane < output->lane + output->lanes && output->lane < other->lane + other->lanes)
            msl_unsupported(msl, "outputs whose components overlap");
    }
}

static DepthBound depth_bound(Msl *msl, const Attributes *attributes) {
    const Attribute *depth = msl_find_attribute(attributes, "depth");
    if (!depth || (depth->argument && msl_spells(depth->argument, "any")))
        return DEPTH_ANY;
    if (!depth->argument || (!msl_spells(depth->argument, "greater") && !msl_spells(depth->argument, "less")))
        msl_reject(msl, "attribute", "depth", "[[depth]] takes `any`, `greater` or `less`");
    return msl_spells(depth->argument, "greater") ? DEPTH_GREATER : DEPTH_LESS;
}

static DeclaredVarying varying_at(Port port, const Type *type, const Token *at, bool is_output) {
    return (DeclaredVarying){"",
                             at->line,
                             is_output,
                             port.is_built_in,
                             .index = port.index,
                             .lane = port.lane,
                             .lanes = type->count,
                             .scalar = msl_scalar_shape(type->scalar)};
}

// What has no place or no numeric type is left for the lowering to refuse.
static void declare_varying(Msl *msl, DeclaredInterface *declared, const Declaration *declaration, uint32_t place) {
    const Attributes *attributes = &declaration->attributes;
    const Type *type = msl_innermost_type(declaration->type);
    uint32_t interpolation = check_attributes(msl, declaration, place);
    bool is_output = place & PLACE_OUTPUTS;
    const MetalBuiltIn *built_in = msl_find_built_in(attributes, is_output);
    Port port = {true, built_in ? built_in->built_in : 0};
    if (!msl_is_numeric(type) ||
        (!built_in && !msl_location_port(msl, attributes, is_output ? "color" : "attribute", &port)))
        return;
    DeclaredVarying varying = varying_at(port, type, declaration->at, is_output);
    if (declaration->type->kind == TYPE_ARRAY && built_in)
        varying.lanes = declaration->type->count;
    varying.name = declaration->name ? declaration->name->text : "";
    varying.is_user = !built_in && msl_find_attribute(attributes, "user");
    // Integers are never interpolated.
    varying.interpolation = varying.scalar == SHAPE_FLOAT ? interpolation : INTERPOLATION_FLAT;
    varying.is_invariant = msl_find_attribute(attributes, "invariant");
    varying.is_after_tests = msl_find_attribute(attributes, "post_depth_coverage");
    varying.depth = depth_bound(msl, attributes);
    if (is_output)
        check_output(msl, declared, &varying);
    vector_push(msl->arena, &declared->varyings, varying);
}

static void declare_members(Sema *sema, DeclaredInterface *declared, const Type *type, uint32_t place) {
    const Declarations *members = &sema_complete(sema, type)->fields;
    for (uint32_t i = 0; i < members->count; i++)
        declare_varying(sema->msl, declared, &members->items[i], place);
}

static void declare_modes(Sema *sema, DeclaredInterface *declared, const Function *entry) {
    Msl *msl = sema->msl;
    declared->line = entry->at->line;
    for (const Syntax *it = entry->syntax->attributes; it; it = it->next) {
        const MetalAttribute *row = placed(msl, it->at, PLACE_FUNCTION);
        declared->has_early_tests |= msl_spells(it->at, "early_fragment_tests");
        if (!row || !msl_spells(it->at, "max_total_threads_per_threadgroup"))
            continue;
        int64_t most = 0;
        if (!it->value || sema_evaluate(sema, sema_expression(sema, it->value), &most) != IS_CONSTANT || most <= 0)
            msl->unmodelled_attribute = it->at;
        declared->most_threads = most > UINT32_MAX ? UINT32_MAX : most;
    }
}

// A member of an argument buffer that has no id takes the next one.
static void check_ids(Msl *msl, const Interface *interface) {
    uint64_t next = 0;
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        const DeclaredResource *resource = &interface->declared->resources.items[i];
        msl->at = interface->resources.items[i].declaration->at;
        if (resource->holder && resource->has_index && resource->index < next)
            msl_unsupported(msl, "an argument buffer whose ids do not ascend");
        next = resource->holder ? (resource->has_index ? resource->index : next) + resource->count : 0;
    }
}

void sema_check_stage(Sema *sema, const Interface *interface) {
    const Function *entry = interface->entry;
    DeclaredInterface *declared = interface->declared;
    bool is_vertex = entry->stage == TOKEN_VERTEX;
    uint32_t input = is_vertex                        ? PLACE_VERTEX_INPUT
                     : entry->stage == TOKEN_FRAGMENT ? PLACE_FRAGMENT_INPUT
                                                      : PLACE_KERNEL_INPUT;
    check_ids(sema->msl, interface);
    declare_modes(sema, declared, entry);
    for (const Declaration *it = entry->parameters.items; it < vector_end(&entry->parameters); it++) {
        declare_varying(sema->msl, declared, it, input);
        if (it->type->kind == TYPE_STRUCT && msl_find_attribute(&it->attributes, "stage_in"))
            declare_members(sema, declared, it->type, input);
    }
    const Type *result = entry->result.type;
    if (result->kind == TYPE_STRUCT)
        declare_members(sema, declared, result, is_vertex ? PLACE_VERTEX_OUTPUT : PLACE_FRAGMENT_OUTPUT);
    else if (msl_is_numeric(result))
        vector_push(sema->arena, &declared->varyings,
                    varying_at((Port){is_vertex, is_vertex ? SpvBuiltInPosition : 0}, result, entry->at, true));
}
