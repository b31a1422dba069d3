// One interface to every SPIR-V to MSL translator.
#pragma once

#include "base/random.h"
#include "target/fault_key.h"
#include "translator/options.h"

typedef enum {
    TRANSLATION_DONE,
    TRANSLATION_DECLINED, // refused, saying what it does not support
    TRANSLATION_CRASHED,  // died, timed out or reported an internal error
} TranslationStatus;

typedef struct {
    TranslationStatus status;
    const char *msl;     // when done
    Target target;       // likewise: what the options promise, and what the translator tells
    const char *message; // when not done
    // Of a crash; all three may be zero, which stands for an internal error that `message` describes.
    const char *kind;
    FaultKey key;
    const char *log;
} Translation;

typedef struct Translator Translator;

// An adapter puts this first in its own struct.
struct Translator {
    const char *name; // with its version, for reports
    void (*translate)(Translator *self, Arena *arena, const SpirvModule *module, const char *entry,
                      const Options *options, Translation *translation);
    void (*close)(Translator *self);
    Options fixed;        // options that it uses whatever it is asked: those written in a command
    bool ignores_options; // a command without {args}
    Dialect dialect;
    double timeout; // seconds that a command may take; 0 for the default
};

#define TRANSLATOR_TIMEOUT 10.0          // seconds, by default
#define TRANSLATOR_MSL_LIMIT (16U << 20) // bytes of MSL
#define TRANSLATOR_SANITIZER_ROOM 3      // times the memory, for a translator that has or may have a sanitizer

// The resident memory that a translator's process may have: 1024, unless $MSLFUZZ_MEMORY_MB says otherwise. 0 if that
// is wrong.
size_t translator_megabytes(Error *error);

// Opens `spirv-cross`, `spirv-cross:BUILD`, `lib:PATH`, `naga`, `naga:BUILD`, `naga:PATH`, `cmd:PROGRAM ARGS`,
// `reference` or `reference:FAULT`. A path may end in `@REVISION`. NULL on failure.
// A library runs in this process and may take it down: only workers and fuzz targets open one.
Translator *translator_open(const char *spec, Error *error);
// `entry` is NULL for a module's only entry point. The result lives in `arena`.
void translator_translate(Translator *translator, Arena *arena, const SpirvModule *module, const char *entry,
                          const Options *options, Translation *translation);
void translator_close(Translator *translator);

// The library that a spec stands for, which need not exist; NULL for a command or the reference translator.
// With no build from ci/setup, `spirv-cross` is a bare name for the dynamic loader to find.
const char *translator_library(Arena *arena, const char *spec);
// GLSL for Vulkan that should do what the module does, with a variable for each value if `temporaries`. NULL on
// failure.
const char *translator_decompile(Arena *arena, const SpirvModule *module, bool temporaries, Error *error);
// Lines for a shell. The last prints the MSL for a file that carries its options: by the makers' own program, where
// that prints the same. `name` is that of the translator that `spec` opens.
Strings translator_commands(Arena *arena, const char *spec, const char *name, const char *file, const Options *options);
// Where the makers of the translator of that name take reports of faults; NULL if that is not known.
const char *translator_tracker(const char *name);
// `spec` may be NULL, for the default.
Dialect translator_dialect(const char *spec);
// Whether the option means anything to it. A command that is not told the options may have been built to follow any.
bool translator_takes_option(const char *spec, Option option);
// Names that translators make up, and an ending that they add to one. A module's own names may collide with them.
Strings translator_made_up_names(void);
const char *translator_made_up_ending(Random *random);
// For a program that may be any translator: its complaint in what it printed, or NULL if none is recognized; and the
// failure that a complaint stands for.
const char *translator_complaint(const char *printed);
void translator_fail(Arena *arena, Translation *translation, const char *complaint);
