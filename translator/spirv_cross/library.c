// SPIRV-Cross through its C API, loaded at run time so that any revision can be tested. The API only ever grows and
// its numbers are fixed, so they are stated here and no header of one revision is needed.
//
// The steps are those of the spirv-cross program, and the MSL is the same to the byte.
#include "translator/spirv_cross/spirv_cross.h"

#include "base/file.h"

#include <dlfcn.h>
#include <stdlib.h>

#define LIBRARY_NAME "libspirv-cross-c-shared.so"
#define COMMON(number) (0x1000000 | (number))
#define MSL(number) (0x8000000 | (number))

enum { BACKEND_MSL = 3, TAKE_OWNERSHIP = 1, IOS_BASE_VERTEX = MSL(76) };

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
    X(compiler_msl_get_automatic_resource_binding, unsigned, (void *, uint32_t), false)                     \
    X(compiler_msl_get_automatic_resource_binding_secondary, unsigned, (void *, uint32_t), false)

typedef struct {
    Translator base;
    Arena arena;
#define X(name, result, parameters, required) result(*name) parameters; // NOLINT(bugprone-macro-parentheses)
    FUNCTIONS(X)
#undef X
} Library;

static const int settings[OPTION_COUNT] = {
#define X(name, setting, ...) setting,
    TRANSLATOR_OPTIONS(X)
#undef X
};

// False if this revision lacks the option.
static bool apply_option(const Library *library, void *compiler, void *handle, Option option, uint32_t value) {
    if (settings[option])
        return library->compiler_options_set_uint(handle, abs(settings[option]),
                                                  settings[option] < 0 ? !value : value) == 0;
    if (option == OPTION_REMOVE_UNUSED) {
        void *active;
        return library->compiler_get_active_interface_variables(compiler, &active) == 0 &&
               library->compiler_set_enabled_interface_variables(compiler, active) == 0;
    }
    for (uint32_t sets = value; sets; sets &= sets - 1) {
        if (option == OPTION_DISCRETE_SETS && library->compiler_msl_add_discrete_descriptor_set)
            library->compiler_msl_add_discrete_descriptor_set(compiler, __builtin_ctz(sets));
        else if (option == OPTION_DEVICE_SETS && library->compiler_msl_set_argument_buffer_device_address_space)
            library->compiler_msl_set_argument_buffer_device_address_space(compiler, __builtin_ctz(sets), true);
        else
            return false;
    }
    return true;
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
    for (Option option = 0; option < OPTION_COUNT; option++) {
        uint32_t value = options_get(options, option);
        if (value != options_get(&(Options){0}, option) && !apply_option(library, compiler, handle, option, value))
            return arena_format(arena, "this revision of SPIRV-Cross has no option %s", options_flag(option));
    }

    // A revision that lacks this option pads no rows.
    Target *target = &translation->target;
    target->has_row_alignment_constant =
        target->version.value >= 10200 &&
        apply_option(library, compiler, handle, OPTION_R32UI_ALIGNMENT_CONSTANT, target->row_alignment_constant);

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

// The release from the version file that ci/setup leaves beside a build, else the commit that the library names.
static const char *describe(Library *library, const char *path) {
    Arena *arena = &library->arena;
    unsigned major, minor, patch;
    library->get_version(&major, &minor, &patch);
    const char *slash = strrchr(path, '/'), *release = "";
    Bytes file;
    if (slash && file_read(arena, arena_format(arena, "%.*s/version", (int)(slash - path), path), 64, &file, NULL)) {
        release = file.data;
    } else if (library->get_commit_revision_and_timestamp) {
        static const char label[] = "Git commit: ";
        const char *commit = strstr(library->get_commit_revision_and_timestamp(), label);
        if (commit && !strstr(commit, "unknown"))
            release = commit + strlen(label);
    }
    int length = (int)strcspn(release, " \r\n");
    return arena_format(arena, SPIRV_CROSS_NAME " %.*s%s(C API %u.%u.%u)", length, release, length ? " " : "", major,
                        minor, patch);
}

static Translator *open_library(const char *path, Error *error) {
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
    opened->base.name = describe(opened, path);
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

const char *translator_library(Arena *arena, const char *spec) {
    const char *path = translator_after_scheme(spec, "lib"), *build = translator_after_scheme(spec, "spirv-cross");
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
    const char *path = translator_library(&scratch, spec);
    Translator *translator = open_library(path, error);
    if (!translator && error && !translator_after_scheme(spec, "lib"))
        advise(&scratch, translator_after_scheme(spec, "spirv-cross"), path, error);
    arena_free(&scratch);
    return translator;
}
