// Names that SPIRV-Cross makes up. The reference translator writes them too, so that the inference step understands
// its MSL when that is judged as a file.
#pragma once

#define CONVENTION_ENTRY "main0"
#define CONVENTION_PREFIX "spv"    // of helpers and of the translator's own arguments
#define CONVENTION_LOCATION "locn" // and its number, in [[user]]
#define CONVENTION_BACKING "_atomic"
#define CONVENTION_SAMPLER "Smplr"
#define CONVENTION_DYNAMIC_OFFSETS "spvDynamicOffsets"
#define CONVENTION_ARGUMENT_BUFFER "spvDescriptorSet" // and the number of the set
#define CONVENTION_BUFFER_SIZES "spvBufferSizeConstants"
#define CONVENTION_BUFFER_SIZES_INDEX 25
#define CONVENTION_SWIZZLES "spvSwizzleConstants"
#define CONVENTION_SWIZZLES_INDEX 30
#define CONVENTION_DYNAMIC_OFFSETS_INDEX 23
#define CONVENTION_PARAMETERS_INDEX 29 // of a draw, or the base of a dispatch
