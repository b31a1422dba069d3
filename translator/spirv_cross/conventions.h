// Names that SPIRV-Cross makes up. The inference step reads them, and the reference translator writes them too, so that
// its MSL can be judged as a file.
#pragma once

#define CONVENTION_ENTRY "main0"
#define CONVENTION_PREFIX "spv" // of helpers and of the translator's own arguments
#define CONVENTION_BACKING "_atomic"
#define CONVENTION_SAMPLER "Smplr"
#define CONVENTION_ARGUMENT_BUFFER "spvDescriptorSet" // and the number of the set
#define CONVENTION_BUFFER_SIZES "spvBufferSizeConstants"
#define CONVENTION_TEXEL_BUFFER_FOLD "spvTexelBufferCoord"
#define CONVENTION_ROW_ALIGNMENT "spvLinearTextureAlignment"
