#include "triage/known.h"

#include "base/text.h"
#include "spirv/tools.h"
#include "triage/store.h"
#include "worker/module_file.h"

enum { KNOWN_FORMAT = 1 };

static bool add_fault(Arena *arena, Known *known, KnownFault fault, Error *error) {
    if (!fault.repro || !store_is_fit(fault.repro, error) || !spirv_entry_point(fault.repro, NULL, error))
        return error_prefix(error, fault.name);
    vector_push(arena, &known->faults, fault);
    return true;
}

static KnownFault recorded_fault(Arena *arena, const json_t *entry, const SpirvModule *repro) {
    const char *signature = record_text(entry, "signature");
    // A replay cannot tell a note, since nearly every right translation has some.
    KnownFault fault = {signature, record_text(entry, "title"), repro, text_starts_with(signature, "strict.")};
    const json_t *examples = json_object_get(entry, "examples");
    for (size_t i = 0; i < json_array_size(examples); i++)
        vector_push(arena, &fault.examples, example_read(arena, json_array_get(examples, i)));
    return fault;
}

// The folder of the finding that the module belongs to, or NULL.
static const char *finding_around(Arena *arena, const char *path) {
    const char *slash = strrchr(path, '/');
    for (int level = 0; slash && level < 2; level++, slash = memrchr(path, '/', slash - path))
        if (file_exists(arena_format(arena, "%.*s/finding.json", (int)(slash - path), path)))
            return arena_string(arena, path, slash - path);
    return NULL;
}

// A finding's folder says how its repro failed, and counts as an entry would.
static bool load_folder(Arena *arena, const char *folder, const LoadSettings *settings, Known *known, Error *error) {
    Strings paths = {0};
    if (!spirv_find_modules(arena, folder, &paths, error))
        return false;
    known->file = json_array();
    for (uint32_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i], *finding = finding_around(arena, path);
        if (finding && strcmp(path + strlen(finding), "/repro.spv") != 0)
            continue;
        KnownFault fault = {path, NULL, module_file_load(arena, path, settings, &(EntryChoice){0}, error)};
        json_t *record = finding && fault.repro
                             ? record_load(arena_format(arena, "%s/finding.json", finding), RECORD_FORMAT, error)
                             : NULL;
        json_array_append_new(known->file, record);
        if (!fault.repro || (finding && !record) ||
            !add_fault(arena, known, record ? recorded_fault(arena, record, fault.repro) : fault, error))
            return false;
    }
    return true;
}

static json_t *load_file(const char *path, Error *error) {
    json_t *file = record_load(path, KNOWN_FORMAT, error);
    if (!file || json_is_array(json_object_get(file, "faults")))
        return file;
    error_set(error, "%s: it has no list of \"faults\"", path);
    json_decref(file);
    return NULL;
}

bool known_load(Arena *arena, const char *path, const LoadSettings *settings, Known *known, Error *error) {
    *known = (Known){0};
    if (file_is_folder(path))
        return load_folder(arena, path, settings, known, error);
    known->file = load_file(path, error);
    const json_t *list = json_object_get(known->file, "faults");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *assembly = record_joined(arena, entry, "repro");
        const SpirvModule *repro = spirv_load_bytes(arena, (Bytes){assembly, strlen(assembly)}, path, settings, error);
        if (!add_fault(arena, known, recorded_fault(arena, entry, repro), error))
            return error_prefix(error, path);
    }
    return known->file != NULL;
}

void known_release(Known *known) {
    json_decref(known->file);
    *known = (Known){0};
}

// An entry with no examples rests on its repro alone, and so cannot stand for a record that has some.
static json_t *entry_like(const json_t *faults, const json_t *record) {
    for (size_t i = 0; i < json_array_size(faults); i++) {
        json_t *entry = json_array_get(faults, i);
        if (!strcmp(record_text(entry, "signature"), record_text(record, "signature")) &&
            !strcmp(record_text(entry, "translator"), record_text(record, "translator")) &&
            !json_object_get(entry, "examples") == !json_object_get(record, "examples"))
            return entry;
    }
    return NULL;
}

static bool holds_equal(const json_t *array, const json_t *value) {
    for (size_t i = 0; i < json_array_size(array); i++)
        if (json_equal(json_array_get(array, i), value))
            return true;
    return false;
}

static bool list_record(Arena *arena, const char *out, const json_t *record, json_t *faults, Error *error) {
    const char *signature = record_text(record, "signature");
    json_t *entry = entry_like(faults, record);
    if (!entry) {
        const SpirvModule *repro =
            spirv_load(arena, arena_format(arena, "%s/repro.spv", store_folder(arena, out, signature)), NULL, error);
        if (!repro)
            return false;
        entry = json_pack("{ssssssso}", "signature", signature, "title", record_text(record, "title"), "translator",
                          record_text(record, "translator"), "repro",
                          record_array(arena, record_lines(arena, spirv_disassemble(arena, repro))));
        json_array_append_new(faults, entry);
    }
    // One that another covers stays too, since that other may have been mended.
    const json_t *examples = json_object_get(record, "examples");
    for (size_t i = 0; i < json_array_size(examples); i++)
        if (!holds_equal(examples_of(entry), json_array_get(examples, i)))
            json_array_append(examples_of(entry), json_array_get(examples, i));
    return true;
}

const char *known_write(Arena *arena, const char *out, const json_t *records, const char *earlier, Error *error) {
    json_t *file = earlier ? load_file(earlier, error) : json_pack("{sis[]}", "format", KNOWN_FORMAT, "faults");
    bool done = file != NULL;
    for (size_t i = 0; done && i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        done = !strcmp(record_text(record, "status"), "fixed") ||
               list_record(arena, out, record, json_object_get(file, "faults"), error);
    }
    const char *text = done ? record_dump(arena, file) : NULL;
    json_decref(file);
    return text;
}
