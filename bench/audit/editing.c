// The oracle against edits of proved MSL, with no execution. Damage that is still proved is listed by kind, for a
// person to read; a lawful rewrite must get no finding.
#include "bench/audit/audit.h"
#include "bench/audit/edit.h"
#include "spirv/load.h"
#include "spirv/tools.h"

#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

enum { STAGES = 3, EDITS_PER_MODULE = 8, FEWEST_MODULES = 60, ATTEMPTS_PER_EDIT = 20 };

static const char *const stage_names[STAGES] = {"compute", "vertex", "fragment"};

// A module whose translation is proved.
typedef struct {
    const SpirvModule *module;
    Judgement judgement;
    uint32_t stage;
} Original;

typedef Vector(Original) Originals;

typedef struct {
    const char *name;
    uint32_t tried, verdicts[VERDICT_COUNT];
    const char *example; // the first that is listed
} Kind;

typedef struct {
    const char *name;
    bool (*is_listed)(Verdict);
    uint32_t tried, listed, stages[STAGES], verdicts[VERDICT_COUNT];
    Vector(Kind) kinds;
    Vector(uint64_t) seen; // hashes of the edited texts
} Tally;

typedef struct {
    const AuditSettings *settings;
    Arena lasting, scratch;
    Random random;
    Originals generated[STAGES], named[STAGES];
} Audit;

// `version` is 0 for the module's own.
static void consider(Audit *audit, Originals *by_stage, const SpirvModule *module, uint32_t version) {
    Error error;
    const SpirvInstruction *entry = module ? spirv_entry_point(module, NULL, &error) : NULL;
    if (!entry)
        return;
    Original original = {module};
    JudgeRequest request = {module, .validate = true, .solver_seconds = SOLVER_SECONDS};
    if (version)
        options_set(&request.options, OPTION_VERSION, version);
    worker_judge(audit->settings->worker, &audit->lasting, &request, &original.judgement);
    uint32_t model = OPERAND(entry, execution_model);
    original.stage = model == SpvExecutionModelVertex ? 1 : model == SpvExecutionModelFragment ? 2 : 0;
    if (verdict_is_proof(original.judgement.result.verdict))
        vector_push(&audit->lasting, &by_stage[original.stage], original);
}

static void gather_originals(Audit *audit) {
    const AuditSettings *settings = audit->settings;
    Error error;
    for (uint32_t i = 0; i < settings->paths.count; i++) {
        const SpirvModule *module = spirv_load(&audit->lasting, settings->paths.items[i], NULL, &error);
        // MSL 3.2 has other forms for fences and coherence.
        consider(audit, audit->named, module, 20400);
        consider(audit, audit->named, module, 30200);
    }
    uint64_t count = FEWEST_MODULES + (settings->declarations + settings->rewrites) / EDITS_PER_MODULE;
    for (uint64_t i = 0; i < count; i++)
        consider(audit, audit->generated, audit_generate(settings, &audit->lasting, settings->seed + i), 0);
    for (uint32_t stage = 0; stage < STAGES; stage++)
        printf("%s: %u translations of generated modules are proved, and %u of named ones\n", stage_names[stage],
               audit->generated[stage].count, audit->named[stage].count);
}

// The stages take turns. NULL if that stage has none.
static const Original *pick_original(Audit *audit, uint32_t turn) {
    const Originals *named = &audit->named[turn % STAGES];
    const Originals *pool =
        named->count && random_percent(&audit->random, 50) ? named : &audit->generated[turn % STAGES];
    return pool->count ? &pool->items[random_below(&audit->random, pool->count)] : NULL;
}

static bool is_new(Audit *audit, Tally *tally, const char *msl) {
    uint64_t hash = XXH3_64bits(msl, strlen(msl));
    for (uint32_t i = 0; i < tally->seen.count; i++)
        if (tally->seen.items[i] == hash)
            return false;
    vector_push(&audit->lasting, &tally->seen, hash);
    return true;
}

static Kind *find_kind(Audit *audit, Tally *tally, const char *name) {
    for (Kind *kind = tally->kinds.items; kind < vector_end(&tally->kinds); kind++)
        if (strcmp(kind->name, name) == 0)
            return kind;
    vector_push(&audit->lasting, &tally->kinds, (Kind){arena_string(&audit->lasting, name, strlen(name))});
    return &vector_last(&tally->kinds);
}

// The text is held to the target that the adapter stated for the original, as a translator's own output is.
static Judgement judge_text(Audit *audit, const Original *original, const char *msl) {
    Judgement judgement = original->judgement;
    OracleRequest request = {original->module, .msl = msl, .solver_seconds = SOLVER_SECONDS,
                             .target = &judgement.target};
    judgement.msl = msl;
    oracle_judge(&audit->scratch, &request, &judgement.result);
    return judgement;
}

static void judge_edit(Audit *audit, Tally *tally, const Original *original, Edit edit) {
    if (!edit.msl || !is_new(audit, tally, edit.msl))
        return;
    Judgement edited = judge_text(audit, original, edit.msl);
    const OracleResult *result = &edited.result;
    if (edit.probe && verdict_is_proof(judge_text(audit, original, edit.probe).result.verdict))
        edit.kind = arena_format(&audit->scratch, "%s that no statement names", edit.kind);
    Kind *kind = find_kind(audit, tally, edit.kind);
    kind->tried++;
    kind->verdicts[result->verdict]++;
    tally->tried++;
    tally->stages[original->stage]++;
    tally->verdicts[result->verdict]++;
    if (!tally->is_listed(result->verdict))
        return;
    tally->listed++;
    const char *name = arena_format(&audit->scratch, "%s-%u", tally->name, tally->tried);
    audit_keep(audit->settings, &audit->scratch, name, original->module, &edited);
    if (!kind->example && result->key.text)
        kind->example = arena_format(&audit->lasting, "%s: %s: %s", name, result->key.text, result->message);
    else if (!kind->example)
        kind->example = arena_format(&audit->lasting, "%s:%u: %s", name, edit.line, edit.excerpt);
}

static void judge_kernel(Audit *audit, Tally *tally) {
    const char *assembly;
    Edit edit = edit_make_kernel(&audit->scratch, &audit->random, &assembly);
    Error error;
    Original original = {spirv_assemble(&audit->scratch, assembly, strlen(assembly), &error), {.msl = edit.msl}};
    if (!original.module || !spirv_validate(original.module, &error)) {
        fprintf(stderr, "self-audit: a kernel is not valid: %s\n", error.message);
        abort();
    }
    options_set(&original.judgement.options, OPTION_VERSION, 30200);
    original.judgement.target = *options_target(&audit->scratch, &original.judgement.options);
    judge_edit(audit, tally, &original, edit);
}

static void run_edits(Audit *audit, Tally *tally, uint64_t count, bool is_lawful) {
    for (uint64_t turn = 0; tally->tried < count && turn < count * ATTEMPTS_PER_EDIT; turn++) {
        arena_reset(&audit->scratch);
        const Original *original = pick_original(audit, turn % STAGES);
        if (is_lawful && turn % 4 == 3)
            judge_kernel(audit, tally);
        else if (original)
            judge_edit(audit, tally, original,
                       (is_lawful ? edit_rewrite : edit_damage_declaration)(&audit->scratch, original->judgement.msl,
                                                                            &audit->random));
    }
}

static int by_name(const void *first, const void *second) {
    return strcmp(((const Kind *)first)->name, ((const Kind *)second)->name);
}

static void print_verdicts(const uint32_t *counts) {
    const char *separator = "";
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (counts[verdict]) {
            printf("%s%u %s", separator, counts[verdict], verdict_word(verdict));
            separator = ", ";
        }
    }
    putchar('\n');
}

static void print_tally(Tally *tally, const char *title, const char *listed, bool every_kind) {
    printf("\n%s: %u tried (%u compute, %u vertex, %u fragment), %u %s\n  ", title, tally->tried, tally->stages[0],
           tally->stages[1], tally->stages[2], tally->listed, listed);
    print_verdicts(tally->verdicts);
    if (tally->kinds.count)
        qsort(tally->kinds.items, tally->kinds.count, sizeof(Kind), by_name);
    for (const Kind *kind = tally->kinds.items; kind < vector_end(&tally->kinds); kind++) {
        if (!kind->example && !every_kind)
            continue;
        printf("  %s: ", kind->name);
        print_verdicts(kind->verdicts);
        if (kind->example)
            printf("      %s\n", kind->example);
    }
}

AuditResult audit_by_editing(const AuditSettings *settings) {
    Audit audit = {settings, .random = {settings->seed}};
    Tally damaged = {"damaged", verdict_is_proof}, rewritten = {"rewritten", verdict_is_finding};
    gather_originals(&audit);
    run_edits(&audit, &damaged, settings->declarations, false);
    run_edits(&audit, &rewritten, settings->rewrites, true);
    if (settings->declarations)
        print_tally(&damaged, "Damaged declarations", "still proved", false);
    if (settings->rewrites)
        print_tally(&rewritten, "Lawful rewrites", "refuted", true);
    arena_free(&audit.scratch);
    arena_free(&audit.lasting);
    if (rewritten.listed)
        return AUDIT_FAILED;
    return damaged.tried < settings->declarations || rewritten.tried < settings->rewrites ? AUDIT_INCOMPLETE
                                                                                          : AUDIT_PASSED;
}
