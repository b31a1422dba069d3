// A target that dies is forked again by libFuzzer's process, or by AFL++'s fork server. What is left for the supervisor
// is to end hangs, and to start an engine again when the whole of it has gone.
#include "fuzzers/campaign/pool.h"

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

// CPU seconds after which a step is killed. For the translator this only makes a suspect: the triager replays the
// module with the full timeout.
#define TRANSLATOR_PATIENCE 1.0
#define HASTY_TRANSLATOR_PATIENCE 0.2
#define OWN_PATIENCE 2.0
#define BLOCKED_PATIENCE 30.0 // by the clock, on top of the timeout

bool pool_choose(Pool *pool, Error *error) {
    const CampaignSettings *settings = pool->settings;
    const char *library = translator_library(pool->arena, settings->target.translator);
    if (library)
        pool->needs = elf_needs(pool->arena, library);
    bool afl = settings->engine == ENGINE_AFL;
    if (!afl && pool->needs.afl)
        return error_set(error, "%s is instrumented for AFL++; add --engine afl", library);
    if (afl && pool->needs.coverage && !pool->needs.afl)
        return error_set(error, "%s is instrumented for libFuzzer; see `mslfuzz cflags --engine afl`", library);
    if (afl && !process_find(pool->arena, "afl-fuzz"))
        return error_set(error, "afl-fuzz is not on PATH; install AFL++");
    const char *name =
        arena_format(pool->arena, "mslfuzz-%s%s", afl ? "afl" : "libfuzzer", pool->needs.sanitizers ? "-sanitize" : "");
    pool->target = file_shipped(pool->arena, name);
    pool->members = arena_array(pool->arena, PoolMember, settings->jobs);
    return file_exists(pool->target) ||
           error_set(error, "the fuzz target %s is missing: its engine was not installed when mslfuzz was built", name);
}

static void append(Arena *arena, Strings *strings, const char *const *items) {
    for (; *items; items++)
        vector_push(arena, strings, *items);
}

static void libfuzzer_command(const Pool *pool, Arena *arena, uint32_t seed, size_t length, Strings *arguments) {
    const char *folder = pool->shared->folder;
    // Time and memory are watched from outside: libFuzzer's timer and thread do not see the executor. Its entropic
    // schedule searches a list for each feature of each input, which costs many times the translation. Nor does it read
    // what other workers find: only the first to reach something keeps the input, so they divide the corpus among them.
    append(arena, arguments,
           (const char *[]){pool->target, arena_format(arena, "-seed=%u", seed),
                            arena_format(arena, "-max_len=%zu", length), "-len_control=0", "-entropic=0",
                            "-verbosity=0", "-timeout=0", "-rss_limit_mb=0", "-malloc_limit_mb=0", "-detect_leaks=0",
                            "-reload=0", "-use_cmp=0", "-print_funcs=0", "-report_slow_units=1000000",
                            "-exact_artifact_path=/dev/null", NULL});
    if (!pool->settings->target.byte_mutations) // a batch stacks mutations itself, and takes a parent from each call
        vector_push(arena, arguments, "-mutate_depth=1");
    append(arena, arguments,
           (const char *[]){arena_format(arena, "%s/" ENGINE_OUTPUT, folder),
                            arena_format(arena, "%s/" ENGINE_SEEDS, folder), NULL});
}

static void afl_command(const Pool *pool, Arena *arena, uint32_t worker, uint32_t seed, size_t length,
                        Strings *arguments, Strings *environment) {
    const CampaignSettings *settings = pool->settings;
    const char *folder = pool->shared->folder;
    // Instances that share a folder need names of their own, across machines and runs.
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    const char *origin = arena_format(arena, "%s:%s:%u", host, folder, pool->run);
    const char *name = arena_format(arena, "mslfuzz-%08x-%u", (uint32_t)shared_hash(origin, strlen(origin)), worker);
    const char *output =
        settings->sync_folder ? settings->sync_folder : arena_format(arena, "%s/" ENGINE_OUTPUT, folder);
    append(arena, arguments,
           (const char *[]){"afl-fuzz", "-i", arena_format(arena, "%s/" ENGINE_SEEDS, folder), "-o", output, "-S", name,
                            "-s", arena_format(arena, "%u", seed), "-G", arena_format(arena, "%zu", length), "-t",
                            "3600000", "-m", "none", "--", pool->target, NULL});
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

static bool start(Pool *pool, uint32_t worker, Error *error) {
    const CampaignSettings *settings = pool->settings;
    PoolMember *member = &pool->members[worker];
    Arena arena = {0};
    Strings arguments = {0}, environment = {0};
    // Never 0, which asks an engine to pick its own.
    uint32_t seed =
        1 + random_mix(random_mix(settings->seed) + ((uint64_t)worker << 32) + member->starts++) % INT32_MAX;
    size_t length = 2 * pool->largest < SMALLEST_LENGTH_LIMIT ? SMALLEST_LENGTH_LIMIT : 2 * pool->largest;
    length = length < INPUT_LIMIT ? length : INPUT_LIMIT;
    if (settings->engine == ENGINE_AFL)
        afl_command(pool, &arena, worker, seed, length, &arguments, &environment);
    else
        libfuzzer_command(pool, &arena, seed, length, &arguments);
    target_settings_export(&arena, &settings->target, &environment);
    scratch_export(&arena, &pool->scratch, &environment);
    // A sanitizer's report only has to end the process: the triager gets the full one when it replays the module.
    const char *address_options = "ASAN_OPTIONS=abort_on_error=1:symbolize=0:detect_leaks=0:allocator_may_return_null="
                                  "1:malloc_context_size=0:quarantine_size_mb=32";
    append(&arena, &environment,
           (const char *[]){shared_environment(&arena, pool->shared_descriptor, worker), address_options,
                            "UBSAN_OPTIONS=abort_on_error=1:halt_on_error=1:symbolize=0", NULL});
    // A translation frees thousands of small blocks at once, far more than the allocator's cache keeps by default.
    vector_push(&arena, &environment, "GLIBC_TUNABLES=glibc.malloc.tcache_count=1024");
    if (pool->needs.preload)
        vector_push(
            &arena, &environment,
            arena_format(&arena, "%s_PRELOAD=%s", settings->engine == ENGINE_AFL ? "AFL" : "LD", pool->needs.preload));
    vector_push(&arena, &arguments, NULL);
    vector_push(&arena, &environment, NULL);
    member->turn_at_start = pool->shared->workers[worker].turn;
    bool started = group_start(&member->group, &arena, &(ProcessRequest){arguments.items, environment.items}, error);
    arena_free(&arena);
    return started;
}

static double patience(const Pool *pool, Phase phase) {
    double slowdown = pool->needs.sanitizers || pool->needs.preload ? SANITIZER_SLOWDOWN : 1;
    if (phase != PHASE_TRANSLATOR)
        return OWN_PATIENCE;
    if (pool->settings->timeout > 0 && pool->settings->timeout < HASTY_TRANSLATOR_PATIENCE)
        return pool->settings->timeout;
    return slowdown * (pool->hangs < HANGS_BEFORE_HASTE ? TRANSLATOR_PATIENCE : HASTY_TRANSLATOR_PATIENCE);
}

// A worker that is stopped on purpose has not died of its input.
static void stop_member(Pool *pool, uint32_t index) {
    group_stop(&pool->members[index].group);
    pool->shared->workers[index].phase = PHASE_ENGINE;
    pool->shared->workers[index].process = 0;
}

static void watch(Pool *pool, uint32_t index) {
    PoolMember *member = &pool->members[index];
    WorkerState *worker = &pool->shared->workers[index];
    uint64_t turn = worker->turn;
    Phase phase = worker->phase;
    pid_t process = worker->process;
    if (!process)
        return;
    size_t percent = 100 * (process_resident_bytes(process) >> 20) / translator_megabytes(NULL);
    double now = clock_seconds(), cpu = process_processor_seconds(process);
    if (turn != member->turn) {
        bool heavy = percent > (pool->needs.sanitizers || pool->needs.preload ? FATAL_PERCENT / 2 : HEAVY_PERCENT);
        if (heavy && member->was_heavy) {
            stop_member(pool, index);
            pool->restarts++;
        }
        member->was_heavy = heavy && !member->was_heavy;
        member->turn = turn;
        member->since = now;
        member->cpu_since = cpu;
        return;
    }
    member->was_heavy = false;
    if (phase == PHASE_ENGINE) { // AFL++'s mutator runs there
        if (now - member->since > BLOCKED_PATIENCE) {
            stop_member(pool, index);
            pool->restarts++;
            pool->engine_deaths++;
        }
        return;
    }
    bool hangs = cpu - member->cpu_since > patience(pool, phase) ||
                 now - member->since > pool->settings->timeout + BLOCKED_PATIENCE;
    if ((!hangs && percent <= FATAL_PERCENT) || worker->turn != turn)
        return;
    pool->hangs += hangs && phase == PHASE_TRANSLATOR;
    worker->death = random_mix(hangs ? SIGXCPU : SIGKILL);
    member->since = now;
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

static bool reap(Pool *pool, uint32_t index, Error *error) {
    PoolMember *member = &pool->members[index];
    WorkerState *worker = &pool->shared->workers[index];
    group_stop(&member->group);
    worker->process = 0;
    pool->restarts++;
    // With another phase, the next target accounts for the death.
    bool engine_died = worker->phase == PHASE_ENGINE;
    member->idle_starts = worker->turn - member->turn_at_start <= 1 ? member->idle_starts + 1 : 0;
    if (member->idle_starts >= IDLE_START_LIMIT)
        return error_set(error, "the fuzzing engine does not start:\n%s", last_words(pool->arena, &member->group));
    if (engine_died && !member->idle_starts && !pool->engine_deaths++)
        pool->settings->on_warning(arena_format(pool->arena, "the fuzzing engine ended, and is started again:\n%s",
                                                last_words(pool->arena, &member->group)),
                                   pool->settings->context);
    return true;
}

bool pool_tend(Pool *pool, Error *error) {
    for (uint32_t i = 0; i < pool->settings->jobs; i++) {
        Group *group = &pool->members[i].group;
        if (group->leader && !group_read(group) && !reap(pool, i, error))
            return false;
        if (!group->leader && !start(pool, i, error))
            return false;
        watch(pool, i);
    }
    return true;
}

void pool_stop(Pool *pool) {
    for (uint32_t i = 0; i < pool->settings->jobs; i++)
        stop_member(pool, i);
}
