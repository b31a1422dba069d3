// naga through the shim, loaded at run time so that any revision can be tested. The adapter plays the part of wgpu: it
// lays out a pipeline that has the module's descriptors and no others, and tells naga where each is bound.
#include "translator/naga/naga.h"

#include "base/file.h"
#include "spirv/types.h"
#include "translator/crash.h"
#include "translator/naga/shim.h"

#include <dlfcn.h>
#include <stdlib.h>

#define LIBRARY_NAME "libmslfuzz_naga.so"

// The first index that Metal lacks, for each kind, and the length that the layout gives a runtime array.
enum { TEXTURE_LIMIT = 128, SAMPLER_LIMIT = 16, RUNTIME_LENGTH = 8 };

typedef struct {
    Translator base;
    Arena arena;
    ShimFunction *translate;
} Library;

// One translation.
typedef struct {
    Arena *arena;
    Target *target;
    Vector(ShimBinding) bindings;
    uint32_t next[SLOT_SAMPLER + 1]; // the first free index of each kind
    uint32_t push_constant_buffer;
    const char *text;
} Pipeline;

static ShimBinding *binding_at(Pipeline *pipeline, uint32_t set, uint32_t binding) {
    for (ShimBinding *it = pipeline->bindings.items; it < vector_end(&pipeline->bindings); it++)
        if (it->set == set && it->binding == binding)
            return it;
    vector_push(pipeline->arena, &pipeline->bindings,
                (ShimBinding){set, binding, 0, SHIM_NO_INDEX, SHIM_NO_INDEX, SHIM_NO_INDEX});
    return &vector_last(&pipeline->bindings);
}

// An array of descriptors is an argument buffer, whatever it holds.
static void bind_descriptor(Pipeline *pipeline, const SpirvModule *module, const SpirvInstruction *variable,
                            ShimBinding *binding) {
    const SpirvInstruction *type = spirv_pointee_type(module, variable->id);
    if (!type)
        return;
    if (type->opcode == SpvOpTypeArray)
        binding->length = spirv_constant_or(module, OPERAND(type, length), 0);
    else if (type->opcode == SpvOpTypeRuntimeArray)
        binding->length = RUNTIME_LENGTH;
    SlotKind kind = type->opcode == SpvOpTypeImage || type->opcode == SpvOpTypeSampledImage ? SLOT_TEXTURE
                    : type->opcode == SpvOpTypeSampler                                      ? SLOT_SAMPLER
                                                                                            : SLOT_BUFFER;
    uint32_t *index = kind == SLOT_TEXTURE   ? &binding->texture
                      : kind == SLOT_SAMPLER ? &binding->sampler
                                             : &binding->buffer;
    if (*index == SHIM_NO_INDEX)
        *index = pipeline->next[kind]++;
    vector_push(pipeline->arena, &pipeline->target->slots, (Slot){variable->id, kind, *index});
}

static void lay_out(Pipeline *pipeline, const SpirvModule *module) {
    SPIRV_FOR_EACH (i, variable, &module->instructions, SpvOpVariable) {
        uint32_t set, binding;
        if (OPERAND(variable, storage_class) == SpvStorageClassFunction)
            break;
        if (OPERAND(variable, storage_class) == SpvStorageClassPushConstant) {
            if (pipeline->push_constant_buffer == SHIM_NO_INDEX)
                pipeline->push_constant_buffer = pipeline->next[SLOT_BUFFER]++;
            vector_push(pipeline->arena, &pipeline->target->slots,
                        (Slot){variable->id, SLOT_BUFFER, pipeline->push_constant_buffer});
        } else if (spirv_decoration(module, variable->id, SpvDecorationDescriptorSet, &set) &&
                   spirv_decoration(module, variable->id, SpvDecorationBinding, &binding)) {
            bind_descriptor(pipeline, module, variable, binding_at(pipeline, set, binding));
        }
    }
}

// wgpu asks for a point size when it draws points, which is what a shader that has one is taken to be for.
static bool has_point_size(const SpirvModule *module) {
    for (uint32_t position = 0; position < module->instructions.count; position++) {
        const SpirvInstruction *it = module->instructions.items[position];
        if ((it->opcode == SpvOpDecorate || it->opcode == SpvOpMemberDecorate) && it->count >= 3 &&
            it->operands[it->count - 1] == SpvBuiltInPointSize &&
            it->operands[1 + (it->opcode == SpvOpMemberDecorate)] == SpvDecorationBuiltIn)
            return true;
    }
    return false;
}

static void take_text(void *context, const char *text, size_t length) {
    Pipeline *pipeline = context;
    pipeline->text = arena_string(pipeline->arena, text, length);
}

static void take_sized_buffer(void *context, uint32_t set, uint32_t binding) {
    Pipeline *pipeline = context;
    vector_push(pipeline->arena, &pipeline->target->resources.sized_buffers, (DescriptorPlace){set, binding});
}

static void promise(const Pipeline *pipeline, const ShimRequest *request, Translation *translation) {
    Target *target = &translation->target;
    for (const ShimBinding *it = pipeline->bindings.items; it < vector_end(&pipeline->bindings); it++)
        vector_push(pipeline->arena, &target->resources.explicit_bindings,
                    (ExplicitBinding){{it->set, it->binding}, it->length, it->buffer, it->texture, it->sampler});
    target->resources.sizes_index = request->sizes_buffer;
    target->resources.binds_an_element = true;
    target->stage.has_point_size = (TargetNumber){request->has_point_size, BASIS_STATED};
    memcpy(&target->stage.point_size, &(float){1}, sizeof(float));
    target->stage.omits_distance_varyings = true;
    target->stage.location_prefix = "loc";
    target->folds_texel_buffers = false;
    target->compiles_constants_in = target->orders_threadgroup_variables = true;
    translation_promise(translation);
}

static void translate(Translator *self, Arena *arena, const SpirvModule *module, const char *entry_name,
                      const Options *options, Translation *translation) {
    Error error;
    const SpirvInstruction *entry = spirv_entry_point(module, entry_name, &error);
    if (!entry) {
        translation_decline(arena, translation, error.message);
        return;
    }
    Pipeline pipeline = {arena, &translation->target, .push_constant_buffer = SHIM_NO_INDEX};
    lay_out(&pipeline, module);
    uint32_t sizes_buffer = pipeline.next[SLOT_BUFFER];
    if (sizes_buffer >= TARGET_BUFFER_SLOTS || pipeline.next[SLOT_TEXTURE] > TEXTURE_LIMIT ||
        pipeline.next[SLOT_SAMPLER] > SAMPLER_LIMIT) {
        translation_decline(arena, translation, "the module has more descriptors than a pipeline of wgpu can bind");
        return;
    }
    Words words = spirv_write(arena, module);
    const TargetSafety *safety = &translation->target.safety;
    ShimRequest request = {
        .words = words.items,
        .word_count = words.count,
        .entry = spirv_string(entry, 2),
        .bindings = pipeline.bindings.count ? pipeline.bindings.items : &(ShimBinding){0},
        .binding_count = pipeline.bindings.count,
        .push_constant_buffer = pipeline.push_constant_buffer,
        .sizes_buffer = sizes_buffer,
        .version = options_get(options, OPTION_VERSION),
        .index_policy = safety->variables,
        .buffer_policy = safety->buffers,
        .image_policy = safety->texels,
        .flips_y = translation->target.stage.flips_y,
        .has_point_size = OPERAND(entry, execution_model) == SpvExecutionModelVertex && has_point_size(module),
        .zeroes_workgroup_memory = safety->zeroes_workgroup_memory,
        .bounds_loops = safety->bounds_loops,
        .checks_division = safety->checks_division,
        .context = &pipeline,
        .take_text = take_text,
        .take_sized_buffer = take_sized_buffer,
    };
    switch (((const Library *)self)->translate(&request)) {
    case SHIM_DECLINED: translation_decline(arena, translation, pipeline.text); break;
    case SHIM_PANICKED: crash_explain(arena, pipeline.text, 0, translation); break;
    case SHIM_DONE: translation->msl = pipeline.text; promise(&pipeline, &request, translation);
    }
}

// The library stays loaded: a fuzzing engine may hold pointers to its counters.
static void close_library(Translator *self) {
    arena_free(&((Library *)self)->arena);
    free(self);
}

const char *naga_library(Arena *arena, const char *spec) {
    const char *which = translator_after_scheme(spec, NAGA_NAME);
    if (which && strchr(which, '/')) {
        which = translator_without_revision(arena, which);
        return file_is_folder(which) ? arena_format(arena, "%s/" LIBRARY_NAME, which) : which;
    }
    return file_shipped(arena, arena_format(arena, "translators/" NAGA_NAME "%s%s/" LIBRARY_NAME, which ? "-" : "",
                                            which ? which : ""));
}

static bool load(Library *library, const char *spec, Error *error) {
    Arena *arena = &library->arena;
    const char *path = naga_library(arena, spec), *build = translator_after_scheme(spec, NAGA_NAME);
    if (!strchr(spec, '/') && !file_exists(path))
        return error_set(error, "there is no %s in %s; make it with `ci/setup naga%s%s` in a checkout of mslfuzz", spec,
                         file_shipped(arena, "translators"), build ? "-" : "", build ? build : "");
    void *handle = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!handle)
        return error_set(error, "cannot load the translator: %s", dlerror());
    *(void **)&library->translate = dlsym(handle, SHIM_FUNCTION);
    if (!library->translate)
        return error_set(error, "%s lacks " SHIM_FUNCTION ": build it from this version's translator/naga/shim", path);
    const char *release = translator_release(arena, spec, path);
    library->base.name = release ? arena_format(arena, NAGA_NAME " %s", release) : NAGA_NAME;
    return true;
}

Translator *naga_open(const char *spec, Error *error) {
    Library *library = calloc(1, sizeof *library);
    if (!library) {
        error_set(error, "out of memory");
        return NULL;
    }
    library->base = (Translator){.translate = translate, .close = close_library, .dialect = DIALECT_NAGA};
    if (load(library, spec, error))
        return &library->base;
    close_library(&library->base);
    return NULL;
}
