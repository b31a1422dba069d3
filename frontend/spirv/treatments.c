// How each decoration and execution mode is treated. A capability only enables these, instructions, types and
// built-ins, each of which is modelled or refused where it is used; extensions.c lists the extensions so vetted.
#include "frontend/spirv/treatments.h"

#include "frontend/spirv/shader.h"
#include "spirv/grammar.h"
#include "spirv/newer.h"

#define DECORATION(name, treatment, ...) \
    { false, SpvDecoration##name, TREATMENT_##treatment, __VA_ARGS__ }
#define MODE(name, treatment, ...) \
    { true, SpvExecutionMode##name, TREATMENT_##treatment, __VA_ARGS__ }

static const char permits[] = "it only allows an implementation more, and the MSL is held to the meaning without it";
static const char reflection[] = "it is for tools that reflect on the module";
static const char tessellator[] = "in Metal it is state of the pipeline, which the application sets";
static const char feedback[] = "it counts only under the Xfb mode, which is unsupported";

// clang-format off
static const SpirvTreatment treatments[] = {
    // Layout and binding
    DECORATION(Offset, COMPARED),
    DECORATION(DescriptorSet, COMPARED),
    DECORATION(Binding, COMPARED),
    DECORATION(Block, COMPARED),
    DECORATION(BufferBlock, COMPARED),
    DECORATION(ArrayStride, COMPARED),
    DECORATION(MatrixStride, COMPARED),
    DECORATION(RowMajor, COMPARED),
    DECORATION(ColMajor, COMPARED),
    DECORATION(SpecId, COMPARED),
    DECORATION(InputAttachmentIndex, COMPARED),
    // Stage variables
    DECORATION(BuiltIn, COMPARED),
    DECORATION(Location, COMPARED),
    DECORATION(Component, COMPARED),
    DECORATION(Index, COMPARED),
    DECORATION(Flat, COMPARED),
    DECORATION(NoPerspective, COMPARED),
    DECORATION(Centroid, COMPARED),
    DECORATION(Sample, COMPARED),
    DECORATION(PerVertexKHR, COMPARED),
    DECORATION(Invariant, COMPARED),
    DECORATION(Patch, COMPARED),
    DECORATION(PerPrimitiveEXT, COMPARED),
    DECORATION(XfbBuffer, MEANINGLESS, feedback),
    DECORATION(XfbStride, MEANINGLESS, feedback),
    DECORATION(Stream, MEANINGLESS, feedback),
    // Memory
    DECORATION(NonWritable, COMPARED),
    DECORATION(NonReadable, COMPARED),
    DECORATION(Aliased, COMPARED),
    DECORATION(AliasedPointer, COMPARED),
    DECORATION(Volatile, COMPARED),
    DECORATION(Coherent, COMPARED),
    DECORATION(Restrict, MEANINGLESS, permits),
    DECORATION(RestrictPointer, MEANINGLESS, permits),
    // Values
    DECORATION(NoContraction, COMPARED),
    DECORATION(FPRoundingMode, COMPARED),
    DECORATION(FPFastMathMode, COMPARED),
    DECORATION(RelaxedPrecision, MEANINGLESS, permits),
    DECORATION(NoSignedWrap, MEANINGLESS, permits),
    DECORATION(NoUnsignedWrap, MEANINGLESS, permits),
    DECORATION(Uniform, MEANINGLESS, permits),
    DECORATION(UniformId, MEANINGLESS, permits),
    DECORATION(NonUniform, MEANINGLESS, "Metal asks for no mark on an index that differs between invocations"),
    DECORATION(CounterBuffer, MEANINGLESS, reflection),
    DECORATION(UserSemantic, MEANINGLESS, reflection),
    DECORATION(UserTypeGOOGLE, MEANINGLESS, reflection),

    MODE(LocalSize, COMPARED),
    MODE(LocalSizeId, COMPARED),
    MODE(Triangles, COMPARED),
    MODE(Quads, COMPARED),
    MODE(OutputVertices, COMPARED),
    MODE(OutputPrimitivesEXT, COMPARED),
    MODE(OutputPoints, COMPARED),
    MODE(OutputLinesEXT, COMPARED),
    MODE(OutputTrianglesEXT, COMPARED),
    MODE(SpacingEqual, MEANINGLESS, tessellator),
    MODE(SpacingFractionalEven, MEANINGLESS, tessellator),
    MODE(SpacingFractionalOdd, MEANINGLESS, tessellator),
    MODE(VertexOrderCw, MEANINGLESS, tessellator),
    MODE(VertexOrderCcw, MEANINGLESS, tessellator),
    MODE(PointMode, INEXPRESSIBLE),
    MODE(OriginUpperLeft, MEANINGLESS, "Vulkan allows no other origin, and it is Metal's"),
    MODE(EarlyFragmentTests, COMPARED),
    MODE(PostDepthCoverage, COMPARED),
    MODE(DepthGreater, COMPARED),
    MODE(DepthLess, COMPARED),
    MODE(DepthUnchanged, COMPARED),
    MODE(DepthReplacing, MEANINGLESS, "it only announces the output FragDepth, which is compared"),
    MODE(StencilRefReplacingEXT, MEANINGLESS, "it only announces the output FragStencilRefEXT, which is compared"),
    MODE(PixelInterlockOrderedEXT, COMPARED),
    MODE(PixelInterlockUnorderedEXT, COMPARED),
    MODE(SampleInterlockOrderedEXT, COMPARED),
    MODE(SampleInterlockUnorderedEXT, COMPARED),
    MODE(RoundingModeRTE, COMPARED),
    MODE(RoundingModeRTZ, COMPARED),
    MODE(DenormPreserve, INEXPRESSIBLE),
    MODE(DenormFlushToZero, INEXPRESSIBLE),
    MODE(SignedZeroInfNanPreserve, INEXPRESSIBLE), // it is up to the options of Metal's compiler
    MODE(SubgroupUniformControlFlowKHR, INEXPRESSIBLE),
    {true, SPIRV_MODE_FAST_MATH_DEFAULT, TREATMENT_COMPARED},
    {true, SPIRV_MODE_QUAD_DERIVATIVES, TREATMENT_INEXPRESSIBLE},
    {true, SPIRV_MODE_REQUIRE_FULL_QUADS, TREATMENT_INEXPRESSIBLE},
    {true, SPIRV_MODE_MAXIMALLY_RECONVERGES, TREATMENT_MEANINGLESS,
     "only subgroup operations can tell, and with it they are unsupported"},
};
// clang-format on

SpirvTreatment spirv_treatment(bool is_mode, uint32_t value) {
    for (size_t i = 0; i < COUNT_OF(treatments); i++)
        if (treatments[i].value == value && treatments[i].is_mode == is_mode)
            return treatments[i];
    return (SpirvTreatment){is_mode, value, TREATMENT_UNSUPPORTED};
}

static void treat(SpirvShader *shader, bool is_mode, uint32_t value) {
    Treatment treatment = spirv_treatment(is_mode, value).treatment;
    if (treatment != TREATMENT_UNSUPPORTED && treatment != TREATMENT_INEXPRESSIBLE)
        return;
    const char *what = arena_format(shader->arena, "the %s %s", is_mode ? "execution mode" : "decoration",
                                    spirv_enumerant_name(is_mode ? "ExecutionMode" : "Decoration", value));
    if (treatment == TREATMENT_UNSUPPORTED)
        shader_unsupported(shader, what);
    diagnostics_limit(shader->diagnostics, arena_format(shader->arena, "%s, which MSL cannot express", what));
}

void shader_check_treatments(SpirvShader *shader) {
    for (uint32_t position = 0; position < shader->first_function; position++) {
        const SpirvInstruction *instruction = shader->module->instructions.items[position];
        switch (instruction->opcode) {
        case SpvOpExecutionMode:
        case SpvOpExecutionModeId:
            if (shader_word(shader, instruction, 0) == OPERAND(shader->entry, entry_point))
                treat(shader, true, shader_word(shader, instruction, 1));
            break;
        case SpvOpDecorate:
        case SpvOpDecorateId:
        case SpvOpDecorateString: {
            uint32_t id = shader_word(shader, instruction, 0);
            if (shader_definition(shader, id)->opcode != SpvOpVariable || shader_uses(shader, id))
                treat(shader, false, shader_word(shader, instruction, 1));
            break;
        }
        case SpvOpMemberDecorate:
        case SpvOpMemberDecorateString: treat(shader, false, shader_word(shader, instruction, 2)); break;
        default: break;
        }
    }
}
