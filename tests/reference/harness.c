#include "tests/reference/harness.h"

#include "base/process.h"
#include "base/text.h"
#include "spirv/source.h"
#include "spirv/tools.h"
#include "tests/unit.h"
#include "translator/reference/reference.h"

static const char capabilities[] = "; Version: 1.3\n"
                                   "OpCapability Shader\n"
                                   "OpCapability Int64\n"
                                   "OpCapability VariablePointersStorageBuffer\n"
                                   "OpCapability Int64Atomics\n"
                                   "OpCapability ImageBuffer\n"
                                   "OpCapability ImageCubeArray\n"
                                   "OpCapability StorageImageArrayDynamicIndexing\n"
                                   "OpCapability DemoteToHelperInvocation\n"
                                   "OpCapability FragmentShaderPixelInterlockEXT\n"
                                   "OpExtension \"SPV_EXT_fragment_shader_interlock\"\n"
                                   "OpExtension \"SPV_EXT_demote_to_helper_invocation\"\n"
                                   "OpMemoryModel Logical GLSL450\n";

static const char decorations[] = "OpDecorate %Buffer Block\n"
                                  "OpMemberDecorate %Buffer 0 Offset 0\n"
                                  "OpMemberDecorate %Buffer 1 Offset 4\n"
                                  "OpMemberDecorate %Buffer 2 Offset 8\n"
                                  "OpMemberDecorate %Buffer 3 Offset 16\n"
                                  "OpMemberDecorate %Buffer 4 Offset 32\n"
                                  "OpMemberDecorate %Buffer 5 Offset 64\n"
                                  "OpMemberDecorate %Buffer 6 Offset 80\n"
                                  "OpDecorate %tail ArrayStride 8\n"
                                  "OpDecorate %spaced ArrayStride 16\n";

static const char declarations[] = "%void = OpTypeVoid\n"
                                   "%bool = OpTypeBool\n"
                                   "%uint = OpTypeInt 32 0\n"
                                   "%int = OpTypeInt 32 1\n"
                                   "%ulong = OpTypeInt 64 0\n"
                                   "%int2 = OpTypeVector %int 2\n"
                                   "%int3 = OpTypeVector %int 3\n"
                                   "%uint4 = OpTypeVector %uint 4\n"
                                   "%procedure = OpTypeFunction %void\n"
                                   "%function = OpTypeFunction %uint\n"
                                   "%u0 = OpConstant %uint 0\n"
                                   "%u1 = OpConstant %uint 1\n"
                                   "%u2 = OpConstant %uint 2\n"
                                   "%u3 = OpConstant %uint 3\n"
                                   "%u4 = OpConstant %uint 4\n"
                                   "%u5 = OpConstant %uint 5\n"
                                   "%u6 = OpConstant %uint 6\n"
                                   "%l1 = OpConstant %ulong 1\n"
                                   "%i1 = OpConstant %int 1\n"
                                   "%i2 = OpConstant %int 2\n"
                                   "%i8 = OpConstant %int 8\n"
                                   "%far = OpConstant %int 4100\n"
                                   "%xy = OpConstantComposite %int2 %i1 %i2\n"
                                   "%xyz = OpConstantComposite %int3 %i1 %i2 %i8\n"
                                   "%orders_buffers = OpConstant %uint 72\n"
                                   "%orders_workgroup = OpConstant %uint 264\n"
                                   "%spaced = OpTypeArray %uint %u2\n"
                                   "%tail = OpTypeRuntimeArray %uint\n"
                                   "%tail_pointer = OpTypePointer StorageBuffer %tail\n"
                                   "%tail_user = OpTypeFunction %void %tail_pointer\n"
                                   "%Buffer = OpTypeStruct %uint %uint %uint %uint4 %spaced %ulong %tail\n"
                                   "%BufferPointer = OpTypePointer StorageBuffer %Buffer\n"
                                   "%cell = OpTypePointer StorageBuffer %uint\n"
                                   "%long_cell = OpTypePointer StorageBuffer %ulong\n"
                                   "%buffer = OpVariable %BufferPointer StorageBuffer\n"
                                   "%shared_cell = OpTypePointer Workgroup %uint\n"
                                   "%shared_vector = OpTypePointer Workgroup %uint4\n"
                                   "%shared = OpVariable %shared_cell Workgroup\n"
                                   "%lanes = OpVariable %shared_vector Workgroup\n"
                                   "%private_vector = OpTypePointer Private %int2\n"
                                   "%position = OpVariable %private_vector Private %xy\n"
                                   "%texel = OpTypePointer Image %uint\n";

// Each is the variable %NAME, of the type %NAME_type.
static const struct {
    const char *name;
    const char *shape;
} images[] = {
    {"plane", "2D 0 0"}, {"layers", "2D 0 1"}, {"volume", "3D 0 0"}, {"cubes", "Cube 0 1"}, {"row", "Buffer 0 0"},
};

static const char image_array[] = "%planes_type = OpTypeArray %plane_type %u2\n"
                                  "%planes_pointer = OpTypePointer UniformConstant %planes_type\n"
                                  "%planes = OpVariable %planes_pointer UniformConstant\n";

// Every body starts with pointers to the buffer's first three members, and with the last one's value.
static const char preamble[] = "%main = OpFunction %void None %procedure\n"
                               "%start = OpLabel\n"
                               "%a = OpAccessChain %cell %buffer %u0\n"
                               "%b = OpAccessChain %cell %buffer %u1\n"
                               "%c = OpAccessChain %cell %buffer %u2\n"
                               "%input = OpLoad %uint %c\n";

static void bind(Text *text, const char *variable, size_t binding) {
    text_format(text, "OpDecorate %%%1$s DescriptorSet 0\nOpDecorate %%%1$s Binding %2$zu\n", variable, binding);
}

static const char *assembly(Arena *arena, const Sketch *sketch) {
    Text text = {arena};
    text_append(&text, capabilities);
    text_format(&text, "OpEntryPoint %s %%main \"main\" %s\nOpExecutionMode %%main %s\n",
                sketch->fragment ? "Fragment" : "GLCompute", sketch->interface ? sketch->interface : "",
                sketch->fragment ? "OriginUpperLeft" : "LocalSize 4 1 1");
    text_append(&text, sketch->interlocked ? "OpExecutionMode %main PixelInterlockOrderedEXT\n" : "");
    text_format(&text, "%s\n%s", sketch->names ? sketch->names : "", decorations);
    bind(&text, "buffer", 0);
    bind(&text, "planes", 1);
    for (size_t i = 0; i < COUNT_OF(images); i++)
        bind(&text, images[i].name, i + 2);
    text_format(&text, "%s%s\n", declarations, sketch->globals ? sketch->globals : "");
    for (size_t i = 0; i < COUNT_OF(images); i++)
        text_format(&text,
                    "%%%1$s_type = OpTypeImage %%uint %2$s 0 2 R32ui\n"
                    "%%%1$s_pointer = OpTypePointer UniformConstant %%%1$s_type\n"
                    "%%%1$s = OpVariable %%%1$s_pointer UniformConstant\n",
                    images[i].name, images[i].shape);
    text_format(&text, "%s%s%s\nOpReturn\nOpFunctionEnd\n%s", image_array, preamble, sketch->body,
                sketch->functions ? sketch->functions : "");
    return text_string(&text);
}

const SpirvModule *harness_module(Arena *arena, const Sketch *sketch) {
    Error error;
    const char *text = sketch->glsl ? arena_format(arena, "#version 460\n%s\n", sketch->glsl) : assembly(arena, sketch);
    LoadSettings settings = {.stage = sketch->stage ? sketch->stage : "comp"};
    SpirvModule *module =
        sketch->glsl ? spirv_compile(arena, (Bytes){(void *)text, strlen(text)}, "sketch.glsl", &settings, &error)
                     : spirv_assemble(arena, text, strlen(text), &error);
    if (!module || !spirv_validate(module, &error))
        fail_msg("%s", error.message);
    harness_set_options(arena, module, sketch->options ? sketch->options : "--msl-version 3.1");
    return module;
}

void harness_set_options(Arena *arena, SpirvModule *module, const char *line) {
    Error error;
    Strings words = {0};
    Options options = {0};
    assert_true(process_split(arena, line, &words, &error));
    for (uint32_t i = 0; i < words.count;) {
        int taken = options_parse(&options, words.items + i, words.count - i, &error);
        assert_true(taken > 0);
        i += (uint32_t)taken;
    }
    options_to_module(module, &options);
}

static Options options_of(const SpirvModule *module) {
    Options options = {0};
    assert_true(options_from_module(module, &options, NULL));
    return options;
}

Translation harness_translate(Arena *arena, const SpirvModule *module, const char *fault) {
    Options options = options_of(module);
    Translator *translator = reference_open(fault, NULL);
    assert_non_null(translator);
    Translation translation;
    translator_translate(translator, arena, module, NULL, &options, &translation);
    translator->close(translator);
    return translation;
}

OracleResult harness_judge(Arena *arena, const SpirvModule *module, const Translation *translation) {
    OracleRequest request = {
        .module = module, .target = &translation->target, .msl = translation->msl, .quick = true, .solver_seconds = 5};
    OracleResult result;
    oracle_judge(arena, &request, &result);
    return result;
}

const char *harness_prove_module(Arena *arena, const SpirvModule *module, bool may_be_bounded) {
    Translation translation = harness_translate(arena, module, NULL);
    Options options = options_of(module);
    if (translation.status != TRANSLATION_DONE)
        fail_msg("%s, with %s", translation.message, options_string(arena, &options));
    OracleResult result = harness_judge(arena, module, &translation);
    if (result.verdict != VERDICT_EQUIVALENT && (result.verdict != VERDICT_BOUNDED || !may_be_bounded))
        fail_msg("%s: %s, with %s\n%s", verdict_word(result.verdict), result.message, options_string(arena, &options),
                 translation.msl);
    return translation.msl;
}

const char *harness_prove(Arena *arena, const Sketch *sketch) {
    return harness_prove_module(arena, harness_module(arena, sketch), true);
}
