// The fixtures of the MSL front end's tests.
#include "tests/msl/trial.h"

#include "spirv/tools.h"

static const char module[] =
    "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %main \"main\"\n"
    "OpExecutionMode %main LocalSize 4 1 1\n"
    "OpName %data \"data\"\nOpName %image \"image\"\nOpName %layers \"layers\"\nOpName %colors \"colors\"\n"
    "OpName %cube \"cube\"\nOpName %shared \"shared\"\n"
    "OpDecorate %Data BufferBlock\nOpDecorate %cells ArrayStride 4\n"
    "OpMemberDecorate %Data 0 Offset 0\nOpMemberDecorate %Data 1 Offset 4\n"
    "OpMemberDecorate %Data 2 Offset 16\nOpMemberDecorate %Data 3 Offset 32\n"
    "OpDecorate %data DescriptorSet 0\nOpDecorate %data Binding 0\n"
    "OpDecorate %image DescriptorSet 0\nOpDecorate %image Binding 1\n"
    "OpDecorate %layers DescriptorSet 0\nOpDecorate %layers Binding 2\n"
    "OpDecorate %colors DescriptorSet 0\nOpDecorate %colors Binding 3\n"
    "OpDecorate %cube DescriptorSet 0\nOpDecorate %cube Binding 4\n"
    "%void = OpTypeVoid\n%function = OpTypeFunction %void\n%uint = OpTypeInt 32 0\n%float = OpTypeFloat 32\n"
    "%uint4 = OpTypeVector %uint 4\n%cells = OpTypeRuntimeArray %uint\n"
    "%Data = OpTypeStruct %uint %uint %uint4 %cells\n"
    "%Image = OpTypeImage %uint 2D 0 0 0 2 R32ui\n%Layers = OpTypeImage %uint 2D 0 1 0 2 R32ui\n"
    "%Colors = OpTypeImage %float 2D 0 0 0 2 R32f\n%Cube = OpTypeImage %uint Cube 0 0 0 2 R32ui\n"
    "%to_data = OpTypePointer Uniform %Data\n%to_uint = OpTypePointer Uniform %uint\n"
    "%to_image = OpTypePointer UniformConstant %Image\n%to_layers = OpTypePointer UniformConstant %Layers\n"
    "%to_colors = OpTypePointer UniformConstant %Colors\n%to_cube = OpTypePointer UniformConstant %Cube\n"
    "%to_shared = OpTypePointer Workgroup %uint\n%zero = OpConstant %uint 0\n%answer = OpConstant %uint 42\n"
    "%data = OpVariable %to_data Uniform\n%image = OpVariable %to_image UniformConstant\n"
    "%layers = OpVariable %to_layers UniformConstant\n%colors = OpVariable %to_colors UniformConstant\n"
    "%cube = OpVariable %to_cube UniformConstant\n%shared = OpVariable %to_shared Workgroup\n"
    "%main = OpFunction %void None %function\n%entry = OpLabel\n"
    "%a = OpAccessChain %to_uint %data %zero\nOpStore %a %answer\nOpReturn\nOpFunctionEnd\n";

Trial trial_kernel(Arena *arena, const char *declarations, const char *body) {
    return (Trial){module, arena_format(arena,
                                        "#include <metal_stdlib>\nusing namespace metal;\n"
                                        "struct Data { uint a; uint b; uint4 quad; uint cells[1]; };\n%s\n"
                                        "kernel void main0(device Data& data [[buffer(0)]], "
                                        "texture2d<uint, access::read_write> image [[texture(0)]], "
                                        "texture2d_array<uint, access::read_write> layers [[texture(1)]], "
                                        "texture2d<float> colors [[texture(2)]], "
                                        "texturecube<uint, access::read_write> cube [[texture(3)]], "
                                        "uint3 id [[thread_position_in_grid]])\n{\n%s\n}\n",
                                        declarations, body)};
}

OracleResult trial_judge(Arena *arena, Trial trial) {
    Error error = {0};
    OracleRequest request = {spirv_assemble(arena, trial.module, strlen(trial.module), &error), .msl = trial.msl,
                             .quick = true};
    if (!request.module)
        fail_msg("%s", error.message);
    if (!options_given(&trial.options, OPTION_VERSION))
        options_set(&trial.options, OPTION_VERSION, 30100);
    Target *target = options_target(arena, &trial.options);
    request.target = target;
    target->slots = trial.slots;
    if (trial.binding)
        vector_push(arena, &target->user_bindings, trial.binding);
    OracleResult result = {0};
    oracle_judge(arena, &request, &result);
    return result;
}

OracleResult trial_expect(Arena *arena, Trial trial, Verdict verdict) {
    OracleResult result = trial_judge(arena, trial);
    if (result.verdict != verdict) {
        const char *kernel = strstr(trial.msl, "uint cells[1]; };");
        print_error("%.900s\n", kernel ? kernel : trial.msl);
        fail_msg("%s, not %s: %s", verdict_word(result.verdict), verdict_word(verdict), result.message);
    }
    return result;
}

bool trial_has_note(const OracleResult *result, const char *name) {
    for (uint32_t i = 0; i < result->notes.count; i++)
        if (strcmp(result->notes.items[i].name, name) == 0)
            return true;
    return false;
}
