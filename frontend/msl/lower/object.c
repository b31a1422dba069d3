#include "frontend/msl/lower/object.h"

#include "ir/cooperative.h"
#include "ir/group.h"
#include "ir/ray.h"

enum { SIDE = 8, ELEMENTS = SIDE * SIDE, MOST_ARGUMENTS = 5 };

static Value load_part(Lowering *lowering, const Value *whole, uint32_t index) {
    Value part = lower_part(lowering, whole, index);
    return lower_load(lowering, &part);
}

static void store_part(Lowering *lowering, const Value *whole, uint32_t index, IrValue lane) {
    Value part = lower_part(lowering, whole, index), value = lower_value(part.type, lane);
    lower_store(lowering, &part, &value);
}

// (ray, structure, mask, settings = {})
static IrValue begin_query(Lowering *lowering, const Value *arguments, uint32_t count) {
    IrRay ray = {arguments[1].lanes[0], arguments[2].lanes[0]};
    memcpy(ray.origin, load_part(lowering, arguments, 0).lanes, sizeof ray.origin);
    memcpy(ray.direction, load_part(lowering, arguments, 1).lanes, sizeof ray.direction);
    ray.least_distance = load_part(lowering, arguments, 2).lanes[0];
    ray.most_distance = load_part(lowering, arguments, 3).lanes[0];
    for (RaySetting setting = 0; setting < RAY_SETTING_COUNT; setting++)
        ray.settings[setting] =
            count > 3 ? load_part(lowering, &arguments[3], setting).lanes[0] : ir_constant(lowering->ir, 32, 0);
    return ir_ray_begin(lowering->ir, &ray);
}

static Value query_member(Lowering *lowering, const Expression *node, const Value *query, const Value *arguments) {
    const MetalFunction *member = node->library;
    Value result = {node->type};
    if (member->family == FAMILY_RAY_BEGIN) {
        store_part(lowering, query, 0, begin_query(lowering, arguments, node->count));
        return result;
    }
    IrValue state = load_part(lowering, query, 0).lanes[0];
    RayFact fact = member->family == FAMILY_RAY_FACT ? member->meaning : RAY_GOES_ON;
    for (uint32_t lane = 0; lane < msl_lane_count(node->type); lane++)
        result.lanes[lane] =
            ir_ray_fact(lowering->ir, state, fact, member->if_signed, lane, msl_lane_width(node->type));
    if (member->family == FAMILY_RAY_STEP)
        store_part(lowering, query, 0,
                   ir_ray_step(lowering->ir, state, member->meaning, node->count ? arguments[0].lanes[0] : 0));
    return result;
}

static bool is_zero(Lowering *lowering, IrValue value) {
    uint64_t bits;
    return ir_is_constant(lowering->ir, value, &bits) && !bits;
}

// (matrix, pointer, elements_per_row = 8, matrix_origin = 0, transpose_matrix = false)
static void move_matrix(Lowering *lowering, const Expression *node, const Value *arguments) {
    IrBuilder *ir = lowering->ir;
    uint64_t transposes = false;
    if ((node->count > 3 && (!is_zero(lowering, arguments[3].lanes[0]) || !is_zero(lowering, arguments[3].lanes[1]))) ||
        (node->count > 4 && !ir_is_constant(ir, arguments[4].lanes[0], &transposes)))
        msl_unsupported(lowering->msl, "%s with an origin, or with a transposition that is not constant",
                        node->library->name);
    Value elements = lower_part(lowering, arguments, 0), cell = lower_dereference(&arguments[1]);
    uint32_t size = msl_size_of(lowering->msl, cell.type);
    IrCooperativeLayout layout = {cell.address, node->count > 2 ? arguments[2].lanes[0] : ir_constant(ir, 64, SIDE),
                                  size, size, transposes};
    for (uint32_t i = 0; i < ELEMENTS; i++) {
        Value element = lower_part(lowering, &elements, i);
        cell.address = ir_cooperative_address(ir, &layout, i / SIDE, i % SIDE);
        if (node->library->family == FAMILY_MATRIX_LOAD)
            lower_store(lowering, &element, &cell);
        else
            lower_store(lowering, &cell, &element);
    }
}

// (result, left, right, addend)
static void multiply_matrices(Lowering *lowering, const Value *arguments) {
    IrValue operands[3][ELEMENTS];
    for (uint32_t operand = 0; operand < 3; operand++) {
        Value elements = lower_part(lowering, &arguments[operand + 1], 0);
        for (uint32_t i = 0; i < ELEMENTS; i++)
            operands[operand][i] = load_part(lowering, &elements, i).lanes[0];
    }
    IrCooperativeProduct product = {operands[0], operands[1], operands[2], SIDE, SIDE, SIDE};
    Value result = lower_part(lowering, arguments, 0);
    for (uint32_t i = 0; i < ELEMENTS; i++)
        store_part(lowering, &result, i, ir_cooperative_element(lowering->ir, &product, i / SIDE, i % SIDE));
}

static Value fill_matrix(Lowering *lowering, const Type *type, IrValue lane) {
    Value matrix = lower_local(lowering, type), elements = lower_part(lowering, &matrix, 0);
    for (uint32_t i = 0; i < ELEMENTS; i++)
        store_part(lowering, &elements, i, lane);
    return matrix;
}

Value lower_object_call(Lowering *lowering, const Expression *node) {
    Value object = node->left ? lower_expression(lowering, node->left) : lower_void(), arguments[MOST_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < node->count; i++)
        arguments[i] = lower_rvalue(lowering, node->items[i]);
    lowering->msl->at = node->at;
    ir_locate(lowering->ir, node->at->line);
    switch (node->library->family) {
    case FAMILY_MATRIX_LOAD:
    case FAMILY_MATRIX_STORE: move_matrix(lowering, node, arguments); break;
    case FAMILY_MATRIX_PRODUCT: multiply_matrices(lowering, arguments); break;
    case FAMILY_MATRIX_FILL: return fill_matrix(lowering, node->type, arguments[0].lanes[0]);
    case FAMILY_ASSUME: ir_require(lowering->ir, arguments[0].lanes[0]); break;
    default: return query_member(lowering, node, &object, arguments);
    }
    return lower_void();
}

// A quad-group is four neighbouring threads of a SIMD-group. How a threadgroup's are numbered is modelled only where
// they are its subgroups.
IrValue lower_built_in(Lowering *lowering, const char *attribute, SpvBuiltIn built_in, uint32_t lane) {
    IrValue value = ir_built_in(lowering->ir, built_in, lane);
    if (built_in == BUILT_IN_DISPATCH_BASE && !lowering->target->dispatch.has_base)
        msl_unsupported(lowering->msl, "[[%s]], where the options ask for no dispatch base", attribute);
    if (!strstr(attribute, "quadgroup") || lowering->target->dispatch.subgroups == SUBGROUPS_QUADS)
        return value;
    if (built_in != SpvBuiltInSubgroupLocalInvocationId)
        msl_unsupported(lowering->msl, "[[%s]], where subgroups are not quad-groups", attribute);
    return ir_binary(lowering->ir, OP_AND, value, ir_constant(lowering->ir, 32, QUAD_SIZE - 1));
}

Value lower_dispatch_base(Lowering *lowering, const Declaration *parameter) {
    const Type *type = parameter->type;
    Value base = {msl_numeric_type(MSL_UINT, 3)};
    if (type->kind != TYPE_REFERENCE || type->element != base.type || !(type->qualifiers & SPACE_CONSTANT))
        msl_unsupported(lowering->msl, "a dispatch base that is no `constant uint3&`");
    for (uint32_t lane = 0; lane < 3; lane++)
        base.lanes[lane] = ir_built_in(lowering->ir, BUILT_IN_DISPATCH_BASE, lane);
    return lower_copy(lowering, base.type, &base);
}
