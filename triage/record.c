#include "triage/record.h"

#include "base/file.h"
#include "base/text.h"
#include "base/unicode.h"
#include "spirv/edit.h"
#include "spirv/tools.h"
#include "triage/signature.h"
#include "triage/variants.h"

#include <stdlib.h>

void record_set(Arena *arena, json_t *record, const char *key, const char *value) {
    if (value)
        json_object_set_new(record, key, json_string(unicode_valid(arena, value)));
}

const char *record_text(const json_t *record, const char *key) {
    const char *text = json_string_value(json_object_get(record, key));
    return text ? text : "";
}

uint32_t record_number(const json_t *record, const char *key) {
    return (uint32_t)json_integer_value(json_object_get(record, key));
}

Strings record_strings(Arena *arena, const json_t *record, const char *key) {
    Strings strings = {0};
    size_t index;
    json_t *item;
    json_array_foreach(json_object_get(record, key), index, item) {
        if (json_is_string(item))
            vector_push(arena, &strings, arena_format(arena, "%s", json_string_value(item)));
    }
    return strings;
}

const char *record_joined(Arena *arena, const json_t *record, const char *key) {
    Strings lines = record_strings(arena, record, key);
    Text text = {arena};
    for (uint32_t i = 0; i < lines.count; i++)
        text_format(&text, "%s\n", lines.items[i]);
    return text_string(&text);
}

json_t *record_array(Arena *arena, Strings strings) {
    json_t *array = json_array();
    for (uint32_t i = 0; i < strings.count; i++)
        json_array_append_new(array, json_string(unicode_valid(arena, strings.items[i])));
    return array;
}

static json_t *interleaving_json(Arena *arena, const Interleaving *table) {
    json_t *rows = json_array(),
           *object = json_pack("{soso}", "columns", record_array(arena, table->columns), "rows", rows);
    record_set(arena, object, "caption", table->caption);
    for (uint32_t i = 0, width = table->columns.count; width && i + width <= table->cells.count; i += width)
        json_array_append_new(rows, record_array(arena, (Strings){table->cells.items + i, width, width}));
    return object;
}

void record_set_result(Arena *arena, json_t *record, const OracleResult *result) {
    const char *const texts[][2] = {
        {"verdict", verdict_word(result->verdict)},
        {"kind", result->kind},
        {"key", result->key.text},
        {"message", result->message},
        {"why", result->why},
        {"expected", result->expected},
        {"actual", result->actual},
    };
    for (uint32_t i = 0; i < COUNT_OF(texts); i++)
        record_set(arena, record, texts[i][0], texts[i][1]);
    json_object_set_new(record, "assumes", record_array(arena, result->assumes));
    if (result->interleaving.caption)
        json_object_set_new(record, "interleaving", interleaving_json(arena, &result->interleaving));
}

Strings record_lines(Arena *arena, const char *text) {
    Strings lines = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        vector_push(arena, &lines, arena_string(arena, text, length));
        text += length + (text[length] == '\n');
    }
    return lines;
}

const char *record_dump(Arena *arena, const json_t *record) {
    size_t size = json_dumpb(record, NULL, 0, JSON_INDENT(2));
    char *text = arena_alloc(arena, size + 2);
    json_dumpb(record, text, size, JSON_INDENT(2));
    text[size] = '\n';
    return text;
}

json_t *record_load(const char *path, uint32_t format, Error *error) {
    Arena arena = {0};
    Bytes bytes;
    json_error_t problem;
    json_t *record = NULL;
    if (file_read(&arena, path, 256 << 20, &bytes, error)) {
        if (!unicode_decode(&arena, &bytes, error))
            error_prefix(error, path);
        else if (!bytes.data[strspn(bytes.data, " \t\n")])
            error_set(error, "%s is empty", path);
        else if (!(record = json_loadb(bytes.data, bytes.size, 0, &problem)))
            error_set(error, "%s is not JSON: line %d: %s", path, problem.line, problem.text);
    }
    arena_free(&arena);
    uint32_t found = record_number(record, "format");
    if (!record || (found >= 1 && found <= format))
        return record;
    if (found)
        error_set(error, "%s has format %u, and this mslfuzz reads up to %u: use a newer one", path, found, format);
    else if (json_object_get(record, "format"))
        error_set(error, "%s: its \"format\" is not a version number such as %u", path, format);
    else
        error_set(error, "%s has no \"format\": mslfuzz did not write it", path);
    json_decref(record);
    return NULL;
}

typedef struct {
    Arena *arena;
    const RecordSource *source;
    const OracleResult *fault;
    json_t *record;
} Writer;

static void add_builds(const Writer *writer) {
    json_t *builds = json_array();
    for (uint32_t i = 0; i < writer->source->builds.count; i++) {
        Worker *worker = writer->source->builds.items[i].worker;
        json_t *build = json_object();
        record_set(writer->arena, build, "name", worker_translator_name(worker));
        record_set(writer->arena, build, "outcome",
                   i == writer->source->build ? "fails"
                                              : variants_outcome(writer->arena, worker, writer->source->strict,
                                                                 writer->source->repro, writer->fault, EFFORT_FULL));
        json_array_append_new(builds, build);
    }
    json_object_set_new(writer->record, "builds", builds);
}

static void add_reference(const Writer *writer) {
    if (!writer->source->reference)
        return;
    Judgement judgement;
    worker_judge(writer->source->reference, writer->arena, &(JudgeRequest){.module = writer->source->repro},
                 &judgement);
    record_set(writer->arena, writer->record, "reference_verdict", verdict_word(judgement.result.verdict));
    if (verdict_is_proof(judgement.result.verdict))
        record_set(writer->arena, writer->record, "reference_msl", judgement.msl);
    else
        record_set(writer->arena, writer->record, "reference_message", judgement.result.message);
}

// The listing has readable names where an assembler would give those the repro's own ids, which show in the MSL.
static void add_module(const Writer *writer, const Options *options) {
    Arena *arena = writer->arena;
    const SpirvModule *repro = writer->source->repro;
    bool readable = !spirv_number_by_mention(spirv_clone(arena, repro));
    Strings listing = spirv_listing(arena, repro);
    if (!readable) {
        Strings lines = record_lines(arena, spirv_disassemble(arena, repro));
        listing.count = 0;
        for (uint32_t i = 0; i < lines.count; i++)
            if (lines.items[i][0] != ';')
                vector_push(arena, &listing, lines.items[i] + strspn(lines.items[i], " "));
    }
    json_object_set_new(writer->record, "listing", record_array(arena, listing));

    const Build *build = &writer->source->builds.items[writer->source->build];
    Strings commands = {0};
    vector_push(arena, &commands,
                arena_format(arena, "spirv-as --target-env spv1.%u%s repro.spvasm -o repro.spv",
                             repro->version >> 8 & 0xff, readable ? "" : " --preserve-numeric-ids"));
    vector_push(arena, &commands, arena_format(arena, "spirv-val %s repro.spv", spirv_validator_flags(arena, repro)));
    Strings last = translator_commands(arena, build->spec, worker_translator_name(build->worker), "repro.spv", options);
    for (uint32_t i = 0; i < last.count; i++)
        vector_push(arena, &commands, last.items[i]);
    json_object_set_new(writer->record, "commands", record_array(arena, commands));
}

// A stack names each library by its path, which is nobody else's business.
static const char *without_folders(Arena *arena, const char *log) {
    if (!log)
        return NULL;
    Text text = {arena};
    for (const char *path; (path = strstr(log, "(/"));) {
        text_append_span(&text, log, path + 1 - log);
        log = (const char *)memrchr(path, '/', strcspn(path, ")\n")) + 1;
    }
    text_append(&text, log);
    return text_string(&text);
}

json_t *record_make(Arena *arena, const RecordSource *source, const Judgement *judgement) {
    const OracleResult *result = &judgement->result;
    json_t *record = json_pack("{si}", "format", RECORD_FORMAT);
    const char *const texts[][2] = {
        {"signature", source->signature},
        {"title", signature_title(arena, source->repro, result, source->needs)},
        {"status", source->known ? "known" : "new"},
        {"translator", worker_translator_name(source->builds.items[source->build].worker)},
        {"library_hash", source->builds.items[source->build].library},
        {"tracker", translator_tracker(worker_translator_name(source->builds.items[source->build].worker))},
        {"options", options_string(arena, &judgement->options)},
        {"msl", judgement->msl},
        {"log", without_folders(arena, judgement->log)},
        {"execution", "not-run"},
    };
    for (uint32_t i = 0; i < COUNT_OF(texts); i++)
        record_set(arena, record, texts[i][0], texts[i][1]);
    record_set_result(arena, record, result);
    json_object_update_new(record, json_pack("{sbsbsisisisi}", "reduced", source->reduced, "strict", source->strict,
                                             "instructions", reduce_size(source->repro), "original_instructions",
                                             source->original_instructions, "instruction", result->instruction, "line",
                                             result->line));
    json_object_set_new(record, "needs", record_array(arena, source->needs));
    json_object_set_new(record, "witness",
                        record_array(arena, result->witness ? result->witness->lines : (Strings){0}));

    Writer writer = {arena, source, result, record};
    add_module(&writer, &judgement->options);
    add_builds(&writer);
    if (source->reduced) {
        Worker *worker = source->builds.items[source->build].worker;
        json_object_set_new(record, "variants", variants_judge(arena, worker, source->strict, source->repro, result));
        add_reference(&writer);
    }
    return record;
}

Verdict record_verdict(const json_t *record) {
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        if (!strcmp(verdict_word(verdict), record_text(record, "verdict")))
            return verdict;
    return VERDICT_UNKNOWN;
}

OracleResult record_fault(Arena *arena, const json_t *record) {
    return (OracleResult){record_verdict(record), .key = fault_key_parse(arena, record_text(record, "key")),
                          .kind = record_text(record, "kind"), .instruction = record_number(record, "instruction")};
}

bool record_fails(const json_t *record) {
    const char *status = record_text(record, "status");
    return !strcmp(status, "new") || !strcmp(status, "known");
}

bool record_is_note(const json_t *record) {
    return !strcmp(record_text(record, "kind"), "strict");
}

bool record_has_run(const json_t *record) {
    const char *execution = record_text(record, "execution");
    return *execution && strcmp(execution, "not-run") != 0;
}

bool record_has_sought_glsl(const json_t *record) {
    return json_object_get(record, "glsl") || json_object_get(record, "glsl_message");
}

static bool agree(const json_t *record, const json_t *old, const char *key) {
    return json_equal(json_object_get(record, key), json_object_get(old, key));
}

static void take_over(json_t *record, const json_t *old, const char *const *members) {
    for (; *members; members++)
        if (json_object_get(old, *members) && !json_object_get(record, *members))
            json_object_set(record, *members, json_object_get(old, *members));
}

void record_inherit(Arena *arena, json_t *record, const json_t *old) {
    if (!agree(record, old, "listing") || !agree(record, old, "options") || !agree(record, old, "key"))
        return;
    take_over(record, old, (const char *[]){"brought_by", "mended_by", NULL});
    if (strcmp(record_text(record, "msl"), record_text(old, "msl")) != 0)
        return;
    take_over(record, old, (const char *[]){"metal_compiler", NULL});
    if (*record_text(record, "library_hash") && agree(record, old, "library_hash"))
        take_over(record, old, (const char *[]){"glsl", "glsl_file", "where_to_look", NULL});
    if (record_has_run(record) || !*record_text(old, "execution_message"))
        return;
    record_set(arena, record, "execution", record_text(old, "execution"));
    record_set(arena, record, "execution_message", record_text(old, "execution_message"));
}
