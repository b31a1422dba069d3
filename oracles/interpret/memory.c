#include "oracles/interpret/memory.h"

#include "base/random.h"
#include "oracles/interpret/format.h"

enum { WORD = 4, ALL_BYTES = 15 };

static uint64_t place_hash(Place place) {
    return random_mix(place.offset + ((uint64_t)place.object << 40)) + place.element + 1;
}

static uint32_t *bucket(const Memory *memory, Place place) {
    for (uint64_t hash = place_hash(place);; hash++) {
        uint32_t *slot = &memory->index.items[hash & (memory->index.count - 1)];
        if (!*slot || place_equal(memory->cells.items[*slot - 1].access.stored, place))
            return slot;
    }
}

const Cell *memory_find(const Memory *memory, Place stored) {
    uint32_t found = memory->index.count ? *bucket(memory, stored) : 0;
    return found ? &memory->cells.items[found - 1] : NULL;
}

uint32_t memory_class(const Memory *memory, const Cell *cell) {
    uint32_t kind = world_memory_class(&memory->world->objects.items[cell->access.stored.object]);
    return kind ? kind : MEMORY_BUFFER;
}

static InputKey cell_key(InputKind kind, const Cell *cell, uint32_t step) {
    Place place = cell->access.stored;
    return (InputKey){kind, 32, place.object, place.element, step, place.offset};
}

static bool may_change(const Memory *memory, SyncPoint point) {
    uint32_t calm = memory->inputs->first_calm_step;
    return point.changes && (!calm || point.step < calm);
}

void memory_pass(Memory *memory, SyncPoint point) {
    vector_push(memory->arena, &memory->points, point);
    if (may_change(memory, point))
        memory->changing = memory->points.count;
    for (uint32_t i = 0; i < MEMORY_CLASSES; i++) {
        if (point.releases >> i & 1)
            memory->releasing[i] = memory->points.count;
        if (point.acquires >> i & 1)
            memory->acquiring[i] = memory->points.count;
    }
}

static void acquire(Memory *memory, Cell *cell, bool stays_interfered, bool ask) {
    cell->interfered = stays_interfered;
    memory->uses_others |= ask && cell->defined != ALL_BYTES;
    cell->defined = ALL_BYTES;
}

// Synchronization points are applied to a cell only when it is next used, in order, so that both programs see the same
// changes.
static void catch_up(Memory *memory, Cell *cell, InputUse use, bool ask) {
    uint32_t kind = world_memory_class(&memory->world->objects.items[cell->access.stored.object]);
    for (; cell->points < memory->changing; cell->points++) {
        SyncPoint point = memory->points.items[cell->points];
        // After a plain access, a change is ordered only if it follows the release, and then this step cannot acquire
        // it.
        bool was_accessed = cell->plain != 0, comes_later = false;
        if (point.releases & kind)
            cell->plain = 0;
        if (point.changes & kind) {
            InputKey key = cell_key(INPUT_CHANGE, cell, point.step);
            const Input *change =
                ask ? inputs_get(memory->inputs, key, use, cell->value) : inputs_find(memory->inputs, key);
            if (change && change->active) {
                memory->racy |= cell->plain || cell->is_private;
                memory->uses_others = cell->interfered = cell->is_shared = true;
                comes_later = was_accessed;
                memory->changes++;
                memory->points.items[cell->points].changed |= kind;
                cell->value = (uint32_t)change->value;
                cell->origin = inputs_origin(memory->inputs, change);
                cell->inexact = false;
                cell->defined = ALL_BYTES;
            }
        }
        if (point.acquires & kind)
            acquire(memory, cell, comes_later, ask);
    }
    // The rest change nothing, so their number and order do not matter.
    if (kind && cell->points < memory->releasing[__builtin_ctz(kind)])
        cell->plain = 0;
    if (kind && cell->points < memory->acquiring[__builtin_ctz(kind)])
        acquire(memory, cell, false, ask);
    cell->points = memory->points.count;
}

static Cell *touch(Memory *memory, const Access *access, uint32_t word, InputUse use) {
    if (memory->cells.count * 2 >= memory->index.count) {
        uint32_t size = memory->index.count ? memory->index.count * 4 : 32;
        memory->index = (Words){arena_array(memory->arena, uint32_t, size), size, size};
        for (uint32_t i = 0; i < memory->cells.count; i++)
            *bucket(memory, memory->cells.items[i].access.stored) = i + 1;
    }
    Access aligned = {access->named, access->stored, WORD};
    aligned.named.offset = (access->named.offset & ~3ULL) + word * WORD;
    aligned.stored.offset = (access->stored.offset & ~3ULL) + word * WORD;
    uint32_t *slot = bucket(memory, aligned.stored);
    if (!*slot) {
        Cell cell = {aligned};
        const Input *input = inputs_get(memory->inputs, cell_key(INPUT_MEMORY, &cell, 0), use, 0);
        Value held =
            format_initial(memory->world, aligned.stored.object, aligned.stored.offset, (uint32_t)input->value);
        cell.initial = cell.value = (uint32_t)held.bits;
        cell.inexact = held.inexact;
        cell.range = held.range;
        cell.origin = inputs_origin(memory->inputs, input);
        cell.defined = memory_class(memory, &cell) == MEMORY_WORKGROUP ? 0 : ALL_BYTES;
        vector_push(memory->arena, &memory->cells, cell);
        *slot = memory->cells.count;
    }
    Cell *cell = &memory->cells.items[*slot - 1];
    catch_up(memory, cell, use, true);
    return cell;
}

static InputUse word_use(uint32_t size, bool is_float, uint32_t word) {
    if (size == 8)
        return (is_float ? USE_DOUBLE_LOW : USE_WIDE_LOW) + word;
    return !is_float ? USE_INTEGER : size == 2 ? USE_HALVES : USE_FLOAT;
}

static uint32_t word_count(const Access *access) {
    return access->size > WORD ? 2 : 1;
}

static uint32_t byte_mask(const Access *access) {
    return access->size >= WORD ? ALL_BYTES : ((1U << access->size) - 1) << (access->stored.offset & 3);
}

static void note_plain(Memory *memory, Cell *cell, uint32_t plain) {
    cell->is_private |= (plain & PLAIN_PRIVATE) != 0;
    memory->racy |= (plain && cell->interfered) || (cell->is_private && cell->is_shared);
    cell->plain |= plain & ~PLAIN_PRIVATE;
}

Value memory_load(Memory *memory, const Access *access, bool is_float, uint32_t plain) {
    Value value = {0};
    for (uint32_t word = word_count(access); word-- > 0;) {
        Cell *cell = touch(memory, access, word, word_use(access->size, is_float, word));
        note_plain(memory, cell, plain);
        value.bits = value.bits << 32 | cell->value;
        value.origin = cell->origin;
        value.inexact |= cell->inexact;
        if (cell->inexact && access->size <= WORD)
            value.range = range_extract(cell->range, access->stored.offset & 3, access->size);
        value.poison |= (byte_mask(access) & ~cell->defined) != 0;
    }
    value.bits = (value.bits >> (access->stored.offset & 3) * 8) & bits_mask(access->size * 8);
    value.inexact &= !range_is_exact(value.range);
    return value;
}

// True if it gives a value that the invocation has not stored itself.
static bool take_peer_read(Memory *memory, const Access *access, Value *value) {
    PeerReads *reads = &memory->peer_reads;
    if (!reads->items || memory->world->objects.items[access->stored.object].kind != OBJECT_WORKGROUP)
        return false;
    memory->has_left_peer_reads |= !reads->count || !place_equal(reads->items->place, access->stored);
    if (memory->has_left_peer_reads)
        return false;
    Value given = reads->items->value;
    *reads = (PeerReads){reads->items + 1, reads->count - 1};
    if (given.poison)
        return false;
    Place word = access->stored;
    word.offset &= ~3ULL;
    const Cell *cell = memory_find(memory, word);
    bool is_own = cell->last_write && !cell->is_shared && given.bits == value->bits;
    *value = given;
    memory->uses_others |= !is_own;
    return !is_own;
}

Value memory_read(Memory *memory, const Access *access, IrValue instruction, const IrInstruction *it, uint32_t plain) {
    Value value = memory_load(memory, access, it->is_float, plain);
    bool is_from_peer = !it->is_dead && take_peer_read(memory, access, &value);
    if (value.poison && memory->has_garbage) {
        value.poison = 0;
        memory->uses_others = true;
    }
    if (!it->is_dead)
        vector_push(memory->arena, &memory->reads,
                    (Read){*access, value.bits, instruction, memory->steps, memory->writes.count, is_from_peer});
    return value;
}

void memory_store(Memory *memory, const Access *access, Value value, IrValue instruction, uint32_t plain) {
    uint32_t shift = (access->stored.offset & 3) * 8;
    uint32_t mask = (uint32_t)bits_mask(access->size * 8) << shift;
    for (uint32_t word = 0; word < word_count(access); word++) {
        bool used_others = memory->uses_others; // what it overwrites does not matter
        Cell *cell = touch(memory, access, word, word_use(access->size, false, word));
        memory->uses_others = used_others;
        note_plain(memory, cell, plain);
        Write write = {(uint32_t)(cell - memory->cells.items),
                       cell->value,
                       .was_defined = cell->defined != 0,
                       .was_inexact = cell->inexact,
                       .instruction = instruction,
                       .previous = cell->last_write,
                       .steps = memory->steps,
                       .is_wide = access->size > WORD,
                       .whole = value.bits};
        if (value.inexact || cell->inexact)
            write.range = cell->range = access->size > WORD ? (Range){0}
                                                            : range_insert(value_range(cell_value(cell)),
                                                                           value_range(value), shift / 8, access->size);
        write.after = cell->value = (cell->value & ~mask) | ((uint32_t)(value.bits >> word * 32) << shift & mask);
        write.inexact = cell->inexact =
            value.inexact || (cell->inexact && access->size < WORD && !range_is_exact(cell->range));
        cell->origin = value.origin;
        cell->defined |= byte_mask(access);
        memory->changes += write.before != write.after || !instruction;
        if (plain || (instruction && write.before != write.after))
            memory->phase += random_mix(place_hash(cell->access.stored));
        vector_push(memory->arena, &memory->writes, write);
        cell->last_write = memory->writes.count;
    }
}

void memory_interfere(Memory *memory, const Access *access, uint64_t bits, uint32_t tolerated) {
    memory_store(memory, access, (Value){bits}, 0, 0);
    memory->uses_others = true;
    for (uint32_t word = 0; word < word_count(access); word++) {
        Cell *cell = touch(memory, access, word, USE_INTEGER);
        memory->racy |= (cell->plain & ~tolerated) || (cell->is_private && !tolerated);
        memory->guessed |= cell->plain != 0;
        cell->interfered = true;
        cell->is_shared |= !tolerated;
    }
}

Cell memory_peek(Memory *memory, const Cell *like) {
    const Cell *own = memory_find(memory, like->access.stored);
    Cell cell = own ? *own : (Cell){like->access, like->initial, like->initial};
    catch_up(memory, &cell, USE_INTEGER, false);
    return cell;
}

void memory_settle(Memory *memory) {
    for (uint32_t i = 0; memory->changing && i < memory->cells.count; i++)
        memory_peek(memory, &memory->cells.items[i]);
}

const Write *memory_last_write(const Memory *memory, Place stored, uint32_t end) {
    const Cell *cell = memory_find(memory, stored);
    uint32_t position = cell ? cell->last_write : 0;
    while (position > end)
        position = memory->writes.items[position - 1].previous;
    return position ? &memory->writes.items[position - 1] : NULL;
}
