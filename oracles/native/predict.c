#include "oracles/native/predict.h"

#include "oracles/native/ports.h"

enum { WORD = sizeof(uint32_t) };

static void mark(bool *open, uint32_t offset, uint32_t size, bool is_open) {
    open[offset / WORD] = open[(offset + (size ? size - 1 : 0)) / WORD] = is_open;
}

static void put(Arena *arena, Prediction *prediction, uint32_t offset, uint32_t size, uint64_t value, Range range) {
    memcpy(prediction->memory + offset, &value, size);
    if (size == 0)
        mark(prediction->open, offset, size, true);
    else if (range.form != RANGE_ANY)
        vector_push(arena, &prediction->inexact, (InexactCell){offset, size, range});
}

static void close_written(const Setup *setup, const Region *region, const WitnessCells *cells, bool *open) {
    for (uint32_t i = 0, offset; i < cells->count; i++)
        if (setup_locate(setup, region, &cells->items[i], &offset))
            mark(open, offset, cells->items[i].size, false);
}

// An output that the module leaves unset is undefined. One that only the MSL does may hold anything, and is compared.
static void put_outputs(Arena *arena, const Setup *setup, bool msl, Prediction *prediction) {
    const WitnessStage *stage = msl ? &setup->witness->actual : &setup->witness->expected;
    uint32_t start = setup_port_region(setup, &setup->outputs)->offset;
    put(arena, prediction, start + OUTPUT_IS_KEPT * WORD, WORD, !stage->discards, (Range){0});
    mark(prediction->open, start + OUTPUT_IS_KEPT * WORD, WORD, false);
    // A vertex function that returns nothing turns rasterization off, as Metal needs where it writes to memory.
    bool has_none = stage->discards || (setup->stage == SpvExecutionModelVertex && !stage->outputs.count);
    for (uint32_t port = 0; port < setup->outputs.ports.count; port++) {
        const WitnessOutput *found = NULL;
        for (const WitnessOutput *output = stage->outputs.items; output < vector_end(&stage->outputs); output++)
            if (ports_find(&setup->outputs, output->is_built_in, output->index, output->lane) == port)
                found = output;
        uint32_t offset = start + (OUTPUT_FIRST_PORT + port) * WORD;
        mark(prediction->open, offset, WORD, has_none || (!found && !msl));
        // A witness has the samples that are left of the fragment's coverage, which neither run knows.
        if (found && found->is_built_in && found->index == SpvBuiltInSampleMask)
            mark(prediction->open, offset, WORD, true);
        else if (found)
            put(arena, prediction, offset, found->width ? WORD : 0, found->value, found->range);
        else
            vector_push(arena, &prediction->inexact, (InexactCell){offset, WORD, {.form = RANGE_ANY}});
    }
}

Prediction predict(Arena *arena, const Setup *setup, bool msl, bool only_written) {
    size_t words = setup->size / WORD;
    Prediction prediction = {arena_copy(arena, setup->memory, setup->size),
                             memset(arena_array(arena, bool, words), only_written, words)};
    const Region *end = vector_end(&setup->regions);
    for (const Region *region = setup->regions.items; region < end; region++) {
        if (!region->witness)
            continue;
        close_written(setup, region, &region->witness->expected, prediction.open);
        close_written(setup, region, &region->witness->actual, prediction.open);
    }
    for (const Region *region = setup->regions.items; region < end; region++) {
        if (!region->witness)
            continue;
        const WitnessCells *cells = msl ? &region->witness->actual : &region->witness->expected;
        uint32_t offset;
        for (const WitnessCell *cell = cells->items; cell < vector_end(cells); cell++)
            if (setup_locate(setup, region, cell, &offset))
                put(arena, &prediction, offset, cell->size, cell->value, cell->range);
    }
    if (setup->outputs.stride)
        put_outputs(arena, setup, msl, &prediction);
    return prediction;
}

Range prediction_range(const Prediction *prediction, uint32_t offset) {
    Range range = range_exact(word_at(prediction->memory, offset));
    for (const InexactCell *cell = prediction->inexact.items; cell < vector_end(&prediction->inexact); cell++)
        if (cell->offset - offset < WORD)
            range =
                cell->size >= WORD ? cell->range : range_insert(range, cell->range, cell->offset - offset, cell->size);
    return range;
}

bool prediction_allows(const Prediction *prediction, uint32_t offset, uint32_t word) {
    return word == word_at(prediction->memory, offset) || prediction->open[offset / WORD] ||
           range_holds(prediction_range(prediction, offset), word);
}

bool predictions_differ_at(const Prediction *expected, const Prediction *actual, uint32_t offset) {
    return word_at(expected->memory, offset) != word_at(actual->memory, offset) && !expected->open[offset / WORD] &&
           !actual->open[offset / WORD] &&
           range_disjoint(prediction_range(expected, offset), prediction_range(actual, offset));
}

bool predictions_differ(const Setup *setup, const Prediction *expected, const Prediction *actual) {
    for (uint32_t offset = 0; offset < setup->size; offset += WORD)
        if (predictions_differ_at(expected, actual, offset))
            return true;
    return false;
}

bool predict_hides_in_workgroup(Arena *arena, const Setup *setup, const char *kind) {
    // These would need another invocation in any memory.
    if (!kind || !strcmp(kind, "lost-atomicity") || !strcmp(kind, "synchronization") || setup->witness->is_cut_short)
        return false;
    Prediction expected = predict(arena, setup, false, false), actual = predict(arena, setup, true, false);
    return spirv_find_global(setup->module, SpvOpVariable, SPIRV_WORDS(SpvStorageClassWorkgroup)) &&
           !predictions_differ(setup, &expected, &actual);
}
