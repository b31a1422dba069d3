// Backtraces are printed in the sanitizers' form, "#0 0xADDRESS (FILE+0xOFFSET)", so that one reader serves for both.
// Offsets do not move with address space randomization; names are looked up afterwards, by the survivor.
#include "translator/crash.h"

#include "base/file.h"
#include "base/text.h"
#include "translator/elf.h"
#include "translator/spirv_cross/spirv_cross.h"

#include <ctype.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { FRAME_LIMIT = 128, KEY_FRAMES = 3, RECURSION_REPEATS = 8, LOG_LINES = 48 };

static void crash_print_backtrace(void) {
    void *frames[FRAME_LIMIT];
    int count = backtrace(frames, FRAME_LIMIT);
    for (int i = 0; i < count; i++) {
        Dl_info place;
        if (!dladdr(frames[i], &place))
            continue;
        char line[4200];
        int length = snprintf(line, sizeof line, "    #%d %p (%.4096s+0x%tx)\n", i, frames[i], place.dli_fname,
                              (char *)frames[i] - (char *)place.dli_fbase);
        file_write_all(STDERR_FILENO, line, length);
    }
}

static void on_fatal_signal(int signal) {
    crash_print_backtrace();
    raise(signal);
}

void crash_install_handler(void) {
    // The first backtrace loads the unwinder, which a damaged heap might not allow later.
    backtrace((void *[1]){0}, 1);
    stack_t stack = {.ss_size = 1 << 17};
    stack.ss_sp = mmap(NULL, stack.ss_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(fatal); i++) {
        struct sigaction action;
        if (sigaction(fatal[i], NULL, &action) != 0 || action.sa_handler != SIG_DFL)
            continue;
        if (fatal[i] == SIGSEGV && stack.ss_sp != MAP_FAILED)
            sigaltstack(&stack, NULL);
        action = (struct sigaction){.sa_handler = on_fatal_signal, .sa_flags = SA_ONSTACK | SA_RESETHAND};
        sigaction(fatal[i], &action, NULL);
    }
}

static bool holds_any(const char *text, const char *const *parts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (strstr(text, parts[i]))
            return true;
    return false;
}

typedef struct {
    Strings library; // frames in shared libraries other than the runtimes
    Strings program; // and in the program, where the reference translator lives
    Text log;        // with the names put in
} Stack;

// Keeps a frame of the translator, and returns its name; NULL for any other line.
static const char *read_frame(Arena *arena, const char *line, Stack *stack) {
    static const char *const runtimes[] = {"/libc.so", "/libm.so",  "/libstdc++",   "/libc++",   "/libgcc_s",
                                           "/libasan", "/libubsan", "/libclang_rt", "linux-vdso"};
    static const char *const scaffolding[] = {"std::",       "__gnu_cxx::",     "__asan",  "__ubsan",
                                              "__sanitizer", "__interceptor",   "__cxa_",  "__clang_",
                                              "crash_print", "on_fatal_signal", "fuzzer::"};
    const char *open = strchr(line, '('), *plus = NULL, *named = strstr(line, " in "), *name = NULL;
    for (const char *next = line; (next = strstr(next, "+0x")); next++)
        plus = next;
    bool in_library = true;
    if (named && (!open || named < open)) {
        name = arena_string(arena, named + 4, strcspn(named + 4, "(< "));
        in_library = spirv_cross_owns_frame(name);
    } else if (open && plus > open) {
        const char *path = arena_string(arena, open + 1, plus - open - 1);
        if (holds_any(path, runtimes, COUNT_OF(runtimes)))
            return NULL;
        uint64_t offset = strtoull(plus + 1, NULL, 16);
        in_library = strstr(path, ".so");
        name = elf_function(arena, path, offset);
        name = name ? name : arena_format(arena, "0x%llx", (unsigned long long)offset);
    }
    const char *kept =
        name && !holds_any(name, scaffolding, COUNT_OF(scaffolding)) ? spirv_cross_frame_name(name) : NULL;
    Strings *frames = in_library ? &stack->library : &stack->program;
    if (kept)
        vector_push(arena, frames, kept);
    return name;
}

// Only the first stack counts: a sanitizer goes on to show where the memory came from.
static Stack read_stack(Arena *arena, const char *log) {
    Stack stack = {.log = {arena}}, later = {0};
    uint32_t stacks = 0;
    for (uint32_t lines = 0; *log && lines < 4 * FRAME_LIMIT; lines++, log += *log == '\n') {
        const char *line = arena_string(arena, log, strcspn(log, "\n")), *start = line + strspn(line, " ");
        log += strlen(line);
        bool is_frame = start[0] == '#' && isdigit((unsigned char)start[1]);
        stacks += is_frame && start[1] == '0';
        const char *name = is_frame ? read_frame(arena, line, stacks > 1 ? &later : &stack) : NULL;
        if (lines < LOG_LINES)
            text_format(&stack.log, "%s%s%s\n", line, name ? " " : "", name ? name : "");
    }
    return stack;
}

static int compare_strings(const void *left, const void *right) {
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// Where a runaway recursion meets the end of the stack is chance, so it is known by the functions that repeat.
static Strings repeated_frames(Arena *arena, Strings frames) {
    Strings repeated = {0};
    if (frames.count < FRAME_LIMIT / 2)
        return repeated;
    const char **sorted = arena_copy(arena, frames.items, frames.count * sizeof *frames.items);
    qsort(sorted, frames.count, sizeof *sorted, compare_strings);
    for (uint32_t i = 1, run = 1; i < frames.count; i++) {
        run = strcmp(sorted[i], sorted[i - 1]) == 0 ? run + 1 : 1;
        if (run == RECURSION_REPEATS)
            vector_push(arena, &repeated, sorted[i]);
    }
    return repeated;
}

// The first line of the text, with each number as N.
static const char *without_numbers(Arena *arena, const char *text) {
    Text result = {arena};
    while (*text && *text != '\n' && result.length < 100) {
        size_t digits =
            isdigit((unsigned char)*text) ? strspn(text, text[1] == 'x' ? "0123456789abcdefx" : "0123456789") : 0;
        text_append_span(&result, digits ? "N" : text, 1);
        text += digits ? digits : 1;
    }
    return text_string(&result);
}

// What a sanitizer calls the fault, or NULL.
static const char *sanitizer_finding(Arena *arena, const char *log) {
    static const char undefined[] = ": runtime error: ", named[] = "Sanitizer: ";
    const char *found = strstr(log, undefined);
    if (found)
        return without_numbers(
            arena, arena_string(arena, found + strlen(undefined), strcspn(found + strlen(undefined), ":'\n")));
    found = strstr(log, "ERROR: ");
    found = found ? strstr(found, named) : NULL;
    return found ? arena_string(arena, found + strlen(named), strcspn(found + strlen(named), " \n")) : NULL;
}

bool crash_has_sanitizer_report(const char *log) {
    Arena scratch = {0};
    bool found = sanitizer_finding(&scratch, log) && !strstr(log, "LeakSanitizer");
    arena_free(&scratch);
    return found;
}

static const char panic_marker[] = "panicked at ";

bool crash_has_panic(const char *log) {
    return strstr(log, panic_marker);
}

static void set_crash(Arena *arena, Translation *translation, const char *kind, const char *detail,
                      const char *message) {
    *translation = (Translation){TRANSLATION_CRASHED, .message = message, .kind = kind};
    translation->key = fault_key_make(arena, FAULT_CRASH, kind, detail);
}

// A sanitizer also reports plain signals, under names of its own. They get the key that they have without it.
static int reported_signal(const char *finding) {
    static const int signals[] = {SIGSEGV, SIGABRT, SIGILL, SIGFPE, SIGBUS, SIGTRAP};
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        if (strcmp(finding, sigabbrev_np(signals[i])) == 0)
            return signals[i];
    return strcmp(finding, "stack-overflow") == 0 ? SIGSEGV : 0;
}

// The function and the condition of a failed assert(), which a stripped library still tells. Otherwise NULL.
static const char *failed_assertion(Arena *arena, const char *log) {
    static const char before[] = ": Assertion `", after[] = "' failed.";
    const char *found = strstr(log, before), *end = found ? strstr(found, after) : NULL, *start = found;
    if (!end)
        return NULL;
    while (start > log && start[-1] != '\n')
        start--;
    const char *open = memchr(start, '(', found - start), *name = open = open ? open : found;
    while (name > start && (isalnum((unsigned char)name[-1]) || name[-1] == '_'))
        name--;
    const char *condition = found + strlen(before);
    return arena_format(arena, "%.*s asserts %.*s", (int)(open - name), name, (int)(end - condition), condition);
}

// Rust prints "panicked at FILE:LINE:COLUMN:" and the message on the next line, and before 1.73 "panicked at 'MESSAGE',
// FILE:LINE:COLUMN". The folders above the crate's sources differ from one build to the next.
static bool explain_panic(Arena *arena, const char *log, Translation *translation) {
    if (!crash_has_panic(log))
        return false;
    const char *place = strstr(log, panic_marker) + strlen(panic_marker), *said = place + strcspn(place, "\n");
    const char *quote = *place == '\'' ? strstr(place, "', ") : NULL;
    said = quote ? arena_string(arena, place + 1, quote - place - 1) : said + (*said == '\n');
    place = quote ? quote + strlen("', ") : place;
    place = arena_string(arena, place, strcspn(place, "\n"));
    for (const char *sources; (sources = strstr(place, "/src/"));)
        place = sources + 1;
    size_t file = strcspn(place, ":");
    place = arena_string(arena, place, place[file] ? file + 1 + strcspn(place + file + 1, ":") : file);
    set_crash(arena, translation, "panic", place,
              arena_format(arena, "the translator panicked at %s: %.*s", place, (int)strcspn(said, "\n"), said));
    return true;
}

void crash_explain(Arena *arena, const char *log, int signal, Translation *translation) {
    if (explain_panic(arena, log, translation))
        return;
    Stack stack = read_stack(arena, log);
    Strings frames = stack.library.count ? stack.library : stack.program, cycle = repeated_frames(arena, frames);
    const char *finding = sanitizer_finding(arena, log);
    if (finding && reported_signal(finding)) {
        signal = reported_signal(finding);
        finding = NULL;
    }
    const char *abbreviation = signal ? sigabbrev_np(signal) : NULL;
    const char *what = finding ? finding : abbreviation ? arena_format(arena, "SIG%s", abbreviation) : "exit";
    if (cycle.count) {
        frames = cycle;
        what = "stack-overflow";
    }
    const char *assertion = signal == SIGABRT ? failed_assertion(arena, log) : NULL;
    if (assertion)
        frames = (Strings){&assertion, 1};
    Text detail = {arena}, message = {arena};
    text_append(&detail, what);
    for (uint32_t i = 0; i < frames.count && i < KEY_FRAMES; i++)
        text_format(&detail, "%s%s", i ? "<" : "/", frames.items[i]);
    if (finding)
        text_format(&message, "a sanitizer stopped the translator: %s", what);
    else if (signal)
        text_format(&message, "the translator died: %s (%s)", strsignal(signal), what);
    else
        text_append(&message, "the translator ended its process");
    if (assertion)
        text_format(&message, ", because %s", assertion);
    else if (frames.count)
        text_format(&message, " %s %s", isdigit((unsigned char)*frames.items[0]) ? "at offset" : "in", frames.items[0]);
    set_crash(arena, translation, finding ? "sanitizer" : "signal", text_string(&detail), text_string(&message));
    translation->log = stack.log.length ? text_string(&stack.log) : NULL;
}

void crash_timeout(Arena *arena, double seconds, Translation *translation) {
    set_crash(arena, translation, "timeout", "", arena_format(arena, "the translator did not finish in %g s", seconds));
}

void crash_out_of_memory(Arena *arena, size_t limit, Translation *translation) {
    set_crash(arena, translation, "out-of-memory", "",
              arena_format(arena, "the translator took more than %zu MB of memory", limit >> 20));
}

void crash_internal_error(Arena *arena, Translation *translation) {
    const char *said = translation->message ? translation->message : "no message";
    set_crash(arena, translation, "internal-error", without_numbers(arena, said),
              arena_format(arena, "the translator reported an internal error: %s", said));
}
