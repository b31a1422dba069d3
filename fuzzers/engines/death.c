// A fuzz target's last words.
#include "fuzzers/engines/death.h"

#include "base/random.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { STACK_DEPTH = 24, TELLING_FRAMES = 2, SIGNAL_STACK_SIZE = 256 << 10, KEY_FRAMES = 6 };

void death_by_error(const Error *error) {
    fprintf(stderr, "mslfuzz: %s\n", error->message);
    _exit(2);
}

// Fuzzing services group crashes by their innermost frames. These functions spell a hash of the key on the stack, four
// bits a frame.
static void spell(uint64_t hash, uint32_t frames);

#define DIGITS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(a) X(b) X(c) X(d) X(e) X(f)
#define X(digit)                                                                                            \
    static __attribute__((noinline, optnone)) void mistranslation_##digit(uint64_t hash, uint32_t frames) { \
        if (!frames)                                                                                        \
            abort();                                                                                        \
        spell(hash, frames);                                                                                \
    }
DIGITS(X)
#undef X

static __attribute__((nodebug, always_inline)) inline void spell(uint64_t hash, uint32_t frames) {
    static void (*const digits[])(uint64_t, uint32_t) = {
#define X(digit) mistranslation_##digit,
        DIGITS(X)
#undef X
    };
    digits[hash % COUNT_OF(digits)](hash / COUNT_OF(digits), frames - 1);
}

static void print_plain(const char *label, const char *text) {
    fputs(label, stderr);
    for (; *text; text++)
        fputc(*text >= ' ' && *text <= '~' ? *text : '?', stderr);
    fputc('\n', stderr);
}

void death_by_finding(const OracleResult *result) {
    fprintf(stderr, "==%d== ERROR: mslfuzz: the translation is %s\n", getpid(), verdict_word(result->verdict));
    print_plain("  ", result->message ? result->message : "");
    print_plain("DEDUP_TOKEN: ", result->key.text);
    fputs("Run `mslfuzz triage` on the saved input for a small repro and a report.\n", stderr);
    spell(shared_hash(result->key.text, strlen(result->key.text)), KEY_FRAMES);
    abort();
}

static WorkerState *watched_worker; // a signal handler has no other way to it

// Hashes the innermost frames in this program, or in libraries other than the system's. 0 if there are none.
static uint64_t hash_frames(void *const *frames, int count, bool in_program) {
    Dl_info program, frame;
    uint64_t hash = 0;
    dladdr(&watched_worker, &program);
    for (int i = 0, taken = 0; i < count && taken < TELLING_FRAMES; i++) {
        if (!dladdr(frames[i], &frame) || (frame.dli_fbase == program.dli_fbase) != in_program ||
            strstr(frame.dli_fname, "/libc.so") || strstr(frame.dli_fname, "/libstdc++.so"))
            continue;
        hash = random_mix(hash + ((char *)frames[i] - (char *)frame.dli_fbase));
        taken++;
    }
    return hash;
}

// Not all of this is safe in a handler. At worst it hangs, and the supervisor then kills the process.
static __attribute__((noinline)) uint64_t death_cause(int number) {
    enum { OWN_FRAMES = 2 }; // this and the handler
    void *frames[STACK_DEPTH];
    int count = backtrace(frames, STACK_DEPTH) - OWN_FRAMES;
    // A sanitizer's own frames are in the program, so a library's tell more.
    uint64_t hash = hash_frames(frames + OWN_FRAMES, count, false);
    return random_mix(number + (hash ? hash : hash_frames(frames + OWN_FRAMES, count, true)));
}

static void on_fatal_signal(int number) {
    watched_worker->death = random_mix(number);
    watched_worker->death = death_cause(number);
    kill(getpid(), SIGKILL);
}

void death_watch(WorkerState *worker) {
    static char stack[SIGNAL_STACK_SIZE];
    void *frame;
    backtrace(&frame, 1); // its first call loads a library
    watched_worker = worker;
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    struct sigaction action = {.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK | SA_RESETHAND};
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        sigaction(fatal[i], &action, NULL);
}
