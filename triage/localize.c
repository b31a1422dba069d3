#include "triage/localize.h"

#include "base/text.h"
#include "reduce/fault.h"
#include "spirv/load.h"
#include "translator/elf.h"
#include "translator/line_table.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_SHARED = 300,     // passing modules of the corpus
    MOST_NEIGHBOURS = 200, // modules that are one step of the reducer from the repro
    PLACES_SHOWN = 10,
    STATEMENT_LINES = 3, // how far past the start of a basic block its strings are looked for
    SHORTEST_STRING = 3,
};

// For each edge of the translator, how many modules ran it.
typedef struct {
    uint32_t *runs;
    uint32_t modules;
} Spectrum;

typedef struct {
    const char *path;
    Strings lines; // none if it cannot be read
} Source;

struct Localizer {
    Arena *arena;
    Worker *worker;
    uint32_t edge_count;
    const SourcePlace *places;
    Spectrum shared;
    Vector(Source) sources;
};

static Judgement run(const Localizer *localizer, Arena *arena, const SpirvModule *module, bool strict) {
    Judgement judgement;
    JudgeRequest request = {
        .module = module, .strict = strict, .quick = true, .solver_seconds = 0.001, .coverage = EDGES_RUN};
    worker_judge(localizer->worker, arena, &request, &judgement);
    return judgement;
}

static Spectrum spectrum_new(const Localizer *localizer, Arena *arena) {
    return (Spectrum){arena_array(arena, uint32_t, localizer->edge_count)};
}

static void spectrum_add(Spectrum *spectrum, Words edges) {
    for (uint32_t i = 0; i < edges.count; i++)
        spectrum->runs[edges.items[i]]++;
    spectrum->modules += edges.count > 0;
}

static int compare_numbers(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static const SourcePlace *place_edges(Arena *arena, const char *library, Words offsets) {
    Arena scratch = {0};
    uint64_t *order = arena_array(&scratch, uint64_t, offsets.count);
    uint32_t *ascending = arena_array(&scratch, uint32_t, offsets.count);
    for (uint32_t i = 0; i < offsets.count; i++)
        order[i] = (uint64_t)offsets.items[i] << 32 | i;
    qsort(order, offsets.count, sizeof *order, compare_numbers);
    for (uint32_t i = 0; i < offsets.count; i++)
        ascending[i] = order[i] >> 32;
    const SourcePlace *sorted = line_table_places(arena, library, ascending, offsets.count);
    SourcePlace *places = sorted ? arena_array(arena, SourcePlace, offsets.count) : NULL;
    for (uint32_t i = 0; places && i < offsets.count; i++)
        places[(uint32_t)order[i]] = sorted[i];
    arena_free(&scratch);
    return places;
}

static void run_shared(Localizer *localizer, Strings paths) {
    Arena arena = {0};
    for (uint32_t i = 0; i < paths.count; i += paths.count / MOST_SHARED + 1, arena_reset(&arena)) {
        const SpirvModule *module = spirv_load(&arena, paths.items[i], &(LoadSettings){.worker_validates = true}, NULL);
        Judgement judgement = module ? run(localizer, &arena, module, false) : (Judgement){0};
        if (module && verdict_is_proof(judgement.result.verdict))
            spectrum_add(&localizer->shared, judgement.coverage);
    }
    arena_free(&arena);
}

Localizer *localizer_open(Arena *arena, const char *spec, Worker *worker, const char *folder) {
    const char *library = translator_library(arena, spec);
    Strings seeds = {0}, corpus = {0};
    if (!library || !elf_needs(arena, library).coverage ||
        !spirv_find_modules(arena, file_shipped(arena, "seeds"), &seeds, NULL) || !seeds.count)
        return NULL;
    Judgement table = {0};
    JudgeRequest request = {spirv_load(arena, seeds.items[0], NULL, NULL), .translate_only = true,
                            .coverage = EDGES_OFFSETS};
    if (request.module)
        worker_judge(worker, arena, &request, &table);
    const SourcePlace *places = table.coverage.count ? place_edges(arena, library, table.coverage) : NULL;
    if (!places)
        return NULL;
    Localizer *localizer = arena_new(arena, Localizer);
    *localizer = (Localizer){arena, worker, table.coverage.count, places};
    localizer->shared = spectrum_new(localizer, arena);
    file_list(arena, arena_format(arena, "%s/corpus", folder), false, &corpus, NULL);
    run_shared(localizer, seeds);
    run_shared(localizer, corpus);
    return localizer;
}

// One fault's modules.
typedef struct {
    Localizer *localizer;
    const OracleResult *fault;
    bool strict;
    Spectrum failing, passing;
    uint32_t tried;
} Neighbours;

static void add_module(Neighbours *neighbours, const SpirvModule *module) {
    Arena arena = {0};
    Judgement judgement = run(neighbours->localizer, &arena, module, neighbours->strict);
    if (fault_is_same(&judgement.result, neighbours->fault))
        spectrum_add(&neighbours->failing, judgement.coverage);
    else if (verdict_is_proof(judgement.result.verdict))
        spectrum_add(&neighbours->passing, judgement.coverage);
    arena_free(&arena);
}

// Turning every candidate down keeps the reducer at the repro, so it offers each of its steps from there.
static bool take_neighbour(const SpirvModule *candidate, void *context) {
    Neighbours *neighbours = context;
    if (neighbours->tried++ < MOST_NEIGHBOURS)
        add_module(neighbours, candidate);
    return false;
}

static Strings source_lines(Localizer *localizer, const char *path) {
    for (const Source *source = localizer->sources.items; source < vector_end(&localizer->sources); source++)
        if (!strcmp(source->path, path))
            return source->lines;
    Bytes text;
    Source source = {path};
    if (file_is_regular(path) && file_read(localizer->arena, path, SPIRV_TEXT_LIMIT, &text, NULL))
        source.lines = record_lines(localizer->arena, text.data);
    vector_push(localizer->arena, &localizer->sources, source);
    return source.lines;
}

// The length of the longest string literal at that place of the source that is part of the printed line.
static size_t longest_printed(Localizer *localizer, const SourcePlace *place, const char *printed) {
    Strings lines = source_lines(localizer, place->file);
    size_t longest = 0;
    for (uint32_t i = place->line - 1; i < lines.count && i < place->line - 1 + STATEMENT_LINES; i++) {
        const char *open = strchr(lines.items[i], '"'), *close;
        for (; open && (close = strchr(open + 1, '"')); open = strchr(close + 1, '"')) {
            size_t length = close - open - 1;
            if (length >= SHORTEST_STRING && length > longest && memmem(printed, strlen(printed), open + 1, length))
                longest = length;
        }
    }
    return longest;
}

// From 1 for an edge that no passing module runs to 0 for one that all do.
static double rarity(Spectrum passing, uint32_t edge) {
    return passing.modules ? 1 - log1p(passing.runs[edge]) / log1p(passing.modules) : 0;
}

typedef struct {
    const SourcePlace *place; // of its most suspect edge
    double best, total;       // of its edges' suspiciousness
    size_t printed;
} Suspect;

typedef Vector(Suspect) Suspects;

static double score(const Suspect *suspect) {
    return suspect->best + 0.1 * log1p(suspect->total) + 0.1 * log1p((double)suspect->printed);
}

static int compare_suspects(const void *left, const void *right) {
    const Suspect *a = left, *b = right;
    return score(a) != score(b) ? (score(a) < score(b)) - (score(a) > score(b))
                                : strcmp(a->place->function, b->place->function);
}

static Suspect *suspect_at(Arena *arena, Suspects *suspects, const SourcePlace *place) {
    for (uint32_t i = suspects->count; i-- > 0;)
        if (!strcmp(suspects->items[i].place->function, place->function))
            return &suspects->items[i];
    vector_push(arena, suspects, (Suspect){place});
    return vector_end(suspects) - 1;
}

static Suspects find_suspects(Arena *arena, const Neighbours *neighbours, const char *printed) {
    Localizer *localizer = neighbours->localizer;
    Suspects suspects = {0};
    for (uint32_t edge = 0; neighbours->failing.modules && edge < localizer->edge_count; edge++) {
        const SourcePlace *place = &localizer->places[edge];
        if (neighbours->failing.runs[edge] < neighbours->failing.modules || !place->function)
            continue;
        Suspect *suspect = suspect_at(arena, &suspects, place);
        double suspiciousness = (rarity(neighbours->passing, edge) + rarity(localizer->shared, edge)) / 2;
        suspect->total += suspiciousness;
        if (suspiciousness > suspect->best) {
            suspect->best = suspiciousness;
            suspect->place = place;
        }
        size_t length = longest_printed(localizer, place, printed);
        suspect->printed = length > suspect->printed ? length : suspect->printed;
    }
    if (suspects.count)
        qsort(suspects.items, suspects.count, sizeof *suspects.items, compare_suspects);
    return suspects;
}

void localizer_add(Localizer *localizer, Arena *arena, json_t *record, const SpirvModule *repro,
                   const OracleResult *fault, bool strict) {
    Neighbours neighbours = {localizer, fault, strict, spectrum_new(localizer, arena), spectrum_new(localizer, arena)};
    if (fault->verdict != VERDICT_CRASH || !strcmp(fault->kind, "internal-error")) {
        add_module(&neighbours, repro);
        reduce_module(arena, repro, &(ReduceTest){take_neighbour, .context = &neighbours});
        reduce_generalise(arena, repro, &(ReduceTest){take_neighbour, .context = &neighbours});
    }
    Strings lines = record_lines(arena, record_text(record, "msl"));
    uint32_t line = record_number(record, "line");
    const char *printed = line && line <= lines.count ? lines.items[line - 1] : lines.count ? "" : fault->message;
    Suspects suspects = find_suspects(arena, &neighbours, printed);
    json_t *places = json_array();
    for (uint32_t i = 0; i < suspects.count && i < PLACES_SHOWN; i++) {
        const SourcePlace *place = suspects.items[i].place;
        json_t *entry = json_pack("{sisb}", "line", place->line, "prints_line", suspects.items[i].printed > 0);
        record_set(arena, entry, "function", place->function);
        record_set(arena, entry, "file", strrchr(place->file, '/') ? strrchr(place->file, '/') + 1 : place->file);
        json_array_append_new(places, entry);
    }
    json_object_set_new(record, "where_to_look", places);
}
