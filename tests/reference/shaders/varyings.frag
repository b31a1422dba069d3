#version 460
// options: --msl-version 2.3
// options: --msl-version 2.3 --msl-force-sample-rate-shading --msl-pad-fragment-output --msl-multiview
// options: --msl-version 2.3 --msl-enable-frag-output-mask 1 --msl-disable-frag-depth-builtin
// options: --msl-version 2.3 --msl-additional-fixed-sample-mask 5 --msl-arrayed-subpass-input
// options: --msl-version 2.3 --msl-framebuffer-fetch

layout(location = 0) in Block {
    centroid vec2 c;
    noperspective vec3 n[2];
    flat int i;
} block;
layout(location = 4, component = 2) in vec2 pulled[2];
layout(binding = 0, input_attachment_index = 2) uniform subpassInput attachment;
layout(location = 0, component = 0) out float red;
layout(location = 0, component = 1) out vec2 rest;
layout(location = 1) out ivec2 counts[1];
layout(depth_greater) out float gl_FragDepth;

vec2 elsewhere() {
    return interpolateAtCentroid(pulled[block.i & 1]) + interpolateAtOffset(pulled[0], vec2(0.25));
}

void main() {
    red = gl_FrontFacing ? dFdx(block.c.x) : block.n[1].z + gl_PointCoord.y + gl_ClipDistance[1];
    rest = elsewhere() + pulled[1] + subpassLoad(attachment).zw;
    counts[0] = ivec2(gl_PrimitiveID, gl_SampleMaskIn[0]);
    gl_FragDepth = gl_FragCoord.z + gl_FragCoord.x;
    gl_SampleMask[0] = block.i;
}
