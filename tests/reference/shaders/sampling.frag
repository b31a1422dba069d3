#version 460
// options: --msl-version 2.3 --msl-texture-1d-as-2d
// options: --msl-version 3.0 --msl-texture-1d-as-2d --msl-argument-buffers --msl-force-active-argument-buffer-resources
// options: --msl-version 2.3 --msl-texture-1d-as-2d --msl-sample-dref-lod-array-as-grad --msl-combined-sampler-suffix Tap
// options: --msl-version 2.3 --msl-texture-1d-as-2d --msl-decoration-binding --msl-agx-manual-cube-grad-fixup

layout(binding = 0) uniform sampler2D plane;
layout(binding = 1) uniform sampler1DArray rows;
layout(binding = 2) uniform samplerCubeArray cubes;
layout(binding = 3) uniform isampler3D volume;
layout(binding = 4) uniform sampler2DArrayShadow shadows;
layout(binding = 5) uniform sampler2DMSArray samples;
layout(binding = 6) uniform texture2D apart;
layout(binding = 7) uniform sampler tap;
layout(binding = 8) uniform sampler2DShadow shadow;
layout(binding = 9) uniform sampler2D unused;
layout(location = 0) in vec4 p;
layout(location = 1) flat in ivec4 n;
layout(location = 0) out vec4 c[8];

float lit(sampler2DShadow map) {
    return textureProj(map, p) + textureLod(map, p.xyz, p.w);
}

void main() {
    c[0] = textureOffset(plane, p.xy, ivec2(1, -2), p.z) + textureProjGrad(plane, p.xyz, p.xy, p.zw);
    c[1] = textureLodOffset(rows, p.xy, p.z, 3) + textureGrad(rows, p.xy, p.z, p.w);
    c[2] = textureGrad(cubes, p, p.xyz, p.yzw) + textureGather(cubes, p, 2);
    c[3] = vec4(texture(volume, p.xyz) + texelFetchOffset(volume, n.xyz, n.w, ivec3(1)));
    c[4] = textureGatherOffset(shadows, p.xyz, p.w, n.xy) + texture(shadows, p) + lit(shadow);
    c[5] = texelFetch(samples, n.xyz, n.w) + texture(sampler2D(apart, tap), p.xy);
    c[6] = textureGatherOffsets(plane, p.xy, ivec2[](ivec2(0), ivec2(1, 0), ivec2(0, 1), ivec2(-1)), 3);
    c[7] = vec4(textureQueryLod(plane, p.xy), textureQueryLevels(cubes), textureSamples(samples));
}
