// A target that dies is replaced by its own standby, or by AFL++'s fork server. What is left for the supervisor is to
// end hangs, and to start an engine again when the whole of it has gone.
#include "fuzzers/campaign/crew.h"

#include "base/clock.h"
#include "base/random.h"
#include "base/text.h"
#include "fuzzers/campaign/folder.h"
#include "translator/translator.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    SMALLEST_LENGTH_LIMIT = 64 << 10, // bytes of a mutant
    IDLE_START_LIMIT = 3,
    HANGS_BEFORE_HASTE = 3,
    SANITIZER_SLOWDOWN = 4,
    // Of translator_megabytes(). A worker that stays above the first has leaked, and is started again. A step that
    // passes the second is killed.
    HEAVY_PERCENT = 44,
    FATAL_PERCENT = 200,
};

// CPU seconds after which a step is killed. For the translator this only makes a suspect: the filer replays the module
// with the full timeout.
#define TRANSLATOR_PATIENCE 1.0
#define HASTY_TRANSLATOR_PATIENCE 0.2
#define OWN_PATIENCE 2.0
#define BLOCKED_PATIENCE 30.0 // by the clock, on top of the timeout

bool crew_choose(Crew *crew, Error *error) {
    const CampaignSettings *settings = crew->settings;
    const char *library = translator_library(crew->arena, settings->target.translator);
    if (library)
        crew->needs = elf_needs(crew->arena, library);
    bool afl = settings->engine == ENGINE_AFL;
    if (!afl && crew->needs.afl)
        return error_set(error, "%s is instrumented for AFL++; add --engine afl", library);
    if (afl && crew->needs.coverage && !crew->needs.afl)
        return error_set(error, "%s is instrumented for libFuzzer; see `mslfuzz cflags --engine afl`", library);
    if (afl && !process_find(crew->arena, "afl-fuzz"))
        return error_set(error, "afl-fuzz is not on PATH; install AFL++");
    const char *name =
        arena_format(crew->arena, "mslfuzz-%s%s", afl ? "afl" : "libfuzzer", crew->needs.sanitizers ? "-sanitize" : "");
    crew->target = file_shipped(crew->arena, name);
    crew->hands = arena_array(crew->arena, Hand, settings->jobs);
    return file_exists(crew->target) ||
           error_set(error, "the fuzz target %s is missing: its engine was not installed when mslfuzz was built", name);
}

static void append(Arena *arena, Strings *strings, const char *const *items) {
    for (; *items; items++)
        vector_push(arena, strings, *items);
}

static void libfuzzer_command(const Crew *crew, Arena *arena, uint32_t seed, size_t length, Strings *arguments) {
    const char *folder = crew->board->folder;
    // Time and memory are watched from outside: libFuzzer's timer and thread would not survive a fork. Its entropic
    // schedule searches a list for each feature of each input, which costs many times the translation.
    append(arena, arguments,
           (const char *[]){crew->target, arena_format(arena, "-seed=%u", seed),
                            arena_format(arena, "-max_len=%zu", length), "-len_control=0", "-entropic=0",
                            "-verbosity=0", "-timeout=0", "-rss_limit_mb=0", "-malloc_limit_mb=0", "-detect_leaks=0",
                            "-reload=5", "-use_cmp=0", "-print_funcs=0", "-report_slow_units=1000000",
                            "-exact_artifact_path=/dev/null", arena_format(arena, "%s/" ENGINE_OUTPUT, folder),
                            arena_format(arena, "%s/" ENGINE_SEEDS, folder), NULL});
}

static void afl_command(const Crew *crew, Arena *arena, uint32_t seat, uint32_t seed, size_t length, Strings *arguments,
                        Strings *environment) {
    const CampaignSettings *settings = crew->settings;
    const char *folder = crew->board->folder;
    // Instances that share a folder need names of their own, across machines and runs.
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const char *origin = arena_format(arena, "%s:%s:%u", host, folder, crew->run);
    const char *name = arena_format(arena, "mslfuzz-%08x-%u", (uint32_t)board_hash(origin, strlen(origin)), seat);
    const char *output =
        settings->sync_folder ? settings->sync_folder : arena_format(arena, "%s/" ENGINE_OUTPUT, folder);
    append(arena, arguments,
           (const char *[]){"afl-fuzz", "-i", arena_format(arena, "%s/" ENGINE_SEEDS, folder), "-o", output, "-S", name,
                            "-s", arena_format(arena, "%u", seed), "-G", arena_format(arena, "%zu", length), "-t",
                            "3600000", "-m", "none", "--", crew->target, NULL});
    append(arena, environment,
           (const char *[]){"AFL_NO_UI=1", "AFL_IGNORE_UNKNOWN_ENVS=1", "AFL_NO_AFFINITY=1", "AFL_SKIP_CPUFREQ=1",
                            "AFL_FAST_CAL=1", "AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1", "AFL_AUTORESUME=1",
                            "AFL_IMPORT_FIRST=1", "AFL_SYNC_TIME=1", NULL});
    if (settings->target.byte_mutations)
        return;
    const char *mutator = file_shipped(arena, "mslfuzz-afl-mutator.so");
    append(arena, environment,
           (const char *[]){arena_format(arena, "AFL_CUSTOM_MUTATOR_LIBRARY=%s", mutator), "AFL_CUSTOM_MUTATOR_ONLY=1",
                            NULL});
}

static bool start(Crew *crew, uint32_t seat, Error *error) {
    const CampaignSettings *settings = crew->settings;
    Hand *hand = &crew->hands[seat];
    Arena arena = {0};
    Strings arguments = {0}, environment = {0};
    // Never 0, which asks an engine to pick its own.
    uint32_t seed = 1 + random_mix(random_mix(settings->seed) + ((uint64_t)seat << 32) + hand->starts++) % INT32_MAX;
    size_t length = 2 * crew->largest < SMALLEST_LENGTH_LIMIT ? SMALLEST_LENGTH_LIMIT : 2 * crew->largest;
    length = length < INPUT_LIMIT ? length : INPUT_LIMIT;
    if (settings->engine == ENGINE_AFL)
        afl_command(crew, &arena, seat, seed, length, &arguments, &environment);
    else
        libfuzzer_command(crew, &arena, seed, length, &arguments);
    target_settings_export(&arena, &settings->target, &environment);
    // A sanitizer's report only has to end the process: the filer gets the full one when it replays the module.
    const char *address_options = "ASAN_OPTIONS=abort_on_error=1:symbolize=0:detect_leaks=0:allocator_may_return_null="
                                  "1:malloc_context_size=0:quarantine_size_mb=32";
    append(&arena, &environment,
           (const char *[]){board_invitation(&arena, crew->board_descriptor, seat), address_options,
                            arena_format(&arena, "TMPDIR=%s/" ENGINE_FOLDER, crew->board->folder),
                            "UBSAN_OPTIONS=abort_on_error=1:halt_on_error=1:symbolize=0", NULL});
    // A translation frees thousands of small blocks at once, far more than the allocator's cache keeps by default.
    vector_push(&arena, &environment, "GLIBC_TUNABLES=glibc.malloc.tcache_count=1024");
    if (crew->needs.preload)
        vector_push(
            &arena, &environment,
            arena_format(&arena, "%s_PRELOAD=%s", settings->engine == ENGINE_AFL ? "AFL" : "LD", crew->needs.preload));
    vector_push(&arena, &arguments, NULL);
    vector_push(&arena, &environment, NULL);
    hand->turn_at_start = crew->board->seats[seat].turn;
    bool started = group_start(&hand->group, &arena, &(ProcessRequest){arguments.items, environment.items}, error);
    arena_free(&arena);
    return started;
}

static double patience(const Crew *crew, Phase phase) {
    double slowdown = crew->needs.sanitizers || crew->needs.preload ? SANITIZER_SLOWDOWN : 1;
    if (phase != PHASE_TRANSLATOR)
        return OWN_PATIENCE;
    if (crew->settings->timeout > 0 && crew->settings->timeout < HASTY_TRANSLATOR_PATIENCE)
        return crew->settings->timeout;
    return slowdown * (crew->hangs < HANGS_BEFORE_HASTE ? TRANSLATOR_PATIENCE : HASTY_TRANSLATOR_PATIENCE);
}

// A worker that is stopped on purpose has not died of its input.
static void dismiss(Crew *crew, uint32_t index) {
    group_stop(&crew->hands[index].group);
    crew->board->seats[index].phase = PHASE_ENGINE;
    crew->board->seats[index].process = 0;
}

static void watch(Crew *crew, uint32_t index) {
    Hand *hand = &crew->hands[index];
    Seat *seat = &crew->board->seats[index];
    uint64_t turn = seat->turn;
    Phase phase = seat->phase;
    pid_t process = seat->process;
    if (!process)
        return;
    size_t percent = 100 * (process_resident_bytes(process) >> 20) / translator_megabytes(NULL);
    double now = clock_seconds(), cpu = process_processor_seconds(process);
    if (turn != hand->turn) {
        bool heavy = percent > (crew->needs.sanitizers || crew->needs.preload ? FATAL_PERCENT / 2 : HEAVY_PERCENT);
        if (heavy && hand->was_heavy) {
            dismiss(crew, index);
            crew->restarts++;
        }
        hand->was_heavy = heavy && !hand->was_heavy;
        hand->turn = turn;
        hand->since = now;
        hand->cpu_since = cpu;
        return;
    }
    hand->was_heavy = false;
    if (phase == PHASE_ENGINE) { // AFL++'s mutator runs there
        if (now - hand->since > BLOCKED_PATIENCE) {
            dismiss(crew, index);
            crew->restarts++;
            crew->engine_deaths++;
        }
        return;
    }
    bool hangs =
        cpu - hand->cpu_since > patience(crew, phase) || now - hand->since > crew->settings->timeout + BLOCKED_PATIENCE;
    if ((!hangs && percent <= FATAL_PERCENT) || seat->turn != turn)
        return;
    crew->hangs += hangs && phase == PHASE_TRANSLATOR;
    seat->death = random_mix(hangs ? SIGXCPU : SIGKILL);
    hand->since = now;
    kill(process, SIGKILL);
}

// The end of what an engine printed, without AFL++'s colours.
static const char *last_words(Arena *arena, const Group *group) {
    enum { LENGTH = 800 };
    Text text = {arena};
    const char *at = group->tail + (group->tail_length > LENGTH ? group->tail_length - LENGTH : 0);
    while (*at) {
        size_t plain = strcspn(at, "\033\017");
        text_append_span(&text, at, plain);
        at += plain;
        at += *at == '\033' ? strcspn(at, "mhlB") : 0;
        at += *at != '\0';
    }
    return text_string(&text);
}

static bool bury(Crew *crew, uint32_t index, Error *error) {
    Hand *hand = &crew->hands[index];
    Seat *seat = &crew->board->seats[index];
    group_stop(&hand->group);
    seat->process = 0;
    crew->restarts++;
    // With another phase, the next target accounts for the death.
    bool engine_died = seat->phase == PHASE_ENGINE;
    hand->idle_starts = seat->turn - hand->turn_at_start <= 1 ? hand->idle_starts + 1 : 0;
    if (hand->idle_starts >= IDLE_START_LIMIT)
        return error_set(error, "the fuzzing engine does not start:\n%s", last_words(crew->arena, &hand->group));
    if (engine_died && !hand->idle_starts && !crew->engine_deaths++)
        crew->settings->on_warning(arena_format(crew->arena, "the fuzzing engine ended, and is started again:\n%s",
                                                last_words(crew->arena, &hand->group)),
                                   crew->settings->context);
    return true;
}

bool crew_tend(Crew *crew, Error *error) {
    for (uint32_t i = 0; i < crew->settings->jobs; i++) {
        Group *group = &crew->hands[i].group;
        if (group->leader && !group_read(group) && !bury(crew, i, error))
            return false;
        if (!group->leader && !start(crew, i, error))
            return false;
        watch(crew, i);
    }
    return true;
}

void crew_stop(Crew *crew) {
    for (uint32_t i = 0; i < crew->settings->jobs; i++)
        dismiss(crew, i);
}
