#include "triage/symptoms.h"

#include "spirv/tools.h"
#include "triage/examples.h"
#include "triage/signature.h"

enum { MOST_SYMPTOMS = 12 };

uint32_t symptoms_count(const json_t *record) {
    return (uint32_t)json_array_size(json_object_get(record, "symptoms"));
}

const json_t *symptoms_get(const json_t *record, uint32_t index) {
    return json_array_get(json_object_get(record, "symptoms"), index);
}

bool symptoms_include(const json_t *record, const char *key) {
    for (uint32_t i = 0; i < symptoms_count(record); i++)
        if (!strcmp(record_text(symptoms_get(record, i), "key"), key))
            return true;
    return !strcmp(record_text(record, "key"), key);
}

bool symptoms_lack(const json_t *record, const char *key) {
    return symptoms_count(record) < MOST_SYMPTOMS && !symptoms_include(record, key);
}

static void append(json_t *record, json_t *symptom) {
    if (!json_is_array(json_object_get(record, "symptoms")))
        json_object_set_new(record, "symptoms", json_array());
    json_array_append_new(json_object_get(record, "symptoms"), symptom);
}

void symptoms_add(Arena *arena, json_t *record, const SpirvModule *repro, const char *key, const char *title) {
    json_t *symptom =
        json_pack("{so}", "repro", record_array(arena, record_lines(arena, spirv_disassemble(arena, repro))));
    record_set(arena, symptom, "key", key);
    record_set(arena, symptom, "title", title);
    append(record, symptom);
}

void symptoms_inherit(Arena *arena, json_t *record, const json_t *old, const SpirvModule *old_repro) {
    if (symptoms_lack(record, record_text(old, "key")))
        symptoms_add(arena, record, old_repro, record_text(old, "key"), record_text(old, "title"));
    for (uint32_t i = 0; i < symptoms_count(old); i++)
        if (symptoms_lack(record, record_text(symptoms_get(old, i), "key")))
            append(record, json_deep_copy(symptoms_get(old, i)));
    examples_inherit(arena, record, old);
}

const char *symptoms_assembly(Arena *arena, const json_t *record, uint32_t index) {
    return record_joined(arena, symptoms_get(record, index), "repro");
}

const char *symptoms_path(Arena *arena, const json_t *record, uint32_t index) {
    const char *key = record_text(symptoms_get(record, index), "key");
    return arena_format(arena, "symptoms/%s.spvasm", signature_make(arena, key, (Strings){0}));
}
