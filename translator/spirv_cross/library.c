// SPIRV-Cross through its C API, loaded at run time so that any revision can be tested. The API only ever grows and
// its numbers are fixed, so they are stated here and no header of one revision is needed.
//
// The steps are those of the spirv-cross program, and the MSL is the same to the byte. For the few options that the
// C API lacks, the program that was built with the library translates.
#include "translator/spirv_cross/spirv_cross.h"

#include "base/file.h"
#include "translator/command/command.h"

#include <dlfcn.h>
#include <stdlib.h>

#define LIBRARY_NAME "libspirv-cross-c-shared.so"
#define LACKS_OPTION "this revision of SPIRV-Cross has no option %s"
#define COMMON(number) (0x1000000 | (number))
#define MSL(number) (0x8000000 | (number))

enum { BACKEND_MSL = 3, TAKE_OWNERSHIP = 1, IOS_BASE_VERTEX = MSL(76), POINT_SIZE_OF_ONE = MSL(93) };
enum { CALL, PROGRAM_ONLY };
enum { FLOAT_ONE = 0x3f800000 };

// spvc_msl_shader_interface_var_2, whose first version ends before `rate`.
typedef struct {
    unsigned location, format, built_in, size, rate;
} InterfaceVariable;

// spvc_msl_resource_binding_2, and its first version.
typedef struct {
    unsigned stage, set, binding, count, buffer, texture, sampler;
} ResourceBinding;
typedef struct {
    unsigned stage, set, binding, buffer, texture, sampler;
} UncountedBinding;

// X(name, result, parameters, whether every revision has it). The handles are opaque; a result of 0 is success.
#define FUNCTIONS(X)                                                                                        \
    X(get_version, void, (unsigned *, unsigned *, unsigned *), true)                                        \
    X(get_commit_revision_and_timestamp, const char *, (void), false)                                       \
    X(context_create, int, (void **), true)                                                                 \
    X(context_destroy, void, (void *), true)                                                                \
    X(context_get_last_error_string, const char *, (void *), true)                                          \
    X(context_parse_spirv, int, (void *, const uint32_t *, size_t, void **), true)                          \
    X(context_create_compiler, int, (void *, int, void *, int, void **), true)                              \
    X(compiler_create_compiler_options, int, (void *, void **), true)                                       \
    X(compiler_options_set_uint, int, (void *, int, unsigned), true)                                        \
    X(compiler_install_compiler_options, int, (void *, void *), true)                                       \
    X(compiler_set_entry_point, int, (void *, const char *, int), true)                                     \
    X(compiler_get_active_interface_variables, int, (void *, void **), true)                                \
    X(compiler_set_enabled_interface_variables, int, (void *, void *), true)                                \
    X(compiler_compile, int, (void *, const char **), true)                                                 \
    X(compiler_msl_add_discrete_descriptor_set, int, (void *, unsigned), false)                             \
    X(compiler_msl_set_argument_buffer_device_address_space, int, (void *, unsigned, unsigned char), false) \
    X(compiler_msl_add_resource_binding, int, (void *, const UncountedBinding *), false)                    \
    X(compiler_msl_add_resource_binding_2, int, (void *, const ResourceBinding *), false)                   \
    X(compiler_msl_add_dynamic_buffer, int, (void *, unsigned, unsigned, unsigned), false)                  \
    X(compiler_msl_add_inline_uniform_block, int, (void *, unsigned, unsigned), false)                      \
    X(compiler_msl_set_combined_sampler_suffix, int, (void *, const char *), false)                         \
    X(compiler_msl_add_shader_input_2, int, (void *, const InterfaceVariable *), false)                     \
    X(compiler_msl_add_shader_output_2, int, (void *, const InterfaceVariable *), false)                    \
    X(compiler_mask_stage_output_by_location, int, (void *, unsigned, unsigned), false)                     \
    X(compiler_mask_stage_output_by_builtin, int, (void *, int), false)                                     \
    X(compiler_msl_get_automatic_resource_binding, unsigned, (void *, uint32_t), false)                     \
    X(compiler_msl_get_automatic_resource_binding_secondary, unsigned, (void *, uint32_t), false)

typedef struct {
    Translator base;
    Arena arena;
    const char *program;                                                // the spirv-cross beside it, or NULL
#define X(name, result, parameters, required) result(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(X)
#undef X
} Library;

static const int settings[OPTION_COUNT] = {
#define X(name, setting, ...) setting,
    TRANSLATOR_OPTIONS(X)
#undef X
};

// One translation.
typedef struct {
    const Library *library;
    Arena *arena;
    const Options *options;
    SpvExecutionModel stage;
    void *compiler, *handle; // the latter of its options
} Compilation;

// Whether this revision has the function, and it succeeds.
#define INVOKE(compilation, function, ...) \
    ((compilation)->library->function && (compilation)->library->function((compilation)->compiler, __VA_ARGS__) == 0)

static bool set_number(const Compilation *compilation, int setting, uint32_t value) {
    return compilation->library->compiler_options_set_uint(compilation->handle, abs(setting),
                                                           setting < 0 ? !value : value) == 0;
}

// A revision that takes no counts needs none for an array whose length the module gives.
static bool bind_resources(const Compilation *compilation, const ExplicitBindings *bindings) {
    bool applied = true;
    for (const ExplicitBinding *it = bindings->items; it < vector_end(bindings); it++) {
        ResourceBinding counted = {compilation->stage, it->place.set, it->place.binding, it->count,
                                   it->buffer,         it->texture,   it->sampler};
        UncountedBinding uncounted = {counted.stage, counted.set, counted.binding,
                                      it->buffer,    it->texture, it->sampler};
        applied &= INVOKE(compilation, compiler_msl_add_resource_binding_2, &counted) ||
                   INVOKE(compilation, compiler_msl_add_resource_binding, &uncounted);
    }
    return applied;
}

static bool apply_row(const Compilation *compilation, Option option, const OptionRow *row, uint32_t position) {
    const uint32_t *values = row->values;
    const InterfaceVariable variable = {values[0], values[1], SpvBuiltInMax, values[2], values[3]};
    switch (option) {
    case OPTION_DYNAMIC_BUFFER:
        return INVOKE(compilation, compiler_msl_add_dynamic_buffer, values[0], values[1], position);
    case OPTION_INLINE_UNIFORM_BLOCK:
        return INVOKE(compilation, compiler_msl_add_inline_uniform_block, values[0], values[1]);
    case OPTION_SAMPLER_SUFFIX: return INVOKE(compilation, compiler_msl_set_combined_sampler_suffix, row->words[0]);
    case OPTION_SHADER_INPUT:
    case OPTION_ADD_SHADER_INPUT: return INVOKE(compilation, compiler_msl_add_shader_input_2, &variable);
    case OPTION_SHADER_OUTPUT:
    case OPTION_ADD_SHADER_OUTPUT: return INVOKE(compilation, compiler_msl_add_shader_output_2, &variable);
    case OPTION_MASK_OUTPUT_LOCATION:
        return INVOKE(compilation, compiler_mask_stage_output_by_location, values[0], values[1]);
    case OPTION_MASK_OUTPUT_BUILT_IN:
        return INVOKE(compilation, compiler_mask_stage_output_by_builtin, spirv_cross_masked_built_in(row));
    default: return false;
    }
}

// False if this revision lacks the option.
static bool apply_option(const Compilation *compilation, Option option) {
    uint32_t value = options_get(compilation->options, option);
    bool applied = true;
    void *active;
    switch (option) {
    case OPTION_EMULATE_CUBE_ARRAY: // the program heeds it only for iOS
        return !options_get(compilation->options, OPTION_IOS) || set_number(compilation, settings[option], value);
    case OPTION_DEFAULT_POINT_SIZE: return set_number(compilation, POINT_SIZE_OF_ONE, true);
    case OPTION_REMOVE_UNUSED:
        return INVOKE(compilation, compiler_get_active_interface_variables, &active) &&
               INVOKE(compilation, compiler_set_enabled_interface_variables, active);
    case OPTION_RESOURCE_BINDING: // bind_resources() takes these from the target
    case OPTION_PUSH_CONSTANT_BUFFER: return true;
    case OPTION_DISCRETE_SETS:
        for (uint32_t sets = value; sets; sets &= sets - 1)
            applied &= INVOKE(compilation, compiler_msl_add_discrete_descriptor_set, __builtin_ctz(sets));
        return applied;
    case OPTION_DEVICE_SETS:
        for (uint32_t sets = value; sets; sets &= sets - 1)
            applied &=
                INVOKE(compilation, compiler_msl_set_argument_buffer_device_address_space, __builtin_ctz(sets), true);
        return applied;
    default: break;
    }
    if (settings[option] != CALL)
        return set_number(compilation, settings[option], value);
    OptionRows rows = options_rows(compilation->arena, compilation->options, option);
    for (uint32_t i = 0; i < rows.count; i++)
        applied &= apply_row(compilation, option, &rows.items[i], i);
    return applied;
}

// The first option that only the program can be given, or OPTION_COUNT.
static Option program_only_option(const Options *options) {
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (options_changed(options, option) &&
            (settings[option] == PROGRAM_ONLY ||
             (option == OPTION_DEFAULT_POINT_SIZE && options_get(options, option) != FLOAT_ONE)))
            return option;
    return OPTION_COUNT;
}

static void run_program(const Library *library, Arena *arena, const SpirvModule *module, const char *entry,
                        const Options *options, Translation *translation) {
    const char *flag = options_flag(program_only_option(options)), *obstacle = NULL;
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (options_given(options, option) && options_info(option)->is_library_only)
            obstacle = arena_format(arena, "its program has no %s", options_flag(option));
    if (!library->program)
        obstacle = "no spirv-cross program lies beside the library; use cmd:'spirv-cross {in} {args}'";
    if (obstacle) {
        translation_decline(arena, translation,
                            arena_format(arena, "SPIRV-Cross's C API has no %s, and %s", flag, obstacle));
        return;
    }
    const char *words[] = {library->program, "{in}", "{args}"};
    command_run((Strings){words, COUNT_OF(words)}, library->base.timeout, arena, module, entry, options, translation);
    if (translation->message && strcmp(translation->message, TRANSLATOR_PRINTED_USAGE) == 0)
        translation_decline(arena, translation, arena_format(arena, LACKS_OPTION, flag));
    translation_promise(translation);
}

// The opcode of what a variable holds, arrays aside.
static SpvOp resource_opcode(const SpirvModule *module, const SpirvInstruction *variable) {
    const SpirvInstruction *type = spirv_definition(module, variable->type);
    type = type && type->count == 2 ? spirv_definition(module, type->operands[1]) : NULL;
    for (int depth = 0;
         type && type->count && depth < 16 && (type->opcode == SpvOpTypeArray || type->opcode == SpvOpTypeRuntimeArray);
         depth++)
        type = spirv_definition(module, type->operands[0]);
    return type ? type->opcode : SpvOpNop;
}

static void find_slots(const Library *library, void *compiler, Arena *arena, const SpirvModule *module, Slots *slots) {
    if (!library->compiler_msl_get_automatic_resource_binding ||
        !library->compiler_msl_get_automatic_resource_binding_secondary)
        return;
    for (uint32_t i = 0; i < module->instructions.count; i++) {
        const SpirvInstruction *variable = module->instructions.items[i];
        if (variable->opcode == SpvOpFunction)
            break;
        if (variable->opcode != SpvOpVariable)
            continue;
        SpvOp held = resource_opcode(module, variable);
        SlotKind kind = held == SpvOpTypeImage || held == SpvOpTypeSampledImage ? SLOT_TEXTURE
                        : held == SpvOpTypeSampler                              ? SLOT_SAMPLER
                                                                                : SLOT_BUFFER;
        uint32_t index = library->compiler_msl_get_automatic_resource_binding(compiler, variable->id);
        if (index != UINT32_MAX)
            vector_push(arena, slots, (Slot){variable->id, kind, index});
        index = library->compiler_msl_get_automatic_resource_binding_secondary(compiler, variable->id);
        if (index != UINT32_MAX && kind == SLOT_TEXTURE)
            vector_push(arena, slots,
                        (Slot){variable->id, held == SpvOpTypeImage ? SLOT_BACKING : SLOT_SAMPLER, index});
    }
}

// Returns why it failed, or NULL.
static const char *compile(const Library *library, void *context, Arena *arena, const SpirvModule *module,
                           const SpirvInstruction *entry, const Options *options, Translation *translation) {
    Words words = spirv_write(arena, module);
    void *parsed, *compiler, *handle;
    if (library->context_parse_spirv(context, words.items, words.count, &parsed) ||
        library->context_create_compiler(context, BACKEND_MSL, parsed, TAKE_OWNERSHIP, &compiler) ||
        library->compiler_set_entry_point(compiler, spirv_string(entry, 2), (int)entry->operands[0]) ||
        library->compiler_create_compiler_options(compiler, &handle))
        return library->context_get_last_error_string(context);

    // The program's one departure from the library's defaults.
    library->compiler_options_set_uint(handle, IOS_BASE_VERTEX, true);
    const Compilation compilation = {library, arena, options, entry->operands[0], compiler, handle};
    // MoltenVK asks an older revision only for what it has.
    for (Option option = 0; option < OPTION_COUNT; option++)
        if (options_changed(options, option) && !options_info(option)->is_own && !apply_option(&compilation, option) &&
            !options->from_preset[option])
            return arena_format(arena, LACKS_OPTION, options_flag(option));

    Target *target = &translation->target;
    TargetResources *resources = &target->resources;
    if (options_given(options, OPTION_MOLTENVK) && !resources->explicit_bindings.count &&
        !target->indices_are_bindings && !spirv_cross_bind_as_moltenvk(arena, module, target))
        return "the module has more buffers outside argument buffers than MoltenVK can bind";
    if (!bind_resources(&compilation, &resources->explicit_bindings))
        return arena_format(arena, LACKS_OPTION, options_flag(OPTION_RESOURCE_BINDING));

    // A revision that lacks this option pads no rows.
    target->has_row_alignment_constant =
        target->version.value >= 10200 && apply_option(&compilation, OPTION_R32UI_ALIGNMENT_CONSTANT);

    const char *msl;
    if (library->compiler_install_compiler_options(compiler, handle) || library->compiler_compile(compiler, &msl))
        return library->context_get_last_error_string(context);
    translation->msl = arena_string(arena, msl, strlen(msl));
    translation_promise(translation);
    find_slots(library, compiler, arena, module, &target->slots);
    return NULL;
}

static void translate(Translator *self, Arena *arena, const SpirvModule *module, const char *entry_name,
                      const Options *options, Translation *translation) {
    const Library *library = (const Library *)self;
    if (program_only_option(options) < OPTION_COUNT) {
        run_program(library, arena, module, entry_name, options, translation);
        return;
    }
    Error error;
    const SpirvInstruction *entry = spirv_entry_point(module, entry_name, &error);
    void *context;
    if (!entry || library->context_create(&context)) {
        spirv_cross_fail(arena, translation, entry ? "SPIRV-Cross could not make a context" : error.message);
        return;
    }
    const char *failure = compile(library, context, arena, module, entry, options, translation);
    if (failure)
        spirv_cross_fail(arena, translation, failure);
    library->context_destroy(context);
}

// The library stays loaded: a fuzzing engine may hold pointers to its counters.
static void close_library(Translator *self) {
    arena_free(&((Library *)self)->arena);
    free(self);
}

// The release that the user or ci/setup states, else the commit that the library names.
static const char *describe(Library *library, const char *spec, const char *path) {
    Arena *arena = &library->arena;
    unsigned major, minor, patch;
    library->get_version(&major, &minor, &patch);
    const char *stated = translator_release(arena, spec, path), *release = stated ? stated : "";
    if (!stated && library->get_commit_revision_and_timestamp) {
        static const char label[] = "Git commit: ";
        const char *commit = strstr(library->get_commit_revision_and_timestamp(), label);
        if (commit && !strstr(commit, "unknown"))
            release = commit + strlen(label);
    }
    int length = (int)strcspn(release, " \r\n");
    return arena_format(arena, SPIRV_CROSS_NAME " %.*s%s(C API %u.%u.%u)", length, release, length ? " " : "", major,
                        minor, patch);
}

static Translator *open_library(const char *spec, const char *path, Error *error) {
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle) {
        error_set(error, "cannot load the translator: %s", dlerror());
        return NULL;
    }
    Library library = {.base = {.translate = translate, .close = close_library}};
    const char *missing = NULL;
#define X(name, result, parameters, required)               \
    *(void **)&library.name = dlsym(handle, "spvc_" #name); \
    if ((required) && !library.name && !missing)            \
        missing = "spvc_" #name;
    FUNCTIONS(X)
#undef X
    if (missing) {
        error_set(error, "%s is not SPIRV-Cross's C library: it lacks %s", path, missing);
        return NULL;
    }
    Library *opened = malloc(sizeof *opened);
    if (!opened) {
        error_set(error, "out of memory");
        return NULL;
    }
    *opened = library;
    opened->base.name = describe(opened, spec, path);
    const char *slash = strrchr(path, '/');
    const char *program = slash ? arena_format(&opened->arena, "%.*s/spirv-cross", (int)(slash - path), path) : NULL;
    opened->program = program && file_exists(program) ? program : NULL;
    return &opened->base;
}

static const char *set_up_build(Arena *arena, const char *build) {
    return file_shipped(arena, arena_format(arena, "translators/%s/" LIBRARY_NAME, build));
}

// The system's build is only a link, which an installation does without: the loader finds the library by its name.
static const char *build_library(Arena *arena, const char *build) {
    const char *path = set_up_build(arena, build);
    return strcmp(build, "system") != 0 || file_exists(path) ? path : LIBRARY_NAME ".0";
}

// An installation has no ci/setup, so the advice says where that is.
static void advise(Arena *arena, const char *build, const char *path, Error *error) {
    if (!strchr(path, '/'))
        error_set(error, "%s (install SPIRV-Cross's C library, libspirv-cross-c-shared0 on Debian, or give lib:PATH)",
                  error->message);
    else if (build && !file_exists(path))
        error_set(error,
                  "there is no build '%s' of SPIRV-Cross in %s; use spirv-cross:system or lib:PATH, or make it with "
                  "ci/setup in a checkout of mslfuzz, and install from there",
                  build, file_shipped(arena, "translators"));
}

const char *spirv_cross_library(Arena *arena, const char *spec) {
    const char *path = translator_after_scheme(spec, "lib"), *build = translator_after_scheme(spec, "spirv-cross");
    path = path ? translator_without_revision(arena, path) : NULL;
    if (path && file_is_folder(path))
        return arena_format(arena, "%s/" LIBRARY_NAME, path);
    if (path)
        return strchr(path, '/') ? path : arena_format(arena, "./%s", path);
    if (build)
        return build_library(arena, build);
    if (strcmp(spec, "spirv-cross") != 0)
        return NULL;
    path = set_up_build(arena, "current");
    return file_exists(path) ? path : build_library(arena, "system");
}

Translator *spirv_cross_open(const char *spec, Error *error) {
    Arena scratch = {0};
    const char *path = spirv_cross_library(&scratch, spec);
    Translator *translator = open_library(spec, path, error);
    if (!translator && error && !translator_after_scheme(spec, "lib"))
        advise(&scratch, translator_after_scheme(spec, "spirv-cross"), path, error);
    arena_free(&scratch);
    return translator;
}
