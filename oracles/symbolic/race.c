// A plain load that only the MSL makes. Others may change a cell that the SPIR-V writes atomically at any time, so such
// a load of it races and may yield anything. A load that the SPIR-V makes too is safe: a race would leave that
// undefined.
#include "oracles/symbolic/execute.h"

// Past so many, the SPIR-V's loads excuse nothing that the terms do not show at once.
enum { MOST_LOADS_COMPARED = 16 };

static bool may_be_same_object(Terms *terms, Location a, Location b) {
    return a.object == b.object || !term_is(terms, a.object, TERM_CONSTANT) || !term_is(terms, b.object, TERM_CONSTANT);
}

// The value says that the two loads are made between the same writes.
static bool is_comparable(Terms *terms, const PlainAccess *access, Location location, Term value) {
    return access->loaded && may_be_same_object(terms, access->location, location) &&
           term_node(terms, access->loaded)->width == term_node(terms, value)->width;
}

// The paths, less those on which the SPIR-V has a load with the same terms.
static Term without_twins(Execution *execution, Term paths, Location location, Term value) {
    Terms *terms = execution->terms;
    uint32_t count = execution->spirv->accesses.count, start = execution->access_cursor;
    // Outward from the last twin, since the programs load in much the same order.
    for (uint32_t tried = 0; tried < count && paths != TERM_FALSE; tried++) {
        uint32_t i = (start + (tried % 2 ? (tried + 1) / 2 : count - tried / 2)) % count;
        const PlainAccess *access = &execution->spirv->accesses.items[i];
        execution->work += tried % 16 == 15;
        if (!is_comparable(terms, access, location, value) ||
            !term_same(terms, access->location.offset, location.offset, paths) ||
            !term_same(terms, access->location.element, location.element, paths) ||
            !term_same(terms, access->location.object, location.object, paths) ||
            !term_same(terms, access->loaded, value, paths))
            continue;
        paths = term_select(terms, access->guard, TERM_FALSE, paths);
        execution->access_cursor = i;
    }
    return paths;
}

static bool may_write(Terms *terms, const Event *event, Location location) {
    return event->atomic && event->atomic->kind != ATOMIC_LOAD && may_be_same_object(terms, event->location, location);
}

// Both accesses are aligned to their size, so they overlap if they lie in one unit of the larger.
static Term overlaps(Terms *terms, const Event *event, Location location, uint32_t width) {
    Location cell = event->location;
    if (width != event->atomic->width) {
        Term unit =
            term_constant(terms, 64, -(uint64_t)((width > event->atomic->width ? width : event->atomic->width) / 8));
        cell.offset = term_binary(terms, OP_AND, cell.offset, unit);
        location.offset = term_binary(terms, OP_AND, location.offset, unit);
    }
    return steps_same_location(terms, cell, location);
}

Term race_load(Execution *execution, Term paths, Location location, Term value) {
    Terms *terms = execution->terms;
    const Execution *spirv = execution->spirv;
    const Event *event = spirv->events.items;
    while (event < vector_end(&spirv->events) && !may_write(terms, event, location))
        event++;
    if (event == vector_end(&spirv->events) || (paths = without_twins(execution, paths, location, value)) == TERM_FALSE)
        return value;
    uint32_t width = term_node(terms, value)->width;
    Term races = TERM_FALSE;
    for (; event < vector_end(&spirv->events); event++, execution->work++)
        if (may_write(terms, event, location))
            races = term_or(terms, races, term_and(terms, event->guard, overlaps(terms, event, location, width)));
    races = term_and(terms, paths, races);
    for (uint32_t i = 0, compared = 0;
         i < spirv->accesses.count && compared < MOST_LOADS_COMPARED && races != TERM_FALSE; i++) {
        const PlainAccess *access = &spirv->accesses.items[i];
        Term same = is_comparable(terms, access, location, value)
                        ? steps_same_location(terms, access->location, location)
                        : TERM_FALSE;
        if (same == TERM_FALSE)
            continue;
        same = term_and(terms, same, term_binary(terms, OP_EQ, access->loaded, value));
        races = term_select(terms, term_and(terms, access->guard, same), TERM_FALSE, races);
        compared++;
    }
    if (races == TERM_FALSE)
        return value;
    return term_select(terms, races, term_input(terms, INPUT_ARBITRARY, execution->arbitrary++, width, 0, 0), value);
}
