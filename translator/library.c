// SPIRV-Cross through its C API, loaded at run time so that any revision can be tested. The API only ever grows and
// its numbers are fixed, so they are stated here and no header of one revision is needed.
//
// The steps are those of the spirv-cross program, and the MSL is the same to the byte.
#include "translator/backends.h"

#include "base/file.h"

#include <dlfcn.h>
#include <stdlib.h>

enum { BACKEND_MSL = 3, TAKE_OWNERSHIP = 1, COMMON = 0x1000000, MSL = 0x8000000, IOS_BASE_VERTEX = 76 | MSL };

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

// The spvc_compiler_option of each option that has one.
static const struct {
    int number;
    bool inverted;
} settings[OPTION_COUNT] = {
    [OPTION_VERSION] = {17 | MSL},
    [OPTION_IOS] = {31 | MSL, true},
    [OPTION_TEXTURE_BUFFER_NATIVE] = {34 | MSL},
    [OPTION_TEXTURE_1D_AS_2D] = {44 | MSL},
    [OPTION_TEXEL_BUFFER_WIDTH] = {18 | MSL},
    [OPTION_R32UI_ALIGNMENT] = {69 | MSL},
    [OPTION_R32UI_ALIGNMENT_CONSTANT] = {70 | MSL},
    [OPTION_ARGUMENT_BUFFERS] = {32 | MSL},
    [OPTION_ARGUMENT_BUFFER_TIER] = {84 | MSL},
    [OPTION_FORCE_ACTIVE_RESOURCES] = {50 | MSL},
    [OPTION_DECORATION_BINDING] = {49 | MSL},
    [OPTION_CHECK_DISCARDED_STORES] = {82 | MSL},
    [OPTION_NO_MANUAL_HELPER_UPDATES] = {81 | MSL, true},
    [OPTION_NO_TEXTURE_FENCES] = {86 | MSL, true},
    [OPTION_PAD_FRAGMENT_OUTPUT] = {29 | MSL},
    [OPTION_FORCE_NATIVE_ARRAYS] = {51 | MSL},
    [OPTION_REPLACE_RECURSIVE_INPUTS] = {87 | MSL},
    [OPTION_FORCE_FRAGMENT_EXECUTION] = {89 | MSL},
    [OPTION_FRAMEBUFFER_FETCH] = {46 | MSL},
    [OPTION_INVARIANT_FLOAT_MATH] = {47 | MSL},
    [OPTION_IOS_SIMDGROUP_FUNCTIONS] = {72 | MSL},
    [OPTION_NO_CLIP_DISTANCE_VARYING] = {59 | MSL, true},
    [OPTION_NO_QUALIFIER_DEDUCTION] = {52 | COMMON, true},
    [OPTION_ZERO_INITIALIZE] = {54 | COMMON},
    [OPTION_RELAX_NAN_CHECKS] = {78 | COMMON},
    [OPTION_FORCE_TEMPORARY] = {1 | COMMON},
};

// False if this revision lacks the option.
static bool apply_option(const Library *library, void *compiler, void *handle, Option option, uint32_t value) {
    if (settings[option].number)
        return library->compiler_options_set_uint(handle, settings[option].number,
                                                  settings[option].inverted ? !value : value) == 0;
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

    const char *msl;
    if (library->compiler_install_compiler_options(compiler, handle) || library->compiler_compile(compiler, &msl))
        return library->context_get_last_error_string(context);
    translation->msl = arena_string(arena, msl, strlen(msl));
    translation->target.texel_buffer_width.basis = translation->target.row_alignment.basis = BASIS_STATED;
    find_slots(library, compiler, arena, module, &translation->target.slots);
    return NULL;
}

static void translate(Translator *self, Arena *arena, const SpirvModule *module, const char *entry_name,
                      const Options *options, Translation *translation) {
    const Library *library = (const Library *)self;
    Error error;
    const SpirvInstruction *entry = spirv_entry_point(module, entry_name, &error);
    void *context;
    if (!entry || library->context_create(&context)) {
        translation_fail(arena, translation, entry ? "SPIRV-Cross could not make a context" : error.message);
        return;
    }
    const char *failure = compile(library, context, arena, module, entry, options, translation);
    if (failure)
        translation_fail(arena, translation, failure);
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
    return arena_format(arena, "SPIRV-Cross %.*s%s(C API %u.%u.%u)", length, release, length ? " " : "", major, minor,
                        patch);
}

Translator *library_open(const char *path, Error *error) {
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
