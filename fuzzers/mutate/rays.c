// Ray queries. SPV_KHR_ray_query defines a question or a step only for some kinds of intersection, so each is made in a
// branch that has tested the kind.
#include "fuzzers/mutate/operators.h"

#include "fuzzers/mutate/span.h"

enum { LEAST_DISTANCE = 1, QUESTIONS = 3 };

// The intersections for which a question is defined.
typedef enum {
    CANDIDATE_TRIANGLE = 1 << 0,
    CANDIDATE_BOX = 1 << 1,
    COMMITTED_TRIANGLE = 1 << 2,
    COMMITTED_BOX = 1 << 3,
    TRIANGLES = CANDIDATE_TRIANGLE | COMMITTED_TRIANGLE,
    COMMITTED = COMMITTED_TRIANGLE | COMMITTED_BOX,
    ANY_HIT = TRIANGLES | CANDIDATE_BOX | COMMITTED_BOX,
} Hit;

typedef struct {
    SpvOp opcode;
    uint32_t hits; // of Hit
    Numeric result;
    bool names_hit; // it has an operand that says candidate or committed
    bool is_matrix; // of four such columns
} Question;

static const Question questions[] = {
    {SpvOpRayQueryGetRayTMinKHR, ANY_HIT, {NUMERIC_FLOAT, 1}},
    {SpvOpRayQueryGetWorldRayOriginKHR, ANY_HIT, {NUMERIC_FLOAT, 3}},
    {SpvOpRayQueryGetWorldRayDirectionKHR, ANY_HIT, {NUMERIC_FLOAT, 3}},
    {SpvOpRayQueryGetIntersectionCandidateAABBOpaqueKHR, CANDIDATE_BOX, {NUMERIC_BOOL, 1}},
    {SpvOpRayQueryGetIntersectionTKHR, TRIANGLES | COMMITTED, {NUMERIC_FLOAT, 1}, true},
    {SpvOpRayQueryGetIntersectionInstanceCustomIndexKHR, ANY_HIT, {NUMERIC_INT, 1}, true},
    {SpvOpRayQueryGetIntersectionInstanceIdKHR, ANY_HIT, {NUMERIC_INT, 1}, true},
    {SpvOpRayQueryGetIntersectionGeometryIndexKHR, ANY_HIT, {NUMERIC_INT, 1}, true},
    {SpvOpRayQueryGetIntersectionPrimitiveIndexKHR, ANY_HIT, {NUMERIC_UINT, 1}, true},
    {SpvOpRayQueryGetIntersectionBarycentricsKHR, TRIANGLES, {NUMERIC_FLOAT, 2}, true},
    {SpvOpRayQueryGetIntersectionFrontFaceKHR, TRIANGLES, {NUMERIC_BOOL, 1}, true},
    {SpvOpRayQueryGetIntersectionObjectRayOriginKHR, ANY_HIT, {NUMERIC_FLOAT, 3}, true},
    {SpvOpRayQueryGetIntersectionObjectRayDirectionKHR, ANY_HIT, {NUMERIC_FLOAT, 3}, true},
    {SpvOpRayQueryGetIntersectionObjectToWorldKHR, ANY_HIT, {NUMERIC_FLOAT, 3}, true, true},
    {SpvOpRayQueryGetIntersectionWorldToObjectKHR, ANY_HIT, {NUMERIC_FLOAT, 3}, true, true},
};

// At most one flag of each row may be given.
static uint32_t any_flags(Mutation *mutation) {
    static const uint32_t rows[][4] = {
        {SpvRayFlagsOpaqueKHRMask, SpvRayFlagsNoOpaqueKHRMask, SpvRayFlagsCullOpaqueKHRMask,
         SpvRayFlagsCullNoOpaqueKHRMask},
        {SpvRayFlagsCullBackFacingTrianglesKHRMask, SpvRayFlagsCullFrontFacingTrianglesKHRMask},
        {SpvRayFlagsTerminateOnFirstHitKHRMask}};
    uint32_t flags = 0;
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        flags |= random_pick(mutation->random, rows[i]);
    return mutation_word(mutation, flags);
}

static void initialize(Site *site, uint32_t query, uint32_t structures) {
    Mutation *mutation = site->mutation;
    Numeric distance = NUMERIC_SCALAR(NUMERIC_FLOAT), point = {NUMERIC_FLOAT, 3};
    uint32_t operands[8] = {query};
    operands[1] = site_load_descriptor(site, structures);
    operands[2] = any_flags(mutation);
    operands[3] = site_value(site, NUMERIC_SCALAR(NUMERIC_UINT), 0);
    operands[4] = site_finite(site, point, 0);
    operands[5] = mutation_number(mutation, distance, LEAST_DISTANCE);
    operands[6] = site_finite(site, point, 0);
    operands[7] = mutation_number(mutation, distance, 100);
    site_emit(site, SpvOpRayQueryInitializeKHR, 0, operands, COUNT_OF(operands));
}

static void ask(Site *site, uint32_t query, Hit hit) {
    Mutation *mutation = site->mutation;
    const Question *question;
    do
        question = &questions[mutation_below(mutation, COUNT_OF(questions))];
    while (!(question->hits & hit));
    uint32_t type = question->is_matrix ? mutation_matrix_type(mutation, question->result, 4)
                                        : mutation_type(mutation, question->result);
    uint32_t operands[] = {query, mutation_word(mutation, (hit & COMMITTED) != 0)};
    site_observe_here(site, site_emit(site, question->opcode, type, operands, 1 + question->names_hit));
}

static void step(Site *site, uint32_t query, Hit hit) {
    uint32_t distance = mutation_number(site->mutation, NUMERIC_SCALAR(NUMERIC_FLOAT), LEAST_DISTANCE);
    if (mutation_percent(site->mutation, 25))
        site_emit(site, SpvOpRayQueryTerminateKHR, 0, SPIRV_WORDS(query));
    else if (hit == CANDIDATE_BOX)
        site_emit(site, SpvOpRayQueryGenerateIntersectionKHR, 0, SPIRV_WORDS(query, distance));
    else
        site_emit(site, SpvOpRayQueryConfirmIntersectionKHR, 0, SPIRV_WORDS(query));
}

// Starts `if (condition) {`, and returns the label with which the caller ends it.
static SpirvInstruction *begin_branch(Site *site, uint32_t condition) {
    SpirvInstruction *arm = span_new_label(site->mutation), *merge = span_new_label(site->mutation);
    site_emit(site, SpvOpSelectionMerge, 0, SPIRV_WORDS(merge->id, SpvSelectionControlMaskNone));
    site_emit(site, SpvOpBranchConditional, 0, SPIRV_WORDS(condition, arm->id, merge->id));
    site_insert(site, arm);
    return merge;
}

// It works in a copy of the site, so that no later code uses what the branch makes. Returns the merge block's label.
static uint32_t examine(Site site, uint32_t query, Hit hit) {
    Mutation *mutation = site.mutation;
    bool is_committed = hit & COMMITTED;
    uint32_t kind =
        site_emit(&site, SpvOpRayQueryGetIntersectionTypeKHR, mutation_type(mutation, NUMERIC_SCALAR(NUMERIC_UINT)),
                  SPIRV_WORDS(query, mutation_word(mutation, is_committed)));
    uint32_t wanted = mutation_word(mutation, is_committed + !(hit & TRIANGLES));
    uint32_t boolean = mutation_type(mutation, NUMERIC_SCALAR(NUMERIC_BOOL));
    SpirvInstruction *merge = begin_branch(&site, site_emit(&site, SpvOpIEqual, boolean, SPIRV_WORDS(kind, wanted)));
    for (uint32_t i = 1 + mutation_below(mutation, QUESTIONS); i > 0; i--)
        ask(&site, query, hit);
    if (!is_committed)
        step(&site, query, hit);
    span_fall_into(&site, merge);
    return merge->id;
}

// One query to a module, since no operator removes one.
bool operator_add_ray_query(Mutation *mutation) {
    Site site = site_anywhere(mutation);
    if (!mutation_lacks(mutation, FEATURE(RAY_QUERY)) || !span_can_split(mutation, site.position) ||
        site_region(&site)->in_spin_loop)
        return false;
    uint32_t type = mutation_intern(mutation, SpvOpTypeAccelerationStructureKHR, NULL, 0);
    uint32_t structures = mutation_new_descriptor(mutation, SpvStorageClassUniformConstant, type);
    if (!structures)
        return false;
    uint32_t query =
        mutation_new_local(mutation, site.position, mutation_intern(mutation, SpvOpTypeRayQueryKHR, NULL, 0), 0);
    initialize(&site, query, structures);
    uint32_t boolean = mutation_type(mutation, NUMERIC_SCALAR(NUMERIC_BOOL));
    SpirvInstruction *merge =
        begin_branch(&site, site_emit(&site, SpvOpRayQueryProceedKHR, boolean, SPIRV_WORDS(query)));
    examine(site, query, mutation_percent(mutation, 60) ? CANDIDATE_TRIANGLE : CANDIDATE_BOX);
    span_fall_into(&site, merge);
    span_relabel(&site, examine(site, query, mutation_percent(mutation, 60) ? COMMITTED_TRIANGLE : COMMITTED_BOX));
    return true;
}
