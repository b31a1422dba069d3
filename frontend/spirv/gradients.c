// Two work-arounds for GPUs that sample wrongly. Each asks that the sampler be given other arguments than the
// module's, so each is a formula here, which the MSL must follow.
#include "frontend/spirv/stage.h"

// A step of 2^(level - 1/2) texels along each axis selects that level.
static void level_to_gradient(IrBuilder *builder, const ImageType *image, IrSampling *sampling) {
    IrValue level = ir_binary(builder, OP_FSUB, sampling->level, ir_float_like(builder, sampling->level, 0.5));
    IrMatrix exponent = {1, 1, {level}}, step;
    ir_math(builder, GLSLstd450Exp2, &exponent, &step);
    for (uint32_t axis = 0; axis < (image->dim == SpvDimCube ? 3 : 2); axis++) {
        ImageExtent side = axis == 1 && image->dim != SpvDimCube ? EXTENT_HEIGHT : EXTENT_WIDTH;
        // No depth texture is 1D, so such an image is a single row.
        IrValue texels = side == EXTENT_HEIGHT && image->dim == SpvDim1D
                             ? ir_constant(builder, 32, 1)
                             : ir_image_extent(builder, sampling->image, side);
        texels = ir_convert(builder, OP_U_TO_F, texels, 32);
        sampling->gradient[0][axis] = sampling->gradient[1][axis] = ir_binary(builder, OP_FDIV, step.at[0], texels);
    }
    sampling->level = 0;
}

typedef struct {
    IrValue is_x, is_y; // which axis is the major one; `is_y` counts only where x is not
} MajorAxis;

// The two axes of the face, then the major one.
static void to_face(IrBuilder *builder, MajorAxis major, const IrValue direction[3], IrValue result[3]) {
    static const uint8_t along_x[] = {1, 2, 0}, along_y[] = {0, 2, 1};
    for (uint32_t i = 0; i < 3; i++)
        result[i] = ir_select(builder, major.is_x, direction[along_x[i]],
                              ir_select(builder, major.is_y, direction[along_y[i]], direction[i]));
}

// Apple's GPUs want each gradient projected on the face, though not scaled, and in the lanes that they read there.
static void project_gradients(IrBuilder *builder, IrSampling *sampling) {
    IrValue size[3], point[3];
    for (uint32_t axis = 0; axis < 3; axis++)
        size[axis] = ir_unary(builder, OP_FABS, sampling->coordinate[axis]);
    MajorAxis major = {ir_binary(builder, OP_FLE, ir_binary(builder, OP_FMAX, size[1], size[2]), size[0])};
    major.is_y = ir_binary(builder, OP_FLE, size[2], size[1]);
    to_face(builder, major, sampling->coordinate, point);
    for (uint32_t i = 0; i < 2; i++) {
        IrValue *gradient = sampling->gradient[i], on_face[3];
        to_face(builder, major, gradient, on_face);
        for (uint32_t axis = 0; axis < 2; axis++) {
            IrValue slope = ir_binary(builder, OP_FDIV, point[axis], point[2]);
            on_face[axis] = ir_binary(builder, OP_FSUB, on_face[axis], ir_binary(builder, OP_FMUL, slope, on_face[2]));
        }
        gradient[0] = on_face[0];
        gradient[1] = ir_select(builder, major.is_x, on_face[0], on_face[1]);
        gradient[2] = ir_select(builder, major.is_x, on_face[1], on_face[0]);
    }
}

void shader_work_around_gradients(SpirvShader *shader, const ImageType *image, IrSampling *sampling) {
    const TargetStage *pipeline = &shader->world->pipeline;
    if (pipeline->level_as_gradient.value && sampling->reference && sampling->level && image->arrayed)
        level_to_gradient(shader->builder, image, sampling);
    if (pipeline->adjusts_cube_gradient.value && image->dim == SpvDimCube && sampling->gradient[0][0])
        project_gradients(shader->builder, sampling);
}
