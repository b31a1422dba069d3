// Campaign statistics: counting, and their stored form.
#include "triage/statistics.h"

#include "base/file.h"

#include <stdlib.h>

enum { FORMAT = 1, SIZE_LIMIT = 16 << 20, SAMPLE_LIMIT = 512, MESSAGE_LIMIT = 1024 };

void tally_add(Tally *total, const Tally *part) {
    total->executions += part->executions;
    total->unchanged += part->unchanged;
    total->skipped += part->skipped;
    total->validated += part->validated;
    total->solver_runs += part->solver_runs;
    total->own_deaths += part->own_deaths;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        total->verdicts[verdict] += part->verdicts[verdict];
    GRID_FOR_EACH_CELL(operation, place, version) {
        total->grid[operation][place][version].tested += part->grid[operation][place][version].tested;
        total->grid[operation][place][version].failed += part->grid[operation][place][version].failed;
    }
}

void statistics_count(Arena *arena, Statistics *statistics, Verdict verdict, const char *message, uint64_t count) {
    MessageCount *items = statistics->messages.items;
    for (uint32_t i = 0; i < statistics->messages.count; i++) {
        if (items[i].verdict != verdict || strcmp(items[i].message, message) != 0)
            continue;
        items[i].count += count;
        return;
    }
    if (statistics->messages.count >= MESSAGE_LIMIT && strcmp(message, OTHER_MESSAGES) != 0)
        statistics_count(arena, statistics, verdict, OTHER_MESSAGES, count);
    else
        vector_push(arena, &statistics->messages, (MessageCount){verdict, arena_format(arena, "%s", message), count});
}

static int more_frequent_first(const void *left, const void *right) {
    const MessageCount *a = left, *b = right;
    return a->count != b->count ? (a->count < b->count ? 1 : -1) : strcmp(a->message, b->message);
}

void statistics_sort(Statistics *statistics) {
    if (statistics->messages.count)
        qsort(statistics->messages.items, statistics->messages.count, sizeof(MessageCount), more_frequent_first);
}

void statistics_sample(Arena *arena, Statistics *statistics, Sample sample) {
    if (statistics->samples.count >= SAMPLE_LIMIT) {
        Sample *items = statistics->samples.items;
        double spacing = (sample.seconds - items[0].seconds) * 2 / SAMPLE_LIMIT;
        uint32_t kept = 1;
        for (uint32_t i = 1; i < statistics->samples.count; i++)
            if (items[i].seconds - items[kept - 1].seconds > spacing)
                items[kept++] = items[i];
        statistics->samples.count = kept;
    }
    vector_push(arena, &statistics->samples, sample);
}

// Messages come from the translator, and JSON takes only UTF-8.
static json_t *json_text(Arena *arena, const char *text) {
    json_t *string = json_string(text ? text : "");
    if (string)
        return string;
    char *plain = arena_format(arena, "%s", text);
    for (char *at = plain; *at; at++)
        if (*at & 0x80)
            *at = '?';
    return json_string(plain);
}

json_t *tally_to_json(const Tally *tally) {
    json_t *verdicts = json_object();
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_object_set_new(verdicts, verdict_word(verdict), json_integer((json_int_t)tally->verdicts[verdict]));
    return json_pack("{sI so sI sI sI sI sI}", "executions", (json_int_t)tally->executions, "verdicts", verdicts,
                     "unchanged", (json_int_t)tally->unchanged, "skipped", (json_int_t)tally->skipped, "validated",
                     (json_int_t)tally->validated, "solver_runs", (json_int_t)tally->solver_runs, "own_deaths",
                     (json_int_t)tally->own_deaths);
}

static json_t *grid_to_json(Arena *arena, const Tally *tally) {
    json_t *cells = json_array();
    GRID_FOR_EACH_CELL(operation, place, version) {
        GridCell cell = tally->grid[operation][place][version];
        if (cell.tested)
            json_array_append_new(cells, json_pack("[sssII]", grid_operation_label(operation), grid_place_label(place),
                                                   grid_version_label(arena, version), (json_int_t)cell.tested,
                                                   (json_int_t)cell.failed));
    }
    return cells;
}

bool statistics_save(const Statistics *statistics, const char *folder, Error *error) {
    Arena arena = {0};
    json_t *messages = json_array(), *samples = json_array();
    for (uint32_t i = 0; i < statistics->messages.count; i++) {
        const MessageCount *item = &statistics->messages.items[i];
        json_array_append_new(messages, json_pack("[soI]", verdict_word(item->verdict),
                                                  json_text(&arena, item->message), (json_int_t)item->count));
    }
    for (uint32_t i = 0; i < statistics->samples.count; i++) {
        const Sample *item = &statistics->samples.items[i];
        json_array_append_new(samples,
                              json_pack("[fIiiii]", item->seconds, (json_int_t)item->executions, (int)item->edges,
                                        (int)item->features, (int)item->corpus, (int)item->findings));
    }
    json_t *root =
        json_pack("{si so so si sf so so so so}", "format", FORMAT, "translator",
                  json_text(&arena, statistics->translator), "engine", json_text(&arena, statistics->engine), "runs",
                  (int)statistics->runs, "seconds", statistics->seconds, "totals", tally_to_json(&statistics->tally),
                  "messages", messages, "samples", samples, "grid", grid_to_json(&arena, &statistics->tally));
    char *text = json_dumps(root, JSON_COMPACT | JSON_REAL_PRECISION(12));
    const char *path = arena_format(&arena, "%s/" STATISTICS_FILE, folder);
    bool saved = text ? file_write(path, text, strlen(text), error) : error_set(error, "cannot encode %s", path);
    free(text);
    json_decref(root);
    arena_free(&arena);
    return saved;
}

static bool read_count(const json_t *value, uint64_t *count) {
    *count = (uint64_t)json_integer_value(value);
    return json_is_integer(value) && json_integer_value(value) >= 0;
}

static bool read_totals(const json_t *totals, Tally *tally) {
    bool sound =
        read_count(json_object_get(totals, "executions"), &tally->executions) &&
        read_count(json_object_get(totals, "validated"), &tally->validated) &&
        read_count(json_object_get(totals, "solver_runs"), &tally->solver_runs) &&
        read_count(json_object_get(totals, "own_deaths"), &tally->own_deaths) &&
        (!json_object_get(totals, "skipped") || read_count(json_object_get(totals, "skipped"), &tally->skipped)) &&
        (!json_object_get(totals, "unchanged") || read_count(json_object_get(totals, "unchanged"), &tally->unchanged));
    for (Verdict verdict = 0; sound && verdict < VERDICT_COUNT; verdict++)
        sound = read_count(json_object_get(json_object_get(totals, "verdicts"), verdict_word(verdict)),
                           &tally->verdicts[verdict]);
    return sound;
}

static bool read_cell(Arena *arena, json_t *row, Statistics *statistics) {
    const char *labels[3];
    json_int_t tested, failed;
    if (json_unpack(row, "[sssII]", &labels[0], &labels[1], &labels[2], &tested, &failed) || failed < 0 ||
        tested < failed)
        return false;
    GRID_FOR_EACH_CELL(operation, place, version) {
        if (!strcmp(labels[0], grid_operation_label(operation)) && !strcmp(labels[1], grid_place_label(place)) &&
            !strcmp(labels[2], grid_version_label(arena, version))) {
            statistics->tally.grid[operation][place][version] = (GridCell){tested, failed};
            return true;
        }
    }
    return false;
}

static bool read_message(Arena *arena, json_t *row, Statistics *statistics) {
    const char *word, *message;
    json_int_t count;
    if (json_unpack(row, "[ssI]", &word, &message, &count) || count < 0)
        return false;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (!strcmp(word, verdict_word(verdict))) {
            statistics_count(arena, statistics, verdict, message, count);
            return true;
        }
    }
    return false;
}

static bool read_sample(Arena *arena, json_t *row, Statistics *statistics) {
    double seconds;
    json_int_t executions;
    int edges, features, corpus, findings;
    if (json_unpack(row, "[FIiiii]", &seconds, &executions, &edges, &features, &corpus, &findings) || seconds < 0 ||
        (executions | edges | features | corpus | findings) < 0)
        return false;
    statistics_sample(arena, statistics, (Sample){seconds, executions, edges, features, corpus, findings});
    return true;
}

static bool read_rows(Arena *arena, json_t *rows, bool (*read_row)(Arena *, json_t *, Statistics *),
                      Statistics *statistics) {
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!read_row(arena, json_array_get(rows, i), statistics))
            return false;
    return json_is_array(rows);
}

static bool read_statistics(Arena *arena, json_t *root, Statistics *statistics, Error *error) {
    json_int_t format = json_integer_value(json_object_get(root, "format"));
    if (format > FORMAT)
        return error_set(error, "it has format %lld, and this mslfuzz reads format %d", format, FORMAT);
    const char *translator, *engine;
    int runs;
    if (format != FORMAT ||
        json_unpack(root, "{ss ss si sF}", "translator", &translator, "engine", &engine, "runs", &runs, "seconds",
                    &statistics->seconds) ||
        runs < 0 || statistics->seconds < 0 || !read_totals(json_object_get(root, "totals"), &statistics->tally) ||
        !read_rows(arena, json_object_get(root, "grid"), read_cell, statistics) ||
        !read_rows(arena, json_object_get(root, "messages"), read_message, statistics) ||
        !read_rows(arena, json_object_get(root, "samples"), read_sample, statistics))
        return error_set(error, "it is damaged; remove it to count afresh");
    statistics->translator = arena_format(arena, "%s", translator);
    statistics->engine = arena_format(arena, "%s", engine);
    statistics->runs = runs;
    statistics_sort(statistics);
    return true;
}

bool statistics_load(Arena *arena, const char *folder, Statistics *statistics, Error *error) {
    *statistics = (Statistics){0};
    const char *path = arena_format(arena, "%s/" STATISTICS_FILE, folder);
    Bytes bytes;
    if (!file_exists(path))
        return true;
    if (!file_read(arena, path, SIZE_LIMIT, &bytes, error))
        return false;
    json_t *root = json_loadb(bytes.data, bytes.size, 0, NULL);
    bool loaded = read_statistics(arena, root, statistics, error) || error_prefix(error, path);
    json_decref(root);
    return loaded;
}
