// The worker program: `mslfuzz-worker TIMEOUT [SPEC]`, with its parent's socket as standard input. wire.h has the
// protocol. Whatever the translator prints goes to the parent's log.
#include "translator/crash.h"
#include "worker/program/coverage.h"
#include "worker/steps.h"
#include "worker/wire.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

static bool report(int channel, Arena *arena, Progress progress, Judgement *judgement) {
    Wire wire = wire_writer(arena);
    wire_progress(&wire, &progress, judgement);
    return wire_send(&wire, channel);
}

static bool serve(int channel, Arena *arena, Translator *translator) {
    Wire wire;
    if (!wire_receive(&wire, arena, channel))
        return false;
    JudgeRequest request = {0};
    Judgement judgement = {0};
    Error error = {"the request was garbled"};
    wire_request(&wire, &request, &error);
    if (request.coverage)
        coverage_clear();
    if (!request.module)
        judgement.result = (OracleResult){VERDICT_INVALID, .message = error.message};
    else if (judge_admit(arena, translator, &request, &judgement) &&
             report(channel, arena, PROGRESS_ADMITTED, &judgement) &&
             judge_translate(arena, translator, &request, &judgement) &&
             report(channel, arena, PROGRESS_TRANSLATED, &judgement))
        judge_rule(arena, &request, &judgement);
    judgement.coverage = coverage_read(arena, request.coverage);
    return report(channel, arena, PROGRESS_DONE, &judgement);
}

int main(int count, char **arguments) {
    if (count < 2 || isatty(STDIN_FILENO)) {
        fputs("This program is started by mslfuzz.\n", stderr);
        return 2;
    }
    // A translator that reads its standard input must not eat the requests.
    int channel = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    crash_install_handler();

    Error error;
    Translator *translator = count > 2 ? translator_open(arguments[2], &error) : NULL;
    Greeting greeting = {.name = translator ? translator->name : "",
                         .failure = count > 2 && !translator ? error.message : NULL};
    if (translator)
        translator->timeout = strtod(arguments[1], NULL);

    Arena arena = {0};
    Wire wire = wire_writer(&arena);
    wire_greeting(&wire, &greeting);
    if (wire_send(&wire, channel) && !greeting.failure)
        while (serve(channel, &arena, translator))
            arena_reset(&arena);
    arena_free(&arena);
    translator_close(translator);
    return 0;
}
