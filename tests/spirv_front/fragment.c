// Completes the fragments of fragment.h into modules and kernels, and runs them.
#include "tests/spirv_front/fragment.h"

#include "base/text.h"
#include "spirv/tools.h"
#include "translator/options.h"

#include <ctype.h>

static const char capabilities[] =
    "OpCapability Shader\nOpCapability Int8\nOpCapability Int16\nOpCapability Int64\nOpCapability Float16\n"
    "OpCapability VariablePointers\nOpCapability ImageQuery\nOpCapability ImageCubeArray\nOpCapability Sampled1D\n"
    "OpCapability GroupNonUniformArithmetic\nOpCapability GroupNonUniformBallot\nOpCapability GroupNonUniformShuffle\n";

static const char model[] = "%glsl = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450\n";

static const char decorations[] = "OpDecorate %Words ArrayStride 4\nOpDecorate %Cells Block\n"
                                  "OpMemberDecorate %Cells 0 Offset 0\n"
                                  "OpDecorate %cells DescriptorSet 0\nOpDecorate %cells Binding 0\n";

static const char types[] =
    "%void = OpTypeVoid\n%Main = OpTypeFunction %void\n%bool = OpTypeBool\n%uint = OpTypeInt 32 0\n"
    "%int = OpTypeInt 32 1\n%uchar = OpTypeInt 8 0\n%ushort = OpTypeInt 16 0\n%ulong = OpTypeInt 64 0\n"
    "%float = OpTypeFloat 32\n%half = OpTypeFloat 16\n%uvec2 = OpTypeVector %uint 2\n%uvec3 = OpTypeVector %uint 3\n"
    "%uvec4 = OpTypeVector %uint 4\n%vec2 = OpTypeVector %float 2\n%vec3 = OpTypeVector %float 3\n"
    "%vec4 = OpTypeVector %float 4\n%mat2 = OpTypeMatrix %vec2 2\n%mat3 = OpTypeMatrix %vec3 3\n";

static const char buffer[] = "%Words = OpTypeArray %uint %u16\n%Cells = OpTypeStruct %Words\n"
                             "%CellsPointer = OpTypePointer StorageBuffer %Cells\n"
                             "%Cell = OpTypePointer StorageBuffer %uint\n"
                             "%cells = OpVariable %CellsPointer StorageBuffer\n";

static const char prologue[] = "%pa = OpAccessChain %Cell %cells %u0 %u0\n%a = OpLoad %uint %pa\n"
                               "%pb = OpAccessChain %Cell %cells %u0 %u1\n%b = OpLoad %uint %pb\n"
                               "%pc = OpAccessChain %Cell %cells %u0 %u2\n%c = OpLoad %uint %pc\n"
                               "%pr = OpAccessChain %Cell %cells %u0 %u3\n";

static const char *or_empty(const char *text) {
    return text ? text : "";
}

static const char *constants_of(Arena *arena, const char *text) {
    Text constants = {arena};
    for (const char *id = text; (id = strchr(id, '%')); id++) {
        if (!id[1] || !strchr("uif", id[1]) || !(isdigit((unsigned char)id[2]) || id[2] == '_'))
            continue;
        char *name = arena_string(arena, id, 2 + strspn(id + 2, "0123456789_xabcdef"));
        if (strstr(text_string(&constants), arena_format(arena, "%s =", name)))
            continue;
        const char *type = id[1] == 'u' ? "uint" : id[1] == 'i' ? "int" : "float";
        text_format(&constants, "%s = OpConstant %%%s ", name, type);
        for (char *mark = name; (mark = strchr(mark, '_'));)
            *mark = mark == name + 2 ? '-' : '.';
        text_format(&constants, "%s\n", name + 2);
    }
    return text_string(&constants);
}

SpirvModule *fragment_module(Arena *arena, Fragment fragment) {
    const char *stage = fragment.stage ? fragment.stage : "GLCompute";
    const char *mode = !fragment.stage              ? "OpExecutionMode %main LocalSize 4 1 1"
                       : !strcmp(stage, "Fragment") ? "OpExecutionMode %main OriginUpperLeft"
                                                    : "";
    const char *code = arena_format(
        arena, "%s%s\n%%main = OpFunction %%void None %%Main\n%%entry = OpLabel\n%s%s\n%s\nOpReturn\nOpFunctionEnd\n%s",
        buffer, or_empty(fragment.globals), prologue, fragment.body, "OpStore %pr %r", or_empty(fragment.functions));
    const char *text = arena_format(
        arena, "; Version: 1.3\n%s%s\n%sOpEntryPoint %s %%main \"main\" %s\n%s\nOpName %%cells \"cells\"\n%s\n%s%s%s%s",
        capabilities, or_empty(fragment.capabilities), model, stage, or_empty(fragment.interface), mode,
        or_empty(fragment.decorations), decorations, types, constants_of(arena, code), code);
    Error error;
    SpirvModule *module = spirv_assemble(arena, text, strlen(text), &error);
    if (!module || !spirv_validate(module, &error))
        fail_msg("%s\n%s", fragment.body, error.message);
    return module;
}

static OracleRequest request_for(Arena *arena, Fragment fragment, const char *msl) {
    Options *options = arena_new(arena, Options);
    options_set(options, OPTION_VERSION, 30100);
    return (OracleRequest){.module = fragment_module(arena, fragment),
                           .target = options_target(arena, options),
                           .msl = msl,
                           .solver_seconds = 30};
}

OracleResult fragment_judge_text(Arena *arena, Fragment fragment, const char *msl) {
    const char *text = arena_format(
        arena, "#include <metal_stdlib>\nusing namespace metal;\nstruct Cells { uint words[16]; };\n%s", msl);
    OracleRequest request = request_for(arena, fragment, text);
    OracleResult outcome;
    oracle_judge(arena, &request, &outcome);
    return outcome;
}

OracleResult fragment_judge(Arena *arena, Fragment fragment, MetalFragment metal) {
    return fragment_judge_text(
        arena, fragment,
        arena_format(
            arena,
            "%s\n%s void main0(device Cells& cells [[buffer(0)]]%s) {\n"
            "uint a = cells.words[0], b = cells.words[1], c = cells.words[2], r;\n%s\ncells.words[3] = r;\n}\n",
            or_empty(metal.globals), fragment.stage ? "fragment" : "kernel", or_empty(metal.parameters), metal.body));
}

void expect_outcome(const OracleResult *outcome, Verdict verdict, const char *about) {
    if (outcome->verdict != verdict)
        fail_msg("%s\nis %s (%s), not %s", about, verdict_word(outcome->verdict), or_empty(outcome->message),
                 verdict_word(verdict));
}

void expect_verdict(Fragment fragment, MetalFragment metal, Verdict verdict) {
    Arena arena = {0};
    OracleResult outcome = fragment_judge(&arena, fragment, metal);
    expect_outcome(&outcome, verdict, arena_format(&arena, "%s\nagainst %s", fragment.body, metal.body));
    arena_free(&arena);
}

const Witness *fragment_sample(Arena *arena, Fragment fragment, uint64_t seed) {
    OracleRequest request = request_for(arena, fragment, NULL);
    return oracle_sample(arena, &request, seed, NULL);
}

static uint32_t word_at(const Witness *witness, uint32_t binding, uint32_t offset, bool final) {
    assert_non_null(witness);
    for (uint32_t i = 0; i < witness->resources.count; i++) {
        const WitnessResource *resource = &witness->resources.items[i];
        const WitnessCells *cells = final ? &resource->expected : &resource->initial;
        for (uint32_t j = 0; resource->binding == binding && j < cells->count; j++)
            if (cells->items[j].offset == offset && cells->items[j].size == 4)
                return cells->items[j].value;
    }
    fail_msg("the witness has no exact word at offset %u of binding %u", offset, binding);
    return 0;
}

uint32_t initial_word(const Witness *witness, uint32_t binding, uint32_t offset) {
    return word_at(witness, binding, offset, false);
}

uint32_t final_word(const Witness *witness, uint32_t binding, uint32_t offset) {
    return word_at(witness, binding, offset, true);
}

void expect_result(Fragment fragment, uint32_t expected) {
    Arena arena = {0};
    const Witness *witness = fragment_sample(&arena, fragment, 1);
    if (!witness || final_word(witness, 0, 12) != expected)
        fail_msg("%s\n%s 0x%x", fragment.body, witness ? "does not give" : "is undefined, and should give", expected);
    arena_free(&arena);
}

void expect_undefined(Fragment fragment) {
    Arena arena = {0};
    if (fragment_sample(&arena, fragment, 1))
        fail_msg("%s\nshould be undefined", fragment.body);
    arena_free(&arena);
}
