#include "triage/variants.h"

#include "reduce/variants.h"
#include "spirv/grammar.h"
#include "triage/record.h"
#include "triage/signature.h"

typedef struct {
    Arena *arena;
    Worker *worker;
    bool strict;
    const SpirvModule *repro;
    const OracleResult *fault;
    json_t *axes;
} Subject;

const char *variants_outcome(Arena *arena, Worker *worker, bool strict, const SpirvModule *module,
                             const OracleResult *fault, Effort effort) {
    OracleResult result = fault_judge(arena, worker, module, strict, effort);
    return fault_is_same(&result, fault) ? "fails" : verdict_word(result.verdict);
}

typedef struct {
    const char *name;
    const SpirvModule *module;    // NULL where the change cannot be made
    const SpirvModule *probes[2]; // other ways to make it, which may show a fault that `module` hides; each may be NULL
} Variant;

static bool is_proof(const char *outcome) {
    return !strcmp(outcome, verdict_word(VERDICT_EQUIVALENT)) || !strcmp(outcome, verdict_word(VERDICT_BOUNDED));
}

static OracleResult judge_variant(const Subject *subject, const Variant *variant) {
    OracleResult own = fault_judge(subject->arena, subject->worker, variant->module, subject->strict, EFFORT_BRIEF);
    bool may_hide = verdict_is_proof(own.verdict) || own.verdict == VERDICT_UNKNOWN;
    for (size_t i = 0; may_hide && i < COUNT_OF(variant->probes); i++) {
        if (!variant->probes[i])
            continue;
        OracleResult result =
            fault_judge(subject->arena, subject->worker, variant->probes[i], subject->strict, EFFORT_BRIEF);
        if (fault_is_same(&result, subject->fault))
            return result;
        if (result.verdict == subject->fault->verdict)
            own = result;
    }
    return own;
}

static const SpirvModule *with_unknown_operands(Arena *arena, const SpirvModule *module) {
    const SpirvModule *opened = module ? variant_with_unknown_operands(arena, module) : NULL;
    return opened ? opened : module;
}

static Variant opcode_variant(const Subject *subject, const SpirvInstruction *atomic, uint32_t index) {
    Arena *arena = subject->arena;
    const SpirvModule *repro = subject->repro;
    Variant variant = {spirv_opcode_name(variant_atomics[index].opcode),
                       variant_with_atomic(arena, repro, atomic->opcode, index)};
    // Only a divergence depends on values.
    if (!variant.module || subject->fault->verdict != VERDICT_DIVERGENT)
        return variant;
    variant.probes[0] = variant_with_unknown_operands(arena, variant.module);
    uint32_t alike = 0;
    for (uint32_t position = 0; position < repro->instructions.count; position++)
        alike += repro->instructions.items[position]->opcode == atomic->opcode;
    if (alike > 1)
        variant.probes[1] = with_unknown_operands(arena, variant_with_one_atomic(arena, repro, atomic, index));
    return variant;
}

// Adds one axis, and on it the nearest variant to the `own` one that is proved right.
static void add_axis(const Subject *subject, const char *title, const Variant *variants, uint32_t count, uint32_t own) {
    json_t *results = json_array();
    const char *nearest = NULL;
    for (uint32_t i = 0, least = UINT32_MAX; i < count; i++) {
        if (!variants[i].module)
            continue;
        OracleResult result = judge_variant(subject, &variants[i]);
        bool fails = fault_is_same(&result, subject->fault);
        const char *word = fails ? "fails" : verdict_word(result.verdict);
        json_t *entry = json_pack("{ssss}", "name", variants[i].name, "outcome", word);
        if (!fails && verdict_is_finding(result.verdict))
            record_set(subject->arena, entry, "key", result.key.text);
        json_array_append_new(results, entry);
        uint32_t distance = i > own ? i - own : own - i;
        if (is_proof(word) && distance <= least) {
            least = distance;
            nearest = variants[i].name;
        }
    }
    json_t *axis = json_pack("{sssoss*}", "axis", title, "results", results, "nearest", nearest);
    if (json_array_size(results))
        json_array_append(subject->axes, axis);
    json_decref(axis);
}

static void add_axes(const Subject *subject, const Options *options) {
    Arena *arena = subject->arena;
    const SpirvModule *repro = subject->repro;
    Variant variants[VARIANT_ATOMICS];

    const SpirvInstruction *atomic = signature_atomic(repro, subject->fault);
    if (atomic) {
        for (uint32_t i = 0; i < VARIANT_ATOMICS; i++)
            variants[i] = opcode_variant(subject, atomic, i);
        add_axis(subject, "Opcode", variants, VARIANT_ATOMICS, variant_atomic_index(atomic->opcode));
    }

    uint32_t own = 0;
    for (uint32_t position = 0; position < repro->instructions.count; position++)
        if (repro->instructions.items[position]->opcode == SpvOpTypeImage)
            own = variant_shape_index(repro->instructions.items[position]);
    for (uint32_t i = 0; i < VARIANT_SHAPES; i++)
        variants[i] = (Variant){variant_shapes[i].name, variant_with_shape(arena, repro, i)};
    add_axis(subject, "Image", variants, VARIANT_SHAPES, own);

    own = 0;
    for (uint32_t i = 0; i < VARIANT_VERSIONS; i++) {
        uint32_t version = variant_versions[i];
        SpirvModule *module = spirv_clone(arena, repro);
        Options changed = *options;
        options_set(&changed, OPTION_VERSION, version);
        options_to_module(module, &changed);
        variants[i] = (Variant){arena_format(arena, "%u.%u", version / 10000, version / 100 % 100), module};
        if (version <= options_get(options, OPTION_VERSION))
            own = i;
    }
    add_axis(subject, "MSL version", variants, VARIANT_VERSIONS, own);
}

json_t *variants_judge(Arena *arena, Worker *worker, bool strict, const SpirvModule *repro, const OracleResult *fault) {
    Subject subject = {arena, worker, strict, repro, fault, json_array()};
    Options options = {0};
    // Each variant that hangs would cost the whole timeout.
    if (!fault_key_is(fault->key, FAULT_CRASH, "timeout", NULL) && options_from_module(repro, &options, NULL))
        add_axes(&subject, &options);
    return subject.axes;
}

Strings variants_named(Arena *arena, const json_t *axes, VariantGroup group) {
    Strings names = {0};
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const json_t *results = json_object_get(json_array_get(axes, i), "results");
        for (size_t j = 0; j < json_array_size(results); j++) {
            const char *outcome = record_text(json_array_get(results, j), "outcome");
            if (group == VARIANTS_PROVED ? is_proof(outcome) : !strcmp(outcome, "fails"))
                vector_push(arena, &names, arena_format(arena, "%s", record_text(json_array_get(results, j), "name")));
        }
    }
    return names;
}

const json_t *variants_find(const json_t *axes, const char *name) {
    for (size_t i = 0; i < json_array_size(axes); i++) {
        const json_t *results = json_object_get(json_array_get(axes, i), "results");
        for (size_t j = 0; j < json_array_size(results); j++)
            if (!strcmp(record_text(json_array_get(results, j), "name"), name))
                return json_array_get(results, j);
    }
    return NULL;
}
