#include "oracles/interpret/conflict.h"

enum { WORD = 4 };
#define SEVERAL IR_NONE

typedef enum { BY_LOAD, BY_STORE, BY_ATOMIC_LOAD, BY_ATOMIC_WRITE, ACCESS_KINDS } AccessKind;

// The accesses of one kind to one byte, since the last barrier of the workgroup that ordered them.
typedef struct {
    bool exists;
    bool is_private;     // no barrier orders one of them
    Operation operation; // of atomic writes, if they commute; otherwise OPERATION_COUNT
    uint32_t member, subgroup;
    uint32_t barriers, subgroup_barriers; // before the latest
} Accessors;

struct WordHistory {
    Accessors bytes[WORD][ACCESS_KINDS];
};

void conflicts_begin(Conflicts *conflicts, Arena *arena, const GroupShape *shape) {
    uint32_t subgroups = group_count(shape) / shape->subgroup_size + 1;
    *conflicts = (Conflicts){arena, .subgroup_barriers = arena_alloc(arena, subgroups * sizeof conflicts->barriers)};
}

void conflicts_pass_barrier(Conflicts *conflicts, uint32_t subgroup, uint32_t covers) {
    for (uint32_t class = 0; class < MEMORY_CLASSES; class ++)
        (subgroup == IR_NONE ? conflicts->barriers : conflicts->subgroup_barriers[subgroup])[class] +=
            covers >> class & 1;
}

// Updates by one integer operation leave the same value in any order.
static Operation commuting_operation(const IrAtomic *atomic) {
    if (!atomic || atomic->kind != ATOMIC_UPDATE || atomic->is_float)
        return OPERATION_COUNT;
    return atomic->operation == OP_SUB ? OP_ADD : atomic->operation;
}

static bool is_unordered(const Accessors *earlier, const Accessors *now) {
    if (!earlier->exists || earlier->member == now->member)
        return false;
    return earlier->is_private || now->is_private ||
           (earlier->barriers == now->barriers &&
            (earlier->subgroup != now->subgroup || earlier->subgroup_barriers == now->subgroup_barriers));
}

static void add_accessor(Accessors *all, Accessors now) {
    if (all->exists && (all->barriers == now.barriers || all->is_private)) {
        now.is_private |= all->is_private;
        now.operation = all->operation == now.operation ? now.operation : OPERATION_COUNT;
        now.member = all->member == now.member ? now.member : SEVERAL;
        now.subgroup = all->subgroup == now.subgroup ? now.subgroup : SEVERAL;
    }
    *all = now;
}

static bool writes(AccessKind kind) {
    return kind == BY_STORE || kind == BY_ATOMIC_WRITE;
}

// Invocations that all store one value are let pass: it is common, and leaves that value in any order.
static void note_byte(Conflicts *conflicts, uint32_t cell, uint32_t byte, AccessKind kind, Accessors now,
                      bool changed) {
    Accessors *history = conflicts->words.items[cell]->bytes[byte];
    for (AccessKind other = 0; other < ACCESS_KINDS; other++) {
        if ((!writes(kind) && !writes(other)) || !is_unordered(&history[other], &now))
            continue;
        bool commutes =
            kind != other || (now.operation == history[other].operation && now.operation != OPERATION_COUNT);
        if (kind >= BY_ATOMIC_LOAD && other >= BY_ATOMIC_LOAD)
            conflicts->contended.items[cell] |= CONTENDED_RESULTS | (commutes ? 0 : CONTENDED_VALUE);
        else
            conflicts->has_race |= kind != other || changed;
    }
    add_accessor(&history[kind], now);
}

void conflicts_note(Conflicts *conflicts, const Memory *memory, const Invocation *invocation, bool changed) {
    const Action *action = &invocation->action;
    const IrInstruction *it = invocation_instruction(invocation, action->instruction);
    uint32_t class = world_memory_class(&memory->world->objects.items[action->access.stored.object]);
    if (!class || (action->kind == IR_LOAD && it->is_dead))
        return;
    AccessKind kind =
        action->atomic ? BY_ATOMIC_LOAD + (action->atomic->kind != ATOMIC_LOAD) : BY_LOAD + (action->kind == IR_STORE);
    uint32_t subgroup = invocation->member->index / invocation->member->shape->subgroup_size;
    Accessors now = {true,
                     !action->atomic && invocation_is_private(invocation, it),
                     commuting_operation(action->atomic),
                     invocation->member->index,
                     subgroup,
                     conflicts->barriers[__builtin_ctz(class)],
                     conflicts->subgroup_barriers[subgroup][__builtin_ctz(class)]};
    while (conflicts->words.count < memory->cells.count) {
        vector_push(conflicts->arena, &conflicts->words, NULL);
        vector_push(conflicts->arena, &conflicts->contended, 0);
    }
    for (uint32_t i = 0; i < action->access.size; i++) {
        Place word = action->access.stored;
        uint32_t byte = (word.offset + i) % WORD;
        word.offset = word.offset + i - byte;
        uint32_t cell = memory_find(memory, word) - memory->cells.items;
        if (!conflicts->words.items[cell])
            conflicts->words.items[cell] = arena_new(conflicts->arena, WordHistory);
        note_byte(conflicts, cell, byte, kind, now, changed);
    }
}
