// Witnesses through stage outputs, inexact floats and sampling. Each false claim is the twin of a true one.
#include "tests/native/example.h"

#define FRAGMENT                                                                                                   \
    "OpCapability ImageQuery\nOpMemoryModel Logical GLSL450\nOpEntryPoint Fragment %main \"main\" %given %colour " \
    "%pixel\n"                                                                                                     \
    "OpExecutionMode %main OriginUpperLeft\nOpName %map \"map\""
#define DECORATIONS                                                                                      \
    "OpDecorate %given Location 1\nOpDecorate %colour Location 2\nOpDecorate %pixel BuiltIn FragCoord\n" \
    "OpDecorate %map DescriptorSet 0\nOpDecorate %map Binding 2"
#define FLOATS                                                                                                   \
    "%float = OpTypeFloat 32\n%float2 = OpTypeVector %float 2\n%float4 = OpTypeVector %float 4\n"                \
    "%one = OpConstant %float 1\n%input = OpTypePointer Input %float4\n%output = OpTypePointer Output %float4\n" \
    "%given = OpVariable %input Input\n%colour = OpVariable %output Output\n"
#define MAP(shape)                                                                                         \
    FLOATS "%pixel = OpVariable %input Input\n%Map = OpTypeImage %float " shape " 0 1 Unknown\n"           \
           "%Combined = OpTypeSampledImage %Map\n%map_pointer = OpTypePointer UniformConstant %Combined\n" \
           "%map = OpVariable %map_pointer UniformConstant"
#define LOAD_MAP "%both = OpLoad %Combined %map\n"

static uint32_t bits(float value) {
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

// The module makes %result of %in, and the MSL `out.colour` of `in.given`.
static ConfirmCase fragment_case(Arena *arena, const char *globals, const char *body, const char *parameters,
                                 const char *msl, const float given[4]) {
    Shader shader = {arena_format(arena, "%%in = OpLoad %%float4 %%given\n%s\nOpStore %%colour %%result", body),
                     .header = FRAGMENT, .decorations = DECORATIONS, .globals = globals};
    ConfirmCase subject = example_case(
        arena, shader, VERDICT_DIVERGENT,
        arena_format(arena,
                     METAL_PRELUDE
                     "struct In { float4 given [[user(locn1)]]; };\nstruct Out { float4 colour [[color(2)]]; };\n"
                     "fragment Out main0(In in [[stage_in]]%s) { Out out = {}; %s; return out; }",
                     parameters, msl));
    for (uint32_t lane = 0; lane < 4; lane++)
        vector_push(arena, &example_witness(&subject)->scalars,
                    (WitnessScalar){SCALAR_LOCATION, 1, lane, bits(given[lane])});
    return subject;
}

// Says that the first lane of the colour is within `slack` of one value after the module, and of another after the MSL.
static void claim(Arena *arena, const ConfirmCase *subject, float expected, float actual, float slack) {
    Witness *witness = example_witness(subject);
    for (uint32_t side = 0; side < 2; side++) {
        float value = side ? actual : expected;
        WitnessStage *stage = side ? &witness->actual : &witness->expected;
        vector_push(arena, &stage->outputs,
                    (WitnessOutput){false, 2, 0, 32, bits(value),
                                    range_of_floats(bits(value - slack), bits(value + slack), 32)});
    }
}

static void add_texel(Arena *arena, const ConfirmCase *subject, uint32_t level, const uint32_t texel[3], uint32_t lane,
                      float value) {
    vector_push(
        arena, &example_witness(subject)->resources.items[0].initial,
        (WitnessCell){
            .texel = {texel[0], texel[1], texel[2]}, .level = level, .lane = lane, .size = 4, .value = bits(value)});
}

// Each texel of a map of 4 by 4 holds, as digits after the point, its level, layer, y and x; lane 1 is 1 more.
static ConfirmCase map_case(Arena *arena, const char *globals, const char *body, const char *type, const char *msl,
                            const float given[4], WitnessSampler sampler) {
    ConfirmCase subject = fragment_case(
        arena, globals, body,
        arena_format(arena, ", %s<float> map [[texture(0)]], sampler mapSmplr [[sampler(0)]]", type), msl, given);
    Witness *witness = example_witness(&subject);
    uint32_t layers = strstr(type, "cube") ? 6 : 1;
    vector_push(arena, &witness->resources,
                (WitnessResource){RESOURCE_IMAGE, .binding = 2, .size = {4, 4, layers}, .levels = 2});
    sampler.binding = 2;
    vector_push(arena, &witness->samplers, sampler);
    for (uint32_t level = 0, side = 4; level < 2; level++, side /= 2) {
        for (uint32_t i = 0; i < side * side * layers; i++) {
            uint32_t texel[3] = {i % side, i / side % side, i / side / side};
            for (uint32_t lane = 0; lane < 2; lane++)
                add_texel(arena, &subject, level, texel, lane,
                          (float)(lane * 10000 + level * 1000 + texel[2] * 100 + texel[1] * 10 + texel[0]) / 1e4F);
        }
    }
    return subject;
}

static void each_run_must_lie_in_its_range(void **state) {
    const char *calls[] = {"cos(in.given)", "cos(in.given)", "sqrt(in.given) / sqrt(in.given) * (1 / in.given)",
                           "cos(in.given)"};
    ConfirmCase cases[COUNT_OF(calls)];
    for (uint32_t i = 0; i < COUNT_OF(cases); i++) {
        cases[i] = fragment_case(
            *state, MAP("2D 0 0"),
            "%ones = OpCompositeConstruct %float4 %one %one %one %one\n%result = OpFDiv %float4 %ones %in", "",
            arena_format(*state, "out.colour = %s", calls[i]), (float[]){0.5F, 1, 1, 1});
        claim(*state, &cases[i], i == 3 ? 3 : 2, i == 1 ? 0.5F : 0.8776F, 1e-3F);
    }
    example_confirm(*state, cases, COUNT_OF(cases));
    expect_result(&cases[0], EXECUTION_CONFIRMED,
                  "component 0 of the output at location 2 is 2 after the module and 0.87758");
    expect_result(&cases[1], EXECUTION_CONTRADICTED, "after the MSL, component 0");
    expect_result(&cases[2], EXECUTION_CONTRADICTED, "the same");
    expect_result(&cases[3], EXECUTION_CONTRADICTED, "after the module, component 0");
}

static void both_sides_choose_the_texels_that_vulkan_does(void **state) {
    static const struct {
        const char *globals, *body, *type, *msl;
        float given[4];
        WitnessSampler sampler;
        float expected, actual;
    } rows[] = {
        {MAP("2D 0 0"),
         LOAD_MAP "%result = OpImageSampleImplicitLod %float4 %both %in",
         "texture2d",
         "out.colour = map.sample(mapSmplr, in.given.xy, int2(1, 0))",
         {0.9F, -0.4F},
         {0},
         0.0023F,
         0.0020F},
        {MAP("2D 0 0"),
         LOAD_MAP "%result = OpImageSampleExplicitLod %float4 %both %in Lod %one",
         "texture2d",
         "out.colour = map.sample(mapSmplr, in.given.xy, level(0))",
         {1.1F, 0.3F},
         {.address = ADDRESS_MIRRORED_REPEAT, .greatest_level = 1},
         0.1001F,
         0.0013F},
        {MAP("2D 0 0"),
         LOAD_MAP "%result = OpImageGather %float4 %both %in %u0",
         "texture2d",
         "out.colour = map.gather(mapSmplr, in.given.xy, int2(0), component::y)",
         {0.5F, 0.25F},
         {0},
         0.0011F,
         1.0011F},
        {MAP("Cube 0 0"),
         LOAD_MAP "%result = OpImageSampleImplicitLod %float4 %both %in",
         "texturecube",
         "out.colour = map.sample(mapSmplr, in.given.yxz)",
         {-1, 0.7F, 0.2F},
         {0},
         0.0102F,
         0.0313F},
        {MAP("2D 0 0"),
         LOAD_MAP "%lit = OpImageSampleDrefImplicitLod %float %both %in %one\n%result = OpCompositeConstruct %float4 "
                  "%lit %lit %lit %lit",
         "depth2d",
         "out.colour = map.sample_compare(mapSmplr, in.given.xy, 0.001)",
         {0.6F, 0.6F},
         {.compare = COMPARE_GREATER},
         1,
         0},
        // A step of half the map from one pixel to the next is two texels, which is level 1.
        {MAP("2D 0 0"),
         LOAD_MAP "%at = OpLoad %float4 %pixel\n%scaled = OpFMul %float4 %at %in\n%result = OpImageSampleImplicitLod "
                  "%float4 %both %scaled",
         "texture2d",
         "out.colour = map.sample(mapSmplr, in.given.xy, gradient2d(float2(0.25, 0), 0))",
         {0.5F, 0.5F},
         {.greatest_level = 1},
         0.1F,
         0.0022F},
    };
    ConfirmCase cases[COUNT_OF(rows)];
    for (uint32_t i = 0; i < COUNT_OF(rows); i++) {
        cases[i] =
            map_case(*state, rows[i].globals, rows[i].body, rows[i].type, rows[i].msl, rows[i].given, rows[i].sampler);
        claim(*state, &cases[i], rows[i].expected, rows[i].actual, 1e-6F);
    }
    example_confirm(*state, cases, COUNT_OF(cases));
    for (uint32_t i = 0; i < COUNT_OF(rows); i++)
        expect_result(&cases[i], EXECUTION_CONFIRMED, "location 2");
}

static void derivatives_come_from_the_neighbouring_pixels(void **state) {
    ConfirmCase subject = fragment_case(
        *state, MAP("2D 0 0"),
        "%at = OpLoad %float4 %pixel\n%scaled = OpFMul %float4 %at %in\n%result = OpDPdx %float4 %scaled\n"
        "%old = OpAtomicIAdd %uint %cell0 %u1 %u0 %u1",
        ", float4 pixel [[position]], device Data& data [[buffer(0)]]",
        "data.v[0] += 1; out.colour = dfdy(pixel.yxzw * in.given.y); data.v[0] += 1", (float[]){3, 5, 0, 0});
    claim(*state, &subject, 3, 5, 0);
    // The three helpers write nothing.
    example_word(*state, &subject, 0, 7, 8, 9);
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_CONFIRMED, "0x00000008 after the module and 0x00000009");
}

static void a_dropped_discard_is_seen(void **state) {
    ConfirmCase subject =
        fragment_case(*state, MAP("2D 0 0"), "OpKill\n%dead = OpLabel\n%result = OpCopyObject %float4 %in", "",
                      "out.colour = in.given", (float[4]){0});
    example_witness(&subject)->expected.discards = true;
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_CONFIRMED, "the fragment is kept is 0x00000000 after the module and 0x00000001");
}

static ConfirmCase vertex_case(Arena *arena) {
    Shader shader = {"%in = OpLoad %float4 %given\n%place = OpAccessChain %output %block %u0\nOpStore %place %in",
                     .header = "OpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %main \"main\" %given %block",
                     .decorations =
                         "OpDecorate %given Location 1\nOpDecorate %colour Location 0\nOpDecorate %Block Block\n"
                         "OpMemberDecorate %Block 0 BuiltIn Position",
                     .globals = FLOATS "%Block = OpTypeStruct %float4\n%block_pointer = OpTypePointer Output %Block\n"
                                       "%block = OpVariable %block_pointer Output"};
    ConfirmCase subject = example_case(
        arena, shader, VERDICT_DIVERGENT,
        METAL_PRELUDE "struct In { float4 given [[attribute(1)]]; };\nstruct Out { float4 place [[position]]; };\n"
                      "vertex Out main0(In in [[stage_in]]) { return Out{float4(half4(in.given))}; }");
    Witness *witness = example_witness(&subject);
    vector_push(arena, &witness->scalars, (WitnessScalar){SCALAR_LOCATION, 1, 1, bits(2051)});
    vector_push(arena, &witness->expected.outputs, (WitnessOutput){true, SpvBuiltInPosition, 1, 32, bits(2051)});
    vector_push(arena, &witness->actual.outputs, (WitnessOutput){true, SpvBuiltInPosition, 1, 32, bits(2052)});
    return subject;
}

static void a_vertex_shader_gives_its_position(void **state) {
    ConfirmCase subject = vertex_case(*state);
    example_confirm(*state, &subject, 1);
    expect_result(&subject, EXECUTION_CONFIRMED,
                  "component 1 of Position is 0x45003000 after the module and 0x45004000");
}

static void a_target_is_carried_out_or_not_run(void **state) {
    static const Option asked[] = {OPTION_DEVICE_INDEX, OPTION_FLIP_Y, OPTION_FORCE_SAMPLE_RATE,
                                   OPTION_ARGUMENT_BUFFERS};
    ConfirmCase cases[COUNT_OF(asked)];
    for (size_t i = 0; i < COUNT_OF(asked); i++) {
        Options options = {0};
        options_set(&options, OPTION_VERSION, 30100);
        options_set(&options, asked[i], 1);
        cases[i] = vertex_case(*state);
        cases[i].request.target = options_target(*state, &options);
    }
    example_witness(&cases[1])->expected.outputs.items[0].value = bits(-2051);
    example_confirm(*state, cases, COUNT_OF(cases));
    expect_result(&cases[0], EXECUTION_NOT_RUN, "does not carry out --msl-device-index");
    expect_result(&cases[1], EXECUTION_CONFIRMED, "0xc5003000 after the module");
    expect_result(&cases[2], EXECUTION_CONFIRMED, "0x45003000 after the module"); // it bears on another stage
    expect_result(&cases[3], EXECUTION_CONFIRMED, "0x45003000 after the module");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_run_must_lie_in_its_range),
        cmocka_unit_test(both_sides_choose_the_texels_that_vulkan_does),
        cmocka_unit_test(derivatives_come_from_the_neighbouring_pixels),
        cmocka_unit_test(a_dropped_discard_is_seen),
        cmocka_unit_test(a_vertex_shader_gives_its_position),
        cmocka_unit_test(a_target_is_carried_out_or_not_run),
    };
    return cmocka_run_group_tests(tests, example_setup, example_teardown);
}
