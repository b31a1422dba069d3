#version 450
layout(set = 0, binding = 0) uniform samplerCube sky;
layout(set = 0, binding = 1) uniform sampler2DArray layers;
layout(set = 0, binding = 2) uniform sampler2DShadow shadow;
layout(location = 0) centroid in vec3 direction;
layout(location = 1) flat in uint tag;
layout(location = 2) noperspective in vec2 screen;
layout(location = 3) in Shading { sample vec3 view; flat float fog; } shading;
layout(location = 0) out vec4 color;
layout(location = 1) out uvec2 identity;
layout(depth_greater) out float gl_FragDepth;

void main() {
    color = texture(sky, direction) + texture(layers, shading.view);
    identity = uvec2(tag, gl_FrontFacing ? gl_SampleID : 0);
    gl_FragDepth = texture(shadow, vec3(screen, gl_FragCoord.z)) + shading.fog;
    gl_SampleMask[0] = int(tag);
}
