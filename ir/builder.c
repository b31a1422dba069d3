// Values and control flow.
#include "ir/building.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

enum { MOST_INSTRUCTIONS = 1 << 21, MOST_BLOCKS = 1 << 17, MOST_SLOTS = 1 << 18 };

IrBuilder *ir_begin(Diagnostics *diagnostics, const World *world, Side side) {
    IrBuilder *builder = arena_new(diagnostics->arena, IrBuilder);
    builder->diagnostics = diagnostics;
    builder->world = world;
    builder->current = IR_NONE;
    IrProgram *program = builder->program = arena_new(diagnostics->arena, IrProgram);
    program->world = world;
    program->side = side;
    vector_reserve(diagnostics->arena, &program->instructions, 256);
    vector_push(diagnostics->arena, &program->instructions, (IrInstruction){.kind = IR_NOTHING, .slot = IR_NONE});
    ir_enter(builder, ir_block(builder));
    if (world->runs_helpers)
        ir_helper_begin(builder);
    return builder;
}

void ir_expect(IrBuilder *builder, bool condition, const char *what) {
    if (!condition)
        diagnostics_stop(builder->diagnostics, VERDICT_UNKNOWN, "a fault in mslfuzz's %s front end: %s",
                         builder->program->side == SIDE_MSL ? "MSL" : "SPIR-V", what);
}

static void check_limit(IrBuilder *builder, uint64_t count, uint32_t limit, const char *what) {
    if (count > limit)
        diagnostics_stop(builder->diagnostics, VERDICT_UNKNOWN,
                         "with its calls inlined, the shader has more than %u %s", limit, what);
}

uint32_t ir_add_slots(IrBuilder *builder, uint32_t count) {
    uint32_t first = builder->program->slots;
    check_limit(builder, (uint64_t)first + count, MOST_SLOTS, "scalars in variables");
    builder->program->slots += count;
    return first;
}

void ir_locate(IrBuilder *builder, uint32_t place) {
    builder->place = place;
}

static IrBasicBlock *open_block(IrBuilder *builder) {
    if (builder->current == IR_NONE)
        ir_enter(builder, ir_block(builder));
    return &builder->program->blocks.items[builder->current];
}

// Inlined here, the instruction is written straight to its place.
__attribute__((always_inline)) IrValue ir_emit(IrBuilder *builder, IrInstruction instruction) {
    IrProgram *program = builder->program;
    check_limit(builder, program->instructions.count, MOST_INSTRUCTIONS, "scalar operations");
    instruction.place = builder->place;
    instruction.slot = IR_NONE;
    if (instruction.kind == IR_PURE || instruction.kind == IR_LOAD || instruction.kind >= IR_STORE)
        instruction.guarantees = builder->guarantees;
    if (instruction.kind > IR_POISON)
        open_block(builder)->end = program->instructions.count + 1;
    vector_push(builder->diagnostics->arena, &program->instructions, instruction);
    return program->instructions.count - 1;
}

static IrValue cached_constant(IrBuilder *builder, uint32_t width, uint64_t bits, uint32_t object) {
    IrValue *cached =
        &builder->constants[((bits * 131 + width + ((uint64_t)object << 24)) * 0x9e3779b97f4a7c15U >> 48) %
                            CONSTANT_CACHE];
    const IrInstruction *old = ir_at(builder, *cached);
    if (old->kind != IR_CONSTANT || old->width != width || old->bits != bits || old->object != object)
        *cached = ir_emit(builder, (IrInstruction){IR_CONSTANT, .width = width, .bits = bits, .object = object});
    return *cached;
}

static void expect_width(IrBuilder *builder, uint32_t width) {
    ir_expect(builder, width == 1 || width == 8 || width == 16 || width == 32 || width == 64, "an impossible width");
}

IrValue ir_constant(IrBuilder *builder, uint32_t width, uint64_t bits) {
    expect_width(builder, width);
    return cached_constant(builder, width, bits & bits_mask(width), 0);
}

IrValue ir_pointer_constant(IrBuilder *builder, uint32_t object, uint64_t offset) {
    return cached_constant(builder, 64, offset, object);
}

IrValue ir_poison(IrBuilder *builder, uint32_t width) {
    expect_width(builder, width);
    return ir_emit(builder, (IrInstruction){IR_POISON, .width = width});
}

uint32_t ir_width(const IrBuilder *builder, IrValue value) {
    return ir_at(builder, value)->width;
}

bool ir_is_constant(const IrBuilder *builder, IrValue value, uint64_t *bits) {
    const IrInstruction *instruction = ir_at(builder, value);
    bool is_constant = instruction->kind == IR_CONSTANT && !instruction->object;
    if (is_constant && bits)
        *bits = instruction->bits;
    return is_constant;
}

static bool is_identity(Operation operation, uint32_t width, uint64_t bits) {
    switch (operation) {
    case OP_ADD:
    case OP_SUB:
    case OP_OR:
    case OP_XOR:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR: return bits == 0;
    case OP_MUL: return bits == 1;
    case OP_AND: return bits == bits_mask(width);
    default: return false;
    }
}

static IrValue pure(IrBuilder *builder, Operation operation, uint32_t width, uint32_t count, const IrValue in[3]) {
    uint32_t from = ir_width(builder, in[0]);
    ir_expect(builder, from && count == operation_operands(operation), "a missing operand");
    ir_expect(builder, from >= 16 || !operation_is(operation, TAKES_FLOATS), "a float that is too narrow");
    uint64_t bits[3] = {0}, result;
    bool known[3] = {true, true, true};
    for (uint32_t i = 0; i < count; i++) {
        ir_expect(builder, ir_width(builder, in[i]) == from, "operands of different widths");
        known[i] = ir_is_constant(builder, in[i], &bits[i]);
    }
    if (known[0] && known[1] && known[2] && operation_evaluate(operation, from, width, bits, &result))
        return ir_constant(builder, width, result);
    if (count == 2 && known[1] && is_identity(operation, from, bits[1]))
        return in[0];
    if (count == 2 && known[0] && operation_is(operation, COMMUTES) && is_identity(operation, from, bits[0]))
        return in[1];
    return ir_emit(builder, (IrInstruction){IR_PURE, operation, width, .operands = {in[0], in[1], in[2]}});
}

IrValue ir_unary(IrBuilder *builder, Operation operation, IrValue a) {
    return pure(builder, operation, ir_width(builder, a), 1, (IrValue[3]){a});
}

IrValue ir_binary(IrBuilder *builder, Operation operation, IrValue a, IrValue b) {
    return pure(builder, operation, operation_is(operation, COMPARES) ? 1 : ir_width(builder, a), 2,
                (IrValue[3]){a, b});
}

IrValue ir_ternary(IrBuilder *builder, Operation operation, IrValue a, IrValue b, IrValue c) {
    return pure(builder, operation, ir_width(builder, a), 3, (IrValue[3]){a, b, c});
}

IrValue ir_convert(IrBuilder *builder, Operation operation, IrValue a, uint32_t width) {
    expect_width(builder, width);
    uint32_t from = ir_width(builder, a);
    if (from == width && (operation == OP_ZEXT || operation == OP_SEXT || operation == OP_FCONVERT))
        return a;
    // No rounding mode changes an infinity, and MSL can spell one of half precision only as this conversion.
    uint64_t bits;
    if (operation == OP_FCONVERT && ir_is_constant(builder, a, &bits) && isinf(bits_to_float(bits, from)))
        return ir_constant(builder, width, bits_from_float(bits_to_float(bits, from), width));
    return pure(builder, operation == OP_SEXT && width < from ? OP_ZEXT : operation, width, 1, (IrValue[3]){a});
}

static bool known_condition(IrBuilder *builder, IrValue condition, uint64_t *bits) {
    ir_expect(builder, ir_width(builder, condition) == 1, "a condition that is not a bool");
    return ir_is_constant(builder, condition, bits);
}

IrValue ir_select(IrBuilder *builder, IrValue condition, IrValue yes, IrValue no) {
    uint32_t width = ir_width(builder, yes);
    ir_expect(builder, width && width == ir_width(builder, no), "a choice between different widths");
    uint64_t bits;
    if (known_condition(builder, condition, &bits))
        return bits ? yes : no;
    return ir_emit(builder, (IrInstruction){IR_SELECT, .width = width, .operands = {condition, yes, no}});
}

IrValue ir_poison_if(IrBuilder *builder, IrValue condition, IrValue value) {
    uint64_t bits;
    if (known_condition(builder, condition, &bits) && !bits)
        return value;
    const IrInstruction *it = ir_at(builder, value);
    ir_expect(builder, it->width, "a missing operand");
    return ir_emit(builder, (IrInstruction){IR_POISON_IF, .width = it->width, .operands = {condition, value},
                                            .object = it->object});
}

void ir_require(IrBuilder *builder, IrValue condition) {
    uint64_t bits;
    if (!known_condition(builder, condition, &bits) || !bits)
        ir_emit(builder, (IrInstruction){IR_REQUIRE, .operands = {condition}});
}

void ir_choose_unless(IrBuilder *builder, IrValue condition, bool stays_in_range) {
    uint64_t holds;
    if (!ir_is_constant(builder, condition, &holds) || !holds)
        ir_emit(builder, (IrInstruction){IR_CHOOSE, stays_in_range, .operands = {condition}});
}

IrValue ir_opaque(IrBuilder *builder, const char *name, uint32_t lane, uint32_t width, const IrValue *arguments,
                  uint32_t count) {
    expect_width(builder, width);
    ir_expect(builder, count <= IR_MOST_OPAQUE_ARGUMENTS, "too many arguments");
    Arena *arena = builder->diagnostics->arena;
    IrOpaque opaque = {.function = XXH64(name, strlen(name), (uint64_t)lane << 8 | width),
                       .name = name,
                       .lane = lane,
                       .count = count,
                       .arguments = arena_copy(arena, arguments, count * sizeof *arguments)};
    for (uint32_t i = 0; i < count; i++) {
        ir_expect(builder, ir_width(builder, arguments[i]), "a missing argument");
        opaque.function = random_mix(opaque.function + ir_width(builder, arguments[i]));
    }
    vector_push(arena, &builder->program->opaques, opaque);
    return ir_emit(builder, (IrInstruction){IR_OPAQUE, .width = width, .index = builder->program->opaques.count - 1});
}

IrValue ir_opaque_convergent(IrBuilder *builder, const char *name, uint32_t lane, uint32_t width,
                             const IrValue *arguments, uint32_t count) {
    IrValue value = ir_opaque(builder, name, lane, width, arguments, count);
    vector_last(&builder->program->opaques).convergent = true;
    return value;
}

IrBlock ir_block(IrBuilder *builder) {
    IrProgram *program = builder->program;
    check_limit(builder, program->blocks.count, MOST_BLOCKS, "blocks");
    vector_push(
        builder->diagnostics->arena, &program->blocks,
        (IrBasicBlock){.rank = IR_NONE, .loop = IR_NONE, .outer = IR_NONE, .rejoins = IR_NONE, .merges = IR_NONE});
    return program->blocks.count - 1;
}

void ir_loop_exit(IrBuilder *builder, IrBlock header, IrBlock exit) {
    builder->program->blocks.items[exit].rejoins = header;
    builder->program->blocks.items[exit].ends_loop = true;
}

IrBlock ir_call_exit(IrBuilder *builder) {
    IrBlock exit = ir_block(builder);
    builder->program->blocks.items[exit].rejoins = builder->current;
    return exit;
}

void ir_merge(IrBuilder *builder, IrBlock header, IrBlock merge) {
    builder->program->blocks.items[merge].merges = header;
}

IrBlock ir_current_block(IrBuilder *builder) {
    open_block(builder);
    return builder->current;
}

void ir_enter(IrBuilder *builder, IrBlock block) {
    IrBasicBlock *it = &builder->program->blocks.items[block];
    ir_expect(builder, !it->first, "a block entered twice");
    it->first = it->end = builder->program->instructions.count;
    it->place = builder->place;
    builder->current = block;
}

static void close_block(IrBuilder *builder, IrEnding ending, IrValue condition, IrBlock yes, IrBlock no) {
    if (builder->current == IR_NONE)
        return;
    IrBasicBlock *block = open_block(builder);
    block->ending = ending;
    block->place = builder->place;
    block->condition = condition;
    block->targets[0] = yes;
    block->targets[1] = no;
    builder->current = IR_NONE;
}

void ir_jump(IrBuilder *builder, IrBlock target) {
    close_block(builder, END_JUMP, 0, target, 0);
}

void ir_branch(IrBuilder *builder, IrValue condition, IrBlock yes, IrBlock no) {
    uint64_t bits;
    if (known_condition(builder, condition, &bits))
        ir_jump(builder, bits ? yes : no);
    else
        close_block(builder, END_BRANCH, condition, yes, no);
}

static int by_value(const void *first, const void *second) {
    const IrCase *a = first, *b = second;
    return (a->value > b->value) - (a->value < b->value);
}

void ir_switch(IrBuilder *builder, IrValue selector, IrCase *cases, uint32_t count, IrBlock otherwise) {
    uint32_t width = ir_width(builder, selector);
    for (uint32_t i = 0; i < count; i++)
        cases[i].value &= bits_mask(width);
    if (count)
        qsort(cases, count, sizeof *cases, by_value);
    for (uint32_t i = 0; i < count; i++) {
        if (cases[i].block == otherwise)
            continue;
        IrBlock next = ir_block(builder);
        ir_branch(builder, ir_binary(builder, OP_EQ, selector, ir_constant(builder, width, cases[i].value)),
                  cases[i].block, next);
        ir_enter(builder, next);
    }
    ir_jump(builder, otherwise);
}

void ir_return(IrBuilder *builder) {
    if (builder->is_helper)
        ir_helper_end(builder);
    close_block(builder, END_RETURN, 0, 0, 0);
}

void ir_unreachable(IrBuilder *builder) {
    close_block(builder, END_UNREACHABLE, 0, 0, 0);
}

void ir_discard(IrBuilder *builder, bool runs_on) {
    if (builder->world->demotes_to_helper)
        ir_store(builder, builder->is_helper, ir_constant(builder, 1, 1));
    else
        ir_emit(builder, (IrInstruction){IR_DISCARD, runs_on && !builder->is_helper});
}
