#include "ir/address.h"

#include "ir/building.h"

enum { MOST_STEPS = 256 };

static const char address_name[] = "address";

typedef struct {
    IrBuilder *builder;
    IrAddresses *addresses;
    uint32_t steps;
} Walk;

IrValue ir_address(IrBuilder *builder, uint32_t kind, IrValue subject) {
    return ir_opaque(builder, address_name, kind, 64, &subject, 1);
}

static Walk begin_walk(IrBuilder *builder, IrAddresses *addresses) {
    Arena *arena = builder->diagnostics->arena;
    while (addresses->last_sets.count < builder->program->slots)
        vector_push(arena, &addresses->last_sets, 0);
    for (IrValue next; (next = addresses->sources.count) < builder->program->instructions.count;) {
        const IrInstruction *it = ir_at(builder, next);
        vector_push(arena, &addresses->sources, it->kind == IR_GET ? addresses->last_sets.items[it->index] : 0);
        if (it->kind == IR_SET)
            addresses->last_sets.items[it->index] = next;
    }
    return (Walk){builder, addresses};
}

// What computes the value, past any variables. It is a copy, since building moves the instructions.
static IrInstruction definition(Walk *walk, IrValue *value) {
    IrAddresses *addresses = walk->addresses;
    for (; walk->steps++ < MOST_STEPS; *value = ir_at(walk->builder, addresses->sources.items[*value])->operands[0]) {
        if (!addresses->sources.items[*value])
            return *ir_at(walk->builder, *value);
        vector_push(walk->builder->diagnostics->arena, &addresses->followed, *value);
    }
    return (IrInstruction){IR_NOTHING};
}

static bool is_operation(const IrInstruction *it, Operation operation) {
    return it->kind == IR_PURE && it->detail == operation;
}

// The operand of a conversion from that width, or 0.
static IrValue converted(Walk *walk, IrValue value, uint32_t from) {
    IrInstruction it = definition(walk, &value);
    return is_operation(&it, OP_ZEXT) && ir_width(walk->builder, it.operands[0]) == from ? it.operands[0] : 0;
}

// The operand of a shift by 32 bits, or 0.
static IrValue shifted(Walk *walk, IrValue value, Operation shift) {
    IrInstruction it = definition(walk, &value);
    uint64_t count;
    return is_operation(&it, shift) && ir_is_constant(walk->builder, it.operands[1], &count) && count == 32
               ? it.operands[0]
               : 0;
}

// The 64-bit value whose halves the two are, back in their places; or 0.
static IrValue joined(Walk *walk, IrValue low, IrValue high) {
    low = converted(walk, converted(walk, low, 32), 64);
    high = shifted(walk, converted(walk, converted(walk, shifted(walk, high, OP_SHL), 32), 64), OP_LSHR);
    definition(walk, &low);
    definition(walk, &high);
    return low == high ? low : 0;
}

static bool find(Walk *walk, IrValue value, IrAddress *found) {
    IrBuilder *builder = walk->builder;
    uint32_t before = walk->addresses->followed.count;
    IrInstruction it = definition(walk, &value);
    const IrOpaque *opaque = it.kind == IR_OPAQUE ? &builder->program->opaques.items[it.index] : NULL;
    if (opaque && opaque->name == address_name) {
        *found = (IrAddress){opaque->lane, opaque->arguments[0], ir_constant(builder, 64, 0)};
        return true;
    }
    for (uint32_t side = 0, own = walk->addresses->followed.count; side < 2 && it.width == 64; side++) {
        walk->addresses->followed.count = own;
        if (is_operation(&it, OP_OR) && find(walk, joined(walk, it.operands[side], it.operands[!side]), found))
            return true;
        if (is_operation(&it, OP_ADD) && find(walk, it.operands[side], found)) {
            found->offset = ir_binary(builder, OP_ADD, found->offset, it.operands[!side]);
            return true;
        }
    }
    walk->addresses->followed.count = before;
    return false;
}

bool ir_find_address(IrBuilder *builder, IrAddresses *addresses, IrValue integer, IrAddress *found) {
    Walk walk = begin_walk(builder, addresses);
    return find(&walk, integer, found);
}

static bool find_low_bits(Walk *walk, IrValue value, uint32_t mask, uint64_t *bits) {
    IrInstruction it = definition(walk, &value);
    uint64_t other;
    *bits = 0;
    if (it.kind != IR_PURE)
        return it.kind == IR_CONSTANT && ir_is_constant(walk->builder, value, bits);
    if (it.detail == OP_ZEXT)
        return find_low_bits(walk, it.operands[0], mask, bits);
    if (it.detail == OP_MUL || it.detail == OP_SHL)
        return ir_is_constant(walk->builder, it.operands[1], &other) &&
               !((it.detail == OP_MUL ? other : 1ULL << (other & 63)) & mask);
    if (it.detail != OP_ADD || !find_low_bits(walk, it.operands[0], mask, bits) ||
        !find_low_bits(walk, it.operands[1], mask, &other))
        return false;
    *bits += other;
    return true;
}

bool ir_find_remainder(IrBuilder *builder, IrAddresses *addresses, IrValue value, uint32_t modulus,
                       uint32_t *remainder) {
    Walk walk = begin_walk(builder, addresses);
    uint64_t bits;
    bool is_known = find_low_bits(&walk, value, modulus - 1, &bits);
    *remainder = bits & (modulus - 1);
    return is_known;
}

// ---- Offsets as sums

// `index` times `stride`, which is 0 for a term that is not a product.
typedef struct {
    IrValue index;
    uint32_t stride;
} Addend;

typedef struct {
    int64_t constant;
    Vector(Addend) addends;
} Sum;

static uint32_t stride_of(const IrBuilder *builder, const IrInstruction *it) {
    uint64_t bits;
    if (it->width != 32 || (!is_operation(it, OP_MUL) && !is_operation(it, OP_SHL)) ||
        !ir_is_constant(builder, it->operands[1], &bits))
        return 0;
    bits = it->detail == OP_MUL ? bits : bits < 32 ? 1ULL << bits : 0;
    return bits <= INT32_MAX ? bits : 0;
}

static void add_terms(Walk *walk, IrValue value, Sum *sum) {
    IrBuilder *builder = walk->builder;
    uint32_t before = walk->addresses->followed.count;
    uint64_t bits;
    IrValue source = value;
    IrInstruction it = definition(walk, &source);
    if (ir_is_constant(builder, value, &bits)) {
        sum->constant = (int64_t)((uint64_t)sum->constant + (uint64_t)bits_signed(bits, ir_width(builder, value)));
    } else if (is_operation(&it, OP_ADD)) {
        add_terms(walk, it.operands[0], sum);
        add_terms(walk, it.operands[1], sum);
    } else {
        uint32_t stride = stride_of(builder, &it);
        if (!stride)
            walk->addresses->followed.count = before;
        vector_push(builder->diagnostics->arena, &sum->addends, (Addend){stride ? it.operands[0] : value, stride});
    }
}

// A sum that is below 2^32 when done in 64 bits is the same when done in 32.
static Sum find_terms(IrBuilder *builder, IrAddresses *addresses, IrValue offset) {
    Walk walk = begin_walk(builder, addresses);
    Sum sum = {0};
    IrValue narrow = ir_width(builder, offset) == 64 ? converted(&walk, offset, 32) : 0;
    add_terms(&walk, narrow ? narrow : offset, &sum);
    return sum;
}

int64_t ir_constant_term(IrBuilder *builder, IrAddresses *addresses, IrValue offset) {
    return find_terms(builder, addresses, offset).constant;
}

IrValue ir_advance_widely(IrBuilder *builder, IrAddresses *addresses, IrValue pointer, IrValue offset, uint32_t less) {
    Sum sum = find_terms(builder, addresses, offset);
    pointer = ir_displace(builder, pointer, ir_constant(builder, 64, (uint64_t)sum.constant - less));
    for (const Addend *it = sum.addends.items; it < vector_end(&sum.addends); it++)
        pointer = ir_element(builder, pointer, it->index, it->stride ? it->stride : 1, 0);
    return pointer;
}

// ---- Whether a read has only one write

typedef struct {
    const IrProgram *program;
    IrBlock *dominators; // by block, the immediate one
    IrBlock *homes;      // by instruction
} Dominance;

static IrBlock common_dominator(const Dominance *it, IrBlock a, IrBlock b) {
    const IrBasicBlock *blocks = it->program->blocks.items;
    while (a != b) {
        if (blocks[a].rank > blocks[b].rank)
            a = it->dominators[a];
        else
            b = it->dominators[b];
    }
    return a;
}

// The graph is reducible, so one pass in reverse postorder is enough. An instruction that is never reached has no home.
static Dominance find_dominators(Arena *arena, const IrProgram *program) {
    uint32_t count = program->blocks.count;
    const IrBasicBlock *blocks = program->blocks.items;
    Dominance it = {program, arena_array(arena, IrBlock, count),
                    arena_array(arena, IrBlock, program->instructions.count)};
    IrBlock *order = arena_array(arena, IrBlock, count);
    memset(it.dominators, 0xff, count * sizeof(IrBlock));
    memset(it.homes, 0xff, program->instructions.count * sizeof(IrBlock));
    uint32_t reached = 0;
    for (IrBlock block = 0; block < count; block++) {
        if (blocks[block].rank == IR_NONE)
            continue;
        order[blocks[block].rank] = block;
        reached++;
        for (IrValue i = blocks[block].first; i < blocks[block].end; i++)
            it.homes[i] = block;
    }
    for (uint32_t rank = 0; rank < reached; rank++) {
        const IrBasicBlock *block = &blocks[order[rank]];
        for (uint32_t i = 0; i < ir_successors(block); i++) {
            IrBlock *known = &it.dominators[block->targets[i]];
            if (blocks[block->targets[i]].rank > rank)
                *known = *known == IR_NONE ? order[rank] : common_dominator(&it, *known, order[rank]);
        }
    }
    return it;
}

static bool dominates(const Dominance *it, IrValue first, IrValue second) {
    IrBlock a = it->homes[first], b = it->homes[second];
    return b == IR_NONE || (a != IR_NONE && (a == b ? first <= second : common_dominator(it, a, b) == a));
}

// If each write of a slot dominates the next and the last dominates the read, any path to the read passes that one
// last.
bool ir_addresses_hold(Arena *arena, const IrAddresses *addresses, const IrProgram *program) {
    if (!addresses->followed.count)
        return true;
    Dominance dominance = find_dominators(arena, program);
    const IrInstruction *instructions = program->instructions.items;
    IrValue *last = arena_array(arena, IrValue, program->slots);
    for (IrValue i = 0; i < program->instructions.count; i++) {
        if (instructions[i].kind != IR_SET)
            continue;
        IrValue *earlier = &last[instructions[i].index];
        *earlier = !*earlier || (*earlier != IR_NONE && dominates(&dominance, *earlier, i)) ? i : IR_NONE;
    }
    for (const IrValue *read = addresses->followed.items; read < vector_end(&addresses->followed); read++) {
        IrValue write = addresses->sources.items[*read];
        uint32_t slot = instructions[write].index;
        if (last[slot] != write || program->read_until[slot] == IR_NONE || !dominates(&dominance, write, *read))
            return false;
    }
    return true;
}
