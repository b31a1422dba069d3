#version 460
// options: --msl-version 2.0 --msl-swizzle-texture-samples
// options: --msl-version 2.0 --msl-swizzle-texture-samples --msl-argument-buffers --msl-device-argument-buffer 0

layout(binding = 0) uniform sampler2D planes[2];
layout(binding = 2) uniform sampler2DShadow shadow;
layout(location = 0) in vec3 p;
layout(location = 0) out vec4 c[2];

vec4 fetched(sampler2D image) {
    return texelFetch(image, ivec2(0), 0);
}

void main() {
    c[0] = vec4(texture(planes[0], p.xy).xy, texture(shadow, p), fetched(planes[1]).w);
    c[1] = textureGather(planes[1], p.xy, 1);
}
