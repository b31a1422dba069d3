#include "oracles/native/metal_compiler.h"

#include "base/process.h"
#include "base/scratch.h"
#include "base/text.h"

#include <regex.h>

#define CONTROL(body) "#include <metal_stdlib>\nusing namespace metal;\nkernel void main0() { " body " }\n"

static const double COMPILE_SECONDS = 120;

const char *metal_outcome_word(MetalOutcome outcome) {
    return outcome == METAL_ACCEPTED ? "accepted" : outcome == METAL_REJECTED ? "rejected" : "no-answer";
}

// From 3.0 the platforms have one language.
static const char *language_standard(Arena *arena, const Target *target) {
    uint32_t major = target->version.value / 10000, minor = target->version.value / 100 % 100;
    return arena_format(arena, "%smetal%u.%u", major >= 3 ? "" : target->ios ? "ios-" : "macos-", major, minor);
}

// Only an error with a line and a column is about the source. Others come from the driver, or from a lost connection.
static const char *find_located_error(const char *text) {
    regex_t pattern;
    regmatch_t matches[2];
    if (regcomp(&pattern, ":[0-9]+:[0-9]+: ((fatal )?error:)", REG_EXTENDED) != 0)
        return NULL;
    bool is_found = regexec(&pattern, text, COUNT_OF(matches), matches, 0) == 0;
    regfree(&pattern);
    return is_found ? text + matches[1].rm_so : NULL;
}

static MetalAnswer run(Arena *arena, Strings command, const Target *target, const char *path, const char *msl) {
    Strings words = {0};
    bool names_file = false;
    for (uint32_t i = 0; i < command.count; i++) {
        const char *word = text_replace(arena, command.items[i], "{std}", language_standard(arena, target));
        word = text_replace(arena, word, "{sdk}", target->ios ? "iphoneos" : "macosx");
        names_file |= strstr(word, "{in}") != NULL;
        vector_push(arena, &words, text_replace(arena, word, "{in}", path));
    }
    vector_push(arena, &words, NULL);
    ProcessRequest request = {words.items, .input = {msl, names_file ? 0 : strlen(msl)}, .timeout = COMPILE_SECONDS};
    ProcessResult result;
    Error error;
    if (!file_write(path, msl, strlen(msl), &error) || !process_run(arena, &request, &result, &error))
        return (MetalAnswer){METAL_NO_ANSWER, arena_format(arena, "%s", error.message)};
    if (result.signal || result.timed_out)
        return (MetalAnswer){METAL_NO_ANSWER, result.timed_out ? "the command ran out of time" : "the command died"};
    if (!result.status)
        return (MetalAnswer){METAL_ACCEPTED};
    const char *said = arena_format(arena, "%s%s", result.errors.data, result.output.data);
    const char *first = find_located_error(said);
    said = first ? first : said;
    return (MetalAnswer){first ? METAL_REJECTED : METAL_NO_ANSWER,
                         *said ? arena_string(arena, said, strcspn(said, "\r\n"))
                               : "the command failed and said nothing"};
}

MetalAnswer metal_compile(Arena *arena, Strings command, const Target *target, const char *msl) {
    Scratch scratch;
    Error error;
    if (!scratch_open(arena, &scratch, &error))
        return (MetalAnswer){METAL_NO_ANSWER, arena_format(arena, "%s", error.message)};
    const char *path = arena_format(arena, "%s/shader.metal", scratch.folder);
    MetalAnswer answer = run(arena, command, target, path, msl);
    if (answer.outcome == METAL_ACCEPTED &&
        run(arena, command, target, path, CONTROL("undeclared();")).outcome != METAL_REJECTED)
        answer = (MetalAnswer){METAL_NO_ANSWER, "the command does not reject a shader that is plainly wrong"};
    else if (answer.outcome == METAL_REJECTED &&
             run(arena, command, target, path, CONTROL("")).outcome != METAL_ACCEPTED)
        answer = (MetalAnswer){METAL_NO_ANSWER,
                               arena_format(arena, "the command fails on an empty kernel too: %s", answer.message)};
    scratch_close(&scratch);
    return answer;
}

bool metal_weigh(Arena *arena, MetalAnswer answer, Verdict verdict, Confirmation *confirmation) {
    bool is_rejected = answer.outcome == METAL_REJECTED;
    bool should_compile = verdict_is_proof(verdict) || verdict == VERDICT_DIVERGENT;
    if (answer.outcome == METAL_NO_ANSWER || !(verdict == VERDICT_ILL_FORMED || (should_compile && is_rejected)))
        return false;
    confirmation->execution = is_rejected != should_compile ? EXECUTION_CONFIRMED : EXECUTION_CONTRADICTED;
    confirmation->message = is_rejected ? arena_format(arena, "the Metal compiler rejects the MSL: %s", answer.message)
                                        : "the Metal compiler accepts the MSL";
    return true;
}
