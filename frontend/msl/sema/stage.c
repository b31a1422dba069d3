// Checks the attributes of an entry point's signature, and lists the inputs, outputs and modes of its stage.
#include "frontend/msl/sema/stage.h"

#include "base/text.h"
#include "frontend/msl/library/attributes.h"
#include "frontend/msl/sema/internal.h"

#include <stdlib.h>

// [[user(locn1_2)]], [[user(loc1)]], [[user(clip0)]] or [[user(cull0)]]. Stages are linked by the name, so only one
// spelling will do: the target's, or else the first that the text has.
static bool user_port(Msl *msl, const Attribute *user, Port *port) {
    const char *name = user && user->argument && user->argument->is_word ? user->argument->name->text : "";
    char *end;
    uint32_t number = strtoul(name + strcspn(name, "0123456789"), &end, 10);
    if (text_starts_with(name, "loc")) {
        const char **prefix = &msl->dialect.location_prefix;
        *prefix = *prefix ? *prefix : text_starts_with(name, "locn") ? "locn" : "loc";
        *port = (Port){false, number, *end == '_' ? strtoul(end + 1, NULL, 10) % 4 : 0};
        return strcmp(name, port->lane ? arena_format(msl->arena, "%s%u_%u", *prefix, number, port->lane)
                                       : arena_format(msl->arena, "%s%u", *prefix, number)) == 0;
    }
    bool clips = text_starts_with(name, "clip");
    *port = (Port){true, clips ? SpvBuiltInClipDistance : SpvBuiltInCullDistance, number % IR_CLIP_VARYINGS};
    return strcmp(name, arena_format(msl->arena, "%s%u", clips ? "clip" : "cull", port->lane)) == 0;
}

bool msl_location_port(Msl *msl, const Attributes *attributes, const char *numbered, Port *port) {
    const Attribute *number = msl_find_attribute(attributes, numbered),
                    *index = msl_find_attribute(attributes, "index");
    if (!number)
        return user_port(msl, msl_find_attribute(attributes, "user"), port);
    *port = (Port){false, msl_attribute_number(msl, number), index && msl_attribute_number(msl, index) ? 4 : 0};
    return true;
}

SpvBuiltIn msl_input_built_in(const MetalBuiltIn *input, const Attributes *attributes) {
    bool is_linear =
        input->built_in == SpvBuiltInBaryCoordKHR && msl_find_attribute(attributes, "center_no_perspective");
    return is_linear ? SpvBuiltInBaryCoordNoPerspKHR : input->built_in;
}

// For what the specification does not list, and no compiler is known to refuse.
static void leave_unmodelled(Msl *msl, const Token *attribute) {
    if (!msl->unmodelled_attribute)
        msl->unmodelled_attribute = attribute;
}

// NULL if the attribute is not modelled in that place.
static const MetalAttribute *placed(Msl *msl, const Token *name, uint32_t place) {
    const MetalAttribute *row = metal_attribute(name->name->text, place);
    if (!row && name->kind != TOKEN_ALIGNAS)
        leave_unmodelled(msl, name);
    return row;
}

static _Noreturn void reject_type(Msl *msl, const Attribute *attribute, const Type *type) {
    const char *name = attribute->name->name->text;
    msl_reject(msl, "attribute", name, "[[%s]] does not go with %s", name, msl_type_text(msl, type));
}

// Tables 5.2 to 5.8.
static void check_built_in_type(Msl *msl, const Attribute *attribute, const MetalAttribute *row, const Type *declared) {
    const Type *type =
        row->as.built_in == SpvBuiltInClipDistance && msl_is_plain_array(declared) ? declared->element : declared;
    Scalar scalar = metal_built_in_scalar(&row->as);
    if (!msl_is_numeric(type)) {
        leave_unmodelled(msl, attribute->name);
        return;
    }
    bool is_unsigned = msl_scalar_is_integer(type->scalar) && !msl_scalar_is_signed(type->scalar);
    bool is_alike = scalar == MSL_UINT    ? is_unsigned && type->scalar != MSL_ULONG
                    : scalar == MSL_FLOAT ? msl_scalar_is_float(type->scalar)
                                          : type->scalar == scalar;
    if (!is_alike || type->packed || type->count > row->as.lanes || (row->is_whole && type->count != row->as.lanes))
        reject_type(msl, attribute, declared);
    uint32_t widths = row->widths ? row->widths : scalar == MSL_UINT ? 16 + 32 : msl_scalar_width(scalar);
    if (!(widths & msl_lane_width(type)))
        leave_unmodelled(msl, attribute->name);
}

// Sections 5.2.3.4, 5.2.3.5, 5.2.4 and 5.4.
static void check_varying_type(Msl *msl, const Attribute *attribute, const MetalAttribute *row, const Type *type,
                               uint32_t place) {
    bool is_color = strcmp(row->as.attribute, "color") == 0;
    bool is_sampling = row->interpolation || strcmp(row->as.attribute, "center_perspective") == 0;
    if (type->kind == TYPE_INTERPOLANT && (is_sampling || place != PLACE_FRAGMENT_INPUT))
        leave_unmodelled(msl, attribute->name);
    if (!msl_is_numeric(type))
        return;
    bool interpolates_integer =
        is_sampling && row->interpolation != INTERPOLATION_FLAT && !msl_scalar_is_float(type->scalar);
    if ((type->packed || interpolates_integer) && place == PLACE_VERTEX_OUTPUT)
        leave_unmodelled(msl, attribute->name);
    else if (type->packed || interpolates_integer)
        reject_type(msl, attribute, type);
    if (is_color && msl_lane_width(type) != 16 && msl_lane_width(type) != 32)
        reject_type(msl, attribute, type);
    // No vertex format has 64 bits a lane.
    if (strcmp(row->as.attribute, "attribute") == 0 && msl_lane_width(type) == 64)
        leave_unmodelled(msl, attribute->name);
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
        if (!row || row->treatment != TREATMENT_COMPARED)
            continue;
        uint32_t since = msl->dialect.ios ? row->since.ios : row->since.macos;
        if (since)
            msl_require_version(msl, since, row->as.attribute);
        if (row->as.lanes)
            check_built_in_type(msl, it, row, declaration->type);
        else
            check_varying_type(msl, it, row, declaration->type, place);
        interpolation |= row->interpolation;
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
                             .scalar = msl_scalar_shape(type->scalar),
                             .width = msl_lane_width(type)};
}

// What has no place or no numeric type is left for the lowering to refuse.
static void declare_varying(Msl *msl, DeclaredInterface *declared, const Declaration *declaration, uint32_t place) {
    const Attributes *attributes = &declaration->attributes;
    const Type *type = msl_innermost_type(declaration->type);
    uint32_t interpolation = check_attributes(msl, declaration, place);
    bool is_output = place & PLACE_OUTPUTS, is_pulled = type->kind == TYPE_INTERPOLANT;
    bool is_attachment = place == PLACE_FRAGMENT_INPUT && msl_find_attribute(attributes, "color");
    const MetalBuiltIn *built_in = msl_find_built_in(attributes, is_output);
    Port port = {true, built_in ? msl_input_built_in(built_in, attributes) : 0};
    type = is_pulled ? type->element : type;
    if (!msl_is_numeric(type) ||
        (!built_in && !msl_location_port(msl, attributes, is_output || is_attachment ? "color" : "attribute", &port)))
        return;
    DeclaredVarying varying = varying_at(port, type, declaration->at, is_output);
    varying.is_pulled = is_pulled;
    varying.is_attachment = is_attachment;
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

// The members of an argument buffer are ordered only in a fragment function, as arguments are.
static void check_members(Msl *msl, const Interface *interface, uint32_t place) {
    enum { RASTER_ORDER_GROUPS = 8 }; // that any device has
    for (uint32_t i = 0; i < interface->resources.count; i++) {
        const Attribute *group =
            msl_find_attribute(&interface->resources.items[i].declaration->attributes, "raster_order_group");
        if (group && msl_attribute_number(msl, group) >= RASTER_ORDER_GROUPS)
            leave_unmodelled(msl, group->name);
        if (group && interface->declared->resources.items[i].holder)
            placed(msl, group->name, place);
    }
}

// Section 5.2.3.5. That compilers mind the number of lanes is not known.
static void check_attachments(Msl *msl, const DeclaredInterface *declared) {
    const DeclaredVarying *end = vector_end(&declared->varyings);
    for (const DeclaredVarying *input = declared->varyings.items; input < end; input++) {
        for (const DeclaredVarying *output = input; input->is_attachment && output < end; output++) {
            msl_step(msl);
            if (!output->is_output || output->is_built_in || output->index != input->index)
                continue;
            if (output->scalar != input->scalar || output->width != input->width)
                msl_reject(msl, "attribute", "color", "`%s` and `%s` are one attachment, and differ in type",
                           input->name, output->name);
            if (output->lanes != input->lanes)
                msl_unsupported(msl, "an attachment that is read and written with different numbers of lanes");
        }
    }
}

// Section 5.2.3.3.
static void require_position(Msl *msl, const DeclaredInterface *declared, const Function *entry) {
    for (const DeclaredVarying *it = declared->varyings.items; it < vector_end(&declared->varyings); it++)
        if (it->is_output && it->is_built_in && it->index == SpvBuiltInPosition && it->lanes == 4)
            return;
    msl->at = entry->at;
    if (entry->result.type->kind != TYPE_VOID && !msl->unmodelled_attribute)
        msl_reject(msl, "entry-point", "position", "a vertex function must return void, or a position");
}

void sema_check_stage(Sema *sema, const Interface *interface) {
    const Function *entry = interface->entry;
    DeclaredInterface *declared = interface->declared;
    bool is_vertex = entry->stage == TOKEN_VERTEX;
    uint32_t input = is_vertex                        ? PLACE_VERTEX_INPUT
                     : entry->stage == TOKEN_FRAGMENT ? PLACE_FRAGMENT_INPUT
                                                      : PLACE_KERNEL_INPUT;
    check_members(sema->msl, interface, input);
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
    if (is_vertex)
        require_position(sema->msl, declared, entry);
    check_attachments(sema->msl, declared);
}
