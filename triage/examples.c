#include "triage/examples.h"

#include "base/text.h"
#include "reduce/fault.h"
#include "spirv/load.h"
#include "spirv/tools.h"
#include "triage/store.h"
#include "triage/variants.h"

#include <ctype.h>
#include <inttypes.h>
#include <xxhash.h>

enum { MOST_EXAMPLES = 256 };

static const char *joined(Arena *arena, Strings words) {
    Text text = {arena};
    for (uint32_t i = 0; i < words.count; i++)
        text_format(&text, "%s%s", i ? " " : "", words.items[i]);
    return text_string(&text);
}

static Strings words_of(Arena *arena, const json_t *json, const char *member) {
    Strings words = {0};
    char *rest = arena_format(arena, "%s", record_text(json, member));
    for (const char *word; (word = strtok_r(rest, " ", &rest));)
        vector_push(arena, &words, word);
    return words;
}

const char *example_hash(Arena *arena, Bytes bytes) {
    return arena_format(arena, "%016" PRIx64, (uint64_t)XXH3_64bits(bytes.data, bytes.size));
}

static const char *hash_of(Arena *arena, const char *msl) {
    return msl ? example_hash(arena, (Bytes){msl, strlen(msl)}) : NULL;
}

// Without what a harmless change to the translator would alter: spaces, and the numbers in made-up names.
static const char *without_noise(Arena *arena, const char *msl) {
    Text text = {arena};
    for (; *msl; msl++) {
        if (!isspace((unsigned char)*msl))
            text_append_span(&text, msl, 1);
        if (*msl == '_')
            msl += strspn(msl + 1, "0123456789");
    }
    return text_string(&text);
}

static const char *guilty_line(Arena *arena, const Judgement *judgement) {
    Strings lines = record_lines(arena, judgement->msl ? judgement->msl : "");
    const char *line = judgement->result.line - 1 < lines.count ? lines.items[judgement->result.line - 1] : NULL;
    return line ? line + strspn(line, " \t") : NULL;
}

static const char *unindented(Arena *arena, const char *assembly) {
    Text text = {arena};
    Strings lines = record_lines(arena, assembly);
    for (uint32_t i = 0; i < lines.count; i++)
        text_format(&text, "%s\n", lines.items[i] + strspn(lines.items[i], " "));
    return text_string(&text);
}

Example example_read(Arena *arena, const json_t *json) {
    return (Example){{record_text(json, "cause"), words_of(arena, json, "features")}, json};
}

const SpirvModule *example_module(Arena *arena, const json_t *json) {
    const char *assembly = record_text(json, "module");
    Error unused;
    const SpirvModule *module = spirv_load_bytes(arena, (Bytes){assembly, strlen(assembly)}, "", NULL, &unused);
    return module && store_is_fit(module, NULL) && spirv_entry_point(module, NULL, NULL) ? module : NULL;
}

bool example_fails_as_recorded(Arena *arena, const json_t *json, const Judgement *judgement) {
    if (judgement->msl && !strcmp(hash_of(arena, judgement->msl), record_text(json, "msl_hash")))
        return true;
    return verdict_is_finding(judgement->result.verdict) &&
           !strcmp(judgement->result.key.text, record_text(json, "key")) &&
           strstr(without_noise(arena, judgement->msl ? judgement->msl : ""),
                  without_noise(arena, record_text(json, "line")));
}

bool example_holds(Arena *arena, const json_t *json, Examiner examiner) {
    const SpirvModule *module = example_module(arena, json);
    if (!module)
        return false;
    Judgement judgement;
    fault_judge_fully(arena, examiner.worker, module, examiner.strict, &judgement);
    if (!verdict_is_finding(judgement.result.verdict) || !example_fails_as_recorded(arena, json, &judgement))
        return false;
    json_t *axes = variants_judge(arena, examiner.worker, examiner.strict, module, &judgement.result);
    Strings proved = words_of(arena, json, "proved"), failing = variants_named(arena, axes, VARIANTS_FAILING);
    json_decref(axes);
    for (uint32_t i = 0; i < failing.count; i++)
        if (text_is_among(failing.items[i], proved.items, proved.count))
            return false;
    return true;
}

json_t *examples_of(json_t *record) {
    if (!json_is_array(json_object_get(record, "examples")))
        json_object_set_new(record, "examples", json_array());
    return json_object_get(record, "examples");
}

// A translator may have failed on one module in two ways, so an example makes another needless only beside its line.
static bool makes_needless(Arena *arena, const json_t *kept, const json_t *other) {
    bool same_module = !strcmp(record_text(kept, "module"), record_text(other, "module"));
    return same_module ? !strcmp(record_text(kept, "line"), record_text(other, "line")) &&
                             !strcmp(record_text(kept, "key"), record_text(other, "key"))
                       : pattern_covers(example_read(arena, kept).pattern, example_read(arena, other).pattern);
}

static bool has_room_for(Arena *arena, const json_t *examples, const json_t *json) {
    for (size_t i = 0; i < json_array_size(examples); i++)
        if (makes_needless(arena, json_array_get(examples, i), json))
            return false;
    return json_array_size(examples) < MOST_EXAMPLES;
}

static void append(Arena *arena, json_t *examples, json_t *json) {
    for (size_t i = json_array_size(examples); i-- > 0;)
        if (makes_needless(arena, json, json_array_get(examples, i)))
            json_array_remove(examples, i);
    json_array_append(examples, json);
}

bool examples_add(Arena *arena, json_t *record, Examiner examiner, const SpirvModule *module) {
    Judgement judgement;
    fault_judge_fully(arena, examiner.worker, module, examiner.strict, &judgement);
    const OracleResult *finding = &judgement.result;
    if (!verdict_is_finding(finding->verdict))
        return false;
    Pattern pattern = pattern_of(arena, module, finding);
    json_t *json = json_object();
    const char *const texts[][2] = {
        {"cause", pattern.cause},
        {"features", joined(arena, pattern.features)},
        {"key", finding->key.text},
        {"line", guilty_line(arena, &judgement)},
        {"msl_hash", hash_of(arena, judgement.msl)},
        {"library_hash", examiner.library},
        {"module", unindented(arena, spirv_disassemble(arena, module))},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        record_set(arena, json, texts[i][0], texts[i][1]);
    bool added = has_room_for(arena, examples_of(record), json);
    if (added) {
        json_t *axes = variants_judge(arena, examiner.worker, examiner.strict, module, finding);
        record_set(arena, json, "proved", joined(arena, variants_named(arena, axes, VARIANTS_PROVED)));
        json_decref(axes);
        append(arena, examples_of(record), json);
    }
    json_decref(json);
    return added;
}

void examples_inherit(Arena *arena, json_t *record, const json_t *old) {
    const json_t *examples = json_object_get(old, "examples");
    for (size_t i = 0; i < json_array_size(examples); i++)
        if (has_room_for(arena, examples_of(record), json_array_get(examples, i)))
            append(arena, examples_of(record), json_array_get(examples, i));
}
