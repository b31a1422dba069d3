// Lists what an entry point declares of tessellation and of meshes: its kind, [[patch]], the attributes of its control
// points, and the members of its mesh.
#include "frontend/msl/sema/records.h"

#include "frontend/msl/library/attributes.h"
#include "frontend/msl/sema/internal.h"
#include "frontend/msl/sema/stage.h"

static const struct {
    const char *attribute;
    SpvBuiltIn built_in;
    TargetRate rate;
} mesh_built_ins[] = {
    {"position", SpvBuiltInPosition, RATE_VERTEX},
    {"point_size", SpvBuiltInPointSize, RATE_VERTEX},
    {"clip_distance", SpvBuiltInClipDistance, RATE_VERTEX},
    {"primitive_id", SpvBuiltInPrimitiveId, RATE_PRIMITIVE},
    {"render_target_array_index", SpvBuiltInLayer, RATE_PRIMITIVE},
    {"viewport_array_index", SpvBuiltInViewportIndex, RATE_PRIMITIVE},
    {"primitive_culled", SpvBuiltInCullPrimitiveEXT, RATE_PRIMITIVE},
};

// [[patch(quad)]] or [[patch(triangle, 3)]].
static void declare_patch(Msl *msl, DeclaredRecords *records, const Token *name) {
    msl->at = name;
    if (name[1].kind != TOKEN_OPEN || !(msl_spells(&name[2], "quad") || msl_spells(&name[2], "triangle")))
        msl_reject(msl, "attribute", "patch", "[[patch]] takes `quad` or `triangle`");
    records->domain = msl_spells(&name[2], "quad") ? DOMAIN_QUADS : DOMAIN_TRIANGLES;
    if (name[3].kind == TOKEN_CLOSE)
        return;
    uint64_t count;
    if (name[3].kind != TOKEN_COMMA || name[4].kind != TOKEN_NUMBER || name[5].kind != TOKEN_CLOSE ||
        !msl_read_integer(&name[4], &count, &(const char *){NULL}))
        msl_unsupported(msl, "a number of control points that is not a literal");
    if (count > MOST_CONTROL_POINTS)
        msl_reject(msl, "attribute", "patch", "a patch has at most %d control points", MOST_CONTROL_POINTS);
    records->control_points = (TargetNumber){count, BASIS_INFERRED};
}

static void declare_function(Msl *msl, DeclaredRecords *records, const Function *entry) {
    records->kind = entry->stage == TOKEN_VERTEX     ? FUNCTION_VERTEX
                    : entry->stage == TOKEN_FRAGMENT ? FUNCTION_FRAGMENT
                                                     : FUNCTION_KERNEL;
    for (const Syntax *it = entry->syntax->attributes; it; it = it->next) {
        if (msl_spells(it->at, "patch"))
            declare_patch(msl, records, it->at);
        else if (msl_spells(it->at, "mesh") || msl_spells(it->at, "object"))
            records->kind = msl_spells(it->at, "mesh") ? FUNCTION_MESH : FUNCTION_OBJECT;
    }
}

static void add_member(Msl *msl, DeclaredRecords *records, const Declaration *field, TargetRate rate, Port port) {
    const Type *type = field->type, *lane = type->kind == TYPE_ARRAY && port.is_built_in ? type->element : type;
    msl->at = field->at;
    if (!msl_is_numeric(lane) || (lane != type && lane->count > 1) || msl_lane_width(lane) == 64)
        msl_unsupported(msl, "a stage variable of this kind: %s", msl_type_class(type));
    DeclaredMember member = {field->name ? field->name->text : "",
                             field->at->line,
                             rate,
                             port.is_built_in,
                             msl_find_attribute(&field->attributes, "user") != NULL,
                             msl_find_attribute(&field->attributes, "invariant") != NULL,
                             port.index,
                             port.lane,
                             type->count,
                             msl_lane_width(lane),
                             msl_scalar_shape(lane->scalar),
                             field->offset};
    for (const DeclaredMember *other = records->members.items; other < vector_end(&records->members); other++) {
        msl_step(msl);
        if (other->is_built_in == member.is_built_in && other->is_user == member.is_user &&
            other->index == member.index && other->lane == member.lane)
            msl_reject(msl, "duplicate-binding", records->has_mesh ? "output" : "attribute",
                       "`%s` has the attribute of `%s`", member.name, other->name);
    }
    vector_push(msl->arena, &records->members, member);
}

static void declare_attributes(Sema *sema, DeclaredRecords *records, const Type *type, TargetRate rate) {
    Msl *msl = sema->msl;
    if (type->kind != TYPE_STRUCT)
        msl_unsupported(msl, "control points that are not structs");
    const Declarations *fields = &sema_complete(sema, type)->fields;
    for (const Declaration *field = fields->items; field < vector_end(fields); field++) {
        const Attribute *number = msl_find_attribute(&field->attributes, "attribute");
        msl->at = field->at;
        if (rate == RATE_PATCH && msl_stage_type(field->type) == STAGE_TYPE_CONTROL_POINTS)
            declare_attributes(sema, records, field->type->record->arguments.items[0].type.type, RATE_VERTEX);
        else if (!number || field->attributes.count > 1 || field->type->scalar == MSL_BOOL)
            msl_unsupported(msl, "this kind of member of [[stage_in]]");
        else
            add_member(msl, records, field, rate, (Port){false, msl_attribute_number(msl, number)});
    }
}

// A member that no attribute places reaches no later stage that a module could name.
static void declare_mesh_member(Msl *msl, DeclaredRecords *records, const Declaration *field, TargetRate rate) {
    Port port;
    bool is_placed = msl_location_port(msl, &field->attributes, "color", &port);
    for (const Attribute *it = field->attributes.items; it < vector_end(&field->attributes); it++) {
        const MetalAttribute *row = metal_attribute(it->name->name->text, 0);
        bool is_known = msl_spells(it->name, "invariant") || (is_placed && msl_spells(it->name, "user")) ||
                        (row && (row->interpolation || row->treatment == TREATMENT_MEANINGLESS));
        for (uint32_t i = 0; i < COUNT_OF(mesh_built_ins); i++) {
            if (mesh_built_ins[i].rate == rate && msl_spells(it->name, mesh_built_ins[i].attribute)) {
                port = (Port){true, mesh_built_ins[i].built_in};
                is_known = is_placed = true;
            }
        }
        if (!is_known && !msl->unmodelled_attribute)
            msl->unmodelled_attribute = it->name;
    }
    if (is_placed)
        add_member(msl, records, field, rate, port);
}

static void declare_mesh(Sema *sema, DeclaredRecords *records, const Declaration *parameter) {
    const TemplateArgument *arguments = parameter->type->record->arguments.items;
    if (records->has_mesh)
        msl_unsupported(sema->msl, "a function with two meshes");
    records->has_mesh = true;
    records->mesh_vertices = arguments[2].number;
    records->mesh_primitives = arguments[3].number;
    records->primitive_vertices = arguments[4].number + 1;
    for (TargetRate rate = RATE_VERTEX; rate <= RATE_PRIMITIVE; rate++) {
        const Type *type = arguments[rate].type.type;
        const Declarations *fields = type->kind == TYPE_STRUCT ? &sema_complete(sema, type)->fields : NULL;
        for (uint32_t i = 0; fields && i < fields->count; i++)
            declare_mesh_member(sema->msl, records, &fields->items[i], rate);
        if (!fields && rate == RATE_VERTEX)
            add_member(sema->msl, records, &(Declaration){parameter->at, parameter->name, type}, rate,
                       (Port){true, SpvBuiltInPosition});
    }
}

static const char *find_mirrored(const Function *entry) {
    for (const Statement *it = entry->body ? entry->body->body : NULL; it; it = it->next) {
        const Expression *place =
            it->kind == STATEMENT_EXPRESSION && it->value->kind == EXPRESSION_ASSIGN ? it->value->left : NULL;
        if (place && place->kind == EXPRESSION_SWIZZLE && place->lanes[0] == 1 &&
            place->left->kind == EXPRESSION_VARIABLE && place->left->variable->name)
            return place->left->variable->name->text;
    }
    return NULL;
}

void sema_declare_records(Sema *sema, const Interface *interface) {
    const Function *entry = interface->entry;
    DeclaredRecords *records = &interface->declared->records;
    declare_function(sema->msl, records, entry);
    records->mirrored = records->domain ? find_mirrored(entry) : NULL;
    const Type *input = NULL;
    for (const Declaration *it = entry->parameters.items; it < vector_end(&entry->parameters); it++) {
        sema->msl->at = it->at;
        records->reads_grid_position |= msl_find_attribute(&it->attributes, "thread_position_in_grid") != NULL;
        if (msl_stage_type(it->type) == STAGE_TYPE_MESH)
            declare_mesh(sema, records, it);
        if (msl_find_attribute(&it->attributes, "stage_in") && (records->domain || records->kind == FUNCTION_KERNEL))
            declare_attributes(sema, records, input = it->type, records->domain ? RATE_PATCH : RATE_VERTEX);
    }
    for (const Declaration *it = entry->parameters.items; input && it < vector_end(&entry->parameters); it++)
        if (msl_find_attribute(&it->attributes, "threadgroup") && it->type->kind == TYPE_POINTER &&
            msl_same_type(it->type->element, input))
            records->shared_input_size = msl_size_of(sema->msl, input);
}
