// The oracle against real execution, on generated modules.
//
// On a translator's real output, each of the oracle's two interpreters must predict what the real run leaves. On
// correct output with one token damaged, execution must contradict no verdict.
#include "base/clock.h"
#include "bench/audit/audit.h"
#include "bench/audit/damage.h"
#include "oracles/native/confirm.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUND = 200, DAMAGED_INPUTS = 3, BARREN_ROUNDS = 3 };

#define HANG_SECONDS 0.1

typedef struct {
    const char *text;
    uint32_t count;
} Reason;

typedef struct {
    uint32_t tried, tested;
    uint32_t counts[VERDICT_COUNT][EXECUTION_CONTRADICTED + 1];
    uint32_t spirv_compared, msl_compared, disagreements;
    Vector(Reason) reasons; // for "not-run"
} Tally;

typedef struct {
    const AuditSettings *settings;
    Arena lasting, round;
    Tally real, broken;
} Audit;

typedef struct {
    uint64_t seed;
    const char *change; // NULL for real output
    const SpirvModule *module;
    Judgement judgement;
} Subject;

typedef Vector(Subject *) Subjects;

static bool passes(Verdict verdict) {
    return verdict_exit_status(verdict) == 0;
}

// Messages are counted up to their first number, so that those of one kind fall together.
static void count_reason(Audit *audit, Tally *tally, const char *message) {
    const char *detail = strstr(message, "lacking: ");
    message = detail ? detail + strlen("lacking: ") : message;
    size_t length = strcspn(message, ";");
    for (size_t i = 1; i < length; i++)
        if (isdigit((unsigned char)message[i]) && !isalpha((unsigned char)message[i - 1]))
            length = i;
    const char *text = arena_format(&audit->round, "%s%.*s", detail ? "clang++: " : "", (int)length, message);
    for (uint32_t i = 0; i < tally->reasons.count; i++) {
        if (strcmp(tally->reasons.items[i].text, text) == 0) {
            tally->reasons.items[i].count++;
            return;
        }
    }
    vector_push(&audit->lasting, &tally->reasons, (Reason){arena_format(&audit->lasting, "%s", text), 1});
}

static void record(Audit *audit, Tally *tally, const Subject *subject, const Confirmation *confirmation) {
    const OracleResult *result = &subject->judgement.result;
    Execution execution = confirmation->execution;
    tally->counts[result->verdict][execution]++;
    tally->tested += execution != EXECUTION_NOT_RUN;
    tally->spirv_compared += confirmation->inputs > 0;
    tally->msl_compared += confirmation->predicted > 0;
    if (execution == EXECUTION_NOT_RUN && verdict_exit_status(result->verdict) < 2)
        count_reason(audit, tally, confirmation->message);
    if (execution != EXECUTION_CONTRADICTED && !confirmation->spirv_surprise && !confirmation->msl_surprise)
        return;
    tally->disagreements++;
    const char *name = arena_format(&audit->round, "%s-%" PRIu64, subject->change ? "damaged" : "real", subject->seed);
    printf("%s (%s): %s %s\n", name, subject->change ? subject->change : "as translated", verdict_word(result->verdict),
           result->key.text ? result->key.text : "");
    if (execution == EXECUTION_CONTRADICTED)
        printf("  contradicted: %s\n", confirmation->message);
    if (confirmation->spirv_surprise)
        printf("  on the device: %s\n", confirmation->spirv_surprise);
    if (confirmation->msl_surprise)
        printf("  through clang++: %s\n", confirmation->msl_surprise);
    fflush(stdout);
    audit_keep(audit->settings, &audit->round, name, subject->module, &subject->judgement);
}

// Returns the subjects that were judged right and ran alike.
static Subjects examine(Audit *audit, Tally *tally, Subjects subjects, uint32_t inputs) {
    ConfirmCase *cases = arena_array(&audit->round, ConfirmCase, subjects.count);
    for (uint32_t i = 0; i < subjects.count; i++) {
        const Judgement *judgement = &subjects.items[i]->judgement;
        cases[i] = (ConfirmCase){{subjects.items[i]->module, NULL, .target = &judgement->target, .msl = judgement->msl},
                                 &judgement->result};
    }
    confirm_cases(&audit->round,
                  &(ConfirmSettings){.hang_seconds = HANG_SECONDS, .inputs = inputs, .seed = audit->settings->seed},
                  cases, subjects.count);
    Subjects sound = {0};
    for (uint32_t i = 0; i < subjects.count; i++) {
        uint32_t before = tally->disagreements;
        record(audit, tally, subjects.items[i], &cases[i].confirmation);
        if (passes(subjects.items[i]->judgement.result.verdict) &&
            cases[i].confirmation.execution == EXECUTION_CONFIRMED && tally->disagreements == before)
            vector_push(&audit->round, &sound, subjects.items[i]);
    }
    return sound;
}

static Subject *judge(Audit *audit, Subject subject, const char *msl) {
    JudgeRequest request = {subject.module, .msl = msl, .solver_seconds = SOLVER_SECONDS};
    worker_judge(audit->settings->worker, &audit->round, &request, &subject.judgement);
    return arena_copy(&audit->round, &subject, sizeof subject);
}

static Subjects generate(Audit *audit, uint64_t count) {
    Subjects subjects = {0};
    while (subjects.count < count) {
        uint64_t seed = audit->settings->seed + audit->real.tried++;
        Subject *subject =
            judge(audit, (Subject){seed, NULL, audit_generate(audit->settings, &audit->round, seed)}, NULL);
        vector_push(&audit->round, &subjects, subject);
    }
    return subjects;
}

static Subjects damage(Audit *audit, Subjects sound, uint64_t count) {
    Subjects subjects = {0};
    for (uint32_t i = 0; i < sound.count && subjects.count < count; i++) {
        Subject subject = *sound.items[i];
        const char *msl = damage_msl(&audit->round, subject.judgement.msl, &(Random){subject.seed}, &subject.change);
        if (!msl)
            continue;
        audit->broken.tried++;
        Subject *judged = judge(audit, subject, msl);
        vector_push(&audit->round, &subjects, judged);
    }
    return subjects;
}

static uint64_t missing(uint64_t wanted, uint64_t done) {
    return wanted > done ? wanted - done : 0;
}

// False if time runs out, or the rounds stop making progress, as they do without a device or a compiler.
static bool run_rounds(Audit *audit) {
    double start = clock_seconds();
    for (uint32_t barren = 0; barren < BARREN_ROUNDS;) {
        uint64_t modules = missing(audit->settings->modules, audit->real.msl_compared);
        uint64_t damaged = missing(audit->settings->damaged, audit->broken.tested);
        if (!modules && !damaged)
            return true;
        if (audit->settings->seconds && clock_seconds() - start > (double)audit->settings->seconds)
            return false;
        // Some are declined or cannot be run, and every round pays for a compilation, so ask for more than is missing.
        uint64_t count = (modules > damaged ? modules : damaged) * 3 / 2 + 10;
        Subjects sound = examine(audit, &audit->real, generate(audit, count < ROUND ? count : ROUND), 1);
        examine(audit, &audit->broken, damage(audit, sound, damaged ? damaged * 3 / 2 + 5 : 0), DAMAGED_INPUTS);
        arena_reset(&audit->round);
        bool stuck = modules == missing(audit->settings->modules, audit->real.msl_compared) &&
                     damaged == missing(audit->settings->damaged, audit->broken.tested);
        barren = stuck ? barren + 1 : 0;
    }
    return false;
}

static int by_count(const void *first, const void *second) {
    return (int)((const Reason *)second)->count - (int)((const Reason *)first)->count;
}

static void print_tally(const char *title, Tally *tally) {
    printf("\n%s: %u tried, %u verdicts tested, %u disagreements\n", title, tally->tried, tally->tested,
           tally->disagreements);
    printf("  interpreters compared: SPIR-V on %u, MSL on %u\n", tally->spirv_compared, tally->msl_compared);
    printf("  %-12s %10s %13s %8s\n", "verdict", "confirmed", "contradicted", "not-run");
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        const uint32_t *counts = tally->counts[verdict];
        if (counts[EXECUTION_CONFIRMED] || counts[EXECUTION_CONTRADICTED] || counts[EXECUTION_NOT_RUN])
            printf("  %-12s %10u %13u %8u\n", verdict_word(verdict), counts[EXECUTION_CONFIRMED],
                   counts[EXECUTION_CONTRADICTED], counts[EXECUTION_NOT_RUN]);
    }
    if (tally->reasons.count)
        qsort(tally->reasons.items, tally->reasons.count, sizeof(Reason), by_count);
    for (uint32_t i = 0; i < tally->reasons.count; i++)
        printf("  not run, %4u: %s\n", tally->reasons.items[i].count, tally->reasons.items[i].text);
}

AuditResult audit_by_execution(const AuditSettings *settings) {
    Audit audit = {settings};
    bool complete = run_rounds(&audit);
    print_tally("Real output", &audit.real);
    print_tally("Damaged output", &audit.broken);
    arena_free(&audit.round);
    arena_free(&audit.lasting);
    if (audit.real.disagreements || audit.broken.disagreements)
        return AUDIT_FAILED;
    return complete ? AUDIT_PASSED : AUDIT_INCOMPLETE;
}
