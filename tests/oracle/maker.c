#include "tests/oracle/maker.h"

#include "base/random.h"
#include "tests/unit.h"

enum { VARIABLES = 3, CELLS = 4 };

typedef struct {
    IrBuilder *builder;
    Side side;
    Random random;
    uint32_t damage;
    bool is_loopy;
    Reshaping reshaping;
    IrValue variables[VARIABLES], array;
    IrBlock loop_exit;
} Maker;

static uint32_t choose(Maker *maker, uint32_t count) {
    return random_below(&maker->random, count);
}

// A choice that may be damaged without changing those after it.
static uint32_t choose_detail(Maker *maker, uint32_t count) {
    return (choose(maker, count) + (maker->damage && --maker->damage == 0)) % count;
}

static IrValue word(Maker *maker, uint32_t bits) {
    return ir_constant(maker->builder, 32, bits);
}

static IrValue value(Maker *maker, uint32_t depth);

static IrValue condition(Maker *maker, uint32_t depth) {
    IrValue a = value(maker, depth), b = value(maker, 0);
    return ir_binary(maker->builder, OP_EQ + choose_detail(maker, 3), a, b);
}

static IrValue pointer(Maker *maker, uint32_t depth, bool shared) {
    IrBuilder *builder = maker->builder;
    IrValue base = !shared && !choose(maker, 4) ? maker->array : ir_object(builder, 1 + choose_detail(maker, 2), 0);
    if (depth && !choose(maker, 6))
        base = ir_select(builder, condition(maker, 0), base, ir_object(builder, 1, 0));
    IrValue index = word(maker, choose_detail(maker, CELLS));
    if (depth && choose(maker, 2)) // now and then out of range
        index =
            ir_binary(builder, OP_AND, value(maker, depth - 1), word(maker, choose(maker, 8) ? CELLS - 1 : CELLS + 1));
    return ir_element(builder, base, index, 4, CELLS);
}

static IrValue value(Maker *maker, uint32_t depth) {
    static const Operation operations[] = {OP_ADD, OP_SUB, OP_AND, OP_XOR, OP_LSHR, OP_SMAX, OP_UMAX, OP_UMIN};
    IrBuilder *builder = maker->builder;
    switch (choose(maker, depth ? 7 : 3)) {
    case 0: return word(maker, choose_detail(maker, 5) - 1);
    case 1: return ir_load(builder, maker->variables[choose_detail(maker, VARIABLES)], 32, false);
    case 2:
    case 3: return ir_load(builder, pointer(maker, depth ? depth - 1 : 0, false), 32, false);
    case 4: {
        IrValue test = condition(maker, depth - 1), yes = value(maker, depth - 1);
        return ir_select(builder, test, yes, value(maker, 0));
    }
    default: {
        IrValue a = value(maker, depth - 1), b = value(maker, depth - 1);
        return ir_binary(builder, operations[choose_detail(maker, COUNT_OF(operations))], a, b);
    }
    }
}

// The MSL's compare-exchange is weak, so it gets a retry loop.
static void atomic(Maker *maker) {
    static const Operation operations[] = {OP_ADD, OP_SMAX, OP_UMAX, OP_OR};
    IrBuilder *builder = maker->builder;
    IrAtomic step = {choose(maker, ATOMIC_UPDATE + 1), .width = 32, .weak = maker->side == SIDE_MSL};
    step.operation = operations[choose_detail(maker, COUNT_OF(operations))];
    step.pointer = pointer(maker, 1, true);
    step.value = value(maker, 1);
    step.comparator = value(maker, 0);
    IrValue result = maker->variables[choose(maker, VARIABLES)], exchanged;
    IrBlock retry = ir_block(builder), done = ir_block(builder);
    ir_loop_exit(builder, retry, done);
    ir_jump(builder, retry);
    ir_enter(builder, retry);
    IrValue old = ir_atomic(builder, &step, &exchanged);
    if (step.kind != ATOMIC_STORE)
        ir_store(builder, result, old);
    IrValue again = ir_binary(builder, OP_AND, ir_unary(builder, OP_NOT, exchanged),
                              ir_binary(builder, OP_EQ, old, step.comparator));
    ir_branch(builder, step.weak && step.kind == ATOMIC_COMPARE_EXCHANGE ? again : ir_constant(builder, 1, 0), retry,
              done);
    ir_enter(builder, done);
}

static void statements(Maker *maker, uint32_t depth);

static void selection(Maker *maker, uint32_t depth) {
    IrBuilder *builder = maker->builder;
    IrBlock arms[] = {ir_block(builder), ir_block(builder)}, after = ir_block(builder);
    ir_branch(builder, condition(maker, 1), arms[0], arms[1]);
    for (int arm = 0; arm < 2; arm++) {
        ir_enter(builder, arms[arm]);
        statements(maker, depth - 1);
        uint32_t ending = arm ? 2 : choose(maker, 6);
        if (ending == 0)
            ir_return(builder);
        else
            ir_jump(builder, ending == 1 && maker->loop_exit ? maker->loop_exit : after);
    }
    ir_enter(builder, after);
}

static void loop(Maker *maker, uint32_t depth) {
    IrBuilder *builder = maker->builder;
    IrBlock header = ir_block(builder), body = ir_block(builder), outer_exit = maker->loop_exit;
    IrValue counter = ir_variable(builder, 32);
    IrValue limit = choose(maker, 2) ? word(maker, choose_detail(maker, 3))
                                     : ir_binary(builder, OP_AND, value(maker, 0), word(maker, 1));
    maker->loop_exit = ir_block(builder);
    ir_loop_exit(builder, header, maker->loop_exit);
    ir_store(builder, counter, word(maker, 0));
    ir_jump(builder, header);
    ir_enter(builder, header);
    IrValue round = ir_load(builder, counter, 32, false);
    ir_branch(builder, ir_binary(builder, OP_ULT, round, limit), body, maker->loop_exit);
    ir_enter(builder, body);
    statements(maker, depth - 1);
    ir_store(builder, counter, ir_binary(builder, OP_ADD, round, word(maker, 1)));
    ir_jump(builder, header);
    ir_enter(builder, maker->loop_exit);
    maker->loop_exit = outer_exit;
}

// Statements of their own stream of choices, so that they are the same wherever they are put.
static void statements_from(Maker *maker, uint64_t seed, uint32_t depth) {
    Random outer = maker->random;
    maker->random = (Random){seed};
    statements(maker, depth);
    maker->random = outer;
}

static void branch_unless(Maker *maker, IrValue goes_on, IrBlock target) {
    IrBlock next = ir_block(maker->builder);
    ir_branch(maker->builder, goes_on, next, target);
    ir_enter(maker->builder, next);
}

// Damage may move the roaming statements across the exit test, the back edge or out of the loop.
static void long_loop(Maker *maker, uint32_t depth) {
    enum { BEFORE, AT_START, AFTER_TEST, AT_END, IN_ONE_ROUND, AFTER, PLACES };
    IrBuilder *builder = maker->builder;
    IrBlock header = ir_block(builder), latch = ir_block(builder), exit = ir_block(builder), outer = maker->loop_exit;
    ir_loop_exit(builder, header, exit);
    uint64_t roaming = random_next(&maker->random);
    uint32_t place = choose_detail(maker, PLACES), tests_last = choose_detail(maker, 2);
    IrValue counter = ir_variable(builder, 32), late = word(maker, 2 + choose_detail(maker, 4));
    IrValue limit = choose(maker, 4) ? ir_binary(builder, OP_AND, value(maker, 0), word(maker, 7))
                                     : word(maker, 3 + choose_detail(maker, 4));
    IrValue step = word(maker, 1 + choose_detail(maker, 2));
    ir_store(builder, counter, word(maker, choose_detail(maker, 2)));
    bool has_flag = maker->reshaping == RESHAPE_WITH_FLAG;
    bool is_rotated = maker->reshaping == RESHAPE_TO_TEST_LAST && !tests_last && place != AT_START;
    IrBlock next_round = has_flag ? ir_block(builder) : header, stepping = has_flag ? ir_block(builder) : latch;
    for (uint32_t here = BEFORE; here < PLACES; here++) {
        IrValue round = ir_load(builder, counter, 32, false), goes_on = ir_binary(builder, OP_ULT, round, limit);
        if (here == AT_START) {
            if (is_rotated)
                branch_unless(maker, goes_on, exit);
            IrValue is_first = ir_variable(builder, 1);
            ir_store(builder, is_first, ir_constant(builder, 1, 1));
            ir_jump(builder, header);
            ir_enter(builder, header);
            if (has_flag) {
                ir_branch(builder, ir_load(builder, is_first, 1, false), next_round, stepping);
                ir_enter(builder, next_round);
                ir_store(builder, is_first, ir_constant(builder, 1, 0));
            }
        } else if (here == AFTER_TEST && !tests_last && !is_rotated) {
            branch_unless(maker, goes_on, exit);
        } else if (here == AT_END) {
            maker->loop_exit = choose_detail(maker, 2) ? exit : latch;
            statements(maker, depth - 1);
            maker->loop_exit = outer;
        } else if (here == IN_ONE_ROUND) {
            branch_unless(maker, ir_binary(builder, OP_EQ, round, late), latch);
        } else if (here == AFTER) {
            ir_jump(builder, latch);
            ir_enter(builder, latch);
            if (has_flag) {
                ir_jump(builder, header);
                ir_enter(builder, stepping);
            }
            round = ir_load(builder, counter, 32, false);
            IrValue next = ir_binary(builder, OP_ADD, round, step);
            ir_store(builder, counter, next);
            ir_branch(builder,
                      tests_last || is_rotated ? ir_binary(builder, OP_ULT, is_rotated ? next : round, limit)
                                               : ir_constant(builder, 1, 1),
                      next_round, exit);
            ir_enter(builder, exit);
        }
        if (here == place)
            statements_from(maker, roaming, 0);
    }
}

// What a proof by induction takes special care over: steps, poison, and values that may keep pace with a counter.
static void loopy_statement(Maker *maker, uint32_t depth) {
    IrBuilder *builder = maker->builder;
    IrValue variable = maker->variables[choose_detail(maker, VARIABLES)];
    switch (choose(maker, depth ? 8 : 3)) {
    case 0: ir_barrier(builder, WAIT_WORKGROUP, choose_detail(maker, 2) ? MEMORY_BUFFER : 0); break;
    case 1: {
        IrValue is_poison = ir_binary(builder, OP_EQ, value(maker, 0), word(maker, choose_detail(maker, 4)));
        ir_store(builder, variable, ir_poison_if(builder, is_poison, value(maker, 1)));
        break;
    }
    case 2:
        ir_store(builder, variable,
                 ir_binary(builder, OP_ADD, ir_load(builder, variable, 32, false),
                           word(maker, 1 + choose_detail(maker, 2))));
        break;
    default: long_loop(maker, depth); break;
    }
}

static void statements(Maker *maker, uint32_t depth) {
    for (uint32_t count = 1 + choose(maker, 2) + (depth == 2); count; count--) {
        uint32_t kind = choose(maker, depth ? 7 : 4);
        if (maker->is_loopy && choose(maker, 5) < 2) {
            loopy_statement(maker, depth);
        } else if (kind < 3) {
            IrValue target = kind ? pointer(maker, 1, false) : maker->variables[choose(maker, VARIABLES)];
            ir_store(maker->builder, target, value(maker, 2));
        } else if (kind == 3) {
            atomic(maker);
        } else {
            (kind < 6 ? selection : loop)(maker, depth);
        }
    }
}

const IrProgram *maker_program(Diagnostics *diagnostics, World *world, Side side, Recipe recipe) {
    static const IrField fields[CELLS] = {{0, 32}, {4, 32}, {8, 32}, {12, 32}};
    if (setjmp(diagnostics->jump))
        fail_msg("%s", diagnostics->result->message);
    Maker maker = {
        ir_begin(diagnostics, world, side), side, {recipe.seed}, recipe.damage, recipe.is_loopy, recipe.reshaping};
    maker.array = ir_local(maker.builder, fields, CELLS);
    for (uint32_t i = 0; i < VARIABLES; i++) { // the array's last cell stays undefined
        maker.variables[i] = ir_variable(maker.builder, 32);
        ir_store(maker.builder, maker.variables[i], ir_built_in(maker.builder, SpvBuiltInVertexIndex, i));
        ir_store(maker.builder, ir_offset(maker.builder, maker.array, i * 4), word(&maker, i));
    }
    statements(&maker, 2);
    ir_return(maker.builder);
    return ir_finish(maker.builder);
}

World maker_world(Arena *arena) {
    static Shape cell = {SHAPE_UINT, 4}, cells = {SHAPE_ARRAY, CELLS * 4, CELLS, 4, &cell};
    World world = {arena, SpvExecutionModelGLCompute};
    for (uint32_t i = 0; i < 3; i++) {
        WorldObject object = {i ? OBJECT_BUFFER : OBJECT_DEVICE_MEMORY, .binding = i, .elements = 1};
        if (i)
            vector_push(arena, &object.variables, (WorldVariable){i, NULL, &cells});
        vector_push(arena, &world.objects, object);
    }
    return world;
}
