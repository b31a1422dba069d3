// Why a translator died, with a key that is the same for one fault from run to run. Workers and fuzz targets share it.
#pragma once

#include "translator/translator.h"

// Makes this process print a backtrace on standard error when a fatal signal arrives, stack overflow included, and
// then die of that signal. Signals that already have a handler, a sanitizer's for one, are left alone.
void crash_install_handler(void);

// The environment in which a sanitizer's report is quick and has a stack that crash_explain() reads.
#define CRASH_ASAN_OPTIONS \
    "ASAN_OPTIONS=symbolize=0:detect_leaks=0:handle_abort=1:handle_sigill=1:allocator_may_return_null=1"
#define CRASH_UBSAN_OPTIONS "UBSAN_OPTIONS=symbolize=0:print_stacktrace=1:halt_on_error=1"

bool crash_has_sanitizer_report(const char *log);
// Whether a program in Rust has panicked. Its key is "crash/panic/FILE:LINE".
bool crash_has_panic(const char *log);
// Fills in a crashed translation from what the process printed and the signal that ended it (0 for none). The key is
// "crash/KIND/WHAT/FRAME<FRAME<FRAME": the top frames in the translator, by name, or by offset where it is stripped.
void crash_explain(Arena *arena, const char *log, int signal, Translation *translation);
void crash_timeout(Arena *arena, double seconds, Translation *translation);
void crash_out_of_memory(Arena *arena, size_t limit, Translation *translation);
// For an error that the translator reported: the key is its message without the numbers.
void crash_internal_error(Arena *arena, Translation *translation);
