#include "target/interleaving.h"

static const char forbidden[] = "the MSL allows this outcome, and the SPIR-V forbids it";

void interleaving_add(Arena *arena, Interleaving *table, uint32_t column, uint32_t line, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vformat(arena, format, arguments);
    va_end(arguments);
    text = line ? arena_format(arena, "line %u: %s", line, text) : text;
    for (uint32_t i = 0; i < table->columns.count; i++)
        vector_push(arena, &table->cells, i == column ? text : "");
}

Interleaving interleaving_begin(Arena *arena, const char *caption, const char *first, const char *second) {
    Interleaving table = {caption};
    vector_push(arena, &table.columns, first);
    vector_push(arena, &table.columns, second);
    return table;
}

static Strings copy_strings(Arena *arena, Strings strings) {
    Strings copy = {0};
    for (uint32_t i = 0; i < strings.count; i++)
        vector_push(arena, &copy, arena_format(arena, "%s", strings.items[i]));
    return copy;
}

Interleaving interleaving_copy(Arena *arena, const Interleaving *table) {
    if (!table->caption)
        return *table;
    return (Interleaving){arena_format(arena, "%s", table->caption), copy_strings(arena, table->columns),
                          copy_strings(arena, table->cells)};
}

const char *interleaving_actor(Arena *arena, uint32_t index, const char *otherwise) {
    return index == UINT32_MAX ? otherwise : arena_format(arena, "invocation %u", index);
}

// [Vulkan, Memory Model: Synchronizes-With] The other invocation does its own half as the SPIR-V does this one's, so
// in the SPIR-V the two accesses to the data are ordered.
Interleaving interleaving_of_lost_order(Arena *arena, ShownAccess first, ShownAccess second, const char *between,
                                        const char *observer) {
    bool sends = first.writes && second.writes, receives = !sends && first.reads && second.reads;
    Interleaving table = interleaving_begin(
        arena, arena_format(arena, "%s: %s", sends || receives ? "message passing" : "load buffering", forbidden),
        "this invocation", observer);
    if (receives) {
        interleaving_add(arena, &table, 1, 0, "writes %s", second.cell);
        interleaving_add(arena, &table, 1, 0, "releases it, and writes %s", first.cell);
    }
    interleaving_add(arena, &table, 0, first.line,
                     sends      ? "writes %s"
                     : receives ? "reads %s, and sees the new value"
                                : "reads %s, and sees the write below",
                     first.cell);
    interleaving_add(arena, &table, 0, 0, "%s", between);
    interleaving_add(arena, &table, 0, second.line, receives ? "reads %s, and sees the old value" : "writes %s",
                     second.cell);
    if (!receives) {
        interleaving_add(arena, &table, 1, 0, "reads %s, sees the new value, and acquires", second.cell);
        interleaving_add(arena, &table, 1, 0, sends ? "reads %s, and sees the old value" : "writes %s", first.cell);
    }
    return table;
}

Interleaving interleaving_of_store_buffering(Arena *arena, ShownAccess store, ShownAccess load, const char *barrier,
                                             uint32_t line) {
    Interleaving table = interleaving_begin(arena, arena_format(arena, "store buffering: %s", forbidden),
                                            "this invocation", "another of its workgroup");
    interleaving_add(arena, &table, 0, store.line, "writes %s", store.cell);
    interleaving_add(arena, &table, 1, 0, "writes %s", load.cell);
    interleaving_add(arena, &table, 0, line, "passes %s", barrier);
    interleaving_add(arena, &table, 1, line, "passes %s", barrier);
    interleaving_add(arena, &table, 0, load.line, "reads %s, and sees the old value", load.cell);
    interleaving_add(arena, &table, 1, 0, "reads %s, and sees the old value", store.cell);
    return table;
}

Interleaving interleaving_of_parting(Arena *arena, uint32_t line, uint32_t waiting, uint32_t absent) {
    Interleaving table = interleaving_begin(arena, "the MSL is undefined on this run, and the SPIR-V is not",
                                            interleaving_actor(arena, waiting, "one invocation"),
                                            interleaving_actor(arena, absent, "another"));
    interleaving_add(arena, &table, 0, line, "waits at the barrier");
    interleaving_add(arena, &table, 1, 0, "takes another path, which does not join it there");
    interleaving_add(arena, &table, 0, line, "may wait for ever");
    return table;
}
