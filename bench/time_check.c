// Times the two parts of `check --metal` apart, with the default options. Usage: time-check MODULE METAL
#include "base/clock.h"
#include "oracles/oracle.h"
#include "spirv/load.h"
#include "spirv/tools.h"
#include "translator/options.h"

#include <stdio.h>
#include <sys/resource.h>

static int fail(const Error *error) {
    fprintf(stderr, "time-check: %s\n", error->message);
    return 2;
}

int main(int count, char **arguments) {
    Error error = {"usage: time-check MODULE METAL"};
    Arena arena = {0};
    Bytes msl;
    LoadSettings settings = {.worker_validates = true, .unguarded = true};
    const SpirvModule *module = count == 3 ? spirv_load(&arena, arguments[1], &settings, &error) : NULL;
    if (!module || !file_read(&arena, arguments[2], SPIRV_TEXT_LIMIT, &msl, &error))
        return fail(&error);
    // The oracle goes first, so that the peak of memory is its own.
    OracleResult result;
    struct rusage usage;
    double start = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    oracle_judge(
        &arena,
        &(OracleRequest){module, NULL, .target = options_target(&arena, &(Options){0}), .msl = (const char *)msl.data},
        &result);
    double judged = clock_read(CLOCK_PROCESS_CPUTIME_ID);
    getrusage(RUSAGE_SELF, &usage);
    if (!spirv_validate(module, &error))
        return fail(&error);
    printf("{\"verdict\": \"%s\", \"oracle_seconds\": %f, \"oracle_megabytes\": %f, \"validator_seconds\": %f}\n",
           verdict_word(result.verdict), judged - start, (double)usage.ru_maxrss / 1024,
           clock_read(CLOCK_PROCESS_CPUTIME_ID) - judged);
    arena_free(&arena);
    return 0;
}
