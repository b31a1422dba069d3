#include "tests/native/example.h"

#include "spirv/tools.h"

#include <stdlib.h>

const SpirvModule *example_module(Arena *arena, Shader shader) {
    const char *text = arena_format(
        arena,
        "; Version: 1.3\nOpCapability Shader\nOpCapability ImageBuffer\n%s\n"
        "OpName %%data \"data\"\nOpName %%image \"image\"\n"
        "OpDecorate %%words ArrayStride 4\nOpMemberDecorate %%Data 0 Offset 0\nOpDecorate %%Data Block\n"
        "OpDecorate %%data DescriptorSet 0\nOpDecorate %%data Binding 0\n"
        "OpDecorate %%image DescriptorSet 0\nOpDecorate %%image Binding 1\n%s\n"
        "%%void = OpTypeVoid\n%%function = OpTypeFunction %%void\n%%bool = OpTypeBool\n%%uint = OpTypeInt 32 0\n"
        "%%uint2 = OpTypeVector %%uint 2\n%%uint3 = OpTypeVector %%uint 3\n"
        "%%u0 = OpConstant %%uint 0\n%%u1 = OpConstant %%uint 1\n%%u2 = OpConstant %%uint 2\n"
        "%%u3 = OpConstant %%uint 3\n%%u4 = OpConstant %%uint 4\n%%all_ones = OpConstant %%uint 4294967295\n"
        "%%words = OpTypeArray %%uint %%u4\n%%Data = OpTypeStruct %%words\n"
        "%%data_pointer = OpTypePointer StorageBuffer %%Data\n%%word_pointer = OpTypePointer StorageBuffer %%uint\n"
        "%%data = OpVariable %%data_pointer StorageBuffer\n"
        "%%Image = OpTypeImage %%uint %s 0 2 R32ui\n%%image_pointer = OpTypePointer UniformConstant %%Image\n"
        "%%texel_pointer = OpTypePointer Image %%uint\n%%image = OpVariable %%image_pointer UniformConstant\n%s\n"
        "%%main = OpFunction %%void None %%function\n%%start = OpLabel\n"
        "%%cell0 = OpAccessChain %%word_pointer %%data %%u0 %%u0\n"
        "%%cell1 = OpAccessChain %%word_pointer %%data %%u0 %%u1\n"
        "%%cell2 = OpAccessChain %%word_pointer %%data %%u0 %%u2\n%s\nOpReturn\nOpFunctionEnd\n",
        shader.header ? shader.header
                      : "OpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n"
                        "OpExecutionMode %main LocalSize 1 1 1",
        shader.decorations ? shader.decorations : "", shader.image ? shader.image : "2D 0 0",
        shader.globals ? shader.globals : "", shader.body);
    Error error;
    const SpirvModule *module = spirv_assemble(arena, text, strlen(text), &error);
    if (!module || !spirv_validate(module, &error))
        fail_msg("%s", error.message);
    return module;
}

ConfirmCase example_case(Arena *arena, Shader shader, Verdict verdict, const char *msl) {
    Options *options = arena_new(arena, Options);
    options_set(options, OPTION_VERSION, 30100);
    OracleResult *result = arena_new(arena, OracleResult);
    result->verdict = verdict;
    if (verdict == VERDICT_DIVERGENT) {
        result->kind = "wrong-value";
        result->witness = arena_new(arena, Witness);
    }
    return (ConfirmCase){{example_module(arena, shader), NULL, .target = options_target(arena, options), .msl = msl},
                         result};
}

OracleResult *example_result(const ConfirmCase *subject) {
    return (OracleResult *)subject->result;
}

Witness *example_witness(const ConfirmCase *subject) {
    return (Witness *)subject->result->witness;
}

static void add_cell(Arena *arena, Witness *witness, WitnessResource wanted, WitnessCell cell,
                     const uint32_t values[3]) {
    uint32_t index = 0;
    while (index < witness->resources.count && witness->resources.items[index].kind != wanted.kind)
        index++;
    if (index == witness->resources.count)
        vector_push(arena, &witness->resources, wanted);
    WitnessResource *resource = &witness->resources.items[index];
    WitnessCells *lists[] = {&resource->initial, &resource->expected, &resource->actual};
    for (uint32_t i = 0; i < COUNT_OF(lists); i++) {
        cell.value = values[i];
        vector_push(arena, lists[i], cell);
    }
}

void example_word(Arena *arena, const ConfirmCase *subject, uint32_t index, uint32_t initial, uint32_t expected,
                  uint32_t actual) {
    add_cell(arena, example_witness(subject), (WitnessResource){RESOURCE_BUFFER, .size = {16}},
             (WitnessCell){index * sizeof index, .size = 4}, (uint32_t[]){initial, expected, actual});
}

void example_texel(Arena *arena, const ConfirmCase *subject, const uint32_t size[3], const uint32_t texel[3],
                   uint32_t initial, uint32_t expected, uint32_t actual) {
    add_cell(arena, example_witness(subject),
             (WitnessResource){RESOURCE_IMAGE, .binding = 1, .size = {size[0], size[1], size[2]}},
             (WitnessCell){.texel = {texel[0], texel[1], texel[2]}, .size = 4},
             (uint32_t[]){initial, expected, actual});
}

void example_confirm(Arena *arena, ConfirmCase *cases, uint32_t count) {
    confirm_cases(arena, &(ConfirmSettings){.hang_seconds = 0.05, .inputs = 2}, cases, count);
    if (strstr(cases[0].confirmation.message, "package "))
        skip();
}

void expect_text(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        fail_msg("expected \"%s\" in \"%s\"", part, text ? text : "(nothing)");
}

void expect_result(const ConfirmCase *subject, Execution execution, const char *part_of_message) {
    const Confirmation *confirmation = &subject->confirmation;
    if (confirmation->execution != execution)
        fail_msg("expected %s, got %s (%s) for\n%s", execution_word(execution), execution_word(confirmation->execution),
                 confirmation->message, subject->request.msl);
    expect_text(confirmation->message, part_of_message);
}

int example_setup(void **state) {
    *state = calloc(1, sizeof(Arena));
    return *state == NULL;
}

int example_teardown(void **state) {
    arena_free(*state);
    free(*state);
    return 0;
}
