// Holds the kind of the MSL's function, [[patch]], the indices of the stage's buffers, the types of its attributes and
// the type of its mesh to the module and the target.
#include "oracles/refine/records.h"

typedef struct {
    Diagnostics *diagnostics;
    Arena *arena;
    const World *world;
    const TargetTessellation *layout;
    const DeclaredInterface *declared;
} Stages;

static Mismatch compare_kind(const Stages *it) {
    static const char *const kinds[] = {"a kernel function", "a vertex function", "a fragment function",
                                        "a mesh function", "an object function"};
    const DeclaredRecords *theirs = &it->declared->records;
    SpvExecutionModel stage = it->world->stage;
    bool is_evaluation = stage == SpvExecutionModelTessellationEvaluation;
    bool is_vertex = stage == SpvExecutionModelVertex && !(it->layout && it->layout->vertex_is_kernel.value);
    FunctionKind kind = is_vertex || is_evaluation           ? FUNCTION_VERTEX
                        : stage == SpvExecutionModelFragment ? FUNCTION_FRAGMENT
                        : stage == SpvExecutionModelMeshEXT  ? FUNCTION_MESH
                        : stage == SpvExecutionModelTaskEXT  ? FUNCTION_OBJECT
                                                             : FUNCTION_KERNEL;
    if (kind == theirs->kind && is_evaluation == (theirs->domain != DOMAIN_UNSTATED))
        return (Mismatch){0};
    return (Mismatch){"function-kind",
                      kind == theirs->kind ? "patch" : "stage",
                      "the entry point is another kind of function than the stage needs",
                      "The application cannot put it in its pipeline.",
                      arena_format(it->arena, "%s%s", kinds[kind], is_evaluation ? " with [[patch]]" : ""),
                      arena_format(it->arena, "%s%s", kinds[theirs->kind], theirs->domain ? " with [[patch]]" : ""),
                      .line = it->declared->line};
}

static Mismatch compare_patch(const Stages *it) {
    static const char *const domains[] = {[DOMAIN_TRIANGLES] = "triangle", [DOMAIN_QUADS] = "quad"};
    const DeclaredRecords *theirs = &it->declared->records;
    TargetNumber count = it->layout->control_points;
    if (it->world->stage != SpvExecutionModelTessellationEvaluation)
        return (Mismatch){0};
    if (count.basis != BASIS_DEFAULT && !count.value)
        diagnostics_limit(it->diagnostics, "the size of a patch, which the module leaves open and the MSL takes as 0");
    bool counts_differ = count.basis == BASIS_STATED && theirs->control_points.basis != BASIS_DEFAULT &&
                         theirs->control_points.value != count.value;
    if (theirs->domain == it->layout->domain && !counts_differ)
        return (Mismatch){0};
    return (Mismatch){
        "patch",
        counts_differ ? "control points" : "domain",
        "[[patch]] describes another patch than the module does",
        "Metal's tessellator goes by it.",
        counts_differ ? arena_format(it->arena, "a patch has %u control points", count.value)
                      : arena_format(it->arena, "the domain is a %s", domains[it->layout->domain]),
        arena_format(it->arena, "[[patch(%s, %u)]]", domains[theirs->domain], theirs->control_points.value),
        .line = it->declared->line};
}

static Mismatch compare_indices(const Stages *it) {
    for (RecordBuffer buffer = BUFFER_INPUTS; buffer <= BUFFER_PARAMETERS; buffer++) {
        const RecordBufferLayout *ours = &it->layout->buffers[buffer];
        const DeclaredResource *theirs = ours->resource ? &it->declared->resources.items[ours->resource - 1] : NULL;
        if (!theirs || ours->index.basis != BASIS_STATED || (theirs->has_index && theirs->index == ours->index.value))
            continue;
        const char *expected = arena_format(it->arena, "the buffer of %s is bound at [[buffer(%u)]]",
                                            records_buffer_name(buffer), ours->index.value);
        if (!theirs->has_index)
            return (Mismatch){
                .message = arena_format(it->arena, "%s, and the MSL leaves its index to the compiler", expected)};
        return (Mismatch){"slot",
                          "stage buffer",
                          "a buffer of the stage is declared at another index than it is bound at",
                          "The translator's convention tells the application where to bind it.",
                          expected,
                          arena_format(it->arena, "`%s` is declared [[buffer(%u)]]", theirs->name, theirs->index),
                          .line = theirs->line};
    }
    return (Mismatch){0};
}

static Mismatch compare_member(const Stages *it, const DeclaredMember *theirs) {
    const WorldRecords *records = &it->world->records;
    bool is_output = it->world->stage == SpvExecutionModelMeshEXT, is_found = false;
    for (uint32_t i = 0; i < records->scalars.count; i++) {
        const RecordScalar *ours = &records->scalars.items[i];
        const RecordVariable *variable = records_variable_of(records, ours);
        if (!it->layout->places.items[i].buffer || variable->is_output != is_output || ours->index != theirs->index ||
            ours->is_built_in != theirs->is_built_in || ours->lane - theirs->lane >= theirs->lanes)
            continue;
        is_found = true;
        if (ours->is_float != (theirs->scalar == SHAPE_FLOAT))
            return (Mismatch){"stage-type",
                              is_output ? "output" : "input",
                              "a stage variable has another type",
                              "The other stage, or the format that is bound, has the module's type.",
                              arena_format(it->arena, "%s holds %s", records->members.items[ours->member].name,
                                           ours->is_float ? "floats" : "integers"),
                              arena_format(it->arena, "`%s` does not", theirs->name),
                              variable->id,
                              theirs->line};
    }
    bool is_position = theirs->is_built_in && theirs->index == SpvBuiltInPosition;
    if (is_position && it->world->invariant_position && !theirs->is_invariant)
        return (Mismatch){"invariance",
                          "position",
                          "an Invariant position is not invariant in the MSL",
                          "Two pipelines may then put one vertex in different places.",
                          "Position is Invariant",
                          "the position lacks [[invariant]]",
                          it->world->invariant_position,
                          theirs->line};
    if (!is_found && theirs->is_built_in && !is_position && !theirs->is_user && theirs->index != SpvBuiltInPointSize)
        return (Mismatch){.message =
                              arena_format(it->arena, "the mesh has `%s`, which the SPIR-V lacks", theirs->name)};
    return (Mismatch){0};
}

static Mismatch compare_members(const Stages *it) {
    const DeclaredRecords *theirs = &it->declared->records;
    Mismatch mismatch = {0};
    for (uint32_t i = 0; i < theirs->members.count && !mismatch.message && it->world->stage != SpvExecutionModelVertex;
         i++)
        mismatch = compare_member(it, &theirs->members.items[i]);
    return mismatch;
}

static const char *mesh_text(const Stages *it, uint32_t vertices, uint32_t primitives, uint32_t corners) {
    return arena_format(it->arena, "up to %u vertices, and %u primitives of %u each", vertices, primitives, corners);
}

static Mismatch compare_mesh(const Stages *it) {
    const WorldRecords *ours = &it->world->records;
    const DeclaredRecords *theirs = &it->declared->records;
    bool is_same_kind = theirs->primitive_vertices == ours->primitive_vertices;
    if (!theirs->has_mesh || (is_same_kind && theirs->mesh_vertices >= ours->output_vertices &&
                              theirs->mesh_primitives >= ours->output_primitives))
        return (Mismatch){0};
    return (Mismatch){"mesh",
                      is_same_kind ? "size" : "topology",
                      "the mesh has another type than the module's",
                      "Metal reads the indices by its topology, and has room for no more than it declares.",
                      mesh_text(it, ours->output_vertices, ours->output_primitives, ours->primitive_vertices),
                      mesh_text(it, theirs->mesh_vertices, theirs->mesh_primitives, theirs->primitive_vertices),
                      .line = it->declared->line};
}

Mismatch records_compare(Diagnostics *diagnostics, const World *world, const DeclaredInterface *declared) {
    static Mismatch (*const checks[])(const Stages *) = {compare_patch, compare_mesh, compare_indices, compare_members};
    Stages it = {diagnostics, diagnostics->arena, world, world->records.layout, declared};
    Mismatch first = compare_kind(&it);
    for (size_t i = 0; it.layout && !first.event && i < COUNT_OF(checks); i++) {
        Mismatch next = checks[i](&it);
        first = next.event || !first.message ? next : first;
    }
    return first;
}
