#include "triage/known.h"

#include "base/text.h"
#include "spirv/tools.h"
#include "triage/store.h"

enum { KNOWN_FORMAT = 1 };

static bool add_fault(Arena *arena, KnownFaults *faults, const char *name, const SpirvModule *repro, Error *error) {
    if (!repro || !spirv_validate(repro, error) || !spirv_entry_point(repro, NULL, error))
        return error_prefix(error, name);
    vector_push(arena, faults, (KnownFault){arena_format(arena, "%s", name), repro});
    return true;
}

static bool load_folder(Arena *arena, const char *folder, const LoadSettings *settings, KnownFaults *faults,
                        Error *error) {
    Strings paths = {0};
    if (!spirv_find_modules(arena, folder, &paths, error))
        return false;
    for (uint32_t i = 0; i < paths.count; i++) {
        const SpirvModule *repro = spirv_load(arena, paths.items[i], settings, error);
        if (!repro || !add_fault(arena, faults, paths.items[i], repro, error))
            return false;
    }
    return true;
}

bool known_load(Arena *arena, const char *path, const LoadSettings *settings, KnownFaults *faults, Error *error) {
    if (file_is_folder(path))
        return load_folder(arena, path, settings, faults, error);
    json_t *file = record_load(path, KNOWN_FORMAT, error);
    if (!file)
        return false;
    const json_t *list = json_object_get(file, "faults");
    bool done = json_is_array(list) || error_set(error, "it has no list of \"faults\"");
    for (size_t i = 0; done && i < json_array_size(list); i++) {
        const json_t *entry = json_array_get(list, i);
        const char *assembly = record_joined(arena, entry, "repro");
        done = add_fault(arena, faults, record_text(entry, "signature"),
                         spirv_load_bytes(arena, (Bytes){assembly, strlen(assembly)}, path, settings, error), error);
        // Its signature starts with its kind. A replay cannot tell, since nearly every right translation has notes.
        if (done)
            vector_last(faults).is_note = text_starts_with(record_text(entry, "signature"), "strict.");
    }
    json_decref(file);
    return done || error_prefix(error, path);
}

const char *known_write(Arena *arena, const char *out, const json_t *records, Error *error) {
    json_t *file = json_pack("{sis[]}", "format", KNOWN_FORMAT, "faults");
    bool done = true;
    for (size_t i = 0; done && i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        if (!strcmp(record_text(record, "status"), "fixed"))
            continue;
        const char *signature = record_text(record, "signature");
        const SpirvModule *repro =
            spirv_load(arena, arena_format(arena, "%s/repro.spv", store_folder(arena, out, signature)), NULL, error);
        done = repro != NULL;
        if (done)
            json_array_append_new(json_object_get(file, "faults"),
                                  json_pack("{ssssssso}", "signature", signature, "title", record_text(record, "title"),
                                            "translator", record_text(record, "translator"), "repro",
                                            record_array(arena, record_lines(arena, spirv_disassemble(arena, repro)))));
    }
    const char *text = done ? record_dump(arena, file) : NULL;
    json_decref(file);
    return text;
}
