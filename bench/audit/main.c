// The self-audit: the oracle against real execution, on generated modules. docs/confirm.md explains its figures.
//
// On a translator's real output, each of the oracle's two interpreters must predict what the real run leaves. On
// correct output with one token damaged, execution must contradict no verdict.
#include "base/clock.h"
#include "base/file.h"
#include "bench/audit/damage.h"
#include "fuzzers/mutate/mutate.h"
#include "oracles/native/confirm.h"
#include "worker/worker.h"

#include <ctype.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROUND = 200, FEWEST_INSTRUCTIONS = 20, DAMAGED_INPUTS = 3, BARREN_ROUNDS = 3, EXIT_CANNOT_RUN = 125 };

#define SOLVER_SECONDS 0.25
#define HANG_SECONDS 0.1

static const char usage[] =
    "usage: self-audit [--seed N] [--translator SPEC] [FLAGS]\n"
    "  --modules N       how many modules both interpreters are compared on (5000)\n"
    "  --damaged N       how many damaged outputs get a verdict that execution can test (2000)\n"
    "  --instructions N  the size of the largest module (120)\n"
    "  --time SECONDS    start no further round of modules after this long\n"
    "  --out DIR         where the module and the MSL of each disagreement are kept\n";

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
    uint64_t modules, damaged, seed, instructions, seconds;
    const char *translator, *out;
    Arena lasting, round;
    Worker *worker;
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

static void keep(Audit *audit, const Subject *subject, const char *name) {
    Arena *arena = &audit->round;
    Words words = spirv_write(arena, subject->module);
    const char *msl = subject->judgement.msl;
    Error error;
    if (!file_make_folder(audit->out, &error) ||
        !file_write(arena_format(arena, "%s/%s.spv", audit->out, name), words.items, words.count * sizeof(uint32_t),
                    &error) ||
        !file_write(arena_format(arena, "%s/%s.metal", audit->out, name), msl, strlen(msl), &error))
        fprintf(stderr, "self-audit: %s\n", error.message);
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
    if (audit->out)
        keep(audit, subject, name);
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
                  &(ConfirmSettings){.hang_seconds = HANG_SECONDS, .inputs = inputs, .seed = audit->seed}, cases,
                  subjects.count);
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
    worker_judge(audit->worker, &audit->round, &request, &subject.judgement);
    return arena_copy(&audit->round, &subject, sizeof subject);
}

static Subjects generate(Audit *audit, uint64_t count) {
    Subjects subjects = {0};
    while (subjects.count < count) {
        uint64_t seed = audit->seed + audit->real.tried++;
        uint32_t size = FEWEST_INSTRUCTIONS + random_mix(seed) % (audit->instructions - FEWEST_INSTRUCTIONS + 1);
        Subject *subject =
            judge(audit, (Subject){seed, NULL, mutate_generate(&audit->round, seed, size, &(MutateSettings){0})}, NULL);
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
        uint64_t modules = missing(audit->modules, audit->real.msl_compared);
        uint64_t damaged = missing(audit->damaged, audit->broken.tested);
        if (!modules && !damaged)
            return true;
        if (audit->seconds && clock_seconds() - start > (double)audit->seconds)
            return false;
        // Some are declined or cannot be run, and every round pays for a compilation, so ask for more than is missing.
        uint64_t count = (modules > damaged ? modules : damaged) * 3 / 2 + 10;
        Subjects sound = examine(audit, &audit->real, generate(audit, count < ROUND ? count : ROUND), 1);
        examine(audit, &audit->broken, damage(audit, sound, damaged ? damaged * 3 / 2 + 5 : 0), DAMAGED_INPUTS);
        arena_reset(&audit->round);
        bool stuck = modules == missing(audit->modules, audit->real.msl_compared) &&
                     damaged == missing(audit->damaged, audit->broken.tested);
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

static bool read_number(const char *text, uint64_t *number) {
    char *end;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && *end == '\0';
}

static bool read_flags(Audit *audit, int count, char **words) {
    static const struct option flags[] = {
        {"modules", required_argument, NULL, 0}, {"damaged", required_argument, NULL, 1},
        {"seed", required_argument, NULL, 2},    {"instructions", required_argument, NULL, 3},
        {"time", required_argument, NULL, 4},    {"translator", required_argument, NULL, 't'},
        {"out", required_argument, NULL, 'o'},   {0}};
    uint64_t *numbers[] = {&audit->modules, &audit->damaged, &audit->seed, &audit->instructions, &audit->seconds};
    for (int flag; (flag = getopt_long(count, words, "", flags, NULL)) != -1;) {
        if (flag == 't')
            audit->translator = optarg;
        else if (flag == 'o')
            audit->out = optarg;
        else if (flag == '?' || !read_number(optarg, numbers[flag]))
            return false;
    }
    return optind == count && audit->instructions >= FEWEST_INSTRUCTIONS && audit->instructions <= UINT16_MAX;
}

int main(int count, char **words) {
    Audit audit = {.modules = 5000, .damaged = 2000, .seed = 1, .instructions = 120, .translator = "spirv-cross"};
    if (!read_flags(&audit, count, words)) {
        fputs(usage, stderr);
        return 2;
    }
    Error error;
    audit.worker = worker_start(audit.translator, 0, &error);
    if (!audit.worker) {
        fprintf(stderr, "self-audit: %s\n", error.message);
        return 2;
    }
    printf("translator: %s\n", worker_translator_name(audit.worker));
    bool complete = run_rounds(&audit);
    worker_stop(audit.worker);
    print_tally("Real output", &audit.real);
    print_tally("Damaged output", &audit.broken);
    arena_free(&audit.round);
    arena_free(&audit.lasting);
    if (audit.real.disagreements || audit.broken.disagreements)
        return 1;
    if (!complete)
        fputs("self-audit: fewer cases were run than were asked for\n", stderr);
    return complete ? 0 : EXIT_CANNOT_RUN;
}
