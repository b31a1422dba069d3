// MSL as C++ for this machine: from its text, through clang++, to runs.
#pragma once

#include "oracles/native/host/tokens.h"
#include "oracles/native/run.h"
#include "oracles/oracle.h"

typedef enum {
    ARGUMENT_UNUSED,   // the program never names it
    ARGUMENT_RESOURCE, // a descriptor's buffers or textures
    ARGUMENT_SAMPLER,
    ARGUMENT_BACKING,   // the memory of a descriptor's images
    ARGUMENT_SIZE_LIST, // those of TargetResources.sized_buffers
    ARGUMENT_SIZES,     // the sizes of the buffers that are declared beside it, by their indices
    ARGUMENT_BUILT_IN,
    ARGUMENT_LOCATION,
} ArgumentKind;

// A parameter of the entry point, or a member of an argument buffer or of the stage's inputs or outputs.
typedef struct {
    ArgumentKind kind;
    uint32_t subject; // the descriptor, the BuiltIn or the Location
    uint32_t part;    // the first element, or the Component
    uint32_t index;   // in its attribute
    uint32_t group;   // 0 for a parameter; members of one struct have one number
    bool is_output;
    bool is_table; // a pointer to the handles, for a runtime array
} Argument;

typedef enum {
    COMPILATION_UNSURE, // it failed, and the stand-in may be to blame
    COMPILATION_ACCEPTED,
    COMPILATION_REJECTED, // by a rule of Metal's
} CompilationStatus;

typedef struct {
    CompilationStatus status;
    const char *message; // clang's first error, or why it did not run
    uint32_t line;
} Compilation;

typedef struct {
    const OracleRequest *request;
    Tokens tokens;
    const char *source; // the tokens, adapted
    const char *caller; // the body of a function that calls the entry point; NULL until it is bound
    Vector(Argument) arguments;
    bool is_interleaved; // it needs PASS_INTERLEAVED
    Compilation compilation;
    const char *library, *symbol; // once compiled to run
} Program;

typedef Vector(Program *) Programs;

// Turns what is Metal's own syntax into C++. Function constants get the setup's values, if there is one.
Program *program_adapt(Arena *arena, const OracleRequest *request, const Setup *setup, Error *error);
// The entry point's resources as far as brackets show them, which needs no understanding of the rest.
DeclaredInterface program_declared(Arena *arena, const OracleRequest *request);
// Gives the entry point's arguments their descriptors and inputs, and writes the caller. The request's target must be
// complete.
bool program_bind(Arena *arena, Program *program, const Setup *setup, Error *error);
// The bytes to which the rows of an emulated image are padded.
uint32_t program_row_alignment(const OracleRequest *request, const Setup *setup);

typedef enum {
    PASS_SYNTAX,
    PASS_ADDRESS_SPACES, // as C++ for OpenCL; it only ever turns an accepted program into a rejected one
    PASS_LIBRARY,        // for programs that are bound
    PASS_INTERLEAVED,    // likewise, and another invocation may run before each access
} Pass;

// Sets each program's compilation. Libraries are left in `folder`.
void programs_compile(Arena *arena, const char *compiler, const char *folder, Pass pass, Programs programs);
// What an error of clang's, at that line of the program, shows. `notes` is the text of the notes after it.
CompilationStatus program_classify(const Program *program, Pass pass, uint32_t line, const char *message,
                                   const char *notes);

// The subject of a run of MSL.
typedef struct {
    const Program *program;
    uint64_t spurious; // as in StandinContext
    bool elsewhere;    // the resources lie at other addresses than usual
    Schedule order;
} Invocation;

// Runs each in a child process of its own that can neither write a file nor start a program.
void programs_run(Arena *arena, double hang_seconds, Runs runs);
