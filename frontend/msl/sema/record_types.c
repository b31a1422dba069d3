// The library's types for tessellation and meshes, and their members.
#include "frontend/msl/sema/internal.h"
#include "frontend/msl/sema/records.h"

static const struct {
    const char *name;
    const char *arguments; // a type or a number each
    uint32_t since;
} types[STAGE_TYPE_COUNT] = {
    [STAGE_TYPE_QUAD_FACTORS] = {"MTLQuadTessellationFactorsHalf", "", 10200},
    [STAGE_TYPE_TRIANGLE_FACTORS] = {"MTLTriangleTessellationFactorsHalf", "", 10200},
    [STAGE_TYPE_CONTROL_POINTS] = {"patch_control_point", "t", 10200},
    [STAGE_TYPE_TOPOLOGY] = {"topology", "", 30000},
    [STAGE_TYPE_MESH] = {"mesh", "ttnnn", 30000},
    [STAGE_TYPE_MESH_GRID] = {"mesh_grid_properties", "", 30000},
};

// The parameters are U, a uint; B, a uchar; G, a uint3; and 0 or 1, that argument of the template.
static const struct {
    StageType type;
    MetalFunction function;
} members[] = {
    {STAGE_TYPE_CONTROL_POINTS, {"operator[]", FAMILY_STAGE, "U", .meaning = STAGE_CALL_CONTROL_POINT}},
    {STAGE_TYPE_CONTROL_POINTS, {"size", FAMILY_STAGE, "", .meaning = STAGE_CALL_CONTROL_POINTS}},
    {STAGE_TYPE_MESH, {"set_vertex", FAMILY_STAGE, "U0", .meaning = STAGE_CALL_SET_VERTEX}},
    {STAGE_TYPE_MESH, {"set_primitive", FAMILY_STAGE, "U1", .meaning = STAGE_CALL_SET_PRIMITIVE}},
    {STAGE_TYPE_MESH, {"set_index", FAMILY_STAGE, "UB", .meaning = STAGE_CALL_SET_INDEX}},
    {STAGE_TYPE_MESH, {"set_primitive_count", FAMILY_STAGE, "U", .meaning = STAGE_CALL_SET_PRIMITIVE_COUNT}},
    {STAGE_TYPE_MESH_GRID, {"set_threadgroups_per_grid", FAMILY_STAGE, "G", .meaning = STAGE_CALL_SET_GRID}},
};

static Name *intern(Sema *sema, const char *text) {
    return msl_intern(sema->msl, text, strlen(text));
}

static void add_halves(Sema *sema, Record *record, const char *name, uint32_t count) {
    static const Syntax none;
    const Type *half = msl_numeric_type(MSL_HALF, 1);
    Declaration field = {sema->msl->at, intern(sema, name), count > 1 ? msl_array_type(sema->msl, half, count) : half,
                         .syntax = &none, .offset = record->size};
    sema_add_member(sema, record, SYMBOL_FIELD, field.name)->index = record->fields.count;
    vector_push(sema->arena, &record->fields, field);
    record->size += count * 2;
    record->alignment = 2;
}

static void define(Sema *sema, Record *record) {
    static const char *const topologies[] = {"point", "line", "triangle"};
    bool is_quad = record->stage_type == STAGE_TYPE_QUAD_FACTORS;
    record->state = RECORD_COMPLETE;
    if (is_quad || record->stage_type == STAGE_TYPE_TRIANGLE_FACTORS) {
        add_halves(sema, record, "edgeTessellationFactor", 3 + is_quad);
        add_halves(sema, record, "insideTessellationFactor", 1 + is_quad);
    } else if (record->stage_type == STAGE_TYPE_TOPOLOGY) {
        *record->type = (Type){TYPE_ENUM, MSL_INT, 1, .is_class = true, .name = record->type->name, .record = record};
        for (uint32_t i = 0; i < COUNT_OF(topologies); i++)
            sema_add_member(sema, record, SYMBOL_CONSTANT, intern(sema, topologies[i]))->constant =
                sema_constant(sema, record->type, i);
    } else {
        record->size = 1;
    }
}

// An entry point's argument is the only value of a handle's type, so all copies stand for the same thing.
const Type *sema_stage_type(Sema *sema, const Syntax *name) {
    Msl *msl = sema->msl;
    StageType which = STAGE_TYPE_NONE + 1;
    while (which < STAGE_TYPE_COUNT && strcmp(types[which].name, name->name->text) != 0)
        which++;
    if (which == STAGE_TYPE_COUNT || msl_lacks_version(msl, types[which].since))
        return NULL;
    TemplateArguments arguments = sema_template_arguments(sema, name->arguments);
    msl->at = name->at;
    bool fits = arguments.count == strlen(types[which].arguments);
    for (uint32_t i = 0; fits && i < arguments.count; i++)
        fits = (types[which].arguments[i] == 't') == (arguments.items[i].type.type != NULL) &&
               !sema_is_dependent(&arguments.items[i]);
    if (!fits)
        return NULL;
    for (uint32_t i = 0; i < sema->stage_types.count; i++) {
        const Record *known = sema->stage_types.items[i];
        msl_step(msl);
        if (known->stage_type == which && sema_arguments_start_with(&known->arguments, &arguments))
            return known->type;
    }
    Record *record = sema_new_record(sema, types[which].name);
    record->stage_type = which;
    record->arguments = arguments;
    define(sema, record);
    vector_push(sema->arena, &sema->stage_types, record);
    return record->type;
}

static const Type *parameter_type(const Record *record, char letter) {
    return letter == '0' || letter == '1'
               ? record->arguments.items[letter - '0'].type.type
               : msl_numeric_type(letter == 'B' ? MSL_UCHAR : MSL_UINT, letter == 'G' ? 3 : 1);
}

const Expression *sema_stage_call(Sema *sema, const Expression *object, const Name *name, const Expression **arguments,
                                  uint32_t count) {
    Msl *msl = sema->msl;
    const Record *record = object->type->record;
    const char *text = name ? name->text : "operator[]";
    const MetalFunction *function = NULL;
    for (uint32_t i = 0; i < COUNT_OF(members); i++)
        if (members[i].type == record->stage_type && strcmp(members[i].function.name, text) == 0)
            function = &members[i].function;
    if (!function || count != strlen(function->signature))
        msl_unsupported(msl, "this use of the member `%s` of %s", text, record->type->name);
    const Type *result = function->meaning == STAGE_CALL_CONTROL_POINT    ? parameter_type(record, '0')
                         : function->meaning == STAGE_CALL_CONTROL_POINTS ? msl_numeric_type(MSL_ULONG, 1)
                                                                          : msl_simple_type(TYPE_VOID);
    if (result->kind != TYPE_VOID)
        sema_require_complete(sema, result);
    Expression *node = sema_node(sema, EXPRESSION_LIBRARY, result, object);
    node->library = function;
    node->count = count;
    node->items = arena_array(sema->arena, const Expression *, count);
    for (uint32_t i = 0; i < count; i++)
        node->items[i] = sema_convert(sema, arguments[i], parameter_type(record, function->signature[i]), "argument");
    return node;
}
